"""No command writes over what it reads."""

import os
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

import fourfold as ff
from fourfold.results.evaluation.charts.catalogue import KINDS

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs links")
ROWS = "actual,score\n1,0.9\n0,0.6\n1,0.4\n0,0.1\n"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("d", "outer"):
        Path(folder).mkdir()
    for name in ("a.csv", "b.csv", "d/kept.csv"):
        Path(name).write_text(ROWS)
    Path("outer/inner").symlink_to("../d")
    Path("soft.csv").symlink_to("d/kept.csv")
    Path("soft.svg").symlink_to("d/kept.csv")
    Path("hard.csv").hardlink_to("d/kept.csv")


@pytest.mark.parametrize("kept", ["d/kept.csv", "soft.csv", "hard.csv", "d", "outer", "-", "d/*.csv"])
@pytest.mark.parametrize(
    "line",
    [
        "report {} --output d/kept.csv",
        "report {} --errors hard.csv",
        "compare a.csv {} --errors soft.csv",
        "count {} --output d/kept.csv",
        "plot {} --output soft.svg",
        "fit {} --save-predictions d/kept.csv",
    ],
)
def test_no_output_replaces_a_file_that_is_read(fourfold, monkeypatch, line, kept):
    with Path("d/kept.csv").open() as file:
        monkeypatch.setattr(sys, "stdin", file)
        done = fourfold(*line.format(kept).split())
    assert (done.status, "already an input" in done.err, Path("d/kept.csv").read_text()) == (2, True, ROWS)


@pytest.mark.parametrize(
    "line",
    [
        "report a.csv --truth d -o hard.csv",
        "threshold a.csv --holdout outer --errors soft.csv",
        "fit a.csv --test d --save-predictions hard.csv",
        "plot a.csv --labels-from hard.csv -o soft.svg",
        "report a.csv --errors new.csv -o d/../new.csv",
    ],
)
def test_files_that_flags_name_are_protected_too(fourfold, line):
    done = fourfold(*line.split())
    assert (done.status, "already an input" in done.err, Path("d/kept.csv").read_text()) == (2, True, ROWS)


def test_a_file_that_is_not_read_is_replaced(fourfold):
    assert fourfold("report", "a.csv", "--errors", "b.csv").status == 0
    assert len(Path("b.csv").read_text().splitlines()) == 1 + 2


def test_a_pattern_that_the_shell_left_is_expanded(fourfold):
    assert "Counted 8 rows" in fourfold("count", "?.csv", "-o", "ab.tally").err
    assert "b.csv" in fourfold("compare", "[ab].csv").out
    assert "2 match" in fourfold("fit", "?.csv").err
    assert "no such file" in fourfold("report", "*.tsv").err
    Path("?.csv").write_text(ROWS)
    assert fourfold("count", "?.csv", "-o", "own.tally").status == 0
    assert ff.load("own.tally").rows == 4


@pytest.mark.parametrize("kind", KINDS)
def test_control_characters_leave_an_svg_well_formed(fourfold, kind):
    odd = "\x01\x1b\ufffe\uffff<&"
    rows = [
        f"{'ab'[row % 2]}{odd},{row / 9},{row % 5 / 5},{row % 3}{odd},2026-0{1 + row // 3}"
        for row in range(9)
    ]
    Path("odd.csv").write_text("\n".join([f"actual,s{odd},t{odd},g{odd},d{odd}", *rows]), encoding="utf-8")
    more = ["--score", "#3"] * (kind in ("differences", "changes", "ranking", "trend"))
    more += ["--by", "#5" if kind == "trend" else "#4"] * (kind in ("slices", "changes", "trend"))
    done = fourfold(
        "plot", "odd.csv", "--score", "#2", "--positive", f"b{odd}", *more, "--kind", kind, "-o", "a.svg"
    )
    assert done.status == 0, done.err
    assert ElementTree.parse("a.svg").getroot().tag.endswith("svg")


@pytest.mark.parametrize("line", ["report d/kept.csv -o", "report d --errors", "count d/kept.csv -o"])
def test_a_path_through_a_missing_folder_replaces_nothing(fourfold, line):
    done = fourfold(*line.split(), "nowhere/../d/kept.csv")
    assert (done.status, "does not exist" in done.err, Path("d/kept.csv").read_text()) == (2, True, ROWS)
