"""What the report of a chosen threshold says: of a holdout, of aliases, and of operating points."""

import re

import numpy as np
import pytest

import fourfold as ff
from tests.helpers import close, codes, note, scored_rows

ACTUAL, SCORE = scored_rows(500)
TUNING = ff.evaluate(actual=ACTUAL, score=SCORE)


def with_holdout(separation):
    actual, score = scored_rows(400, seed=1, separation=separation)
    choice = TUNING.choose_threshold(
        "recall", require="precision>=0.7", holdout=ff.evaluate(actual=actual, score=score)
    )
    return choice, f"{actual[score >= choice.threshold].mean():.3f}"


def test_a_rule_that_fails_on_the_holdout_is_not_shown_as_met():
    choice, precision = with_holdout(0.3)
    page = choice.to_html()
    assert 'class="met"' not in page
    failed = re.search(rf"FAILED precision&gt;=0.7 on the holdout: precision is {precision}", page)
    assert failed.start() < page.index("Met precision&gt;=0.7 on the tuning rows")
    assert "On the holdout it fails precision>=0.7" in " ".join(str(choice).split()[:40])


def test_tiles_say_which_rows_they_show_and_the_holdout_comes_first():
    choice, precision = with_holdout(3)
    _, holdout, tuning = re.split(
        "On the holdout: 400 rows|On the tuning rows: 500 rows", page := choice.to_html()
    )
    tiles = [re.search(r"Precision</dt><dd[^>]*>([\d.]+)", part)[1] for part in (holdout, tuning)]
    assert tiles == [precision, f"{ACTUAL[choice.threshold <= SCORE].mean():.3f}"]
    assert page.index("On the holdout: 400") < page.index("On the tuning rows: 500") and 'class="met"' in page


def test_the_page_of_one_threshold_has_no_heading_for_a_table_of_them():
    assert "Thresholds</h2>" not in TUNING.choose_threshold().to_html()


def test_metrics_are_shown_under_the_aliases_they_were_asked_by():
    choice = TUNING.choose_threshold("ppv", require="sensitivity>=0.5")
    assert "PPV" in str(choice) and "Sensitivity" in str(choice)
    assert not re.search("precision|recall", str(choice), re.IGNORECASE)
    assert choice.to_dict()["goal"]["metric"] == "precision"


@pytest.mark.parametrize(
    ("goal", "rule", "name"),
    [
        ("recall", "precision>=0.7", "recall_at_precision_0.7"),
        ("recall", "fpr<=1%", "recall_at_fpr_0.01"),
        ("specificity", "fnr<=0.1", "specificity_at_recall_0.9"),
        ("sensitivity", "specificity>=0.95", "sensitivity_at_specificity_0.95"),
    ],
)
def test_the_report_points_to_the_metric_that_counts_the_search(goal, rule, name):
    choice = TUNING.choose_threshold(goal, require=rule)
    assert name in str(choice) and TUNING[name] == choice.evaluation[goal]


@pytest.mark.parametrize(
    "asked",
    [
        {"maximize": "f1", "require": "precision>=0.7"},
        {"maximize": "recall", "require": "precision.low>=0.7"},
        {"maximize": "recall", "require": "precision[0]>=0.7"},
        {"maximize": "recall", "require": "precision>=0.7", "confidence": 0.9},
        {"minimize": "recall", "require": "precision>=0.7"},
    ],
)
def test_it_points_to_no_metric_whose_value_would_be_another(asked):
    assert "_at_" not in str(TUNING.choose_threshold(**asked))


def test_it_points_to_the_complement_of_what_was_minimised():
    choice = TUNING.choose_threshold(minimize="fpr", require="recall>=0.9")
    assert "specificity_at_recall_0.9" in note(choice, "operating-point")
    assert TUNING["specificity_at_recall_0.9"].value == close(1 - choice.evaluation.fpr.value)


def test_it_points_to_the_metric_of_each_label():
    ev = ff.evaluate(actual=np.c_[ACTUAL, ACTUAL], score=np.c_[SCORE, SCORE], labels=["a", "b"])
    choice, name = ev.choose_threshold("recall", require="precision>=0.7"), "recall_at_precision_0.7[a]"
    assert name in note(choice, "operating-point") and ev[name] == choice.evaluation["recall[a]"]


@pytest.mark.parametrize("scale", [1, 0.1])
def test_logits_that_share_a_probability_of_1_are_counted(scale):
    actual, logits = np.array([1, 1, 0, 0]), scale * np.array([50, 45, 40, -3])
    one = ff.evaluate(actual=actual, score=logits, logits=True)
    several = ff.evaluate(
        actual=np.c_[actual, actual], score=np.c_[logits, logits], logits=True, task="multilabel"
    )
    sure = one.choose_threshold("coverage", require="accuracy>=0.9")
    for choice in (one.choose_threshold(), several.choose_threshold(), sure):
        assert "of 3 rows" in note(choice, "saturated") if scale == 1 else "saturated" not in codes(choice)
