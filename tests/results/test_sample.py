"""The rows that `sample` chooses: their weights, their chances, and what they save."""

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.special import logit
from scipy.stats import chisquare

import fourfold as ff
from fourfold.measures.estimators import NoInterval
from fourfold.measures.registry import METRICS
from fourfold.sources.files import counting
from simulations import sampling
from tests.helpers import scored_rows

ADDED = ["row_index", "sample_stratum", "sample_weight"]
ACTUAL, SCORE = scored_rows(4000, share=0.05, separation=2.5)
SCORE = SCORE**4
RANDOM = np.random.default_rng(0)
CLASSES = RANDOM.choice(["cat", "dog", "eel"], 4000, p=[0.9, 0.08, 0.02])
ANSWERS = {
    "score": {"score": SCORE},
    "tied scores": {"score": SCORE.round(1)},
    "one score": {"score": np.full(4000, 0.2)},
    "logits": {"score": logit(SCORE), "logits": True},
    "infinite": {"score": np.where(SCORE > 0.5, np.inf, np.where(SCORE < 0.01, -np.inf, 0)), "threshold": 1},
    "uncut": {"score": 100 * SCORE},
    "nothing flagged": {"score": SCORE / 10},
    "all flagged": {"score": SCORE, "threshold": 0},
    "labels": {"predicted": SCORE > 0.5},
    "one label": {"predicted": ["cat"] * 4000},
    "labels and score": {"predicted": np.where(SCORE > 0.3, "spam", "ham"), "score": SCORE},
    "classes": {"predicted": CLASSES},
    "confidence": {"predicted": CLASSES, "score": RANDOM.random(4000)},
    "class scores": {"score": RANDOM.dirichlet([5, 1, 1], 4000)},
    "two class scores": {"score": np.column_stack([1 - SCORE, SCORE])},
    "many classes": {"predicted": RANDOM.zipf(1.3, 4000)},
    "pipeline": {"predicted": [{"label": label, "score": 0.9} for label in CLASSES]},
}


@pytest.mark.parametrize("size", [2, 7, 300, 3999])
@pytest.mark.parametrize("kind", ANSWERS)
def test_distinct_rows_are_drawn_whose_weights_add_up_to_the_population(kind, size):
    rows = ff.sample(**ANSWERS[kind], size=size)
    assert rows.columns[-3:] == ADDED
    assert len(rows) == rows["row_index"].n_unique() == size
    assert rows["sample_weight"].sum() == pytest.approx(4000)
    for _, stratum in rows.group_by("sample_stratum"):
        (weight,) = stratum["sample_weight"].unique()
        assert weight == 1 or (weight > 1 and len(stratum) >= 2)


def test_a_weight_is_the_stratums_rows_over_those_drawn():
    for (label,), stratum in ff.sample(predicted=CLASSES, size=200).group_by("predicted"):
        assert stratum["sample_weight"].to_list() == [np.sum(label == CLASSES) / len(stratum)] * len(stratum)


def test_each_row_is_drawn_as_often_as_its_weight_says():
    score = np.linspace(0, 0.6, 120)
    drawn = pl.concat(ff.sample(score=score, size=20, seed=seed) for seed in range(200))
    found = drawn.group_by("row_index").agg(pl.len(), pl.col("sample_weight").mean())
    assert len(found) == 120
    assert chisquare(found["len"], 200 / found["sample_weight"]).pvalue > 0.01


def test_the_rows_are_shuffled_and_are_those_of_the_data():
    rows = ff.sample({"id": np.arange(4000) * 3, "score": SCORE}, size=400)
    index = rows["row_index"].to_numpy()
    assert rows["id"].to_list() == list(index * 3) and rows["score"].to_list() == list(SCORE[index])
    for name in ("row_index", "score"):
        assert abs(np.corrcoef(np.arange(400), rows[name].rank())[0, 1]) < 0.15


def test_the_seed_alone_decides_and_the_truth_plays_no_part():
    first = ff.sample({"score": SCORE, "actual": ACTUAL}, size=50, seed=3)[ADDED]
    assert first.equals(ff.sample({"score": SCORE, "label": 1 - ACTUAL}, size=50, seed=3)[ADDED])
    assert not first.equals(ff.sample({"score": SCORE}, size=50, seed=4)[ADDED])


@pytest.mark.parametrize("columns", [{"score": SCORE}, {"predicted": CLASSES, "confidence": SCORE}])
def test_every_route_draws_the_same_rows_whatever_the_page(columns, tmp_path, monkeypatch):
    monkeypatch.setattr(counting, "PAGE_VALUES", 700)
    frame = pl.DataFrame(columns)
    frame.write_parquet(tmp_path / "all.parquet")
    frame.write_ndjson(tmp_path / "all.jsonl")
    parts = [tmp_path / "a.csv", tmp_path / "b.csv"]
    frame[:1500].write_csv(parts[0]), frame[1500:].write_csv(parts[1])
    relation = duckdb.read_parquet(str(tmp_path / "all.parquet"))
    expected = ff.sample(frame, size=100)
    for data in (*tmp_path.glob("all.*"), parts, frame.lazy(), relation, pd.DataFrame(columns), columns):
        assert ff.sample(data, size=100).equals(expected)


def test_a_score_that_runs_the_other_way_draws_the_same_rows():
    usual = ff.sample(score=100 * SCORE, threshold=50, size=100)
    turned = ff.sample(score=-100 * SCORE, threshold=-50, lower_is_positive=True, size=100)
    assert usual["row_index"].equals(turned["row_index"])


@pytest.mark.parametrize("predicted", [None, SCORE > 0.5])
def test_no_stratum_crosses_the_threshold(predicted):
    rows = ff.sample(predicted=predicted, score=SCORE.round(1), threshold=0.3, size=200)
    assert rows.filter(pl.col("score") >= 0.3)["sample_weight"].sum() == pytest.approx(
        np.sum(SCORE.round(1) >= 0.3)
    )


def test_the_metric_decides_where_the_labels_go():
    def flagged(metric):
        return (ff.sample(score=SCORE, size=200, metric=metric)["score"] >= 0.5).sum()

    assert flagged("precision") > flagged("f1") > flagged("npv")
    eels = [
        (ff.sample(predicted=CLASSES, size=100, metric=f"precision[{x}]")["predicted"] == "eel").sum()
        for x in ("eel", "dog")
    ]
    assert eels[0] > 5 * eels[1]


@pytest.mark.parametrize("kind", ["score", "class scores", "two class scores", "confidence"])
def test_a_sample_can_aim_at_every_metric_that_has_an_interval(kind):
    for name, metric in METRICS.items():
        if not isinstance(metric.estimator, NoInterval):
            assert ff.sample(**ANSWERS[kind], size=60, metric=name)["sample_weight"].sum() == pytest.approx(
                4000
            )


def test_f1_gets_a_narrower_interval_that_still_covers():
    (chosen, plain), (covered, _) = sampling.outcome(sampling.scored(), "f1", 40)
    assert chosen <= 0.7 * plain and covered >= 0.9


def test_a_population_within_the_size_is_taken_whole():
    with pytest.warns(ff.InputWarning, match="only 30 rows"):
        rows = ff.sample(score=SCORE[:30])
    assert sorted(rows["row_index"]) == list(range(30)) and set(rows["sample_weight"]) == {1}


def test_rows_without_an_answer_are_refused_left_out_or_drawn_from():
    labels = [None if place % 10 == 3 else label for place, label in enumerate(CLASSES)]
    with pytest.raises(ff.InputError, match=r"index 3: .* 400 missing values"):
        ff.sample(predicted=labels)
    with pytest.warns(ff.InputWarning, match="400 rows without an answer"):
        assert ff.sample(predicted=labels, missing="drop")["sample_weight"].sum() == pytest.approx(3600)
    rows = ff.sample(predicted=labels, missing="wrong")
    assert rows.filter(pl.col("predicted").is_null())["sample_weight"].sum() == pytest.approx(400)


def test_the_users_own_columns_of_these_names_are_kept():
    with pytest.warns(ff.InputWarning, match="original_sample_weight"):
        rows = ff.sample({"score": SCORE, "sample_weight": np.full(4000, 7)}, size=50)
    assert set(rows["original_sample_weight"]) == {7} and rows["sample_weight"].sum() == pytest.approx(4000)


@pytest.mark.parametrize(
    ("data", "given", "words"),
    [
        (None, {}, "Give score= or predicted="),
        (SCORE, {}, "Give values by name"),
        (None, {"score": []}, "no answers"),
        (None, {"score": SCORE, "size": 0}, "from 2 up"),
        (None, {"score": SCORE, "size": 0.1}, "whole number"),
        (None, {"score": 100 * SCORE, "metric": "f1"}, "needs threshold="),
        (None, {"score": SCORE, "threshold": [0.2, 0.4]}, "one model"),
        (None, {"predicted": CLASSES, "threshold": 0.3}, "cuts a score"),
        (None, {"predicted": CLASSES, "metric": "roc_auc"}, "needs scores"),
        (None, {"predicted": CLASSES, "metric": "recall[cow]"}, "not among the labels"),
        (None, {"predicted": [["a", "b"], ["a"]]}, "several labels a row"),
        ({"id": [1, 2, 3], "score": SCORE}, {}, "has 3 rows"),
        ({"a": SCORE, "b": SCORE}, {}, "No column has a usual name"),
        (ff.count(actual=ACTUAL, score=SCORE), {}, "only counts"),
        (ff.sample(score=SCORE), {}, "a sample already"),
    ],
)
def test_what_cannot_be_drawn_is_refused(data, given, words):
    with pytest.raises(ff.InputError, match=words):
        ff.sample(data, **given)
