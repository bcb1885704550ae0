"""Each kind of result has a page and a notebook view, and they say what the result itself does."""

import html
import re
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import fourfold as ff
from fourfold.render.numbers import figure
from tests.render.test_page import few_stops, sliders, visible  # noqa: F401

pytestmark = pytest.mark.usefixtures("few_stops")

EXAMPLES = Path(__file__).parents[2] / "examples"
RANDOM = np.random.default_rng(8)
MASKS = RANDOM.integers(0, 45, (6, 16, 16))
GUESSES = np.where(RANDOM.random(MASKS.shape) < 0.2, RANDOM.integers(0, 45, MASKS.shape), MASKS)
FOREGROUND = MASKS < 12
CHANCES = (0.3 * FOREGROUND + 0.7 * RANDOM.random(MASKS.shape)).round(2)


def labelled_sample():
    data = pl.DataFrame({"score": CHANCES.ravel(), "actual": FOREGROUND.ravel()})
    drawn = ff.sample(data.drop("actual"), size=200)
    return ff.evaluate(drawn.with_columns(actual=data["actual"].gather(drawn["row_index"])))


MAKERS = {
    "masks": lambda: ff.evaluate(actual=MASKS, predicted=GUESSES),
    "scored masks": lambda: ff.evaluate(actual=FOREGROUND, score=CHANCES),
    "entities": lambda: ff.evaluate(EXAMPLES / "tagger_v1.conll"),
    "sample": labelled_sample,
    "proxy": lambda: ff.evaluate(EXAMPLES / "comments.csv", actual="toxic", proxy="judge"),
    "plan": lambda: ff.rows_needed("recall", expected=0.9, margin=0.03, prevalence=0.1),
    "leaderboard": lambda: ff.compare(
        pl.read_csv(EXAMPLES / "candidates.csv").head(300), score=["current", "linear", "forest"]
    ),
    "segments": lambda: ff.diagnose(EXAMPLES / "claims.csv", features=["age", "country"]),
    "trend": lambda: ff.evaluate(EXAMPLES / "claims.csv", metric="recall", by="day:month"),
}


@cache
def result(kind):
    return MAKERS[kind]()


@cache
def page(kind):
    return result(kind).to_html()


def figures_in(text):
    return set(re.findall(r"\b\d\.\d{3,}", text))


def rows_of(markup):
    rows = re.findall(r"<tr>(.*?)</tr>", markup)
    return [[visible(cell) for cell in re.findall(r"<t[hd][^>]*>(.*?)</t[hd]>", row)] for row in rows]


@pytest.mark.parametrize("kind", MAKERS)
def test_the_page_and_the_notebook_have_every_printed_figure(kind):
    printed = figures_in(result(kind).to_markdown())
    assert printed
    assert printed <= figures_in(visible(result(kind)._repr_html_()))
    assert printed <= figures_in(visible(page(kind)))


@pytest.mark.parametrize("kind", ["scored masks", "sample", "proxy"])
def test_the_slider_moves_every_tile_to_what_a_page_at_that_threshold_opens_with(kind):
    titles = re.findall(r'<dt>([^<]*)</dt><dd class="value" data-live', page(kind))
    for stop in sliders(page(kind))[0]["stops"][3::5]:
        printed = result(kind).at(float(stop["threshold"]))._repr_html_()
        expected = {row[0]: row[1:] for row in reversed(rows_of(printed))}
        for place, title in enumerate(titles):
            assert stop["texts"][2 * place : 2 * place + 2] == expected[html.unescape(title)], title


def test_many_classes_of_masks_have_dice_and_iou_under_those_headings():
    header, *rows = rows_of(page("masks").partition("By class")[2])
    assert header[4:6] == ["Dice", "IoU"]
    for label, _, _, _, dice, iou, _ in rows[:45]:
        actual, guessed = int(label) == MASKS, int(label) == GUESSES
        both = (actual & guessed).sum()
        assert dice == figure(2 * both / (actual.sum() + guessed.sum()))
        assert iou == figure(both / (actual | guessed).sum())


def test_a_wrong_entity_is_listed_before_its_sentence():
    data = pl.DataFrame({"tokens": [["in", "New", "York"]], "y": [["O", "B-X", "I-X"]], "p": [["O"] * 3]})
    listed = rows_of(ff.evaluate(data, actual="y", predicted="p", task="spans").to_html(rows=1))[-1]
    assert listed == ["0", "missed", "X", "", "New York", "1", "3", "in New York", "O B-X I-X", "O O O"]


def test_a_trend_shows_its_sentence_in_a_notebook():
    trend = result("trend").trend()
    assert visible(trend._repr_html_()) == trend.sentence
