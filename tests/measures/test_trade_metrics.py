"""The metrics that appear only when asked for."""

import numpy as np
import pytest
from sklearn import metrics as sk

import fourfold as ff

RANDOM = np.random.default_rng(5)
RISK = RANDOM.beta(1, 3, 400).round(2).clip(0.01, 0.99)
ILL = (RANDOM.random(400) < RISK * 1.2).astype(int)
WEIGHT = RANDOM.lognormal(0, 0.5, 400)
STARS = RANDOM.integers(1, 6, 400)
GUESSED = np.clip(STARS + RANDOM.normal(0, 1.2, 400).round().astype(int), 1, 5)
each_weighting = pytest.mark.parametrize("weight", [None, WEIGHT], ids=["plain", "weighted"])


def test_metrics_of_the_four_counts():
    ev = ff.evaluate(counts={"tp": 40, "fp": 10, "fn": 20, "tn": 130})
    expected = {
        "fdr": 10 / 50,
        "false_omission_rate": 20 / 150,
        "markedness": 40 / 50 + 130 / 150 - 1,
        "g_mean": (40 / 60 * 130 / 140) ** 0.5,
    }
    assert ev.values(*expected) == pytest.approx(expected)
    assert (ev.fdr.low, ev.fdr.high) == pytest.approx((1 - ev.precision.high, 1 - ev.precision.low))


@each_weighting
def test_metrics_of_probabilities_agree_with_scikit_learn(weight):
    rate = np.average(ILL, weights=weight)
    brier, by_chance = (sk.brier_score_loss(ILL, p, sample_weight=weight) for p in (RISK, [rate] * 400))
    expected = {
        "gini": 2 * sk.roc_auc_score(ILL, RISK, sample_weight=weight) - 1,
        "observed_expected": rate / np.average(RISK, weights=weight),
        "brier_skill": 1 - brier / by_chance,
    }
    assert ff.evaluate(actual=ILL, score=RISK, weight=weight).values(*expected) == pytest.approx(expected)


def test_brier_skill_stays_exact_on_binned_scores():
    exact, binned = (ff.evaluate(actual=ILL, score=RISK, bins=bins).brier_skill.value for bins in (None, 4))
    assert binned == pytest.approx(exact)


@pytest.mark.parametrize("design", [{}, {"weight": WEIGHT}, {"cluster": np.arange(400) // 8}])
def test_gini_is_as_uncertain_as_the_auc(design):
    ev = ff.evaluate(actual=ILL, score=RISK, **design)
    assert (ev.gini.low, ev.gini.high) == pytest.approx((2 * ev.roc_auc.low - 1, 2 * ev.roc_auc.high - 1))
    scores = {"old": (RISK + WEIGHT / 5) / 3, "new": RISK}
    auc, gini = (
        ff.compare(actual=ILL, score=scores, metric=name, **design)[name] for name in ("roc_auc", "gini")
    )
    assert (gini.low, gini.high, gini.p) == pytest.approx((2 * auc.low, 2 * auc.high, auc.p))


def test_no_observed_event_still_has_an_upper_bound_near_the_poisson_one():
    found = ff.evaluate(actual=[0] * 500, score=[0.02] * 500, positive=1, labels=[0, 1]).observed_expected
    # Ten events were expected, and the exact upper bound for none observed is 3.69.
    assert (found.value, found.low) == (0, 0) and found.high == pytest.approx(0.369, rel=0.1)


def test_gwet_ac1_stays_high_where_kappa_does_not():
    # The table of Gwet (2008), British Journal of Mathematical and Statistical Psychology 61:29.
    ev = ff.evaluate(counts={"tp": 118, "fp": 5, "fn": 2, "tn": 0})
    assert (ev.gwet_ac1.value, ev.kappa.value) == pytest.approx((0.9408, -0.0234), abs=1e-4)


@pytest.mark.parametrize("classes", [5, 7])
def test_gwet_ac1_counts_every_class_that_could_be_chosen(classes):
    shares = np.bincount([*STARS, *GUESSED]) / 800
    chance = (shares * (1 - shares)).sum() / (classes - 1)
    found = ff.evaluate(STARS, GUESSED, labels=list(range(1, classes + 1))).gwet_ac1.value
    assert found == pytest.approx(((STARS == GUESSED).mean() - chance) / (1 - chance))


@each_weighting
@pytest.mark.parametrize("names", [np.arange(6), np.array(list("-edcba"))], ids=["numbers", "words"])
def test_distances_between_ordered_classes(weight, names):
    ev = ff.evaluate(actual=names[STARS], predicted=names[GUESSED], weight=weight, labels=list(names[1:]))
    expected = {
        "mean_absolute_error": sk.mean_absolute_error(STARS, GUESSED, sample_weight=weight),
        "within_1_accuracy": np.average(abs(STARS - GUESSED) <= 1, weights=weight),
    }
    assert ev.values(*expected) == pytest.approx(expected)


def test_each_slice_has_its_own_share_within_one_step():
    slices = ff.evaluate(STARS, GUESSED, by=ILL, metric="within_1_accuracy").slices
    expected = [(abs(STARS - GUESSED) <= 1)[side == ILL].mean() for side in (0, 1)]
    assert sorted(slices["within_1_accuracy"]) == pytest.approx(sorted(expected))


@pytest.mark.parametrize("name", ["mean_absolute_error", "within_1_accuracy"])
@pytest.mark.parametrize(
    ("given", "reason"),
    [
        ({"actual": list("abc"), "predicted": list("acc")}, "classes' order"),
        ({"actual": [-1, 1, 1], "predicted": [1, 1, -1]}, "three or more classes"),
        ({"actual": [["B-X", "O"]], "predicted": [["B-X", "B-Y"]]}, "no scale"),
        ({"actual": [1, 2, 3], "predicted": [1, None, 3], "missing": "wrong"}, "some are missing"),
        ({"correct": [True, False]}, "no classes"),
    ],
)
def test_distances_need_a_scale(name, given, reason):
    found = ff.evaluate(**given)[name]
    assert np.isnan(found.value) and reason in found.reason


def test_the_default_report_holds_none_of_them():
    asked = {"gini", "g_mean", "fdr", "false_omission_rate", "markedness", "observed_expected", "brier_skill"}
    assert not (asked | {"gwet_ac1"}) & ff.evaluate(ILL, RISK).to_dict()["metrics"].keys()
    assert asked <= ff.evaluate(ILL, RISK, metric=list(asked)).to_dict()["metrics"].keys()


def test_a_class_whose_tie_leaves_nothing_flagged_counts_as_0_in_an_average():
    actual = [[1, 1], [0, 0], [0, 1], [0, 0]]
    score = [[0.9, 0.5], [0.2, 0.5], [0.3, 0.5], [0.1, 0.5]]
    ev = ff.evaluate(actual=actual, score=score, task="multilabel")
    assert ev["precision_at_top_0.25[0]"].value == 1 and ev["macro_precision_at_top_0.25"].value == 0.5
