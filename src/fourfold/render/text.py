"""Sections as plain text that fits 80 columns and reads without colour."""

import textwrap
from collections.abc import Iterable

from fourfold.base.text import printable
from fourfold.render.labels import at_its_narrowest, columns_taken, unabridged, with_key
from fourfold.render.sections import WIDTH, Folded, Heading, Paragraph, Section, Table, Warnings, Working


def as_text(sections: Iterable[Section]) -> str:
    return "\n".join(_all_lines(with_key(sections, room=0, prepare=_whole_if_it_fits)))


def _whole_if_it_fits(part: object) -> object:
    return whole if isinstance(part, Table) and fits(whole := unabridged(part)) else part


def _all_lines(sections: Iterable[Section]) -> list[str]:
    lines: list[str] = []
    previous = None
    for section in sections:
        if lines and not isinstance(section, Working) and not isinstance(previous, Heading):
            lines.append("")
        lines += _lines(section)
        previous = section
    return lines


def _lines(section: Section) -> list[str]:
    match section:
        case Heading(text) | Paragraph(text):
            return _wrapped(text)
        case Working(lines):
            return [part for line in lines for part in _wrapped(line, "  ", "      ")]
        case Warnings(messages):
            return [part for message in messages for part in _wrapped(message, "! ", "  ")]
        case Table():
            return _table(section)
        case Folded(_, sections):
            return _all_lines(sections)


def _wrapped(text: str, first: str = "", rest: str = "", width: int = WIDTH) -> list[str]:
    return textwrap.wrap(
        printable(text),
        width,
        initial_indent=first,
        subsequent_indent=rest,
        break_long_words=False,
        break_on_hyphens=False,
    )


def _widths(table: Table) -> list[int]:
    return [
        max(columns_taken(printable(at_its_narrowest(cell))) for cell in column)
        for column in zip(table.header, *table.rows, strict=True)
    ]


def fits(table: Table) -> bool:
    return sum(_widths(table)) + 2 * (len(table.header) - 1) <= WIDTH


def _table(table: Table) -> list[str]:
    widths = _widths(table)
    wraps = table.align[-1] == "l"
    needed = sum(widths) - (max(0, widths[-1] - 20) if wraps else 0)
    gap = " " * (3 if needed + 3 * (len(widths) - 1) <= WIDTH else 2)
    indent = sum(widths[:-1]) + len(gap) * (len(widths) - 1)
    lines = []
    for row in (table.header, *table.rows):
        cells = list(map(printable, row))
        more: list[str] = []
        if wraps and indent + len(cells[-1]) > WIDTH:
            cells[-1], *more = _wrapped(cells[-1], width=max(20, WIDTH - indent)) or [""]
        pads = (" " * (width - columns_taken(cell)) for cell, width in zip(cells, widths, strict=True))
        padded = (
            pad + cell if side == "r" else cell + pad
            for cell, pad, side in zip(cells, pads, table.align, strict=True)
        )
        lines += [gap.join(padded).rstrip(), *(" " * indent + part for part in more)]
    return lines
