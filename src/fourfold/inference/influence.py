"""How far each cell moves a measure of scores, or a mean. Variances and paired tests follow from it."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from fourfold.base.arrays import Array, Floats, Ints, divide, run_starts, sum_by
from fourfold.base.logistic import logit, sigmoid
from fourfold.base.threads import map_blocks
from fourfold.inference.delong import class_sizes
from fourfold.inference.design import effective_rows, squares, variance
from fourfold.measures.calibration import BINS, equal_count_bins, equal_width_bins, recalibrate
from fourfold.measures.class_scores import balancing_weights
from fourfold.measures.names import Measure
from fourfold.measures.ranking import roc_auc
from fourfold.measures.registry import METRICS, Basis, Metric
from fourfold.measures.values import cell_losses, chosen_columns, row_values, scores_for
from fourfold.tally.decisions import LabelSets
from fourfold.tally.sample import Sample
from fourfold.tally.scores import ClassScores, Ranking, Scores

# The jackknife cuts the scores at this many positives, closest together at the two ends.
MOST_CUTS = 48
# The loss of a row whose actual class was given 5%.
BAD_LOG_LOSS = 3.0
# Set by simulation, with negatives that weigh 2 to 50 times as much as positives.
UNSEEN_NEGATIVES = 0.15
_SLOTS: WeakKeyDictionary[Scores, tuple[Ints, int]] = WeakKeyDictionary()


class Influence(NamedTuple):
    cells: Floats
    """The change in the value for each unit of weight added to a cell."""
    value: float
    """The value that the changes are taken from, which binning may have moved a little."""
    rows: float
    """The effective number of rows that the value rests on."""
    method: str
    excess: float = 0.0
    """How much noise alone may have added to the value."""
    stride: float = 1.0
    """How far a badly predicted row lies from a perfect one."""


def is_a_mean_over_label_sets(measure: Measure, sample: Sample) -> bool:
    of_rows = measure.average == "samples" or (
        measure.metric.name == "hamming_loss" and measure.label is None
    )
    return of_rows and isinstance(sample.decisions, LabelSets)


def influence_of(measure: Measure, sample: Sample) -> Influence:
    """For a defined measure of scores, or a mean over label sets."""
    metric, sets = measure.metric, sample.decisions
    if isinstance(sets, LabelSets) and is_a_mean_over_label_sets(measure, sample):
        wrong = divide(sets.row_counts.fp + sets.row_counts.fn, len(sets.chosen))
        return _of_mean(metric, row_values(metric, sets) if measure.average else wrong, sets)
    cells = scores_for(measure, sample)
    assert cells is not None
    if isinstance(cells, Scores):
        return _of_scores(metric, cells)
    if measure.average == "micro":
        pooled = _of_scores(metric, cells.pooled)
        rows = min(pooled.rows, effective_rows(cells.mass))
        return pooled._replace(cells=pooled.cells.reshape(cells.score.shape).sum(1), rows=rows)
    if measure.average:
        return _of_average(measure, sample, cells)
    if metric.basis is Basis.LOSS:
        return _of_mean(metric, cell_losses(metric, cells), cells)
    return _of_hand_till(cells)


def _of_scores(metric: Metric, scores: Scores) -> Influence:
    if metric.basis is Basis.LOSS:
        return _of_mean(metric, cell_losses(metric, scores), scores)
    if metric.basis is Basis.RANKING:
        return _of_ranking(metric, scores, scores.mass.weight, squares(scores.mass))
    if metric.name in ("calibration_slope", "calibration_intercept"):
        return _of_line(scores, fit_slope=metric.name == "calibration_slope")
    return _of_calibration_error(
        scores, (equal_count_bins if metric.name == "ece" else equal_width_bins)(scores)
    )


def _of_mean(metric: Metric, values: Floats, cells: Scores | ClassScores | LabelSets) -> Influence:
    weight = cells.mass.weight
    total = float(weight.sum())
    mean = float(np.einsum("i,i->", values, weight)) / total
    stride = BAD_LOG_LOSS if metric.name == "log_loss" else 1.0
    return Influence((values - mean) / total, mean, effective_rows(cells.mass), "score", stride=stride)


def _slots(scores: Scores) -> tuple[Ints, int]:
    """Each cell's place in a table of two classes by a few steps, highest first; and the number of steps."""
    if scores not in _SLOTS:
        cuts, rank = scores.runs[1].score, scores.rank
        if len(cuts) > MOST_CUTS:
            r = scores.ranking
            wanted = np.sin(np.linspace(0, np.pi / 2, MOST_CUTS)) ** 2 * r.tp[-1]
            cuts = cuts[::-1][np.searchsorted(r.tp[:-1], wanted)][::-1]
            cuts = cuts[run_starts(cuts)]
        # A score that is cut at is a step of its own, so a table with few positives loses nothing.
        steps, slots = 2 * len(cuts) + 1, np.empty(len(rank), np.int16)
        padded = np.append(cuts, np.nan)

        def place(rows: slice) -> None:
            below = np.searchsorted(cuts, rank[rows])
            step = steps - 1 - 2 * below - (padded[below] == rank[rows])
            slots[rows] = step + steps * ~scores.positive[rows]

        map_blocks(place, len(rank))
        _SLOTS[scores] = slots, steps
    return _SLOTS[scores]


def _of_ranking(metric: Metric, scores: Scores, weight: Array, square: Array) -> Influence:
    """The jackknife: take one row from each step of each class in turn."""
    slots, steps = _slots(scores)
    mass: Array = np.bincount(slots, weight, 2 * steps)
    (held,) = mass.nonzero()
    squared = mass if square is weight else np.bincount(slots, square, 2 * steps)
    # Among billions of rows, a single one would be lost in rounding.
    removed = np.clip(squared[held] / mass[held], 1e-6 * mass[held], mass[held])
    tables = np.tile(mass, (len(held) + 1, 1))
    tables[np.arange(len(held)), held] -= removed
    values = metric.compute(Ranking.of_steps(tables[:, :steps], tables[:, steps:]))
    changes = np.zeros(2 * steps)
    changes[held] = (values[-1] - values[:-1]) / removed
    bias = -float(np.nansum(changes * mass))
    # The only row of a class cannot be left out, and may have lain anywhere.
    changes = np.where(np.isnan(changes), divide(metric.high / 3, mass), changes)
    changes -= changes @ mass / mass.sum()
    value, (positives, negatives) = float(values[-1]), class_sizes(scores)
    method = "jackknife" if len(scores.runs[1].score) <= MOST_CUTS else "binned-jackknife"
    found = Influence(changes[slots], value, min(positives, negatives), method, stride=metric.high / 2)
    if metric.name == "average_precision" and positives:
        # The bias fades more slowly than the jackknife assumes, so it is allowed for twice.
        excess = 2 * max(bias, 0) + _cost_of_unseen_negative(
            metric, mass.reshape(2, -1), squared.reshape(2, -1)
        )
        # A positive at a random rank has the prevalence as its precision.
        return found._replace(
            rows=positives, excess=excess, stride=max(mass[steps:].sum() / mass.sum(), 0.25)
        )
    if metric.name == "ks" and found.rows:
        # The largest of many noisy gaps overstates the true one.
        return found._replace(excess=((1 - value) * (1 / positives + 1 / negatives)) ** 0.5 / 2, stride=1.0)
    return found


def _cost_of_unseen_negative(metric: Metric, mass: Array, squared: Array) -> float:
    """Where negatives were thinned out, one that outranks every positive is easily missed and weighs much."""
    positive, negative = divide(squared.sum(1), mass.sum(1))
    negatives = np.tile(mass[1], (2, 1))
    negatives[1, 0] += UNSEEN_NEGATIVES * np.fmax(negative - positive, 0)
    seen, unseen = metric.compute(Ranking.of_steps(np.tile(mass[0], (2, 1)), negatives))
    return float(seen - unseen)


def _of_line(scores: Scores, *, fit_slope: bool) -> Influence:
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
        leverage = divide(
            fitted * (1 - fitted) * lever**2 * divide(squares(scores.mass), weight), information
        )
        cells = divide(lever * (scores.positive - fitted), information * (1 - np.fmin(leverage, 0.75)))
    return Influence(cells, line[fit_slope], min(class_sizes(scores)), "sandwich")


def _of_calibration_error(scores: Scores, bins: Ints) -> Influence:
    weight, total = scores.mass.weight, float(scores.mass.weight.sum())
    gap = (scores.score - scores.positive) / total
    gaps, noise = sum_by(bins, weight * gap, BINS), np.sqrt(sum_by(bins, squares(scores.mass) * gap**2, BINS))
    if scores.mass.cluster is not None:
        noise = np.sqrt([variance(gap * (bins == each), scores.mass) for each in range(BINS)])
    value = float(np.abs(gaps).sum())
    # A bin whose true gap may be 0 adds the mean absolute size of its noise.
    excess = np.sqrt(2 / np.pi) * noise[np.abs(gaps) < 3 * noise].sum()
    cells = np.where(gaps < 0, -1, 1)[bins] * gap - value / total
    return Influence(cells, value, effective_rows(scores.mass), "delta", float(excess))


def _of_average(measure: Measure, sample: Sample, cells: ClassScores) -> Influence:
    weighted, weight = measure.average == "weighted", cells.mass.weight
    summed, labels = np.zeros(len(weight)), np.zeros(len(weight))
    parts = []
    for column, chosen in zip(cells.columns, chosen_columns(sample, cells), strict=True):
        share = float(weight[column.positive].sum()) if weighted else 1.0
        part = _of_scores(measure.metric, column) if chosen and share else None
        if part is None or np.isnan(part.value):
            continue
        summed += share * part.cells
        if weighted:
            # A row also adds to the share of its own classes.
            summed += part.value * column.positive
            labels += column.positive
        parts.append((share, part.value, part.excess, part.stride, divide(1, part.rows)))
        method = part.method
    shares, values, excesses, strides, rarities = np.array(parts).T
    total = shares.sum()
    value = float(shares @ values / total)
    rows = min(float(divide(total**2, shares**2 @ rarities)), effective_rows(cells.mass))
    excess, stride = float(shares @ excesses / total), float(strides.max())
    return Influence((summed - value * labels) / total, value, rows, method, excess, stride)


def _of_hand_till(cells: ClassScores) -> Influence:
    weight, actual, size = cells.mass.weight, cells.truth.argmax(1), len(cells.classes)
    balanced = balancing_weights(cells, weight)
    scale = np.where(weight > 0, divide(balanced, weight), 0)
    square = squares(cells.mass) * scale**2
    auc, present = METRICS[roc_auc.__name__], np.flatnonzero(sum_by(actual, balanced, size))
    summed, value = np.zeros(len(weight)), 0.0
    for column in present:
        part = _of_ranking(auc, cells.columns[column], balanced, square)
        summed += part.cells / len(present)
        value += part.value / len(present)
    # Every class keeps a mass of 1, so a row counts only as it differs from its class. A class of one
    # row would then seem certain, and keeps its influence.
    in_class = sum_by(actual, square, size)
    centred = summed - np.where(in_class < 1, sum_by(actual, summed * balanced, size), 0)[actual]
    rows = len(present) ** 2 / float(in_class.sum())
    return Influence(centred * scale, value, rows, part.method, stride=part.stride)
