"""`fourfold report` as a user runs it."""

import csv
import io
import json
import subprocess
import sys

import polars as pl
import pytest

from tests.helpers import close

SPAM = "label,prediction\n" + "0,0\n" * 8 + "1,0\n" * 2
COUNTS = ("report", "--counts", "tp=4,fp=3,fn=2,tn=5")


def test_the_first_screen(fourfold, write):
    done = fourfold("report", write(SPAM, "spam.csv"))
    lines = [" ".join(line.split()) for line in done.out.splitlines()]
    assert (done.status, done.err) == (0, "")
    assert lines[0] == 'spam.csv: 10 rows. Actual "label", predicted "prediction", positive class 1.'
    assert lines[2:5] == ["predicted 0 predicted 1", "actual 0 8 TN 0 FP", "actual 1 2 FN 0 TP"]
    assert "Accuracy 0.800 0.490 to 0.943" in lines
    assert "Precision - undefined: nothing was predicted positive" in lines
    assert "F1 0.000 0.000 to 0.793" in lines
    assert "! Accuracy misleads here: always answering 0 scores 0.800 too." in lines


def test_the_json_contract(fourfold):
    found = fourfold(*COUNTS, "--format", "json", "--require", "recall>=0.9", "--normalize", "actual").json
    assert {
        key: found[key]
        for key in ("format", "task", "rows", "positive", "threshold", "labels", "confusion", "slices")
    } == {
        "format": 1,
        "task": "binary",
        "rows": {"read": 14, "used": 14},
        "positive": "1",
        "threshold": None,
        "labels": ["0", "1"],
        "confusion": [[5, 3], [2, 4]],
        "slices": [],
    }
    assert found["metrics"]["recall"] == {
        "value": 2 / 3,
        "low": close(0.3, 1e-3),
        "high": close(0.903, 1e-3),
        "method": "wilson",
        "reason": None,
    }
    assert (found["classes"][0]["label"], found["classes"][0]["support"]) == ("0", 8)
    assert (found["requirements"][0]["rule"], found["requirements"][0]["met"]) == ("recall>=0.9", False)
    assert found["normalized"][0] == [5 / 8, 3 / 8]
    named = (
        "accuracy balanced_accuracy precision specificity npv fpr fnr f1 jaccard mcc kappa linear_kappa"
        " quadratic_kappa youden lr_positive lr_negative odds_ratio prevalence predicted_rate hamming_loss"
        " macro_f1 micro_f1 weighted_f1"
    )
    assert all(found["metrics"][name]["low"] is not None for name in named.split())


def test_a_failed_requirement_comes_first_and_exits_1(fourfold):
    done = fourfold(*COUNTS, "--require", "recall>=0.9", "--require", "precision>=0.5")
    assert (done.status, done.out.splitlines()[0]) == (1, "FAILED recall>=0.9: recall is 0.667.")
    assert fourfold(*COUNTS, "--require", "precision>=0.5").status == 0
    assert "FAILED" in fourfold(*COUNTS, "--require", "recall>=0.9", "--format", "json").err


@pytest.mark.parametrize(
    ("suffix", "start"), [("json", "{"), ("md", "14 rows"), ("csv", "metric,"), ("txt", "14 rows")]
)
def test_the_output_s_suffix_sets_the_format(fourfold, tmp_path, suffix, start):
    done = fourfold(*COUNTS, "--output", tmp_path / f"out.{suffix}")
    assert (done.status, done.out) == (0, "")
    assert (tmp_path / f"out.{suffix}").read_text().startswith(start)
    assert len(list(tmp_path.iterdir())) == 1


def test_csv_holds_metrics_classes_and_the_matrix(fourfold):
    rows = list(csv.DictReader(io.StringIO(fourfold(*COUNTS, "--format", "csv").out)))
    values = {(row["metric"], row["class"], row["predicted"]): float(row["value"]) for row in rows}
    assert (values["precision", "", ""], values["recall", "0", ""], values["confusion", "1", "0"]) == (
        4 / 7,
        5 / 8,
        2,
    )


def test_explain_fills_in_the_counts(fourfold):
    assert "TP / (TP + FP) = 4 / (4 + 3) = 0.571" in fourfold(*COUNTS, "--explain").out


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        (
            "y,score\n1,0.5\n0,high\n",
            [],
            'data.csv, line 3: column "score" holds "high", which is not a number',
        ),
        ("y,pred\n1,1\n0,NA\n1,\n", [], 'data.csv, line 3: column "pred" has 2 missing values'),
        ("y,pred,w\n1,1,1\n0,0,-1\n", ["--weight", "w"], 'data.csv, line 3: column "w" is negative'),
        ("y,pred\n", [], "data.csv: there are no rows"),
        ("y,pred\n1,1\n", ["--predicted", "perd"], 'Nearest: "pred"'),
        ("y,pred\n1,1\n", ["--format", "xml"], "--format"),
        ("y,pred\n1,1\n", ["--level", "high"], "--level"),
        ("y,pred\n1,1\n", ["--map", "1"], "FROM=TO"),
        ("y,pred\n1,1\n", ["--by", "y:decade"], "week"),
        ("y,pred\n1,1\n", ["--output", "no/such/folder.json"], "does not exist"),
        ("y,pred\n1,1\n", ["--counts", "tp=1,fp=1,fn=1,tn=1"], "--counts"),
        ("y,pred\n1,1\n", ["--frobnicate"], "--help"),
    ],
)
def test_bad_input_exits_2_with_one_line(fourfold, write, text, flags, message):
    done = fourfold("report", write(text), *flags)
    assert (done.status, done.out, done.err.count("\n")) == (2, "", 1)
    assert message in done.err


@pytest.mark.parametrize(
    "counts",
    ["tp=1", "tp=1,tp=2,fn=1,tn=1", "tp=-1,fp=0,fn=0,tn=0", "tp=1.5,fp=0,fn=0,tn=0", "tp=0,fp=0,fn=0,tn=0"],
)
def test_bad_counts_are_refused(fourfold, counts):
    assert fourfold("report", "--counts", counts).status == 2


def test_an_input_is_never_overwritten_and_a_failure_leaves_the_old_output(fourfold, write):
    data, old = write(SPAM), write("old", "report.json")
    assert fourfold("report", data, "--output", data).status == 2
    assert fourfold("report", data, "--actual", "nothing", "--output", old).status == 2
    assert (data.read_text(), old.read_text()) == (SPAM, "old")


def test_weights_slices_and_parquet_give_the_same_as_csv(fourfold, tmp_path):
    frame = pl.DataFrame(
        {
            "y": [1, 1, 0, 0],
            "p": [0.9, 0.2, 0.6, 0.1],
            "w": [3, 1, 1, 2],
            "day": ["2026-01-31", "2026-02-01"] * 2,
        }
    )
    frame.write_csv(tmp_path / "a.tsv", separator="\t")
    frame.with_columns(pl.col("day").str.to_date()).write_parquet(tmp_path / "a.parquet")
    text, typed = (
        fourfold("report", tmp_path / name, "--weight", "w", "--by", "day:month", "--format", "json").json
        for name in ("a.tsv", "a.parquet")
    )
    assert text == typed
    assert text["confusion"] == [[2, 1], [1, 3]]
    assert [each["by"] for each in text["slices"]] == [{"day:month": "2026-02"}, {"day:month": "2026-01"}]


def test_error_rows_stay_text_in_a_spreadsheet(fourfold, write, tmp_path):
    data = write('y,pred,=note,n\n1,0,"=HYPERLINK(""x"")",-5\n0,1,@cmd,+1.5\n1,1,fine,0\n')
    fourfold("report", data, "--errors", tmp_path / "errors.csv")
    rows = list(csv.reader(io.StringIO((tmp_path / "errors.csv").read_text())))
    assert [row[2:4] for row in rows] == [["'=note", "n"], ['\'=HYPERLINK("x")', "-5"], ["'@cmd", "+1.5"]]


def test_it_runs_as_a_module_on_standard_input():
    done = subprocess.run(
        [sys.executable, "-m", "fourfold", "report", "-", "--format", "json"],
        input=SPAM,
        capture_output=True,
        text=True,
        check=True,
    )
    assert json.loads(done.stdout)["confusion"] == [[8, 0], [2, 0]]


@pytest.mark.parametrize("command", ["report", "threshold", "compare", "fit", "plot", "count"])
def test_help_shows_examples(fourfold, command):
    done = fourfold(command, "--help")
    assert done.status == 0
    assert f"fourfold {command} " in done.out.partition("Examples:")[2]


def test_a_closed_pipe_is_not_a_failed_requirement(write):
    rows = "actual,predicted\n" + "".join(f"{label},{label}\n" for label in range(500))
    command = [sys.executable, "-m", "fourfold", "report", write(rows), "--format", "json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_an_error_names_its_file_once(fourfold, tmp_path):
    pl.DataFrame({"y": [1, 0], "pred": [1, None]}).write_parquet(tmp_path / "data.parquet")
    message = fourfold("report", tmp_path / "data.parquet").err
    assert "data.parquet, row 2" in message
    assert message.count("data.parquet") == 1


@pytest.mark.parametrize("flag", ["--output", "--errors"])
def test_the_file_of_labels_is_never_overwritten(fourfold, write, flag):
    labels = write("0\n1\n", "classes.csv")
    done = fourfold("report", write(SPAM), "--labels-from", labels, flag, labels)
    assert (done.status, labels.read_text()) == (2, "0\n1\n")
    assert "already an input" in done.err
