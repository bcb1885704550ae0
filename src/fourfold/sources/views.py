"""Columns that have no role in a tally, as a search of the rows wants to see them."""

from typing import Literal, NamedTuple

# What a file gives for a cell that is filled, but with no number.
UNREADABLE = -1.5e308
PLACE = "place"


class View(NamedTuple):
    """A source does as much of the reading as it can do better than Python, and may do none."""

    column: str
    reading: Literal["number", "label", "day", "length"]


def view_alias(number: int) -> str:
    return f"view_{number}"
