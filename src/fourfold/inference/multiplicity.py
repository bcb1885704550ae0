"""P-values adjusted for having run many tests. NaN stays NaN and is not counted."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from fourfold.base.arrays import Floats


def holm(p: ArrayLike) -> Floats:
    """Bounds the chance of any false alarm."""
    return _adjusted(p, lambda rising: np.maximum.accumulate(rising * np.arange(len(rising), 0, -1)))


def benjamini_hochberg(p: ArrayLike) -> Floats:
    """Bounds the expected share of false alarms among the alarms."""

    def step_up(rising: Floats) -> Floats:
        scaled = rising * len(rising) / np.arange(1, len(rising) + 1)
        return np.minimum.accumulate(scaled[::-1])[::-1]

    return _adjusted(p, step_up)


def _adjusted(p: ArrayLike, adjust: Callable[[Floats], Floats]) -> Floats:
    values = np.array(p, np.float64)
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    values[order] = np.minimum(adjust(values[order]), 1)
    return values
