"""The short way for small arrays of class numbers gives what the long way gives."""

import pickle
import warnings

import numpy as np
import pytest

import fourfold as ff
from fourfold.interpret.plain_codes import dataset_of_codes
from fourfold.options import Options


def outcome(actual, predicted, **options):
    with warnings.catch_warnings(record=True) as doubts:
        warnings.simplefilter("always")
        ev = ff.evaluate(actual, predicted, **options)
    again = pickle.loads(pickle.dumps(ev))
    return (
        repr(ev.to_dict()),
        str(ev),
        ev.errors().rows(),
        ev.labels,
        repr(again.to_dict()),
        [str(d.message) for d in doubts],
    )


@pytest.mark.parametrize(
    ("kind", "low", "high", "is_short"),
    [
        (bool, 0, 2, True),
        (np.int64, 0, 2, True),
        (np.int8, 0, 3, True),
        (np.int8, 0, 25, True),
        (np.int64, 0, 1, False),
        (np.int64, 1, 3, False),
        (np.int8, -1, 2, False),
        (np.int64, 0, 256, False),
    ],
)
@pytest.mark.parametrize("options", [{}, {"level": 0.8, "metric": "f2", "seed": 3}])
def test_both_ways_agree(kind, low, high, is_short, options, monkeypatch):
    random = np.random.default_rng(high)
    actual = random.permutation(np.arange(300) % (high - low) + low).astype(kind)
    # The last class is never predicted.
    predicted = np.minimum(np.where(random.random(300) < 0.7, actual, actual[::-1]), max(high - 2, 1))
    predicted = predicted.astype(kind)
    assert (dataset_of_codes(Options(actual=actual, predicted=predicted, **options)) is not None) == is_short
    short = outcome(actual, predicted, **options)
    monkeypatch.setattr("fourfold.interpret.plain_codes.MOST_ROWS", 0)
    assert short == outcome(actual, predicted, **options)


@pytest.mark.parametrize(("rows", "classes"), [(2, 2), (400, 2), (400, 3), (60, 60), (400, 12)])
@pytest.mark.parametrize("answers", ["shifted", "constant", "right", "reversed"])
def test_both_ways_agree_on_answers_that_may_earn_a_note(rows, classes, answers, monkeypatch):
    actual = np.arange(rows) % classes
    odd = {"shifted": (actual + 1) % classes, "constant": 0 * actual, "reversed": classes - 1 - actual}
    predicted = odd.get(answers, actual)
    short = outcome(actual, predicted, interval="none")
    monkeypatch.setattr("fourfold.interpret.plain_codes.MOST_ROWS", 0)
    assert short == outcome(actual, predicted, interval="none")


def test_an_answer_that_is_no_class_and_any_option_take_the_long_way():
    actual = np.array([0, 1, 1, 0])
    assert ff.evaluate(actual, np.array([0, 1, 2, 0])).notes[0].code == "extra-classes"
    assert ff.evaluate(actual, np.array([0, 1, 0, 0]), positive=0).recall.value == 1


def test_a_change_to_the_arrays_is_noticed():
    actual, predicted = np.array([0, 1, 1, 0]), np.array([0, 1, 0, 0])
    ev = ff.evaluate(actual, predicted)
    predicted[:] = 1
    assert ev.accuracy.value == 3 / 4
    with pytest.raises(ff.InputError, match="has changed"):
        ev.errors()
