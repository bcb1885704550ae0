"""A metric is shown under the name that it was asked for by."""

import pickle

import numpy as np
import pytest

import fourfold as ff

RANDOM = np.random.default_rng(2)
SCORE = RANDOM.random(300)
ACTUAL, SITE = (RANDOM.random(300) < SCORE).astype(int), RANDOM.choice(["a", "b"], 300)


@pytest.mark.parametrize("asked", [{"metric": "sensitivity"}, {"require": "Sensitivity >= 0.1"}])
def test_the_whole_report_uses_the_alias_and_the_keys_do_not(asked):
    ev = ff.evaluate(ACTUAL, SCORE, by=SITE, **asked)
    for shown in (str(ev), str(pickle.loads(pickle.dumps(ev))), ev.explain()):
        assert "Sensitivity" in shown and "Recall" not in shown
    assert "recall" not in str(ev)
    assert "recall" in ev.to_dict()["metrics"] and "recall" in ev.slices.columns
    assert "sensitivity" not in ev.to_dict()["metrics"] and "sensitivity" not in ev.slices.columns


@pytest.mark.parametrize(
    ("name", "title"),
    [
        ("ppv", "PPV"),
        ("sensitivity_macro", "Macro sensitivity"),
        ("macro_tpr", "Macro TPR"),
        ("sensitivity[0]", "Sensitivity[0]"),
        ("c_statistic", "C-statistic"),
        ("miou", "Mean IoU"),
        ("f1.0", "F1"),
        ("recall", "Recall"),
    ],
)
def test_titles(name, title):
    assert f"\n{title}: " in ff.evaluate(ACTUAL, SCORE).explain(name)


def test_a_verdict_uses_the_alias():
    both = ff.compare(actual=ACTUAL, score={"old": SCORE / 1.5, "new": SCORE}, metric="sensitivity")
    assert "sensitivity" in str(both).splitlines()[0] and "recall" not in str(both).lower()
