"""`cross_validate`, against scikit-learn's own."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn import model_selection as selection
from sklearn.datasets import make_classification, make_multilabel_classification
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import fourfold as ff
from tests.helpers import close

X, Y = make_classification(240, 6, n_informative=4, n_classes=3, random_state=0)
GROUPS = np.arange(240) % 24
MODELS = {"bayes": GaussianNB(), "linear": LogisticRegression(), "ridge": RidgeClassifier()}
SPLITTERS = [
    4,
    selection.KFold(3, shuffle=True, random_state=0),
    selection.RepeatedStratifiedKFold(n_splits=3, n_repeats=2, random_state=0),
    selection.ShuffleSplit(4, test_size=0.2, random_state=0),
    selection.TimeSeriesSplit(3),
    list(selection.KFold(3).split(X)),
]


@pytest.mark.parametrize("cv", SPLITTERS, ids=lambda cv: type(cv).__name__)
def test_each_fold_has_the_figures_of_scikit_learn(cv):
    found = ff.cross_validate(MODELS, X, Y, cv=cv)
    assert found.models == list(MODELS) and found["accuracy"].method == "corrected-folds"
    for name, report in zip(MODELS, found.reports, strict=True):
        scorers = {"macro_f1": "f1_macro"} | ({} if name == "ridge" else {"macro_roc_auc": "roc_auc_ovr"})
        for metric, scoring in scorers.items():
            expected = selection.cross_val_score(MODELS[name], X, Y, cv=cv, scoring=scoring)
            assert found.folds.filter(model=name)[metric].to_list() == close(expected.tolist(), 1e-9)
            assert report[metric].value == close(expected.mean(), 1e-9)
    assert not hasattr(MODELS["bayes"], "classes_")


@pytest.mark.parametrize("container", [pd.DataFrame, pl.DataFrame, sparse.coo_matrix, np.ndarray.tolist])
def test_one_model_gives_an_evaluation_in_any_container(container):
    labels = np.array(["ham", "spam"])[Y % 2].tolist()
    found = ff.cross_validate(LogisticRegression(), container(X), labels, positive="ham", by=GROUPS % 2)
    predicted = selection.cross_val_predict(LogisticRegression(), X, labels)
    assert isinstance(found, ff.Evaluation) and found.slices["rows"].to_list() == [120, 120]
    assert sorted(found.errors()["row"]) == np.flatnonzero(predicted != labels).tolist()
    expected = selection.cross_val_score(LogisticRegression(), X, labels, scoring="roc_auc").mean()
    assert found.roc_auc.value == close(expected, 1e-6)


def test_groups_stay_in_one_fold_and_are_clusters():
    found = ff.cross_validate(GaussianNB(), X, Y, cv=4, groups=GROUPS, n_jobs=2)
    expected = selection.cross_val_score(
        GaussianNB(), X, Y, cv=selection.StratifiedGroupKFold(4), groups=GROUPS
    )
    assert found.folds["accuracy"].to_list() == close(expected.tolist())
    few = ff.cross_validate(GaussianNB(), X, Y, cv=selection.LeaveOneGroupOut(), groups=GROUPS % 3)
    assert "too few clusters" in few.accuracy.reason


def test_columns_of_a_frame_may_be_named():
    frame = (
        pd.DataFrame(X)
        .add_prefix("x")
        .assign(site=GROUPS % 2, size=GROUPS + 1)
        .set_index(np.arange(240)[::-1])
    )
    found = ff.cross_validate(GaussianNB(), frame, pd.Series(Y, frame.index), by="site", weight="size")
    right = selection.cross_val_predict(GaussianNB(), frame, Y) == Y
    folds = selection.StratifiedKFold().split(X, Y)
    assert found.accuracy.value == close(
        np.mean([np.average(right[k], weights=GROUPS[k] + 1) for _, k in folds])
    )
    assert len(found.slices) == 2


def test_a_precomputed_kernel_is_cut_to_the_training_rows():
    model, kernel = SVC(kernel="precomputed"), X @ X.T
    expected = selection.cross_val_score(model, kernel, Y)
    assert ff.cross_validate(model, kernel, Y).folds["accuracy"].to_list() == close(expected.tolist())


def test_several_labels_a_row():
    features, labels = make_multilabel_classification(150, random_state=0)
    tree = DecisionTreeClassifier(max_depth=3, random_state=0)
    expected = selection.cross_val_score(tree, features, labels, scoring="f1_micro").mean()
    assert ff.cross_validate(tree, features, labels).micro_f1.value == close(expected)


def test_a_class_that_a_fold_never_trained_on_has_no_chance():
    labels = np.append(3, Y[1:])
    found = ff.cross_validate(GaussianNB(), X, labels, cv=selection.KFold(3))
    assert found["recall[3]"].value == 0
    with pytest.raises(ff.InputError, match="no margin"):
        ff.cross_validate(RidgeClassifier(), X, labels, cv=selection.KFold(3))


def test_a_smaller_training_set_widens_the_interval():
    splits = list(selection.KFold(4).split(X))

    class Fixed(GaussianNB):
        def fit(self, *_):
            return super().fit(X, Y)

    whole, third = (
        ff.cross_validate(Fixed(), X, Y, cv=[(train[::step], test) for train, test in splits]).accuracy
        for step in (1, 3)
    )
    assert (third.high - third.low) / (whole.high - whole.low) == close(
        ((1 / 4 + 1) / (1 / 4 + 1 / 3)) ** 0.5, 1e-9
    )


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"models": [GaussianNB()]}, "by name"),
        ({"y": "label"}, "labels themselves"),
        ({"y": Y[1:]}, "cannot be split"),
        ({"models": {1: GaussianNB(), "1": GaussianNB()}}, "name of its own"),
        ({"groups": [None, *GROUPS[1:]]}, "no group"),
        ({"groups": pd.Series(GROUPS).mask(GROUPS == 0)}, "no group"),
        ({"cv": selection.LeaveOneOut()}, "cross_val_predict"),
        ({"cv": 1}, "cannot be split"),
        ({"cv": selection.KFold(5), "groups": GROUPS}, "both in training and in the test"),
        ({"cv": [(np.arange(200), np.arange(100, 240))] * 2}, "rows that it trains on"),
        ({"by": [1, 2]}, "has 2"),
        ({"fail_on_regression": True}, "two models"),
    ],
)
@pytest.mark.filterwarnings("ignore:The groups parameter")
def test_what_cannot_be_cross_validated_is_refused(changes, message):
    with pytest.raises(ff.InputError, match=message):
        ff.cross_validate(**{"models": GaussianNB(), "X": X, "y": Y} | changes)


def test_the_mistakes_name_each_models_columns():
    from sklearn.dummy import DummyClassifier

    models = {name: DummyClassifier(strategy="constant", constant=k) for k, name in enumerate(["no", "yes"])}
    broken = ff.cross_validate(models, np.zeros((40, 1)), [0, 0, 0, 1] * 10, cv=2, baseline="yes").errors()
    assert broken.select("predicted (yes)", "predicted (no)").rows() == [(1, 0)] * 10
    assert not any("#" in name for name in broken.columns)
