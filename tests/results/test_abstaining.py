"""Answering only when sure: evaluating at a cut on the confidence, and choosing that cut."""

import pickle

import numpy as np
import pytest
from scipy.stats import binom, binomtest
from sklearn import metrics as sk

import fourfold as ff
from simulations import cuts
from tests.helpers import close, codes, note, scored_rows

RANDOM = np.random.default_rng(5)
Y = RANDOM.choice(3, 900, p=[0.5, 0.35, 0.15])
LOGITS = 2 * (RANDOM.standard_normal((900, 3)) + 2 * np.eye(3)[Y])
P = np.exp(LOGITS) / np.exp(LOGITS).sum(1, keepdims=True)
ANSWER, SURE = P.argmax(1), P.max(1).round(2)
WEIGHT, GROUP = RANDOM.uniform(0.2, 3, 900), RANDOM.integers(0, 30, 900)
COLUMNS = {"actual": Y, "predicted": ANSWER, "score": SURE}
TABLE = {"actual": Y, "predicted": ANSWER, "confidence": SURE}


@pytest.mark.parametrize(
    ("given", "confidence"),
    [
        (COLUMNS, SURE),
        ({"actual": Y, "score": P}, P.max(1)),
        ({"actual": Y, "score": LOGITS, "logits": True}, P.max(1)),
    ],
)
@pytest.mark.parametrize("weight", [None, WEIGHT])
def test_figures_are_those_of_the_sure_rows(given, confidence, weight):
    ev, kept = ff.evaluate(**given, weight=weight, abstain_below=0.9), confidence >= 0.9
    own = {"sample_weight": None if weight is None else weight[kept]}
    assert (ev.rows, ev.passed_on) == (kept.sum(), (~kept).sum())
    assert ev.accuracy.value == close(sk.accuracy_score(Y[kept], ANSWER[kept], **own))
    assert ev.macro_f1.value == close(sk.f1_score(Y[kept], ANSWER[kept], average="macro", **own))
    assert ev.coverage.value == close(np.average(kept, weights=weight))
    assert ev["coverage[2]"].value == close(
        np.average(kept, weights=(Y == 2) * (1 if weight is None else weight))
    )
    assert set(ev.errors()["row_index"]) == set(np.flatnonzero(kept & (Y != ANSWER)))
    assert str(pickle.loads(pickle.dumps(ev))) == str(ev)


def test_coverage_has_the_interval_of_a_share_under_its_design():
    found = ff.evaluate(**COLUMNS, abstain_below=0.9).coverage
    wilson = binomtest(int((SURE >= 0.9).sum()), 900).proportion_ci(method="wilson")
    assert [found.low, found.high] == close(list(wilson), 1e-9)
    for design in ({"cluster": SURE // 0.03}, {"weight": WEIGHT}, {"fold": GROUP % 5}):
        expected = ff.evaluate(correct=SURE >= 0.9, **design).accuracy
        assert ff.evaluate(**COLUMNS, **design, abstain_below=0.9).coverage.to_dict() == pytest.approx(
            expected.to_dict()
        )


@pytest.mark.parametrize("threshold", [None, 0.3])
@pytest.mark.parametrize("columns", [1, 2])
def test_of_two_classes_the_confidence_is_the_probability_of_the_predicted_one(threshold, columns):
    actual, p = scored_rows(400)
    flagged, score = p >= (threshold or 0.5), p if columns == 1 else np.c_[1 - p, p]
    kept = np.where(flagged, p, 1 - p) >= 0.65
    ev = ff.evaluate(actual=actual, score=score, abstain_below=0.65)
    ev = ev.at(threshold) if threshold else ev
    assert ev.confusion.matrix.tolist() == sk.confusion_matrix(actual[kept], flagged[kept]).tolist()
    assert set(ev.errors()["row_index"]) == set(np.flatnonzero(kept & (flagged != actual)))


def test_a_confidence_equal_to_the_cut_is_answered_also_where_it_became_a_probability():
    given = {"actual": [0, 1, 0, 1], "predicted": [0, 1, 0, 0], "score": [0.1, 0.1, 0.05, 0.9]}
    assert ff.evaluate(**given, score_of="predicted", abstain_below=0.1).rows == 3


def test_a_rounded_probability_and_its_complement_are_equally_sure():
    ev = ff.evaluate(actual=np.arange(1001) > 500, score=np.arange(1001) / 1000, abstain_below=0.93)
    assert ev.rows == 2 * 71
    assert ev.risk_coverage_curve()["abstain_below"].to_list() == [k / 1000 for k in range(1000, 499, -1)]


def test_an_answer_that_is_neither_class_is_not_made_sure_by_the_truth():
    given = {
        "actual": ["no", "yes", "no", "yes"],
        "predicted": ["?", "?", "no", "yes"],
        "labels": ["no", "yes"],
    }
    assert ff.evaluate(**given, score=[0.9, 0.9, 0.1, 0.8], score_of="positive", abstain_below=0.7).rows == 2


def test_every_format_counts_the_rows_passed_on(fourfold, examples, tmp_path):
    confidence = np.loadtxt(examples / "tickets.csv", delimiter=",", skiprows=1, usecols=3)
    passed, call = int((confidence < 0.8).sum()), ("report", examples / "tickets.csv", "--abstain-below", 0.8)
    for format in ("text", "markdown", "html"):
        assert f"{passed} of 4,000 rows" in fourfold(*call, "--format", format).out
    assert f"passed_on,,,,{passed}," in fourfold(*call, "--format", "csv").out
    report = fourfold(*call, "--format", "json").json
    assert (report["abstention"]["passed_on"], report["rows"]) == (
        passed,
        {"read": 4000, "used": 4000 - passed},
    )
    assert sum(each["passed_on"] for each in report["abstention"]["classes"]) == passed
    assert fourfold(*call, "--require", "coverage>=0.9").status == 1


def test_a_slice_that_is_never_answered_is_still_counted():
    group = np.where(SURE < 0.6, "hard", "easy")
    ev = ff.evaluate(**COLUMNS, by={"kind": group}, abstain_below=0.9)
    first = ev.to_dict()["abstention"]["slices"][0]
    assert (first["by"], first["passed_on"], first["coverage"]["value"]) == (
        {"kind": "hard"},
        (SURE < 0.6).sum(),
        0,
    )
    assert "hard" in str(ev) and "hard" in ev.to_html()


def test_meters_and_saved_tallies_give_the_same(tmp_path):
    expected = ff.evaluate(actual=Y, score=P, abstain_below=0.9).values("coverage", "accuracy")
    meter = ff.Meter("coverage", "accuracy", abstain_below=0.9)
    for batch in np.array_split(np.arange(900), 7):
        meter.update(actual=Y[batch], score=P[batch])
    ff.count(actual=Y, score=P).save(tmp_path / "a.tally")
    assert meter.values() == expected
    assert ff.evaluate(tmp_path / "a.tally", abstain_below=0.9).values("coverage", "accuracy") == expected


def test_coverage_is_a_main_figure_with_an_explanation():
    ev, answered = ff.evaluate(**COLUMNS, abstain_below=0.9), (SURE >= 0.9).sum()
    assert "coverage" in ev and "coverage" not in ff.evaluate(**COLUMNS)
    assert ev.values()["coverage"] == close(answered / 900)
    assert f"{answered} / 900" in ev.explain("coverage") and "Accuracy" not in ev.explain("coverage")
    assert f"{900 - answered} of 900 rows" in note(ev, "abstained")


def test_the_curve_has_every_cut():
    curve = ff.evaluate(**COLUMNS, weight=WEIGHT, abstain_below=0.9).risk_coverage_curve()
    assert curve["abstain_below"].to_list() == sorted(set(SURE), reverse=True)
    for below, coverage, accuracy, error_rate in curve.rows():
        assert coverage == close(np.average(below <= SURE, weights=WEIGHT))
        assert accuracy == close(1 - error_rate) == np.average(Y == ANSWER, weights=WEIGHT * (below <= SURE))


def figures_at(below, weight):
    weight, right = (below <= SURE) * weight, Y == ANSWER
    tp, flagged, actual = (weight[rows].sum() for rows in ((Y == 2) & right, ANSWER == 2, Y == 2))
    return {
        "coverage": weight.sum() / WEIGHT.sum(),
        "coverage[2]": actual / WEIGHT[Y == 2].sum(),
        "accuracy": np.average(right, weights=weight),
        "error_rate": np.average(~right, weights=weight),
        "precision[2]": tp / flagged,
        "f1[2]": 2 * tp / (flagged + actual),
    }


@pytest.mark.parametrize(
    ("goal", "rules"),
    [
        ("coverage", [("accuracy", ">=", 0.97)]),
        ("coverage", [("error_rate", "<=", 0.04)]),
        ("coverage", [("precision[2]", ">=", 0.85), ("accuracy", ">=", 0.9)]),
        ("coverage[2]", [("f1[2]", ">=", 0.9)]),
        ("accuracy", [("coverage", ">=", 0.7), ("coverage[2]", ">=", 0.75)]),
    ],
)
def test_the_choice_is_that_of_trying_every_cut(goal, rules):
    found = {below: figures_at(below, WEIGHT) for below in sorted(set(SURE))}
    allowed = [
        below
        for below, figures in found.items()
        if all(
            figures[name] >= limit if sign == ">=" else figures[name] <= limit for name, sign, limit in rules
        )
    ]
    choice = ff.evaluate(**COLUMNS, weight=WEIGHT).choose_threshold(
        goal, require=["{}{}{}".format(*r) for r in rules]
    )
    assert choice.passed and choice.threshold == max(allowed, key=lambda below: found[below][goal])
    assert choice.evaluation[goal].value == close(found[choice.threshold][goal])


@pytest.mark.parametrize("cluster", [None, GROUP])
def test_a_rule_on_a_bound_uses_the_interval_that_is_reported(cluster):
    def low(below):
        return ff.evaluate(**COLUMNS, cluster=cluster, abstain_below=below).accuracy.low

    choice = ff.evaluate(**COLUMNS, cluster=cluster).choose_threshold(
        "coverage", require="accuracy.low>=0.94"
    )
    assert choice.passed and choice.threshold == next(cut for cut in sorted(set(SURE)) if low(cut) >= 0.94)


def test_a_sure_choice_passes_an_exact_test_however_the_rule_is_put():
    ev = ff.evaluate(**COLUMNS)
    sure, same = (
        ev.choose_threshold("coverage", require=r, confidence=0.95)
        for r in ("accuracy>=0.95", "error_rate<=0.05")
    )
    right = (Y == ANSWER)[sure.threshold <= SURE]
    assert sure.passed and binom.sf(right.sum() - 1, len(right), 0.95) <= 0.05
    assert (
        same.threshold == sure.threshold > ev.choose_threshold("coverage", require="accuracy>=0.95").threshold
    )


def test_a_few_right_answers_cannot_vouch_for_a_strict_rule():
    ev = ff.evaluate(actual=Y[:60], predicted=Y[:60], score=SURE[:60])
    choice = ev.choose_threshold("coverage", require="accuracy>=0.98", confidence=0.95)
    assert not choice.passed and "cannot show" in choice.requirements[0].reason


def test_the_rule_holds_where_a_search_without_confidence_is_nearly_always_fooled():
    (sure, naive), *_ = cuts.abstaining(("flat just under the floor", 500, "plain"), 60)
    assert sure >= 0.9 and naive <= 0.2


def test_light_mistakes_among_heavy_rows_do_not_make_a_rule_sure():
    # 25 heavy rows are all right, which any accuracy above 89% would often give. The light rows add little.
    weight, wrong = np.r_[np.full(25, 50.0), np.ones(200)], np.arange(225) >= 215
    ev = ff.evaluate(actual=Y[:225], predicted=(Y[:225] + wrong) % 3, score=np.ones(225), weight=weight)
    assert not ev.choose_threshold("coverage", require="accuracy>=0.95", confidence=0.95).passed


def test_a_holdout_is_cut_at_the_same_confidence():
    tuning, later = (
        {name: each[rows] for name, each in TABLE.items()} for rows in (slice(600), slice(600, None))
    )
    choice = ff.evaluate(tuning).choose_threshold("coverage", require="accuracy>=0.97", holdout=later)
    kept = later["confidence"] >= choice.threshold
    assert (choice.holdout.rows, choice.holdout.passed_on) == (kept.sum(), (~kept).sum())
    assert choice.holdout.accuracy.value == close(np.mean((later["actual"] == later["predicted"])[kept]))
    assert f"{(~kept).sum()} of 300 rows" in str(choice) and "optimistic" not in codes(choice)


def test_the_command_chooses_under_a_rule_on_coverage(fourfold, examples):
    done = fourfold("threshold", examples / "tickets.csv", "--require", "coverage>=0.8", "--format", "json")
    assert done.json["goal"]["metric"] == "accuracy" and 0.8 <= done.value("coverage") < 0.81


ACTUAL, SCORE = scored_rows(200)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"actual": Y, "predicted": ANSWER}, "class probabilities or a column of confidence"),
        ({"actual": ACTUAL, "score": 9 * SCORE, "threshold": 3}, "only if it is a probability"),
        ({"actual": ACTUAL, "score": SCORE, "bins": True}, "bins"),
        ({"actual": ACTUAL, "score": SCORE, "lower_is_positive": True}, "lower_is_positive"),
        ({"actual": P > 0.2, "score": P}, "one answer a row"),
        ({**COLUMNS, "score": SURE / 2}, "None of the 900 rows is answered.*highest confidence is 0.5"),
        (
            {
                **COLUMNS,
                "run": np.arange(900) // 450,
                "id": np.arange(900) % 450,
                "actual": np.tile(Y[:450], 2),
            },
            "Each run",
        ),
        ({**COLUMNS, "fold": SURE < 0.6}, "in 1 of the 2 folds"),
    ],
)
def test_what_cannot_abstain_is_refused(given, words):
    with pytest.raises(ff.InputError, match=words):
        ff.evaluate(**given, abstain_below=0.9)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: ff.evaluate(**COLUMNS, require="coverage>=0.5"), "abstain_below"),
        (lambda: ff.compare(actual=Y, score=[P, P], abstain_below=0.9), "cannot be paired"),
        (lambda: ff.evaluate(**COLUMNS).choose_threshold(), "when to abstain"),
        (lambda: ff.evaluate(**COLUMNS).choose_threshold("coverage"), "Add a rule"),
        (
            lambda: ff.evaluate(**COLUMNS).choose_threshold("coverage", require="macro_f1>0.9"),
            "cannot go by macro_f1",
        ),
        (
            lambda: ff.evaluate(**COLUMNS).choose_threshold("coverage", require="recall>0.9"),
            "no positive class",
        ),
        (
            lambda: ff.evaluate(actual=ACTUAL, score=SCORE, abstain_below=0.7).choose_threshold(),
            "which rows are answered",
        ),
        (
            lambda: ff.evaluate(actual=ACTUAL, score=SCORE, abstain_below=0.7).sweep("coverage"),
            "in the report",
        ),
    ],
)
def test_what_would_mislead_is_refused(call, words):
    with pytest.raises(ff.InputError, match=words):
        call()
