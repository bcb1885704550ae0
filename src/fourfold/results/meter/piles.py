"""Copies of batches that wait, and which batches can wait together."""

from collections.abc import Hashable, Mapping
from importlib import import_module
from typing import Any, TypeAlias

import numpy as np

from fourfold.results.meter.batches import Batch
from fourfold.sources.containers import is_on_device, plain

# What batches must share to be joined: their columns' names, types, devices and shapes after the first axis.
Form: TypeAlias = tuple[Hashable, ...]


def form_of(columns: Mapping[str, Any]) -> tuple[Form | None, int]:
    """The form of a batch, and how many values it has. Only numbers in columns of one length have a form."""
    form: list[Hashable] = []
    size, lengths = 0, set()
    for name, values in columns.items():
        if type(values) is np.ndarray and values.dtype.kind in "biuf":
            size += values.size
        elif is_on_device(values):
            size += values.numel()
            form.append(values.device)
        else:
            return None, 0
        if 0 in (shape := values.shape):
            return None, 0
        form += name, values.dtype, shape[1:]
        lengths.add(shape[0])
    return (tuple(form), size) if len(lengths) == 1 else (None, 0)


class Pile:
    """Batches of one form, which all have the `width` and `class_axis` that `Batch` describes."""

    def __init__(self, form: Form, width: int | None, class_axis: int | None) -> None:
        self.form, self._width, self._class_axis = form, width, class_axis
        self._batches: dict[int, dict[str, Any]] = {}

    @property
    def numbers(self) -> list[int]:
        return list(self._batches)

    def append(self, number: int, columns: Mapping[str, Any]) -> None:
        """The columns are copied, since the caller may fill the same buffers again."""
        self._batches[number] = {
            name: values.copy() if type(values) is np.ndarray else values.clone()
            for name, values in columns.items()
        }

    def joined(self, numbers: list[int]) -> Batch:
        """Some of the batches as one, in main memory, under the number of the first."""
        batches = [self._batches[number] for number in numbers]
        columns = {name: _joined([batch[name] for batch in batches], name) for name in batches[0]}
        return Batch(numbers[0], columns, self._width, self._class_axis)


def _joined(parts: list[Any], name: str) -> Any:
    if type(parts[0]) is np.ndarray:
        return np.concatenate(parts)
    return plain(import_module("torch").cat(parts), name)
