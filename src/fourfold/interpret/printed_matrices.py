"""A confusion matrix that was copied from a console or a document."""

import re
from collections.abc import Sequence
from itertools import dropwhile, takewhile

from fourfold.base.errors import InputError
from fourfold.base.spelling import is_number
from fourfold.options import Options

SAVE_IT = (
    "Save the matrix as CSV, with at most one line and one column of names and a count in every cell, as"
    " to_csv() in pandas and write.csv() in R do."
)
SKIP_TITLE = f"If the file starts with a title, leave its lines out with {Options.skip}."
CARET = "Confusion Matrix and Statistics"


def from_printed(lines: Sequence[str], name: str) -> tuple[list[list[str]], str]:
    """The cells of what NumPy, pandas or R printed, and the title of the columns."""
    if CARET in lines[:1]:
        lines = list(takewhile(bool, dropwhile(lambda line: not line, lines[1:])))
    rows, title = [line.split() for line in lines if line], ""
    if array := re.fullmatch(r"(?:\w+\()?\[\s*(\[.*\])\s*\](?:, dtype=[\w.]+)?\)?", " ".join(lines).strip()):
        rows = [row.replace(",", " ").split() for row in re.findall(r"\[([^][]*)\]", array[1])]
        if {len(row) for row in rows} == {len(rows)}:
            return rows, title
    elif len(rows) > 2:
        # R puts the title of the columns on a line of its own, and pandas that of the rows.
        if len(rows[0]) == 1:
            (title,) = rows.pop(0)
        elif len(rows[1]) == 1:
            title, rows[0][0] = rows[0][0], rows.pop(1)[0]
        if len(rows[0]) == len(rows[1]) - 1:
            rows[0].insert(0, "")
        # Names that hold spaces fall apart, and then the two sides differ.
        across, down = set(rows[0][1:]), {row[0] for row in rows[1:]}
        is_named = across and not is_number(rows[0][0]) and (across <= down or down <= across)
        if is_named and len(set(map(len, rows))) == 1:
            return rows, title
    raise InputError(f"{name} cannot be split into the cells of a matrix. {SAVE_IT} {SKIP_TITLE}")


def without_markdown(rows: list[list[str]]) -> list[list[str]]:
    """Without the rule below the header, the outer bars and the bold type."""
    if len(rows) < 2 or not re.fullmatch(r"[-:]*--[-:]*", "".join(rows[1])):
        return rows
    return [
        [cell.removeprefix("**").removesuffix("**") for cell, rule in zip(row, rows[1], strict=True) if rule]
        for row in (rows[0], *rows[2:])
    ]
