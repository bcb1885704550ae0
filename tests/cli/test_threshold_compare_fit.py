"""The commands that choose a threshold, compare models and fit a baseline."""

import json
import re
import runpy
import sys

import numpy as np
import polars as pl
import pytest

from tests.helpers import close, scored_rows


@pytest.fixture
def scores(tmp_path):
    actual, score = scored_rows(400)
    pl.DataFrame(
        {"y": actual, "score": score, "old": score * 0.2 + np.random.default_rng(1).random(400) * 0.8}
    ).write_csv(tmp_path / "s.csv")
    return tmp_path / "s.csv"


@pytest.mark.parametrize("flags", [[], ["--logits"], ["--lower-is-positive"]])
def test_the_printed_threshold_typed_back_gives_the_same_counts(fourfold, scores, flags):
    printed = re.match(r"Threshold (\S+) ", fourfold("threshold", scores, *flags).out)[1]
    chosen = fourfold("threshold", scores, *flags, "--format", "json").json
    assert (
        fourfold("report", scores, *flags, "--threshold", printed, "--format", "json").json["confusion"]
        == chosen["confusion"]
    )


def test_unmeetable_rules_exit_1_and_say_how_near(fourfold, scores):
    done = fourfold("threshold", scores, "--require", "precision>=0.95", "--require", "recall>=0.95")
    assert done.status == 1
    assert "The nearest is" in done.out


def test_a_holdout_and_a_column_of_costs(fourfold, write):
    tuning = write("y,score,amount\n1,0.9,10\n0,0.8,1\n1,0.3,100\n0,0.2,1\n", "tuning.csv")
    later = write("amount,y,score\n7,1,0.25\n1,0,0.4\n5,1,0.5\n", "later.csv")
    flags = ("threshold", tuning, "--cost-fp", "2", "--cost-fn", "amount", "--holdout", later)
    found = fourfold(*flags, "--format", "json").json
    assert (found["threshold"], found["cost"], found["baseline"]["cost"], found["holdout"]["cost"]) == (
        0.3,
        2,
        102,
        9,
    )
    assert found["holdout"]["confusion"] == [[0, 1], [1, 1]]
    assert "False negatives 1 0 -1" in " ".join(fourfold(*flags).out.split())
    assert "holdout,cost,,,,9.0" in fourfold(*flags, "--format", "csv").out


def test_compare_gates_and_follows_the_json_contract(fourfold, scores):
    worse = ("compare", scores, "--score", "score", "--score", "old", "--fail-on-regression")
    done = fourfold(*worse, "--format", "markdown")
    assert (done.status, done.out[:22]) == (1, "**FAILED no regression")
    found = fourfold(*worse, "--format", "json").json
    assert {
        "format",
        "models",
        "reports",
        "differences",
        "fixed",
        "broken",
        "classes",
        "requirements",
        "notes",
    } <= found.keys()
    first, second = (report["metrics"]["roc_auc"]["value"] for report in found["reports"])
    assert found["differences"]["roc_auc"]["value"] == close(second - first)
    assert "old,score,roc_auc" in fourfold(*worse, "--format", "csv").out
    assert (
        fourfold("compare", scores, "--score", "old", "--score", "score", "--fail-on-regression").status == 0
    )


def test_unmatched_and_repeated_ids_are_never_dropped_unseen(fourfold, write):
    old, fewer = write("id,y,pred\n1,1,1\n2,0,1\n", "old.csv"), write("id,pred\n2,0\n", "new.csv")
    assert "lacks 1 id" in fourfold("compare", old, fewer, "--id", "id").err
    kept = fourfold("compare", old, fewer, "--id", "id", "--missing", "drop", "--format", "json").json
    assert (kept["fixed"], kept["notes"][0]["code"]) == (1, "unmatched-ids")
    assert fourfold("compare", old, write("id,pred\n1,0\n1,0\n", "twice.csv"), "--id", "id").status == 2


@pytest.mark.parametrize(
    ("threshold", "expected"), [(0.5, [1 / 2, 1 / 3, 2 / 5]), (0.4, [1 / 2, 2 / 3, 4 / 7])]
)
def test_the_classroom_case(fourfold, shared, examples, threshold, expected):
    r = json.loads((shared / "reference/weather_aus_sample.json").read_text())["logistic_sunshine"]
    flags = (
        "--actual",
        "RainTomorrow",
        "--features",
        "Sunshine",
        "--missing",
        "drop",
        "--threshold",
        threshold,
        "--format",
        "json",
    )
    done = fourfold(
        "fit", shared / "reference/weather_aus_sample.csv", "--test", examples / "rain_test.csv", *flags
    )
    assert [done.value(name) for name in ("precision", "recall", "f1")] == close(expected)
    assert done.json["training_rows"] == 728
    assert [each["value"] for each in done.json["coefficients"]] == close(
        [r["intercept"], r["coefficient"]], 1e-6
    )


def test_the_rain_script_prints_three_lines(examples, capsys):
    runpy.run_path(str(examples / "rain.py"))
    assert capsys.readouterr().out == "Precision: 0.50\nRecall: 0.33\nF1: 0.40\n"


def test_a_seeded_stratified_split_whose_saved_predictions_give_the_same_report(fourfold, examples, tmp_path):
    flags = ("fit", examples / "rain.csv", "--actual", "RainTomorrow", "--format", "json")
    found = fourfold(*flags, "--save-predictions", tmp_path / "p.csv").json
    sizes = pl.read_csv(examples / "rain.csv")["RainTomorrow"].value_counts().sort("RainTomorrow")["count"]
    assert [each["support"] for each in found["classes"]] == [round(size / 4) for size in sizes]
    assert fourfold(*flags).json == found != fourfold(*flags, "--seed", "1").json
    again = fourfold(
        "report",
        tmp_path / "p.csv",
        "--actual",
        "RainTomorrow",
        "--predicted",
        "predicted",
        "--format",
        "json",
    )
    assert again.json["confusion"] == found["confusion"]


def test_categories_and_many_classes_are_fitted_and_separation_is_noted(fourfold, write):
    rows = [
        f"{number},{colour},{label}"
        for number, (colour, label) in enumerate([("red", "a"), ("green", "b"), ("blue", "c")] * 12)
    ]
    found = fourfold("fit", write("id,colour,label\n" + "\n".join(rows)), "--format", "json")
    assert found.value("accuracy") == 1
    assert {"penalised", "features-skipped"} <= {note["code"] for note in found.json["notes"]}


def test_fit_without_scikit_learn_names_the_extra(fourfold, examples, monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn", None)
    done = fourfold("fit", examples / "rain.csv", "--actual", "RainTomorrow")
    assert (done.status, "[fit]" in done.err) == (2, True)
