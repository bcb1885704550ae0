"""What a page holds besides the blocks of print. Each has a macro of its name in parts.html."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

from fourfold.render.blocks import Block, Table
from fourfold.render.charts.shapes import DotChart, Grid, LineChart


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
    more: Sequence[Block]


class Sortable(NamedTuple):
    table: Table
    footer: Sequence[Sequence[str]] = ()
    remark: str = ""


class Figures(NamedTuple):
    """One model's figures at one threshold."""

    tiles: Sequence[Tile]
    matrix: Matrix | None
    classes: Sortable | None


class Slider(NamedTuple):
    rule: str
    start: int
    stops: int
    costs: tuple[str, str]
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


class Section(NamedTuple):
    title: str
    parts: Sequence["Part"]
    look: str = ""
    """A class in page.css."""


Part: TypeAlias = Block | Sortable | Panel | Curves | DotChart | Section
