"""Actual labels that stand for padding or for "unknown", whose rows are left out."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from fourfold.base.arrays import Ints
from fourfold.base.errors import InputError
from fourfold.base.notes import Note
from fourfold.base.spelling import are_digits, find_label, tidy
from fourfold.base.text import plural, quotes
from fourfold.interpret.classes import Classes
from fourfold.interpret.cleaning import labels_in
from fourfold.options import Options
from fourfold.tally.cells import Cells, Coded, Key, as_coded
from fourfold.tally.layout import ACTUAL, role_of

# PyTorch's losses skip the first, and segmentation masks mark their unlabelled pixels with the others.
PADDING, VOID, UNKNOWN = "-100", "255", "-1"
IGNORED = "ignored"


def unignored(
    keys: Mapping[str, Key], n: Ints, options: Options, unit: str
) -> tuple[Ints | None, list[Note]]:
    """Which cells to keep, unless all."""
    truth = keys[ACTUAL]
    if not isinstance(truth, Coded):
        if options.ignore:
            raise InputError(
                f"{Options.ignore} takes classes, and the truth has a column for each label. To leave"
                f" out some of its cells, name them with {Options.na} and give"
                f" {Options.missing('cell')}."
            )
        return None, []
    padding, notes = ([], []) if options.ignore == [] else _unasked(keys, options, unit)
    ignored = [*(options.ignore or ()), *padding]
    if not ignored:
        return None, notes
    spelt = {each: tidy(each) or "" for each in labels_in(truth.values)}
    found = {each for label in ignored if (each := find_label(label, set(spelt.values())))}
    gone = truth.holds([not found.isdisjoint(map(spelt.get, labels_in([value]))) for value in truth.values])
    if gone.all():
        raise InputError(
            f"Every row's actual label is {quotes(sorted(found))}. Give other rows, or list it in"
            f" {Options.labels} and leave out {Options.ignore}."
        )
    message = (
        f"Left out {plural(int(n[gone].sum()), unit)} whose actual label is"
        f" {quotes(sorted(found) or ignored)}."
    )
    if padding:
        message += f" If {PADDING} is a class, list it in {Options.labels}."
    return np.flatnonzero(~gone) if gone.any() else None, [*notes, Note("ignored", message)]


def marked_as_ignored(cells: Cells, kept: Ints) -> Cells:
    """Among unlabelled rows the others stay, without their truth, to show how many of those are like them."""
    truth, is_ignored = as_coded(cells.keys[ACTUAL]), np.ones(len(cells), np.int8)
    is_ignored[kept] = 0
    stays = np.bincount(truth.codes[kept], minlength=len(truth.values)) > 0
    keys = {
        ACTUAL: truth.renamed(
            [value if stay else None for value, stay in zip(truth.values, stays, strict=True)]
        ),
        IGNORED: Coded(is_ignored, ("no", "yes")),
    }
    return replace(cells, keys={**cells.keys, **keys})


def with_ignored(classes: Classes, options: Options) -> Classes:
    ignored = frozenset(filter(None, (find_label(label, classes.names) for label in options.ignore or ())))
    return replace(classes, ignored=ignored) if ignored else classes


def _unasked(keys: Mapping[str, Key], options: Options, unit: str) -> tuple[list[str], list[Note]]:
    """The padding that is left out, and doubts about marks that counted as classes."""

    def labels_of(role: str) -> set[str]:
        columns = (key for name, key in keys.items() if role_of(name) == role and isinstance(key, Coded))
        spelt = {label for key in columns for label in labels_in(key.values)}
        return spelt if are_digits(spelt) else {tidy(label) or "" for label in spelt}

    actual = labels_of(ACTUAL)
    if actual.isdisjoint((PADDING, VOID, UNKNOWN)):
        return [], []
    predicted, ignored = labels_of("predicted"), options.ignore or []
    stated = (options.labels or (), ignored, options.na, options.map, [options.positive])
    unknown = actual.difference(*stated, options.map_predicted.values())
    negative = {label for label in actual | predicted if label.startswith("-")}.difference(ignored)
    padding, seen = [], {}
    if PADDING in unknown and negative == {PADDING}:
        if PADDING in predicted:
            seen[PADDING] = "is also predicted"
        else:
            padding = [PADDING]
    if VOID in unknown - predicted and "254" not in actual | predicted:
        seen[VOID] = "is never predicted"
    if UNKNOWN in unknown - predicted and negative <= {UNKNOWN, PADDING}:
        # -1 is a usual class beside 1, and in rows also beside 0 and 1, or where scores may have its column.
        others = actual - negative - ({"1"} if unit == "element" else {"0", "1"})
        if others and are_digits(others) and (predicted or unit == "element"):
            seen[UNKNOWN] = "is never predicted" if predicted else "is the only negative one"
    return padding, [_void_doubt(label, how, actual, ignored) for label, how in seen.items()]


def _void_doubt(label: str, seen: str, actual: set[str], ignored: list[str]) -> Note:
    marks_class = f"if the class 1, {Options.map({int(VOID): 1})}; " if actual == {"0", VOID} else ""
    mend = f"add it to {Options.ignore}" if ignored else f"give {Options.ignore(int(label))}"
    message = (
        f"The actual label {label} {seen}, and counted as a class. If it marks what has no label, {mend};"
        f" {marks_class}if not, list it in {Options.labels}."
    )
    return Note("may-be-void", message)
