"""The one group-by that runs inside other engines, written in Narwhals, and the way back from its result."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from fourfold.base.arrays import Ints, ones
from fourfold.ingest.keys import build_keys
from fourfold.ingest.number_columns import numbers
from fourfold.ingest.source import Fault, Fetched, Plan
from fourfold.tally.cells import group, ungrouped
from fourfold.tally.layout import COSTS, SQUARE, WEIGHT

if TYPE_CHECKING:
    import narwhals as nw

ROWS = "n"
_SOUND, _MISSING, _UNFIT = 0, 1, 2


def aliases(plan: Plan) -> dict[str, list[str]]:
    """Plain names for the columns of each key, weight and cost, which no engine can misread."""
    return {
        key: [f"{key.replace('.', '_')}_{place}" for place in range(len(columns))]
        for key, columns in plan.columns.items()
    }


def with_sums(frame: "nw.LazyFrame[Any]", plan: Plan) -> "nw.LazyFrame[Any]":
    """Add what is summed, and a state for each weight and cost. The frame's columns go by their aliases."""
    import narwhals as nw

    amounts = {role: nw.col(aliases(plan)[role][0]) for role in plan.amounts}
    added = {}
    for role, amount in amounts.items():
        unfit = nw.when((amount < 0) | ~amount.is_finite()).then(_UNFIT).otherwise(_SOUND)
        added[f"{role}_state"] = nw.when(amount.is_null() | amount.is_nan()).then(_MISSING).otherwise(unfit)
        added[role] = amount * amounts[WEIGHT] if role in COSTS and WEIGHT in amounts else amount
    if WEIGHT in amounts:
        added[SQUARE] = amounts[WEIGHT] * amounts[WEIGHT]
    return frame.with_columns(**added) if added else frame


def grouped(frame: "nw.LazyFrame[Any]", plan: Plan) -> "nw.LazyFrame[Any]":
    """Count and validate in one pass: rows with a bad weight or cost fall into groups of their own."""
    import narwhals as nw

    keys = [alias for key in plan.keys for alias in aliases(plan)[key]]
    states = [f"{role}_state" for role in plan.amounts]
    sums = [nw.col(name).sum() for name in _sums(plan)]
    return with_sums(frame, plan).group_by(*keys, *states).agg(nw.len().alias(ROWS), *sums)


def from_columns(columns: Mapping[str, Any], plan: Plan) -> Fetched:
    """The cells in what `grouped`, or for single rows `with_sums`, gave, once collected."""
    keys = build_keys(plan, {key: [columns[alias] for alias in aliases(plan)[key]] for key in plan.keys})
    size = len(next(iter(columns.values())))
    n: Ints = np.asarray(columns[ROWS], np.int64) if ROWS in columns else ones(size)
    sums = {name: numbers(columns[name], name) for name in _sums(plan)}
    faults, sound = [], np.ones(size, bool)
    for role in plan.amounts:
        state = np.asarray(columns[f"{role}_state"])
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


def _sums(plan: Plan) -> list[str]:
    return [*plan.amounts, *([SQUARE] if WEIGHT in plan.amounts else [])]
