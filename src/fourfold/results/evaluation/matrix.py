"""The counts of actual against predicted classes. Rows are actual, columns predicted."""

import numpy as np

from fourfold.base.arrays import Array, divide, sum_by
from fourfold.base.errors import InputError
from fourfold.options import Normalize
from fourfold.tally.decisions import LabelSets, SingleLabels
from fourfold.tally.entities import Entities

MOST_DENSE_CLASSES = 5_000


def confused_pairs(decisions: SingleLabels) -> tuple[Array, Array, Array]:
    """Actual class, predicted class and mass of every cell that is not empty, largest first."""
    merged, size = decisions.merged, len(decisions.chosen)
    slots, cell = np.unique(merged.actual.astype(np.int64) * size + merged.predicted, return_inverse=True)
    mass = sum_by(cell, merged.mass.weight, len(slots))
    order = np.argsort(-mass, kind="stable")[: np.count_nonzero(mass)]
    return slots[order] // size, slots[order] % size, mass[order]


def one_against_one(decisions: SingleLabels | LabelSets) -> SingleLabels | LabelSets:
    """Entities have a table of actual against predicted types, which other label sets lack."""
    return decisions.by_span if isinstance(decisions, Entities) else decisions


def confusion_matrix(decisions: SingleLabels | LabelSets, over: Normalize | None = None) -> Array:
    """Counts, or their shares. With label sets, one 2×2 table for each label."""
    size = len(decisions.chosen)
    if isinstance(decisions, LabelSets):
        c = decisions.table.counts
        matrix: Array = np.stack([c.tn, c.fp, c.fn, c.tp], axis=-1).reshape(size, 2, 2)
    elif size > MOST_DENSE_CLASSES:
        raise InputError(
            f"{size:,} classes are too many for a matrix (limit {MOST_DENSE_CLASSES:,}). Use .pairs()."
        )
    else:
        merged = decisions.merged
        slots = merged.actual.astype(np.int64) * size + merged.predicted
        matrix = sum_by(slots, merged.mass.weight, size * size).reshape(size, size)
    if over is None:
        return matrix
    axis = {"actual": (-1,), "predicted": (-2,), "all": (-2, -1)}[over]
    return divide(matrix, matrix.sum(axis, keepdims=True))
