"""The parts that a printed result is made of, whatever its format. They hold plain, unescaped text."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

WIDTH = 80
LONGEST_LABEL = 24


class Heading(NamedTuple):
    text: str


class Paragraph(NamedTuple):
    text: str
    strong: bool = False


class Working(NamedTuple):
    """Lines of arithmetic under the paragraph that they belong to."""

    lines: Sequence[str]


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    align: str
    """For each column, `l` or `r`."""


class Warnings(NamedTuple):
    messages: Sequence[str]


class Folded(NamedTuple):
    """Detail that a reader opens if wanted. Plain text cannot fold, and shows it without the title."""

    title: str
    sections: Sequence["Section"]


Section: TypeAlias = Heading | Paragraph | Working | Table | Warnings | Folded
