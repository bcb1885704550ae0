"""Two tables side by side, matched by an id or by row."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from typing import Any

import duckdb

from fourfold.base.errors import InputError
from fourfold.base.kinds import as_list
from fourfold.base.notes import Note
from fourfold.base.text import plural, quote, quotes
from fourfold.options import Options
from fourfold.sources.files.part import BlankRow
from fourfold.sources.files.table import Column, FileTable, name_key
from fourfold.sources.names import WORD_COLUMNS
from fourfold.sources.source import SAMPLE_ROWS

EXAMPLES = 3
ID_NAME = re.compile(
    r"(?i:(.*[\W_])?(u*id|guid|key|idx|index)|file(_?name)?|(.*_)?path|image|name)|.*[a-z]I[dD]"
)
_join_numbers = count()


class RepeatedIds(InputError):
    """A file has several rows with one id, where it may have only one."""


class UnmatchedIds(InputError):
    """A file lacks some ids of the other."""


def join(
    left: FileTable,
    right: FileTable,
    id: str | Sequence[str] | None,
    *,
    prefixes: tuple[str, str],
    drop_unmatched: bool,
    is_long: bool = False,
    is_partial: bool = False,
) -> FileTable:
    """Give each row of `left` the columns of its row in `right`.

    A long `left` may repeat its ids. A partial `right` may lack some, whose columns are then empty.
    """
    return _Join(left, right, as_list(id) or None, prefixes, drop_unmatched, is_long, is_partial)


class _Join(FileTable):
    def __init__(
        self,
        left: FileTable,
        right: FileTable,
        id: Sequence[str] | None,
        prefixes: tuple[str, str],
        drop: bool,
        is_long: bool,
        is_partial: bool,
    ) -> None:
        self._sides, self._is_partial = (left, right), is_partial
        self._owners: dict[Column, tuple[FileTable, Column]] = {}
        number = next(_join_numbers)
        self._indexes = (f"j{number}_left", f"j{number}_right")
        selected: list[str] = []
        for side, prefix in zip(self._sides, prefixes, strict=True):
            for name, column in zip(side.columns, side.fields, strict=True):
                # A table may be joined to itself.
                alias = f"j{number}_{len(selected)}_"
                self._owners[replace(column, name=prefix + name, sql=alias)] = (side, column)
                selected.append(f"{'l' if len(selected) < len(left.fields) else 'r'}.{column.sql} AS {alias}")
        super().__init__(left.name, list(self._owners), left.na, left.workspace)
        self._notes: list[Note] = []
        self._by_row = id is None
        if id is None:
            self._rows = (left.count(), right.count())
            self._blanks = (left.blank_rows(), right.blank_rows())
            self._check_blanks()
            self._check_lengths()
        self._selected = ", ".join(selected)
        first, second = (side.numbered(index) for side, index in zip(self._sides, self._indexes, strict=True))
        self.is_in_order = id is None and left.is_in_order and right.is_in_order
        if self.is_in_order:
            # Equal numbers arrive together, which spares a hash table. That they do is checked for every row.
            same = " = ".join(self._indexes)
            check = f"CASE WHEN {same} THEN true ELSE error('the rows are out of order; join them by id') END"
            self._pairs = f"({first}) l POSITIONAL JOIN ({second}) r WHERE {check}"
        else:
            keys = self._indexes if id is None else self._match_ids(id, drop, is_long)
            first, second = (
                f"SELECT *, {key} AS key FROM ({rows})"
                for key, rows in zip(keys, (first, second), strict=True)
            )
            self._pairs = f"({first}) l {'LEFT' * is_partial} JOIN ({second}) r USING (key)"
        self.sql = f"SELECT {self._selected} FROM {self._pairs}"
        if id is None:
            self._notes += self._unlike_ids() or self._unlike_words()

    def numbered(self, number: str) -> str:
        own = self._indexes[0]
        index = own if self._by_row else f"row_number() OVER (ORDER BY {own}) - 1"
        return f"SELECT {self._selected}, {index} AS {number} FROM {self._pairs}"

    def blank_rows(self) -> list[BlankRow]:
        # A side without any shows that those of the other side stand for no row.
        return min(self._blanks, key=len)

    def _check_blanks(self) -> None:
        """A blank row may be a gap or a row of missing values, and the rows below it pair up otherwise."""
        left, right = (
            [blank for blank in blanks if blank.rows_above < rows]
            for blanks, rows in zip(self._blanks, self._rows, strict=True)
        )
        if [blank.rows_above for blank in left] == [blank.rows_above for blank in right]:
            return
        if all(self._blanks) or self._rows[0] != self._rows[1]:
            names = " and ".join(side.name for side in self._sides)
            lengths = f" Without blank rows they have {self._rows[0]:,} and {self._rows[1]:,} rows."
            raise InputError(
                f"{min(left + right).place} is blank, and may be a gap or a row of missing values, so {names}"
                f" cannot be matched by row.{lengths * (self._rows[0] != self._rows[1])} Name a column of ids"
                f" with {Options.id}, or delete each gap, and each row of missing values from both files."
            )

    def _check_lengths(self) -> None:
        left, right = self._sides
        if self._rows[0] != self._rows[1]:
            hint = f" If a file has no header, add one or give {Options.header}."
            hint *= abs(self._rows[0] - self._rows[1]) == 1
            raise InputError(
                f"{left.name} has {plural(self._rows[0], 'row')} but {right.name} has {self._rows[1]:,}, "
                f"so they cannot be matched by row.{hint} Name a column of ids with {Options.id}."
            )

    def _unlike_ids(self) -> list[Note]:
        """A doubt, where both sides seem to have ids and those of the first pairs differ."""
        left, right = self._sides
        others = {name_key(name): name for name in right.columns}
        for name in left.columns:
            if not ID_NAME.fullmatch(name) or name_key(name) not in others:
                continue
            keys = f"[{_key_sql(left, name, 'l.')}, {_key_sql(right, others[name_key(name)], 'r.')}]"
            pairs = self.values(f"SELECT {keys} FROM {self._pairs} LIMIT {SAMPLE_ROWS}")
            # A column such as class_id or run_id repeats a few values.
            are_ids = all(2 * len(set(side)) > len(pairs) for side in zip(*pairs, strict=True))
            if are_ids and (unlike := next((pair for pair in pairs if pair[0] != pair[1]), None)):
                first, second = (quote(key or "") for key in unlike)
                message = (
                    f"Rows were matched in order, but column {quote(name)} holds {first} in {left.name} where"
                    f" {right.name} has {second}. To match rows by it, give {Options.id(name)}."
                )
                return [Note("ids-differ", message)]
        return []

    def _unlike_words(self) -> list[Note]:
        """A doubt, where both sides hold sentences and some are not the same."""
        words = [
            [each.sql for each in side.fields if each.name in WORD_COLUMNS and each.type == "VARCHAR[]"]
            for side in self._sides
        ]
        if not all(words):
            return []
        unlike = f"FILTER (l.{words[0][0]} != r.{words[1][0]})"
        summary = f"[count(*) {unlike}, min({self._indexes[0]}) {unlike}]"
        count, first = self.values(f"SELECT {summary} FROM {self._pairs}")[0]
        if not count:
            return []
        left, right = (side.place(first) for side in self._sides)
        message = (
            f"Sentences were matched in order, but the words differ in {count:,} of them, first at {left} and"
            f" {right}. Unless they are only spelt differently, put both files in the same order."
        )
        return [Note("ids-differ", message)]

    def _match_ids(self, id: Sequence[str], drop: bool, is_long: bool) -> list[str]:
        """Check that ids pair the rows off, in one pass where they do. Gives each side's key as SQL."""
        keys = [_whole_key_sql(side, id) for side in self._sides]
        both = " UNION ALL ".join(
            f"SELECT {key} AS key, {place} AS side FROM ({side.sql})"
            for place, (side, key) in enumerate(zip(self._sides, keys, strict=True))
        )
        counts = f"SELECT key, count(*) - sum(side) AS n0, sum(side) AS n1 FROM ({both}) GROUP BY key"
        faults = ("n{0} > 0 AND key IS NULL", "n{0} > 1", "n{0} > 0 AND n{1} = 0")
        summaries = [
            f"[sum(n{side}), sum(n{side}) FILTER (key IS NULL), "
            + ", ".join(f"count(*) FILTER ({fault.format(side, 1 - side)})" for fault in faults[1:])
            + f", count(*) FILTER (n{side} > 0)]"
            for side in (0, 1)
        ]
        found = self.values(f"SELECT [{', '.join(summaries)}] FROM ({counts})")[0]
        self._rows = (found[0][0] or 0, found[1][0] or 0)

        def examples(fault: int, side: int) -> str:
            condition = faults[fault].format(side, 1 - side)
            query = f"SELECT key FROM ({counts}) WHERE {condition} ORDER BY length(key), key LIMIT {EXAMPLES}"
            return quotes(self.values(query))

        unmatched = []
        for place, (side, (_, empty, repeated, alone, _)) in enumerate(zip(self._sides, found, strict=True)):
            if empty:
                names = " or ".join(map(quote, id))
                raise InputError(
                    f"{side.first_place(f'{keys[place]} IS NULL')}: column {names} is empty "
                    f"({plural(empty, 'row')} in all)."
                    f" Give every row an id, or leave out {Options.id} to match by row."
                )
            if repeated and (place or not is_long):
                columns = f"column {quote(id[0])} has" if len(id) == 1 else f"columns {quotes(id)} have"
                raise RepeatedIds(
                    f"{side.name}: {columns} {plural(repeated, 'id')} on more than one row, such as"
                    f" {examples(1, place)}. Keep one row for each id, give more columns as {Options.id}, or"
                    f" for several trainings give {Options.run}."
                )
            if alone and (place or not self._is_partial):
                other = self._sides[1 - place].name
                unmatched.append(
                    f"{other} lacks {plural(alone, 'id')} of {side.name}, such as {examples(2, place)}"
                )
        if unmatched:
            message = "; ".join(unmatched)
            if found[0][3] == found[0][4]:
                raise InputError(
                    f"No id is in both files: {message}. Name the column that both share with {Options.id}."
                )
            if not drop:
                mend = f"Leave those rows out with {Options.missing('drop')}."
                if not found[1][3]:
                    mend += f" If they only lack a true label, {Options.missing('unlabelled')} keeps them."
                raise UnmatchedIds(f"{message}. {mend}")
            self._notes.append(Note("unmatched-ids", f"{message}. Those rows were left out."))
        return keys

    def id_column(self, name: str) -> Column:
        own = self._sides[0].id_column(name)
        return next(column for column, (_, source) in self._owners.items() if source is own)

    def first_values(self, column: Column) -> list[Any]:
        side, own = self._owners[column]
        return side.first_values(own)[:SAMPLE_ROWS]

    def facts(self, column: Column) -> dict[str, Any]:
        side, own = self._owners[column]
        return side.facts(own)

    def own_name(self, column: Column) -> str:
        side, own = self._owners[column]
        return side.own_name(own)

    def place(self, index: int, condition_sql: str = "") -> str:
        named = [column for column in self.fields if column.sql in condition_sql]
        side = int(bool(named) and self.fields.index(named[0]) >= len(self._sides[0].fields))
        if not self._by_row:
            in_order = f"SELECT {self._indexes[side]} FROM {self._pairs} ORDER BY {self._indexes[0]}"
            index = self.values(f"{in_order} LIMIT 1 OFFSET {index}")[0]
            if index is None:
                # The row is one that a partial side lacks.
                return self._sides[side].name
        return self._sides[side].place(index, " ".join(self._owners[column][1].sql for column in named))

    def check(self, error: duckdb.Error) -> None:
        for side in self._sides:
            side.check(error)

    def notes(self, rows: int) -> list[Note]:
        own = (note for side, size in zip(self._sides, self._rows, strict=True) for note in side.notes(size))
        return list(dict.fromkeys([*own, *self._notes]))


def _whole_key_sql(table: FileTable, id: Sequence[str]) -> str:
    """Null if any part is. Commas within a part are doubled, so that no two ids run together."""
    parts = [_key_sql(table, name) for name in id]
    return " || ', ' || ".join(f"replace({part}, ',', ',,')" for part in parts) if len(id) > 1 else parts[0]


def _key_sql(table: FileTable, id: str, side: str = "") -> str:
    """An id as text in which 7, "7" and 7.0 are alike but 007 is not."""
    text = f"trim(CAST({side}{table.id_column(id).sql} AS VARCHAR))"
    whole = rf"regexp_replace({text}, '^(-?(0|[1-9][0-9]*))\.0+$', '\1')"
    return f"nullif(nfc_normalize(CASE WHEN contains({text}, '.0') THEN {whole} ELSE {text} END), '')"
