"""Evaluating a fitted model directly, and scoring one inside scikit-learn's searches."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from fourfold.analysis.api import evaluate
from fourfold.analysis.display import subject_of
from fourfold.analysis.evaluation import Evaluation
from fourfold.analysis.options import DataOptions, Options, check_keywords
from fourfold.base.errors import InputError
from fourfold.ingest.containers import is_frame, plain
from fourfold.ingest.spelling import as_label
from fourfold.measures.names import parse_measure
from fourfold.measures.registry import Basis
from fourfold.measures.values import why_inapplicable


def evaluate_model(model: Any, X: Any, y: Any, **options: Unpack[Options]) -> Evaluation:
    """Evaluate anything with `predict` or `predict_proba` on features `X` and actual labels `y`.

    Where `X` is a frame, `by`, `weight` and `cluster` may name its columns, and `errors()` shows them.
    """
    check_keywords("evaluate_model", options, Options.__annotations__)
    predicted, score = _predictions(model, X), _scores(model, X)
    if predicted is not None and _is_fractional(predicted):
        # Keras and LightGBM models answer `predict` with probabilities.
        predicted, score = None, predicted if score is None else score
    if predicted is None and score is None:
        raise InputError(f"{type(model).__name__} has neither predict nor predict_proba.")
    actual = np.array(y, object) if isinstance(y, list | tuple) and y and isinstance(y[0], str) else y
    return evaluate(X if is_frame(X) else None, actual=actual, predicted=predicted, score=score, **options)


def _predictions(model: Any, X: Any) -> Any:
    return np.asarray(plain(model.predict(X), "predicted")) if hasattr(model, "predict") else None


def _is_fractional(values: Any) -> bool:
    return bool(values.dtype.kind == "f" and (values[np.isfinite(values)] % 1).any())


def _scores(model: Any, X: Any) -> Any:
    """The model's scores, by class where it says which its classes are."""
    if hasattr(model, "predict_proba"):
        score = model.predict_proba(X)
        if isinstance(score, list) and np.ndim(score[0]) == 2:
            return np.column_stack([of_label[:, -1] for of_label in score])
    elif hasattr(model, "decision_function"):
        score = model.decision_function(X)
        score = np.column_stack([-score, score]) if np.ndim(score) == 1 else score
    else:
        return None
    score, classes = np.asarray(plain(score, "score")), getattr(model, "classes_", None)
    if classes is None or score.ndim == 1 or score.shape[1] != len(classes):
        return score
    return {as_label(label): column for label, column in zip(classes, score.T, strict=True)}


@dataclass(frozen=True)
class _Scorer:
    metric: str
    options: Mapping[str, Any]

    def __call__(self, model: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        measure = parse_measure(self.metric.partition("[")[0])
        of_labels = (
            measure.metric.basis in (Basis.COUNTS, Basis.TABLE) and self.options.get("threshold") is None
        )
        outputs = {"predicted": _predictions(model, X)} if of_labels else {"score": _scores(model, X)}
        options: dict[str, Any] = {**outputs, "weight": sample_weight, **self.options}
        report = subject_of(evaluate(actual=y, **options))
        measure = report.measure(self.metric)
        if reason := why_inapplicable(measure, report.sample):
            raise InputError(f"{self.metric} cannot score this model: {reason}.")
        value = report.estimate(measure).value
        return -value if measure.metric.better == "lower" else value


def scorer(metric: str, **options: Unpack[DataOptions]) -> Any:
    """A scorer for scikit-learn's `scoring=`. Where lower is better, as for a loss, it gives the negative."""
    check_keywords("scorer", options, DataOptions.__annotations__)
    parse_measure(metric.partition("[")[0])
    return _Scorer(metric, options)
