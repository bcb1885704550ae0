"""However the rows are split into batches, meters and pickles, the result is that of one call."""

import pickle
from itertools import pairwise, product

import numpy as np
import pytest
from scipy.special import expit, softmax

import fourfold as ff
from fourfold.results.meter import backlog, figures
from tests.helpers import close

ROWS = 90
OF_CLASSES = ("macro_f1", "kappa", "top_2_accuracy", "mrr", "log_loss", "brier", "ece", "confidence_auc")
TAGS = np.array(["O", "O", "B-PER", "I-PER", "B-LOC", "I-LOC"])


def classes(rng, shape=(), axis=-1, width=4):
    """Logits are rounded, so that many tie."""
    actual = rng.integers(width, size=(ROWS, *shape))
    logits = (rng.normal(size=(*actual.shape, width)) + np.eye(width)[actual]).round(1).astype(np.float32)
    return {"actual": actual, "score": np.ascontiguousarray(np.moveaxis(logits, -1, axis))}


def binary(rng, shape=()):
    actual = rng.integers(2, size=(ROWS, *shape))
    return {"actual": actual, "score": rng.normal(actual - 0.5).round(1).astype(np.float32)}


def changed(columns, **changes):
    return columns | {name: change(columns.get(name)) for name, change in changes.items()}


def marked(rng, mark):
    return lambda values: np.where(rng.random(values.shape) < 0.1, mark, values)


def labels(rng, shape=()):
    return {name: rng.integers(4, size=(ROWS, *shape)) for name in ("actual", "predicted")}


def designed(rng):
    return {"weight": rng.random(ROWS), "by": np.arange(ROWS) % 2, "cluster": rng.integers(30, size=ROWS)}


def runs(rng):
    row, run = np.divmod(np.arange(ROWS), 3)
    return labels(rng) | {"actual": row % 4, "run": run, "id": row}


def sentences(rng):
    sizes = rng.integers(0, 7, ROWS)
    return {name: [rng.choice(TAGS, size).tolist() for size in sizes] for name in ("actual", "predicted")}


def named(actual):
    return np.array(["d", "b", "c", "a"])[actual]


LOGITS = {"logits": True}
# The metrics, the options, and what makes the columns.
CASES = {
    "labels": (("macro_f1", "mcc"), {}, labels),
    "labels with a design": (("macro_f1", "accuracy"), {}, lambda r: labels(r) | designed(r)),
    "logits": (OF_CLASSES, LOGITS, classes),
    "logits with a design": (OF_CLASSES, LOGITS, lambda r: classes(r) | designed(r)),
    "logits for AUC": (("macro_roc_auc", "log_loss"), LOGITS, classes),
    "raw scores": (("accuracy", "top_2_accuracy"), {}, classes),
    "probabilities": (OF_CLASSES, {}, lambda r: changed(classes(r), score=lambda x: softmax(x, 1))),
    "masked logits": (OF_CLASSES, LOGITS, lambda r: changed(classes(r), score=marked(r, -np.inf))),
    "padding": (OF_CLASSES, LOGITS, lambda r: changed(classes(r), actual=marked(r, -100))),
    "an ignored class": (OF_CLASSES, LOGITS | {"ignore": 2}, classes),
    "gaps": (
        OF_CLASSES,
        LOGITS | {"missing": "drop"},
        lambda r: changed(classes(r), actual=marked(r, np.nan), score=marked(r, np.nan)),
    ),
    "names": (OF_CLASSES, LOGITS, lambda r: changed(classes(r), actual=named)),
    "names in order": (
        OF_CLASSES,
        LOGITS | {"labels": list("dbca")},
        lambda r: changed(classes(r), actual=named),
    ),
    "numbered from 1": (("macro_f1",), LOGITS, lambda r: changed(classes(r), actual=lambda x: x + 1)),
    "listed from 1": (
        ("accuracy", "log_loss"),
        LOGITS | {"labels": [1, 2, 3, 4]},
        lambda r: changed(classes(r), actual=lambda x: x + 1),
    ),
    "a positive class": (("f1", "brier", "ece"), LOGITS | {"positive": 2}, classes),
    "strata": (
        OF_CLASSES,
        LOGITS,
        lambda r: classes(r) | {"strata": np.arange(ROWS) % 2, "weight": 2 + np.arange(ROWS) % 2},
    ),
    "folds": (("accuracy", "log_loss"), LOGITS, lambda r: classes(r) | {"fold": np.arange(ROWS) % 5}),
    "runs": (("accuracy", "macro_f1"), {}, runs),
    "flags": (("accuracy",), {}, lambda r: {"correct": r.integers(2, size=ROWS)}),
    "huge logits": (("accuracy", "log_loss"), LOGITS, lambda r: changed(classes(r), score=lambda x: x + 900)),
    "a proxy": (
        ("accuracy", "log_loss"),
        LOGITS,
        lambda r: changed(classes(r), actual=marked(r, np.nan)) | {"proxy": r.integers(4, size=ROWS)},
    ),
    "lists": (OF_CLASSES, LOGITS, lambda r: {name: each.tolist() for name, each in classes(r).items()}),
    "two columns": (("f1", "log_loss"), LOGITS, lambda r: classes(r, width=2)),
    "one logit": (("f1", "accuracy"), LOGITS, binary),
    "one logit in a column": (("f1",), LOGITS, lambda r: changed(binary(r), score=lambda x: x[:, None])),
    "a cut logit": (("f1", "mcc"), LOGITS | {"threshold": float(expit(0.5))}, binary),
    "a cut score": (("f1", "npv"), {"threshold": 0.7, "positive": 0}, binary),
    "a cut with gaps": (
        ("f1",),
        LOGITS | {"missing": "drop"},
        lambda r: changed(binary(r), score=marked(r, np.nan)),
    ),
    "AUC": (("roc_auc", "log_loss"), LOGITS, lambda r: binary(r) | designed(r)),
    "bins": (("roc_auc", "log_loss"), LOGITS | {"bins": 64}, binary),
    "label sets": (("micro_f1", "macro_f1"), LOGITS | {"task": "multilabel"}, lambda r: binary(r, (3,))),
    "masks": (("macro_iou",), {"ignore": 255}, lambda r: changed(labels(r, (3, 5)), actual=marked(r, 255))),
    "scored masks": (
        ("macro_iou", "log_loss", "top_2_accuracy"),
        LOGITS | {"ignore": 255},
        lambda r: changed(classes(r, (3, 5), 1), actual=marked(r, 255)) | {"weight": r.random(ROWS)},
    ),
    "masks with a channel": (
        ("macro_iou",),
        {},
        lambda r: changed(classes(r, (3, 5), 1), actual=lambda x: x[:, None]),
    ),
    "masks of two classes": (("iou", "accuracy"), LOGITS, lambda r: classes(r, (8, 9), 1, 2)),
    "masks of one score": (
        ("dice", "iou"),
        LOGITS,
        lambda r: changed(binary(r, (8, 9)), score=lambda x: x[:, None]),
    ),
    "tokens": (OF_CLASSES, LOGITS, lambda r: changed(classes(r, (6,)), actual=marked(r, -100))),
    "a stated axis": (("accuracy", "log_loss"), LOGITS | {"class_axis": -1}, lambda r: classes(r, (4,))),
    "token labels": (("accuracy", "macro_f1"), {}, lambda r: labels(r, (6,))),
    "numbered tags": (
        ("micro_f1",),
        {"map": {0: "O", 1: "B-PER", 2: "I-PER", 3: "B-LOC"}},
        lambda r: labels(r, (6,)),
    ),
    "entities": (("micro_f1", "accuracy"), {}, sentences),
}


def as_tensor(values):
    import torch

    return torch.tensor(values) if isinstance(values, np.ndarray) and values.dtype.kind != "U" else values


@pytest.mark.parametrize(
    "place", ["arrays", *(pytest.param(each, marks=pytest.mark.heavy) for each in ("tensors", "a device"))]
)
@pytest.mark.parametrize("case", CASES)
def test_any_split_equals_one_call(case, place, monkeypatch):
    monkeypatch.setattr(backlog, "MOST_WAITING", 700)
    monkeypatch.setattr(backlog, "MOST_ON_DEVICE", 700)
    monkeypatch.setattr(figures, "SCORES_AT_ONCE", 64)
    monkeypatch.setattr(figures, "SCORES_AT_ONCE_ON_DEVICE", 64)
    if place == "a device":
        monkeypatch.setattr("fourfold.sources.containers.COPIED_DEVICES", ())
        monkeypatch.setattr("torch.Tensor.is_cpu", False)
    convert = (lambda values: values) if place == "arrays" else as_tensor
    metrics, options, make = CASES[case]
    for seed in range(4):
        rng = np.random.default_rng(seed)
        columns = make(rng)
        meters = [ff.Meter(*(metrics if seed else ()), **options)]
        # Among so many cuts some batches are empty, and some hold one row.
        for start, stop in pairwise([0, *np.sort(rng.integers(ROWS, size=7 * (seed + 1))), ROWS]):
            meters[-1].update(**{name: convert(values[start:stop]) for name, values in columns.items()})
            if rng.random() < 0.1:
                meters[-1:] = [
                    pickle.loads(pickle.dumps(meters[-1])),
                    ff.Meter(*(metrics if seed else ()), **options),
                ]
        found, expected = sum(meters).evaluate(), ff.evaluate(**columns, **options)
        assert (found.rows, found.labels, found.task) == (expected.rows, expected.labels, expected.task)
        assert found.values(*metrics) == close(expected.values(*metrics), 1e-9)
        for name in metrics:
            one, other = found[name], expected[name]
            assert one.method == other.method, name
            # Draws follow the order of the cells.
            if "bootstrap" not in (one.method or "").lower():
                assert (one.low, one.high) == close((other.low, other.high), 1e-7), name


ODD_VALUES = {"f": [np.nan, np.inf, -1, 0.5, 7], "i": [-1, 0, 7]}


@pytest.mark.parametrize("case", [case for case in CASES if case not in ("lists", "entities")])
def test_a_batch_with_an_odd_value_is_refused_at_once_or_never(case):
    metrics, options, make = CASES[case]
    columns = make(np.random.default_rng(0))
    for named, name in product(((), metrics), columns):
        for odd in ODD_VALUES.get(columns[name].dtype.kind, []):
            meter, rows = ff.Meter(*named, **options), 60
            meter.update(**{key: values[:30] for key, values in columns.items()})
            batch = {key: values[30:60].copy() for key, values in columns.items()}
            batch[name].flat[1] = odd
            try:
                meter.update(**batch)
            except ff.InputError as fault:
                assert str(fault).startswith("Batch 2")
                rows = 30
            assert meter.tally.rows == rows, (named, name, odd)
