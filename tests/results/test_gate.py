"""What a gate checks, what it says of the rest, and its guards and margin."""

import pickle

import numpy as np
import polars as pl
import pytest
from scipy.stats import binomtest

import fourfold as ff
from simulations.gate import failures, margin_passes
from simulations.leaderboard import NOISY
from simulations.populations import Population
from tests.helpers import close, codes, noisy_copy, note, scored_rows

ACTUAL, SCORE = scored_rows(3000)
COUNTRY = np.array(["de", "fr", "us"])[np.arange(3000) % 3]


def words(comparison):
    return " ".join(str(comparison).split())


def shy(**options):
    """The same ranking of the rows, and no alarm."""
    return ff.compare(actual=ACTUAL, score={"old": SCORE, "new": SCORE / 3}, **options)


def changed(*slices, **options):
    """Slices of positives, each as (rows, fixed, broken), and negatives that both models get right."""
    old, new, by = [], [], []
    for number, (rows, fixed, broken) in enumerate(slices):
        old += [0] * fixed + [1] * (rows - fixed)
        new += [1] * (rows - broken) + [0] * broken
        by += [f"s{number}"] * rows
    actual, negatives = [1] * len(by), [0] * len(by)
    models = {"old": old + negatives, "new": new + negatives}
    return ff.compare(actual=actual + negatives, predicted=models, by={"site": by * 2}, **options)


def failed(comparison):
    return comparison.checks.filter("failed").select("metric", "class", "slice").rows()


def test_the_default_gate_passes_a_lost_recall_but_warns_and_names_what_it_left():
    comparison = shy(fail_on_regression=True, by={"country": COUNTRY})
    assert comparison.passed and comparison.checks["metric"].to_list() == ["roc_auc"]
    assert f"recall ({(SCORE[ACTUAL == 1] >= 0.5).mean():.3f} to 0.000)" in note(
        comparison, "worse-unchecked"
    )
    assert "specificity" not in note(comparison, "worse-unchecked")
    left = words(comparison).partition("Not checked: ")[2].partition(". ")[0]
    assert "recall" in left and 'the slices by "country"' in left and "roc_auc" not in left


def test_without_a_gate_nothing_is_checked():
    comparison = shy()
    assert comparison.passed and comparison.checks.is_empty() and comparison.to_dict()["gate"] is None
    assert "worse-unchecked" not in codes(comparison) and "<details>" not in comparison.to_markdown()


def test_a_guard_turns_the_gate_on_and_fails_only_for_a_loss():
    assert failed(shy(guard=["sensitivity", "specificity", "fpr"])) == [("recall", None, None)]
    assert shy(guard="fpr").passed and not shy(guard="fnr").passed


def test_a_guard_sees_a_slice_that_the_whole_hides():
    slices = (500, 40, 0), (500, 0, 40), (500, 5, 5)
    assert changed(*slices, fail_on_regression=True).passed
    comparison = changed(*slices, guard="recall")
    assert failed(comparison) == [("recall", None, "s1")]
    (found,) = comparison.checks.filter(slice="s1").select("before", "after", "p").rows()
    assert list(found) == close([1, 460 / 500, binomtest(0, 40).pvalue], 1e-9)
    assert words(comparison).startswith('FAILED no regression: "new" is worse in the recall within "s1".')


@pytest.mark.parametrize(
    ("others", "broken", "passes"), [(1, 7, True), (1, 8, False), (19, 10, True), (19, 11, False)]
)
def test_the_search_over_slices_is_paid_for(others, broken, passes):
    # The slices share a risk of 1%. Slices that improved do not lower the bar.
    assert (0.5**broken * (others + 1) >= 0.01) == passes
    assert changed((100, 0, broken), *[(100, 20, 0)] * others, guard="recall").passed == passes


def test_a_slice_that_cannot_be_tested_is_told_and_fails_nothing():
    by = {"country": np.where((ACTUAL == 0) & (COUNTRY == "us"), "empty", COUNTRY)}
    for margin in (None, 0.2):
        comparison = ff.compare(actual=ACTUAL, score=[SCORE, SCORE], by=by, guard="recall", margin=margin)
        assert comparison.passed and comparison.checks.filter(slice="empty")["outcome"].item() == "not tested"
        assert "1 check of a slice was not tested: no actual positives" in comparison.requirements[0].reason


def test_a_guard_that_cannot_be_tested_on_all_rows_fails():
    comparison = shy(guard="precision")
    assert not comparison.passed and "precision cannot be tested" in comparison.requirements[0].reason


def test_a_class_is_checked_beside_the_guards_and_can_be_guarded():
    actual = np.arange(3000) % 5
    old = noisy_copy(actual, 5, 0.3, 0)
    new = np.where(actual == 4, noisy_copy(actual, 5, 0.5, 1), actual)
    given = {"actual": actual, "predicted": {"old": old, "new": new}}
    assert failed(ff.compare(**given, guard="mcc")) == [("recall", "4", None)]
    assert failed(ff.compare(**given, guard="recall[4]", margin=0.05)) == [("recall[4]", None, None)]
    lenient = ff.compare(**given, margin=0.05)
    assert lenient.passed and 'recall of "4"' in note(lenient, "worse-unchecked")
    assert not ff.compare(**given, margin=0.05, fail_on_regression=True).passed
    assert ff.compare(**given, margin=0.5, fail_on_regression=True).passed


@pytest.mark.parametrize(
    ("rows", "broken", "outcome"),
    [
        (100, 0, "not shown to be within the margin"),
        (1000, 0, "within the margin"),
        (10_000, 100, "within the margin"),
        (10_000, 195, "not shown to be within the margin"),
        (10_000, 400, "beyond the margin"),
    ],
)
def test_a_margin_asks_for_proof(rows, broken, outcome):
    exact = binomtest(broken, 2 * rows).proportion_ci()
    assert (exact.high <= 0.01, exact.low > 0.01) == (outcome == "within the margin", outcome[0] == "b")
    for interval in ("auto", "none"):
        comparison = changed((rows, 0, broken), margin=0.01, interval=interval)
        assert comparison.checks["outcome"].to_list() == [outcome]
        assert comparison.passed == (outcome == "within the margin")


def test_a_margin_holds_for_a_loss_and_within_each_slice():
    given = {"actual": ACTUAL, "score": {"old": SCORE, "new": SCORE / 3}, "metric": "brier"}
    rise = np.mean((ACTUAL - SCORE / 3) ** 2 - (ACTUAL - SCORE) ** 2)
    assert not ff.compare(**given, margin=rise).passed and ff.compare(**given, margin=rise + 0.02).passed
    assert failed(changed((2000, 0, 0), (30, 0, 0), margin=0.02, guard="recall")) == [("recall", None, "s1")]


def test_a_margin_over_folds_allows_for_as_many_unseen_rows_as_the_exact_bound():
    table = {"actual": ACTUAL[:300], "old": SCORE[:300], "new": SCORE[:300], "fold": np.arange(300) % 5}
    checks = ff.compare(table, score=["old", "new"], fold="fold", metric="accuracy", margin=0.01).checks
    assert checks["low"].item() <= -binomtest(0, 300).proportion_ci().high


def test_flags_have_no_classes_to_leave_unchecked():
    right = (SCORE >= 0.5) == ACTUAL
    comparison = ff.compare(correct={"old": right, "new": right}, fail_on_regression=True)
    assert comparison.passed and "class" not in words(comparison)


def test_one_bad_run_among_few_is_no_regression():
    runs = [noisy_copy(ACTUAL, 2, rate, seed) for seed, rate in enumerate((0.1, 0.1, 0.1, 0.1, 0.1, 0.25))]
    old, new = np.reshape(runs, (2, -1))
    table = {"actual": np.tile(ACTUAL, 3), "old": old, "new": new, "country": np.tile(COUNTRY, 3)}
    table["run"], table["id"] = np.divmod(np.arange(9000), 3000)
    given = {"predicted": ["old", "new"], "by": "country", "guard": "recall"}
    assert not ff.compare(table, **given).passed
    over_runs = ff.compare(table, **given, run="run", id="id")
    assert over_runs.passed and over_runs.ranking["tied_with_best"].all()


@pytest.mark.parametrize("metric", ["roc_auc", "average_precision", "f1", "mcc", "log_loss"])
def test_a_few_rows_without_a_change_prove_no_small_margin(metric):
    given = {"metric": metric, "margin": 0.02}
    assert not ff.compare(actual=ACTUAL[:100], score=[SCORE[:100]] * 2, **given).passed
    assert ff.compare(actual=ACTUAL, score=[SCORE] * 2, **given).passed


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"guard": "recal"}, "Nearest: recall"),
        ({"guard": "prevalence"}, "neither better"),
        ({"guard": "fp"}, "has no test"),
        ({"margin": -0.01}, "from 0 up"),
        ({"margin": True}, "from 0 up"),
        ({"margin": 1}, "one percentage point as 0.01"),
    ],
)
def test_a_gate_that_could_not_work_is_refused(options, message):
    with pytest.raises(ff.InputError, match=message):
        shy(**options)


def test_each_of_many_models_has_its_own_outcome():
    scores = {"old": SCORE, **{f"same{k}": SCORE for k in range(5)}, "shy": SCORE / 3}
    comparison = ff.compare(actual=ACTUAL, score=scores, guard="recall")
    assert [each.met for each in comparison.requirements] == [True] * 5 + [False]
    assert "5 of 6 models are not shown to be worse" in words(comparison)
    assert 'What the gate checked of "shy"' in words(comparison)


def test_a_saved_tally_and_a_pickle_give_the_same_checks(tmp_path):
    models = {"old": SCORE, "new": np.where(COUNTRY == "fr", SCORE / 3, SCORE)}
    given = {"actual": ACTUAL, "score": models, "by": {"country": COUNTRY}}
    ff.count(**given, compare=True).save(path := tmp_path / "both.tally")
    direct = ff.compare(**given, guard="recall")
    assert ("recall", None, "fr") in failed(direct)
    for other in (ff.compare(path, guard="recall"), pickle.loads(pickle.dumps(direct))):
        assert other.checks["p"].to_list() == close(direct.checks["p"].to_list(), 1e-9)
        assert failed(other) == failed(direct)


def test_the_command_writes_a_comment_with_the_outcome_first_and_the_detail_folded(fourfold, tmp_path):
    team = np.where(COUNTRY == "fr", "@all|</details>", COUNTRY)
    new = np.where(COUNTRY == "fr", SCORE / 3, SCORE)
    pl.DataFrame({"actual": ACTUAL, "old": SCORE, "new": new, "team": team}).write_csv(
        path := tmp_path / "p.csv"
    )
    flags = ("compare", path, "--score", "old", "--score", "new", "--by", "team")
    done = fourfold(*flags, "--guard", "recall", "--guard", "fpr", "--format", "markdown")
    shown, *folded = done.out.split("<details>")
    assert done.status == 1 and shown.startswith("**FAILED no regression")
    assert "| False positive rate in 3 slices |" in shown and "Not checked: " in shown
    assert len(folded) == done.out.count("</details>") == 2 and "@all" not in done.out
    done = fourfold(*flags, "--margin", "0.5", "--format", "json")
    assert done.status == 0 and done.json["requirements"][0]["rule"] == "non-inferiority"
    assert done.json["gate"]["margin"] == 0.5 and "recall" in done.json["gate"]["not_checked"]


def test_a_gate_that_passes_into_a_file_still_warns_in_the_log(fourfold, tmp_path):
    pl.DataFrame({"actual": ACTUAL, "old": SCORE, "new": SCORE / 3}).write_csv(path := tmp_path / "p.csv")
    flags = ("--score", "old", "--score", "new", "--fail-on-regression", "--output", tmp_path / "comment.md")
    done = fourfold("compare", path, *flags)
    assert done.status == 0 and '"new" is clearly worse in recall' in " ".join(done.err.split())


def test_equal_models_rarely_fail_many_guards():
    # Without a correction, these 33 checks would fail about a third of the pairs.
    assert failures(Population(), ("accuracy", "roc_auc", "brier"), 10, 60) <= 0.1


def test_a_model_with_rare_large_losses_rarely_passes_at_its_true_loss():
    assert margin_passes(NOISY, "log_loss", 300, 0.05, True, 150)[1] <= 0.03


OLD_AND_NEW = {"new": [1] * 50 + [0] * 50, "old": [1] * 90 + [0] * 10}


def test_a_gate_on_a_long_table_says_which_baseline_it_took(write, fourfold):
    rows = [f"{name},{k},{ok}" for name, flags in OLD_AND_NEW.items() for k, ok in enumerate(flags)]
    path = write("\n".join(["model,id,ok", *rows]))
    gate = ["compare", path, "--model", "model", "--id", "id", "--correct", "ok", "--fail-on-regression"]
    assumed, named = fourfold(*gate, "--format", "json"), fourfold(*gate, "--baseline", "old")
    assert assumed.status == 0 and 'took "new" as the baseline' in assumed.err and "--baseline" in assumed.err
    assert named.status == 1 and '"new" is worse' in named.out and "baseline" not in named.out


def test_the_baseline_can_be_named_in_every_kind_of_comparison(write):
    paths = [write("\n".join(["ok", *map(str, flags)]), name) for name, flags in OLD_AND_NEW.items()]
    for found in (
        ff.compare(correct=OLD_AND_NEW, baseline="old"),
        ff.compare(ff.count(correct=OLD_AND_NEW, compare=True), baseline="old"),
        ff.compare(paths, correct="ok", baseline=str(paths[1])),
    ):
        assert (found.models, found.verdict, found.fixed, found.broken) == (["old", "new"], "worse", 0, 40)
    assert found.errors()["row_index"].to_list() == list(range(50, 90))
    with pytest.raises(ff.InputError, match='the models are "new" and "old"'):
        ff.compare(correct=OLD_AND_NEW, baseline="olde")


def test_thresholds_stay_with_their_models_when_the_baseline_moves():
    scores = dict.fromkeys("abc", (0.2, 0.4, 0.6, 0.8))
    found = ff.compare(actual=[0, 0, 1, 1], score=scores, threshold=[0.1, 0.3, 0.5], baseline="c")
    assert [(each.threshold, each.accuracy.value) for each in found.reports] == [
        (0.5, 1),
        (0.1, 0.5),
        (0.3, 0.75),
    ]
    found = ff.compare(actual=[0, 0, 1, 1], score=scores, threshold={"b": 0.3})
    assert [each.threshold for each in found.reports] == [0.5, 0.3, 0.5]


def test_a_guarded_class_fails_once():
    actual = ["cat", "dog", "fox"] * 40
    answers = {"old": actual, "new": [each.replace("fox", "dog") for each in actual]}
    found = ff.compare(actual=actual, predicted=answers, guard="recall[fox]")
    assert found.checks.filter("failed")["metric"].to_list() == ["accuracy", "recall[fox]"]
    assert not any("recall of" in each.message for each in found.notes)


def test_a_search_of_two_models_takes_the_baseline_too():
    site = ["a", "b", "c", "d"] * 200
    table = {"site": site, "new": [int(each != "c") for each in site], "old": [1] * 800}
    found = ff.diagnose(table, correct=["new", "old"], baseline="old")
    assert found.to_dict()["models"] == ["old", "new"] and found.segments["value"].to_list() == [-1]
    assert set(found.rows(0)["site"]) == {"c"}
