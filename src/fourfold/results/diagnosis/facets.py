"""A column of the searched rows in a few bins, with the conditions that may be put on it."""

import math
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fourfold.base.arrays import Array, Flags, Floats, Ints, run_starts
from fourfold.results.diagnosis.conditions import Condition
from fourfold.results.diagnosis.readings import Values
from fourfold.sources.views import View
from fourfold.tally.cells import Coded

FEWEST_ROWS = 10
# Up to this many different numbers each get a bin, and so do this many categories.
MOST_VALUES, MOST_LABELS = 100, 250
_TAIL = np.array([0.002, 0.005, 0.01])
QUANTILES = np.concatenate([[0], _TAIL, np.arange(1, 50) / 50, 1 - _TAIL[::-1], [1]])
# All pairs of columns are tried on these few bins, and the best rules are then tuned on all of them.
COARSE_QUANTILES, COARSE_LABELS = (0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95), 24


class Choices(NamedTuple):
    bins: Floats
    """conditions × bins: 1 where a condition takes the bin."""
    costs: Floats
    """The evidence that each must bring, as a log likelihood ratio: more where there are many like it."""


class Coarse(NamedTuple):
    """Fewer bins, and the choices that cut through none of them."""

    of_bin: Ints
    bins: Floats
    costs: Floats


@dataclass(frozen=True, eq=False)
class Facet:
    """The last bin holds the missing values. Among categories, the one before it holds the rare ones."""

    view: View
    name: str
    codes: Ints
    counts: Floats | None
    """How many rows each stands for, where weights are frequencies."""
    labels: tuple[str, ...] = ()
    """Commonest first."""
    edges: tuple[float, ...] = ()
    """The highest value of each bin. That of the last may be infinite."""
    roundness: tuple[float, ...] = ()
    starts: tuple[float, ...] = ()
    """Of dates, the first in each bin."""

    @classmethod
    def of(cls, view: View, name: str, values: Values, counts: Floats | None) -> "Facet":
        if isinstance(values, Coded):
            codes, labels = _label_bins(values, counts)
            return cls(view, name, codes, counts, labels)
        rising = np.sort(values[np.isfinite(values)])
        are_days = view.reading == "day" or _are_compact_dates(rising)
        edges, roundness = _edges(rising, are_days=are_days, are_compact=view.reading != "day")
        starts = (
            rising[np.searchsorted(rising, [-np.inf, *edges[:-1]], "right")]
            if are_days and len(rising)
            else rising[:0]
        )
        codes = np.searchsorted(edges[:-1], values).astype(np.uint8)
        codes[np.isnan(values)] = len(edges)
        return cls(
            view,
            name,
            codes,
            counts,
            (),
            tuple(edges.tolist()),
            tuple(roundness.tolist()),
            tuple(starts.tolist()),
        )

    def of_rows(self, index: Ints) -> "Facet":
        return replace(
            self, codes=self.codes[index], counts=None if self.counts is None else self.counts[index]
        )

    @property
    def size(self) -> int:
        return len(self.edges) + 1 if self.edges else len(self.labels) + 2

    @cached_property
    def rows(self) -> Array:
        return np.bincount(self.codes, self.counts, self.size)

    @property
    def varies(self) -> bool:
        return bool(self.rows.max() <= self.rows.sum() - FEWEST_ROWS)

    @cached_property
    def choices(self) -> Choices:
        bins, costs = self._ranges() if self.edges else self._categories()
        if self.rows[-1]:
            missing = np.arange(self.size) == self.size - 1
            bins, costs = np.vstack([missing, ~missing, bins]), np.append([math.log(2)] * 2, costs)
        return Choices(bins.astype(np.float64), costs)

    def _ranges(self) -> tuple[Flags, Floats]:
        cuts, places = np.array(self.roundness), np.arange(self.size)
        # A round number is one of few, and so wins where the rows cannot tell it from its neighbours.
        of_cut = np.concatenate([[0], 1 + 0.7 * np.log((cuts >= cuts[:, None]).sum(1)), [0]])
        start, stop = np.triu_indices(self.size, 1)
        start, stop = (end[(start > 0) | (stop < self.size - 1)] for end in (start, stop))
        return (places >= start[:, None]) & (places < stop[:, None]), of_cut[start] + of_cut[stop]

    def _categories(self) -> tuple[Flags, Floats]:
        count = len(self.labels)
        one = np.eye(count, self.size, dtype=bool)
        # Of two labels, all but one is the other.
        all_but = (~one & (np.arange(self.size) <= count))[: count * (count > 2 or self.rows[-2] > 0)]
        return np.vstack([one, all_but]), math.log(count + 1) + np.repeat([0, 1], [count, len(all_but)])

    def coarse(self) -> Coarse:
        if self.edges:
            below = (self.rows.cumsum() - self.rows / 2)[:-1] / max(self.rows[:-1].sum(), 1)
            few = self.size <= len(COARSE_QUANTILES) + 2
            merged = np.arange(self.size - 1) if few else np.searchsorted(COARSE_QUANTILES, below)
        else:
            merged = np.minimum(np.arange(self.size - 1), COARSE_LABELS)
        _, firsts, of_bin = np.unique(
            np.append(merged, self.size + 9), return_index=True, return_inverse=True
        )
        bins, costs = self.choices
        is_whole = (bins == bins[:, firsts[of_bin]]).all(1)
        return Coarse(of_bin.astype(np.uint16), bins[is_whole][:, firsts], costs[is_whole])

    def condition(self, bins: Flags) -> Condition:
        plain = Condition(self.view, self.name, "missing" if bins[-1] else "present")
        if bins[-1] or bins[:-1].all():
            return plain
        if not self.edges:
            named = tuple(label for label, own in zip(self.labels, bins, strict=False) if own != bins[-2])
            return replace(plain, test="not in" if bins[-2] else "in", labels=tuple(sorted(named)))
        first, last = np.flatnonzero(bins)[[0, -1]]
        ends = [-math.inf, *self.edges[:-1], math.inf]
        above, at_most = ends[first], ends[last + 1]
        if self.starts and first:
            above = self.starts[first] - 1
        is_inner = math.isfinite(above + at_most)
        if first == last and math.isfinite(self.edges[-1]) and (is_inner or len(self.edges) == 2):
            above, at_most = math.nextafter(self.edges[first], -math.inf), self.edges[first]
        return replace(plain, test="between", above=above, at_most=at_most, is_period=bool(self.starts))


def _label_bins(values: Coded, counts: Floats | None) -> tuple[Ints, tuple[str, ...]]:
    rows = np.bincount(values.codes, counts, len(values.values))
    is_missing = np.array([label is None for label in values.values], bool)
    common = np.flatnonzero((rows >= FEWEST_ROWS) & ~is_missing).tolist()
    common = sorted(common, key=lambda code: (-rows[code], str(values.values[code])))[:MOST_LABELS]
    bins = np.full(len(rows), len(common), np.uint8) + is_missing
    bins[common] = np.arange(len(common))
    return bins[values.codes], tuple(str(values.values[code]) for code in common)


def _are_compact_dates(rising: Floats) -> bool:
    """Such as 20250901, among which a round number is no day."""
    if not len(rising) or rising[0] < 1900_01_01 or rising[-1] > 2099_12_31 or (rising % 1).any():
        return False
    month, day = np.divmod(rising % 10_000, 100)
    return bool(((month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)).all())


def _edges(rising: Floats, *, are_days: bool, are_compact: bool) -> tuple[Floats, Floats]:
    """The bins' upper ends, and how round each but the last is."""
    if not len(rising):
        return np.array([np.inf]), np.zeros(0)
    if len(distinct := rising[run_starts(rising)]) <= MOST_VALUES:
        return distinct, np.zeros(len(distinct) - 1)
    marks = np.unique(rising[(QUANTILES * (len(rising) - 1)).astype(np.intp)])
    found = [
        (_last_day(distinct, low, high, are_compact), 0.0) if are_days else _roundest(low, high)
        for low, high in pairwise(marks.tolist())
    ]
    edges, roundness = np.array(found).reshape(-1, 2).T
    return np.append(edges, np.inf), roundness


def _last_day(days: Floats, low: float, high: float, are_compact: bool) -> float:
    """The last of a month, if one ends from `low` up to below `high`; else `low`."""
    first = high + 1 - (high % 100 if are_compact else date.fromordinal(int(high)).day)
    return float(days[np.searchsorted(days, first) - 1]) if first > low else low


def _roundest(low: float, high: float) -> tuple[float, float]:
    """The multiple of the largest step among 1, 5, 10, 50... from `low` up to below `high`; and that step."""
    if low <= 0 < high:
        return 0.0, math.inf
    top = math.floor(math.log10(max(abs(low), abs(high))))
    for power in range(top, max(top - 16, -300), -1):
        for step in (5, 1):
            found = float(f"{step * math.ceil(low / 10.0**power / step - 1e-9)}e{power}")
            if low <= found < high:
                return found, step * 10.0**power
    return low, 0.0
