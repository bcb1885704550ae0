import numpy as np
import pytest
from scipy import stats

from fourfold.inference.binomial import clopper_pearson, critical, fisher_p, wilson
from fourfold.inference.multiplicity import benjamini_hochberg, holm


@pytest.mark.parametrize("level", [0.8, 0.95, 0.999])
@pytest.mark.parametrize(("hits", "trials"), [(0, 1), (0, 10), (3, 10), (10, 10), (499, 1000)])
def test_bounds_match_scipy(hits, trials, level):
    share, oracle = np.array(hits / trials), stats.binomtest(hits, trials)
    assert wilson(share, trials, critical(level)) == pytest.approx(oracle.proportion_ci(level, "wilson"))
    assert clopper_pearson(share, trials, level) == pytest.approx(oracle.proportion_ci(level, "exact"))


def test_wilson_ends_exactly_at_0_and_1():
    low, high = wilson(np.array([0.0, 1.0]), 7, 1.96)
    assert (low[0], high[1]) == (0, 1)


@pytest.mark.parametrize(("most", "tolerance"), [(6, 1e-9), (400, 1e-9), (1_000_000, 0.02)])
def test_fisher_doubles_the_smaller_hypergeometric_tail(most, tolerance):
    random = np.random.default_rng(most)
    rows = random.integers(1, most, (2, 100))
    hits = random.binomial(rows, 0.7)
    law = stats.hypergeom(rows.sum(0), hits.sum(0), rows[0])
    expected = np.minimum(2 * np.minimum(law.cdf(hits[0]), law.sf(hits[0] - 1)), 1)
    found = fisher_p(hits[0] / rows[0], 1.0 * rows[0], hits[1] / rows[1], 1.0 * rows[1])
    assert found == pytest.approx(expected, rel=tolerance)


def test_holm_steps_down_and_does_not_count_nan():
    adjusted = holm(np.array([0.04, np.nan, 0.01, 0.03, 0.9]))
    assert adjusted == pytest.approx([0.09, np.nan, 0.04, 0.09, 0.9], nan_ok=True)


def test_benjamini_hochberg_matches_scipy_and_leaves_its_input_alone():
    p = np.append(np.random.default_rng(0).random(50) ** 3, np.nan)
    given = p.copy()
    expected = np.append(stats.false_discovery_control(p[:-1]), np.nan)
    assert benjamini_hochberg(p) == pytest.approx(expected, nan_ok=True)
    assert np.array_equal(p, given, equal_nan=True)


@pytest.mark.parametrize("adjust", [holm, benjamini_hochberg])
def test_adjusting_no_tests_gives_none(adjust):
    assert len(adjust(np.array([]))) == 0
    assert np.isnan(adjust(np.array([np.nan]))).all()
