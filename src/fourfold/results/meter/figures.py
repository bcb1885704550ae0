"""From class scores to the figures of a summary, in NumPy or, on a device, in PyTorch.

A tensor's values are never read here, so its device is never waited for.
"""

from collections.abc import Collection
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np

from fourfold.base.logistic import LARGEST_LOGIT, sigmoid
from fourfold.base.threads import blocks, map_blocks
from fourfold.interpret.predictions import DEFAULT_THRESHOLD
from fourfold.interpret.score_reading import are_far_from_one
from fourfold.sources.containers import library_of
from fourfold.tally.elements import best_columns
from fourfold.tally.scores import are_ahead
from fourfold.tally.summary import IMPROPER, OWN, PLACE, SQUARES, TOP

# A large batch is worked on in blocks, which bound the memory that it takes as float64.
SCORES_AT_ONCE, SCORES_AT_ONCE_ON_DEVICE = 1 << 18, 1 << 25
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
    # argmax stops at a row's first NaN.
    best = score.argmax(axis, keepdims=True)
    return np.where(np.isnan(np.take_along_axis(score, best, axis)), width, best)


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
    score: Any, column: Any, best: Any, wanted: Collection[str], *, logits: bool
) -> dict[str, Any]:
    """`score` has a row for each answer, `column` is that of its actual class and `best` of its top score."""
    library = library_for(score)

    def of_rows(rows: slice) -> dict[str, Any]:
        given = score[rows], column[rows], best[rows]
        found = {PLACE: _places(*given)} if PLACE in wanted else {}
        if OWN in wanted or TOP in wanted:
            with np.errstate(invalid="ignore", over="ignore"):
                found |= _chances(*given, wanted, logits=logits)
        return found

    if library is np:
        parts = map_blocks(of_rows, len(score), SCORES_AT_ONCE // score.shape[1] + 1)
    else:
        parts = list(
            map(of_rows, blocks(slice(0, len(score)), SCORES_AT_ONCE_ON_DEVICE // score.shape[1] + 1))
        )
    return {key: library.concatenate([part[key] for part in parts]) for key in parts[0]}


def _at(score: Any, column: Any) -> Any:
    """Each row's score in its own column."""
    return score[library_for(score).arange(len(score), device=score.device), column]


def _places(score: Any, column: Any, best: Any) -> Any:
    """How many classes rank above the actual one."""
    library = library_for(score)
    places = library.zeros_like(column, dtype=library.int32)
    # A right answer has place 0, but to pick out the others would wait for a device.
    rows = np.flatnonzero(best != column) if library is np else slice(None)
    score, column = score[rows], library.asarray(column[rows], dtype=library.int32)
    earlier = library.arange(score.shape[1], dtype=library.int32, device=score.device) < column[:, None]
    places[rows] = are_ahead(score, _at(score, column)[:, None], earlier).sum(1, dtype=library.int32)
    return places


def _chances(score: Any, column: Any, best: Any, wanted: Collection[str], *, logits: bool) -> dict[str, Any]:
    """The figures that rest on probabilities. In float32, many a confident row's would be rounded to 1."""
    library, found = library_for(score), {}
    if logits:
        # As in `softmax`, but only the few shares that are kept are divided by their total.
        shares, total = _raised(score, best, keep_ties=TOP in wanted)
    else:
        shares, total = library.asarray(score, dtype=library.float64, copy=True), 1
        is_outside = (_at(shares, best) > 1) | (library.amin(shares, 1) < 0)
        found[IMPROPER] = library.where(is_outside, 2, are_far_from_one(shares.sum(1), score.shape[1]) * 1)
    for key, at in ((OWN, column), (TOP, best)):
        if key in wanted:
            found[key] = _at(shares, at) / total
    if SQUARES in wanted:
        shares *= library.arange(score.shape[1], device=score.device) != column[:, None]
        found[SQUARES] = library.einsum("ij,ij->i", shares, shares) / total**2
    return found


def _raised(logits: Any, best: Any, *, keep_ties: bool) -> tuple[Any, Any]:
    """Each row's probabilities times some factor, and that factor."""
    library = library_for(logits)
    # Moderate logits cannot overflow, but equal confidences stay tied only if each row's top is taken off.
    if library is not np or keep_ties or not np.abs(_at(logits, best)).max() <= MODERATE_LOGIT:
        shares = library.asarray(logits, dtype=library.float64, copy=True)
        library.clip(shares, -LARGEST_LOGIT, LARGEST_LOGIT, out=shares)
        shares -= _at(shares, best)[:, None]
        library.exp(shares, out=shares)
    elif logits.dtype == np.float32 and logits.flags.carray and _is_view_of_tensor(logits):
        # This is most of what many classes cost. PyTorch is quicker at it, and has its threads running.
        tensor = import_module("torch").from_numpy(logits).double().exp_()
        return tensor.numpy(), tensor.sum(1).numpy()
    else:
        shares = np.exp(logits, dtype=np.float64)
    return shares, shares.sum(1)


def _is_view_of_tensor(values: Any) -> bool:
    return _is_view_of_tensor(values.base) if type(values) is np.ndarray else library_of(values) == "torch"
