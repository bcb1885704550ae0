"""Large tables of class scores are ranked on fewer cells and in blocks, with the same results."""

import numpy as np
import pytest
from scipy.special import softmax
from sklearn import metrics as sk

import fourfold as ff
from tests.helpers import close

NAMES = "macro_roc_auc weighted_average_precision macro_ks macro_partial_auc_0.1 roc_auc[3] hand_till_auc"


def synthetic(decimals):
    """The last class never occurs, and one row ranks its own class last."""
    random = np.random.default_rng(0)
    actual, logits = random.integers(0, 24, 600), random.normal(size=(600, 25))
    logits[np.arange(600), actual] += 3
    logits[0, actual[0]] = -9
    return actual, logits.round(decimals)


@pytest.mark.parametrize("decimals", [0, 9])
def test_condensed_columns_give_the_same_values_and_intervals(decimals, monkeypatch):
    def figures(is_condensed):
        ev = ff.evaluate(actual=actual, score=score)
        assert bool(ev._model.sample.class_scores.columns[0].condensed) == is_condensed
        return [x for name in NAMES.split() for x in (ev[name].value, ev[name].low, ev[name].high)]

    actual, score = synthetic(decimals)
    whole = figures(False)
    monkeypatch.setattr("fourfold.tally.scores.FEWEST_SCORES_TO_CONDENSE", 0)
    assert figures(True) == close(whole)
    assert whole[0] == close(np.mean([sk.roc_auc_score(actual == k, score[:, k]) for k in range(24)]))


def test_blocks_of_rows_give_scikit_learns_values(monkeypatch):
    monkeypatch.setattr("fourfold.base.threads.BLOCK_ROWS", 700)
    actual, logits = synthetic(9)
    ev, shares = ff.evaluate(actual=actual, score=logits, logits=True), softmax(logits, axis=1)
    assert ev.brier.value == close(np.mean(((shares - np.eye(25)[actual]) ** 2).sum(1)))
    assert ev.log_loss.value == close(sk.log_loss(actual, shares, labels=range(25)))
    assert ev.top_5_accuracy.value == close(sk.top_k_accuracy_score(actual, shares, k=5, labels=range(25)))
