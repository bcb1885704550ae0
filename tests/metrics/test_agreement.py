"""Values, types, text, errors and warnings agree with the installed scikit-learn."""

import inspect

import numpy as np
import pandas as pd
import pytest
import sklearn.metrics
from scipy import sparse

import fourfold.metrics
from tests.metrics.inputs import label_call, score_call
from tests.metrics.twins import assert_same

AS_IN_1_9 = pytest.mark.skipif(
    tuple(map(int, sklearn.__version__.split(".")[:2])) < (1, 9),
    reason="fourfold.metrics follows scikit-learn 1.9, and older releases behave differently here",
)
CHANGED = {
    "class_likelihood_ratios",
    "cohen_kappa_score",
    "log_loss",
    "average_precision_score",
    "brier_score_loss",
    "det_curve",
    "roc_curve",
}
TWINS = [name for name in fourfold.metrics.__all__ if hasattr(sklearn.metrics, name)]
PARAMETERS = {name: inspect.signature(getattr(sklearn.metrics, name)).parameters for name in TWINS}
OF_LABELS = [name for name in TWINS if list(PARAMETERS[name])[1] in ("y_pred", "y2")]
OF_SCORES = [name for name in TWINS if list(PARAMETERS[name])[1] in ("y_score", "y_proba")]
CALLS = 120


def with_average(name, average="macro"):
    options = {"average": average} if "average" in PARAMETERS[name] else {}
    return options | ({"beta": 2} if name == "fbeta_score" else {})


@AS_IN_1_9
def test_only_two_functions_have_no_twin():
    ours = set(fourfold.metrics.__all__) - {*OF_LABELS, *OF_SCORES, "auc"}
    assert ours == {"UndefinedMetricWarning", "specificity_score", "npv_score"}
    assert len(TWINS) == 26


@pytest.mark.parametrize("name", TWINS)
@AS_IN_1_9
def test_signature(name):
    ours = inspect.signature(getattr(fourfold.metrics, name)).parameters
    described = [
        [(p.name, p.kind, repr(p.default)) for p in side.values()] for side in (ours, PARAMETERS[name])
    ]
    assert described[0] == described[1]


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=AS_IN_1_9 if name in CHANGED else ()) for name in OF_LABELS + OF_SCORES]
)
def test_random_calls(name):
    rng = np.random.default_rng(list(name.encode()))
    calls = [(label_call if name in OF_LABELS else score_call)(rng, name) for _ in range(CALLS)]
    results = sum(assert_same(name, *args, **options) for args, options in calls)
    assert results > CALLS / 6, "too many calls were refused to prove anything about values"


@pytest.mark.parametrize("name", OF_LABELS + OF_SCORES)
def test_negative_weights(name):
    rng = np.random.default_rng(0)
    actual, predicted, score = rng.integers(2, size=80), rng.integers(2, size=80), rng.random(80)
    weights = rng.integers(1, 9, 80) / 4
    weights[np.flatnonzero(actual)[::7]] *= -1
    weights[5] = 0
    second = predicted if name in OF_LABELS else score
    assert assert_same(name, actual, second, sample_weight=weights, **with_average(name))


def test_a_class_of_negative_weight():
    args, weights = ([0, 1, 2, 2, 0, 1], [0, 1, 2, 1, 2, 0]), [-3, 1, 0.5, 2, 1, 4]
    assert assert_same("multilabel_confusion_matrix", *args, sample_weight=weights)
    assert assert_same("recall_score", *args, sample_weight=weights, average="weighted")
    assert assert_same("average_precision_score", [0, 1, 0, 1], [4, 3, 2, 1], sample_weight=[-3, 1, 4, 9])
    assert not assert_same("roc_auc_score", [0, 1, 1, 0], [4, 3, 2, 1], sample_weight=[-1, 1, 1, 3])


@pytest.mark.parametrize("dtype", [np.int64, np.float64, np.uint64, "U3", object])
def test_many_blocks_and_more_classes_than_a_byte_holds(dtype):
    rng = np.random.default_rng(1)
    sides = rng.integers(300, size=(2, 70_000))
    actual, predicted = (sides.astype(str) if dtype is object else sides).astype(dtype)
    assert assert_same("confusion_matrix", actual, predicted)


@pytest.mark.parametrize("dtype", [np.int64, np.int16, np.uint32])
@pytest.mark.parametrize("last", [254, 255, 256, 257, -1])
def test_a_late_label_at_the_edge_of_the_small_codes(dtype, last):
    sides = np.random.default_rng(5).integers(128, size=(2, 140_000))
    sides[last % 2, -1] = last
    assert assert_same("confusion_matrix", *sides.astype(dtype))


def test_rows_shared_among_threads():
    rng = np.random.default_rng(2)
    actual, predicted = rng.integers(2, size=(2, 1_100_000), dtype=np.int8)
    assert assert_same("confusion_matrix", actual, predicted)
    assert assert_same("roc_auc_score", actual, (rng.random(len(actual)) + actual / 4).round(6))
    predicted[-1] = 2
    assert assert_same("confusion_matrix", actual, predicted)


def test_a_long_weighted_report_has_the_same_last_digits():
    rng = np.random.default_rng(3)
    assert assert_same(
        "classification_report", *rng.integers(4, size=(2, 70_000)), sample_weight=rng.random(70_000)
    )


def test_sparse_label_sets_are_never_made_dense():
    rng = np.random.default_rng(4)
    rows, columns = np.repeat(np.arange(100_000), 2), rng.integers(150_000, size=(2, 200_000))
    columns[1, ::2] = columns[0, ::2]
    actual, predicted = (
        sparse.csr_array((np.ones(len(rows), bool), (rows, side)), shape=(100_000, 150_000))
        for side in columns
    )
    assert assert_same("f1_score", actual, predicted, average="micro")


@pytest.mark.parametrize(
    "name", ["roc_auc_score", "confusion_matrix_at_thresholds", "precision_recall_curve"]
)
@AS_IN_1_9
def test_integer_scores_that_floats_cannot_tell_apart(name):
    assert assert_same(name, [0, 1, 0, 1], np.array([0, 3, 2, 1]) + 2**60, tolerance=0)


@pytest.mark.parametrize("name", ["log_loss", "brier_score_loss"])
@pytest.mark.parametrize("score", [[1, 0, 0.3], [[0, 1], [1, 0], [0.75, 0.25]]])
@AS_IN_1_9
def test_single_precision_probabilities_are_clipped_at_their_own_epsilon(name, score):
    assert assert_same(name, [0, 1, 1], np.array(score, np.float32), tolerance=1e-6)


ONE_HOT, PROBABILITIES = np.eye(3, dtype=int), np.array([[0.5, 0.25, 0.25], [0.1, 0.6, 0.3], [0.2, 0.3, 0.5]])
ACCEPTED = [
    ("auc", ([0, 1, 3], [1, 2, 0.5]), {}),
    ("auc", ([3, 1, 1, 0], [1, 2, 4, 0.5]), {}),
    ("accuracy_score", (["a", 1], ["a", "1"]), {}),
    ("accuracy_score", (range(2), (0, 0)), {}),
    ("accuracy_score", (np.array(["2020", "2021"], "M8[Y]"), np.array(["2020", "2020"], "M8[Y]")), {}),
    ("confusion_matrix", ([0, 1], [1, 1]), {"labels": [1, 0, 1]}),
    ("confusion_matrix", ([0, 1], [1, 1]), {"sample_weight": [2**60 + 1, 1]}),
    ("recall_score", ([0, 1], [1, 1]), {"labels": ["1", "0"], "average": None}),
    ("f1_score", (["1", "1"], ["1", "1"]), {}),
    ("f1_score", ([0, 1], [1, 1]), {"labels": [], "average": "macro"}),
    ("classification_report", ([True, False], [1, 0]), {}),
    ("classification_report", ([0, 2], [1.0, 0.0]), {"digits": 14}),
    ("classification_report", ([0, 1], [1, 1]), {"target_names": {"a": 0, "b": 1}.keys()}),
    ("log_loss", ([0, 1, 1],), {"y_pred": [0.1, 0.4, 0.3]}),
    ("log_loss", (ONE_HOT, PROBABILITIES), {}),
    ("log_loss", ([[1, 0], [0, 1]], [0.2, 0.4]), {}),
    ("roc_auc_score", ([0, 1, 1], np.array([0.3, 0.4, 0.1], object)), {}),
    ("top_k_accuracy_score", ([0, 1, 1], [0.5, 0.5, 0.6]), {"k": 1}),
]


@pytest.mark.parametrize(("name", "args", "options"), ACCEPTED)
@AS_IN_1_9
def test_unusual_input(name, args, options):
    assert assert_same(name, *args, **options)


BAD_LABELS = [
    [],
    [0, 1],
    1,
    "abc",
    None,
    {0, 1, 2},
    np.array(1),
    [0.5, 1, 0],
    [np.nan, 1, 0],
    [np.inf, 1, 0],
    [1e300, 1, 0],
    [1j, 1, 0],
    [None, 1, 0],
    [b"a", b"b", b"a"],
    [[1], [0, 1], [1]],
    np.array([0, 1, 1], object),
    np.array(["a", None, "b"], object),
    pd.Series(["a", None, "b"]),
    pd.Series([1, None, 0], dtype="Int64"),
    np.zeros((3, 2, 2)),
    PROBABILITIES,
    ONE_HOT,
    sparse.csr_array([[1], [0], [1]]),
]


@pytest.mark.parametrize("bad", [*BAD_LABELS, ["a", "b", "a"]], ids=repr)
@AS_IN_1_9
def test_bad_labels(bad):
    assert not assert_same("f1_score", [0, 1, 1], bad, average="macro")
    assert not assert_same("accuracy_score", bad, [0, 1, 1])


@pytest.mark.parametrize(
    "bad", [[], [1, 2], 0.5, [np.nan, 0, 1], [np.inf, 0, 1], PROBABILITIES[:, :2] * 9], ids=repr
)
@pytest.mark.parametrize("name", ["roc_auc_score", "roc_curve", "log_loss", "brier_score_loss"])
@AS_IN_1_9
def test_bad_scores(name, bad):
    assert not assert_same(name, [0, 1, 1], bad)


@pytest.mark.parametrize("bad", [[0, 0, 0], [1, -1, 0], [1, 1], 2, [np.nan, 1, 1], [[1], [1], [1]]], ids=repr)
@AS_IN_1_9
def test_bad_weights(bad):
    assert not assert_same("accuracy_score", [0, 1, 1], [0, 1, 0], sample_weight=bad)


@pytest.mark.parametrize("name", OF_LABELS + OF_SCORES)
@AS_IN_1_9
def test_every_option_refuses_a_value_of_the_wrong_type(name):
    for option in list(PARAMETERS[name])[2:]:
        if (name, option) != ("log_loss", "y_pred"):
            assert not assert_same(name, [0, 1, 1], [0, 1, 0], **with_average(name) | {option: object()})


REFUSED = [
    ("auc", ([0], [1]), {}),
    ("auc", ([0, 1], [1]), {}),
    ("auc", ([0, 2, 1], [1, 1, 1]), {}),
    ("confusion_matrix", ([0, 1], [0, 1]), {"labels": []}),
    ("f1_score", (ONE_HOT, ONE_HOT), {"labels": [3], "average": None}),
    ("f1_score", (ONE_HOT, ONE_HOT[:, :2]), {"average": None}),
    ("f1_score", ([0, 1], [0, 1]), {"zero_division": 0.5}),
    ("fbeta_score", ([0, 1], [0, 1]), {"beta": -1}),
    ("class_likelihood_ratios", ([0, 1], [0, 1]), {"replace_undefined_by": {"LR+": 0.5, "LR-": 0}}),
    ("cohen_kappa_score", ([0, 1], [0, 1]), {"replace_undefined_by": 2}),
    ("roc_auc_score", ([0, 1], [0, 1]), {"max_fpr": 0}),
    ("roc_auc_score", ([0, 1, 2], PROBABILITIES * 2), {"multi_class": "ovr"}),
    ("roc_auc_score", ([0, 1, 2], PROBABILITIES), {"multi_class": "ovr", "max_fpr": 0.5}),
    ("roc_auc_score", ([0, 1, 2], PROBABILITIES), {"multi_class": "ovr", "labels": [0, 1, 1]}),
    ("average_precision_score", ([0, 1, 2], PROBABILITIES), {"pos_label": 2}),
    ("log_loss", ([0, 1], [0, 1]), {"y_pred": [0, 1]}),
    ("log_loss", ([0, 2], [0, 1]), {"labels": [0, 1]}),
    ("top_k_accuracy_score", ([0, 1, 2], PROBABILITIES), {"k": 0}),
]


@pytest.mark.parametrize(("name", "args", "options"), REFUSED)
@AS_IN_1_9
def test_bad_options(name, args, options):
    assert not assert_same(name, *args, **options)
