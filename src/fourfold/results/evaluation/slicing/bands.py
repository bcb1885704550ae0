"""Slices that are bands of a number."""

from collections.abc import Iterator, Sequence

from fourfold.base.bands import QUANTILES, NumberBands, lower_edge
from fourfold.base.notes import Note
from fourfold.base.text import quote
from fourfold.results.evaluation.slices import Slices


def _bands_in(slices: Slices, column: str) -> dict[str, float]:
    """The lower edge of each band that has rows; nothing for a column that is not cut into bands."""
    _, colon, cut = column.rpartition(":")
    if not colon or not (cut in QUANTILES or NumberBands.parsed(cut)):
        return {}
    names = {keys[column] for keys in slices.keys} - {""}
    return {name: edge for name in names if (edge := lower_edge(name)) is not None}


def in_order_of_bands(slices: Slices, shown: Sequence[int]) -> list[int] | None:
    """Where bands are all that the rows are sliced by: `shown` from low to high, the empty slice last."""
    column, *others = slices.whole.predictions.slices
    if others or not (edges := _bands_in(slices, column)):
        return None
    return sorted(shown, key=lambda number: edges.get(slices.keys[number][column], float("inf")))


def one_band_notes(slices: Slices | None) -> Iterator[Note]:
    if slices is None:
        return
    for column in slices.whole.predictions.slices:
        if len(bands := _bands_in(slices, column)) == 1:
            advice = (
                "The column has too few different values to cut."
                if column.rpartition(":")[2] in QUANTILES
                else "Check the edges against the column's unit: a cell such as 63% is read as 0.63."
            )
            where = f"one band of {quote(column)}, {quote(next(iter(bands)))}"
            yield Note("one-band", f"Every row that has a number falls in {where}. {advice}")
