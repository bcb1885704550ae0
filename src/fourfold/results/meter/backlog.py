"""Batches that wait to be counted together: counting has a fixed cost, and a device must be waited for."""

import math
from collections.abc import Hashable, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from fourfold.base.errors import InputError, within
from fourfold.options import Options
from fourfold.results.meter.batches import Batch
from fourfold.results.meter.counting import with_batch
from fourfold.sources.containers import is_on_device, plain
from fourfold.tally.content import Content
from fourfold.tally.layout import ACTUAL, COSTS, WEIGHT
from fourfold.tally.summary import BEST, FIGURES

# How many values may wait in main memory and on a device.
MOST_WAITING, MOST_ON_DEVICE = 1 << 21, 1 << 25
# A batch of this many values is counted where it lies, since a copy would cost more than it saves.
LARGE_BATCH = 1 << 19
# Each waiting batch costs some hundred bytes, however few its rows.
LEAST_SIZE = 128


class Waiting(NamedTuple):
    form: Hashable
    """What batches that can be joined share."""
    batch: Batch


class Backlog:
    """What has been counted, and copies of the batches since."""

    def __init__(self, options: Options, content: Content | None = None) -> None:
        self._options, self._content = options, content
        self._waiting: list[Waiting] = []
        self._size = 0
        self._accepted_forms: set[Hashable] = set()
        self._accepted_labels: set[object] = set()

    def add(self, batch: Batch) -> None:
        """A batch in main memory waits only if it cannot fail later, and else is counted now."""
        form, size, on_device = _form_of(batch)
        if not on_device:
            odd = _odd_labels(batch) if form and size < LARGE_BATCH else set()
            is_known = form in self._accepted_forms and odd <= self._accepted_labels
            if not (is_known and size < LARGE_BATCH and _is_sound(batch, self._options)):
                self._count([*self._waiting, Waiting(None, batch)])
                self._accepted_forms |= {form} - {None}
                self._accepted_labels |= odd
                return
        self._waiting.append(Waiting(form, _copied(batch)))
        self._size += max(size, LEAST_SIZE)
        if self._size >= (MOST_ON_DEVICE if on_device else MOST_WAITING):
            self.settled()

    def settled(self) -> Content | None:
        """The tally of all the batches."""
        self._count(self._waiting)
        return self._content

    def _count(self, waiting: Sequence[Waiting]) -> None:
        """Bad batches are left out, and the first of them raises once the others are in."""
        content, faults = self._content, list[Exception]()
        for _, alike in groupby(waiting, lambda each: each.form):
            content = self._with(content, [each.batch for each in alike], faults)
        self._content, self._waiting, self._size = content, [], 0
        if faults:
            for other in faults[1:]:
                faults[0].add_note(f"Also left out: {other}")
            raise faults[0]

    def _with(self, content: Content | None, batches: list[Batch], faults: list[Exception]) -> Content | None:
        try:
            return with_batch(content, _joined(batches), self._options)
        except (InputError, TypeError) as fault:
            if len(batches) == 1:
                faults.append(numbered_fault(fault, batches[0].number))
                return content
        half = len(batches) // 2
        return self._with(self._with(content, batches[:half], faults), batches[half:], faults)


def numbered_fault(fault: Exception, number: int) -> Exception:
    if isinstance(fault, InputError):
        return within(fault, f"Batch {number:,}")
    fault.add_note(f"This was in batch {number:,} of the meter.")
    return fault


def _form_of(batch: Batch) -> tuple[Hashable, int, bool]:
    """What batches that can be joined share, or None; how many values it has; and whether on a device."""
    form: list[Hashable] = [batch.width, batch.class_axis]
    size, rows, on_device = 0, set(), False
    for name, values in batch.columns.items():
        if type(values) is np.ndarray and values.dtype.kind in "biuf":
            size += values.size
        elif is_on_device(values):
            size, on_device = size + values.numel(), True
        else:
            return None, 0, False
        form.append((name, values.dtype, values.shape[1:], values.device))
        rows.add(len(values))
    return (tuple(form), size, on_device) if len(rows) == 1 and size else (None, 0, False)


def _odd_labels(batch: Batch) -> set[object]:
    """The actual labels that are not the number of a score column."""
    actual, width = batch.columns.get(ACTUAL), batch.width
    if actual is None or not width or (actual.min() >= 0 and actual.max() < width):
        return set()
    return set(np.unique(actual[(actual < 0) | (actual >= width)]).tolist())


def _is_sound(batch: Batch, options: Options) -> bool:
    """Whether nothing in it is missing or out of range."""
    # Codes of missing values and numbers of tags are not known by their range.
    if options.na or options.scheme or options.task == "spans":
        return False
    for name, values in batch.columns.items():
        if name == BEST:
            is_sound = values.max() < (batch.width or 2)
        elif name == WEIGHT or name in COSTS:
            is_sound = values.min() >= 0 and values.max() < np.inf
        elif values.dtype.kind != "f" or name in FIGURES:
            continue
        elif name == "score":
            is_sound = not math.isnan(values.min(initial=0))
        else:
            # Labels that are fractions are limited in number.
            is_sound = (values == values.round()).all()
        if not is_sound:
            return False
    return True


def _copied(batch: Batch) -> Batch:
    """The caller may fill the same buffers again."""
    columns = {name: x.copy() if type(x) is np.ndarray else x.clone() for name, x in batch.columns.items()}
    return Batch(batch.number, columns, batch.width, batch.class_axis)


def _joined(batches: Sequence[Batch]) -> Batch:
    def joined(name: str) -> Any:
        parts = [batch.columns[name] for batch in batches]
        if type(parts[0]) is np.ndarray:
            return np.concatenate(parts)
        import torch

        return plain(torch.cat(parts), name)

    if len(batches) == 1:
        return batches[0]
    return batches[0]._replace(columns={name: joined(name) for name in batches[0].columns})
