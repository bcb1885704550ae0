"""The functions fit into scikit-learn's tools, and work without them."""

import pickle
import subprocess
import sys
import warnings

import numpy as np
import pytest
import sklearn.exceptions
import sklearn.metrics
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer
from sklearn.model_selection import GridSearchCV, cross_validate

from fourfold import metrics


@pytest.fixture(scope="module")
def rows():
    return make_classification(200, flip_y=0.2, random_state=0)


def scorers(module):
    return {
        "f2": make_scorer(module.fbeta_score, beta=2, pos_label=0),
        "mcc": make_scorer(module.matthews_corrcoef),
        "auc": make_scorer(module.roc_auc_score, response_method="decision_function"),
        "ap": make_scorer(module.average_precision_score, response_method="predict_proba", pos_label=0),
        "loss": make_scorer(module.log_loss, response_method="predict_proba", greater_is_better=False),
    }


def test_cross_validation_gives_the_same_scores(rows):
    ours, theirs = (
        cross_validate(LogisticRegression(), *rows, scoring=scorers(module), error_score="raise")
        for module in (metrics, sklearn.metrics)
    )
    for name in scorers(metrics):
        np.testing.assert_allclose(ours[f"test_{name}"], theirs[f"test_{name}"], rtol=1e-12)


def test_a_weighted_search_gives_the_same_scores_and_pickles(rows):
    weights = np.random.default_rng(0).random(200)
    ours, theirs = (
        GridSearchCV(LogisticRegression(), {"C": [0.001, 1]}, scoring=make_scorer(module.f1_score), cv=3).fit(
            *rows, sample_weight=weights
        )
        for module in (metrics, sklearn.metrics)
    )
    np.testing.assert_allclose(ours.cv_results_["mean_test_score"], theirs.cv_results_["mean_test_score"])
    assert pickle.loads(pickle.dumps(ours)).score(*rows) == pytest.approx(theirs.score(*rows))


@pytest.mark.parametrize("name", metrics.__all__)
def test_pickles_hold_only_the_public_name(name):
    saved = pickle.dumps(getattr(metrics, name))
    assert pickle.loads(saved) is getattr(metrics, name)
    assert b"metrics._" not in saved


@pytest.mark.parametrize(
    "category", [metrics.UndefinedMetricWarning, sklearn.exceptions.UndefinedMetricWarning]
)
def test_a_filter_on_either_class_applies(category):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        with pytest.raises(category) as raised:
            metrics.precision_score([0, 1], [0, 0])
        warnings.simplefilter("ignore", category)
        assert metrics.precision_score([0, 1], [0, 0]) == 0
    assert pickle.loads(pickle.dumps(raised.value)).args == raised.value.args


def test_a_warning_points_at_the_caller():
    with pytest.warns(metrics.UndefinedMetricWarning) as caught:
        metrics.classification_report([0, 1], [0, 0])
    assert {warning.filename for warning in caught} == {__file__}


def test_neither_scikit_learn_nor_scipy_is_loaded():
    script = """if True:
        import sys
        from fourfold.metrics import *
        print(precision_score([0, 1], [0, 0]), roc_auc_score(["a", "b"], [0.2, 0.4]))
        print([name for name in ("sklearn", "scipy", "pandas", "polars") if name in sys.modules])
    """
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout == "0.0 1.0\n[]\n"
    assert "UndefinedMetricWarning: Precision is 0/0" in done.stderr


def test_inputs_are_left_as_they_were():
    actual, score, weights = np.array([1, 0, 1, 0]), np.array([0.9, 0.1, 0.4, 0.5]), np.array([1.0, 2, 0, 4])
    for array in (actual, score, weights):
        array.flags.writeable = False
    for function in (
        metrics.roc_curve,
        metrics.precision_recall_curve,
        metrics.confusion_matrix_at_thresholds,
    ):
        for result in function(actual, score, sample_weight=weights):
            assert result.flags.writeable
            assert not np.shares_memory(result, score)
