"""Audits, strata, unlabelled rows and a proxy label."""

import pickle
import warnings

import duckdb
import numpy as np
import polars as pl
import pytest
from scipy.stats import norm
from sklearn import metrics

import fourfold as ff
from simulations import designs
from tests.helpers import close, codes, note, scored_rows

Z = norm.ppf(0.975)


def rows_of(**columns):
    """From the keys of each cell, and how many `rows` it has."""
    rows = columns.pop("rows")
    return {name: np.repeat(np.array(values, float), rows) for name, values in columns.items()}


def width(estimate):
    return estimate.high - estimate.low


@pytest.fixture(scope="module")
def judged():
    actual, score = scored_rows(6000, decimals=2)
    rng = np.random.default_rng(1)
    return pl.DataFrame(
        {
            "actual": pl.Series(actual).scatter(np.arange(400, 6000), None),
            "score": score,
            "judge": actual ^ (rng.random(6000) < 0.07),
            "site": rng.choice(["a", "b"], 6000),
        }
    )


def test_an_audit_that_saw_no_miss_allows_for_about_three():
    audit = rows_of(actual=[1, 0, 0], predicted=[1, 1, 0], weight=[1, 1, 100], rows=[400, 500, 990])
    ev = ff.evaluate(**audit)
    # By the rule of three the cleared rows may hide 300 positives, and recall be 400 / 700.
    assert ev.recall.low == pytest.approx(400 / 700, abs=0.08)
    assert ev.balanced_accuracy.low < 0.85
    assert width(ev.precision) == pytest.approx(2 * Z * (400 * 500 / 900**3) ** 0.5, rel=0.01)


def test_a_study_of_all_cases_is_as_sure_of_recall_as_its_cases_allow():
    study = rows_of(actual=[1, 1, 0, 0], predicted=[1, 0, 1, 0], rows=[95, 5, 20, 380])
    plain, weighted = ff.evaluate(**study), ff.evaluate(**study, weight=np.where(study["actual"], 1, 100))
    assert (weighted.recall.low, weighted.recall.high) == close((plain.recall.low, plain.recall.high), 1e-9)


def test_an_audit_vouches_for_no_recall_that_unseen_misses_would_break():
    score = np.r_[np.linspace(0.5, 1, 900), np.linspace(0, 0.4, 990)]
    ev = ff.evaluate(actual=[0] * 500 + [1] * 400 + [0] * 990, score=score, weight=[1] * 900 + [100] * 990)
    assert not ev.choose_threshold("precision", require="recall>=0.8", confidence=0.95).passed
    assert ev.choose_threshold("precision", require="recall>=0.4", confidence=0.95).passed
    assert ev.roc_auc.low < 0.9


def test_an_audit_of_few_heavy_rows_gives_a_calibration_fit_no_interval_and_no_test():
    design = next(each for each in designs.DESIGNS if each.name.startswith("audit of 300"))
    (given,) = design.samples(1)
    ev = ff.evaluate(**given, by=np.arange(300) % 2, metric="calibration_slope")
    assert np.isfinite(ev.calibration_slope.value) and np.isnan(ev.calibration_slope.low)
    assert ev.slices["flagged"].to_list() == [None, None]
    comparison = ff.compare(**given | {"score": {"a": given["score"], "b": given["score"] ** 2}})
    assert np.isnan(comparison["calibration_slope"].p)


@pytest.mark.parametrize("metric", ["accuracy", "brier"])
def test_strata_give_the_textbook_variance(metric):
    # Cochran, Sampling Techniques, theorem 5.3: the sum of W² s² / n over the strata.
    sample = rows_of(actual=[1, 0, 1, 0], strata=[0, 0, 1, 1], rows=[1800, 200, 200, 1800])
    share, weight = np.array([0.6, 0.4]), np.where(sample["strata"], 4000, 6000)
    ev = ff.evaluate(**sample, score=np.ones(4000), weight=weight)
    assert ev.accuracy.value == close(0.6 * 0.9 + 0.4 * 0.1)
    assert width(ev[metric]) == pytest.approx(2 * Z * (share**2 @ [0.09, 0.09] / 2000) ** 0.5, rel=0.02)


def test_strata_narrow_a_resampled_interval_as_they_do_a_share():
    sample = rows_of(
        actual=[1, 0, 1, 0], predicted=[1, 1, 1, 1], strata=[0, 0, 1, 1], rows=[900, 100, 100, 900]
    )
    ff.define_metric("share_right", lambda tp, fp, fn, tn: (tp + tn) / (tp + fp + fn + tn), better="higher")
    ev = ff.evaluate(**sample, weight=np.full(2000, 500))
    assert width(ev["share_right"]) == pytest.approx(2 * Z * (0.09 / 2000) ** 0.5, rel=0.08)


def test_strata_need_their_sizes():
    with pytest.raises(ff.InputError, match=r"needs the strata's sizes.*weight.*unlabelled"):
        ff.evaluate(actual=[0, 1], predicted=[0, 1], strata=["a", "b"])


def test_the_two_sample_columns_state_a_design_only_together():
    sample = rows_of(actual=[1, 0, 1, 0], predicted=[1, 1, 0, 0], rows=[30, 10, 2, 38])
    stratum, weight = sample["predicted"], np.where(sample["predicted"], 2.0, 50)
    both = sample | {"sample_stratum": stratum, "sample_weight": weight}
    assert ff.evaluate(both).recall.value == close(60 / 160)
    assert ff.evaluate(both).to_dict()["columns"]["strata"] == ["sample_stratum"]
    assert ff.evaluate(both | {"own": np.arange(80) % 2}, strata="own").recall.value == close(60 / 160)
    for name in ("sample_weight", "sample_stratum"):
        with pytest.warns(ff.InputWarning, match=f"counts alike, although there is a column .{name}"):
            assert ff.evaluate(sample | {name: both[name]}).recall.value == close(30 / 32)
    assert ff.evaluate(both | {"own": np.ones(80)}, weight="own").recall.value == close(30 / 32)


def test_labelled_rows_stand_for_their_predicted_class():
    rows = rows_of(
        actual=[1, 0, None, 1, 0, None], predicted=[1, 1, 1, 0, 0, 0], rows=[30, 10, 60, 2, 38, 1960]
    )
    ev = ff.evaluate(**rows, missing="unlabelled")
    assert ev.confusion.matrix == close(np.array([[1900, 25], [100, 75]]))
    assert ev.rows == 80
    assert "80 labelled rows of 2,100" in note(ev, "unlabelled")
    assert ev.to_dict()["design"] == {
        "strata": 2,
        "labelled": 80,
        "unlabelled": 2020,
        "uncovered": 0,
        "proxy": None,
    }
    with pytest.raises(ff.InputError, match="unlabelled"):
        ff.evaluate(**rows)
    lines = {"actual": [1, 0, None] * 2, "predicted": [1, 1, 1, 0, 0, 0], "weight": [30, 10, 60, 2, 38, 1960]}
    assert ff.evaluate(**lines, weight_kind="frequency", missing="unlabelled").recall.low == close(
        ev.recall.low
    )


def test_weights_and_costs_of_unlabelled_rows_are_carried_by_the_labelled():
    rows = rows_of(actual=[1, 0, None, 1, 0], score=[0.9, 0.8, 0.7, 0.2, 0.1], rows=[3, 1, 2, 1, 1])
    ev = ff.evaluate(
        **rows, weight=[1, 1, 1, 1, 4, 4, 1, 1], cost_fp=[10] * 8, cost_fn=[1] * 8, missing="unlabelled"
    )
    assert (ev.confusion.tp, ev.confusion.fp) == close((9, 3))
    assert ev.choose_threshold().to_dict()["baseline"]["cost"] == close(3 * 10 + 1)


def test_a_proxy_post_stratifies(judged):
    ev = ff.evaluate(judged, score="score", proxy="judge")
    group = [pl.col("score") >= 0.5, "judge"]
    rows = judged.with_columns(w=pl.len().over(group) / pl.col("actual").count().over(group)).drop_nulls()
    actual, score, weight = rows["actual"], rows["score"], rows["w"]
    assert ev.f1.value == close(metrics.f1_score(actual, score >= 0.5, sample_weight=weight))
    assert ev.roc_auc.value == close(metrics.roc_auc_score(actual, score, sample_weight=weight))
    proxy = ev.to_dict()["design"]["proxy"]
    assert proxy["if_trusted"]["f1"] == close(metrics.f1_score(judged["judge"], judged["score"] >= 0.5))
    assert proxy["quality"]["accuracy"]["value"] == close(np.average(actual == rows["judge"], weights=weight))
    alone = ff.evaluate(judged, score="score", missing="unlabelled").f1
    assert proxy["labels_alone"]["f1"]["low"] == pytest.approx(alone.low, abs=0.002)
    assert proxy["labels_saved"] == pytest.approx(400 * (width(alone) / width(ev.f1)) ** 2 - 400, rel=0.05)
    assert "trusting the proxy" in repr(ev) and "it saved about" in repr(ev)
    assert sorted(ev.errors()["score"]) == sorted(score.filter((score >= 0.5) != actual.cast(bool)))


@pytest.mark.parametrize("spelling", [{0: "false", 1: "True"}, {0: 1, 1: 0}, {0: "fine", 1: "awful"}])
def test_the_estimate_does_not_depend_on_what_the_proxy_calls_things(judged, spelling):
    respelt = judged.with_columns(pl.col("judge").replace_strict(spelling))
    ev, expected = (ff.evaluate(each, score="score", proxy="judge") for each in (respelt, judged))
    assert (ev.f1.value, ev.f1.low) == close((expected.f1.value, expected.f1.low))
    assert ("only group the rows" in repr(ev)) == (spelling[0] == "fine")


def test_a_rare_answer_of_the_proxy_needs_no_label_of_its_own(judged):
    silent = judged.with_columns(judged["judge"].scatter([5990, 5991, 5992], None))
    ev = ff.evaluate(silent, score="score", proxy="judge")
    assert ev.confusion.matrix.sum() == close(6000)
    assert ev.f1.value == pytest.approx(ff.evaluate(judged, score="score", proxy="judge").f1.value, abs=0.002)


@pytest.mark.parametrize(
    "name", ["10 classes, judge", "10 classes, disputed", "judge who grades", "judge right in 93%, 5%"]
)
def test_parts_with_few_labels_leave_the_estimate_unbiased(name):
    (design,) = (each for each in designs.DESIGNS if each.name.startswith(name))
    random = np.random.default_rng(0)
    rows = design.world.draw(random, 4000)
    truth = np.mean(rows["actual"] == (rows["predicted"] if "predicted" in rows else rows["score"] >= 0.5))
    with warnings.catch_warnings(action="ignore", category=ff.InputWarning):
        errors = [ff.evaluate(**design.labelled(random, rows)).accuracy.value - truth for _ in range(100)]
    assert abs(np.nanmean(errors)) < 0.3 * np.nanstd(errors)


def test_many_small_strata_cost_kappa_little():
    rows = designs.LongTail(20).draw(random := np.random.default_rng(0), 20_000)
    given = designs.unlabelled(rows, designs.drawn_from(random, np.zeros(20_000), [600]))
    assert width(ff.evaluate(**given).kappa) < 1.15 * width(ff.evaluate(**given | {"missing": "drop"}).kappa)


def test_labels_chosen_by_the_proxy_say_nothing_without_it():
    keys = {"predicted": [0, 0, 0, 0, 1, 1, 1, 1], "proxy": [0, 0, 1, 1, 1, 1, 0, 0]}
    given = rows_of(actual=[0, None, 1, None, 1, None, 0, None], rows=[20, 1980, 50, 50] * 2, **keys)
    ev = ff.evaluate(**given)
    assert ev.accuracy.value == close(4000 / 4200)
    proxy = ev.to_dict()["design"]["proxy"]
    assert (proxy["labels_alone"], proxy["labels_saved"]) == (
        None,
        None,
    ) and "may have decided" in " ".join(repr(ev).split())
    given["actual"][given["predicted"] == given["proxy"]] = None
    with pytest.warns(ff.InputWarning, match='predicted "0" & .*"0"'):
        assert ff.evaluate(**given).to_dict()["design"]["proxy"]["quality"] == {}


def test_answers_of_the_proxy_that_are_no_class_are_counted(judged):
    vague = judged.with_columns(judged["judge"].cast(str).scatter(range(0, 6000, 10), "unsure"))
    assert "On 600 rows the proxy names none" in repr(ff.evaluate(vague, score="score", proxy="judge"))


def test_an_ignored_label_takes_its_share_of_the_unlabelled_rows():
    rows = rows_of(
        actual=[1, 0, 9, None, 1, 0, None],
        predicted=[1, 1, 1, 1, 0, 0, 0],
        rows=[30, 10, 60, 900, 5, 45, 450],
    )
    ev = ff.evaluate(**rows, missing="unlabelled", ignore=9)
    assert ev.confusion.matrix == close(np.array([[450, 100], [50, 300]]))
    assert "150 labelled rows of 1,500" in note(ev, "unlabelled")
    assert (ev.rows, ev.to_dict()["design"]["unlabelled"], ev.errors().height) == (90, 1350, 15)


@pytest.mark.parametrize("mark", ["?", "-", "TODO", "-1"])
def test_a_mark_for_a_label_to_come_draws_a_warning(mark):
    given = {"actual": ["0", "1", mark] * 9, "predicted": ["0", "1", "1"] * 9, "missing": "unlabelled"}
    with pytest.warns(ff.InputWarning, match="If that means missing"):
        ff.evaluate(**given)
    assert ff.evaluate(**given, na=mark).accuracy.value == 1


def test_a_judge_of_right_and_wrong_is_checked_by_a_few_true_flags():
    counts = [72, 8, 720, 2, 18, 180]
    person = np.repeat(["yes", "no", None] * 2, counts)
    judge = np.repeat(["correct"] * 3 + ["incorrect"] * 3, counts)
    ev = ff.evaluate({"person": person, "judge": judge}, correct="person", proxy="judge")
    proxy = ev.to_dict()["design"]["proxy"]
    assert (ev.accuracy.value, proxy["if_trusted"]["accuracy"]) == close((0.8 * 0.9 + 0.2 * 0.1, 0.8))
    assert proxy["quality"]["recall"]["value"] == close(72 / 74) and proxy["labels_saved"] > 0
    assert ev.errors()["person"].to_list() == ["no"] * 26 and "misleads" not in repr(ev)
    with pytest.raises(ff.InputError, match="Evaluate each model alone"):
        ff.compare(correct={"a": person, "b": person}, missing="unlabelled")


def test_a_filled_in_sample_serves_as_the_truth_and_for_tuning(tmp_path):
    actual, score = scored_rows(3000)
    whole = pl.DataFrame({"id": range(3000), "score": score, "actual": actual})
    whole.drop("actual").write_csv(answers := tmp_path / "answers.csv")
    ff.sample(whole, score="score", size=300).write_csv(drawn := tmp_path / "drawn.csv")
    with pytest.raises(ff.InputError, match="already stand for"):
        ff.evaluate(answers, truth=drawn, id="id", missing="unlabelled")
    own = ff.evaluate(drawn, score="score")
    assert ff.evaluate(answers, truth=drawn, id="id", missing="drop").f1.value == close(own.f1.value)
    choice = own.choose_threshold(holdout=whole)
    assert choice.holdout.f1.value == close(metrics.f1_score(actual, score >= choice.threshold))
    pl.read_csv(drawn).select("id", "actual", w="sample_weight").write_csv(drawn)
    with pytest.raises(ff.InputError, match=r"drawn.csv.*2,700 missing values"):
        ff.evaluate(answers, truth=drawn, id="id", missing="unlabelled", weight="w")


def test_scores_are_no_proxy(judged):
    with pytest.raises(ff.InputError, match="Cut them into labels"):
        ff.evaluate(judged, score="score", proxy=judged["score"].alias("chance"))


def test_every_route_gives_the_same_design(judged, tmp_path, fourfold):
    given = {"score": "score", "proxy": "judge", "strata": "site"}
    judged.write_csv(csv := tmp_path / "all.csv")
    (ff.count(judged[:300], **given) + ff.count(judged[300:], **given)).save(saved := tmp_path / "a.tally")
    judged.drop("actual").with_row_index("id").write_parquet(answers := tmp_path / "answers.parquet")
    judged.select("actual").with_row_index("id").drop_nulls().write_csv(truth := tmp_path / "truth.csv")
    expected = ff.evaluate(judged, **given)
    found = [
        *(ff.evaluate(data, **given).to_dict() for data in (judged.lazy(), duckdb.read_csv(str(csv)), saved)),
        ff.evaluate(answers, truth=truth, id="id", **given).to_dict(),
        pickle.loads(pickle.dumps(expected)).to_dict(),
        fourfold(
            "report", csv, "--score", "score", "--proxy", "judge", "--strata", "site", "--format", "json"
        ).json,
    ]
    for report in found:
        assert report["rows"] == {"read": 6000, "used": 400}
        for name in ("f1", "roc_auc", "mcc"):
            assert report["metrics"][name]["value"] == close(expected[name].value)
            assert report["metrics"][name]["low"] == pytest.approx(expected[name].low, abs=0.01)


@pytest.fixture
def only_alarms():
    actual, score = scored_rows(3000)
    return {"actual": np.where(score >= 0.5, actual, np.nan), "score": score, "missing": "unlabelled"}


def test_a_stratum_without_a_label_leaves_only_what_does_not_depend_on_it(only_alarms):
    with pytest.warns(ff.InputWarning, match='No row is labelled among .* predicted "0"'):
        ev = ff.evaluate(**only_alarms)
    alarms = only_alarms["score"] >= 0.5
    assert ev.precision.value == close(only_alarms["actual"][alarms].mean()) and width(ev.precision) < 0.1
    assert ev.predicted_rate.value == close(alarms.mean())
    known = {name for name, each in ev.to_dict()["metrics"].items() if each["value"] is not None}
    assert known == {"precision", "predicted_rate"}
    assert "no label stands for" in ev.recall.reason
    with pytest.raises(AssertionError, match="no label stands for"):
        ev.require("recall>=0.5")
    assert "no label stands for" in ev.to_html()


@pytest.mark.filterwarnings("ignore::fourfold.InputWarning")
@pytest.mark.parametrize(
    "ask",
    [
        lambda given: ff.evaluate(**given).choose_threshold(),
        lambda given: ff.evaluate(**given).roc_curve(),
        lambda given: ff.evaluate(**given).sweep(),
        lambda given: ff.evaluate(**given, by=np.arange(3000) % 2),
        lambda given: ff.compare(**given | {"score": {"a": given["score"], "b": given["score"] ** 2}}),
        lambda given: ff.rows_needed("precision", ff.evaluate(**given), margin=0.05),
    ],
)
def test_and_nothing_is_built_on_the_rest(only_alarms, ask):
    with pytest.raises(ff.InputError, match="needs a label in every stratum"):
        ask(only_alarms)


def test_a_small_stratum_without_a_label_widens_the_interval():
    rows = rows_of(actual=[0, 1, 1, 0, None], predicted=[0, 0, 1, 1, 2], rows=[4500, 500, 4500, 400, 100])
    with pytest.warns(ff.InputWarning, match="among the 100"):
        ev = ff.evaluate(**rows, missing="unlabelled")
    assert ev.accuracy.low < 0.9 - 0.005 and ev.accuracy.high > 0.91 + 0.005
    assert np.isnan(ev["precision[2]"].value)


def test_labels_that_follow_the_score_or_a_slice_draw_a_warning(judged):
    actual, score = scored_rows(6000)
    near_the_cut = np.where(abs(score - 0.5) < 0.05, actual, np.nan)
    with pytest.warns(ff.InputWarning, match="in their scores"):
        ff.evaluate(actual=near_the_cut, score=score, missing="unlabelled")
    one_site = judged.with_columns(actual=pl.when(pl.col("site") == "a").then("actual"))
    with pytest.warns(ff.InputWarning, match='in "site"'):
        ff.evaluate(one_site, score="score", by="site", missing="unlabelled")
    assert "labels-not-random" not in codes(
        ff.evaluate(judged, score="score", by="site", missing="unlabelled")
    )


def test_compared_models_share_one_design(judged):
    both = judged.with_columns(other=pl.col("score") ** 2)
    comparison = ff.compare(both, score=["score", "other"], proxy="judge")
    totals = [
        (report.confusion.tp + report.confusion.fn, report.predicted_rate.value)
        for report in comparison.reports
    ]
    assert totals[0][0] == close(totals[1][0])
    assert [rate for _, rate in totals] == close([(both[name] >= 0.5).mean() for name in ("score", "other")])
    assert comparison["recall"].p < 0.001


def test_fully_labelled_rows_are_an_ordinary_sample():
    actual, score = scored_rows(200)
    ev, plain = ff.evaluate(actual=actual, score=score, proxy=actual), ff.evaluate(actual=actual, score=score)
    assert ev.to_dict()["metrics"] == plain.to_dict()["metrics"] and "proxy-unused" in codes(ev)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"actual": [None, None], "predicted": [0, 1]}, "No row has a label"),
        ({"actual": [{"a", "b"}, None], "predicted": [{"a"}, {"b"}]}, "one actual class for each row"),
        ({"actual": [None, None, 2], "predicted": [0, 1, 1], "weight": [1, 1, 0]}, "No row has a label"),
        ({"actual": [1, None, 0], "predicted": [1, 0, None]}, "only the truth may be missing"),
    ],
)
def test_what_cannot_stand_for_unlabelled_rows_is_refused(given, message):
    with pytest.raises(ff.InputError, match=message):
        ff.evaluate(**given, missing="unlabelled")


@pytest.mark.parametrize("name", ["audit of 300", "judge who flatters", "5 classes, audit"])
def test_intervals_cover_under_a_design(name, monkeypatch):
    monkeypatch.setattr(designs, "TRUTH_ROWS", 500_000)
    (design,) = (each for each in designs.DESIGNS if each.name.startswith(name))
    assert min(designs.measured(design, 60)[0].values()) >= 0.85
