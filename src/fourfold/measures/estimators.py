"""The kinds of estimator. A metric declares one, and its intervals and tests follow from that alone."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from fourfold.base.arrays import Array, Flags, Floats, Ints, divide
from fourfold.tally.decisions import Counts
from fourfold.tally.scores import Ranking, Scores


class Ratio(NamedTuple):
    part: Array
    whole: Array


class Influence(NamedTuple):
    """A value as a straight line in the cells' weights, and what that line leaves out."""

    cells: Floats
    """The change in the value for each unit of weight added to a cell."""
    value: float
    """The value that the changes are taken from, which binning may have moved a little."""
    rows: float
    """The effective number of rows that the value rests on."""
    method: str
    excess: float = 0.0
    """How much noise alone may have added to the value."""
    stride: float = 1.0
    """How far a badly predicted row lies from a perfect one."""
    worst_row: float = 0.0
    """How far one row could lower the value, where that is much more than the rows at hand suggest."""


class Jackknife(NamedTuple):
    """What leaving out each row showed. Pairs and the first axis hold the positives, then the negatives."""

    bias: float
    rows: tuple[float, float]
    weight: Array
    """Σw at each step down the scores."""
    square: Array


@dataclass(frozen=True, eq=False)
class Share:
    """The share of hits among some of the four kinds of row, or a value that rises with such a share."""

    ratio: Callable[[Counts], Ratio]
    of: str | None = None
    """The share's name, where the value is not the share itself."""
    to_value: Callable[[Any], Any] = np.asarray
    to_share: Callable[[Any], Any] = np.asarray

    def __post_init__(self) -> None:
        part, whole = self.ratio(Counts(*np.eye(4)))
        mixed = np.array([2.0, 3, 5, 7])
        adds_up = np.array_equal(self.ratio(Counts(*mixed)), [part @ mixed, whole @ mixed])
        if not (adds_up and {*part, *whole} <= {0, 1} and (part <= whole).all()):
            raise TypeError("A share counts each row once or not at all. Declare this one as OfTable.")

    @cached_property
    def hits(self) -> Flags:
        """Which of TP, FP, FN and TN are in the numerator."""
        return self.ratio(Counts(*np.eye(4))).part > 0

    @cached_property
    def among(self) -> Flags:
        """Which of them are in the denominator."""
        return self.ratio(Counts(*np.eye(4))).whole > 0

    @property
    def is_of_fixed_rows(self) -> bool:
        """Whether no prediction has a say in which rows count."""
        return self.of is None and bool((self.among[:2] == self.among[2:]).all())

    @property
    def is_monotone(self) -> bool:
        """Whether it only rises or only falls with the threshold."""
        flagged, cleared = self.hits[:2], self.hits[2:]
        return self.is_of_fixed_rows and bool((flagged >= cleared).all() or (flagged <= cleared).all())


@dataclass(frozen=True)
class RowShare:
    """The share of all rows that is a hit, as accuracy is."""

    hits: Callable[[Any], Array]
    """Whether each cell is one, given the decisions or scores that the metric reads."""
    of_each_label: bool = False
    """Whether a row with a set of labels can be a hit in part, which makes this a `Mean`."""


@dataclass(frozen=True)
class OfTable:
    """Any smooth function of the confusion table."""

    weighs_classes_alike: bool = False
    """Whether a class of a few rows counts as much as a large one."""
    may_grow: bool = False
    """Whether it can depend on the number of rows, as a total does. Tables are then scaled to one size."""
    can_be_infinite: bool = False
    """Whether an empty cell makes it so."""
    hangs_on_one_cell: bool = False
    """Whether it is a ratio of rates, which a cell of a row or two can multiply."""
    mean_of: Callable[[Counts], Floats] | None = None
    """Each class's value, where the metric is itself their mean over the actual classes."""


@dataclass(frozen=True)
class Mean:
    """The mean of a value that each row has on its own."""

    bad_row: float = 1.0
    """How far a badly predicted row lies from a perfect one."""
    high_of_two_classes: float | None = None
    """The upper limit for one class against the rest, where it is below the metric's."""


@dataclass(frozen=True)
class PairShare:
    """The share of all pairs of a positive and a negative that is in the right order."""

    span: float = 1.0
    """How far below 1 the value lies when no pair is, where the share is stretched to another range."""

    def to_value(self, share: Any) -> Any:
        return self.span * share + (1 - self.span)

    def to_share(self, value: Any) -> Any:
        return (value - (1 - self.span)) / self.span


@dataclass(frozen=True)
class OfRanks:
    """Any function of a ranking that no single row moves far."""

    allowance: Callable[[Influence, Jackknife], Influence] | None = None
    """Corrects the jackknife's findings, as for a value that noise alone raises."""


@dataclass(frozen=True)
class OfBalancedRanks:
    """The mean of a function of each class's ranking, when all classes are given the same weight."""

    of_ranking: Callable[[Ranking], Floats]


@dataclass(frozen=True, eq=False)
class AtThreshold:
    """A function of two shares, read at a threshold that the same two shares choose.

    Its functions are given each share at every threshold, on the last axis, from flagging no row to all.
    """

    first: Share
    second: Share
    choose: Callable[[Floats, Floats], Ints]
    """The place of the threshold."""
    read: Callable[[Floats, Floats], Floats] = lambda first, _: first
    searched: int | None = None
    """Which of the two goes up and down with the threshold, if the choice favours its lucky highs."""

    def curves(self, counts: Counts) -> tuple[Floats, Floats]:
        return divide(*self.first.ratio(counts)), divide(*self.second.ratio(counts))

    def value(self, first: Floats, second: Floats) -> Floats:
        place = self.choose(first, second)[..., None]
        chosen = (np.take_along_axis(curve, place, -1)[..., 0] for curve in (first, second))
        return np.asarray(self.read(*chosen))


@dataclass(frozen=True)
class Fit:
    """A coefficient, or another statistic of the scores that brings its own influence function."""

    influence: Callable[[Scores], Influence]
    is_a_distance: bool = False
    """Whether it adds up absolute gaps, and so is no more certain for being near 0, as a share is."""
    rests_on_rarer_class: bool = False
    """Whether it is worth no more rows than that class has, as a coefficient is."""


@dataclass(frozen=True)
class NoInterval:
    """It gets no interval and no test."""

    reason: str


Estimator = (
    Share | RowShare | OfTable | Mean | PairShare | OfRanks | OfBalancedRanks | AtThreshold | Fit | NoInterval
)
