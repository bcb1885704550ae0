"""The rows behind the numbers. This reads the data a second time."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from fourfold.base.arrays import Array, Flags, Ints, sum_by
from fourfold.base.errors import InputError
from fourfold.base.mentions import mention
from fourfold.interpret.confidence import confidence_of
from fourfold.interpret.dataset import Dataset
from fourfold.interpret.predictions import Predictions
from fourfold.results.estimates import Estimates
from fourfold.results.evaluation.entities import entity_columns, wrong_entities
from fourfold.sources.names import free_name
from fourfold.tally.counting import number_groups
from fourfold.tally.decisions import LabelSets, SingleLabels

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, eq=False)
class MistakeList:
    """The mistakes in order. Their rows are fetched only for `frame`, so counting them costs little."""

    dataset: Dataset
    rows: Predictions
    places: Ints
    """Where in the source each cell of `rows` is."""
    cells: Ints
    order: str
    """In words."""
    elements: Ints | None = None
    """Where a row is an array, how many of its elements have each mistake."""

    def among(self, places: Ints) -> "MistakeList":
        kept = np.isin(self.places[self.cells], places)
        return replace(
            self, cells=self.cells[kept], elements=None if self.elements is None else self.elements[kept]
        )

    def frame(self, top: int | None) -> "pl.DataFrame":
        import polars as pl

        if top is not None and top < 0:
            raise InputError(f"top must not be negative, but is {top}. Give 0 or more.")
        rows, cells = self.rows, self.cells[:top]
        counts = {} if self.elements is None else {"elements": pl.Series(self.elements[:top], dtype=pl.Int64)}
        index = self.places[cells]
        frame = self.dataset.rows_needed("Listing the mistakes").at(index)
        added = {"row_index": pl.Series(index, dtype=pl.Int64)} | (
            entity_columns(rows, cells, frame)
            if rows.spans
            else {"error": pl.Series(_described(rows, cells), dtype=pl.String), **counts}
        )
        # with_columns would need Polars' threads, which a forked worker has lost.
        named = [values.alias(free_name(name, frame.columns)) for name, values in added.items()]
        return frame.hstack(named) if frame.width else pl.DataFrame(named)


def mistakes(dataset: Dataset, model: Estimates, right_in: Estimates | None = None) -> MistakeList:
    """The rows that a model got wrong; with `right_in`, those that this got right."""
    if right_in is not None and model.predictions.mass.has_runs:
        python = ".reports[1].errors()" if dataset.rows else "evaluate(...).errors() on its file alone"
        raise InputError(
            "The runs of two models are not paired, so no row is simply fixed or broken. List each model's"
            f" own mistakes with {mention(python, 'fourfold report --errors on a file of that model alone')}."
        )
    dataset.rows_needed("Listing the mistakes")
    model.decisions  # noqa: B018 - refuses scores that have no threshold
    models, places = dataset.one_by_one(model.predictions.number)
    rows = _cut_like(model, models)
    wrong = ~_decisions(rows).right
    if model.options.abstain_below is not None:
        wrong &= confidence_of(rows) >= model.options.abstain_below
    if right_in is not None:
        wrong &= _decisions(_cut_like(right_in, models)).right
    if rows.share and rows.share.absent is not None:
        wrong &= ~rows.share.absent
    if rows.spans:
        return MistakeList(
            dataset, rows, places, wrong_entities(rows, wrong, places), "in the order of the text"
        )
    if rows.unit == "element":
        cells, elements = _commonest_first(rows, wrong, places)
        return MistakeList(dataset, rows, places, cells, "those with most elements first", elements)
    return MistakeList(dataset, rows, places, *_boldest_first(rows, wrong))


def _cut_like(model: Estimates, models: list[Predictions]) -> Predictions:
    predictions = model.predictions
    rows, threshold = models[predictions.number], predictions.label_thresholds or predictions.threshold
    return rows if threshold is None else rows.at(threshold)


def _decisions(rows: Predictions) -> SingleLabels | LabelSets:
    assert rows.sample.decisions is not None
    return rows.sample.decisions


def _boldest_first(rows: Predictions, wrong: Flags) -> tuple[Ints, str]:
    cells = np.flatnonzero(wrong)
    boldness = _boldness(rows)[cells]
    if (boldness == boldness[:1]).all():
        return cells, "in the order of the data"
    order = "those with most wrong labels" if isinstance(_decisions(rows), LabelSets) else "most confident"
    return cells[np.argsort(-boldness, kind="stable")], f"{order} first"


def _commonest_first(rows: Predictions, wrong: Flags, places: Ints) -> tuple[Ints, Ints]:
    """One cell for each kind of mistake in each row, and how many of the row's elements have it."""
    decisions, cells = _decisions(rows), np.flatnonzero(wrong)
    elements = rows.mass.n[cells]
    if isinstance(decisions, SingleLabels) and len(cells):
        kinds, _ = number_groups([places[cells], decisions.actual[cells], decisions.predicted[cells]])
        firsts = np.unique(kinds, return_index=True)[1]
        cells, elements = cells[firsts], sum_by(kinds, elements, len(firsts))
    order = np.argsort(-elements, kind="stable")
    return cells[order], elements[order]


def _boldness(rows: Predictions) -> Array:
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


def _described(rows: Predictions, cells: Ints) -> list[str]:
    decisions, labels = _decisions(rows[cells]) if len(cells) else None, rows.classes.labels
    if decisions is None:
        return []
    if isinstance(decisions, LabelSets):
        parts: list[list[str]] = [[] for _ in cells]
        for word, members in (("missed", decisions.misses), ("extra", decisions.false_alarms)):
            for cell, label in zip(members.cell.tolist(), members.label.tolist(), strict=True):
                parts[cell].append(f"{word} {labels[label]}")
        return ["; ".join(part) for part in parts]
    if rows.classes.task == "flags":
        return ["wrong"] * len(cells)
    pairs = zip(decisions.actual.tolist(), decisions.predicted.tolist(), strict=True)
    if rows.classes.task == "binary" and rows.classes.positive is not None:
        return [
            "false negative" if actual == rows.classes.positive else "false positive" for actual, _ in pairs
        ]
    return [f"{labels[actual]} as {labels[predicted]}" for actual, predicted in pairs]
