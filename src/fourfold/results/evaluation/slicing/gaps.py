"""How far the slices lie apart in a rate, whether that is more than noise, and the names in fairness."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fourfold.base.arrays import divide
from fourfold.inference.groups import shares_for_gaps
from fourfold.inference.settings import TEST_LEVEL
from fourfold.inference.two_groups import widest_pair
from fourfold.measures.names import Measure
from fourfold.measures.values import value_of
from fourfold.results.evaluation.slices import Slices
from fourfold.results.finding import Finding

GAP_METRICS = ("recall", "fpr", "predicted_rate")
# Each criterion asks these rates to be the same in every group.
CRITERIA = {
    "demographic_parity": ("predicted_rate",),
    "equal_opportunity": ("recall",),
    "equalized_odds": ("recall", "fpr"),
}


class End(NamedTuple):
    number: int | None
    """A slice, or None for all the rows outside the slice at the other end."""
    value: float


class Ends(NamedTuple):
    lowest: End
    highest: End

    @property
    def distance(self) -> float:
        return self.highest.value - self.lowest.value

    @property
    def ratio(self) -> float:
        return float(divide(self.lowest.value, self.highest.value))


class Gap(NamedTuple):
    measure: Measure
    extremes: Ends
    p: float
    """That all slices are alike."""
    beyond_noise: Finding
    widest: Ends | None
    """The widest gap that is beyond noise. The extremes are often small slices, whose gap is not."""


class Criterion(NamedTuple):
    name: str
    difference: float
    ratio: float
    """These two are of the extreme slices, however small."""
    beyond_noise: Finding
    widest: tuple[Measure, Ends] | None
    """The widest gap that is beyond noise, and its rate."""


def gaps_of(slices: Slices) -> list[Gap]:
    whole = slices.whole
    measures = filter(whole.applies, map(whole.measure, GAP_METRICS))
    return [_gap(slices, each) for each in measures if np.count_nonzero(~np.isnan(slices.values(each))) > 1]


def _gap(slices: Slices, measure: Measure) -> Gap:
    values, tests = slices.values(measure), slices.tests(measure)
    p = float(np.fmin.reduce(tests.adjusted))
    reasons = (why for why, value in zip(tests.reasons, values, strict=True) if why and not math.isnan(value))
    finding = Finding.of(p, slices.whole.options.level, next(reasons, None))
    extremes = _between(slices, measure, int(np.nanargmin(values)), int(np.nanargmax(values)))
    return Gap(measure, extremes, p, finding, _widest(slices, measure) if finding.found else None)


def _between(slices: Slices, measure: Measure, *numbers: int) -> Ends:
    ends = (End(number, slices.estimates(measure)[number].value) for number in numbers)
    return Ends(*sorted(ends, key=lambda end: end.value))


def _widest(slices: Slices, measure: Measure) -> Ends:
    """Two slices, or where no pair shows it, a slice and all the other rows."""
    sample, tests, values = slices.whole.sample, slices.tests(measure), slices.values(measure)
    risk = 1 - slices.whole.options.level
    if len(defined := np.flatnonzero(~np.isnan(values))) == 2:
        return _between(slices, measure, *defined.tolist())
    if not sample.mass.trainings:
        shares = shares_for_gaps(measure, sample, slices.groups, len(values))
        if pair := widest_pair(shares.value, shares.trials(TEST_LEVEL), ~np.isnan(tests.p), risk):
            return _between(slices, measure, *pair)
    distance = np.abs(values - slices.whole.estimate(measure).value)
    number = int(np.where(tests.adjusted < risk, distance, -1).argmax())
    own = End(number, float(values[number]))
    others = End(None, float(value_of(measure, sample[np.flatnonzero(slices.groups != number)])))
    return Ends(others, own) if own.value > others.value else Ends(own, others)


def criteria_of(gaps: Sequence[Gap], level: float) -> list[Criterion]:
    """Those whose rates all have a gap. Two rates share the risk of a false alarm."""
    by_name, found = {gap.measure.name: gap for gap in gaps}, []
    for name, rates in CRITERIA.items():
        if set(rates) <= by_name.keys():
            own = [by_name[rate] for rate in rates]
            each = [Finding.of(gap.p * len(own), level, gap.beyond_noise.not_tested) for gap in own]
            ratio = float(np.fmin.reduce([gap.extremes.ratio for gap in own]))
            sure = [(g.measure, g.widest) for g, f in zip(own, each, strict=True) if f.found and g.widest]
            widest = max(sure, key=lambda pair: pair[1].distance, default=None)
            difference = max(gap.extremes.distance for gap in own)
            found.append(Criterion(name, difference, ratio, each[0] | each[-1], widest))
    return found
