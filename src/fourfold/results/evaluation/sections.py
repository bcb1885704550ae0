"""The sections of one model's report."""

from dataclasses import replace

import numpy as np

from fourfold.base.mentions import mention, spoken
from fourfold.base.text import amount, plural, quotes
from fourfold.interpret.dataset import Dataset
from fourfold.measures.aliases import CAPITALS
from fourfold.measures.names import AVERAGES, Measure, find_measure
from fourfold.render.numbers import exact, figure, interval_title, short, span, span_or_reason
from fourfold.render.sections import Heading, Paragraph, Section, Table
from fourfold.results.estimates import Estimates
from fourfold.results.evaluation import selection
from fourfold.results.evaluation.entities import entity_sections
from fourfold.results.evaluation.matrix_sections import MOST_CLASSES_IN_PRINT, matrix_sections
from fourfold.results.evaluation.trainings import extent, noun
from fourfold.tally.entities import Entities
from fourfold.tally.layout import STRATA, WEIGHT, numbered

WORST_CLASSES = 10
# Papers on segmentation list every class, and the usual data sets have no more.
MOST_CLASSES_OF_MASKS = 40
SHORT_TITLES = {
    "predicted_rate": "pred. rate",
    "macro_f1": "macro F1",
    "roc_auc": "AUC",
    "f1": "F1",
    "iou": "IoU",
    "dice": "Dice",
    "macro_iou": "mean IoU",
    "macro_dice": "mean Dice",
}


def introduction(
    dataset: Dataset,
    model: Estimates,
    *rivals: Estimates,
    with_outputs: bool = True,
    with_threshold: bool = True,
) -> str:
    """The source, its rows, and which columns were read."""
    predictions = model.predictions
    rows, read, trainings = (
        extent(model, dataset.unit, rivals),
        dataset.rows_read_of(predictions),
        predictions.mass.trainings,
    )
    if model.rows != read:
        used = f"{model.rows:,} of {read:,} {dataset.unit}s"
        rows = f"{rows} ({used} used)" if trainings else used
    if predictions.classes.task not in ("binary", "flags"):
        rows += ", " + plural(len(predictions.classes.names), *predictions.classes.nouns)
    facts = [
        f"{'flags' if role == 'correct' else role} {quotes(names, 3)}"
        for role, names in dataset.layout.of_model(predictions.number).items()
        if names and (with_outputs or role not in ("predicted", "score", "correct"))
    ]
    unnamed = {WEIGHT: "weighted", numbered(STRATA, 0): "stratified"}
    facts += [word for key, word in unnamed.items() if dataset.layout.columns.get(key) == ()]
    if predictions.classes.positive is not None:
        facts.append(f"positive class {short(predictions.classes.names[predictions.classes.positive])}")
    if with_threshold and predictions.cuts is not None:
        facts.append(f"cut at {cut(model)}")
    described = ", ".join(facts)
    # Where each model has a file of its own, the first file's name would stand for all.
    source = f"{dataset.name}: " if dataset.name and dataset.name not in dataset.layout.models else ""
    means = f" Figures are means over the {noun(model)}s, and tables of counts are sums." if trainings else ""
    means += " Counts are estimates for all rows." * (predictions.population is not None)
    return f"{source}{rows}." + (described and f" {described[0].upper()}{described[1:]}.") + means


def short_title(model: Estimates, measure: Measure) -> str:
    name = model.term_of(measure)
    return SHORT_TITLES.get(name, name.upper() if name in CAPITALS else name)


def where_all_are() -> str:
    """For a table that shows only some rows."""
    return spoken(f"{mention('to_frame()', '--format csv')} gives all")


def cut(model: Estimates) -> str:
    predictions = model.predictions
    assert predictions.scored is not None and predictions.cuts is not None
    what = "probability" if model.options.logits else "score"
    limit = "each label's own threshold" if predictions.threshold is None else exact(predictions.threshold)
    return f"{what} {'>=' if predictions.scored.sign > 0 else '<='} {limit}"


def confusion_sections(model: Estimates) -> list[Section]:
    decisions = model.sample.decisions
    if decisions is None:
        return []
    if isinstance(decisions, Entities):
        return entity_sections(decisions)
    return matrix_sections(model.predictions.classes, decisions, model.options.normalize)


def metric_table(model: Estimates) -> Table:
    found = {measure: model.estimate(measure) for measure in selection.headline(model)}
    rows = [[model.title_of(m), figure(each.value), span_or_reason(each)] for m, each in found.items()]
    return Table(["", "value", interval_title(model.options)], rows, "lrl")


def invalid_answer_sections(model: Estimates, whose: str = "") -> list[Section]:
    """What a reader must know first, since such answers can move precision far."""
    if not (count := model.invalid_answers):
        return []
    share = f"{count:,} of {plural(model.rows, 'answer')}{whose} ({count / model.rows:.1%})"
    return [
        Paragraph(f"{share} {'is' if count == 1 else 'are'} neither class, yet counted as one.", strong=True)
    ]


def metrics_beside_valid(model: Estimates) -> Table:
    """The main metrics, and beside them the same among the valid answers alone, if not all are."""
    table, valid = metric_table(model), model.of_valid_answers
    if valid is None:
        return table
    beside = (valid.estimate(measure) for measure in selection.headline(model))
    rows = [[*row, figure(each.value), span(each)] for row, each in zip(table.rows, beside, strict=True)]
    return Table(["", "all answers", table.header[2], "valid only", table.header[2]], rows, "lrlrl")


def class_sections(model: Estimates) -> list[Section]:
    if model.sample.decisions is None or model.sample.are_flags:
        return []
    classes, table = model.predictions.classes, model.sample.decisions.table
    names, main = selection.in_class_table(model)
    most = MOST_CLASSES_OF_MASKS if model.predictions.are_masks else MOST_CLASSES_IN_PRINT
    of_main, title = model.by_class(main), short_title(model, model.measure(main))
    shown = [
        k
        for k in range(len(classes.names))
        if table.counts.support[k] or table.counts.fp[k] or classes.task == "binary"
    ]
    sections: list[Section] = []
    if len(shown) > most:
        sections.append(
            Heading(f"The {WORST_CLASSES} worst of {len(shown):,} classes by {title}; {where_all_are()}")
        )
        # Classes that never occur in the truth all score 0, and would hide the real ones.
        support = table.counts.support
        shown = sorted(shown, key=lambda k: (not support[k], np.nan_to_num(of_main[k].value), -support[k]))[
            :WORST_CLASSES
        ]
    rows = [
        [
            short(classes.names[k]),
            amount(table.counts.support[k]),
            *(figure(model.estimate(replace(model.measure(name), label=k)).value) for name in names),
            span(of_main[k]),
        ]
        for k in shown
    ]
    total = amount((table.counts.support * table.averaged).sum())
    for kind in AVERAGES if classes.task == "multilabel" else AVERAGES[:3]:
        measures = [find_measure(f"{kind}_{name}") for name in names]
        values = [
            figure(model.estimate(m).value) if m and (kind != "micro" or m.metric.name != "roc_auc") else ""
            for m in measures
        ]
        rows.append(
            [f"{kind} average", total, *values, span(model.estimate(model.measure(f"{kind}_{main}")))]
        )
    header = [
        classes.nouns[0],
        "support",
        *(short_title(model, model.measure(name)) for name in names),
    ]
    interval = interval_title(model.options) and f"{title} {interval_title(model.options)}"
    return [*sections, Table([*header, interval], rows, "l" + "r" * len(header[1:]) + "l")]
