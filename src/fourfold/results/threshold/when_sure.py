"""Choosing the confidence below which a model passes a row to a person."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from fourfold.base.errors import InputError, placed
from fourfold.interpret.confidence import confidence_of
from fourfold.options import Options
from fourfold.render.frames import Document
from fourfold.render.numbers import exact
from fourfold.render.sections import Section
from fourfold.results.abstention.answered import (
    COVERAGE,
    Answered,
    check_can_abstain,
    is_about_coverage,
    is_coverage,
    whole_of,
)
from fourfold.results.abstention.report import coverage_sections
from fourfold.results.abstention.search import AbstentionSearch
from fourfold.results.estimates import Estimates
from fourfold.results.evaluation.document import counts_document
from fourfold.results.threshold.advice import saturation_notes
from fourfold.results.threshold.candidates import goal_named
from fourfold.results.threshold.chooser import Chooser, check_same_scale, under
from fourfold.results.threshold.sections import change_table
from fourfold.tally.scores import Scores

if TYPE_CHECKING:
    from fourfold.results.evaluation.evaluation import Evaluation

EXAMPLE = f"{Options.maximize(COVERAGE)} with {Options.require('accuracy>=0.98')}"
AS_A_MARGIN = (
    f"Give {Options.predicted}, and as the {Options.score} how far its logit leads the next class's, with"
    f" {Options.score_of('predicted')} and without {Options.logits}."
)


def is_about_abstaining(asked: Options) -> bool:
    return is_coverage(goal_named(asked)) or any(map(is_about_coverage, asked.require))


class AbstentionChooser(Chooser):
    WHAT = "The confidence below which it abstained"

    def __init__(self, tuning: "Evaluation", asked: Options) -> None:
        if asked.cost_fp is not None or asked.cost_fn is not None:
            raise InputError(
                f"Costs do not say what passing a row on costs. Leave out {Options.cost_fp} and"
                f" {Options.cost_fn}, and hold the mistakes with a rule, as in {EXAMPLE}."
            )
        if not asked.require:
            raise InputError(f"Coverage is highest when every row is answered. Add a rule, as in {EXAMPLE}.")
        self.asked, self._goal, self.maximize = asked, goal_named(asked) or "accuracy", not asked.minimize
        self._given, whole = tuning._model, under(tuning, asked)
        confidence = confidence_of(whole.predictions)
        sureness = Scores(whole.decisions.right, confidence, whole.sample.mass)
        self.notes = saturation_notes(whole, [sureness], AS_A_MARGIN)
        check_can_abstain(whole.predictions)
        search = AbstentionSearch(whole, self._goal, self.maximize, asked.confidence)
        self.threshold = float(search.cuts[search.best])
        self.evaluation = self._abstaining(tuning, whole)
        self.requirements = search.requirements(self.model.requirements)
        self.aim = self._goal.strip() if is_coverage(self._goal) else whole.name_of(whole.measure(self._goal))

    def _abstaining(self, rows: "Evaluation", whole: Estimates) -> "Evaluation":
        return rows._with(
            Answered.of(replace(whole, options=whole.options.but(abstain_below=self.threshold)))
        )

    def applied_to(self, other: "Evaluation") -> tuple["Evaluation", None]:
        whole, threshold = under(other, self.asked), self.model.predictions.threshold
        check_same_scale(self.model, whole)
        try:
            return self._abstaining(other, whole if threshold is None else whole.at(threshold)), None
        except InputError as error:
            raise placed(error, "Holdout") from None

    @property
    def term(self) -> str:
        return self.aim if is_coverage(self.aim) else self.model.term_of(self.model.measure(self._goal))

    @property
    def shown(self) -> list[str]:
        model = self.model
        of_positive = ["precision", "recall"] if model.sample.positive is not None else ["macro_f1"]
        ruled = [rule.subject for rule in whole_of(model).rules]
        return [COVERAGE, "accuracy", *of_positive, *ruled, self.aim, *map(model.name_of, model.asked)]

    def verdict(self) -> str:
        below = exact(self.threshold)
        if not self.passed:
            return (
                f"No cut on the confidence meets {self.rules('with')}. The nearest is to abstain below"
                f" {below}."
            )
        return f"Abstaining below a confidence of {below} gives {self.best()}."

    @cached_property
    def _usual(self) -> str:
        return f"below {exact(self._given.below)}" if isinstance(self._given, Answered) else "answering all"

    def changes(self) -> list[Section]:
        before, after = map(_outcomes, (self._given, self.model))
        return [change_table(self._usual, before, after)]

    def baseline(self) -> Document:
        return {
            "threshold": self._given.options.abstain_below,
            "counts": counts_document(self._given),
            "cost": None,
        }

    def details(self, rows: "Evaluation", *, on_page: bool = False) -> list[Section]:
        # A page has those of the tuning rows beside their chart.
        return [] if on_page and rows is self.evaluation else coverage_sections(rows._model)


def _outcomes(model: Estimates) -> dict[str, float]:
    table, weight = model.decisions.table, whole_of(model).predictions.mass.weight
    passed = float(weight[~model.is_answered].sum()) if isinstance(model, Answered) else 0.0
    return {
        "Right answers": float(table.correct),
        "Wrong answers": float(table.incorrect),
        "Passed on": passed,
    }
