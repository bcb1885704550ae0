"""From class scores to the figures of a summary, in NumPy or, on a device, in PyTorch.

A tensor's values are never read here, so its device is never waited for.
"""

from collections.abc import Collection
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np

from fourfold.base.logistic import LARGEST_LOGIT, sigmoid
from fourfold.base.threads import map_blocks
from fourfold.interpret.predictions import DEFAULT_THRESHOLD
from fourfold.interpret.score_reading import are_far_from_one
from fourfold.measures.class_scores import are_ahead
from fourfold.tally.elements import best_columns
from fourfold.tally.summary import IMPROPER, OWN, PLACE, SQUARES, TOP

# So many scores stay in cache as float64, and bound the memory that a large batch takes.
SCORES_AT_ONCE = 1 << 18
MODERATE_LOGIT = 100


def library_for(values: Any) -> Any:
    """NumPy or PyTorch, which spell all that is needed here alike."""
    return np if isinstance(values, np.ndarray) else import_module("torch")


def best_of(score: Any, axis: int) -> Any:
    """The first column with the highest score, or the number of columns beside a NaN."""
    width = score.shape[axis]
    if library_for(score) is not np:
        top, best = score.max(axis)
        return best.masked_fill(top.isnan(), width).int()
    if axis < score.ndim - 1:
        rows = np.moveaxis(score, axis, 1)
        return np.stack([best_columns(row.reshape(width, -1)).codes for row in rows])
    least, best = score.min(), score.argmax(axis)
    return best if least == least else np.where(np.isnan(score).any(axis), width, best)


def sides_of(score: Any, threshold: float | None, *, logits: bool) -> Any:
    """For one score an answer, 0 below the threshold and 1 from it on, as if for two columns.

    2 is for NaN, and 3 for what is no probability where only those can be cut.
    """
    library, cut = library_for(score), DEFAULT_THRESHOLD if threshold is None else threshold
    # In float32 a threshold would be rounded.
    score = score if library is np else score.double()
    sides = library.asarray(score >= np.float64(_least_logit(cut) if logits else cut), dtype=library.uint8)
    sides += library.asarray(library.isnan(score), dtype=library.uint8) * 2
    if threshold is None and not logits:
        sides |= library.asarray((score < 0) | (score > 1), dtype=library.uint8) * 3
    return sides


@cache
def _least_logit(threshold: float) -> float:
    """The least whose probability, rounded as `evaluate` rounds it, reaches the threshold."""
    below, reaching = -1000.0, 1000.0
    while below < (middle := (below + reaching) / 2) < reaching:
        below, reaching = (below, middle) if sigmoid(middle) >= threshold else (middle, reaching)
    return reaching if threshold else -np.inf


def figures_of(
    score: Any, column: Any, best: Any, wanted: Collection[str], *, logits: bool, was_tensor: bool
) -> dict[str, Any]:
    """`score` has a row for each answer, `column` is that of its actual class and `best` of its top score."""
    library = library_for(score)

    def of_rows(rows: slice) -> dict[str, Any]:
        given = score[rows], column[rows], best[rows]
        places = {PLACE: _places(*given, library)} if PLACE in wanted else {}
        with np.errstate(invalid="ignore", over="ignore"):
            return places | (_chances(*given, wanted, logits, was_tensor) if {OWN, TOP} & {*wanted} else {})

    if library is not np:
        return of_rows(slice(None))
    parts = map_blocks(of_rows, len(score), SCORES_AT_ONCE // score.shape[1] + 1)
    return {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}


def _at(score: Any, column: Any, library: Any) -> Any:
    return score[library.arange(len(score), device=score.device), column]


def _places(score: Any, column: Any, best: Any, library: Any) -> Any:
    places = library.zeros_like(column, dtype=library.int32)
    # A right answer has place 0, but to pick out the others would wait for a device.
    rows = np.flatnonzero(best != column) if library is np else slice(None)
    score, column = score[rows], library.asarray(column[rows], dtype=library.int32)
    earlier = library.arange(score.shape[1], dtype=library.int32, device=score.device) < column[:, None]
    places[rows] = are_ahead(score, _at(score, column, library)[:, None], earlier).sum(1, dtype=library.int32)
    return places


def _chances(
    score: Any, column: Any, best: Any, wanted: Collection[str], logits: bool, was_tensor: bool
) -> dict[str, Any]:
    library = library_for(score)
    # float32 would round many a confident row's probability to 1, and so tie it with others.
    shares, total, found = library.asarray(score, dtype=library.float64, copy=True), 1, {}
    top = _at(shares, best, library)
    if logits:
        # As in `softmax`, but only the few shares that are kept are divided by their total.
        if library is not np or not np.isfinite(top).all():
            top = _at(library.clip(shares, -LARGEST_LOGIT, LARGEST_LOGIT, out=shares), best, library)
        # Moderate logits cannot overflow, but equal confidences stay tied only if worked out alike.
        if library is not np or TOP in wanted or np.abs(top).max() > MODERATE_LOGIT:
            shares -= top[:, None]
        if was_tensor:
            # PyTorch raises float64 three times as fast as NumPy does.
            import_module("torch").as_tensor(shares).exp_()
        else:
            library.exp(shares, out=shares)
        total = shares.sum(1)
    else:
        is_outside = (top > 1) | (library.amin(shares, 1) < 0)
        found[IMPROPER] = library.where(is_outside, 2, are_far_from_one(shares.sum(1), score.shape[1]) * 1)
    for key, at in ((OWN, column), (TOP, best)):
        if key in wanted:
            found[key] = _at(shares, at, library) / total
    if SQUARES in wanted:
        shares *= library.arange(score.shape[1], device=score.device) != column[:, None]
        found[SQUARES] = library.einsum("ij,ij->i", shares, shares) / total**2
    return found
