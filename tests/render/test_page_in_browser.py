"""The HTML report in headless Chromium and Firefox. Every test also fails on a console error or a request."""

import itertools
import re
from functools import cache

import numpy as np
import polars as pl
import pytest

import fourfold as ff
from fourfold.render.page.geometry import HEIGHT, WIDTH
from fourfold.render.page.markup import as_page
from fourfold.render.page.parts import Sortable
from fourfold.render.sections import Table
from tests.render import browsers
from tests.render.test_page_of_each_result import MAKERS
from tests.render.test_page_of_each_result import page as page_of

RANDOM = np.random.default_rng(4)
Y = RANDOM.random(500) < 0.3
SCORE = (0.25 * Y + 0.75 * RANDOM.random(500)).round(2)
COARSE = SCORE.round(1)
HOSTILE = "</script><b>x"
TILES = {"Accuracy": "accuracy", "Precision": "precision", "Recall": "recall", "F1": "f1", "MCC": "mcc"}
PHONE = 340
# An A4 sheet within the page's margins.
PAPER = 680
VISITS = itertools.count()


@pytest.fixture(scope="module", params=[browsers.chromium, browsers.firefox])
def tab(request, tmp_path_factory):
    with request.param(tmp_path_factory.mktemp("browser")) as started:
        yield started


@pytest.fixture
def opened(tab, tmp_path):
    def show(html, **device):
        path = tmp_path / f"{next(VISITS)}.html"
        path.write_text(html, "utf-8")
        tab.visit(path.as_uri())
        tab.emulate(**device)
        return tab

    yield show
    assert not tab.take_faults()


@pytest.fixture(scope="session")
def ev():
    return ff.evaluate(actual=Y, score=SCORE)


@pytest.fixture(scope="session")
def html(ev):
    return ev.to_html()


@cache
def two_models(classes):
    """One errs in the first classes and the other in the last, each once more than in the class before."""
    actual = np.repeat(np.arange(classes), classes)
    nth = np.tile(np.arange(classes), classes)
    wrong = {"old": nth < classes - 1 - 2 * actual, "new": nth < 2 * actual - classes}
    names = np.array([f"kind of thing {k:03}" for k in range(classes)])
    predicted = {name: names[np.where(errs, actual ^ 1, actual)] for name, errs in wrong.items()}
    return ff.compare(actual=names[actual], predicted=predicted, interval="none").to_html()


def threshold_of(page, model=0):
    return float(page.texts("[name=rule]")[model].split()[-1])


def cells(page, model=0):
    return list(map(int, page.texts(f'.panel[data-model="{model}"] .matrix tbody span')))


def counted(threshold, score=SCORE):
    return np.bincount(2 * Y + (score >= threshold), minlength=4).tolist()


def mark(page, chart, model=0):
    (place,) = page.each(f'.mark[data-chart="{chart}"][data-model="{model}"]', "e.getAttribute('transform')")
    x, y = map(float, re.findall(r"[\d.]+", place))
    return x / WIDTH, 1 - y / HEIGHT


def tiles(page):
    return {lines[0]: lines[1:] for lines in map(str.splitlines, page.texts(".tiles div"))}


def total(page):
    return float(page.text("[name=total]").replace(",", ""))


def sorted_by(page, column):
    page.click(f".sortable thead th:nth-child({column}) button")
    return page.texts(".sortable tbody th")


def test_the_slider_moves_matrix_metrics_classes_and_marks_to_pythons_figures(opened, ev, html):
    page = opened(html)
    assert threshold_of(page) == 0.5
    for stop in (3, 30, 71):
        page.fill("[type=range]", stop)
        at = ev.at(threshold := threshold_of(page))
        assert threshold == np.unique(SCORE)[stop]
        assert cells(page) == counted(threshold)
        shown = tiles(page)
        for title, name in (TILES | {"ROC AUC": "roc_auc"}).items():
            assert shown[title] == [f"{at[name]:.3f}", f"{at[name].low:.3f} to {at[name].high:.3f}"]
        row = page.texts(".sortable tbody tr:last-child td")
        assert row[1:4] == [f"{at[name]:.3f}" for name in ("precision", "recall", "f1")]
        assert mark(page, 0) == pytest.approx((at.fpr.value, at.recall.value), abs=1e-3)
        assert mark(page, 1) == pytest.approx((at.recall.value, at.precision.value), abs=1e-3)
        assert mark(page, 2)[0] == pytest.approx(threshold, abs=1e-3)


def test_the_keyboard_moves_and_resets_the_slider(opened, html):
    page = opened(html)
    page.press("Tab")
    page.press("ArrowRight")
    assert (threshold_of(page), cells(page)) == (0.51, counted(0.51))
    assert page.texts(".moved")
    page.press("Shift+Tab")
    page.press("Enter")
    assert (threshold_of(page), cells(page)) == (0.5, counted(0.5))
    assert not page.texts(".moved")


def test_the_slider_of_binned_scores_gives_the_counts_of_the_exact_ones(opened):
    page = opened(ff.evaluate(actual=Y, score=COARSE, bins=True).to_html())
    for stop in range(1, 10, 2):
        page.fill("[type=range]", stop)
        assert threshold_of(page) == pytest.approx(stop / 10, abs=0.011)
        assert cells(page) == counted(stop / 10, COARSE) == counted(threshold_of(page), COARSE)


def test_typed_costs_give_the_total_and_the_cheapest_threshold(opened, ev, html):
    page = opened(html)
    page.fill("[name=fn]", 7.5)
    page.click("[name=fn]")
    page.press("Enter")
    assert total(page) == counted(0.5)[1] + 7.5 * counted(0.5)[2]
    page.click("[name=cheapest]")
    assert total(page) == ev.choose_threshold(cost_fp=1, cost_fn=7.5).cost
    for unusable in (-1, ""):
        page.fill("[name=fp]", unusable)
        assert page.text("[name=total]") == "-"


@pytest.mark.parametrize("given", [(20, "loss"), ("fee", 3), ("fee", "loss")])
def test_each_cost_box_shows_its_number_or_its_column_and_charges_that(opened, given):
    columns = {"fee": np.arange(500.0) % 7, "loss": np.arange(500.0)}
    ev = ff.evaluate(pl.DataFrame({"y": Y, "p": COARSE, **columns}), actual="y", score="p")
    page = opened(ev.choose_threshold(cost_fp=given[0], cost_fn=given[1]).to_html())
    page.fill("[type=range]", 5)

    def check(fp, fn):
        names = [f'its "{each}"' for each in (fp, fn) if each in columns]
        numbers = ["" if each in columns else str(each) for each in (fp, fn)]
        assert (page.texts(".costs .column"), page.each(".costs input", "e.value")) == (names, numbers)
        flagged = COARSE >= 0.5
        assert (
            total(page) == (columns.get(fp, fp) * (flagged & ~Y) + columns.get(fn, fn) * (~flagged & Y)).sum()
        )

    check(*given)
    page.fill("[name=fp]", 2)
    check(2, given[1])
    page.fill("[name=fp]", "" if given[0] in columns else given[0])
    check(*given)


@pytest.mark.parametrize("models", [1, 2])
def test_without_a_threshold_only_figures_show_until_the_slider_moves(opened, models):
    score = 10 * COARSE
    both = {"a": score, "b": score**2}
    page = opened(
        (ff.compare(actual=Y, score=both) if models > 1 else ff.evaluate(actual=Y, score=score)).to_html()
    )
    before = page.texts(".tiles .value")
    assert len(before) >= 2 * models
    assert all(float(value) > 0 for value in before)
    assert not page.texts(".panel table")
    page.fill('[data-model="0"] [type=range]', 4)
    _, _, fn, tp = counted(4, score)
    assert (cells(page), tiles(page)["Recall"][0]) == (counted(4, score), f"{tp / (tp + fn):.3f}")
    page.click('[data-model="0"] [name=back]')
    assert page.texts(".tiles .value") == before


def test_each_compared_model_has_its_own_slider(opened):
    other = 1 - COARSE
    page = opened(ff.compare(actual=Y, score={"a": COARSE, "b": other}).to_html())
    before = mark(page, 0, model=0)
    page.fill('[data-model="1"] [type=range]', 2)
    tn, fp, fn, tp = counted(threshold_of(page, 1), other)
    assert cells(page, 1) == [tn, fp, fn, tp]
    assert mark(page, 0, model=1) == pytest.approx((fp / (fp + tn), tp / (tp + fn)), abs=1e-3)
    assert (threshold_of(page), mark(page, 0, model=0)) == (0.5, before)


def test_a_model_taken_out_of_a_comparison_moves_its_marks(opened):
    page = opened(ff.compare(actual=Y, score=[1 - SCORE, COARSE]).reports[1].to_html())
    page.fill("[type=range]", 2)
    tn, fp, fn, tp = counted(threshold_of(page), COARSE)
    assert mark(page, 0) == pytest.approx((fp / (fp + tn), tp / (tp + fn)), abs=1e-3)


def test_labels_columns_and_file_names_stay_text(opened, tmp_path):
    labels = np.where(Y, HOSTILE, '"><img src=x>')
    pl.DataFrame({"<b>y": labels, "<!--": COARSE, "{{7*7}}": labels}).write_csv(tmp_path / "<b>.csv")
    ev = ff.evaluate(tmp_path / "<b>.csv", actual="<b>y", score="<!--", positive=HOSTILE, by="{{7*7}}")
    page = opened(ev.to_html(rows=3))
    page.fill("[type=range]", 2)
    assert cells(page) == counted(threshold_of(page), COARSE)
    assert page.texts(".matrix tbody th") == ['"><img src=x>', HOSTILE]
    assert not page.each("b, img", "e.tagName")
    assert page.run("() => document.title").endswith("<b>.csv")


def test_classes_sort_by_number_with_undefined_ones_last(opened):
    actual = ["a"] * 1200 + ["b"] * 90 + ["c"] * 300
    page = opened(ff.evaluate(actual=actual, predicted=["a"] * 1290 + ["c"] * 300).to_html())
    assert ["".join(sorted_by(page, column)) for column in (2, 2, 3, 3)] == ["bca", "acb", "acb", "cab"]


def test_numbers_sort_as_numbers_wherever_they_stand_in_a_cell(opened):
    ascending = [
        ["-inf", "-10", "-2.5", "-2.25", "1e-05", "0.25", "0.5", "1,200"],
        ["-1.5 *", "-1", "0.125 ?", "0.25", ".5 *", "9", "10", "(missing)"],
        [
            "-0.300 to -0.100",
            "-0.020 to +0.5",
            "0.0040 to 0.5",
            "0.100 to 0.2",
            "0.100 to 0.31",
            "+1 to +2",
            "3",
            "20",
        ],
        [
            "under -5",
            "-5 to under 0.25",
            "0.25 to under 0.5",
            "0.5 to under 9",
            "9 to under 10",
            "10 and over",
            "a",
            "b",
        ],
        [
            "2025-12-31",
            "2026-01-02",
            "2026-01-10",
            "2026-02-01",
            "2026-10-01",
            "2026-W02",
            "2026-W10",
            "2027",
        ],
        ["dose -2", "dose -1", "dose 0.25", "dose 0.5", "run-2", "run-10", "v1.9.2", "v1.10.2"],
        ["<0.001", "0.001", "0.010", "1.000", "9007199254740992", "9007199254740993", "1e+20", "inf"],
    ]
    ranks = [5, 2, 7, 0, 3, 6, 1, 4]
    rows = [[str(rank), *(column[rank] for column in ascending)] for rank in ranks]
    rows.insert(3, ["none", "-", "", "undefined: no rows", "", "", "", "NaN"])
    page = opened(as_page("Sorting", None, [Sortable(Table(list("abcdefgh"), rows, "lllllllr"))]))
    for column in range(2, 9):
        assert sorted_by(page, column) == [*"01234567", "none"], column
        assert sorted_by(page, column) == [*"76543210", "none"], column


def test_compared_matrices_and_the_class_table_show_all_of_forty_classes(opened):
    page, names = opened(two_models(40)), [f"kind of thing {k:03}" for k in range(40)]
    assert page.texts(".matrix tbody th") == 2 * names
    assert sorted(page.texts(".sortable tbody th")) == names
    assert not page.texts(".omission")


def test_matrices_of_more_classes_show_the_same_ones_and_say_so(opened):
    page, names = opened(two_models(60)), [f"kind of thing {k:03}" for k in range(60)]
    # The classes in the middle have the fewest mistakes.
    assert page.texts(".matrix tbody th") == 2 * [*names[:26], *names[36:]]
    said = "Of 60 classes, these are the 50 with most mistakes in the models together"
    assert [text.startswith(said) for text in page.texts(".omission")] == [True, True]
    assert sorted(page.texts(".sortable tbody th")) == names


def test_wide_tables_fit_the_paper_and_do_not_overlap(opened):
    wide = {f"measurement_{k}": 1000 * RANDOM.random(500) for k in range(9)} | {"text": ["x" * 150] * 500}
    with_rows = ff.evaluate(pl.DataFrame({"y": Y, "p": COARSE, **wide}), actual="y", score="p").to_html(
        rows=3
    )
    names = np.array([f"billing/invoices/{kind}/europe/corrections" for kind in "abcdef"])
    long_names = ff.compare(actual=names, predicted=[names, names[::-1]], interval="none").to_html()
    for html in (two_models(40), two_models(60), with_rows, long_names):
        page = opened(html, width=PAPER, media="print")
        boxes = page.each("table", "e.getBoundingClientRect().toJSON()")
        assert max(box["right"] for box in boxes) <= PAPER
        for a, b in itertools.combinations(boxes, 2):
            assert a["right"] <= b["left"] or a["bottom"] <= b["top"]


def test_the_keyboard_reaches_and_scrolls_just_the_tables_that_scroll(opened):
    page = opened(two_models(40), width=PHONE)
    scrolls = page.each(".scroll", "e.scrollWidth > e.clientWidth || e.scrollHeight > e.clientHeight")
    assert page.each(".scroll", "e.getAttribute('tabindex') === '0'") == scrolls
    assert all(page.each(".scroll", "e.ariaLabel"))
    for _ in scrolls:
        page.press("Tab")
        if page.each(":focus > .matrix", "1"):
            break
    page.press("ArrowRight")
    assert page.run(
        """() => new Promise(function look(done) {
          const frame = document.querySelector(":focus:has(> .matrix)");
          !frame || frame.scrollLeft ? done(frame?.scrollLeft) : setTimeout(look, 5, done);
        })"""
    )
    page.emulate(width=1280)
    assert not all(page.each(".scroll", "e.hasAttribute('tabindex')"))


def luminance(colour):
    """By the formula of WCAG 2."""
    channels = np.asarray(colour) / 255
    linear = np.where(channels <= 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4)
    return linear @ [0.2126, 0.7152, 0.0722]


def seen(layers):
    """The luminance of CSS colours that lie on one another, the lowest last."""
    colour = np.zeros(3)
    for layer in reversed(layers):
        *channels, opacity = [*map(float, re.findall(r"[\d.]+", layer)), 1][:4]
        colour += opacity * (channels - colour)
    return luminance(colour)


def least_contrast(page, selector, paint):
    found = page.run(
        """([selector, paint]) => {
          const under = (e) => (e ? [getComputedStyle(e).backgroundColor, ...under(e.parentElement)] : []);
          const all = [...document.querySelectorAll(selector)];
          const stacks = all.map(e => [getComputedStyle(e)[paint], ...under(e)]);
          return [...new Set(stacks.map(stack => stack.join(";")))];
        }""",
        [selector, paint],
    )
    pairs = [sorted([seen(stack), seen(stack[1:])]) for stack in (each.split(";") for each in found)]
    return min((light + 0.05) / (dark + 0.05) for dark, light in pairs)


@pytest.mark.parametrize("dark", [False, True])
def test_all_text_and_lines_stand_out_in_either_theme(opened, dark):
    rules = ["recall>=0.999", "recall>=0.01"]
    verdicts = ff.evaluate(actual=Y[:40], score=COARSE[:40], by=np.arange(40) % 2, require=rules).to_html()
    for html in (two_models(40), verdicts):
        page = opened(html, dark=dark)
        assert (seen(page.each("html", "getComputedStyle(e).backgroundColor")) < 0.05) == dark
        assert least_contrast(page, "main :not(svg *, :empty, :disabled)", "color") >= 4.5
    assert least_contrast(page, "svg text", "fill") >= 4.5
    assert least_contrast(page, "svg path[stroke]", "stroke") >= 3
    page.emulate(dark=dark, media="print")
    assert seen(page.each("html", "getComputedStyle(e).backgroundColor")) == pytest.approx(1)


def test_a_fault_in_the_page_is_noticed(opened):
    page = opened("<!doctype html><title>Broken</title><script>missing()</script>")
    assert "missing" in str(page.take_faults())


def test_the_page_fits_a_phone_and_prints_without_controls(opened, html):
    page = opened(html, width=PHONE)
    assert page.run("() => document.documentElement.scrollWidth") <= PHONE
    page.each(".charts", "e.scrollIntoView()")
    (top,) = page.each("[type=range]", "e.getBoundingClientRect().top")
    assert 0 <= top < 100
    page.emulate(media="print")
    assert not page.texts("[type=range]")
    assert page.texts("[name=rule]")


def test_in_print_each_matrix_of_a_comparison_carries_its_models_name(opened):
    page = opened(two_models(40))
    assert not page.texts(".matrix caption")
    page.emulate(width=PAPER, media="print")
    assert page.texts(".matrix caption") == ["Confusion matrix of old", "Confusion matrix of new"]
    assert page.each(".matrix", "getComputedStyle(e).breakInside") == ["avoid"] * 2


def test_the_caption_counts_the_rows_that_are_shown_and_those_that_are_not(opened):
    page = opened(ff.compare(actual=Y, predicted=[Y, Y ^ (np.arange(500) < 71)]).to_html(rows=50))
    assert len(page.texts(".long tbody tr")) == 50
    assert page.text(".long + .remark").startswith("50 of 71 rows, in the order of the data.")


@pytest.mark.parametrize("kind", MAKERS)
def test_each_kind_of_result_fits_a_phone_and_the_paper(opened, kind):
    page = opened(page_of(kind), width=PHONE)
    assert page.run("() => document.documentElement.scrollWidth") <= PHONE
    page.emulate(width=PAPER, media="print")
    assert page.run("() => document.documentElement.scrollWidth") <= PAPER
