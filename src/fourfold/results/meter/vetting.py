"""Telling within microseconds that a batch will be counted without fault, so that it may wait."""

import math
from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np

from fourfold.base.arrays import Array
from fourfold.options import Options
from fourfold.results.meter.batches import Batch
from fourfold.sources.containers import is_on_device
from fourfold.tally.layout import ACTUAL, COSTS, WEIGHT
from fourfold.tally.summary import BEST, FIGURES


class Precedent(NamedTuple):
    """How an earlier batch of some form was read."""

    width: int | None
    class_axis: int | None
    needs_probabilities: bool


def form_of(columns: Mapping[str, Any]) -> tuple[Hashable, int, bool]:
    """What batches that can be joined share, or None; how many values it has; and whether on a device."""
    form: list[Hashable] = []
    size, rows, on_device = 0, set(), False
    for name, values in columns.items():
        if type(values) is np.ndarray and values.dtype.kind in "biuf":
            count = values.size
        elif is_on_device(values):
            count, on_device = values.numel(), True
            form.append(values.device)
        else:
            count = 0
        if not count:
            return None, 0, False
        form += name, values.dtype, values.shape[1:]
        size += count
        rows.add(len(values))
    return (tuple(form), size, on_device) if len(rows) == 1 else (None, 0, False)


class Vetting:
    def __init__(self, options: Options) -> None:
        self._options = options
        self._precedents: dict[Hashable, Precedent] = {}
        self._odd_labels: set[float] = set()

    def accept(self, batch: Batch, form: Hashable, given_form: Hashable) -> None:
        """Note a good batch: its form once reduced, and as it was given."""
        options = self._options
        # Codes of missing values and numbers of tags are not known by their range.
        if not form or options.na or options.scheme or options.task == "spans":
            return
        is_cut = BEST in batch.columns and not batch.width
        precedent = Precedent(
            batch.width, batch.class_axis, is_cut and not options.logits and options.threshold is None
        )
        self._precedents[form] = precedent
        if given_form:
            self._precedents[given_form] = precedent
        if batch.width:
            self._odd_labels |= _outside(batch.columns[ACTUAL], batch.width)

    def passes(self, form: Hashable, columns: Mapping[str, Any]) -> Precedent | None:
        """The precedent of a batch in which nothing is missing or out of range."""
        if (like := self._precedents.get(form)) is None:
            return None
        for name, values in columns.items():
            if name == "score":
                least = _least(values)
                is_sound = least >= 0 and _most(values) <= 1 if like.needs_probabilities else least == least
            elif name == BEST:
                is_sound = _most(values) < (like.width or 2)
            elif name == WEIGHT or name in COSTS:
                is_sound = _least(values) >= 0 and _most(values) < math.inf
            else:
                # Labels that are fractions are limited in number.
                is_sound = values.dtype.kind != "f" or name in FIGURES or (values == values.round()).all()
            if not is_sound:
                return None
        return None if like.width and not _outside(columns[ACTUAL], like.width) <= self._odd_labels else like


def _outside(actual: Array, width: int) -> set[float]:
    """The labels that are not the number of a score column."""
    if _least(actual) >= 0 and _most(actual) < width:
        return set()
    return set(np.unique(actual[(actual < 0) | (actual >= width)]).tolist())


def _least(values: Array) -> Any:
    """NaN if any is. On a small array this takes a third of the time of `min`."""
    return values.item(values.argmin())


def _most(values: Array) -> Any:
    return values.item(values.argmax())
