"""Cleaned cells of actual and predicted classes, and the counts that they add up to.

Methods that take `weight` accept one figure for each cell with any leading axes, so that the same
formulas serve the data as counted and thousands of resamples of it.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fourfold.base.arrays import Array, Flags, Floats, Ints, sum_by
from fourfold.tally.mass import Mass


@dataclass(frozen=True, eq=False)
class Counts:
    """One class against the rest. The four arrays share a shape: classes, thresholds, resamples."""

    tp: Array
    fp: Array
    fn: Array
    tn: Array

    def __getitem__(self, index: int | Array | slice) -> "Counts":
        return Counts(*(part[..., index] for part in self.parts))

    @property
    def parts(self) -> tuple[Array, Array, Array, Array]:
        return self.tp, self.fp, self.fn, self.tn

    @property
    def support(self) -> Array:
        return np.asarray(self.tp + self.fn)

    @property
    def predicted(self) -> Array:
        return np.asarray(self.tp + self.fp)

    @property
    def total(self) -> Array:
        return np.asarray(self.tp + self.fp + self.fn + self.tn)

    def as_floats(self) -> "Counts":
        """Products of counts overflow int64, so formulas get floats."""
        return Counts(*(np.asarray(part, np.float64) for part in self.parts))


class Scale(NamedTuple):
    """Where ordered classes lie, and how far the predictions were from the truth along them."""

    positions: Floats
    far: Floats
    """The rows that were more than one step off."""
    distance: Floats
    squared_distance: Floats


@dataclass(frozen=True, eq=False)
class ClassTable:
    """Every class's counts, on the last axis, and what can be said of whole rows."""

    counts: Counts
    chosen: Flags
    """The classes that averages may run over."""
    correct: Array
    incorrect: Array
    multilabel: bool = False
    scale: Scale | None = None

    @classmethod
    def of_two_classes(cls, c: Counts) -> "ClassTable":
        """The table of the negative and the positive class, from the counts of the positive one."""
        pairs = ((c.tn, c.tp), (c.fn, c.fp), (c.fp, c.fn), (c.tp, c.tn))
        wrong = c.fp + c.fn
        counts = Counts(*(np.stack(pair, axis=-1) for pair in pairs))
        scale = Scale(np.arange(2.0), np.zeros_like(wrong), wrong, wrong)
        return cls(counts, np.ones(2, bool), c.tp + c.tn, wrong, scale=scale)

    @property
    def averaged(self) -> Flags:
        """The chosen classes that occur in either column."""
        return self.chosen & (self.counts.support + self.counts.fp > 0)

    @property
    def perfect(self) -> "ClassTable":
        """The table of the same truth, had every answer been right."""
        c, nothing = self.counts, np.zeros_like(self.incorrect)
        counts = Counts(c.support, np.zeros_like(c.fp), np.zeros_like(c.fn), c.tn + c.fp)
        return self.with_sums([*counts.parts, self.correct + self.incorrect, *[nothing] * 4])

    @property
    def sums(self) -> list[Array]:
        """Everything in the table that adds up over rows."""
        return [*self.counts.parts, self.correct, self.incorrect, *(self.scale[1:] if self.scale else ())]

    def with_sums(self, sums: list[Array]) -> "ClassTable":
        scale = self.scale and Scale(self.scale.positions, *sums[6:])
        return replace(self, counts=Counts(*sums[:4]), correct=sums[4], incorrect=sums[5], scale=scale)


def _completed(tp: Array, fp: Array, fn: Array, total: Array, unknown: Array | int = 0) -> Counts:
    tn = total[..., None] - tp - fp - fn - unknown
    if tn.dtype.kind == "f":
        # Rounding must not turn an empty cell into a tiny one, or 0/0 into a number.
        tn[abs(tn) < 1e-13 * abs(total[..., None])] = 0
    return Counts(tp, fp, fn, tn)


@dataclass(frozen=True, eq=False)
class SingleLabels:
    """One actual and one predicted class for each cell, as positions among the labels."""

    actual: Ints
    predicted: Ints
    mass: Mass
    chosen: Flags
    positions: Floats | None = None
    """Where each class lies on a scale, if the classes are ordered."""

    @cached_property
    def merged(self) -> "SingleLabels":
        """The same decisions in as few cells as possible."""
        (actual, predicted), mass = self.mass.merged([self.actual, self.predicted])
        return replace(self, actual=actual, predicted=predicted, mass=mass)

    @cached_property
    def table(self) -> ClassTable:
        few_cells = len(self.actual) <= len(self.chosen) ** 2
        source = self if few_cells else self.merged
        return source.table_under(source.mass.weight)

    def table_under(self, weight: Array) -> ClassTable:
        size = len(self.chosen)
        right = self.actual == self.predicted
        misses = weight * ~right
        tp = sum_by(self.actual[right], weight[..., right], size)
        fp, fn = sum_by(self.predicted, misses, size), sum_by(self.actual, misses, size)
        correct, incorrect = np.asarray(tp.sum(-1)), np.asarray(fn.sum(-1))
        counts = (
            Counts(tp, fp, fn, tp[..., ::-1]) if size == 2 else _completed(tp, fp, fn, correct + incorrect)
        )
        scale = None
        if self.positions is not None:
            distance = self.distance
            scale = Scale(
                self.positions, *((weight * each).sum(-1) for each in (self.is_far, distance, distance**2))
            )
        return ClassTable(counts, self.chosen, correct, incorrect, scale=scale)

    @property
    def right(self) -> Flags:
        return np.asarray(self.actual == self.predicted)

    @property
    def distance(self) -> Floats:
        """How far each cell's prediction lies from the truth, if the classes are ordered."""
        assert self.positions is not None
        return np.abs(self.positions[self.actual] - self.positions[self.predicted])

    @property
    def is_far(self) -> Flags:
        return self.distance > 1

    def of_cells(self, index: Ints, mass: Mass) -> "SingleLabels":
        return replace(self, actual=self.actual[index], predicted=self.predicted[index], mass=mass)


class Members(NamedTuple):
    """The ones of a cells × labels matrix of indicators."""

    cell: Ints
    label: Ints

    @classmethod
    def of(cls, indicators: Flags) -> "Members":
        cell, label = np.divmod(np.flatnonzero(indicators), indicators.shape[1])
        return cls(cell, label)

    def dense(self, cells: int, labels: int) -> Flags:
        indicators = np.zeros((cells, labels), bool)
        indicators[self.cell, self.label] = True
        return indicators

    def outside(self, flagged: Flags) -> "Members":
        """Those that are not flagged in a cells × labels matrix."""
        kept = ~flagged[self.cell, self.label]
        return Members(self.cell[kept], self.label[kept])

    def of_cells(self, index: Ints, cells: int) -> "Members":
        """The members of some distinct cells, which are renumbered by their place in `index`."""
        places = np.full(cells, -1)
        places[index] = np.arange(len(index))
        kept = places[self.cell] >= 0
        return Members(places[self.cell[kept]], self.label[kept])


NO_MEMBERS = Members(np.zeros(0, np.intp), np.zeros(0, np.intp))


@dataclass(frozen=True, eq=False)
class LabelSets:
    """Any number of actual and of predicted labels for each cell. Sparse, so many labels cost little."""

    hits: Members
    false_alarms: Members
    misses: Members
    mass: Mass
    chosen: Flags
    empty_rows_are_perfect: bool = True
    unknown: Members = NO_MEMBERS
    """What is left out for its own label, and so is no true negative either."""

    @classmethod
    def between(cls, actual: Members, predicted: Members, mass: Mass, chosen: Flags) -> "LabelSets":
        labels = len(chosen)
        actual_slots, predicted_slots = (side.cell * labels + side.label for side in (actual, predicted))
        kind = "table" if len(mass.n) * labels <= 1 << 28 else None
        found = np.isin(actual_slots, predicted_slots, assume_unique=True, kind=kind)  # type: ignore[arg-type]
        true = np.isin(predicted_slots, actual_slots, assume_unique=True, kind=kind)  # type: ignore[arg-type]
        parts = ((actual, found), (predicted, ~true), (actual, ~found))
        hits, false_alarms, misses = (Members(*(np.compress(kept, x) for x in side)) for side, kept in parts)
        return cls(hits, false_alarms, misses, mass, chosen)

    @cached_property
    def row_counts(self) -> Counts:
        """For each cell, the counts over the labels of one of its rows."""
        cells = len(self.mass.n)
        tp, fp, fn, unknown = (np.bincount(part.cell, minlength=cells) for part in self._parts)
        return Counts(tp, fp, fn, len(self.chosen) - tp - fp - fn - unknown)

    def known(self, label: int) -> Flags | None:
        """The cells that count for a label, unless all do."""
        gaps = self.unknown.cell[self.unknown.label == label]
        return np.bincount(gaps, minlength=len(self.mass.n)) == 0 if len(gaps) else None

    @property
    def right(self) -> Flags:
        return np.asarray(self.row_counts.fp + self.row_counts.fn == 0)

    @cached_property
    def table(self) -> ClassTable:
        return self.table_under(self.mass.weight)

    def table_under(self, weight: Array) -> ClassTable:
        tp, fp, fn, unknown = (
            sum_by(part.label, weight[..., part.cell], len(self.chosen)) for part in self._parts
        )
        right = self.right
        correct, incorrect = np.asarray((weight * right).sum(-1)), np.asarray((weight * ~right).sum(-1))
        counts = _completed(tp, fp, fn, np.asarray(correct + incorrect), unknown)
        return ClassTable(counts, self.chosen, correct, incorrect, multilabel=True)

    def of_cells(self, index: Ints, mass: Mass) -> "LabelSets":
        hits, false_alarms, misses, unknown = (part.of_cells(index, len(self.mass.n)) for part in self._parts)
        return replace(self, hits=hits, false_alarms=false_alarms, misses=misses, unknown=unknown, mass=mass)

    @property
    def _parts(self) -> tuple[Members, ...]:
        return self.hits, self.false_alarms, self.misses, self.unknown
