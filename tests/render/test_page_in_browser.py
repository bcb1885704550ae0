"""The HTML report in headless Chromium. Every test also fails on a console error or a request."""

import re
import shutil

import numpy as np
import polars as pl
import pytest

import fourfold as ff
from fourfold.render.page.geometry import HEIGHT, WIDTH

RANDOM = np.random.default_rng(4)
Y = RANDOM.random(500) < 0.3
SCORE = (0.25 * Y + 0.75 * RANDOM.random(500)).round(2)
HOSTILE = "</script><b>x"
TILES = {"Accuracy": "accuracy", "Precision": "precision", "Recall": "recall", "F1": "f1", "MCC": "mcc"}


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.fixture
def opened(browser, tmp_path):
    page, path, faults = browser.new_page(), tmp_path / "report.html", []
    page.set_default_timeout(10_000)
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", faults.append)
    page.on("request", lambda request: request.url == path.as_uri() or faults.append(request.url))

    def show(html):
        path.write_text(html, "utf-8")
        page.goto(path.as_uri())
        return page

    yield show
    page.close()
    assert not faults


@pytest.fixture(scope="module")
def ev():
    return ff.evaluate(actual=Y, score=SCORE)


@pytest.fixture(scope="module")
def html(ev):
    return ev.to_html()


def threshold_of(panel):
    return float(panel.locator("[name=rule]").text_content().split()[-1])


def cells(panel):
    return list(map(int, panel.locator(".matrix tbody span").all_text_contents()))


def counted(threshold, score=SCORE):
    return np.bincount(2 * Y + (score >= threshold), minlength=4).tolist()


def mark(page, chart, model=0):
    place = page.locator(f'.mark[data-chart="{chart}"][data-model="{model}"]').get_attribute("transform")
    x, y = map(float, re.findall(r"[\d.]+", place))
    return x / WIDTH, 1 - y / HEIGHT


def test_the_slider_moves_matrix_metrics_classes_and_marks_to_pythons_figures(opened, ev, html):
    page = opened(html)
    assert threshold_of(page) == 0.5
    for stop in (3, 30, 71):
        page.locator("[type=range]").fill(str(stop))
        at = ev.at(threshold := threshold_of(page))
        assert threshold == np.unique(SCORE)[stop]
        assert cells(page) == counted(threshold)
        shown = {
            lines[0]: lines[1:] for lines in map(str.splitlines, page.locator(".tiles div").all_inner_texts())
        }
        for title, name in (TILES | {"ROC AUC": "roc_auc"}).items():
            assert shown[title] == [f"{at[name]:.3f}", f"{at[name].low:.3f} to {at[name].high:.3f}"]
        row = page.locator(".sortable tbody tr").last.locator("td").all_text_contents()
        assert row[1:4] == [f"{at[name]:.3f}" for name in ("precision", "recall", "f1")]
        assert mark(page, 0) == pytest.approx((at.fpr.value, at.recall.value), abs=1e-3)
        assert mark(page, 1) == pytest.approx((at.recall.value, at.precision.value), abs=1e-3)
        assert mark(page, 2)[0] == pytest.approx(threshold, abs=1e-3)


def test_the_keyboard_moves_and_resets_the_slider(opened, html):
    page = opened(html)
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowRight")
    assert (threshold_of(page), cells(page)) == (0.51, counted(0.51))
    assert page.locator(".moved").is_visible()
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Enter")
    assert (threshold_of(page), cells(page)) == (0.5, counted(0.5))
    assert not page.locator(".moved").is_visible()


def test_typed_costs_give_the_total_and_the_cheapest_threshold(opened, ev, html):
    page = opened(html)
    page.get_by_label("A false negative costs").fill("7.5")
    page.keyboard.press("Enter")
    total = page.locator("[name=total]")
    assert float(total.text_content()) == counted(0.5)[1] + 7.5 * counted(0.5)[2]
    page.get_by_text("Go to the cheapest").click()
    assert float(total.text_content()) == ev.choose_threshold(cost_fp=1, cost_fn=7.5).cost
    page.get_by_label("A false positive costs").fill("-1")
    assert total.text_content() == "-"


def test_each_compared_model_has_its_own_slider(opened):
    other = 1 - SCORE.round(1)
    page = opened(ff.compare(actual=Y, score={"a": SCORE.round(1), "b": other}).to_html())
    first, second = page.locator(".panel").all()
    before = mark(page, 0, model=0)
    second.locator("[type=range]").fill("2")
    tn, fp, fn, tp = counted(threshold_of(second), other)
    assert cells(second) == [tn, fp, fn, tp]
    assert mark(page, 0, model=1) == pytest.approx((fp / (fp + tn), tp / (tp + fn)), abs=1e-3)
    assert (threshold_of(first), mark(page, 0, model=0)) == (0.5, before)


def test_a_model_taken_out_of_a_comparison_moves_its_marks(opened):
    page = opened(ff.compare(actual=Y, score=[1 - SCORE, SCORE.round(1)]).reports[1].to_html())
    page.locator("[type=range]").fill("2")
    tn, fp, fn, tp = counted(threshold_of(page), SCORE.round(1))
    assert mark(page, 0) == pytest.approx((fp / (fp + tn), tp / (tp + fn)), abs=1e-3)


def test_labels_columns_and_file_names_stay_text(opened, tmp_path):
    labels = np.where(Y, HOSTILE, '"><img src=x>')
    pl.DataFrame({"<b>y": labels, "<!--": SCORE.round(1), "{{7*7}}": labels}).write_csv(tmp_path / "<b>.csv")
    ev = ff.evaluate(tmp_path / "<b>.csv", actual="<b>y", score="<!--", positive=HOSTILE, by="{{7*7}}")
    page = opened(ev.to_html(rows=3))
    page.locator("[type=range]").fill("2")
    assert cells(page) == counted(threshold_of(page), SCORE.round(1))
    assert page.locator(".matrix tbody th").all_text_contents() == ['"><img src=x>', HOSTILE]
    assert page.locator("b, img").count() == 0
    assert page.title().endswith("<b>.csv")


def test_classes_sort_by_number_with_undefined_ones_last(opened):
    actual = ["a"] * 1200 + ["b"] * 90 + ["c"] * 300
    page = opened(ff.evaluate(actual=actual, predicted=["a"] * 1290 + ["c"] * 300).to_html())
    orders = []
    for column in ("support", "support", "precision", "precision"):
        page.get_by_role("button", name=column).click()
        orders.append("".join(page.locator(".sortable tbody th").all_text_contents()))
    assert orders == ["bca", "acb", "acb", "cab"]


def test_the_page_fits_a_phone_and_prints_without_controls(opened, html):
    page = opened(html)
    page.set_viewport_size({"width": 340, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 340
    page.locator(".charts").scroll_into_view_if_needed()
    assert 0 <= page.locator("[type=range]").bounding_box()["y"] < 100
    page.emulate_media(media="print")
    assert not page.locator("[type=range]").is_visible()
    assert page.locator("[name=rule]").is_visible()
