"""Telling within microseconds that a batch will be counted without fault, so that it may wait.

A batch that does not pass need not be bad. It is counted at once, which is the full check.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from fourfold.base.arrays import Array
from fourfold.base.spelling import spell
from fourfold.interpret.spans.tags import tag_of
from fourfold.options import Options
from fourfold.results.meter.batches import Batch
from fourfold.results.meter.piles import Form
from fourfold.results.meter.summarising import are_numbered, ignored_labels
from fourfold.tally.layout import ACTUAL, COSTS, WEIGHT
from fourfold.tally.summary import BEST, FIGURES


class Precedent(NamedTuple):
    """How an earlier batch of some form was read."""

    width: int | None
    class_axis: int | None
    needs_probabilities: bool


class Vetting:
    def __init__(self, options: Options) -> None:
        self._options = options
        self._precedents: dict[Form, Precedent] = {}
        # Codes of missing values and numbers of tags are not known by their range.
        has_tags = options.scheme or options.task == "spans" or any(map(tag_of, options.map.values()))
        self._can_vet = not (options.na or has_tags)
        # Beside class scores, one label too many is a fault. A label is safe if a good batch had it, or if
        # it is the number of a column and the classes are so numbered.
        self._known_labels: set[float] = set()
        self._are_numbered = are_numbered(options.labels)

    def accept(self, batch: Batch, form: Form, given_form: Form | None) -> None:
        """Note a good batch: its form once reduced, and as it was given."""
        if not self._can_vet:
            return
        options, is_cut = self._options, BEST in batch.columns and not batch.width
        needs_probabilities = is_cut and not options.logits and options.threshold is None
        for each in filter(None, (form, given_form)):
            self._precedents[each] = Precedent(batch.width, batch.class_axis, needs_probabilities)
        if batch.width:
            new = self._doubtful_labels(batch.columns[ACTUAL], batch.width)
            self._known_labels |= new
            if any(spell(label) not in (None, *ignored_labels(options)) for label in new):
                self._are_numbered = False

    def passes(self, form: Form, columns: Mapping[str, Any]) -> Precedent | None:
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
        return None if like.width and self._doubtful_labels(columns[ACTUAL], like.width) else like

    def _doubtful_labels(self, actual: Array, width: int) -> set[float]:
        if self._are_numbered:
            if _least(actual) >= 0 and _most(actual) < width:
                return set()
            actual = actual[(actual < 0) | (actual >= width)]
        return set(np.unique(actual).tolist()) - self._known_labels


def _least(values: Array) -> Any:
    """NaN if any is. On a small array this takes a third of the time of `min`."""
    return values.item(values.argmin())


def _most(values: Array) -> Any:
    return values.item(values.argmax())
