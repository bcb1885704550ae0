"""The HTML report and the notebook tables, as text."""

import html
import json
import re

import numpy as np
import polars as pl
import pytest

import fourfold as ff
from fourfold.render.numbers import figure, span_or_reason
from fourfold.results.evaluation.page import panels

RANDOM = np.random.default_rng(3)
Y = (RANDOM.random(300) < 0.3).astype(int)
SCORE = 0.25 * Y + 0.75 * RANDOM.random(300)
MOVING = ("accuracy", "precision", "recall", "specificity", "npv", "f1", "mcc")
HOSTILE = "</script><b>x"


@pytest.fixture
def few_stops(monkeypatch):
    monkeypatch.setattr(panels, "MOST_STOPS", panels.FEWEST_STOPS)


def sliders(page):
    return list(map(json.loads, re.findall(r'<script type="application/json">(.*?)</script>', page)))


def visible(page):
    shown = re.sub(r"<(script|style).*?</\1>", "", page, flags=re.DOTALL)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", shown)).split())


@pytest.mark.parametrize(
    "given",
    [
        {"score": SCORE},
        {"score": SCORE.round(1), "threshold": 0.33},
        {"score": SCORE, "labels": [1, 0], "interval": "classic", "level": 0.9},
        {"score": SCORE, "weight": RANDOM.random(300)},
        {"score": SCORE, "weight": RANDOM.integers(0, 4, 300), "weight_kind": "frequency"},
        {"score": SCORE, "cluster": RANDOM.integers(0, 40, 300), "seed": 5},
        {"score": 3 - 7 * SCORE, "lower_is_positive": True, "threshold": -1},
        {"score": 90 * SCORE - 40, "logits": True},
        {"score": np.where(SCORE > 0.9, np.inf, np.where(SCORE < 0.1, -np.inf, 1e300 * SCORE))},
        {"score": np.c_[1 - SCORE, SCORE]},
        {"score": SCORE, "predicted": 1 - Y},
    ],
)
def test_every_stop_equals_the_evaluation_at_its_threshold(given, few_stops):
    ev = ff.evaluate(actual=Y, **given)
    (slider,) = sliders(ev.to_html())
    thresholds = [float(stop["threshold"]) for stop in slider["stops"]]
    assert len(thresholds) > 8
    assert thresholds == sorted(set(thresholds))
    assert ev.threshold in [None, *thresholds]
    for threshold, stop in zip(thresholds, slider["stops"], strict=True):
        at = ev.at(threshold)
        tiles = [text for name in MOVING for text in (figure(at[name].value), span_or_reason(at[name]))]
        assert stop["texts"][:14] == tiles
        cells = [float(text.replace(",", "")) for text in stop["texts"][14:18]]
        assert cells == pytest.approx(at.confusion.matrix.ravel(), abs=0.005)
        assert (stop["fp"], stop["fn"]) == pytest.approx((at.confusion.fp, at.confusion.fn), rel=1e-12)


def test_few_scores_get_a_short_stop_each():
    ev = ff.evaluate(actual=[0, 1, 0, 1], score=[0.123456, 0.7000001, 0.7000002, 0.98765])
    stops = sliders(ev.to_html())[0]["stops"]
    assert [stop["threshold"] for stop in stops] == ["0.12", "0.5", "0.7", "0.7000002", "0.98"]
    assert [(stop["fp"], stop["fn"]) for stop in stops] == [(2, 0), (1, 0), (1, 0), (1, 1), (0, 1)]


def test_given_labels_are_what_the_page_opens_with(few_stops):
    page = ff.evaluate(actual=Y, predicted=1 - Y, score=SCORE).to_html()
    assert "Accuracy 0.000" in visible(page)
    assert sliders(page)[0]["home"]["fn"] == Y.sum()


def test_notes_come_first_and_methods_last(few_stops):
    ev = ff.evaluate(actual=Y[:40], score=SCORE[:40], by=np.arange(40) % 2, require="recall>=0.999")
    text = visible(ev.to_html())
    order = ["FAILED recall", "actual positives", "Accuracy 0", "Confusion matrix", "By class", "Curves"]
    places = [text.index(words) for words in (*order, "Slices", "Methods")]
    assert places == sorted(places)


@pytest.mark.parametrize(
    ("options", "said", "unsaid"),
    [
        ({}, "95% confidence intervals came from Wilson's score method for accuracy", "Clopper"),
        ({"interval": "classic", "level": 0.9}, "90% confidence intervals came from the Clopper", "logit"),
        ({"interval": "none"}, "positive when score >= 0.5", "intervals"),
        ({"weight": SCORE}, "sampling weights", "cluster"),
    ],
)
def test_methods_say_what_was_done(options, said, unsaid, few_stops):
    methods = visible(ff.evaluate(actual=Y, score=SCORE, **options).to_html()).rpartition("Methods")[2]
    assert said in methods
    assert unsaid not in methods


def test_a_threshold_page_has_the_choice_the_holdout_and_the_cost_by_row(few_stops):
    data = pl.DataFrame({"y": Y, "p": SCORE, "loss": np.arange(300.0)})
    choice = ff.evaluate(data, actual="y", score="p").choose_threshold(
        cost_fp=20, cost_fn="loss", holdout=data[:100]
    )
    page = choice.to_html()
    assert f"Threshold {choice.threshold} gives the lowest cost" in visible(page)
    assert "holdout of 100 rows" in visible(page)
    for stop in sliders(page)[0]["stops"]:
        flagged = float(stop["threshold"]) <= SCORE
        assert stop["by_row"] == {"fn": np.flatnonzero(~flagged & (Y == 1)).sum()}


def test_models_on_different_scales_each_get_a_slider_and_slices(few_stops):
    page = ff.compare(actual=Y, score={"a": SCORE, "b": 100 + SCORE}, by=np.arange(300) % 2).to_html()
    assert [int(float(slider["stops"][3]["threshold"])) for slider in sliders(page)] == [0, 100]
    assert 'Slices of "b"' in visible(page)


def test_raw_rows_are_there_only_when_asked_for():
    data = pl.DataFrame({"y": [1, 0, 1], "p": [0.4, 0.99, 0.9], "who": ["Ada", "<i>Bob", "Cyd"]})
    ev = ff.evaluate(data, actual="y", score="p")
    assert not re.search("Ada|Bob|Cyd", ev.to_html())
    assert re.findall("Ada|&lt;i&gt;Bob|Cyd", ev.to_html(rows=1)) == ["&lt;i&gt;Bob"]
    with pytest.raises(ff.InputError, match="1,000"):
        ev.to_html(rows=1001)


def test_the_page_is_written_where_asked(tmp_path):
    page = ff.evaluate(actual=["é", "猫"], predicted=["é", "é"]).to_html(tmp_path / "report.html")
    assert (tmp_path / "report.html").read_text("utf-8") == page
    assert page.startswith("<!doctype html>")
    assert len(repr(page)) < 80


def test_size_does_not_grow_with_the_rows():
    random = np.random.default_rng(0)
    actual = random.random(300_000) < 0.1
    assert len(ff.evaluate(actual=actual, score=random.beta(2 + actual, 5)).to_html().encode()) < 300_000


def test_very_many_classes_and_slices_are_cut_to_the_worst():
    actual = np.arange(6000) % 3000
    ev = ff.evaluate(actual=actual, predicted=np.where(actual == 2718, 0, actual), interval="none")
    assert "The 500 worst of 3,000 by F1" in (text := visible(page := ev.to_html()))
    assert re.search(r"support precision recall F1 2718 2 - 0.000 0.000", text)
    sliced = ff.evaluate(actual=np.arange(6000) % 2, predicted=actual % 3 == 0, by=actual // 2).to_html()
    assert "The 400 worst of 1,500" in visible(sliced)
    assert max(len(page), len(sliced)) < 400_000


def test_notebooks_get_tables_without_scripts_or_markup_from_labels():
    given = {"actual": [HOSTILE, "$a$", "$a$"], "positive": HOSTILE}
    ev = ff.evaluate(**given, score=[0.9, 0.6, 0.1])
    comparison = ff.compare(**given, score=[[0.9, 0.6, 0.1], [0.1, 0.2, 0.3]])
    for result in (ev, ev.confusion, ev.choose_threshold(), comparison):
        fragment = result._repr_html_()
        assert "<table>" in fragment
        assert HOSTILE in visible(fragment)
        assert not re.search("<b>|</?script", fragment)
    assert "actual $a$ 1 TN 1 FP" in visible(ev.confusion._repr_html_())


def test_markers_in_different_units_share_no_axis_of_scores(few_stops):
    def text(factor):
        return visible(ff.compare(actual=Y, score={"a": SCORE, "b": factor * SCORE**2}).to_html())

    assert "Distribution of scores" in text(1)
    assert "Distribution of scores" not in text(500)
    assert "ROC curve" in text(500)


def test_scores_without_a_threshold_are_not_cut_unasked(few_stops):
    text = visible(ff.evaluate(actual=Y, score=9 * SCORE).to_html())
    assert "Accuracy - Precision -" in text
    assert "- TN - FP" in text


@pytest.mark.parametrize(
    "given",
    [
        {"score": SCORE},
        {"score": SCORE, "threshold": 0.33},
        {"score": SCORE, "lower_is_positive": True, "threshold": 0.4},
        {"score": 100 * SCORE - 30},
        {"score": 9 * SCORE - 4, "logits": True},
        {"score": 200 * SCORE - 90, "logits": True},
        {"score": np.where(SCORE > 0.9, np.inf, SCORE)},
        {"score": SCORE, "predicted": 1 - Y},
    ],
)
@pytest.mark.parametrize("bins", [True, 16])
def test_every_stop_of_binned_scores_has_the_counts_of_the_exact_ones(given, bins, few_stops):
    exact = ff.evaluate(actual=Y, **given)
    (slider,) = sliders(ff.evaluate(actual=Y, bins=bins, **given).to_html())
    assert len(slider["stops"]) > 8
    for stop in slider["stops"]:
        counts = exact.at(float(stop["threshold"])).confusion
        assert (stop["fp"], stop["fn"]) == (counts.fp, counts.fn)


@pytest.mark.parametrize("lower", [False, True])
def test_a_binned_stop_is_short_where_it_can_be_and_can_always_be_typed_back(lower, few_stops):
    def stops_of(score):
        given = {"actual": Y, "score": score, "lower_is_positive": lower}
        binned = ff.evaluate(**given, bins=True)
        stops = sliders(binned.to_html())[0]["stops"]
        for stop in stops:
            at = float(stop["threshold"])
            flagged = score <= at if lower else score >= at
            assert stop["fp"] == binned.at(at).confusion.fp == np.sum(flagged & (Y == 0))
            assert stop["fn"] == np.sum(~flagged & (Y == 1))
        return [stop["threshold"] for stop in stops]

    assert max(map(len, stops_of(np.round(SCORE, 2)))) <= 6
    # Neighbouring bins all hold rows here, so only their edges will do.
    assert max(map(len, stops_of(0.3 + 0.01 * np.random.default_rng(0).random(len(Y))))) > 6


def test_binned_scores_have_a_page_for_a_choice(few_stops):
    choice = ff.evaluate(actual=Y, score=SCORE, bins=True).choose_threshold(cost_fp=1, cost_fn=3)
    assert float(sliders(choice.to_html())[0]["home"]["threshold"]) == choice.threshold


BROKEN = {
    "actual": np.arange(200) % 2,
    "predicted": [np.arange(200) % 2, (np.arange(200) + (np.arange(200) < 71)) % 2],
}


@pytest.mark.parametrize(
    ("make", "given", "rows", "said"),
    [
        (ff.compare, BROKEN, 50, "50 of 71 rows, in the order of the data."),
        (ff.compare, BROKEN, 71, "All 71 rows, in the order of the data."),
        (
            ff.evaluate,
            {"actual": [1, 0, 1], "score": [0.4, 0.9, 0.1]},
            2,
            "2 of 3 rows, most confident first.",
        ),
        (ff.evaluate, {"actual": [1, 0], "predicted": [1, 1]}, 2, " 1 row. Methods"),
        (ff.evaluate, {"actual": [1, 0], "predicted": [1, 0]}, 2, "Mistakes There are none."),
        (
            ff.evaluate,
            {"actual": [{"a"}, {"a", "b"}], "predicted": [{"a", "b"}, {"c"}]},
            1,
            "1 of 2 rows, those with most wrong labels first.",
        ),
        (
            ff.evaluate,
            {"actual": [["B-X", "O", "B-Y", "B-X"]], "predicted": [["O"] * 4], "task": "spans"},
            2,
            "2 of 3 entities, in the order of the text.",
        ),
        (
            ff.evaluate,
            {"actual": np.array([[[0, 1], [2, 2]]]), "predicted": np.array([[[1, 0], [0, 0]]])},
            2,
            "2 of 3 lines, those with most elements first.",
        ),
    ],
)
def test_the_caption_of_raw_rows_gives_their_number_and_their_order(make, given, rows, said, few_stops):
    assert said in visible(make(**given).to_html(rows=rows))


def test_each_segment_counts_its_own_mistakes():
    place = np.arange(4000)
    wrong = np.where(place % 4 == 0, place % 3 == 0, place % 50 == 1)
    data = pl.DataFrame(
        {"y": place // 4 % 2, "p": (place // 4 + wrong) % 2, "shop": np.array([*"abcd"])[place % 4]}
    )
    text = visible(ff.diagnose(data, actual="y", predicted="p").to_html(rows=5))
    assert f"5 of {wrong[::4].sum()} rows" in text
