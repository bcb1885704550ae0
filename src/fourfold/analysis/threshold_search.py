"""Finding the best threshold that meets the rules."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fourfold.analysis.costs import Costs
from fourfold.analysis.report import Report
from fourfold.analysis.rules import ROUNDING, Requirement, Rule
from fourfold.base.arrays import Flags, Floats
from fourfold.base.errors import InputError
from fourfold.inference.settings import Settings
from fourfold.inference.thresholds import Floor, certified, sweep_intervals
from fourfold.measures.curves import across
from fourfold.measures.names import Measure
from fourfold.measures.registry import Basis
from fourfold.tally.decisions import Counts
from fourfold.tally.scores import Scores


@dataclass(frozen=True)
class Goal:
    """A measure to make as high or as low as possible; no measure means the cost."""

    measure: Measure | None
    maximize: bool


def moves_with_threshold(measure: Measure) -> bool:
    return measure.metric.basis in (Basis.COUNTS, Basis.TABLE) and measure.average != "samples"


@dataclass(frozen=True, eq=False)
class Search:
    """Candidates are a threshold above every score, which flags nothing, and then each distinct score."""

    report: Report
    goal: Goal
    rules: Sequence[Rule]
    costs: Costs | None
    confidence: float | None

    @cached_property
    def _scores(self) -> Scores:
        return self.report.outcomes.cuttable_scores()

    @cached_property
    def _thresholds(self) -> Floats:
        score = self._scores.table.score
        top, scored = min(float(score[0]), 1e308), self.report.outcomes.scored
        grid = scored and scored.grid
        # A binned score stands for higher ones too, up to the next edge of the grid.
        above = grid.above(top * grid.sign) * grid.sign if grid else np.nextafter(top, np.inf)
        # The largest float flags the same rows as infinity, and can be written in JSON.
        return np.asarray(np.minimum(np.append(above, score), sys.float_info.max))

    @cached_property
    def _counts(self) -> Counts:
        table = self._scores.table
        nothing = table.counts_at(self._thresholds[:1])
        return Counts(
            *(np.append(first, rest) for first, rest in zip(nothing.parts, table.counts.parts, strict=True))
        )

    def _values(self, measure: Measure) -> Floats:
        if not moves_with_threshold(measure):
            return np.full(len(self._thresholds), self.report.estimate(measure).value)
        assert self.report.sample.positive is not None
        return across(measure, self._counts, self.report.sample.positive)

    def _bounds(self, rule: Rule, bound: str, settings: Settings) -> Floats:
        measure = self.report.measure(rule.subject)
        if not moves_with_threshold(measure):
            return np.full(len(self._thresholds), getattr(self.report.estimate(measure), bound))
        intervals = sweep_intervals(self._plain(rule).metric, self._scores, settings)
        if intervals.method is None:
            raise InputError(
                f"The rule {rule.text} needs an interval at every threshold, but"
                f" {intervals.reason or '--interval is none'}."
            )
        return np.append(np.nan, getattr(intervals, bound))

    def _plain(self, rule: Rule) -> Measure:
        measure = self.report.measure(rule.subject)
        if measure.average or measure.label not in (None, self.report.sample.positive):
            raise InputError(
                f"A bound on {rule.subject} cannot be searched. Use a metric of the positive class."
            )
        return measure

    @cached_property
    def _tested(self) -> list[Floats]:
        """For each rule, the figure that it is about at every candidate."""
        return [
            (
                self._bounds(rule, rule.bound, self.report.settings)
                if rule.bound
                else self._values(self.report.measure(rule.subject))
            )
            for rule in self.rules
        ]

    @cached_property
    def _feasible(self) -> Flags:
        feasible = self._thresholds > -np.inf
        for rule, values in zip(self.rules, self._tested, strict=True):
            feasible &= rule.holds(values)
        if self.confidence is not None:
            floors = [Floor(self._plain(rule).metric, rule.at_least, rule.limit) for rule in self.rules]
            feasible &= np.append(False, certified(self._scores, floors, self.confidence))
        return feasible

    @cached_property
    def _near_misses(self) -> list[Floats]:
        """What to hold against each rule when no threshold is feasible."""
        if self.confidence is None:
            return self._tested
        one_sided = replace(self.report.settings, level=max(2 * self.confidence - 1, 0.01), interval="auto")
        return [self._bounds(rule, "low" if rule.at_least else "high", one_sided) for rule in self.rules]

    @cached_property
    def best(self) -> int:
        """The best feasible candidate, or else the one nearest to being so. Ties go to the fewest alarms."""
        if self.goal.measure is not None:
            values = self._values(self.goal.measure)
        else:
            assert self.costs is not None
            values = self.costs.at(self._thresholds)
        merit = values if self.goal.maximize else -values
        allowed = self._feasible
        if not allowed.any():
            misses = [
                np.maximum(rule.shortfall(found), 0)
                for rule, found in zip(self.rules, self._near_misses, strict=True)
            ]
            distance = np.nan_to_num(misses, nan=1e300, posinf=1e300).sum(0)
            distance[self._thresholds == -np.inf] = np.inf
            allowed = distance <= distance.min() + ROUNDING
        if np.isnan(merit).all():
            assert self.goal.measure is not None
            raise InputError(
                f"{self.goal.measure.name} is undefined at every threshold:"
                f" {self.goal.measure.metric.undefined}."
            )
        if np.isnan(merit[allowed]).all():
            return int(allowed.argmax())
        top = np.nanmax(merit[allowed])
        return int((allowed & np.isclose(merit, top, rtol=ROUNDING, atol=0)).argmax())

    @property
    def threshold(self) -> float:
        """In the user's units."""
        assert self.report.outcomes.scored is not None
        return float(self._thresholds[self.best]) * self.report.outcomes.scored.sign + 0.0

    def requirements(self, chosen: Report) -> list[Requirement]:
        judged = [chosen.judge(rule) for rule in self.rules]
        if self.confidence is None or self._feasible[self.best]:
            return judged
        bounds = [float(found[self.best]) for found in self._near_misses]
        short = [not rule.holds(bound) for rule, bound in zip(self.rules, bounds, strict=True)]
        return [
            (
                replace(
                    verdict,
                    met=False,
                    reason=(
                        f"{verdict.reason}, but these rows cannot show that it holds with"
                        f" {100 * self.confidence:g}% confidence (its bound is {bound:.3f} before allowing"
                        " for the search)"
                    ),
                )
                if verdict.met and (is_short or not any(short))
                else verdict
            )
            for verdict, bound, is_short in zip(judged, bounds, short, strict=True)
        ]
