"""A figure that also depends on rows for which no label stands."""

import math
from collections.abc import Sequence
from functools import partial

from fourfold.inference.settings import Interval
from fourfold.results.estimate import Estimate

# A value that such rows could move further than this is not given.
MOST_DOUBT = 0.05


def allowing_for(extremes: Sequence[Estimate], without: float, gap: str) -> Estimate:
    """From the figure under extreme guesses at those rows, and `without` them: NaN unless they are few."""
    values = [each.value for each in extremes if not math.isnan(each.value)]
    if not values:
        return extremes[0]
    least, most = min(values), max(values)
    if len(values) == len(extremes) and math.isclose(least, most, rel_tol=1e-12):
        return Estimate(least, partial(_hull, extremes, extremes[0]))
    if len(values) == len(extremes) and most - least <= MOST_DOUBT and not math.isnan(without):
        return Estimate(min(max(without, least), most), partial(_hull, extremes, None))
    return Estimate(math.nan, Interval(), gap)


def _hull(extremes: Sequence[Estimate], like: Estimate | None) -> Interval:
    if unbounded := [each for each in extremes if math.isnan(each.low)]:
        return Interval(reason=unbounded[0].reason)
    low, high = min(each.low for each in extremes), max(each.high for each in extremes)
    return Interval(low, high, "extremes" if like is None else like.method)
