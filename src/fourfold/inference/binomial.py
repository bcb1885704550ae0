"""Bounds and tests for a share of trials. The trials need not be whole numbers."""

from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from fourfold.base.arrays import Array, Floats, divide

Bounds = tuple[Floats, Floats]
# Past this standard deviation, in rows, Fisher's tail is as good as normal and slow to add up.
WIDEST_SUMMED = 40


def critical(level: float, freedom: ArrayLike = np.inf) -> Floats:
    """How many standard errors a two-sided interval reaches: Student's t, which is normal by default."""
    if np.all(np.isinf(freedom)):
        return np.asarray(-NormalDist().inv_cdf((1 - level) / 2))
    from scipy.special import stdtrit

    return np.asarray(-stdtrit(freedom, (1 - level) / 2))


def wilson(share: ArrayLike, trials: ArrayLike, z: ArrayLike) -> Bounds:
    share, pull = np.asarray(share), divide(np.square(z), trials)
    with np.errstate(invalid="ignore"):
        reach = np.sqrt(pull * (share * (1 - share) + pull / 4))
        # The roots' product is known, which gives each bound without a subtraction, so 0 and 1 stay exact.
        return share**2 / (share + pull / 2 + reach), 1 - (1 - share) ** 2 / (1 - share + pull / 2 + reach)


def clopper_pearson(share: Floats, trials: Floats, level: float) -> Bounds:
    from scipy.special import betaincinv

    def lower(share: Floats) -> Floats:
        hits = share * trials
        return np.where(hits == 0, 0, betaincinv(hits, trials - hits + 1, (1 - level) / 2))

    return lower(share), 1 - lower(1 - share)


def chance_of_at_least(share: Floats, trials: Floats, rate: float) -> Floats:
    """The binomial chance of this share or a greater one, if the true share is `rate`."""
    from scipy.special import betainc

    hits = share * trials
    return np.where(hits == 0, 1, betainc(hits, trials - hits + 1, rate))


def fisher_p(share: Floats, trials: Floats, other_share: Floats, other_trials: Floats) -> Floats:
    """Fisher's exact test that two shares are equal, as twice the smaller tail."""
    from scipy.special import gammaln, ndtr

    # Turn each table so that its tail lies towards a smaller first cell.
    above = share > other_share
    first, second = np.where(above, 1 - share, share), np.where(above, 1 - other_share, other_share)
    a, b, c, d = first * trials, (1 - first) * trials, second * other_trials, (1 - second) * other_trials
    margins, total = np.array([a + b, c + d, a + c, b + d]), trials + other_trials
    deviation = np.sqrt(divide(margins.prod(0), total**3))
    tail = np.asarray(ndtr(divide(a + 0.5 - divide(margins[0] * margins[2], total), deviation)))
    summed = deviation < WIDEST_SUMMED
    cells = np.array([a, b, c, d])[:, summed]
    first_term = (
        gammaln(margins[:, summed] + 1).sum(0) - gammaln(cells + 1).sum(0) - gammaln(total[summed] + 1)
    )
    tail[summed] = np.exp(first_term) * _tail_over_first_term(cells)
    return np.asarray(np.minimum(2 * tail, 1))


def _tail_over_first_term(cells: Array) -> Floats:
    a, b, c, d = cells
    term, tail = np.ones(len(a)), np.ones(len(a))
    step = 0
    while (term > 1e-16).any():
        term = term * np.maximum(a - step, 0) * np.maximum(d - step, 0) / ((b + step + 1) * (c + step + 1))
        tail += term
        step += 1
    return tail
