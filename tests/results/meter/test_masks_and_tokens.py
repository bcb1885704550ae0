"""Masks and tokens as people really hand them over: void marks, odd sizes and doubtful shapes."""

import pickle
from itertools import permutations

import numpy as np
import pytest
from scipy.special import softmax
from sklearn import metrics as sk

import fourfold as ff
from tests.helpers import close, codes, note

MASKS = np.array([[[0, 1], [2, 2]]] * 6)


def one_hot(masks, classes=3):
    return np.moveaxis(np.eye(classes)[masks], -1, 1)


def fed(meter, *batches):
    for batch in batches:
        meter.update(**batch)
    return meter


def by_meter(metric, actual, predicted=None, score=None, **options):
    batch = {"actual": actual, "predicted": predicted, "score": score}
    return fed(ff.Meter(metric, **options), batch).values()[metric]


def by_one_call(metric, **given):
    return ff.evaluate(**given).values(metric)[metric]


@pytest.fixture(params=[by_meter, by_one_call])
def value(request):
    return request.param


@pytest.mark.parametrize("labels", [None, range(3)])
def test_an_ignored_class_is_in_no_mean(value, labels):
    answers = MASKS.copy()
    answers[0, 1, 1] = 0
    for given in (
        {"actual": MASKS, "predicted": answers},
        {"actual": MASKS, "score": one_hot(answers)},
        {"actual": MASKS.ravel(), "predicted": answers.ravel()},
    ):
        assert value("miou", **given, ignore=0, labels=labels) == close((1 + 11 / 12) / 2)


def test_an_ignored_class_keeps_its_place_on_the_scale():
    actual, predicted, order = list("lmhhml"), list("llhmmh"), list("lmh")
    expected = sk.cohen_kappa_score(actual[1:5], predicted[1:5], labels=order, weights="linear")
    found = by_one_call("linear_kappa", actual=actual, predicted=predicted, labels=order, ignore="l")
    assert found == close(expected)


@pytest.mark.parametrize("options", [{}, {"labels": range(3)}, {"ignore": 0}])
@pytest.mark.parametrize("void", [255, -1])
def test_a_void_mark_is_a_doubt_until_it_is_listed(value, void, options):
    actual = MASKS.copy()
    actual[:, 1, 0] = void
    with pytest.warns(ff.InputWarning, match=f"label {void} is never predicted"):
        value("miou", actual=actual, predicted=MASKS, **options)
    assert value("miou", actual=actual, predicted=MASKS, **options | {"ignore": [0, void]}) == 1
    assert value("accuracy", actual=actual, predicted=MASKS, labels=[0, 1, 2, void]) == 0.75


def test_minus_one_is_an_ordinary_class_beside_one():
    assert by_one_call("accuracy", actual=[-1, 0, 1, 1], predicted=[0, 0, 1, 1]) == 0.75
    signs = np.where(MASKS == 0, -1, 1)
    assert by_one_call("accuracy", actual=signs, predicted=np.ones_like(signs)) == 0.75


def test_padding_is_left_out_beside_an_ignored_minus_one():
    actual = np.array([[[0, 1], [-1, -100]]] * 6)
    assert by_one_call("accuracy", actual=actual, predicted=MASKS, ignore=-1) == 1


@pytest.mark.parametrize("classes", [(1, 2), (1, 3), (3, 3)])
def test_columns_that_may_start_at_class_one_are_a_doubt(value, classes):
    actual = np.array([[[0, classes[0]], classes]] * 6)
    given = {"actual": actual, "score": one_hot(np.maximum(actual - 1, 0)), "ignore": 0}
    with pytest.warns(ff.InputWarning, match="labels="):
        found = value("accuracy", **given)
    assert found == (3 in classes)
    assert value("accuracy", **given, labels=range(1, 4)) == 1


def test_the_background_need_not_occur_to_be_left_out_of_the_mean(value):
    actual = np.maximum(MASKS, 1)
    assert value("miou", actual=actual, score=one_hot(MASKS), labels=[1, 2]) == close((1 / 2 + 1) / 2)
    with pytest.warns(ff.InputWarning, match="1 to 3 fit the truth better"):
        value("miou", actual=actual, score=one_hot(actual - 1), labels=[1, 2])


@pytest.mark.parametrize("metrics", [("miou",), ("miou", "log_loss", "top_2_accuracy"), ()])
def test_masks_of_many_sizes_merge_with_those_of_one(metrics):
    rng = np.random.default_rng(0)
    masks = [rng.integers(3, size=size) for size in [(4, 5), (3, 3), (0, 2), (6, 7), (6, 7)]]
    logits = [rng.normal(size=(3, *mask.shape)) for mask in masks]
    truth = np.concatenate([mask.ravel() for mask in masks])
    chances = softmax(np.concatenate([each.reshape(3, each[0].size).T for each in logits]), 1)
    expected = {
        "miou": sk.jaccard_score(truth, chances.argmax(1), average="macro"),
        "log_loss": sk.log_loss(truth, chances),
        "top_2_accuracy": sk.top_k_accuracy_score(truth, chances),
    }
    expected = {name: expected[name] for name in metrics or expected}
    batches = [{"actual": masks[part], "score": logits[part]} for part in (slice(3), slice(3, 5))]
    for order in permutations(batches):
        apart = [fed(ff.Meter(*metrics, logits=True), batch) for batch in order]
        for meter in (fed(ff.Meter(*metrics, logits=True), *order), sum(apart)):
            assert meter.values(*expected) == close(expected)


def test_masks_of_many_sizes_may_have_one_score_a_pixel():
    masks = [np.array([[0, 1], [1, 1]]), np.array([[0, 1, 0], [0, 0, 1]])]
    scores = [np.full(mask.shape, 0.9) for mask in masks]
    meter = fed(
        ff.Meter("iou"), {"actual": masks, "score": scores}, {"actual": masks[:1], "score": scores[:1]}
    )
    assert meter.values() == close({"iou": 8 / 14})


@pytest.mark.parametrize("metric", ["accuracy", "top_1_accuracy"])
def test_tokens_may_be_named(metric):
    words, scores = [list("abc"), list("cabb")], [np.eye(3), np.eye(3)[[2, 0, 1, 0]]]
    batches = [{"actual": words[:rows], "score": scores[:rows]} for rows in (1, 2)]
    meter = fed(ff.Meter(metric, labels=list("abc"), class_axis=-1), *batches)
    assert meter.values() == close({metric: 9 / 10})


def test_a_missing_score_among_masks_of_many_sizes_is_placed():
    scores = [np.zeros((3, 2, 2)), np.full((3, 2, 4), np.nan)]
    with pytest.raises(ff.InputError, match=r"Batch 1, row at index 1.*8 missing"):
        ff.Meter("miou").update(actual=[MASKS[0], np.zeros((2, 4), int)], score=scores)


@pytest.mark.parametrize(
    "sentences",
    [
        ([[2], [1]], [[0, 2, 2], [1, 1, 0]]),
        ([[2], [1]], [[0, 1, 2], [2, 1, 0]]),
        ([[0], [1]], [[0, 1, 1], [1, 1, 0]]),
        ([[0, 1], [1, 1]], [[0, 1, 1], [1, 1, 0]]),
        ([[0, 1, 1], [1, 1, 0]], [[0, 2, 2], [1, 1, 0]]),
    ],
)
def test_a_batch_that_does_not_show_its_tokens_joins_the_others(sentences):
    batches = [{"actual": np.array(each), "predicted": np.array(each[:1] * 2)} for each in sentences]
    expected = np.concatenate([(each["actual"] == each["predicted"]).ravel() for each in batches]).mean()
    for order in permutations(batches):
        apart = [pickle.loads(pickle.dumps(fed(ff.Meter("accuracy"), batch))) for batch in order]
        for meter in (fed(ff.Meter("accuracy"), *order), sum(apart)):
            assert meter.values() == close({"accuracy": expected})
            assert "elements in 4 rows" in note(meter.evaluate(), "elements")


def test_a_meters_arrays_of_zeros_and_ones_are_a_doubt():
    given = {"actual": np.array([[0, 1, 1, 0]] * 2), "predicted": np.array([[0, 1, 1, 1]] * 2)}
    with pytest.warns(ff.InputWarning, match='task="elements"'):
        by_meter("accuracy", **given)
    assert by_meter("accuracy", **given, task="elements") == 0.75
    assert by_meter("accuracy", **given, task="multilabel") == 0


@pytest.mark.parametrize("given", [{"predicted": MASKS}, {"score": one_hot(MASKS)}])
def test_a_mask_that_was_scaled_is_a_doubt(value, given):
    with pytest.warns(ff.InputWarning, match="ToTensor"):
        value("miou", actual=MASKS / 255, **given)
    assert value("miou", actual=(MASKS / 255 * 255).round(), **given) == 1


@pytest.mark.parametrize("first_pixel", [0, 1])
def test_channels_that_are_not_quite_one_hot_are_a_doubt(value, first_pixel):
    truth = one_hot(MASKS)
    truth[:, :, 0, 0] = first_pixel
    given = {"actual": truth, "score": truth * 2 - 1, "logits": True}
    with pytest.warns(ff.InputWarning, match="class_axis=1"):
        value("miou", **given)
    assert value("miou", **given, class_axis=1, task="multilabel") == 1
    assert value("miou", **given, task="elements") == 1
    assert value("miou", actual=truth[:, None], predicted=truth[:, None]) == 1


def test_one_hot_tokens_with_padding_are_a_doubt():
    truth = np.eye(4)[np.array([[0, 1, 2, 1, 3, 3]] * 2)][..., :3]
    with pytest.warns(ff.InputWarning, match="class_axis=2"):
        ff.evaluate(actual=truth, score=truth)


def test_a_one_hot_truth_with_void_is_refused_with_the_mend():
    truth = one_hot(MASKS)
    truth[:, :, 0, 0] = 0
    with pytest.raises(ff.InputError, match=r"np.where\(truth.any\(1\), truth.argmax\(1\), 255\)\.$"):
        ff.evaluate(actual=truth, score=one_hot(MASKS), class_axis=1)
    marked = np.where(truth.any(1), truth.argmax(1), 255)
    assert ff.evaluate(marked, MASKS, ignore=255).rows == 18
    with pytest.raises(ff.InputError, match="class_axis=1"):
        ff.evaluate(actual=truth, predicted=truth, task="multilabel")


def test_log_loss_is_clipped_also_for_logits(value):
    found = value("log_loss", actual=np.arange(3), score=np.array([[0, 100.0, 0]] * 3), logits=True)
    assert found == close(2 / 3 * 52 * np.log(2))


def test_columns_that_fit_no_classes_are_refused_with_the_mend(value):
    score = one_hot(MASKS)
    with pytest.raises(ff.InputError, match=r"predicted=score.argmax\(1\)\.$"):
        value("miou", actual=MASKS, score=score, map={2: 1})
    assert value("miou", actual=MASKS, predicted=score.argmax(1), map={2: 1}, labels=[0, 1]) == 1
    with pytest.raises(ff.InputError, match=r"lists 4 classes for 3 score columns.*labels=range\(3\)\.$"):
        value("miou", actual=MASKS, score=score, labels=range(4))
    with pytest.raises(ff.InputError, match=r"labels=range\(3\)\.$"):
        value("miou", actual=np.array([1, 2]), score=np.eye(3)[1:], labels=[1, 2])


def test_scores_that_were_too_many_say_how_to_keep_them(monkeypatch):
    monkeypatch.setattr("fourfold.tally.elements.MOST_CLASS_SCORES", 10)
    ev = ff.evaluate(actual=MASKS, score=one_hot(MASKS), logits=True)
    assert "best-class-only" in codes(ev)
    with pytest.warns(ff.InputWarning, match=r'Meter\("log_loss"\)'):
        ev.values("log_loss")
    with pytest.raises(ff.InputError, match="best class was kept"):
        ev.choose_threshold()
    assert by_meter("log_loss", MASKS, score=one_hot(MASKS), logits=True) == close(np.log(1 + 2 / np.e))


def test_the_names_of_other_libraries_lead_to_ours():
    with pytest.raises(TypeError, match="Did you mean 'ignore'"):
        ff.Meter(ignore_index=255)
    for name in ("top5", "Top-5 acc", "acc@5"):
        with pytest.raises(ff.InputError, match="Nearest: top_5_accuracy"):
            ff.Meter(name)


def test_meters_cannot_be_compared():
    meters = [fed(ff.Meter("miou"), {"actual": MASKS, "predicted": MASKS}) for _ in range(2)]
    for given in (meters, dict(zip("ab", meters, strict=True)), [each.tally for each in meters]):
        with pytest.raises(ff.InputError, match=r"Meters .*ff\.count\(actual=y"):
            ff.compare(given)
