import numpy as np
import polars as pl
import pytest

from tests.helpers import close, scored_rows
from tests.tally.kinds import assert_same

ACTUAL, SCORE = scored_rows(300)
ROW = np.arange(300)
FRAME = pl.DataFrame(
    {"actual": ACTUAL, "score": SCORE, "old": SCORE.round(1), "shop": ROW % 3, "amount": ROW % 7}
)
JSON = ("--format", "json", "--interval", "none")


@pytest.fixture(autouse=True)
def days(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "days").mkdir()
    FRAME[:100].write_csv("1.csv")
    FRAME[100:].write_parquet("2.parquet")
    FRAME.write_csv("all.csv")


def count_days(fourfold, *flags):
    for day in ("1.csv", "2.parquet"):
        counted = fourfold("count", day, *flags, "--output", f"days/{day[0]}.tally")
        assert (counted.status, counted.out) == (0, ""), counted.err


@pytest.mark.parametrize(
    ("command", "when_counting", "flags"),
    [
        ("report", "", "--by shop --weight amount"),
        ("report", "", "--bins 16 --threshold 0.3"),
        ("threshold", "", "--cost-fp shop --cost-fn amount"),
        ("compare", "--compare", "--score old --score score"),
    ],
)
def test_daily_tallies_give_the_result_of_all_the_rows(fourfold, command, when_counting, flags):
    count_days(fourfold, *when_counting.split(), *flags.split())
    assert "Counted 300 rows" in fourfold("count", "days", "-o", "month.tally").err
    expected = fourfold(command, "all.csv", *flags.split(), *JSON).json
    for files in (
        ["days"],
        ["days/1.tally", "days/2.tally"],
        ["month.tally"],
        ["month.tally", *flags.split()],
    ):
        assert_same(fourfold(command, *files, *JSON).json, expected)


def test_a_tally_serves_as_a_holdout_with_fixed_costs(fourfold):
    count_days(fourfold)
    costs = ("--cost-fp", 1, "--cost-fn", 4, *JSON)
    found = fourfold("threshold", "days/1.tally", "--holdout", "days/2.tally", *costs)
    assert_same(found.json, fourfold("threshold", "1.csv", "--holdout", "2.parquet", *costs).json)


def test_a_tally_is_plotted(fourfold, tmp_path):
    count_days(fourfold, "--bins")
    assert fourfold("plot", "days", "--kind", "roc", "--output", "roc.svg").status == 0
    assert "<svg" in (tmp_path / "roc.svg").read_text()


@pytest.mark.parametrize(
    ("words", "steps"),
    [
        ("all.csv --bins", 1024),
        ("--bins all.csv", 1024),
        ("all.csv --bins 256", 256),
        ("--bins=100 all.csv", 128),
    ],
)
def test_bins_takes_a_number_or_none(fourfold, words, steps):
    for arguments in ([*words.split(), *JSON], [*JSON, *words.split()]):
        report = fourfold("report", *arguments)
        assert report.json["bins"]["steps"] == steps
        assert report.value("brier") == close(np.mean((SCORE - ACTUAL) ** 2))


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("count all.csv", "--output week.tally"),
        ("count all.csv -o all.csv", "already an input"),
        ("count all.csv -o nowhere/a.tally", "folder does not exist"),
        ("count all.csv --cost-fp 5 -o a.tally", "fixed cost later"),
        ("count all.csv --bins -4 -o a.tally", "whole number from 1"),
        ("count all.csv --compare --score old --score score --bins -o a.tally", "one score a row"),
        ("count days -o days/all.tally", "inside a folder"),
        ("report days/1.tally all.csv", "all.csv is not a tally"),
        ("report all.csv days", "all.csv is not a tally"),
        ("report .", "is not a tally"),
        ("report days/1.tally days/3.tally", "days/3.tally: there is no such file"),
        ("report days sliced.tally", "days/1.tally and sliced.tally: these tallies cannot be merged"),
        ("report days --errors wrong.csv", "needs the rows"),
        ("report all.csv --truth sliced.tally", "sliced.tally is a saved tally"),
        ("fit sliced.tally --actual actual", "sliced.tally is a saved tally"),
        ("compare days/1.tally days/2.tally", "--compare"),
    ],
)
def test_misuse_ends_with_status_2_and_a_reason(fourfold, tmp_path, words, reason):
    count_days(fourfold)
    fourfold("count", "all.csv", "--by", "shop", "-o", "sliced.tally")
    refused = fourfold(*words.split())
    assert (refused.status, refused.out) == (2, "")
    assert reason in refused.err
    assert not (tmp_path / "a.tally").exists()
