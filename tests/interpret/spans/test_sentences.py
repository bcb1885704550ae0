"""Tagged sentences as people have them."""

import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

import fourfold as ff
from tests.helpers import close, codes, note

# Of three actual entities two are found, among four that are predicted; seven of nine tags are right.
ACTUAL = [["B-LOC", "O", "B-ORG", "I-ORG", "I-ORG"], ["O", "O"], ["B-PER", "I-PER"]]
PREDICTED = [["B-LOC", "O", "B-ORG", "I-ORG", "O"], ["O", "B-LOC"], ["B-PER", "I-PER"]]
NAMES = ["O", "B-PER", "I-PER", "B-ORG", "I-ORG", "B-LOC"]


def figures(ev):
    return ev.task, ev.micro_precision.value, ev.micro_recall.value, ev.accuracy.value


EXPECTED = ("spans", close("2/4"), close("2/3"), close("7/9"))


def respelt(spell):
    return ([[spell(tag) for tag in row] for row in side] for side in (ACTUAL, PREDICTED))


def test_lists_of_tags_are_entities_unasked():
    ev = ff.evaluate(ACTUAL, PREDICTED)
    assert (figures(ev), ev.rows) == (EXPECTED, 9)
    assert "3 sentences" in note(ev, "spans")
    assert ff.evaluate(ACTUAL, PREDICTED, task="elements").task == "multiclass"


@pytest.mark.parametrize("sets", [[["B-cell", "S-phase"], ["B-cell"]], [["A", "B", "O"], ["AB", "I"]]])
def test_labels_that_only_resemble_tags_stay_sets(sets):
    assert ff.evaluate(sets, sets).task == "multilabel"


@pytest.mark.parametrize(
    "container",
    [pl.DataFrame, pl.LazyFrame, pd.DataFrame, lambda d: {k: list(map(np.array, v)) for k, v in d.items()}],
)
def test_every_container_gives_the_same(container):
    assert figures(ff.evaluate(container({"actual": ACTUAL, "predicted": PREDICTED}))) == EXPECTED


@pytest.mark.parametrize("kind", ["jsonl", "parquet", "csv"])
@pytest.mark.parametrize("flags", [[], ["--task", "spans"]])
def test_the_command_reads_lists_of_tags(kind, flags, fourfold, tmp_path):
    frame, path = pd.DataFrame({"gold": [*ACTUAL, []], "pred": [*PREDICTED, []]}), tmp_path / f"tags.{kind}"
    if kind == "jsonl":
        path.write_text("\n".join(map(json.dumps, frame.to_dict("records"))))
    else:
        getattr(frame, f"to_{kind}")(path, index=False)
    assert fourfold("report", path, *flags, "--format", "json").value("micro_f1") == close("4/7")


@pytest.mark.parametrize("container", [list, np.array])
@pytest.mark.parametrize("options", [{}, {"ignore": -100}, {"task": "spans"}])
def test_padded_ids_take_their_tags_from_the_map(container, options):
    # The second token of each sentence is a word's later piece, which an entity runs across.
    actual, predicted = (
        container([[row[0], gap, *row[1:], *[gap] * (5 - len(row))] for row in side])
        for side, gap in zip(respelt(NAMES.index), (-100, 1), strict=True)
    )
    ev = ff.evaluate(actual, predicted, map=dict(enumerate(NAMES)), **options)
    assert figures(ev) == EXPECTED
    assert "9 tokens" in note(ev, "ignored")
    assert ev.to_dict()["rows"] == {"read": 18, "used": 9}
    assert ev.errors()["end"].to_list() == [5, 6, 3]


def logits_of(row):
    return np.random.default_rng(0).random((len(row), len(NAMES))) + 2 * np.eye(len(NAMES))[row]


@pytest.mark.parametrize("axis", [None, 1])
def test_padded_logits_stand_for_their_best_tags(axis):
    actual, predicted = respelt(NAMES.index)
    actual = np.array([row + [-100] * (5 - len(row)) for row in actual])
    score = np.array([logits_of(row + [1] * (5 - len(row))) for row in predicted])
    given = {"actual": actual, "score": score.swapaxes(1, 2) if axis else score, "class_axis": axis}
    ev = ff.evaluate(**given, map=dict(enumerate(NAMES)), task="spans")
    assert figures(ev) == EXPECTED
    assert ev.errors()["error"].to_list() == ["wrong boundary", "wrong boundary", "spurious"]
    with pytest.warns(ff.InputWarning, match='task="spans"'):
        assert ff.evaluate(**given, map=dict(enumerate(NAMES))).task == "multiclass"


@pytest.mark.parametrize("container", [dict, pd.DataFrame, pl.DataFrame])
def test_scores_beside_written_tags_take_their_order_from_the_labels(container):
    score = [logits_of(row).tolist() for row in list(respelt(NAMES.index))[1]]
    given = {"actual": [*ACTUAL, []], "score": [*score, []]}
    assert figures(ff.evaluate(container(given), labels=NAMES, scheme="iob2")) == EXPECTED
    score[1][0][0] = np.nan
    with pytest.raises(ff.InputError, match=r"index 1.*missing tag"):
        ff.evaluate(container(given), labels=NAMES, scheme="iob2")


def test_ids_that_are_only_0_and_1():
    ev = ff.evaluate(np.eye(3, dtype=int), np.ones((3, 3), int), map={0: "O", 1: "B-X"})
    assert figures(ev) == ("spans", close("3/9"), 1, close("3/9"))


@pytest.mark.parametrize(
    ("spell", "options"),
    [
        (lambda tag: tag.replace("-", "_"), {}),
        (lambda tag: f" {tag} ", {}),
        (str.lower, {"ignore_case": True}),
    ],
)
def test_other_spellings(spell, options):
    assert figures(ff.evaluate(*respelt(spell), **options)) == EXPECTED


def test_tags_that_are_joined_in_one_text():
    actual, predicted = ([" ".join(row) for row in side] for side in (ACTUAL, PREDICTED))
    assert figures(ff.evaluate(actual, predicted, task="spans", label_separator=" ")) == EXPECTED


def test_a_map_renames_a_type_in_all_its_tags():
    _, predicted = respelt(lambda tag: tag.replace("PER", "PERSON").replace("LOC", "GPE"))
    with pytest.warns(ff.InputWarning, match='"GPE".*map_predicted'):
        ff.evaluate(ACTUAL, predicted)
    assert figures(ff.evaluate(ACTUAL, predicted, map_predicted={"PERSON": "PER", "GPE": "LOC"})) == EXPECTED
    assert ff.evaluate(ACTUAL, PREDICTED, map={"ORG": "O"}).micro_recall.value == 1


@pytest.mark.parametrize("labels", [["PER", "LOC"], ["O", "B-PER", "I-PER", "B-LOC"]])
def test_labels_choose_the_types_to_average(labels):
    ev = ff.evaluate(ACTUAL, PREDICTED, labels=labels)
    assert (ev.micro_precision.value, ev.micro_recall.value) == (close("2/3"), 1)
    assert "unlisted-classes" in codes(ev)


def test_a_scheme_counts_what_it_leaves_out():
    ev = ff.evaluate([["B-X", "O"]] * 2, [["I-X", "O"]] * 2, scheme="iob2")
    assert ev.micro_recall.value == 0
    assert '"predicted", 2 runs' in note(ev, "ill-formed")


def test_an_entity_ends_with_its_sentence():
    assert ff.evaluate([["B-X"], ["I-X"]], [["B-X"], ["O"]]).micro_recall.value == 0.5


def test_empty_sentences_are_counted_in_the_note():
    ev = ff.evaluate([[], *ACTUAL, []], [[], *PREDICTED, []])
    assert figures(ev) == EXPECTED
    assert "Another 2" in note(ev, "spans")


@pytest.mark.parametrize(("tag", "precision"), [("O", np.nan), ("B-X", 0)])
def test_a_truth_without_entities_has_no_recall(tag, precision):
    ev = ff.evaluate([["O", "O"]] * 9, [["O", tag]] * 9, task="spans" if tag == "O" else None)
    assert (ev.micro_precision.value, ev.micro_recall.value) == (close(precision), close(np.nan))
    assert "no-entities" in codes(ev)
    assert "no actual positives" in str(ev)
    assert "no actual positives" in ev.to_html()


def test_flat_tags_are_tokens_with_a_doubt():
    actual, predicted = ([tag for row in side for tag in row] for side in (ACTUAL, PREDICTED))
    with pytest.warns(ff.InputWarning, match="list of tags for each sentence"):
        assert ff.evaluate(actual, predicted).task == "multiclass"
    assert "may-be-spans" not in codes(ff.evaluate(actual, predicted, task="multiclass"))
    with pytest.raises(ff.InputError, match="list of tags for each sentence"):
        ff.evaluate(actual, predicted, task="spans")


def test_unequal_lengths_name_the_first_such_sentence():
    # Its two lists also occur in sound sentences above it.
    actual, predicted = [*ACTUAL, ACTUAL[0], ACTUAL[1]], [*PREDICTED, PREDICTED[2], ["O"]]
    with pytest.raises(
        ff.InputError, match=r'index 3: a sentence has 5 tags in "actual".* 2 in .*2 sentences'
    ):
        ff.evaluate(actual, predicted)
    with pytest.raises(ff.InputError, match="B-LOC O B-ORG"):
        ff.evaluate(ff.count(actual[:4], predicted[:4]))


@pytest.mark.parametrize(
    ("actual", "predicted", "options", "message"),
    [
        (["B-X", "O", "[SEP]"], ["O"] * 3, {}, r'index 0.*"\[SEP\]".*ignore='),
        (["B-X", "O"], ["O", "PAD"], {}, '"PAD".*map_predicted='),
        ([3, 0], [3, 0], {"task": "spans"}, "Give each number its tag"),
        (["b-x", "o"], ["o", "o"], {"task": "spans"}, "ignore_case"),
        (["S-X", "O"], ["O", "O"], {"scheme": "iob2"}, '"S-X", which scheme="iob2" does not have'),
        (["B-X", "O"], ["O", "O"], {"scheme": "iob2", "task": "elements"}, "is for entities"),
        (["B-X", "O"], ["O", "O"], {"ignore": "O"}, "run together"),
        (["B-X", "O"], [0.5, 0.1], {}, "argmax"),
        (["B-X", "O"], [0.5, 0.1], {"task": "spans"}, "sentences × tokens × tags"),
        (["B-X", "O"], [[0.5, 0.1], [0.2, 0.9]], {"task": "spans"}, "which tag each is for.*labels="),
        ([["B-X", "O"]], [["O", "O"]], {}, "lists of lists"),
        (["B-X", "O"], ["O", None], {}, 'missing tag.*missing="wrong"'),
        ([], [], {"task": "spans"}, "no tokens"),
    ],
)
def test_what_cannot_be_scored_is_refused(actual, predicted, options, message):
    with pytest.raises(ff.InputError, match=message):
        ff.evaluate([actual], [predicted], **options)


@pytest.mark.parametrize("gap", [None, ["B-X", None]])
def test_a_missing_tag_drops_its_sentence_or_is_wrong(gap):
    actual, predicted = [*ACTUAL, ["B-X", "I-X"]], [*PREDICTED, gap]
    dropped = ff.evaluate(actual, predicted, missing="drop")
    assert figures(dropped) == EXPECTED
    assert "1 sentence" in note(dropped, "missing-dropped")
    wrong = ff.evaluate(actual, predicted, missing="wrong")
    assert (wrong.micro_recall.value, wrong.accuracy.value) == (0.5, close("8/11" if gap else "7/11"))


@pytest.mark.parametrize("size", [1, 4])
@pytest.mark.parametrize("role", ["predicted", "score"])
def test_a_meter_keeps_equal_sentences_of_different_batches_apart(role, size):
    actual, predicted = (side * 7 for side in respelt(NAMES.index))
    answers = list(map(logits_of, predicted)) if role == "score" else predicted
    meter = ff.Meter("micro_f1", task="spans", map=dict(enumerate(NAMES)))
    for start in range(0, 21, size):
        meter.update(actual=actual[start : start + size], **{role: answers[start : start + size]})
    apart = ff.evaluate(ACTUAL * 7, PREDICTED * 7, cluster=np.arange(21))
    assert figures(meter.evaluate()) == EXPECTED
    assert meter.evaluate().accuracy.to_dict() == pytest.approx(apart.accuracy.to_dict())


def test_columns_of_scores_are_the_ids_of_the_map():
    actual, predicted = respelt(NAMES.index)
    given = {"score": list(map(logits_of, predicted)), "task": "spans"}
    from_one = [[each + 1 for each in row] for row in actual]
    assert figures(ff.evaluate(actual=from_one, map=dict(enumerate(NAMES, 1)), **given)) == EXPECTED
    with pytest.raises(ff.InputError, match="names 7 tags, but the scores have 6 columns"):
        ff.evaluate(actual=actual, map=dict(enumerate([*NAMES, "I-LOC"])), **given)


@pytest.mark.parametrize(
    ("sides", "options", "mend"),
    [
        (respelt(str.lower), {}, "ignore_case"),
        (respelt(lambda tag: "-".join(tag.split("-")[::-1])), {}, "letter before its type"),
        (respelt(NAMES.index), {"map": {name: k for k, name in enumerate(NAMES)}}, "turn map= round"),
        ((list(map(" ".join, side)) for side in (ACTUAL, PREDICTED)), {"label_separator": " "}, "spans"),
    ],
)
def test_tags_that_are_not_read_as_entities_draw_a_warning(sides, options, mend):
    with pytest.warns(ff.InputWarning) as warned:
        ff.evaluate(*sides, **options)
    assert any("look like tags" in str(each.message) and mend in str(each.message) for each in warned)


def test_a_type_is_not_ignored_by_its_name():
    with pytest.raises(ff.InputError, match=r"is a type.*map="):
        ff.evaluate(ACTUAL, PREDICTED, ignore="LOC")


def test_batches_merge_save_and_pickle_to_the_same_report(tmp_path):
    actual, predicted = ACTUAL * 7, PREDICTED * 7
    parts = [ff.count(actual[k::3], predicted[k::3], scheme="iob2") for k in range(3)]
    parts[0].save(tmp_path / "first.tally")
    merged = sum([pickle.loads(pickle.dumps(parts[1])), parts[2], ff.load(tmp_path / "first.tally")])
    assert ff.evaluate(merged).to_dict() == ff.evaluate(actual, predicted, scheme="iob2").to_dict()
