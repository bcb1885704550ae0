"""From bands to strata, and how many rows to draw from each."""

from typing import NamedTuple

import numpy as np

from fourfold.base.arrays import Array, Floats, Ints, sum_by
from fourfold.results.sampling.bands import Bands

# This share of the labels is spread evenly, for the mistakes that the model is sure of and for other metrics.
SPREAD_EVENLY = 0.6
LABELS_A_STRATUM, MOST_STRATA = 50, 20
# Fewer rows could not show how a stratum varies.
FEWEST_A_STRATUM = 2


class Allocation(NamedTuple):
    of_band: Ints
    """Each band's stratum. The rows without an answer, if they are drawn from, come after the last band."""
    rows: Ints
    drawn: Ints

    @classmethod
    def of(cls, bands: Bands, spread: Floats, size: int, *, with_unanswered: bool) -> "Allocation":
        rows, group = bands.rows, bands.group
        worth = spread / (np.average(spread, weights=rows) or 1)
        if with_unanswered:
            rows, group, worth = np.append(rows, bands.unanswered), np.append(group, -1), np.append(worth, 1)
        # Neyman's allocation, but for the even share.
        wanted = _shared_out(size, rows * np.hypot(worth, SPREAD_EVENLY), np.zeros(len(rows)), rows)
        of_band = _merged(group, wanted, max(LABELS_A_STRATUM, size / MOST_STRATA))
        if FEWEST_A_STRATUM * (of_band[-1] + 1) > size:
            of_band = np.zeros_like(of_band)
        rows, wanted = (sum_by(of_band, each, of_band[-1] + 1) for each in (rows, wanted))
        exact = _shared_out(size, wanted, np.minimum(rows, FEWEST_A_STRATUM), rows)
        drawn = np.floor(exact + 1e-6).astype(np.int64)
        drawn[np.argsort(drawn - exact, kind="stable")[: min(size, rows.sum()) - drawn.sum()]] += 1
        return cls(of_band, rows, drawn)


def _shared_out(total: int, claims: Array, least: Array, most: Array) -> Floats:
    """In proportion to the claims, as far as the bounds allow."""
    from scipy.optimize import brentq

    if total >= most.sum() or total <= least.sum():
        return np.asarray(most if total >= most.sum() else least, np.float64)
    factor = brentq(lambda x: np.clip(x * claims, least, most).sum() - total, 0, 2 * (most / claims).max())
    return np.asarray(np.clip(factor * claims, least, most))


def _merged(group: Ints, wanted: Floats, labels: float) -> Ints:
    """Neighbouring bands of one class, in runs that each want about that many labels."""
    run = np.zeros(len(group))
    for own in (group == each for each in np.unique(group)):
        middles = (wanted[own].cumsum() - wanted[own] / 2) / wanted[own].sum()
        run[own] = np.floor(middles * max(round(wanted[own].sum() / labels), 1))
    return np.append(0, ((np.diff(group) != 0) | (np.diff(run) != 0)).cumsum())
