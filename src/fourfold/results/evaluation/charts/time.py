"""A metric over time, as a line with its band."""

import math

import numpy as np

from fourfold.base.arrays import Floats
from fourfold.measures.names import Measure
from fourfold.render.charts.shapes import DotChart, Line, LineChart
from fourfold.render.numbers import figure, interval_title, short
from fourfold.results.evaluation.charts import dots
from fourfold.results.evaluation.charts.series import Models, first_of, joined
from fourfold.results.evaluation.slices import slices_of
from fourfold.results.evaluation.slicing.timeline import Timeline, in_order_of_time
from fourfold.results.evaluation.slicing.trend import timeline_needed, trend_of

MOST_TICKS = 4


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
        lines.append(Line(short(name), own.times, value, place, place, band=(low, high)))
    title, drawn = first.title_of(measure), np.concatenate([np.append(x.y, x.band or ()) for x in lines])
    drawn = drawn[np.isfinite(drawn)] if np.isfinite(drawn).any() else np.array([0.0, 1.0])
    room = 0.05 * float(np.ptp(drawn)) or 0.05
    ends = (max(drawn.min() - room, measure.metric.low), min(drawn.max() + room, measure.metric.high))
    if len(models) == 1:
        lines += _fitted(timeline, measure, lines[0].y)
    marks = np.searchsorted(times, np.linspace(0, times[-1], MOST_TICKS))
    return LineChart(
        f"{title} by {timeline.period}",
        "",
        joined(title, interval_title(first.options)),
        lines,
        (-0.03 * times[-1] - 0.2, 1.03 * times[-1] + 0.2),
        ends,
        "above",
        x_names=[(float(times[k]), timeline.names[k]) for k in dict.fromkeys(marks.tolist())],
    )


def _fitted(timeline: Timeline, measure: Measure, values: Floats) -> list[Line]:
    """The step or the straight line, where one is beyond noise."""
    trend, times = trend_of(timeline, measure), timeline.times
    if trend.change_at is not None:
        after = timeline.names.index(trend.change_at)
        x = np.array([times[0], times[after - 1 : after + 1].mean(), times[-1]])
        y = np.array([trend.before, trend.after, trend.after])
        return [Line(f"Another level from {trend.change_at}", x, y, dash=1, style="steps-post")]
    if math.isnan(trend.p) or trend.p >= 1 - timeline.slices.whole.options.level:
        return []
    known = np.isfinite(values)
    rows = timeline.slices.rows[timeline.order][known]
    start = np.average(values[known] - trend.slope * times[known], weights=rows)
    name = f"Trend, {figure(trend.slope, '+')} a {timeline.period}"
    return [Line(name, times[[0, -1]], start + trend.slope * times[[0, -1]], dash=1)]
