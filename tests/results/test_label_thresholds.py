"""A threshold for each label: choosing them, and taking them back."""

import json

import numpy as np
import pytest
from scipy.stats import binom
from sklearn import metrics as sk

import fourfold as ff
from tests.helpers import close, codes

RANDOM = np.random.default_rng(8)
Y = RANDOM.random((700, 3)) < [0.4, 0.2, 0.1]
LOGITS = (RANDOM.normal(2.5 * Y, 1) - [1, 2, 3]).round(1)
P, WEIGHT = 1 / (1 + np.exp(-LOGITS)), RANDOM.uniform(0.5, 2, 700)
NAMES = ["news", "sport", "art [old]"]
GIVEN = {"actual": Y, "score": P, "labels": NAMES}
CUTS = {"art [old]": 0.2, "news": 0.6, "sport": 0.4}
FLAGGED = np.array([0.6, 0.4, 0.2]) <= P


def best_cut(actual, score, weight, merit):
    """Of equally good ones, the highest."""

    def at(cut):
        flagged = score >= cut
        return round(
            merit(*(weight[rows].sum() for rows in (flagged & actual, flagged & ~actual, ~flagged & actual))),
            9,
        )

    return max(sorted(set(score), reverse=True), key=at)


@pytest.mark.parametrize(
    ("asked", "merit"),
    [
        ({}, lambda tp, fp, fn: 2 * tp / (2 * tp + fp + fn)),
        ({"maximize": "macro_f2"}, lambda tp, fp, fn: 5 * tp / (5 * tp + fp + 4 * fn)),
        ({"maximize": "recall", "require": "precision>=0.8"}, lambda tp, fp, fn: tp * (tp >= 4 * fp)),
        ({"minimize": "hamming_loss"}, lambda tp, fp, fn: -fp - fn),
        ({"cost_fp": 1, "cost_fn": 7}, lambda tp, fp, fn: -fp - 7 * fn),
    ],
)
@pytest.mark.parametrize("weight", [None, WEIGHT])
def test_each_threshold_is_that_of_trying_every_one(asked, merit, weight):
    choice = ff.evaluate(**GIVEN, weight=weight).choose_threshold(**asked)
    expected = [
        best_cut(Y[:, k], P[:, k], np.ones(700) if weight is None else weight, merit) for k in range(3)
    ]
    assert choice.passed and choice.thresholds == dict(zip(NAMES, expected, strict=True))
    assert choice.evaluation.micro_f1.value == close(
        sk.f1_score(Y, expected <= P, average="micro", sample_weight=weight)
    )


def test_costs_by_row_apply_to_every_label():
    choice = ff.evaluate(**GIVEN).choose_threshold(cost_fp=2, cost_fn=10 * WEIGHT)
    flagged = np.array([*choice.thresholds.values()]) <= P
    assert choice.cost == close(2 * (flagged & ~Y).sum() + 10 * WEIGHT @ (Y & ~flagged).sum(1))


@pytest.mark.parametrize(
    "scale", [{"score": LOGITS, "logits": True}, {"score": -LOGITS, "lower_is_positive": True}]
)
def test_other_scales_give_the_same_answers_and_take_their_thresholds_back(scale):
    expected = ff.evaluate(**GIVEN).choose_threshold().evaluation.confusion.matrix
    thresholds = ff.evaluate(actual=Y, **scale).choose_threshold().thresholds
    assert list(thresholds) == [0, 1, 2]
    assert (ff.evaluate(actual=Y, **scale, threshold=thresholds).confusion.matrix == expected).all()


def test_a_threshold_above_every_probability_is_taken_back():
    ev = ff.evaluate(actual=Y & [True, False, True], score=100 * LOGITS, logits=True)
    assert ev.at(ev.choose_threshold().thresholds).confusion.fp[1] == 0


def test_unknown_cells_are_left_out_for_their_own_label():
    truth = np.where((P > 0.3) & (P < 0.6) & [True, False, False], np.nan, Y)
    known = ~np.isnan(truth[:, 0])
    found = ff.evaluate(actual=truth, score=P, missing="cell").choose_threshold().thresholds
    alone = [(Y[known, 0], P[known, 0]), (Y[:, 1], P[:, 1]), (Y[:, 2], P[:, 2])]
    assert [*found.values()] == [
        ff.evaluate(actual=y, score=p).choose_threshold().threshold for y, p in alone
    ]


@pytest.mark.parametrize("design", [{}, {"weight": WEIGHT}, {"cluster": np.arange(700) // 5}])
def test_the_risk_is_divided_among_the_labels_that_have_a_rule(design):
    def alone(k, confidence):
        ev = ff.evaluate(actual=Y[:, k], score=P[:, k], **design)
        return ev.choose_threshold("recall", require="precision>=0.5", confidence=confidence).threshold

    ev = ff.evaluate(**GIVEN, **design)
    every = ev.choose_threshold("recall", require="precision>=0.5", confidence=0.85)
    assert (
        [*every.thresholds.values()]
        == [alone(k, 0.95) for k in range(3)]
        != [alone(k, 0.85) for k in range(3)]
    )
    one = ev.choose_threshold("recall", require="precision[sport]>=0.5", confidence=0.85)
    assert one.thresholds["sport"] == alone(1, 0.85) and one.evaluation["recall[news]"] == 1
    assert "for all labels together" in " ".join(str(every).split())


def test_each_sure_threshold_passes_an_exact_test_at_its_share_of_the_risk():
    choice = ff.evaluate(**GIVEN).choose_threshold("recall", require="precision>=0.5", confidence=0.95)
    counts = choice.evaluation.confusion
    assert choice.passed and (binom.sf(counts.tp - 1, counts.tp + counts.fp, 0.5) <= 0.05 / 3).all()


def test_a_label_that_cannot_meet_a_rule_fails_alone():
    score = np.c_[P[:, :2], np.full(700, 0.5)]
    choice = ff.evaluate(**GIVEN | {"score": score}).choose_threshold(require="precision.low>=0.6")
    assert [(each.rule, each.met) for each in choice.requirements] == [
        (f"precision[{name}].low>=0.6", name != NAMES[2]) for name in NAMES
    ]
    assert str(choice).startswith("For 1 of 3 labels no threshold meets") and not choice.passed


@pytest.mark.parametrize(
    "asked", [{}, {"require": "precision>=0.8"}, {"require": "fpr<=1e-4", "confidence": 0.9}]
)
def test_a_label_that_no_row_has_is_not_predicted(asked):
    choice = ff.evaluate(**GIVEN | {"actual": Y & [True, False, True]}).choose_threshold("recall", **asked)
    assert "nan" not in str(choice)
    assert choice.thresholds["sport"] > P[:, 1].max() and "label-not-tuned" in codes(choice)


def test_a_holdout_is_cut_at_the_same_thresholds_whatever_its_order_of_columns():
    later = ff.evaluate(actual=Y[:400, ::-1], score=P[:400, ::-1], labels=NAMES[::-1])
    tuning = ff.evaluate(actual=Y[400:], score=P[400:], labels=NAMES)
    choice = tuning.choose_threshold("recall", require="precision>=0.9", holdout=later)
    precision = sk.precision_score(Y[:400], np.array([*choice.thresholds.values()]) <= P[:400], average=None)
    assert [each.value for each in choice.holdout.requirements] == close(precision.tolist())
    assert precision.min() < 0.9 and "holdout-missed" in codes(choice) and choice.passed


def test_thresholds_reach_every_route(tmp_path):
    ev, meter = (
        ff.evaluate(**GIVEN, threshold=CUTS),
        ff.Meter("macro_f1", task="multilabel", labels=NAMES, threshold=CUTS),
    )
    meter.update(actual=Y[:300], score=P[:300])
    meter.update(actual=Y[300:], score=P[300:])
    ff.count(**GIVEN, threshold=CUTS).save(tmp_path / "a.tally")
    moved = ff.evaluate(**GIVEN).at(CUTS)
    for each in (ev, moved, meter.evaluate(), ff.evaluate(tmp_path / "a.tally")):
        assert (each.thresholds, each.threshold) == (CUTS, None)
        assert each.macro_f1.value == close(sk.f1_score(Y, FLAGGED, average="macro"))
    assert set(moved.errors()["row_index"]) == set(np.flatnonzero((FLAGGED != Y).any(1)))
    assert ev.at(0.5).micro_f1.value == close(sk.f1_score(Y, P >= 0.5, average="micro"))


def test_compared_models_share_thresholds_or_have_their_own():
    def values(threshold):
        both = ff.compare(**GIVEN | {"score": {"old": P, "new": P}}, threshold=threshold)
        return [each.micro_f1.value for each in both.reports]

    usual, own = (sk.f1_score(Y, flagged, average="micro") for flagged in (P >= 0.5, FLAGGED))
    assert values(CUTS) == close([own, own])
    assert values({"new": CUTS}) == values([0.5, CUTS]) == close([usual, own])


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda ev: ev.at({"news": 0.5}), 'no number for "sport"'),
        (lambda ev: ev.at(CUTS | {"sprot": 0.5}), '"sprot", but the labels'),
        (lambda ev: ev.at(CUTS | {"NEWS": 0.5}), "twice"),
        (lambda ev: ev.choose_threshold("micro_f1"), "all the thresholds at once"),
        (lambda ev: ev.choose_threshold("exact_match"), "all the thresholds at once"),
        (lambda ev: ev.choose_threshold(require="macro_recall>=0.9"), "all the thresholds at once"),
        (lambda ev: ev.choose_threshold("f1[news]"), "same for every label"),
        (lambda ev: ev.choose_threshold(holdout=ff.evaluate(actual=Y, score=P)), "but the holdout"),
        (
            lambda _: ff.evaluate(actual=Y, predicted=FLAGGED, labels=NAMES, threshold=CUTS),
            "only predicted labels",
        ),
        (lambda _: ff.evaluate(actual=Y[:, 0], score=P[:, 0]).at({1: 0.5}), "one threshold"),
    ],
)
def test_what_does_not_fit_the_labels_is_refused(call, words):
    with pytest.raises(ff.InputError, match=words):
        call(ff.evaluate(**GIVEN))


def test_the_kind_of_threshold_that_was_not_chosen_cannot_pass_for_none():
    assert not hasattr(ff.evaluate(**GIVEN).choose_threshold(), "threshold")
    assert not hasattr(ff.evaluate(actual=Y[:, 0], score=P[:, 0]).choose_threshold(), "thresholds")


@pytest.fixture
def topics(examples):
    scores = [word for name in ("politics", "sport", "science", "arts") for word in ("--score", name)]
    return [examples / "topics.csv", "--label-separator", "|", *scores]


def test_the_command_writes_a_file_and_takes_it_or_its_report_back(fourfold, topics, tmp_path):
    saved, report = tmp_path / "a=b.json", tmp_path / "report.json"
    fourfold("threshold", *topics, "--holdout", topics[0], "--save-thresholds", saved, "-o", report)
    chosen = json.loads(report.read_text())
    assert json.loads(saved.read_text()) == chosen["thresholds"] == chosen["holdout"]["thresholds"]
    for file in (saved, report):
        assert (
            fourfold("report", *topics, "--threshold", file, "--format", "json").json["classes"]
            == chosen["classes"]
        )
    assert "already an input" in fourfold("report", *topics, "--threshold", saved, "-o", saved).err


def test_a_file_in_another_encoding_is_to_be_saved_as_utf8(fourfold, topics, tmp_path):
    (tmp_path / "cuts.json").write_text('{"café": 0.5}', encoding="cp1252")
    assert "Save it as UTF-8" in fourfold("report", *topics, "--threshold", tmp_path / "cuts.json").err


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("{sport: 1}", "cannot be read as JSON"),
        ('{"sport": 0.2, "sport": 0.3}', '"sport" twice'),
        ("[0.5]", "a number for each label"),
        ('{"sport": true}', "a number for each label"),
        ('{"sport": NaN}', "not NaN"),
    ],
)
def test_a_bad_file_of_thresholds_is_refused(fourfold, topics, write, text, words):
    done = fourfold("report", *topics, "--threshold", write(text, "cuts.json"))
    assert (done.status, words in done.err) == (2, True)
