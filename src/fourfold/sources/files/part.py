"""What every format's reader returns."""

import csv
from bisect import bisect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice, takewhile
from pathlib import Path
from typing import NamedTuple, TypeAlias

from fourfold.base.kinds import as_list
from fourfold.base.notes import Note
from fourfold.base.option import Stage
from fourfold.options import Options
from fourfold.sources.files.finding import LocalFile
from fourfold.sources.files.limits import MOST_LINE_BYTES
from fourfold.sources.files.sql import literal
from fourfold.sources.files.workspace import Workspace
from fourfold.sources.source import SAMPLE_ROWS

# A row's line in the file (or row in the sheet), and its cells.
Row: TypeAlias = tuple[int, list[str]]


@dataclass(frozen=True)
class Field:
    """A column of one file. Its type is DuckDB's, and is VARCHAR for every column of a text file."""

    name: str
    sql: str
    type: str = "VARCHAR"


@dataclass(frozen=True)
class Scan:
    """A DuckDB table function and its options. Files with equal scans are read in one call."""

    function: str
    options: str
    fields: tuple[Field, ...]
    # Follows the call, to rename its columns.
    alias: str = ""


class BlankRow(NamedTuple):
    rows_above: int
    place: str


@dataclass
class Part:
    source: LocalFile
    # What DuckDB reads: the source's own file, or a tidied copy.
    path: Path
    scan: Scan
    # Names the place of the data row with this index, as in "line 5".
    locate: Callable[[int], str]
    # Walks the file after DuckDB has refused it, and raises InputError at the first fault.
    check: Callable[[], object] = lambda: None
    # The first data rows, where Python has seen them anyway.
    head: list[list[str]] | None = None
    notes: list[Note] = field(default_factory=list)
    # How many rows there are if no quoted cell spans lines, and the notes to add if there are fewer.
    expected_rows: int | None = None
    late_notes: Callable[[], list[Note]] = list
    # Whether a field holds "text" or "number", where the file tells that and DuckDB's type does not.
    type_of: Callable[[str], str | None] = lambda name: None
    blank_rows: Callable[[], list[BlankRow]] = list
    # Where lines repeat, writes each once to a file, after its count, and says how to scan that.
    write_counted: Callable[[Path], Scan | None] = lambda path: None

    def add_blank_start(self, rows: Iterable[Row], unit: str) -> None:
        """Where there is no header, blank rows above the first may be rows of missing values too."""
        top = takewhile(lambda row: not "".join(row[1]).strip(), rows)
        above = [BlankRow(0, f"{self.source.name}, {unit} {at:,}") for at, cells in top if len(cells) > 1]
        below = self.blank_rows
        self.blank_rows = lambda: above + below()


def asked_columns(options: Options) -> list[str]:
    """The columns that the user named, in any role."""
    given = options.given(Stage.COLUMNS).values()
    listed = (as_list(each.values() if isinstance(each, Mapping) else each) for each in given)
    asked = (name for names in listed for name in names if isinstance(name, str))
    # A column may be followed by a period or by edges, as in "day:week".
    return list(dict.fromkeys(part for name in asked for part in (name, name.rpartition(":")[0]) if part))


def csv_scan(names: Sequence[str], separator: str, quote: str, skip: int, *, parallel: bool = True) -> Scan:
    """Everything is pinned and read as text, since DuckDB's own guesses misread silently."""
    columns = ", ".join(f"'c{index}': 'VARCHAR'" for index in range(len(names)))
    options = (
        f"columns = {{{columns}}}, delim = {literal(separator)}, quote = '{quote}', escape = '{quote}', "
        f"skip = {skip}, header = false, auto_detect = false, strict_mode = true, comment = '', "
        f"compression = 'uncompressed', max_line_size = {MOST_LINE_BYTES}, parallel = {parallel}, "
        # DuckDB forgives a row one cell too long if that cell is NULL, though the others may be shifted.
        "nullstr = '\n'"
    )
    return Scan("read_csv", options, tuple(Field(name, f"c{index}") for index, name in enumerate(names)))


def copied_part(
    source: LocalFile,
    names: Sequence[str],
    rows: Iterable[Row],
    workspace: Workspace,
    unit: str = "line",
    blanks: Sequence[int] = (),
) -> Part:
    """Write rows that only Python can read to a plain CSV file, each followed by its place."""
    path = workspace.new_path()
    head: list[list[str]] = []
    count = 0
    with path.open("w", encoding="utf-8", newline="") as file:
        # DuckDB takes the first line end that it meets for the file's, even one inside quotes.
        file.write("\n")
        write = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_ALL).writerow
        for count, (number, cells) in enumerate(rows, 1):
            write([*cells, number])
            if count <= SAMPLE_ROWS:
                head.append(cells)

    def locate(index: int) -> str:
        with path.open(encoding="utf-8", newline="") as file:
            return f"{unit} {int(next(islice(csv.reader(file), index + 1, None))[-1]):,}"

    def blank_rows() -> list[BlankRow]:
        with path.open(encoding="utf-8", newline="") as file:
            kept = [int(cells[-1]) for cells in csv.reader(file) if cells] if blanks else []
        return [BlankRow(bisect(kept, blank), f"{source.name}, {unit} {blank:,}") for blank in blanks]

    scan = csv_scan([*names, unit], ",", '"', 1, parallel=False)
    scan = Scan(scan.function, scan.options, scan.fields[:-1])
    return Part(source, path, scan, locate, head=head, expected_rows=count, blank_rows=blank_rows)
