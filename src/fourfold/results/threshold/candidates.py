"""Picking the best of some cuts that meets the rules, whatever is cut."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from fourfold.base.arrays import Flags, Floats
from fourfold.base.errors import InputError
from fourfold.inference.settings import Intervals, Settings
from fourfold.options import Options
from fourfold.results.estimates import Estimates
from fourfold.results.rules import ROUNDING, Requirement, Rule


class Candidates(ABC):
    model: Estimates
    confidence: float | None
    among: int = 1
    """How many searches the confidence is to hold for together."""

    @property
    @abstractmethod
    def cuts(self) -> Floats:
        """Of equally good ones, the first wins."""

    @property
    @abstractmethod
    def _merit(self) -> Floats:
        """Higher is better."""

    @abstractmethod
    def _values_of(self, rule: Rule) -> Floats:
        """The figure that a rule is about, at every cut."""

    @abstractmethod
    def _bounds(self, rule: Rule, bound: str, settings: Settings) -> Floats:
        """One end of that figure's interval."""

    @abstractmethod
    def _certified(self, confidence: float) -> Flags:
        """The cuts at which, with this confidence, all the rules truly hold."""

    @cached_property
    def _tested(self) -> list[Floats]:
        return [
            self._bounds(rule, rule.bound, self.model.settings) if rule.bound else self._values_of(rule)
            for rule in self.model.rules
        ]

    @cached_property
    def _feasible(self) -> Flags:
        feasible = self.cuts > -np.inf
        for rule, values in zip(self.model.rules, self._tested, strict=True):
            feasible &= rule.holds(values)
        if self.confidence is not None:
            feasible &= self._certified(self.confidence)
        return feasible

    @cached_property
    def _near_misses(self) -> list[Floats]:
        """What to hold against each rule when no cut is feasible."""
        if self.confidence is None:
            return self._tested
        level = max(1 - 2 * (1 - self.confidence) / self.among, 0.01)
        one_sided = replace(self.model.settings, level=level, interval="auto")
        return [
            self._bounds(rule, "low" if rule.at_least else "high", one_sided) for rule in self.model.rules
        ]

    def _nearest(self) -> Flags:
        """The cuts whose shortfalls add up to the least."""
        misses = [
            np.maximum(rule.shortfall(found), 0)
            for rule, found in zip(self.model.rules, self._near_misses, strict=True)
        ]
        distance = np.nan_to_num(misses, nan=1e300, posinf=1e300).sum(0)
        distance[self.cuts == -np.inf] = np.inf
        return np.asarray(distance <= distance.min() + ROUNDING)

    @cached_property
    def best(self) -> int:
        """The best feasible candidate, or else the one nearest to being so."""
        merit, allowed = self._merit, self._feasible if self._feasible.any() else self._nearest()
        if np.isnan(merit[allowed]).all():
            return int(allowed.argmax())
        top = np.nanmax(merit[allowed])
        return int((allowed & np.isclose(merit, top, rtol=ROUNDING, atol=0)).argmax())

    def requirements(self, judged: Sequence[Requirement]) -> list[Requirement]:
        """From the rules as judged at the best cut. To meet one there is not yet to meet it surely."""
        if self.confidence is None or self._feasible[self.best]:
            return list(judged)
        bounds = [float(found[self.best]) for found in self._near_misses]
        short = [not rule.holds(bound) for rule, bound in zip(self.model.rules, bounds, strict=True)]
        return [
            (
                replace(
                    verdict,
                    met=False,
                    reason=(
                        f"{verdict.reason}, but these rows cannot show that it holds with"
                        f" {100 * self.confidence:g}% confidence"
                        + (
                            ""
                            if np.isnan(bound)
                            else f" (its bound is {bound:.3f} before allowing for the search)"
                        )
                    ),
                )
                if verdict.met and (is_short or not any(short))
                else verdict
            )
            for verdict, bound, is_short in zip(judged, bounds, short, strict=True)
        ]


def end_of(intervals: Intervals, bound: str, rule: Rule) -> Floats:
    if intervals.method is None:
        raise InputError(
            f"The rule {rule.text} needs an interval at every threshold, but"
            f" {intervals.reason or 'intervals are turned off'}. Leave .{bound} out of the rule."
        )
    return np.asarray(getattr(intervals, bound))


def goal_named(asked: Options) -> str | None:
    if asked.maximize and asked.minimize:
        raise InputError(
            f"Give {Options.maximize} or {Options.minimize}, not both. Hold the other metric with"
            f" {Options.require}."
        )
    return asked.maximize or asked.minimize
