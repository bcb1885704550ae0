"""Checking that every model and run of a long table answers the same rows, once each."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fourfold.base.arrays import Array, Flags, Ints, sum_by
from fourfold.base.errors import InputError
from fourfold.base.notes import Note
from fourfold.base.spelling import in_order
from fourfold.base.text import plural, quote, quotes
from fourfold.options import Options
from fourfold.tally.cells import Cells, Coded, Key, as_coded
from fourfold.tally.counting import number_groups
from fourfold.tally.layout import ACTUAL, FOLD, ID, MODEL, RUN, SQUARE, WEIGHT, Layout, role_of

EXAMPLES = 3
ANSWER_ROLES = ("predicted", "score", "place")
SAME_SPLITS = "Models can be compared only on the same folds, so give them all the same splits."
IF_FOLDS = f"For the folds of a cross-validation, give {Options.fold} in place of {Options.run}."
# Weights that went through a file as text may differ in their last digits.
ROUNDING = 1e-6


class LongTable(NamedTuple):
    cells: Cells
    layout: Layout
    origin: Ints
    """The cell of the tally that each of these is."""
    question: Ints | None = None
    """Where a row is one of several attempts, what they are attempts at."""
    absent: Flags | None = None
    """Which answers the table did not hold. Their origin is another's answer to the same row."""

    def column(self, key: str) -> Coded:
        return as_coded(self.cells.keys[key])

    def groups(self, keys: Sequence[str]) -> Ints:
        return number_groups([self.column(key).codes for key in keys])[0].astype(np.intp)

    def ids(self, cells: Ints) -> str:
        """Such as `4 ids, such as "7", "9" and "12"`, the same however the rows came."""
        columns = [self.column(key)[cells] for key in self.layout.keys_of(ID)]
        parts = ([str(column.values[code]) for code in column.codes.tolist()] for column in columns)
        ids = in_order(set(map(", ".join, zip(*parts, strict=True))))
        return f"{plural(len(ids), 'id')} ({quotes(ids, EXAMPLES)})"

    def answerer(self, cell: int, keys: Sequence[str] = (MODEL, RUN)) -> str:
        """Such as `model "forest", run "3"`."""
        columns = {key: self.column(key) for key in keys if key in self.cells.keys}
        return ", ".join(f"{key} {quote(each.values[each.codes[cell]])}" for key, each in columns.items())


def check_none_is_lost(table: LongTable, kept: Ints) -> None:
    """Leaving out the rows with a missing value must not take a whole model, run or fold along."""
    keys, is_named = [], np.ones(len(table.cells), bool)
    for key in (key for key in (MODEL, RUN, FOLD) if key in table.cells.keys):
        keys.append(key)
        is_named &= table.column(key).holds([value is not None for value in table.column(key).values])
        group = table.groups(keys)
        (lost,) = np.nonzero(is_named & ~np.isin(group, group[kept]))
        if not len(lost):
            continue
        mend = "Fill them in, or remove those rows from the data."
        if any(None in table.column(each).values for each in table.layout.keys_of("predicted")):
            mend += f" {Options.missing('wrong')} counts missing answers as errors."
        raise InputError(
            f"Every row of {table.answerer(lost[0], keys)} has a missing value, so nothing would be left of"
            f" that {key}. {mend}"
        )


def check_same_splits(table: LongTable) -> None:
    """Of joined files that each say which fold a row was in."""
    for role in (RUN, FOLD):
        first, *others = table.layout.keys_of(role) or [role]
        for key in others:
            # The files may name their folds differently, as long as those hold the same rows.
            if len({table.groups(keys).max() for keys in ([first], [key], [first, key])}) > 1:
                raise InputError(
                    f"The files disagree on column {quote(table.layout.name_of(key))}. {SAME_SPLITS}"
                )


def check_once(table: LongTable, answerer: Ints, row: Ints) -> None:
    slots, (found, _) = number_groups([answerer, row])
    (repeated,) = np.nonzero(sum_by(slots, table.cells.n, len(found))[slots] > 1)
    if not len(repeated):
        return
    who, keys = table.answerer(repeated[0]), table.cells.keys
    unused = [option for option in (Options.model, Options.run) if option.name not in keys]
    mend = "".join(
        f" If the rows are of several {each.name}s, name that column with {each}." for each in unused
    )
    raise InputError(
        f"More than one row{who and ' of ' + who} has the same id, for"
        f" {table.ids(_of_the_same(table, repeated))}.{mend}"
        f" If it takes more columns to tell rows apart, give them all as {Options.id}."
    )


def _of_the_same(table: LongTable, cells: Ints) -> Ints:
    """Those that have the model and the run of the first."""
    for key in {MODEL, RUN} & table.cells.keys.keys():
        codes = table.column(key).codes
        cells = cells[codes[cells] == codes[cells[0]]]
    return cells


class Shortfall(NamedTuple):
    """Rows that not every model and run has answered."""

    cells: Flags
    cause: str
    may_be_wrong: bool
    """Whether the answers that are lacking can be counted as errors."""


def shortfall_in(table: LongTable, answerer: Ints, row: Ints) -> Shortfall | None:
    size = int(answerer.max()) + 1
    lacking = np.bincount(row)[row] < size
    if not lacking.any():
        return None
    # No score stands for an error.
    may_be_wrong = all(
        role_of(name) == "predicted" and isinstance(key, Coded)
        for name, key in table.cells.keys.items()
        if role_of(name) in ANSWER_ROLES
    )
    short = int(np.bincount(answerer, minlength=size).argmin())
    absent = np.flatnonzero(~np.isin(row, row[answerer == short]))
    are_folds = FOLD in table.cells.keys
    who = table.answerer(int((answerer == short).argmax()), [MODEL] if are_folds else [MODEL, RUN])
    cause = f"{_capital(who)} lacks answers that others have, for {table.ids(absent)}"
    if are_folds and RUN in table.cells.keys:
        cause += f", as in {table.answerer(absent[0], [RUN])}"
    if table.question is not None:
        if (surplus := absent[np.isin(table.question[absent], table.question[answerer == short])]).size:
            more = _of_the_same(table, surplus)
            cause = f"{_capital(table.answerer(more[0]))} has more rows than {who} for {table.ids(more)}"
        # More attempts of one model are no failure of another.
        answered = number_groups([table.question, answerer])[1][0]
        attempted = np.bincount(answered)[table.question]
        may_be_wrong &= bool((attempted == np.bincount(row)[row]).all())
        # Which attempt to leave out would be a choice, so all of that question go.
        lacking = np.isin(table.question, table.question[lacking])
    if lacking.all():
        mend = f"Name the column that all share with {Options.id}."
        if table.question is not None:
            mend = f"For unequal numbers of attempts, name the column that numbers them with {Options.run}."
        elif are_folds and RUN in table.cells.keys:
            mend = "Compare models on the same splits, and give each repeat one name for all models."
        elif RUN in table.cells.keys:
            mend += f" {IF_FOLDS}"
        raise InputError(f"{cause}, and no id is answered alike by all. {mend}")
    return Shortfall(lacking, cause, may_be_wrong)


def common_rows(table: LongTable, shortfall: Shortfall, options: Options, notes: list[Note]) -> Ints:
    """The cells of the rows that every model and run has answered."""
    lacking, cause, may_be_wrong = shortfall
    if options.missing not in ("drop", "cell"):
        other = f", or count those answers as errors with {Options.missing('wrong')}" * may_be_wrong
        raise InputError(f"{cause}. Leave such ids out for all with {Options.missing('drop')}{other}.")
    rows = plural(int(table.cells.n[lacking].sum()), "row")
    left_out = table.ids(np.flatnonzero(lacking))
    notes.append(Note("unmatched-ids", f"{cause}. Left out {rows} of {left_out}."))
    return np.flatnonzero(~lacking)


def with_absent_answers(table: LongTable, answerer: Ints, row: Ints) -> tuple[LongTable, Ints, Ints]:
    """A missing answer for each absent one; and for every cell, an old one of its answerer and its row."""
    (_, of_answerers), (_, of_rows) = (np.unique(each, return_index=True) for each in (answerer, row))
    is_absent = np.ones((len(of_answerers), len(of_rows)), bool)
    is_absent[answerer, row] = False
    old, (who, what) = np.arange(len(row)), np.nonzero(is_absent)
    like_answerer, like_row = np.append(old, of_answerers[who]), np.append(old, of_rows[what])
    cells, absent = table.cells[like_row], np.arange(len(like_row)) >= len(old)
    keys = dict(cells.keys)
    for key in keys.keys() & ({MODEL} if FOLD in keys else {MODEL, RUN}):
        keys[key] = table.column(key)[like_answerer]
    for key in table.layout.keys_of("predicted"):
        column = as_coded(keys[key])
        values = tuple(dict.fromkeys([*column.values, None]))
        keys[key] = Coded(np.where(absent, values.index(None), column.codes.astype(np.intp)), values)
    question = None if table.question is None else table.question[like_row]
    filled = LongTable(replace(cells, keys=keys), table.layout, table.origin[like_row], question, absent)
    return filled, like_answerer, like_row


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def check_alike(table: LongTable, row: Ints, cells: Ints, keys: Sequence[str], *, sums: bool = True) -> None:
    """What belongs to a row must not depend on who answers it."""
    chosen = np.empty(int(row.max()) + 1, np.intp)
    chosen[row[cells]] = cells
    others = chosen[row[cells]]
    amounts = {name: each for name, each in table.cells.sums.items() if sums and name != SQUARE}
    for name, key in ({name: table.cells.keys[name] for name in keys} | amounts).items():
        if not (differs := _differ(key, cells, others)).any():
            continue
        mend = {
            ACTUAL: f"Mend the labels, or if an id stands for different rows, add a column to {Options.id}.",
            FOLD: SAME_SPLITS,
            WEIGHT: "Give a row one weight.",
        }.get(name, "Name a column that belongs to the row, and not to its model, run or attempt.")
        what = "the truth, column" if name == ACTUAL else "column"
        raise InputError(
            f"Rows with the same id disagree on {what} {quote(table.layout.name_of(name))}, for"
            f" {table.ids(cells[differs])}. {mend}"
        )


def _differ(key: Key, cells: Ints, others: Ints) -> Flags:
    values: Array = key.codes if isinstance(key, Coded) else key
    one, other = values[cells], values[others]
    differs = (
        ~np.isclose(one, other, ROUNDING, 0, equal_nan=True) if values.dtype.kind == "f" else one != other
    )
    return np.asarray(differs.reshape(len(cells), -1).any(1))
