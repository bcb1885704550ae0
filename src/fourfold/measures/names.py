"""From a name as users type it, such as `macro_f1` or `sensitivity`, to what it measures."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal, get_args

from fourfold.base.errors import InputError
from fourfold.base.text import listing, quote
from fourfold.measures import (  # noqa: F401 - they register
    binary,
    calibration,
    calibration_line,
    class_scores,
    overall,
    ranking,
)
from fourfold.measures.aliases import OF_MASKS, alias_title
from fourfold.measures.operating_points import POINT_FAMILIES, title_of_point
from fourfold.measures.registry import ALIASES, FAMILIES, METRICS, Basis, Metric

Average = Literal["macro", "micro", "weighted", "samples"]
AVERAGES: tuple[Average, ...] = get_args(Average)
# What segmentation calls these averages, and what a report on masks prints.
SEGMENTATION_NAMES = {"mean_iou": "macro_iou", "miou": "macro_iou", "mean_dice": "macro_dice"}


@dataclass(frozen=True)
class Measure:
    """A metric of the positive class or the whole table, of one class, or averaged over the classes."""

    metric: Metric
    average: Average | None = None
    label: int | None = None
    alias: str | None = field(default=None, compare=False)
    """The metric's other name that it was asked for by, and is shown under."""

    @property
    def name(self) -> str:
        return f"{self.average}_{self.metric.name}" if self.average else self.metric.name

    @property
    def term(self) -> str:
        """The name as it was asked for."""
        return self.name.removesuffix(self.metric.name) + (self.alias or self.metric.name)

    @property
    def title(self) -> str:
        title = (title_of_point(self.alias) or alias_title(self.alias)) if self.alias else self.metric.title
        if not self.average:
            return title
        if self.average == "macro" and self.alias in OF_MASKS.values():
            return f"Mean {title}"
        is_a_word = (
            title.split()[0][1:].islower() and "'" not in title and not title.startswith(("Brier", "Dice"))
        )
        return f"{self.average.capitalize()} {title[0].lower() + title[1:] if is_a_word else title}"

    def __reduce__(self) -> tuple[Any, ...]:
        """A formula may be a lambda, so a metric is pickled as its name where that finds it again."""
        if _find_metric(self.metric.name):
            return _restored, (self.metric.name, self.average, self.label, self.alias)
        return Measure, (self.metric, self.average, self.label)


def _restored(name: str, average: Average | None, label: int | None, alias: str | None) -> Measure:
    return Measure(parse_measure(name).metric, average, label, alias)


def is_of_one_class(metric: Metric) -> bool:
    """Whether the metric can be given for each class, and so be averaged."""
    if metric.basis is Basis.LOSS:
        return metric.needs_probabilities
    return metric.basis not in (Basis.TABLE, Basis.CLASS_SCORES) and metric.confidence != "always"


def averages_of(metric: Metric) -> tuple[Average, ...]:
    if metric.basis is Basis.COUNTS:
        return AVERAGES
    return AVERAGES[:3] if is_of_one_class(metric) else ()


def plain_name(name: str) -> str:
    plain = name.strip().lower().replace(" ", "_")
    return plain if plain == "lr-" else plain.replace("-", "_")


@lru_cache(maxsize=1024)
def find_measure(name: str) -> Measure | None:
    plain = plain_name(name)
    if metric := _find_metric(plain):
        return _as_named(plain, metric)
    plain = SEGMENTATION_NAMES.get(plain, plain)
    for average in AVERAGES:
        for rest in (plain.removeprefix(f"{average}_"), plain.removesuffix(f"_{average}")):
            metric = _find_metric(rest)
            if metric and average in averages_of(metric):
                return _as_named(rest, metric, average)
    return None


def _as_named(name: str, metric: Metric, average: Average | None = None) -> Measure:
    """A number that is only spelt differently, as in `f1.0`, makes no alias."""
    is_alias = name.rstrip(".0123456789") != metric.name.rstrip(".0123456789")
    return Measure(metric, average, alias=name if is_alias else None)


def parse_measure(name: str) -> Measure:
    if measure := find_measure(name):
        return measure
    from difflib import get_close_matches

    prefixed = [f"{average}_{name}" for average in AVERAGES for name in ("precision", "recall", "f1")]
    near = get_close_matches(name.lower(), [*ALIASES, *prefixed, *(family.example for family in FAMILIES)])
    if top := re.search(r"(?:top_?|acc(?:uracy)?_?(?:@|at)_?)([1-9]\d{0,5})", plain_name(name)):
        near = [f"top_{top[1]}_accuracy"]
    if hint := _hint_at_a_point(plain_name(name)):
        raise InputError(f"There is no metric {quote(name)}. {hint}")
    hint = (
        f"Nearest: {listing(near)}."
        if near
        else "Metrics include accuracy, precision, recall, f1 and roc_auc."
    )
    raise InputError(f"There is no metric {quote(name)}. {hint}")


def _hint_at_a_point(name: str) -> str | None:
    """For the name of an operating point whose number is missing, or is no share."""
    for point in POINT_FAMILIES:
        for spelling in point.spellings:
            if spelling[:-1] in name:
                span = "from 0 to below 1" if point.held == "fpr" else "above 0 and at most 1"
                return f"End the name with a share {span}, as in {spelling}{point.example}."
    return None


def _find_metric(name: str) -> Metric | None:
    return ALIASES.get(name) or _of_family(name)


@lru_cache(maxsize=1024)
def _of_family(name: str) -> Metric | None:
    for family in FAMILIES:
        if match := family.pattern.fullmatch(name):
            built = family.build(float(match[1]))
            return built and METRICS.get(built.name, built)
    return None
