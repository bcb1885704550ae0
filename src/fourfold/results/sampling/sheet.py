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

HEADER_BYTES = 1 << 16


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


def check_no_labels_lost(path: str, kept: int) -> None:
    """Refuse to replace an earlier sample that holds more labels than the new one."""
    if not as_path(path).is_file():
        return
    try:
        table = open_table([path], [], Options())
        if not (matching(SAMPLE_STRATUM, table.columns) and matching(ACTUAL, table.columns)):
            return
        (held,) = table.values(f"SELECT count({table.label_sql(ACTUAL)}) FROM ({table.sql})")
        found = f"with {plural(held, 'label')} filled in" if held > kept else None
    except InputError:
        # A spreadsheet may have saved it in an encoding of its own.
        with as_path(path).open("rb") as file:
            is_sample = SAMPLE_STRATUM.encode() in file.read(HEADER_BYTES).replace(b"\0", b"")
        found = "that has been edited" if is_sample else None
    finally:
        # It was only looked at, and may be replaced.
        forget_inputs()
    if found:
        raise InputError(f"{quote(path)} is a sample {found}. Choose another name, or remove it first.")
