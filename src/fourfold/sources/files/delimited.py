"""CSV and its relatives. DuckDB reads a regular file where it lies; any other is tidied into a copy."""

from codecs import BOM_UTF8 as BOM
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from fourfold.base.errors import InputError
from fourfold.base.notes import Note
from fourfold.options import Options
from fourfold.sources.files.dialect import Start, line_breaks, read_start
from fourfold.sources.files.finding import LocalFile, text_lines
from fourfold.sources.files.layout import HEADER_ROWS, Body, filled, skipped_rows_note
from fourfold.sources.files.limits import MOST_LINE_BYTES, IsKnown
from fourfold.sources.files.part import Part, Row, Scan, copied_part, csv_scan
from fourfold.sources.files.repeated_lines import may_repeat, write_different_lines
from fourfold.sources.files.survey import survey
from fourfold.sources.files.workspace import Workspace
from fourfold.sources.source import SAMPLE_ROWS

# Python reads no more than about this many cells or characters to learn what a file is like.
HEAD_CELLS = 200_000
HEAD_CHARACTERS = 2_000_000


def open_delimited(source: LocalFile, options: Options, is_known: IsKnown, workspace: Workspace) -> Part:
    file = _Delimited(source, options, is_known)
    part = file.in_place()
    if part is None:
        part = copied_part(source, file.body.names, file.data(), workspace, blanks=file.body.blanks)
        part.notes += [*file.body.notes.values(), *file.spanning_notes()]
    part.notes += skipped_rows_note(source.name, "line", file.start.rows, file.start.header)
    part.notes += file.body.header_notes()
    if not options.header:
        part.add_blank_start(file.start.rows, "line")
    return part


class _Delimited:
    def __init__(self, source: LocalFile, options: Options, is_known: IsKnown) -> None:
        self.source = source
        self.lines = _first_lines(source, options.skip)
        self.start = read_start(source.name, self.lines, options, is_known)
        self.dialect = self.start.dialect
        self.first_span: tuple[int, int] | None = None
        number, cells = self.start.rows[self.start.header.index]
        self.header_line = number if options.header else None
        self.skipped = number + line_breaks(cells) if options.header else number - 1
        names = _names(self.start, self.lines[self.skipped :]) if options.header else self.start.header.names
        most = max(HEADER_ROWS // 10, min(SAMPLE_ROWS, HEAD_CELLS // len(names)))
        head = list(islice(self._rows(), most))
        self.body = Body(
            source.name, "line", names, options.header, head, is_known, bool(options.label_separator)
        )

    def _rows(self) -> Iterator[Row]:
        lines = islice(text_lines(self.source, MOST_LINE_BYTES), self.skipped, None)
        return self.dialect.rows(self.source.name, lines, self.skipped)

    def data(self) -> Iterator[Row]:
        return self.body.rows(self._watching_spans(self._rows()))

    def _watching_spans(self, rows: Iterator[Row]) -> Iterator[Row]:
        last: Row = (self.skipped, [])
        for row in rows:
            if row[0] != last[0] + 1:
                self._note_span(last)
            yield row
            last = row
        self._note_span(last)

    def _note_span(self, row: Row) -> None:
        if self.first_span is None and (breaks := line_breaks(row[1])):
            self.first_span = (row[0], row[0] + breaks)

    def spanning_notes(self) -> list[Note]:
        if self.first_span is None:
            return []
        first, last = self.first_span
        message = (
            f"{self.source.name}: a quoted cell spans lines {first:,} to {last:,}, which count as one row. "
            f"If a stray quote has swallowed rows, give {Options.quotes}."
        )
        return [Note("multiline-cell", message)]

    def _find_span(self) -> list[Note]:
        for _ in self._watching_spans(self._rows()):
            if self.first_span:
                break
        return self.spanning_notes()

    def in_place(self) -> Part | None:
        """The part as DuckDB reads it straight from the file, or None if that would go wrong."""
        body, dialect = self.body, self.dialect
        above = "".join(self.lines[: self.skipped])
        titles = "".join(self.lines[: (self.header_line or self.skipped + 1) - 1])
        head = [cells for _, cells in body.head if cells or len(body.names) == 1]
        if (
            dialect.backslashes
            or dialect.separator == " "
            or not dialect.separator.isascii()
            or '"' in titles
            or above.count("\r") not in (0, above.count("\n"))
            or self.skipped > (self.header_line or self.skipped)
            or (not self.skipped and self.source.start(3) == BOM)
            or any('  "' in line for line in self.lines)
            or any(len(cells) != len(body.names) for cells in head)
            or (head and not self.skipped and line_breaks(head[0]))
            or sum(1 for _ in body.rows(body.head)) < len(head)
            or body.is_footer(self._last_row())
        ):
            return None
        offset = len(above.encode()) + 3 * (self.source.start(3) == BOM)
        header = self.lines[self.skipped - 1].strip("\r\n") if self.header_line else ""
        width = len(body.names)
        found = survey(self.source.path, offset, dialect.separator, header.encode() * (width > 1), width)
        if found is None or (found.empty_lines and width == 1):
            return None
        spans = any(map(line_breaks, head)) if found.has_quotes else False
        quote = '"' if dialect.quotes else ""
        scan = csv_scan(body.names, dialect.separator, quote, self.skipped, parallel=not spans)

        def locate(index: int) -> str:
            if not found.empty_lines and not found.has_quotes:
                return f"line {self.skipped + index + 1:,}"
            return f"line {next(islice((row for row in self._rows() if row[1]), index, None))[0]:,}"

        def write_counted(copy: Path) -> Scan | None:
            lines = found.filled_lines
            is_plain = not found.has_quotes and not found.empty_lines and may_repeat(head, lines)
            if is_plain and write_different_lines(self.source.path, offset, lines, dialect.separator, copy):
                return csv_scan(["", *body.names], dialect.separator, quote, 0)
            return None

        return Part(
            self.source,
            self.source.path,
            scan,
            locate,
            check=lambda: deque(self.data(), 0),
            head=head,
            expected_rows=found.filled_lines,
            late_notes=self._find_span if found.has_quotes and dialect.quotes else list,
            write_counted=write_counted,
        )

    def _last_row(self) -> list[str]:
        line = self.source.end(1 << 16).rstrip(b"\r\n").rpartition(b"\n")[2].decode(errors="replace")
        with suppress(InputError):
            for _, cells in self.dialect.rows("", [line]):
                return cells
        return []


def _first_lines(source: LocalFile, skip: int) -> list[str]:
    lines, size = [], 0
    for line in islice(text_lines(source, MOST_LINE_BYTES), skip + 2 * HEADER_ROWS):
        lines.append(line)
        size += len(line)
        if size > HEAD_CHARACTERS and len(lines) > skip + 2:
            break
    return lines


def _names(start: Start, lines: list[str]) -> list[str]:
    """The header's names, made as wide as the rows where the difference has one meaning."""
    names, below = list(start.header.names), start.below
    widest = max(map(len, below), default=len(names))
    while len(names) > widest and not names[-1]:
        names.pop()
    # R's write.table gives row names no header. Its quotes tell them from a cell split in two.
    if below and all(len(cells) == len(names) + 1 and filled(cells[-1:]) for cells in below):
        quoted = all(line.startswith(f'"{cells[0]}"') for line, cells in zip(lines, below, strict=False))
        if quoted and len({cells[0] for cells in below}) == len(below) and below[0][0].isdigit():
            return ["", *names]
    return names
