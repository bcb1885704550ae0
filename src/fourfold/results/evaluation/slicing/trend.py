"""How a metric changes over time."""

import math
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from fourfold.base.errors import InputError
from fourfold.inference.over_time import course
from fourfold.measures.names import Measure
from fourfold.measures.values import value_of
from fourfold.options import Options
from fourfold.render.numbers import figure, p_equals
from fourfold.results.estimate import finite
from fourfold.results.estimates import Estimates
from fourfold.results.evaluation.sections import short_title
from fourfold.results.evaluation.slices import slices_of
from fourfold.results.evaluation.slicing.timeline import Timeline, timeline_of


@dataclass(frozen=True)
class Trend:
    """How a metric changes over time. `print` says it in a sentence."""

    __module__ = "fourfold"

    metric: str
    period: str
    """`day`, `week`, `month`, `quarter` or `year`."""
    slope: float
    """The change from one period to the next, along a straight line."""
    low: float
    high: float
    p: float
    """Two-sided, that the slope is 0. NaN where no test ran, and `reason` then says why."""
    change_at: str | None
    """The period from which the level differs, where a step is beyond noise and fits better than the line."""
    before: float
    after: float
    """The metric before `change_at`, and from then on."""
    reason: str | None
    sentence: str

    def to_dict(self) -> dict[str, Any]:
        """As in the JSON report."""
        return {name: finite(x) if isinstance(x, float) else x for name, x in asdict(self).items()}

    def __str__(self) -> str:
        return self.sentence


def timeline_needed(model: Estimates) -> Timeline:
    if (timeline := timeline_of(slices_of(model))) is None:
        raise InputError(
            f"A trend needs slices of time. Name a column of dates, as in {Options.by('date:week')}."
        )
    return timeline


def trend_of(timeline: Timeline, measure: Measure | None = None) -> Trend:
    """Of the measure that ranks the slices, unless another is given. Each is found once."""
    measure = measure or timeline.slices.measures[0]
    known: dict[Measure, Trend] = vars(timeline).setdefault("trends", {})
    if measure not in known:
        known[measure] = _trend(timeline, measure)
    return known[measure]


def _trend(timeline: Timeline, measure: Measure) -> Trend:
    whole, (dated, periods), names = timeline.slices.whole, timeline.dated, timeline.names
    sample = whole.sample if len(dated) == len(whole.sample.mass.n) else whole.sample[dated]
    values = timeline.slices.values(measure)[timeline.order]
    slope, low, high, p, change, reason = course(
        measure, sample, periods, timeline.times, values, whole.settings
    )
    title, period, before, after = short_title(whole, measure), timeline.period, math.nan, math.nan
    rate = f"{figure(slope, '+')} a {period}"
    bounds = "" if math.isnan(low) else f"{figure(low, '+')} to {figure(high, '+')}, "
    evidence, span = f"({bounds}{p_equals(p)})", f"from {names[0]} to {names[-1]}"
    if reason:
        sentence = f"The trend in {title} was not tested: {reason}."
    elif change is not None:
        sides = (np.flatnonzero(periods < change), np.flatnonzero(periods >= change))
        before, after = (float(value_of(measure, sample[cells])) for cells in sides)
        sentence = (
            f"From {names[change]} on, {title} is {'lower' if after < before else 'higher'} beyond noise:"
            f" {figure(after)}, against {figure(before)} before."
        )
    elif p < 1 - whole.options.level:
        total = figure(abs(slope) * timeline.times[-1])
        sentence = (
            f"Over time, {title} {'falls' if slope < 0 else 'rises'}: {rate} {evidence}, or {total} {span}."
        )
    else:
        sentence = f"No trend in {title} is beyond noise {span}: {rate} {evidence}."
    change_at = None if change is None else names[change]
    return Trend(
        whole.name_of(measure), period, slope, low, high, p, change_at, before, after, reason, sentence
    )
