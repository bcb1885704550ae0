"""A model's figures on the page, with all that its slider can show worked out beforehand."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fourfold.render.charts.shapes import LineChart
from fourfold.render.numbers import exact, interval_title
from fourfold.render.page.geometry import Frame
from fourfold.render.page.parts import CostBox, Figures, Panel, Slider, Tile
from fourfold.results.estimates import Estimates
from fourfold.results.evaluation.costs import Costs
from fourfold.results.evaluation.page import stops
from fourfold.results.evaluation.page.figures import figures_of, tiles_of
from fourfold.results.evaluation.sections import cut

MISTAKES = {"fp": "false positive", "fn": "false negative"}
MOST_STOPS = 150
FEWEST_STOPS = 16
# Each stop costs a pass over the clusters, so very many of them get fewer stops.
CLUSTERS_TIMES_STOPS = 300_000


def panel(
    model: Estimates,
    charts: Sequence[LineChart],
    costs: Costs | None,
    name: str = "",
    among: Sequence[Estimates] = (),
) -> Panel:
    """A model that is one `among` several has a `name`, and its classes are compared elsewhere."""
    number = model.predictions.number if name else 0
    remark = interval_title(model.options) and f"Under each figure is its {interval_title(model.options)}."
    if not stops.has_slider(model):
        return Panel(number, name, figures_of(model, among, with_classes=not name), None, remark)
    predictions = model.predictions
    assert predictions.scored is not None
    sign, thresholds = predictions.scored.sign, stops.thresholds_for(model, _most_stops(model, len(among)))
    is_cut = model.sample.decisions is not None
    # A comparison's table of differences already has the figures that do not move, but a panel needs some.
    at_stops, own_tiles = stops.estimates_at(model, thresholds), [] if name and is_cut else tiles_of(model)
    by_row, frames = _charged_by_row(costs, thresholds), []
    for place, (threshold, at) in enumerate(zip(thresholds, at_stops, strict=True)):
        as_given = sign * threshold + 0.0
        frame = _frame(_figures(at, own_tiles, name), at, charts, as_given)
        charges = {"by_row": {side: totals[place] for side, totals in by_row.items()}} if by_row else {}
        frames.append(frame | {"rule": _rule(model, as_given), "threshold": exact(as_given)} | charges)
    frames = frames[::sign]
    if not is_cut:
        start, figures = len(frames) // 2, _blank(_figures(at_stops[0], own_tiles, name))
        rule = "No threshold is set. Move the slider to try one."
        home = _frame(figures, None, charts, None) | {"rule": rule}
    else:
        labels = stops.without_scores(model)
        figures = _figures(labels, own_tiles, name)
        if predictions.threshold is None:
            start = int(np.argmin([abs(each["fp"] - _count(labels, "fp")) for each in frames]))
            rule = "The predicted labels. Move the slider to cut the scores instead."
            home = _frame(figures, labels, charts, None) | {"rule": rule}
        else:
            start = thresholds[::sign].index(sign * predictions.threshold)
            home = frames[start]
    slider = Slider(
        home["rule"], start, len(frames), is_cut, _cost_boxes(costs), {"home": home, "stops": frames}
    )
    fixed_tiles = "" if name else " Outlined figures do not depend on the threshold."
    return Panel(number, name, figures, slider, remark + fixed_tiles)


def _cost_boxes(costs: Costs | None) -> list[CostBox]:
    charges = zip(costs.fixed, costs.in_words(""), strict=True) if costs else [(1.0, "")] * 2
    return [
        CostBox(name, mistake, *(("", column) if number is None else (exact(number), "")))
        for (name, mistake), (number, column) in zip(MISTAKES.items(), charges, strict=True)
    ]


def _charged_by_row(costs: Costs | None, thresholds: Sequence[float]) -> dict[str, list[float]]:
    """For each kind of mistake that a column prices, what it alone costs at each stop."""
    if costs is None:
        return {}
    return {
        name: replace(costs, fixed=alone).at(np.array(thresholds)).tolist()
        for name, number, alone in zip(MISTAKES, costs.fixed, [(None, 0.0), (0.0, None)], strict=True)
        if number is None
    }


def _most_stops(model: Estimates, among: int) -> int:
    cluster = model.predictions.mass.cluster
    most = MOST_STOPS * 2 // max(among, 2)
    return max(
        FEWEST_STOPS, most if cluster is None else min(most, CLUSTERS_TIMES_STOPS // (int(cluster.max()) + 1))
    )


def _count(model: Estimates, name: str) -> Any:
    return getattr(model.decisions.table.counts, name)[model.sample.positive].item()


def _rule(model: Estimates, threshold: float) -> str:
    return "Positive when " + cut(model.at(threshold)).replace(">=", "≥").replace("<=", "≤")


def _figures(labels: Estimates, own_tiles: Sequence[Tile], name: str) -> Figures:
    """What the labels give, and the tiles that need the scores."""
    found = figures_of(labels, with_classes=not name)
    moving = {tile.title: tile for tile in found.tiles if tile.moves}
    kept = [moving.get(tile.title, tile) for tile in own_tiles]
    return found._replace(tiles=[*(tile for tile in moving.values() if tile not in kept), *kept])


def _blank(figures: Figures) -> Figures:
    matrix, classes = figures.matrix, figures.classes
    assert matrix is not None

    def blanked(rows: Sequence[Sequence[str]], kept: int) -> list[list[str]]:
        return [[*row[:kept], *["-"] * (len(row) - kept)] for row in rows]

    return Figures(
        # The tiles that are yet to appear come last, so that the others stay where they are.
        [tile for tile in figures.tiles if not tile.moves]
        + [tile._replace(value="-", interval="") for tile in figures.tiles if tile.moves],
        matrix._replace(
            cells=blanked(matrix.cells, 0), shades=np.zeros_like(matrix.shades).tolist(), totals=""
        ),
        classes
        and classes._replace(
            table=classes.table._replace(rows=blanked(classes.table.rows, 2)),
            footer=blanked(classes.footer, 2),
        ),
    )


def _texts(figures: Figures) -> list[str]:
    """In the order of the elements that parts.html marks as live."""
    assert figures.matrix is not None
    rows: list[Sequence[str]] = [(tile.value, tile.interval) for tile in figures.tiles if tile.moves]
    rows += [*figures.matrix.cells, [figures.matrix.totals]]
    if figures.classes:
        rows += [row[1:] for row in (*figures.classes.table.rows, *figures.classes.footer)]
    return [text for row in rows for text in row]


def _frame(
    figures: Figures, at: Estimates | None, charts: Sequence[LineChart], threshold: float | None
) -> dict[str, Any]:
    assert figures.matrix is not None
    return {
        "texts": _texts(figures),
        "shades": [shade for row in figures.matrix.shades for shade in row],
        "fp": at and _count(at, "fp"),
        "fn": at and _count(at, "fn"),
        "marks": [
            None if at is None or threshold is None else _mark(chart, at, threshold) for chart in charts
        ],
    }


def _mark(chart: LineChart, at: Estimates, threshold: float) -> tuple[float, float] | None:
    if chart.marked_by is None:
        return None
    if chart.marked_by == "threshold":
        return Frame(chart).place(threshold, chart.y_range[0])
    x, y = (at.estimate(at.measure(name)).value for name in chart.marked_by)
    return None if math.isnan(x + y) else Frame(chart).place(x, y)
