"""What charts are made of, whatever draws them. They hold plain, unescaped text."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

from fourfold.base.arrays import Array, Flags, Floats
from fourfold.base.text import amount
from fourfold.render.numbers import figure

# Okabe and Ito's colours, which stay apart under each kind of colour blindness. Their yellow is too faint.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222")
GUIDE = "#767676"
# Lengths of ink and gap, in line widths, so that lines also differ in a grey print.
DASHES = ((), (4, 1.5), (1, 1.2), (5, 1.5, 1, 1.5))
# Dots would blur a band's line of more points than this.
MOST_DOTS_ON_A_LINE = 60
Point: TypeAlias = tuple[float, float]


class Line(NamedTuple):
    name: str
    x: Floats
    y: Floats
    colour: int | None = None
    """A place in COLOURS; None for a guide, such as the diagonal."""
    dash: int = 0
    style: Literal["default", "steps-pre", "steps-post"] = "default"
    filled: bool = False
    bounds: tuple[Floats, Floats] | None = None
    """Each point's interval."""
    mark: Point | None = None
    """Where the model stands at its threshold."""
    band: tuple[Floats, Floats] | None = None
    """Each point's interval, shaded as an area. Line and area break at a point that is NaN."""
    stressed: Flags | None = None
    """The points that are drawn as diamonds."""


class LineChart(NamedTuple):
    title: str
    x_title: str
    y_title: str
    lines: Sequence[Line]
    x_range: Point = (0.0, 1.0)
    y_range: Point = (0.0, 1.0)
    legend: Literal["best", "lower right", "upper left", "above"] = "best"
    marked_by: tuple[str, str] | Literal["threshold"] | None = None
    """The two metrics that place a threshold on the chart, or that the x axis is the threshold."""
    rule: tuple[str, float] | None = None
    """The threshold and its name, where all models share one."""
    costs: Sequence[Line] = ()
    """Lines on a second y axis."""
    x_names: Sequence[tuple[float, str]] = ()
    """Ticks to show in place of numbers."""


class Dot(NamedTuple):
    value: float
    low: float
    high: float
    stressed: bool = False


class Dots(NamedTuple):
    name: str
    dots: Sequence[Dot]
    reference: float


class DotChart(NamedTuple):
    title: str
    x_title: str
    rows: Sequence[str]
    groups: Sequence[Dots]


class BarChart(NamedTuple):
    title: str
    unit: str
    rows: Sequence[str]
    groups: dict[str, Array]
    upright: bool


class Grid(NamedTuple):
    title: str
    x_title: str
    y_title: str
    unit: str
    rows: Sequence[str]
    columns: Sequence[str]
    values: Array
    are_shares: bool
    tags: Sequence[Sequence[str]] | None = None
    """TN, FP, FN and TP, where there is a positive class."""

    def text_of(self, value: float) -> str:
        return figure(value) if self.are_shares else amount(value)


Chart: TypeAlias = LineChart | DotChart | BarChart | Grid
