"""Models and runs of a long table that lack some of their answers, or all."""

import numpy as np
import polars as pl
import pytest

import fourfold as ff
from tests.helpers import close, codes, note

FLAGS = {"model": "model", "id": "id", "correct": "ok"}
LABELS = {"model": "model", "id": "id"}


def flags(**models):
    parts = (
        pl.DataFrame({"model": name, "id": range(len(ok)), "ok": pl.Series(ok, dtype=pl.Int64)})
        for name, ok in models.items()
    )
    return pl.concat(parts)


def labels(runs, rows=40):
    """Run k of a model errs on its first k + 1 rows."""
    actual = np.arange(rows) % 3
    return pl.concat(
        pl.DataFrame(
            {"model": name, "seed": k, "id": range(rows), "fold": np.arange(rows) % 2, "actual": actual}
            | {"predicted": (actual + (np.arange(rows) <= k)) % 3}
        )
        for name, count in runs.items()
        for k in range(count)
    )


def blanked(table, column, **where):
    return table.with_columns(pl.when(**where).then(None).otherwise(column).alias(column))


def files(table, folder):
    for (name,), part in table.partition_by("model", as_dict=True).items():
        part.drop("model").write_csv(folder / f"{name}.csv")
    return [folder / f"{name}.csv" for name in table["model"].unique(maintain_order=True)]


@pytest.mark.parametrize("lost", "abc")
def test_a_model_without_any_answer_does_not_vanish(lost):
    table = blanked(flags(a=[1] * 9, b=[1] * 9, c=[1] * 9), "ok", model=lost)
    with pytest.raises(ff.InputError, match=f'Every row of model "{lost}" has a missing value'):
        ff.compare(table, **FLAGS, missing="drop", fail_on_regression=True)
    found = ff.compare(table, **FLAGS, missing="wrong")
    assert [each.accuracy.value for each in found.reports] == [name != lost for name in "abc"]


def test_a_run_or_fold_without_any_answer_does_not_vanish():
    table = blanked(labels({"a": 2, "b": 3}), "predicted", model="b", seed=2)
    with pytest.raises(ff.InputError, match='model "b", run "2"'):
        ff.compare(table, **LABELS, run="seed", missing="drop")
    with pytest.raises(ff.InputError, match='Every row of fold "1"'):
        ff.evaluate(blanked(labels({"a": 1}), "predicted", fold=1), fold="fold", missing="drop")


def test_a_model_without_any_weight_does_not_vanish():
    table = blanked(flags(a=[1] * 9, b=[1] * 9, c=[1] * 9).with_columns(w=1.0), "w", model="a")
    with pytest.raises(ff.InputError, match='No row of model "a"'):
        ff.compare(table, **FLAGS, weight="w", missing="drop")


def test_the_rows_that_a_crashed_model_lacks_can_count_as_wrong(tmp_path):
    table = flags(old=[1] * 90 + [0] * 10, new=[0] + [1] * 49)
    with pytest.raises(ff.InputError, match='missing="wrong"'):
        ff.compare(table, **FLAGS)
    long = ff.compare(table, **FLAGS, missing="wrong", margin=0.01)
    apart = ff.compare(files(table, tmp_path), id="id", correct="ok", missing="wrong", margin=0.01)
    for found in (long, apart):
        assert [each.accuracy.value for each in found.reports] == close([0.9, 0.49])
        assert found.broken == 41 and not found.passed and "50 absent" in note(found, "absent-answers")
        assert found.to_dict()["reports"][1]["rows"] == {"read": 100, "used": 100}
    assert long.errors().select("model", "id").rows() == [("new", 0)]


@pytest.mark.parametrize("design", [{}, {"run": "seed"}, {"fold": "fold"}, {"run": "seed", "fold": "fold"}])
def test_absent_rows_count_as_empty_answers_do(design, tmp_path):
    table = labels(dict.fromkeys("ab", 2 if "run" in design else 1))
    lost = (pl.col("model") == "b") & (pl.col("seed") == 0) & (pl.col("id") > 28)
    empty = table.with_columns(predicted=pl.when(lost).then(None).otherwise("predicted"))
    expected = ff.compare(empty, **LABELS, **design, missing="wrong")
    for data, more in ((table.filter(~lost), LABELS), (files(table.filter(~lost), tmp_path), {"id": "id"})):
        found = ff.compare(data, **more, **design, missing="wrong")
        assert found["accuracy"].value == close(-11 / 40 / (2 if "run" in design else 1))
        assert found["accuracy"].p == close(expected["accuracy"].p)
        assert found["macro_f1"].value == close(expected["macro_f1"].value)


def test_absent_scores_cannot_count_as_wrong():
    table = {"model": list("aaabb"), "id": [1, 2, 3, 1, 2], "actual": [0, 1, 1, 0, 1], "score": [0.3] * 5}
    with pytest.raises(ff.InputError, match=r'lacks answers.*missing="drop"\.$'):
        ff.compare(table, **LABELS, missing="wrong")


def test_a_gate_says_first_whose_rows_were_left_out():
    found = ff.compare(flags(old=[1] * 900, new=[1] * 500), **FLAGS, missing="drop", margin=0.01)
    text = found.to_markdown()
    assert found.passed and text.index('Model "new" lacks answers') < text.index("What the gate checked")


def test_more_rows_of_one_model_are_not_the_fault_of_the_other(tmp_path):
    table = flags(a=[1] * 20, b=[1] * 20)
    paths = files(pl.concat([table, table[-2:]]), tmp_path)
    for missing in ("error", "wrong"):
        with pytest.raises(ff.InputError, match=r'"b.csv" has more rows than model "a.csv" for 2 ids'):
            ff.compare(paths, id="id", correct="ok", missing=missing)
    assert "repeated-attempts" not in codes(ff.compare(paths, id="id", correct="ok", missing="drop"))


def test_a_question_that_a_model_never_attempted_is_wrong_each_time():
    table = pl.concat([flags(a=[1] * 10, b=[1] * 8)] * 3)
    assert ff.compare(table, **FLAGS, missing="wrong")["accuracy"].value == close(-0.2)


def test_a_missing_flag_is_blamed_on_its_own_file(tmp_path):
    paths = files(pl.concat([flags(a=[1, 1, 1], b=[1, None, 1])] * 2), tmp_path)
    with pytest.raises(ff.InputError, match=r'^Column "ok" has 2 missing values for "b.csv"'):
        ff.compare(paths, id="id", correct="ok")


def test_a_model_that_names_no_seed_has_one_run(tmp_path):
    table = labels({"a": 1, "b": 3})
    paths, blank = files(table, tmp_path), blanked(table, "seed", model="a")
    table.filter(model="a").drop("model", "seed").write_csv(paths[0])
    for found in (
        ff.compare(paths, id="id", run="seed"),
        ff.compare(blank, **LABELS, run="seed"),
        ff.compare(blank, **LABELS, run="seed", missing="drop"),
        ff.compare(ff.count(blank, **LABELS, run="seed")),
    ):
        assert found.runs["accuracy"].to_list() == close([39 / 40, 39 / 40, 38 / 40, 37 / 40])
        assert "single-run" in codes(found)
    with pytest.raises(ff.InputError, match='no column "sed"'):
        ff.compare(paths, id="id", run="sed")
    with pytest.raises(ff.InputError, match='"seed" has 40 missing values for "b"'):
        ff.compare(blanked(table, "seed", seed=2), **LABELS, run="seed")


def sentences(model, count, seed=0, untagged=()):
    tags = ["B-PER", "O"]
    keys = {"model": model, "seed": seed, "actual": tags}
    return [keys | {"id": k, "predicted": None if k in untagged else tags} for k in range(count)]


def test_sentences_that_a_model_lacks_can_count_as_wrong():
    found = ff.compare(sentences("a", 20) + sentences("b", 15), **LABELS, missing="wrong").reports[1]
    assert found["micro_recall"].value == 0.75 and found.to_dict()["rows"] == {"read": 40, "used": 40}


def test_a_sentence_without_tags_is_left_out_of_every_run():
    rest, options = sentences("a", 20) + sentences("b", 20), LABELS | {"run": "seed", "missing": "drop"}
    found = ff.compare(rest + sentences("b", 20, 1, untagged=[3, 4]), **options)
    assert found.runs["rows"].to_list() == [36, 36, 36]
    with pytest.raises(ff.InputError, match='model "b", run "1"'):
        ff.compare(rest + sentences("b", 20, 1, untagged=range(20)), **options)
