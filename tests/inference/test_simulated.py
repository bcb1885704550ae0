"""A slice of `python -m simulations`. The limits leave room for the noise of so few repeats."""

from dataclasses import replace
from functools import partial

import pytest

from fourfold.measures.estimators import NoInterval, PairShare, Share
from fourfold.measures.names import parse_measure
from fourfold.measures.own import is_own
from fourfold.measures.registry import FAMILIES, METRICS
from simulations import false_alarms, folds, registry, runs, thresholds, trainings
from simulations.populations import Population, measures_named

LEAST = 0.87
CASES = {
    "balanced": (Population(), 200, 200),
    "30 rows": (Population(), 30, 150),
    "5% positive": (Population(balanced=False), 400, 150),
    "weights": (Population(design="weights"), 200, 150),
    "clusters": (Population(design="one-class clusters"), 200, 150),
    "4 classes": (Population(4, balanced=False), 200, 100),
    "label sets": (registry.LABEL_SETS, 200, 100),
}


@pytest.mark.parametrize("case", CASES)
def test_every_metric_gets_intervals_that_cover(case):
    assert registry.shortfalls(*CASES[case], LEAST) == {}


def test_no_entry_or_family_goes_unchecked():
    checked = {
        each.metric for population, *_ in CASES.values() for each in registry.every_measure(population)
    }
    entries = [*METRICS.values(), *(parse_measure(family.example).metric for family in FAMILIES)]
    unchecked = [each for each in entries if each not in checked and not is_own(each)]
    assert [each.name for each in unchecked if not isinstance(each.estimator, NoInterval)] == []


@pytest.mark.parametrize(
    ("metric", "kind"),
    [
        (METRICS["average_precision"], PairShare()),
        (METRICS["youden"], METRICS["recall"].estimator),
        (METRICS["f1"], Share(METRICS["jaccard"].ratio)),
    ],
    ids=["ranks as pairs", "a difference as a share", "F1 as Jaccard"],
)
def test_the_check_fails_for_an_entry_of_the_wrong_kind(metric, kind):
    case = registry.OVERCONFIDENT, 1000, 100, LEAST
    assert not registry.shortfalls(*case, [metric])
    assert list(registry.shortfalls(*case, [replace(metric, estimator=kind)])) == [metric.name]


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
    alarms = false_alarms.paired_alarms(Population(), 200, 150, registry.every_measure(Population()))
    assert alarms.mean() <= 0.055 and alarms.max() <= 0.1


def test_one_regression_among_40_classes_is_flagged_and_usually_alone():
    (found, others), *_ = false_alarms.class_flags(40, 100, 0.35, 15)
    assert found >= 0.9 and others <= 0.2


def test_equal_slices_are_rarely_flagged():
    assert false_alarms.slice_alarms(Population(), 200, 100).max() <= 0.05


def test_equal_slices_are_rarely_flagged_under_any_metric():
    measures = registry.every_measure(registry.OVERCONFIDENT)
    alarms = false_alarms.slice_alarms(registry.OVERCONFIDENT, 12, 40, measures, rows=600)
    assert alarms.mean() <= 0.04 and alarms.max() <= 0.15


def test_a_slice_is_not_flagged_for_its_share_of_positives():
    assert false_alarms.mixed_slice_alarms(40, measures_named("youden", "odds_ratio", "ks")).max() <= 0.1


@pytest.mark.parametrize(
    ("draw", "gain"),
    [
        (partial(runs.seeded_runs, runs=5, scatter="in both methods"), 0.8),
        (partial(folds.cross_validated, folds=5, learner="1 neighbour"), 1.3),
    ],
    ids=["runs", "folds"],
)
def test_equal_methods_are_rarely_told_apart_and_a_better_one_mostly(draw, gain):
    def rate(gain, repeats):
        found = [
            trainings.findings(each, ["roc_auc"], gain) for each in trainings.comparisons(draw, gain, repeats)
        ]
        return found.count([True]) / repeats

    assert rate(0, 100) <= 0.09 and rate(gain, 20) >= 0.8
