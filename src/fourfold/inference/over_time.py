"""Whether a measure drifts from period to period, or steps to another level.

Both are weighted fits to the periods' values. Their noise is that of the rows, plus whatever more the periods
scatter about the fit, since real weeks differ by more than their rows explain.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from fourfold.base.arrays import Floats, Ints, divide, sum_by
from fourfold.inference.binomial import critical
from fourfold.inference.groups import group_tests
from fourfold.inference.linear import linear
from fourfold.inference.settings import UNMEASURABLE, Settings
from fourfold.inference.shares import as_share
from fourfold.inference.trainings import IMAGINED_ROWS, Noise, Scatter
from fourfold.measures.estimators import NoInterval, RowShare, Share
from fourfold.measures.names import Measure
from fourfold.measures.values import estimator_of, mass_for, value_of, why_undefined
from fourfold.tally.mass import Mass, kish
from fourfold.tally.sample import Sample
from fourfold.tally.sorting import rows_by_group

FEWEST_PERIODS = 3
# The slope's test uses up most of the risk. A step that shows no slope gets only this part of it.
RISK_OF_A_STEP_ALONE = 0.1
# The best of all steps often fits a slow drift a little better than the line. It must by this many variances.
PRICE_OF_A_STEP = 6
# And two steps, away and back, must fit better than both by this many.
PRICE_OF_A_SPELL = 9


class Course(NamedTuple):
    slope: float = math.nan
    low: float = math.nan
    high: float = math.nan
    p: float = math.nan
    change: int | None = None
    """The first period of another level, where a step is beyond noise and fits better than the line."""
    spell: tuple[int, int] | None = None
    """Where a stretch at another level starts and stops, if it has ended and is what looked like a trend."""
    reason: str | None = None


class _Fit(NamedTuple):
    slope: float
    noise: Noise
    misfit: float
    """The weighted squares of the residuals, in units of what the rows' noise gives one period."""
    unit: float
    """The size of that unit."""


@dataclass(frozen=True, eq=False)
class _Series:
    values: Floats
    weight: Floats
    """The effective rows of each period; 0 where it has no value."""
    moves: Floats
    """How far a unit of weight in each cell moves its period's value."""
    steps: Floats
    """How far one badly predicted row would move each period's value."""
    periods: Ints
    mass: Mass

    def fit(self, x: Floats) -> _Fit:
        weight, share = self.weight, self.weight / self.weight.sum()
        x = x - share @ x
        contrast = weight * x / (weight @ x**2)
        slope = float(contrast @ self.values)
        of_rows = self.mass.variance(self.moves * contrast[self.periods])
        of_rows += IMAGINED_ROWS * float(share @ (contrast * self.steps) ** 2)
        own = sum_by(self.periods, self.moves**2 * self.mass.squares, len(x)) + share * self.steps**2
        own *= of_rows / (contrast**2 @ own)
        # DerSimonian and Laird's estimate of how much the periods themselves vary.
        free = weight * np.maximum(1 - share - contrast * x, 0)
        squares = float(weight @ (self.values - share @ self.values - slope * x) ** 2)
        between = max(squares - free @ own, 0) / free.sum()
        freedom = max(min(float(kish(free.sum(), free @ free)), int(np.count_nonzero(weight)) - 2), 1)
        # The periods' own scatter is known from few values, just as that of a few trainings is.
        scatter = Scatter(float(between * contrast @ contrast), freedom)
        noise = Noise(Scatter(of_rows, self.mass.freedom), [scatter])
        unit = float(weight @ own / np.count_nonzero(weight))
        return _Fit(slope, noise, float(divide(squares, unit)), unit)


def course(
    measure: Measure, sample: Sample, periods: Ints, times: Floats, values: Floats, settings: Settings
) -> Course:
    """`periods` gives each cell's place in `times`, which rise, and in `values`, which are the measure's."""
    if isinstance(series := _series(measure, sample, periods, values), str):
        return Course(reason=series)
    risk, lines = 1 - settings.level, [each.fit(times) for each in series]
    low = min(line.slope - line.noise.reach(risk) for line in lines)
    high = max(line.slope + line.noise.reach(risk) for line in lines)
    p = _largest_p(lines)
    after = _best_split(series[0].values, series[0].weight)
    steps = [each.fit((np.arange(len(times)) >= after).astype(np.float64)) for each in series]
    variance = max(steps[0].misfit / (np.count_nonzero(series[0].weight) - 2), 1)
    is_a_step = lines[0].misfit - steps[0].misfit > PRICE_OF_A_STEP * variance
    if is_a_step:
        # The slices' own test holds where a split leaves only a few rows on one side.
        exact = group_tests(measure, sample, (periods >= after).astype(np.intp), 2, settings).p[1]
        of_step = best_of_splits(float(np.maximum(exact, _largest_p(steps))), series[0].weight)
        is_a_step = of_step < (risk if p < risk else risk * RISK_OF_A_STEP_ALONE)
    bounds = (math.nan, math.nan) if settings.interval == "none" else (low, high)
    # A spell only takes the place of a step or a slope, and so raises no false alarm of its own.
    spell = _spell(measure, series[0], after, lines[0], steps[0]) if is_a_step or p < risk else None
    change = after if is_a_step and not spell else None
    if spell and p < risk and _slopes_outside(series[0], times, spell, lines[0], risk):
        spell = None
    return Course(lines[0].slope, *bounds, p, change, spell)


def _spell(measure: Measure, series: _Series, after: int, line: _Fit, step: _Fit) -> tuple[int, int] | None:
    """The stretch that starts or stops at the best step, if the level on its two sides is much the same."""
    values, weight, places = series.values, series.weight, np.arange(len(series.values))
    for side in (places >= after, places < after):
        if np.count_nonzero(weight[side]) < 2:
            continue
        start, stop = sorted((after, _best_split(values, weight * side)))
        part = (places >= start).astype(np.intp) + (places >= stop)
        before, during, since = levels = sum_by(part, weight * values, 3) / sum_by(part, weight, 3)
        misfit = float(divide(weight @ (values - levels[part]) ** 2, step.unit))
        variance = max(misfit / max(int(np.count_nonzero(weight)) - 3, 1), 1)
        is_back = abs(since - before) < min(abs(during - before), abs(during - since))
        # The end of a good stretch is a fall that lasts, and stays a step.
        is_a_fall = stop == after and (during > since) != (measure.metric.better == "lower")
        if is_back and not is_a_fall and min(line.misfit, step.misfit) - misfit > PRICE_OF_A_SPELL * variance:
            return start, stop
    return None


def _slopes_outside(series: _Series, times: Floats, spell: tuple[int, int], line: _Fit, risk: float) -> bool:
    """Whether the periods outside the spell show the line's slope too."""
    weight = series.weight.copy()
    weight[slice(*spell)] = 0
    if np.count_nonzero(weight) < FEWEST_PERIODS:
        return False
    rest = replace(series, weight=weight).fit(times)
    return rest.slope * line.slope > 0 and _largest_p([rest]) < risk


def _largest_p(fits: list[_Fit]) -> float:
    side = math.copysign(1, fits[0].slope)
    return max(each.noise.p(side * each.slope) for each in fits)


def _series(measure: Measure, sample: Sample, periods: Ints, values: Floats) -> list[_Series] | str:
    """The periods' own values, and how their rows move the value of all rows. A trend must show in both.

    A value may be biased on few rows, and then follows the size of the periods. The second series does not.
    """
    measure, kind = estimator_of(measure, sample)
    if reason := why_undefined(measure, sample, float(value_of(measure, sample))) or sample.mass.why_unsound:
        return reason
    if isinstance(kind, NoInterval):
        return kind.reason
    if measure.metric.may_grow:
        return "a total grows with the rows of a period"
    mass, size = replace(mass_for(measure, sample), strata=None), len(values)
    if is_share := isinstance(kind, Share | RowShare):
        share, kinds = as_share(measure, kind, sample)
        mass = mass.only(share.among[kinds])
    if not (whole := linear(measure, sample)) or mass.why_unsound:
        return mass.why_unsound or UNMEASURABLE
    held = sum_by(periods, mass.weight, size)
    weight = kish(held, sum_by(periods, mass.squares, size)) * np.isfinite(values)
    scale = np.where(weight > 0, divide(held.sum(), held), 0)
    moves, steps = whole.cells * scale[periods], whole.step * scale
    own_moves = moves
    if not is_share:
        own_moves = moves.copy()
        for period, cells in enumerate(rows_by_group(periods, size)):
            line = linear(measure, sample[cells]) if weight[period] else None
            # A few rows understate their own scatter, and a period with few positives has more than is usual.
            if line and line.cells**2 @ mass.squares[cells] > moves[cells] ** 2 @ mass.squares[cells]:
                own_moves[cells] = line.cells
    if np.count_nonzero(weight) < FEWEST_PERIODS:
        return f"too few periods with a value: it takes {FEWEST_PERIODS}"
    if not whole.step > 0:
        return UNMEASURABLE
    return [
        _Series(np.where(weight > 0, values, 0), weight, own_moves, steps, periods, mass),
        _Series(sum_by(periods, moves * mass.weight, size), weight, moves, steps, periods, mass),
    ]


def split_gains(values: Floats, weight: Floats) -> Floats:
    """For each period, how much of the weighted squares a step just before it explains."""
    share = weight / weight.sum()
    later = np.cumsum(share[::-1])[::-1]
    lean = np.cumsum((share * (values - share @ values))[::-1])[::-1]
    can_start = (weight > 0) & (np.cumsum(weight > 0) > 1)
    return np.where(can_start, divide(lean**2, later * (1 - later)), -1)


def _best_split(values: Floats, weight: Floats) -> int:
    return int(split_gains(values, weight).argmax())


def best_of_splits(p: float, weight: Floats) -> float:
    """A step's p, allowing for having tried every place.

    Neighbouring splits are nearly the same test, which Hotelling's bound by the length of their path uses.
    """
    if not 0 < p < 1:
        return p
    before = np.cumsum(weight[weight > 0])[:-1]
    odds = before / np.maximum(weight.sum() - before, 1e-12)
    length = np.arccos(np.sqrt(odds[:-1] / odds[1:])).sum()
    z = float(critical(1 - max(p, 1e-15)))
    return float(min(p * len(before), p + length / math.pi * math.exp(-(z**2) / 2)))
