"""Finding the best threshold that meets the rules."""

import sys
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fourfold.base.arrays import Flags, Floats
from fourfold.base.errors import InputError
from fourfold.inference.settings import Settings
from fourfold.inference.thresholds import Floor, certified, sweep_intervals
from fourfold.measures.curves import across
from fourfold.measures.names import Measure
from fourfold.options import Options
from fourfold.results.estimates import Estimates
from fourfold.results.evaluation.costs import Costs
from fourfold.results.evaluation.curves import moves_with_threshold
from fourfold.results.rules import Rule
from fourfold.results.threshold.candidates import Candidates, end_of, goal_named
from fourfold.tally.decisions import Counts
from fourfold.tally.scores import Scores


@dataclass(frozen=True)
class Goal:
    """A measure to make as high or as low as possible; no measure means the cost."""

    measure: Measure | None
    maximize: bool

    @classmethod
    def of(cls, model: Estimates, asked: Options, *, has_costs: bool) -> "Goal":
        name = goal_named(asked) or ("cost" if has_costs else "f1")
        if name == "cost" and not asked.maximize:
            if not has_costs:
                raise InputError(f"To minimise cost, give {Options.cost_fp} and {Options.cost_fn}.")
            return cls(None, maximize=False)
        measure = model.measure(name)
        if not moves_with_threshold(measure):
            raise InputError(
                f"{measure.name} does not depend on the threshold. Choose a metric such as f1 or youden."
            )
        return cls(measure, maximize=not asked.minimize)

    def name_in(self, model: Estimates) -> str:
        return "cost" if self.measure is None else model.name_of(self.measure)


@dataclass(frozen=True, eq=False)
class Search(Candidates):
    """Candidates are a threshold above every score, which flags nothing, and then each distinct score."""

    model: Estimates
    goal: Goal
    costs: Costs | None
    confidence: float | None
    among: int = 1

    @cached_property
    def _scores(self) -> Scores:
        return self.model.predictions.cuttable_scores()

    @cached_property
    def cuts(self) -> Floats:
        score = self._scores.table.score
        top, scored = min(float(score[0]), 1e308), self.model.predictions.scored
        grid = scored and scored.grid
        # A binned score stands for higher ones too, up to the next edge of the grid.
        above = grid.above(top * grid.sign) * grid.sign if grid else np.nextafter(top, np.inf)
        # The largest float flags the same rows as infinity, and can be written in JSON.
        return np.asarray(np.minimum(np.append(above, score), sys.float_info.max))

    @cached_property
    def _counts(self) -> Counts:
        table = self._scores.table
        nothing = table.counts_at(self.cuts[:1])
        return Counts(
            *(np.append(first, rest) for first, rest in zip(nothing.parts, table.counts.parts, strict=True))
        )

    def _values(self, measure: Measure) -> Floats:
        if not moves_with_threshold(measure):
            return np.full(len(self.cuts), self.model.estimate(measure).value)
        assert self.model.sample.positive is not None
        return across(measure, self._counts, self.model.sample.positive)

    def _bounds(self, rule: Rule, bound: str, settings: Settings) -> Floats:
        measure = self.model.measure(rule.subject)
        if not moves_with_threshold(measure):
            return np.full(len(self.cuts), getattr(self.model.estimate(measure), bound))
        intervals = sweep_intervals(self._plain(rule).metric, self._scores, settings)
        return np.append(np.nan, end_of(intervals, bound, rule))

    def _plain(self, rule: Rule) -> Measure:
        measure = self.model.measure(rule.subject)
        if measure.average or measure.label not in (None, self.model.sample.positive):
            raise InputError(
                f"A bound on {rule.subject} cannot be searched. Use a metric of the positive class."
            )
        return measure

    def _values_of(self, rule: Rule) -> Floats:
        return self._values(self.model.measure(rule.subject))

    def _certified(self, confidence: float) -> Flags:
        floors = [Floor(self._plain(rule).metric, rule.at_least, rule.limit) for rule in self.model.rules]
        return np.append(False, certified(self._scores, floors, confidence, self.among))

    @property
    def _merit(self) -> Floats:
        if self.goal.measure is None:
            assert self.costs is not None
            return -self.costs.at(self.cuts)
        values = self._values(self.goal.measure)
        if np.isnan(values).all():
            raise InputError(
                f"{self.goal.measure.name} is undefined at every threshold:"
                f" {self.goal.measure.metric.undefined}. Choose another metric with {Options.maximize}."
            )
        return values if self.goal.maximize else -values

    @property
    def threshold(self) -> float:
        """In the user's units."""
        assert self.model.predictions.scored is not None
        return float(self.cuts[self.best]) * self.model.predictions.scored.sign + 0.0
