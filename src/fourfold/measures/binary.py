"""Metrics of one class against the rest, from its four counts."""

from collections.abc import Callable
from math import inf
from operator import attrgetter

import numpy as np

from fourfold.base.arrays import Floats, divide
from fourfold.measures.estimators import NoInterval, OfTable, Ratio, Share
from fourfold.measures.registry import Basis, Metric, family, metric, proportion, register
from fourfold.tally.decisions import Counts

NO_POSITIVES = "no actual positives"
NO_NEGATIVES = "no actual negatives"
ONE_CLASS = "only one actual class"
NOTHING_POSITIVE = "no actual or predicted positives"


@proportion(
    "precision",
    "Precision",
    aliases=("ppv", "positive_predictive_value"),
    formula="TP / (TP + FP)",
    undefined="nothing was predicted positive",
    accuracy_as=("micro",),
)
def precision(c: Counts) -> Ratio:
    """Of the rows predicted positive, the share that really is positive."""
    return Ratio(c.tp, c.tp + c.fp)


@proportion(
    "recall",
    "Recall",
    aliases=("sensitivity", "tpr"),
    formula="TP / (TP + FN)",
    undefined=NO_POSITIVES,
    accuracy_as=("micro", "weighted"),
)
def recall(c: Counts) -> Ratio:
    """Of the actual positives, the share that was found."""
    return Ratio(c.tp, c.tp + c.fn)


@proportion("specificity", "Specificity", aliases=("tnr",), formula="TN / (TN + FP)", undefined=NO_NEGATIVES)
def specificity(c: Counts) -> Ratio:
    """Of the actual negatives, the share that was left alone."""
    return Ratio(c.tn, c.tn + c.fp)


@proportion(
    "npv",
    "NPV",
    aliases=("negative_predictive_value",),
    formula="TN / (TN + FN)",
    undefined="nothing was predicted negative",
)
def npv(c: Counts) -> Ratio:
    """Of the rows predicted negative, the share that really is negative."""
    return Ratio(c.tn, c.tn + c.fn)


@proportion(
    "fpr",
    "False positive rate",
    aliases=("false_positive_rate",),
    formula="FP / (FP + TN)",
    undefined=NO_NEGATIVES,
    better="lower",
)
def fpr(c: Counts) -> Ratio:
    """Of the actual negatives, the share that raised a false alarm."""
    return Ratio(c.fp, c.fp + c.tn)


@proportion(
    "fnr",
    "False negative rate",
    aliases=("false_negative_rate", "miss_rate"),
    formula="FN / (FN + TP)",
    undefined=NO_POSITIVES,
    better="lower",
)
def fnr(c: Counts) -> Ratio:
    """Of the actual positives, the share that was missed."""
    return Ratio(c.fn, c.fn + c.tp)


@proportion(
    "fdr",
    "False discovery rate",
    aliases=("false_discovery_rate",),
    formula="FP / (TP + FP)",
    undefined="nothing was predicted positive",
    better="lower",
    listed=False,
)
def fdr(c: Counts) -> Ratio:
    """Of the rows predicted positive, the share that really is negative."""
    return Ratio(c.fp, c.tp + c.fp)


@proportion(
    "false_omission_rate",
    "False omission rate",
    formula="FN / (TN + FN)",
    undefined="nothing was predicted negative",
    better="lower",
    listed=False,
)
def false_omission_rate(c: Counts) -> Ratio:
    """Of the rows predicted negative, the share that really is positive."""
    return Ratio(c.fn, c.tn + c.fn)


@proportion("jaccard", "Jaccard", aliases=("iou",), formula="TP / (TP + FP + FN)", undefined=NOTHING_POSITIVE)
def jaccard(c: Counts) -> Ratio:
    """Of the rows that are positive in either column, the share that is positive in both."""
    return Ratio(c.tp, c.tp + c.fp + c.fn)


def f_beta(c: Counts, beta: float) -> Ratio:
    return Ratio((1 + beta**2) * c.tp, (1 + beta**2) * c.tp + beta**2 * c.fn + c.fp)


@metric(
    "f1",
    "F1",
    Basis.COUNTS,
    Share(jaccard, "jaccard", to_value=lambda j: 2 * j / (1 + j), to_share=lambda f: f / (2 - f)),
    aliases=("f1_score", "dice"),
    formula="2 × TP / (2 × TP + FP + FN)",
    undefined=NOTHING_POSITIVE,
    accuracy_as=("micro",),
)
def f1(c: Counts) -> Floats:
    """The harmonic mean of precision and recall, which is high only when both are."""
    return divide(*f_beta(c, 1))


@family("f{}", example="f2")
def f_score(beta: float) -> Metric | None:
    if beta == 0:
        return None
    return Metric(
        f"f{beta:g}",
        f"F{beta:g}",
        f"Like F1, but recall counts {beta:g} times as much as precision.",
        Basis.COUNTS,
        OfTable(),
        lambda c: divide(*f_beta(c, beta)),
        formula=f"{1 + beta**2:g} × TP / ({1 + beta**2:g} × TP + FP + {beta**2:g} × FN)",
        undefined=NOTHING_POSITIVE,
    )


@metric(
    "youden",
    "Youden's J",
    Basis.COUNTS,
    OfTable(),
    aliases=("informedness",),
    formula="TP / (TP + FN) - FP / (FP + TN)",
    undefined=ONE_CLASS,
    low=-1.0,
)
def youden(c: Counts) -> Floats:
    """How much more often a positive is flagged than a negative; 0 is guessing."""
    return divide(*recall(c)) - divide(*fpr(c))


@metric(
    "markedness",
    "Markedness",
    Basis.COUNTS,
    OfTable(),
    formula="TP / (TP + FP) - FN / (TN + FN)",
    undefined="only one predicted class",
    low=-1.0,
    listed=False,
)
def markedness(c: Counts) -> Floats:
    """How much more often a flagged row is positive than one that is not flagged; 0 is guessing."""
    return divide(*precision(c)) - divide(*false_omission_rate(c))


@metric(
    "g_mean",
    "G-mean",
    Basis.COUNTS,
    OfTable(hangs_on_one_cell=True),
    aliases=("gmean", "geometric_mean"),
    formula="√(TP / (TP + FN) × TN / (TN + FP))",
    undefined=ONE_CLASS,
    listed=False,
)
def g_mean(c: Counts) -> Floats:
    """The geometric mean of recall and specificity, which is high only when both classes are served well."""
    return np.asarray(np.sqrt(divide(*recall(c)) * divide(*specificity(c))))


@metric(
    "lr_positive",
    "LR+",
    Basis.COUNTS,
    OfTable(can_be_infinite=True, hangs_on_one_cell=True),
    aliases=("lr+",),
    formula="(TP / (TP + FN)) / (FP / (FP + TN))",
    undefined="only one actual class, or nothing was predicted positive",
    infinite="infinite: no false positives",
    high=inf,
)
def lr_positive(c: Counts) -> Floats:
    """The factor by which a positive prediction multiplies the odds of being positive."""
    return divide(divide(*recall(c)), divide(*fpr(c)))


@metric(
    "lr_negative",
    "LR-",
    Basis.COUNTS,
    OfTable(can_be_infinite=True, hangs_on_one_cell=True),
    aliases=("lr-",),
    formula="(FN / (FN + TP)) / (TN / (TN + FP))",
    undefined="only one actual class, or nothing was predicted negative",
    infinite="infinite: no true negatives",
    high=inf,
    better="lower",
)
def lr_negative(c: Counts) -> Floats:
    """The factor by which a negative prediction multiplies the odds of being positive."""
    return divide(divide(*fnr(c)), divide(*specificity(c)))


@metric(
    "odds_ratio",
    "Odds ratio",
    Basis.COUNTS,
    OfTable(can_be_infinite=True, hangs_on_one_cell=True),
    aliases=("dor",),
    formula="(TP × TN) / (FP × FN)",
    undefined="only one actual or predicted class",
    infinite="infinite: no false positives or no false negatives",
    high=inf,
)
def odds_ratio(c: Counts) -> Floats:
    """The odds that a positive is flagged, against the odds that a negative is."""
    return divide(c.tp * c.tn, c.fp * c.fn)


@proportion(
    "prevalence", "Prevalence", formula="(TP + FN) / (TP + FP + FN + TN)", undefined="no rows", better=None
)
def prevalence(c: Counts) -> Ratio:
    """The share of rows that really is positive."""
    return Ratio(c.support, c.total)


@proportion(
    "predicted_rate",
    "Predicted rate",
    formula="(TP + FP) / (TP + FP + FN + TN)",
    undefined="no rows",
    better=None,
)
def predicted_rate(c: Counts) -> Ratio:
    """The share of rows that is predicted positive, and so must be acted on."""
    return Ratio(c.predicted, c.total)


@metric(
    "lift",
    "Lift",
    Basis.COUNTS,
    OfTable(hangs_on_one_cell=True),
    formula="(TP / (TP + FP)) / ((TP + FN) / (TP + FP + FN + TN))",
    undefined="no actual positives, or nothing was predicted positive",
    high=inf,
)
def lift(c: Counts) -> Floats:
    """How many times richer in positives the flagged rows are than all rows."""
    return divide(divide(*precision(c)), divide(*prevalence(c)))


for _name, _title, _better in (
    ("tp", "True positives", True),
    ("fp", "False positives", False),
    ("fn", "False negatives", False),
    ("tn", "True negatives", True),
):
    register(
        Metric(
            _name,
            _title,
            f"The number of {_title.lower()}, or their summed weight.",
            Basis.COUNTS,
            NoInterval("a count describes only these rows"),
            attrgetter(_name),
            formula=_name.upper(),
            undefined="no rows",
            high=inf,
            better="higher" if _better else "lower",
            is_count=True,
            listed=False,
        )
    )


def at_prevalence(share: float) -> list[Metric]:
    """Precision and NPV where `share` of the rows are positive, if recall and specificity stay."""

    def restated(name: str, title: str, ratio: Callable[[Counts], Ratio], formula: str) -> Metric:
        def compute(c: Counts) -> Floats:
            tp, fn = (share * divide(*rate(c)) for rate in (recall, fnr))
            fp, tn = ((1 - share) * divide(*rate(c)) for rate in (fpr, specificity))
            return divide(*ratio(Counts(tp, fp, fn, tn)))

        return Metric(
            f"{name}_at_prevalence",
            f"{title} at {100 * share:g}%",
            f"{title} in a population where {100 * share:g}% are positive.",
            Basis.COUNTS,
            OfTable(hangs_on_one_cell=True),
            compute,
            formula=formula,
            undefined="only one actual or predicted class",
        )

    found, missed = f"{share:g} × recall", f"{share:g} × fnr"
    cleared, alarmed = f"{1 - share:g} × specificity", f"{1 - share:g} × fpr"
    return [
        restated("precision", "Precision", precision, f"{found} / ({found} + {alarmed})"),
        restated("npv", "NPV", npv, f"{cleared} / ({cleared} + {missed})"),
    ]


def net_benefit(c: Counts, threshold: Floats) -> Floats:
    """True positives a row, less false ones at the exchange rate that acting at `threshold` implies."""
    return divide(c.tp - c.fp * divide(threshold, 1 - threshold), c.total)
