"""One model's report in print."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fourfold.analysis import selection
from fourfold.analysis.cautions import notes_of
from fourfold.analysis.report import Report
from fourfold.analysis.rules import Requirement
from fourfold.analysis.slices import Gap, Slices, slices_of
from fourfold.base.notes import Note
from fourfold.base.text import amount, plural, quotes
from fourfold.measures.names import AVERAGES, Measure, find_measure
from fourfold.render.blocks import Block, Heading, Paragraph, Table, Warnings
from fourfold.render.figures import exact, figure, interval_title, short, span, span_or_reason
from fourfold.render.matrix_blocks import MOST_CLASSES_IN_PRINT, matrix_blocks
from fourfold.render.text import fits
from fourfold.tally.layout import ACTUAL, CLUSTER, WEIGHT, numbered

WORST_CLASSES = 10
MOST_SLICES_IN_PRINT = 15
SHORT_TITLES = {
    "fpr": "FPR",
    "predicted_rate": "pred. rate",
    "macro_f1": "macro F1",
    "roc_auc": "AUC",
    "f1": "F1",
}


def report_blocks(report: Report) -> list[Block]:
    return [
        *failure_blocks(report.requirements),
        Paragraph(introduction(report)),
        *confusion_blocks(report),
        metric_table(report),
        *note_blocks(notes_of(report)),
        *class_blocks(report),
        *slice_blocks(report),
        *success_blocks(report.requirements),
    ]


def failure_blocks(requirements: Sequence[Requirement]) -> list[Block]:
    return [
        Paragraph(f"FAILED {each.rule}: {each.reason}.", strong=True) for each in requirements if not each.met
    ]


def success_blocks(requirements: Sequence[Requirement]) -> list[Block]:
    return [Paragraph(f"Met {each.rule}: {each.reason}.") for each in requirements if each.met]


def note_blocks(notes: Sequence[Note]) -> list[Block]:
    return [Warnings([note.message for note in notes])] if notes else []


def introduction(report: Report, *, with_outputs: bool = True, with_threshold: bool = True) -> str:
    """The source, its rows, and which columns were read."""
    study, outcomes = report.study, report.outcomes
    rows = (
        plural(report.rows, "row")
        if report.rows == study.rows_read
        else f"{report.rows:,} of {study.rows_read:,} rows"
    )
    if outcomes.classes.task != "binary":
        size = len(outcomes.classes.names)
        rows += ", " + (
            plural(size, "label")
            if outcomes.classes.task == "multilabel"
            else plural(size, "class", "classes")
        )
    outputs = {role: numbered(role, report.model) for role in ("predicted", "score")} if with_outputs else {}
    keys = {"actual": ACTUAL, **outputs, "weight": WEIGHT, "cluster": CLUSTER}
    facts = [
        f"{role} {quotes(names, 3)}" for role, key in keys.items() if (names := study.layout.columns.get(key))
    ]
    if study.layout.columns.get(WEIGHT) == ():
        facts.append("weighted")
    if outcomes.classes.positive is not None:
        facts.append(f"positive class {short(outcomes.classes.names[outcomes.classes.positive])}")
    if with_threshold and outcomes.threshold is not None:
        facts.append(f"cut at {cut(report)}")
    described = ", ".join(facts)
    # Where each model has a file of its own, the first file's name would stand for all.
    source = f"{study.name}: " if study.name and study.name not in study.layout.models else ""
    return f"{source}{rows}." + (described and f" {described[0].upper()}{described[1:]}.")


def cut(report: Report) -> str:
    outcomes = report.outcomes
    assert outcomes.scored is not None and outcomes.threshold is not None
    what = "probability" if report.study.reading.logits else "score"
    return f"{what} {'>=' if outcomes.scored.sign > 0 else '<='} {exact(outcomes.threshold)}"


def confusion_blocks(report: Report) -> list[Block]:
    decisions = report.sample.decisions
    if decisions is None:
        return []
    return matrix_blocks(report.confusion, report.outcomes.classes, decisions, report.study.wishes.normalize)


def metric_title(report: Report, measure: Measure) -> str:
    is_exact_match = measure.name == "accuracy" and report.outcomes.classes.task == "multilabel"
    return "Exact match" if is_exact_match else report.title_of(measure)


def metric_table(report: Report) -> Table:
    found = {measure: report.estimate(measure) for measure in selection.headline(report)}
    rows = [[metric_title(report, m), figure(each.value), span_or_reason(each)] for m, each in found.items()]
    return Table(["", "value", interval_title(report)], rows, "lrl")


def class_blocks(report: Report) -> list[Block]:
    if report.sample.decisions is None:
        return []
    classes, table = report.outcomes.classes, report.sample.decisions.table
    names = ["precision", "recall", "f1", *(["roc_auc"] if report.sample.class_scores else [])]
    f1 = report.by_class("f1")
    shown = [
        k
        for k in range(len(classes.names))
        if table.counts.support[k] or table.counts.fp[k] or classes.task == "binary"
    ]
    blocks: list[Block] = []
    if len(shown) > MOST_CLASSES_IN_PRINT:
        blocks.append(
            Heading(f"The {WORST_CLASSES} worst of {len(shown):,} classes by F1; --format csv gives all")
        )
        # Classes that never occur in the truth all score 0, and would hide the real ones.
        support = table.counts.support
        shown = sorted(shown, key=lambda k: (not support[k], np.nan_to_num(f1[k].value), -support[k]))[
            :WORST_CLASSES
        ]
    rows = [
        [
            short(classes.names[k]),
            amount(table.counts.support[k]),
            *(figure(report.estimate(replace(report.measure(name), label=k)).value) for name in names),
            span(f1[k]),
        ]
        for k in shown
    ]
    total = amount((table.counts.support * table.averaged).sum())
    for kind in AVERAGES if classes.task == "multilabel" else AVERAGES[:3]:
        measures = [find_measure(f"{kind}_{name}") for name in names]
        values = [
            figure(report.estimate(m).value) if m and (kind != "micro" or m.metric.name != "roc_auc") else ""
            for m in measures
        ]
        rows.append([f"{kind} average", total, *values, span(report.estimate(report.measure(f"{kind}_f1")))])
    header = [
        "label" if classes.task == "multilabel" else "class",
        "support",
        *(SHORT_TITLES.get(name, name) for name in names),
    ]
    interval = interval_title(report) and f"F1 {interval_title(report)}"
    return [*blocks, Table([*header, interval], rows, "l" + "r" * len(header[1:]) + "l")]


def slice_blocks(report: Report) -> list[Block]:
    slices = slices_of(report)
    if slices is None:
        return []
    main, order = slices.measures[0], slices.worst_first
    shown = [k for place, k in enumerate(order) if place < MOST_SLICES_IN_PRINT or slices.flagged[k]][
        : 3 * MOST_SLICES_IN_PRINT
    ]
    some = f"; {len(shown)} of {len(order):,}, and --format csv gives all" if len(shown) < len(order) else ""
    heading = Heading(
        f"By {quotes(report.outcomes.slices)}, worst {SHORT_TITLES.get(main.name, report.name_of(main))}"
        f" first{some}"
    )
    tables = (_slice_table(report, slices, shown, others) for others in range(4, -1, -1))
    table = next((table for table in tables if fits(table)), _slice_table(report, slices, shown, 0))
    verdict = (
        "* worse than the other rows, beyond noise."
        if slices.flagged.any()
        else "No slice is worse than the other rows beyond noise."
    )
    return [heading, table, Paragraph(verdict), *_gap_blocks(slices)]


def _slice_table(report: Report, slices: Slices, shown: list[int], others: int) -> Table:
    main, *rest = slices.measures[: others + 1]
    counts = slices.counts
    rows = [
        [
            short(slices.title(k)) + " *" * bool(slices.flagged[k]),
            amount(slices.rows[k]),
            *([amount(counts.support[k])] if counts else []),
            figure(slices.estimates(main)[k].value),
            span(slices.estimates(main)[k]),
            *(figure(slices.estimates(measure)[k].value) for measure in rest),
        ]
        for k in shown
    ]
    titles = [SHORT_TITLES.get(report.name_of(measure), report.name_of(measure)) for measure in (main, *rest)]
    sizes = ["rows", "positives"] if counts else ["rows"]
    return Table(
        ["", *sizes, titles[0], interval_title(report), *titles[1:]],
        rows,
        "l" + "r" * len(sizes) + "rl" + "r" * len(rest),
    )


def _gap_blocks(slices: Slices) -> list[Block]:
    def end(gap: Gap, number: int) -> str:
        return f"{figure(slices.estimates(gap.measure)[number].value)} ({short(slices.title(number))})"

    rows = [
        [
            SHORT_TITLES.get(gap.measure.name, gap.measure.name),
            figure(gap.value),
            end(gap, gap.lowest),
            end(gap, gap.highest),
            "yes" if gap.beyond_noise else "no",
        ]
        for gap in slices.gaps
    ]
    return [Table(["Largest gap", "", "lowest", "highest", "beyond noise"], rows, "lrlll")] if rows else []
