"""The interval of any measure: which method it gets, and the methods that need more than a share."""

import math
from dataclasses import replace
from statistics import NormalDist

import numpy as np

from fourfold.base.arrays import Flags, Floats, divide
from fourfold.inference.binomial import critical, wilson
from fourfold.inference.delong import auc_interval
from fourfold.inference.design import freedom, variance, why_no_interval
from fourfold.inference.influence import influence_of, is_a_mean_over_label_sets
from fourfold.inference.resampling import Resamples, resamples
from fourfold.inference.settings import Interval, Intervals, Settings
from fourfold.inference.shares import class_flags, class_shares, hit_shares, no_intervals, ratio_of
from fourfold.measures.names import Measure
from fourfold.measures.registry import METRICS, Basis, Metric
from fourfold.measures.values import cell_losses, class_of, scores_for, table_value, value_of, why_undefined
from fourfold.tally.decisions import Decisions
from fourfold.tally.sample import Sample
from fourfold.tally.scores import ClassScores, Scores

# Jeffreys' prior: half a right row and half a wrong one in each class.
IMAGINED_ROWS = 0.5
# Wilson's interval over so wide a range is the score interval of a mean that has no upper limit.
NO_CEILING = 1e9
COUNTED = "a count describes only these rows"
UNMEASURABLE = "these rows cannot show how uncertain it is"


def interval(measure: Measure, sample: Sample, settings: Settings, value: float | None = None) -> Interval:
    """Passing the measure's `value` saves computing it again."""
    if reason := why_no_interval(sample.mass, settings):
        return Interval(reason=reason)
    value = float(value_of(measure, sample)) if value is None else value
    if math.isnan(value):
        return Interval(reason=why_undefined(measure, sample, value))
    if measure.metric.interval == "none":
        return Interval(reason=COUNTED)
    low, high, method, _ = _unclipped(simplest_form(measure, sample), sample, settings, value)
    low, high = max(low, measure.metric.low), min(high, measure.metric.high)
    if not low < high:
        return Interval(reason="it is infinite" if math.isinf(value) else UNMEASURABLE)
    return Interval(min(low, value), max(high, value), method)


def class_intervals(metric: Metric, sample: Sample, settings: Settings) -> Intervals:
    """The interval of a proportion or F1 for every class."""
    ratio, decisions = ratio_of(metric), sample.decisions
    assert ratio is not None and decisions is not None
    if reason := why_no_interval(sample.mass, settings):
        return no_intervals(len(decisions.chosen), reason)
    return class_shares(ratio, decisions).intervals(settings, metric)


def simplest_form(measure: Measure, sample: Sample) -> Measure:
    """Averages that are accuracy by another name must get its interval and its test."""
    is_accuracy = measure.name in ("micro_precision", "micro_recall", "micro_f1", "weighted_recall")
    if is_accuracy and isinstance(sample.decisions, Decisions) and sample.decisions.chosen.all():
        return Measure(METRICS["accuracy"])
    return measure


def row_hits(measure: Measure, sample: Sample) -> Flags | None:
    """Where the measure is a share of all the rows, as accuracy is: whether each cell counts towards it."""
    metric = measure.metric
    if (
        metric.interval != "wilson"
        or metric.basis is Basis.COUNTS
        or is_a_mean_over_label_sets(measure, sample)
    ):
        return None
    if metric.basis is Basis.LOSS:
        cells = scores_for(measure, sample)
        assert cells is not None
        return cell_losses(metric, cells) > 0
    decisions = sample.decisions
    assert decisions is not None
    right = decisions.right if measure.label is None else np.equal(*class_flags(decisions, measure.label))
    return np.asarray(right if metric.better == "higher" else ~right)


def is_resampled(measure: Measure, sample: Sample) -> bool:
    of_table = measure.metric.basis in (Basis.COUNTS, Basis.TABLE)
    return of_table and not is_a_mean_over_label_sets(measure, sample)


def resampled_class(measure: Measure, sample: Sample) -> int | None:
    """The one class that a measure of the table is about, if it is about one."""
    if measure.average:
        return None
    return class_of(measure, sample) if measure.metric.basis is Basis.COUNTS else measure.label


def weighs_classes_alike(measure: Measure) -> bool:
    return measure.average == "macro" or measure.metric.name == "balanced_accuracy"


def _unclipped(measure: Measure, sample: Sample, settings: Settings, value: float) -> Interval:
    metric, decisions = measure.metric, sample.decisions
    if isinstance(decisions, Decisions) and metric.basis in (Basis.COUNTS, Basis.TABLE):
        sample = Sample(decisions.merged.mass, decisions.merged, sample.positive)
    if (hits := row_hits(measure, sample)) is not None:
        return _one_of(hit_shares(hits, sample.mass).intervals(settings), 0)
    if ratio_of(metric) and not measure.average:
        return _one_of(class_intervals(metric, sample, settings), class_of(measure, sample) or 0)
    if is_resampled(measure, sample):
        return _by_resampling(measure, sample, settings, value)
    cells = scores_for(measure, sample)
    if metric.interval == "delong" and isinstance(cells, Scores):
        return auc_interval(cells, value, settings)
    return _by_influence(measure, sample, settings, value)


def _one_of(intervals: Intervals, index: int) -> Interval:
    return Interval(float(intervals.low[index]), float(intervals.high[index]), intervals.method)


def _span(metric: Metric) -> float:
    return min(metric.high - metric.low, NO_CEILING)


def _around(value: float, metric: Metric, trials: float, z: float) -> tuple[float, float]:
    """Wilson's interval, stretched over the metric's range."""
    span = _span(metric)
    low, high = wilson(min(max((value - metric.low) / span, 0), 1), trials, z)
    return metric.low + span * float(low), metric.low + span * float(high)


def _one_trial_variance(value: float, metric: Metric) -> float:
    return max((value - metric.low) * (_span(metric) - (value - metric.low)), 0)


def _by_influence(measure: Measure, sample: Sample, settings: Settings, value: float) -> Interval:
    if math.isinf(value):
        return Interval()
    metric, influence, cells = measure.metric, influence_of(measure, sample), scores_for(measure, sample)
    if metric.name == "brier" and not (
        isinstance(cells, ClassScores) and not measure.average and len(cells.classes) > 2
    ):
        # Only a sum over three or more classes can pass 1.
        metric = replace(metric, high=1.0)
    spread = variance(influence.cells, sample.mass)
    z = float(critical(settings.level, freedom(sample.mass)))
    if math.isinf(metric.low):
        # The last factor does the work of Student's t, for a class of few rows.
        reach = z * spread**0.5 * (1 + 1 / influence.rows)
        return Interval(value - reach, value + reach, influence.method)
    # An imagined badly predicted row keeps rows that all agree from seeming certain.
    step = influence.stride / influence.rows
    if metric.basis is Basis.CALIBRATION:
        # Unlike a share, a calibration error is no more certain for being near 0.
        reach = z * math.hypot(spread**0.5, z * step)
        return Interval(value - reach - influence.excess, value + reach, influence.method)
    trials = (_one_trial_variance(value, metric) + IMAGINED_ROWS * step * _span(metric)) / (
        spread + IMAGINED_ROWS * step**2
    )
    low, high = _around(value, metric, trials, z)
    return Interval(low - influence.excess, high, influence.method)


def _by_resampling(measure: Measure, sample: Sample, settings: Settings, value: float) -> Interval:
    assert sample.decisions is not None
    metric, label = measure.metric, resampled_class(measure, sample)
    drawn = resamples([sample.decisions], settings.seed, label)
    values = table_value(replace(measure, label=None), drawn.padded(IMAGINED_ROWS)[0], 1)
    values = np.sort(values[~np.isnan(values)])
    if len(values) < drawn.draws / 2:
        return Interval()
    # Draws of G clusters scatter less than fresh samples do, by (G - 1) / (G + 1) in variance.
    z = float(critical(settings.level, drawn.freedom)) * (1 + 2 / drawn.freedom) ** 0.5
    if len(drawn.classes) <= 2 or math.isinf(metric.high):
        outside = int(NormalDist().cdf(-z) * len(values))
        return Interval(float(values[outside]), float(values[-1 - outside]), "resampled")
    # With many classes the imagined rows would outvote the real ones, so the draws give only the width.
    trials = float(divide(_one_trial_variance(float(values.mean()), metric), values.var()))
    real = _real_share(measure, drawn)
    low, high = _around(value, metric, trials * real, z)
    if weighs_classes_alike(measure):
        # A mean of many curved values is biased, as its draws are against it, and that does not average out.
        bias = (float(np.nanmean(table_value(measure, drawn.tables[0], 1))) - value) / real
        low, high = low - max(bias, 0), high - min(bias, 0)
    return Interval(low, high, "resampled")


def _real_share(measure: Measure, drawn: Resamples) -> float:
    """The share of the draws' precision that real rows account for."""
    rows: Floats = drawn.rows[drawn.classes]
    if weighs_classes_alike(measure):
        return float((1 / (rows + 2 * IMAGINED_ROWS + 2)).sum() / (1 / rows).sum())
    return float(rows.sum() / (rows.sum() + 2 * IMAGINED_ROWS * len(rows) + 1))
