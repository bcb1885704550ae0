"""A test says yes, no, or that it did not run. The last two never read alike."""

import numpy as np
import pytest

import fourfold as ff
from tests.helpers import noisy_copy

ACTUAL = np.arange(600) % 3
FOUR_CLUSTERS = np.arange(600) % 4


def flat(text):
    return " ".join(str(text).split())


def test_slices_of_too_few_clusters_are_not_called_fine():
    actual, group = ACTUAL % 2, np.arange(600) // 300
    ev = ff.evaluate(
        actual=actual, predicted=np.where(group, actual, 1 - actual), by=group, cluster=FOUR_CLUSTERS
    )
    document = ev.to_dict()
    assert ev.slices["flagged"].to_list() == [None, None] and ev.slices.filter("flagged").is_empty()
    assert all("too few clusters" in each["not_tested"] for each in document["slices"])
    assert {gap["beyond_noise"] for gap in document["gaps"].values()} == {None}
    for shown in (flat(ev), flat(ev.to_markdown()), flat(ev.to_html())):
        assert "2 slices were not tested: too few clusters" in shown
        assert "no slice" not in shown and "Holm" not in shown


def test_one_untested_slice_limits_what_is_said_of_the_rest():
    actual, group = [1, 0] * 40 + [0] * 10, ["a"] * 40 + ["b"] * 40 + ["c"] * 10
    ev = ff.evaluate(actual=actual, predicted=actual, by=group, metric="recall")
    assert dict(ev.slices.select("by", "flagged").rows()) == {"a": False, "b": False, "c": None}
    assert "no slice that was tested is worse" in flat(ev) and "1 slice was not tested" in flat(ev)


def test_a_metric_without_a_better_direction_calls_no_slice_worse():
    actual = ACTUAL % 2
    ev = ff.evaluate(
        actual=actual, predicted=np.arange(600) < 300, by=np.arange(600) // 300, metric="predicted_rate"
    )
    assert ev.slices["flagged"].to_list() == [None, None]
    assert ev.to_dict()["gaps"]["predicted_rate"]["beyond_noise"] is True


def test_a_comparison_that_cannot_be_tested_says_so_everywhere():
    models = {"old": ACTUAL, "new": noisy_copy(ACTUAL, 3, 0.6, seed=0)}
    comparison = ff.compare(actual=ACTUAL, predicted=models, cluster=FOUR_CLUSTERS, fail_on_regression=True)
    assert comparison.verdict == comparison.to_dict()["verdict"] == "not tested"
    assert set(comparison.classes.select("verdict", "flagged").rows()) == {("not tested", None)}
    assert not comparison.passed and "cannot be tested" in comparison.requirements[0].reason
    assert "not distinguishable" not in flat(comparison)


def test_the_gate_says_that_it_could_not_look_at_the_classes():
    truth = np.random.default_rng(0).integers(2, size=(200, 3))
    margins = 3 * truth + np.random.default_rng(1).normal(size=truth.shape)
    comparison = ff.compare(actual=truth, score={"a": margins, "b": margins + 1}, fail_on_regression=True)
    assert comparison.passed and "classes were not tested" in comparison.requirements[0].reason


@pytest.mark.parametrize("metric", ["f1", "accuracy", "recall", "roc_auc", "mcc", "brier"])
@pytest.mark.parametrize("clusters", [1, 4, 5])
def test_a_slice_and_the_other_rows_each_need_five_clusters(metric, clusters):
    actual, cluster = np.arange(800) % 2, np.arange(800) // 40
    in_a = cluster < clusters
    score = 0.6 * (actual ^ in_a) + np.random.default_rng(0).uniform(0.01, 0.39, 800)
    ev = ff.evaluate(actual, score=score, by=np.where(in_a, "a", "b"), cluster=cluster, metric=metric)
    document = ev.to_dict()
    flagged, reasons = ([each[key] for each in document["slices"]] for key in ("flagged", "not_tested"))
    if clusters == 5:
        assert None not in flagged and reasons == [None, None]
        return
    assert flagged == [None, None] and "no slice" not in flat(ev)
    assert reasons == ["too few clusters: it takes 5", "in the other rows, too few clusters: it takes 5"]
    assert {gap["beyond_noise"] for gap in document["gaps"].values()} == {None}


@pytest.mark.parametrize(("metric", "tested"), [("recall", False), ("roc_auc", False), ("accuracy", True)])
def test_only_the_clusters_that_a_slices_metric_rests_on_count(metric, tested):
    cluster = np.arange(800) // 20
    actual = (np.arange(800) % 2) * ((cluster < 2) | (cluster >= 20))
    score = 0.3 * actual + np.random.default_rng(0).uniform(0, 0.7, 800)
    ev = ff.evaluate(actual, score=score, by=cluster // 10, cluster=cluster, metric=metric)
    flagged = dict(ev.slices.select("by", "flagged").rows())
    assert (flagged["0"] is not None) == tested and flagged["3"] is not None


@pytest.mark.parametrize("metric", ["f1", "roc_auc", "mcc"])
def test_a_single_slice_has_no_other_rows(metric):
    ev = ff.evaluate(ACTUAL % 2, score=np.linspace(0, 1, 600), by=["a"] * 600, metric=metric)
    assert ev.to_dict()["slices"][0]["not_tested"] == "there are no other rows"


@pytest.mark.parametrize("as_sets", [False, True])
def test_a_class_in_two_clusters_is_not_called_unchanged(as_sets):
    cluster = np.arange(600) // 10
    actual = np.where(cluster < 2, 2, np.arange(600) % 2)
    columns = [np.eye(3, dtype=int)[each] if as_sets else each for each in (actual, actual % 2)]
    comparison = ff.compare(
        actual=columns[0],
        predicted={"old": columns[0], "new": columns[1]},
        task="multilabel" if as_sets else "multiclass",
        cluster=cluster,
        fail_on_regression=True,
    )
    classes = {each["label"]: each for each in comparison.to_dict()["classes"]}
    assert [classes["2"][key] for key in ("after", "verdict", "flagged", "p")] == [
        0,
        "not tested",
        None,
        None,
    ]
    assert classes["1"]["verdict"] == "not distinguishable"
    for shown in (comparison.requirements[0].reason, flat(comparison), flat(comparison.to_html())):
        assert "1 class was not tested: too few clusters" in shown


@pytest.mark.parametrize("metric", ["recall", "precision", "f1", "mcc", "roc_auc", "average_precision"])
@pytest.mark.parametrize("clusters", [4, 5])
def test_a_difference_needs_the_positives_in_five_clusters(metric, clusters):
    cluster = np.arange(600) // 10
    actual = 1 * (cluster < clusters)
    old, new = 0.3 * actual + np.random.default_rng(0).uniform(0, 0.7, (2, 600))
    comparison = ff.compare(
        actual=actual, score={"old": old, "new": new}, cluster=cluster, metric=metric, fail_on_regression=True
    )
    assert comparison["accuracy"].reason is None and comparison["specificity"].reason is None
    assert (comparison.verdict == "not tested") == (clusters == 4)
    assert ("cannot be tested: too few clusters" in comparison.requirements[0].reason) == (clusters == 4)
