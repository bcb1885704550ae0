"""The one group-by that runs inside other engines, written in Narwhals, and the way back from its result."""

import math
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from fourfold.base.arrays import Ints, ones
from fourfold.base.spelling import codes_among
from fourfold.sources.keys import build_keys
from fourfold.sources.limits import MOST_CLASSES, check_key_count
from fourfold.sources.number_columns import numbers
from fourfold.sources.source import Fault, Fetched, Plan
from fourfold.tally.cells import Coded, Key, group, ungrouped
from fourfold.tally.content import check_size
from fourfold.tally.grid import LOSS_SUMS, Arithmetic, ScoreGrid
from fourfold.tally.layout import COSTS, FIRST_SCORE, SQUARE, WEIGHT

if TYPE_CHECKING:
    import narwhals as nw

ROWS = "n"
_SOUND, _MISSING, _UNFIT = 0, 1, 2
LARGEST = sys.float_info.max


class Expressions(Arithmetic):
    """The grid's arithmetic as columns of a lazy frame."""

    def __init__(self, frame: "nw.LazyFrame[Any]") -> None:
        import narwhals as nw

        super().__init__(nw)
        self.frame, self._steps = frame, 0

    def where(self, condition: Any, chosen: Any, otherwise: Any) -> Any:
        return self.library.when(condition).then(chosen).otherwise(otherwise).cast(self.library.Float64)

    def apply(self, function: str, values: Any) -> Any:
        return getattr(values, function)().cast(self.library.Float64)

    def is_finite(self, values: Any) -> Any:
        return values.abs() <= LARGEST

    def power_of_two(self, values: Any) -> Any:
        # Engines round logarithms differently, but all find the same power next to it.
        near = self.kept(2.0 ** self.apply("floor", values.log() / math.log(2) + 0.5))
        return self.where(near > values, near / 2, near)

    def kept(self, values: Any) -> Any:
        self._steps += 1
        name = f"step_{self._steps}"
        self.frame = self.frame.with_columns(values.alias(name))
        return self.library.col(name)


def aliases(plan: Plan) -> dict[str, list[str]]:
    """Plain names for the columns of each key, weight and cost, which no engine can misread."""
    return {
        key: [f"{key.replace('.', '_')}_{place}" for place in range(len(columns))]
        for key, columns in plan.columns.items()
    }


def key_aliases(plan: Plan) -> list[str]:
    names = aliases(plan)
    return [alias for key in plan.keys for alias in names[key]]


def in_bands(frame: "nw.LazyFrame[Any]", plan: Plan) -> "nw.LazyFrame[Any]":
    """With the name of its band in place of each number that is sliced by."""
    import narwhals as nw

    for key, bands in plan.bands.items():
        (alias,), (*lower, top) = aliases(plan)[key], bands.names
        # NaN fails this test in every engine, and so joins the nulls.
        named: nw.Expr = nw.when(nw.col(alias) <= math.inf).then(nw.lit(top))
        for edge, name in reversed(list(zip(bands.edges, lower, strict=True))):
            named = nw.when(nw.col(alias) < edge).then(nw.lit(name)).otherwise(named)
        frame = frame.with_columns(named.alias(alias))
    return frame


def with_sums(frame: "nw.LazyFrame[Any]", plan: Plan) -> "nw.LazyFrame[Any]":
    """Add what is summed, and a state for each weight and cost. The frame's columns go by their aliases."""
    import narwhals as nw

    amounts = {role: nw.col(aliases(plan)[role][0]) for role in plan.amounts}
    added = {}
    for role, amount in amounts.items():
        # Not every engine can test for NaN, but in each it fails both of these tests, as a null does.
        unfit = nw.when((amount < 0) | (amount == math.inf)).then(_UNFIT).otherwise(_MISSING)
        added[f"{role}_state"] = nw.when((amount >= 0) & (amount <= LARGEST)).then(_SOUND).otherwise(unfit)
        added[role] = amount * amounts[WEIGHT] if role in COSTS and WEIGHT in amounts else amount
    if WEIGHT in amounts:
        added[SQUARE] = amounts[WEIGHT] * amounts[WEIGHT]
    return frame.with_columns(**added) if added else frame


def _on_grid(frame: "nw.LazyFrame[Any]", plan: Plan, grid: ScoreGrid) -> "nw.LazyFrame[Any]":
    import narwhals as nw

    (name,), do = aliases(plan)[FIRST_SCORE], Expressions(frame)
    added = grid.losses(nw.col(name), do)
    if WEIGHT in plan.amounts:
        added = {total: loss * nw.col(WEIGHT) for total, loss in added.items()}
    added[name] = grid.rounded(nw.col(name), do)
    return do.frame.with_columns(**added)


def grouped(frame: "nw.LazyFrame[Any]", plan: Plan, *, is_counted: bool = False) -> "nw.LazyFrame[Any]":
    """Count and validate in one pass: rows with a bad weight or cost fall into groups of their own.

    A frame that `is_counted` says in `ROWS` how many rows each of its own stands for, and has nothing to sum.
    """
    import narwhals as nw

    frame = with_sums(frame, plan)
    if plan.layout.grid:
        frame = _on_grid(frame, plan, plan.layout.grid)
    states = [f"{role}_state" for role in plan.amounts]
    sums = [nw.col(name).sum() for name in plan.layout.sums]
    rows = nw.col(ROWS).sum().cast(nw.Int64) if is_counted else nw.len().alias(ROWS)
    return frame.group_by(*key_aliases(plan), *states).agg(rows, *sums)


def check_cells(plan: Plan, cells: int, labels_in: Callable[[str], int]) -> None:
    """Refuse a result before it becomes Python objects. `labels_in` counts a column's distinct labels."""
    if cells > MOST_CLASSES:
        for key in plan.limited:
            if len(names := aliases(plan)[key]) == 1:
                check_key_count(plan.layout, key, labels_in(names[0]))
    check_size(plan.layout, cells)


def from_columns(columns: Mapping[str, Any], plan: Plan, na: Sequence[str]) -> Fetched:
    """The cells in what `grouped`, or for single rows `with_sums`, gave, once collected."""
    names = aliases(plan)
    # A score that was rounded onto a grid may have come to look like a code for a missing one.
    na = [word for word in na if not (plan.layout.grid and codes_among([word]))]
    # Numbers were put into their bands by the engine.
    plan = replace(plan, bands={})
    keys = build_keys(plan, {key: [columns[alias] for alias in names[key]] for key in plan.keys}, na)
    keys = {name: _in_fixed_order(key) for name, key in keys.items()}
    size = len(next(iter(columns.values())))
    n: Ints = np.asarray(columns[ROWS], np.int64) if ROWS in columns else ones(size)
    summed = [name for name in plan.layout.sums if ROWS in columns or name not in LOSS_SUMS]
    sums = {name: numbers(columns[name], name) for name in summed}
    faults, sound = [], np.ones(size, bool)
    for role in plan.amounts:
        state = np.asarray(columns.get(f"{role}_state", np.full(size, _SOUND)))
        faults += [
            Fault(role, "unfit", int(n[state == _UNFIT].sum())),
            Fault(role, "missing", int(n[state == _MISSING].sum())),
        ]
        sound &= state == _SOUND
    reduce = group if ROWS in columns else ungrouped
    if sound.all():
        return Fetched(reduce(keys, ones(size) if n.max(initial=1) == 1 else n, sums), [])
    kept = np.flatnonzero(sound)
    cells = reduce(
        {name: key[kept] for name, key in keys.items()}, n[kept], {name: sums[name][kept] for name in sums}
    )
    return Fetched(cells, [fault for fault in faults if fault.rows], int(n[~sound].sum()), kept)


def _in_fixed_order(key: Key) -> Key:
    """Engines return groups in any order, which must not reach seeded resampling or a saved file."""
    if not isinstance(key, Coded):
        return key
    places = {value: place for place, value in enumerate(sorted(set(key.values), key=repr))}
    return Coded(key.recoded([places[value] for value in key.values]), tuple(places))
