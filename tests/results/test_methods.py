"""The paragraph on methods tells of each option that changes a figure, and of no unused method."""

import csv
import html
import json
import re

import numpy as np
import pytest

import fourfold as ff
from fourfold.measures.registry import METRICS
from fourfold.options import TABLE
from fourfold.render.numbers import span
from fourfold.results.diagnosis.keywords import SEARCHING
from fourfold.results.evaluation.methods import INTERVALS, TESTS

pytestmark = pytest.mark.filterwarnings("ignore::fourfold.InputWarning")

ROWS = 240
RANDOM = np.random.default_rng(0)
Y, PLACE = RANDOM.integers(0, 2, ROWS), np.arange(ROWS)
OLD, NEW = (np.round(lead * Y + (1 - lead) * RANDOM.random(ROWS), 3) for lead in (0.25, 0.35))
PETS = RANDOM.choice(["cat", "dog", "fox"], ROWS)
GUESSES = np.where(RANDOM.random(ROWS) < 0.8, PETS, RANDOM.permutation(PETS))
SETS, SET_SCORES = RANDOM.integers(0, 2, (ROWS, 3)), RANDOM.random((ROWS, 3))
GROUP = np.array(["north", "south", "west"])[PLACE % 3]
FRAME = {
    "y": Y,
    "audited": np.where(PLACE % 2, Y, None).tolist(),
    "old": OLD,
    "new": NEW,
    "old_label": (OLD > 0.5).astype(int),
    "new_label": (NEW > 0.5).astype(int),
    "w": 1 + PLACE % 4,
    "group": GROUP,
    "ward": PLACE // 6,
    "question": PLACE // 2,
    "turn": PLACE % 2,
    "half": PLACE // 120,
    "pair": PLACE % 120,
    "truth": np.tile(Y[:120], 2),
}

SCORES = {"data": FRAME, "actual": "y", "score": "old"}
LABELS = {"data": FRAME, "actual": "y", "predicted": "old_label"}
CLASSES = {"actual": PETS, "predicted": GUESSES}
TWO = {"data": FRAME, "actual": "y", "score": ["old", "new"], "call": ff.compare}
TWO_OF_CLASSES = {"actual": PETS, "predicted": {"a": GUESSES, "b": np.roll(GUESSES, 1)}, "call": ff.compare}
LONG = {"data": FRAME, "actual": "truth", "score": "old"}
AUDIT = {"data": FRAME, "actual": "audited", "predicted": "old_label", "missing": "unlabelled"}
GAPS = {"actual": PETS, "predicted": np.where(PLACE % 9, GUESSES, None).tolist()}
BY_LABEL = {"actual": SETS, "score": SET_SCORES, "threshold": {"0": 0.5, "1": 0.4, "2": 0.6}}
TAGS = {"actual": [["B-PER", "I-PER", "O"]] * 9, "predicted": [["I-PER", "I-PER", "O"]] * 9, "task": "spans"}
MASKS = {"actual": RANDOM.integers(0, 3, (20, 3, 3)), "score": RANDOM.random((20, 3, 3, 3))}
WEAK = {"y": np.tile(Y, 3), "p": np.tile(np.where((GROUP == "west") & (PLACE % 2), 1 - Y, Y), 3)}
WEAK |= {"group": np.tile(GROUP, 3), "turn": np.tile(PLACE % 2, 3)}
SEARCH = {"data": WEAK, "actual": "y", "predicted": "p", "call": ff.diagnose}


def choose(**given):
    return ff.evaluate(**SCORES).choose_threshold(**given)


CHOICE, COSTS = {"call": choose}, {"call": choose, "cost_fp": 1, "cost_fn": 1}
FILES = {
    "plain.csv": "y,p\n" + "1,1\n0,0\n0,1\n" * 5,
    "bare.csv": "1,0\n" + "1,1\n0,0\n0,1\n" * 5,
    "gold.csv": "y\n" + "1\n0\n1\n" * 5,
    "two.csv": "y;p,q;r\n" + "a;a,a;a\nb;a,b;b\n" * 5,
    "quoted.csv": "y,p\n" + 'a,"a"\nb,b\nc,c\n' * 5,
    "accents.csv": "y,p\n" + "é,É\nb,b\nc,c\n" * 5,
    "matrix.csv": "50,10\n5,35\n",
    "other.csv": "40,20\n5,35\n",
    "tables.json": json.dumps({"dev": [{"y": 1, "p": 1}, {"y": 0, "p": 1}], "test": [{"y": 1, "p": 1}]}),
}
PLAIN = {"data": "plain.csv", "actual": "y", "predicted": "p"}
BY_PLACE = {"actual": "#1", "predicted": "#2"}

# For each option: a call, a value that changes the call's figures, and what the paragraph must then say.
CASES = [
    ("actual", SCORES, "truth", 'true labels from "truth"'),
    ("predicted", LABELS, "new_label", 'predicted labels from "new_label"'),
    ("score", SCORES, "new", 'scores from "new"'),
    ("weight", SCORES, "w", "sampling weights"),
    ("weight_kind", SCORES | {"weight": "w"}, "frequency", "frequency weights"),
    ("by", SCORES, "group", 'Slices by "group" were tested against the other rows in F1'),
    ("by", SCORES | {"by": "new:0.5"}, "new:0.4", "new:0.4"),
    ("by", TWO, "group", "within each slice, by DeLong's test"),
    ("cluster", SCORES, "ward", "same cluster"),
    ("strata", SCORES | {"weight": "w"}, "w", "within 4 strata"),
    ("proxy", AUDIT, "new_label", 'proxy labels from "new_label"'),
    ("correct", {"data": FRAME, "correct": "old_label"}, "new_label", 'flags from "new_label"'),
    ("id", {"data": FRAME, "correct": "old_label"}, "pair", "2 attempts"),
    (
        "model",
        LONG | {"id": "pair", "model": "half", "call": ff.compare, "data": FRAME | {"again": PLACE < 120}},
        "again",
        'names from "again"',
    ),
    ("run", {"data": FRAME, "correct": "old_label", "id": "pair"}, "half", "mean over the runs"),
    ("fold", SCORES, "group", "mean over the folds"),
    ("cost_fp", COSTS, 5, "false positive cost 5"),
    ("cost_fn", COSTS, "w", 'false negative its row\'s "w"'),
    ("bins", SCORES, 16, "grid with 16 steps"),
    ("class_axis", MASKS | {"class_axis": 1}, -1, "axis -1"),
    ("counts", {"counts": "tp=4,fp=3,fn=2,tn=5"}, "tp=9,fp=3,fn=2,tn=5", "19 rows"),
    ("matrix", {"matrix": "matrix.csv"}, "other.csv", '"other.csv"'),
    ("transpose", {"matrix": "matrix.csv", "transpose": False}, True, "rows were taken as predicted"),
    ("task", {"actual": SETS, "predicted": SETS[::-1], "task": "elements"}, "multilabel", "several labels"),
    ("scheme", TAGS, "iob2", "strictly by IOB2"),
    ("positive", CLASSES, "fox", '"fox" as positive'),
    ("labels", CLASSES, ["cat", "dog"], 'in order, as "cat" and "dog"'),
    ("missing", GAPS | {"missing": "wrong"}, "drop", "left out 27 rows with missing values"),
    ("missing", GAPS | {"missing": "drop"}, "wrong", "27 missing predictions counted as wrong"),
    ("missing", AUDIT | {"missing": "drop"}, "unlabelled", "stand for all 240 rows"),
    (
        "missing",
        {"actual": np.where(SET_SCORES < 0.1, np.nan, SETS), "score": SET_SCORES, "missing": "drop"},
        "cell",
        "only for its own label",
    ),
    ("na", CLASSES | {"missing": "drop"}, "fox", '"fox" stood for a missing value'),
    ("ignore", CLASSES, "fox", 'whose actual label is "fox"'),
    (
        "ignore_case",
        {"actual": ["a", "A", "b", "c"], "predicted": ["a", "a", "b", "b"]},
        True,
        "only in case",
    ),
    ("map", CLASSES, {"fox": "dog"}, 'In all labels, "fox" was read as "dog"'),
    ("map_predicted", CLASSES, {"fox": "dog"}, 'In the predictions, "fox" was read as "dog"'),
    ("label_separator", {"actual": ["a+b", "b", "c"], "predicted": ["a", "b", "c"]}, "+", 'split at "+"'),
    ("empty_rows", {"actual": SETS, "score": SET_SCORES}, "zero", "scored 0"),
    ("threshold", SCORES, 0.3, "score >= 0.3"),
    ("threshold", TWO, [0.3, 0.6], 'For "new", a row was predicted positive when score >= 0.6'),
    (
        "score_of",
        LABELS | {"score": "new", "score_of": "positive"},
        "predicted",
        "confidence in the predicted",
    ),
    ("threshold", BY_LABEL, {"0": 0.5, "1": 0.3, "2": 0.6}, '0.5 for "0", 0.3 for "1" and 0.6 for "2"'),
    ("logits", {"actual": Y, "score": 9 * OLD - 4}, True, "log-odds"),
    ("lower_is_positive", {"actual": Y, "score": 9 * OLD}, True, "A lower score"),
    ("lower_is_positive", TWO, True, "A lower score"),
    ("lower_is_positive", SEARCH | {"predicted": None, "score": "p"}, True, "A lower score"),
    ("truth", PLAIN, "gold.csv", 'taken from "gold.csv"'),
    ("separator", BY_PLACE | {"data": "two.csv", "separator": ","}, ";", 'separated by ";"'),
    ("encoding", PLAIN | {"data": "accents.csv"}, "latin-1", '"latin-1"'),
    ("header", BY_PLACE | {"data": "bare.csv"}, False, "first line was read as data"),
    ("quotes", PLAIN | {"data": "quoted.csv"}, False, "Quotation marks"),
    ("sheet", PLAIN | {"data": "book.xlsx", "sheet": "dev"}, "test", 'sheet was "test"'),
    ("table", PLAIN | {"data": "tables.json", "table": "dev"}, "test", 'key "test"'),
    ("skip", BY_PLACE | {"data": "bare.csv", "header": False}, 2, "after 2 lines"),
    ("require", SCORES, "recall>=0.9", "required that recall>=0.9"),
    ("require", CHOICE, "recall>=0.99", "subject to recall>=0.99"),
    ("metric", SCORES, "f3", "F3"),
    ("metric", SCORES | {"interval": "none"}, "f3", "F3"),
    ("metric", TWO, "recall", "recall as the main metric"),
    ("metric", SEARCH, "recall", "worse recall"),
    ("reference", SCORES | {"by": "group", "reference": "north", "interval": "none"}, "west", 'slice "west"'),
    ("abstain_below", SCORES | {"abstain_below": 0.7}, 0.6, "had a confidence below 0.6"),
    ("abstain_below", SCORES, 0.6, "Wilson's score method for coverage"),
    ("maximize", CHOICE | {"require": "accuracy>=0.9"}, "coverage", "could abstain"),
    ("metric", SCORES, "precision_at_recall_0.9", "noise allows for precision at 90% recall"),
    ("metric", TWO, "precision_at_recall_0.9", "(MOVER) for precision at 90% recall"),
    ("prevalence", SCORES | {"prevalence": 0.1}, 0.02, "prevalence of 2%"),
    ("normalize", CLASSES, "actual", "share of its actual row"),
    ("level", SCORES, 0.9, "90% confidence"),
    ("level", TWO | {"interval": "none"}, 0.9, "10% level"),
    ("level", SEARCH, 0.9, "10% level"),
    ("interval", SCORES, "classic", "Clopper-Pearson"),
    ("interval", SCORES | {"fold": "group"}, "classic", "Clopper-Pearson"),
    ("interval", SEARCH, "classic", "Clopper-Pearson"),
    ("seed", SCORES, 7, "seed 7"),
    ("seed", TWO | {"interval": "none"}, 7, "seed 7"),
    ("seed", SCORES | {"fold": "group"}, 7, "seed was 7"),
    ("seed", SEARCH, 7, "seed 7"),
    ("maximize", CHOICE, "mcc", "maximise mcc"),
    ("minimize", CHOICE, "fpr", "minimise fpr"),
    ("confidence", CHOICE | {"require": "recall>=0.8"}, 0.9, "90% confidence"),
    ("holdout", CHOICE, {"y": Y[:99], "old": NEW[:99]}, "holdout of 99 rows"),
    ("baseline", TWO, "new", '"old" was compared with "new"'),
    ("fail_on_regression", TWO, True, "The gate tested roc_auc"),
    ("fail_on_regression", TWO_OF_CLASSES | {"margin": 0.1}, True, "also tested the recall of each class"),
    ("guard", TWO | {"guard": "f1"}, "recall", "roc_auc and recall"),
    ("margin", TWO | {"margin": 0.1}, 0.02, "more than 0.02"),
    ("features", SEARCH | {"features": "turn"}, "group", 'on "group" were searched'),
    ("depth", SEARCH, 1, "up to 1 condition "),
]
# It only makes a tally keep several models, which `compare` does of itself.
OF_NO_RESULT = {"compare"}


@pytest.fixture
def files(tmp_path, monkeypatch):
    from openpyxl import Workbook

    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    book = Workbook()
    for name, answer in (("dev", 0), ("test", 1)):
        sheet = book.create_sheet(name)
        for row in (["y", "p"], [1, answer], [0, 0]):
            sheet.append(row)
    book.save("book.xlsx")


def computed(call=ff.evaluate, **given):
    return call(**given)


def paragraph(result):
    return " ".join(result._methods())


def figures(result):
    found = {name: part for name, part in result.to_dict().items() if name not in ("notes", "columns")}
    return json.dumps(found), [line for line in str(result).splitlines()[1:] if not line.startswith("!")]


def test_every_option_has_a_case():
    assert {case[0] for case in CASES} | OF_NO_RESULT == {*TABLE, *(option.name for option in SEARCHING)}


@pytest.mark.parametrize(("option", "call", "value", "words"), CASES, ids=[case[0] for case in CASES])
def test_an_option_that_changes_the_figures_changes_the_paragraph(option, call, value, words, files):
    before, after = computed(**call), computed(**call | {option: value})
    assert figures(before) != figures(after)
    assert words in paragraph(after)
    assert words not in paragraph(before)
    # Advice on options and traces of markup have no place in a paper.
    assert not re.search(r"\w=|--\w|\\|\.\.|  |None", paragraph(after))


@pytest.mark.parametrize(
    "design", [{}, {"interval": "classic"}, {"weight": "w", "cluster": "ward"}, {"fold": "group"}]
)
def test_every_method_of_every_metric_has_words(design):
    comparison = computed(**TWO | design)
    names = [name for name in (*METRICS, "precision_at_recall_0.8") if name in comparison]
    assert {comparison.reports[0][name].method for name in names} <= {*INTERVALS, None}
    assert {comparison[name].method for name in names} <= {*TESTS, None}


@pytest.mark.parametrize("stretch", [1, 9])
def test_a_comparison_names_the_method_of_an_interval_only_if_its_page_shows_it(stretch):
    comparison = ff.compare(actual=Y, score={"old": stretch * OLD, "new": NEW})
    page, own = comparison.to_html(), paragraph(comparison).partition("Each model's own")[2]
    titles = {"roc_auc": "ROC AUC", "recall": "recall", "log_loss": "log loss", "ece": "calibration error"}
    for name, title in titles.items():
        assert (title in own) == (span(comparison.reports[1][name]) in page), name
    assert "Wilson" not in paragraph(comparison).partition("Each model's own")[0]


def test_tests_that_could_not_be_made_are_not_claimed():
    text = paragraph(computed(**TWO_OF_CLASSES | {"cluster": PLACE % 2, "by": GROUP}))
    assert "No difference could be tested" in text
    assert not re.search("p values|Benjamini|were tested against|confidence intervals", text)


def test_without_intervals_a_search_speaks_of_none():
    diagnosis = computed(**SEARCH | {"interval": "none"})
    assert len(diagnosis.segments)
    assert "interval" not in paragraph(diagnosis)


def test_rows_that_were_passed_to_a_person_are_not_said_to_be_left_out():
    text = paragraph(
        ff.evaluate(actual=Y, score=np.where(PLACE < 9, np.nan, OLD), missing="drop", abstain_below=0.6)
    )
    assert "on 231 rows (9 more were left out)" in text


def test_a_tally_tells_how_it_was_counted():
    counted = ff.count(
        actual=np.where(PLACE % 9, Y, np.nan), score=OLD, missing="drop", lower_is_positive=True
    )
    text = paragraph(ff.evaluate(counted))
    assert "left out 27 rows" in text and "A lower score" in text


def test_the_model_that_fit_made_is_described(tmp_path, fourfold):
    with (tmp_path / "all.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("y", "old", "group"), *zip(Y, OLD, GROUP, strict=True)])
    page = tmp_path / "page.html"
    words = ["fit", str(tmp_path / "all.csv"), "--actual", "y", "--test-share", "0.5", "--seed", "3"]
    fourfold(*words, "--na", "?", "--output", page)
    text = html.unescape(page.read_text(encoding="utf-8"))
    assert 'logistic regression on "old" and "group", fitted without a penalty to 12' in text
    assert "stratified random 50% of that file (seed 3)" in text
    assert '"?" stood for a missing value' in text


def test_users_models_are_named_with_their_settings():
    from sklearn.linear_model import LogisticRegression

    features, model = OLD[:, None], LogisticRegression(C=0.5)
    folded = paragraph(ff.cross_validate({"weak": model, "plain": LogisticRegression()}, features, Y, cv=3))
    assert 'LogisticRegression(C=0.5) as "weak"' in folded and "StratifiedKFold(n_splits=3" in folded
    assert "fitted LogisticRegression(C=0.5)" in paragraph(
        ff.evaluate_model(model.fit(features, Y), features, Y)
    )
