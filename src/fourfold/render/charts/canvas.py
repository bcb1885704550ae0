"""Matplotlib axes in one style. All is set on the artists, never in `rcParams`."""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any, Literal

from matplotlib import font_manager, rcParams
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter

from fourfold.base.text import printable
from fourfold.render.charts.shapes import GUIDE

INK, FRAME, GRID = "#222222", "#9a9a9a", "#ebebeb"
# Matplotlib's own font has Latin, Greek, Cyrillic, Hebrew and Arabic. These add the rest, where installed.
OTHER_SCRIPTS = (
    *(f"Noto Sans {script}" for script in ("CJK JP", "CJK SC", "Devanagari", "Bengali", "Tamil", "Thai")),
    *("Hiragino Sans", "Arial Unicode MS", "Microsoft YaHei", "Yu Gothic", "Malgun Gothic", "Nirmala UI"),
)
SMALL = 9
KEY = "names-in-full"
# Of the font's size, about.
LETTER_WIDTH = 0.6


@cache
def _installed() -> list[str]:
    names = set(font_manager.get_font_names())
    return [family for family in OTHER_SCRIPTS if family in names]


def as_written() -> dict[str, Any]:
    """Text properties under which a user's label is neither maths nor TeX, and finds a font."""
    return {"parse_math": False, "usetex": False, "fontfamily": [*rcParams["font.family"], *_installed()]}


def dress(ax: Axes, title: str, x_title: str, y_title: str, grid: Literal["x", "y", "both"] | None) -> None:
    ax.set_title(printable(title), loc="left", fontsize=11, fontweight="bold", color=INK, **as_written())
    ax.set_xlabel(printable(x_title), color=INK, **as_written())
    ax.set_ylabel(printable(y_title), color=INK, **as_written())
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[:].set_color(FRAME)
    ax.tick_params(color=FRAME, labelcolor=INK, labelsize=SMALL)
    ax.set_axisbelow(True)
    ax.grid(False)
    if grid:
        ax.grid(True, axis=grid, color=GRID, linewidth=0.8)


def inches(ax: Axes) -> tuple[float, float]:
    return ax.bbox.width / ax.figure.dpi, ax.bbox.height / ax.figure.dpi


def name_ticks(
    ax: Axes, axis: Literal["x", "y"], names: Sequence[str], *, stacked: bool = False, **look: Any
) -> None:
    """`stacked` puts each word on a line of its own."""
    set_ticks = ax.set_xticks if axis == "x" else ax.set_yticks
    shown = [printable(name).replace(" ", "\n") if stacked else printable(name) for name in names]
    set_ticks(range(len(names)), shown, **as_written(), **look)
    ax.tick_params(axis, length=0, pad=5)


def add_key(ax: Axes, lines: Sequence[str]) -> None:
    """Small print under the axes, and under that of earlier charts on them."""
    if not lines:
        return
    above = [ax.xaxis.label, *(text for text in ax.texts if text.get_gid() == KEY)][-1]
    place: dict[str, Any] = {"xycoords": (ax.transAxes, above), "textcoords": "offset points"}
    look: dict[str, Any] = {"ha": "right", "va": "top", "ma": "left", "fontsize": 7, "color": INK}
    ax.annotate(
        "\n".join(lines), (1, 0), (0, -8), gid=KEY, annotation_clip=False, **place, **look, **as_written()
    )


def with_commas() -> FuncFormatter:
    return FuncFormatter(lambda value, _: f"{value:,.12g}")


def legend_name(name: str) -> str:
    """Matplotlib leaves out of a legend whatever starts with an underscore."""
    return f" {printable(name)}" if name.startswith("_") else printable(name)


def add_legend(ax: Axes, place: str, *others: Axes) -> None:
    entries = [
        entry for axes in (ax, *others) for entry in zip(*axes.get_legend_handles_labels(), strict=True)
    ]
    if not entries:
        return
    # Guides go last, also after a second model has been drawn on the axes.
    entries.sort(key=lambda entry: isinstance(entry[0], Line2D) and entry[0].get_color() == GUIDE)
    handles, names = zip(*entries, strict=True)
    look: dict[str, Any] = {"loc": place, "edgecolor": "none", "framealpha": 0.85, "fancybox": False}
    if place == "above":
        letters = 72 * inches(ax)[0] / (LETTER_WIDTH * SMALL)
        across = max(1, min(len(names), int(letters / (sum(map(len, names)) / len(names) + 6))))
        rows = math.ceil(len(names) / across)
        look = {
            "loc": "lower left",
            "bbox_to_anchor": (0, 1),
            "ncols": math.ceil(len(names) / rows),
            "frameon": False,
        }
        look |= {"borderaxespad": 0.2, "borderpad": 0.1, "columnspacing": 1.2}
        pad = 8 + 1.5 * SMALL * rows
        ax.set_title(ax.get_title("left"), loc="left", pad=pad, fontsize=11, fontweight="bold", color=INK)
    legend = ax.legend(handles, names, fontsize=SMALL, labelcolor=INK, handletextpad=0.5, **look)
    for text in legend.get_texts():
        text.set(**as_written())
