"""What a fitted model answers: which of it is labels, which is scores, and whose each score is."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fourfold.base.arrays import Array, Floats
from fourfold.base.errors import InputError
from fourfold.base.spelling import as_label, is_collection, loosely
from fourfold.base.text import quotes
from fourfold.interpret.classes import pair_of
from fourfold.models.margins import by_class
from fourfold.options import LONG_TABLES, MADE_COUNTS, Options
from fourfold.sources.containers import frame_columns, is_frame, plain

# The model and `y` stand in for these.
OF_ROWS = (Options.actual, Options.predicted, Options.score, *MADE_COUNTS, *LONG_TABLES, Options.compare)


@dataclass(frozen=True, eq=False)
class Answers:
    """Each of the model's methods is called only if it is needed, and once."""

    model: Any
    features: Any
    y: Any
    options: Options

    def as_options(self, *, labels: bool = True, scores: bool = True, ranks_only: bool = False) -> Options:
        """The options with the truth and the answers filled in. Without labels, scores are always given."""
        predicted = self._predicted if labels and not self._predicts_scores else None
        score = self._scores(ranks_only) if scores or predicted is None else None
        if predicted is None and score is None:
            has_labels = hasattr(self.model, "predict")
            lacks = "predict_proba nor decision_function" if has_labels else "predict nor predict_proba"
            raise InputError(
                f"{type(self.model).__name__} has neither {lacks}. Give its answers yourself, as in"
                " evaluate(y, answers)."
            )
        actual = self.y if isinstance(self.y, str) else self._truth
        return self.options.but(actual=actual, predicted=predicted, score=self._named(score))

    @cached_property
    def _truth(self) -> Any:
        y = self.y
        if isinstance(y, str) and is_frame(self.features):
            return dict(frame_columns(self.features)).get(y, [])
        y = plain(y, "y")
        if isinstance(y, np.ndarray) and not y.ndim:
            raise InputError("y is a single value. Give one value for each row.")
        # Beside a frame, a list of texts would be taken for the names of columns.
        return np.array(y, object) if isinstance(y, list) and y and isinstance(y[0], str) else y

    @cached_property
    def _is_multilabel(self) -> bool:
        head = self._truth.head(1).to_numpy() if hasattr(self._truth, "head") else self._truth[:1]
        return any(isinstance(row, set | frozenset) or (is_collection(row) and len(row) != 1) for row in head)

    @cached_property
    def _actual_labels(self) -> set[str]:
        """In one spelling. Only a model that does not list its classes costs this pass."""
        return {loosely(as_label(label)) for label in set(np.ravel(self._truth).tolist())}

    @cached_property
    def _classes(self) -> Array | None:
        """The model's own, in the order of its columns. A multilabel model lists positions instead."""
        classes = getattr(self.model, "classes_", None)
        if classes is None or self._is_multilabel or any(map(is_collection, classes)):
            return None
        return np.asarray(classes)

    @cached_property
    def _predicted(self) -> Array | None:
        return self._output("predict") if hasattr(self.model, "predict") else None

    def _output(self, method: str) -> Array:
        output = getattr(self.model, method)(self.features)
        if method == "predict_proba" and isinstance(output, list) and output and np.ndim(output[0]) == 2:
            classes = getattr(self.model, "classes_", [(0, 1)] * len(output))
            output = np.column_stack([_of_positive(*label) for label in zip(output, classes, strict=True)])
        values = np.asarray(plain(output, method))
        return values[:, 0] if values.shape[1:] == (1,) and not self._is_one_class_table(method) else values

    def _is_one_class_table(self, method: str) -> bool:
        return method == "predict_proba" and self._classes is not None and len(self._classes) == 1

    @cached_property
    def _predicts_scores(self) -> bool:
        """Keras and LightGBM models answer `predict` with probabilities, which may be exactly 0 and 1."""
        values = self._predicted
        if values is None or values.dtype.kind not in "fiub":
            return False
        if values.ndim == 2 and not self._is_multilabel:
            return values.dtype.kind == "f"
        if values.dtype.kind != "f":
            return False
        if (values[np.isfinite(values)] % 1).any():
            return self._classes is None or not np.isin(values, self._classes).all()
        if any(hasattr(self.model, name) for name in ("classes_", "predict_proba", "decision_function")):
            return False
        if self.options.logits or not np.isin(values, (0, 1)).all():
            return self.options.logits
        if self._is_multilabel or self._actual_labels <= {"0", "1"}:
            return True
        return (
            len(self._actual_labels) <= 2 and not {*map(as_label, np.unique(values))} <= self._actual_labels
        )

    def _scores(self, ranks_only: bool) -> Array | None:
        has_probabilities = hasattr(self.model, "predict_proba")
        # The probabilities of two classes rank as their margin does, until they are rounded to 0 or 1.
        ranks_two = ranks_only and self._classes is not None and len(self._classes) == 2
        if hasattr(self.model, "decision_function") and (
            self.options.logits or ranks_two or not has_probabilities
        ):
            return self._margins()
        if not has_probabilities and not self._predicts_scores:
            return None
        score = self._output("predict_proba") if has_probabilities else self._predicted
        assert score is not None
        are_shares = not ((score < 0) | (score > 1)).any()
        if has_probabilities and are_shares and self.options.logits:
            raise InputError(
                f"{type(self.model).__name__} gives probabilities, not log-odds. Leave out {Options.logits}."
            )
        if score.ndim == 2 or not self._second_of_two_known():
            return score
        return (
            np.column_stack([1 - score, score])
            if are_shares and not self.options.logits
            else self._both(score)
        )

    def _margins(self) -> Floats:
        margins = self._output("decision_function")
        if margins.ndim == 1:
            return self._both(margins)
        if self._classes is None:
            return margins
        return by_class(margins, self.model, self._classes, lambda: self._predicted)

    def _both(self, margin: Floats) -> Floats:
        """A column for each of two classes. Log-odds are the difference of the two, so each takes half."""
        return np.outer(margin, (-0.5, 0.5) if self.options.logits else (-1.0, 1.0))

    def _second_of_two_known(self) -> bool:
        """Whether a lone score is known to be the second class's, whichever class was named positive."""
        if self.options.lower_is_positive or self._is_multilabel:
            return False
        if self._classes is not None:
            return len(self._classes) == 2
        if self.options.positive is None:
            return len(self.options.labels or ()) == 2 and not pair_of(self.options.labels or ())
        is_first = loosely(self.options.positive) == loosely(self.options.map.get("0", "0"))
        return is_first and self._actual_labels <= {"0", "1"}

    def _named(self, score: Array | None) -> Any:
        if score is None or self._classes is None or score.shape[1:] != self._classes.shape:
            return score
        return dict(zip(map(as_label, self._classes), score.T, strict=True))


def _of_positive(probabilities: Floats, classes: Any) -> Floats:
    """One label's probability. A label that never varied in training has a column only for what was seen."""
    seen = list(map(as_label, classes))
    pair = pair_of(seen)
    if pair is None:
        raise InputError(
            f"The model has several outputs, and one has the classes {quotes(seen)}, not just present and"
            " absent. Evaluate each output on its own."
        )
    return probabilities[:, seen.index(pair[1])] if pair[1] in seen else np.zeros(len(probabilities))
