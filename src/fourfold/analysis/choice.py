"""A chosen threshold with what is needed to judge it. `ThresholdChoice` is its public face."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from fourfold.analysis.cautions import notes_of
from fourfold.analysis.costs import Costs, costs_for
from fourfold.analysis.report import Report
from fourfold.analysis.rules import Requirement, Rule
from fourfold.analysis.threshold_search import Goal, Search, moves_with_threshold
from fourfold.base.errors import InputError
from fourfold.base.notes import Note
from fourfold.base.text import quote
from fourfold.ingest.outcomes import DEFAULT_THRESHOLD
from fourfold.ingest.score_reading import OUT_OF_RANGE


@dataclass(frozen=True, eq=False)
class Choice:
    chosen: Report
    goal: Goal
    requirements: list[Requirement]
    confidence: float | None
    costs: Costs | None
    holdout: Report | None = None
    holdout_costs: Costs | None = None

    @property
    def threshold(self) -> float:
        assert self.chosen.outcomes.threshold is not None
        return self.chosen.outcomes.threshold

    @property
    def met(self) -> bool:
        return all(requirement.met for requirement in self.requirements)

    @cached_property
    def baseline(self) -> Report | None:
        """The same rows at the threshold that would be used otherwise."""
        scored, stated = self.chosen.outcomes.scored, self.chosen.study.reading.threshold
        if stated is None and scored is not None and scored.not_probabilities == OUT_OF_RANGE:
            return None
        return self.chosen.at(DEFAULT_THRESHOLD if stated is None else stated)

    def cost_of(self, report: Report) -> float | None:
        """The total cost of the mistakes in the chosen, baseline or holdout report."""
        costs, outcomes = self.holdout_costs if report is self.holdout else self.costs, report.outcomes
        if costs is None or outcomes.scored is None or outcomes.threshold is None:
            return None
        return float(costs.at(np.array([outcomes.scored.sign * outcomes.threshold]))[0])

    @cached_property
    def notes(self) -> list[Note]:
        notes = []
        if self.holdout is None and self.confidence is None:
            message = (
                "These figures are optimistic: the threshold was chosen on the same rows. Check it on other"
                " rows with --holdout, or make the rules hold with --confidence 0.95."
            )
            notes.append(Note("optimistic", message))
        if self.holdout is not None:
            for missed in (verdict for verdict in self.holdout.requirements if not verdict.met):
                notes.append(
                    Note("holdout-missed", f"On the holdout, {missed.rule} is not met: {missed.reason}.")
                )
            own = set(self.chosen.study.notes)
            notes += [
                replace(n, message=f"Holdout: {n.message}") for n in self.holdout.study.notes if n not in own
            ]
        return [*notes, *notes_of(self.chosen)]


def choose(
    report: Report,
    goal: tuple[str | None, str | None],
    rules: Sequence[Rule],
    cost: tuple[Any, Any],
    confidence: float | None,
    holdout: Report | None,
) -> Choice:
    """`goal` is what to maximise and what to minimise, and `cost` that of a false positive and negative."""
    report.outcomes.cuttable_scores()
    if confidence is not None and not rules:
        raise InputError(
            "--confidence says how surely the rules must hold, and there are none. Add --require."
        )
    costs = costs_for(report, *cost)
    report = _under(rules, costs.report if costs else report)
    search = Search(report, _goal(report, *goal, costs), rules, costs, confidence)
    chosen = report.at(search.threshold)
    choice = Choice(chosen, search.goal, search.requirements(chosen), confidence, costs)
    if holdout is None:
        return choice
    _check_alike(report, holdout)
    later = costs_for(holdout, *cost) if costs else None
    return replace(
        choice,
        holdout=_under(rules, later.report if later else holdout).at(search.threshold),
        holdout_costs=later,
    )


def _under(rules: Sequence[Rule], report: Report) -> Report:
    return replace(
        report, study=replace(report.study, wishes=replace(report.study.wishes, rules=tuple(rules)))
    )


def _goal(report: Report, maximize: str | None, minimize: str | None, costs: Costs | None) -> Goal:
    if maximize and minimize:
        raise InputError("Give --maximize or --minimize, not both. Hold the other metric with --require.")
    name = maximize or minimize or ("cost" if costs else "f1")
    if name == "cost" and not maximize:
        if costs is None:
            raise InputError("To minimise cost, give --cost-fp and --cost-fn.")
        return Goal(None, maximize=False)
    measure = report.measure(name)
    if not moves_with_threshold(measure):
        raise InputError(
            f"{measure.name} does not depend on the threshold. Choose a metric such as f1 or youden."
        )
    return Goal(measure, maximize=not minimize)


def _check_alike(tuning: Report, holdout: Report) -> None:
    holdout.outcomes.cuttable_scores()
    positives = [r.outcomes.classes.names[r.outcomes.classes.positive or 0] for r in (tuning, holdout)]
    if positives[0] != positives[1]:
        raise InputError(
            f"The positive class is {quote(positives[0])}, but in the holdout {quote(positives[1])}."
        )
    scales = [(r.study.reading.logits, r.study.reading.lower_is_positive) for r in (tuning, holdout)]
    if scales[0] != scales[1]:
        raise InputError("The holdout was evaluated with another logits= or lower_is_positive=.")
