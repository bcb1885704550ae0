"""Metrics of how a score orders the rows, whatever the threshold."""

import numpy as np

from fourfold.base.arrays import Array, Floats, divide
from fourfold.measures.binary import NO_POSITIVES, ONE_CLASS
from fourfold.measures.estimators import Influence, Jackknife, OfRanks, PairShare
from fourfold.measures.registry import Basis, Metric, family, metric
from fourfold.tally.scores import Ranking

# Set by simulation, with negatives that weigh 2 to 50 times as much as positives.
UNSEEN_NEGATIVES = 0.15


def _mean_over_positives(r: Ranking, values: Array) -> Floats:
    return divide(np.einsum("...i,...i->...", r.found, values, dtype=np.float64), r.positives)


@metric(
    "roc_auc",
    "ROC AUC",
    Basis.RANKING,
    PairShare(),
    aliases=("auc", "auroc", "c_statistic"),
    formula="(pairs in the right order + tied pairs / 2) / (positives × negatives)",
    undefined=ONE_CLASS,
)
def roc_auc(r: Ranking) -> Floats:
    """The chance that a random positive scores higher than a random negative."""
    outranked_by = (_mean_over_positives(r, r.fp) + _mean_over_positives(r, r.fp_before)) / 2
    return np.asarray(np.clip(1 - divide(outranked_by, r.negatives), 0, 1))


GINI = PairShare(span=2.0)


@metric(
    "gini",
    "Gini",
    Basis.RANKING,
    GINI,
    aliases=("accuracy_ratio", "somers_d"),
    formula="2 × ROC AUC - 1",
    undefined=ONE_CLASS,
    low=-1.0,
    listed=False,
)
def gini(r: Ranking) -> Floats:
    """The ROC AUC as credit scoring gives it, on a scale where 0 is guessing and 1 is perfect."""
    return np.asarray(GINI.to_value(roc_auc(r)))


def _allowance_of_precision(found: Influence, jackknife: Jackknife) -> Influence:
    weight, positives = jackknife.weight, jackknife.rows[0]
    if not positives:
        return found
    # Where negatives were thinned out, one that outranks every positive is easily missed and weighs much.
    positive, negative = divide(jackknife.square.sum(1), weight.sum(1))
    negatives = np.tile(weight[1], (2, 1))
    negatives[1, 0] += UNSEEN_NEGATIVES * np.fmax(negative - positive, 0)
    seen, unseen = average_precision(Ranking.of_steps(np.tile(weight[0], (2, 1)), negatives))
    # The bias fades more slowly than the jackknife assumes, so it is allowed for twice.
    excess = 2 * max(jackknife.bias, 0) + float(seen - unseen)
    # A positive at a random rank has the prevalence as its precision.
    return found._replace(rows=positives, excess=excess, stride=max(weight[1].sum() / weight.sum(), 0.25))


@metric(
    "average_precision",
    "Average precision",
    Basis.RANKING,
    OfRanks(_allowance_of_precision),
    aliases=("ap", "pr_auc", "auprc"),
    formula="Σ precision × gain in recall, over the thresholds",
    undefined=NO_POSITIVES,
)
def average_precision(r: Ranking) -> Floats:
    """The precision at each positive's own score, averaged: the area under the precision-recall steps."""
    flagged = np.add(r.tp, r.fp, dtype=np.float64)
    precision = np.divide(r.tp, flagged, out=flagged, where=flagged != 0)
    return np.asarray(np.minimum(_mean_over_positives(r, precision), 1))


def _rates(r: Ranking) -> tuple[Floats, Floats, Floats, Floats]:
    """Recall before and after each step, then the false positive rate before and after it."""
    positives, negatives = np.asarray(r.positives)[..., None], np.asarray(r.negatives)[..., None]
    recalls = divide(r.tp - r.found, positives), divide(r.tp, positives)
    return *recalls, divide(r.fp_before, negatives), divide(r.fp, negatives)


def _allowance_of_widest_gap(found: Influence, jackknife: Jackknife) -> Influence:
    """The largest of many noisy gaps overstates the true one."""
    if not found.rows:
        return found
    excess = ((1 - found.value) * sum(1 / rows for rows in jackknife.rows)) ** 0.5 / 2
    return found._replace(excess=excess, stride=1.0)


@metric(
    "ks",
    "KS",
    Basis.RANKING,
    OfRanks(_allowance_of_widest_gap),
    formula="the largest |recall - false positive rate|",
    undefined=ONE_CLASS,
)
def ks(r: Ranking) -> Floats:
    """The Kolmogorov-Smirnov distance: the widest gap between the two classes' score distributions."""
    recall_before, recall, fpr_before, fpr = _rates(r)
    widest = np.maximum(recall - fpr, fpr_before - recall_before).max(-1, initial=0)
    return np.where((r.positives > 0) & (r.negatives > 0), widest, np.nan)


def area_up_to_fpr(r: Ranking, limit: float) -> Floats:
    """The area under the ROC curve left of a false positive rate."""
    *_, start, stop = _rates(r)
    # Within a tie the curve is a straight line, of which this share lies left of the limit.
    inside = np.where(stop <= limit, 1, np.where(start >= limit, 0, divide(limit - start, stop - start)))
    return _mean_over_positives(r, inside * (limit - start - inside * (stop - start) / 2))


def area_from_recall(r: Ranking, limit: float) -> Floats:
    """The area right of the ROC curve above a recall."""
    before, after, start, stop = _rates(r)
    inside = np.where(before >= limit, 1, np.where(after <= limit, 0, divide(after - limit, after - before)))
    return _mean_over_positives(r, inside * (1 - stop + inside * (stop - start) / 2))


def partial_auc(limit: float, *, of_recall: bool = False, standardized: bool = True) -> Metric:
    width = 1 - limit if of_recall else limit
    by_chance = width**2 / 2

    def standardize(area: Floats) -> Floats:
        return (1 + (area - by_chance) / (width - by_chance)) / 2 if standardized else area

    def compute(r: Ranking) -> Floats:
        return standardize((area_from_recall if of_recall else area_up_to_fpr)(r, limit))

    def allowance(found: Influence, jackknife: Jackknife) -> Influence:
        """Only the rows of one class in or near the region count, and a few of them seldom hold its worst."""
        rows = max(width**0.5 * jackknife.rows[not of_recall], 1)
        # One more of them, ranked worst of all, takes the place of the region's best.
        side, weight = int(not of_recall), np.tile(jackknife.weight, (2, 1, 1))
        weight[1, side, -1 if of_recall else 0] += divide(jackknife.square[side].sum(), weight[0, side].sum())
        seen, spoilt = compute(Ranking.of_steps(weight[:, 0], weight[:, 1]))
        excess = 2 * max(jackknife.bias, 0)
        return found._replace(rows=min(found.rows, rows), excess=excess, worst_row=float(seen - spoilt))

    region = f"recall is at least {limit:g}" if of_recall else f"the false positive rate is at most {limit:g}"
    scale = ", rescaled so that 0.5 is guessing and 1 is perfect" if standardized else ""
    return Metric(
        f"{'' if standardized else 'raw_'}partial_auc_{'recall_' if of_recall else ''}{limit:g}",
        f"Partial AUC, {'recall ≥' if of_recall else 'FPR ≤'} {limit:g}",
        f"The area under the ROC curve where {region}{scale}.",
        Basis.RANKING,
        OfRanks(allowance),
        compute,
        formula="(1 + (area - area by chance) / (full area - area by chance)) / 2"
        if standardized
        else "area",
        undefined=ONE_CLASS,
        low=float(standardize(np.zeros(()))),
        high=1.0 if standardized else width,
    )


@family("partial_auc_{}", example="partial_auc_0.1")
def _up_to_fpr(limit: float) -> Metric | None:
    return partial_auc(limit) if 0 < limit <= 1 else None


@family("partial_auc_recall_{}", example="partial_auc_recall_0.9")
def _from_recall(limit: float) -> Metric | None:
    return partial_auc(limit, of_recall=True) if limit < 1 else None
