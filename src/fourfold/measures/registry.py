"""The table of metrics. One entry drives the API, the command, explanations, docs and shared tests."""

import inspect
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np

from fourfold.base.arrays import Floats, divide
from fourfold.measures.estimators import (
    AtThreshold,
    Estimator,
    Fit,
    Mean,
    NoInterval,
    OfBalancedRanks,
    OfRanks,
    OfTable,
    PairShare,
    Ratio,
    RowShare,
    Share,
)
from fourfold.tally.decisions import Counts


class Basis(Enum):
    """What a metric's formula is given."""

    COUNTS = auto()
    """`Counts` of one class against the rest."""
    TABLE = auto()
    """The `ClassTable` of all classes."""
    RANKING = auto()
    """The `Ranking` of one class's score."""
    CUTS = auto()
    """One class's `Scores`, to be cut at every threshold, and a weight for each cell."""
    LOSS = auto()
    """`Scores` or `ClassScores`; it gives each cell's value, and the metric is their mean."""
    CALIBRATION = auto()
    """`Scores` that are probabilities, and a weight for each cell."""
    CLASS_SCORES = auto()
    """`ClassScores`, and a weight for each cell or None."""


ESTIMATORS: dict[Basis, tuple[type, ...]] = {
    Basis.COUNTS: (Share, OfTable),
    Basis.TABLE: (RowShare, OfTable),
    Basis.RANKING: (PairShare, OfRanks),
    Basis.CUTS: (AtThreshold,),
    Basis.LOSS: (RowShare, Mean),
    Basis.CALIBRATION: (Fit,),
    Basis.CLASS_SCORES: (OfBalancedRanks,),
}


@dataclass(frozen=True, eq=False)
class Metric:
    name: str
    title: str
    meaning: str
    basis: Basis
    estimator: Estimator
    """How it is uncertain. There is no default, since a wrong kind gives wrong intervals."""
    compute: Callable[..., Floats]
    formula: str
    undefined: str
    """When the value is 0/0."""
    aliases: tuple[str, ...] = ()
    infinite: str = "it is infinite"
    low: float = 0.0
    high: float = 1.0
    better: Literal["higher", "lower"] | None = "higher"
    ratio: Callable[[Any], Ratio] | None = None
    """The two counts whose quotient it is, for a proportion."""
    needs_probabilities: bool = False
    needs_order: bool = False
    fewest_classes: int = 1
    confidence: Literal["never", "without a positive class", "always"] = "never"
    """When it reads the predicted class's own score, with a right answer as the positive outcome."""
    summary: tuple[str, ...] = ()
    """The figures of a `ScoreSummary` that serve it as well as a score for every class does."""
    accuracy_as: tuple[str, ...] = ()
    """The averages over all classes that are accuracy by another name."""
    is_count: bool = False
    """Whether it adds up over rows, and so over folds."""
    listed: bool = True
    """Whether reports hold it without being asked."""

    def __post_init__(self) -> None:
        if not isinstance(self.estimator, (*ESTIMATORS[self.basis], NoInterval)):
            kinds = " or ".join(kind.__name__ for kind in ESTIMATORS[self.basis])
            raise TypeError(f"The estimator of {self.name} must be {kinds}, or NoInterval with a reason.")

    @property
    def may_grow(self) -> bool:
        return isinstance(self.estimator, OfTable) and self.estimator.may_grow

    @cached_property
    def needs_true_negatives(self) -> bool:
        """Whether a formula of one class's counts ever moves with them. Trying it covers users' own too."""
        tp, fp, fn = np.array([[2.0, 3, 5], [700, 11, 0], [0, 0, 13], [1e5, 1e3, 1e4]]).T
        values = [self.compute(Counts(tp, fp, fn, np.full(4, tn))) for tn in (0.0, 7.0, 1e9)]
        return not all(np.array_equal(values[0], each, equal_nan=True) for each in values[1:])

    @property
    def is_bounded(self) -> bool:
        return math.isfinite(self.high - self.low)

    @property
    def is_of_ranks(self) -> bool:
        """Whether it reads only the order of one class's scores."""
        return self.basis in (Basis.RANKING, Basis.CUTS)

    @property
    def is_of_decisions(self) -> bool:
        """Whether it reads predicted classes, and not scores."""
        return self.basis in (Basis.COUNTS, Basis.TABLE)


class Family(NamedTuple):
    """Metrics whose name carries a number, such as `f2`."""

    pattern: re.Pattern[str]
    build: Callable[[float], Metric | None]
    example: str


METRICS: dict[str, Metric] = {}
ALIASES: dict[str, Metric] = {}
"""Every entry under its own name and its other ones."""
FAMILIES: list[Family] = []
Formula = TypeVar("Formula", bound=Callable[..., Any])


def register(entry: Metric) -> None:
    METRICS[entry.name] = entry
    ALIASES.update(dict.fromkeys((entry.name, *entry.aliases), entry))


def metric(
    name: str, title: str, basis: Basis, estimator: Estimator, **facts: Any
) -> Callable[[Formula], Formula]:
    """Register a formula. Its docstring is the metric's meaning."""

    def add(compute: Formula) -> Formula:
        register(Metric(name, title, _meaning(compute), basis, estimator, compute, **facts))
        return compute

    return add


def proportion(
    name: str, title: str, rows: RowShare | None = None, **facts: Any
) -> Callable[[Formula], Formula]:
    """Register a share of one class's `Counts` or, if `rows` says which are hits, of a whole table."""

    def add(ratio: Formula) -> Formula:
        def compute(counts: object) -> Floats:
            return divide(*ratio(counts))

        basis = Basis.TABLE if rows else Basis.COUNTS
        register(
            Metric(name, title, _meaning(ratio), basis, rows or Share(ratio), compute, ratio=ratio, **facts)
        )
        return ratio

    return add


def family(template: str, example: str) -> Callable[[Formula], Formula]:
    """Register a builder of metrics whose names are `template` with a number in place of `{}`."""

    def add(build: Formula) -> Formula:
        FAMILIES.append(Family(re.compile(template.format(r"(\d{1,6}(?:\.\d+)?)")), build, example))
        return build

    return add


def _meaning(formula: Callable[..., Any]) -> str:
    return " ".join((inspect.getdoc(formula) or "").split())
