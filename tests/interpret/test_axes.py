"""Masks and tokens in arrays of any rank, with and without an axis of classes."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.special import softmax
from sklearn import metrics as sk

import fourfold as ff
from tests.helpers import close, codes, note

random = np.random.default_rng(0)
TRUTH = random.integers(0, 4, (6, 5, 7))
LOGITS = random.normal(size=(6, 4, 5, 7)) + 1.5 * np.moveaxis(np.eye(4)[TRUTH], -1, 1)
ANSWERS = LOGITS.argmax(1)
IMAGE = np.repeat(range(6), 35)
FLAT = {"actual": TRUTH.ravel(), "predicted": ANSWERS.ravel(), "cluster": IMAGE}


def figures(ev):
    return [x for each in (ev.accuracy, ev["iou[1]"]) for x in (each.value, each.low, each.high)]


def matrix(ev):
    return ev.confusion.matrix.tolist()


@pytest.fixture(params=["kept", "reduced"])
def scores_are(request, monkeypatch):
    if request.param == "reduced":
        monkeypatch.setattr("fourfold.tally.elements.MOST_CLASS_SCORES", 500)
    return request.param


@pytest.mark.parametrize("at_once", [1, 50, 10_000])
@pytest.mark.parametrize("kind", [np.uint8, np.int64, np.uint64, np.float32])
def test_masks_equal_their_pixels_clustered_by_image(kind, at_once, monkeypatch):
    monkeypatch.setattr("fourfold.sources.element_arrays.ELEMENTS_AT_ONCE", at_once)
    ev = ff.evaluate(TRUTH.astype(kind), ANSWERS.astype(kind))
    assert figures(ev) == close(figures(ff.evaluate(**FLAT)))
    assert "210 elements in 6 rows" in note(ev, "elements")


@pytest.mark.parametrize(
    ("actual", "score"),
    [
        (TRUTH, LOGITS),
        (TRUTH, np.moveaxis(LOGITS, 1, -1).copy()),
        (TRUTH[:, None], LOGITS),
        (TRUTH.reshape(6, 35), np.moveaxis(LOGITS, 1, -1).reshape(6, 35, 4)),
        (list(TRUTH), list(LOGITS)),
        (TRUTH.tolist(), LOGITS.tolist()),
        (pd.Series(list(TRUTH)), pd.Series(list(LOGITS))),
        (pl.Series(TRUTH.tolist()), pl.Series(LOGITS.tolist())),
    ],
)
def test_the_class_axis_is_the_one_that_the_truth_lacks(actual, score, scores_are):
    ev = ff.evaluate(actual, score, logits=True)
    assert figures(ev) == close(figures(ff.evaluate(**FLAT)))
    assert ("best-class-only" in codes(ev)) == (scores_are == "reduced") == ("log_loss" not in ev)


@pytest.mark.parametrize("asked", [{"metric": "log_loss"}, {"require": "log_loss<=2"}])
def test_scores_stay_where_a_metric_needs_them(asked, scores_are):
    shares = np.moveaxis(softmax(LOGITS, axis=1), 1, -1).reshape(-1, 4)
    ev = ff.evaluate(TRUTH, LOGITS, logits=True, **asked)
    assert ev.log_loss.value == close(sk.log_loss(TRUTH.ravel(), shares))


def test_a_tie_of_axes_is_refused_until_one_is_named():
    actual, score = TRUTH[:, :4, 0], LOGITS[:, :, :4, 0]
    with pytest.raises(ff.InputError, match=r"class_axis=1 if they come first, or class_axis=2"):
        ff.evaluate(actual, score)
    for axis in (1, 2, -1):
        ev = ff.evaluate(actual, score, class_axis=axis)
        assert ev.accuracy.value == close(np.mean(score.argmax(axis) == actual))


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"score": LOGITS, "class_axis": 0}, "none of the axes 1 to 3"),
        ({"score": LOGITS, "class_axis": 2}, r"shape \(5, 7\), but"),
        ({"score": LOGITS[..., :3]}, "resize"),
        ({"score": LOGITS[:5]}, "6 rows but"),
        ({"predicted": LOGITS}, "class scores as score="),
        ({"predicted": ANSWERS.transpose(0, 2, 1)}, "unlike shapes"),
        ({"predicted": ANSWERS, "weight": [1, 2]}, "6 rows but"),
        ({"actual": [0, 1], "score": np.eye(2), "class_axis": 1}, "is for masks and tokens"),
        ({"actual": np.where(TRUTH == 1, 255, TRUTH)[..., :1], "score": LOGITS[:, :3, :, :1]}, "ignore=255"),
    ],
)
def test_shapes_that_do_not_fit_are_refused(given, cause):
    with pytest.raises(ff.InputError, match=cause):
        ff.evaluate(**{"actual": TRUTH} | given)


def test_sentences_may_differ_in_length(scores_are):
    sizes = [4, 0, 90, 4, 1, 60]
    actual, score = [random.integers(0, 4, n) for n in sizes], [random.random((n, 4)) for n in sizes]
    expected = sk.confusion_matrix(np.concatenate(actual), np.concatenate(score).argmax(1)).tolist()
    assert matrix(ff.evaluate(actual, score)) == expected
    assert matrix(ff.evaluate([x.tolist() for x in actual], [x.tolist() for x in score])) == expected
    flags, single = [x > 1 for x in actual], [x[:, 0] for x in score]
    area = sk.roc_auc_score(np.concatenate(flags), np.concatenate(single))
    assert ff.evaluate(flags, single).roc_auc.value == close(area)


@pytest.mark.parametrize("void", [255, -100])
def test_padding_takes_no_column_from_a_class_that_is_absent(void, scores_are):
    actual = np.where(TRUTH == 1, void, TRUTH)
    kept = actual != void
    ev = ff.evaluate(actual, LOGITS, ignore=void)
    assert matrix(ev) == sk.confusion_matrix(actual[kept], ANSWERS[kept]).tolist()


def test_an_ignored_label_that_may_have_a_column_is_a_doubt():
    with pytest.warns(ff.InputWarning, match="one for an ignored label"):
        ff.evaluate(np.where(TRUTH == 1, -1, TRUTH), LOGITS, ignore=-1)


def test_a_missing_score_is_placed_unless_its_element_is_ignored(scores_are):
    score, actual = LOGITS.copy(), TRUTH.copy()
    score[3, 2, 1, 1] = np.nan
    for layout in (score, np.moveaxis(score, 1, -1).copy()):
        with pytest.raises(ff.InputError, match=r"index 3.*1 missing value"):
            ff.evaluate(actual, layout)
    assert ff.evaluate(actual, score, missing="drop").rows == 209
    actual[3, 1, 1] = 255
    assert ff.evaluate(actual, score, ignore=255).rows == 209


def test_rows_stay_apart_when_tallies_are_added(scores_are, tmp_path):
    parts = [ff.count(TRUTH[k : k + 2], LOGITS[k : k + 2]) for k in (0, 2, 4, 6)]
    total = pickle.loads(pickle.dumps(parts[3] + parts[0] + parts[1])) + parts[2]
    total.save(tmp_path / "all.tally")
    ev = ff.evaluate(tmp_path / "all.tally")
    assert total.rows == 6
    assert figures(ev) == close(figures(ff.evaluate(**FLAT)))
    assert ("log_loss" in ev) == (scores_are == "kept")


def test_a_tally_of_lists_merges_with_one_of_arrays():
    total = ff.count(TRUTH[:3].tolist(), ANSWERS[:3].tolist()) + ff.count(TRUTH[3:], ANSWERS[3:])
    assert figures(ff.evaluate(total)) == close(figures(ff.evaluate(**FLAT)))
    with pytest.raises(ff.InputError, match="when counting"):
        ff.evaluate(total, task="multilabel")


def test_a_tally_of_best_classes_refuses_what_needs_its_scores(monkeypatch):
    monkeypatch.setattr("fourfold.tally.elements.MOST_CLASS_SCORES", 500)
    tally = ff.count(TRUTH, LOGITS)
    with pytest.raises(ff.InputError, match="kept only each element's best class"):
        ff.evaluate(tally, lower_is_positive=True)
    with pytest.raises(ff.InputError, match="4 columns in one and 3"):
        tally + ff.count(TRUTH, LOGITS[:, :3])


def test_an_image_gives_its_weight_slice_and_cluster_to_its_pixels():
    own = {"weight": [1, 2, np.nan, 3, 1, 0.5], "by": list("aabbab"), "cluster": [1, 1, 2, 3, 4, 5]}
    each = {name: np.repeat(values, 35) for name, values in own.items()}
    found = ff.evaluate(TRUTH, ANSWERS, **own, missing="drop")
    expected = ff.evaluate(**FLAT | each, missing="drop")
    assert found.macro_iou.value == close(expected.macro_iou.value)
    assert found.slices["rows"].to_list() == expected.slices["rows"].to_list()
    assert np.isnan([found.accuracy.low, expected.accuracy.low]).all()  # four clusters are left


def test_models_are_compared_image_by_image(scores_are):
    worse = random.normal(size=LOGITS.shape)
    found = ff.compare(actual=TRUTH, score={"old": worse, "new": LOGITS}, metric="accuracy")
    labels = {"old": worse.argmax(1).ravel(), "new": ANSWERS.ravel()}
    expected = ff.compare(**FLAT | {"predicted": labels}, metric="accuracy")
    assert found.of("new")["accuracy"].low == close(expected.of("new")["accuracy"].low)


def test_one_hot_masks_are_a_doubt_that_the_class_axis_settles():
    one_hot = [np.moveaxis(np.eye(4)[each], -1, 1) for each in (TRUTH, ANSWERS)]
    with pytest.warns(ff.InputWarning, match="class_axis=1"):
        ff.evaluate(*one_hot)
    for given in ({"predicted": one_hot[1]}, {"score": LOGITS}):
        assert figures(ff.evaluate(actual=one_hot[0], **given, class_axis=1)) == close(
            figures(ff.evaluate(**FLAT))
        )


def test_masks_that_overlap_are_several_labels_a_pixel():
    actual, predicted = random.integers(0, 2, (2, 6, 3, 5, 7))
    with pytest.raises(ff.InputError, match='task="multilabel"'):
        ff.evaluate(actual, predicted, class_axis=1)
    flat = [np.moveaxis(each, 1, -1).reshape(-1, 3) for each in (actual, predicted)]
    ev = ff.evaluate(actual, predicted, class_axis=1, task="multilabel")
    assert ev.macro_dice.value == close(sk.f1_score(*flat, average="macro"))
