"""One column of labels in memory, from any container, as a key that can be counted."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import Any

import numpy as np

from fourfold.base.arrays import Array, Ints
from fourfold.base.errors import InputError
from fourfold.base.spelling import (
    MISSING_NUMBERS,
    Value,
    is_collection,
    is_fraction,
    loosely,
    members,
    spell,
    tidy,
)
from fourfold.base.text import quote
from fourfold.base.threads import extremes, map_blocks
from fourfold.options import Options
from fourfold.sources.containers import as_arrow, frame_columns, is_frame, library_of, rectangle
from fourfold.sources.factorize import factorize
from fourfold.sources.source import SAMPLE_ROWS
from fourfold.sources.text_lists import factorize_lists
from fourfold.tally.cells import Coded, Key, as_coded

_INDICATORS = {"0": 0, "no": 0, "1": 1, "yes": 1}
MOST_FRACTIONS, MOST_FRACTIONS_IN_LISTS = 100_000, 2_000_000


def label_key(values: Any, name: str, na: Sequence[str] = ()) -> Key:
    """Integers as they are, other labels coded, and several 0/1 columns as a matrix of indicators."""
    if isinstance(values, Coded):
        return values
    if is_frame(values):
        columns = frame_columns(values)
        return label_key(columns[0][1], name) if len(columns) == 1 else indicator_matrix(columns, na)
    if isinstance(values, list):
        return _from_objects(values)
    if isinstance(values, np.ndarray):
        is_matrix = values.ndim == 2 and values.shape[1] > 1
        return _from_matrix(values, name, na) if is_matrix else _from_numpy(values, name)
    values = as_arrow(values)
    readers = {"pandas": _from_pandas, "polars": _from_polars, "pyarrow": _from_arrow}
    return readers[library_of(values)](values, name)


def indicator_matrix(columns: Sequence[tuple[Any, Any]], na: Sequence[str]) -> Key:
    """One 0/1 column for each label, side by side, with -1 for a gap; or else lists of fractions."""
    keys = [as_coded(label_key(values, str(name))).compacted() for name, values in columns]
    if any(isinstance(label, str) and is_fraction(label) for key in keys for label in key.values):
        return _as_lists(np.stack([np.array(key.values, object)[key.codes] for key in keys], axis=1))
    flags = [_indicators(key, str(name), na) for key, (name, _) in zip(keys, columns, strict=True)]
    return np.stack(flags, axis=1)


def _is_gap(label: str | None, na: Sequence[str]) -> bool:
    return label is None or label in na or label.casefold() in MISSING_NUMBERS


def _indicators(column: Coded, name: str, na: Sequence[str]) -> Array:
    flags = []
    for value in column.values:
        label = tidy(value) if isinstance(value, str | None) else str(list(members(value)))
        if (flag := -1 if _is_gap(label, na) else _INDICATORS.get(loosely(label or ""))) is None:
            raise InputError(
                f"Column {quote(name)} holds {quote(label)}, but several columns of labels are read as one"
                f" 0/1 column for each label. Give labels as one column. To compare models, use compare."
            )
        flags.append(flag)
    return np.array(flags, np.int8)[column.codes]


def _from_numpy(values: Array, name: str, most_fractions: int = MOST_FRACTIONS) -> Key:
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim >= 2 and all(values.shape[1:]):
        return _from_matrix(values, name, ())
    if values.ndim != 1:
        raise InputError(
            f"{name} has the shape {values.shape}. Give one value a row; .ravel() flattens an array."
        )
    if isinstance(values, np.ma.MaskedArray):
        return _with_gaps(as_coded(_from_numpy(values.data, name)), np.ma.getmaskarray(values))
    kind = values.dtype.kind
    if kind == "b":
        return Coded(values.view(np.uint8), ("False", "True"))
    if kind == "i" or (kind == "u" and values.itemsize < 8):
        return values
    if kind in "uf" and (whole := _as_integers(values)) is not None:
        return whole
    if kind == "O":
        return _from_objects(values)
    codes, distinct = factorize(values)
    if kind == "f" and len(distinct) > most_fractions:
        raise InputError(
            f"Column {quote(name)} holds {len(distinct):,} different fractions. Pass scores with"
            f" {Options.score}."
        )
    return _spelt(codes, distinct)


def _from_matrix(values: Array, name: str, na: Sequence[str]) -> Key:
    """0 and 1, with or without gaps, as indicators; anything else as the lists that its rows are."""
    if (flags := _as_flags(values)) is not None:
        return flags
    if values.dtype.kind == "f" and np.count_nonzero(values > np.floor(values)) > MOST_FRACTIONS_IN_LISTS:
        raise InputError(
            f"{name} holds over {MOST_FRACTIONS_IN_LISTS:,} fractions, which are not labels. Pass scores with"
            f" {Options.score}, or soft labels as their .argmax(1)."
        )
    flat = as_coded(_from_numpy(values.ravel(), name, most_fractions=MOST_FRACTIONS_IN_LISTS))
    if values.ndim == 2 and all(x in ("0", "1", None) or _is_gap(str(x), na) for x in flat.values):
        return _indicators(flat, name, na).reshape(values.shape)
    return _as_lists(np.array(flat.values, object)[flat.codes].reshape(values.shape))


def _as_lists(labels: Array) -> Coded:
    def nested(rows: list[Any], depth: int) -> list[Any]:
        return list(map(tuple, rows if depth == 2 else (nested(row, depth - 1) for row in rows)))

    codes, distinct = factorize(nested(labels.tolist(), labels.ndim))
    return Coded(codes, tuple(distinct))


def _as_flags(values: Array) -> Array | None:
    """A matrix of nothing but 0 and 1 as indicators."""
    if values.ndim != 2 or values.shape[1] < 2 or values.dtype.kind not in "biuf":
        return None
    if isinstance(values, np.ma.MaskedArray):
        return None
    if values.itemsize == 1 and values.size and extremes(values.view(np.uint8))[1] <= 1:
        return values.view(np.int8)
    flags = np.asarray(values == 1)
    return flags.view(np.int8) if np.count_nonzero(flags) == np.count_nonzero(values) else None


def _as_integers(values: Array) -> Ints | None:
    """Floats or uint64 as integers, if that loses nothing."""
    if values.dtype.kind == "u":
        return values.astype(np.int64) if values.max(initial=0) < 2**63 else None
    for kind in (np.int8, np.int32):
        whole: Array = np.empty(len(values), kind)

        def convert(rows: slice, whole: Ints = whole) -> bool:
            with np.errstate(invalid="ignore"):
                whole[rows] = values[rows]
            return bool((whole[rows] == values[rows]).all())

        if convert(slice(0, 4096)) and all(map_blocks(convert, len(values))):
            return whole
    return None


def _from_objects(values: Array | list[Any]) -> Key:
    if len(values) and is_collection(values[0]):
        return _from_collections(values)
    try:
        return _spelt(*factorize(values))
    except TypeError:
        return _spelt(*factorize([spell(value) for value in values]))


def _from_collections(rows: Array | list[Any]) -> Key:
    """A rectangle of 0 and 1 is kept as a matrix, which is quicker to count than its rows as lists."""
    first = rows[0]
    if isinstance(next(iter(first), None), int | float | np.number | np.bool_):
        with suppress(ValueError, TypeError):
            if (flags := _as_flags(np.array(list(rows)))) is not None:
                return flags
    return _of_plain_lists(rows) or _spelt(*factorize([spell(row) for row in rows]))


def _of_plain_lists(rows: Array | list[Any]) -> Coded | None:
    """Lists of nothing but text or integers, as tagged sentences are, without a call for each item."""
    some = chain.from_iterable(row for row in rows if isinstance(row, list | tuple))
    # Other kinds of text, such as the members of an Enum, have a spelling of their own.
    if set(map(type, islice(some, SAMPLE_ROWS))) <= {str, np.str_}:
        return factorize_lists(rows)
    if not set(map(type, rows)) <= {list, tuple} or set(map(type, chain.from_iterable(rows))) != {int}:
        return None
    codes, distinct = factorize(list(map(tuple, rows)))
    spelt = {item: str(item) for item in set().union(*distinct)}
    return Coded(codes, tuple(tuple(map(spelt.__getitem__, each)) for each in distinct))


def _from_pandas(series: Any, name: str) -> Key:
    if isinstance(series.dtype, np.dtype):
        return _from_numpy(series.to_numpy(), name)
    if hasattr(series.dtype, "categories"):
        codes, distinct = series.array.codes, series.dtype.categories
    elif is_collection(next(iter(series.dropna().head(1)), None)):
        return _from_objects(series.tolist())
    else:
        codes, distinct = series.array.factorize()
    if len(codes) and codes.min() < 0:
        return _spelt(codes.astype(np.int64) + 1, [None, *distinct])
    return _spelt(codes, list(distinct))


def _from_arrow(column: Any, name: str) -> Key:
    import pyarrow as pa

    kind = column.type
    if pa.types.is_nested(kind):
        matrix = rectangle(column)
        if matrix is not None and (flags := _as_flags(matrix)) is not None:
            return flags
        is_narrow = getattr(kind, "value_type", None) == pa.float32()
        return _from_objects((column.cast(pa.large_list(pa.string())) if is_narrow else column).to_pylist())
    if pa.types.is_floating(kind) or (
        (pa.types.is_integer(kind) or kind == pa.bool_()) and not column.null_count
    ):
        return _from_numpy(column.to_numpy(zero_copy_only=False), name)
    if isinstance(kind, pa.BaseExtensionType) or pa.types.is_null(kind):
        return _from_objects(column.to_pylist())
    coded = column.dictionary_encode()
    coded = coded.combine_chunks() if isinstance(coded, pa.ChunkedArray) else coded
    codes = coded.indices.cast(pa.int32()).fill_null(len(coded.dictionary)).to_numpy()
    return _spelt(codes, [*coded.dictionary.to_pylist(), None])


def _from_polars(series: Any, name: str) -> Key:
    import polars as pl

    dtype = series.dtype
    if dtype.is_nested() or dtype == pl.Object:
        matrix = rectangle(series)
        if matrix is not None and (flags := _as_flags(matrix)) is not None:
            return flags
        if getattr(dtype, "inner", None) == pl.Float32:
            # Python would widen each, and so spell 0.1 as 0.10000000149011612.
            series = series.cast(pl.List(pl.Float32)).cast(pl.List(pl.String))
        return _from_objects(series.to_list())
    is_small = dtype == pl.Boolean or (dtype.is_integer() and not str(dtype).endswith("128"))
    if dtype.is_float() or (is_small and not series.null_count()):
        return _from_numpy(series.to_numpy(), name)
    if dtype == pl.String:
        series = _as_enum(series)
    if dtype == pl.Null:
        return Coded(np.zeros(len(series), np.uint8), (None,))
    distinct = series.unique().drop_nulls().sort()
    if isinstance(series.dtype, pl.Categorical | pl.Enum):
        places = distinct.to_physical().to_list()
        spelt: list[Any] = [None] * (max(places, default=-1) + 2)
        for place, value in zip(places, distinct, strict=True):
            spelt[place] = value
        codes = series.to_physical()
        return Coded(
            (codes.cast(pl.UInt32).fill_null(len(spelt) - 1) if codes.null_count() else codes).to_numpy(),
            tuple(spelt),
        )
    codes = series.rank("dense").fill_null(0).to_numpy()
    return _spelt(codes.astype(np.int64), [None, *distinct])


def _as_enum(texts: Any) -> Any:
    """A few rows mostly show every label, which spares a pass to find them."""
    import polars as pl

    seen = texts.gather_every(len(texts) // 1000 + 1).drop_nulls().unique().sort()
    coded = texts.cast(pl.Enum(seen), strict=False) if len(seen) < 100 else None
    if coded is not None and coded.null_count() == texts.null_count():
        return coded
    return texts.cast(pl.Enum(texts.drop_nulls().unique().sort()))


def _spelt(codes: Ints, distinct: Sequence[Any]) -> Coded:
    values: list[Value] = [spell(value) for value in distinct]
    return Coded(codes, ()).renamed(values)


def _with_gaps(column: Coded, gaps: Array) -> Coded:
    codes = np.where(gaps, len(column.values), column.codes.astype(np.int64))
    return Coded(codes, ()).renamed([*column.values, None])
