"""A threshold for each model, and flags that are given twice."""

import numpy as np
import pandas as pd
import pytest

import fourfold as ff
from fourfold.cli.main import COMMANDS
from tests.helpers import scored_rows

ACTUAL, SCORE = scored_rows(300)
SCORES = {"a": SCORE, "b": SCORE**2}
ROWS = "actual,a,b\n1,0.35,0.8\n0,0.2,0.6\n1,0.9,0.9\n0,0.1,0.1\n"


@pytest.mark.parametrize(
    ("given", "cuts"),
    [
        ([0.3, 0.7], (0.3, 0.7)),
        (np.array([0.3, 0.7]), (0.3, 0.7)),
        ({"b": 0.7, "a": 0.3}, (0.3, 0.7)),
        (pd.Series({"b": 0.7, "a": 0.3}), (0.3, 0.7)),
        ({"b": 0.7}, (0.5, 0.7)),
        ([None, 0.7], (0.5, 0.7)),
        (np.array(0.3), (0.3, 0.3)),
    ],
)
def test_each_model_is_cut_at_its_own_threshold(given, cuts):
    comparison = ff.compare(actual=ACTUAL, score=SCORES, threshold=given)
    right = [np.mean((score >= cut) == ACTUAL) for score, cut in zip(SCORES.values(), cuts, strict=True)]
    assert [report.accuracy.value for report in comparison.reports] == pytest.approx(right)
    assert comparison.metric == "accuracy"
    assert len(comparison.errors()) == comparison.broken


def test_the_thresholds_are_shown_remembered_and_handed_to_each_report(tmp_path):
    ff.count(actual=ACTUAL, score=SCORES, threshold={"a": 0.3, "b": 0.7}, compare=True).save(tmp_path / "t")
    comparison = ff.compare(tmp_path / "t")
    for shown in (str(comparison), comparison.to_markdown()):
        assert '"a" at score >= 0.3 and "b" at score >= 0.7' in " ".join(shown.split())
    assert comparison.reports[1].choose_threshold().to_dict()["baseline"]["threshold"] == 0.7


def test_scores_can_be_cut_beside_a_model_of_labels(write):
    files = [write("actual,predicted\n1,1\n0,1\n", "old.csv"), write("actual,score\n1,7\n0,3\n", "new.csv")]
    assert ff.compare(files, threshold={"new.csv": 5}).fixed == 1


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"threshold": [0.1, 0.2, 0.3]}, "3 values for 2 models"),
        ({"threshold": []}, "0 values for 2 models"),
        ({"threshold": {"c": 0.1}}, 'names "c", but the models are "a" and "b"'),
        ({"threshold": [0.1, "high"]}, "must be a number"),
        ({"threshold": [0.1, 2], "logits": True}, "is a probability"),
    ],
)
def test_thresholds_that_do_not_fit_the_models_are_refused(given, cause):
    with pytest.raises(ff.InputError, match=cause):
        ff.compare(actual=ACTUAL, score=SCORES, **given)


def test_one_model_takes_one_threshold():
    with pytest.raises(ff.InputError, match="2 values for 1 model"):
        ff.evaluate(actual=ACTUAL, score=SCORE, threshold=[0.3, 0.7])


@pytest.mark.parametrize("typed", [("0.3", "0.7"), ("b=0.7", "a=0.3")])
def test_the_flag_is_repeated_for_each_model(fourfold, write, tmp_path, typed):
    rows = (write(ROWS), "--score", "a", "--score", "b", "--threshold", typed[0], "--threshold", typed[1])
    assert "!" not in fourfold("count", *rows, "--compare", "-o", tmp_path / "t.tally").err
    assert "--threshold" not in fourfold("plot", *rows, "--kind", "roc", "-o", tmp_path / "roc.svg").err
    for source in (rows, [tmp_path / "t.tally"]):
        done = fourfold("compare", *source, "--format", "json")
        assert [report["threshold"] for report in done.json["reports"]] == [0.3, 0.7]
    assert "MODEL=NUMBER" in fourfold("compare", *rows, "--threshold", "a=0.1").err


@pytest.mark.parametrize(
    ("name", "output"),
    [("report", "o.json"), ("threshold", "o.json"), ("count", "o.tally"), ("plot", "o.svg")],
)
def test_with_one_model_the_last_threshold_counts_and_a_warning_says_so(
    fourfold, write, tmp_path, name, output
):
    done = fourfold(
        name, write(ROWS), "--score", "a", "--threshold", 0.3, "--threshold", 0.7, "-o", tmp_path / output
    )
    assert done.status == 0
    assert '! --threshold takes one value here, but was given 2 times. The last one, "0.7"' in done.err


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command.name)
def test_every_flag_of_one_value_warns_when_it_is_repeated(fourfold, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    single = [flag.flag for flag in command.flags if flag.kind.metavar and not flag.kind.repeats]
    assert single
    for flag in single:
        assert f"! {flag} takes one value" in fourfold(command.name, "absent.csv", flag, 1, flag, 2).err
