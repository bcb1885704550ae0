"""Rows that are in memory: a data frame, separate sequences, or both."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from fourfold.base.arrays import Flags, Floats, Ints, ones
from fourfold.base.errors import InputError
from fourfold.base.notes import Note
from fourfold.base.spelling import Value, members, spell
from fourfold.base.text import plural, quote
from fourfold.base.threads import extremes
from fourfold.sources.containers import (
    as_objects,
    check_indexes,
    frame_columns,
    is_frame,
    is_on_device,
    library_of,
    plain,
)
from fourfold.sources.keys import build_keys
from fourfold.sources.label_columns import label_key
from fourfold.sources.label_types import facts_of
from fourfold.sources.number_columns import numbers
from fourfold.sources.source import SAMPLE_ROWS, Fault, Fetched, Pages, Plan, Wanted
from fourfold.sources.views import View
from fourfold.tally.binning import binned
from fourfold.tally.cells import Cells, Coded, Key, as_coded, group, ungrouped
from fourfold.tally.counting import Addends, Product
from fourfold.tally.layout import COSTS, SQUARE, WEIGHT

if TYPE_CHECKING:
    import polars as pl


class Memory:
    name: str | None = None

    def __init__(self, frame: Any = None, na: Sequence[str] = ()) -> None:
        self._na = na
        self._values: dict[str, Any] = {}
        for name, values in [] if frame is None else frame_columns(frame):
            self.add(str(name), values)

    @property
    def columns(self) -> list[str]:
        return list(self._values)

    def __copy__(self) -> "Memory":
        return Memory(self._values, self._na)

    def add(self, name: str, values: Any) -> str:
        """Take in one more column, and give the name that it goes by."""
        if name in self._values:
            name = f"{name} (#{len(self._values) + 1})"
        self._values[name] = values
        return name

    def given(self, column: str) -> Any:
        """The column in the container that it came in."""
        return self._values[column]

    def values(self, column: str) -> Any:
        # Kept, since a generator can be read only once.
        self._values[column] = plain(self._values[column], column)
        return self._values[column]

    def sample(self, column: str) -> list[Value]:
        given = self._values[column]
        values = plain(given[:SAMPLE_ROWS], column) if is_on_device(given) else self.values(column)
        head = (values.iloc if library_of(values) == "pandas" else values)[:SAMPLE_ROWS]
        if isinstance(head, np.ndarray) and head.ndim > 2 and head.size:
            # Of masks, some places in the first few show what they hold.
            flat = head[:20].reshape(len(head[:20]), -1)
            head = flat[:, :: flat.shape[1] // SAMPLE_ROWS + 1]
        return [spell(value) for value in as_objects(head)]

    def facts(self, column: str) -> dict[str, Any]:
        return facts_of(self._values[column])

    def count(self, plan: Plan) -> Fetched:
        given = {column: self._values[column] for columns in plan.columns.values() for column in columns}
        if all(map(is_on_device, given.values())):
            from fourfold.sources.tensors import count_on_device

            if fetched := count_on_device(given, plan, self._na):
                return fetched
        return self._fetch(plan, partial(binned, plan.layout.grid) if plan.layout.grid else group)

    def read(self, plan: Plan) -> Fetched:
        return self._fetch(plan, ungrouped)

    def pages(self, plan: Plan) -> Pages:
        common_length({name: self.values(name) for name in self.columns})
        cells = self.read(plan).cells
        return Pages(len(cells), lambda: iter([cells] if len(cells) else []))

    def _fetch(self, plan: Plan, reduce: Callable[[Mapping[str, Key], Ints, Addends], Cells]) -> Fetched:
        used = {column: self.values(column) for columns in plan.columns.values() for column in columns}
        rows = common_length(used)
        check_indexes(used)
        keys = build_keys(
            plan, {key: [used[column] for column in columns] for key, columns in plan.keys.items()}, self._na
        )
        amounts = {role: _amounts(used[column], column, self._na) for role, column in plan.amounts.items()}
        faults, sound = _faults(amounts)
        if sound is None:
            return Fetched(reduce(keys, ones(rows), _addends(amounts)), faults)
        kept = np.flatnonzero(sound)
        keys = {name: key[kept] for name, key in keys.items()}
        addends = _addends({role: values[kept] for role, values in amounts.items()})
        return Fetched(reduce(keys, ones(len(kept)), addends), faults, rows - len(kept), kept)

    def viewed(self, plan: Plan, views: Sequence[View]) -> list[Any]:
        names = [*(name for names in plan.columns.values() for name in names), *(v.column for v in views)]
        used = {name: self.values(name) for name in names}
        common_length(used)
        check_indexes(used)
        return [used[view.column] for view in views]

    def rows_at(self, index: Ints, plan: Plan) -> "pl.DataFrame":
        import polars as pl

        columns = [(name, self.values(name)) for name in self.columns]
        flat = [part for name, values in columns for part in _flattened(name, values)]
        return pl.DataFrame([_picked(name, values, index) for name, values in flat])

    def first_place(self, column: str, wanted: Wanted) -> str | None:
        if isinstance(wanted, int):
            return f"Row at index {wanted}"
        values = self.values(column)
        if isinstance(wanted, str):
            found = numbers(values, column, self._na)
            hits = np.isnan(found) if wanted == "missing" else _unfit(found)
        else:
            key = label_key(values, column, self._na)
            if not isinstance(key, Coded) and key.ndim > 1:
                hits = key < 0
            else:
                labels = as_coded(key)
                hits = labels.holds([value in wanted for value in labels.values])
        rows = np.nonzero(hits)[0]
        return self.first_place(column, int(rows[0])) if len(rows) else None

    def notes(self, rows: int) -> list[Note]:
        return []


def common_length(columns: Mapping[str, Any]) -> int:
    for name, values in columns.items():
        if isinstance(values, np.ndarray) and not values.ndim:
            raise InputError(f"{name} is a single value. Give one value for each row.")
    (first, rows), *others = ((name, len(values)) for name, values in columns.items())
    for name, length in others:
        if length != rows:
            raise InputError(
                f"{quote(first)} has {plural(rows, 'row')} but {quote(name)} has {length:,}. Give both one"
                " value for each row; np.concatenate(...) joins batches."
            )
    return rows


def _amounts(values: Any, column: str, na: Sequence[str]) -> Floats:
    found = numbers(values, column, na)
    if found.ndim > 1:
        raise InputError(
            f"Column {quote(column)} must hold one number a row, but holds {found.shape[1]}. Give one of its"
            " columns."
        )
    return found


def _unfit(values: Floats) -> Flags:
    return (values < 0) | np.isinf(values)


def _faults(amounts: Mapping[str, Floats]) -> tuple[list[Fault], Flags | None]:
    """The faults among weights and costs, and which rows are free of them, unless all are."""
    faults: list[Fault] = []
    sound: Flags | None = None
    for role, values in amounts.items():
        low, high = extremes(values) if len(values) else (0, 0)
        if low >= 0 and high < np.inf:
            continue
        unfit, missing = _unfit(values), np.isnan(values)
        faults += [Fault(role, "unfit", int(unfit.sum())), Fault(role, "missing", int(missing.sum()))]
        sound = ~(unfit | missing) if sound is None else sound & ~(unfit | missing)
    return [fault for fault in faults if fault.rows], sound


def _addends(amounts: Mapping[str, Floats]) -> Addends:
    if WEIGHT not in amounts:
        return amounts
    weight = amounts[WEIGHT]
    costs = {role: Product(weight, amounts[role]) for role in COSTS if role in amounts}
    return {WEIGHT: weight, SQUARE: Product(weight, weight), **costs}


def _flattened(name: str, values: Any) -> list[tuple[str, Any]]:
    return (
        [(f"{name}.{part}", column) for part, column in frame_columns(values)]
        if is_frame(values)
        else [(name, values)]
    )


def _listed(value: Any) -> Any:
    """Polars takes neither a set nor every kind of array for a list."""
    if isinstance(value, set | frozenset):
        return list(members(map(spell, value)))
    return value.tolist() if isinstance(value, np.ndarray) else value


def _picked(name: str, values: Any, index: Ints) -> "pl.Series":
    import polars as pl

    library = library_of(values)
    if library == "polars":
        return pl.Series(name, values.gather(index))
    if library == "pyarrow":
        # PyArrow cannot pick from its views of text.
        is_view = "_view" in str(values.type)
        return pl.Series(name, values).gather(index) if is_view else pl.Series(name, values.take(index))
    if isinstance(values, list):
        picked = [values[row] for row in index.tolist()]
    elif library == "pandas":
        part = values.iloc[index]
        picked = part.astype(object).where(part.notna(), None).tolist()
    else:
        picked = (values.astype("datetime64[us]") if values.dtype.kind == "M" else values)[index].tolist()
    try:
        # Named afterwards, since Polars 1 would take "^x$" for a pattern while it converts times.
        return pl.Series(list(map(_listed, picked))).alias(name)
    except (TypeError, OverflowError, pl.exceptions.PolarsError):
        # A column of mixed types has no better form than text.
        return pl.Series(name, [None if value is None else str(value) for value in picked], pl.String)
