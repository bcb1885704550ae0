"""Intervals and paired tests of values that are read at a found threshold, for one class or an average."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fourfold.base.arrays import Array, Floats, divide
from fourfold.inference.binomial import critical
from fourfold.inference.influence import influence_of
from fourfold.inference.settings import Interval, Settings
from fourfold.inference.shifted_curves import FARTHEST, METHOD, ShiftedCurves, correlation
from fourfold.measures.estimators import AtThreshold
from fourfold.measures.names import Measure
from fourfold.measures.values import chosen_columns, scores_for
from fourfold.tally.sample import Sample
from fourfold.tally.scores import ClassScores, Scores

NOT_IN_EVERY_CLASS = "it is undefined for a class that has rows"
# With this slack, a class's bounds hold the bias that comes from its counts being whole numbers.
WHOLE_GAP = 0.5
OUTWARDS = np.array([-1, 1])


class _Noise(NamedTuple):
    reach: Callable[[float], Floats]
    """How far below the value the truth may lie, and how far above, within so many standard errors."""
    jump: Callable[[], float]


def point_interval(measure: Measure, sample: Sample, settings: Settings, value: float) -> Interval:
    if isinstance(noise := _noise(measure, sample, settings.level), str):
        return Interval(reason=noise)
    below, above = noise.reach(float(critical(settings.level))).tolist()
    return Interval(value - below, value + above, METHOD)


def point_difference(
    measure: Measure, first: Sample, second: Sample, settings: Settings, values: list[float]
) -> tuple[Array, Array, Array] | str:
    """The bounds and p of the second value minus the first, from each one's reach (MOVER).

    What the models share cancels, as far as their influences are correlated. A jump never does, since one
    model may take it while the other just does not.
    """
    old, new = (_noise(measure, each, settings.level) for each in (first, second))
    if isinstance(old, str) or isinstance(new, str):
        return NOT_IN_EVERY_CLASS
    before, after = influence_of(measure, first), influence_of(measure, second)
    shared, jumps = correlation(first.mass, before.cells, after.cells), [[old.jump()], [new.jump()]]
    change, unseen = values[1] - values[0], settings.unseen_error(1 / min(before.rows, after.rows))

    def reach(z: float) -> Floats:
        own = np.array([old.reach(z)[::-1], new.reach(z)])
        smooth = np.maximum(own - jumps, 0)
        return np.asarray(np.sqrt((own**2).sum(0) - 2 * shared * smooth.prod(0) + (z * unseen) ** 2))

    z = float(critical(settings.level))
    below, above = reach(z)
    # The search for p stays on the side of the level that the interval is on, so the two agree.
    side = int(change < 0)
    low, high = (z, max(FARTHEST, z)) if abs(change) > (below, above)[side] else (0.0, z)
    for _ in range(11):
        middle = (low + high) / 2
        low, high = (middle, high) if abs(change) > reach(middle)[side] else (low, middle)
    p = math.erfc((low + high) / 2 / math.sqrt(2))
    return change - below, change + above, np.asarray(p)


def _reach(curves: ShiftedCurves, z: float, *slack: float) -> Floats:
    return np.asarray((curves.bounds(z, *slack) - curves.value) * OUTWARDS)


def _noise(measure: Measure, sample: Sample, level: float) -> _Noise | str:
    kind, cells = measure.metric.estimator, scores_for(measure, sample)
    assert isinstance(kind, AtThreshold)
    if isinstance(cells, Scores):
        curves = ShiftedCurves(kind, cells, level)
        return _Noise(lambda z: _reach(curves, z), lambda: curves.jump)
    assert isinstance(cells, ClassScores)
    if measure.average != "micro":
        return _of_average(measure, kind, sample, cells, level)
    # The pooled scores of one row are not independent.
    pooled = ShiftedCurves(kind, cells.pooled, level)
    each = cells.pooled.where_known(pooled.influence().cells)
    of_rows = sample.mass.variance(each.reshape(cells.score.shape).sum(1))
    wider = float(np.fmax(divide(of_rows, cells.pooled.mass.variance(each)), 1)) ** 0.5
    return _Noise(lambda z: _reach(pooled, z * wider), lambda: pooled.jump)


def _of_average(
    measure: Measure, kind: AtThreshold, sample: Sample, cells: ClassScores, level: float
) -> _Noise | str:
    """The classes' noise averages out, and their bias does not.

    So the reach is the larger of two: the classes' own reaches joined as errors are, and the plain mean of
    their reaches at the smaller shift that each needs to make up the average's noise.
    """
    columns = [
        column
        for column, chosen in zip(cells.columns, chosen_columns(sample, cells), strict=True)
        if chosen and column.ranking.positives
    ]
    classes = [ShiftedCurves(kind, column, level) for column in columns]
    if not all(math.isfinite(each.value) for each in classes):
        return NOT_IN_EVERY_CLASS
    shares = np.array(
        [float(each.ranking.positives) if measure.average == "weighted" else 1 for each in columns]
    )
    shares = shares / shares.sum()
    summed, apart = np.zeros(len(sample.mass.n)), 0.0
    for share, column, curves in zip(shares, columns, classes, strict=True):
        own = share * column.where_known(curves.influence().cells)
        summed, apart = summed + own, apart + sample.mass.variance(own)
    together = sample.mass.variance(summed)
    wider = float(np.fmax(divide(together, apart), 1)) ** 0.5
    of_sizes = 0.0
    if measure.average == "weighted":
        # This mean also moves with the sizes of the classes.
        of_sizes = max(sample.mass.variance(influence_of(measure, sample).cells) - together, 0) ** 0.5

    def reach(z: float) -> Floats:
        own = shares[:, None] * [_reach(each, z) for each in classes]
        joined = np.minimum(wider * np.linalg.norm(own, axis=0), own.sum(0))
        part = float(np.fmin(divide(joined.sum(), own.sum()), 1))
        biased = shares @ [_reach(each, z * part, WHOLE_GAP) for each in classes]
        # Values that can fall further than they can rise are too low on average, and the other way round.
        skew = np.clip(divide(own[:, ::-1] - own, 2 * z**2), 0, own / 2).sum(0) * (1 - part)
        return np.asarray(np.hypot(np.maximum(joined, biased) + skew, z * of_sizes))

    return _Noise(reach, lambda: float(np.linalg.norm(shares * [each.jump for each in classes])))
