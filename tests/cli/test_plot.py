"""`fourfold plot`, and the HTML output of the other commands."""

import re

import pytest

ROWS = "y,old,new,said,team\n" + "".join(
    f"{k % 2},{k * 7 % 20 / 20},{(k % 2 + k / 20) / 2},{k % 3 % 2},{'ab'[k < 10]}\n" for k in range(20)
)


@pytest.fixture
def plot(fourfold, write, tmp_path):
    """The outcome, and the texts in the picture."""

    def run(*arguments, data=ROWS):
        picture = tmp_path / "chart.svg"
        outcome = fourfold("plot", write(data), "--actual", "y", *arguments, "--output", picture)
        return outcome, re.findall(r"<!-- (.*?) -->", picture.read_text("utf-8")) if picture.exists() else []

    return run


@pytest.mark.parametrize(("suffix", "start"), [("png", b"\x89PNG"), ("PDF", b"%PDF"), ("svg", b"<?xml")])
def test_the_suffix_picks_the_format(fourfold, write, tmp_path, suffix, start):
    picture = tmp_path / f"chart.{suffix}"
    assert fourfold("plot", write("actual,predicted\n1,1\n0,1\n"), "-o", picture).status == 0
    assert picture.read_bytes().startswith(start)


def test_scores_that_are_not_named_after_classes_are_models(plot):
    texts = plot("--score", "old", "--score", "new", "--kind", "roc")[1]
    assert [text[:14] for text in texts if "AUC" in text] == ["old: AUC 0.550", "new: AUC 1.000"]


def test_scores_named_after_classes_are_one_model_unless_compared(plot):
    data = "y,a,b,c\na,.8,.1,.1\nb,.1,.8,.1\nc,.1,.1,.8\n"
    scores = ("--score", "a", "--score", "b", "--score", "c", "--kind", "roc")
    assert "ROC curve, each class against the rest" in plot(*scores, data=data)[1]
    assert "ROC curve, b against the rest" in plot(*scores, "--label", "b", data=data)[1]
    assert plot(*scores, "--compare", data=data)[0].status == 2


def test_two_columns_of_predicted_labels_are_models(plot):
    _, texts = plot(
        "--predicted", "v1", "--predicted", "v2", "--kind", "bars", data="y,v1,v2\n1,1,0\n0,1,0\n"
    )
    assert {"v1", "v2"} <= set(texts)


def test_choice_flags_mark_the_threshold_and_draw_the_cost(plot):
    outcome, texts = plot("--score", "new", "--kind", "threshold", "--cost-fp", "1", "--cost-fn", "5")
    assert outcome.status == 0
    assert {"Chosen 0.525", "Total cost"} <= set(texts)


def test_a_rule_that_no_threshold_meets_still_draws_but_fails(plot):
    rules = ("--require", "precision>=0.99", "--require", "recall>=0.99")
    outcome, texts = plot("--score", "old", "--kind", "threshold", *rules)
    assert outcome.status == 1
    assert "FAILED" in outcome.err
    assert any(text.startswith("Rules not met") for text in texts)


def test_notes_and_missing_letters_go_to_stderr_once(plot):
    outcome, _ = plot("--predicted", "p", "--missing", "drop", data="y,p\n𓀀,𓀀\n𓀁,𓀀\n𓀁,\n")
    assert outcome.out == ""
    assert "Left out 1 row" in outcome.err
    assert outcome.err.count("No installed font") == 1


@pytest.mark.parametrize(
    ("arguments", "mend"),
    [
        (("--score", "new", "--kind", "pie"), "heatmap"),
        (("--score", "new", "--chart-bins", "5"), "calibration"),
        (("--score", "new", "--kind", "scores", "--chart-bins", "0"), "from 1 to"),
        (("--predicted", "said", "--kind", "roc"), "--score"),
        (("--score", "old", "--score", "new"), "one model"),
        (("--score", "old", "--score", "new", "--kind", "threshold", "--maximize", "f2"), "--maximize"),
    ],
)
def test_bad_usage_names_the_mend_and_writes_nothing(plot, arguments, mend):
    outcome, texts = plot(*arguments)
    assert (outcome.status, texts) == (2, [])
    assert mend in outcome.err


@pytest.mark.parametrize("output", [(), ("-o", "chart.bmp")])
def test_the_picture_needs_a_name_with_a_known_suffix(fourfold, write, output):
    outcome = fourfold("plot", write(ROWS), *output)
    assert outcome.status == 2
    assert ".png" in outcome.err


@pytest.mark.parametrize(
    ("arguments", "title"),
    [
        (("report", "--score", "new", "--explain"), "TP / (TP + FN)"),
        (("threshold", "--score", "new"), "Threshold 0.525 gives"),
        (("compare", "--score", "old", "--score", "new"), "new minus old"),
    ],
)
def test_commands_write_a_page(fourfold, write, tmp_path, arguments, title):
    page = tmp_path / "page.html"
    assert fourfold(*arguments, write(ROWS), "--actual", "y", "-o", page).status == 0
    assert title in page.read_text("utf-8")
    assert "team" not in page.read_text("utf-8")


def test_html_rows_is_the_only_way_for_rows_into_a_page(fourfold, write):
    command = ("report", write(ROWS), "--actual", "y", "--predicted", "said", "--html-rows", "2")
    assert "2 of 9 rows, in the order of the data" in fourfold(*command, "--format", "html").out
    assert "--errors" in fourfold(*command).err


def test_bins_bound_the_memory_of_a_chart_too(plot):
    outcome, texts = plot("--score", "new", "--kind", "roc", "--bins")
    assert "rounded into 20 bins" in outcome.err
    assert any("AUC 1.000" in text for text in texts)
