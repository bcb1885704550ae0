"""Choosing where to cut the positive class's score."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from fourfold.base.errors import InputError
from fourfold.base.text import quote
from fourfold.interpret.predictions import DEFAULT_THRESHOLD
from fourfold.interpret.score_reading import OUT_OF_RANGE
from fourfold.interpret.stated_thresholds import stated_cuts
from fourfold.options import Options
from fourfold.render.frames import Document
from fourfold.render.numbers import exact
from fourfold.render.sections import Section
from fourfold.results.estimate import finite
from fourfold.results.estimates import Estimates
from fourfold.results.evaluation.document import counts_document
from fourfold.results.evaluation.sections import cut
from fourfold.results.threshold.advice import ON_THE_LOGITS, point_notes, saturation_notes
from fourfold.results.threshold.chooser import Chooser, check_same_scale, prepared
from fourfold.results.threshold.search import Goal, Search
from fourfold.results.threshold.sections import change_table, mistakes_in

if TYPE_CHECKING:
    from fourfold.results.evaluation.charts.catalogue import Catalogue
    from fourfold.results.evaluation.evaluation import Evaluation

MAIN_METRICS = ("precision", "recall", "f1", "specificity", "predicted_rate", "accuracy")


class ScoreChooser(Chooser):
    WHAT = "The threshold"

    def __init__(self, tuning: "Evaluation", asked: Options) -> None:
        tuning._model.predictions.cuttable_scores()
        tuning, self.costs = prepared(tuning, asked, with_costs=True)
        self.asked, self._goal = asked, Goal.of(tuning._model, asked, has_costs=self.costs is not None)
        search = Search(tuning._model, self._goal, self.costs, asked.confidence)
        self.threshold = search.threshold
        self.evaluation = tuning._with(tuning._model.at(self.threshold))
        self.requirements = search.requirements(self.model.requirements)
        self.aim, self.maximize = self._goal.name_in(self.model), self._goal.maximize
        self.cost = self.costs.of(self.model) if self.costs else None
        self.notes = saturation_notes(self.model, [self.model.predictions.cuttable_scores()], ON_THE_LOGITS)
        self.notes += point_notes(self.model, self._goal, asked) if self.passed else []

    def applied_to(self, other: "Evaluation") -> tuple["Evaluation", float | None]:
        other._model.predictions.cuttable_scores()
        classes = (model.predictions.classes for model in (self.model, other._model))
        ours, theirs = (each.names[each.positive or 0] for each in classes)
        if ours != theirs:
            raise InputError(
                f"The positive class is {quote(ours)}, but in the holdout {quote(theirs)}. Give both the same"
                f" {Options.positive}."
            )
        check_same_scale(self.model, other._model)
        other, costs = prepared(other, self.asked, with_costs=self.costs is not None)
        model = other._model.at(self.threshold)
        return other._with(model), costs.of(model) if costs else None

    @property
    def term(self) -> str:
        return self.model.term_of(self._goal.measure) if self._goal.measure else self.aim

    @property
    def shown(self) -> list[str]:
        model = self.model
        names = [*MAIN_METRICS, *(rule.subject for rule in model.rules), *map(model.name_of, model.asked)]
        return names + [self.aim] * bool(self._goal.measure)

    def verdict(self) -> str:
        if not self.passed:
            return f"No threshold meets {self.rules('with')}. The nearest is {exact(self.threshold)}."
        return (
            f"Threshold {exact(self.threshold)} gives {self.best()}. A row is positive when"
            f" {cut(self.model)}."
        )

    @cached_property
    def _usual(self) -> Estimates | None:
        return at_the_usual_threshold(self.evaluation)

    def changes(self) -> list[Section]:
        if (usual := self._usual) is None or usual.predictions.threshold is None:
            return []
        before, after = (
            mistakes_in(counts_document(model), self.costs.of(model) if self.costs else None)
            for model in (usual, self.model)
        )
        return [change_table(f"at {exact(usual.predictions.threshold)}", before, after)]

    def baseline(self) -> Document | None:
        if (usual := self._usual) is None:
            return None
        return {
            "threshold": finite(usual.predictions.threshold),
            "counts": counts_document(usual),
            "cost": self.costs and self.costs.of(usual),
        }

    def catalogue(self) -> "Catalogue":
        return replace(super().catalogue(), costs=self.costs, goal=self._goal.measure)


def at_the_usual_threshold(rows: "Evaluation") -> Estimates | None:
    """The same rows at the threshold that would be used otherwise, if there is one."""
    model, scored = rows._model, rows._model.predictions.scored
    (stated,) = stated_cuts(model.options, rows._dataset.layout.models[:1])
    if stated is None and scored is not None and scored.not_probabilities == OUT_OF_RANGE:
        return None
    return replace(model, predictions=model.predictions.at(DEFAULT_THRESHOLD if stated is None else stated))
