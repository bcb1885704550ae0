"""Metrics that need a score for every class."""

import numpy as np

from fourfold.base.arrays import Array, Floats, divide
from fourfold.measures.binary import ONE_CLASS
from fourfold.measures.estimators import Mean, OfBalancedRanks, PairShare, RowShare
from fourfold.measures.ranking import roc_auc
from fourfold.measures.registry import Basis, Metric, family, metric, register
from fourfold.tally.scores import ClassScores, Places, Scores
from fourfold.tally.summary import PLACE


@metric(
    "hand_till_auc",
    "Hand-Till AUC",
    Basis.CLASS_SCORES,
    OfBalancedRanks(roc_auc),
    aliases=("ovo_auc",),
    formula="mean ROC AUC over all ordered pairs of classes",
    undefined=ONE_CLASS,
)
def hand_till_auc(cells: ClassScores, weight: Array) -> Floats:
    """How well each pair of classes is told apart, averaged so that class sizes do not matter."""
    # With the other classes at equal mass, one AUC against the rest is the mean of a class's pairs.
    balanced = cells.balanced(weight)
    areas = np.stack([_area_under(column, balanced) for column in cells.columns], axis=-1)
    return divide(np.nansum(areas, -1), (~np.isnan(areas)).sum(-1))


def _area_under(column: Scores, weight: Floats) -> Floats:
    if weight.ndim > 1:
        return roc_auc(column.ranking_under(weight))
    return roc_auc(column.weighted(weight).ranking)


def places_of_actual(cells: ClassScores | Places) -> Array:
    """For each cell, how many classes come before its actual one. Ties go to the earlier column."""
    return cells.place if isinstance(cells, Places) else cells.places


@metric(
    "mrr",
    "Mean reciprocal rank",
    Basis.LOSS,
    Mean(),
    aliases=("mean_reciprocal_rank",),
    formula="mean of 1 / rank of the actual class, or 0 where it is not among the answers",
    undefined="no rows",
    listed=False,
    summary=(PLACE,),
)
def mrr(cells: ClassScores | Places) -> Floats:
    """How near the top of the ranking the actual class comes: 1 if first, 1/2 if second, and so on."""
    return divide(1, places_of_actual(cells) + 1)


@family("top_{}_accuracy", example="top_2_accuracy")
def top_k_accuracy(k: float) -> Metric | None:
    if k < 1 or not k.is_integer():
        return None
    return Metric(
        f"top_{k:.0f}_accuracy",
        f"Top-{k:.0f} accuracy",
        f"The share of rows whose actual class is among the {k:.0f} highest scores or first answers.",
        Basis.LOSS,
        RowShare(lambda cells: places_of_actual(cells) < k),
        lambda cells: (places_of_actual(cells) < k).astype(np.float64),
        formula=f"rows with the actual class in the top {k:.0f} / rows",
        undefined="no rows",
        summary=(PLACE,),
    )


register(
    Metric(
        "confidence_auc",
        "Confidence AUC",
        "The chance that a right answer was given with more confidence than a wrong one.",
        Basis.RANKING,
        PairShare(),
        roc_auc,
        formula="ROC AUC of the predicted class's score, with right answers as positives",
        undefined="the answers are all right or all wrong",
        confidence="always",
    )
)
