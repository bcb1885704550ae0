"""The names of the strata in a file of `fourfold sample`, which say what columns it was drawn by."""

import re
from collections.abc import Sequence

from fourfold.base.sample_columns import SAMPLE_STRATUM
from fourfold.base.spelling import Value
from fourfold.base.text import unguarded
from fourfold.interpret.usual_columns import PREDICTION, Scope, belongs_to, labels_among

_NUMBERED = re.compile(r"S\d\d+ (.*)", re.DOTALL)


def of_class(column: str, label: str) -> str:
    return f"{column} = {label}"


def of_scores(column: str, span: str) -> str:
    return f"{column}: {span}"


def stratum_name(number: int, parts: Sequence[str]) -> str:
    """Its letter keeps a spreadsheet from taking it for a number, a date or a formula."""
    return f"S{number:02} {' & '.join(parts)}"


def drawn_by(scope: Scope, truth: list[Value]) -> tuple[list[str], list[str]] | None:
    """The predicted column and the score column that a sample's strata are named after, if any."""
    strata = scope.labels(SAMPLE_STRATUM) if SAMPLE_STRATUM in scope.columns else set()
    names = {found[1] for name in strata if (found := _NUMBERED.fullmatch(name))}
    ends = {name.rpartition(" & ")[2] for name in names}
    predicted = [c for c in scope.columns if any(x.startswith(of_class(unguarded(c), "")) for x in names)]
    score = [c for c in scope.columns if any(x.startswith(of_scores(unguarded(c), "")) for x in names | ends)]
    if not score and predicted == scope.named(PREDICTION):
        return None
    if predicted and score and not belongs_to(scope, score[0], predicted[0], labels_among(truth)):
        score = []
    return (predicted[:1], score[:1]) if predicted or score else None
