"""A meter against scikit-learn, and what it keeps, refuses and survives."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn import metrics as sk

import fourfold as ff
from tests.helpers import close, codes, note, scored_rows

random = np.random.default_rng(0)
ACTUAL = random.integers(7, size=600)
LOGITS = random.normal(size=(600, 7)) + 2 * np.eye(7)[ACTUAL]
CHANCES = softmax(LOGITS, 1)
EXPECTED = {
    "macro_f1": sk.f1_score(ACTUAL, LOGITS.argmax(1), average="macro"),
    "top_5_accuracy": sk.top_k_accuracy_score(ACTUAL, LOGITS, k=5),
    "log_loss": sk.log_loss(ACTUAL, CHANCES),
    "brier": np.square(CHANCES - np.eye(CHANCES.shape[1])[ACTUAL]).sum(1).mean(),
}


def fed(meter, start=0, stop=600, **columns):
    columns = columns or {"actual": ACTUAL, "score": LOGITS}
    for first in range(start, stop, 50):
        meter.update(**{name: values[first : first + 50] for name, values in columns.items()})
    return meter


def lean():
    return ff.Meter(*EXPECTED, logits=True)


def test_values_are_plain_floats_under_the_names_given():
    found = fed(lean()).values(prefix="val/")
    assert found == close({f"val/{name}": value for name, value in EXPECTED.items()})
    assert set(map(type, found.values())) == {float}


def test_an_evaluation_gives_values_too():
    ev = ff.evaluate(actual=[1, 0, 1, 1], predicted=[1, 0, 0, 1])
    assert ev.values("sensitivity", "f1[0]", prefix="x_") == close({"x_sensitivity": 2 / 3, "x_f1[0]": 2 / 3})
    assert list(ev.values()) == ["accuracy", "precision", "recall", "specificity", "npv", "f1", "mcc"]
    with pytest.warns(ff.InputWarning, match="roc_auc is NaN: needs scores"):
        assert np.isnan(ev.values("roc_auc")["roc_auc"])


def test_logits_that_were_not_declared_give_no_loss():
    with pytest.warns(ff.InputWarning, match="log_loss is NaN: .* give logits=True"):
        found = fed(ff.Meter("macro_f1", "log_loss")).values()
    assert np.isnan(found["log_loss"]) and found["macro_f1"] == close(EXPECTED["macro_f1"])


def test_without_names_it_serves_every_metric():
    found = fed(ff.Meter(logits=True)).values("macro_roc_auc", *EXPECTED)
    assert found == close(EXPECTED | {"macro_roc_auc": sk.roc_auc_score(ACTUAL, CHANCES, multi_class="ovr")})


def test_what_is_kept_does_not_grow_with_the_classes():
    actual, logits = random.integers(1000, size=2000), random.normal(size=(2000, 1000))
    meter = fed(lean(), stop=2000, actual=actual, score=logits)
    assert len(pickle.dumps(meter)) < logits.nbytes / 100


@pytest.mark.parametrize("shape", [(-1,), (-1, 1, 5, 4)])
def test_a_metric_of_decisions_keeps_no_score(shape):
    actual, score = scored_rows(12_000)
    meter = ff.Meter("f1", threshold=0.4)
    meter.update(actual=actual.reshape(shape), score=score.reshape(shape))
    assert meter.values() == close({"f1": sk.f1_score(actual, score >= 0.4)})
    assert "threshold 0.4" in note(meter.evaluate(), "scores-not-kept")
    assert len(pickle.dumps(meter)) < (2_000 if len(shape) == 1 else score.nbytes * 0.6)


def test_what_was_not_kept_is_refused():
    meter = fed(ff.Meter("accuracy", "top_2_accuracy", logits=True))
    assert meter.values("top_5_accuracy", "macro_f1") == close({x: EXPECTED[x] for x in list(EXPECTED)[:2]})
    for name in ("log_loss", "macro_roc_auc", "ece", "brier[2]"):
        with pytest.raises(ff.InputError, match="did not keep the scores"):
            meter.values(name)
    ev = meter.evaluate()
    assert "scores-not-kept" in codes(ev) and "did not keep" in ev.log_loss.reason
    for ask in (lambda: ev.roc_curve(1), ev.choose_threshold, ev.reliability, lambda: ev.at(0.3)):
        with pytest.raises(ff.InputError, match="did not keep"):
            ask()
    with pytest.raises(ff.InputError, match="Give them to the meter"):
        ff.evaluate(meter.tally, logits=False)
    with pytest.raises(ff.InputError, match="took the score columns to be"):
        ff.evaluate(meter.tally, labels=range(6, -1, -1))


def test_a_tally_may_take_an_ignored_class_back():
    tally = fed(ff.Meter(*EXPECTED, logits=True, ignore=2)).tally
    assert ff.evaluate(tally, ignore=[]).values(*EXPECTED) == close(EXPECTED)


def with_entry(values, place, entry):
    values = values.astype(np.result_type(values, entry))
    values[place] = entry
    return values


BAD = {
    "lengths": ({"score": LOGITS[:49]}, "has 50 rows but"),
    "no score": ({"score": None}, "together with"),
    "width": ({"score": np.ones((50, 8))}, "earlier batches .* 7 .* in one and 8"),
    "NaN score": ({"score": with_entry(LOGITS[:50], (3, 2), np.nan)}, 'row at index 3: column "score" has 1'),
    "NaN label": ({"actual": with_entry(ACTUAL[:50], 4, np.nan)}, 'row at index 4: column "actual" has 1'),
    "stray label": ({"actual": with_entry(ACTUAL[:50], 4, 7)}, '"7".* 7 score columns'),
    "text": ({"score": np.full((50, 7), "high")}, "not a number"),
    "new column": ({"weight": np.ones(50)}, "weight"),
    "labels": ({"score": None, "predicted": ACTUAL[:50]}, "predicted"),
}


@pytest.mark.parametrize("metrics", [(), ("macro_f1",), tuple(EXPECTED)])
@pytest.mark.parametrize("fault", BAD)
def test_a_bad_batch_raises_with_its_number_and_changes_nothing(fault, metrics):
    meter, (change, cause) = fed(ff.Meter(*metrics, logits=True), stop=150), BAD[fault]
    with pytest.raises(ff.InputError, match=f"^Batch 4[:,] .*{cause}"):
        meter.update(**{"actual": ACTUAL[:50], "score": LOGITS[:50]} | change)
    assert fed(meter, start=150).tally.rows == 600
    assert meter.values("macro_f1") == close({"macro_f1": EXPECTED["macro_f1"]})


@pytest.mark.parametrize(
    ("options", "change", "cause"),
    [
        ({}, {"weight": np.array([1, -1.0])}, "negative"),
        ({}, {"score": np.array([0.2, 1.7])}, "logits=True"),
        ({"na": -1}, {"actual": np.array([0, -1])}, "1 missing value"),
        ({"na": -1}, {"score": np.array([0.2, -1])}, "1 missing value"),
    ],
)
def test_a_bad_batch_of_single_scores_raises_at_once(options, change, cause):
    meter = ff.Meter("f1", **options)
    good = {"actual": np.array([0, 1]), "score": np.array([0.2, 0.7]), "weight": np.ones(2)}
    meter.update(**good), meter.update(**good)
    with pytest.raises(ff.InputError, match=f"^Batch 3.*{cause}"):
        meter.update(**good | change)
    assert meter.tally.rows == 4


@pytest.mark.parametrize("metrics", [(), ("macro_f1",), tuple(EXPECTED)])
def test_the_caller_may_fill_its_buffers_again(metrics):
    meter, weight = ff.Meter(*metrics, logits=True), 1 + ACTUAL % 3.0
    buffers = {"actual": np.empty(50, int), "score": np.empty((50, 7)), "weight": np.empty(50)}
    for start in range(0, 600, 50):
        for buffer, values in zip(buffers.values(), (ACTUAL, LOGITS, weight), strict=True):
            buffer[:] = values[start : start + 50]
        meter.update(**buffers)
        assert (buffers["score"] == LOGITS[start : start + 50]).all()
    for buffer in buffers.values():
        buffer[:] = 0
    expected = sk.f1_score(ACTUAL, LOGITS.argmax(1), average="macro", sample_weight=weight)
    assert meter.values("macro_f1") == close({"macro_f1": expected})


@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, lambda meter: pickle.loads(pickle.dumps(meter))])
def test_a_copy_goes_on_alone(clone):
    meter = fed(clone(lean()), stop=300)
    assert fed(clone(meter), start=300).values() == close(EXPECTED)
    assert meter.tally.rows == 300


def test_meters_add_and_stay_as_they_were():
    meters = [fed(lean(), stop=200), lean(), fed(lean(), start=200)]
    assert sum(meters).values() == close(EXPECTED)
    assert fed(sum(meters[:1]), start=200).tally.rows == 600 and meters[0].tally.rows == 200
    with pytest.raises(ff.InputError, match="one has logits=True, the other False"):
        lean() + ff.Meter(*EXPECTED)


def test_tallies_save_and_merge(tmp_path, fourfold):
    paths = [tmp_path / "a.tally", tmp_path / "b.tally"]
    fed(lean(), stop=200).tally.save(paths[0]), fed(lean(), start=200).tally.save(paths[1])
    assert ff.evaluate(sum(map(ff.load, paths))).values(*EXPECTED) == close(EXPECTED)
    assert fourfold("report", *paths, "--format", "json").value("log_loss") == close(EXPECTED["log_loss"])
    with pytest.raises(ff.InputError, match="a meter's summary"):
        ff.load(paths[0]) + ff.count(ACTUAL, LOGITS, logits=True)


def test_reset_forgets_rows_and_shapes():
    meter = fed(lean())
    meter.reset()
    with pytest.raises(ff.InputError, match="no rows"):
        meter.values()
    meter.update(actual=[0, 2], score=np.eye(3)[:2])
    assert meter.values("accuracy") == {"accuracy": 0.5}


def test_mistyped_names_are_refused_before_the_first_batch():
    with pytest.raises(ff.InputError, match="macro_f1"):
        ff.Meter("macro_fl")
    with pytest.raises(TypeError, match=r"Meter\(\) .* Did you mean 'logits'"):
        ff.Meter(logit=True)
    with pytest.raises(TypeError, match="Did you mean 'weight'"):
        ff.Meter().update(actual=[1], predicted=[1], weights=[1])


def test_the_name_of_a_score_says_whose_it_is():
    meter = ff.Meter("recall")
    meter.update(actual=["ham", "spam", "ham"], score=pd.Series([0.9, 0.2, 0.1], name="p_ham"))
    assert meter.values() == {"recall": 0.5}


def test_every_output_of_a_lean_evaluation_can_be_made():
    actual, score = scored_rows(600)
    for meter in (
        fed(ff.Meter(*EXPECTED, "ece", logits=True), actual=ACTUAL, score=LOGITS, by=np.arange(600) % 2),
        fed(ff.Meter("f1"), actual=actual, score=score),
    ):
        ev = meter.evaluate()
        assert "the meter kept only" in ev.to_html() and "Accuracy" in str(ev) and ev.explain()
        assert ev.to_dict()["metrics"]["accuracy"]["value"] == meter.values("accuracy")["accuracy"]
