"""What a search finds, and the figures that it gives for it."""

import pickle
from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from scipy.stats import binomtest, fisher_exact
from sklearn import metrics as sk

import fourfold as ff
from simulations import diagnosis as simulated
from tests.results.diagnosis.tables import RULE, WEAK, codes, features, planted, rules, with_errors

RANDOM = np.random.default_rng(5)
ROWS = 4000
DAYS = RANDOM.integers(60, size=ROWS)
KINDS = features(ROWS).with_columns(
    income=pl.Series(np.where(RANDOM.random(ROWS) < 0.1, np.nan, RANDOM.normal(size=ROWS))).fill_nan(None),
    day=pl.Series([date(2026, 1, 1) + timedelta(int(k)) for k in DAYS]),
    text=pl.Series([f"{k:04} " + "é" * int(n) for k, n in enumerate(RANDOM.integers(1, 90, ROWS))]),
    shop=pl.Series([f"shop {k}" for k in RANDOM.integers(12, size=ROWS)]),
    floor=RANDOM.integers(9, size=ROWS),
    mobile=RANDOM.random(ROWS) < 0.3,
    city=pl.Series(
        [None if k == 0 else "a, b" if k == 1 else f"c{k}" for k in RANDOM.integers(8, size=ROWS)]
    ),
)
PLACES = {
    "income is missing": pl.col("income").is_null(),
    "city is missing": pl.col("city").is_null(),
    'city = "a, b"': pl.col("city") == "a, b",
    "day >= 2026-02-20": pl.col("day") >= date(2026, 2, 20),
    "2026-01-10 <= day <= 2026-01-16": pl.col("day").is_between(date(2026, 1, 10), date(2026, 1, 16)),
    "length of text > 80": pl.col("text").str.len_chars() > 80,
    "shop in (shop 3, shop 7)": pl.col("shop").is_in(["shop 3", "shop 7"]),
    "shop != shop 3": pl.col("shop") != "shop 3",
    "floor = 4": pl.col("floor") == 4,
    "100 < amount <= 200": (pl.col("amount") > 100) & (pl.col("amount") <= 200),
    "age <= 30 and mobile = True": (pl.col("age") <= 30) & pl.col("mobile"),
}


@pytest.mark.parametrize("rule", PLACES)
def test_every_kind_of_column_is_searched_and_the_rule_says_which_rows(rule, tmp_path):
    table = with_errors(KINDS, PLACES[rule], inside=0.8)
    expected = table.with_row_index().filter(PLACES[rule])["index"].to_list()
    table.write_csv(tmp_path / "t.csv")
    found = ff.diagnose(table)
    assert rules(found) == [rule] and found.rows(0)["row_index"].to_list() == expected
    for data in (tmp_path / "t.csv", table.lazy()):
        assert ff.diagnose(data).segments.select("rule", "rows").rows() == [(rule, len(expected))]


@pytest.mark.parametrize("word", ["x", "a few words "])
def test_text_that_repeats_is_searched_by_its_length_too(word):
    table = features().with_columns(text=pl.Series([word * (1 + k % 50) for k in range(ROWS)]))
    table = with_errors(table, pl.col("text").str.len_chars() > 40 * len(word))
    for data in (table, table.lazy()):
        assert rules(ff.diagnose(data)) == [f"length of text > {40 * len(word)}"]


def test_moments_are_searched_by_their_day():
    at = pl.Series([datetime(2026, 1, 1, 0, 0) + timedelta(int(k), 7 * n) for n, k in enumerate(DAYS)])
    table = with_errors(features(ROWS).with_columns(at=at), pl.col("at") >= datetime(2026, 2, 20), inside=0.8)
    as_text = table.with_columns(pl.col("at").dt.strftime("%d.%m.%Y %H:%M:%S"))
    for data in (table, table.to_pandas(), table.lazy(), as_text):
        assert rules(ff.diagnose(data)) == ["at >= 2026-02-20"]


@pytest.mark.parametrize(
    ("metric", "reference"),
    [
        (None, sk.accuracy_score),
        ("recall", sk.recall_score),
        ("precision", sk.precision_score),
        ("f1", sk.f1_score),
        ("mcc", sk.matthews_corrcoef),
        ("fpr", lambda y, p, **more: 1 - sk.recall_score(y, p, pos_label=0, **more)),
    ],
)
@pytest.mark.parametrize("weighted", [False, True])
def test_values_are_those_of_the_segments_rows_and_of_all_the_others(metric, reference, weighted):
    table = planted().with_columns(w=np.random.default_rng(2).uniform(0.5, 3, ROWS) if weighted else 1.0)
    found = ff.diagnose(table, metric=metric, weight="w" if weighted else None)
    (segment,) = found.segments.to_dicts()
    sides = table.filter(WEAK), table.filter(~WEAK)
    own, rest = (reference(t["actual"], t["predicted"], sample_weight=t["w"].to_numpy()) for t in sides)
    assert (segment["rule"], segment["rows"]) == (RULE, len(sides[0]))
    assert (segment["value"], segment["rest"]) == pytest.approx((own, rest))
    assert segment["low"] <= own <= segment["high"] and segment["p"] < 1e-6


def test_the_interval_and_p_come_from_the_rows_that_were_not_searched():
    table = planted(inside=0.3)
    found = ff.diagnose(table).to_dict()
    (segment,), held = found["segments"], found["rows"]["confirming"]
    rows, right = (
        segment["confirmed"]["rows"],
        round(segment["confirmed"]["value"] * segment["confirmed"]["rows"]),
    )
    assert held + found["rows"]["searched"] == ROWS and 0.4 < rows / segment["rows"] < 0.6
    assert (segment["low"], segment["high"]) == pytest.approx(
        binomtest(right, rows).proportion_ci(method="wilson")
    )
    # The other rows' errors are not given for that half alone, but lie within a third of their mean.
    others, usual = held - rows, (held - rows) * (1 - segment["rest"])
    bounds = [
        2 * fisher_exact([[right, rows - right], [others - wrong, wrong]], "less").pvalue
        for wrong in (round(usual * 2 / 3), round(usual * 4 / 3))
    ]
    assert bounds[0] < segment["p"] < bounds[1]


def test_a_weakness_that_only_the_searched_rows_have_is_not_reported(monkeypatch):
    from fourfold.results.diagnosis import findings

    splits, split_of = [], findings.split_of
    monkeypatch.setattr(findings, "split_of", lambda *given: splits.append(split_of(*given)) or splits[-1])
    ff.diagnose(planted())
    searched = pl.int_range(ROWS).is_in(splits[0][0].index.tolist())
    found = ff.diagnose(with_errors(features(), WEAK & searched))
    assert rules(found) == [] and found.to_dict()["tried"] and found.not_tested is None
    assert "did not hold" in " ".join(str(found).split())


def test_the_sentence_gives_the_share_of_the_rows_and_of_the_misses():
    table = planted()
    missed = table.filter(pl.col("actual") > pl.col("predicted"))
    of_rows, of_misses = (len(each.filter(WEAK)) / len(each) for each in (table, missed))
    printed = " ".join(str(ff.diagnose(table, metric="recall")).split())
    assert (
        f"{RULE}: recall 0." in printed
        and f"elsewhere, {of_rows:.0%} of rows, {of_misses:.0%} of misses" in printed
    )


def test_segments_do_not_repeat_each_other():
    table = features(8000).with_columns(twice=2 * pl.col("amount"), region=pl.col("country") == "BR")
    found = ff.diagnose(with_errors(table, WEAK | (pl.col("age") > 72)))
    one, other = (set(found.rows(k)["row_index"]) for k in (0, 1))
    assert len(rules(found)) == 2 and "age > 72" in rules(found) and len(one & other) < 0.2 * len(one)


def test_a_weak_majority_does_not_hide_a_weaker_segment_in_it():
    table = with_errors(features(12_000), pl.col("age") > 30, inside=0.25, outside=0.0)
    lost = (pl.col("amount") > 480) & (pl.col("age") > 30)
    table = table.with_columns(predicted=pl.when(lost).then(1 - pl.col("actual")).otherwise("predicted"))
    found = rules(ff.diagnose(table, depth=1))
    assert "age > 30" in found and "amount > 480" in found


def test_depth_limits_the_conditions():
    table = with_errors(features(12_000), WEAK & (pl.col("age") > 50), inside=0.9)
    assert rules(ff.diagnose(table, depth=3)) == [f"{RULE} and age > 50"]
    assert all(" and " not in rule for rule in rules(ff.diagnose(table, depth=1)))


def test_two_columns_that_say_nothing_alone_are_found_together():
    random = np.random.default_rng(3)
    table = pl.DataFrame({f"x{k}": random.random(ROWS) < 0.5 for k in range(12)})
    found = ff.diagnose(with_errors(table, pl.col("x3") ^ pl.col("x8"), inside=0.3))
    assert sorted(rules(found)) == ["x3 = False and x8 = True", "x3 = True and x8 = False"]


def test_of_two_models_it_finds_where_the_second_got_worse_and_not_where_both_are_bad():
    old = with_errors(features(), pl.col("age") > 60, inside=0.5)
    new = pl.when(WEAK & (pl.int_range(ROWS) % 3 > 0)).then(1 - pl.col("actual")).otherwise("predicted")
    table = old.with_columns(new=new)
    found = ff.diagnose(table, predicted=["predicted", "new"])
    (segment,) = found.to_dict()["segments"]
    own = table.filter(WEAK)
    before, after = (sk.accuracy_score(own["actual"], own[name]) for name in ("predicted", "new"))
    assert (segment["rule"], segment["rest"]) == (RULE, 0)
    assert [segment[key] for key in ("before", "after", "value")] == pytest.approx(
        [before, after, after - before]
    )
    assert segment["low"] <= after - before <= segment["high"] < 0
    assert rules(ff.diagnose(table, predicted=["new", "predicted"])) == []


def test_scores_are_searched_by_metrics_of_their_own():
    table = planted().with_columns(margin=np.abs(np.random.default_rng(1).normal(size=ROWS)))
    table = table.select(
        pl.exclude("predicted", "margin"), s=(2 * pl.col("predicted") - 1) * pl.col("margin")
    )
    own = table.filter(WEAK)
    found = ff.diagnose(table, score="s")
    assert found.metric == "roc_auc" and rules(found) == [RULE]
    assert found.segments["value"][0] == pytest.approx(sk.roc_auc_score(own["actual"], own["s"]))
    found = ff.diagnose(table, score="s", logits=True, metric="log_loss")
    assert found.segments["value"][0] == pytest.approx(
        sk.log_loss(own["actual"], 1 / (1 + np.exp(-own["s"])))
    )


def test_many_classes_label_sets_and_flags_are_searched():
    table = planted()
    classes = np.random.default_rng(0).integers(5, size=ROWS)
    wrong, others = (table["actual"] != table["predicted"]).to_numpy(), table.drop("actual", "predicted")
    for given in (
        {"actual": classes, "predicted": (classes + wrong) % 5},
        {"actual": classes, "predicted": (classes + wrong) % 5, "metric": "macro_f1"},
        {"actual": [{k, 9} for k in classes], "predicted": [{k, 9} for k in (classes + wrong) % 5]},
        {"correct": ~wrong},
    ):
        assert rules(ff.diagnose(others, **given)) == [RULE]


def test_recall_is_searched_where_positives_are_rare():
    assert ff.diagnose(planted(positives=0.05)).metric == "recall"
    assert ff.diagnose(planted(positives=0)).metric == "accuracy"


def test_a_segment_that_only_has_more_of_the_harder_class_says_so():
    random, table = np.random.default_rng(4), features()
    actual = random.random(ROWS) < np.where(table["country"] == "BR", 0.9, 0.2)
    found = ff.diagnose(table, actual=actual, predicted=actual & (random.random(ROWS) < 0.5))
    assert rules(found) == ["country = BR"] and "may be the only cause" in " ".join(str(found).split())
    assert found.to_dict()["segments"][0]["positives"]["inside"] == actual[table["country"] == "BR"].mean()
    assert ff.diagnose(planted()).to_dict()["segments"][0]["positives"] is None


def test_clusters_are_not_taken_for_independent_rows():
    random = np.random.default_rng(0)
    users = with_errors(features(60), pl.col("age") < 0, outside=0.3).with_row_index("user")
    table = users[random.integers(60, size=ROWS)]
    assert rules(ff.diagnose(table.drop("user")))
    for data in (table, table.lazy()):
        assert rules(ff.diagnose(data, cluster="user")) == []


def test_frequencies_count_as_the_rows_that_they_stand_for():
    rows = planted().with_columns(pl.col("amount") > 250).drop("age")
    counted = rows.group_by(pl.all(), maintain_order=True).len("times")
    one, other = ff.diagnose(rows), ff.diagnose(counted, weight="times", weight_kind="frequency")
    assert rules(one) == rules(other) == ["country = BR and amount = True"]
    assert other.segments["value"][0] == pytest.approx(one.segments["value"][0])
    assert other.segments["rows"][0] == len(other.rows(0)) == 4
    widths = [(each.segments["high"] - each.segments["low"])[0] for each in (one, other)]
    assert widths[0] == pytest.approx(widths[1], rel=0.15)


def test_noise_is_seldom_reported_although_a_rule_is_nearly_always_tried():
    alarms, tested = np.mean([simulated.false_alarms(setting, 2, seed=1) for setting in simulated.NULLS], 0)
    assert alarms < 0.1 and tested > 0.8


def test_too_little_data_is_not_tested_which_never_reads_as_nothing_found():
    few_clusters = planted().with_columns(site=pl.int_range(ROWS) % 6)
    for found in (ff.diagnose(planted(12)), ff.diagnose(few_clusters, cluster="site")):
        assert "too few" in found.not_tested and "Found" not in str(found) and found.segments.is_empty()
    assert ff.diagnose(planted(inside=0, outside=0)).not_tested is None


def test_rows_that_were_left_out_keep_the_others_in_their_places():
    gaps = pl.when(pl.int_range(ROWS) % 7 > 0)
    table = planted().with_columns(gaps.then("actual"), w=pl.when(pl.int_range(ROWS) % 5 > 0).then(1.0))
    expected = table.with_row_index().filter(WEAK).drop_nulls()["index"].to_list()
    for data in (table, table.lazy()):
        found = ff.diagnose(data, weight="w", missing="drop")
        assert found.rows(0)["row_index"].to_list() == expected and found.segments["rows"][0] == len(expected)
        assert "missing-dropped" in codes(found)


def test_a_seed_gives_the_same_result_and_a_pickle_keeps_it():
    table = planted()
    found = ff.diagnose(table, seed=3)
    assert found.to_dict() == ff.diagnose(table, seed=3).to_dict() != ff.diagnose(table, seed=4).to_dict()
    assert pickle.loads(pickle.dumps(found)).to_dict() == found.to_dict()
