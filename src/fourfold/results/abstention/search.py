"""Finding the confidence below which to abstain.

Of the answered rows, a share such as accuracy or a class's recall is the precision of the confidence as a
score for being a hit. Coverage is its recall of all rows. So what certifies a threshold certifies this too.
"""

import sys
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fourfold.base.arrays import Array, Flags, Floats, Ints, divide
from fourfold.base.errors import InputError
from fourfold.inference.settings import Settings
from fourfold.inference.shares import HITS, as_share
from fourfold.inference.thresholds import Floor, certified, sweep_intervals
from fourfold.interpret.confidence import confidence_of
from fourfold.measures.estimators import RowShare, Share
from fourfold.measures.registry import METRICS, Metric
from fourfold.measures.values import estimator_of, why_inapplicable
from fourfold.options import Options
from fourfold.results.abstention.answered import actual_class_in, is_coverage
from fourfold.results.estimates import Estimates
from fourfold.results.rules import Rule
from fourfold.results.threshold.candidates import Candidates, end_of
from fourfold.tally.scores import Scores


class AsScores(NamedTuple):
    """A figure of the answered rows, restated as a metric of the confidence on the rows that it counts."""

    metric: Metric
    scores: Scores
    kind: Share
    """What turns the share into the figure."""

    def at(self, cuts: Floats, by_row: Array, none_answered: float) -> Array:
        """What was found for each row of the table of scores, at each cut."""
        score = self.scores.table.score
        rows: Ints = len(score) - np.searchsorted(score[::-1], cuts)
        return np.append(np.array(none_answered, by_row.dtype), by_row)[rows]

    def floor(self, rule: Rule) -> tuple[Scores, Floor]:
        limit = float(self.kind.to_share(min(max(rule.limit, 0), 1)))
        # Weights that follow the class or the prediction say nothing of how heavy an unseen mistake is.
        scores = replace(self.scores, mass=replace(self.scores.mass, follows="either"))
        if rule.at_least or self.metric.name != "precision":
            return scores, Floor(self.metric, rule.at_least, limit)
        # Few mistakes are many right answers, which is the direction that the surest rows are best in.
        return replace(scores, positive=~scores.positive), Floor(self.metric, True, 1 - limit)


@dataclass(frozen=True, eq=False)
class AbstentionSearch(Candidates):
    """Candidates are the confidences that occur, lowest first, so that a tie goes to answering more."""

    model: Estimates
    goal: str
    maximize: bool
    confidence: float | None

    @cached_property
    def _sureness(self) -> Floats:
        return confidence_of(self.model.predictions)

    @cached_property
    def cuts(self) -> Floats:
        # The largest float answers the same rows as infinity, and can be written in JSON.
        return np.unique(self._sureness[self.model.sample.mass.weight > 0].clip(max=sys.float_info.max))

    @cached_property
    def _restated(self) -> dict[str, AsScores]:
        names = [self.goal, *(rule.subject for rule in self.model.rules)]
        return {name: self._as_scores(name) for name in dict.fromkeys(names)}

    def _as_scores(self, name: str) -> AsScores:
        model = self.model
        if is_coverage(name):
            metric, kind, among = METRICS["recall"], HITS, actual_class_in(name, model.predictions)
            hits = among
        else:
            measure, estimator = estimator_of(model.measure(name), model.sample)
            if reason := why_inapplicable(measure, model.sample):
                raise InputError(f"There is no {name}: {reason}. Choose another metric, such as accuracy.")
            if not isinstance(estimator, Share | RowShare):
                raise InputError(
                    f"A search for when to abstain cannot go by {name}. Use coverage, or a share of the"
                    f" answered"
                    " rows: accuracy, error_rate, or one class's precision, recall or F1."
                )
            kind, kinds = as_share(measure, estimator, model.sample)
            metric, hits, among = METRICS["precision"], kind.hits[kinds], kind.among[kinds]
        cells = np.flatnonzero(among & (model.sample.mass.weight > 0))
        if not len(cells):
            raise InputError(
                f"{name} is undefined however many rows are answered, as no row counts for it. Leave it out."
            )
        return AsScores(metric, Scores(hits[cells], self._sureness[cells], model.sample.mass[cells]), kind)

    def _values(self, name: str) -> Floats:
        restated = self._restated[name]
        assert restated.metric.ratio is not None
        share = divide(*restated.metric.ratio(restated.scores.table.counts_at(self.cuts)))
        return np.asarray(restated.kind.to_value(share))

    @property
    def _merit(self) -> Floats:
        return self._values(self.goal) * (1 if self.maximize else -1)

    def _values_of(self, rule: Rule) -> Floats:
        return self._values(rule.subject)

    def _bounds(self, rule: Rule, bound: str, settings: Settings) -> Floats:
        restated = self._restated[rule.subject]
        if rule.bound and restated.scores.mass.square is not None:
            raise InputError(
                f"With sampling weights, the rule {rule.text} cannot be searched. Leave out .{rule.bound},"
                f" and give"
                f" {Options.confidence(0.95)}."
            )
        ends = end_of(sweep_intervals(restated.metric, restated.scores, settings), bound, rule)
        return np.asarray(restated.kind.to_value(restated.at(self.cuts, ends, np.nan)))

    def _certified(self, confidence: float) -> Flags:
        passed, rules = np.ones(len(self.cuts), bool), self.model.rules
        for rule in rules:
            restated = self._restated[rule.subject]
            scores, floor = restated.floor(rule)
            passed &= restated.at(self.cuts, certified(scores, [floor], confidence, among=len(rules)), False)
        return passed
