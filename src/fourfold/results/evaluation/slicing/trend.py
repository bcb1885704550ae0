"""How a metric changes over time."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np

from fourfold.base.arrays import Flags
from fourfold.base.errors import InputError
from fourfold.base.text import listing
from fourfold.inference.over_time import course
from fourfold.measures.names import Measure
from fourfold.measures.values import value_of
from fourfold.options import Options
from fourfold.render.numbers import figure, p_equals
from fourfold.render.sections import Paragraph
from fourfold.results.estimate import finite
from fourfold.results.estimates import Estimates
from fourfold.results.evaluation.sections import short_title
from fourfold.results.evaluation.slices import slices_of
from fourfold.results.evaluation.slicing.timeline import Timeline, timeline_of

MOST_STRETCHES = 4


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

    def _repr_html_(self) -> str:
        from fourfold.render.page.markup import as_fragment

        return as_fragment([Paragraph(self.sentence)])


def timeline_needed(model: Estimates) -> Timeline:
    if (timeline := timeline_of(slices_of(model))) is None:
        raise InputError(
            f"A trend needs slices of time. Name a column of dates, as in {Options.by('date:week')}."
        )
    return timeline


class Levels(NamedTuple):
    """A measure in the stretches of time that a step or a spell parts."""

    starts: tuple[int, ...]
    """The first period of each stretch but the first."""
    values: list[float]


def trend_of(timeline: Timeline, measure: Measure | None = None) -> Trend:
    """Of the measure that ranks the slices, unless another is given."""
    return trend_and_levels(timeline, measure or timeline.slices.measures[0])[0]


def trend_and_levels(timeline: Timeline, measure: Measure) -> tuple[Trend, Levels | None]:
    """Each is found once."""
    known: dict[Measure, tuple[Trend, Levels | None]] = vars(timeline).setdefault("trends", {})
    if measure not in known:
        known[measure] = _trend(timeline, measure)
    return known[measure]


def flagged_periods(timeline: Timeline, measure: Measure) -> Flags:
    """Whether each period is worse than the other rows on its own."""
    worse = timeline.slices.worse_in(measure)
    return np.array([worse[number].found is True for number in timeline.order])


def _trend(timeline: Timeline, measure: Measure) -> tuple[Trend, Levels | None]:
    whole, (dated, periods), names = timeline.slices.whole, timeline.dated, timeline.names
    sample = whole.sample if len(dated) == len(whole.sample.mass.n) else whole.sample[dated]
    values = timeline.slices.values(measure)[timeline.order]
    slope, low, high, p, change, spell, reason = course(
        measure, sample, periods, timeline.times, values, whole.settings
    )
    title, period, before, after = short_title(whole, measure), timeline.period, math.nan, math.nan
    starts = spell or (() if change is None else (change,))
    stretch = np.searchsorted(starts, periods, side="right")
    parts = (np.flatnonzero(stretch == k) for k in range(len(starts) + 1) if starts)
    levels = [float(value_of(measure, sample[cells])) for cells in parts]
    rate = f"{figure(slope, '+')} a {period}"
    bounds = "" if math.isnan(low) else f"{figure(low, '+')} to {figure(high, '+')}, "
    evidence, span = f"({bounds}{p_equals(p)})", f"from {names[0]} to {names[-1]}"
    unnamed = np.zeros(len(names), bool) if reason else flagged_periods(timeline, measure)
    if reason:
        sentence = f"The trend in {title} was not tested: {reason}."
    elif spell:
        earlier, during, since = levels
        when = f"in {names[spell[0]]}" if np.ptp(spell) == 1 else f"from {_stretch(names, *spell)}"
        sentence = (
            f"For a time, {when}, {title} was {'lower' if during < earlier else 'higher'}: {figure(during)},"
            f" against {figure(earlier)} before and {figure(since)} since."
        )
        unnamed[slice(*spell)] = False
    elif change is not None:
        before, after = levels
        sentence = (
            f"From {names[change]} on, {title} is {'lower' if after < before else 'higher'} beyond noise:"
            f" {figure(after)}, against {figure(before)} before."
        )
        if (after < before) != (measure.metric.better == "lower"):
            unnamed[change:] = False
    elif p < 1 - whole.options.level:
        total = figure(abs(slope) * timeline.times[-1])
        sentence = (
            f"Over time, {title} {'falls' if slope < 0 else 'rises'}: {rate} {evidence}, or {total} {span}."
        )
    else:
        sentence = f"No trend in {title} is beyond noise {span}: {rate} {evidence}."
    if unnamed.any():
        sentence += f" It is worse than in the other rows, beyond noise, in {_stretches(names, unnamed)}."
    change_at = None if change is None else names[change]
    trend = Trend(
        whole.name_of(measure), period, slope, low, high, p, change_at, before, after, reason, sentence
    )
    return trend, Levels(starts, levels) if starts else None


def _stretch(names: Sequence[str], start: int, stop: int) -> str:
    return names[start] if stop == start + 1 else f"{names[start]} to {names[stop - 1]}"


def _stretches(names: Sequence[str], chosen: Flags) -> str:
    """The chosen periods, with neighbours joined. Of many, the latest are named."""
    ends = np.flatnonzero(np.diff(chosen, prepend=False, append=False)).reshape(-1, 2)
    named = [_stretch(names, start, stop) for start, stop in ends[-MOST_STRETCHES:]]
    earlier = int(np.diff(ends[:-MOST_STRETCHES]).sum())
    return listing([*named, f"{earlier:,} earlier"] if earlier else named)
