"""DeLong's variance of an AUC, which is the scatter of each row's placement among the other class."""

import numpy as np

from fourfold.base.arrays import Array, Floats, Ints, divide, sum_by
from fourfold.base.logistic import logit, sigmoid
from fourfold.inference.binomial import critical, wilson
from fourfold.inference.settings import Interval, Settings
from fourfold.inference.shares import hit_shares
from fourfold.measures.estimators import PairShare
from fourfold.tally.scores import Ranking, Scores

# With fewer rows of a class, or fewer rows' worth of misordered pairs, DeLong's variance is often too small.
FEWEST_ROWS, FEWEST_MISORDERED = 40, 0.5


def class_sizes(scores: Scores) -> tuple[float, float]:
    """How many independent rows of equal weight the positives are worth, and the negatives."""
    if scores.mass.cluster is None or not all(len(run.score) for run in scores.runs):
        return _class_rows(scores)
    # The share of a class that scores in its upper half shows how alike a cluster's rows are.
    middles = np.array([run.score[len(run.score) // 2] for run in scores.runs])
    classes = scores.positive.view(np.int8)
    negatives, positives = hit_shares(scores.rank >= middles[classes], scores.mass, classes, 2).trials()
    return float(positives), float(negatives)


def _class_rows(scores: Scores) -> tuple[float, float]:
    if scores.mass.square is None:
        return float(scores.ranking.positives), float(scores.ranking.negatives)
    return scores.mass.effective_rows(scores.positive), scores.mass.effective_rows(~scores.positive)


def unseen_share(scores: Scores) -> float:
    """How much of the smaller class one row may be, where a heavy row of it may not have been drawn."""
    weight, r = scores.mass.unseen_weight, scores.ranking
    return float(np.fmin(divide(weight, min(r.positives, r.negatives)), 1)) if weight else 0.0


def unseen_step(scores: Scores) -> float:
    """How much further such a row would move the AUC than a row of equal weight would."""
    if not (share := unseen_share(scores)):
        return 0.0
    rows = min(scores.mass.n[side].sum() for side in (scores.positive, ~scores.positive))
    return max(share - float(divide(1, rows)), 0) / 2


def pairs_won(scores: Scores, steps: Ints, group_of_step: Ints | None = None) -> Floats:
    """For each cell, the weight of the other class that it is rightly ordered against. A tie is half.

    `steps` run from the highest score down, within one group after another if there are groups.
    """
    size, weight = int(steps.max()) + 1, scores.mass.weight
    group = np.zeros(size, np.intp) if group_of_step is None else group_of_step
    positives, negatives = (
        sum_by(steps, weight * side, size) for side in (scores.positive, ~scores.positive)
    )

    def before(mass: Array, group: Ints) -> Array:
        earlier = np.cumsum(mass) - mass
        return np.asarray(earlier - earlier[np.searchsorted(group, group)] + mass / 2)

    above, below = before(positives, group), before(negatives[::-1], -group[::-1])[::-1]
    return np.where(scores.positive, below[steps], above[steps])


def auc_influence(scores: Scores, auc: float) -> Floats:
    r, positive = scores.ranking, scores.positive
    placement = divide(pairs_won(scores, scores.steps), np.where(positive, r.negatives, r.positives))
    of_positive, of_negative = (
        _unbiasing(rows) ** 0.5 / float(mass)
        for rows, mass in zip(_class_rows(scores), (r.positives, r.negatives), strict=True)
    )
    return scores.where_known((placement - auc) * np.where(positive, of_positive, of_negative))


def pair_influence(kind: PairShare, scores: Scores, value: float) -> Floats:
    return kind.span * auc_influence(scores, kind.to_share(value))


def auc_variance(scores: Scores, auc: float) -> float:
    """NaN where a class has a single row."""
    if scores.mass.is_plain:
        return _variance_of_ranking(scores.ranking, auc)
    return scores.mass.variance(auc_influence(scores, auc))


def _unbiasing(rows: float) -> float:
    return rows / (rows - 1) if rows > 1 + 1e-9 else np.nan


def _variance_of_ranking(r: Ranking, auc: float) -> float:
    positives, negatives = float(r.positives), float(r.negatives)

    def scatter(mass: Array, placement: Array) -> float:
        gap = placement - auc
        return float(np.einsum("i,i,i->", gap, gap, mass))

    of_positives = scatter(r.found, 1 - (r.fp + r.fp_before) / (2 * negatives))
    # A negative lies above every step, below one and above the next, or on one.
    of_negatives = float(r.fp_before[0]) * auc**2
    of_negatives += scatter(np.append(r.fp_before[1:], r.negatives) - r.fp, r.tp / positives)
    if r.fp is not r.fp_before:
        of_negatives += scatter(r.fp - r.fp_before, (r.tp - r.found / 2) / positives)
    return (
        of_positives * _unbiasing(positives) / positives**2
        + max(of_negatives, 0) * _unbiasing(negatives) / negatives**2
    )


def typical_trials(auc: Array | float, positives: Array | float, negatives: Array | float) -> Floats:
    """The trials that an AUC is worth for smooth scores: Hanley and McNeil's variance, made symmetric."""
    shared = (1 - auc) / (2 - auc) + auc / (1 + auc)
    return divide(positives * negatives, 1 + np.maximum((positives + negatives) / 2 - 1, 0) * shared)


def auc_interval(scores: Scores, auc: float, settings: Settings) -> Interval:
    spread, sizes = auc_variance(scores, auc), class_sizes(scores)
    z = float(critical(settings.level, scores.mass.freedom))
    # Perfect separation and constant scores leave no scatter but rounding.
    measurable = 0 < auc < 1 and spread * sum(sizes) ** 2 > 1e-12 * min(sizes) ** -2
    if measurable and settings.interval == "classic":
        return Interval(auc - z * spread**0.5, auc + z * spread**0.5, "delong")
    step = unseen_step(scores)
    if (
        measurable
        and min(sizes) >= max(FEWEST_ROWS, FEWEST_MISORDERED / min(auc, 1 - auc))
        and step**2 < spread / 4
    ):
        reach = z * spread**0.5 / (auc * (1 - auc))
        return Interval(
            float(sigmoid(logit(auc) - reach)), float(sigmoid(logit(auc) + reach)), "logit-delong"
        )
    trials = float(typical_trials(auc, *sizes))
    trials = min(trials, auc * (1 - auc) / spread if measurable else min(*sizes, scores.mass.freedom + 1) * 2)
    if step:
        trials = min(trials, (auc * (1 - auc) + step / 2) / (np.nan_to_num(spread) + step**2 / 2))
    low, high = wilson(auc, trials, z)
    return Interval(float(low), float(high), "wilson-hanley")
