"""The parts of an evaluation's JSON document, and the same figures a row each."""

from collections.abc import Iterator, Mapping

from fourfold.render.frames import Document, contrasts_in, counts_in
from fourfold.results.estimate import finite
from fourfold.results.estimates import Estimates
from fourfold.results.evaluation import selection
from fourfold.results.evaluation.entities import entity_documents
from fourfold.results.evaluation.matrix import confused_pairs, confusion_matrix, one_against_one
from fourfold.tally.decisions import Counts, SingleLabels
from fourfold.tally.entities import Entities

MOST_CLASSES_IN_A_MATRIX = 2_000


def confusion_document(model: Estimates) -> Document:
    found: Document = {"confusion": None, "normalized": None, "pairs": None}
    decisions, labels, over = (
        model.sample.decisions and one_against_one(model.sample.decisions),
        model.predictions.classes.labels,
        model.options.normalize,
    )
    if not isinstance(decisions, SingleLabels) or model.sample.are_flags:
        return found
    if len(labels) > MOST_CLASSES_IN_A_MATRIX:
        cells = zip(*(column.tolist() for column in confused_pairs(decisions)), strict=True)
        return found | {
            "pairs": [{"actual": labels[a], "predicted": labels[p], "count": n} for a, p, n in cells]
        }
    shares = over and [list(map(finite, row)) for row in confusion_matrix(decisions, over).tolist()]
    return found | {"confusion": confusion_matrix(decisions).tolist(), "normalized": shares}


def four_counts(counts: Counts | None, place: int | None) -> Document:
    names = ("tp", "fp", "fn", "tn")
    if counts is None or place is None:
        return dict.fromkeys(names)
    return {name: part[place].item() for name, part in zip(names, counts.parts, strict=True)}


def _of_class(model: Estimates, place: int | None) -> Document:
    return four_counts(model.decisions.table.counts, place) | (
        {"tn": None} if model.predictions.spans else {}
    )


def entities_of(model: Estimates) -> list[Document] | list[None]:
    """How the entities of each type fared, and last those of all types."""
    decisions, size = model.sample.decisions, len(model.predictions.classes.names)
    return entity_documents(decisions) if isinstance(decisions, Entities) else [None] * (size + 1)


def counts_document(model: Estimates) -> Document:
    table, four = model.decisions.table, _of_class(model, model.sample.positive)
    return four | {"correct": table.correct.item(), "incorrect": table.incorrect.item()}


def thresholds_document(model: Estimates) -> Document | None:
    own = model.predictions.label_thresholds
    return None if own is None else {label: finite(threshold) for label, threshold in own.items()}


def valid_document(model: Estimates) -> Document | None:
    if not model.invalid_answers:
        return None
    valid = model.of_valid_answers
    measures = selection.headline(valid) if valid else []
    return {
        "rows": model.rows - model.invalid_answers,
        "invalid": model.invalid_answers,
        "counts": valid and counts_document(valid),
        "metrics": {model.name_of(m): valid.estimate(m).to_dict() for m in measures if valid},
    }


def class_documents(model: Estimates) -> list[Document]:
    decisions, classes = model.sample.decisions, model.predictions.classes
    if model.sample.are_flags:
        return []
    columns = {name: model.by_class(name) for name in selection.of_each_class(model)}
    entities = entities_of(model)
    support = model.predictions.by_actual_class(model.predictions.mass.weight).tolist()
    return [
        {
            "label": label,
            "support": support[place],
            "counts": decisions and _of_class(model, place),
            "entities": entities[place],
            "metrics": {name: column[place].to_dict() for name, column in columns.items()},
        }
        for place, label in enumerate(classes.names)
    ]


EVALUATION_COLUMNS = ("metric", "class", "predicted", "slice", "value", "low", "high", "method", "reason")


def slice_name(by: Mapping[str, str]) -> str:
    return ", ".join(f"{name}={value}" for name, value in by.items())


def figure_records(part: Document, where: Mapping[str, str]) -> Iterator[Document]:
    for name, estimate in part["metrics"].items():
        yield {"metric": name, **where, **estimate}
    for name, count in counts_in(part).items():
        if count is not None and name not in part["metrics"]:
            yield {"metric": name, **where, "value": count}


def evaluation_records(report: Document) -> Iterator[Document]:
    yield from figure_records(report, {})
    yield {"metric": "rows", "value": report["rows"]["used"]}
    yield from (
        {"metric": name, "value": report[name]}
        for name in ("threshold", "cost")
        if report.get(name) is not None
    )
    for label, threshold in (report["thresholds"] or {}).items():
        yield {"metric": "threshold", "class": label, "value": threshold}
    for each in report["classes"]:
        yield {"metric": "support", "class": each["label"], "value": each["support"]}
        yield from figure_records(each, {"class": each["label"]})
    if abstention := report["abstention"]:
        yield {"metric": "abstain_below", "value": abstention["below"]}
        yield {"metric": "passed_on", "value": abstention["passed_on"]}
        groups = [({"class": each["label"]}, each) for each in abstention["classes"]]
        for group, each in groups + [
            ({"slice": slice_name(each["by"])}, each) for each in abstention["slices"]
        ]:
            yield {"metric": "passed_on", **group, "value": each["passed_on"]}
            yield {"metric": "coverage", **group, **each["coverage"]}
    if valid := report.get("valid_answers"):
        yield {"metric": "rows", "slice": "valid answers", "value": valid["rows"]}
        yield from figure_records(valid, {"slice": "valid answers"})
    for each in report["slices"]:
        where = {"slice": slice_name(each["by"])}
        yield {"metric": "rows", **where, "value": each["rows"]}
        yield from figure_records(each, where)
        yield from ({"metric": name, **where, **found} for name, found in contrasts_in(each).items())
    if trend := report["trend"]:
        bounds = {key: trend[key] for key in ("low", "high", "reason")}
        yield {"metric": f"{trend['metric']}_slope", "value": trend["slope"], **bounds}
    for each in (*report["runs"], *report["folds"]):
        where = {"slice": ", ".join(f"{key}={each[key]}" for key in ("run", "fold") if each.get(key))}
        yield {"metric": "rows", **where, "value": each["rows"]}
        yield from ({"metric": name, **where, "value": value} for name, value in each["values"].items())
    for name in ("confusion", "normalized"):
        for actual, row in zip(report["labels"], report[name] or [], strict=False):
            cells = zip(report["labels"], row, strict=True)
            yield from (
                {"metric": name, "class": actual, "predicted": p, "value": n}
                for p, n in cells
                if n or len(row) == 2
            )
    for pair in report["pairs"] or []:
        yield {
            "metric": "confusion",
            "class": pair["actual"],
            "predicted": pair["predicted"],
            "value": pair["count"],
        }
