"""Rows that are in files, counted inside DuckDB."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import narwhals as nw
from duckdb import DuckDBPyRelation

from fourfold.base.arrays import Ints
from fourfold.base.kinds import as_list
from fourfold.base.notes import Note
from fourfold.base.spelling import ISO_MOMENT, Value, spell
from fourfold.sources.files.collecting import collect
from fourfold.sources.files.progress import run_watched
from fourfold.sources.files.sql import literal, literals, path_list
from fourfold.sources.files.table import FileTable
from fourfold.sources.grouping import ROWS, aliases, check_cells, from_columns, grouped, in_bands, with_sums
from fourfold.sources.keys import lists_in_bands
from fourfold.sources.limits import MOST_CLASSES, check_key_count
from fourfold.sources.source import PAGE_VALUES, SAMPLE_ROWS, Fetched, Pages, Plan, Wanted, holds_numbers
from fourfold.sources.views import PLACE, UNREADABLE, View, view_alias
from fourfold.tally import content
from fourfold.tally.binning import unbinnable
from fourfold.tally.cells import Cells
from fourfold.tally.layout import LABEL_ROLES, Layout, role_of

if TYPE_CHECKING:
    import polars as pl


class Files:
    def __init__(self, table: FileTable) -> None:
        self._table = table
        self.name: str | None = table.name
        self.columns = table.columns

    def sample(self, column: str) -> list[Value]:
        with self._table.reading():
            return [spell(value) for value in self._table.sample(column)]

    def facts(self, column: str) -> dict[str, Any]:
        return self._table.facts(self._table.column(column))

    def count(self, plan: Plan) -> Fetched:
        scores = self._settle_lists(plan)
        jointly = len(scores) > 1 or any(map(self._table.is_list, scores))
        if jointly and plan.layout.grid:
            raise unbinnable()
        self._refuse_ids(plan)
        with self._table.reading():
            counted = None if scores or plan.amounts else self._table.counted(ROWS)
            # Rows with several scores hardly ever repeat, and so they keep the order of the file.
            reduce = with_sums if jointly else partial(grouped, is_counted=bool(counted))
            cells = reduce(self._selected(plan, in_order=jointly, counted=counted), plan).to_native()
            columns = self._collect(cells.limit(content.MOST_SCORES + 1) if scores else cells, plan)
        return from_columns(columns, plan, self._table.na)

    def _settle_lists(self, plan: Plan) -> list[str]:
        """Decide which columns hold lists, and give those of the scores."""
        scores = [column for key in plan.layout.keys_of("score") for column in plan.columns[key]]
        self._table.settle_lists(
            [plan.columns[key][0] for key in plan.keys if role_of(key) in LABEL_ROLES], scores
        )
        return scores

    def _refuse_ids(self, plan: Plan) -> None:
        """Where the first labels hardly repeat, the next rows may settle it without grouping the file."""
        table = self._table
        for key in plan.limited:
            column, *others = plan.columns[key]
            if others or table.is_list(column) or 2 * len(set(self.sample(column))) <= SAMPLE_ROWS:
                continue
            first = f"SELECT {table.label_sql(column)} AS label FROM ({table.sql}) LIMIT {4 * MOST_CLASSES}"
            (labels,) = table.values(f"SELECT count(DISTINCT label) FROM ({first})")
            check_key_count(plan.layout, key, labels, at_least=True)

    def read(self, plan: Plan) -> Fetched:
        with self._table.reading():
            columns = self._collect(with_sums(self._selected(plan, in_order=True), plan).to_native())
        return from_columns(columns, plan, self._table.na)

    def pages(self, plan: Plan) -> Pages:
        """The plan's columns are copied to a Parquet file once, as any page of that is quick to find."""
        table, path = self._table, self._table.workspace.new_path()
        width = sum(len(as_list(next(iter(self.sample(name)), 0))) for name in self._settle_lists(plan))
        table.keep_other_text()
        with table.reading():
            rows = self._selected(plan, in_order=True).to_native()
            run_watched(table.connection, lambda: rows.write_parquet(str(path)), f"Reading {self.name}")
        copy = f"read_parquet({path_list([path])}, file_row_number = true, hive_partitioning = false)"
        (total,), step = table.values(f"SELECT count(*) FROM {copy}"), PAGE_VALUES // max(width, 1) + 1

        def read() -> Iterator[Cells]:
            for start in range(0, total, step):
                among = f"file_row_number BETWEEN {start} AND {start + step - 1}"
                with table.reading():
                    page = table.connection.sql(
                        f"SELECT * EXCLUDE (file_row_number) FROM {copy} WHERE {among}"
                    )
                    columns = self._collect(page)
                yield from_columns(columns, plan, table.na).cells

        return Pages(total, read)

    def viewed(self, plan: Plan, views: Sequence[View]) -> list[Any]:
        columns = self.answer(self._select(self._view_parts(views), self._table.ordered))
        return [columns[view_alias(number)] for number in range(len(views))]

    def query(self, plan: Plan, views: Sequence[View], *, numbered: bool = False) -> "nw.LazyFrame[Any]":
        parts = [*self._parts(plan), *self._view_parts(views), *[PLACE] * numbered]
        return self._select(parts, self._table.numbered(PLACE) if numbered else self._table.sql)

    def answer(self, query: "nw.LazyFrame[Any]") -> Mapping[str, Any]:
        with self._table.reading():
            return self._collect(query.to_native())

    def _view_parts(self, views: Sequence[View]) -> list[str]:
        return [f"{self._view_sql(view)} AS {view_alias(number)}" for number, view in enumerate(views)]

    def _view_sql(self, view: View) -> str:
        if view.reading == "number":
            return self._table.number_sql(view.column, otherwise=repr(UNREADABLE))
        periods = {"by": "day"} if view.reading == "day" else {}
        label = self._cell_sql(view.column, "by", Plan({}, Layout({}), periods))
        return f"CAST(length(CAST({label} AS VARCHAR)) AS DOUBLE)" if view.reading == "length" else label

    def _selected(self, plan: Plan, *, in_order: bool, counted: str | None = None) -> "nw.LazyFrame[Any]":
        """The plan's columns, of every row or of those that the table has `counted`."""
        rows = counted or (self._table.ordered if in_order else self._table.sql)
        return in_bands(self._select(self._parts(plan) + [ROWS] * bool(counted), rows), plan)

    def _parts(self, plan: Plan) -> list[str]:
        return [
            f"{self._cell_sql(column, key, plan)} AS {alias}"
            for key, columns in plan.columns.items()
            for column, alias in zip(columns, aliases(plan)[key], strict=True)
        ]

    def _select(self, parts: Sequence[str], rows: str) -> "nw.LazyFrame[Any]":
        return nw.from_native(self._table.connection.sql(f"SELECT {', '.join(parts)} FROM ({rows})"))

    def _cell_sql(self, column: str, key: str, plan: Plan) -> str:
        table = self._table
        if key in plan.bands and table.is_list(column):
            raise lists_in_bands(column)
        if holds_numbers(key) or key in plan.bands:
            return table.number_sql(column)
        # Among joined labels, empty text is the empty set and a null is missing.
        label = table.label_sql(column, keep_empty=role_of(key) in LABEL_ROLES)
        if role_of(key) not in LABEL_ROLES and self._are_json_numbers(column):
            # Python writes a missing float into JSON as a bare NaN.
            label = f"CASE WHEN lower({label}) <> 'nan' THEN {label} END"
        if key not in plan.periods or table.is_list(column):
            return label
        # Without their time of day, timestamps make a cell a day and not one a row.
        if (kind := table.column(column).type).startswith("TIMESTAMP"):
            return f"CAST({label} AS DATE)"
        is_moment = f"regexp_full_match({label}, {literal(ISO_MOMENT.pattern)})"
        return (
            f"CASE WHEN {is_moment} THEN left({label}, 10) ELSE {label} END" if kind == "VARCHAR" else label
        )

    def _are_json_numbers(self, column: str) -> bool:
        is_scalar = self._table.column(column).is_json and not self._table.is_list(column)
        return is_scalar and self.facts(column).get("type") == "number"

    def _collect(self, relation: DuckDBPyRelation, counted: Plan | None = None) -> dict[str, Any]:
        connection = self._table.connection
        connection.execute("DROP TABLE IF EXISTS collected")
        run_watched(connection, lambda: relation.create("collected"), f"Reading {self.name}")
        try:
            cells = connection.table("collected")
            if counted:
                check_cells(counted, len(cells), lambda name: _count_labels(cells, name))
            return collect(connection, "collected")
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
        frame.columns = self.columns
        return frame

    def first_place(self, column: str, wanted: Wanted) -> str | None:
        table = self._table
        if isinstance(wanted, int):
            return table.place(wanted)
        if not isinstance(wanted, str):
            label = f"CAST({table.label_sql(column, keep_empty='' not in wanted)} AS VARCHAR)"
            spellings = [literal(value) for value in wanted if isinstance(value, str)]
            condition = f"{label} IS NULL OR {label} IN ({', '.join([*spellings, literal('nan')])})"
            if any(isinstance(value, tuple) for value in wanted):
                lists = (f"[{literals(value)}]" for value in wanted if isinstance(value, tuple))  # type: ignore[arg-type]
                condition += f" OR {table.label_sql(column)} IN ({', '.join(lists)})"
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


def _count_labels(cells: DuckDBPyRelation, column: str) -> int:
    """Sets of labels are not counted, since few labels make many of them."""
    labels = cells.select(column)
    return 0 if str(labels.types[0]).endswith("]") else len(labels.distinct())
