"""NumPy's .npy and .npz. The arrays are copied to Parquet, so that they stack and join as any file does."""

import io
import math
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from itertools import permutations
from typing import IO, Any

import numpy as np
from duckdb import DuckDBPyConnection
from numpy.lib import format as npy

from fourfold.base.arrays import Array
from fourfold.base.errors import InputError
from fourfold.base.notes import Note
from fourfold.base.text import plural, printable, quote, quotes
from fourfold.options import Options
from fourfold.sources.files.finding import LocalFile
from fourfold.sources.files.limits import MOST_ARRAY_BYTES, MOST_ARRAY_VALUES, MOST_ARRAYS, IsKnown
from fourfold.sources.files.parquet import open_parquet
from fourfold.sources.files.part import Part, copied_part
from fourfold.sources.files.sql import literal
from fourfold.sources.files.workspace import Workspace, reason

HEADER_BYTES = 1 << 14
# DuckDB takes a matrix as separate columns, and is slow with many more than this.
WIDEST_PIECE = 256


class _Stored:
    """An array of which only the header has been read."""

    def __init__(self, name: str, opened: Callable[[], IO[bytes]], size: int) -> None:
        self.name, self._opened = name, opened
        with opened() as file:
            start = io.BytesIO(file.read(HEADER_BYTES))
        is_first_version = npy.read_magic(start) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
        self.shape, _, self.dtype = read_header(start)
        self._held = size - start.tell()
        # A side of 0 must not hide the others, nor a short type the values that it is widened to.
        places = math.prod(max(1, side) for side in self.shape)
        self.values, self.bytes = places * _values_in(self.dtype), places * self.dtype.itemsize

    def load(self, file_name: str) -> Array:
        place = f"{file_name}: array {quote(self.name)}" if self.name else file_name
        if self.dtype.hasobject:
            raise InputError(
                f"{place} holds Python objects, which are never unpickled, since that can run code."
                " Save it as array.astype(str) or array.astype(float)."
            )
        if self._held != (promised := math.prod(self.shape) * self.dtype.itemsize):
            raise InputError(
                f"{place} has {self._held:,} bytes of values, but its header says {promised:,}. It is cut"
                " off, or holds several arrays. Save one whole array, joining batches with np.concatenate."
            )
        with self._opened() as file:
            return np.asarray(npy.read_array(file, allow_pickle=False))


def _values_in(dtype: np.dtype[Any]) -> int:
    inside = sum(_values_in(dtype.base[name]) for name in dtype.base.names or ())
    return max(1, inside) * math.prod(max(1, side) for side in dtype.shape)


def open_arrays(source: LocalFile, options: Options, is_known: IsKnown, workspace: Workspace) -> Part:
    with _reading(source), ExitStack() as stack:
        kept, notes = _of_one_length(source.name, _stored_in(source, stack), is_known)
        _check(source.name, kept, options)
        columns = [pair for each in kept for pair in _columns(source.name, each.name, each.load(source.name))]
    if options.matrix is not None and len(columns) == 1 and (matrix := columns[0][1]).ndim == 2:
        rows = ((number, list(map(str, row))) for number, row in enumerate(matrix, 1))
        return copied_part(source, [""] * matrix.shape[1], rows, workspace, "row")
    path, connection = workspace.new_path(), workspace.connection
    tables = [_stored_column(connection, f"c{place}", values) for place, (_, values) in enumerate(columns)]
    joined = " POSITIONAL JOIN ".join(tables)
    connection.execute(f"COPY (FROM {joined}) TO {literal(str(path))} (FORMAT parquet, CODEC uncompressed)")
    connection.execute("".join(f"DROP TABLE {table};" for table in tables))
    part = open_parquet(replace(source, path=path), workspace)
    fields = (replace(field, name=name) for field, (name, _) in zip(part.scan.fields, columns, strict=True))
    return replace(part, scan=replace(part.scan, fields=tuple(fields)), notes=notes)


@contextmanager
def _reading(source: LocalFile) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    # NumPy evaluates a header as Python, so a damaged one can raise nearly anything.
    except Exception as error:
        raise InputError(
            f"{source.name} cannot be read as NumPy arrays ({printable(reason(error))})."
            " Save it again with np.save or np.savez."
        ) from error


def _of_one_length(name: str, stored: list[_Stored], is_known: IsKnown) -> tuple[list[_Stored], list[Note]]:
    """The arrays that are columns: of the length that most known names have, or else the longest."""
    known = [each.shape[:1] for each in stored if is_known(each.name)]
    lengths = {each.shape[:1] for each in stored if each.shape and all(each.shape)}
    if not lengths:
        raise InputError(f"{name} holds no rows. Save an array that has an entry for each row.")
    length = max(lengths, key=lambda length: (known.count(length), length))
    kept = [each for each in stored if each.shape[:1] == length and all(each.shape)]
    others = [each.name for each in stored if each not in kept]
    cause = f"{quotes(others)} must have {plural(length[0], 'row')}, as {quote(kept[0].name)} has"
    # "labels" is also a usual name for the list of classes.
    if len(kept) == 1 and any(is_known(other) and other != "labels" for other in others):
        raise InputError(f"{name}: {cause}. Save arrays of one length.")
    message = f"{name}: {quotes(others)} left out, since the table has {plural(length[0], 'row')}."
    notes = [Note("arrays-left-out", message)] if others else []
    widths = {each.shape[1:] for each in kept if each.dtype.kind == "f" and len(each.shape) == 2}
    if named := [each.name for each in stored if each.shape in widths and each.name in others]:
        message = (
            f"{name}: if {quote(named[0])} names the score columns, give its values as {Options.labels}."
        )
        notes.append(Note("score-order-doubtful", message))
    return kept, notes


def _check(name: str, arrays: list[_Stored], options: Options) -> None:
    if (
        sum(each.values for each in arrays) > MOST_ARRAY_VALUES
        or sum(each.bytes for each in arrays) > MOST_ARRAY_BYTES
        or sum(len(each.dtype.names or "-") for each in arrays) > MOST_ARRAYS
    ):
        raise InputError(
            f"{name} is over the limit of {MOST_ARRAY_VALUES:,} values, {MOST_ARRAY_BYTES // 10**6:,} MB or"
            f" {MOST_ARRAYS} arrays. Save fewer, in a folder of parts, or pass np.load(...) to evaluate."
        )
    is_unnamed = len(arrays) > 1 and all(re.fullmatch(r"arr_\d+", each.name) for each in arrays)
    if is_unnamed and options.actual is None and options.truth is None:
        raise InputError(
            f"{name}: the arrays were saved without names. Say which is which, as in"
            f" {Options.actual('arr_0')} with {Options.predicted('arr_1')} or {Options.score('arr_1')}."
        )


def _columns(file_name: str, name: str, values: Array) -> Iterator[tuple[str, Array]]:
    """An array or its fields, in types that DuckDB takes."""
    kind = values.dtype.kind
    if values.dtype.names:
        for field in values.dtype.names:
            yield from _columns(file_name, f"{name}.{field}" if name else field, values[field])
        return
    if kind not in "biufUSM" or not values.size:
        raise InputError(
            f"{file_name} holds {printable(str(values.dtype))} values of shape {values.shape}."
            " Save numbers or text, as array.astype(float) or array.astype(str)."
        )
    if kind == "M":
        values = np.where(np.isnat(values), "", values.astype(str))
    elif kind == "S":
        values = np.strings.decode(values, "utf-8")
    elif kind == "f" and values.ndim > 2 and ((values == values.round()) & (abs(values) < 2**15)).all():
        # Masks are often floats, and written as 1.0 they would pass for scores.
        values = values.astype(np.int16)
    elif kind == "f":
        values = values.astype(np.float32 if values.itemsize <= 4 else np.float64, copy=False)
    values = values.astype(values.dtype.newbyteorder("="), copy=False)
    if values.dtype.kind == "U":
        # Raises for numbers that are no characters, which DuckDB would not check.
        values.tobytes().decode("utf-32-le" if np.little_endian else "utf-32-be")
    yield name, values[:, 0] if values.shape[1:] == (1,) else values


def _stored_column(connection: DuckDBPyConnection, name: str, values: Array) -> str:
    """Make a table of one column. A wide row goes over in equal pieces, which are then joined."""
    width = values[:1].size
    step = max(size for size in range(1, WIDEST_PIECE + 1) if width % size == 0)
    pieces = values.reshape(-1, step)
    given = {f"v{place}": np.ascontiguousarray(pieces[:, place]) for place in range(step)}
    items = ", ".join(f"{key}::VARCHAR" if values.dtype.kind == "U" else key for key in given)
    cell, rest = items if values.ndim == 1 else f"[{items}]", ""
    if step < width:
        given["nth"], row = np.arange(len(pieces)), f"nth // {width // step}"
        cell, rest = f"flatten(list({cell} ORDER BY nth))", f"GROUP BY {row} ORDER BY {row}"
    connection.register("given", given)
    query = f"SELECT {cell} AS {name} FROM given {rest}"
    for axis in range(values.ndim - 1, 1, -1):
        size, count = values.shape[axis], math.prod(values.shape[1:axis])
        nested = f"[{name}[i * {size} + 1 : (i + 1) * {size}] FOR i IN range({count})]"
        query = f"SELECT {nested} AS {name} FROM ({query})"
    connection.execute(f"CREATE TABLE array_{name} AS {query}")
    connection.unregister("given")
    return f"array_{name}"


def masks_in(source: LocalFile, options: Options, is_known: IsKnown) -> dict[str, Array] | None:
    """The arrays of an archive of masks or tokens. As lists they would be slow, and lose a class axis."""
    with _reading(source), ExitStack() as stack:
        kept, notes = _of_one_length(source.name, _stored_in(source, stack), is_known)
        if notes or not any(_may_answer(one.shape, other.shape) for one, other in permutations(kept[:20], 2)):
            return None
        _check(source.name, kept, options)
        return {each.name: each.load(source.name) for each in kept}


def _may_answer(answers: tuple[int, ...], truth: tuple[int, ...]) -> bool:
    """Whether the shape is the truth's, or that with an axis of classes."""
    others = [
        answers[:axis] + rest + answers[axis + 1 :] for axis in range(1, len(answers)) for rest in ((), (1,))
    ]
    return len(answers) > 2 and truth in (answers, *others)


def _stored_in(source: LocalFile, stack: ExitStack) -> list[_Stored]:
    if source.start(2) != b"PK":
        return [_Stored("", lambda: source.path.open("rb"), source.path.stat().st_size)]
    archive = stack.enter_context(zipfile.ZipFile(source.path))
    return [
        _Stored(entry.filename.removesuffix(".npy"), partial(archive.open, entry), entry.file_size)
        for entry in archive.infolist()
    ]
