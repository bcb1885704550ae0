"""A table that stays in its files: its columns as SQL, and its faults as messages."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import duckdb

from fourfold.base.errors import InputError
from fourfold.base.notes import Note
from fourfold.base.spelling import codes_among
from fourfold.base.text import listing, printable, quote, quotes
from fourfold.options import Options
from fourfold.sources.files import cells
from fourfold.sources.files.part import BlankRow
from fourfold.sources.files.sql import is_among, literal
from fourfold.sources.files.workspace import Workspace, reason
from fourfold.sources.source import SAMPLE_ROWS

NUMERIC = re.compile(r"U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?|FLOAT|DOUBLE|BOOLEAN|DECIMAL.*")
BAD_CELL = re.compile(r"fourfold bad (number|list) in (\w+)")


def name_key(name: str) -> str:
    return "".join(name.split()).casefold()


@dataclass(frozen=True, eq=False)
class Column:
    # As written in the file: perhaps empty or repeated.
    name: str
    # Its name in SQL, unique among all open tables so that joins need no renaming.
    sql: str
    type: str = "VARCHAR"
    # Then its text is DuckDB's own spelling of any list, which has no spaces between the items.
    is_json: bool = False


class FileTable(ABC):
    """Rows of one or more files as a DuckDB query. Temporary files live as long as the table."""

    name: str
    # A SELECT of every data row.
    sql: str
    # Whether it gives them in file order. The parts of a union and the rows of a hash join come in any.
    is_in_order: bool

    def __init__(self, name: str, columns: Sequence[Column], na: Sequence[str], workspace: Workspace) -> None:
        self.name, self.na, self.workspace = name, na, workspace
        repeats = Counter(column.name for column in columns)
        self.columns = [
            f"#{place}" if not column.name else column.name + f" (#{place})" * (repeats[column.name] > 1)
            for place, column in enumerate(columns, 1)
        ]
        self.fields = list(columns)
        self._by_name = dict(zip(self.columns, columns, strict=True))
        self._samples: dict[Column, list[Any]] = {}
        self._list_samples: dict[Column, list[Any]] = {}
        self._are_lists: dict[Column, bool] = {}

    @property
    def connection(self) -> duckdb.DuckDBPyConnection:
        return self.workspace.connection

    @property
    def ordered(self) -> str:
        """`sql` in file order."""
        return (
            self.sql
            if self.is_in_order
            else f"SELECT * EXCLUDE (nth) FROM ({self.numbered('nth')}) ORDER BY nth"
        )

    @property
    def _first_only(self) -> str:
        return "LIMIT 1" if self.is_in_order else "ORDER BY nth LIMIT 1"

    @abstractmethod
    def notes(self, rows: int) -> list[Note]:
        """What was left out or chosen, given the number of rows that `sql` gave."""

    @abstractmethod
    def blank_rows(self) -> list[BlankRow]:
        """The rows of empty cells, which were skipped."""

    @abstractmethod
    def place(self, index: int, condition_sql: str = "") -> str:
        """The file and line of the row with this index. A join names the file that the condition is about."""

    @abstractmethod
    def first_values(self, column: Column) -> list[Any]:
        """A column's first cells, before lists are parsed."""

    @abstractmethod
    def check(self, error: duckdb.Error) -> None:
        """Raise InputError at the fault that made DuckDB give up, if it can be found."""

    def column(self, name: str) -> Column:
        """The column with this name, ignoring case and spaces, or at this position ("#3")."""
        if name in self._by_name:
            return self._by_name[name]
        if re.fullmatch(r"#[0-9]{1,9}", name) and 1 <= int(name[1:]) <= len(self.fields):
            return self.fields[int(name[1:]) - 1]
        key = name_key(name)
        places = [
            place for place, column in enumerate(self.fields, 1) if key and name_key(column.name) == key
        ]
        if not places:
            raise InputError(
                f"{self.name} has no column {quote(name)}. It has {quotes(self.columns, 12)}."
                " Name one of those."
            )
        if len(places) > 1:
            raise InputError(
                f"{self.name} has {len(places)} columns named {quote(name)}: "
                f"{listing(f'#{place}' for place in places)}. Ask for one by position, as in '#{places[0]}'."
            )
        return self.fields[places[0] - 1]

    @abstractmethod
    def facts(self, column: Column) -> dict[str, Any]:
        """Whether the column held text or numbers, if its files say."""

    def id_column(self, name: str) -> Column:
        """The column of ids. A join has it under the name that it had in the first table."""
        return self.column(name)

    def is_list(self, column: str) -> bool:
        found = self.column(column)
        if found not in self._are_lists:
            self._are_lists[found] = self._looks_like_lists(found) and not self._are_intervals([found])
        return self._are_lists[found]

    def settle_lists(self, labels: Sequence[str], numbers: Sequence[str]) -> None:
        """[0, 10] is a class in every column of labels or in none, and among numbers always a list."""
        fields = [*map(self.column, labels)]
        for column in fields:
            if column.type == "VARCHAR" and (text := cells.other_collection(self._head(column))):
                place = self.first_place(f"contains({column.sql}, {literal(text)})")
                raise InputError(
                    f"{place}: column {quote(self.own_name(column))} holds {quote(text)}, which is a printed"
                    f" set, tuple or tensor. {cells.AS_LISTS}"
                )
        listed = [column for column in fields if self._looks_like_lists(column)]
        self._are_lists |= dict.fromkeys(listed, bool(listed) and not self._are_intervals(fields))
        self._are_lists |= {column: self._looks_like_lists(column) for column in map(self.column, numbers)}

    def keep_other_text(self) -> None:
        """Text columns that were not settled to be lists stay as they are written."""
        for column in self.fields:
            self._are_lists.setdefault(column, column.type.endswith("]"))

    def _looks_like_lists(self, column: Column) -> bool:
        return column.type.endswith("]") or (column.type == "VARCHAR" and cells.are_lists(self._head(column)))

    def _are_intervals(self, columns: Sequence[Column]) -> bool:
        if any(column.type.endswith("]") for column in columns):
            return False
        in_json = (str(value) for column in columns if column.is_json for value in self._head(column))
        if any(re.fullmatch(r"\[\S*\]", text) for text in in_json):
            return False
        return cells.are_intervals(value for column in columns for value in self._head(column))

    def label_sql(self, column: str, *, keep_empty: bool = False) -> str:
        found = self.column(column)
        if found.type == "BOOLEAN[][]":
            return found.sql
        if found.type.endswith("]"):
            return f"CAST({found.sql} AS VARCHAR{'[]' * found.type.count('[]')})"
        if self.is_list(column):
            return cells.list_from_text(found.sql, _failure("list", found))
        return found.sql if keep_empty or found.type != "VARCHAR" else f"nullif({found.sql}, '')"

    def number_sql(self, column: str, otherwise: str | None = None) -> str:
        """A cell that is no number is an error, unless it may be read as `otherwise`."""
        found = self.column(column)
        if not self.is_list(column):
            return self._number(found, found.sql, otherwise or _failure("number", found))
        items = found.sql if found.type.endswith("]") else self.label_sql(column)
        items = _flat(items, found)
        return (
            f"list_transform({items}, lambda item: {self._number(found, 'item', _failure('number', found))})"
        )

    def _number(self, column: Column, cell: str, otherwise: str) -> str:
        if NUMERIC.fullmatch(column.type.rstrip("[]")):
            number = f"CAST({cell} AS DOUBLE)"
            number = f"CASE WHEN NOT isnan({number}) THEN {number} END"
        else:
            style = cells.NumberStyle.of(self._head(column), len(self.fields))
            number = cells.number_from_text(f"CAST({cell} AS VARCHAR)", style, self.na, otherwise)
        if codes := codes_among(self.na):
            return f"CASE WHEN NOT {is_among(number, map(repr, codes), 'DOUBLE')} THEN {number} END"
        return number

    def sample(self, column: str) -> list[object]:
        """The first values of `label_sql`, with nested lists made flat."""
        found = self.column(column)
        if not self.is_list(column):
            return self._head(found)
        if found not in self._list_samples:
            first = f"SELECT {found.sql} FROM ({self.sql}) LIMIT {SAMPLE_ROWS}"
            labels = _flat(self.label_sql(column), found)
            self._list_samples[found] = self.values(f"SELECT {labels} FROM ({first})")
        return self._list_samples[found]

    def _head(self, column: Column) -> list[Any]:
        if column not in self._samples:
            self._samples[column] = self.first_values(column)
        return self._samples[column]

    def values(self, query: str) -> list[Any]:
        """The first column of a query's result."""
        with self.reading():
            return [row[0] for row in self.connection.execute(query).fetchall()]

    def count(self) -> int:
        return int(self.values(f"SELECT count(*) FROM ({self.sql})")[0])

    @abstractmethod
    def numbered(self, number: str) -> str:
        """`sql` with each row's index in one more column."""

    def counted(self, number: str) -> str | None:
        """`sql` with equal rows once and their count in one more column, where that is quick to have."""
        return None

    def first_place(self, condition_sql: str) -> str:
        """The file and line of the first row where the condition holds."""
        found = self.values(
            f"SELECT nth FROM ({self.numbered('nth')}) WHERE {condition_sql} {self._first_only}"
        )
        return self.place(found[0], condition_sql) if found else self.name

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Turn DuckDB's errors into ones that name the place, the cause and the mend."""
        try:
            yield
        except duckdb.InterruptException:
            raise KeyboardInterrupt from None
        except RuntimeError as error:
            if "interrupted" in str(error).lower():
                raise KeyboardInterrupt from None
            raise
        except (duckdb.BinderException, duckdb.ParserException, duckdb.CatalogException):
            # These are faults of the query, not of the file.
            raise
        except duckdb.Error as error:
            bad = BAD_CELL.match(reason(error))
            for name, column in self._by_name.items():
                if bad and column.sql == bad[2]:
                    raise self._bad_cell(name, bad[1]) from None
            self.check(error)
            raise InputError(
                f"{self.name} cannot be read: {printable(reason(error))}. Mend that, or write the file again."
            ) from error

    def _bad_cell(self, name: str, kind: str) -> InputError:
        column = self.column(name)
        # No cell is read as NaN, so NaN can stand for one that cannot be read.
        nan = "'nan'::DOUBLE"
        value = f"CASE WHEN isnan({self._number(column, column.sql, nan)}) THEN {column.sql} END"
        if kind == "list":
            unread = f"{cells.list_from_text(column.sql, 'NULL')} IS NULL AND trim({column.sql}) <> ''"
            value = f"CASE WHEN {unread} THEN {column.sql} END"
        elif self.is_list(name):
            items = column.sql if column.type.endswith("]") else cells.list_from_text(column.sql, "NULL")
            value = f"list_filter({items}, lambda item: isnan({self._number(column, 'item', nan)}))[1]"
        found = f"SELECT nth, CAST({value} AS VARCHAR) AS bad FROM ({self.numbered('nth')})"
        index, text = self.values(f"SELECT (nth, bad) FROM ({found}) WHERE bad NOT NULL {self._first_only}")[
            0
        ]
        cause = f"which is not a number. For class labels use {Options.predicted}."
        if kind == "list":
            cause = f"which is not a whole list. {cells.AS_LISTS}"
        elif re.fullmatch(f"{cells.ONE_COMMA}|{cells.ONE_POINT}", text.strip(cells.SPACES + "%")):
            cause = "where the mark may set off decimals or thousands. Write it as 1.234 or 1234 throughout."
        shown = self.own_name(column)
        return InputError(
            f"{self.place(index, column.sql)}: column {quote(shown)} holds {quote(text)}, {cause}"
        )

    def own_name(self, column: Column) -> str:
        """What the column is called in its own file."""
        return self.columns[self.fields.index(column)]


def _flat(items: str, column: Column) -> str:
    depth = column.type.count("[]") - 1
    return "flatten(" * depth + f"({items})" + ")" * depth


def _failure(kind: str, column: Column) -> str:
    return f"error({literal(f'fourfold bad {kind} in {column.sql}')})"
