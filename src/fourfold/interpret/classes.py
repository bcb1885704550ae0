"""The classes of a task: which there are, their order, and which one is positive."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from fourfold.base.arrays import Flags, Floats
from fourfold.base.errors import InputError
from fourfold.base.spelling import are_codes, find_label, in_order, loosely
from fourfold.base.text import quote, quotes

Task = Literal["binary", "multiclass", "multilabel", "spans", "flags"]
INVALID = "(invalid)"
MISSING = "(missing)"
NO_ENTITY = "(none)"
NOUNS = {"multilabel": ("label", "labels"), "spans": ("type", "types")}
# Negative first. Only these say by themselves which class is positive.
PAIRS = (("0", "1"), ("-1", "1"), ("false", "true"), ("no", "yes"), ("negative", "positive"))


@dataclass(frozen=True, eq=False)
class Classes:
    task: Task
    names: tuple[str, ...]
    positive: int | None = None
    declared: frozenset[str] | None = None
    """The classes given with `labels`, which are the only ones averaged."""
    non_answers: tuple[str, ...] = ()
    """Columns after the classes' own, for predictions that are no class at all."""
    order: Sequence[str] = ()
    """The categories of an ordered type, also those that do not occur."""
    ignored: frozenset[str] = frozenset()
    """Still a wrong answer, but never the truth, and so without an IoU or F1 of 0 to pull a mean down."""

    @property
    def nouns(self) -> tuple[str, str]:
        """What one of them is called, and several."""
        return NOUNS.get(self.task, ("class", "classes"))

    @property
    def labels(self) -> tuple[str, ...]:
        return (*self.names, *self.non_answers)

    @property
    def actual_labels(self) -> int:
        """How many of the labels the truth can have. Answers that are no class are only ever predicted."""
        return len(self.labels if self.task == "spans" else self.names)

    @cached_property
    def chosen(self) -> Flags:
        listed = frozenset(self.names if self.declared is None else self.declared) - self.ignored
        averaged = [name in listed for name in self.names]
        return np.array(averaged + [False] * len(self.non_answers), bool)

    @cached_property
    def positions(self) -> Floats | None:
        """Where the classes lie on a scale: at their values if whole numbers, else in the declared order."""
        if self.non_answers:
            return None
        if are_codes(self.names):
            return np.array(list(map(float, self.names)))
        if self.order and not self.declared and set(self.names) <= set(self.order):
            return np.array([float(self.order.index(name)) for name in self.names])
        ordered = len(self.names) == 2 or self.declared == frozenset(self.names)
        return np.arange(float(len(self.names))) if ordered else None

    def find(self, wanted: str) -> int:
        return self.names.index(existing(wanted, self.names, "class"))


def existing(wanted: str, labels: Collection[str], role: str) -> str:
    if (label := find_label(wanted, labels)) is None:
        raise InputError(
            f"The {role} {quote(wanted)} is not among the labels, which are {quotes(in_order(labels))}. Name"
            " one of those."
        )
    return label


def single_label_classes(
    found: Collection[str], declared: Sequence[str] | None, positive: str | None, order: Sequence[str] = ()
) -> Classes:
    """Declared classes come first, then ordered categories. Of two undeclared ones, the negative one does."""
    names = list(
        dict.fromkeys([*(declared or ()), *(name for name in order if name in found), *in_order(found)])
    )
    if len(names) == 1:
        names = _with_absent_class(names[0], positive)
    pair = pair_of(names) if len(names) == 2 else None
    positive = existing(positive, names, "positive class") if positive is not None else pair and pair[1]
    if len(names) == 2 and positive == names[0] and len(declared or ()) < 2:
        names.reverse()
    return Classes(
        "binary" if len(names) == 2 else "multiclass",
        tuple(names),
        None if positive is None else names.index(positive),
        frozenset(declared) if declared else None,
        order=order,
    )


def _with_absent_class(only: str, positive: str | None) -> list[str]:
    """A binary table is 2×2 even where one class never occurs."""
    pair = pair_of([only])
    if positive is not None and loosely(positive) not in map(loosely, pair or [only]):
        return [only, positive]
    return list(pair) if pair else [only] if positive is None else [f"not {only}", only]


def pair_of(labels: Iterable[str]) -> tuple[str, str] | None:
    """The usual pair that the labels belong to, spelt as they are, if there is one."""
    labels = list(labels)
    if len(labels) > 2:
        return None
    spelt = {label.casefold(): label for label in labels}
    for pair in PAIRS:
        if labels and len(spelt) == len(labels) and spelt.keys() <= set(pair):
            style = str.upper if labels[0].isupper() else str.capitalize if labels[0].istitle() else str.lower
            return spelt.get(pair[0], style(pair[0])), spelt.get(pair[1], style(pair[1]))
    return None
