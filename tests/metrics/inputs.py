"""Seeded random calls, small enough that absent classes, ties and empty cells are common."""

import inspect

import numpy as np
import pandas as pd
import polars as pl
from scipy import sparse

import fourfold.metrics

CLASSES = [
    np.arange(5),
    np.arange(5),
    np.array([0, 1, 2, 200, 255], np.uint8),
    np.array([-1, 1, 0, -128, 127], np.int8),
    np.array([1, 2**40, -(2**50), 7, 3]),
    np.array([0, 1, 2, 3, 2**32 - 1], np.uint32),
    np.array([0.0, 1.0, -3.0, 1000.0, 5.0]),
    np.arange(5, dtype=np.float32),
    np.array([False, True]),
    np.array(["spam", "ham", "Ham", "žluťoučký", "a label longer than the averages"]),
    np.array(["b", "a", "10", "9", ""], object),
]
CONTAINERS = [
    np.asarray,
    np.asarray,
    np.ndarray.tolist,
    lambda values: tuple(values.tolist()),
    lambda values: np.repeat(values, 2)[::2],
    pd.Series,
    lambda values: pd.Series(values, dtype=bool if values.dtype == bool else "category"),
    lambda values: pd.Series(values).convert_dtypes(),
    lambda values: pl.Series(values.tolist()),
]
COLUMNS = [lambda values: values[:, None], pd.DataFrame]
MATRICES = [np.asarray, np.ndarray.tolist, np.asfortranarray, pd.DataFrame]
SPARSE = [sparse.csr_array, sparse.csc_matrix, sparse.coo_array]


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def some_weights(rng, rows):
    whole = rng.integers(0, 5, rows)
    whole[rng.integers(rows)] = 3
    return pick(rng, [None, None, rng.random(rows), whole, whole / 4])


def some_options(rng, name, **choices):
    """A random value for most of those options that the function has."""
    accepted = inspect.signature(getattr(fourfold.metrics, name)).parameters
    return {
        option: pick(rng, values)
        for option, values in choices.items()
        if option in accepted and (rng.random() < 0.8 or accepted[option].default is inspect.Parameter.empty)
    }


def label_call(rng, name):
    rows = pick(rng, [1, 2, 5, 12, 60])
    if rng.random() < 0.25:
        pool = classes = np.arange(pick(rng, [2, 3, 11]))
        sides = rng.random((2, rows, len(pool))) < pick(rng, [0.1, 0.5])
        sides[0, 0, 0] = True
        args = [pick(rng, MATRICES + SPARSE)(side.astype(pick(rng, [bool, int, float]))) for side in sides]
    else:
        pool = pick(rng, CLASSES)
        classes = pool[: pick(rng, [1, 2, 2, 2, 3, 5])]
        actual, guesses = rng.choice(classes, (2, rows))
        predicted = np.where(rng.random(rows) < 0.4, actual, guesses)
        args = [pick(rng, CONTAINERS + COLUMNS)(side) for side in (actual, predicted)]
    subset = rng.permutation(pool)[: rng.integers(1, len(pool) + 1)]
    return args, some_options(
        rng,
        name,
        labels=[None, None, subset, subset.tolist(), classes[::-1]],
        pos_label=[1, *classes[:2].tolist()],
        average=[None, "binary", "micro", "macro", "weighted", "samples"],
        sample_weight=[some_weights(rng, rows)],
        zero_division=["warn", 0, 1.0, np.nan],
        beta=[0, 0.5, 1, 2, np.inf],
        warn_for=[("recall",), ["precision", "f-score"], set()],
        normalize=[None, "true", "pred", "all"] if name == "confusion_matrix" else [True, False],
        samplewise=[False, False, True],
        adjusted=[False, True],
        weights=[None, "linear", "quadratic"],
        replace_undefined_by=[np.nan, 1.0, -0.5 if "kappa" in name else {"LR+": np.inf, "LR-": 0.0}],
        target_names=[None, None, [f"class {label}" for label in classes]],
        digits=[0, 2, 2, 4],
        output_dict=[False, False, True],
    )


def score_call(rng, name):
    rows = pick(rng, [2, 5, 12, 60])
    pool = pick(rng, CLASSES)
    shape = "one" if "curve" in name or "thresholds" in name else pick(rng, ["one", "one", "classes", "sets"])
    classes = pool[: pick(rng, [1, 2, 2, 2, 2, 2, 3] if shape == "one" else [2, 3, 3, 5])]
    size = rows if shape == "one" else (rows, len(classes))
    tied = rng.random() < 0.5
    score = rng.integers(0, 5, size) / 4 if tied else rng.random(size)
    if shape == "classes":
        score = (score + 0.25) / (score + 0.25).sum(1, keepdims=True)
    elif "loss" not in name:
        score = pick(rng, [score, score - 0.5, score.astype(np.float32), (score * 8).astype(int) - 3])
        tied = tied or score.dtype.kind == "i"
    if shape == "sets":
        actual = pick(rng, MATRICES)((rng.random(size) < 0.5).astype(pick(rng, [bool, int])))
    else:
        actual = pick(rng, CONTAINERS + (COLUMNS if shape == "one" else []))(rng.choice(classes, rows))
    weights = some_weights(rng, rows)
    if tied and name == "roc_curve" and weights is not None:
        # Which points count as in line would otherwise depend on how sums round.
        weights = np.ceil(weights * 8) / 8
    # scikit-learn's partial area breaks down where a class has rows but no weight.
    every_row_counts = weights is None or weights.all()
    return [
        actual,
        pick(rng, [np.asarray, pd.Series if shape == "one" else pd.DataFrame])(score),
    ], some_options(
        rng,
        name,
        labels=[None] if shape == "sets" else [None, np.sort(classes), np.sort(classes).tolist(), classes],
        pos_label=[None, 1, *classes[:2].tolist()] if shape == "one" else [1],
        average=[None, "micro", "macro", "weighted", "samples"],
        sample_weight=[weights],
        drop_intermediate=[False, True],
        max_fpr=[None, 0.1, 0.5, 1] if shape != "classes" and every_row_counts else [None, None, 1],
        multi_class=["ovr", "ovo"],
        normalize=[True, False],
        scale_by_half=["auto", True, False],
        k=[1, 1, 2, 3],
    )
