"""The choices that say how counted labels and scores are to be read."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Literal

from fourfold.base.errors import InputError
from fourfold.base.text import listing, quote, quotes
from fourfold.ingest.spelling import as_label


@dataclass(frozen=True)
class Reading:
    positive: str | None = None
    threshold: float | None = None
    labels: list[str] | None = None
    weight_kind: Literal["sampling", "frequency"] = "sampling"
    missing: Literal["error", "drop", "wrong"] = "error"
    na: list[str] = field(default_factory=list)
    ignore_case: bool = False
    map: Mapping[str, str] = field(default_factory=dict)
    label_separator: str | None = None
    empty_rows: Literal["perfect", "zero"] = "perfect"
    logits: bool = False
    lower_is_positive: bool = False

    def __post_init__(self) -> None:
        check_choice("weight_kind", self.weight_kind, ("sampling", "frequency"))
        check_choice("missing", self.missing, ("error", "drop", "wrong"))
        check_choice("empty_rows", self.empty_rows, ("perfect", "zero"))
        if self.threshold is not None and math.isnan(self.threshold):
            raise InputError("The threshold must be a number, not NaN.")
        if self.logits and self.lower_is_positive:
            raise InputError(
                "Give --logits or --lower-is-positive, not both: a higher logit is more positive."
            )
        if self.logits and self.threshold is not None and not 0 <= self.threshold <= 1:
            raise InputError("With --logits the threshold is a probability, between 0 and 1.")
        if self.label_separator == "":
            raise InputError("--label-separator cannot be empty.")
        if self.labels is not None and (len(set(self.labels)) < len(self.labels) or not all(self.labels)):
            raise InputError(
                f"--labels must name each class once and none empty, but is {quotes(self.labels)}."
            )


READING_OPTIONS = frozenset(option.name for option in fields(Reading))


def reading_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Those of the user's options that concern reading, as plain JSON values."""
    given = {name: value for name, value in options.items() if name in READING_OPTIONS and value is not None}
    if "positive" in given:
        given["positive"] = as_label(given["positive"])
    if "threshold" in given:
        given["threshold"] = as_number("threshold", given["threshold"])
    if "labels" in given:
        labels = given["labels"]
        given["labels"] = [
            as_label(label) for label in (labels.split(",") if isinstance(labels, str) else labels)
        ]
    if "na" in given:
        given["na"] = [as_label(word) for word in as_list(given["na"])]
    if "map" in given:
        given["map"] = {as_label(old): as_label(new) for old, new in dict(given["map"]).items()}
    return given


def without_defaults(given: Mapping[str, Any]) -> dict[str, Any]:
    defaults = vars(Reading())
    return {name: value for name, value in given.items() if value != defaults[name]}


def as_list(value: Any) -> list[Any]:
    """An option that takes one thing or several."""
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def as_number(option: str, value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        raise InputError(f"{flag(option)} must be a number, not {quote(value)}.") from None


def as_share(option: str, value: Any) -> float:
    """A number strictly between 0 and 1."""
    share = as_number(option, value)
    if not 0 < share < 1:
        raise InputError(f"{flag(option)} must lie between 0 and 1, not {share:g}. Write 95% as 0.95.")
    return share


def check_choice(option: str, value: object, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(f"{flag(option)} is {quote(value)}; the choices are {listing(choices, 12)}.")


def flag(option: str) -> str:
    return "--" + option.replace("_", "-")
