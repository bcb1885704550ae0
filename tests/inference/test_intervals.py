import subprocess
import sys
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import fourfold as ff
from fourfold.inference.influence import influence_of
from fourfold.inference.intervals import class_intervals, interval
from fourfold.inference.settings import Settings
from fourfold.measures.names import AVERAGES, Measure, parse_measure
from fourfold.measures.registry import METRICS
from fourfold.measures.values import value_of
from fourfold.tally.mass import Mass
from fourfold.tally.sample import Sample
from fourfold.tally.scores import Scores
from simulations.populations import labelled, mass_of, scored

# Averaged over the classes of one label a row, these are constants.
CONSTANT = ("micro_prevalence", "micro_predicted_rate", "macro_prevalence", "macro_predicted_rate")
# Means of ratios that an empty cell makes infinite, as on these few rows it easily can.
UNSOUND = [
    f"{average}_{name}"
    for average in AVERAGES
    if average != "micro"
    for name in ("lr_positive", "lr_negative", "odds_ratio")
]


def bounds(name, sample, **settings):
    return interval(parse_measure(name), sample, Settings(**settings))


def all_bounds(measures, sample):
    return np.array(
        [interval(measure, sample, Settings())[:2] for measure in measures if measure.name not in CONSTANT]
    )


def table(tp, fp, fn, tn):
    n = np.array([tp, fp, fn, tn])
    return labelled(np.array([1, 0, 1, 0]), np.array([1, 1, 0, 0]), Mass(n, n))


def test_every_measure_gets_a_named_interval_in_range_around_its_value(rows):
    sample = rows.samples()[0]
    for measure in rows.measures():
        value, found = float(value_of(measure, sample)), interval(measure, sample, Settings())
        if np.isfinite(value) and measure.name not in (*CONSTANT, *UNSOUND):
            assert measure.metric.low <= found.low <= value <= found.high <= measure.metric.high, measure.name
            assert found.low < found.high and found.method and found.reason is None


@pytest.mark.parametrize("size", [1, 2, 7])
def test_a_few_rows_get_an_interval_or_a_reason(make_rows, task, design, size):
    rows = make_rows(task, design, size)
    sample = rows.samples()[0]
    for measure in rows.measures():
        found = interval(measure, sample, Settings())
        assert (found.low < found.high) != bool(found.reason), measure.name


def test_row_order_and_cluster_names_change_nothing(rows):
    measures = rows.measures()
    expected = all_bounds(measures, rows.samples()[0])
    rows.cluster = None if rows.cluster is None else 200 - rows.cluster
    shuffled = rows.samples(np.random.default_rng(0).permutation(rows.size))[0]
    assert all_bounds(measures, shuffled) == pytest.approx(expected, rel=1e-6, nan_ok=True)


def test_the_scale_of_sampling_weights_changes_nothing(make_rows, task):
    rows = make_rows(task, "weights")
    expected = all_bounds(rows.measures(), rows.samples()[0])
    rows.weight *= 1024
    assert all_bounds(rows.measures(), rows.samples()[0]) == pytest.approx(expected, rel=1e-6, nan_ok=True)


@pytest.mark.parametrize("task", ["binary", "multiclass"])
def test_counts_frequency_weights_and_equal_sampling_weights_are_repeated_rows(make_rows, task):
    rows = make_rows(task, "plain")
    n, measures = 1 + np.arange(rows.size) % 3, rows.measures()
    expected = all_bounds(measures, rows.samples(np.repeat(np.arange(rows.size), n))[0])
    for mass in (Mass(n, n), Mass(np.ones_like(n), 1.0 * n), Mass(n, 4.0 * n, 16.0 * n)):
        assert all_bounds(measures, rows.samples(mass=mass)[0]) == pytest.approx(
            expected, rel=1e-6, nan_ok=True
        )


def test_rows_of_no_weight_change_nothing(make_rows):
    rows = make_rows("binary", "weights")
    expected = all_bounds(rows.measures(), rows.samples(slice(10, None))[0])
    rows.weight[:10] = 0
    assert all_bounds(rows.measures(), rows.samples()[0]) == pytest.approx(expected, rel=1e-6, nan_ok=True)


@pytest.mark.parametrize("name", ["recall", "f1", "mcc", "auc", "ap", "brier"])
def test_copying_rows_within_clusters_does_not_narrow_the_interval(make_rows, name):
    rows = make_rows("binary", "plain", 300)
    once = bounds(name, rows.samples()[0])
    copies = np.repeat(np.arange(rows.size), 20)
    copied = bounds(name, rows.samples(copies, mass_of(len(copies), cluster=copies))[0])
    assert copied.high - copied.low == pytest.approx(once.high - once.low, rel=0.12)


@pytest.mark.parametrize("name", ["accuracy", "f1", "mcc", "macro_f1", "f2", "auc", "ap", "ks"])
@pytest.mark.parametrize("interval", ["auto", "classic"])
def test_a_perfect_model_on_ten_rows_is_not_certain(name, interval):
    actual = np.arange(10) % 2
    score = 0.1 + 0.7 * actual + np.arange(10) / 100
    found = bounds(name, scored(actual, np.c_[1 - score, score], mass_of(10)), interval=interval)
    assert found.low < 0.8 and found.high == 1


def test_f1_is_wilson_on_jaccard():
    jaccard = np.array(stats.binomtest(4, 9).proportion_ci(method="wilson"))
    found = bounds("f1", table(4, 3, 2, 5))
    assert found[:2] == pytest.approx(2 * jaccard / (1 + jaccard))
    assert found.method == "wilson-jaccard"


def test_micro_f1_has_the_interval_of_accuracy(make_rows):
    sample = make_rows("multiclass", "plain").samples()[0]
    assert bounds("micro_f1", sample) == bounds("accuracy", sample)


def test_resampling_agrees_with_woolf_on_a_large_odds_ratio_table():
    counts = np.array([4000, 300, 200, 5000])
    reach = 1.96 * np.sqrt((1 / counts).sum())
    expected = 4000 * 5000 / (300 * 200) * np.exp([-reach, reach])
    assert bounds("odds_ratio", table(*counts))[:2] == pytest.approx(expected, rel=0.02)


def test_an_infinite_ratio_has_a_finite_lower_bound():
    found = bounds("lr+", table(8, 0, 2, 20))
    assert 1 < found.low < 20 and found.high == np.inf


def test_the_seed_moves_only_resampled_bounds_and_the_level_moves_all(make_rows):
    first, again = (make_rows("binary", "plain").samples()[0] for _ in range(2))
    assert bounds("mcc", first, seed=3) == bounds("mcc", again, seed=3) != bounds("mcc", again, seed=4)
    for name in ("recall", "mcc", "auc", "ap", "log_loss", "calibration_slope"):
        narrow, wide = (bounds(name, first, level=level) for level in (0.8, 0.99))
        assert wide.low < narrow.low < narrow.high < wide.high


def test_no_interval_comes_with_its_reason():
    four_clusters = labelled(np.arange(40) % 2, np.arange(40) // 20, mass_of(40, cluster=np.arange(40) // 10))
    assert "too few clusters" in bounds("recall", four_clusters).reason
    assert bounds("precision", table(0, 0, 2, 8)).reason == "nothing was predicted positive"
    assert np.isnan(bounds("recall", table(4, 3, 2, 5), interval="none").low)
    assert np.isnan(class_intervals(METRICS["recall"], four_clusters, Settings()).low).all()


@pytest.mark.parametrize("name", ["precision", "specificity", "f1"])
def test_class_intervals_equal_those_of_each_class_against_the_rest(make_rows, design, name):
    sample = make_rows("multiclass", design).samples()[0]
    found, decisions = class_intervals(METRICS[name], sample, Settings()), sample.decisions
    for label in range(4):
        alone = labelled(1 * (decisions.actual == label), 1 * (decisions.predicted == label), sample.mass)
        assert (found.low[label], found.high[label]) == pytest.approx(bounds(name, alone)[:2])
        assert interval(Measure(METRICS[name], label=label), sample, Settings()).low == pytest.approx(
            found.low[label]
        )


@pytest.mark.parametrize("mass", [mass_of(50), mass_of(50, np.full(50, 2.0))])
def test_delong_with_ties_matches_all_pairs(mass):
    random = np.random.default_rng(1)
    positive = random.random(50) < 0.4
    score = np.round(random.normal(size=50) + positive)
    wins = (np.sign(score[positive][:, None] - score[~positive]) + 1) / 2
    error = np.sqrt(sum(side.var(ddof=1) / len(side) for side in (wins.mean(0), wins.mean(1))))
    found = bounds("auc", Sample(mass, scores=Scores(positive, score, mass)), interval="classic")
    assert found[:2] == pytest.approx(stats.norm.interval(0.95, wins.mean(), error), abs=1e-12)


@pytest.mark.parametrize(
    "name",
    ["macro_auc", "weighted_ap", "micro_auc", "hand_till_auc", "log_loss", "macro_calibration_slope", "ece"],
)
def test_influence_follows_the_value_as_weights_change(make_rows, name):
    sample, measure = make_rows("multiclass", "plain", 600).samples()[0], parse_measure(name)
    nudges = 1e-4 * np.random.default_rng(0).normal(size=(12, 600))
    actual = value_of(measure, sample, 1 + nudges) - value_of(measure, sample)
    assert np.linalg.norm(nudges @ influence_of(measure, sample).cells - actual) < 0.15 * np.linalg.norm(
        actual
    )


def test_twenty_thousand_classes_get_a_close_interval():
    random = np.random.default_rng(0)
    actual = np.repeat(np.arange(20_000), 3)
    predicted = np.where(random.random(len(actual)) < 0.8, actual, (actual + 1) % 20_000)
    found = bounds("macro_recall", labelled(actual, predicted, mass_of(len(actual)), 20_000))
    assert found.high - found.low == pytest.approx(2 * 1.96 * np.sqrt(0.16 / len(actual)), rel=0.25)


def test_a_binary_brier_score_stays_under_1():
    sample = scored(np.array([1, 0]), np.array([[0.9, 0.1], [0.2, 0.8]]), mass_of(2))
    assert bounds("brier", replace(sample, decisions=None)).high <= 1


def test_default_intervals_do_not_load_scipy():
    script = """
import sys, numpy as np
from fourfold.inference.intervals import interval
from fourfold.inference.settings import Settings
from simulations.populations import Population, measures_named
(sample,) = Population(design="weights").draw(np.random.default_rng(0), 50)
for measure in measures_named("recall", "mcc", "auc", "ap", "ece", "calibration_slope"):
    assert interval(measure, sample, Settings()).method
assert "scipy" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=Path(__file__).parents[2])


def test_the_draws_of_many_slices_are_not_all_kept():
    random = np.random.default_rng(0)
    slices = [labelled(*random.integers(0, 200, (2, 400)), mass_of(400), 200) for _ in range(40)]
    tracemalloc.start()
    try:
        assert all(bounds("weighted_f1", sample).method for sample in slices)
        kept = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    # The draws of one slice take 6 MB.
    assert kept < 90e6


@pytest.mark.parametrize("name", ["calibration_slope", "calibration_intercept"])
def test_the_bounds_of_a_fit_do_not_depend_on_how_weighted_rows_are_split_into_cells(name):
    rng = np.random.default_rng(0)
    score = rng.choice([0.1, 0.3, 0.6, 0.8], 60)
    rows = {"actual": rng.random(60) < score, "score": score, "weight": rng.choice([0.5, 1, 6], 60)}
    joined, split = (ff.evaluate(**rows, by=by)[name] for by in (None, np.arange(60) % 10))
    assert (split.low, split.high) == pytest.approx((joined.low, joined.high), rel=1e-9)
