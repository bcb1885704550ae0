"""A file of features and actual classes, read row by row to fit a model on or to score."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from fourfold.base.arrays import Array, Ints
from fourfold.base.errors import InputError
from fourfold.base.notes import Note
from fourfold.base.text import quote, quotes
from fourfold.ingest.classes import Classes
from fourfold.ingest.cleaning import cleaned_keys
from fourfold.ingest.column_names import find_column, located
from fourfold.ingest.file_source import Files
from fourfold.ingest.interpret import interpret
from fourfold.ingest.origin import Origin, open_table
from fourfold.ingest.reading import Reading, reading_options
from fourfold.ingest.source import Plan
from fourfold.ingest.spelling import is_number
from fourfold.ingest.usual_columns import Scope, usual_truth
from fourfold.tally.cells import Coded
from fourfold.tally.decisions import Members
from fourfold.tally.layout import ACTUAL, Layout, numbered

if TYPE_CHECKING:
    import polars as pl

MOST_CATEGORIES = 50
MOST_ROWS = 5_000_000
_ID = re.compile(r"#1|unnamed: 0|index|(.*[_ ])?id", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Examples:
    """The complete rows of one file."""

    origin: Origin
    actual_name: str
    classes: Classes
    actual: Ints
    features: Mapping[str, Array]
    """Floats, or text for categories."""
    rows: Ints
    """Where each example is in the file."""
    rows_read: int
    notes: list[Note]

    def frame(self, examples: Ints) -> "pl.DataFrame":
        return self.origin.source.rows_at(self.rows[examples], self.origin.plan)


def read_training(
    path: str, actual: str | None, features: Sequence[str], options: Mapping[str, Any]
) -> Examples:
    """Without `features`, every column of numbers or of a few categories is one."""
    source, scope = _opened(path, [*filter(None, [actual]), *features], options)
    found = (
        [find_column(actual, scope.columns, scope.name)] if actual else usual_truth(scope, (), alone=False)
    )
    if len(found) != 1:
        raise scope.refusal("the truth", "--actual", found)
    names = [find_column(name, scope.columns, scope.name) for name in features]
    if found[0] in names:
        raise InputError(f"Column {quote(found[0])} is the truth, so it cannot be a feature too.")
    others = [name for name in scope.columns if name != found[0]]
    roles = {
        name: role
        for name in names or others
        if (role := _role(scope, name)) and (names or not _ID.fullmatch(name))
    }
    unused = [name for name in names or others if name not in roles]
    if not roles or (names and unused):
        cause = f"{quotes(unused)} cannot be a feature" if unused else "there is no column to be a feature"
        raise InputError(
            located(scope.name, f"{cause}: features are numbers, or up to {MOST_CATEGORIES} categories.")
        )
    examples = _read(source, scope, found[0], roles, options)
    if unused:
        examples.notes.append(
            Note("features-skipped", f"Not used as features: {quotes(unused)}. --features chooses.")
        )
    return examples


def read_like(path: str, training: Examples, options: Mapping[str, Any]) -> Examples:
    source, scope = _opened(path, [training.actual_name, *training.features], options)
    roles = {
        find_column(name, scope.columns, scope.name): "feature" if values.dtype.kind == "f" else "category"
        for name, values in training.features.items()
    }
    actual = find_column(training.actual_name, scope.columns, scope.name)
    return _read(source, scope, actual, roles, {**options, "positive": None})


def _opened(path: str, named: Sequence[str], options: Mapping[str, Any]) -> tuple[Files, Scope]:
    table = open_table(path, named, options)
    if (rows := table.count()) > MOST_ROWS:
        raise InputError(f"{table.name} has {rows:,} rows; fit takes up to {MOST_ROWS:,}. Give it a sample.")
    source = Files(table)
    return source, Scope(source.name, source.columns, source.sample)


def _role(scope: Scope, column: str) -> str | None:
    labels = scope.labels(column)
    # Mostly numbers means numbers, so that a typo is reported and does not make a category of each value.
    if 2 * sum(map(is_number, labels)) > len(labels):
        return "feature"
    repeats = len(labels) <= min(MOST_CATEGORIES, len(scope.sample(column)) / 2)
    return "category" if labels and repeats else None


def _read(
    source: Files, scope: Scope, actual: str, roles: Mapping[str, str], options: Mapping[str, Any]
) -> Examples:
    keys = {name: numbered(role, number) for number, (name, role) in enumerate(roles.items())}
    columns = {ACTUAL: (actual,)} | {key: (name,) for name, key in keys.items()}
    origin = Origin(source, Plan(columns, Layout(columns)), [scope])
    cells = source.read(origin.plan).cells
    reading = Reading(**reading_options({**options, "threshold": None}))
    (outcomes,), notes, kept = interpret(cells, origin.plan.layout, reading, origin.locate)
    if isinstance(outcomes.actual, Members):
        raise InputError(
            located(scope.name, f"column {quote(actual)} holds sets of labels, and fit needs one a row.")
        )
    rows = np.arange(len(cells)) if kept is None else kept
    features = {name: _values(cells.keys[key][rows], name, scope) for name, key in keys.items()}
    notes = [*source.notes(len(cells)), *notes]
    return Examples(origin, actual, outcomes.classes, outcomes.actual, features, rows, len(cells), notes)


def _values(key: Coded | Array, name: str, scope: Scope) -> Array:
    if isinstance(key, Coded):
        column = cleaned_keys(key)
        return np.array([value or "" for value in column.values], str)[column.codes]
    if key.ndim > 1 or np.isinf(key).any():
        raise InputError(located(scope.name, f"feature {quote(name)} must hold one finite number a row."))
    return key
