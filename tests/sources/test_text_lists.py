"""Joining lists of text loses nothing, whatever the text."""

import enum
import pickle
from itertools import chain

import numpy as np
import pytest

import fourfold as ff
from fourfold.sources.label_columns import label_key
from fourfold.sources.text_lists import factorize_items, factorize_lists

ODD_ITEMS = ["O", "OO", "o", "", " ", "B-8BYTES", "B-8BYTES+", "B-8BYTES-", "é", "B-地名", "\ud800", "x" * 64]


def random_lists(items, rows):
    rng = np.random.default_rng(rows)
    sizes = rng.choice([0, 2, 3, 9], rows)
    return [[items[k] for k in rng.integers(len(items), size=size)] for size in sizes]


@pytest.mark.parametrize("rows", [1, 40, 12_000])
@pytest.mark.parametrize("items", [ODD_ITEMS, ["O"], ["B"], [*map(str, range(256)), "O"]])
def test_lists_and_their_items_come_back(items, rows):
    lists = [*random_lists(items, rows), items[:1] * 2]
    column = pickle.loads(pickle.dumps(factorize_lists(lists)))
    assert [list(column.values[code]) for code in column.codes] == lists
    assert len(column.values) == len(set(map(tuple, lists)))
    codes, spellings = factorize_items(column.values.take(column.codes), "O")
    assert [spellings[code] for code in codes] == list(chain(*lists))
    assert sorted(spellings) == sorted(set(chain(*lists)))


@pytest.mark.parametrize(
    ("lists", "expected"),
    [
        ([["a\0b"], ["a", "b"]], [("a\0b",), ("a", "b")]),
        ([["a\0b", "c"], ["a", "b\0c"]], [("a\0b", "c"), ("a", "b\0c")]),
        ([[], [""]], [(), ("",)]),
        ([[""], ["a"]], [("",), ("a",)]),
        ([["a", "b"], "ab"], [("a", "b"), "ab"]),
        ([["a"], {"a"}], [("a",), frozenset("a")]),
        ([["a"] * 2000, [None, 1]], [("a",) * 2000, (None, "1")]),
    ],
)
def test_lists_that_join_alike_stay_apart(lists, expected):
    column = label_key(lists, "actual")
    assert [column.values[code] for code in column.codes] == expected


def test_an_enum_is_spelt_in_a_list_as_it_is_alone():
    member = enum.Enum("Colour", {"RED": "red"}, type=str).RED
    assert label_key([[member]], "actual").values[0] == tuple(label_key([member], "actual").values)


def test_types_that_differ_only_after_many_letters_stay_apart():
    first, second = (f"B-{'x' * 80}{end}" for end in "12")
    assert ff.evaluate([[first, "O", second]], [[first, "O", first]]).micro_recall.value == 0.5
