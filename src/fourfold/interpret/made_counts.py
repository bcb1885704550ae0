"""Counts that are already made: the four of a binary table, or a confusion matrix with or without names."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from fourfold.base.arrays import Ints
from fourfold.base.errors import InputError
from fourfold.base.kinds import as_list
from fourfold.base.notes import Note
from fourfold.base.option import Stage
from fourfold.base.spelling import as_label, is_fraction, is_number, spell
from fourfold.base.text import plural, quote
from fourfold.interpret.printed_matrices import SAVE_IT, from_printed, without_markdown
from fourfold.interpret.usual_columns import PERHAPS_TRUTH, PREDICTION, TRUTH
from fourfold.options import Options
from fourfold.sources.containers import frame_columns, is_frame, library_of, plain
from fourfold.sources.names import squeezed
from fourfold.tally.cells import Cells, Coded
from fourfold.tally.content import Content
from fourfold.tally.layout import ACTUAL, Layout, numbered

FOUR = ("tn", "fp", "fn", "tp")
LARGEST_COUNT = 10**15
MOST_CLASSES_IN_A_FILE = 2_000
SIDES = {
    ACTUAL: "y.?true|true|truth|actual|reference|ref|observed|obs|real|gold|target",
    "predicted": "y.?preds?|y.?hat|predicted|predictions?|preds?",
}
ONE_SIDE = re.compile(rf"({'|'.join(SIDES.values())})([ _](labels?|class|classes|values?))?:?", re.IGNORECASE)
TOTALS = re.compile(r"all|(grand )?totals?|sum", re.IGNORECASE)
THOUSANDS = re.compile(r"[1-9]\d{0,2}([.,'\u2019\s]\d{3})+")
AS_DATA = (
    f"Give rows, or pairs of classes with a column of counts, as ordinary data without {Options.counts} or"
    f" {Options.matrix}."
)


def _side(title: str) -> str | None:
    return next(
        (side for side, words in SIDES.items() if re.match(rf"\W*({words})(\b|_)", title, re.I)), None
    )


class Edge(NamedTuple):
    """The rows or the columns of a matrix."""

    names: Sequence[str] | None = None
    title: str = ""

    def read(self) -> tuple[str | None, Sequence[str] | None]:
        """Whether these are actual or predicted, if they say so, and the classes without that word."""
        for side, words in SIDES.items():
            titled = re.compile(rf"(?:{words})(?:[ _](?:label|class))?[\s_:.=-]+(.+)", re.IGNORECASE)
            found = [titled.fullmatch(name) for name in self.names or ()]
            if found and all(found):
                return side, [match[1] for match in filter(None, found)]
        return _side(self.title), self.names


def content_of_counts(options: Options) -> Content:
    given = options.counts
    if options.matrix is not None:
        cells, rows, columns = _from_file(options)
    elif isinstance(given, str | Mapping):
        four = _four_counts(given)
        cells, rows, columns = [four[:2], four[2:]], Edge(["0", "1"], ACTUAL), Edge(["0", "1"])
    else:
        cells, rows, columns = _from_memory(given)
    _check_names(rows.names or (), columns.names or (), rows.title)
    matrix, rows, columns = _without_totals(_whole_numbers(cells), rows, columns)
    notes = []
    if _ends_in_totals(matrix):
        last = {edge.names[-1] for edge in (rows, columns) if edge.names}
        if not options.labels:
            message = (
                "The matrix's last row and column were read as a class, but they are the sums of the others."
                f" If they are totals, name the other {len(matrix) - 1:,} classes with {Options.labels};"
                f" if not, all {len(matrix):,}."
            )
            notes.append(Note("may-be-totals", message))
        elif len(options.labels) == len(matrix) - 1 and last.isdisjoint(options.labels):
            matrix = matrix[:-1, :-1]
            rows, columns = (edge._replace(names=edge.names and edge.names[:-1]) for edge in (rows, columns))
    (row_side, row_names), (column_side, column_names) = rows.read(), columns.read()
    if row_side == column_side:
        # Such a word is part of the classes' names.
        row_side, row_names, column_side, column_names = None, rows.names, None, columns.names
    said = row_side == "predicted" or column_side == ACTUAL if row_side or column_side else None
    if said is not None and options.states(Options.transpose) and said != options.transpose:
        raise InputError(
            f"The names say that the rows are {'predicted' if said else 'actual'}. Leave out"
            f" {Options.transpose}."
        )
    names = _class_names(matrix, row_names, column_names, options)
    if said or options.transpose:
        matrix, names = matrix.T, names[::-1]
    if said is None and not options.states(Options.transpose):
        message = f"The matrix's rows were taken as actual. If they are predicted, give {Options.transpose}."
        notes.append(Note("rows-are-actual", message))
    places, keys = matrix.nonzero(), (ACTUAL, numbered("predicted", 0))
    coded = [Coded(codes, ()).renamed(side).compacted() for codes, side in zip(places, names, strict=True)]
    counted = Cells(dict(zip(keys, coded, strict=True)), matrix[places])
    return Content(Layout(dict.fromkeys(keys, ())), (counted,), options.changed(Stage.MEANING), tuple(notes))


def _four_counts(counts: str | Mapping[str, Any]) -> list[Any]:
    pairs = (
        [part.partition("=")[::2] for part in counts.split(",")]
        if isinstance(counts, str)
        else counts.items()
    )
    given = [(str(name).strip().lower(), value) for name, value in pairs]
    if sorted(name for name, _ in given) != sorted(FOUR):
        _check_names((), [name for name, _ in given if name not in FOUR and name], "")
        raise InputError(
            f"{Options.counts} is {quote(counts)}. Give a file as {Options.matrix}, or each of the four"
            f" counts once, as in {Options.counts('tp=4,fp=3,fn=2,tn=5')}."
        )
    return [dict(given)[name] for name in FOUR]


def _from_memory(given: Any) -> tuple[Any, Edge, Edge]:
    if not is_frame(given):
        return plain(given, "counts"), Edge(), Edge()
    is_pandas = library_of(given) == "pandas"
    columns = _of_index(given.columns) if is_pandas else Edge([as_label(c[0]) for c in frame_columns(given)])
    header = columns.names or [str(number) for number in range(len(frame_columns(given)))]
    cells = np.array([list(plain(values, "counts")) for _, values in frame_columns(given)], object).T
    if cells.size and (isinstance(cells[0, 0], str) or _is_corner(header[0], header[1:])):
        return (
            cells[:, 1:],
            Edge(list(map(as_label, cells[:, 0])), header[0]),
            Edge(header[1:], columns.title),
        )
    return cells, _of_index(given.index) if is_pandas else Edge(), columns


def _of_index(index: Any) -> Edge:
    if type(index).__name__ == "RangeIndex" and index.name is None:
        return Edge()
    *outer, classes = (index.get_level_values(level) for level in range(index.nlevels))
    if any(len(set(level)) != 1 for level in outer):
        raise InputError(
            f"The matrix's index has {index.nlevels} levels of classes, but takes one. {AS_DATA}"
        )
    titles = map(str, [*(level[0] for level in outer), *index.names])
    return Edge(list(map(as_label, classes)), next(filter(_side, titles), ""))


def _is_corner(first: str, others: Sequence[str]) -> bool:
    """Whether a first name heads the names of the rows, and is no class."""
    if not first or (not is_number(first) and all(map(is_number, others))):
        return True
    return Edge([first, *others]).read()[0] is None and _side(first) is not None and first.lower() != "true"


def _from_file(options: Options) -> tuple[Any, Edge, Edge]:
    from fourfold.sources.files.opening import open_files

    table = open_files(as_list(options.matrix), options.but(header=False), lambda name: False)
    if max(table.count(), len(table.columns)) > MOST_CLASSES_IN_A_FILE + 2:
        raise InputError(
            f"A matrix has up to {MOST_CLASSES_IN_A_FILE:,} classes. {AS_DATA}",
            table.name,
        )
    cells = ", ".join(f"CAST({column.sql} AS VARCHAR)" for column in table.fields)
    lines = [
        [(cell or "").strip() for cell in row] for row in table.values(f"SELECT [{cells}] FROM ({table.sql})")
    ]
    # Formats such as Parquet keep their header apart.
    if any(column.name for column in table.fields):
        lines.insert(0, [column.name for column in table.fields])
    filled = [place for place, column in enumerate(zip(*lines, strict=True)) if any(column)]
    # In a printed table, an empty line ends the matrix.
    lines = [[line[place] for place in filled] for line in lines if any(line) or len(filled) == 1]
    lines, title = _without_titles(lines)
    if len(filled) <= 1 or any("[[" in line[0] for line in lines[:1]):
        lines, title = from_printed([",".join(line) for line in lines], table.name)
    elif len(lines) > 2 and not any(lines[1][1:]) and _heads_rows(lines[1][0], lines[0]):
        lines, title = [[lines[1][0], *lines[0][1:]], *lines[2:]], lines[0][0]
    # The counts stay as they were written, since tidying would make 5 of 5.000.
    written = np.array(without_markdown(lines), object)
    if not written.size:
        raise InputError(f"{table.name} holds no counts. {SAVE_IT}")
    grid = np.vectorize(as_label, otypes=[object])(written)
    is_text = np.vectorize(lambda cell: not (is_number(cell) or THOUSANDS.fullmatch(cell)), otypes=[bool])(
        grid
    )
    # Names that are numbers show by the corner above them, or by the one row or column too many.
    excess = grid.shape[0] - grid.shape[1]
    if is_text[1:, 0].any():
        top, left = int(is_text[0, 1:].any() or excess >= 0), 1
    elif is_text[0].any():
        top, left = 1, int(_is_corner(grid[0, 0], list(grid[0, 1:])) or excess <= 0)
    elif (
        not excess
        and len(grid) > 2
        and list(grid[0, 1:]) == list(grid[1:, 0])
        and _counts_up(grid[0, 1:])
        and not options.labels
    ):
        raise InputError(
            "The first row and column may be counts, or the names of the classes. Empty the corner above the"
            f" names, or name all {len(grid):,} classes with {Options.labels}.",
            table.name,
        )
    else:
        top, left = int(excess == 1), int(excess == -1)
    rows = Edge(list(grid[top:, 0]), grid[0, 0] * top) if left else Edge()
    return written[top:, left:], rows, Edge(list(grid[0, left:]), title) if top else Edge()


def _without_titles(lines: list[list[str]]) -> tuple[list[list[str]], str]:
    """A sheet's matrix without the captions around it, and the one that says what its columns are."""
    title = ""
    while len(lines) > 3 and len(lines[0]) > 2 and (caption := _caption(lines[0], lines[1:])):
        # In the first column, a caption may as well speak of the rows or of the whole table.
        title = caption if not lines[0][0] and ONE_SIDE.fullmatch(caption) else title
        lines = lines[1:]
    if len(lines) > 2 and len(lines[0]) > 3 and not any(lines[0][:2]):
        rest = [line[1:] for line in lines]
        if ONE_SIDE.fullmatch(caption := _caption([line[0] for line in lines], rest)):
            lines = [[caption, *rest[0][1:]], *rest[1:]]
    return lines, title


def _caption(cells: Sequence[str], rest: Sequence[Sequence[str]]) -> str:
    """The one text of a row or column, if it is no count or class. Merged cells repeat it."""
    if len(texts := set(cells) - {""}) != 1:
        return ""
    (text,) = texts
    return "" if is_number(text) or THOUSANDS.fullmatch(text) or any(text in line for line in rest) else text


def _counts_up(cells: Iterable[str]) -> bool:
    return any(all(cell == str(code) for code, cell in enumerate(cells, first)) for first in (0, 1))


def _heads_rows(name: str, header: Sequence[str]) -> bool:
    """Whether a name alone on the second line is the rows' title, as pandas shows it, and no class."""
    return bool(name and header[0]) and name not in header and bool(_side(name) or not _side(header[0]))


def _check_names(rows: Sequence[str], columns: Sequence[str], corner: str) -> None:
    if "" in (*rows, *columns):
        raise InputError(f"A row or column of the matrix has no name, or a count is empty. {SAVE_IT}")
    header = {squeezed(name) for name in (corner, *columns) if name not in rows}
    names_roles = header & (TRUTH | PERHAPS_TRUTH) and header & PREDICTION
    if names_roles or header & {"count", "freq"} or len(set(rows)) < len(rows):
        raise InputError(f"This is no matrix, which has one row and one column for each class. {AS_DATA}")


def _whole_numbers(cells: Any) -> Ints:
    found = np.array(cells, object)
    if found.ndim != 2 or not found.size:
        raise InputError(f"The counts have the shape {found.shape}, but a matrix is k×k. {AS_DATA}")
    # Thousands are never written as 0.000 or 1234.000.
    has_decimals = any(isinstance(c, str) and re.fullmatch(r"(0|\d{4,})\.000", c) for c in found.flat)
    for (row, column), cell in np.ndenumerate(found):
        label = as_label(cell)
        if isinstance(cell, str) and not has_decimals and THOUSANDS.fullmatch(cell.strip()):
            fault = "whose mark may set off thousands or decimals. Write the counts as plain digits."
        elif label.isascii() and label.isdigit() and len(label) < 17 and int(label) <= LARGEST_COUNT:
            found[row, column] = int(label)
            continue
        else:
            fault = f"but must be a whole number from 0 to 1e15. {_mend(cell)}"
        raise InputError(f"The count in row {row + 1}, column {column + 1} is {quote(cell)}, {fault}")
    return found.astype(np.int64)


def _mend(cell: Any) -> str:
    if spell(cell) is None or not (label := as_label(cell)):
        return "Write 0 where there were no rows."
    if is_fraction(label):
        return "Give the counts themselves, not their shares."
    return "Correct that count." if is_number(label) else f"Keep only counts in the cells. {AS_DATA}"


def _ends_in_totals(matrix: Ints) -> bool:
    is_large = len(matrix) == len(matrix.T) > 2 and bool(matrix[-1, -1])
    return is_large and all(np.array_equal(side[:-1].sum(0), side[-1]) for side in (matrix, matrix.T))


def _without_totals(matrix: Ints, rows: Edge, columns: Edge) -> tuple[Ints, Edge, Edge]:
    """A last row or column goes if it is called a total and is one."""
    for _ in range(2):
        if rows.names and TOTALS.fullmatch(rows.names[-1]) and np.array_equal(matrix[:-1].sum(0), matrix[-1]):
            matrix, rows = matrix[:-1], rows._replace(names=rows.names[:-1])
        matrix, rows, columns = matrix.T, columns, rows
    return matrix, rows, columns


def _class_names(
    matrix: Ints, rows: Sequence[str] | None, columns: Sequence[str] | None, options: Options
) -> list[Sequence[str]]:
    if rows and columns:
        return [rows, columns]
    size, width = matrix.shape
    if size != width:
        raise InputError(
            f"The matrix has {plural(size, 'row')} and {plural(width, 'column')}. Name both in it, or give"
            f" {Options.counts if options.matrix is None else Options.matrix} a square one."
        )
    if not (rows or columns) and len(options.labels or range(size)) != size:
        raise InputError(f"The matrix has {size:,} classes, so give as many {Options.labels}.")
    return [rows or columns or options.labels or list(map(str, range(size)))] * 2
