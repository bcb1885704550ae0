"""How badly each row was predicted, on one scale for every metric, and what a set of rows shows of it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fourfold.base.arrays import Flags, Floats, Ints, divide
from fourfold.inference.linear import linear
from fourfold.inference.shares import as_share
from fourfold.measures.estimators import RowShare, Share
from fourfold.measures.names import Measure
from fourfold.measures.values import estimator_of, mass_for
from fourfold.results.diagnosis.facets import FEWEST_ROWS
from fourfold.tally.mass import Mass
from fourfold.tally.sample import Sample

_TINY, _FAR_BEYOND_NOISE = 1e-12, 0.001


class Summands(NamedTuple):
    """What is summed over a set of rows: w × value, w, and last w², unless that is the same."""

    table: Floats
    kinds: Ints | None = None
    """Each row's column in the table, where there are only a few. Counting those is quicker than summing."""

    def of_rows(self, rows: Ints) -> "Summands":
        if self.kinds is None:
            return Summands(self.table.take(rows, 1))
        return Summands(self.table, self.kinds.take(rows))

    def by(self, codes: Ints | Flags, size: int) -> Floats:
        """The sums for each code."""
        if self.kinds is None:
            places = codes.astype(np.intp)
            return np.array([np.bincount(places, each, size) for each in self.table], np.float64)
        width = self.table.shape[1]
        counts = np.bincount(codes * np.uint16(width) + self.kinds, minlength=size * width)
        return np.asarray(self.table @ counts.reshape(size, width).T)


class Badness(NamedTuple):
    values: Floats
    """For each cell, from 0 to 1. Their mean rises as the metric gets worse, or as the second model does."""
    mass: Mass
    """Cells that the metric does not read weigh nothing."""
    unchanged: float | None
    """The value of a row on which two models are equally good."""

    @classmethod
    def of(cls, measure: Measure, samples: Sequence[Sample]) -> "Badness | None":
        """None where the metric is undefined on these rows."""
        shares = [found for sample in samples if (found := share_of_bad(measure, sample))]
        if shares and all(np.array_equal(among, shares[0][1]) for _, among in shares):
            each = [bad.astype(np.float64) for bad, _ in shares]
            mass = mass_for(measure, samples[0]).only(shares[0][1])
        else:
            mass, sign = samples[0].mass, 1 if measure.metric.better == "lower" else -1
            lines = [line for sample in samples if (line := linear(measure, sample))]
            if len(lines) < len(samples):
                return None
            each = [sign * (line.value + mass.weight.sum() * line.cells) for line in lines]
        if not (read := mass.weight > 0).any():
            return None
        values = np.where(read, each[1] - each[0] if each[1:] else each[0], np.nan)
        low, high = np.nanmin(values), np.nanmax(values)
        if each[1:]:
            low, high = min(low, -high), max(high, -low)
        scaled = np.nan_to_num(divide(values - low, high - low))
        return cls(scaled, mass, 0.5 if each[1:] else None)

    def addends(self) -> "Summands":
        weight, square, halves = self.mass.weight, self.mass.square, 2 * self.values
        if square is None and (weight == 1).all() and ((kinds := halves.astype(np.uint8)) == halves).all():
            return Summands(np.array([[0, 0.5, 1], [1, 1, 1]]), kinds)
        return Summands(np.array([weight * self.values, weight, *([] if square is None else [square])]))

    def goes_with(self, groups: Ints, among: Flags, counts: Floats | None) -> bool:
        """Whether groups differ far beyond noise, by an analysis of variance."""
        from scipy.special import fdtrc

        among = among & (self.mass.weight > 0)
        values, groups = self.values[among], groups[among]
        times = np.ones(len(values)) if counts is None else counts[among]
        sizes, rows = np.bincount(groups, times), times.sum()
        if not 1 < (count := np.count_nonzero(sizes)) < rows - FEWEST_ROWS or not np.ptp(values):
            return False
        means = divide(np.bincount(groups, times * values), sizes)[groups]
        between = times @ (means - times @ values / rows) ** 2 / (count - 1)
        within = times @ (values - means) ** 2 / (rows - count)
        return bool(fdtrc(count - 1, rows - count, between / max(within, _TINY)) < _FAR_BEYOND_NOISE)

    def dispersion(self, among: Flags) -> float:
        """The values' variance, as a share of that of zeros and ones with the same mean."""
        values, weight = self.values[among], self.mass.weight[among]
        mean = np.average(values, weights=weight)
        variance = np.average((values - mean) ** 2, weights=weight)
        return float(np.fmax(divide(variance, mean * (1 - mean)), _TINY))


def share_of_bad(measure: Measure, sample: Sample) -> tuple[Flags, Flags] | None:
    """For a metric that is a share: the cells that count against the model, and all that it is a share of."""
    measure, kind = estimator_of(measure, sample)
    if not isinstance(kind, Share | RowShare):
        return None
    share, kinds = as_share(measure, kind, sample)
    return ((share.hits == (measure.metric.better == "lower")) & share.among)[kinds], share.among[kinds]


def evidence(inside: Floats, total: Floats, unchanged: float | None) -> Floats:
    """The binomial log likelihood ratio that each set of rows is worse than the others; -inf if it is not.

    Unlike a z value, it is not won by a few rows that happen to hold a rare error.
    """
    outside = total[:, None] - inside
    mean, other = divide(inside[0], inside[1]), divide(outside[0], outside[1])
    rows, other_rows = (divide(side[1] ** 2, side[-1]) for side in (inside, outside))
    # A side that is empty but for rounding is left out by its weight.
    fit = (rows >= FEWEST_ROWS) & (other_rows >= FEWEST_ROWS) & (mean > other)
    fit &= np.minimum(inside[1], outside[1]) > _TINY * total[1]
    found = np.full(len(fit), -np.inf)
    mean, other, rows, other_rows = (each[fit] for each in (mean, other, rows, other_rows))
    pooled = (rows * mean + other_rows * other) / (rows + other_rows)
    ratio = rows * _divergence(mean, pooled) + other_rows * _divergence(other, pooled)
    if unchanged is not None:
        ratio = np.minimum(ratio, np.sign(mean - unchanged) * rows * _divergence(mean, np.array(unchanged)))
    found[fit] = ratio
    return found


def _divergence(share: Floats, usual: Floats) -> Floats:
    share, usual = (each.clip(_TINY, 1 - _TINY) for each in (share, usual))
    return np.asarray(share * np.log(share / usual) + (1 - share) * np.log((1 - share) / (1 - usual)))
