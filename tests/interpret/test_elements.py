"""Lists whose elements each count as one answer."""

from itertools import chain

import numpy as np
import pytest
from sklearn import metrics as sk

import fourfold as ff
from tests.helpers import close, codes, note

ACTUAL = [[0, 1, 2, 2], [2, 0], [1, 1, 0], [2, 0], [0, 0, 0, 1, 2]]
PREDICTED = [[1, 0, 2, 2], [0, 2], [1, 2, 0], [0, 2], [0, 0, 1, 1, 1]]


def flat(lists):
    return list(chain.from_iterable(lists))


def test_lists_that_pair_up_and_repeat_a_value_are_elements(evaluate):
    ev = evaluate({"actual": ACTUAL, "predicted": PREDICTED})
    assert ev.confusion.matrix.tolist() == sk.confusion_matrix(flat(ACTUAL), flat(PREDICTED)).tolist()
    assert "16 elements in 5 rows" in note(ev, "elements")


def test_each_row_is_a_cluster_even_where_two_are_equal(evaluate):
    rows = np.repeat(range(5), list(map(len, ACTUAL)))
    expected = ff.evaluate(actual=flat(ACTUAL), predicted=flat(PREDICTED), cluster=rows).accuracy
    found = evaluate({"actual": ACTUAL, "predicted": PREDICTED}).accuracy
    assert (found.low, found.high) == close((expected.low, expected.high))


def test_a_row_gives_its_weight_and_its_slice_to_each_element(evaluate):
    weight, site = [1.0, 2.0, 0.5, 3.0, 1.5], ["a", "b", "a", "b", "b"]
    ev = evaluate(
        {"actual": ACTUAL, "predicted": PREDICTED, "w": weight, "site": site}, weight="w", by="site"
    )
    each = np.repeat(weight, list(map(len, ACTUAL)))
    assert ev.accuracy.value == close(sk.accuracy_score(flat(ACTUAL), flat(PREDICTED), sample_weight=each))
    assert {part["by"]["site"]: part["rows"] for part in ev.to_dict()["slices"]} == {"a": 7, "b": 9}


def test_the_task_overrules_the_guess(evaluate):
    assert evaluate({"actual": ACTUAL, "predicted": PREDICTED}, task="multilabel").task == "multilabel"
    swapped = {"actual": [["a", "b"], ["c", "a"]], "predicted": [["b", "a"], ["a", "c"]]}
    assert evaluate(swapped, task="elements").accuracy.value == 0
    assert evaluate(swapped).exact_match.value == 1


def test_many_lists_that_pair_up_without_a_repeat_are_a_doubt():
    rows = {"actual": [["a", "b"], ["c", "a", "b"]] * 10, "predicted": [["b", "a"], ["a", "c", "b"]] * 10}
    with pytest.warns(ff.InputWarning, match='task="elements"'):
        assert "may-be-elements" in codes(ff.evaluate(rows))
    assert "may-be-elements" not in codes(ff.evaluate(rows, task="multilabel"))


def test_a_rectangle_of_0_and_1_stays_an_indicator_matrix():
    actual, predicted = np.random.default_rng(0).integers(0, 2, (2, 30, 4))
    assert ff.evaluate(actual, predicted).micro_f1.value == close(
        sk.f1_score(actual, predicted, average="micro")
    )
    elements = ff.evaluate(actual, predicted, task="elements")
    assert elements.accuracy.value == close((actual == predicted).mean())


@pytest.mark.parametrize("shape", [(6, 5), (4, 3, 5), (2, 3, 2, 4)])
def test_arrays_of_any_rank_are_elements(shape):
    actual, predicted = np.random.default_rng(1).integers(0, 3, (2, *shape))
    expected = sk.confusion_matrix(actual.ravel(), predicted.ravel())
    assert ff.evaluate(actual, predicted).confusion.matrix.tolist() == expected.tolist()


def test_a_mask_takes_a_score_for_each_element():
    rng = np.random.default_rng(2)
    actual, score = rng.integers(0, 2, (5, 4, 3)), rng.random((5, 4, 3))
    ev = ff.evaluate(actual, score, task="elements")
    assert ev.roc_auc.value == close(sk.roc_auc_score(actual.ravel(), score.ravel()))


def test_padding_inside_lists_is_left_out(evaluate):
    rows = {"actual": [[-100, 1, 1, -100], [-100, 0, 1, 0]], "predicted": [[0, 1, 0, 0], [1, 0, 1, 0]]}
    ev = evaluate(rows)
    assert (ev.rows, ev.accuracy.value) == (5, 0.8)
    assert "5 of 8 elements" in str(ev)


def test_lists_of_unlike_lengths_are_refused_as_elements():
    with pytest.raises(ff.InputError, match=r'2 in "actual" and 3 in "predicted".*task="multilabel"'):
        ff.evaluate({"actual": [[1, 1]], "predicted": [[1, 1, 2]]}, task="elements")


@pytest.mark.parametrize("sizes", [(4, 4, 2), (4, 4, 4)])
def test_batches_of_class_scores_are_elements(sizes):
    rng = np.random.default_rng(3)
    actual, score = [rng.integers(0, 3, size) for size in sizes], [rng.random((size, 3)) for size in sizes]
    right = np.concatenate(actual) == np.concatenate(score).argmax(1)
    assert ff.evaluate(actual=actual, score=score).accuracy.value == close(right.mean())


def test_too_many_elements_are_refused(monkeypatch):
    monkeypatch.setattr("fourfold.tally.elements.MOST_LISTED_ELEMENTS", 15)
    with pytest.raises(ff.InputError, match="16 elements; the limit is 15"):
        ff.evaluate(ACTUAL, PREDICTED)


def test_padded_flags_beside_scores_are_elements(evaluate):
    actual, score = [[1, 0, -100], [0, 1, 1], [0, 0, 1]], [[0.9, 0.1, 0.5], [0.1, 0.9, 0.1], [0.1, 0.1, 0.9]]
    ev = evaluate({"actual": actual, "score": score})
    assert (ev.rows, ev.accuracy.value) == (8, 7 / 8)


FLAGS = np.random.default_rng(4).integers(0, 2, (2, 40, 8))
EYE = np.eye(3, dtype=int)


@pytest.mark.parametrize(
    ("actual", "predicted", "mend"),
    [
        ([[1, 2, 3], [4, 5, 6]], [[2, 3, 1], [5, 6, 4]], 'task="elements"'),
        ([["a", "b", "c"], ["c", "a", "b"]], [["a", "a", "c"], ["c", "a", "b"]], 'task="multilabel"'),
        (list(FLAGS[0]), list(FLAGS[1]), 'task="elements"'),
        (FLAGS[0].T, FLAGS[1].T, 'task="elements"'),
        ([EYE, EYE], [EYE[::-1], EYE], "np.concatenate"),
    ],
)
def test_what_may_be_batches_is_a_doubt_that_the_task_settles(actual, predicted, mend):
    with pytest.warns(ff.InputWarning, match=mend):
        ff.evaluate(actual, predicted)
    expected = np.mean(np.array(actual) == np.array(predicted))
    assert ff.evaluate(actual, predicted, task="elements").accuracy.value == close(expected)


def test_masks_may_differ_in_size_but_must_pair_up():
    masks = [np.zeros((2, 3), int), np.ones((4, 4), int)]
    assert ff.evaluate(masks, masks).rows == ff.count(masks, masks).rows * 11 == 22
    with pytest.raises(ff.InputError, match="unlike shapes"):
        ff.evaluate(masks, [mask.T for mask in masks])
    with pytest.raises(ff.InputError, match="unlike shapes"):
        ff.evaluate([np.zeros((4, 12), int), np.ones((6, 8), int)], [np.zeros((4, 12)), np.ones((8, 6))])


@pytest.mark.parametrize(
    ("actual", "predicted", "options", "mend"),
    [
        ([EYE, EYE], [EYE, EYE], {"task": "multilabel"}, "np.concatenate"),
        ([[1, -1, 0], [0, 0, 1]], [[1, 1, 0], [0, 1, 1]], {"task": "multilabel", "ignore": -1}, "cell"),
        ([np.array([0, 1, 1])] * 3, [np.full((3, 2), 0.5)] * 3, {}, "np.concatenate"),
        ([0, 1, 1], [np.full((2, 2), 0.5), np.full((1, 2), 0.5)], {}, "np.concatenate"),
    ],
)
def test_the_first_refusal_has_the_mend(actual, predicted, options, mend):
    with pytest.raises(ff.InputError, match=mend):
        ff.evaluate(actual, predicted, **options)


def test_minus_one_among_flags_is_a_doubt_until_it_is_listed():
    given = {"actual": [[1, -1, 0, 0], [0, 0, 1, 1]], "predicted": [[1, 1, 0, 0], [0, 1, 1, 1]]}
    with pytest.warns(ff.InputWarning, match='missing="cell"; if padding, ignore=-1'):
        ff.evaluate(**given)
    with pytest.warns(ff.InputWarning, match="ignore=-1"):
        ff.evaluate(**given, task="elements")
    assert ff.evaluate(**given, ignore=-1).accuracy.value == 6 / 7
    assert ff.evaluate(**given, labels=[-1, 0, 1]).accuracy.value == 6 / 8
    assert ff.evaluate(**given, na=-1, missing="cell").task == "multilabel"
