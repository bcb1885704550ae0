"""Results as the JSON documents that the command prints."""

from collections.abc import Iterable
from typing import Any

from fourfold.analysis import selection
from fourfold.analysis.binned import bins_document
from fourfold.analysis.cautions import notes_of
from fourfold.analysis.choice import Choice
from fourfold.analysis.confusion import confused_pairs
from fourfold.analysis.contest import Contest
from fourfold.analysis.estimate import finite
from fourfold.analysis.report import Report
from fourfold.analysis.rules import requirement_dict
from fourfold.analysis.slices import slices_of
from fourfold.base.notes import Note
from fourfold.inference.settings import Paired
from fourfold.tally.decisions import Counts, Decisions
from fourfold.tally.layout import ACTUAL, CLUSTER, WEIGHT, numbered

FORMAT = 1
MOST_CLASSES_IN_A_MATRIX = 2_000
Document = dict[str, Any]


def report_document(report: Report) -> Document:
    study, classes, decisions = report.study, report.outcomes.classes, report.sample.decisions
    return {
        "format": FORMAT,
        "task": classes.task,
        "rows": {"read": study.rows_read, "used": report.rows},
        "columns": _columns(report),
        "positive": None if classes.positive is None else classes.names[classes.positive],
        "threshold": finite(report.outcomes.threshold),
        "level": report.settings.level,
        "bins": bins_document(report),
        "labels": list(classes.labels),
        **_confusion(report),
        "counts": decisions and _counts(report),
        "metrics": {report.name_of(m): report.estimate(m).to_dict() for m in selection.listed(report)},
        "classes": class_documents(report),
        **_slices(report),
        "requirements": list(map(requirement_dict, report.requirements)),
        "notes": _notes(notes_of(report)),
    }


def _notes(notes: Iterable[Note]) -> list[Document]:
    return [dict(vars(note)) for note in notes]


def _columns(report: Report) -> Document:
    layout = report.study.layout
    keys = {role: numbered(role, report.model) for role in ("predicted", "score")}
    keys = {ACTUAL: ACTUAL, **keys, WEIGHT: WEIGHT, CLUSTER: CLUSTER}
    return {role: list(layout.columns.get(key, ())) for role, key in keys.items()}


def _confusion(report: Report) -> Document:
    found: Document = {"confusion": None, "normalized": None, "pairs": None}
    decisions, labels, over = (
        report.sample.decisions,
        report.outcomes.classes.labels,
        report.study.wishes.normalize,
    )
    if not isinstance(decisions, Decisions):
        return found
    if len(labels) > MOST_CLASSES_IN_A_MATRIX:
        cells = zip(*(column.tolist() for column in confused_pairs(decisions)), strict=True)
        return found | {
            "pairs": [{"actual": labels[a], "predicted": labels[p], "count": n} for a, p, n in cells]
        }
    shares = over and [list(map(finite, row)) for row in report.confusion.normalized(over).tolist()]
    return found | {"confusion": report.confusion.matrix.tolist(), "normalized": shares}


def _four(counts: Counts | None, place: int | None) -> Document:
    names = ("tp", "fp", "fn", "tn")
    if counts is None or place is None:
        return dict.fromkeys(names)
    return {name: part[place].item() for name, part in zip(names, counts.parts, strict=True)}


def _counts(report: Report) -> Document:
    four = _four(report.decisions.table.counts, report.sample.positive)
    return four | {"correct": report.confusion.correct, "incorrect": report.confusion.incorrect}


def class_documents(report: Report) -> list[Document]:
    decisions, classes = report.sample.decisions, report.outcomes.classes
    columns = {name: report.by_class(name) for name in selection.of_each_class(report)}
    support = report.outcomes.by_actual_class(report.outcomes.mass.weight).tolist()
    return [
        {
            "label": label,
            "support": support[place],
            "counts": decisions and _four(decisions.table.counts, place),
            "metrics": {name: column[place].to_dict() for name, column in columns.items()},
        }
        for place, label in enumerate(classes.names)
    ]


def slice_documents(report: Report) -> list[Document]:
    slices = slices_of(report)
    if slices is None:
        return []
    columns = {report.name_of(measure): slices.estimates(measure) for measure in slices.measures}
    return [
        {
            "by": slices.keys[number],
            "rows": int(slices.rows[number]),
            "counts": slices.counts and _four(slices.counts, number),
            "flagged": bool(slices.flagged[number]),
            "metrics": {name: column[number].to_dict() for name, column in columns.items()},
        }
        for number in slices.worst_first
    ]


def _slices(report: Report) -> Document:
    slices = slices_of(report)
    gaps = {
        gap.measure.name: {
            "value": gap.value,
            "lowest": slices.keys[gap.lowest],
            "highest": slices.keys[gap.highest],
            "beyond_noise": gap.beyond_noise,
        }
        for slices in filter(None, [slices])
        for gap in slices.gaps
    }
    return {"slices": slice_documents(report), "gaps": gaps}


def choice_document(choice: Choice) -> Document:
    goal, baseline, holdout = choice.goal, choice.baseline, choice.holdout
    name = "cost" if goal.measure is None else choice.chosen.name_of(goal.measure)
    return report_document(choice.chosen) | {
        "requirements": list(map(requirement_dict, choice.requirements)),
        "notes": _notes(choice.notes),
        "goal": {"metric": name, "direction": "maximize" if goal.maximize else "minimize"},
        "confidence": choice.confidence,
        "cost": choice.cost_of(choice.chosen),
        "baseline": (
            baseline
            and {
                "threshold": finite(baseline.outcomes.threshold),
                "counts": _counts(baseline),
                "cost": choice.cost_of(baseline),
            }
        ),
        "holdout": holdout and report_document(holdout) | {"cost": choice.cost_of(holdout)},
    }


def paired_document(paired: Paired) -> Document:
    numbers = {name: finite(getattr(paired, name)) for name in ("value", "low", "high", "p")}
    return numbers | {"method": paired.method, "reason": paired.reason}


def class_change_documents(contest: Contest, challenger: int) -> list[Document]:
    first = contest.study.models[0]
    support = first.by_actual_class(first.mass.weight).tolist()
    return [
        {
            "label": first.classes.names[change.label],
            "support": support[change.label],
            "metric": contest.class_measure.name,
            "before": finite(change.before),
            "after": finite(change.after),
            **paired_document(change.change),
            "p_adjusted": finite(change.p_adjusted),
            "flagged": change.verdict != "not distinguishable",
            "verdict": change.verdict,
        }
        for change in contest.class_changes[challenger]
    ]


def _pair(contest: Contest, challenger: int) -> Document:
    fixed, broken = contest.fixed_and_broken(challenger) or (None, None)
    first = contest.reports[0]
    return {
        "verdict": contest.verdict(challenger),
        "differences": {
            first.name_of(m): paired_document(contest.difference(m, challenger)) for m in contest.listed
        },
        "fixed": fixed,
        "broken": broken,
        "classes": class_change_documents(contest, challenger),
    }


def contest_document(contest: Contest) -> Document:
    pairs = {contest.names[number]: _pair(contest, number) for number in contest.challengers}
    return {
        "format": FORMAT,
        "models": list(contest.names),
        "metric": contest.reports[0].name_of(contest.main),
        **pairs[contest.names[1]],
        "comparisons": [{"model": name, **pair} for name, pair in pairs.items()] if len(pairs) > 1 else [],
        "reports": list(map(report_document, contest.reports)),
        "requirements": list(map(requirement_dict, contest.requirements)),
        "notes": _notes(contest.notes),
    }
