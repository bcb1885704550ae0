"""Seeded synthetic predictions."""

import numpy as np


def labels(rows, classes=2, dtype=np.int64):
    rng = np.random.default_rng(0)
    actual = rng.permutation(np.arange(rows) % classes)
    predicted = np.where(rng.random(rows) < 0.8, actual, rng.integers(classes, size=rows))
    return actual.astype(dtype), predicted.astype(dtype)


def weighted_labels(rows):
    return *labels(rows), np.random.default_rng(1).random(rows)


def names(rows, classes=10):
    words = np.array([f"class_{number}" for number in range(classes)], object)
    return tuple(words[column] for column in labels(rows, classes))


def sliced_labels(rows, slices=1000):
    return *labels(rows), np.random.default_rng(1).integers(min(slices, rows // 100), size=rows)


def scores(rows):
    """Distinct float64 scores, with 30% positives."""
    rng = np.random.default_rng(0)
    actual = (rng.random(rows) < 0.3).astype(np.int64)
    return actual, 1 / (1 + np.exp(1 - rng.normal(1.5 * actual)))


def class_probabilities(rows, classes=10):
    rng = np.random.default_rng(0)
    actual = rng.integers(classes, size=rows)
    raised = np.exp(rng.normal(size=(rows, classes)) + 2 * np.eye(classes)[actual])
    return actual, raised / raised.sum(1, keepdims=True)


def label_sets(rows, width=20):
    rng = np.random.default_rng(0)
    actual = rng.random((rows, width), np.float32) < 0.1
    return actual.astype(np.int8), (actual ^ (rng.random((rows, width), np.float32) < 0.03)).astype(np.int8)


def many_models(rows, models=50, classes=10):
    """The actual labels, and those of models that are right on 82% to 84% of the rows."""
    rng = np.random.default_rng(0)
    actual = rng.permutation(np.arange(rows) % classes)
    shares = np.linspace(0.8, 0.825, models)
    return actual, *(
        np.where(rng.random(rows) < each, actual, rng.integers(classes, size=rows)) for each in shares
    )
