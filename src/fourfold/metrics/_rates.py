"""Precision, recall and their kin, for one class or averaged over many."""

from collections.abc import Collection
from typing import Any

from fourfold.metrics._arrays import Data
from fourfold.metrics._averaging import Rate, check_zero_division, read_averaging
from fourfold.metrics._labels import Label
from fourfold.metrics._options import refusal

PRECISION, RECALL, F1 = Rate.named("precision"), Rate.named("recall"), Rate.f_score(1)


def precision_recall_fscore_support(
    y_true: Data,
    y_pred: Data,
    *,
    beta: float = 1.0,
    labels: Data = None,
    pos_label: Label = 1,
    average: str | None = None,
    warn_for: Collection[str] = ("precision", "recall", "f-score"),
    sample_weight: Data = None,
    zero_division: str | float = "warn",
) -> tuple[Any, Any, Any, Any]:
    """Precision, recall, F-beta and the number of actual rows, which is None under an average.

    labels: the classes to score, in order; for label sets, column numbers. By default all that occur, sorted.
    average: None gives an array with each class's value. "binary" scores only `pos_label`. "macro" is the
        classes' mean, and "weighted" their mean by actual rows. "micro" pools their counts first. "samples"
        scores each row of label sets, and takes the mean of the rows.
    zero_division: what stands for 0/0: 0, 1, NaN (which averages leave out), or "warn" for 0 with a warning.
    warn_for: the figures that may give that warning.
    """
    check_zero_division(zero_division)
    if not isinstance(warn_for, list | tuple | set):
        raise refusal("warn_for", warn_for, "a list, tuple or set")
    rates = {"precision": PRECISION, "recall": RECALL, "f-score": Rate.f_score(beta)}
    averaging, targets = read_averaging(y_true, y_pred, labels, pos_label, average, sample_weight)
    precision, recall, f_score = (
        averaging.of(rate if name in warn_for else rate._replace(undefined=None), zero_division)
        for name, rate in rates.items()
    )
    if average is None:
        return precision, recall, f_score, averaging.counts.support.astype(targets.figure_type())
    return float(precision), float(recall), float(f_score), None


def precision_score(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data = None,
    pos_label: Label = 1,
    average: str | None = "binary",
    sample_weight: Data = None,
    zero_division: str | float = "warn",
) -> Any:
    """TP / (TP + FP): how much of what was predicted positive is so.

    The options are those of `precision_recall_fscore_support`.
    """
    return _score(PRECISION, y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)


def recall_score(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data = None,
    pos_label: Label = 1,
    average: str | None = "binary",
    sample_weight: Data = None,
    zero_division: str | float = "warn",
) -> Any:
    """TP / (TP + FN): how many of the positives were found.

    The options are those of `precision_recall_fscore_support`.
    """
    return _score(RECALL, y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)


def specificity_score(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data = None,
    pos_label: Label = 1,
    average: str | None = "binary",
    sample_weight: Data = None,
    zero_division: str | float = "warn",
) -> Any:
    """TN / (TN + FP): how many of the negatives were left alone.

    The options are those of `precision_recall_fscore_support`.
    """
    return _score(
        Rate.named("specificity"), y_true, y_pred, labels, pos_label, average, sample_weight, zero_division
    )


def npv_score(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data = None,
    pos_label: Label = 1,
    average: str | None = "binary",
    sample_weight: Data = None,
    zero_division: str | float = "warn",
) -> Any:
    """TN / (TN + FN): how much of what was predicted negative is so.

    The options are those of `precision_recall_fscore_support`.
    """
    return _score(Rate.named("npv"), y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)


def f1_score(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data = None,
    pos_label: Label = 1,
    average: str | None = "binary",
    sample_weight: Data = None,
    zero_division: str | float = "warn",
) -> Any:
    """2 TP / (2 TP + FP + FN): the harmonic mean of precision and recall.

    The options are those of `precision_recall_fscore_support`.
    """
    return _score(F1, y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)


def fbeta_score(
    y_true: Data,
    y_pred: Data,
    *,
    beta: float,
    labels: Data = None,
    pos_label: Label = 1,
    average: str | None = "binary",
    sample_weight: Data = None,
    zero_division: str | float = "warn",
) -> Any:
    """Like F1, but recall counts `beta` times as much as precision.

    The options are those of `precision_recall_fscore_support`.
    """
    return _score(
        Rate.f_score(beta), y_true, y_pred, labels, pos_label, average, sample_weight, zero_division
    )


def jaccard_score(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data = None,
    pos_label: Label = 1,
    average: str | None = "binary",
    sample_weight: Data = None,
    zero_division: str | float = "warn",
) -> Any:
    """TP / (TP + FP + FN): how far actual and predicted positives overlap.

    The options are those of `precision_recall_fscore_support`, but `zero_division` cannot be NaN.
    """
    check_zero_division(zero_division, allow_nan=False)
    return _score(
        Rate.named("jaccard"), y_true, y_pred, labels, pos_label, average, sample_weight, zero_division
    )


def _score(
    rate: Rate,
    y_true: Data,
    y_pred: Data,
    labels: Data,
    pos_label: Label,
    average: str | None,
    sample_weight: Data,
    zero_division: str | float,
) -> Any:
    """A float, or an array where there is no average."""
    check_zero_division(zero_division)
    averaging, _ = read_averaging(y_true, y_pred, labels, pos_label, average, sample_weight)
    value = averaging.of(rate, zero_division)
    return value if average is None else float(value)
