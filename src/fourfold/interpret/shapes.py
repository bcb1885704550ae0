"""Whether a row has one class or a set of labels, where its columns hold lists."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from fourfold.base.arrays import Array, Floats
from fourfold.base.errors import InputError
from fourfold.base.notes import Note
from fourfold.base.text import quote
from fourfold.interpret.column_classes import column_labels
from fourfold.interpret.elements import doubt_of_flags
from fourfold.interpret.lists import read_lists, shares_in
from fourfold.interpret.score_reading import adds_up_to_one
from fourfold.options import Options
from fourfold.tally.cells import Cells, Coded, Key, is_plain
from fourfold.tally.elements import BATCH_WIDTH
from fourfold.tally.layout import ACTUAL, LABEL_ROLES, Layout, role_of


@dataclass
class Shape:
    keys: dict[str, Key]
    """The columns of labels: plain ones, or with `multilabel`, sets and indicators."""
    multilabel: bool = False
    notes: list[Note] = field(default_factory=list)
    rankings: dict[str, Coded] = field(default_factory=dict)
    """The whole lists, where a model's answers were ranked. Its key holds the first of each."""
    columns: list[str] | None = None
    """The class of each column, where the truth had one column for each."""


def read_shape(cells: Cells, layout: Layout, options: Options) -> Shape:
    labelled = {name: key for name, key in cells.keys.items() if role_of(name) in LABEL_ROLES}
    are_ranked = any(layout.facts.get(f"{name} is ranked") for name in labelled) and is_plain(
        labelled[ACTUAL]
    )
    if options.task == "multiclass" or (options.task is None and are_ranked):
        return _one_class_a_row(labelled, layout, options)
    keys, multilabel = read_lists(labelled, layout, options)
    shape, truth = Shape(keys, multilabel), keys[ACTUAL]
    if not multilabel or options.task or options.label_separator:
        return shape
    settle = f"give {Options.task('multiclass')}; if not, {Options.task('multilabel')}."
    if _is_one_hot(truth):
        scores = [np.asarray(cells.keys[key]) for key in layout.keys_of("score")]
        if scores and all(map(adds_up_to_one, scores)) and all(map(_is_one_hot, keys.values())):
            message = "The truth is one-hot and each row's scores add up to 1, so each row has one class."
            return replace(_one_class_a_row(keys, layout, options), notes=[Note("one-hot-classes", message)])
        message = (
            "Every row has exactly one actual label, yet each label was judged on its own. If the truth is"
            " one-hot,"
        )
        shape.notes.append(Note("one-hot", f"{message} {settle}"))
    elif is_plain(labelled[ACTUAL]):
        message = (
            "Each row has one actual label, and its predicted list was read as a set. If that list is"
            " ranked or one-hot,"
        )
        shape.notes.append(Note("may-be-ranked", f"{message} {settle}"))
    elif layout.facts.get(BATCH_WIDTH) and not isinstance(truth, Coded):
        # A meter's next batch could turn these into tokens.
        shape.notes += doubt_of_flags(truth.shape[1], cells.rows)
    return shape


def _is_one_hot(key: Key) -> bool:
    """A gap may hide a row's 1."""

    def fits(flags: Array) -> bool:
        ones = (flags == 1).sum(1)
        return bool(((ones == 1) | ((ones == 0) & (flags.min(1) < 0))).all())

    # A few rows usually settle it.
    return not isinstance(key, Coded) and fits(key[:20]) and fits(key) and (key.min(1) >= 0).any()


def _one_class_a_row(labelled: Mapping[str, Key], layout: Layout, options: Options) -> Shape:
    shape = Shape({})
    for name, key in labelled.items():
        shares, title = shares_in(key, options), quote(layout.name_of(name))
        is_answer = role_of(name) == "predicted"
        if shares is None:
            assert isinstance(key, Coded)
            shape.keys[name] = _first_of_each(key, title, may_be_ranked=is_answer)
            if is_answer and not is_plain(key):
                shape.rankings[name] = key
            continue
        _check_one_winner(shares, title, is_answer=is_answer, beside_plain_truth=shape.columns is None)
        names = column_labels(layout.columns[name], shares.shape[1], shape.columns or options.labels)
        known = ~np.isnan(shares).any(1)
        shape.keys[name] = Coded(np.where(known, shares.argmax(1), len(names)), (*names, None)).compacted()
        shape.columns = names if name == ACTUAL else shape.columns
    return shape


def _first_of_each(column: Coded, title: str, *, may_be_ranked: bool) -> Coded:
    lists = [value for value in column.values if not isinstance(value, str | None)]
    is_nested = any(not isinstance(each, str | None) for value in lists for each in value)
    if is_nested or any(len(x) > 1 and not (may_be_ranked and isinstance(x, tuple)) for x in lists):
        raise InputError(
            f"Column {title} holds several labels a row, in no order of rank. Give"
            f" {Options.task('multilabel')} for sets, or {Options.task('elements')} for lists that pair"
            " up place by place."
        )
    firsts = [value if isinstance(value, str | None) else next(iter(value), None) for value in column.values]
    return column.renamed(firsts)


def _check_one_winner(shares: Floats, title: str, *, is_answer: bool, beside_plain_truth: bool) -> None:
    are_flags = not (shares > np.floor(shares)).any()
    if is_answer and not are_flags:
        raise InputError(
            f"Column {title} holds fractions, which are not labels. Pass it with {Options.score}."
        )
    if is_answer and beside_plain_truth and shares.shape[1] == 2:
        raise InputError(
            f"In column {title}, [1, 0] may be one-hot for class 0, or rank class 1 first. Give"
            f" {Options.predicted} one label a row: its .argmax(1), or its [:, 0]."
        )
    if are_flags and (np.nan_to_num(shares.sum(1), nan=1) != 1).any():
        raise InputError(
            f"Column {title} has rows with no 1 or with several, so it is not one-hot. Give"
            f" {Options.task('multilabel')}."
        )
