"""Slices of time: their order, the trend, a change of level, and labels that come late."""

import json
import pickle
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from matplotlib.figure import Figure
from scipy.stats import linregress, norm

import fourfold as ff
from fourfold.inference.over_time import best_of_splits
from simulations import slices as simulation
from tests.helpers import close, codes, note

MONDAY = date(2025, 12, 1)


def weeks(hits, positives=100, negatives=200, at=None):
    """In each week, `hits` of the positives are found and a tenth of the negatives is flagged."""
    sizes = np.broadcast_to(positives, len(hits))
    parts = [
        pl.DataFrame(
            {
                "day": MONDAY + timedelta(weeks=int(week)),
                "actual": np.repeat(
                    [1, 0, 1, 0], counts := [found, negatives // 10, size - found, negatives * 9 // 10]
                ),
                "predicted": np.repeat([1, 1, 0, 0], counts),
            }
        )
        for week, found, size in zip(at or range(len(hits)), hits, sizes, strict=True)
    ]
    return pl.concat(parts)


def by_week(rows, **options):
    return ff.evaluate(rows, **{"by": "day:week", "metric": "recall"} | options)


SLOW_FALL = [85 - week // 2 for week in range(26)]
STEP = [80, 82, 78, 81, 79, 80, 80, 81, 60, 62, 59, 61]


def test_a_slow_fall_that_no_week_shows_is_found():
    ev = by_week(weeks(SLOW_FALL))
    trend, mean, time = ev.trend(), np.mean(SLOW_FALL) / 100, np.arange(26) - 12.5
    assert not ev.slices["flagged"].any()
    assert trend.slope == close(np.polyfit(time, SLOW_FALL, 1)[0] / 100)
    # The weeks lie on the line, so this is Cochran and Armitage's test.
    error = (mean * (1 - mean) / (100 * time @ time)) ** 0.5
    assert trend.high - trend.slope == pytest.approx(norm.ppf(0.975) * error, 0.01)
    assert trend.p < 0.001 and trend.change_at is None
    assert (trend.metric, trend.period) == ("recall", "week")
    assert str(trend).startswith("Over time, recall falls: -0.0050 a week")
    assert str(trend) in " ".join(str(ev).split()) and ev.to_dict()["trend"] == trend.to_dict()
    assert ev.to_frame().filter(metric="recall_slope")["value"].item() == trend.slope


def test_weeks_that_scatter_widen_the_interval_to_that_of_a_plain_regression():
    hits = [7000, 8100, 7400, 8300, 7200, 8400, 7900, 8600]
    trend, plain = by_week(weeks(hits, 10_000)).trend(), linregress(range(8), np.array(hits) / 10_000)
    assert trend.p == pytest.approx(plain.pvalue, 0.02) and trend.p > 0.05
    assert str(trend).startswith("No trend in recall is beyond noise from 2025-W49 to 2026-W04")


def test_a_step_is_placed():
    trend = by_week(weeks(STEP)).trend()
    assert (trend.change_at, trend.before, trend.after) == ("2026-W05", close("641/800"), close("242/400"))
    assert str(trend) == "From 2026-W05 on, recall is lower beyond noise: 0.605, against 0.801 before."


def test_a_fall_in_the_last_week_alone_is_a_step():
    assert by_week(weeks([80] * 25 + [55])).trend().change_at == "2026-W22"


@pytest.mark.parametrize(
    ("day", "size"),
    [
        (date(1970, 1, 1), 1),
        (date(2015, 10, 7), 1),
        (date(9999, 12, 31), 1),
        (date(1900, 1, 1), 5),
        (date(1, 1, 1), 1),
        (date(1970, 1, 1), 1500),
    ],
)
def test_a_stray_date_is_left_out_of_the_trend_and_its_chart(day, size):
    stray = weeks([0], size, 0).with_columns(day=day)
    ev = by_week(pl.concat([weeks(SLOW_FALL), stray]))
    assert ev.trend().slope == close(np.polyfit(range(26), SLOW_FALL, 1)[0] / 100)
    assert ev.trend().change_at is None and ev.trend().p < 0.001
    assert f"leave out {size:,} row{'s' * (size > 1)} in 1 week" in note(ev, "stray-dates")
    assert list(ev.plot.trend(Figure().add_subplot()).lines[0].get_xdata()) == list(range(26))
    assert len(ev.slices) == 27


def test_a_real_stretch_after_a_long_pause_is_not_stray():
    at = [0, 1, 2, 3, 52, 53, 54]
    ev = by_week(weeks([90 - week for week in at], at=at))
    assert "stray-dates" not in codes(ev) and str(ev.trend()).count("2026-W51") >= 1


def test_strays_do_not_crowd_the_latest_periods_out_of_the_report():
    strays = weeks([1] * 40, 1, 0, at=list(range(500, 4500, 100)))
    assert "\n2026-W08" in str(by_week(pl.concat([weeks([80] * 12), strays])))


@pytest.mark.parametrize(
    ("hits", "when"),
    [
        ([80] * 18 + [50] * 4 + [80] * 4, "from 2026-W15 to 2026-W18"),
        ([80] * 18 + [50] * 7 + [80], "from 2026-W15 to 2026-W21"),
        ([80] * 2 + [50] * 6 + [80] * 18, "from 2025-W51 to 2026-W04"),
    ],
)
def test_an_outage_that_has_ended_is_no_step_and_no_slope(hits, when):
    ev = by_week(weeks(hits))
    assert ev.trend().change_at is None
    assert (
        str(ev.trend())
        == f"For a time, {when}, recall was lower: 0.500, against 0.800 before and 0.800 since."
    )
    assert list(ev.plot.trend(Figure().add_subplot()).lines[-1].get_ydata()) == close([0.8, 0.5, 0.8, 0.8])


@pytest.mark.parametrize("hits", [[80] * 14 + [40] * 6 + [52] * 6, [50] * 2 + [80] * 12 + [50] * 12])
def test_a_fall_that_lasts_stays_a_step(hits):
    assert by_week(weeks(hits)).trend().change_at == "2026-W11"


def test_flagged_periods_are_named_and_marked():
    ev = by_week(weeks([80] * 10 + [50] * 5 + [80] * 8 + [50, 80, 80]))
    assert str(ev.trend()).endswith("beyond noise, in 2026-W07 to 2026-W11 and 2026-W20.")
    marks = ev.plot.trend(Figure().add_subplot()).lines[1]
    assert (marks.get_marker(), list(marks.get_xdata())) == ("D", [10, 11, 12, 13, 14, 23])
    assert ev.to_html().count("m0 -5l5 5") == 6


def test_the_chart_breaks_at_empty_weeks_and_its_ticks_keep_apart():
    at = [*range(8), *range(15, 26)]
    ev = by_week(weeks([80] * 19, at=at))
    ax = ev.plot.trend(Figure().add_subplot())
    assert np.flatnonzero(np.isnan(ax.lines[0].get_ydata())).tolist() == [8]
    assert len(ax.collections[0].get_paths()) == 2 and list(ax.get_xticks()) == [0, 15, 25]
    assert ev.to_html().count("ZM") == 1


def test_the_search_for_a_step_is_paid_for():
    random, weight = np.random.default_rng(0), np.geomspace(1, 50, 30)
    sums = np.cumsum(random.normal(size=(20_000, 30)) * weight**0.5, axis=1)
    share = np.cumsum(weight)[:-1] / weight.sum()
    z = (sums[:, :-1] - share * sums[:, -1:]) / np.sqrt(weight.sum() * share * (1 - share))
    seen = np.mean(np.abs(z).max(1) > 3)
    assert seen < best_of_splits(2 * norm.sf(3), weight) < 1.4 * seen


def test_missing_weeks_and_undated_rows_do_not_bend_the_time():
    at = [0, 1, 4, 5, 9]
    rows = weeks([90 - 4 * week for week in at], at=at)
    ev = by_week(pl.concat([rows, weeks([0]).with_columns(day=pl.lit(None, pl.Date))]))
    assert ev.trend().slope == close(-0.04)
    assert str(ev).index("2026-W06") < str(ev).index("(empty) *")


@pytest.mark.parametrize(
    ("column", "names", "period"),
    [
        ("d", ["2024-02-28", "2024-02-29", "2024-03-01"], "day"),
        ("d", ["2020-W52", "2020-W53", "2021-W01"], "week"),
        ("d", ["2024-11", "2024-12", "2025-01"], "month"),
        ("d", ["2024Q4", "2025Q1", "2025Q2"], "quarter"),
        ("Year", [2023, 2024, 2025], "year"),
        ("zip", [2023, 2024, 2025], None),
        ("d", ["2024-02-28", "2024-02-29", "2024-02-30"], None),
    ],
)
def test_periods_are_known_by_their_spelling(column, names, period):
    rows = weeks([90, 80, 70]).with_columns(pl.Series(column, np.repeat(names, 300)))
    trend = by_week(ff.count(rows, by=column), by=None).to_dict()["trend"]
    assert (trend and (trend["period"], trend["slope"])) == (period and (period, close(-0.1)))


def test_the_report_is_in_order_of_time_and_json_stays_worst_first():
    ev = by_week(weeks(STEP))
    printed = [line.split()[0] for line in str(ev).splitlines() if line.startswith("202")]
    assert printed == sorted(printed) and len(printed) == 12
    assert ev.slices["recall"].to_list() == sorted(np.array(STEP) / 100)
    page = ev.to_html()
    assert page.index(">2025-W50<") < page.index(">2026-W07 *<") and "Another level from 2026-W05" in page


def test_of_many_periods_the_latest_and_the_flagged_are_printed():
    printed = str(by_week(weeks([20] + [80] * 59)))
    assert "31 of 60" in printed and "2025-W49 *" in printed and "\n2027-W03" in printed
    assert "\n2025-W50" not in printed


def test_the_chart_is_a_line_with_its_band():
    ev = by_week(weeks(STEP))
    ax, table = ev.plot.slices(Figure().add_subplot()), ev.slices.sort("day:week")
    assert list(ax.lines[0].get_ydata()) == table["recall"].to_list()
    assert set(ax.collections[0].get_paths()[0].vertices[:, 1]) == {
        *table["recall_low"],
        *table["recall_high"],
    }
    assert [each.get_text() for each in ax.get_xticklabels()][::3] == ["2025-W49", "2026-W08"]


def test_other_columns_are_added_up_for_the_trend():
    rows = weeks(STEP).with_columns(side=pl.int_range(pl.len()) % 2)
    crossed = by_week(rows, by=["side", "day:week"])
    assert crossed.trend().to_dict() == pytest.approx(by_week(rows).trend().to_dict())
    assert len(crossed.plot.trend(Figure().add_subplot()).lines[0].get_xdata()) == 12
    assert pickle.loads(pickle.dumps(crossed)).trend().change_at == "2026-W05"


def test_copies_of_a_row_are_no_more_evidence_as_a_cluster_and_are_as_a_frequency():
    rows = weeks(SLOW_FALL).with_row_index("user")
    once, thrice = by_week(rows).trend(), pl.concat([rows] * 3)
    assert by_week(thrice, cluster="user").trend().low == pytest.approx(once.low, 0.01)
    assert by_week(rows.with_columns(w=3), weight="w").trend().low == pytest.approx(once.low)
    counted = by_week(rows.with_columns(w=3), weight="w", weight_kind="frequency")
    assert counted.trend().low == pytest.approx(by_week(thrice).trend().low)


@pytest.mark.parametrize("metric", ["f1", "mcc", "macro_f1", "accuracy", "roc_auc", "brier"])
def test_the_slope_of_any_metric_is_that_of_its_values(metric):
    rows = (
        weeks([*SLOW_FALL[::2], 60, 55]).with_columns(score=0.2 + 0.6 * pl.col("predicted")).drop("predicted")
    )
    ev = by_week(rows, metric=metric)
    values = ev.slices.sort("day:week")[metric]
    assert ev.trend().slope == pytest.approx(np.polyfit(range(15), values, 1)[0])
    assert ev.trend().p < 0.01


def test_what_cannot_be_tested_says_why():
    rows = weeks(STEP)
    twice = pl.concat([rows.with_row_index("id").with_columns(seed=seed) for seed in (1, 2)])
    for ev, metric, reason in [
        (by_week(weeks([80, 60])), None, "it takes 3"),
        (by_week(weeks([80, 0, 60], [100, 0, 100])), None, "it takes 3"),
        (by_week(rows), "roc_auc", "needs scores"),
        (by_week(rows, cluster=np.arange(len(rows)) % 3), None, "too few clusters"),
        (by_week(twice, run="seed", id="id"), None, "runs"),
    ]:
        trend = ev.trend(metric)
        assert (
            np.isnan([trend.slope, trend.p]).all() and reason in trend.reason and "not tested" in str(trend)
        )
        json.dumps(ev.to_dict(), allow_nan=False), ev.to_html()
    with pytest.raises(ff.InputError, match="date:week"):
        ff.evaluate(rows).trend()


def test_a_perfect_model_and_one_without_intervals_have_a_trend():
    perfect = by_week(weeks([100] * 5)).trend()
    assert perfect.slope == close(0) and perfect.low < 0 < perfect.high and perfect.p > 0.99
    bare = by_week(weeks(STEP), interval="none")
    assert np.isnan(bare.trend().low) and bare.trend().change_at == "2026-W05" and "<svg" in bare.to_html()


def test_labels_that_come_late_are_warned_of():
    positives = [100] * 10 + [40, 4]
    ev = by_week(weeks([size * 3 // 4 for size in positives], positives))
    assert "From 2026-W07 on, 9.9% of the rows are positive, against 33% before" in note(
        ev, "labels-may-be-late"
    )


@pytest.mark.parametrize(
    "positives",
    [[100] * 12, [100] * 5 + [4] * 2 + [100] * 5, [100] * 10 + [80] * 2, [4] * 11 + [0], [0] * 12],
    ids=["steady", "a dip in the middle", "a small fall", "too few to tell", "none"],
)
def test_no_other_course_of_the_positives_is(positives):
    assert "labels-may-be-late" not in codes(by_week(weeks(positives, positives)))


def test_a_steady_model_seldom_shows_a_trend_and_a_falling_one_does():
    wobbling, falling = (
        next(w for w in simulation.TRENDS if word in w.name) for word in ("random", "slowly")
    )
    assert simulation.trend_rates(wobbling, 60)[0] < 0.12
    assert simulation.trend_rates(falling, 20)[0] > 0.7
