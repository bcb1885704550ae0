"""Evaluating a fitted model directly."""

from typing import Any

from fourfold.base.option import Stage, keywords
from fourfold.models.answers import OF_ROWS, Answers
from fourfold.models.description import described
from fourfold.options import Options, options_of
from fourfold.results.evaluation.data_methods import with_origin
from fourfold.results.evaluation.evaluation import Evaluation, evaluation_of
from fourfold.sources.containers import is_frame


@keywords(*options_of(Stage.COLUMNS, Stage.MEANING, Stage.RESULT, but=OF_ROWS))
def evaluate_model(model: Any, X: Any, y: Any, **options: Any) -> Evaluation:
    """Evaluate anything with `predict` or `predict_proba` on features `X` and actual labels `y`.

    Where `X` is a frame, `by`, `weight` and `cluster` may name its columns, and `errors()` shows them.
    """
    found = evaluation_of(X if is_frame(X) else None, Answers(model, X, y, Options(**options)).as_options())
    origin = f"The answers were those of a fitted {described(model)}, called on these rows."
    return Evaluation(with_origin(found._dataset, origin), found._model)
