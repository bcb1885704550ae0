"""The paragraph on methods says enough to compute a figure again, and nothing of figures that are absent."""

import re

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats

import fourfold as ff
from tests.results.test_methods import (
    AUDIT,
    GROUP,
    LABELS,
    LONG,
    MASKS,
    OLD,
    PLACE,
    SCORES,
    SEARCH,
    TAGS,
    TWO,
    Y,
    computed,
    paragraph,
)

pytestmark = pytest.mark.filterwarnings("ignore::fourfold.InputWarning")

EFFECTIVE = "replaced by an effective sample size"
RUNS = LONG | {"id": "pair", "run": "half"}


@pytest.mark.parametrize(
    ("call", "said", "unsaid"),
    [
        (SCORES, [], ["effective", "Variances", "Fisher", "Student"]),
        (SCORES | {"weight": "w"}, ["square of its weight", EFFECTIVE], ["stratified", "cluster"]),
        (SCORES | {"weight": "w", "weight_kind": "frequency"}, ["as three rows"], [EFFECTIVE]),
        (SCORES | {"weight": "w", "strata": "w"}, ["also stratified", EFFECTIVE], ["post-strat"]),
        (AUDIT | {"proxy": "new_label"}, ["post-strat", "also stratified", EFFECTIVE, "proxy's kappa"], []),
        (SCORES | {"cluster": "ward"}, ["40 clusters", EFFECTIVE, "placement values", "whole clusters"], []),
        (SCORES | {"cluster": "ward", "interval": "none"}, ["40 clusters"], ["cluster-robust"]),
        (AUDIT | {"predicted": None, "score": "old", "abstain_below": 0.6}, ["stand for all 240 rows"], []),
        (LABELS | {"cluster": "ward", "weight": "w"}, ["weighted totals"], ["DeLong"]),
        (TAGS, ["same sentence", "9 clusters", "cluster-robust"], []),
        (MASKS | {"class_axis": 1}, ["same mask", "20 clusters", EFFECTIVE], []),
        (TWO | {"cluster": "ward"}, ["cluster-robust", "effective number of changed rows"], []),
        (SEARCH | {"cluster": np.arange(720) // 2}, ["cluster-robust"], []),
        (RUNS, ["from the rows-and-runs method for", "two sources of noise"], ["crossed"]),
        (RUNS | {"by": "group"}, ["median of those p values"], []),
        (SCORES | {"fold": "group"}, ["corrected variance for", "between folds"], ["rows-and-runs"]),
        (SCORES | {"by": "group"}, ["gaps in recall, false positive rate and predicted rate"], ["odds"]),
        (SCORES | {"by": "group", "reference": "west"}, ["equalised odds"], []),
        (
            SCORES | {"by": "group", "metric": "mcc"},
            ["more cautious of two tests"],
            ["to the Jaccard index."],
        ),
        (SCORES | {"by": "group", "metric": "roc_auc"}, ["each AUC taken as a proportion"], []),
        (SCORES | {"by": "group", "cluster": "half"}, [], ["Fisher", "cluster-robust"]),
    ],
)
def test_each_design_and_test_is_told_where_it_was_used(call, said, unsaid):
    text = paragraph(computed(**call))
    assert [words for words in said if words not in text] == []
    assert [words for words in unsaid if words in text] == []


def wilson(share, size):
    z = stats.norm.ppf(0.975)
    reach = z * np.sqrt(share * (1 - share) / size + z**2 / (4 * size**2))
    return [(share + z**2 / (2 * size) + side * reach) / (1 + z**2 / size) for side in (-1, 1)]


def test_the_words_on_clusters_give_the_interval():
    random, cluster = np.random.default_rng(1), np.arange(2000) // 50
    right = random.random(2000) < random.beta(6, 2, 40)[cluster]
    share, freedom = right.mean(), 40 - 1
    variance = np.sum(np.bincount(cluster, right - share) ** 2) / 2000**2 * (1 + 1 / freedom)
    size = share * (1 - share) / variance * (stats.norm.ppf(0.975) / stats.t.ppf(0.975, freedom)) ** 2
    found = ff.evaluate(correct=right, cluster=cluster).accuracy
    assert [found.low, found.high] == pytest.approx(wilson(share, size), abs=2e-4)


def test_the_words_on_strata_give_the_interval():
    stratum, sizes = np.arange(1000) // 500, np.array([9000, 1000])
    right = np.random.default_rng(1).random(1000) < np.array([0.9, 0.2])[stratum]
    weight = (sizes / 500)[stratum]
    share = np.average(right, weights=weight)
    between = (np.bincount(stratum, right) / 500 - share) ** 2 * sizes**2 / 500
    variance = (np.sum((weight * (right - share)) ** 2) - between @ (1 - 500 / sizes)) / sizes.sum() ** 2
    found = ff.evaluate(correct=right, weight=weight, strata=stratum).accuracy
    assert [found.low, found.high] == pytest.approx(wilson(share, share * (1 - share) / variance), abs=5e-4)


@pytest.mark.parametrize(
    ("given", "exact"),
    [
        ({"score": OLD}, "The counts at the threshold, log loss and Brier score are exact"),
        ({"score": 9 * OLD, "threshold": 4}, "The counts at the threshold are exact"),
        ({"score": OLD, "predicted": 1 - Y}, "The log loss and Brier score are exact"),
        ({"score": 9 * OLD, "lower_is_positive": True}, None),
    ],
)
def test_the_note_and_the_paragraph_agree_on_bins_and_call_only_shown_figures_exact(given, exact):
    evaluation = ff.evaluate(actual=Y, bins=True, **given)
    (note,) = (each.message for each in evaluation.notes if each.code == "binned")
    for text in (note, paragraph(evaluation)):
        assert f"rounded into {evaluation.to_dict()['bins']['cells']} bins" in text
        assert re.findall(r"The [^.]* are exact", text) == [exact] * bool(exact)


def test_the_holdouts_file_is_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "june.csv").write_text("y,old\n" + "1,0.8\n0,0.3\n" * 5 + "1,\n")
    choice = ff.evaluate(**SCORES, missing="drop").choose_threshold(holdout="june.csv")
    assert 'holdout of 10 rows from "june.csv" (1 more was left out)' in paragraph(choice)


def test_slices_without_a_name_are_not_called_by():
    one = ff.evaluate(actual=Y, score=OLD, by=GROUP, abstain_below=0.55)
    two = ff.compare(actual=Y, score=[OLD, OLD[::-1]], by=PLACE % 2, fail_on_regression=True)
    for result in (one, two):
        assert not re.search(r'(?i)\bby (by\b|"by"|&#34;by)', str(result) + result.to_html())
    assert "By slice, worst F1 first" in str(one)
    assert "F1 by slice" in {
        one.plot.slices(Figure().add_subplot()).get_title(at) for at in ("left", "center")
    }
