"""Validation loops on CPU tensors, from the first update to the values."""

from functools import partial

import numpy as np
import torch
from torchmetrics import MeanMetric, MetricCollection
from torchmetrics import classification as tm

import fourfold as ff
from benchmarks import data
from benchmarks.measuring import Case

MASK, MASK_CLASSES, VOID = 512, 21, 255


def class_logits(rows, classes, lead):
    rng = np.random.default_rng(0)
    actual, logits = (
        rng.permutation(np.arange(rows) % classes),
        rng.standard_normal((rows, classes), np.float32),
    )
    logits[np.arange(rows), actual] += lead
    return actual, logits


def single_scores(rows):
    actual, score = data.scores(rows)
    return actual, score.astype(np.float32)


def masks(pixels):
    """Squares of 16 × 16 pixels, a twentieth of them void; a fifth of the predicted pixels are redrawn."""
    rng, shape = np.random.default_rng(0), (max(pixels // MASK**2, 1), MASK // 16, MASK // 16)
    classes, is_void = (
        each.repeat(16, 1).repeat(16, 2)
        for each in (rng.integers(MASK_CLASSES, size=shape), rng.random(shape) < 0.05)
    )
    is_redrawn = rng.random(classes.shape, np.float32) < 0.2
    predicted = np.where(is_redrawn, rng.integers(MASK_CLASSES, size=classes.shape, dtype=np.uint8), classes)
    return np.where(is_void, VOID, classes), predicted


def looped(loop, size):
    def prepare(*columns):
        return partial(
            loop, list(zip(*(torch.from_numpy(each).split(size) for each in columns), strict=True))
        )

    return prepare


def with_meter(metrics, batches, role="score", **options):
    meter = ff.Meter(*metrics, **options)
    for actual, answers in batches:
        meter.update(actual=actual, **{role: answers})
    return list(meter.values().values())


def with_torchmetrics(make, batches):
    metric = make()
    for actual, answers in batches:
        metric.update(answers, actual)
    return [metric.compute().item()]


def four_with_torchmetrics(batches):
    """It has no log loss, so its users take the mean of PyTorch's."""
    loss, metrics = (
        MeanMetric(),
        MetricCollection(
            {
                "1": tm.MulticlassAccuracy(1000, average="micro"),
                "2": tm.MulticlassAccuracy(1000, top_k=5, average="micro"),
                "3": tm.MulticlassF1Score(1000),
            }
        ),
    )
    for actual, logits in batches:
        metrics.update(logits, actual)
        loss.update(torch.nn.functional.cross_entropy(logits, actual), len(actual))
    return [value.item() for value in (*metrics.compute().values(), loss.compute())]


def case(name, rows, make, size, ours, theirs):
    return Case(f"meter: {name}", (rows,), make, looped(ours, size), {"torchmetrics": looped(theirs, size)})


LOOPS = [
    case(
        "macro F1, batches of 128 × 10 logits",
        2_000 * 128,
        partial(class_logits, classes=10, lead=2),
        128,
        partial(with_meter, ["macro_f1"], logits=True),
        partial(with_torchmetrics, partial(tm.MulticlassF1Score, 10)),
    ),
    case(
        "AUC, batches of 256 scores",
        2_000 * 256,
        single_scores,
        256,
        partial(with_meter, ["roc_auc"]),
        partial(with_torchmetrics, tm.BinaryAUROC),
    ),
    case(
        "top-1, top-5, macro F1 and log loss, batches of 250 × 1,000 logits",
        50_000,
        partial(class_logits, classes=1000, lead=4),
        250,
        partial(with_meter, ["accuracy", "top_5_accuracy", "macro_f1", "log_loss"], logits=True),
        four_with_torchmetrics,
    ),
    case(
        "mean IoU, 21 classes, batches of 8 × 512 × 512",
        20 * 8 * MASK**2,
        masks,
        8,
        partial(with_meter, ["macro_iou"], role="predicted", ignore=VOID),
        partial(with_torchmetrics, partial(tm.MulticlassJaccardIndex, MASK_CLASSES, ignore_index=VOID)),
    ),
]
