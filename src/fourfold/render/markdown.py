"""Sections as Markdown for a pull-request comment."""

import html
import re
from collections.abc import Iterable

from fourfold.base.text import LONGEST_QUOTE, printable
from fourfold.render.labels import with_key
from fourfold.render.sections import Folded, Heading, Paragraph, Section, Table, Warnings, Working

# What could start markup, a table cell or maths. An underscore inside a word cannot.
_MARKUP = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|^[#+=-]|(?<=^\d)[.)](?= )")
# What a forge would turn into a mention, a reference or a link.
_LINKS = re.compile(r"(?<!\w)@(?=\w)|(?<!\w)#(?=\d)|(?<=\w):(?=//)|(?<=www)\.")
_WORD_JOINER = "\u2060"


def _escaped(text: str) -> str:
    text = _LINKS.sub(rf"\g<0>{_WORD_JOINER}", printable(text))
    text = text.replace("&", "&amp;").replace("<", "&lt;")
    return _MARKUP.sub(
        lambda found: (
            found[0] if re.fullmatch(r"[+-]([\d.].*)?", text) and found[0] in "+-" else "\\" + found[0]
        ),
        text,
    )


def _cell(text: str) -> str:
    """A table drops the spaces that indent a row."""
    return f"&emsp;{_escaped(text.lstrip())}" if text.startswith("  ") else _escaped(text)


def as_markdown(sections: Iterable[Section]) -> str:
    return _joined(with_key(sections, room=LONGEST_QUOTE))


def _joined(sections: Iterable[Section]) -> str:
    return "\n\n".join(map(_section, sections))


def _section(section: Section) -> str:
    match section:
        case Heading(text):
            return f"#### {_escaped(text)}"
        case Paragraph(text, strong):
            return f"**{_escaped(text)}**" if strong else _escaped(text)
        case Working(lines):
            return "\n".join(f"    {printable(line)}" for line in lines)
        case Warnings(messages):
            return "\n".join(f"> - {_escaped(message)}" for message in messages)
        case Folded(title, sections):
            summary = f"<summary>{html.escape(title)}</summary>"
            return f"<details>\n{summary}\n\n{_joined(sections)}\n\n</details>"
        case Table(header, rows, align):
            rule = ["---:" if side == "r" else ":---" for side in align]
            cells = [list(map(_escaped, header)), rule, *(list(map(_cell, row)) for row in rows)]
            return "\n".join(f"| {' | '.join(row)} |" for row in cells)
