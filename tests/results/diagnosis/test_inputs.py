"""Which columns a search reads, through which routes, and what it refuses."""

import json
import re

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest

import fourfold as ff
from fourfold.results.diagnosis import halves
from tests.results.diagnosis.tables import RULE, WEAK, codes, features, planted, rules, with_errors

TABLE = planted()
OWN = TABLE.filter(WEAK)
EXPECTED = [(RULE, len(OWN), pytest.approx((OWN["actual"] == OWN["predicted"]).mean()))]


def summary(found):
    return found.segments.select("rule", "rows", "value").rows()


@pytest.fixture
def small_memory(monkeypatch):
    """So that a file of a few thousand rows is sampled as a large one is."""
    monkeypatch.setattr(halves, "MOST_SEARCHED", 1200)
    monkeypatch.setattr(halves, "FEWEST_SEARCHED", 1200)


def test_ids_and_columns_that_restate_the_outcome_are_skipped_with_a_note():
    random, is_right = np.random.default_rng(0), pl.col("actual") == pl.col("predicted")
    table = TABLE.with_columns(
        s=(pl.col("predicted") + random.uniform(0.01, 0.99, len(TABLE))) / 2
    ).with_columns(
        row=random.permutation(len(TABLE)),
        customer_id=random.integers(10**9, size=len(TABLE)),
        token=pl.Series([random.bytes(8).hex() for _ in range(len(TABLE))]),
        animal=pl.when(pl.col("actual") == 1).then(pl.lit("cat")).otherwise(pl.lit("dog")),
        ok=is_right,
        outcome_kind=pl.format("{}-{}", "actual", "predicted"),
        logit=(pl.col("s") / (1 - pl.col("s"))).log(),
        loss=(pl.col("s") - pl.col("actual")).abs(),
        constant=1,
        tags=pl.concat_list("age", "age"),
    )
    found = ff.diagnose(table, score="s")
    skipped = {each["column"]: each["reason"].split()[0] for each in found.to_dict()["skipped"]}
    assert skipped == {
        **dict.fromkeys(["row", "customer_id", "token"], "ids"),
        **dict.fromkeys(["predicted", "animal", "ok", "outcome_kind", "logit", "loss"], "restates"),
        "constant": "too",
        "tags": "not",
    }
    assert rules(found) == [RULE] and "columns-skipped" in codes(found)
    # The score that the labels were cut from restates them, also where it is not given.
    assert ff.diagnose(table.select(*TABLE.columns, "s")).to_dict()["skipped"][0]["column"] == "s"


def test_another_models_answers_are_skipped_and_so_are_the_ids_of_a_small_table():
    random = np.random.default_rng(0)
    other = TABLE["predicted"].to_numpy() ^ (random.random(len(TABLE)) < 0.08)
    table = TABLE.with_columns(v1=other, p1=(other + random.random(len(TABLE))) / 2, flag=pl.col("age") % 2)
    found = ff.diagnose(table, metric="recall")
    assert rules(found) == [RULE] and [each["column"] for each in found.to_dict()["skipped"]] == ["v1", "p1"]
    assert ff.diagnose(planted(120).with_row_index("k")).to_dict()["skipped"] == [
        {"column": "k", "reason": "ids"}
    ]


def test_scores_that_are_named_after_the_classes_are_skipped(shared):
    found = ff.diagnose(shared / "reference/hpc_cv.csv").to_dict()
    assert [each["column"] for each in found["skipped"]] == ["VF", "F", "M", "L"]


def test_raw_bytes_and_dates_that_cannot_be_read_are_skipped(tmp_path):
    images = [bytes([255]) * (k % 90) + k.to_bytes(2) for k in range(len(TABLE))]
    days = [f"2026-01-{k % 28 + 1:02}" for k in range(len(TABLE) - 1)]
    table = TABLE.with_columns(image=pl.Series(images), day=pl.Series([*days, "soon"]))
    table.drop("image").write_parquet(path := tmp_path / "t.parquet")
    for data in (path, table.lazy().drop("day")):
        found = ff.diagnose(data)
        assert rules(found) == [RULE] and found.to_dict()["features"] == ["country", "amount", "age"]
    with pytest.raises(ff.InputError, match='"soon", which is not a date'):
        ff.diagnose(path, features="day")


def test_named_features_are_the_only_ones_and_are_searched_whatever_they_hold():
    table = with_errors(features().with_row_index("id"), pl.col("id") > 3500, inside=0.8)
    assert rules(ff.diagnose(table)) == []
    found = ff.diagnose(table, features=["ID", "age"])
    assert rules(found) == ["id > 3500"] and found.to_dict()["features"] == ["id", "age"]


def test_a_finer_class_is_no_restatement_of_the_truth():
    breed = np.random.default_rng(0).integers(8, size=4000)
    wrong = (breed == 5) & (np.arange(4000) % 2 == 0)
    found = ff.diagnose({"breed": [f"b{k}" for k in breed]}, actual=breed > 3, predicted=(breed > 3) ^ wrong)
    assert rules(found) == ["breed = b5"]


def test_every_container_gives_the_same_result(tmp_path):
    TABLE.write_csv(tmp_path / "t.csv")
    TABLE.write_parquet(tmp_path / "t.parquet")
    TABLE.write_ndjson(tmp_path / "t.jsonl")
    TABLE.write_csv(tmp_path / "german.csv", separator=";", decimal_comma=True)
    in_memory = TABLE.to_pandas(), TABLE.to_arrow(), TABLE.to_dict(as_series=False), TABLE.cast(pl.String)
    expected = ff.diagnose(TABLE).to_dict()["segments"]
    for data in (*in_memory, *tmp_path.iterdir()):
        assert ff.diagnose(data).to_dict()["segments"] == expected, data
    given = {name: TABLE[name].to_numpy() for name in ("actual", "predicted")}
    assert ff.diagnose(features=features(), **given).to_dict()["segments"] == expected
    matrix = np.column_stack([TABLE["country"] == "BR", TABLE["amount"]])
    assert rules(ff.diagnose(matrix, **given)) == ["x0 = 1 and x1 > 250"]


@pytest.mark.usefixtures("small_memory")
@pytest.mark.parametrize("design", [{}, {"weight": "one"}, {"cluster": "user"}, {"score": "s"}])
def test_large_files_and_engines_are_searched_on_a_sample_and_confirmed_on_the_rest(design, tmp_path):
    table = TABLE.with_columns(one=1.5, user=pl.int_range(len(TABLE)) // 4, s=0.2 + 0.6 * pl.col("predicted"))
    table.write_csv(tmp_path / "t.csv")
    table.write_parquet(tmp_path / "t.parquet")
    relation = duckdb.read_parquet(str(tmp_path / "t.parquet"))
    for data in (tmp_path / "t.csv", table.lazy(), relation, table):
        found = ff.diagnose(data, features=["country", "amount", "age"], **design)
        rows = found.to_dict()["rows"]
        assert summary(found) == EXPECTED and len(found.rows(0)) == len(OWN)
        assert 1000 < rows["searched"] < 1400
        assert rows["searched"] + rows["confirming"] == len(table) or "cluster" in design


def test_an_engine_that_gives_its_rows_in_another_order_each_time_is_still_confirmed_on_the_rest():
    found = ff.diagnose(duckdb.from_arrow(TABLE.to_arrow()).order("random()"))
    rows = found.to_dict()["rows"]
    assert "country = BR" in rules(found)[0] and rows["searched"] + rows["confirming"] == len(TABLE)


def test_an_engine_whose_rows_change_is_refused():
    changing = duckdb.from_arrow(TABLE.to_arrow()).select("*, random() AS w")
    with pytest.raises(ff.InputError, match="not the same each time"):
        ff.diagnose(changing, score="w")


def test_class_probabilities_stay_in_an_engine_too():
    share = 0.2 + 0.6 * pl.col("predicted") + pl.col("age") / 1000
    table = TABLE.select(pl.exclude("predicted"), p_0=1 - share, p_1=share)
    assert summary(ff.diagnose(table.lazy(), score=["p_0", "p_1"])) == EXPECTED


@pytest.mark.parametrize("is_large", [False, True])
def test_a_late_cell_that_is_no_number_counts_as_missing_with_a_note(is_large, tmp_path, request):
    if is_large:
        request.getfixturevalue("small_memory")
    late = pl.int_range(len(TABLE)) > 3400
    table = with_errors(features(), late).with_columns(
        amount=pl.when(late).then(pl.lit("<5")).otherwise("amount")
    )
    table.write_csv(tmp_path / "t.csv")
    found = ff.diagnose(tmp_path / "t.csv")
    assert summary(found)[0][:2] == ("amount is missing", 599) and "not-numbers" in codes(found)


def test_a_column_whose_first_rows_are_empty_is_still_read_as_numbers(tmp_path):
    table = features().with_columns(amount=pl.when(pl.int_range(4000) > 1500).then("amount"))
    with_errors(table, pl.col("amount") > 400).write_csv(tmp_path / "t.csv")
    assert rules(ff.diagnose(tmp_path / "t.csv")) == ["amount > 400"]


def test_codes_for_missing_values_and_untidy_spellings_are_read_as_in_slices():
    odd = pl.int_range(4000) % 2 == 0
    table = with_errors(features(), (pl.col("age") > 70) | (pl.col("country") == "BR")).with_columns(
        age=pl.when(pl.col("age") > 70).then(-999).otherwise("age"),
        country=pl.when(odd).then(pl.col("country") + " ").otherwise("country"),
    )
    for data in (table, table.lazy()):
        assert sorted(rules(ff.diagnose(data, na="-999"))) == ["age is missing", "country = BR"]


@pytest.mark.parametrize("most", [halves.MOST_SEARCHED, 1500])
def test_two_files_are_two_models_and_a_file_of_the_truth_brings_its_columns(
    most, tmp_path, fourfold, monkeypatch
):
    monkeypatch.setattr(halves, "MOST_SEARCHED", most)
    table = TABLE.with_row_index("id")
    table.with_columns(predicted="actual").write_csv(old := tmp_path / "old.csv")
    table.reverse().write_csv(new := tmp_path / "new.csv")
    found = json.loads(fourfold("diagnose", old, new, "--id", "id", "--format", "json").out)
    assert found["features"] == ["country", "amount", "age"] and found["models"] == ["old.csv", "new.csv"]
    assert [(each["rule"], each["rows"], each["after"]) for each in found["segments"]] == EXPECTED
    table.select("id", "predicted").reverse().write_csv(new)
    table.drop("predicted").write_csv(old)
    assert summary(ff.diagnose(new, truth=old, id="id")) == EXPECTED


def test_two_models_may_be_scores_or_a_long_table():
    scores = TABLE.select(
        pl.exclude("predicted"), a=0.2 + 0.6 * pl.col("actual"), b=0.2 + 0.6 * pl.col("predicted")
    )
    table = TABLE.with_row_index("id")
    long = pl.concat(
        [table.with_columns(predicted="actual", m=pl.lit("a")), table.reverse().with_columns(m=pl.lit("b"))]
    )
    for found in (ff.diagnose(scores, score=["a", "b"]), ff.diagnose(long, model="m", id="id")):
        assert found.segments.select("rule", "rows").rows() == [(RULE, len(OWN))]
        assert found.segments["value"][0] + 1 == EXPECTED[0][2]


@pytest.mark.parametrize(
    ("data", "given", "words"),
    [
        (ff.count(TABLE), {}, "tally holds only counts"),
        (TABLE.select("actual", "predicted"), {}, "no other columns"),
        (None, {"actual": [0, 1], "predicted": [0, 1]}, "no other columns"),
        (TABLE, {"features": "county"}, 'Nearest: "country"'),
        (TABLE, {"features": []}, "one or more columns"),
        (TABLE, {"depth": 0}, "from 1 to 4"),
        (TABLE, {"metric": "prevalence"}, "neither better"),
        (TABLE, {"metric": "roc_auc"}, "needs scores"),
        (TABLE, {"metric": "recal"}, "no metric"),
        (TABLE, {"predicted": {"a": "predicted", "b": "predicted", "c": "predicted"}}, "one model or two"),
        (features(9), {"actual": [0, 1] * 20, "predicted": [0, 1] * 20}, "one value for each row"),
        (TABLE.with_columns(pl.when(WEAK).then("actual")), {"missing": "unlabelled"}, "truth of every row"),
        ({"x": [1], "actual": [["B-A", "O"]], "predicted": [["O", "O"]]}, {}, "one answer a row"),
        (
            {"x": [1, 2]},
            {"actual": np.ones((2, 3, 3), int), "predicted": np.ones((2, 3, 3), int)},
            "one answer",
        ),
        (
            features().to_pandas()[::-1],
            {"actual": pd.Series(TABLE["actual"]), "predicted": pd.Series(TABLE["predicted"])},
            "different order",
        ),
    ],
)
def test_what_cannot_be_searched_is_refused_with_the_cause(data, given, words):
    with pytest.raises(ff.InputError, match=re.escape(words)):
        ff.diagnose(data, **given)


def test_a_segment_that_does_not_exist_has_no_rows():
    with pytest.raises(ff.InputError, match="found 1 segment, numbered from 0"):
        ff.diagnose(TABLE).rows(1)


def test_the_command_gives_every_format_and_keeps_labels_as_text(tmp_path, fourfold):
    label = "<script>\x1b[2J"
    TABLE.rename({"country": "=c"}).with_columns(pl.col("=c").replace("BR", label)).write_csv(
        path := tmp_path / "t.csv"
    )
    printed = {
        kind: fourfold("diagnose", path, "--format", kind, *["--html-rows", 3] * (kind == "html")).out
        for kind in ("text", "markdown", "csv", "html", "json")
    }
    assert json.loads(printed["json"])["segments"][0]["conditions"] == [
        {"column": "=c", "reading": "label", "test": "in", "values": [label]},
        {"column": "amount", "reading": "number", "test": "between", "above": 250, "at_most": None},
    ]
    assert "\x1b" not in printed["text"] + printed["markdown"] and "amount > 250: accuracy" in printed["text"]
    assert "&lt;script&gt;" in printed["html"] and "Mistakes where" in printed["html"]
    assert (
        printed["csv"].startswith("metric,rule,rows,value,low,high,rest,p,reason") and "'=c" in printed["csv"]
    )


def test_the_command_saves_the_rows_and_draws_the_chart(tmp_path, fourfold):
    TABLE.write_csv(path := tmp_path / "t.csv")
    assert not fourfold(
        "diagnose", path, "--features", "country,amount", "--save-rows", tmp_path / "r.csv"
    ).status
    saved = pl.read_csv(tmp_path / "r.csv")
    assert saved["amount"].to_list() == OWN["amount"].to_list() and set(saved["segment"]) == {RULE}
    assert not fourfold("plot", path, "--kind", "segments", "--depth", 1, "-o", tmp_path / "c.svg").status
    assert (
        "--by does not apply"
        in fourfold("plot", path, "--kind", "segments", "--by", "age", "-o", "c.svg").err
    )
    ticks = ff.diagnose(TABLE).plot.segments().get_yticklabels()
    assert [tick.get_text() for tick in ticks] == [RULE, "all rows"]
