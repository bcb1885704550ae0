"""The file that someone fills in."""

from typing import TYPE_CHECKING

from fourfold.base.errors import InputError
from fourfold.base.files import as_path, forget_inputs
from fourfold.base.notes import Note
from fourfold.base.sample_columns import SAMPLE_STRATUM
from fourfold.base.text import plural, quote
from fourfold.interpret.opening import open_table
from fourfold.options import Options
from fourfold.sources.names import matching
from fourfold.tally.layout import ACTUAL

if TYPE_CHECKING:
    import polars as pl


def to_fill_in(rows: "pl.DataFrame") -> tuple["pl.DataFrame", int, list[Note]]:
    """The rows with a column for the truth, and how many labels that holds already."""
    import polars as pl

    if not (own := matching(ACTUAL, rows.columns)):
        return rows.hstack([pl.Series(ACTUAL, [None] * len(rows), pl.String)]), 0, []
    held = sum(value is not None for value in rows.to_series(rows.columns.index(own[0])))
    message = (
        f"Column {quote(own[0])} already holds {plural(held, 'label')} of these rows, which were kept. Clear"
        " those that are not the truth, and fill in every other row."
    )
    return rows, held, [Note("labels-kept", message)] if held else []


def labels_in_file(path: str) -> int:
    """How many labels an earlier sample at this path holds."""
    if not as_path(path).is_file():
        return 0
    try:
        table = open_table([path], [], Options())
        if not (matching(SAMPLE_STRATUM, table.columns) and matching(ACTUAL, table.columns)):
            return 0
        return int(table.values(f"SELECT count({table.label_sql(ACTUAL)}) FROM ({table.sql})")[0])
    except InputError:
        return 0
    finally:
        # It was only looked at, and may be replaced.
        forget_inputs()
