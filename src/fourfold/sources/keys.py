"""Columns in memory, of rows or of an engine's grouped rows, as the keys of a tally."""

from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime
from typing import Any

import numpy as np

from fourfold.base.errors import InputError
from fourfold.base.spelling import tidy
from fourfold.base.text import quote
from fourfold.sources.containers import as_arrow, library_of
from fourfold.sources.label_columns import indicator_matrix, label_key
from fourfold.sources.number_columns import numbers
from fourfold.sources.source import Plan, holds_numbers
from fourfold.tally.cells import Coded, Key, as_coded
from fourfold.tally.layout import CLUSTER, LONG_ROLES, PROXY, STRATA, role_of

PERIODS: dict[str, Callable[[date], str]] = {
    "day": lambda day: day.isoformat(),
    "week": lambda day: "{:04}-W{:02}".format(*day.isocalendar()),
    "month": lambda day: f"{day.year:04}-{day.month:02}",
    "quarter": lambda day: f"{day.year:04}-Q{(day.month + 2) // 3}",
    "year": lambda day: f"{day.year:04}",
}


def build_keys(plan: Plan, values: Mapping[str, list[Any]], na: Sequence[str]) -> dict[str, Key]:
    """Each key of the plan, from the values of its columns."""
    return {
        key: _build_key(plan, key, list(zip(columns, values[key], strict=True)), na)
        for key, columns in plan.keys.items()
    }


def _build_key(plan: Plan, key: str, columns: list[tuple[str, Any]], na: Sequence[str]) -> Key:
    name, values = columns[0]
    if holds_numbers(key):
        parts = [numbers(values, name, na) for name, values in columns]
        return parts[0] if len(parts) == 1 else np.column_stack(parts)
    if len(columns) > 1:
        return indicator_matrix(columns, na)
    if bands := plan.bands.get(key):
        if (amounts := numbers(values, name, na)).ndim > 1:
            raise lists_in_bands(name)
        return Coded(bands.codes(amounts), (*bands.names, None))
    if key in plan.periods:
        return _periods(as_coded(label_key(as_days(values), name)), plan.periods[key], name, na)
    found = label_key(values, name, na)
    if (
        isinstance(found, Coded)
        or found.ndim == 1
        or role_of(key) not in ("by", STRATA, PROXY, CLUSTER, *LONG_ROLES)
    ):
        return found
    if getattr(values, "ndim", 1) > 1:
        raise InputError(
            f"Column {quote(name)} must hold one value a row, but holds {found.shape[1]}. Give its columns"
            " one by one."
        )
    return as_coded(found)


def lists_in_bands(column: str) -> InputError:
    return InputError(f"Column {quote(column)} holds lists, and bands need one number a row. Name another.")


def as_days(values: Any) -> Any:
    """Timestamps cut down to their local day, so that only days need parsing."""
    library = library_of(values := as_arrow(values))
    if library == "pyarrow":
        if not (zone := getattr(values.type, "tz", None) or "").startswith(("+", "-")):
            return values.cast("date32") if hasattr(values.type, "tz") else values
        # Older versions of PyArrow know zones only by name.
        offset = np.timedelta64(datetime.strptime(zone, "%z").utcoffset())
        values = values.to_numpy(zero_copy_only=False) + offset
    if library == "polars":
        return values.dt.date() if hasattr(values.dtype, "time_zone") else values
    if getattr(getattr(values, "dtype", None), "kind", None) != "M":
        return values
    moments = values.dt.tz_localize(None).to_numpy() if library == "pandas" else values
    return moments.astype("datetime64[D]")


def _periods(column: Coded, period: str, name: str, na: Sequence[str]) -> Coded:
    from fourfold.sources.files.dates import parse_dates

    if not all(isinstance(value, str | None) for value in column.values):
        raise InputError(f"Column {quote(name)} holds lists, not dates. Leave out :{period}.")
    days = parse_dates(["" if tidy(str(x)) in na else str(x or "") for x in column.values], name)
    return column.renamed([PERIODS[period](day) if day else None for day in days])
