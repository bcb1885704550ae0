"""Curves over a score table, as named columns of equal length."""

import numpy as np

from fourfold.base.arrays import Array, Floats, Ints, divide, sum_by
from fourfold.measures import binary
from fourfold.measures.names import Measure
from fourfold.measures.registry import Basis
from fourfold.measures.values import table_value
from fourfold.tally.decisions import ClassTable, Counts
from fourfold.tally.scores import Scores, ScoreTable


def across(measure: Measure, counts: Counts, positive: int = 1) -> Floats:
    """A measure of the confusion table at each threshold. `positive` is that class's place in the labels."""
    if measure.metric.basis is Basis.COUNTS and not measure.average and measure.label in (None, positive):
        return measure.metric.compute(counts.as_floats())
    label = None if measure.label is None else int(measure.label == positive)
    return table_value(Measure(measure.metric, measure.average, label), ClassTable.of_two_classes(counts), 1)


def roc(table: ScoreTable) -> dict[str, Floats]:
    """Starts at (0, 0), where the threshold is above every score."""
    counts = table.counts
    rates = {"fpr": divide(*binary.fpr(counts)), "recall": divide(*binary.recall(counts))}
    return {"threshold": np.append(np.inf, table.score)} | {
        name: np.append(0, rate) for name, rate in rates.items()
    }


def precision_recall(table: ScoreTable) -> dict[str, Floats]:
    counts = table.counts
    return {
        "threshold": table.score,
        "recall": divide(*binary.recall(counts)),
        "precision": divide(*binary.precision(counts)),
    }


def gain(table: ScoreTable) -> dict[str, Floats]:
    """The share of the positives that is found by reading the top share of the rows."""
    counts = table.counts
    return {
        "threshold": table.score,
        "predicted_rate": divide(*binary.predicted_rate(counts)),
        "gain": divide(*binary.recall(counts)),
        "lift": binary.lift(counts),
    }


def decision(table: ScoreTable, thresholds: Floats) -> dict[str, Floats]:
    """Net benefit of acting on the score, and on every row. Acting on none gives 0."""
    everything = table.counts_at(np.full(len(thresholds), -np.inf))
    return {
        "threshold": thresholds,
        "net_benefit": binary.net_benefit(table.counts_at(thresholds), thresholds),
        "treat_all": binary.net_benefit(everything, thresholds),
    }


def reliability(scores: Scores, bins: Ints, size: int) -> dict[str, Array]:
    """For each bin, its rows, mean probability and observed share of positives."""
    weight = scores.mass.weight
    mass = sum_by(bins, weight, size)
    return {
        "rows": sum_by(bins, scores.mass.n, size),
        "mean_score": divide(sum_by(bins, weight * scores.score, size), mass),
        "observed": divide(sum_by(bins, weight * scores.positive, size), mass),
    }
