"""Rows of the data on a page, with a caption that says how many there are and how they were picked."""

from fourfold.base.text import plural
from fourfold.render.page.parts import PagePart, raw_table
from fourfold.render.sections import Paragraph
from fourfold.results.evaluation.mistakes import MistakeList


def listed(found: MistakeList, most: int) -> PagePart:
    if not (total := len(found.cells)):
        return Paragraph("There are none.")
    nouns, each = ("row", "rows"), ""
    if found.rows.spans:
        nouns = "entity", "entities"
    elif found.elements is not None:
        nouns, each = ("line", "lines"), " Each line is one kind of mistake in one row."
    shown = f"{most:,} of " if most < total else "All " if total > 1 else ""
    order = f", {found.order}" if total > 1 else ""
    frame = found.frame(most)
    # What is wrong comes first, since the data's own columns may fill the screen.
    added = max(place for place, name in enumerate(frame.columns) if name.rstrip("_") == "row_index")
    return raw_table(
        frame[[*frame.columns[added:], *frame.columns[:added]]],
        f"{shown}{plural(total, *nouns)}{order}.{each}",
    )
