"""What users choose about intervals, and what an interval or a paired test gives back."""

from dataclasses import dataclass, replace
from math import isclose, nan, sqrt
from typing import Literal, NamedTuple

import numpy as np

from fourfold.base.arrays import Flags, Floats
from fourfold.inference.multiplicity import holm
from fourfold.tally.mass import Mass

# Slices are many, so their tests are read far out in the tail, where few clusters cost the most.
TEST_LEVEL = 0.99
UNMEASURABLE = "these rows cannot show how uncertain it is"


@dataclass(frozen=True)
class Settings:
    level: float = 0.95
    interval: Literal["auto", "classic", "none"] = "auto"
    seed: int = 0
    unseen: float = 0.0
    """In a paired test, how many more rows of a class are imagined to change either way."""

    def for_a_margin(self) -> "Settings":
        """For bounds that must rule out a loss, also from a failure too rare to be among the rows."""
        return replace(self, interval="auto" if self.interval == "none" else self.interval, unseen=1.0)

    def unseen_error(self, step: float) -> float:
        """Where no row moved a value by `step`, an exact bound allows four that do: two such errors."""
        return 2 * sqrt(self.unseen) * step


def why_no_interval(mass: Mass, settings: Settings) -> str | None:
    return "intervals are turned off" if settings.interval == "none" else mass.why_unsound


class Interval(NamedTuple):
    """NaN bounds come with a reason."""

    low: float = nan
    high: float = nan
    method: str | None = None
    reason: str | None = None


class Intervals(NamedTuple):
    """One interval for each class or bin; NaN where there is none."""

    low: Floats
    high: Floats
    method: str | None
    reason: str | None = None


class Paired(NamedTuple):
    """The second model's value minus the first's, on the same rows. A p of NaN comes with a reason."""

    value: float
    low: float = nan
    high: float = nan
    p: float = nan
    method: str | None = None
    reason: str | None = None


class GroupTests(NamedTuple):
    """For each slice, the two-sided p that it differs from all the other rows."""

    p: Floats
    """NaN where the slice was not tested."""
    reasons: list[str | None]
    """Why a slice was not tested; None where it was."""
    higher: Flags
    """On which side of the other rows it lies. The whole's value need not lie between the two."""

    @property
    def adjusted(self) -> Floats:
        """The p that allows for how many slices were tested. Two that are each other's rest are one test."""
        (tested,) = (~np.isnan(self.p)).nonzero()
        mirrored = (
            len(tested) == 2 and isclose(*self.p[tested], rel_tol=1e-6) and self.higher[tested].sum() == 1
        )
        return self.p if len(self.p) == 2 or mirrored else holm(self.p)

    @classmethod
    def where_tested(cls, p: Floats, reasons: list[str | None], higher: Flags) -> "GroupTests":
        return cls(np.where([reason is None for reason in reasons], p, np.nan), reasons, higher)

    @classmethod
    def none(cls, size: int, reason: str) -> "GroupTests":
        return cls(np.full(size, np.nan), [reason] * size, np.zeros(size, bool))
