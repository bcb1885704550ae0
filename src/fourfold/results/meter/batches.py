"""Taking a batch's columns from the caller, with class scores reduced where they lie."""

from collections.abc import Mapping, Sized
from typing import Any, NamedTuple

import numpy as np

from fourfold.base.spelling import is_collection
from fourfold.interpret.axes import axes_lacking, squeezed_shape
from fourfold.options import Options
from fourfold.results.meter.summarising import Summariser, figures_needed
from fourfold.sources.containers import is_frame, is_on_device, library_of, plain
from fourfold.tally.layout import ACTUAL, PROXY
from fourfold.tally.summary import BEST


class Batch(NamedTuple):
    number: int
    columns: Mapping[str, Any]
    """By the names of their options, or of the keys of a summary."""
    width: int | None = None
    """How many class scores an answer came with, where the shapes show that."""
    class_axis: int | None = None
    """Where those were, for masks and tokens."""

    @property
    def is_empty(self) -> bool:
        return len(self.columns) > 1 and all(_has_no_rows(values) for values in self.columns.values())


def _has_no_rows(values: Any) -> bool:
    return isinstance(values, Sized) and not len(values)


class Intake:
    def __init__(self, options: Options) -> None:
        self._options, figures = options, figures_needed(options)
        self._summariser = None if figures is None else Summariser(options, figures)
        self._cuts = figures == frozenset()

    def taken(self, number: int, given: Mapping[str, Any], earlier_axis: int | None) -> Batch:
        """`earlier_axis` is the class axis that the shapes of earlier batches have shown."""
        columns = {name: _as_array(values, name) for name, values in given.items() if values is not None}
        actual, score = _as_table(columns.get(ACTUAL), "biufUSOT"), _as_table(columns.get("score"), "biuf")
        if actual is None or score is None or len(actual) != len(score):
            return Batch(number, columns)
        # A proxy is a second truth to look scores up by, and a score's name may say whose it is.
        must_stay = (
            "predicted" in columns or PROXY in columns or 0 in score.shape or _has_name(given["score"])
        )
        summariser, shapes = (
            None if must_stay else self._summariser,
            (tuple(actual.shape), tuple(score.shape)),
        )
        if summariser and self._cuts and self._is_one_score_each(*shapes):
            del columns["score"]
            return Batch(number, {**columns, BEST: summariser.sides(score).reshape(actual.shape)})
        axis = self._class_axis(*shapes, earlier_axis)
        if axis is None or (width := score.shape[axis]) < 2:
            return Batch(number, columns)
        class_axis = axis if score.ndim > 2 else None
        if summariser and summariser.takes(actual, width):
            del columns["score"]
            was_tensor = hasattr(given["score"], "exp_")
            columns |= summariser.summary(actual, score, axis, was_tensor=was_tensor)
        return Batch(number, columns, width, class_axis)

    def _is_one_score_each(self, truth: tuple[int, ...], score: tuple[int, ...]) -> bool:
        """Two tables of one shape may as well hold sets of labels, or a one-hot truth."""
        if self._options.class_axis is not None or (len(score) == 2 and score[1] > 1):
            return truth == score and self._options.task == "elements" and self._options.class_axis is None
        return truth == score or squeezed_shape(truth[1:]) == squeezed_shape(score[1:])

    def _class_axis(self, truth: tuple[int, ...], score: tuple[int, ...], earlier: int | None) -> int | None:
        """Padded batches differ in length, and one of them may be just as long as there are classes."""
        stated = self._options.class_axis
        if len(score) < 3:
            return 1 if len(score) == 2 and truth[1:] in ((), (1,)) and stated is None else None
        axes = [axis + 1 for axis in axes_lacking({(truth[1:], score[1:])})]
        if stated is None and len(axes) == 1:
            return axes[0]
        wanted = earlier if stated is None else stated + len(score) * (stated < 0)
        return wanted if wanted in axes else None


def _has_name(values: Any) -> bool:
    return isinstance(name := getattr(values, "name", None), str) and bool(name)


def _as_array(values: Any, name: str) -> Any:
    """A tensor in main memory as the array that shares it, and one value, as `squeeze` leaves, as a row."""
    if type(values) is not np.ndarray:
        if is_on_device(values):
            values = values.detach()
        elif library_of(values) not in ("pandas", "polars", "pyarrow") and not isinstance(values, Mapping):
            values = plain(values, name)
    return values.reshape(1) if getattr(values, "ndim", 1) == 0 else values


def _as_table(values: Any, kinds: str) -> Any:
    """As an array or a tensor on a device; None for what is ragged, or more than its values."""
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
