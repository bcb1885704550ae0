"""Charts on Matplotlib axes."""

import math
import textwrap
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import Normalize, PowerNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from fourfold.base.files import PathLike, as_path, output_file
from fourfold.base.text import amount
from fourfold.render.charts import canvas
from fourfold.render.charts.canvas import INK, LETTER_WIDTH, SMALL
from fourfold.render.charts.shapes import (
    COLOURS,
    DASHES,
    GUIDE,
    MOST_DOTS_ON_A_LINE,
    BarChart,
    Chart,
    DotChart,
    Grid,
    Line,
    LineChart,
    Point,
)
from fourfold.render.labels import abridged, key_lines

MOST_IN_THE_KEY, LONGEST_IN_THE_KEY, KEY_WIDTH = 12, 300, 100
DOTS_AN_INCH = 200
SMALLEST_TYPE = 5
# Past this many classes, mistakes are spread too thin to show on a linear scale.
MOST_CLASSES_SHADED_EVENLY = 6
MARKERS = "osv^P"
ROUND_STEPS = (1, 2, 5, 10)


def draw(chart: Chart, ax: Axes | None) -> Axes:
    chart, key = _abridged(chart, ax)
    if ax is None:
        # As with pandas, a new figure is pyplot's, so that notebooks and `plt.show()` find it.
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=_with_room(size_for(chart), key), layout="compressed").add_subplot()
    match chart:
        case LineChart():
            _lines(chart, ax)
        case Grid():
            _grid(chart, ax)
        case BarChart():
            _bars(chart, ax)
        case DotChart():
            _dots(chart, ax)
    canvas.add_key(ax, key)
    return ax


def _abridged(chart: Chart, ax: Axes | None) -> tuple[Chart, list[str]]:
    """The chart with names that differ, also from those already on the axes, and the lines of their key."""
    chart, key = abridged(chart, taken=ax.get_legend_handles_labels()[1] if ax else ())
    entries = key_lines(key, LONGEST_IN_THE_KEY)
    if len(entries) > MOST_IN_THE_KEY + 1:
        entries[MOST_IN_THE_KEY:] = [f"The other {len(key) - MOST_IN_THE_KEY} names are whole in the JSON."]
    wrapper = textwrap.TextWrapper(KEY_WIDTH, subsequent_indent="    ", break_on_hyphens=False)
    return chart, [line for each in entries for line in wrapper.wrap(each)]


def _with_room(size: Point, key: list[str]) -> Point:
    return (max(size[0], 6.2), size[1] + 0.13 * (len(key) + 1)) if key else size


def save(chart: Chart, path: PathLike) -> None:
    """In the format of the path's suffix, and without pyplot, which would look for a display."""
    shown, key = _abridged(chart, None)
    figure = Figure(_with_room(size_for(shown), key), layout="compressed")
    draw(chart, figure.add_subplot())
    with output_file(path) as file:
        figure.savefig(
            file, format=as_path(path).suffix[1:].lower() or None, dpi=DOTS_AN_INCH, bbox_inches="tight"
        )


def size_for(chart: Chart) -> Point:
    if isinstance(chart, LineChart):
        return (5.0, 5.0) if chart.x_range == chart.y_range and chart.legend != "above" else (6.6, 4.4)
    names = 0.07 * max(map(len, chart.rows))
    if isinstance(chart, Grid):
        width, height = (min(12.0, max(3.2, 0.55 * len(side))) for side in (chart.columns, chart.rows))
        if chart.rows[:1] != chart.columns[:1]:
            return 6 + names, 1.2 + min(12.0, 0.4 * len(chart.rows) + 1)
        return width + 1.8 + names, height + 0.9 + names
    if isinstance(chart, BarChart) and chart.upright:
        return 6.2, 4.0
    return 5.4 + names, 1.4 + len(chart.rows) * (0.15 + 0.11 * len(chart.groups))


def _colour(place: int) -> str:
    return COLOURS[place % len(COLOURS)]


def _padded(ends: Point) -> Point:
    room = 0.015 * (ends[1] - ends[0])
    return ends[0] - room, ends[1] + room


def _line(line: Line, ax: Axes, taken: int) -> None:
    """`taken` counts the lines of earlier calls, so that another model gets another look."""
    shift = 0 if line.colour is None else taken
    colour = GUIDE if line.colour is None else _colour(line.colour + shift)
    look: dict[str, Any] = {"color": colour, "linewidth": 1 if line.colour is None else 1.8}
    dashes = DASHES[(line.dash + shift) % len(DASHES)]
    name = canvas.legend_name(line.name)
    if line.colour is None and name in ax.get_legend_handles_labels()[1]:
        name = ""
    if line.bounds:
        ax.vlines(line.x, *line.bounds, colors=colour, linewidth=1, alpha=0.7)
        look |= {"marker": "o", "markersize": 4, "linewidth": 1.3}
    if line.band:
        ax.fill_between(line.x, *line.band, color=colour, alpha=0.18, linewidth=0)
        look |= {
            "marker": "o",
            "markersize": 3.5 if len(line.x) <= MOST_DOTS_ON_A_LINE else 1,
            "linewidth": 1.3,
        }
    ax.plot(
        line.x, line.y, linestyle=(0, dashes) if dashes else "-", drawstyle=line.style, label=name, **look
    )
    if line.stressed is not None and line.stressed.any():
        marked = line.x[line.stressed], line.y[line.stressed]
        ax.plot(*marked, "D", color=colour, markersize=6, markeredgecolor=INK)
    if line.filled:
        ax.fill_between(line.x, line.y, step="post", color=colour, alpha=0.18, linewidth=0)
    if line.mark:
        ax.plot(*line.mark, "o", color=colour, markersize=8, markeredgecolor="white", zorder=3, clip_on=False)


def _lines(chart: LineChart, ax: Axes) -> None:
    taken = len({str(line.get_color()) for line in ax.lines} & set(COLOURS))
    ranges = [_padded(chart.x_range), _padded(chart.y_range)]
    if taken:
        earlier = (ax.get_xlim(), ax.get_ylim())
        ranges = [(min(a[0], b[0]), max(a[1], b[1])) for a, b in zip(ranges, earlier, strict=True)]
    canvas.dress(ax, chart.title, chart.x_title, chart.y_title, "both")
    for line in sorted(chart.lines, key=lambda line: line.colour is None):
        _line(line, ax, taken)
    if chart.x_names:
        ax.set_xticks(*zip(*chart.x_names, strict=True))
    ax.set(xlim=ranges[0], ylim=ranges[1])
    if chart.rule and chart.rule[0] not in ax.get_legend_handles_labels()[1]:
        name, threshold = chart.rule
        if any(line.mark for line in chart.lines):
            ax.plot([], [], "o", color=GUIDE, markersize=6, label=name)
        elif chart.marked_by == "threshold" and chart.x_range[0] <= threshold <= chart.x_range[1]:
            ax.axvline(threshold, color=GUIDE, linewidth=1.2, label=name)
    if chart.x_range == chart.y_range and chart.legend != "above":
        ax.set_box_aspect(1)
    canvas.add_legend(ax, chart.legend, *([_costs(chart, ax)] if chart.costs else []))


def _cost_reach(line: Line) -> float:
    """With rare positives, flagging every row costs so much that it would flatten the rest of the line."""
    top = float(line.y.max(initial=0))
    return top and (min(top, 2 * float(line.y[[0, -1]].min())) or top)


def _costs(chart: LineChart, ax: Axes) -> Axes:
    twin = ax.twinx()
    assert isinstance(twin, Axes)
    canvas.dress(twin, "", "", "Total cost", None)
    twin.spines["right"].set_visible(True)
    for line in chart.costs:
        _line(line, twin, 0)
    twin.set_ylim(_padded((0, max(map(_cost_reach, chart.costs)) or 1)))
    twin.yaxis.set_major_formatter(canvas.with_commas())
    return twin


def _grid(grid: Grid, ax: Axes) -> None:
    values, is_square = grid.values, grid.rows[:1] == grid.columns[:1]
    top = float(np.nanmax(values, initial=0)) or 1
    even = is_square and len(grid.rows) <= MOST_CLASSES_SHADED_EVENLY
    scale = Normalize(0, top) if even else PowerNorm(0.5, 0, top)
    shades = colormaps["Blues"].with_extremes(bad="#e4e4e4")
    image = ax.imshow(values, shades, scale, aspect="equal" if is_square else "auto", interpolation="nearest")
    canvas.dress(ax, grid.title, grid.x_title, grid.y_title, None)
    ax.spines[:].set_visible(False)
    width, height = (
        72 * side / cells for side, cells in zip(canvas.inches(ax), values.shape[::-1], strict=True)
    )
    width, height = (min(width, height),) * 2 if is_square else (0.85 * width, height)
    size = max(min(10, 0.85 * height), 3)
    canvas.name_ticks(ax, "y", grid.rows, fontsize=size)
    slant: dict[str, Any] = {}
    if max(map(len, grid.columns)) * LETTER_WIDTH * size > width:
        roomy = width > 2 * size
        slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if roomy else {"rotation": 90}
    canvas.name_ticks(ax, "x", grid.columns, fontsize=size, **slant)
    gap = {"colors": "white", "linewidth": min(1.5, height / 25)}
    ax.hlines(np.arange(1, len(grid.rows)) - 0.5, -0.5, len(grid.columns) - 0.5, **gap)
    ax.vlines(np.arange(1, len(grid.columns)) - 0.5, -0.5, len(grid.rows) - 0.5, **gap)
    beside = ax.inset_axes((1 + 0.12 / canvas.inches(ax)[0], 0, 0.16 / canvas.inches(ax)[0], 1))
    bar = ax.figure.colorbar(image, cax=beside)
    bar.set_label(grid.unit, color=INK)
    bar.outline.set_visible(False)
    bar.ax.tick_params(labelsize=SMALL, length=0, labelcolor=INK)
    bar.locator, bar.formatter = (
        MaxNLocator(6, steps=ROUND_STEPS, integer=values.dtype.kind != "f"),
        canvas.with_commas(),
    )
    _annotate(grid, ax, scale, (width, height))


def _annotate(grid: Grid, ax: Axes, scale: Normalize, cell: Point) -> None:
    """Write each cell's figure in it, if that can be read."""
    texts = [[grid.text_of(value) for value in row] for row in grid.values.tolist()]
    longest = max(len(text) for row in texts for text in row)
    size = min(14 if grid.tags else 10, 0.6 * cell[1], 0.85 * cell[0] / (LETTER_WIDTH * longest))
    if size < SMALLEST_TYPE:
        return
    for (row, column), value in np.ndenumerate(grid.values):
        colour = "white" if scale(value) > 0.6 else GUIDE if value == 0 and not grid.tags else INK
        text = texts[row][column] + (f"\n{grid.tags[row][column]}" if grid.tags else "")
        ax.text(column, row, text, ha="center", va="center", fontsize=size, color=colour, in_layout=False)


def _offsets(groups: int, room: float) -> list[float]:
    return [room * ((place + 0.5) / groups - 0.5) for place in range(groups)]


def _bars(chart: BarChart, ax: Axes) -> None:
    titles = ("", chart.unit) if chart.upright else (chart.unit, "")
    canvas.dress(ax, chart.title, *titles, "y" if chart.upright else "x")
    room, groups = 0.7 if chart.upright else 0.84, len(chart.groups)
    for place, (name, values) in enumerate(chart.groups.items()):
        # A lone model's right answers get one colour, and its mistakes another.
        colour = [COLOURS[k] for k in (0, 1, 1, 0)] if groups == 1 else _colour(place)
        colour = colour if chart.upright else (COLOURS[0], COLOURS[1], COLOURS[4], "#bbbbbb")[place]
        where = np.arange(len(values)) + _offsets(groups, room)[place]
        bars = (ax.bar if chart.upright else ax.barh)(
            where, values, 0.92 * room / groups, color=colour, label=canvas.legend_name(name)
        )
        size = SMALL + 1 if groups == 1 else SMALL - 1.5
        ax.bar_label(bars, list(map(amount, values)), padding=2, fontsize=size, color=INK)
    amounts = ax.yaxis if chart.upright else ax.xaxis
    is_whole = all(values.dtype.kind != "f" for values in chart.groups.values())
    amounts.set(
        major_locator=MaxNLocator(6, steps=ROUND_STEPS, integer=is_whole),
        major_formatter=canvas.with_commas(),
    )
    if chart.upright:
        canvas.name_ticks(ax, "x", chart.rows, stacked=True)
        ax.margins(y=0.08)
    else:
        canvas.name_ticks(ax, "y", chart.rows)
        ax.margins(x=0.1)
        ax.set_ylim(len(chart.rows) - 0.5, -0.5)
    canvas.add_legend(ax, "above")


def _dots(chart: DotChart, ax: Axes) -> None:
    canvas.dress(ax, chart.title, chart.x_title, "", "x")
    ax.xaxis.label.set_fontsize(SMALL)
    several = len(chart.groups) > 1
    for place, group in enumerate(chart.groups):
        value, low, high, stressed = np.array(group.dots, np.float64).T
        where, colour = np.arange(len(value)) + _offsets(len(chart.groups), 0.6)[place], _colour(place)
        guide = colour if several and group.reference else GUIDE
        if math.isfinite(group.reference):
            ax.axvline(group.reference, color=guide, linewidth=1, linestyle=(0, DASHES[1]))
        ax.hlines(where, low, high, colors=colour, linewidth=1.5)
        name = canvas.legend_name(group.name) if several else ""
        plain, marker = stressed == 0, MARKERS[place % len(MARKERS)]
        ax.plot(value[plain], where[plain], marker, color=colour, markersize=5, label=name)
        ax.plot(value[~plain], where[~plain], "D", color=colour, markersize=7, markeredgecolor=INK)
        for row in where[~np.isfinite(value)]:
            ax.text(
                0.01, row, "undefined", transform=ax.get_yaxis_transform(), va="center", size=8, color=GUIDE
            )
    canvas.name_ticks(ax, "y", chart.rows)
    ax.set_ylim(len(chart.rows) - 0.5, -0.5)
    canvas.add_legend(ax, "above")
