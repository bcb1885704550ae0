"""The rows behind the numbers. This reads the data a second time."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fourfold.analysis.report import Report
from fourfold.base.arrays import Array, Ints
from fourfold.base.errors import InputError
from fourfold.ingest.column_names import free_name
from fourfold.ingest.interpret import interpret
from fourfold.ingest.outcomes import Outcomes
from fourfold.tally.decisions import Decisions, LabelSets

if TYPE_CHECKING:
    import polars as pl


class Rows(NamedTuple):
    models: list[Outcomes]
    """With one cell for each row that is used."""
    places: Ints
    """Where each of those rows is in the source."""


def reread(report: Report) -> Rows:
    study = report.study
    origin = study.rows_needed("This")
    fetched = origin.source.read(origin.plan)
    if len(fetched.cells) + fetched.dropped != study.rows_read:
        raise InputError("The data has changed since it was counted. Evaluate it again.")
    models, _, kept = interpret(fetched.cells, study.layout, study.reading, lambda *_: None)
    places = np.arange(study.rows_read) if fetched.kept is None else fetched.kept
    return Rows(models, places if kept is None else places[kept])


def mistakes(report: Report, top: int | None, right_in: Report | None = None) -> "pl.DataFrame":
    """The rows that a model got wrong, most confident first; with `right_in`, those that this got right."""
    import polars as pl

    if top is not None and top < 0:
        raise InputError(f"top must not be negative, but is {top}.")
    origin = report.study.rows_needed("Listing the mistakes")
    report.decisions  # noqa: B018 - refuses scores that have no threshold
    models, places = reread(report)
    rows = _cut_like(report, models)
    wrong = ~_decisions(rows).right
    if right_in is not None:
        wrong &= _decisions(_cut_like(right_in, models)).right
    cells = np.flatnonzero(wrong)
    cells = cells[np.argsort(-_boldness(rows)[cells], kind="stable")][:top]
    index = places[cells]
    frame = origin.source.rows_at(index, origin.plan)
    added = {
        "row_index": pl.Series(index, dtype=pl.Int64),
        "error": pl.Series(_described(rows, cells), dtype=pl.String),
    }
    return frame.with_columns(values.alias(free_name(name, frame.columns)) for name, values in added.items())


def _cut_like(report: Report, models: list[Outcomes]) -> Outcomes:
    rows, threshold = models[report.model], report.outcomes.threshold
    return rows if threshold is None else rows.at(threshold)


def _decisions(rows: Outcomes) -> Decisions | LabelSets:
    assert rows.sample.decisions is not None
    return rows.sample.decisions


def _boldness(rows: Outcomes) -> Array:
    """How sure the model was of its answer; for label sets, how many labels are wrong."""
    decisions, sample = _decisions(rows), rows.sample
    if isinstance(decisions, LabelSets):
        return np.asarray(decisions.row_counts.fp + decisions.row_counts.fn)
    if sample.confidence is not None:
        return sample.confidence.score
    if sample.scores is None or rows.scored is None:
        return np.zeros(len(rows.mass.n))
    middle = rows.scored.sign * (rows.threshold or 0) if sample.scores.not_probabilities else 0.5
    return np.where(sample.scores.positive, middle - sample.scores.score, sample.scores.score - middle)


def _described(rows: Outcomes, cells: Ints) -> list[str]:
    decisions, labels = _decisions(rows[cells]) if len(cells) else None, rows.classes.labels
    if decisions is None:
        return []
    if isinstance(decisions, LabelSets):
        parts: list[list[str]] = [[] for _ in cells]
        for word, members in (("missed", decisions.misses), ("extra", decisions.false_alarms)):
            for cell, label in zip(members.cell.tolist(), members.label.tolist(), strict=True):
                parts[cell].append(f"{word} {labels[label]}")
        return ["; ".join(part) for part in parts]
    pairs = zip(decisions.actual.tolist(), decisions.predicted.tolist(), strict=True)
    if rows.classes.task == "binary" and rows.classes.positive is not None:
        return [
            "false negative" if actual == rows.classes.positive else "false positive" for actual, _ in pairs
        ]
    return [f"{labels[actual]} as {labels[predicted]}" for actual, predicted in pairs]
