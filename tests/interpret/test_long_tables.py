"""Long tables: a column of models, ids of several columns, and right-or-wrong flags."""

import numpy as np
import polars as pl
import pytest

import fourfold as ff
from tests.helpers import close, codes, noisy_copy, note

ROWS = 120


@pytest.fixture
def wide():
    actual = np.arange(ROWS) % 3
    answers = {"old": noisy_copy(actual, 3, 0.4, 1), "new": noisy_copy(actual, 3, 0.2, 2)}
    keys = {"part": np.arange(ROWS) // 40, "item": np.arange(ROWS) % 40, "site": np.arange(ROWS) % 7}
    return pl.DataFrame(keys | {"actual": actual} | answers)


@pytest.fixture
def long(wide):
    first, second = (
        wide.drop("old", "new").with_columns(model=pl.lit(name), predicted=wide[name])
        for name in ("old", "new")
    )
    return pl.concat([first, second.sample(fraction=1, shuffle=True, seed=0)])


BY_MODEL = {"model": "model", "id": ["part", "item"]}


def figures(comparison):
    found = [
        (each.value, each.low, each.high, each.p)
        for each in (comparison["accuracy"], comparison["recall[1]"])
    ]
    return comparison.models, comparison.fixed, comparison.broken, np.round(found, 10).tolist()


@pytest.mark.parametrize("more", [{}, {"cluster": "site"}, {"weight": "site"}, {"by": "site"}], ids=str)
@pytest.mark.parametrize("route", ["frame", "pandas", "csv", "parquet", "tally", "two tallies"])
def test_a_long_table_gives_what_the_wide_one_does(wide, long, tmp_path, route, more):
    data, options = long.to_pandas() if route == "pandas" else long, BY_MODEL | more
    if route in ("csv", "parquet"):
        getattr(long, f"write_{route}")(data := tmp_path / f"long.{route}")
    elif "tall" in route:
        parts = [long] if route == "tally" else [long[:100], long[100:]]
        sum(ff.count(part, **options) for part in parts).save(data := tmp_path / "long.tally")
        options = {}
    found = ff.compare(data, **options)
    assert figures(found) == figures(ff.compare(wide, predicted=["old", "new"], **more))
    assert found.to_dict()["reports"][1]["rows"] == {"read": ROWS, "used": ROWS}


def test_a_lazy_frame_and_plain_arrays_are_lined_up_too(wide, long):
    expected = figures(ff.compare(wide, predicted=["old", "new"]))
    arrays = {name: long[name].to_list() for name in ("actual", "predicted", "model")}
    assert figures(ff.compare(**arrays, id=(long["part"] * 100 + long["item"]).to_numpy())) == expected
    lazy = ff.compare(long.lazy(), **BY_MODEL)
    assert abs(lazy["accuracy"].value) == close(expected[3][0][0], 1e-9)
    assert lazy.models == ["old", "new"] or "models-by-name" in codes(lazy)


def test_the_broken_rows_are_those_of_the_second_model(wide, long):
    broken = ff.compare(long, **BY_MODEL).errors()
    expected = wide.filter(pl.col("old") == pl.col("actual"), pl.col("new") != pl.col("actual"))
    assert sorted(broken.select("part", "item").rows()) == expected.select("part", "item").rows()
    assert set(broken["model"]) == {"new"}


def test_each_model_of_a_long_table_may_have_its_own_threshold():
    rows = {"actual": [0, 1, 0, 1], "score": [0.2, 0.35, 0.6, 0.8], "model": list("aabb"), "id": [1, 2, 1, 2]}
    found = ff.compare(**rows, threshold={"b": 0.7, "a": 0.3})
    assert [(each.threshold, each.accuracy.value) for each in found.reports] == [(0.3, 1), (0.7, 1)]


def test_an_id_that_one_model_lacks_is_refused_or_left_out_for_all(long):
    with pytest.raises(ff.InputError, match=r'Model "old" lacks .* 1 id \("0, 0"\).*missing="drop"'):
        ff.compare(long[1:], **BY_MODEL)
    found = ff.compare(long[1:], **BY_MODEL, missing="drop")
    assert [each["rows"] for each in found.to_dict()["reports"]] == [
        {"read": ROWS - 1, "used": ROWS - 1},
        {"read": ROWS, "used": ROWS - 1},
    ]
    assert "1 row of 1 id" in note(found, "unmatched-ids") and '"old" lacks' in note(found, "unmatched-ids")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "model"}, "Name the column that says which row"),
        ({"model": "model", "id": "item"}, "has the same id"),
        ({"model": ["model", "site"], "id": "item"}, "takes one column"),
        (BY_MODEL | {"by": "predicted", "predicted": "predicted"}, 'disagree on column "predicted"'),
        (BY_MODEL | {"actual": "predicted", "predicted": "actual"}, "disagree on the truth"),
    ],
)
def test_rows_that_cannot_be_matched_are_refused(long, options, message):
    with pytest.raises(ff.InputError, match=message):
        ff.compare(long, **options)


def test_the_number_of_models_must_suit_the_call(long):
    with pytest.raises(ff.InputError, match="holds 2 models"):
        ff.evaluate(long, **BY_MODEL)
    with pytest.raises(ff.InputError, match='names only "old"'):
        ff.compare(long[:ROWS], **BY_MODEL)
    with pytest.raises(ff.InputError, match="cluster="):
        ff.evaluate(long[:ROWS], id="item")


def test_files_are_joined_on_several_columns(wide, long, tmp_path, fourfold):
    expected = figures(ff.compare(wide, predicted=["old", "new"]))
    truth, both, old, new = (tmp_path / name for name in ("truth.csv", "long.csv", "old", "new"))
    wide.select("item", "part", "actual").reverse().write_csv(truth)
    for path, rows in ((both, long), (old, long[:ROWS]), (new, long[ROWS:])):
        rows.drop("actual").write_csv(path)
    assert figures(ff.compare([old, new], truth=truth, id=["part", "item"])) == expected
    assert figures(ff.compare(both, truth=truth, **BY_MODEL)) == expected
    report = fourfold("report", new, "--truth", truth, "--id", "part", "--id", "item", "--format", "json")
    assert report.value("accuracy") == close((wide["new"] == wide["actual"]).mean())


def test_the_parts_of_an_id_never_run_together(write):
    answers = write('a,b,predicted\n"x, y",z,1\nx,"y, z",0\n', "answers.csv")
    truth = write('a,b,actual\nx,"y, z",0\n"x, y",z,1\n', "truth.csv")
    assert ff.evaluate(answers, truth=truth, id=["a", "b"]).accuracy.value == 1


@pytest.mark.parametrize(
    ("right", "wrong"), [(1, 0), (1.0, 0.0), (True, False), ("Yes", "no"), ("pass", "FAIL")]
)
def test_flags_give_the_accuracy_and_nothing_of_classes(right, wrong):
    found = ff.evaluate(correct=[right] * 8 + [wrong] * 2)
    # Wilson's interval for 8 of 10.
    assert (found.accuracy.value, found.accuracy.low, found.accuracy.high) == close(
        (0.8, 0.4902, 0.9433), 1e-4
    )
    document = found.to_dict()
    assert (found.task, document["labels"], document["confusion"], document["classes"]) == (
        "flags",
        [],
        None,
        [],
    )
    assert set(document["metrics"]) <= {"accuracy", "error_rate"} and "f1" not in found and not found.notes
    assert "8 correct, 2 incorrect" in str(found) and "Accuracy" in found.to_html()
    assert found.errors()["row_index"].to_list() == [8, 9]
    for of_classes in (lambda: found.confusion, found.plot.heatmap, found.plot.bars):
        with pytest.raises(ff.InputError, match="no classes"):
            of_classes()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"correct": [1, 0.5]}, "neither right nor wrong"),
        ({"correct": [1, None]}, '"correct" has 1 missing value'),
        ({"correct": [[1, 0], [1, 1]]}, "one flag a row"),
        ({"correct": [1, 0], "actual": [1, 1]}, "Leave out actual="),
        ({"correct": [1, 0], "positive": 1}, "Leave out positive="),
    ],
)
def test_what_is_no_flag_is_refused(options, message):
    with pytest.raises(ff.InputError, match=message):
        ff.evaluate(**options)


def test_a_missing_flag_is_left_out_or_wrong_as_asked():
    flags = [True, True, False, None]
    assert ff.evaluate(correct=flags, missing="drop").accuracy.value == close("2/3")
    assert ff.evaluate(ff.count(correct=flags, missing="wrong")).accuracy.value == 0.5
    assert ff.evaluate(correct=[1, 1]).accuracy.value == 1 and ff.evaluate(correct=[0, 0]).accuracy.value == 0


def test_a_tally_of_flags_does_not_merge_with_one_of_labels():
    with pytest.raises(ff.InputError, match="flags"):
        ff.count(correct=[1, 0]) + ff.count([1, 0], [1, 1])
    with pytest.raises(ff.InputError, match="holds labels"):
        ff.evaluate(ff.count({"actual": [1, 0], "ok": [1, 0]}, predicted="ok"), correct="ok")


def test_a_table_of_flags_is_pointed_to_the_option():
    with pytest.raises(ff.InputError, match='give correct="correct"'):
        ff.evaluate({"id": [1, 2], "correct": [1, 0]})


def test_a_gate_on_flags_misses_no_classes():
    found = ff.compare(correct={"old": [1, 1, 0] * 20, "new": [1, 0, 0] * 20}, fail_on_regression=True)
    assert not found.passed and "class" not in str(found)


def test_flags_are_compared_as_the_labels_behind_them(wide):
    flags = {name: wide[name] == wide["actual"] for name in ("old", "new")}
    found, expected = ff.compare(correct=flags), ff.compare(wide, predicted=["old", "new"])
    assert (found["accuracy"], found.fixed, found.broken) == (
        expected["accuracy"],
        expected.fixed,
        expected.broken,
    )
    assert found.classes.is_empty() and "Accuracy" in found.to_html()


@pytest.fixture
def attempts():
    random = np.random.default_rng(0)
    question, ease = np.repeat(np.arange(60), 5), np.repeat(random.beta(0.5, 0.5, 60), 5)
    return pl.DataFrame({"id": question, "a": random.random(300) < ease, "b": random.random(300) < ease**0.6})


def test_attempts_at_one_question_are_one_cluster(attempts):
    found = ff.evaluate(attempts, correct="a", id="id")
    clustered = ff.evaluate(actual=[True] * 300, predicted=attempts["a"], cluster=attempts["id"]).accuracy
    assert (found.accuracy.low, found.accuracy.high) == close((clustered.low, clustered.high))
    assert "5 attempts" in note(found, "repeated-attempts")
    independent = ff.evaluate(attempts, correct="a")
    assert independent.accuracy.low > found.accuracy.low + 0.02
    assert 'id="id"' in note(independent, "may-not-be-independent")


def test_attempts_are_compared_by_question_in_any_shape(attempts, tmp_path):
    from scipy.stats import ttest_rel

    means = attempts.group_by("id").mean()
    expected = ttest_rel(means["b"], means["a"]).confidence_interval()
    files = [tmp_path / "a.jsonl", tmp_path / "b.jsonl"]
    for name, file in zip("ab", files, strict=True):
        attempts.select("id", ok=name).sample(fraction=1, shuffle=True, seed=ord(name)).write_ndjson(file)
    long = attempts.unpivot(index="id", variable_name="model")
    for found in (
        ff.compare(attempts, correct=["a", "b"], id="id"),
        ff.compare(long, correct="value", model="model", id="id"),
        ff.compare(files, correct="ok", id="id"),
    ):
        # Clusters never count as surer than independent rows, so this may be the wider one.
        change = found["accuracy"]
        assert 0.98 < (change.high - change.low) / (expected.high - expected.low) < 1.3
        assert change.value == close(np.mean(expected))


def test_models_that_are_pooled_as_attempts_are_pointed_out(attempts):
    found = ff.evaluate(attempts.unpivot(index="id", variable_name="model"), correct="value", id="id")
    assert 'model="model"' in note(found, "may-not-be-independent")


def test_a_list_of_frames_is_told_how_to_become_a_long_table(long):
    with pytest.raises(ff.InputError, match="Concatenate the frames"):
        ff.compare(long.partition_by("model"), id=["part", "item"])
