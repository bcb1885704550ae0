"""A slice of `python -m simulations`. The limits leave room for the noise of so few repeats."""

import pytest

from simulations import coverage, false_alarms, thresholds
from simulations.populations import Population


@pytest.mark.parametrize(
    ("population", "rows"),
    [
        (Population(), 30),
        (Population(balanced=False), 200),
        (Population(design="weights"), 200),
        (Population(design="one-class clusters"), 200),
        (Population(10), 200),
    ],
)
def test_intervals_cover_about_95_percent(population, rows):
    measures = coverage.measures_for(population)
    shares = coverage.coverage(population, rows, 150, measures, population.truths(measures, 100_000))
    assert shares.min() >= 0.88 and 0.92 <= shares.mean() <= 0.98


def test_a_certified_precision_holds_where_the_naive_one_does_not_and_keeps_most_recall():
    shape = thresholds.shapes(0.2)[0]
    (held, recall), _, (naive_held, _) = thresholds.outcomes(shape, 2000, 0.2, "plain", 300)
    assert held >= 0.93 and naive_held < 0.6
    assert recall > 0.9 * thresholds.oracle_recall(shape, 0.2)


def test_the_search_among_thresholds_is_allowed_for():
    (held, _), (pointwise_held, _), _ = thresholds.outcomes(
        thresholds.shapes(0.2)[-1], 2000, 0.2, "plain", 300
    )
    assert held >= 0.95 and pointwise_held < 0.9


def test_equal_models_rarely_differ():
    assert false_alarms.paired_alarms(Population(), 200, 150).mean() <= 0.06


def test_one_regression_among_40_classes_is_flagged_and_usually_alone():
    (found, others), *_ = false_alarms.class_flags(40, 100, 0.35, 15)
    assert found >= 0.9 and others <= 0.2


def test_equal_slices_are_rarely_flagged():
    assert false_alarms.slice_alarms(Population(), 200, 100).max() <= 0.05
