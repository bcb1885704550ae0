"""What a report on entities says, and how sure it is."""

import pickle

import numpy as np
import pytest

import fourfold as ff
from simulations import entities
from tests.helpers import close

SENTENCES = {
    "tokens": ["Ada Byron left Bath", "New York Times", "Acme hired Bo", "May rain"],
    "actual": ["B-PER I-PER O B-LOC", "B-ORG I-ORG I-ORG", "B-ORG O B-PER", "O O"],
    "predicted": ["B-PER I-PER O B-PER", "B-ORG I-ORG B-ORG", "O O B-PER", "B-PER O"],
}
DATA = {name: [each.split() for each in column] for name, column in SENTENCES.items()}


@pytest.fixture(scope="module")
def ev():
    return ff.evaluate(DATA)


@pytest.fixture(scope="module")
def corpus():
    return entities.CORPORA[0].draw(np.random.default_rng(0), 300, models=2)


def test_each_side_divides_into_four_outcomes(ev):
    report = ev.to_dict()
    assert report["entities"] == {
        "actual": {"correct": 2, "wrong_type": 1, "wrong_boundary": 1, "missed": 1},
        "predicted": {"correct": 2, "wrong_type": 1, "wrong_boundary": 2, "spurious": 1},
    }
    assert ev.classes.select("label", "actual_missed", "predicted_wrong_type").rows() == [
        ("LOC", 0, 0),
        ("ORG", 1, 0),
        ("PER", 0, 1),
    ]
    assert ev.to_frame().filter(metric="predicted_wrong_boundary")["value"][0] == 2
    assert "wrong boundary 1 2" in " ".join(str(ev).split())
    assert all("wrong boundary" in each for each in (ev.to_markdown(), ev.to_html(), ev._repr_html_()))


def test_the_matrix_has_a_row_and_a_column_for_no_entity(ev):
    expected = [[0, 0, 1, 0], [0, 0, 0, 2], [0, 0, 2, 0], [0, 2, 1, 0]]
    assert ev.confusion.matrix.tolist() == ev.to_dict()["confusion"] == expected
    assert "(none) 0 2 1 0" in " ".join(repr(ev.confusion).split())


def test_errors_are_listed_entity_by_entity(ev):
    assert ev.errors().select("row_index", "entity", "error", "actual_type", "predicted_type").rows() == [
        (0, "Bath", "wrong type", "LOC", "PER"),
        (1, "New York", "wrong boundary", None, "ORG"),
        (1, "New York Times", "wrong boundary", "ORG", None),
        (1, "Times", "wrong boundary", None, "ORG"),
        (2, "Acme", "missed", "ORG", None),
        (3, "May", "spurious", None, "PER"),
    ]
    assert ev.errors(2).height == 2


@pytest.mark.parametrize(
    "name",
    [
        "mcc",
        "kappa",
        "hamming_loss",
        "balanced_accuracy",
        "macro_npv",
        "fpr[PER]",
        "accuracy[PER]",
        "lift[PER]",
    ],
)
def test_what_needs_true_negatives_is_undefined(ev, name):
    assert name not in ev
    assert np.isnan(ev[name].value)
    assert ev[name].reason == "entities have no true negatives"


def test_no_count_of_true_negatives_is_shown():
    ev = ff.evaluate(DATA, positive="PER")
    assert [ev.to_dict()["counts"][name] for name in ("tp", "fp", "fn", "tn")] == [2, 2, 0, None]
    assert ev.classes["tn"].is_null().all()
    assert np.isnan(ev.confusion.tn)
    assert "TN" not in ev.explain()
    assert "True negatives" not in [each.get_text() for each in ev.plot.bars().figure.findobj(_is_text)]


def _is_text(artist):
    return hasattr(artist, "get_text")


def test_an_entity_that_starts_right_and_ends_wrong_is_no_hit():
    ev = ff.evaluate([["B-X", "I-X"]] * 30, [["B-X", "O"]] * 30)
    assert all(ev[name].value == 0 and ev[name].high < 0.25 for name in ("f1[X]", "f2[X]", "micro_f1"))


@pytest.mark.parametrize("name", ["micro_f1", "recall[T0]", "accuracy"])
def test_intervals_rest_on_sentences_not_on_tokens(corpus, name):
    actual, predicted, _ = corpus
    once = ff.evaluate(actual, predicted)[name]
    longer = ff.evaluate(*([row * 9 for row in side] for side in (actual, predicted)))[name]
    more = ff.evaluate(actual * 9, predicted * 9)[name]
    width = once.high - once.low
    assert longer.high - longer.low == pytest.approx(width, rel=0.25)
    assert more.high - more.low == pytest.approx(width / 3, rel=0.25)


@pytest.mark.parametrize("name", ["recall[X]", "accuracy"])
def test_equal_sentences_keep_their_unequal_weights(name):
    actual, predicted = [["B-X", "O"]] * 200, [["B-X", "O"], ["O", "O"]] * 100
    weight = np.random.default_rng(0).lognormal(0, 1.2, 200)
    merged, apart = (ff.evaluate(actual, predicted, weight=weight, cluster=c) for c in (None, np.arange(200)))
    assert (merged[name].low, merged[name].high) == pytest.approx((apart[name].low, apart[name].high))


def test_a_plan_counts_tokens(corpus):
    actual, predicted, _ = corpus
    pilot, larger = (ff.evaluate(actual * times, predicted * times) for times in (1, 16))
    margin = (larger.micro_f1.high - larger.micro_f1.low) / 2
    assert int(ff.rows_needed("micro_f1", pilot, margin=margin)) == pytest.approx(larger.rows, rel=0.07)
    with pytest.raises(ff.InputError, match="from the pilot alone"):
        ff.rows_needed("recall[T0]", pilot, margin=0.01, expected=0.8)


def test_the_interval_of_f1_covers_as_often_as_it_says():
    corpus, random = entities.CORPORA[0], np.random.default_rng(1)
    truth = ff.evaluate(*corpus.draw(random, 20_000)).micro_f1.value
    found = [ff.evaluate(*corpus.draw(random, 300)).micro_f1 for _ in range(80)]
    assert 70 <= sum(each.low <= truth <= each.high for each in found) < 80


def test_a_comparison_is_decided_by_entity_f1(corpus):
    actual, old, alike = corpus
    better = [actual[k] if k % 3 else row for k, row in enumerate(old)]
    comparison = ff.compare(actual=actual, predicted={"old": old, "alike": alike, "better": better})
    assert (comparison.metric, comparison.verdict) == ("micro_f1", "not distinguishable")
    assert comparison.of("better").verdict == "better"
    assert comparison.of("better").broken == 0
    assert comparison.broken == comparison.errors().height > 0
    before, after, _ = comparison.reports
    assert comparison.fixed - comparison.broken == before.errors().height - after.errors().height
    assert comparison["accuracy"].value == close(after.accuracy.value - before.accuracy.value)
    assert f"wrong spans and added {comparison.broken}." in str(comparison)
    assert "wrong boundary" in comparison.to_html()


def test_a_worse_slice_is_flagged_and_rules_are_judged(corpus):
    actual, predicted, _ = corpus
    predicted = [["O"] * len(row) if k < 50 and k % 2 else row for k, row in enumerate(predicted)]
    source = ["chat"] * 50 + ["news", "wiki"] * 125
    ev = ff.evaluate(actual, predicted, by=source, require=["micro_f1.low>=0.8", "recall[T0]>=0.99"])
    assert ev.slices["flagged"].to_list() == [True, False, False]
    assert [each.met for each in ev.requirements] == [True, False]
    assert pickle.loads(pickle.dumps(ev)).to_dict() == ev.to_dict()
