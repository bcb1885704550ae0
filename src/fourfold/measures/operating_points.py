"""Metrics that are read at the threshold where a condition is met, such as `recall_at_specificity_0.95`."""

from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import product
from typing import Any

import numpy as np

from fourfold.base.arrays import Array, Flags, Floats, Ints, divide
from fourfold.measures.aliases import alias_title
from fourfold.measures.binary import NO_POSITIVES, ONE_CLASS
from fourfold.measures.estimators import AtThreshold, Share
from fourfold.measures.registry import METRICS, Basis, Metric, family, register
from fourfold.tally.cuts import Cuts
from fourfold.tally.scores import Scores

# A share that misses its limit by rounding alone meets it.
ROUNDING = 1e-12
TOP = "top"
NOTHING_ON_TOP = "no actual positives, or the highest score alone holds more than that share of the rows"


def _share(name: str) -> Share:
    kind = METRICS[name].estimator
    assert isinstance(kind, Share)
    return kind


def _values(kind: AtThreshold, scores: Scores, weight: Array) -> Floats:
    if weight.ndim > 1:
        return np.array([_values(kind, scores, each) for each in weight])
    counts = Cuts.of(scores, weight).counts
    curves = kind.curves(counts)
    has_its_classes = counts.tp[-1] > 0 and not np.isnan([curve[-1] for curve in curves]).any()
    return kind.value(*curves) if has_its_classes else np.full((), np.nan)


def _metric(name: str, title: str, meaning: str, kind: AtThreshold, **facts: Any) -> Metric:
    return Metric(name, title, meaning, Basis.CUTS, kind, partial(_values, kind), listed=False, **facts)


def _first_best(merit: Floats) -> Ints:
    """Of equally good thresholds, the one that flags the fewest rows."""
    return np.asarray((merit >= merit.max(-1, keepdims=True) - ROUNDING).argmax(-1))


def written(limit: float) -> str:
    """In full and without an exponent, so that the name finds the same metric again."""
    return np.format_float_positional(limit, trim="-")


@dataclass(frozen=True)
class PointFamily:
    """The metrics that read one figure where another is held to a limit."""

    figure: str
    held: str
    example: float

    @property
    def is_a_floor(self) -> bool:
        return self.held not in ("fpr", TOP)

    @property
    def spellings(self) -> list[str]:
        """What may come before the number, with the metrics' own names first."""
        sides = (
            (name, *METRICS[name].aliases) if name != TOP else (TOP,) for name in (self.figure, self.held)
        )
        return [f"{figure}_at_{held}_" for figure, held in product(*sides)]

    def meets(self, held: Floats, limit: float) -> Flags:
        return held >= limit * (1 - ROUNDING) if self.is_a_floor else held <= limit * (1 + ROUNDING)

    def at(self, limit: float) -> Metric | None:
        """None for a limit that is no share, or that holds nothing back."""
        if not 0 <= limit <= 1 or limit == (self.held == "fpr"):
            return None
        return (_of_the_top if self.held == TOP else _of_the_best)(self, limit)

    def entry(self, limit: float, meaning: str, kind: AtThreshold, **facts: Any) -> Metric:
        name, *aliases = (spelling + written(limit) for spelling in self.spellings)
        return _metric(
            name, _title(self.figure, self.held, limit), meaning, kind, aliases=tuple(aliases), **facts
        )


def _percent(share: float) -> str:
    return f"{written(round(100 * share, 12))}%"


def _title(figure: str, held: str, limit: float) -> str:
    condition = f"in the top {_percent(limit)}" if held == TOP else f"at {_percent(limit)} {held}"
    return alias_title(f"{figure}_{condition.replace(' ', '_')}")


def title_of_point(name: str) -> str | None:
    """The title of an operating point under any of its names; None for a name of another metric."""
    figure, _, condition = name.partition("_at_")
    held, _, limit = condition.rpartition("_")
    is_a_point = any(f"{figure}_at_{held}_" in point.spellings for point in POINT_FAMILIES)
    return _title(figure, held, float(limit)) if is_a_point else None


@lru_cache(maxsize=1024)
def _of_the_best(point: PointFamily, limit: float) -> Metric:
    def choose(figure: Floats, held: Floats) -> Ints:
        allowed = point.meets(held, limit) & ~np.isnan(figure)
        # Flagging every row finds all the positives, and flagging none raises no false alarm.
        last_resort = held.shape[-1] - 1 if point.held == "recall" else 0
        return np.where(allowed.any(-1), _first_best(np.where(allowed, figure, -1)), last_resort)

    names = point.figure, point.held
    searched = names.index("precision") if "precision" in names else None
    kind = AtThreshold(_share(point.figure), _share(point.held), choose, searched=searched)
    held = METRICS[point.held].title.lower()
    bound, sign = ("at least", "≥") if point.is_a_floor else ("at most", "≤")
    otherwise = ", or 0 if there is none" * (point.held == "precision")
    return point.entry(
        limit,
        f"The highest {point.figure} of any threshold whose {held} is {bound} {written(limit)}{otherwise}.",
        kind,
        formula=f"the highest {METRICS[point.figure].formula} where"
        f" {METRICS[point.held].formula} {sign} {written(limit)}",
        undefined=ONE_CLASS if searched is None else NO_POSITIVES,
    )


@lru_cache(maxsize=1024)
def _of_the_top(point: PointFamily, limit: float) -> Metric:
    def choose(_: Floats, flagged: Floats) -> Ints:
        return np.asarray((point.meets(flagged, limit) * np.arange(flagged.shape[-1])).max(-1))

    figure, flagged = METRICS[point.figure], _share("predicted_rate")
    if point.figure == "lift":
        kind = AtThreshold(_share("recall"), flagged, choose, divide)
    else:
        kind = AtThreshold(_share(point.figure), flagged, choose)
    return point.entry(
        limit,
        f"The {point.figure} of the threshold that flags the most rows without passing {_percent(limit)} of"
        " them.",
        kind,
        formula=f"{figure.formula} with at most {_percent(limit)} of the rows flagged",
        undefined=NO_POSITIVES if point.figure == "recall" else NOTHING_ON_TOP,
        high=figure.high,
    )


POINT_FAMILIES = (
    PointFamily("recall", "specificity", 0.95),
    PointFamily("specificity", "recall", 0.9),
    PointFamily("recall", "fpr", 0.01),
    PointFamily("precision", "recall", 0.9),
    PointFamily("recall", "precision", 0.9),
    PointFamily("precision", TOP, 0.01),
    PointFamily("recall", TOP, 0.01),
    PointFamily("lift", TOP, 0.1),
)
for _point in POINT_FAMILIES:
    family(f"(?:{'|'.join(_point.spellings)}){{}}", _point.spellings[0] + written(_point.example))(_point.at)

register(
    _metric(
        "eer",
        "Equal error rate",
        "The mean of the false positive and false negative rates, at the threshold where they are closest.",
        AtThreshold(
            _share("fpr"),
            _share("fnr"),
            lambda fpr, fnr: _first_best(-np.abs(fpr - fnr)),
            lambda fpr, fnr: (fpr + fnr) / 2,
        ),
        aliases=("equal_error_rate",),
        formula="(FP / (FP + TN) + FN / (FN + TP)) / 2 where the two are closest",
        undefined=ONE_CLASS,
        better="lower",
    )
)


def point_name(goal: str, held: str, at_least: bool, limit: float) -> str | None:
    """The metric whose value is the highest `goal` under one rule on `held`, if there is such a metric.

    Both go by their own names, not by aliases. A cap on `predicted_rate` is a share at the top.
    """
    if held == "predicted_rate" and goal == "recall":
        held = TOP
    for point in POINT_FAMILIES:
        if (point.figure, point.held, point.is_a_floor) == (goal, held, at_least):
            found = point.at(limit)
            return found.name if found else None
    return None
