"""A metric over time, as a line with its band."""

import math

import numpy as np

from fourfold.base.arrays import Floats, Ints
from fourfold.measures.names import Measure
from fourfold.render.charts.shapes import DotChart, Line, LineChart
from fourfold.render.numbers import figure, interval_title, short
from fourfold.results.evaluation.charts import dots
from fourfold.results.evaluation.charts.series import Models, first_of, joined
from fourfold.results.evaluation.slices import slices_of
from fourfold.results.evaluation.slicing.timeline import Timeline, in_order_of_time
from fourfold.results.evaluation.slicing.trend import flagged_periods, timeline_needed, trend_and_levels

MOST_TICKS = 4
# The line breaks where two periods lie this many times further apart than is usual.
BREAK = 1.5


def slice_chart(
    models: Models, metric: str | None = None, most: int = dots.MOST_SLICES
) -> DotChart | LineChart:
    """A line where the slices are periods, and else dots."""
    slices = slices_of(first_of(models))
    return (
        over_time(models, metric)
        if slices and in_order_of_time(slices)
        else dots.slices(models, metric, most)
    )


def over_time(models: Models, metric: str | None = None) -> LineChart:
    first, lines = first_of(models), []
    timeline = timeline_needed(first)
    measure, times = dots.measure_to_draw(models, timeline.slices, metric), timeline.times
    for place, (name, model) in enumerate(models.items()):
        own = timeline_needed(model)
        found = own.slices.estimates(measure)
        value, low, high = np.array([(found[k].value, found[k].low, found[k].high) for k in own.order]).T
        points = np.array([own.times, value, low, high, flagged_periods(own, measure)])
        x, y, low, high, flagged = np.insert(points, _breaks(own.times), np.nan, axis=1)
        lines.append(Line(short(name), x, y, place, place, band=(low, high), stressed=flagged == 1))
    is_marked = any(np.any(line.stressed) for line in lines if line.stressed is not None)
    title, drawn = first.title_of(measure), np.concatenate([np.append(x.y, x.band or ()) for x in lines])
    drawn = drawn[np.isfinite(drawn)] if np.isfinite(drawn).any() else np.array([0.0, 1.0])
    room = 0.05 * float(np.ptp(drawn)) or 0.05
    ends = (max(drawn.min() - room, measure.metric.low), min(drawn.max() + room, measure.metric.high))
    if len(models) == 1:
        lines += _fitted(timeline, measure)
    return LineChart(
        f"{title} by {timeline.period}",
        "◆ worse than the other rows, beyond noise" if is_marked else "",
        joined(title, interval_title(first.options)),
        lines,
        (-0.03 * times[-1] - 0.2, 1.03 * times[-1] + 0.2),
        ends,
        "above",
        x_names=[(float(times[k]), timeline.names[k]) for k in _ticks(times)],
    )


def _breaks(times: Floats) -> Ints:
    """The periods that follow an empty stretch."""
    apart = np.diff(times)
    return 1 + np.flatnonzero(apart > BREAK * np.median(apart if len(apart) else 0))


def _ticks(times: Floats) -> list[int]:
    """The first and last period, and some between that leave room for each name."""
    chosen, room = [0], times[-1] / MOST_TICKS
    for k in np.searchsorted(times, np.linspace(0, times[-1], MOST_TICKS)).tolist():
        if min(times[k] - times[chosen[-1]], times[-1] - times[k]) >= room:
            chosen.append(k)
    return sorted({*chosen, len(times) - 1})


def _fitted(timeline: Timeline, measure: Measure) -> list[Line]:
    """The levels or the straight line, where they are beyond noise."""
    (trend, levels), times = trend_and_levels(timeline, measure), timeline.times
    if levels:
        x = np.array([times[0], *(times[k - 1 : k + 1].mean() for k in levels.starts), times[-1]])
        y = np.array([*levels.values, levels.values[-1]])
        when = f"from {trend.change_at}" if trend.change_at else "for a time"
        return [Line(f"Another level {when}", x, y, dash=1, style="steps-post")]
    if math.isnan(trend.p) or trend.p >= 1 - timeline.slices.whole.options.level:
        return []
    values = timeline.slices.values(measure)[timeline.order]
    known = np.isfinite(values)
    rows = timeline.slices.rows[timeline.order][known]
    start = np.average(values[known] - trend.slope * times[known], weights=rows)
    name = f"Trend, {figure(trend.slope, '+')} a {timeline.period}"
    return [Line(name, times[[0, -1]], start + trend.slope * times[[0, -1]], dash=1)]
