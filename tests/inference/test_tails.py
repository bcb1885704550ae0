"""Rare classes, far errors and nearly empty cells: what a sample seldom holds must not seem impossible."""

import math

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score, roc_auc_score

import fourfold as ff
from fourfold.inference.groups import group_tests
from fourfold.inference.intervals import interval
from fourfold.inference.paired import difference
from fourfold.inference.settings import Settings
from fourfold.measures.names import parse_measure
from simulations import tails
from simulations.confusions import diagnostic, grades, many_classes
from simulations.false_alarms import paired_alarms
from simulations.populations import Population, labelled, mass_of
from simulations.tails import Case

OF_CLASSES = ["macro_precision", "balanced_accuracy"]
RATIOS = ["lr_positive", "lr_negative", "odds_ratio"]
ONE_ROW = "too many rare classes: 30 of 32 rest on a single row"


def rows_of(table):
    """The actual and predicted classes of a confusion table."""
    return np.divmod(np.repeat(np.arange(np.size(table)), np.ravel(table)), len(table))


@pytest.mark.parametrize(
    ("case", "names", "repeats"),
    [
        (Case(tails.ZIPF, 2500), OF_CLASSES, 30),
        (Case(many_classes(40, pull=0), 500, many_classes(40, pull=2)), ["macro_precision"], 40),
        (Case(tails.FAR_ERRORS, 200), ["quadratic_kappa"], 150),
        (Case(tails.FAR_ERRORS, 200, grades([1] * 5, 0.15, 0)), ["quadratic_kappa"], 100),
        (Case(tails.SPECIFIC, 100), RATIOS, 150),
        (Case(diagnostic(0.5, 0.99, 0.99), 60), RATIOS, 150),
        (Case(tails.TOO_SURE, 200), ["partial_auc_0.1", "partial_auc_recall_0.9"], 150),
    ],
    ids=["Zipf", "two biases", "far errors", "far errors of one", "no FP", "no errors", "partial AUC"],
)
def test_intervals_are_given_and_cover(case, names, repeats):
    held, given = tails.outcomes(case, names, repeats)
    assert given.min() >= 0.95 and (held / given).min() >= 0.9


def test_a_zipf_population_has_the_values_of_its_table():
    chances = tails.ZIPF.chances
    true = tails.ZIPF.truth(list(map(parse_measure, OF_CLASSES)))(1)
    assert true == pytest.approx([(chances.diagonal() / chances.sum(axis)).mean() for axis in (0, 1)])


def test_an_average_over_150_zipf_classes_is_still_narrow_enough_to_use():
    (sample,) = tails.ZIPF.draw(np.random.default_rng(0), 10_000)
    for name in OF_CLASSES:
        found = interval(parse_measure(name), sample, Settings())
        assert found.high - found.low < 0.08


@pytest.mark.parametrize("name", [*OF_CLASSES, "macro_f1", "macro_recall"])
def test_classes_of_one_row_leave_an_average_without_an_interval_or_a_test(name):
    actual = np.append(np.arange(100) % 2, np.arange(2, 32))
    old, new = (np.where(np.arange(130) % step, actual, 0) for step in (3, 7))
    found = ff.evaluate(actual=actual, predicted=old)[name]
    assert (found.reason, math.isnan(found.low), found.value > 0) == (ONE_ROW, True, True)
    models = [labelled(actual, each, mass_of(130), 32) for each in (old, new)]
    test = difference(parse_measure(name), *models, Settings())
    assert test.reason == ONE_ROW and math.isnan(test.p)


@pytest.mark.parametrize("name", ["accuracy", "mcc", "weighted_f1"])
def test_they_leave_a_metric_that_counts_rows_its_interval(name):
    actual = np.append(np.arange(100) % 2, np.arange(2, 32))
    found = ff.evaluate(actual=actual, predicted=np.where(np.arange(130) % 3, actual, 0))[name]
    assert found.low < found.value < found.high


def test_only_the_slice_whose_classes_have_one_row_goes_untested():
    groups = np.repeat([0, 1, 2], [30, 300, 300])
    actual = np.arange(630) % 30
    sample = labelled(actual, np.where(np.arange(630) % 7, actual, 0), mass_of(630), 30)
    tests = group_tests(parse_measure("macro_f1"), sample, groups, 3, Settings())
    assert list(tests.reasons) == ["too many rare classes: 30 of 30 rest on a single row", None, None]


def test_a_class_that_is_only_predicted_may_truly_be_found():
    actual, predicted = rows_of([[200, 0, 1], [0, 200, 0], [0, 0, 0]])
    found = ff.evaluate(actual=actual, predicted=predicted)["macro_recall"]
    assert found.value == pytest.approx((200 / 201 + 1 + 0) / 3)
    assert found.high >= (200 / 201 + 1 + 1) / 3


def test_quadratic_kappa_allows_for_far_errors_that_the_sample_lacks():
    table = 36 * np.eye(5, dtype=int) + 2 * np.eye(5, k=1, dtype=int) + 2 * np.eye(5, k=-1, dtype=int)
    actual, predicted = rows_of(table)
    found = ff.evaluate(actual=actual, predicted=predicted)["quadratic_kappa"]
    assert found.low < cohen_kappa_score([*actual, 0], [*predicted, 4], weights="quadratic") < found.value


def test_partial_auc_allows_for_a_positive_that_ranks_last():
    actual = np.repeat([0, 1], [150, 50])
    score = np.arange(1, 201) / 201
    found = ff.evaluate(actual=actual, score=score)["partial_auc_recall_0.9"]
    # The region of high recall is that of few false positives with the classes swapped.
    assert found.low < roc_auc_score([*(1 - actual), 0], [*-score, 0], max_fpr=0.1) < found.value


def test_one_false_positive_leaves_room_for_a_far_higher_likelihood_ratio():
    actual, predicted = rows_of([[99, 1], [20, 80]])
    found = ff.evaluate(actual=actual, predicted=predicted)["lr_positive"]
    # A rate of 0.05% gives 100 negatives a false positive about one time in 20.
    assert found.value == pytest.approx(80) and found.high > 0.8 / 0.0005


def test_equal_ratios_differ_about_as_often_as_the_level_says():
    alarms = paired_alarms(Population(), 200, 400, list(map(parse_measure, RATIOS)))
    assert alarms.min() >= 0.02 and alarms.max() <= 0.065
