import numpy as np
import pytest
from scipy import stats

from fourfold.base.errors import InputError
from fourfold.inference.intervals import interval
from fourfold.inference.settings import Settings
from fourfold.inference.thresholds import Floor, certified, sweep_intervals
from fourfold.measures.names import Measure
from fourfold.measures.registry import METRICS
from fourfold.tally.scores import Scores
from simulations.populations import labelled, mass_of


@pytest.mark.parametrize("name", ["precision", "recall", "npv", "f1", "accuracy", "hamming_loss"])
def test_the_sweep_equals_the_interval_at_each_threshold(make_rows, design, name):
    given = make_rows("binary", design).samples()[0].scores
    scores = Scores(given.positive, given.score.round(1), given.mass)
    found = sweep_intervals(METRICS[name], scores, Settings())
    for row, threshold in enumerate(scores.table.score):
        cut = labelled(1 * scores.positive, 1 * (scores.score >= threshold), scores.mass)
        expected = interval(Measure(METRICS[name]), cut, Settings())[:2]
        assert (found.low[row], found.high[row]) == pytest.approx(expected, nan_ok=True)


def test_a_recall_floor_needs_only_the_exact_one_sided_bound(make_rows):
    scores = make_rows("binary", "plain", 400).samples()[0].scores
    tp = scores.table.counts.tp
    expected = stats.binom.sf(tp - 1, tp[-1], 0.8) <= 0.05
    assert np.array_equal(certified(scores, [Floor(METRICS["recall"], True, 0.8)], 0.95), expected)
    assert np.array_equal(certified(scores, [Floor(METRICS["fnr"], False, 0.2)], 0.95), expected)


@pytest.mark.parametrize(
    ("name", "at_least", "limit"),
    [
        ("precision", True, 0.8),
        ("npv", True, 0.8),
        ("f1", True, 0.75),
        ("accuracy", True, 0.75),
        ("fpr", False, 0.2),
    ],
)
def test_certified_thresholds_are_most_of_those_whose_own_bound_passes(
    make_rows, design, name, at_least, limit
):
    scores = make_rows("binary", design, 2000).samples()[0].scores
    passed = certified(scores, [Floor(METRICS[name], at_least, limit)], 0.95)
    own = sweep_intervals(METRICS[name], scores, Settings(level=0.9, interval="classic"))
    pointwise = own.low >= limit if at_least else own.high <= limit
    assert not (passed & ~pointwise).any()
    assert passed.sum() > 0.7 * pointwise.sum() > 0


def test_two_floors_share_the_risk(make_rows):
    scores = make_rows("binary", "plain", 2000).samples()[0].scores
    floors = [Floor(METRICS["recall"], True, 0.5), Floor(METRICS["predicted_rate"], False, 0.5)]
    each = [certified(scores, [floor], 0.975) for floor in floors]
    assert np.array_equal(certified(scores, floors, 0.95), each[0] & each[1]) and (each[0] & each[1]).any()


@pytest.mark.parametrize(("limit", "expected"), [(0, True), (1, False), (1.5, False)])
def test_limits_at_the_ends_of_the_range(limit, expected):
    scores = Scores(np.arange(20) >= 10, np.arange(20.0), mass_of(20))
    assert (certified(scores, [Floor(METRICS["precision"], True, limit)], 0.95) == expected).all()


def test_an_unsupported_metric_is_refused_with_the_supported_ones(make_rows):
    scores = make_rows("binary", "plain").samples()[0].scores
    with pytest.raises(InputError, match=r"mcc.*precision.*f1"):
        certified(scores, [Floor(METRICS["mcc"], True, 0.5)], 0.95)
