"""Metrics of whether probabilities mean what they say."""

from collections.abc import Callable
from functools import partial
from math import inf

import numpy as np

from fourfold.base.arrays import Array, Floats, Ints, divide, sum_by
from fourfold.base.logistic import EPSILON
from fourfold.base.threads import by_rows
from fourfold.measures.binary import ONE_CLASS
from fourfold.measures.estimators import Fit, Influence, Mean
from fourfold.measures.registry import Basis, metric
from fourfold.tally.scores import ClassScores, Scores
from fourfold.tally.summary import OWN, SQUARES, ScoreSummary

BINS = 10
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
