"""Metrics of whether probabilities mean what they say."""

from collections.abc import Callable
from functools import partial
from math import inf
from typing import NamedTuple

import numpy as np

from fourfold.base.arrays import Array, Floats, Ints, divide, sum_by
from fourfold.base.logistic import EPSILON, logit, sigmoid
from fourfold.base.threads import by_rows, map_blocks
from fourfold.measures.binary import ONE_CLASS
from fourfold.measures.estimators import Fit, Influence, Mean
from fourfold.measures.registry import Basis, metric
from fourfold.tally.scores import ClassScores, Scores
from fourfold.tally.summary import OWN, SQUARES, ScoreSummary

BINS = 10
NO_FIT = "only one actual class, or a score of exactly 0 or 1 is wrong"
_LOSS = {"undefined": "no rows", "better": "lower", "needs_probabilities": True}


@metric(
    "brier",
    "Brier score",
    Basis.LOSS,
    Mean(high_of_two_classes=1.0),
    aliases=("brier_score",),
    formula="mean of (probability - outcome)², summed over three or more classes",
    high=2.0,
    summary=(OWN, SQUARES),
    **_LOSS,
)
def brier(cells: Scores | ClassScores | ScoreSummary) -> Floats:
    """The mean squared gap between the probability and what happened."""
    if isinstance(cells, Scores):
        return np.square(cells.score - cells.positive)
    if isinstance(cells, ScoreSummary):
        return np.square(1 - cells.figures[OWN]) + cells.figures[SQUARES]
    summed = by_rows(lambda rows: _squares(cells.score[rows] - cells.truth[rows]), cells.score)
    # Two columns say no more than one, and must give the same figure.
    return summed / 2 if cells.score.shape[1] == 2 else summed


def _squares(gaps: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", gaps, gaps))


@metric(
    "log_loss",
    "Log loss",
    Basis.LOSS,
    # The loss of a row whose actual class was given 5%.
    Mean(bad_row=3.0),
    aliases=("cross_entropy", "logloss"),
    formula="mean of -ln(probability of the actual class), clipped at machine epsilon",
    high=inf,
    summary=(OWN,),
    **_LOSS,
)
def log_loss(cells: Scores | ClassScores | ScoreSummary) -> Floats:
    """The mean surprise at what happened, which punishes confident mistakes hard."""
    if isinstance(cells, Scores):
        of_actual = np.abs(cells.score - ~cells.positive)
    else:
        of_actual = cells.figures[OWN] if isinstance(cells, ScoreSummary) else cells.score[cells.truth]
    return np.asarray(-np.log(np.clip(of_actual, EPSILON, 1 - EPSILON)))


def equal_count_bins(scores: Scores, bins: int = BINS) -> Ints:
    """Each cell's bin, where bins hold equal mass as far as ties allow. Tied scores share a bin."""
    table = scores.table
    reached = np.cumsum((table.positives + table.negatives)[::-1])
    # The slack keeps rounding in fractional weights from moving an edge that falls exactly between rows.
    wanted = reached[-1] * np.arange(1, bins) / bins * (1 - 1e-12)
    return np.searchsorted(table.score[::-1][np.searchsorted(reached, wanted)], scores.score)


def equal_width_bins(scores: Scores, bins: int = BINS) -> Ints:
    return np.searchsorted(np.arange(1, bins) / bins, scores.score)


def _calibration_error(scores: Scores, weight: Array, bins: Ints) -> Floats:
    gaps = sum_by(bins, weight * (scores.score - scores.positive), BINS)
    return divide(np.abs(gaps).sum(-1), weight.sum(-1))


def _error_influence(binning: Callable[[Scores], Ints], scores: Scores) -> Influence:
    bins, mass, total = binning(scores), scores.mass, float(scores.mass.weight.sum())
    gap = (scores.score - scores.positive) / total
    gaps, noise = sum_by(bins, mass.weight * gap, BINS), np.sqrt(sum_by(bins, mass.squares * gap**2, BINS))
    if mass.cluster is not None:
        noise = np.sqrt([mass.variance(gap * (bins == each)) for each in range(BINS)])
    value = float(np.abs(gaps).sum())
    # A bin whose true gap may be 0 adds the mean absolute size of its noise.
    excess = np.sqrt(2 / np.pi) * noise[np.abs(gaps) < 3 * noise].sum()
    cells = np.where(gaps < 0, -1, 1)[bins] * gap - value / total
    return Influence(cells, value, mass.effective_rows(), "delta", float(excess))


_ERROR = {
    "undefined": "no rows",
    "better": "lower",
    "needs_probabilities": True,
    "confidence": "without a positive class",
}
_ERROR_FORMULA = "Σ share of rows × |mean probability - share of positives|, over 10 bins of equal "


@metric(
    "ece",
    "Calibration error",
    Basis.CALIBRATION,
    Fit(partial(_error_influence, equal_count_bins), is_a_distance=True),
    formula=_ERROR_FORMULA + "count",
    **_ERROR,
)
def ece(scores: Scores, weight: Array) -> Floats:
    """How far probabilities lie from observed rates; with many classes, those of the predicted class."""
    return _calibration_error(scores, weight, equal_count_bins(scores))


@metric(
    "ece_equal_width",
    "ECE, equal width",
    Basis.CALIBRATION,
    Fit(partial(_error_influence, equal_width_bins), is_a_distance=True),
    formula=_ERROR_FORMULA + "width",
    **_ERROR,
)
def ece_equal_width(scores: Scores, weight: Array) -> Floats:
    """The calibration error on bins 0.1 wide, as most papers on neural networks give it."""
    return _calibration_error(scores, weight, equal_width_bins(scores))


def _observed_influence(scores: Scores) -> Influence:
    mass = scores.mass
    expected, value = mass.weight @ scores.score, float(observed_expected(scores, mass.weight))
    cells = divide(scores.positive - value * scores.score, expected)
    # One more positive adds 1 / expected to the ratio.
    stride = float(divide(mass.weight.sum(), expected))
    return Influence(cells, value, mass.effective_rows(), "score", stride=stride)


@metric(
    "observed_expected",
    "Observed / expected",
    Basis.CALIBRATION,
    Fit(_observed_influence),
    aliases=("oe_ratio",),
    formula="actual positives / Σ probability",
    undefined="no actual positives, and every probability is 0",
    infinite="infinite: every probability is 0",
    high=inf,
    better=None,
    needs_probabilities=True,
    listed=False,
)
def observed_expected(scores: Scores, weight: Array) -> Floats:
    """Actual positives over those that the probabilities foretold; above 1 they understate the risk."""
    return divide(weight @ scores.positive, weight @ scores.score)


def _squared_gaps(scores: Scores) -> Floats:
    return scores.exact_losses["brier"] if "brier" in scores.exact_losses else brier(scores)


def _skill_influence(scores: Scores) -> Influence:
    mass, total = scores.mass, scores.mass.weight.sum()
    rate, value = divide(mass.weight @ scores.positive, total), float(brier_skill(scores, mass.weight))
    by_chance = rate * (1 - rate)
    cells = divide((1 - value) * np.square(scores.positive - rate) - _squared_gaps(scores), total * by_chance)
    return Influence(cells, value, mass.effective_rows(), "score", stride=float(divide(1, by_chance)))


@metric(
    "brier_skill",
    "Brier skill",
    Basis.CALIBRATION,
    Fit(_skill_influence),
    aliases=("brier_skill_score", "scaled_brier"),
    formula="1 - Brier score / (prevalence × (1 - prevalence))",
    undefined=ONE_CLASS,
    low=-inf,
    needs_probabilities=True,
    listed=False,
)
def brier_skill(scores: Scores, weight: Array) -> Floats:
    """The gain in Brier score over giving every row the prevalence: 0 is none, and 1 is perfect."""
    positives, negatives = weight @ scores.positive, weight @ ~scores.positive
    by_chance = divide(positives, positives + negatives) * negatives
    return np.where(by_chance > 0, 1 - divide(weight @ _squared_gaps(scores), by_chance), np.nan)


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
