"""Where the lines, ticks and dots of a chart lie in the page."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from fourfold.base.arrays import Flags, Floats, Ints
from fourfold.render.charts.shapes import DotChart, Line, LineChart, Point
from fourfold.render.charts.thinning import thinned

WIDTH, HEIGHT = 292, 232
# In print, longer text wraps within its cell.
LONGEST_UNWRAPPED = 24


def characters_across(rows: Iterable[Sequence[str]]) -> int:
    """About how wide a table is, with the gaps between its columns."""
    columns = zip(*rows, strict=True)
    return sum(2 + min(max(map(len, column)), LONGEST_UNWRAPPED) for column in columns)


def ticks(ends: Point, most: int = 5) -> list[tuple[float, str]]:
    """Round values in the range, each with its share of the way along it."""
    low, high = ends
    unit = 10.0 ** math.floor(math.log10((high - low) / most))
    step = next(unit * times for times in (1, 2, 5, 10) if (high - low) / (unit * times) <= most + 0.5)
    values = [step * k for k in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)]
    return [((value - low) / (high - low), f"{value:,.10g}".replace("-", "−")) for value in values]


def _unbroken(values: Floats) -> list[Ints]:
    """The places of each run of values between NaNs."""
    known = np.flatnonzero(~np.isnan(values))
    return np.split(known, 1 + np.flatnonzero(np.diff(known) > 1)) if len(known) else []


@dataclass(frozen=True)
class Frame:
    """A line chart's plotting area, WIDTH by HEIGHT, with y running down."""

    chart: LineChart

    def _scaled(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        (left, right), (bottom, top) = self.chart.x_range, self.chart.y_range
        # Far enough out to be cut off, and near enough for a browser's arithmetic.
        across, up = (
            np.clip((x - left) / (right - left), -9, 9),
            np.clip((y - bottom) / (top - bottom), -9, 9),
        )
        return (WIDTH * across).round(1), (HEIGHT * (1 - up)).round(1)

    def place(self, x: float, y: float) -> Point | None:
        """None outside the chart."""
        if not self.chart.x_range[0] <= x <= self.chart.x_range[1] or math.isnan(y):
            return None
        across, down = self._scaled(np.array(x), np.array(y))
        return float(across), float(down)

    def path(self, line: Line) -> str:
        if not line.band:
            return self._path(line, np.flatnonzero(~np.isnan(line.x + line.y)))
        # A lone point would draw nothing.
        return "".join(self._path(line, run) + "h1" * (len(run) == 1) for run in _unbroken(line.y))

    def _path(self, line: Line, defined: Ints) -> str:
        across, down = self._scaled(*thinned(line.x[defined], line.y[defined], WIDTH))
        points = list(zip(across.tolist(), down.tolist(), strict=True))
        step = {"default": "L{0:g} {1:g}", "steps-pre": "V{1:g}H{0:g}", "steps-post": "H{0:g}V{1:g}"}[
            line.style
        ]
        return "".join(
            (step if k else "M{0:g} {1:g}").format(*point)
            for k, point in enumerate(points)
            if not k or point != points[k - 1]
        )

    def whiskers(self, line: Line) -> str:
        """Each point's interval."""
        assert line.bounds is not None
        across, low = self._scaled(line.x, line.bounds[0])
        high = self._scaled(line.x, line.bounds[1])[1]
        ends = zip(across.tolist(), low.tolist(), high.tolist(), strict=True)
        return "".join(f"M{x:g} {start:g}V{end:g}" for x, start, end in ends if not math.isnan(start))

    def band(self, line: Line) -> str:
        """Along the upper bounds, and back along the lower ones."""
        assert line.band is not None
        areas = []
        for run in _unbroken(line.band[0] + line.band[1]):
            low, high = (self._path(line._replace(y=y), run).removeprefix("M").split("L") for y in line.band)
            areas.append(f"M{'L'.join([*high, *reversed(low)])}Z")
        return "".join(areas)

    def points(self, line: Line, among: Flags | bool = True) -> list[Point]:
        defined = ~np.isnan(line.y) & among
        return list(
            zip(*(side.tolist() for side in self._scaled(line.x[defined], line.y[defined])), strict=True)
        )

    def x_ticks(self) -> list[tuple[float, str]]:
        (left, right), names = self.chart.x_range, self.chart.x_names
        return [((x - left) / (right - left), name) for x, name in names] or ticks((left, right))


class Axis:
    """A dot chart's one axis."""

    def __init__(self, chart: DotChart) -> None:
        values = [
            value for group in chart.groups for dot in group.dots for value in (*dot[:3], group.reference)
        ]
        finite = list(filter(math.isfinite, values)) or [0.0]
        room = 0.04 * (max(finite) - min(finite)) or 0.05
        self.ends = min(finite) - room, max(finite) + room

    def percent(self, value: float) -> float | None:
        low, high = self.ends
        return None if math.isnan(value) else round(100 * min(max((value - low) / (high - low), 0), 1), 2)
