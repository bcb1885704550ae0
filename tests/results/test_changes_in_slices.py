"""The paired difference within each slice of a comparison."""

import numpy as np
import polars as pl
import pytest
from matplotlib.figure import Figure
from scipy.stats import binomtest, false_discovery_control

import fourfold as ff
from tests.helpers import close

# For each slice: rows that both models get right, that the new one broke, and that it fixed.
SLICES = {
    "a": (200, 2, 30),
    "b": (100, 25, 5),
    "c": (50, 6, 0),
    "d": (3, 1, 0),
    "e": (40, 0, 0),
    "f": (9, 2, 3),
}


def paired_rows():
    cells = np.repeat(np.arange(3 * len(SLICES)), np.ravel(list(SLICES.values())))
    actual = np.arange(len(cells)) % 2
    return pl.DataFrame(
        {
            "g": np.array(list(SLICES))[cells // 3],
            "actual": actual,
            "old": actual ^ (cells % 3 == 2),
            "new": actual ^ (cells % 3 == 1),
        }
    )


def compared(rows=None, models=("old", "new"), **options):
    return ff.compare(
        paired_rows() if rows is None else rows, predicted=list(models), **{"by": "g"} | options
    )


def sign_tests():
    return [binomtest(broke, broke + fixed).pvalue if broke else 1 for _, broke, fixed in SLICES.values()]


def test_each_slice_gets_mcnemars_test_with_false_discoveries_controlled():
    table = compared().slices
    assert table["g"].to_list() == ["b", "d", "c", "e", "f", "a"]
    table = table.sort("g")
    assert table["value"].to_list() == close([(k[2] - k[1]) / sum(k) for k in SLICES.values()])
    assert table["p"].to_list() == close(sign_tests(), 1e-9)
    assert table["p_adjusted"].to_list() == close(list(false_discovery_control(sign_tests())), 1e-9)
    # Slice c would pass for worse on its own, with p = 0.031.
    assert table["verdict"].to_list() == ["better", "worse", *["not distinguishable"] * 4]
    assert table["rows"].to_list() == list(map(sum, SLICES.values()))


@pytest.mark.parametrize("metric", ["recall", "accuracy"])
@pytest.mark.parametrize("design", [{}, {"weight": "w"}, {"weight": "w", "weight_kind": "frequency"}])
def test_a_slice_is_compared_as_its_rows_alone_would_be(metric, design):
    rows = paired_rows().with_columns(w=1 + pl.int_range(pl.len()) % 3)
    table = compared(rows, metric=metric, **design).slices
    for name in "bde":
        alone = compared(rows.filter(g=name), by=None, metric=metric, **design)[metric]
        within = table.filter(g=name).select("value", "low", "high", "p").row(0)
        assert within == close((alone.value, alone.low, alone.high, alone.p))


def test_the_control_spans_all_models():
    both = compared(paired_rows().with_columns(same="old"), ("old", "new", "same"))
    expected = false_discovery_control(sign_tests() + [1] * 6)[:6]
    assert both.slices.sort("g")["p_adjusted"].to_list() == close(list(expected), 1e-9)
    assert not both.of("same").slices["flagged"].any()
    assert len(both.to_dict()["comparisons"][1]["slices"]) == 6


def test_a_lower_is_better_metric_and_a_slice_that_cannot_be_tested():
    rows = paired_rows().with_columns(actual=pl.when(g="e").then(1).otherwise("actual"))
    result = compared(rows, metric="fpr")
    assert result.slices.select("g", "verdict").row(0) == ("b", "worse")
    assert result.slices.filter(g="e").select("flagged", "verdict").row(0) == (None, "not tested")
    assert "1 slice was not tested: no actual negatives" in " ".join(str(result).split())


def test_the_changes_are_in_every_output():
    result = compared()
    printed = " ".join(str(result).split())
    assert 'It is worse in "b".' in printed and "b 0.962 0.808 -0.154" in printed
    assert "Change in accuracy by" in result.to_html() and "Change in accuracy by" in result.to_markdown()
    assert result.to_frame().filter(slice="g=b", metric="accuracy_in_slice")["value"].item() == close(
        "-20/130"
    )
    ax = result.plot.changes(Figure().add_subplot())
    assert sorted(ax.lines[-1].get_xdata()) == close([-20 / 130, 28 / 232])


def test_without_slices_there_are_no_changes():
    result = compared(by=None)
    assert result.slices.is_empty() and result.to_dict()["slices"] == []
    with pytest.raises(ff.InputError, match="by="):
        result.plot.changes()
