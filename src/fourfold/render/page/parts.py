"""What a page holds besides the sections of print. Each has a macro of its name in parts.html."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from fourfold.base.text import shorten
from fourfold.render.charts.shapes import DotChart, Grid, LineChart
from fourfold.render.sections import Section, Table

if TYPE_CHECKING:
    import polars as pl

LONGEST_CELL = 200
MOST_ROOMY_COLUMNS = 6
WRAPPED_HEAD = 14


class Tile(NamedTuple):
    title: str
    value: str
    interval: str
    moves: bool
    """Whether it changes with the threshold."""


class Matrix(NamedTuple):
    grid: Grid
    cells: Sequence[Sequence[str]]
    shades: Sequence[Sequence[float]]
    totals: str
    more: Sequence[Section]
    omission: str
    """Which classes are left out, if any are."""

    @property
    def is_dense(self) -> bool:
        return len(self.grid.columns) > MOST_ROOMY_COLUMNS

    @property
    def lines(self) -> list[list[str]]:
        """The texts that set its width. Column heads wrap, or in a dense matrix stand upright."""
        heads = [] if self.is_dense else [["", *(name[:WRAPPED_HEAD] for name in self.grid.columns)]]
        return heads + [[name, *cells] for name, cells in zip(self.grid.rows, self.cells, strict=True)]


class Sortable(NamedTuple):
    table: Table
    footer: Sequence[Sequence[str]] = ()
    remark: str = ""


def _text_of(value: Any) -> str:
    """Tokens and tags read as a sentence. Any other list keeps the brackets that show where its items end."""
    if isinstance(value, list) and value and all(isinstance(v, str) and v.split() == [v] for v in value):
        return " ".join(value)
    if isinstance(value, list) and all(isinstance(v, float) for v in value):
        return f"[{', '.join(f'{v:.4g}' for v in value)}]"
    return "" if value is None else str(value)


def raw_table(frame: "pl.DataFrame", remark: str) -> Sortable:
    cells = [[shorten(_text_of(value), LONGEST_CELL) for value in row] for row in frame.rows()]
    align = "".join("r" if kind.is_numeric() else "l" for kind in frame.dtypes)
    return Sortable(Table(frame.columns, cells, align), remark=remark)


class Figures(NamedTuple):
    """One model's figures at one threshold."""

    tiles: Sequence[Tile]
    matrix: Matrix | None
    classes: Sortable | None


class CostBox(NamedTuple):
    name: str
    mistake: str
    number: str
    column: str
    """What is charged while the box is empty."""


class Slider(NamedTuple):
    rule: str
    start: int
    stops: int
    is_cut: bool
    """Whether the page opens with a threshold or with predicted labels."""
    costs: Sequence[CostBox]
    data: dict[str, Any]
    """What page.js reads."""


class Panel(NamedTuple):
    model: int
    """Its place among the models on the page, which ties it to its marks on the curves."""
    name: str
    figures: Figures
    slider: Slider | None
    remark: str


class Curves(NamedTuple):
    charts: Sequence[LineChart]
    models: int


class Group(NamedTuple):
    title: str
    parts: Sequence["PagePart"]
    look: str = ""
    """A class in page.css."""


PagePart: TypeAlias = Section | Sortable | Panel | Curves | LineChart | DotChart | Group
