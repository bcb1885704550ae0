"""What the charts draw, read back from the axes."""

import subprocess
import sys
import warnings

import matplotlib
import numpy as np
import pytest
from matplotlib import font_manager
from matplotlib.figure import Figure
from sklearn import metrics

import fourfold as ff
from fourfold.render.charts.thinning import COLUMNS, thinned
from fourfold.results.evaluation.charts.catalogue import KINDS

RANDOM = np.random.default_rng(6)
Y = (RANDOM.random(400) < 0.3).astype(int)
SCORE = np.clip(0.25 * Y + 0.75 * RANDOM.random(400), 0, 1).round(2)
OTHER = RANDOM.random(400)
WEIGHT = RANDOM.random(400) + 0.1
THREE = RANDOM.integers(0, 3, 400)
PROBABILITIES = RANDOM.dirichlet([1, 1, 1], 400)
AWKWARD = ["$5 to $10", "$\\frac{$", "_first", "Привет"]


@pytest.fixture
def ax():
    return Figure().add_subplot()


def points(ax, start):
    (line,) = (line for line in ax.lines if line.get_label().startswith(start))
    return np.array(line.get_data(), float)


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def ticks(labels):
    return [label.get_text() for label in labels]


def dots(ax):
    """Each dot's value, from the top row down."""
    drawn = [xy for line in ax.lines if line.get_linestyle() == "None" for xy in line.get_xydata().tolist()]
    return [x for x, _ in sorted(drawn, key=lambda xy: xy[1])]


def test_heatmap_has_actual_rows_and_names_the_four_cells(ax):
    assert ff.evaluate(counts={"tp": 4, "fp": 3, "fn": 2, "tn": 5000}).plot.heatmap(ax) is ax
    assert ax.images[0].get_array().tolist() == [[5000, 3], [2, 4]]
    assert {text.get_position(): text.get_text() for text in ax.texts} == {
        (0, 0): "5,000\nTN",
        (1, 0): "3\nFP",
        (0, 1): "2\nFN",
        (1, 1): "4\nTP",
    }
    assert (ax.get_ylabel(), ax.get_xlabel()) == ("Actual", "Predicted")


@pytest.mark.parametrize(("ours", "theirs"), [("actual", "true"), ("predicted", "pred"), ("all", "all")])
def test_heatmap_shares_match_scikit_learn(ax, ours, theirs):
    predicted = PROBABILITIES.argmax(1)
    ff.evaluate(actual=THREE, predicted=predicted, weight=WEIGHT).plot.heatmap(ax, normalize=ours)
    expected = metrics.confusion_matrix(THREE, predicted, sample_weight=WEIGHT, normalize=theirs)
    np.testing.assert_allclose(ax.images[0].get_array(), expected)


def test_a_huge_heatmap_shows_the_most_mistaken_classes_with_shares_of_whole_rows(ax):
    # Each of the last 100 classes is right twice, and once taken for a class that is not shown.
    last = np.arange(5900, 6000)
    actual = np.concatenate([np.arange(6000), last, last, last])
    predicted = np.concatenate([np.arange(6000), last, last - 5900, last - 5800])
    ff.evaluate(actual=actual, predicted=predicted).plot.heatmap(ax, normalize="actual")
    assert ticks(ax.get_yticklabels()) == list(map(str, last))
    np.testing.assert_allclose(ax.images[0].get_array(), np.eye(100) / 2)
    assert "100 of 6,000" in ax.get_title("left")


def test_heatmap_of_label_sets_has_a_row_for_each_label(ax):
    actual, predicted = np.random.default_rng(0).integers(0, 2, (2, 50, 3))
    ff.evaluate(actual=actual, predicted=predicted).plot.heatmap(ax)
    expected = metrics.multilabel_confusion_matrix(actual, predicted).reshape(3, 4)
    assert ax.images[0].get_array().tolist() == expected.tolist()
    assert ticks(ax.get_xticklabels()) == ["TN", "FP", "FN", "TP"]


def test_bars_of_two_classes(ax):
    ff.evaluate(counts={"tp": 4, "fp": 3, "fn": 2, "tn": 5}).plot.bars(ax)
    assert dict(zip(ticks(ax.get_xticklabels()), ax.containers[0].datavalues, strict=True)) == {
        "True\nnegatives": 5,
        "False\npositives": 3,
        "False\nnegatives": 2,
        "True\npositives": 4,
    }


def test_bars_of_each_class(ax):
    ff.evaluate(actual=list("aaabbc"), predicted=list("aabbcc")).plot.bars(ax)
    assert {bars.get_label(): bars.datavalues.tolist() for bars in ax.containers} == {
        "True positives": [2, 1, 1],
        "False negatives": [1, 1, 0],
        "False positives": [0, 1, 1],
        "True negatives": [3, 3, 4],
    }


def test_roc_matches_scikit_learn_and_marks_the_threshold(ax):
    ff.evaluate(actual=Y, score=SCORE, weight=WEIGHT).plot.roc(ax)
    expected = metrics.roc_curve(Y, SCORE, sample_weight=WEIGHT, drop_intermediate=False)[:2]
    area = metrics.roc_auc_score(Y, SCORE, sample_weight=WEIGHT)
    np.testing.assert_allclose(points(ax, f"AUC {area:.3f}"), expected)
    mark = [np.average(SCORE[side == Y] >= 0.5, weights=WEIGHT[side == Y]) for side in (0, 1)]
    assert any(np.allclose(line.get_xydata(), [mark]) for line in ax.lines if len(line.get_xdata()) == 1)


def test_given_labels_get_no_mark_since_they_need_not_lie_on_the_curve(ax):
    ff.evaluate(actual=Y, predicted=1 - Y, score=SCORE).plot.roc(ax)
    assert all(len(line.get_xdata()) > 1 for line in ax.lines)


def test_the_area_under_the_drawn_steps_is_the_average_precision(ax):
    ff.evaluate(actual=Y, score=SCORE).plot.pr(ax)
    x, y = ax.lines[0].get_path().vertices.T
    assert np.trapezoid(y, x) == pytest.approx(metrics.average_precision_score(Y, SCORE))
    assert points(ax, "Guessing")[1].tolist() == [Y.mean()] * 2


@pytest.mark.parametrize("sign", [1, -1])
def test_threshold_chart_is_in_the_users_units_between_scores_too(ax, sign):
    ev = ff.evaluate(actual=Y, score=sign * 10 * SCORE, lower_is_positive=sign < 0, threshold=sign * 4)
    ev.plot.threshold(ax, cost_fp=1, cost_fn=5)
    steps = {line.get_label(): line.get_path().vertices for axes in ax.figure.axes for line in axes.lines}
    for cut in (2.05, 4.55, 7.15):
        flagged = cut <= 10 * SCORE
        expected = {
            "Precision": metrics.precision_score(Y, flagged),
            "Recall": metrics.recall_score(Y, flagged),
            "F1": metrics.f1_score(Y, flagged),
            "Cost": (flagged & (Y == 0)).sum() + 5 * (~flagged & (Y == 1)).sum(),
        }
        for name, value in expected.items():
            x, y = steps[name][::-1].T
            assert np.interp(cut, sign * x, y) == pytest.approx(value)
    assert points(ax, "Threshold")[0].tolist() == [sign * 4] * 2


def test_a_choice_is_marked_at_the_lowest_drawn_cost(ax):
    choice = ff.evaluate(actual=Y, score=SCORE).choose_threshold(cost_fp=WEIGHT, cost_fn=3)
    choice.plot.threshold(ax)
    x, cost = points(ax.figure.axes[1], "Cost")
    assert points(ax, "Chosen")[0, 0] == x[cost.argmin()] == choice.threshold
    flagged = choice.threshold <= SCORE
    assert cost.min() == pytest.approx(WEIGHT[flagged & (Y == 0)].sum() + 3 * Y[~flagged].sum())


def test_a_threshold_that_misses_its_rules_is_not_called_chosen(ax):
    rules = ["precision>=0.99", "recall>=0.99"]
    ff.evaluate(actual=Y, score=SCORE).choose_threshold("mcc", require=rules).plot.threshold(ax)
    assert legend(ax)[3] == "MCC"
    assert legend(ax)[4].startswith("Rules not met")


def test_score_distributions_are_shares_of_each_class(ax):
    ff.evaluate(actual=Y, score=OTHER, weight=WEIGHT).plot.scores(ax, bins=10)
    for side in (0, 1):
        mass = np.histogram(OTHER[side == Y], 10, (0, 1), weights=WEIGHT[side == Y])[0]
        np.testing.assert_allclose(points(ax, f"Actual {side}")[1, 1:-1], mass / mass.sum())


def test_evenly_spread_whole_scores_draw_no_comb(ax):
    ff.evaluate(actual=np.arange(200) % 2, score=np.arange(200) // 2).plot.scores(ax)
    assert len(set(points(ax, "Actual 1")[1, 1:-1])) == 1


def test_infinite_scores_stay_in_the_distribution(ax):
    ff.evaluate(actual=[0, 0, 1, 1], score=[-np.inf, 2, 5, np.inf]).plot.scores(ax)
    assert points(ax, "Actual 0")[1, 1] == points(ax, "Actual 1")[1, -2] == 1
    assert "infinite" in ax.get_xlabel()


def test_calibration_has_bins_of_equal_count_with_wilson_intervals(ax):
    ff.evaluate(actual=Y, score=OTHER).plot.calibration(ax, bins=4)
    bins = np.argsort(OTHER).reshape(4, 100)
    np.testing.assert_allclose(points(ax, "ECE"), [OTHER[bins].mean(1), share := Y[bins].mean(1)])
    pull = 1.959964**2 / 100
    reach = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    expected = np.transpose([share + pull / 2 - reach, share + pull / 2 + reach]) / (1 + pull)
    np.testing.assert_allclose(np.array(ax.collections[0].get_segments())[:, :, 1], expected, rtol=1e-6)


def test_gain_follows_the_rows_from_the_highest_score(ax):
    ff.evaluate(actual=[1, 0, 1, 0], score=[0.9, 0.8, 0.7, 0.1]).plot.gain(ax)
    assert points(ax, "Model").tolist() == [[0, 0.25, 0.5, 0.75, 1], [0, 0.5, 0.5, 1, 1]]


def test_decision_curve_is_the_net_benefit(ax):
    ff.evaluate(actual=Y, score=SCORE).plot.decision(ax)
    cuts, benefit = points(ax, "Model")
    flagged, odds = cuts[:, None] <= SCORE, cuts / (1 - cuts)
    np.testing.assert_allclose(benefit, (flagged @ Y - flagged @ (1 - Y) * odds) / 400)
    np.testing.assert_allclose(points(ax, "Treat all")[1], Y.mean() - (1 - Y.mean()) * odds, atol=1e-12)


def test_slices_are_worst_first_beside_the_whole(ax):
    right = np.arange(300) % 100 < np.repeat([90, 50, 80], 100)
    actual = np.arange(300) % 3
    ev = ff.evaluate(actual=actual, predicted=(actual + ~right) % 3, by=np.repeat(["a", "b", "c"], 100))
    ev.plot.slices(ax)
    assert ticks(ax.get_yticklabels()) == ["b", "c", "a"]
    assert dots(ax) == [0.5, 0.8, 0.9]
    assert ax.lines[0].get_xdata()[0] == pytest.approx(220 / 300)
    assert [line.get_xdata().tolist() for line in ax.lines if line.get_marker() == "D"] == [[0.5]]
    assert ax.collections[0].get_segments()[0][:, 0] == pytest.approx([0.40383, 0.59617], abs=1e-5)


def test_differences_are_second_minus_first(ax):
    comparison = ff.compare(actual=Y, score={"old": OTHER, "new": SCORE})
    comparison.plot.differences(ax)
    assert ticks(ax.get_yticklabels())[0] == "ROC AUC"
    assert dots(ax)[0] == pytest.approx(metrics.roc_auc_score(Y, SCORE) - metrics.roc_auc_score(Y, OTHER))
    ends = [comparison["roc_auc"].low, comparison["roc_auc"].high]
    assert ax.collections[0].get_segments()[0][:, 0].tolist() == ends


def test_models_overlay_alike_from_a_comparison_and_from_two_calls(ax):
    models, apart = {"old": OTHER, "new": SCORE}, Figure().add_subplot()
    ff.compare(actual=Y, score=models).plot.pr(ax)
    for name, score in models.items():
        ff.evaluate(actual=Y, score=score).plot.pr(apart, name=name)
    assert sorted(legend(ax)) == sorted(legend(apart))
    for axes in (ax, apart):
        lines = [line for line in axes.lines if line.get_label()[:3] in models]
        assert [(line.get_color(), line.is_dashed()) for line in lines] == [
            ("#0072b2", False),
            ("#d55e00", True),
        ]


def test_class_probabilities_get_a_curve_each_or_the_one_asked_for(ax):
    ev = ff.evaluate(actual=THREE, score=PROBABILITIES)
    ev.plot.roc(ax)
    for k in range(3):
        expected = metrics.roc_curve(k == THREE, PROBABILITIES[:, k], drop_intermediate=False)[:2]
        np.testing.assert_allclose(points(ax, f"{k}: AUC"), expected)
    one = ev.plot.roc(Figure().add_subplot(), label=2)
    np.testing.assert_allclose(points(one, "AUC"), expected)
    assert "2 against the rest" in one.get_title("left")


def test_thinning_keeps_every_extreme_that_a_pixel_could_show():
    x = np.sort(np.random.default_rng(0).random(300_000))
    y = np.sin(9 * x)
    y[[1234, 150_000]] = 5, -5
    few_x, few_y = thinned(x, y)
    assert len(few_x) < 5 * COLUMNS
    assert (few_x[0], few_x[-1], few_y.max(), few_y.min()) == (x[0], x[-1], 5, -5)
    smooth = (np.abs(x - x[1234]) > 1e-3) & (np.abs(x - x[150_000]) > 1e-3)
    assert np.abs(np.interp(x, few_x, few_y) - y)[smooth].max() < 1e-4


def test_a_long_curve_is_thinned_without_changing_its_area(ax):
    random = np.random.default_rng(1)
    actual = random.random(100_000) < 0.2
    score = random.normal(actual)
    ff.evaluate(actual=actual, score=score, interval="none").plot.roc(ax)
    x, y = points(ax, "AUC")
    assert len(x) < 5 * COLUMNS
    assert np.trapezoid(y, x) == pytest.approx(metrics.roc_auc_score(actual, score), abs=0.25 / COLUMNS)


@pytest.mark.parametrize("kind", ["heatmap", "bars", "roc", "slices"])
def test_labels_are_neither_maths_nor_hidden(ax, kind):
    actual = np.array(AWKWARD)[np.arange(40) % 4]
    score = np.random.default_rng(0).dirichlet([1] * 4, 40)
    getattr(ff.evaluate(actual=actual, score=score, labels=AWKWARD, by=actual).plot, kind)(ax)
    ax.figure.draw_without_rendering()
    for label in AWKWARD:
        shown = [text for text in ax.findobj(matplotlib.text.Text) if label in text.get_text()]
        assert shown
        assert not any(text.get_parse_math() for text in shown)


def test_other_scripts_find_an_installed_font(ax):
    if "Noto Sans CJK JP" not in font_manager.get_font_names():
        pytest.skip("Noto Sans CJK is not installed")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        ff.evaluate(actual=["猫", "개"], predicted=["猫", "猫"]).plot.heatmap(
            ax
        ).figure.draw_without_rendering()
    assert not caught


def test_charts_change_no_global_state():
    before = dict(dict.items(matplotlib.rcParams))
    days = [f"2026-01-0{1 + row % 3}" for row in range(len(Y))]
    comparison = ff.compare(actual=Y, score=[SCORE, OTHER], by={"three": THREE, "day": days})
    others = {"heatmap": comparison.reports[0], "segments": ff.diagnose({"g": THREE}, actual=Y, score=SCORE)}
    for kind in KINDS:
        result, ax = others.get(kind, comparison), Figure().add_subplot()
        assert getattr(result.plot, kind)(ax=ax).has_data()
    assert dict(dict.items(matplotlib.rcParams)) == before


def test_without_axes_or_a_display_a_chart_gets_a_pyplot_figure():
    code = (
        "import os, sys; os.environ.pop('DISPLAY', None); import fourfold as ff\n"
        "plot = ff.evaluate(actual=[0, 1], predicted=[0, 1]).plot; assert 'matplotlib' not in sys.modules\n"
        "ax = plot.heatmap(); from matplotlib import pyplot; assert pyplot.gcf() is ax.figure"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("data", "kind", "mend"),
    [
        ({"predicted": Y}, "roc", "score="),
        ({"score": 5 * SCORE}, "heatmap", "threshold="),
        ({"score": 5 * SCORE}, "calibration", "probabilities"),
        ({"score": SCORE}, "slices", "by="),
        ({"score": SCORE}, "differences", "compare"),
        ({"score": SCORE, "actual": 0 * Y}, "roc", "both positive and negative"),
    ],
)
def test_a_chart_that_the_input_cannot_give_is_refused(ax, data, kind, mend):
    with pytest.raises(ff.InputError, match=mend):
        getattr(ff.evaluate(**{"actual": Y} | data).plot, kind)(ax)
