"""A long table has a row for each answer of each model, run and fold. Here those answers are lined up."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fourfold.base.arrays import Flags, Ints, ones, run_starts, spread, sum_by
from fourfold.base.errors import InputError
from fourfold.base.notes import Note
from fourfold.base.spelling import in_order
from fourfold.base.text import plural, quote, quotes
from fourfold.interpret.cleaning import cleaned_keys
from fourfold.interpret.matching import (
    ANSWER_ROLES,
    IF_FOLDS,
    LongTable,
    check_alike,
    check_once,
    check_same_splits,
    common_rows,
    shortfall_in,
    with_absent_answers,
)
from fourfold.interpret.predictions import Predictions, TableShare
from fourfold.options import Options
from fourfold.tally.cells import Cells, Coded, as_coded
from fourfold.tally.counting import number_groups
from fourfold.tally.layout import (
    ARE_FLAGS,
    CLUSTER,
    FOLD,
    ID,
    MODEL,
    MODEL_ORDER,
    RUN,
    TEST_TO_TRAIN,
    Layout,
    numbered,
    role_of,
)
from fourfold.tally.sorting import rows_by_group
from fourfold.tally.trainings import Training, Trainings

MOST_MODELS = MOST_TRAININGS = 1_000
FEWEST_FOLD_ROWS = 5
SINGLE_RUN = "1"


class LinedUp(NamedTuple):
    cells: Cells
    """With keys of its own for each model. One with fewer runs has them over again, to fill the table."""
    layout: Layout
    origins: list[Ints]
    """For each model, the cell of the long table that each of its answers came from."""
    absent: list[Flags | None]
    """And which of those the table did not hold."""
    trainings: list[Trainings | None]
    notes: list[Note]

    def finished(
        self, models: Sequence[Predictions], parent: Ints | None, kept: Ints | None, read: Sequence[int]
    ) -> list[Predictions]:
        """Without the filling, and with their runs or folds.

        `parent` is the lined-up cell behind each of the models' cells, and `kept` the tally's cell behind
        each of the long table's, unless those are the same.
        """
        parent, found = np.arange(len(self.cells)) if parent is None else parent, []
        parts = zip(models, self.origins, self.absent, self.trainings, read, strict=True)
        for model, origin, absent, trainings, rows in parts:
            if trainings and model.population:
                raise InputError(
                    "No method allows both for rows without a label and for runs or folds. Give only the"
                    f" labelled rows, with their {Options.weight}."
                )
            (cells,) = np.nonzero(parent < len(origin))
            own, places = model[cells] if len(cells) < len(parent) else model, parent[cells]
            if trainings:
                # What strata save is not known for a mean over trainings, so the intervals go without it.
                own = replace(own, mass=replace(own.mass, trainings=trainings[places], strata=None))
            share = TableShare((origin if kept is None else kept[origin])[places], rows)
            if absent is not None:
                # Tokens are counted after the sentences are lined up, so `read` holds the absent ones.
                added = 0 if own.spans else int(own.rows[absent[places]].sum())
                share = share._replace(absent=absent[places], rows_added=added)
            found.append(replace(own, share=share))
        return found

    def same_rows(self, parent: Ints) -> Ints | None:
        """For these cells, a number that a row keeps through all its runs; None without runs."""
        trainings = self.trainings[int(np.argmax(list(map(len, self.origins))))]
        return trainings.row[parent] if trainings and not trainings.are_folds else None


def with_single_runs(cells: Cells) -> Cells:
    """A model that names no run at all, beside others that do, was trained once."""
    if FOLD in cells.keys or not {MODEL, RUN} <= cells.keys.keys():
        return cells
    model, run = as_coded(cells.keys[MODEL]).codes, as_coded(cells.keys[RUN])
    if None not in run.values:
        return cells
    has_runs = np.isin(model, model[run.holds([value is not None for value in run.values])])
    if not has_runs.any():
        return cells
    values = tuple(dict.fromkeys([*run.values, SINGLE_RUN]))
    codes = np.where(has_runs, run.codes.astype(np.intp), values.index(SINGLE_RUN))
    return replace(cells, keys={**cells.keys, RUN: Coded(codes, values).compacted()})


def line_up(cells: Cells, layout: Layout, options: Options, unit: str) -> LinedUp:
    """For cleaned cells without missing values."""
    _check_design(layout, unit)
    table, notes = LongTable(cells, layout, np.arange(len(cells))), list[Note]()
    check_same_splits(table)
    model, names = _models(table, options, notes)
    run, runs = _ordered(table, RUN)
    fold, folds = _ordered(table, FOLD)
    row = table.groups(layout.keys_of(ID)) if layout.keys_of(ID) else table.origin
    if layout.facts.get(ARE_FLAGS) and not {RUN, FOLD} & cells.keys.keys() and layout.keys_of(ID):
        table, row = _with_attempts(table, model, row)
        model, run, fold = model[table.origin], run[table.origin], fold[table.origin]
    # Folds of one repeat are paired between models. Runs are not, and each answers every row.
    answerer = model if FOLD in cells.keys else number_groups([model, run])[0]
    row = number_groups([run, row])[0] if FOLD in cells.keys else row
    if layout.keys_of(ID):
        check_once(table, answerer, row)
    kept: Ints = np.arange(len(row))
    shortfall = shortfall_in(table, answerer, row)
    if shortfall and shortfall.may_be_wrong and options.missing == "wrong":
        table, like_answerer, like_row = with_absent_answers(table, answerer, row)
        model, run = model[like_answerer], run[like_row if FOLD in cells.keys else like_answerer]
        fold, row, kept = fold[like_row], row[like_row], np.arange(len(like_row))
        counted = plural(len(row) - len(answerer), "absent answer")
        notes.append(Note("absent-answers", f"{shortfall.cause}. Counted as wrong: {counted}."))
    elif shortfall:
        kept = common_rows(table, shortfall, options, notes)
    check_alike(table, row, kept, [key for key in table.cells.keys if role_of(key) not in _VARYING])
    kept = kept[np.lexsort((row[kept], run[kept]))]
    indexes = [kept[own] for own in rows_by_group(model[kept], len(names))]
    notes += [] if table.question is None else _attempt_notes(table.question[indexes[0]])
    trainings = [_trainings(table, index, (run, runs), (fold, folds), row) for index in indexes]
    if MODEL in cells.keys:
        cells, layout = _side_by_side(table, indexes, names)
    else:
        cells, layout, size = table.cells[indexes[0]], table.layout, len(layout.models)
        indexes, trainings = indexes * size, trainings * size
    if all(each is None or len(each.names) == 1 for each in trainings):
        trainings = [None] * len(trainings)
    notes += _single_run_notes(layout, trainings)
    absent = [None if table.absent is None else table.absent[index] for index in indexes]
    return LinedUp(cells, layout, [table.origin[index] for index in indexes], absent, trainings, notes)


# All other keys belong to the row, whoever answers it.
_VARYING = (*ANSWER_ROLES, MODEL, RUN, ID)


def _check_design(layout: Layout, unit: str) -> None:
    if layout.grid:
        raise InputError(
            f"Runs, folds and rows that are matched need exact scores. Leave out {Options.bins}."
        )
    if layout.keys_of(ID) and unit != "row":
        raise InputError(
            f"The {unit}s of a row have no id to be matched by. Give each {unit} a row and an id of its own,"
            f" and name its group with {Options.cluster}."
        )
    if layout.keys_of(ID):
        return
    if MODEL in layout.columns or (RUN in layout.columns and FOLD not in layout.columns):
        option, whose = (Options.model, "models") if MODEL in layout.columns else (Options.run, "runs")
        raise InputError(
            f"With {option}, the answers of the {whose} are matched row by row. Name the column that says"
            f" which row each is about with {Options.id}.{f' {IF_FOLDS}' * (MODEL not in layout.columns)}"
        )


def _ordered(table: LongTable, key: str, order: Sequence[str] = ()) -> tuple[Ints, list[str | None]]:
    """A key's codes and values, in this order or else sorted. A key that is absent has the one value None."""
    if key not in table.cells.keys:
        return np.zeros(len(table.cells), np.intp), [None]
    column = table.column(key)
    values = list(map(str, column.values))
    names = [*dict.fromkeys([*(name for name in order if name in values), *in_order(values)])]
    places = {name: place for place, name in enumerate(names)}
    return column.recoded([places[value] for value in values]).astype(np.intp), [*names]


def _models(table: LongTable, options: Options, notes: list[Note]) -> tuple[Ints, list[str]]:
    order = table.layout.facts.get(MODEL_ORDER) or ()
    codes, names = _ordered(table, MODEL, order)
    if len(names) > MOST_MODELS:
        raise InputError(
            f"Column {quote(table.layout.name_of(MODEL))} names {len(names):,} models; the limit is"
            f" {MOST_MODELS:,}. Name another column with {Options.model}."
        )
    if len(names) < len(order):
        raise InputError(
            f"No row of model {quotes(name for name in order if name not in names)} can be used. Check its"
            " labels, weights and costs, or remove it from the data."
        )
    if len(names) > 1 and names[0] not in order and options.baseline is None:
        message = (
            f"These rows have no order, so the models are sorted by name, and {quote(names[0])} is first."
            f" {Options.baseline} names the one to beat."
        )
        notes.append(Note("models-by-name", message))
    return codes, list(map(str, names))


def _with_attempts(table: LongTable, model: Ints, question: Ints) -> tuple[LongTable, Ints]:
    """A cell for each attempt, with a question's attempts in one cluster; and the row that each is."""
    cells, layout = table.cells, table.layout
    origin = np.repeat(table.origin, cells.n)
    # Attempts have no order, so one model's wrong ones are set against another's.
    flags = _ordered(table, numbered("predicted", 0))[0]
    origin = origin[np.lexsort((flags[origin], question[origin], model[origin]))]
    attempts = np.diff(run_starts(model[origin], question[origin]), append=len(origin))
    keys = cells[origin].keys
    sums = {name: (values / cells.n)[origin] for name, values in cells.sums.items()}
    table, question = LongTable(Cells(keys, ones(len(origin)), sums), layout, origin), question[origin]
    if attempts.max() == 1:
        return table, question
    check_alike(table, question, np.arange(len(origin)), layout.keys_of(CLUSTER), sums=False)
    if not layout.keys_of(CLUSTER):
        ids = {numbered(CLUSTER, k): key for k, key in enumerate(layout.keys_of(ID))}
        keys = {**keys, **{cluster: keys[key] for cluster, key in ids.items()}}
        columns = {**layout.columns, **{cluster: layout.columns[key] for cluster, key in ids.items()}}
        table = LongTable(replace(table.cells, keys=keys), replace(layout, columns=columns), origin)
    return table._replace(question=question), number_groups([question, spread(attempts)[1]])[0]


def _attempt_notes(questions: Ints) -> list[Note]:
    """Of the question of each attempt that one model keeps."""
    attempts = np.unique(questions, return_counts=True)[1]
    fewest, most = int(attempts.min()), int(attempts.max())
    message = f"Each id has {most:,} attempts, which are not taken to be independent."
    if fewest < most:
        message = (
            f"Ids have from {fewest:,} to {most:,} attempts, which are not taken to be independent. Every"
            " attempt counts once, so an id with more of them weighs more."
        )
    return [Note("repeated-attempts", message)] * (most > 1)


def _trainings(
    table: LongTable,
    index: Ints,
    runs: tuple[Ints, list[str | None]],
    folds: tuple[Ints, list[str | None]],
    row: Ints,
) -> Trainings | None:
    layout = table.layout
    if not {RUN, FOLD} & layout.columns.keys():
        return None
    number, (run, fold) = number_groups([runs[0][index], folds[0][index]])
    if len(run) > MOST_TRAININGS:
        raise InputError(
            f"There are {len(run):,} runs or folds; the limit is {MOST_TRAININGS:,}. Check {Options.run} and"
            f" {Options.fold}, or leave them out to pool the rows."
        )
    names = [Training(runs[1][r], folds[1][f]) for r, f in zip(run.tolist(), fold.tolist(), strict=True)]
    found = Trainings(names, number.astype(np.intp), row[index])
    if FOLD not in layout.columns:
        return found
    size, rows = len(names) / len(set(run.tolist())), int(table.cells.n[index].sum())
    if rows < FEWEST_FOLD_ROWS * len(names):
        raise InputError(
            f"{plural(len(names), 'fold')} share {plural(rows, 'row')}, too few for a figure of each."
            f" Leave out {Options.fold} to pool them, as is usual for leave-one-out."
        )
    if (stated := layout.facts.get(TEST_TO_TRAIN)) is None and size < 2:
        raise InputError(
            f"Column {quote(layout.name_of(FOLD))} has only one fold{' in a run' * (len(runs[1]) > 1)}, and"
            f" cross-validation has two or more. Give the rows of all folds, or leave out {Options.fold}."
        )
    return replace(found, test_to_train=stated or 1 / (size - 1))


def _side_by_side(table: LongTable, indexes: Sequence[Ints], names: Sequence[str]) -> tuple[Cells, Layout]:
    longest, layout = max(indexes, key=len), table.layout
    cells, columns, facts = table.cells[longest], dict(layout.columns), dict(layout.facts)
    keys = dict(cells.keys)
    for key in [key for key in keys if role_of(key) in ANSWER_ROLES]:
        for number, index in enumerate(indexes):
            own, answers = (
                numbered(role_of(key), number),
                table.cells.keys[key][np.resize(index, len(longest))],
            )
            keys[own] = answers.compacted() if isinstance(answers, Coded) else answers
            columns |= {own: columns[key]} if key in columns else {}
            facts[f"{own} is confidence"] = facts.get(f"{key} is confidence")
    return replace(cells, keys=keys), replace(layout, columns=columns, models=tuple(names), facts=facts)


def _single_run_notes(layout: Layout, trainings: Sequence[Trainings | None]) -> list[Note]:
    models = zip(layout.models, trainings, strict=True)
    single = [name for name, each in models if each is None or len(each.names) == 1]
    if RUN not in layout.columns or not single:
        return []
    whose = f" of {quotes(single)}" if len(layout.models) > 1 else ""
    message = (
        f"There is only one run{whose}, so the figures are about that one trained model, and do not show how"
        " another training would differ."
    )
    return [Note("single-run", message)]


def rows_read(raw: Cells, names: Sequence[str]) -> list[int]:
    """How many rows the table held of each model, used or not."""
    if MODEL not in raw.keys:
        return [raw.rows] * len(names)
    column = cleaned_keys(as_coded(raw.keys[MODEL]))
    rows = dict(zip(column.values, sum_by(column.codes, raw.n, len(column.values)).tolist(), strict=True))
    return [int(rows[name]) for name in names]
