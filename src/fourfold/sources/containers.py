"""Recognising other libraries' containers without importing those libraries."""

from collections.abc import Iterable, Mapping, Set
from functools import lru_cache
from typing import Any

import numpy as np

from fourfold.base.arrays import Array
from fourfold.base.errors import InputError
from fourfold.base.text import quote

# NumPy shares a CPU tensor's memory, and Apple's GPUs have no float64 to sum in.
COPIED_DEVICES = ("cpu", "mps")
DLPACK_CPU = 1


class _OnHost:
    """Asks a device's array for a copy in main memory, which NumPy does itself only from 2.1 on."""

    def __init__(self, values: Any) -> None:
        self._values = values

    def __dlpack__(self, **given: Any) -> Any:
        return self._values.__dlpack__(**given | {"dl_device": (DLPACK_CPU, 0)})


def library_of(value: object) -> str:
    """The top-level package of the container's type, or of the library type that it extends."""
    kind: type = type(value)
    return _library_of_type(kind)


@lru_cache
def _library_of_type(kind: type) -> str:
    packages = [base.__module__.partition(".")[0] for base in kind.__mro__]
    return next((name for name in packages if name in ("pandas", "polars", "pyarrow", "torch")), packages[0])


def is_frame(value: object) -> bool:
    return library_of(value) in ("pandas", "polars", "pyarrow") and hasattr(type(value), "columns")


def is_engine_frame(value: object) -> bool:
    """Whether the value is a table that a query engine has yet to compute."""
    library, kinds = library_of(value), {kind.__name__ for kind in type(value).__mro__}
    wanted = {"polars": "LazyFrame", "narwhals": "LazyFrame", "pyspark": "DataFrame", "ibis": "Table"}
    return "DuckDBPyRelation" in kinds or wanted.get(library) in kinds


def is_on_device(value: Any) -> bool:
    """Whether the value is a tensor that is best counted where it is."""
    return library_of(value) == "torch" and value.device.type not in COPIED_DEVICES


def frame_columns(frame: Any) -> list[tuple[Any, Any]]:
    """Each column's name and values."""
    if isinstance(frame, Mapping):
        return list(frame.items())
    if isinstance(frame, np.ndarray):
        return [(name, frame[name]) for name in frame.dtype.names or ()]
    if library_of(frame) == "pandas":
        return list(frame.items())
    if library_of(frame) == "pyarrow":
        return list(zip(frame.column_names, frame.columns, strict=True))
    return [(column.name, column.alias("")) for column in frame.get_columns()]


def plain(values: Any, name: str) -> Any:
    """The values as a list, a NumPy array, or a column or frame of pandas, Polars or PyArrow."""
    if isinstance(values, np.ndarray):
        return np.asarray(values) if isinstance(values, np.matrix) or not values.ndim else values
    if isinstance(values, list):
        return values
    library = library_of(values)
    if library == "pyarrow":
        return values
    if library == "pandas" and not hasattr(values, "iloc"):
        import pandas as pd

        return pd.Series(values)
    if library == "polars" and not is_frame(values):
        # Polars would take a name such as "^a$" or "*" for a pattern.
        return values.alias("")
    if library in ("pandas", "polars"):
        return values
    if library == "torch":
        tensor = values.detach().cpu()
        # NumPy has no bfloat16, and float32 holds each one exactly.
        is_foreign = tensor.is_floating_point() and not str(tensor.dtype).endswith((".float16", "32", "64"))
        return (tensor.float() if is_foreign else tensor).numpy()
    if hasattr(values, "toarray"):
        return values.toarray()
    if hasattr(values, "__dlpack_device__") and values.__dlpack_device__()[0] != DLPACK_CPU:
        return np.from_dlpack(_OnHost(values))
    if hasattr(values, "__array__"):
        return np.asarray(values)
    if hasattr(values, "__dlpack__"):
        return np.from_dlpack(values)
    if isinstance(values, str | bytes):
        raise InputError(
            f"{name} is the text {quote(values)}. A column name needs the data as the first argument, as in"
            " evaluate(data, actual=...)."
        )
    if isinstance(values, Set | Mapping) or not isinstance(values, Iterable):
        raise InputError(
            f"{name} must hold one value for each row, in order, but is a {type(values).__name__}. Give a"
            " list or an array."
        )
    return list(values)


def rectangle(series: Any) -> Array | None:
    """A Polars or PyArrow column of equally long lists of numbers as a matrix."""
    if library_of(series) == "pyarrow":
        return _arrow_rectangle(series)
    import polars as pl

    kind = series.dtype
    if not isinstance(kind, pl.List | pl.Array) or series.null_count() or not len(series):
        return None
    if not (kind.inner.is_numeric() or kind.inner == pl.Boolean):
        return None
    if isinstance(kind, pl.List):
        lengths = series.list.len()
        if not 0 < lengths.min() == lengths.max():
            return None
        series = series.list.to_array(lengths[0])
    return np.asarray(series.to_numpy())


def _arrow_rectangle(column: Any) -> Array | None:
    import pyarrow as pa
    import pyarrow.compute as pc

    item = getattr(column.type, "value_type", pa.null())
    if column.null_count or not (
        pa.types.is_integer(item) or pa.types.is_floating(item) or item == pa.bool_()
    ):
        return None
    if len(widths := pc.list_value_length(column).unique()) != 1 or not widths[0].as_py():
        return None
    return np.asarray(pc.list_flatten(column).to_numpy(zero_copy_only=False)).reshape(len(column), -1)


def as_arrow(values: Any) -> Any:
    """A pandas series that has one of Arrow's own types as that column, and anything else as it is."""
    return (
        values.array.__arrow_array__() if hasattr(getattr(values, "dtype", None), "pyarrow_dtype") else values
    )


def as_objects(values: Any) -> Any:
    """Something that gives each row's value as a Python object."""
    library = library_of(values)
    return values.to_pylist() if library == "pyarrow" else values.to_list() if library == "polars" else values


def check_indexes(columns: Mapping[str, Any]) -> None:
    """Refuse pandas objects that would pair up differently by index than by position."""
    indexed = [(name, values.index) for name, values in columns.items() if library_of(values) == "pandas"]
    for name, index in indexed[1:]:
        first_name, first = indexed[0]
        if (
            index is not first
            and not index.equals(first)
            and index.isin(first).all()
            and first.isin(index).all()
        ):
            raise InputError(
                f"The indexes of {quote(first_name)} and {quote(name)} hold the same keys in a different"
                " order. Align them with .reindex(), or pass .to_numpy() to pair the rows by position."
            )
