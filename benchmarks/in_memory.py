"""Rows in memory: what each library is asked, with its validation on."""

from functools import partial

import numpy as np
import pandas as pd
import pycm
import torch
from sklearn import metrics as sk
from torchmetrics.classification import BinaryAUROC
from torchmetrics.functional import classification as tm

import fourfold as ff
from benchmarks import data
from benchmarks.measuring import Case, Once
from benchmarks.training import class_logits
from fourfold import metrics

SIZES = (1_000, 1_000_000, 10_000_000)
CONFUSION_METRICS = (
    "accuracy balanced_accuracy precision recall specificity npv fpr fnr f1 jaccard mcc kappa youden"
    " lr_positive lr_negative odds_ratio prevalence predicted_rate"
)


def on_arrays(call):
    return lambda *columns: partial(call, *columns)


def converted(convert, call):
    return lambda *columns: partial(call, *map(convert, columns))


def on_tensors(call):
    return converted(torch.from_numpy, lambda *columns: np.asarray(call(*columns), float).tolist())


def with_rapidstats(call):
    """Polars must not be loaded before the fork."""

    def prepare(*columns):
        import rapidstats

        return partial(call, rapidstats, *columns)

    return prepare


def with_pycm(read):
    def call(actual, predicted, weight=None):
        return read(pycm.ConfusionMatrix(actual, predicted, sample_weight=weight))

    return on_arrays(call)


def one_sort(_, score):
    import polars as pl

    return pl.Series(score.ravel()).sort


one_read = on_arrays(lambda *columns: [column.max() for column in columns] and None)


def leaderboard(actual, *models):
    comparison = ff.compare(actual=actual, predicted=list(models))
    str(comparison)
    return comparison.ranking["value"].to_list()


def accuracies_with_reports(actual, *models):
    """Each model's figures by class, with no interval and no test."""
    reports = (sk.classification_report(actual, each, output_dict=True) for each in models)
    return sorted((report["accuracy"] for report in reports), reverse=True)


def binary_f1_peers(*, torchmetrics=True):
    peers = {
        "scikit-learn": on_arrays(lambda a, p, w=None: sk.f1_score(a, p, sample_weight=w)),
        "rapidstats": with_rapidstats(
            lambda r, a, p, w=None: r.metrics.confusion_matrix(a, p, sample_weight=w).fbeta
        ),
        "PyCM": with_pycm(lambda table: table.F1[table.classes[1]]),
    }
    return peers | (
        {"torchmetrics": on_tensors(lambda a, p: tm.binary_f1_score(p, a))} if torchmetrics else {}
    )


def macro_f1_peers(classes):
    return {
        "scikit-learn": on_arrays(partial(sk.f1_score, average="macro")),
        "torchmetrics": on_tensors(lambda a, p: tm.multiclass_f1_score(p, a, classes)),
        "PyCM": with_pycm(lambda table: table.F1_Macro),
    }


def f1(actual, predicted, weight=None):
    return ff.evaluate(actual=actual, predicted=predicted, weight=weight).f1.value


def macro_f1(actual, predicted):
    return ff.evaluate(actual=actual, predicted=predicted).macro_f1.value


def class_report(actual, predicted):
    ev = ff.evaluate(actual=actual, predicted=predicted)
    ev.classes  # noqa: B018 - every class's metrics, with intervals
    return ev.macro_f1.value


def report_of(library):
    return on_arrays(
        lambda a, p: library.classification_report(a, p, output_dict=True)["macro avg"]["f1-score"]
    )


def printing(actual, logits):
    """The rows are counted beforehand; every figure and interval is computed as it is printed."""
    return Once(lambda ev: str(ev) and None, ff.evaluate(actual=actual, score=logits, logits=True))


def both_areas(actual, score):
    ev = ff.evaluate(actual=actual, score=score)
    return ev.roc_auc.value, ev.average_precision.value


def batches(*columns):
    return ([column[start : start + 1000] for column in columns] for start in range(0, len(columns[0]), 1000))


def auc_of_batches(actual, score):
    return ff.evaluate(sum(ff.count(actual=a, score=s) for a, s in batches(actual, score))).roc_auc.value


def torchmetrics_auc_of_batches(actual, score):
    metric = BinaryAUROC()
    for a, s in batches(actual, score):
        metric.update(s, a)
    return metric.compute()


def f1_of_slices(actual, predicted, by):
    return ff.evaluate(actual=actual, predicted=predicted, by=by).slices["f1"].mean()


def slice_by_slice(score, actual, predicted, by):
    return np.mean(
        [score(actual[rows], predicted[rows]) for rows in pd.Series(by).groupby(by).indices.values()]
    )


def confusion_intervals(actual, predicted):
    ev = ff.evaluate(actual=actual, predicted=predicted)
    return {name: (ev[name].low, ev[name].high) for name in CONFUSION_METRICS.split()}["mcc"]


def auc_interval(actual, score):
    area = ff.evaluate(actual=actual, score=score).roc_auc
    return area.low, area.high


AUC_PEERS = {
    "scikit-learn": on_arrays(sk.roc_auc_score),
    "rapidstats": with_rapidstats(lambda r, a, s: r.metrics.roc_auc(a, s)),
    "torchmetrics": on_tensors(lambda a, s: tm.binary_auroc(s, a)),
}
categorical = partial(converted, lambda column: pd.Series(column, dtype="category"))
STRING_PEERS = {name: peer for name, peer in macro_f1_peers(10).items() if name != "torchmetrics"}

CASES = [
    Case("F1, int64", SIZES, data.labels, on_arrays(f1), binary_f1_peers(), one_read),
    Case("F1, bool", SIZES, partial(data.labels, dtype=bool), on_arrays(f1), binary_f1_peers()),
    Case(
        "F1, weights",
        SIZES,
        data.weighted_labels,
        on_arrays(f1),
        binary_f1_peers(torchmetrics=False),
        one_read,
    ),
    Case(
        "class report, 100 classes",
        SIZES,
        partial(data.labels, classes=100),
        on_arrays(class_report),
        macro_f1_peers(100) | {"scikit-learn": report_of(sk)},
        one_read,
    ),
    Case(
        "macro F1, 1,000 classes",
        SIZES,
        partial(data.labels, classes=1000),
        on_arrays(macro_f1),
        macro_f1_peers(1000),
        one_read,
    ),
    Case(
        "macro F1, categorical",
        SIZES,
        data.names,
        categorical(macro_f1),
        {"scikit-learn": categorical(partial(sk.f1_score, average="macro"))},
    ),
    Case("macro F1, strings", SIZES, data.names, on_arrays(macro_f1), STRING_PEERS),
    Case(
        "macro F1, 20 labels a row",
        SIZES,
        data.label_sets,
        on_arrays(macro_f1),
        {
            "scikit-learn": on_arrays(partial(sk.f1_score, average="macro")),
            "torchmetrics": on_tensors(lambda a, p: tm.multilabel_f1_score(p, a, 20)),
        },
        one_read,
    ),
    Case(
        "F1, 1,000 slices",
        SIZES[1:],
        data.sliced_labels,
        on_arrays(f1_of_slices),
        {
            "scikit-learn": on_arrays(partial(slice_by_slice, sk.f1_score)),
            "rapidstats": with_rapidstats(
                lambda r, *columns: slice_by_slice(
                    lambda a, p: r.metrics.confusion_matrix(a, p).fbeta, *columns
                )
            ),
            "torchmetrics": on_arrays(
                partial(
                    slice_by_slice,
                    lambda a, p: float(tm.binary_f1_score(torch.from_numpy(p), torch.from_numpy(a))),
                )
            ),
        },
        one_read,
    ),
    Case(
        "AUC and average precision",
        SIZES,
        data.scores,
        on_arrays(both_areas),
        {
            "scikit-learn": on_arrays(
                lambda a, s: (sk.roc_auc_score(a, s), sk.average_precision_score(a, s))
            ),
            "rapidstats": with_rapidstats(
                lambda r, a, s: (r.metrics.roc_auc(a, s), r.metrics.average_precision(a, s))
            ),
            "torchmetrics": on_tensors(
                lambda a, s: (tm.binary_auroc(s, a), tm.binary_average_precision(s, a))
            ),
        },
        one_sort,
    ),
    Case(
        "macro AUC, 10 class probabilities",
        SIZES,
        data.class_probabilities,
        on_arrays(lambda a, s: ff.evaluate(actual=a, score=s).macro_roc_auc.value),
        {
            "scikit-learn": on_arrays(partial(sk.roc_auc_score, multi_class="ovr")),
            "torchmetrics": on_tensors(lambda a, s: tm.multiclass_auroc(s, a, 10)),
        },
        one_sort,
    ),
    Case(
        "printed report on scores, all intervals",
        SIZES,
        data.scores,
        on_arrays(lambda a, s: str(ff.evaluate(actual=a, score=s)) and None),
        {},
    ),
    Case(
        "printing a report on 1,000 logits a row",
        (50_000,),
        partial(class_logits, classes=1000, lead=4),
        printing,
        {},
    ),
    Case(
        "AUC, batches of 1,000",
        SIZES[1:],
        data.scores,
        on_arrays(auc_of_batches),
        {"torchmetrics": on_tensors(torchmetrics_auc_of_batches)},
    ),
    Case(
        "intervals, confusion metrics",
        (100_000,),
        data.labels,
        on_arrays(confusion_intervals),
        {"rapidstats": with_rapidstats(lambda r, a, p: r.Bootstrap(seed=0).confusion_matrix(a, p).mcc[::2])},
        tolerance=2e-3,
    ),
    Case(
        "interval, AUC",
        (100_000,),
        data.scores,
        on_arrays(auc_interval),
        {"rapidstats": with_rapidstats(lambda r, a, s: r.Bootstrap(seed=0).roc_auc(a, s)[::2])},
        tolerance=2e-3,
    ),
    Case(
        "printed leaderboard of 50 models, 10 classes",
        (100_000,),
        data.many_models,
        on_arrays(leaderboard),
        {"scikit-learn": on_arrays(accuracies_with_reports)},
    ),
    Case("metrics.f1_score", SIZES, data.labels, on_arrays(metrics.f1_score), binary_f1_peers(), one_read),
    Case(
        "metrics.f1_score, strings",
        SIZES[1:2],
        data.names,
        on_arrays(partial(metrics.f1_score, average="macro")),
        STRING_PEERS,
    ),
    Case(
        "metrics.confusion_matrix, 10 classes",
        SIZES[2:],
        partial(data.labels, classes=10),
        on_arrays(metrics.confusion_matrix),
        {
            "scikit-learn": on_arrays(sk.confusion_matrix),
            "torchmetrics": on_tensors(lambda a, p: tm.multiclass_confusion_matrix(p, a, 10)),
        },
        one_read,
    ),
    Case(
        "metrics.confusion_matrix, 2 classes",
        SIZES[2:],
        data.labels,
        on_arrays(metrics.confusion_matrix),
        {"scikit-learn": on_arrays(sk.confusion_matrix)},
        one_read,
    ),
    Case(
        "metrics.classification_report, 100 classes",
        SIZES[2:],
        partial(data.labels, classes=100),
        report_of(metrics),
        {"scikit-learn": report_of(sk)},
        one_read,
    ),
    Case("metrics.roc_auc_score", SIZES, data.scores, on_arrays(metrics.roc_auc_score), AUC_PEERS, one_sort),
]
