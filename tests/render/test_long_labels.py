"""Long labels can be told apart wherever they are shown, and their whole text can be found."""

import html
import itertools
import re

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text
from rich.cells import cell_len

import fourfold as ff
from fourfold.base.text import quote
from fourfold.render.labels import abridged, short
from fourfold.render.sections import Table
from fourfold.render.text import as_text


def alike(*middles, start="billing/invoices/international", end="corrections/second-level/manual-review"):
    return [f"{start}/{middle}/{end}" for middle in middles]


CLASSES = alike("refund", "credit", "dispute")
SLICES = alike("gold", "silver", start="customers/enterprise/north-america-and-the-caribbean/all-sizes")
MODELS = alike("lr-1e-4", "lr-3e-4", "lr-3e-5", start="runs/checkpoints/distilbert-base-uncased")
FAMILIES = {
    "paths": alike(*map("/".join, itertools.product(("refund", "credit"), ("eu", "us", "apac")))),
    "one letter": ["x" * k + "y" + "x" * (60 - k) for k in range(0, 61, 6)],
    "only the length": ["ab" * k for k in range(20, 40)],
    "only the order": list(map(" ".join, itertools.permutations(["cancellation", "replacement", "renewal"]))),
    "far apart": [f"{'a' * 30}{x}{'b' * 30}{y}{'c' * 30}{z}{'d' * 30}" for x, y, z in np.ndindex(2, 2, 2)],
    "wide letters": [f"請求書の訂正に関する{kind}の手続きを教えてください" for kind in ("返金", "入金")],
    "signs": ["-" * 50, "-" * 51, "." * 50, "/ " * 30 + "/"],
}


@pytest.mark.parametrize("width", [12, 24, 40])
@pytest.mark.parametrize("family", FAMILIES)
def test_short_forms_differ_fit_and_lead_back(family, width):
    labels = sorted(set(FAMILIES[family]))
    forms, key = abridged([short(label, width) for label in labels], room=0)
    assert len(set(forms)) == len(labels)
    assert max(map(cell_len, forms)) <= width
    assert [key.get(form, form) for form in forms] == labels


def test_a_short_form_keeps_the_word_that_differs():
    forms, _ = abridged(list(map(short, CLASSES)), room=0)
    assert all(word in form for word, form in zip(("refund", "credit", "dispute"), forms, strict=True))


def test_a_short_form_never_reads_like_a_label_that_is_whole():
    (lookalike,), _ = abridged([short(CLASSES[0])], room=0)
    forms, key = abridged([short(CLASSES[0]), short(lookalike)], room=0)
    assert forms[1] == lookalike != forms[0]
    assert key == {forms[0]: CLASSES[0]}


def test_a_table_with_room_shows_labels_whole_and_needs_no_key():
    labels = ["billing/invoices/refund/eu/corrections", "billing/invoices/credit/eu/corrections"]
    text = as_text([Table(["class", "rows"], [[short(label), "1"] for label in labels], "lr")])
    assert [line.split()[0] for line in text.splitlines()] == ["class", *labels]


def test_quoted_names_differ_however_long():
    for length in (40, 70, 5000):
        one, other = (quote("a" * length + middle + "z" * length) for middle in "12")
        assert one != other
        assert len(one) < 130


@pytest.fixture(scope="module")
def results():
    random = np.random.default_rng(0)
    actual, by, other = (random.choice(names, 1200) for names in (CLASSES, SLICES, CLASSES))
    right = [random.random(1200) < 0.95 - 0.3 * k * (by == SLICES[0]) for k in (1, 0, 2)]
    answers = {name: np.where(each, actual, other) for name, each in zip(MODELS, right, strict=True)}
    scores = {name: 0.4 * (each == CLASSES[0]) + 0.6 * random.random(1200) for name, each in answers.items()}
    table = {"actual": actual, "predicted": answers[MODELS[0]], "tier": by}
    return {
        "evaluation": ff.evaluate(table, by="tier", positive=CLASSES[0], reference=SLICES[1]),
        "classes": ff.evaluate(table),
        "gate": ff.compare(actual=actual, predicted=answers, by=by, guard="accuracy"),
        "scores": ff.compare(actual=actual == CLASSES[0], score=scores, fold=np.arange(1200) % 3),
        "diagnosis": ff.diagnose(table),
    }


SHOWN = {"evaluation": CLASSES + SLICES, "gate": CLASSES + SLICES + MODELS, "scores": MODELS}
FORMATS = {
    "text": str,
    "markdown": lambda result: result.to_markdown(),
    "notebook": lambda result: html.unescape(result._repr_html_()),
    "page": lambda result: html.unescape(result.to_html()),
}


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("kind", [*SHOWN, "diagnosis"])
def test_every_format_holds_each_label_whole_and_explains_each_short_form(results, kind, form):
    text = FORMATS[form](results[kind])
    assert not re.search(r"\ufffe|\\ufffe", text)
    assert all(label in text for label in SHOWN.get(kind, SLICES[:1] * (SLICES[0] in text) or SLICES[1:]))
    body, _, key = text.partition("Names in full")
    body = re.sub(r"(?s)<(script|style)>.*?</\1>", "", body)
    meanings = re.findall(r"([\w/.#-]*\.\.\.[\w/.#-]*)\"? =\s", key)
    assert len(meanings) == len(set(meanings))
    assert set(re.findall(r"[\w/.#-]*\w\.\.\.[\w/.#-]*", body)) <= {*re.findall(r"[\w/.#-]+", key)}


def texts_of(draw, ax=None):
    ax = draw(ax or Figure().add_subplot())
    return ax, re.sub(r"\n +", "", " ".join(text.get_text() for text in ax.findobj(Text)))


@pytest.mark.parametrize(
    ("kind", "chart", "labels"),
    [
        ("evaluation", "heatmap", CLASSES),
        ("classes", "bars", CLASSES),
        ("evaluation", "slices", SLICES),
        ("gate", "changes", SLICES + MODELS),
        ("gate", "differences", MODELS),
        ("gate", "ranking", MODELS),
        ("scores", "roc", MODELS),
    ],
)
def test_charts_name_each_label_differently_and_whole(results, kind, chart, labels):
    ax, text = texts_of(getattr(results[kind].plot, chart))
    assert "\\ufffe" not in text
    assert all(label in text for label in labels)
    for names in ([tick.get_text() for tick in ax.get_yticklabels()], ax.get_legend_handles_labels()[1]):
        assert len(set(names)) == len(names)


def test_bars_keep_every_model_whose_name_is_like_another():
    actual = [0, 1, 1, 0]
    ax, _ = texts_of(ff.compare(actual=actual, predicted=dict.fromkeys(MODELS, actual)).plot.bars)
    assert len(set(ax.get_legend_handles_labels()[1])) == len(ax.containers) == len(MODELS)


def test_results_drawn_on_the_same_axes_keep_their_names_apart():
    evaluation, ax = ff.evaluate([0, 1, 1, 0], [0.1, 0.9, 0.4, 0.6]), None
    for name in MODELS:
        ax, text = texts_of(lambda ax, name=name: evaluation.plot.roc(ax, name=name), ax)
    assert len({name for name in ax.get_legend_handles_labels()[1] if "AUC" in name}) == len(MODELS)
    assert all(name in text for name in MODELS)
