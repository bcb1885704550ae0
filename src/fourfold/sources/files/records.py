"""JSON Lines and JSON arrays. Every field is read as text, since one field may mix numbers and strings."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import islice
from typing import Any

from fourfold.base.errors import InputError
from fourfold.base.notes import Note
from fourfold.base.text import quote, quotes
from fourfold.options import Options
from fourfold.sources.files.finding import LocalFile
from fourfold.sources.files.json_values import json_values, too_deep
from fourfold.sources.files.limits import MOST_JSON_DEPTH, IsKnown
from fourfold.sources.files.part import Field, Part, Scan, asked_columns
from fourfold.sources.files.sql import identifier, literal
from fourfold.sources.files.workspace import Workspace
from fourfold.sources.source import SAMPLE_ROWS

Keys = tuple[str, ...]
# Keys are taken from the first records, up to about this many fields.
HEAD_FIELDS = 200_000
TYPED_RECORDS = 100
LISTS_ON_LINES = re.compile(rb"\s*\[.*\][ \t]*\r?\n\s*\[")


def open_json(source: LocalFile, options: Options, is_known: IsKnown, workspace: Workspace) -> Part:
    start = source.start(1 << 20).removeprefix(b"\xef\xbb\xbf")
    in_array = start.lstrip().startswith(b"[") and not LISTS_ON_LINES.match(start)
    head = [value for _, value in islice(json_values(source, in_array), 2)]
    if not head:
        raise _no_records(source)
    is_lines = re.search(r"\.(jsonl|ndjson)(\.\w+)?$", source.name, re.IGNORECASE)
    if len(head) == 1 and isinstance(head[0], dict) and not in_array and not is_lines:
        return _open_document(source, head[0], options, is_known, workspace)
    return _open_records(source, in_array, options)


def _no_records(source: LocalFile) -> InputError:
    return InputError(f"{source.name} holds no records. Write the data to it, or name another file.")


def _open_records(source: LocalFile, in_array: bool, options: Options) -> Part:
    paths: dict[Keys, None] = {}
    positions: dict[Keys, None] = {}
    asked = asked_columns(options)
    lines, fields, are_objects = [], 0, True
    for line, value in islice(json_values(source, in_array), SAMPLE_ROWS):
        found = list(_leaves(value, (), f"{source.name}, line {line:,}"))
        paths.update(dict.fromkeys(found))
        positions.update(dict.fromkeys(path for name in asked for path, _ in _at(value, name)))
        are_objects = are_objects and (value is None or isinstance(value, dict))
        lines.append(line)
        if (fields := fields + len(found)) > HEAD_FIELDS:
            break
    # A field that is null in one record and an object in the next is not a column itself.
    parents = {path[:depth] for path in paths for depth in range(len(path))}
    leaves = [path for path in paths if path not in parents]
    leaves += [path for path in positions if path not in paths and path not in parents]
    layout = "array" if in_array else "newline_delimited" if _one_a_line(source, lines) else "unstructured"

    def check() -> None:
        for line, value in json_values(source, in_array):
            if parents and value is not None and not isinstance(value, dict):
                raise InputError(
                    f"{source.name}, line {line:,}: the record is not an object like the others."
                    " Mend or remove it."
                )

    def locate(index: int) -> str:
        line = next(islice(json_values(source, in_array), index, None))[0]
        return f"line {line:,}" if layout == "newline_delimited" else f"line {line:,} (record {index + 1:,})"

    @cache
    def type_of(name: str) -> str | None:
        records = islice(json_values(source, in_array), min(len(lines), TYPED_RECORDS))
        values = [
            found for _, record in records for _, found in (_at(record, name) if name else [((), record)])
        ]
        items = [item for value in values for item in (value if isinstance(value, list) else [value])]
        kinds = {"text" if isinstance(item, str) else "number" for item in items if item not in (None, "")}
        return kinds.pop() if len(kinds) == 1 else None

    # DuckDB does not notice an array that was cut off after a comma.
    if (parents and not are_objects) or (in_array and not source.end(4096).rstrip().endswith(b"]")):
        check()
    return Part(source, source.path, _scan(leaves, layout), locate, check, type_of=type_of)


def _leaves(value: Any, path: Keys, place: str) -> Iterator[Keys]:
    if len(path) > MOST_JSON_DEPTH:
        raise too_deep(place)
    if not isinstance(value, dict) or not value:
        yield path
        return
    for key, child in value.items():
        yield from _leaves(child, (*path, key), place)


def _at(value: Any, name: str, path: Keys = ()) -> Iterator[tuple[Keys, Any]]:
    """What a name such as choices.0.text leads to, and by which keys. A key may itself hold dots."""
    if len(path) > MOST_JSON_DEPTH:
        return
    first = name.partition(".")[0]
    children = value if isinstance(value, dict) else {}
    if isinstance(value, list) and re.fullmatch("0|[1-9][0-9]{0,8}", first) and int(first) < len(value):
        children = {first: value[int(first)]}
    for key, child in children.items():
        if name == key:
            yield (*path, key), child
        elif name.startswith(key + "."):
            yield from _at(child, name[len(key) + 1 :], (*path, key))


def _one_a_line(source: LocalFile, lines: list[int]) -> bool:
    """Whether the first records each fill one line, which lets DuckDB read in parallel."""
    with source.path.open("rb") as file:
        filled = [number for number, line in enumerate(islice(file, lines[-1]), 1) if line.strip()]
    return len(lines) > 1 and filled == lines


def _scan(leaves: list[Keys], layout: str) -> Scan:
    keys = list(dict.fromkeys(path[0] for path in leaves if path))
    # DuckDB's column names ignore case, so some keys can only be reached through the whole record.
    if (
        () in leaves
        or not keys
        or len({key.lower() for key in keys}) < len(keys)
        or not all(map(_is_plain, keys))
    ):
        fields = [Field(".".join(path), _extract("json", path)) for path in leaves]
        return Scan("read_json_objects", f"format = '{layout}', compression = 'uncompressed'", tuple(fields))
    nested = {path[0] for path in leaves if len(path) > 1}
    columns = ", ".join(f"{literal(key)}: '{'JSON' if key in nested else 'VARCHAR'}'" for key in keys)
    fields = [
        Field(".".join(path), _extract(key, path[1:]) if path[0] in nested else key)
        for path, key in ((path, identifier(path[0])) for path in leaves)
    ]
    options = f"format = '{layout}', compression = 'uncompressed', records = true, columns = {{{columns}}}"
    return Scan("read_json", options, tuple(fields))


def _is_plain(key: str) -> bool:
    return bool(key) and key.isprintable() and key.lower() != "file_index"


def _extract(json_sql: str, path: Keys) -> str:
    pointer = "".join("/" + key.replace("~", "~0").replace("/", "~1") for key in path)
    return f"json_extract_string({json_sql}, {literal(pointer or '$')})"


def _open_document(
    source: LocalFile, document: Any, options: Options, is_known: IsKnown, workspace: Workspace
) -> Part:
    """A file of one object holds its table inside, so its rows are written out as JSON Lines."""
    if options.table is not None:
        found = [value for _, value in _at(document, options.table) if isinstance(value, list | dict)]
        if not found:
            raise InputError(
                f"{source.name} has no table {quote(options.table)}. Its keys are {quotes(document)}."
                f" Name one with {Options.table}, or leave that out."
            )
        document = found[0]
    rows = document if isinstance(document, list) else _rows_inside(source.name, document, options, is_known)
    path = workspace.new_path()
    with path.open("w", encoding="ascii") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
    if not path.stat().st_size:
        raise _no_records(source)
    part = _open_records(replace(source, path=path), False, options)
    chosen = [key for key in document if document[key] is rows] if isinstance(document, dict) else []
    if chosen and (
        others := [key for key in document if key not in chosen and _is_table(key, document[key], is_known)]
    ):
        message = (
            f"{source.name}: the table {quote(chosen[0])} was read, but {quotes(others)} may hold another."
            f" Choose with {Options.table}."
        )
        part.notes.append(Note("tables-alike", message))
    return replace(part, locate=lambda index: f"record {index + 1:,}")


def _is_table(key: str, value: Any, is_known: IsKnown, depth: int = 0) -> bool:
    """Whether a value is, or holds, records with a usual column or a long list with a usual name."""
    if isinstance(value, dict):
        return depth < 3 and any(_is_table(*item, is_known, depth + 1) for item in value.items())
    if not isinstance(value, list) or not value:
        return False
    return any(map(is_known, value[0])) if isinstance(value[0], dict) else is_known(key) and key != "labels"


def _rows_inside(name: str, document: dict[str, Any], options: Options, is_known: IsKnown) -> list[Any]:
    lists = {key: value for key, value in document.items() if isinstance(value, list)}
    tables = [key for key, rows in lists.items() if rows and all(isinstance(row, dict) for row in rows)]
    if {"columns", "data"} <= lists.keys() and not tables:
        width = len(lists["columns"])
        if any(not isinstance(row, list) or len(row) != width for row in lists["data"]):
            raise InputError(
                f'{name}: a row of "data" does not have the {width:,} cells of "columns".'
                " Mend or remove the row."
            )
        return [dict(zip(map(str, lists["columns"]), row, strict=True)) for row in lists["data"]]
    if len(tables) > 1:
        first = f"{options.table}.{tables[0]}" if options.table else tables[0]
        raise InputError(
            f"{name} holds several tables: {quotes(tables)}. Choose one, as in {Options.table(first)}."
        )
    if tables:
        return lists[tables[0]]
    if lists:
        return _rows_of_lists(name, lists, is_known)
    if not document or not all(isinstance(value, dict) for value in document.values()):
        return [document]
    inner = list(dict.fromkeys(key for value in document.values() for key in value))
    if any(map(is_known, document)) or all(key.isdigit() for key in inner):
        # What pandas writes by default: each column maps the index to a value.
        return [{column: cells.get(key) for column, cells in document.items()} for key in inner]
    return [{"id": key, **record} for key, record in document.items()]


def _rows_of_lists(name: str, lists: dict[str, list[Any]], is_known: IsKnown) -> list[Any]:
    """Lists of other lengths, such as the names of the classes, are not columns."""
    longest = max(map(len, lists.values()))
    short = [key for key, values in lists.items() if len(values) < longest]
    if len(short) == len(lists) - 1 and any(map(is_known, short)):
        raise InputError(
            f"{name}: {quotes(short)} must have {longest:,} values, like the longest list."
            " Save lists of one length."
        )
    columns = {key: values for key, values in lists.items() if key not in short}
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
