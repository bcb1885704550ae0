"""Rows that live in a query engine: PySpark, Ibis, DuckDB or lazy Polars. Only the tally leaves it."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import narwhals as nw
import polars as pl

from fourfold.base.arrays import Ints
from fourfold.base.errors import InputError
from fourfold.base.notes import Note
from fourfold.base.spelling import Value, codes_among
from fourfold.base.text import printable, quote
from fourfold.options import Options
from fourfold.sources.grouping import aliases, check_cells, from_columns, grouped, in_bands, key_aliases
from fourfold.sources.label_types import facts_of_type
from fourfold.sources.memory import Memory
from fourfold.sources.source import SAMPLE_ROWS, Fetched, Pages, Plan, Wanted, holds_numbers
from fourfold.sources.views import PLACE, View, view_alias
from fourfold.tally import content
from fourfold.tally.binning import unbinnable

SAMPLED_TYPES = (nw.Boolean, nw.String, nw.Categorical, nw.Enum, nw.List, nw.Array)


class Engine:
    name: str | None = None

    def __init__(self, native: Any, na: Sequence[str]) -> None:
        self._na = na
        self.columns, native = _with_plain_columns(native)
        self._frame: nw.LazyFrame[Any] = nw.from_native(native).lazy()

    def sample(self, column: str) -> list[Value]:
        return self._head.sample(column) if column in self._head.columns else []

    @cached_property
    def _head(self) -> Memory:
        """One query for all columns that could be labels or scores, so that their samples line up."""
        usable = [name for name, kind in self._types.items() if kind.is_numeric() or kind in SAMPLED_TYPES]
        if not usable:
            return Memory()
        head = _collected(self._frame.select(*map(self._column, usable)).head(SAMPLE_ROWS))
        return Memory(dict(zip(usable, head.get_columns(), strict=True)))

    def facts(self, column: str) -> dict[str, Any]:
        kind = self._types[column]
        return facts_of_type(str(kind), kind.is_numeric(), kind.categories if kind == nw.Enum else None)

    def count(self, plan: Plan) -> Fetched:
        groups = grouped(self.query(plan, ()), plan)
        scores = plan.layout.keys_of("score")
        cells = _collected(groups.head(content.MOST_SCORES + 1) if scores else groups)
        check_cells(
            plan, len(cells), lambda name: 0 if cells[name].dtype.is_nested() else cells[name].n_unique()
        )
        by_score = [alias for key in scores for alias in aliases(plan)[key]]
        if len(by_score) > 1 or any(cells[name].dtype.is_nested() for name in by_score):
            # Such cells are not sorted again, and seeded resampling must find them in one order.
            cells = cells.sort(key_aliases(plan))
        return from_columns(cells.to_dict(), plan, self._na)

    def query(self, plan: Plan, views: Sequence[View], *, numbered: bool = False) -> "nw.LazyFrame[Any]":
        parts = [
            self._as_key(column, key, plan).alias(alias)
            for key, names in aliases(plan).items()
            for column, alias in zip(plan.columns[key], names, strict=True)
        ]
        seen = (self._seen(view).alias(view_alias(number)) for number, view in enumerate(views))
        rows = in_bands(self._frame.select(*parts, *seen), plan)
        return _numbered(rows) if numbered else rows

    def answer(self, query: "nw.LazyFrame[Any]") -> Mapping[str, Any]:
        return _collected(query).to_dict()

    def _seen(self, view: View) -> nw.Expr:
        values, kind = self._column(view.column), self._types[view.column]
        if kind in (nw.Binary, nw.Struct):
            # These may be whole images.
            return nw.lit("")
        if view.reading == "length":
            length = values.cast(nw.String).str.len_chars().cast(nw.Float64)
            return nw.when(length > 0).then(length)
        if view.reading == "number" and kind.is_numeric():
            return self._as_number(values)
        return values.dt.date() if kind == nw.Datetime else values

    def _column(self, column: str) -> nw.Expr:
        return nw.nth(self.columns.index(column))

    @cached_property
    def _types(self) -> dict[str, Any]:
        return dict(zip(self.columns, self._frame.collect_schema().dtypes(), strict=True))

    def _as_number(self, values: nw.Expr) -> nw.Expr:
        number, codes = values.cast(nw.Float64), codes_among(self._na)
        return nw.when(~number.is_in(codes)).then(number) if codes else number

    def _as_key(self, column: str, key: str, plan: Plan) -> nw.Expr:
        values, kind = self._column(column), self._types[column]
        if key in plan.periods and kind == nw.Datetime:
            return values.dt.date()
        if not holds_numbers(key) and key not in plan.bands:
            return values
        if kind.is_numeric() or kind == nw.Boolean:
            return self._as_number(values)
        if key in plan.bands:
            raise InputError(f"Column {quote(column)} holds {kind} values, and bands need numbers. Cast it.")
        if kind not in (nw.List, nw.Array) or key not in plan.keys:
            mend = f"Cast it in the engine, or for class labels use {Options.predicted}."
            raise InputError(f"Column {quote(column)} holds {kind} values, not numbers. {mend}")
        if plan.layout.grid:
            raise unbinnable()
        return values

    @cached_property
    def _rows(self) -> Memory:
        """Every row, collected once, since an engine may return them in another order each time."""
        engine = self._frame.implementation
        if not (engine.is_polars() or engine.is_duckdb()):
            raise InputError(
                "Listing rows would bring all of them out of the engine. Filter for the mistakes there,"
                " evaluate a part that you have collected, or write the rows to Parquet and give that file."
            )
        return Memory(dict(zip(self.columns, _collected(self._frame).get_columns(), strict=True)), self._na)

    def read(self, plan: Plan) -> Fetched:
        return self._rows.read(plan)

    def pages(self, plan: Plan) -> Pages:
        return self._rows.pages(plan)

    def viewed(self, plan: Plan, views: Sequence[View]) -> list[Any]:
        return self._rows.viewed(plan, views)

    def rows_at(self, index: Ints, plan: Plan) -> pl.DataFrame:
        return self._rows.rows_at(index, plan)

    def first_place(self, column: str, wanted: Wanted) -> str | None:
        return None

    def notes(self, rows: int) -> list[Note]:
        return []


def _numbered(rows: "nw.LazyFrame[Any]") -> "nw.LazyFrame[Any]":
    """With a number for each row, in whatever order they come. Narwhals would have them sorted first."""
    native, engine = rows.to_native(), rows.implementation
    if engine.is_polars():
        native = native.with_row_index(PLACE)
    elif engine.is_duckdb():
        native = native.select(f"*, row_number() OVER () AS {PLACE}")
    elif engine.is_ibis():
        import ibis

        native = native.mutate(**{PLACE: ibis.row_number()})
    else:
        from pyspark.sql.functions import monotonically_increasing_id

        native = native.withColumn(PLACE, monotonically_increasing_id())
    numbered: nw.LazyFrame[Any] = nw.from_native(native)
    return numbered


def _collected(frame: "nw.LazyFrame[Any]") -> pl.DataFrame:
    options: dict[str, Any] = {"engine": "streaming"} if frame.implementation.is_polars() else {}
    try:
        if frame.implementation.is_duckdb():
            # Narwhals would go through PyArrow.
            return pl.DataFrame(frame.to_native())
        collected: pl.DataFrame = frame.collect(backend="polars", **options).to_native()
    except Exception as error:  # Each engine, and each of Ibis's backends, has classes of its own.
        raise _failure(error) from error
    return collected


def _failure(error: Exception) -> InputError:
    if "spark.driver.maxResultSize" in str(error):
        return InputError(
            f"The counts are larger than Spark lets its driver collect. Count a single score with"
            f" {Options.bins(True)}, use fewer slices and clusters, or raise spark.driver.maxResultSize."
        )
    cause = printable(str(error).strip().partition("\n")[0][:200].rstrip(". "))
    return InputError(
        f"The engine could not count the rows: {cause}. Mend that there, or write the rows to a Parquet file"
        " and evaluate the file."
    )


def _with_plain_columns(native: Any) -> tuple[list[str], Any]:
    """The names of the columns, and the frame with names and types that its engine and Polars both take.

    Spark reads a dot in a name as a path, Polars reads "^a$" as a pattern, and DuckDB ignores case.
    """
    frame = nw.from_native(native).lazy()
    names, native, engine = frame.collect_schema().names(), frame.to_native(), frame.implementation
    plain = [f"c{place}" for place in range(len(names))]
    if engine.is_polars():
        return names, native.rename(dict(zip(names, plain, strict=True)))
    if engine.is_duckdb():
        cells = [
            f"CAST(#{place} AS VARCHAR)" if "INTERVAL" in str(kind) else f"#{place}"
            for place, kind in enumerate(native.types, 1)
        ]
        return names, native.select(", ".join(map(" AS ".join, zip(cells, plain, strict=True))))
    if engine.is_ibis():
        return names, native.select(*(native[old].name(new) for old, new in zip(names, plain, strict=True)))
    native = native.toDF(*plain)
    for field in native.schema:
        if type(field.dataType).__name__ == "VectorUDT":
            from pyspark.ml.functions import vector_to_array
            from pyspark.sql.functions import when

            vector = native[field.name]
            native = native.withColumn(field.name, when(vector.isNotNull(), vector_to_array(vector)))
    return names, native
