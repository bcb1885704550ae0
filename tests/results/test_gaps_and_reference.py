"""Gaps between slices, a reference slice, the criteria of fairness, and slices with few positives."""

import numpy as np
import polars as pl
import pytest
from matplotlib.figure import Figure
from scipy.optimize import brentq
from scipy.stats import binomtest, fisher_exact

import fourfold as ff
from tests.helpers import close, codes, note


def groups(**counts):
    """Rows for each group's (tp, fp, fn, tn)."""
    cells = np.repeat(np.arange(4 * len(counts)), np.ravel(list(counts.values())))
    return pl.DataFrame(
        {"actual": 1 - cells % 2, "predicted": 1 - cells % 4 // 2, "g": np.array(list(counts))[cells // 4]}
    )


def by_name(ev):
    return {each["by"]["g"]: each for each in ev.to_dict()["slices"]}


def text(result):
    return " ".join(str(result).split())


FOUR = groups(a=(500, 400, 500, 600), b=(500, 200, 500, 800), c=(2, 2, 2, 2), d=(2, 0, 2, 4))


@pytest.mark.parametrize("others", [{}, {"c": (0, 5, 0, 30)}], ids=["alone", "beside one without positives"])
def test_two_slices_are_one_test(others):
    ev = ff.evaluate(groups(a=(20, 0, 22, 0), b=(47, 0, 20, 0), **others), by="g", metric="recall")
    p = 2 * fisher_exact([[20, 22], [47, 20]], alternative="less").pvalue
    assert 0.025 < p < 0.05
    assert ev.slices["flagged"].to_list()[:2] == [True, False]
    assert ev.to_dict()["gaps"]["recall"]["p"] == close(p, 1e-9)


def test_tiny_slices_at_the_ends_hide_no_gap():
    ev = ff.evaluate(FOUR, by="g")
    gap = ev.to_dict()["gaps"]["fpr"]
    assert (gap["value"], gap["lowest"], gap["highest"]) == (0.5, {"g": "d"}, {"g": "c"})
    assert gap["beyond_noise"] is True
    assert gap["widest_beyond_noise"] == {"value": close(0.2), "lowest": {"g": "b"}, "highest": {"g": "a"}}
    assert "FPR 0.200 0.200 (b) 0.400 (a) yes" in text(ev)
    assert "this is the widest gap that is beyond noise" in text(ev) and "Wider ones" in ev.to_html()
    recall = ev.to_dict()["gaps"]["recall"]
    assert (recall["beyond_noise"], recall["widest_beyond_noise"]) == (False, None)


def test_the_widest_gap_is_not_the_surest_one():
    ev = ff.evaluate(groups(a=(5000, 0, 5000, 0), b=(6000, 0, 4000, 0), c=(90, 0, 10, 0)), by="g")
    widest = ev.to_dict()["gaps"]["recall"]["widest_beyond_noise"]
    assert widest == {"value": close(0.4), "lowest": {"g": "a"}, "highest": {"g": "c"}}


def test_a_gap_that_no_pair_shows_is_one_to_the_other_rows():
    small = {f"s{k}": (4, 0, 1, 0) for k in range(100)}
    ev = ff.evaluate(groups(large=(500, 0, 500, 0), **small), by="g")
    widest = ev.to_dict()["gaps"]["recall"]["widest_beyond_noise"]
    assert widest == {"value": close(0.3), "lowest": {"g": "large"}, "highest": None}
    assert "0.800 (the other rows)" in text(ev)


def test_long_names_keep_the_gaps_within_the_width():
    rows = groups(**{"a" * 24: (50, 40, 50, 60), "b" * 24: (50, 20, 50, 80)})
    assert max(map(len, str(ff.evaluate(rows, by="g", reference="a" * 24)).splitlines())) <= 80


def test_differences_have_newcombes_intervals():
    # Newcombe 1998, table II, method 10: 56 of 70 against 48 of 80, and 9 of 10 against 3 of 10.
    ev = ff.evaluate(groups(a=(56, 9, 14, 1), b=(48, 3, 32, 7)), by="g", reference="b")
    found = by_name(ev)["a"]["against_reference"]
    for rate, expected in {"recall": (0.2, 0.0524, 0.3339), "fpr": (0.6, 0.1705, 0.8090)}.items():
        assert [found[rate]["difference"][end] for end in ("value", "low", "high")] == close(expected, 1e-4)
    assert by_name(ev)["b"]["against_reference"] is None and ev.to_dict()["reference"] == {"g": "b"}


@pytest.mark.parametrize("hits", [(56, 48), (1, 70), (70, 1)])
def test_a_ratios_interval_ends_where_the_scaled_difference_reaches_0(hits):
    ev = ff.evaluate(
        groups(a=(hits[0], 0, 70 - hits[0], 0), b=(hits[1], 0, 80 - hits[1], 0)), by="g", reference="b"
    )
    (p, q), trials = (hits[0] / 70, hits[1] / 80), (70, 80)
    own, base = (binomtest(k, n).proportion_ci(method="wilson") for k, n in zip(hits, trials, strict=True))
    low = brentq(lambda r: p - r * q - np.hypot(p - own.low, r * (base.high - q)), 0, 1e4)
    high = brentq(lambda r: p - r * q + np.hypot(own.high - p, r * (q - base.low)), 0, 1e4)
    row = ev.slices.filter(g="a").select("recall_ratio", "recall_ratio_low", "recall_ratio_high").row(0)
    assert row == close((p / q, low, high), 1e-8)


def test_a_contrast_without_a_value_or_an_interval_says_why():
    rows = groups(a=(5, 3, 5, 7), b=(0, 0, 10, 10), c=(0, 1, 0, 9))
    found = {
        k: each["against_reference"] for k, each in by_name(ff.evaluate(rows, by="g", reference="b")).items()
    }
    assert found["a"]["recall"]["difference"]["value"] == 0.5
    assert found["a"]["recall"]["ratio"]["reason"] == "it is 0 in the reference"
    assert (
        found["a"]["precision"]["difference"]["reason"] == "in the reference, nothing was predicted positive"
    )
    assert found["c"]["recall"]["ratio"]["reason"] == "no actual positives"
    zero = by_name(ff.evaluate(rows, by="g", reference="a"))["b"]["against_reference"]["recall"]["ratio"]
    assert zero["value"] == zero["low"] == 0 < zero["high"] < 1
    off = by_name(ff.evaluate(rows, by="g", reference="a", interval="none"))["b"]["against_reference"][
        "recall"
    ]
    assert (off["difference"]["value"], off["difference"]["low"]) == (-0.5, None)


@pytest.mark.parametrize("weighted", [False, True])
def test_values_are_those_of_fairlearn(weighted):
    fair = pytest.importorskip("fairlearn.metrics")
    from sklearn.metrics import precision_score

    rows = groups(a=(130, 80, 50, 99), b=(50, 34, 46, 113), c=(10, 8, 12, 31), d=(9, 3, 1, 5))
    weight = np.random.default_rng(0).uniform(0.2, 3, len(rows)) if weighted else None
    ev = ff.evaluate(rows, by="g", reference="b", weight=weight)
    given = {"y_true": rows["actual"].to_numpy(), "y_pred": rows["predicted"].to_numpy()}
    given["sensitive_features"] = rows["g"].to_numpy()
    fairness = ev.to_dict()["fairness"]
    assert list(fairness) == ["demographic_parity", "equal_opportunity", "equalized_odds"]
    for name, found in fairness.items():
        for kind in ("difference", "ratio"):
            assert found["extremes"][kind] == close(
                getattr(fair, f"{name}_{kind}")(**given, sample_weight=weight)
            )
    rates = {
        "recall": fair.true_positive_rate,
        "fpr": fair.false_positive_rate,
        "precision": precision_score,
        "predicted_rate": fair.selection_rate,
    }
    weights = {rate: {"sample_weight": weight} for rate in rates}
    table = fair.MetricFrame(metrics=rates, sample_params=weights, **given).by_group
    for group in "acd":
        for rate, found in by_name(ev)[group]["against_reference"].items():
            assert found["difference"]["value"] == close(table[rate][group] - table[rate]["b"])
            assert found["ratio"]["value"] == close(table[rate][group] / table[rate]["b"])


def test_the_criteria_are_printed_with_a_reference_and_where_their_rates_exist(fourfold, tmp_path):
    FOUR.write_csv(tmp_path / "rows.csv")
    assert "Equalised odds" not in fourfold("report", tmp_path / "rows.csv", "--by", "g").out
    arguments = ("report", tmp_path / "rows.csv", "--by", "g", "--reference", "B")
    printed = " ".join(fourfold(*arguments).out.split())
    assert "Equal opportunity none Equalised odds FPR 0.200 0.500 b a Extremes, may be noise" in printed
    assert "Equalised odds recall and FPR 0.500 0.000" in printed and "0.000 yes" not in printed
    assert "fpr_ratio,,,g=a,2.0," in fourfold(*arguments, "--format", "csv").out
    only_positives = ff.evaluate(groups(a=(5, 0, 5, 0), b=(7, 0, 3, 0)), by="g")
    assert list(only_positives.to_dict()["fairness"]) == ["demographic_parity", "equal_opportunity"]


def test_a_criterion_names_the_gap_that_is_beyond_noise_apart_from_the_extremes():
    fairness = ff.evaluate(FOUR, by="g").to_dict()["fairness"]
    assert fairness["demographic_parity"] == {
        "beyond_noise": True,
        "not_tested": None,
        "widest_beyond_noise": {
            "metric": "predicted_rate",
            "difference": close(0.1),
            "ratio": close("7/9"),
            "lowest": {"g": "b"},
            "highest": {"g": "a"},
        },
        "extremes": {"difference": 0.25, "ratio": 0.5},
    }
    assert fairness["equal_opportunity"]["widest_beyond_noise"] is None


def test_a_rate_that_the_reference_lacks_is_explained_and_rows_stay_indented():
    ev = ff.evaluate(groups(a=(5, 3, 5, 7), c=(0, 1, 0, 9)), by="g", reference="c")
    assert "no recall to compare with: no actual positives" in text(ev) and "- there" not in text(ev)
    assert "| &emsp;a |" in ev.to_markdown() and "&#8195;  a<" in ev.to_html()


def test_a_chart_of_another_metric_is_ranked_and_marked_by_it():
    rows = groups(a=(90, 40, 10, 60), b=(20, 5, 80, 95), c=(60, 15, 40, 85))
    ax = ff.evaluate(rows, by="g").plot.slices(Figure().add_subplot(), metric="fpr")
    assert [each.get_text() for each in ax.get_yticklabels()] == ["a", "c", "b"]
    assert [list(line.get_xdata()) for line in ax.lines if line.get_marker() == "D"] == [[0.4]]


def test_bands_are_shown_in_their_order_and_a_single_one_is_noted(tmp_path):
    rows = groups(a=(9, 1, 1, 9), b=(1, 9, 9, 1), c=(5, 5, 5, 5)).with_columns(x=pl.int_range(60) - 25)
    ev, names = ff.evaluate(rows, by="x:-5,15"), ["under -5", "-5 to under 15", "15 and over"]
    assert sorted(names, key=str(ev).index) == names and "one-band" not in codes(ev)
    assert [each.get_text() for each in ev.plot.slices(Figure().add_subplot()).get_yticklabels()] == names
    assert ev.slices["x:-5,15"].to_list() == [names[1], names[2], names[0]]
    rows.with_columns(x=pl.format("{}%", pl.col("x") + 40)).write_csv(tmp_path / "rows.csv")
    assert '"under 50"' in note(ff.evaluate(tmp_path / "rows.csv", by="x:50,80"), "one-band")


def test_clusters_and_runs_are_no_more_rows():
    def width(rows, **options):
        found = by_name(ff.evaluate(rows, by="g", reference="b", **options))["a"]["against_reference"]
        return found["fpr"]["difference"]["high"] - found["fpr"]["difference"]["low"]

    once = FOUR.filter(pl.col("g") < "c").with_row_index("id")
    copies = pl.concat([once.with_columns(seed=pl.lit(seed)) for seed in range(4)])
    assert width(copies, cluster="id") == close(width(once), 0.002)
    assert width(copies, run="seed", id="id") == close(width(once), 0.002)
    assert width(copies.drop("id", "seed")) == close(width(once) / 2, 0.002)


def test_a_reference_among_crossed_columns_has_a_value_for_each():
    rows = FOUR.with_columns(old=pl.int_range(pl.len()) % 2 == 0)
    assert ff.evaluate(rows, by=["g", "old"], reference=["b", False]).to_dict()["reference"] == {
        "g": "b",
        "old": "False",
    }
    titled = ff.evaluate(rows, by=["g", "old"], reference="b, False")
    assert titled.to_dict()["reference"] == {"g": "b", "old": "False"}
    with pytest.raises(ff.InputError, match="takes 2 values"):
        ff.evaluate(rows, by=["g", "old"], reference="b")


def test_a_reference_that_cannot_serve_is_refused():
    with pytest.raises(ff.InputError, match=r'no slice "z".*"a", "b", "c" and "d"'):
        ff.evaluate(FOUR, by="g", reference="z")
    with pytest.raises(ff.InputError, match="Name their column with by="):
        ff.compare(actual=[0, 1], predicted={"old": [0, 1], "new": [1, 1]}, reference="a")
    with pytest.raises(ff.InputError, match="positive="):
        ff.evaluate(actual=list("xyz"), predicted=list("xyy"), by=list("aab"), reference="a")


def test_a_slice_that_only_has_fewer_positives_is_said_to():
    # Recall is 0.8 and the false positive rate 0.1 in both.
    ev = ff.evaluate(groups(a=(800, 100, 200, 900), rare=(80, 190, 20, 1710)), by="g")
    assert by_name(ev)["rare"]["fewer_positives"] == {"f1": close("16/19"), "precision": close("8/9")}
    assert ev.slices.select("flagged", "fewer_positives").rows() == [(True, True), (False, False)]
    assert 'In "rare", F1 and precision are lower only because it has fewer positives, 5% of' in text(ev)


@pytest.mark.parametrize(
    "rare",
    [(50, 190, 50, 1710), (80, 380, 20, 1520), (0, 190, 0, 1710), (80, 10, 20, 1890), (500, 300, 500, 700)],
    ids=["lower recall", "more false alarms", "no positives", "not lower", "as many positives"],
)
def test_no_other_slice_gets_that_excuse(rare):
    ev = ff.evaluate(groups(a=(800, 100, 200, 900), rare=rare), by="g")
    assert not ev.slices["fewer_positives"].any() and "fewer positives" not in text(ev)
