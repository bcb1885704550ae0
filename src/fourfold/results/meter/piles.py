"""Copies of batches of one form, laid end to end."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from fourfold.results.meter.batches import Batch
from fourfold.sources.containers import plain


class Pile:
    def __init__(self, form: Hashable, width: int | None, class_axis: int | None) -> None:
        self.form, self._width, self._class_axis = form, width, class_axis
        self._numbers: list[int] = []
        self._ends = [0]
        self._bytes: dict[str, bytearray] = {}
        self._types: dict[str, np.dtype[Any]] = {}
        self._tensors: dict[str, list[Any]] = {}

    def __len__(self) -> int:
        return len(self._numbers)

    def append(self, number: int, columns: Mapping[str, Any]) -> None:
        for name, values in columns.items():
            if name in self._bytes:
                self._bytes[name] += values.tobytes()
            elif type(values) is np.ndarray:
                self._bytes[name] = bytearray(values.tobytes())
                self._types[name] = np.dtype((values.dtype, values.shape[1:]))
            else:
                self._tensors.setdefault(name, []).append(values.clone())
        self._numbers.append(number)
        self._ends.append(self._ends[-1] + len(values))

    def joined(self, start: int, stop: int) -> Batch:
        """Some of the batches as one, in main memory, under the number of the first."""
        # Bytes that an array looks at cannot grow, so the next batch starts another pile.
        self.form, rows = None, slice(self._ends[start], self._ends[stop])
        columns = {name: np.frombuffer(each, self._types[name])[rows] for name, each in self._bytes.items()}
        for name, tensors in self._tensors.items():
            import torch

            columns[name] = plain(torch.cat(tensors[start:stop]), name)
        return Batch(self._numbers[start], columns, self._width, self._class_axis)
