"""Intervals and tests for a mean over runs or folds, which count the noise of training and that of the rows.

The rows' variance is known well, from each row's influence. What training adds shows only in how a few values
scatter, so it is read against Student's t. Each part gets its own critical value, since one shared value is
too small whenever those few values happen to lie close together.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import fmean, variance
from typing import NamedTuple

import numpy as np

from fourfold.base.arrays import Flags, Ints, divide, sum_by
from fourfold.inference.influence import farthest_row
from fourfold.inference.linear import Linear, linear
from fourfold.inference.settings import UNMEASURABLE, GroupTests, Interval, Paired, Settings
from fourfold.measures.estimators import AtThreshold
from fourfold.measures.names import Measure
from fourfold.measures.values import value_of, why_undefined
from fourfold.tally.sample import Sample
from fourfold.tally.trainings import Training, Trainings

# So many imagined rows that move the value make the normal test of a few changes agree with the exact one.
IMAGINED_ROWS = 2
LEAST_P = 1e-30
ONE_FOLD = "it takes two folds in which it is defined"


class Scatter(NamedTuple):
    """The variance that one model's training adds to a mean, and the degrees of freedom that it has."""

    variance: float
    freedom: float


class Noise(NamedTuple):
    of_rows: Scatter
    of_training: Sequence[Scatter]

    def training_reach(self, risk: float) -> float:
        """Several models' scatters are joined as in Welch's test."""
        if not (total := sum(each.variance for each in self.of_training)):
            return 0.0
        freedom = 1 / sum((each.variance / total) ** 2 / each.freedom for each in self.of_training)
        return _reach(Scatter(total, freedom), risk)

    def reach(self, risk: float) -> float:
        """How far noise carries the value with a chance of `risk`, to either side."""
        return math.hypot(_reach(self.of_rows, risk), self.training_reach(risk))

    def p(self, distance: float) -> float:
        """The risk at which the reach is just this distance, so that the test and the interval agree."""
        low, high = math.log(LEAST_P), 0.0
        for _ in range(32):
            middle = (low + high) / 2
            low, high = (middle, high) if self.reach(math.exp(middle)) > distance else (low, middle)
        return math.exp(high)


def _reach(scatter: Scatter, risk: float) -> float:
    from scipy.special import ndtri, stdtrit

    quantile = ndtri(risk / 2) if math.isinf(scatter.freedom) else stdtrit(scatter.freedom, risk / 2)
    return -float(quantile) * math.sqrt(scatter.variance)


def _trainings(sample: Sample) -> Trainings:
    assert sample.mass.trainings is not None
    return sample.mass.trainings


def _method(sample: Sample) -> str:
    return "corrected-folds" if _trainings(sample).are_folds else "runs-and-rows"


def _each(measure: Measure, sample: Sample) -> dict[Training, Linear]:
    """Of the trainings in which the measure is defined."""
    found = {name: linear(measure, part) for name, part in sample.by_training.items()}
    return {name: each for name, each in found.items() if each}


def _row_variance(line: Linear, sample: Sample) -> float:
    return sample.mass.variance(line.cells) + IMAGINED_ROWS * line.step**2


def _of_folds(lines: dict[Training, Linear], sample: Sample) -> Noise:
    """Nadeau and Bengio's correction, with folds taken to scatter no less than their rows make them."""
    trainings, folds = _trainings(sample), len(lines)
    assert trainings.test_to_train is not None
    factor = 1 / folds + trainings.test_to_train
    within = fmean(sample.by_training[name].mass.variance(line.cells) for name, line in lines.items())
    # The imagined rows are added once to a run, and not to each of its folds.
    imagined = IMAGINED_ROWS * fmean(line.step**2 for line in lines.values()) * len(sample.by_run) / folds
    between = max(variance(line.value for line in lines.values()) - within, 0)
    return Noise(
        Scatter(factor * (within + imagined), sample.mass.freedom), [Scatter(factor * between, folds - 1)]
    )


def _of_runs(sides: Sequence[tuple[dict[Training, Linear], Sample]]) -> Noise:
    """Of one model's mean, or of the difference of two. Rows are shared, and runs are not."""
    first = sides[0][1]
    places, cells = _trainings(first).distinct_rows
    mass = first.mass[cells]
    if mass.cluster is not None:
        # A sentence is a row of several cells, which differ from run to run.
        mass = replace(mass, weight=sum_by(places, first.mass.weight, len(cells)) / len(sides[0][0]))
    change, scatters, steps = np.zeros(len(mass.n)), [], []
    for lines, sample in sides:
        trainings, runs = _trainings(sample), len(lines)
        places = np.concatenate([trainings.distinct_rows[0][trainings.cells[name]] for name in lines])
        moves = np.concatenate([line.cells * sample.by_training[k].mass.weight for k, line in lines.items()])
        mean = np.nan_to_num(divide(sum_by(places, moves, len(cells)), runs * mass.weight))
        change = mean - change
        steps += [line.step for line in lines.values()]
        if runs > 1:
            # Runs also differ by erring on other rows. The rows' variance holds that part already.
            own = fmean(sample.by_training[name].mass.variance(line.cells) for name, line in lines.items())
            by_rows = max(own - mass.variance(mean), 0) * runs / (runs - 1)
            between = max(variance(line.value for line in lines.values()) - by_rows, 0)
            scatters.append(Scatter(between / runs, runs - 1))
    return Noise(Scatter(mass.variance(change) + IMAGINED_ROWS * fmean(steps) ** 2, mass.freedom), scatters)


def _noise(lines: dict[Training, Linear], sample: Sample) -> Noise | str:
    """Of the mean of one figure that each training has, or else why that is not known."""
    if not _trainings(sample).are_folds:
        return _of_runs([(lines, sample)]) if len(lines) == len(sample.by_training) else UNMEASURABLE
    return _of_folds(lines, sample) if len(lines) > 1 else ONE_FOLD


def mean_interval(
    measure: Measure,
    sample: Sample,
    settings: Settings,
    value: float,
    of_one_run: Callable[[Measure, Sample, Settings], Interval],
) -> Interval:
    """The rows' part takes its shape from each run's own interval, which knows the metric's skew and bias."""
    reaches, variances, pooled = [], [], []
    for run in sample.by_run:
        bounds, line = of_one_run(measure, run, settings), linear(measure, run)
        if bounds.reason or not line:
            return Interval(reason=bounds.reason or UNMEASURABLE)
        reaches.append((line.value - bounds.low, bounds.high - line.value))
        variances.append(_row_variance(line, run))
        pooled.append(line.value)
    if isinstance(noise := _noise(_each(measure, sample), sample), str):
        return Interval(reason=noise)
    scale = math.sqrt(noise.of_rows.variance / fmean(variances))
    below, above = np.hypot(scale * np.mean(reaches, 0), noise.training_reach(1 - settings.level)).tolist()
    # A threshold found on one fold's few rows is biased, and the mean over folds keeps that bias.
    centres = (value, fmean(pooled)) if isinstance(measure.metric.estimator, AtThreshold) else (value,)
    return Interval(min(centres) - below, max(centres) + above, _method(sample))


def mean_difference(
    measure: Measure, first: Sample, second: Sample, settings: Settings, change: float
) -> Paired:
    """Of two defined means. Folds are paired, and runs are not."""
    before, after = _each(measure, first), _each(measure, second)
    noise: Noise | str = UNMEASURABLE
    if _trainings(first).are_folds:
        noise = "it is undefined in other folds for one model than for the other"
        if before.keys() == after.keys():
            noise = _noise({name: line.minus(before[name]) for name, line in after.items()}, first)
    elif (len(before), len(after)) == (len(first.by_training), len(second.by_training)):
        noise = _of_runs([(before, first), (after, second)])
    if isinstance(noise, str):
        return Paired(change, reason=noise)
    if settings.unseen and (line := linear(measure, run := second.by_run[0])):
        unseen = settings.unseen_error(max(line.step, farthest_row(line.cells, run.mass)))
        noise = noise._replace(of_rows=Scatter(noise.of_rows.variance + unseen**2, noise.of_rows.freedom))
    old, new = (fmean(line.excess for line in lines.values()) for lines in (before, after))
    reach, p = noise.reach(1 - settings.level) + abs(new - old), noise.p(abs(change) - abs(new - old))
    return Paired(change, change - reach, change + reach, p, _method(first))


def mean_group_tests(
    measure: Measure,
    sample: Sample,
    groups: Ints,
    settings: Settings,
    of_one_run: Callable[[Sample, Ints], GroupTests],
) -> GroupTests:
    """A slice gets the larger p of two tests.

    The median of the runs' own tests holds for a few rows and far out in the tail. The second test also
    counts the noise of training, and can only matter to a slice that passed the first.
    """
    runs = zip(sample.by_run, _trainings(sample).cells_by_run, strict=True)
    own = [of_one_run(run, groups[cells]) for run, cells in runs]
    p, higher = np.median([each.p for each in own], 0), np.mean([each.higher for each in own], 0) > 0.5
    reasons = [next(filter(None, each), None) for each in zip(*(tests.reasons for tests in own), strict=True)]
    for group in np.flatnonzero(p <= 1 - settings.level):
        gaps = {
            name: gap
            for name, cells in _trainings(sample).cells.items()
            if (gap := _gap(measure, sample.by_training[name], groups[cells] == group))
        }
        inside = sample[np.flatnonzero(groups == group)]
        noise = why_undefined(measure, inside, float(value_of(measure, inside))) or _noise(gaps, sample)
        if isinstance(noise, str):
            reasons[group] = noise
        else:
            mean = fmean(each.value for each in gaps.values())
            p[group] = max(p[group], noise.p(mean if higher[group] else -mean))
    return GroupTests.where_tested(p, reasons, higher)


def _gap(measure: Measure, sample: Sample, inside: Flags) -> Linear | None:
    """A slice's value minus that of the other rows."""
    sides = []
    for cells in (np.flatnonzero(inside), np.flatnonzero(~inside)):
        part = sample[cells]
        if measure.metric.may_grow:
            part = part.scaled_to(float(sample.mass.weight.sum()))
        if not (line := len(cells) and linear(measure, part)):
            return None
        scale = part.mass.weight.sum() / sample.mass.weight[cells].sum()
        sides.append(replace(line, cells=sum_by(cells, line.cells * scale, len(inside))))
    return sides[0].minus(sides[1])
