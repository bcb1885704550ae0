"""The logistic line from the scores to the outcomes, and its slope and intercept as metrics."""

from functools import partial
from math import inf
from typing import NamedTuple

import numpy as np

from fourfold.base.arrays import Array, Floats, divide, sum_by
from fourfold.base.logistic import logit, sigmoid
from fourfold.base.threads import map_blocks
from fourfold.measures.estimators import Fit, Influence
from fourfold.measures.registry import Basis, metric
from fourfold.tally.scores import Scores

NO_FIT = "only one actual class, or a score of exactly 0 or 1 is wrong"


class Recalibration(NamedTuple):
    """The line logit P(positive) = intercept + slope × logit(score) that fits best."""

    intercept: float
    slope: float


def recalibrate(scores: Scores, weight: Array, *, fit_slope: bool) -> Recalibration:
    """Maximum likelihood by Newton's method; NaN where there is no finite answer."""
    kept = slice(None) if weight.all() else weight > 0
    score, positive, weight = scores.score[kept], scores.positive[kept], weight[kept]
    x = logit(score) if scores.logit is None else scores.logit[kept]
    certain_and_wrong = scores.logit is None and (score == ~positive).any()
    if certain_and_wrong or positive.all() or not positive.any() or not np.isfinite(x).all():
        return Recalibration(np.nan, np.nan)
    if fit_slope and not _overlap(x[positive], x[~positive]):
        return Recalibration(np.nan, np.nan)
    start = np.array([0.0, 1.0])
    if len(x) > 200_000:
        # Starting from the fit to a thinned table leaves only two or three passes over the whole.
        thinned = slice(None, None, len(x) // 50_000)
        start = np.nan_to_num(
            _newton(x[thinned], positive[thinned], weight[thinned], start, fit_slope), nan=1.0
        )
    return Recalibration(*_newton(x, positive, weight, start, fit_slope).tolist())


def _overlap(first: Floats, second: Floats) -> bool:
    return bool(first.min() < second.max() and second.min() < first.max())


def _newton(x: Floats, positive: Array, weight: Array, line: Floats, fit_slope: bool) -> Floats:
    def moments(rows: slice) -> list[float]:
        part, w = x[rows], weight[rows]
        fitted = sigmoid(line[0] + line[1] * part)
        residual, spread = w * (positive[rows] - fitted), w * fitted * (1 - fitted)
        moved = spread * part
        return [residual.sum(), (residual * part).sum(), spread.sum(), moved.sum(), (moved * part).sum()]

    step, gradient = np.zeros(2), np.zeros(2)
    for _ in range(200):
        g0, g1, h00, h01, h11 = np.sum(map_blocks(moments, len(x), 1 << 14), axis=0)
        if step @ [g0, g1] < -0.5 * (step @ gradient):
            # The last step went far past the peak: take half of it back.
            step = step / 2
            line = line - step
            continue
        gradient = np.array([g0, g1])
        if fit_slope:
            step = divide([h11 * g0 - h01 * g1, h00 * g1 - h01 * g0], h00 * h11 - h01**2)
        else:
            step = np.array([divide(g0, h00), 0.0])
        if not np.isfinite(step).all():
            break
        step = step / max(1.0, np.abs(step).max() / (2 + np.abs(line).max()))
        line = line + step
        # Newton's error is about the square of its last step.
        if np.abs(step).max() < 1e-6 * (1 + np.abs(line).max()):
            return line
    return np.full(2, np.nan)


def _each_fit(scores: Scores, weight: Array, *, fit_slope: bool) -> Floats:
    rows = weight.reshape(-1, weight.shape[-1])
    fits = [recalibrate(scores, row, fit_slope=fit_slope)[fit_slope] for row in rows]
    return np.reshape(fits, weight.shape[:-1])


def _row_weight(scores: Scores) -> Floats | float:
    """The typical weight of the rows with each cell's score and class, however they are split into cells."""
    if scores.mass.square is None:
        return 1.0
    alike = 2 * scores.steps + scores.positive
    sums = (sum_by(alike, part, int(alike.max()) + 1) for part in (scores.mass.square, scores.mass.weight))
    return np.asarray(divide(*sums)[alike])


def _line_influence(scores: Scores, *, fit_slope: bool) -> Influence:
    """The sandwich of a logistic regression."""
    weight = scores.mass.weight
    line = recalibrate(scores, weight, fit_slope=fit_slope)
    x = np.where(weight > 0, logit(scores.score) if scores.logit is None else scores.logit, 0)
    with np.errstate(invalid="ignore"):
        fitted = sigmoid(line.intercept + line.slope * x)
        spread = weight * fitted * (1 - fitted)
        lever = x - divide(spread @ x, spread.sum()) if fit_slope else np.ones(len(x))
        information = spread @ lever**2
        # A row draws the line towards itself, which hides part of its residual.
        leverage = divide(fitted * (1 - fitted) * lever**2 * _row_weight(scores), information)
        cells = divide(lever * (scores.positive - fitted), information * (1 - np.fmin(leverage, 0.75)))
    return Influence(cells, line[fit_slope], np.inf, "sandwich")


_LINE = {"low": -inf, "high": inf, "better": None, "needs_probabilities": True}


@metric(
    "calibration_slope",
    "Calibration slope",
    Basis.CALIBRATION,
    Fit(partial(_line_influence, fit_slope=True), rests_on_rarer_class=True),
    formula="b in the logistic regression logit P(positive) = a + b × logit(probability)",
    undefined="the classes' scores do not overlap, or a score of exactly 0 or 1 is wrong",
    **_LINE,
)
def calibration_slope(scores: Scores, weight: Array) -> Floats:
    """1 is ideal; below it the probabilities are too extreme, above it too timid."""
    return _each_fit(scores, weight, fit_slope=True)


@metric(
    "calibration_intercept",
    "Calibration intercept",
    Basis.CALIBRATION,
    Fit(partial(_line_influence, fit_slope=False), rests_on_rarer_class=True),
    formula="a in the logistic regression logit P(positive) = a + logit(probability)",
    undefined=NO_FIT,
    **_LINE,
)
def calibration_intercept(scores: Scores, weight: Array) -> Floats:
    """0 is ideal; below it the probabilities are too high on the whole, above it too low."""
    return _each_fit(scores, weight, fit_slope=False)
