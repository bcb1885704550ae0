"""Rows that are in files, counted inside DuckDB."""

from typing import TYPE_CHECKING, Any

import narwhals as nw
from duckdb import DuckDBPyRelation

from fourfold.base.arrays import Ints
from fourfold.base.notes import Note
from fourfold.ingest.files import FileTable
from fourfold.ingest.files.sql import literal
from fourfold.ingest.grouping import aliases, from_columns, grouped, with_sums
from fourfold.ingest.source import Fetched, Plan, Wanted, holds_numbers
from fourfold.ingest.spelling import spell
from fourfold.tally.cells import Value

if TYPE_CHECKING:
    import polars as pl

# Up to this many cells, Python objects cost less than importing Polars.
MOST_CELLS_AS_OBJECTS = 50_000


class Files:
    def __init__(self, table: FileTable) -> None:
        self._table = table
        self.name: str | None = table.name
        self.columns = table.columns

    def sample(self, column: str) -> list[Value]:
        with self._table.reading():
            return [spell(value) for value in self._table.sample(column)]

    def count(self, plan: Plan) -> Fetched:
        with self._table.reading():
            columns = self._collect(grouped(self._selected(plan), plan).to_native())
        return from_columns(columns, plan)

    def read(self, plan: Plan) -> Fetched:
        with self._table.reading():
            columns = self._collect(with_sums(self._selected(plan), plan).to_native())
        return from_columns(columns, plan)

    def _selected(self, plan: Plan) -> "nw.LazyFrame[Any]":
        table = self._table
        parts = [
            f"{table.number_sql(column) if holds_numbers(key) else table.label_sql(column)} AS {alias}"
            for key, columns in plan.columns.items()
            for column, alias in zip(columns, aliases(plan)[key], strict=True)
        ]
        return nw.from_native(table.connection.sql(f"SELECT {', '.join(parts)} FROM ({table.sql})"))

    def _collect(self, relation: DuckDBPyRelation) -> dict[str, Any]:
        connection = self._table.connection
        connection.execute("DROP TABLE IF EXISTS collected")
        relation.create("collected")
        try:
            return collect(connection.table("collected"))
        finally:
            connection.execute("DROP TABLE collected")

    def rows_at(self, index: Ints, plan: Plan) -> "pl.DataFrame":
        import polars as pl

        table = self._table
        numeric = {
            column for key, columns in plan.columns.items() if holds_numbers(key) for column in columns
        }
        cells = (
            table.number_sql(name) if name in numeric else table.label_sql(name) for name in self.columns
        )
        columns = ", ".join(f"{cell} AS c{place}" for place, cell in enumerate(cells))
        places = f"SELECT CAST({literal(str(index.tolist()))} AS BIGINT[]) AS places"
        wanted = f"SELECT unnest(places) AS place, generate_subscripts(places, 1) AS turn FROM ({places})"
        query = (
            f"SELECT {columns} FROM ({table.numbered('place')}) JOIN ({wanted}) USING (place) ORDER BY turn"
        )
        with table.reading():
            frame = pl.DataFrame(table.connection.sql(query))
        return frame.rename(dict(zip(frame.columns, self.columns, strict=True)))

    def first_place(self, column: str, wanted: Wanted) -> str | None:
        table = self._table
        if not isinstance(wanted, str):
            label = f"CAST({table.label_sql(column)} AS VARCHAR)"
            spellings = [literal(value) for value in wanted if isinstance(value, str)]
            condition = f"{label} IS NULL OR {label} IN ({', '.join([*spellings, literal('nan')])})"
        elif table.is_list(column):
            number = table.number_sql(column)
            condition = f"{number} IS NULL OR list_count({number}) < len({number})"
        else:
            number = table.number_sql(column)
            condition = (
                f"{number} IS NULL OR isnan({number})"
                if wanted == "missing"
                else f"{number} < 0 OR isinf({number})"
            )
        with table.reading():
            return table.first_place(condition)

    def notes(self, rows: int) -> list[Note]:
        with self._table.reading():
            return self._table.notes(rows)


def collect(table: DuckDBPyRelation) -> dict[str, Any]:
    """The columns of a relation that is cheap to read twice."""
    if len(table) > MOST_CELLS_AS_OBJECTS:
        import polars as pl

        return pl.DataFrame(table).to_dict()
    rows = table.fetchall()
    return {name: [row[place] for row in rows] for place, name in enumerate(table.columns)}
