"""The values of operating points, and the places that they reach."""

import math
import pickle
import re
from fractions import Fraction

import numpy as np
import pytest

import fourfold as ff
from fourfold.measures.names import parse_measure
from fourfold.measures.operating_points import point_name
from tests.helpers import close, scored_rows

LIMITS = ("0.1", "0.25", "0.5", "0.7", "0.9", "1")
# Ranked: + + - + (+ -) - + - -, where the brackets hold a tie.
ACTUAL = [1, 1, 0, 1, 1, 0, 0, 1, 0, 0]
SCORE = [0.95, 0.9, 0.8, 0.7, 0.6, 0.6, 0.4, 0.3, 0.2, 0.1]


def by_brute_force(actual, score, weight):
    """Every operating point, in exact fractions, from a count at each threshold."""
    rows = list(zip(actual.tolist(), score.tolist(), weight.tolist(), strict=True))
    positives, total = sum(w for y, _, w in rows if y), sum(w for *_, w in rows)
    tables = []
    for cut in [math.inf, *sorted(set(score.tolist()), reverse=True)]:
        tp, fp = (sum(w for y, s, w in rows if s >= cut and y == side) for side in (1, 0))
        fpr, precision = Fraction(fp, total - positives), Fraction(tp, tp + fp) if tp + fp else math.nan
        tables.append(
            {
                "recall": Fraction(tp, positives),
                "fpr": fpr,
                "specificity": 1 - fpr,
                "precision": precision,
                "lift": precision * total / positives,
                "flagged": Fraction(tp + fp, total),
            }
        )
    nearest = min(tables, key=lambda t: abs(t["fpr"] + t["recall"] - 1))
    found = {"eer": (nearest["fpr"] + 1 - nearest["recall"]) / 2}
    for text in LIMITS:
        limit = Fraction(text)
        for other in ("specificity", "precision"):
            for figure, held in (("recall", other), (other, "recall")):
                allowed = [t[figure] for t in tables if t[held] >= limit]
                found[f"{figure}_at_{held}_{text}"] = max(allowed, default=0)
        cap = 1 - limit
        found[f"recall_at_fpr_{float(cap):g}"] = max(t["recall"] for t in tables if t["fpr"] <= cap)
        top = [t for t in tables if t["flagged"] <= limit][-1]
        found |= {f"{figure}_at_top_{text}": top[figure] for figure in ("precision", "recall", "lift")}
    return {name: float(value) for name, value in found.items()}


@pytest.mark.parametrize("seed", range(24))
def test_values_equal_a_search_of_every_threshold(seed):
    random = np.random.default_rng(seed)
    actual, score = scored_rows(20 + 10 * (seed % 5), seed, 0.4, [None, 1, 0][seed % 3], seed % 4 - 1)
    weight = random.integers(1, 5, len(actual)) if seed % 2 else np.ones(len(actual), int)
    expected = by_brute_force(actual, score, weight)
    # Tenths do not add up exactly, and a limit that is met in fractions must still be met.
    for options in ({"score": score, "weight": weight / 10}, {"score": -score, "lower_is_positive": True}):
        ev = ff.evaluate(actual, **({"weight": weight} | options))
        assert {name: ev[name].value for name in expected} == close(expected, 1e-9)


@pytest.mark.heavy
@pytest.mark.parametrize("decimals", [None, 2, 1])
@pytest.mark.parametrize("seed", range(4))
def test_values_equal_those_of_torchmetrics(seed, decimals):
    import torch
    from torchmetrics.functional import classification as theirs

    actual, score = scored_rows(997, seed, decimals=decimals)
    ev, data = ff.evaluate(actual, score=score), (torch.tensor(score), torch.tensor(actual))
    functions = {
        "sensitivity_at_specificity": theirs.binary_sensitivity_at_specificity,
        "specificity_at_sensitivity": theirs.binary_specificity_at_sensitivity,
        "precision_at_recall": theirs.binary_precision_at_fixed_recall,
        "recall_at_precision": theirs.binary_recall_at_fixed_precision,
    }
    # Their rates are single floats, so these limits are ones that no rate equals.
    for name, function in functions.items():
        for limit in (0.5001, 0.9001, 0.9901):
            assert ev[f"{name}_{limit}"].value == close(float(function(*data, limit)[0]), 1e-6)
    assert ev.eer.value == close(float(theirs.binary_eer(*data)), 1e-6)


@pytest.mark.parametrize(
    ("alias", "name", "title"),
    [
        ("sensitivity_at_specificity_0.95", "recall_at_specificity_0.95", "Sensitivity at 95% specificity"),
        ("TPR_at_FPR_0.00001", "recall_at_fpr_0.00001", "TPR at 0.001% FPR"),
        ("specificity_at_sensitivity_0.90", "specificity_at_recall_0.9", "Specificity at 90% sensitivity"),
        ("ppv_at_sensitivity_0.9999995", "precision_at_recall_0.9999995", "PPV at 99.99995% sensitivity"),
        ("macro_sensitivity_at_top_0.07", "macro_recall_at_top_0.07", "Macro sensitivity in the top 7%"),
        ("equal_error_rate", "eer", "Equal error rate"),
    ],
)
def test_an_alias_finds_the_same_metric(alias, name, title):
    measure = parse_measure(alias)
    assert (measure.name, measure.title) == (name, title)
    assert measure == parse_measure(name) == pickle.loads(pickle.dumps(measure))


@pytest.mark.parametrize(
    "name", ["recall_at_specificity_95", "recall_at_fpr", "lift_at_top_0", "macro_tpr_at_fpr_1%"]
)
def test_a_limit_that_is_no_share_is_refused(name):
    with pytest.raises(ff.InputError, match="End the name with a share"):
        ff.evaluate(ACTUAL, score=SCORE, metric=name)


def test_they_appear_only_when_asked_for():
    usual = ff.evaluate(ACTUAL, score=SCORE).to_dict()["metrics"]
    asked = ff.evaluate(ACTUAL, score=SCORE, metric=["tpr_at_fpr_0.2", "eer"]).to_dict()["metrics"]
    assert asked.keys() - usual.keys() == {"recall_at_fpr_0.2", "eer"}
    assert asked["recall_at_fpr_0.2"]["value"] == close("3/5")


def test_where_no_threshold_flags_a_row_recall_is_0_and_precision_undefined():
    ev = ff.evaluate([0, 1, 1, 0], score=[0.9, 0.9, 0.2, 0.2])
    for name in ("recall_at_precision_0.9", "recall_at_specificity_0.9", "recall_at_top_0.25"):
        assert ev[name].value == ev[name].low == 0 < ev[name].high
    for name in ("precision_at_top_0.25", "lift_at_top_0.25"):
        assert math.isnan(ev[name].value) and "highest score alone" in ev[name].reason


def test_a_missing_class_or_missing_scores_give_a_reason():
    assert ff.evaluate([1, 1], score=[0.2, 0.7], labels=[0, 1]).eer.reason == "only one actual class"
    assert ff.evaluate([0, 0], score=[0.2, 0.7])["recall_at_top_0.5"].reason == "no actual positives"
    assert ff.evaluate([0, 1], [0, 1]).eer.reason == "needs scores"


def test_logits_that_share_one_probability_keep_their_order():
    ev = ff.evaluate([1, 1, 0, 0], score=[60.0, 50, 40, -3], logits=True)
    assert ev["recall_at_specificity_1"].value == 1
    assert "logit >= 50" in ev.explain("recall_at_specificity_1")


@pytest.mark.parametrize(
    "options", [{}, {"lower_is_positive": True}, {"logits": True}, {"bins": 16}], ids=str
)
def test_the_threshold_that_is_explained_gives_the_value(options):
    actual, score = scored_rows(400)
    score = -score if "lower_is_positive" in options else score
    ev = ff.evaluate(actual, score=score, **options)
    threshold = float(re.search(r"found at: \w+ [<>]= (\S+)", ev.explain("recall_at_fpr_0.1"))[1])
    unbinned = {name: value for name, value in options.items() if name != "bins"}
    there = ff.evaluate(actual, score=score, threshold=threshold, **unbinned)
    assert there.recall.value == close(ev["recall_at_fpr_0.1"].value) and there.fpr.value <= 0.1


def test_classes_and_averages_each_find_their_own_threshold():
    random = np.random.default_rng(1)
    actual = random.choice(3, 200, p=[0.6, 0.3, 0.1])
    truth = actual[:, None] == np.arange(3)
    score = np.exp(truth + random.normal(size=(200, 3)))
    score /= score.sum(1, keepdims=True)
    ev, name = ff.evaluate(actual, score=score), "precision_at_recall_0.7"
    each = [by_brute_force(truth[:, k], score[:, k], np.ones(200, int))[name] for k in range(3)]
    assert [ev[f"{name}[{k}]"].value for k in range(3)] == close(each)
    assert ev[f"macro_{name}"].value == close(np.mean(each))
    assert ev[f"weighted_{name}"].value == close(np.average(each, weights=truth.sum(0)))
    pooled = by_brute_force(truth.ravel(), score.ravel(), np.ones(600, int))
    assert ev[f"micro_{name}"].value == close(pooled[name])
    assert f"2: {each[2]:.3f} at score >= " in ev.explain(f"macro_{name}")


def test_a_tie_at_the_top_does_not_take_a_class_out_of_the_average():
    truth = np.array([[1, 1], [0, 0], [0, 1], [0, 0]])
    score = np.array([[0.9, 0.5], [0.3, 0.5], [0.2, 0.5], [0.1, 0.5]])
    found = ff.evaluate(truth, score=score, task="multilabel")["macro_precision_at_top_0.25"]
    assert found.value == 0.5 and math.isnan(found.low) and found.reason


def test_rules_slices_and_meters_take_them():
    name = "tpr_at_fpr_0.2"
    ev = ff.evaluate(ACTUAL * 2, score=SCORE + SCORE[::-1], by=["good"] * 10 + ["bad"] * 10, metric=name)
    assert re.search(r"bad .* 0\.000 .*\ngood .* 0\.600 ", str(ev))
    rules = [f"{name}>=0.6", f"{name}.low>=0.6"]
    checked = ff.evaluate(ACTUAL, score=SCORE, require=rules).to_dict()["requirements"]
    assert [each["met"] for each in checked] == [True, False]
    meter = ff.Meter(name, "eer")
    for batch in (slice(4), slice(4, None)):
        meter.update(actual=ACTUAL[batch], score=SCORE[batch])
    assert list(meter.values().values()) == close([0.6, 0.3])


def test_a_scorer_ranks_a_constant_model_last():
    from sklearn.dummy import DummyClassifier
    from sklearn.linear_model import LogisticRegression

    X = np.array(SCORE)[:, None]
    model, constant = (each.fit(X, ACTUAL) for each in (LogisticRegression(), DummyClassifier()))
    assert ff.scorer("eer")(model, X, ACTUAL) == close(-0.3)
    assert ff.scorer("precision_at_top_0.3")(model, X, ACTUAL) == close("2/3")
    with pytest.warns(UserWarning, match="undefined"):
        assert ff.scorer("precision_at_top_0.3")(constant, X, ACTUAL) == 0


@pytest.mark.parametrize(
    ("goal", "held", "sign", "name"),
    [
        ("recall", "precision", ">=", "recall_at_precision_0.7"),
        ("recall", "fpr", "<=", "recall_at_fpr_0.7"),
        ("specificity", "recall", ">=", "specificity_at_recall_0.7"),
        ("recall", "predicted_rate", "<=", "recall_at_top_0.7"),
        ("recall", "precision", "<=", None),
        ("precision", "predicted_rate", "<=", None),
        ("f1", "recall", ">=", None),
    ],
)
def test_a_goal_and_a_rule_name_the_metric_that_has_their_value(goal, held, sign, name):
    assert point_name(goal, held, sign == ">=", 0.7) == name
    if name:
        actual, score = scored_rows(300, decimals=2)
        ev = ff.evaluate(actual, score=score)
        threshold = ev.choose_threshold(goal, require=f"{held}{sign}0.7").threshold
        assert ff.evaluate(actual, score=score, threshold=threshold)[goal].value == close(ev[name].value)
