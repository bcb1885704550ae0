"""Columns that would mislead a search: leaks, ids, amounts of money, months and bytes."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

import fourfold as ff
from fourfold.results.diagnosis import halves
from fourfold.results.diagnosis.amounts import amounts
from tests.results.diagnosis.tables import RULE, codes, features, planted, rules, with_errors

ROWS = 4000
EVEN = with_errors(features(), pl.col("age") < 0, outside=0.12)
ACTUAL, PREDICTED = (EVEN[name].to_numpy() == 1 for name in ("actual", "predicted"))
RANDOM = np.random.default_rng(11)
KIND, CHANCE = RANDOM.choice(["a", "b", "c"], ROWS), RANDOM.random(ROWS)


def only(where, values, otherwise=None):
    return pl.Series(np.where(where, values, otherwise).tolist())


def skipped(found):
    return {each["column"]: each["reason"] for each in found.to_dict()["skipped"]}


def routes(table, folder):
    table.write_csv(folder / "t.csv")
    table.write_parquet(folder / "t.parquet")
    return table, table.lazy(), folder / "t.csv", folder / "t.parquet"


@pytest.mark.parametrize(
    ("column", "metric"),
    [
        (only(PREDICTED, KIND), "recall"),
        (only(PREDICTED, KIND), "fpr"),
        (only(PREDICTED ^ (CHANCE < 0.02), KIND), "recall"),
        (only(ACTUAL, KIND, "none"), "f1"),
        (only(ACTUAL, KIND, np.where(CHANCE < 0.5, "x", "y")), "precision"),
        (only(ACTUAL, 1 + CHANCE, np.nan), "f1"),
    ],
)
def test_a_column_that_tells_a_label_with_several_values_is_skipped(column, metric):
    found = ff.diagnose(EVEN.with_columns(leak=column), metric=metric)
    assert rules(found) == [] and skipped(found) == {"leak": "restates the truth or the prediction"}


@pytest.mark.parametrize("metric", ["recall", "accuracy"])
def test_a_kind_of_positive_that_is_missed_more_often_is_still_found(metric):
    missed = ACTUAL & (KIND == "b") & (CHANCE < 0.3)
    table = EVEN.with_columns(kind=only(ACTUAL, KIND, "none"), predicted=1 * (PREDICTED & ~missed))
    found = ff.diagnose(table, metric=metric)
    assert rules(found) == ["kind = b"] and ("may-be-a-leak" in codes(found)) == (metric == "accuracy")


@pytest.mark.parametrize(("side", "rule"), [(True, "note is not missing"), (False, "note is missing")])
def test_a_column_that_marks_only_wrong_or_only_right_rows_gets_a_hint(side, rule):
    found = ff.diagnose(EVEN.with_columns(note=only(((ACTUAL != PREDICTED) == side) & (CHANCE < 0.7), KIND)))
    assert rules(found) == [rule] and codes(found) == ["may-be-a-leak"] and '"note"' in found.notes[0].message


def test_a_total_failure_is_reported_and_an_ordinary_one_gets_no_hint():
    assert rules(ff.diagnose(with_errors(features(), pl.col("country") == "BR", 1, 0))) == ["country = BR"]
    assert codes(ff.diagnose(planted())) == []


@pytest.mark.parametrize("elsewhere", [0, 0.01])
def test_a_total_failure_is_reported_from_right_or_wrong_flags_too(elsewhere):
    site = np.random.default_rng(4).choice(list("abcd"), ROWS)
    found = ff.diagnose({"site": site, "ok": (site != "c") & (elsewhere <= CHANCE)}, correct="ok")
    assert rules(found) == ["site = c"] and codes(found) == ["may-be-a-leak"]


def test_an_id_that_repeats_is_a_category_and_a_quantity_named_index_is_not(tmp_path):
    number = np.random.default_rng(2).integers(20, size=ROWS)
    table = with_errors(features().with_columns(store_id=number), pl.col("store_id").is_in([12, 13]), 0.7)
    table.cast({"store_id": pl.Float64}).write_csv(tmp_path / "floats.csv")
    for data in (*routes(table, tmp_path), tmp_path / "floats.csv"):
        found = ff.diagnose(data)
        assert found.segments.select("rule", "rows").rows() == [
            ("store_id in (12, 13)", np.isin(number, [12, 13]).sum())
        ]
    table = with_errors(features().rename({"age": "uv_index"}), pl.col("uv_index") > 70)
    assert rules(ff.diagnose(table)) == ["uv_index > 70"]


@pytest.mark.parametrize("users", [60, 1000])
@pytest.mark.parametrize("kind", [pl.Int64, pl.String])
def test_errors_that_go_together_within_an_id_suggest_clusters(users, kind):
    random = np.random.default_rng(3)
    user = random.integers(users, size=ROWS)
    table = EVEN.with_columns(user_id=pl.Series(user).cast(kind))
    assert "may-not-be-independent" not in codes(ff.diagnose(table))
    table = table.with_columns(predicted=1 * (ACTUAL ^ (random.beta(0.5, 2, users)[user] > CHANCE)))
    found = ff.diagnose(table)
    assert any("cluster=" in note.message and "user_id" in note.message for note in found.notes)
    assert not any("user_id <" in rule or "user_id >" in rule for rule in rules(found))
    assert "may-not-be-independent" not in codes(ff.diagnose(table, cluster="user_id"))


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["$1,700.52", "$1,700", "-$5", "($5.10)", "$-2", "7"], [1700.52, 1700, -5, -5.1, -2, 7]),
        (["1.700,52 €", "1.700 €", "0,5 €", "1 200 €"], [1700.52, 1700, 0.5, 1200]),
        (["€1.700", "€950"], [1700, 950]),
        (["$3.499", "$3.5"], [3.499, 3.5]),
        (["₹1,23,456.50", "₹12"], [123456.5, 12]),
        (["USD 5", "USD 6", "EUR 7", "INV 8", ""], [5, 6, np.nan, np.nan, np.nan]),
        (["1.5", "1,5", "1,500"], [1.5, 1.5, np.nan]),
        (["63%", "7.5 %"], [0.63, 0.075]),
    ],
)
def test_amounts_are_read_as_people_write_them(texts, expected):
    np.testing.assert_array_equal(amounts(texts), expected)


@pytest.mark.parametrize("most", [halves.MOST_SEARCHED, 1500])
def test_amounts_with_a_currency_sign_are_searched_as_numbers(most, tmp_path, monkeypatch):
    monkeypatch.setattr(halves, "MOST_SEARCHED", most)
    monkeypatch.setattr(halves, "FEWEST_SEARCHED", 1500)
    table = with_errors(features().with_columns(pl.col("amount") * 10), pl.col("amount") > 4000, inside=0.8)
    expected = [("amount > 4000", (table["amount"] > 4000).sum())]
    table = table.with_columns(amount=pl.Series([f"${each:,.2f}" for each in table["amount"]]))
    for data in routes(table, tmp_path):
        assert ff.diagnose(data).segments.select("rule", "rows").rows() == expected


def test_naming_the_columns_is_not_advised_where_it_would_not_help():
    (note,) = ff.diagnose(planted().with_columns(x=pl.Series([f"A{k:05}" for k in range(ROWS)]))).notes
    assert "text that hardly repeats" in note.message and not note.options


@pytest.mark.parametrize(
    ("spelling", "kind", "rule"),
    [
        ("%Y-%m", pl.String, "x >= 2025-09-01"),
        ("%Y%m%d", pl.Int64, "x >= 20250901"),
        ("%F", pl.String, "x >= 2025-09-01"),
    ],
)
def test_a_period_starts_at_a_date_that_occurs(spelling, kind, rule, tmp_path):
    offsets = np.random.default_rng(4).integers(120, size=ROWS)
    days = pl.Series([date(2025, 6, 1) + timedelta(int(k)) for k in offsets])
    table = with_errors(features().with_columns(x=days), pl.col("x") >= date(2025, 9, 1), inside=0.8)
    for data in routes(table.with_columns(pl.col("x").dt.strftime(spelling).cast(kind)), tmp_path):
        assert ff.diagnose(data).segments.select("rule", "rows").rows() == [(rule, (offsets >= 92).sum())]


def test_raw_bytes_are_skipped_in_files_and_in_memory(tmp_path):
    table = planted().with_columns(image=pl.Series([RANDOM.bytes(5 + k % 90) for k in range(ROWS)]))
    table.write_parquet(tmp_path / "t.parquet")
    for data in (tmp_path / "t.parquet", table, table.to_pandas()):
        found = ff.diagnose(data)
        assert rules(found) == [RULE] and skipped(found) == {"image": "raw bytes"}


def test_the_flag_for_slices_points_to_the_one_for_features(fourfold):
    refused = fourfold("diagnose", "t.csv", "--by", "race")
    assert refused.status == 2 and "give --features" in " ".join(refused.err.split())
