"""The kernels against a Counter, on each of their paths."""

from collections import Counter

import numpy as np
import pytest

from fourfold.base.arrays import ones
from fourfold.tally.counting import Product, count_codes
from fourfold.tally.sorting import count_scores
from tests.helpers import close

VALUES = {
    "binary": [0, 1],
    "minus one": [-1, 1],
    "hundred": range(100),
    "thousands": range(3000),
    "sparse": [-3, 7, 1_000_000],
    "scattered": [-(2**63), -5, 10**15, 2**63 - 1],
    "huge and close": [2**62, 2**62 + 1, 2**62 + 3],
}


@pytest.mark.parametrize("values", VALUES)
@pytest.mark.parametrize("rows", [1, 500, 140_000])
@pytest.mark.parametrize("columns", [1, 2, 3])
def test_counts_and_sums(values, rows, columns):
    rng = np.random.default_rng(rows)
    keys = [rng.choice(list(VALUES[values]), rows) for _ in range(columns)]
    expected = Counter(zip(*(key.tolist() for key in keys), strict=True))
    for addends in ({}, {"weight": np.full(rows, 0.5, np.float32)}):
        found, n, sums = count_codes(keys, ones(rows), addends)
        assert (
            dict(zip(zip(*(key.tolist() for key in found), strict=True), n.tolist(), strict=True)) == expected
        )
        assert all(np.array_equal(total, n / 2) for total in sums.values())


@pytest.mark.parametrize("classes", [2, 3, 1000])
def test_each_weight_reaches_its_own_cell_across_threads(classes):
    rng = np.random.default_rng(classes)
    (actual, predicted), weight = rng.integers(classes, size=(2, 600_000)), rng.random(600_000)
    expected = np.zeros((classes, classes))
    np.add.at(expected, (actual, predicted), weight**2)
    found, _, sums = count_codes([actual, predicted], ones(600_000), {"square": Product(weight, weight)})
    assert np.allclose(sums["square"], expected[tuple(found)], rtol=1e-12, atol=0)
    assert len(found[0]) == np.count_nonzero(expected)


@pytest.mark.parametrize("late", [2, -1, 255, 256, 2**40])
@pytest.mark.parametrize("row", [700_000, -1])
def test_a_label_that_first_shows_late_in_threaded_rows_is_counted(late, row):
    actual, predicted = np.zeros(1_200_000, np.int64), np.ones(1_200_000, np.int64)
    predicted[row] = late
    (_, found), n, _ = count_codes([actual, predicted], ones(len(actual)), {})
    assert dict(zip(found.tolist(), n.tolist(), strict=True)) == {1: 1_199_999, late: 1}


@pytest.mark.parametrize("groups", [1, 2, 300, 5000])
@pytest.mark.parametrize("weighted", [False, True])
def test_scores_come_back_sorted_and_distinct(groups, weighted):
    rng = np.random.default_rng(groups)
    group, score, weight = rng.integers(groups, size=4000), rng.normal(size=4000).round(1), rng.random(4000)
    keys, n, sums = count_scores(group, groups, score, ones(4000), {"weight": weight} if weighted else {})
    expected, mass = Counter(), Counter()
    for pair, each in zip(zip(group, score, strict=True), weight, strict=True):
        expected[pair] += 1
        mass[pair] += each
    assert list(zip(zip(*keys, strict=True), n, strict=True)) == sorted(expected.items())
    if weighted:
        assert sums["weight"].tolist() == close([mass[pair] for pair in sorted(mass)])
