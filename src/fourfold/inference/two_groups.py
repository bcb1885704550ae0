"""Shares of groups that have no rows in common, set against each other."""

from math import comb
from typing import NamedTuple

import numpy as np

from fourfold.base.arrays import Flags, Floats, divide
from fourfold.inference.binomial import Bounds, critical, fisher_p, wilson

# Of more slices, only this many at each end are paired. The risk is still divided among all pairs.
MOST_AT_AN_END = 64


class Spanned(NamedTuple):
    """Values with the ends of their intervals."""

    value: Floats
    low: Floats
    high: Floats


def difference_bounds(one: Spanned, other: Spanned) -> Bounds:
    """Of `one - other`, from how far each interval reaches. On Wilson's intervals this is Newcombe's."""
    change = one.value - other.value
    return (
        change - np.hypot(one.value - one.low, other.high - other.value),
        change + np.hypot(one.high - one.value, other.value - other.low),
    )


def ratio_bounds(one: Spanned, other: Spanned) -> Bounds:
    """Of `one / other`: the ratios r for which the interval of `one - r × other` holds 0 (MOVER-R)."""
    return _least_ratio(one, other), divide(1, _least_ratio(other, one))


def _least_ratio(one: Spanned, other: Spanned) -> Floats:
    # The smaller root of a quadratic, in the form that holds where its square term vanishes.
    square, middle = other.high * (2 * other.value - other.high), one.value * other.value
    constant = one.low * (2 * one.value - one.low)
    root = divide(constant, middle + np.sqrt(np.maximum(middle**2 - square * constant, 0)))
    return np.where(constant == 0, 0, root)


def widest_pair(share: Floats, trials: Floats, tested: Flags, risk: float) -> tuple[int, int] | None:
    """The lower and the higher of the two slices furthest apart among those that differ beyond noise.

    The slices must have been shown not to be all alike. Then at most all but one are, and only the pairs of
    that many share the risk (Shaffer 1986).
    """
    risk /= max(comb(np.count_nonzero(~np.isnan(share)) - 1, 2), 1)
    (slices,) = tested.nonzero()
    low, high = wilson(share[slices], trials[slices], critical(1 - risk))
    ends = (slices[np.argsort(end, kind="stable")[:MOST_AT_AN_END]] for end in (high, -low))
    lower, higher = (each.ravel() for each in np.meshgrid(*ends))
    gap = share[higher] - share[lower]
    gap[fisher_p(share[lower], trials[lower], share[higher], trials[higher]) >= risk] = 0
    return (int(lower[gap.argmax()]), int(higher[gap.argmax()])) if (gap > 0).any() else None
