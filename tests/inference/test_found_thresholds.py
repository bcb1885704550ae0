"""Intervals and tests of operating points. The limits leave room for the noise of so few repeats."""

import math
from statistics import NormalDist

import numpy as np
import pytest

import fourfold as ff
from fourfold.inference import shifted_curves
from fourfold.inference.intervals import interval
from fourfold.inference.paired import difference
from fourfold.inference.settings import Settings
from simulations.false_alarms import paired_alarms
from simulations.operating_points import NAMES, Binary, coverage
from simulations.populations import Ugly, measures_named, zipf

NORMAL = NormalDist()


def binormal(rows, seed=0, skill=1.8):
    actual = np.arange(2 * rows) % 2
    return actual, np.random.default_rng(seed).normal(skill * actual)


@pytest.mark.parametrize(
    ("population", "rows"),
    [(Binary(), 200), (Binary(step=0.65), 600), (Binary(0.15, 2.2, design="audit"), 400)],
    ids=["100 of each class", "ties", "audit"],
)
def test_intervals_cover_and_are_not_much_wider_than_the_values_scatter(population, rows):
    shares, widths = coverage(population, rows, 100, measures_named(*NAMES), 200_000)
    assert np.nanmin(shares) >= 0.9 and np.nanmedian(widths) < 1.6


def test_on_many_rows_the_interval_is_that_of_the_delta_method():
    rows, skill, cut = 200_000, 1.8, NORMAL.inv_cdf(0.95)
    recall, slope = NORMAL.cdf(skill - cut), NORMAL.pdf(skill - cut) / NORMAL.pdf(cut)
    error = math.sqrt((recall * (1 - recall) + slope**2 * 0.05 * 0.95) / rows)
    actual, score = binormal(rows)
    found = ff.evaluate(actual, score=score)["recall_at_specificity_0.95"]
    assert found.high - found.low == pytest.approx(2 * 1.96 * error, rel=0.1)


@pytest.mark.parametrize("name", [*NAMES, "precision_at_top_0.0005", "recall_at_fpr_0.0005"])
def test_leaving_out_thresholds_for_speed_hardly_moves_the_bounds(name, monkeypatch):
    (sample,), (measure,) = Binary(0.1).draw(np.random.default_rng(0), 30_000), measures_named(name)
    quick = interval(measure, sample, Settings())
    monkeypatch.setattr(shifted_curves, "MOST_THRESHOLDS", 10**9)
    low, high, *_ = interval(measure, sample, Settings())
    assert quick[:2] == pytest.approx((low, high), abs=0.05 * (high - low))


def test_too_few_negatives_to_show_a_rate_leave_the_lower_bound_at_0():
    """A hundred clean negatives are drawn one time in five even where 1.5% outrank every positive."""
    few, many = (binormal(rows, skill=20) for rows in (100, 400))
    assert ff.evaluate(few[0], score=few[1])["recall_at_fpr_0.01"].low == 0
    assert ff.evaluate(many[0], score=many[1])["recall_at_fpr_0.01"].low > 0.98


def test_a_lucky_stretch_of_level_precision_is_seldom_taken_for_real():
    random, score = np.random.default_rng(0), np.arange(2000.0)
    lows = [
        ff.evaluate(random.random(2000) < 0.899, score=score)["recall_at_precision_0.9"].low
        for _ in range(150)
    ]
    assert np.mean(np.array(lows) > 0) <= 0.08


def test_copies_of_a_row_in_one_cluster_narrow_nothing():
    actual, score = binormal(200)
    once = ff.evaluate(actual, score=score).eer
    copies = ff.evaluate(actual.repeat(9), score=score.repeat(9), cluster=np.arange(400).repeat(9)).eer
    assert (copies.low, copies.high) == pytest.approx((once.low, once.high), abs=0.005)


def test_the_interval_over_small_folds_allows_for_their_bias():
    """One row in a hundred is none of a fold of 40, so each fold finds nothing."""
    actual, score = binormal(100)
    found = ff.evaluate(actual, score=score, fold=np.arange(200) % 5)["recall_at_top_0.01"]
    assert found.value == 0 and found.high >= 0.02


def test_equal_models_with_tied_scores_rarely_differ():
    assert paired_alarms(Binary(step=0.65), 2000, 60, measures_named(*NAMES)).max() <= 0.1


@pytest.mark.parametrize("gain", [-0.6, -0.2, 0.1, 0.2, 0.6])
def test_a_paired_test_agrees_with_its_interval_and_finds_a_clear_gain(gain):
    pair = Binary(gain=gain).draw(np.random.default_rng(3), 2000, models=2)
    for measure in measures_named(*NAMES[:2], "eer"):
        found, back = difference(measure, *pair, Settings()), difference(measure, *pair[::-1], Settings())
        assert (found.p <= 0.05) == (not found.low <= 0 <= found.high)
        assert (back.low, back.high, back.p) == pytest.approx((-found.high, -found.low, found.p))
        assert abs(gain) < 0.5 or found.p < 0.01


def test_a_slice_is_flagged_for_its_ranking_and_not_for_a_shift_of_its_scores():
    actual, score = binormal(2000)
    group = np.arange(4000) // 1000
    score = score + 0.5 * (group == 0) - 1.2 * actual * (group == 1)
    report = str(ff.evaluate(actual, score=score, by=group, metric="recall_at_specificity_0.9"))
    assert [line[0] for line in report.splitlines() if line[1:3] == " *"] == ["1"]


def test_a_plan_from_a_pilot_gives_about_its_margin_and_says_that_it_is_rough():
    name, (actual, score) = "recall_at_specificity_0.9", binormal(3000)
    plan = ff.rows_needed(name, pilot=ff.evaluate(actual, score=score), margin=0.015)
    actual, score = binormal(int(plan) // 2, seed=1)
    found = ff.evaluate(actual, score=score)[name]
    assert (found.high - found.low) / 2 == pytest.approx(0.015, rel=0.3)
    assert any("factor of several" in each for each in plan.to_dict()["assumptions"])


def test_an_average_over_many_small_classes_allows_for_their_bias():
    measures = measures_named("macro_specificity_at_recall_0.9")
    assert coverage(Ugly("30", zipf(30), skill=2.5), 1500, 40, measures, 200_000)[0] >= 0.95
