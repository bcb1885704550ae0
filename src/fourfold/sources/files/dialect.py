"""How a delimited file is written: its separator and its quoting."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

from fourfold.base.errors import InputError
from fourfold.base.text import quote
from fourfold.options import Options
from fourfold.sources.files.layout import HEADER_ROWS, Header, filled, find_header, is_number
from fourfold.sources.files.limits import MOST_LINE_BYTES, IsKnown
from fourfold.sources.files.part import Row

# On a tie the earlier wins: commas and bars are often inside cells, tabs and semicolons seldom.
SEPARATORS = "\t;,| "
SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "bar": "|", "space": " "}
# Splits nothing, for a file of one column.
NO_SEPARATOR = "\x1f"
SEPARATOR_LINE = re.compile(r'"?sep=([^\w"\r\n])"?[,;\t]*\s*', re.IGNORECASE)


@dataclass(frozen=True)
class Dialect:
    separator: str
    quotes: bool
    # Spark and R's write.table write a quote inside quotes as \".
    backslashes: bool = False

    def rows(self, name: str, lines: Iterable[str], skipped: int = 0) -> Iterator[Row]:
        """Split lines into rows, each with the number of its first line."""
        csv.field_size_limit(max(csv.field_size_limit(), MOST_LINE_BYTES))
        if self.backslashes:
            lines = (re.sub(r'\\([\\"])', _unescape, line) for line in lines)
        if self.separator == " ":
            lines = (line.strip(" \r\n") + "\n" for line in lines)
        reader = csv.reader(
            lines,
            delimiter=self.separator,
            quoting=csv.QUOTE_MINIMAL if self.quotes else csv.QUOTE_NONE,
            strict=True,
            skipinitialspace=True,
        )
        number = skipped + 1
        try:
            for cells in reader:
                yield number, cells
                number = skipped + reader.line_num + 1
        except csv.Error as error:
            raise InputError(
                f"{name}, line {number:,}: a quoted cell is not closed where it should be. "
                f"If quotes are plain text in this file, give {Options.quotes}."
            ) from error


def _unescape(match: re.Match[str]) -> str:
    return '""' if match[1] == '"' else "\\"


@dataclass(frozen=True)
class Start:
    """The start of a file as one dialect reads it."""

    dialect: Dialect
    rows: list[Row]
    # Without a header, the first row of data.
    header: Header

    @property
    def below(self) -> list[list[str]]:
        return [cells for _, cells in self.rows[self.header.index + 1 :] if filled(cells)]

    @property
    def fit(self) -> float:
        """The share of rows that are as wide as the header."""
        widths = (len(self.header.names), len(filled(self.header.names)))
        return sum(len(cells) in widths for cells in self.below) / len(self.below) if self.below else 1.0


def read_start(name: str, lines: list[str], options: Options, is_known: IsKnown) -> Start:
    """Choose the separator under which the first lines make the best table."""
    separators, lines = SEPARATORS, lines[options.skip :]
    if lines and (declared := SEPARATOR_LINE.fullmatch(lines[0])):
        separators, lines = declared[1], ["\n", *lines[1:]]
    if options.separator is not None:
        separators = _given_separator(options.separator)
    text = "".join(lines)
    if len(separators) > 1:
        separators = "".join(mark for mark in separators if mark in text) + NO_SEPARATOR
    dialects = [Dialect(separator, options.quotes) for separator in separators]
    readings = [found for dialect in dialects if (found := _read(dialect, lines, options, is_known))]
    if not readings:
        raise InputError(f"{name} is empty. Write the data to it, or name another file.")
    best = max(readings, key=lambda reading: _merit(reading, is_known))
    best = replace(best, rows=[(number + options.skip, cells) for number, cells in best.rows])
    if '\\"' in text and options.quotes and not _splits(best.dialect, lines):
        escaped = replace(best.dialect, backslashes=True)
        if _splits(escaped, lines):
            return replace(best, dialect=escaped)
    return best


def _given_separator(given: str) -> str:
    separator = SEPARATOR_NAMES.get(given.lower(), given)
    if len(separator) != 1 or separator in '"\r\n\0':
        raise InputError(
            f"{Options.separator} takes one character other than a quote, or tab; not {quote(given)}."
            f" Give one such as {Options.separator('tab')}."
        )
    return separator


def _splits(dialect: Dialect, lines: list[str]) -> bool:
    try:
        return bool(list(dialect.rows("", lines)))
    except InputError:
        return False


def _read(dialect: Dialect, lines: list[str], options: Options, is_known: IsKnown) -> Start | None:
    rows: list[Row] = []
    skipped = 0
    # A stray quote, perhaps in a title, must not hide the header. In the data it is reported later.
    while skipped < len(lines) and len(rows) < HEADER_ROWS:
        stream = iter(lines[skipped:])
        rest = dialect.rows("", stream, skipped)
        try:
            rows.extend(islice(rest, HEADER_ROWS - len(rows)))
            break
        except InputError:
            skipped = _resume(dialect, lines, rows, skipped)
    header = find_header(rows, is_known, options) if options.header else _first_data(rows)
    return Start(dialect, rows, header) if header else None


def _resume(dialect: Dialect, lines: list[str], rows: list[Row], skipped: int) -> int:
    """Take the line on which splitting failed as plain text, and say how many lines are done."""
    if rows and rows[-1][0] > skipped:
        skipped = rows[-1][0] + line_breaks(rows[-1][1])
    with suppress(InputError):
        rows.extend(replace(dialect, quotes=False).rows("", lines[skipped : skipped + 1], skipped))
    return skipped + 1


def line_breaks(cells: list[str]) -> int:
    return len(re.findall(r"\r\n|\r|\n", ",".join(cells)))


def _first_data(rows: list[Row]) -> Header | None:
    """Without a header the table starts at the first row that is neither a comment nor blank."""
    width = next((len(cells) for _, cells in reversed(rows) if filled(cells)), 0)
    for index, (_, cells) in enumerate(rows):
        is_comment = bool(cells) and cells[0].startswith("# " if len(cells) >= width else ("#", "```"))
        if not is_comment and (width == 1 or filled(cells)):
            return Header(index, [""] * max(len(cells), 1), 0)
    return None


def _merit(reading: Start, is_known: IsKnown) -> tuple[int, bool, float]:
    names = reading.header.names
    if reading.dialect.separator == " ":
        # Spaces are usual inside labels and names, so they separate only a flawless table.
        numbers = all(is_number(cell) for cells in reading.below for cell in cells)
        named = reading.header.known > 1 and bool(reading.below) and not is_known(" ".join(names))
        if len(names) < 2 or not (named or numbers) or len(set(map(len, reading.below))) > 1:
            return -1, False, 0.0
        return reading.header.known, reading.fit == 1, 0.0
    return reading.header.known, len(names) > 1 and reading.fit > 0.2, reading.fit
