"""How the rows were sampled: what weights and clusters do to a variance."""

from math import inf
from weakref import WeakKeyDictionary

import numpy as np

from fourfold.base.arrays import Array, Floats, Ints, divide, sum_by
from fourfold.inference.settings import Settings
from fourfold.tally.counting import number_groups
from fourfold.tally.mass import Mass

FEWEST_CLUSTERS = 5
_CLUSTERS: WeakKeyDictionary[Mass, tuple[Ints, Array]] = WeakKeyDictionary()


def squares(mass: Mass) -> Array:
    """Each cell's Σw², which is its weight where every unit of weight is an observation."""
    return mass.weight if mass.square is None else mass.square


def is_plain(mass: Mass) -> bool:
    return mass.square is None and mass.cluster is None


def kish(weight: Array, square: Array) -> Floats:
    """How many rows of equal weight tell as much as rows with this Σw and Σw²."""
    return np.where(weight > 0, divide(weight, square) * weight, 0)


def effective_rows(mass: Mass, within: Array | None = None) -> float:
    weight, square = (part if within is None else part[within] for part in (mass.weight, squares(mass)))
    return float(kish(weight.sum(), square.sum()))


def clusters(mass: Mass) -> tuple[Ints, Array]:
    """Each cell's cluster, numbered from 0, and each cluster's weight."""
    assert mass.cluster is not None
    if not len(mass.cluster):
        return mass.cluster, np.zeros(0)
    if mass not in _CLUSTERS:
        codes, (found,) = number_groups([mass.cluster])
        codes = codes.astype(np.intp)
        _CLUSTERS[mass] = codes, sum_by(codes, mass.weight, len(found)).astype(np.float64)
    return _CLUSTERS[mass]


def freedom(mass: Mass) -> float:
    """The degrees of freedom of a variance. Clusters of unequal size count as fewer."""
    if mass.cluster is None:
        return inf
    sizes = clusters(mass)[1]
    return max(float(kish(sizes.sum(), sizes @ sizes)) - 1, 1)


def variance(influence: Floats, mass: Mass) -> float:
    """The variance of a value that moves by `influence` for each unit of weight added to a cell."""
    if mass.cluster is None:
        return float(np.einsum("i,i,i->", influence, influence, squares(mass)))
    codes, sizes = clusters(mass)
    totals = sum_by(codes, influence * mass.weight, len(sizes))
    return float(totals @ totals) * (1 + 1 / freedom(mass))


def why_unsound(mass: Mass) -> str | None:
    """Why these rows allow no interval and no test."""
    if not mass.weight.any():
        return "no rows"
    if mass.cluster is not None and np.count_nonzero(clusters(mass)[1]) < FEWEST_CLUSTERS:
        return f"too few clusters: it takes {FEWEST_CLUSTERS}"
    return None


def why_no_interval(mass: Mass, settings: Settings) -> str | None:
    return "intervals are turned off" if settings.interval == "none" else why_unsound(mass)
