"""Means over runs and folds, and tests that count the noise of training."""

import json
import pickle

import numpy as np
import polars as pl
import pytest
from scipy import stats
from sklearn import metrics

import fourfold as ff
from tests.helpers import close, codes, note

BY_RUN = {"model": "model", "run": "seed", "id": "id"}


def seeds(skills, rows=500, seed=0):
    """A long table with a run for each skill of each model."""
    random = np.random.default_rng(seed)
    actual, hard = (random.random(rows) < 0.4).astype(int), random.normal(size=rows)

    def run(model, number, skill):
        score = 1 / (1 + np.exp(-skill * (actual - 0.5) - hard - 0.5 * random.normal(size=rows)))
        keys = {"model": model, "seed": number, "id": np.arange(rows), "site": np.arange(rows) % 3}
        return pl.DataFrame(keys | {"actual": actual, "score": score})

    return pl.concat(run(name, k, skill) for name, own in skills.items() for k, skill in enumerate(own))


def each(table, key, metric):
    return [metric(part["actual"], part["score"]) for part in table.partition_by(key)]


def f1(actual, score):
    return metrics.f1_score(actual, score >= 0.5)


def accuracy(actual, score):
    return metrics.accuracy_score(actual, score >= 0.5)


@pytest.mark.parametrize(
    ("name", "metric"), [("f1", f1), ("roc_auc", metrics.roc_auc_score), ("log_loss", metrics.log_loss)]
)
def test_the_value_is_the_mean_of_the_runs(name, metric):
    table = seeds({"a": [1, 2, 4]})
    found, expected = ff.evaluate(table, run="seed", id="id", by="site"), each(table, "seed", metric)
    assert found[name].value == close(np.mean(expected)) and found[name].method == "runs-and-rows"
    assert found.runs[name].to_list() == close(expected) and found.folds.is_empty()
    spread = {"sd": np.std(expected, ddof=1), "lowest": min(expected), "highest": max(expected)}
    assert found.to_dict()["spread"][name] == close(spread)
    if name != "log_loss":
        inside = np.mean(each(table.filter(site=1), "seed", metric))
        assert found.slices.filter(site="1")[name].item() == close(inside)


def test_copies_of_one_run_are_no_surer_than_that_run():
    one = seeds({"a": [2]})
    copies = ff.evaluate(pl.concat(one.with_columns(seed=k) for k in range(5)), run="seed", id="id")
    for name in ("accuracy", "f1", "mcc", "roc_auc", "average_precision", "brier"):
        alone = ff.evaluate(one)[name]
        assert (copies[name].low, copies[name].high) == close((alone.low, alone.high), 1e-9)


def test_on_very_many_rows_the_test_of_runs_is_welchs():
    table = seeds({"a": [1, 2, 1.5, 2.4], "b": [2.5, 3, 4]}, rows=30_000)
    before, after = (each(part, "seed", accuracy) for part in table.partition_by("model"))
    found = ff.compare(table, **BY_RUN)["accuracy"]
    expected = stats.ttest_ind(after, before, equal_var=False)
    assert (found.low, found.high) == close(tuple(expected.confidence_interval()), 1e-3)
    assert found.p == pytest.approx(expected.pvalue, rel=0.05)


def test_runs_of_two_models_are_not_paired():
    table = seeds({"a": [1, 2, 3], "b": [1.2, 2.2, 3.2]})
    turned = pl.when(pl.col("model") == "b").then(12 - pl.col("seed")).otherwise("seed")
    found, renamed = (ff.compare(t, **BY_RUN) for t in (table, table.with_columns(seed=turned)))
    assert found["roc_auc"].p == close(renamed["roc_auc"].p, 1e-6) and found["roc_auc"].p > 0.5
    assert found.fixed is None
    with pytest.raises(ff.InputError, match="not paired"):
        found.errors()
    assert set(found.reports[1].errors()["model"]) == {"b"} and "Mistakes of" in found.to_html(rows=2)


def test_the_ranking_and_the_gate_count_the_runs():
    table = seeds({"a": [3, 1.8, 2.4], "b": [1.7, 2.9, 2.1], "c": [0.2, 0.3, 0.1]}, rows=3000)
    of_one_seed = ff.compare(table.filter(seed=0), model="model", id="id", guard="recall", by="site")
    found = ff.compare(table, **BY_RUN, guard="recall", by="site")
    assert of_one_seed.ranking["tied_with_best"].to_list() == [True, False, False]
    assert found.ranking["tied_with_best"].to_list() == [True, True, False]
    assert [each.met for each in of_one_seed.requirements] == [False, False]
    assert [each.met for each in found.requirements] == [True, False]
    assert {each["method"] for each in found.to_dict()["gate"]["checks"]} == {"runs-and-rows"}
    two = table.filter(pl.col("model") != "c")
    assert ff.compare(two.filter(seed=1), model="model", id="id", margin=0.02).passed
    assert not ff.compare(two, **BY_RUN, margin=0.02).passed


def test_a_model_that_was_trained_once_is_said_to_be():
    found = ff.compare(seeds({"a": [1], "b": [3, 3.1, 2.9]}), **BY_RUN)
    assert found.verdict == "better" and 'one run of "a"' in note(found, "single-run")
    assert found.runs["model"].to_list() == ["a", "b", "b", "b"]
    assert "1 to 3 runs of 500 rows." in str(found) and "on 1 to 3 runs of 500 rows" in found.to_html()


def test_files_tallies_and_the_command_agree_on_runs(tmp_path, fourfold):
    table = seeds({"a": [1, 2, 1.5], "b": [2.5, 3]}, rows=200)
    found = ff.compare(table, **BY_RUN)
    for name in "ab":
        table.filter(model=name).drop("model").reverse().write_csv(tmp_path / name)
    files = [tmp_path / "a", tmp_path / "b", "--id", "id", "--run", "seed"]
    fourfold("count", *files, "--compare", "--output", tmp_path / "both.tally")
    for arguments in (files, [tmp_path / "both.tally"]):
        document = fourfold("compare", *arguments, "--format", "json").json
        assert document["differences"]["f1"]["p"] == close(found["f1"].p, 1e-6)
        assert [run["run"] for run in document["reports"][0]["runs"]] == ["0", "1", "2"]
    assert "ROC AUC over the runs" in fourfold("compare", *files).out
    assert "--run" in fourfold("compare", *files[:4]).err
    assert str(pickle.loads(pickle.dumps(found))) == str(found)


def test_every_output_shows_the_runs():
    found = ff.evaluate(seeds({"a": [1, 2, 3]}), run="seed", id="id", by="site")
    assert "3 runs of 500 rows" in str(found) and "Each run" in found.to_html()
    assert found.to_frame().filter(slice="run=2", metric="f1")["value"].item() == found.runs["f1"][2]
    assert f"/ 3 = {found.f1.value:.3f}" in found.explain("f1")
    assert found.at(0.3).recall.value == close(
        ff.evaluate(seeds({"a": [1, 2, 3]}), threshold=0.3).recall.value
    )
    json.dumps(found.to_dict(), allow_nan=False)
    with pytest.raises(ff.InputError, match="one table of scores"):
        found.choose_threshold()


def test_a_value_that_one_run_lacks_has_no_mean():
    found = ff.evaluate(actual=[0, 1] * 2, predicted=[0, 1, 0, 0], run=[1, 1, 2, 2], id=[1, 2] * 2)
    assert np.isnan(found.precision.value) and "in 1 of 2 runs" in found.precision.reason


def test_runs_need_the_same_rows():
    table = seeds({"a": [1, 2]})
    with pytest.raises(ff.InputError, match="id="):
        ff.evaluate(table, run="seed")
    with pytest.raises(ff.InputError, match='Run "0" lacks'):
        ff.evaluate(table[1:], run="seed", id="id")
    assert 'run="seed"' in note(ff.evaluate(table), "may-not-be-independent")


def test_scores_are_not_pooled_across_folds():
    # Each fold ranks perfectly, on a scale of its own.
    actual, fold = np.tile([0, 1], 15), np.repeat([1, 2, 3], 10)
    rows = {"actual": actual, "score": 0.25 * fold + 0.1 * actual}
    found = ff.evaluate(**rows, fold=fold)
    assert found.roc_auc.value == 1 and ff.evaluate(**rows).roc_auc.value == close("2/3")
    assert found.folds.select("fold", "rows", "accuracy").rows() == [
        ("1", 10, 0.5),
        ("2", 10, 0.5),
        ("3", 10, 0.5),
    ]


def test_a_fold_without_a_class_is_left_out_of_the_mean_with_a_note():
    actual = [0, 1] * 5 + [0] * 5 + [0, 1] * 5
    found = ff.evaluate(actual, [0, 1] * 5 + [0] * 15, fold=[1] * 10 + [2] * 5 + [3] * 10)
    assert found.recall.value == 0.5
    assert any("Recall is undefined in 1 of 3 folds" in each.message for each in found.notes)


def folded(repeats, rows=60_000):
    random, fold = np.random.default_rng(1), np.tile(np.arange(rows) % 5, repeats)
    run = np.repeat(np.arange(repeats), rows)
    right = {
        name: random.random(len(run)) < random.uniform(0.6, 0.9, (repeats, 5))[run, fold] for name in "ab"
    }
    return pl.DataFrame(right | {"fold": fold, "repeat": run})


@pytest.mark.parametrize("repeats", [1, 3])
def test_on_very_many_rows_the_test_of_folds_is_nadeau_and_bengios(repeats):
    table = folded(repeats)
    means = table.group_by("repeat", "fold").mean()
    changes = (means["b"] - means["a"]).to_numpy()
    error = np.sqrt((1 / len(changes) + 1 / 4) * changes.var(ddof=1))
    found = ff.compare(table, correct=["a", "b"], fold="fold", run="repeat" if repeats > 1 else None)
    expected = stats.t.interval(0.95, len(changes) - 1, changes.mean(), error)
    assert (found["accuracy"].low, found["accuracy"].high) == close(expected, 1e-3)
    assert found["accuracy"].method == "corrected-folds" and len(found.folds) == 10 * repeats
    assert "single-run" not in codes(found)


def test_models_must_share_their_folds(tmp_path):
    table = seeds({"a": [1], "b": [2]}, rows=90).drop("seed")
    same = ff.compare(table, model="model", id="id", fold="site")
    files = [tmp_path / "a", tmp_path / "b"]
    for file in files:
        table.filter(model=file.name).write_csv(file)
    assert ff.compare(files, fold="site")["f1"].p == close(same["f1"].p, 1e-6)
    other = table.with_columns(
        site=pl.when(pl.col("model") == "b").then(pl.col("id") // 30).otherwise("site")
    )
    other.filter(model="b").write_csv(files[1])
    for data, options in ((other, {"model": "model", "id": "id"}), (files, {}), (files, {"id": "id"})):
        with pytest.raises(ff.InputError, match="same folds"):
            ff.compare(data, fold="site", **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fold": "seed"}, "only one fold"),
        ({"fold": "id"}, "leave-one-out"),
        ({"fold": "site", "bins": True}, "bins"),
    ],
)
def test_what_are_no_folds_is_refused(options, message):
    with pytest.raises(ff.InputError, match=message):
        ff.evaluate(seeds({"a": [1]}), **options)


def tagged(runs, sentences=60):
    random, tags = np.random.default_rng(0), np.array(["O", "B-PER", "I-PER", "B-LOC"])
    truth = [random.choice(tags, random.integers(2, 9)) for _ in range(sentences)]
    return [
        {"model": model, "seed": seed, "id": k, "actual": list(each)}
        | {"predicted": list(np.where(random.random(len(each)) < 0.2, random.choice(tags, len(each)), each))}
        for model, count in runs.items()
        for seed in range(count)
        for k, each in enumerate(truth)
    ]


def test_entities_are_averaged_over_runs():
    rows = tagged({"a": 2, "b": 3})
    found = ff.compare(rows, **BY_RUN)
    for name, report in zip("ab", found.reports, strict=True):
        runs = [[r for r in rows if (r["model"], r["seed"]) == (name, k)] for k in range(len(report.runs))]
        alone = [ff.evaluate(run) for run in runs]
        assert report.runs["micro_f1"].to_list() == close([each.micro_f1.value for each in alone])
        assert report.to_dict()["rows"] == dict.fromkeys(("read", "used"), sum(each.rows for each in alone))
        assert len(report.errors()) == sum(len(each.errors()) for each in alone)
    assert found["micro_f1"].method == "runs-and-rows" and "over the runs" in str(found)


def test_a_sentence_is_one_cluster_through_all_its_runs():
    one = tagged({"a": 1})
    copies = ff.evaluate([row | {"seed": k} for k in range(4) for row in one], run="seed", id="id").micro_f1
    alone = ff.evaluate(one).micro_f1
    assert (copies.low, copies.high) == close((alone.low, alone.high), 2e-3)


def test_a_margin_is_not_met_by_a_few_rows_that_never_differ():
    def passes(rows):
        flags = np.tile(np.arange(rows) % 10 > 0, 3)
        keys = {"run": np.repeat([1, 2, 3], rows), "id": np.tile(np.arange(rows), 3)}
        return ff.compare(correct={"old": flags, "new": flags}, **keys, margin=0.01).passed

    # No failure among 280 rows still allows one in a hundred: 0.99 ** 280 = 0.06.
    assert not passes(280) and passes(500)


def test_what_has_no_method_for_runs_is_refused():
    table = seeds({"a": [1, 2]})
    with pytest.raises(ff.InputError, match="no pilot"):
        ff.rows_needed("f1", ff.evaluate(table, run="seed", id="id"), margin=0.02)
    partly = table.with_columns(actual=pl.when(pl.col("id") < 300).then("actual"))
    with pytest.raises(ff.InputError, match="without a label"):
        ff.evaluate(partly, run="seed", id="id", missing="unlabelled")
    long = partly.rename({"model": "method", "seed": "model"})
    found = ff.compare(long, model="model", id="id", missing="unlabelled").reports[1]
    scores = {str(k): long.filter(model=k)["score"] for k in (0, 1)}
    wide = ff.compare(actual=long.filter(model=0)["actual"], score=scores, missing="unlabelled")
    assert found.f1.value == close(wide.reports[1].f1.value)


FIVE_FOLDS = {"actual": ([1] * 10 + [0] * 10) * 5, "fold": np.repeat(range(5), 20)}
COLLAPSED = [1] * 10 + [0] * 90


@pytest.mark.parametrize("name", ["mcc", "precision", "precision[1]"])
def test_a_fold_in_which_the_model_collapsed_is_not_left_out(name):
    found = ff.evaluate(**FIVE_FOLDS, predicted=COLLAPSED, require=f"{name}>=0.9")
    assert np.isnan(found[name].value) and "in 4 of 5 folds" in found[name].reason and not found.passed
    assert "undefined-in-folds" not in codes(found) and found.to_dict()["spread"]["mcc"]["lowest"] is None


def test_a_collapsed_model_has_no_rank():
    good, fair = ([1] * 9 + [0] * 10 + [1]) * 5, ([1] * 7 + [0] * 11 + [1] * 2) * 5
    found = ff.compare(**FIVE_FOLDS, predicted={"good": good, "dead": COLLAPSED, "fair": fair}, metric="mcc")
    assert found.ranking.select("model", "rank").rows() == [("good", 1), ("fair", 2), ("dead", None)]


def test_only_the_truth_excuses_a_fold():
    fold, half = [1] * 6 + [2] * 6, [1, 1, 1, 0, 0, 0]
    # A perfect model has no precision without positives, but it has one without negatives.
    assert ff.evaluate(half + [0] * 6, half + [0] * 6, fold=fold).precision.value == 1
    assert np.isnan(ff.evaluate(half + [1] * 6, half + [0] * 6, fold=fold).precision.value)
    overlapping, apart = [0.9, 0.7, 0.3, 0.6, 0.2, 0.1], [0.9, 0.8, 0.7, 0.3, 0.2, 0.1]
    found = ff.evaluate(actual=half + [0] * 6, score=overlapping + apart, fold=fold)
    assert found.roc_auc.value == close("8/9") and np.isfinite(found["calibration_slope"].value)
    assert np.isnan(
        ff.evaluate(actual=half * 2, score=overlapping + apart, fold=fold)["calibration_slope"].value
    )


@pytest.mark.parametrize("labels", [None, ["x", "y", "r"]])
def test_a_class_that_a_fold_lacks_is_said_to_be_left_out_of_its_average(labels):
    actual, predicted = ["x", "y"] * 19 + ["r"] * 2, ["x", "y"] * 19 + ["x"] * 2
    found = ff.evaluate(actual, predicted, fold=[0] * 20 + [1] * 20, labels=labels)
    halves = [metrics.f1_score(actual[k : k + 20], predicted[k : k + 20], average="macro") for k in (0, 20)]
    assert found["macro_f1"].value == close(np.mean(halves))
    assert "1 of 2 folds" in note(found, "class-left-out") and '"r"' in note(found, "class-left-out")
    assert "where the class occurs" in note(found, "undefined-as-zero")


def test_a_count_is_summed_over_folds_and_is_said_to_be_per_run():
    found = ff.evaluate(**FIVE_FOLDS, predicted=COLLAPSED, require="fn<=10")
    assert found["fn"].value == found.confusion.fn == 40 and not found.passed
    runs = {
        "actual": [0, 0, 1] * 2,
        "predicted": [1, 1, 1, 1, 0, 1],
        "run": list("aaabbb"),
        "id": [1, 2, 3] * 2,
    }
    found = ff.evaluate(**runs, require="fp<=2", metric="fp")
    assert found.requirements[0].reason == "fp is 1.500 per run, and 3 in all 2 runs"
    assert found.confusion.fp == 3 and "False positives per run" in str(found)


def test_folds_that_are_given_as_runs_are_pointed_to_their_option():
    for more in ({}, {"id": "id"}):
        with pytest.raises(ff.InputError, match="give fold= in place of run="):
            ff.evaluate(seeds({"a": [1]}), run="site", **more)
