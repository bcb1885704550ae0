"""The interval of any measure: which method it gets, and the methods that need more than a share."""

import math
from dataclasses import replace

import numpy as np

from fourfold.base.arrays import divide
from fourfold.inference.average_bias import allowance, real_share
from fourfold.inference.binomial import critical, wilson
from fourfold.inference.delong import auc_interval
from fourfold.inference.found_thresholds import point_interval
from fourfold.inference.influence import influence_of
from fourfold.inference.rare_classes import why_too_rare
from fourfold.inference.resampling import IMAGINED_ROWS, Resamples, percentiles, resampled_class, resamples
from fourfold.inference.settings import UNMEASURABLE, Interval, Intervals, Settings, why_no_interval
from fourfold.inference.shares import TP, as_share, class_shares, hit_shares, no_intervals
from fourfold.inference.trainings import mean_interval
from fourfold.measures.estimators import (
    AtThreshold,
    Fit,
    Mean,
    NoInterval,
    OfBalancedRanks,
    OfRanks,
    OfTable,
    PairShare,
    RowShare,
    Share,
)
from fourfold.measures.names import Measure
from fourfold.measures.registry import Metric
from fourfold.measures.values import class_of, estimator_of, mass_for, scores_for, value_of, why_undefined
from fourfold.tally.decisions import SingleLabels
from fourfold.tally.sample import Sample
from fourfold.tally.scores import ClassScores, Scores
from fourfold.tally.summary import ScoreSummary

# Wilson's interval over so wide a range is the score interval of a mean that has no upper limit.
NO_CEILING = 1e9
# Set by simulation: how much of the worst row's effect an unseen bad row typically has.
WORST_ROW_SHARE = 0.6
ASTRAY = "the bounds that its method gives leave out the value"

# Where classes are pooled, a sample may lack the imagined rows of about this many, however many there are.
CLASSES_WITH_UNSEEN_ROWS = 4


def interval(measure: Measure, sample: Sample, settings: Settings, value: float | None = None) -> Interval:
    """Passing the measure's `value` saves computing it again."""
    trainings = sample.mass.trainings
    if reason := why_no_interval((sample.by_run[0] if trainings else sample).mass, settings):
        return Interval(reason=reason)
    value = float(value_of(measure, sample)) if value is None else value
    if math.isnan(value):
        return Interval(reason=why_undefined(measure, sample, value))
    if trainings:
        found = mean_interval(measure, sample, settings, value, interval)
    else:
        found = _unclipped(measure, sample, settings, value)
    if found.reason:
        return found
    low, high = max(found.low, measure.metric.low), min(found.high, measure.metric.high)
    if not low < high or math.isclose(low, high, rel_tol=1e-13):
        return Interval(reason="it is infinite" if math.isinf(value) else UNMEASURABLE)
    if not holds(low, high, value):
        return Interval(reason=ASTRAY)
    return Interval(min(low, value), max(high, value), found.method)


def holds(low: float, high: float, value: float) -> bool:
    """Whether bounds contain the value but for rounding. If not, their method does not suit the metric."""
    return low <= value <= high or min(abs(value - low), abs(value - high)) < 1e-6 * min(high - low, 1)


def class_intervals(metric: Metric, sample: Sample, settings: Settings) -> Intervals:
    """The interval of a share, such as recall or F1, for every class."""
    decisions = sample.decisions
    assert isinstance(metric.estimator, Share) and decisions is not None
    if reason := why_no_interval(sample.mass, settings):
        return no_intervals(len(decisions.chosen), reason)
    return class_shares(metric.estimator, decisions).intervals(settings)


def _unclipped(measure: Measure, sample: Sample, settings: Settings, value: float) -> Interval:
    (measure, kind), decisions = estimator_of(measure, sample), sample.decisions
    if reason := why_too_rare(measure, kind, sample):
        return Interval(reason=reason)
    if isinstance(decisions, SingleLabels) and measure.metric.is_of_decisions:
        sample = Sample(decisions.merged.mass, decisions.merged, sample.positive)
    match kind:
        case NoInterval(reason):
            return Interval(reason=reason)
        case Share():
            return _one_of(class_intervals(measure.metric, sample, settings), class_of(measure, sample) or 0)
        case RowShare():
            hits = as_share(measure, kind, sample)[1] == TP
            return _one_of(hit_shares(hits, mass_for(measure, sample)).intervals(settings), 0)
        case OfTable():
            return _by_resampling(measure, kind, sample, settings, value)
        case PairShare():
            scores = scores_for(measure, sample)
            assert isinstance(scores, Scores)
            low, high, method, _ = auc_interval(scores, kind.to_share(value), settings)
            return Interval(kind.to_value(low), kind.to_value(high), method)
        case AtThreshold():
            return point_interval(measure, sample, settings, value)
        case Mean() | OfRanks() | OfBalancedRanks() | Fit():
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
    kind = metric.estimator
    of_many = isinstance(cells, ClassScores) and not measure.average and len(cells.classes) > 2
    of_many |= isinstance(cells, ScoreSummary)
    if isinstance(kind, Mean) and kind.high_of_two_classes and not of_many:
        metric = replace(metric, high=kind.high_of_two_classes)
    spread = sample.mass.variance(influence.cells)
    z = float(critical(settings.level, sample.mass.freedom))
    if math.isinf(metric.low) and math.isinf(metric.high):
        # The last factor does the work of Student's t, for a class of few rows.
        reach = z * spread**0.5 * (1 + 1 / influence.rows)
        return Interval(value - reach, value + reach, influence.method)
    # An imagined badly predicted row keeps rows that all agree from seeming certain.
    step = influence.stride / influence.rows
    if isinstance(kind, Fit) and kind.is_a_distance:
        reach = z * math.hypot(spread**0.5, z * step)
        return Interval(value - reach - influence.excess, value + reach, influence.method)
    # A value with only a ceiling is a loss upside down.
    if is_mirrored := math.isinf(metric.low):
        value, metric = -value, replace(metric, low=-metric.high, high=math.inf)
    trials = (_one_trial_variance(value, metric) + IMAGINED_ROWS * step * _span(metric)) / (
        spread + IMAGINED_ROWS * step**2
    )
    low, high = _around(value, metric, trials, z)
    if is_mirrored:
        return Interval(-high, -low, influence.method)
    if pull := z**2 * WORST_ROW_SHARE * influence.worst_row / 2:
        # This is the score interval of a count of bad rows, which a sample often holds none of.
        low = min(low, value - pull - math.hypot(pull, z * spread**0.5))
    return Interval(low - influence.excess, high, influence.method)


def _by_resampling(
    measure: Measure, kind: OfTable, sample: Sample, settings: Settings, value: float
) -> Interval:
    assert sample.decisions is not None
    metric, drawn = (
        measure.metric,
        resamples([sample.decisions], settings.seed, resampled_class(measure, sample)),
    )
    below, above, reason = allowance(measure, kind, sample.decisions.table, drawn)
    if reason:
        return Interval(reason=reason)
    # Draws of G clusters scatter less than fresh samples do, by (G - 1) / (G + 1) in variance.
    z = float(critical(settings.level, drawn.freedom)) * (1 + 2 / drawn.freedom) ** 0.5
    classes, is_binary = len(drawn.classes), len(drawn.rows) == 2
    if metric.needs_order and not is_binary:
        # One error across the scale outweighs many between neighbours, and a sample often holds none.
        tables = drawn.leaning(IMAGINED_ROWS / 2)
    elif kind.hangs_on_one_cell and is_binary and drawn.has_a_sparse_cell:
        # Such a cell may be far rarer than draws with half a row more would ever make it.
        tables = drawn.leaning(IMAGINED_ROWS)
    elif (classes <= 2 and not (below or above)) or (measure.average == "micro" and not metric.is_bounded):
        # Pooled counts are one table of two classes, and get its imagined rows.
        tables = drawn.padded(IMAGINED_ROWS * 2 / max(classes, 2))
    else:
        low, high = _of_many_classes(measure, kind, drawn, z, value)
        return Interval(low - below, high + above, "resampled")
    bounds = np.array([percentiles(drawn.values(measure, table), z) for table in tables])
    if np.isnan(bounds).any():
        return Interval()
    # The imagined rows speak for an empty cell in every draw, but the cell may truly be empty.
    low, high = min(float(bounds.min()), value), max(float(bounds.max()), value)
    return Interval(low - below, high + above, "resampled")


def _of_many_classes(
    measure: Measure, kind: OfTable, drawn: Resamples, z: float, value: float
) -> tuple[float, float]:
    """The imagined rows would outvote the real ones, so the draws give only the width."""
    metric, real = measure.metric, real_share(measure, kind, drawn)
    values = drawn.values(measure, drawn.padded(IMAGINED_ROWS)[0])
    low, middle, high = percentiles(values, z)
    if math.isnan(middle) or not metric.is_bounded:
        return value + (low - middle) / real**0.5, value + (high - middle) / real**0.5
    trials = float(divide(_one_trial_variance(float(np.nanmean(values)), metric), np.nanvar(values)))
    lowest, highest = _around(value, metric, trials * real, z)
    if not drawn.is_an_audit:
        return lowest, highest
    # In an audit every class may lack its heavy mistakes, and the imagined ones are all that shows it.
    if not kind.weighs_classes_alike and (classes := len(drawn.classes)) > CLASSES_WITH_UNSEEN_ROWS:
        few = drawn.padded(IMAGINED_ROWS * CLASSES_WITH_UNSEEN_ROWS / classes)[0]
        low, _, high = percentiles(drawn.values(measure, few), z)
    return min(low, lowest), max(high, highest)
