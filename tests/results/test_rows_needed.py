"""`rows_needed` against published formulas, and against the studies that it plans."""

import json
import math
import pickle

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.stats import norm

import fourfold as ff
from simulations import planning
from tests.helpers import codes, noisy_copy, note, scored_rows

Z = norm.ppf(0.975)


def near(rows, share=0.02):
    return pytest.approx(rows, rel=share)


@pytest.mark.parametrize(
    ("expected", "margin", "level"), [(0.5, 0.03, 0.95), (0.9, 0.05, 0.99), (0.97, 0.01, 0.9)]
)
def test_accuracy_takes_the_fewest_rows_at_which_wilsons_interval_fits(expected, margin, level):
    rows = ff.rows_needed("accuracy", expected=expected, margin=margin, level=level)
    z = norm.ppf((1 + level) / 2)
    # Wilson's bounds are the shares at which the score test is just significant.
    enough, short = (
        np.ptp(np.roots([1 + z**2 / n, -2 * expected - z**2 / n, expected**2])) / 2 for n in (rows, rows - 1)
    )
    assert enough <= margin < short


def test_without_an_expected_value_a_share_gets_the_pollsters_1067():
    assert ff.rows_needed("accuracy", margin=0.03) == near(1067, 0.005)


@pytest.mark.parametrize(
    ("metric", "among"), [("recall", 0.05), ("specificity", 0.95), ("fnr", 0.05), ("precision", 0.05)]
)
def test_a_share_within_a_class_follows_buderer(metric, among):
    rows = ff.rows_needed(metric, expected=0.9, margin=0.03, prevalence=0.05)
    assert rows == near(Z**2 * 0.9 * 0.1 / 0.03**2 / among)


def test_precision_counts_the_rows_that_are_predicted_positive():
    rows = ff.rows_needed("precision", expected=0.4, margin=0.03, prevalence=0.05, predicted_rate=0.1)
    assert rows == near(Z**2 * 0.4 * 0.6 / 0.03**2 / 0.1)


def test_f1_follows_the_delta_method():
    hits, errors = 0.05 * 0.7, 2 * 0.05 * 0.3
    variance = 4 * hits * errors * (hits + errors) / (2 * hits + errors) ** 4
    assert ff.rows_needed("f1", expected=0.7, margin=0.03, prevalence=0.05) == near(Z**2 * variance / 0.03**2)


@pytest.mark.parametrize(("auc", "prevalence"), [(0.75, 0.5), (0.9, 0.05), (0.85, 0.3)])
def test_auc_follows_hanley_and_mcneil(auc, prevalence):
    def margin(rows):
        cases, controls = rows * prevalence, rows * (1 - prevalence)
        pairs = (cases - 1) * (auc / (2 - auc) - auc**2) + (controls - 1) * (2 * auc**2 / (1 + auc) - auc**2)
        return Z * math.sqrt((auc * (1 - auc) + pairs) / cases / controls)

    rows = brentq(lambda rows: margin(rows) - 0.02, 50, 1e6)
    assert ff.rows_needed("roc_auc", expected=auc, margin=0.02, prevalence=prevalence) == near(rows, 0.03)


@pytest.mark.parametrize(("correlation", "power"), [(0, 0.8), (0, 0.9), (0.6, 0.8)])
def test_two_accuracies_follow_connor_with_a_little_more_for_the_exact_test(correlation, power):
    both = 0.85 * 0.87 + correlation * math.sqrt(0.85 * 0.15 * 0.87 * 0.13)
    discordant = 0.85 + 0.87 - 2 * both
    connor = (Z * discordant**0.5 + norm.ppf(power) * (discordant - 0.02**2) ** 0.5) ** 2 / 0.02**2
    rows = ff.rows_needed("accuracy", expected=0.85, difference=0.02, power=power, correlation=correlation)
    assert connor <= rows <= 1.07 * connor


@pytest.mark.parametrize(
    "study", [each for each in planning.STUDIES if each[0] in ("f1", "mcc")], ids=lambda study: study[0]
)
def test_the_planned_studies_come_out_as_planned(study):
    _, found = planning.outcome(study, 60)
    assert found == (near(study[1]["margin"], 0.05) if "margin" in study[1] else pytest.approx(0.8, abs=0.15))


def test_the_answer_is_an_int_that_explains_itself():
    rows = ff.rows_needed("recall", expected=0.9, margin=0.03, prevalence=0.05)
    assert isinstance(rows, int) and f"{rows}" == str(rows) == json.dumps(rows) == str(rows + 0)
    assert f"{rows:,} rows" in pickle.loads(pickle.dumps(rows)).explain()
    assert rows.to_dict()["positives"] == pytest.approx(0.05 * rows)


@pytest.fixture
def pilot(write):
    cells = {"1,1": 45, "1,0": 5, "0,1": 95, "0,0": 855}
    return write("actual,predicted\n" + "".join(f"{cell}\n" * count for cell, count in cells.items()))


def test_a_pilot_supplies_the_expected_values_by_every_route(pilot, fourfold):
    stated = ff.rows_needed("recall", expected=0.9, prevalence=0.05, margin=0.03)
    for data in (pilot, ff.count(pilot), ff.evaluate(pilot)):
        assert ff.rows_needed("recall", data, margin=0.03) == stated
    assert (
        fourfold("plan", pilot, "--metric", "recall", "--margin", 0.03, "--format", "json").json["rows"]
        == stated
    )


def test_what_is_stated_overrides_the_pilot(pilot):
    stated = ff.rows_needed("recall", expected=0.9, prevalence=0.01, margin=0.03)
    assert ff.rows_needed("recall", pilot, prevalence=0.01, margin=0.03) == stated
    with pytest.raises(ff.InputError, match="does not hold at another prevalence"):
        ff.rows_needed("precision", pilot, prevalence=0.01, margin=0.03)


def test_a_small_pilot_says_how_far_off_the_plan_may_be(pilot):
    assert "0.786 to 0.957" in note(ff.rows_needed("recall", pilot, margin=0.03), "rough-pilot")


@pytest.mark.parametrize("metric", ["roc_auc", "average_precision", "brier", "mcc", "recall[0]"])
def test_half_the_pilots_margin_takes_four_times_its_rows(metric):
    actual, score = scored_rows(2000)
    pilot = ff.evaluate(actual=actual, score=score)
    margin = (pilot[metric].high - pilot[metric].low) / 4
    assert ff.rows_needed(metric, pilot, margin=margin) == near(8000, 0.1)


def test_clusters_of_copies_take_as_many_times_the_rows():
    actual = np.arange(1000) % 2
    rows = {"actual": actual, "predicted": noisy_copy(actual, 2, 0.2, 0)}
    copies = {role: values.repeat(5) for role, values in rows.items()}
    clustered = ff.rows_needed("accuracy", **copies, cluster=np.arange(1000).repeat(5), margin=0.02)
    assert clustered == near(5 * ff.rows_needed("accuracy", **rows, margin=0.02))


def test_a_pilot_of_two_models_gives_their_disagreement():
    first, second = np.repeat([[1, 1, 0, 0], [1, 0, 1, 0]], [800, 40, 60, 100], axis=1)
    pilot = ff.compare(actual=np.ones(1000, int), predicted={"old": first, "new": second})
    connor = (Z * 0.1**0.5 + norm.ppf(0.8) * (0.1 - 0.02**2) ** 0.5) ** 2 / 0.02**2
    assert connor <= ff.rows_needed("accuracy", pilot, difference=0.02) <= 1.07 * connor
    assert "pilot-too-alike" in codes(ff.rows_needed("accuracy", pilot, difference=0.1))


def test_a_pilot_of_elements_plans_elements():
    actual = np.arange(600) % 2
    rows = {"actual": actual.reshape(-1, 6), "predicted": noisy_copy(actual, 2, 0.2, 0).reshape(-1, 6)}
    text = ff.rows_needed("accuracy", **rows, task="elements", margin=0.02).explain()
    assert "elements give" in text and "6.0 to a cluster" in " ".join(text.split())


def test_a_pilot_may_only_say_which_rows_are_right():
    stated = ff.rows_needed("accuracy", expected=0.8, margin=0.02)
    assert ff.rows_needed("accuracy", correct=[True] * 80 + [False] * 20, margin=0.02) == stated


def test_a_stratified_pilot_stands_for_its_population():
    rows = {"actual": np.repeat([1, 0, 1, 0], [45, 95, 1, 171]), "predicted": np.repeat([1, 0], [140, 172])}
    design = {"strata": rows["predicted"], "weight": np.where(rows["predicted"], 1, 5)}
    stated = ff.rows_needed("recall", expected=0.9, prevalence=0.05, margin=0.03)
    assert ff.rows_needed("recall", **rows, **design, margin=0.03) == stated


def test_a_pilot_that_leaves_a_stratum_unlabelled_is_refused():
    rows = {"actual": [1, 0, 1, 1] * 5 + [None] * 40, "predicted": [1] * 20 + [0] * 40}
    with pytest.warns(ff.InputWarning), pytest.raises(ff.InputError, match="no label stands for 40 rows"):
        ff.rows_needed("accuracy", **rows, missing="unlabelled", margin=0.03)


@pytest.mark.parametrize(
    ("metric", "given", "words"),
    [
        ("recall", {"expected": 0.9, "margin": 0.03}, "prevalence="),
        ("recall", {"expected": 90, "margin": 0.03}, "between 0 and 1"),
        ("accuracy", {"margin": 3}, "3 points as 0.03"),
        ("accuracy", {"margin": 0}, "above 0"),
        ("accuracy", {"margin": 1e-7}, "more than 10,000,000,000 rows"),
        ("accuracy", {}, "Give margin="),
        ("accuracy", {"margin": 0.03, "difference": 0.02}, "one of them"),
        ("accuracy", {"expected": 0.95, "difference": 0.1}, "between 0 and 1"),
        ("accuracy", {"expected": 0.6, "difference": 0.3, "correlation": 0.9}, "cannot err so alike"),
        ("f1", {"expected": 0.9, "margin": 0.03, "prevalence": 0.05, "predicted_rate": 0.5}, "No model has"),
        ("macro_f1", {"expected": 0.8, "margin": 0.03}, "pilot="),
        ("recal", {"margin": 0.03}, "Nearest: recall"),
    ],
)
def test_what_cannot_be_planned_is_refused(metric, given, words):
    with pytest.raises(ff.InputError, match=words):
        ff.rows_needed(metric, **given)


@pytest.mark.parametrize("format", ["text", "markdown", "csv", "html", "json"])
def test_every_format_gives_the_rows(fourfold, format):
    done = fourfold("plan", "--metric", "accuracy", "--margin", 0.05, "--format", format)
    # Wilson's interval at a half needs z² / (4 margin²) - z² rows.
    assert done.status == 0 and str(math.ceil(Z**2 * 99)) in done.out
