"""Workbooks: xlsx, xls and ods."""

import re
import sys
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice, zip_longest
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError

import fastexcel
import polars as pl

from fourfold.base.errors import InputError
from fourfold.base.notes import Note
from fourfold.base.text import plural, printable, quote, quotes
from fourfold.options import Options
from fourfold.sources.files.finding import LocalFile
from fourfold.sources.files.layout import HEADER_ROWS, Body, filled, find_header, skipped_rows_note
from fourfold.sources.files.limits import IsKnown
from fourfold.sources.files.part import Part, Row, asked_columns, copied_part
from fourfold.sources.files.sheet_marks import Marks, marks_of
from fourfold.sources.files.workbook_size import check_size
from fourfold.sources.files.workspace import Workspace, reason
from fourfold.sources.names import matching

ROUNDED = re.compile(r"-?[0-9]+\.?[0-9]*")
MIDNIGHT = " 00:00:00"
DAY = re.compile(r"\d{4}-\d\d-\d\d" + MIDNIGHT)
CELLS_AT_ONCE = 100_000
RECALCULATE = "Open the workbook in a spreadsheet, recalculate it and save it."


def open_workbook(source: LocalFile, options: Options, is_known: IsKnown, workspace: Workspace) -> Part:
    with _reading(source):
        check_size(source)
        # Given a path, fastexcel would trust its suffix.
        book = fastexcel.read_excel(source.path.read_bytes())
        sheet, notes = _choose_sheet(source.name, book, options, is_known)
        marks = marks_of(source, sheet)
        cells = _Sheet(source.name, book, sheet, marks)
    rows = (row for row in cells.rows() if row[0] > options.skip)
    head = list(islice(rows, 2 * HEADER_ROWS))
    header = find_header(head, is_known, options)
    if header is None:
        raise InputError(
            f"{source.name}: sheet {quote(sheet)} is empty. Choose another with {Options.sheet}."
        )
    top = [] if options.header else head
    if options.header:
        notes += skipped_rows_note(source.name, "row", head, header)
        names, head = header.names, head[header.index + 1 :]
    else:
        names, head = (
            [""] * len(header.names),
            head[next(i for i, row in enumerate(head) if filled(row[1])) :],
        )
    body = Body(source.name, "row", names, options.header, head, is_known)
    data = body.rows(chain(head, rows))
    if marks != Marks():
        data = cells.checked(data, names, _needed(names, options, is_known))
    part = copied_part(source, names, data, workspace, "row", body.blanks)
    # Rows of missing values at the end of a sheet leave no trace, so there may always be one.
    body.blanks.append(sys.maxsize)
    part.add_blank_start(top, "row")
    part.notes += [*notes, *cells.notes, *body.notes.values(), *body.header_notes()]
    return part


def _needed(names: list[str], options: Options, is_known: IsKnown) -> set[str]:
    """The columns that were asked for, or that would be picked by their name or position."""
    named = {column for name in asked_columns(options) for column in matching(name, names)}
    return {name for name in names if name in named or is_known(name) or not options.header}


@contextmanager
def _reading(source: LocalFile) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        damage = (
            fastexcel.FastExcelError,
            zipfile.BadZipFile,
            zlib.error,
            EOFError,
            RuntimeError,
            ExpatError,
            ParseError,
        )
        # A panic in the Rust reader arrives as a class that cannot be imported.
        if not isinstance(error, damage) and type(error).__name__ != "PanicException":
            raise
        raise InputError(
            f"{source.name} cannot be read as a workbook ({printable(reason(error))}). "
            "If it is a zip archive, unpack it; if it has a password or is damaged, save it again."
        ) from error


def _choose_sheet(
    name: str, book: fastexcel.ExcelReader, options: Options, is_known: IsKnown
) -> tuple[str, list[Note]]:
    """The sheet asked for, else the first visible one of those with the most known column names."""
    sheets = book.sheet_names
    if (wanted := options.sheet) is not None:
        alike = [sheet for sheet in sheets if sheet.strip().casefold() == wanted.strip().casefold()]
        placed = [sheet for place, sheet in enumerate(sheets, 1) if wanted in (f"#{place}", str(place))]
        if not alike + placed:
            raise InputError(
                f"{name} has no sheet {quote(wanted)}. It has {quotes(sheets)}."
                f" Choose one, as in {Options.sheet(sheets[0])}."
            )
        return (alike + placed)[0], []
    if len(sheets) == 1:
        return sheets[0], []
    merits = {}
    for sheet in sheets:
        start = book.load_sheet(sheet, header_row=None, skip_rows=0, n_rows=HEADER_ROWS, dtypes="string")
        header = find_header(list(enumerate(_texts(start))), is_known, Options())
        if header:
            merits[sheet] = (start.visible == "visible", header.known)
    if not merits:
        raise InputError(f"{name} is empty. Write the data to it, or name another file.")
    best = max(merits, key=merits.__getitem__)
    others = [sheet for sheet in merits if sheet != best]
    message = f"{name}: sheet {quote(best)} was read, not {quotes(others)}. Choose with {Options.sheet}."
    notes = [Note("sheet-chosen", message)] if others else []
    # Two known names make a table of predictions, though another sheet may have more.
    if rivals := [sheet for sheet in others if merits[sheet] >= min(merits[best], (True, 2))]:
        message = (
            f"{name}: {quotes(rivals)} could hold the predictions as well as {quote(best)}. Say which, as in"
            f" {Options.sheet(best)}."
        )
        notes.append(Note("sheets-alike", message))
    return best, notes


class _Sheet:
    """A sheet's cells as a spreadsheet would show them."""

    def __init__(self, name: str, book: fastexcel.ExcelReader, sheet: str, marks: Marks) -> None:
        self._name, self._marks = name, marks
        self.notes: list[Note] = []
        texts = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="string")
        # fastexcel's own text has only nine decimals, so numbers are read a second time.
        self._texts = _texts(texts, book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="float"))
        # fastexcel leaves out the empty rows and columns at the edges, though they may hold formulas.
        loaded = [column.absolute_index for column in texts.selected_columns]
        used = {*loaded, *chain.from_iterable(marks.uncalculated.values())} or {0}
        self._columns = range(min(used), max(used) + 1)
        self._indent = [""] * (min(loaded or used) - min(used))
        self._extra_rows = max(marks.uncalculated, default=0) - texts.height
        self._filled_down: set[int] = set()

    def rows(self) -> Iterator[Row]:
        rows = enumerate(chain(self._texts, ([] for _ in range(self._extra_rows))), 1)
        return self._marked(rows) if self._marks != Marks() else rows

    def _marked(self, rows: Iterable[Row]) -> Iterator[Row]:
        left, width = self._columns.start, len(self._columns)
        running: dict[int, tuple[int, str]] = {}
        for number, loaded in rows:
            cells = [*self._indent, *loaded, *[""] * width][:width]
            unknown = [column - left for column in self._marks.uncalculated.get(number, ())]
            for place in unknown:
                cells[place] = ""
            if unknown and not filled(cells):
                # A row of nothing but formulas must not pass for a blank one.
                cells[unknown[0]] = "0"
            running = {place: merge for place, merge in running.items() if merge[0] >= number}
            # A row with nothing of its own is only the lower half of the row above.
            has_own = running and filled(cell for place, cell in enumerate(cells) if place not in running)
            for place, (_, text) in running.items():
                cells[place] = text if has_own else ""
            if has_own:
                self._filled_down.add(number)
            for column, last in self._marks.merges.get(number, {}).items():
                if column in self._columns:
                    running[column - left] = last, cells[column - left]
            yield number, cells

    def checked(self, data: Iterable[Row], names: list[str], needed: set[str]) -> Iterator[Row]:
        """The data rows. Formulas elsewhere, as in a title or in totals, need no result."""
        unknown: dict[str, None] = {}
        filled_down = 0
        for number, cells in data:
            filled_down += number in self._filled_down
            for column in self._marks.uncalculated.get(number, ()):
                place = column - self._columns.start
                name = names[place] or f"#{place + 1}"
                if names[place] in needed:
                    raise InputError(
                        f"{self._name}, row {number:,}: column {quote(name)} holds a formula that was never"
                        f" calculated. {RECALCULATE}"
                    )
                unknown[name], cells[place] = None, ""
            if number not in self._marks.uncalculated or filled(cells):
                yield number, cells
        if unknown:
            message = (
                f"formulas in {quotes(unknown)} were never calculated, and count as empty. {RECALCULATE}"
            )
            self.notes.append(Note("uncalculated-formulas", f"{self._name}: {message}"))
        if filled_down:
            message = f"{plural(filled_down, 'row')} took a value from a merged cell that starts above."
            self.notes.append(Note("merged-cells", f"{self._name}: {message}"))


def _texts(texts: fastexcel.ExcelSheet, numbers: fastexcel.ExcelSheet | None = None) -> Iterator[list[str]]:
    columns = list(zip_longest(_columns(texts), _columns(numbers) if numbers else ()))
    step = 1 + CELLS_AT_ONCE // (1 + texts.width)
    for start in range(0, texts.height, step):
        yield from map(list, zip(*(_cells(*pair, start, step) for pair in columns), strict=True))


def _columns(sheet: fastexcel.ExcelSheet) -> list[pl.Series]:
    """Polars only unpacks the columns. Any computing would use its threads, which do not survive a fork."""
    return pl.Series(sheet).struct.unnest().get_columns() if sheet.width else []


def _cells(texts: pl.Series, numbers: pl.Series | None, start: int, size: int) -> list[str]:
    cells = [text or "" for text in texts.slice(start, size).to_list()]
    for place, number in enumerate(() if numbers is None else numbers.slice(start, size).to_list()):
        # A number that was typed as text, such as 1.10, has lost no digits and stays as it is.
        if number and number % 1 and ROUNDED.fullmatch(cells[place]) and float(cells[place]) != number:
            cells[place] = repr(number)
    if MIDNIGHT in "".join(cells):
        return [text.removesuffix(MIDNIGHT) if DAY.fullmatch(text) else text for text in cells]
    return cells
