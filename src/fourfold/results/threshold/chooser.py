"""What a choice needs from each way of cutting: one score, each label's score, or a confidence."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from fourfold.base.errors import InputError
from fourfold.base.notes import Note
from fourfold.base.text import listing
from fourfold.options import Options
from fourfold.render.frames import Document
from fourfold.render.sections import Section
from fourfold.results.abstention.answered import whole_of
from fourfold.results.estimates import Estimates
from fourfold.results.evaluation.costs import Costs, costs_for
from fourfold.results.rules import Requirement

if TYPE_CHECKING:
    from fourfold.results.evaluation.charts.catalogue import Catalogue
    from fourfold.results.evaluation.evaluation import Evaluation


class Chooser(ABC):
    """Making one does the search."""

    asked: Options
    evaluation: "Evaluation"
    """The tuning rows, cut where it chose."""
    requirements: list[Requirement]
    aim: str
    """The name of what is made highest or lowest."""
    maximize: bool
    costs: Costs | None = None
    cost: float | None = None
    notes: list[Note]
    DETAILS_FIRST = False
    """Whether the details hold what was chosen, and so belong on the first screen."""
    WHAT: str
    """What was chosen, for the methods."""

    @abstractmethod
    def applied_to(self, other: "Evaluation") -> tuple["Evaluation", float | None]:
        """Other rows cut at the same place, and what their mistakes cost."""

    @abstractmethod
    def verdict(self) -> str:
        """The report's first sentences."""

    @abstractmethod
    def changes(self) -> list[Section]:
        """What is gained and lost against the cut that would be used otherwise."""

    @abstractmethod
    def baseline(self) -> Document | None:
        """That other cut, for JSON."""

    @property
    @abstractmethod
    def shown(self) -> list[str]:
        """The metrics of the report."""

    @property
    def model(self) -> Estimates:
        return self.evaluation._model

    @property
    def passed(self) -> bool:
        return all(each.met for each in self.requirements)

    @property
    def term(self) -> str:
        """The aim as the user named it."""
        return self.aim

    def rules(self, joint: str) -> str:
        sure = f" {joint} {100 * self.asked.confidence:g}% confidence" if self.asked.confidence else ""
        return listing(rule.strip() for rule in self.asked.require) + sure

    def best(self) -> str:
        rules = self.rules("with")
        return f"the {'highest' if self.maximize else 'lowest'} {self.term}{rules and f' that meets {rules}'}"

    def method(self) -> str:
        rules, aim = self.rules("holding with"), "the total cost" if self.aim == "cost" else self.term
        return (
            f"{self.WHAT} was chosen on these rows to {'maximise' if self.maximize else 'minimise'} {aim}"
            f"{rules and f', subject to {rules}'}."
            if self.passed
            else f"No threshold had {rules}; the nearest one is reported."
        )

    def details(self, rows: "Evaluation", *, on_page: bool = False) -> list[Section]:
        """More about the tuning rows or the holdout than their main metrics."""
        return []

    def in_short(self, requirements: Sequence[Requirement]) -> Sequence[Requirement]:
        """For a report."""
        return requirements

    def catalogue(self) -> "Catalogue":
        word = "Chosen" if self.passed else "Rules not met; nearest"
        return replace(self.evaluation._catalogue(), threshold_word=word)


def under(rows: "Evaluation", asked: Options) -> Estimates:
    """All of the rows, with the rules and the goal among their options."""
    model = whole_of(rows._model)
    options = model.options.but(require=asked.require, maximize=asked.maximize, minimize=asked.minimize)
    return replace(model, options=options)


def prepared(rows: "Evaluation", asked: Options, *, with_costs: bool) -> tuple["Evaluation", Costs | None]:
    """The evaluation under the rules, counted again if the costs need that, and its costs."""
    model = under(rows, asked)
    costs = costs_for(rows._dataset, model, asked.cost_fp, asked.cost_fn) if with_costs else None
    return rows._with(costs.model, costs.dataset) if costs else rows._with(model), costs


def check_same_scale(tuning: Estimates, holdout: Estimates) -> None:
    if len({(model.options.logits, model.options.lower_is_positive) for model in (tuning, holdout)}) > 1:
        raise InputError(
            f"Only one of the holdout and the tuning rows has {Options.logits} or"
            f" {Options.lower_is_positive}. Give both the same options."
        )
