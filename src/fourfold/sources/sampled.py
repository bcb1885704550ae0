"""Rows that stay in their files or engine: a seeded sample of them, and the counts of them all."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Protocol, runtime_checkable

import narwhals as nw
import numpy as np

from fourfold.base.arrays import Floats, Ints
from fourfold.sources.grouping import aliases, from_columns, grouped, with_sums
from fourfold.sources.number_columns import numbers
from fourfold.sources.source import Plan
from fourfold.sources.views import PLACE, UNREADABLE, View, view_alias
from fourfold.tally.cells import Cells, as_coded
from fourfold.tally.layout import CLUSTER, numbered

LOT, LOTS = "lot", 1 << 30


@runtime_checkable
class Queried(Protocol):
    def query(self, plan: Plan, views: Sequence[View], *, numbered: bool = False) -> "nw.LazyFrame[Any]":
        """The plan's columns and the views under their aliases; if `numbered`, also each row's place."""

    def answer(self, query: "nw.LazyFrame[Any]") -> Mapping[str, Any]:
        """The columns of its result."""


def drawn(
    source: Queried,
    plan: Plan,
    views: Sequence[View],
    shares: tuple[float, float],
    seed: int,
    na: Sequence[str],
) -> tuple[Cells, Ints, list[Any]]:
    """A share of the clusters, and a share of their rows.

    It gives a cell for each row, its index among the fetched values, and those values for each view.
    """
    rows = source.query(plan, views, numbered=True)
    clusters = [aliases(plan)[key][0] for key in plan.layout.keys_of(CLUSTER)]
    for turn, (by, share) in enumerate(zip((clusters, [PLACE]), shares, strict=True)):
        if share < 1:
            rows = _with_lots(rows, by, 2 * seed + turn).filter(nw.col(LOT) < int(share * LOTS)).drop(LOT)
    columns = source.answer(with_sums(rows, plan).sort(PLACE))
    cells, _, _, kept = from_columns(columns, plan, na)
    values = [columns[view_alias(number)] for number in range(len(views))]
    return cells, np.arange(len(cells)) if kept is None else kept, values


def _with_lots(rows: "nw.LazyFrame[Any]", by: Sequence[str], seed: int) -> "nw.LazyFrame[Any]":
    """Add a number below LOTS that the seed and these columns decide. Narwhals has no hash."""
    native, engine, seed = rows.to_native(), rows.implementation, seed % LOTS
    if engine.is_polars():
        import polars as pl

        native = native.with_columns((pl.struct(by).hash(seed) % LOTS).alias(LOT))
    elif engine.is_duckdb():
        native = native.select(f"*, hash(xor(hash({', '.join(by)}), hash({seed}))) % {LOTS} AS {LOT}")
    elif engine.is_ibis():
        import ibis

        text = ibis.literal(" ").join([str(seed), *(native[name].cast("string") for name in by)])
        native = native.mutate(**{LOT: (text.hash() % LOTS).abs()})
    else:
        from pyspark.sql.functions import lit, pmod, xxhash64

        native = native.withColumn(LOT, pmod(xxhash64(lit(seed), *by), lit(LOTS)))
    with_lots: nw.LazyFrame[Any] = nw.from_native(native)
    return with_lots


def counted_by(
    source: Queried, plan: Plan, cuts: Mapping[View, Floats], na: Sequence[str]
) -> tuple[Cells, list[Any]]:
    """The tally of all the rows with these views as further keys, and each view's value in each cell.

    A number is first raised to the next of its `cuts`, which is all that a rule on those needs to know.
    """
    rows = source.query(plan, list(cuts))
    types, keys, steps = rows.collect_schema(), [numbered("by", k) for k in range(len(cuts))], {}
    wider = replace(plan, columns={**plan.columns, **{key: (key,) for key in keys}})
    for number, (key, (view, own)) in enumerate(zip(keys, cuts.items(), strict=True)):
        values = nw.col(view_alias(number))
        if view.reading in ("number", "length") and types[view_alias(number)].is_numeric():
            values, steps[key] = _step_of(values, own), np.append(own, np.inf)
        rows = rows.with_columns(values.alias(aliases(wider)[key][0]))
    cells = from_columns(source.answer(grouped(rows, wider)), wider, na).cells
    found: list[Any] = []
    for key in keys:
        column = as_coded(cells.keys[key])
        if key in steps:
            places = np.nan_to_num(numbers(list(column.values), key), nan=-1).astype(np.intp)
            found.append(np.append(steps[key], np.nan)[places][column.codes])
        else:
            found.append(column)
    return replace(cells, keys={key: cells.keys[key] for key in plan.keys}), found


def _step_of(values: nw.Expr, cuts: Floats) -> nw.Expr:
    """How many cuts lie below each value; null where it is missing."""
    below = nw.sum_horizontal((values > cut).cast(nw.Int32) for cut in (UNREADABLE, *cuts.tolist())) - 1
    is_known = ~values.is_null() & ~values.is_nan() & (values != UNREADABLE)
    return nw.when(is_known).then(below.clip(0).cast(nw.Int32))
