"""Which measures a result holds: all that apply in JSON, and the main ones in text."""

from collections.abc import Iterable

import numpy as np

from fourfold.measures.names import AVERAGES, Measure, parse_measure
from fourfold.measures.registry import METRICS
from fourfold.results.estimates import Estimates

OF_EACH_CLASS = ("precision", "recall", "specificity", "npv", "f1", "jaccard")
OF_EACH_SCORE = ("roc_auc", "average_precision")
OF_ENTITIES = ("micro_precision", "micro_recall", "micro_f1")
TOP_K = (2, 3, 5)


def _applying(model: Estimates, names: Iterable[str]) -> list[Measure]:
    return list(filter(model.applies, map(parse_measure, names)))


def _with_asked(model: Estimates, measures: Iterable[Measure]) -> list[Measure]:
    return list(dict.fromkeys([*measures, *model.asked]))


def _top_k(model: Estimates) -> list[str]:
    most, places = len(model.predictions.classes.names) - 1, model.predictions.places
    if places is not None:
        # Further down than any actual class was found, the figure no longer changes.
        most = max(places[np.isfinite(places)].max(initial=0) + 1, 2)
    return [f"top_{k}_accuracy" for k in TOP_K if k <= most]


def _of_ranks(model: Estimates) -> list[str]:
    return [] if model.predictions.places is None else [_top_k(model)[-1], "mrr"]


def _of_masks(model: Estimates) -> list[str]:
    if model.predictions.classes.positive is None:
        return ["macro_iou", "macro_dice", "accuracy"]
    return ["iou", "dice", "precision", "recall", "macro_iou", "accuracy"]


def listed(model: Estimates) -> list[Measure]:
    plain = [name for name, metric in METRICS.items() if metric.listed]
    averaged = [f"{kind}_{name}" for name in OF_EACH_CLASS for kind in AVERAGES]
    of_scores = [f"{kind}_{name}" for name in OF_EACH_SCORE for kind in AVERAGES[:3]]
    names = ["accuracy", *plain, "f0.5", "f2", *_top_k(model), *_of_ranks(model), *averaged, *of_scores]
    if model.predictions.classes.task == "multilabel":
        names += ["macro_brier", "macro_log_loss"]
    return _with_asked(model, _applying(model, names))


def headline(model: Estimates) -> list[Measure]:
    classes, scored = model.predictions.classes, model.predictions.scored
    if classes.task == "spans":
        of_positive = ["precision", "recall", "f1"]
        return _with_asked(model, _applying(model, [*OF_ENTITIES, *of_positive, "macro_f1", "accuracy"]))
    if model.predictions.are_masks and model.sample.decisions:
        return _with_asked(model, _applying(model, _of_masks(model)))
    names = ["accuracy", *_of_ranks(model)]
    if classes.positive is not None:
        names += ["precision", "recall", "specificity", "npv", "f1"]
    if classes.task == "multilabel":
        names += ["hamming_loss", "micro_f1", "macro_f1", "samples_f1"]
    elif classes.positive is None or classes.task == "multiclass":
        names += ["balanced_accuracy", "macro_f1", "mcc", "kappa"]
    else:
        names += ["mcc"]
    names += ["roc_auc", "average_precision"]
    if classes.task != "binary" or classes.positive is None:
        names += ["macro_roc_auc", "macro_average_precision", *_top_k(model)[-1:], "confidence_auc"]
    if scored and not scored.not_probabilities:
        names += ["brier", "log_loss", "ece"]
    elif model.sample.decisions is None:
        names += ["ks"]
    return _with_asked(model, _applying(model, names))


def of_each_class(model: Estimates) -> list[str]:
    sample = model.sample
    if sample.are_flags:
        return []
    if model.predictions.spans:
        return [name for name in OF_EACH_CLASS if not METRICS[name].needs_true_negatives]
    return [*(OF_EACH_CLASS if sample.decisions else ()), *(OF_EACH_SCORE if sample.class_scores else ())]


def in_class_table(model: Estimates) -> tuple[list[str], str]:
    """The columns of the printed table, and the one that ranks the classes."""
    if model.predictions.are_masks:
        return ["precision", "recall", "dice", "iou"], "iou"
    return ["precision", "recall", "f1", *(["roc_auc"] if model.sample.class_scores else [])], "f1"


def of_each_slice(model: Estimates) -> list[Measure]:
    """The first one ranks the slices."""
    classes = model.predictions.classes
    names = ["accuracy", "micro_f1" if classes.task == "multilabel" else "macro_f1"]
    if classes.positive is not None:
        names = [
            "f1",
            "precision",
            "recall",
            "fpr",
            "predicted_rate",
            "accuracy",
            "specificity",
            "npv",
            "prevalence",
        ]
    elif classes.task == "spans":
        names = [*reversed(OF_ENTITIES), "accuracy"]
    if model.predictions.are_masks:
        names = _of_masks(model)
    usual = _applying(model, [*names, "roc_auc"]) or _applying(model, ["macro_roc_auc"])
    chosen = [measure for measure in model.asked[: len(model.options.metric)] if model.applies(measure)]
    return _with_asked(model, [*chosen[:1], *usual])
