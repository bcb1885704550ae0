"""Metrics of a whole confusion table, with any number of classes."""

from math import inf

import numpy as np

from fourfold.base.arrays import Array, Floats, divide
from fourfold.measures.binary import ONE_CLASS, recall
from fourfold.measures.estimators import OfTable, Ratio, RowShare
from fourfold.measures.registry import Basis, metric, proportion
from fourfold.tally.decisions import ClassTable, Counts, LabelSets, SingleLabels

NO_SPREAD = "every row is in one and the same class"


@proportion(
    "accuracy",
    "Accuracy",
    RowShare(lambda decisions: decisions.right),
    aliases=("exact_match",),
    formula="(TP + TN) / (TP + FP + FN + TN)",
    undefined="no rows",
)
def accuracy(table: ClassTable) -> Ratio:
    """The share of rows whose prediction is right."""
    return Ratio(table.correct, table.correct + table.incorrect)


@metric(
    "balanced_accuracy",
    "Balanced accuracy",
    Basis.TABLE,
    OfTable(weighs_classes_alike=True, mean_of=lambda c: divide(*recall(c))),
    formula="(TP / (TP + FN) + TN / (TN + FP)) / 2",
    undefined=ONE_CLASS,
)
def balanced_accuracy(table: ClassTable) -> Floats:
    """The mean recall of the actual classes, so that a rare class counts as much as a common one."""
    present = table.counts.support > 0
    counted = present & table.chosen
    mean = divide(np.where(counted, divide(*recall(table.counts)), 0).sum(-1), counted.sum(-1))
    return np.where(present.sum(-1) > 1, mean, np.nan)


def _agreement_beyond_chance(c: Counts) -> Floats:
    # Equal to N × correct - Σ actual × predicted, without subtracting two huge, nearly equal numbers.
    return np.asarray((c.tp * c.tn - c.fp * c.fn).sum(-1))


@metric(
    "mcc",
    "MCC",
    Basis.TABLE,
    OfTable(),
    aliases=("matthews", "matthews_corrcoef", "phi"),
    formula="(TP × TN - FP × FN) / √((TP + FP) × (TP + FN) × (TN + FP) × (TN + FN))",
    undefined="only one actual or predicted class",
    low=-1.0,
)
def mcc(table: ClassTable) -> Floats:
    """The correlation between actual and predicted classes: 1 is perfect, 0 is guessing."""
    c = table.counts.as_floats()
    spreads = (c.support * (c.fp + c.tn)).sum(-1) * (c.predicted * (c.fn + c.tn)).sum(-1)
    return np.asarray(np.clip(divide(_agreement_beyond_chance(c), np.sqrt(spreads)), -1, 1))


@metric(
    "kappa",
    "Kappa",
    Basis.TABLE,
    OfTable(),
    aliases=("cohen_kappa",),
    formula="2 × (TP × TN - FP × FN) / ((TP + FP) × (FP + TN) + (TP + FN) × (FN + TN))",
    undefined=NO_SPREAD,
    low=-1.0,
)
def kappa(table: ClassTable) -> Floats:
    """Cohen's kappa: how much of the way from chance agreement to full agreement was covered."""
    c = table.counts.as_floats()
    return divide(_agreement_beyond_chance(c), (c.support * (c.fn + c.tn)).sum(-1))


@metric(
    "gwet_ac1",
    "Gwet's AC1",
    Basis.TABLE,
    OfTable(),
    aliases=("ac1",),
    formula="(accuracy - chance) / (1 - chance), where chance is Σ s × (1 - s) / (classes - 1) and s is a"
    " class's share of all actual and predicted labels",
    undefined="there is only one class",
    low=-1.0,
    listed=False,
)
def gwet_ac1(table: ClassTable) -> Floats:
    """Agreement beyond chance which, unlike kappa, stays high when nearly all rows are of one class."""
    c, rows = table.counts.as_floats(), np.asarray(table.correct + table.incorrect)
    shares = divide(c.support + c.predicted, 2 * rows[..., None])
    classes = (table.chosen | (shares > 0)).sum(-1)
    by_chance = divide((shares * (1 - shares)).sum(-1), classes - 1)
    return divide(divide(*accuracy(table)) - by_chance, 1 - by_chance)


@metric(
    "linear_kappa",
    "Linear kappa",
    Basis.TABLE,
    OfTable(),
    formula="1 - mean distance / mean distance by chance",
    undefined=NO_SPREAD,
    needs_order=True,
    low=-1.0,
)
def linear_kappa(table: ClassTable) -> Floats:
    """Kappa for ordered classes, where an error weighs as much as its distance."""
    assert table.scale is not None
    order = np.argsort(table.scale.positions)
    c = table.counts.as_floats()[order]
    # A pair of classes pays for each gap between neighbours that lies between them.
    below = [np.cumsum(side, -1)[..., :-1] for side in (c.support, c.predicted)]
    above = [np.cumsum(side[..., ::-1], -1)[..., -2::-1] for side in (c.support, c.predicted)]
    by_chance = ((below[0] * above[1] + below[1] * above[0]) * np.diff(table.scale.positions[order])).sum(-1)
    return 1 - divide(table.scale.distance * c.support.sum(-1), by_chance)


@metric(
    "quadratic_kappa",
    "Quadratic kappa",
    Basis.TABLE,
    OfTable(),
    aliases=("qwk",),
    formula="1 - mean squared distance / mean squared distance by chance",
    undefined=NO_SPREAD,
    needs_order=True,
    low=-1.0,
)
def quadratic_kappa(table: ClassTable) -> Floats:
    """Kappa for ordered classes, where an error weighs as much as the square of its distance."""
    assert table.scale is not None
    c, positions = table.counts.as_floats(), table.scale.positions
    shares = [divide(side, side.sum(-1, keepdims=True)) for side in (c.support, c.predicted)]
    means = [(share * positions).sum(-1, keepdims=True) for share in shares]
    variances = [(share * (positions - mean) ** 2).sum(-1) for share, mean in zip(shares, means, strict=True)]
    by_chance = variances[0] + variances[1] + (means[0] - means[1])[..., 0] ** 2
    return 1 - divide(divide(table.scale.squared_distance, c.support.sum(-1)), by_chance)


_ON_A_SCALE = {"undefined": "no rows", "needs_order": True, "fewest_classes": 3, "listed": False}


@metric(
    "mean_absolute_error",
    "Mean absolute error",
    Basis.TABLE,
    OfTable(),
    aliases=("mae",),
    formula="Σ |predicted - actual| / rows",
    high=inf,
    better="lower",
    **_ON_A_SCALE,
)
def mean_absolute_error(table: ClassTable) -> Floats:
    """For ordered classes, how far the prediction lies from the truth on average."""
    assert table.scale is not None
    return divide(table.scale.distance, table.correct + table.incorrect)


@proportion(
    "within_1_accuracy",
    "Within-1 accuracy",
    RowShare(lambda decisions: ~decisions.is_far),
    aliases=("adjacent_accuracy",),
    formula="rows with |predicted - actual| ≤ 1 / rows",
    **_ON_A_SCALE,
)
def within_1_accuracy(table: ClassTable) -> Ratio:
    """For ordered classes, the share of rows whose prediction is right or just one step off."""
    assert table.scale is not None
    rows = table.correct + table.incorrect
    return Ratio(np.maximum(rows - table.scale.far, 0), rows)


def _wrong_answers(decisions: SingleLabels | LabelSets) -> Array:
    if isinstance(decisions, SingleLabels):
        return ~decisions.right
    counts, weight = decisions.row_counts, decisions.mass.weight
    wrong = counts.fp + counts.fn
    # Rows may differ in how many of their labels are known. The mean of these is still the share of all.
    share = divide(weight @ wrong, weight @ counts.total)
    return np.asarray(
        share + divide(wrong - share * counts.total, divide(weight @ counts.total, weight.sum()))
    )


@proportion(
    "hamming_loss",
    "Hamming loss",
    RowShare(_wrong_answers, of_each_label=True),
    aliases=("error_rate",),
    formula="(FP + FN) / (TP + FP + FN + TN)",
    undefined="no rows",
    better="lower",
)
def hamming_loss(table: ClassTable) -> Ratio:
    """The share of answers that is wrong; with label sets, each label of each row is an answer."""
    rows = table.correct + table.incorrect
    if not table.multilabel:
        return Ratio(table.incorrect, rows)
    return Ratio((table.counts.fp + table.counts.fn).sum(-1), table.counts.total.sum(-1))
