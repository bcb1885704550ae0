"""The options of `rows_needed` and `sample`. No tally or evaluation knows them, so they stand apart."""

import math
from dataclasses import dataclass, fields, replace
from typing import Any

from fourfold.base import kinds
from fourfold.base.errors import InputError
from fourfold.base.kinds import Kind
from fourfold.base.option import Option, Stage
from fourfold.options import MADE_COUNTS, Options, options_of


def _option(name: str, kind: Kind[Any], help: str) -> Option[Any]:
    return Option(Stage.PLANNING, kind, help, name)


METRIC = _option("metric", kinds.text("NAME"), "The metric that matters most.")
MARGIN = _option("margin", kinds.NUMBER, "Half the width that the interval may have, as 0.03 for ± 3 points.")
DIFFERENCE = _option("difference", kinds.NUMBER, "The second model's value minus the first's, to be shown.")
POWER = _option("power", kinds.SHARE, "How often the test must show that difference, if not 0.8.")
EXPECTED = _option("expected", kinds.SHARE, "The value that you expect; of two models, the first one's.")
PREVALENCE = _option("prevalence", kinds.SHARE, "The share of rows that is positive.")
PREDICTED_RATE = _option("predicted_rate", kinds.SHARE, "The share that is predicted positive, if another.")
CORRELATION = _option("correlation", kinds.NUMBER, "How alike two models err, if not independently (0).")
SIZE = _option("size", Kind(int, lambda size: kinds.as_whole(size, 2), 500, "ROWS"), "The rows to draw.")
AIM = replace(METRIC, help="The metric whose interval is to be narrowest, if not F1.")
UNANSWERED = replace(
    Options.missing,
    kind=kinds.choice("error", "drop", "wrong", default="error"),
    help="Refuse rows without a prediction, leave them out, or draw from them too, to be counted as wrong.",
)

WISHES = (MARGIN, DIFFERENCE, POWER, EXPECTED, PREVALENCE, PREDICTED_RATE, CORRELATION)
READING_A_PILOT = options_of(
    Stage.COLUMNS,
    Stage.MEANING,
    Stage.FILES,
    but=(*MADE_COUNTS, Options.by, Options.run, Options.fold, Options.cost_fp, Options.cost_fn),
)
READING_ANSWERS = (
    replace(Options.predicted, help="The predicted labels."),
    replace(Options.score, help="The positive class's score, the predicted class's, or one for each class."),
    Options.threshold,
    Options.positive,
    Options.logits,
    Options.lower_is_positive,
    UNANSWERED,
    Options.na,
    *options_of(Stage.FILES, but=(Options.truth,)),
)
USUAL_POWER = 0.8


@dataclass(frozen=True)
class Wishes:
    """What the user wants of a study, and expects of it."""

    margin: float | None
    difference: float | None
    power: float | None
    expected: float | None
    prevalence: float | None
    predicted_rate: float | None
    correlation: float | None

    @classmethod
    def taken_from(cls, given: dict[str, Any]) -> "Wishes":
        wishes = cls(**{each.name: each.parse(given.pop(each.name, None)) for each in WISHES})
        if wishes.margin is not None:
            if not 0 < wishes.margin < math.inf:
                raise InputError(f"{MARGIN} must be above 0, as in {MARGIN(0.03)}.")
            for other in filter(wishes.states, (DIFFERENCE, POWER, CORRELATION)):
                raise InputError(
                    f"{MARGIN} plans one model's interval, and {other} a test of two. Give one of them."
                )
        if wishes.difference is not None and not 0 < abs(wishes.difference) < math.inf:
            raise InputError(f"{DIFFERENCE} must not be 0. Give the smallest difference that matters.")
        if wishes.power is not None and wishes.power < 0.5:
            raise InputError(f"{POWER} must be at least 0.5, not {wishes.power:g}. It is usually 0.8 or 0.9.")
        if wishes.correlation is not None and not 0 <= wishes.correlation < 1:
            raise InputError(f"{CORRELATION} must be at least 0 and below 1, not {wishes.correlation:g}.")
        return wishes

    def states(self, option: Option[Any]) -> bool:
        return getattr(self, option.name) is not None

    def to_dict(self) -> dict[str, float | None]:
        return {field.name: getattr(self, field.name) for field in fields(self)}
