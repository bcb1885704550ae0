"""Taking a batch's columns from the caller, and reducing its scores where they lie."""

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from fourfold.base.spelling import is_collection
from fourfold.interpret.axes import as_rows, axes_lacking, squeezed_shape
from fourfold.options import Options
from fourfold.results.meter.summarising import Summariser, figures_needed
from fourfold.sources.containers import is_frame, is_on_device, library_of, plain
from fourfold.tally.layout import ACTUAL, CLUSTER, COSTS, STRATA, WEIGHT
from fourfold.tally.summary import BEST

# Any other column, such as a proxy or the ids of runs, has the scores looked at again.
BESIDE_A_SUMMARY = {ACTUAL, "score", "by", WEIGHT, CLUSTER, STRATA, *COSTS}
Sizes: TypeAlias = tuple[int, ...]


class Batch(NamedTuple):
    number: int
    columns: Mapping[str, Any]
    """By the names of their options, or of the keys of a summary."""
    width: int | None = None
    """How many class scores an answer came with, where the shapes show that."""
    class_axis: int | None = None
    """Where those were, for masks and tokens."""


class Intake:
    """Finds the class axis of a batch's scores, and puts a summary in their place where that is enough."""

    def __init__(self, options: Options) -> None:
        self._options, figures = options, figures_needed(options)
        self._summariser = None if figures is None else Summariser(options, figures)
        self._keeps_only_answers = figures == frozenset()

    def reduced(self, batch: Batch) -> Batch:
        """The batch with only what is needed of its scores. It comes with the class axis of earlier ones."""
        number, columns = batch.number, batch.columns
        actual, score = _as_table(columns.get(ACTUAL), "biufUSOT"), _as_table(columns.get("score"), "biuf")
        if actual is None or score is None or len(actual) != len(score):
            return self._reduced_by_row(batch)
        summariser, shapes = (
            None if 0 in score.shape else self._summariser_of(columns),
            (actual.shape, score.shape),
        )
        others = {name: values for name, values in columns.items() if name != "score"}
        if summariser and self._keeps_only_answers and self._is_one_score_each(*shapes):
            return Batch(number, {**others, BEST: summariser.sides(score).reshape(actual.shape)})
        axis = self._class_axis([shapes], batch.class_axis)
        if axis is None or (width := score.shape[axis]) < 2:
            return Batch(number, columns)
        if summariser and summariser.takes(actual, width):
            columns = {**others, **summariser.summary(actual, score, axis)}
        return Batch(number, columns, width, axis if score.ndim > 2 else None)

    def _reduced_by_row(self, batch: Batch) -> Batch:
        """Masks or sentences that differ in size are reduced as those of one size are, so that both merge."""
        number, columns = batch.number, batch.columns
        summariser = self._summariser_of(columns) if "score" in columns else None
        if not summariser or not (rows := _paired_rows(columns.get(ACTUAL), columns["score"])):
            return Batch(number, columns)
        filled = [(actual, score) for actual, score in rows if actual.size or score.size]
        shapes, width, axis = [(actual.shape, score.shape) for actual, score in filled], None, None
        if len({len(score) for _, score in shapes}) != 1:
            return Batch(number, columns)
        found: list[Mapping[str, Any]]
        if self._keeps_only_answers and all(self._is_one_score_each(*each) for each in shapes):
            found = [{BEST: summariser.sides(score).reshape(actual.shape)} for actual, score in filled]
        else:
            axis = self._class_axis(shapes, batch.class_axis) if len(shapes[0][1]) > 2 else None
            widths = {score[axis] for _, score in shapes} if axis else ()
            if not axis or len(widths) > 1 or not summariser.takes(filled[0][0], width := max(widths)):
                return Batch(number, columns)
            found = [summariser.summary(actual, score, axis) for actual, score in filled]
        empty, summaries = {key: np.zeros(0, each.dtype)[None] for key, each in found[0].items()}, iter(found)
        of_rows = [next(summaries) if actual.size else empty for actual, _ in rows]
        reduced = {key: [each[key][0] for each in of_rows] for key in empty}
        others = {name: values for name, values in columns.items() if name != "score"}
        return Batch(number, {**others, ACTUAL: [actual[0] for actual, _ in rows], **reduced}, width, axis)

    def _summariser_of(self, columns: Mapping[str, Any]) -> Summariser | None:
        # A score's name may say whose it is.
        return None if columns.keys() - BESIDE_A_SUMMARY or _has_name(columns["score"]) else self._summariser

    def _is_one_score_each(self, truth: Sizes, score: Sizes) -> bool:
        """Two tables of one shape may as well hold sets of labels, or a one-hot truth."""
        if self._options.class_axis is not None or (len(score) == 2 and score[1] > 1):
            return truth == score and self._options.task == "elements" and self._options.class_axis is None
        return truth == score or squeezed_shape(truth[1:]) == squeezed_shape(score[1:])

    def _class_axis(self, shapes: list[tuple[Sizes, Sizes]], earlier: int | None) -> int | None:
        """Padded batches differ in length, and one of them may be just as long as there are classes."""
        stated, (truth, score) = self._options.class_axis, shapes[0]
        if len(score) < 3:
            return 1 if len(score) == 2 and truth[1:] in ((), (1,)) and stated is None else None
        axes = [axis + 1 for axis in axes_lacking({(tuple(one[1:]), tuple(own[1:])) for one, own in shapes})]
        if stated is None and len(axes) == 1:
            return axes[0]
        wanted = earlier if stated is None else stated + len(score) * (stated < 0)
        return wanted if wanted in axes else None


def _paired_rows(actual: Any, score: Any) -> list[tuple[Any, Any]] | None:
    """Each row's truth and scores as a batch of one in main memory, if both are lists of arrays."""
    if any(each is None or isinstance(each, Mapping | str) or is_frame(each) for each in (actual, score)):
        return None
    truths, scores = as_rows(actual, ACTUAL), as_rows(score, "score")
    if not (isinstance(truths, list) and isinstance(scores, list)) or len(truths) != len(scores):
        return None
    rows = [
        (_as_table(plain(truth, ACTUAL)[None], "biufUSOT"), _as_table(plain(own, "score")[None], "biuf"))
        for truth, own in zip(truths, scores, strict=True)
    ]
    return None if any(truth is None or own is None for truth, own in rows) else rows


def _has_name(values: Any) -> bool:
    return isinstance(name := getattr(values, "name", None), str) and bool(name)


def as_column(values: Any, name: str) -> Any:
    """A tensor in main memory as the array that shares it, and one value, as `squeeze` leaves, as a row."""
    if (library := library_of(values)) == "torch":
        # This is much of what a small batch costs, so the usual tensor takes the shortest way.
        try:
            values = values.numpy() if values.is_cpu else _kept_on_device(values, name)
        except (RuntimeError, TypeError):
            values = plain(values, name)
    elif library not in ("pandas", "polars", "pyarrow") and not isinstance(values, Mapping):
        values = plain(values, name)
    return values.reshape(1) if getattr(values, "ndim", 1) == 0 else values


def _kept_on_device(tensor: Any, name: str) -> Any:
    return tensor.detach() if is_on_device(tensor) else plain(tensor, name)


def _as_table(values: Any, kinds: str) -> Any:
    """As an array of these kinds, or a tensor on a device; None for what is ragged, a frame or masked."""
    if type(values) is np.ndarray:
        is_of_lists = values.dtype.kind == "O" and any(map(is_collection, values.flat))
        return values if values.dtype.kind in kinds and not is_of_lists else None
    if values is None or isinstance(values, Mapping | np.ma.MaskedArray) or is_frame(values):
        return None
    if is_on_device(values):
        return values
    try:
        return _as_table(np.asarray(values), kinds)
    except (ValueError, TypeError, RuntimeError):
        return None
