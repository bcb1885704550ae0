"""One or more files of the same columns, read as one table."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, count, groupby
from typing import Any

import duckdb

from fourfold.base.errors import InputError
from fourfold.base.notes import Note, unspoken
from fourfold.base.text import quotes
from fourfold.sources.files.finding import too_long
from fourfold.sources.files.limits import MOST_COLUMNS, MOST_JSON_RECORD_BYTES
from fourfold.sources.files.part import BlankRow, Field, Part
from fourfold.sources.files.sql import literal, literals, path_list
from fourfold.sources.files.table import Column, FileTable, name_key
from fourfold.sources.files.workspace import Workspace
from fourfold.sources.source import SAMPLE_ROWS

# The first rows of a very wide table are cut down to about this many values, in queries of so many columns.
HEAD_VALUES, MOST_AT_ONCE = 100_000, 1000
_table_numbers = count()


class Stack(FileTable):
    def __init__(self, name: str, parts: list[Part], na: Sequence[str], workspace: Workspace) -> None:
        self._parts = parts
        self._fields = [_fields(part) for part in parts]
        if len(self._fields[0]) > MOST_COLUMNS:
            raise InputError(
                f"{name} has {len(self._fields[0]):,} columns; the limit is {MOST_COLUMNS:,}."
                " Save only those that you need, or a row's scores as one list."
            )
        # For each part, where it has each of the first part's columns.
        self._orders = [self._order(index) for index in range(len(parts))]
        number = next(_table_numbers)
        is_json = any(part.scan.function.startswith("read_json") for part in parts)
        columns = [
            Column(field.name.strip(), f"t{number}_{place}_", self._shared_type(place), is_json)
            for place, field in enumerate(self._fields[0])
        ]
        super().__init__(name, columns, na, workspace)
        self._places = {column: place for place, column in enumerate(columns)}
        self._firsts: dict[Column, list[Any]] = {}
        runs = groupby(range(len(parts)), lambda index: (parts[index].scan, tuple(parts[index].source.keys)))
        self._scans = [self._select(list(run)) for _, run in runs]
        self.sql, self.is_in_order = " UNION ALL ".join(self._scans), len(self._scans) == 1

    def numbered(self, number: str) -> str:
        return " UNION ALL ".join(
            f"SELECT *, row_number() OVER () - 1 + {start} AS {number} FROM ({scan})"
            for scan, start in zip(self._scans, self._starts, strict=True)
        )

    def counted(self, number: str) -> str | None:
        part, *others = self._parts
        if others or part.source.keys or not (scan := part.write_counted(path := self.workspace.new_path())):
            return None
        lines, *cells = scan.fields
        selected = ", ".join(f"{cell.sql} AS {own.sql}" for cell, own in zip(cells, self.fields, strict=True))
        call = f"{scan.function}({path_list([path])}, {scan.options}, hive_partitioning = false)"
        return f"SELECT {selected}, {lines.sql}::BIGINT AS {number} FROM {call}"

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *accumulate(self.values(f"SELECT count(*) FROM ({scan})")[0] for scan in self._scans[:-1])]

    def _order(self, index: int) -> list[int]:
        wanted, found = (_keys(self._fields[part]) for part in (0, index))
        if wanted.keys() != found.keys():
            first, other = self._parts[0].source.name, self._parts[index].source.name
            extra = [self._fields[index][found[key]].name or key[0] for key in found if key not in wanted]
            lacking = [self._fields[0][wanted[key]].name or key[0] for key in wanted if key not in found]
            differences = [
                f"{verb} {quotes(names)}" for verb, names in (("lacks", lacking), ("adds", extra)) if names
            ]
            raise InputError(
                f"{other} does not have the columns of {first}: it {' and '.join(differences)}. "
                "Give every file the same columns, or evaluate each on its own."
            )
        return [found[key] for key in wanted]

    def _shared_type(self, place: int) -> str:
        """Parts may differ: a column of whole numbers in one can hold fractions or text in the next."""
        types = {fields[order[place]].type for fields, order in zip(self._fields, self._orders, strict=True)}
        if len(types) == 1:
            return types.pop()
        brackets = "[]" * all(kind.endswith("[]") for kind in types)
        items = {kind.removesuffix(brackets) for kind in types}
        if all("INT" in kind and kind != "INTERVAL" and "[" not in kind for kind in items):
            return "HUGEINT" + brackets if "UBIGINT" in items else "BIGINT" + brackets
        return ("DOUBLE" if items <= {"FLOAT", "DOUBLE", "INTEGER", "BIGINT"} else "VARCHAR") + brackets

    def _select(self, run: list[int]) -> str:
        """One scan of neighbouring parts that are written alike."""
        parts = [self._parts[index] for index in run]
        scan = parts[0].scan
        selected = []
        for column, place in zip(self.fields, self._orders[run[0]], strict=True):
            field = self._fields[run[0]][place]
            sql = field.sql
            if place >= len(scan.fields):
                keys = [part.source.keys[field.name] for part in parts]
                sql = (
                    f"[{literals(keys)}][file_index::BIGINT + 1]" if len(set(keys)) > 1 else literal(keys[0])
                )
            if field.type != column.type:
                sql = f"CAST({sql} AS {column.type})"
            selected.append(f"{sql} AS {column.sql}")
        arguments = f"{path_list(part.path for part in parts)}, {scan.options}, hive_partitioning = false"
        return f"SELECT {', '.join(selected)} FROM {scan.function}({arguments}){scan.alias}"

    def first_values(self, column: Column) -> list[Any]:
        values: list[Any] = []
        for part, order in zip(self._parts, self._orders, strict=True):
            place = order[self._places[column]]
            if part.head is None or place >= len(part.scan.fields):
                return self._queried(column)
            values += [cells[place] or None for cells in part.head]
            if len(values) >= SAMPLE_ROWS or len(part.head) != part.expected_rows:
                break
        return values[:SAMPLE_ROWS]

    def _queried(self, column: Column) -> list[Any]:
        """Each query costs as much as the table is wide, so each takes as many columns as all before it."""
        if column not in self._firsts:
            following = self.fields[self._places[column] :][: min(len(self._firsts) + 1, MOST_AT_ONCE)]
            batch = [other for other in following if other.type == column.type]
            # Python would widen a FLOAT, and so spell 0.1 as 0.10000000149011612.
            cast = "::VARCHAR::DOUBLE" * (column.type == "FLOAT")
            most = max(SAMPLE_ROWS // 10, min(SAMPLE_ROWS, HEAD_VALUES // len(self.fields)))
            query = f"SELECT {', '.join(other.sql + cast for other in batch)} FROM ({self.sql}) LIMIT {most}"
            with self.reading():
                rows = self.connection.execute(query).fetchall()
            for place, other in enumerate(batch):
                self._firsts[other] = [None if row[place] == "" else row[place] for row in rows]
        return self._firsts[column]

    def facts(self, column: Column) -> dict[str, Any]:
        if any(part.scan.function != "read_parquet" for part in self._parts):
            place = self._places[column]
            kinds = {
                part.type_of(fields[order[place]].name)
                for part, fields, order in zip(self._parts, self._fields, self._orders, strict=True)
            }
            return {"type": kinds.pop()} if len(kinds) == 1 and None not in kinds else {}
        return {"type": "text" if column.type.startswith("VARCHAR") else "number"}

    def _rows_in(self, index: int) -> int:
        return int(self.values(f"SELECT count(*) FROM ({self._select([index])})")[0])

    def blank_rows(self) -> list[BlankRow]:
        blanks = [part.blank_rows() for part in self._parts]
        starts = accumulate(map(self._rows_in, range(len(blanks))), initial=0) if any(blanks) else ()
        return [
            BlankRow(start + above, place)
            for start, found in zip(starts, blanks, strict=False)
            for above, place in found
        ]

    def place(self, index: int, condition_sql: str = "") -> str:
        for number, part in enumerate(self._parts):
            if part is self._parts[-1] or index < (rows := self._rows_in(number)):
                break
            index -= rows
        return f"{part.source.name}, {part.locate(index)}"

    def check(self, error: duckdb.Error) -> None:
        if "maximum_object_size" in str(error):
            raise too_long(self.name, MOST_JSON_RECORD_BYTES) from error
        for part in sorted(self._parts, key=lambda part: str(part.path) not in str(error)):
            part.check()

    def notes(self, rows: int) -> list[Note]:
        notes = [note for part in self._parts for note in part.notes]
        expected = [part.expected_rows for part in self._parts]
        if None in expected or sum(filter(None, expected)) != rows:
            notes += next(filter(None, (part.late_notes() for part in self._parts)), [])
        # A thousand parts with the same flaw need one note.
        first: dict[str, Note] = {}
        for note in notes:
            first.setdefault(note.code, note)
        more = {code: sum(note.code == code for note in notes) - 1 for code in first}
        return [
            Note(code, unspoken(note) + f" Likewise in {more[code]:,} more of the files." * bool(more[code]))
            for code, note in first.items()
        ]


def _fields(part: Part) -> list[Field]:
    """A part's own columns, then those of its hive folders."""
    own = {name_key(field.name) for field in part.scan.fields}
    return [*part.scan.fields, *(Field(key, "") for key in part.source.keys if name_key(key) not in own)]


def _keys(fields: list[Field]) -> dict[tuple[str, int], int]:
    """Each column's place, by its name and by which of that name it is."""
    seen: dict[str, int] = {}
    places = {}
    alike = Counter(name_key(field.name) for field in fields)
    for place, field in enumerate(fields):
        # Where names differ only in case, the case tells them apart.
        key = (
            name_key(field.name) if alike[name_key(field.name)] == 1 else field.name.strip()
        ) or "(no name)"
        seen[key] = seen.get(key, 0) + 1
        places[key, seen[key]] = place
    return places
