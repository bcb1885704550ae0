"""Labels that are left out, translated, or coded in two ways."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn import metrics as sk

import fourfold as ff
from tests.helpers import close, codes, note


def test_ignored_rows_are_left_out_and_counted(evaluate):
    ev = evaluate({"actual": list("aab?b?"), "predicted": list("abbab?")}, ignore="?")
    assert (ev.rows, ev.labels, ev.accuracy.value) == (4, ["a", "b"], 0.75)
    assert "2 rows" in note(ev, "ignored")


def test_a_gap_in_an_ignored_row_is_no_fault():
    assert ff.evaluate([0, 1, 9], [0, 1, None], ignore=9).accuracy.value == 1


def test_minus_100_is_ignored_unasked(evaluate):
    ev = evaluate({"actual": [0, 1, -100, 1, -100], "predicted": [0, 1, 1, 0, 0]})
    assert (ev.rows, ev.recall.value, ev.precision.value) == (3, 0.5, 1)


@pytest.mark.parametrize(
    ("actual", "predicted", "options"),
    [
        ([0, -50, -100], [0, 0, -50], {}),
        ([0, 1, -100], [0, 1, 1], {"labels": [-100, 0, 1]}),
        ([0, 1, -100], [0, 1, 1], {"ignore": []}),
    ],
)
def test_minus_100_stays_where_it_may_be_a_class(actual, predicted, options):
    assert ff.evaluate(actual, predicted, **options).rows == 3


def test_a_255_that_is_never_predicted_is_a_doubt():
    rows = [0, 1, 2, 255], [0, 1, 2, 2]
    with pytest.warns(ff.InputWarning, match="ignore=255"):
        assert ff.evaluate(*rows).accuracy.value == 0.75
    assert ff.evaluate(*rows, ignore=255).accuracy.value == 1
    assert ff.evaluate(*rows, labels=[0, 1, 2, 255]).accuracy.value == 0.75


def test_ignoring_every_row_is_refused():
    with pytest.raises(ff.InputError, match="Every row's actual label"):
        ff.evaluate([7, 7], [0, 1], ignore=7)


def test_map_predicted_leaves_the_truth_alone(evaluate):
    # An isolation forest answers -1 for an outlier, which is the truth's 1.
    ev = evaluate({"actual": [1, 1, 0, 0, 0], "predicted": [-1, 1, 1, 1, -1]}, map_predicted={-1: 1, 1: 0})
    assert ev.confusion.matrix.tolist() == [[2, 1], [1, 1]]


@pytest.mark.parametrize("predicted", [[-1, 1, 1, -1], [1, 2, 2, 1]])
def test_codings_that_seem_to_differ_are_a_doubt(predicted):
    with pytest.warns(ff.InputWarning, match="map_predicted="):
        assert "codings-differ" in codes(ff.evaluate([0, 1, 1, 0], predicted))


def test_a_map_that_merges_actual_classes_is_a_doubt():
    rows = [0, 1, 2, 2], [0, 2, 1, 0]
    with pytest.warns(ff.InputWarning, match="map_predicted="):
        ff.evaluate(*rows, map={2: 1})
    assert ff.evaluate(*rows, map={2: 1}, labels=[0, 1]).recall.value == close(2 / 3)


def test_answers_that_are_neither_class_lead_the_report(evaluate):
    actual = ["yes"] * 4 + ["no"] * 6
    predicted = ["yes", "yes", "no", "sorry", "no", "no", "yes", "sorry", "sorry", "sorry"]
    ev = evaluate({"actual": actual, "predicted": predicted}, labels=["no", "yes"])
    assert ev.precision.value == close(2 / 6)
    assert (ev.valid_answers.rows, ev.valid_answers.precision.value) == (6, close(2 / 3))
    assert "4 of" in str(ev).split("predicted")[0]
    valid = ev.to_dict()["valid_answers"]
    assert (valid["invalid"], valid["counts"]["fp"], valid["metrics"]["recall"]["value"]) == (4, 1, 2 / 3)


def test_valid_answers_are_in_the_csv(fourfold, write):
    path = write("actual,predicted\nyes,yes\nno,sorry\nno,no\nyes,no\n")
    out = fourfold("report", path, "--labels", "no,yes", "--format", "csv").out
    assert "precision,,,valid answers,1" in out


def test_clean_answers_have_no_second_set_of_figures():
    assert ff.evaluate([0, 1], [1, 1]).to_dict()["valid_answers"] is None


GRADES = ["low", "mid", "high"]
TOLD, GUESSED = np.random.default_rng(0).integers(0, 3, (2, 30))


@pytest.mark.parametrize(
    "ordered",
    [
        lambda codes: pd.Series(pd.Categorical.from_codes(codes, GRADES, ordered=True)),
        lambda codes: pd.Categorical.from_codes(codes, GRADES, ordered=True),
        lambda codes: pl.Series(np.array(GRADES)[codes]).cast(pl.Enum(GRADES)),
        lambda codes: pa.DictionaryArray.from_arrays(codes, GRADES, ordered=True),
    ],
)
def test_the_order_of_categories_is_the_order_of_classes(ordered):
    tally = ff.count(actual=ordered(TOLD), predicted=ordered(GUESSED))
    for ev in ff.evaluate(ordered(TOLD), ordered(GUESSED)), ff.evaluate(tally + tally):
        assert ev.labels == GRADES
        assert ev.quadratic_kappa.value == close(sk.cohen_kappa_score(TOLD, GUESSED, weights="quadratic"))


def test_categories_without_an_order_give_none():
    told, guessed = (pd.Categorical.from_codes(codes, GRADES) for codes in (TOLD, GUESSED))
    assert ff.evaluate(told, guessed).quadratic_kappa.reason


SURE = np.eye(3) * 0.7 + 0.1


@pytest.mark.parametrize(
    "names", [["0", "1", "2"], ["prob_0", "prob_1", "prob_2"], ["is_0", "is_1", "is_2"], None]
)
@pytest.mark.parametrize("renaming", [{0: 2, 1: 0, 2: 1}, {0: "low", 1: "mid", 2: "high"}])
def test_score_columns_follow_their_labels_through_a_map(names, renaming):
    score = SURE if names is None else dict(zip(names, SURE.T, strict=True))
    assert ff.evaluate(actual=[0, 1, 2], score=score, map=renaming).accuracy.value == 1
    assert (
        ff.evaluate(actual=list(renaming.values()), score=score, map_predicted=renaming).accuracy.value == 1
    )


def test_a_single_score_follows_its_label_too():
    ev = ff.evaluate({"actual": [0, 1], "prob_1": [0.1, 0.9]}, score="prob_1", map={0: "spam", 1: "ham"})
    assert (ev.positive, ev.roc_auc.value) == ("ham", 1)


def test_a_map_of_names_that_changes_their_order_is_a_doubt():
    with pytest.warns(ff.InputWarning, match="before map="):
        assert ff.evaluate(actual=list("abc"), score=SURE, map={"a": "z"}).accuracy.value == 1


def test_a_map_that_mends_a_spelling_keeps_the_order():
    with pytest.warns(ff.InputWarning, match="one class of"):
        ev = ff.evaluate(actual=["a", "b", "c", "C."], score=SURE[[0, 1, 2, 2]], map={"C.": "c"})
    assert ev.accuracy.value == 1


def test_scores_of_classes_that_a_map_merges_are_refused():
    with pytest.raises(ff.InputError, match="cannot be matched"):
        ff.evaluate(actual=[0, 1, 2], score=SURE, map={2: 1})


@pytest.mark.parametrize(
    ("actual", "advice"), [([[1, -1], [1, 0], [-1, 0]], "na=-1"), ([[2, 3], [1, 2], [1, 3]], "elements")]
)
def test_predicted_indicators_that_fit_no_labels_are_not_called_scores(actual, advice):
    with pytest.raises(ff.InputError, match=f"2 columns of 0 and 1.*{advice}") as refused:
        ff.evaluate(actual=actual, predicted=[[1, 1], [0, 1], [1, 1]])
    assert "score" not in str(refused.value)


def test_padding_on_both_sides_is_a_doubt():
    with pytest.warns(ff.InputWarning, match="ignore=-100"):
        assert ff.evaluate([0, 1, -100], [0, 0, -100]).rows == 3
    assert ff.evaluate([0, 1, -100], [0, 0, -100], ignore=-100).accuracy.value == 0.5


def test_padding_is_left_out_beside_another_ignored_label():
    assert ff.evaluate([0, 1, 2, -100], [0, 1, 2, 2], ignore=0).rows == 2


def test_an_ignored_class_may_have_a_score_column():
    assert ff.evaluate([0, 1, 2, 2], SURE[[0, 1, 2, 0]], ignore=0).accuracy.value == close(2 / 3)


def test_a_mask_of_0_and_255_is_told_of_map():
    with pytest.warns(ff.InputWarning, match=r"map=\{255: 1\}"):
        ff.evaluate([0, 255, 255], [0, 1, 0])


def test_one_constant_answer_is_no_other_coding():
    assert ff.evaluate([1, 2, 3], [0, 0, 0]).accuracy.value == 0
