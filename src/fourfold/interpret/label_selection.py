"""Whether the labelled rows of each stratum look like a random draw from it."""

from collections.abc import Sequence

import numpy as np

from fourfold.base.arrays import Array, Flags, Ints, divide, sum_by
from fourfold.base.text import quote
from fourfold.interpret.predictions import Predictions

# Standard errors. So many, since every stratum and slice is looked at, and some hold few labels.
CLEAR = 4.5
FEWEST_LABELS = 10


def uneven_labelling(
    models: Sequence[Predictions], strata: Ints, rows: Array, has_label: Flags
) -> str | None:
    """What the labelled rows clearly differ in, if in anything that is known of every row."""
    size = int(strata.max()) + 1
    all_rows, labels = sum_by(strata, rows, size), sum_by(strata, rows * has_label, size)
    rate = np.nan_to_num(divide(labels, all_rows))[strata]
    surplus, spread = rows * (has_label - rate), rows * rate * (1 - rate)
    for model in models:
        if model.scored is not None:
            score = model.scored.values if model.scored.values.ndim == 1 else model.scored.values.max(1)
            rank = np.unique(score, return_inverse=True)[1]
            apart = rank - np.nan_to_num(divide(sum_by(strata, rank * rows, size), all_rows))[strata]
            if _stands_out(strata, size, surplus * apart, spread * np.round(apart, 6) ** 2, labels):
                return "their scores"
    for name, column in models[0].slices.items():
        codes, size = column.codes, len(column.values)
        if _stands_out(codes, size, surplus, spread, sum_by(codes, rows * rate, size)):
            return quote(name)
    return None


def _stands_out(groups: Ints, size: int, surplus: Array, spread: Array, labels: Array) -> bool:
    found, variance = sum_by(groups, surplus, size), sum_by(groups, spread, size)
    return bool(((labels >= FEWEST_LABELS) & (variance > 0) & (found**2 > CLEAR**2 * variance)).any())
