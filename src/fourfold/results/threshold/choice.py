"""A chosen threshold, with what is needed to judge it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from fourfold.base.errors import InputError
from fourfold.base.notes import Note, about
from fourfold.base.text import listing, plural, quote
from fourfold.interpret.predictions import DEFAULT_THRESHOLD
from fourfold.interpret.score_reading import OUT_OF_RANGE
from fourfold.interpret.stated_thresholds import stated_thresholds
from fourfold.options import Options
from fourfold.render.frames import Document
from fourfold.render.numbers import exact
from fourfold.render.sections import Heading, Paragraph, Section, Table
from fourfold.results.estimate import finite
from fourfold.results.estimates import Estimates
from fourfold.results.evaluation.costs import Costs, costs_for
from fourfold.results.evaluation.document import EVALUATION_COLUMNS, counts_document, evaluation_records
from fourfold.results.evaluation.methods import methods
from fourfold.results.evaluation.sections import confusion_sections, cut, introduction
from fourfold.results.evaluation.slice_sections import slice_sections
from fourfold.results.result import Result, failure_sections, note_sections, success_sections
from fourfold.results.rules import Requirement
from fourfold.results.threshold.search import Goal, Search
from fourfold.results.threshold.sections import change_sections, side_by_side

if TYPE_CHECKING:
    from fourfold.render.page.parts import PagePart
    from fourfold.results.evaluation.charts.catalogue import Catalogue
    from fourfold.results.evaluation.evaluation import Evaluation
    from fourfold.results.evaluation.mistakes import MistakeList


class ThresholdChoice(Result):
    """A threshold and how it does. Unless `passed`, it is only the nearest to meeting the rules."""

    __module__ = "fourfold"
    _TITLE, _COLUMNS = "Threshold report", ("data", *EVALUATION_COLUMNS)

    def __init__(self, tuning: "Evaluation", holdout: "Evaluation | None", asked: Options) -> None:
        if asked.confidence is not None and not asked.require:
            raise InputError(
                f"{Options.confidence} says how surely the rules must hold, and there are none. Add"
                f" {Options.require}."
            )
        tuning, self._costs = _prepared(tuning, asked, with_costs=True)
        self._goal = Goal.of(tuning._model, asked, has_costs=self._costs is not None)
        search = Search(tuning._model, self._goal, self._costs, asked.confidence)
        self._threshold, self._confidence, self._dataset = search.threshold, asked.confidence, tuning._dataset
        self._chosen = tuning._model.at(search.threshold)
        self._evaluation, self._requirements = tuning._with(self._chosen), search.requirements(self._chosen)
        self._holdout = self._holdout_costs = None
        if holdout is not None:
            _check_alike(tuning._model, holdout._model)
            holdout, self._holdout_costs = _prepared(holdout, asked, with_costs=self._costs is not None)
            self._holdout = holdout._with(holdout._model.at(search.threshold))

    @property
    def threshold(self) -> float:
        return self._threshold

    @property
    def evaluation(self) -> "Evaluation":
        """The rows that it was chosen on, cut there."""
        return self._evaluation

    @property
    def holdout(self) -> "Evaluation | None":
        """The holdout rows, cut there."""
        return self._holdout

    @property
    def cost(self) -> float | None:
        """What the mistakes cost in all, where costs were given."""
        return self._costs.of(self._chosen) if self._costs else None

    @property
    def requirements(self) -> list[Requirement]:
        return list(self._requirements)

    @property
    def notes(self) -> list[Note]:
        notes = []
        if self._holdout is not None:
            missed = (each for each in self._holdout.requirements if not each.met)
            notes += [
                Note("holdout-missed", f"On the holdout, {m.rule} is not met: {m.reason}.") for m in missed
            ]
            notes += [
                about("Holdout", n) for n in self._holdout._dataset.notes if n not in self._dataset.notes
            ]
        elif self._confidence is None:
            message = (
                "These figures are optimistic: the threshold was chosen on the same rows. Check it on other"
                f" rows with {Options.holdout}, or make the rules hold with {Options.confidence(0.95)}."
            )
            notes.append(Note("optimistic", message))
        return [*notes, *self._evaluation.notes]

    def to_dict(self) -> dict[str, Any]:
        baseline, holdout, direction = (
            self._baseline,
            self._holdout,
            "maximize" if self._goal.maximize else "minimize",
        )
        return self._evaluation.to_dict() | {
            **self._verdicts_document(),
            "goal": {"metric": self._goal.name_in(self._chosen), "direction": direction},
            "confidence": self._confidence,
            "cost": self.cost,
            "baseline": baseline
            and {
                "threshold": finite(baseline.predictions.threshold),
                "counts": counts_document(baseline),
                "cost": self._costs and self._costs.of(baseline),
            },
            "holdout": holdout and holdout.to_dict() | {"cost": self._holdout_cost},
        }

    @cached_property
    def _baseline(self) -> Estimates | None:
        """The same rows at the threshold that would be used otherwise."""
        scored = self._chosen.predictions.scored
        (stated,) = stated_thresholds(self._chosen.options, self._dataset.layout.models[:1])
        if stated is None and scored is not None and scored.not_probabilities == OUT_OF_RANGE:
            return None
        return self._chosen.at(DEFAULT_THRESHOLD if stated is None else stated)

    @property
    def _holdout_cost(self) -> float | None:
        return self._holdout_costs.of(self._holdout._model) if self._holdout and self._holdout_costs else None

    def _records(self) -> Iterator[Document]:
        document = self.to_dict()
        for data, part in (("tuning", document), ("holdout", document["holdout"])):
            yield from ({"data": data, **record} for record in (evaluation_records(part) if part else ()))

    def _rules(self, joint: str) -> str:
        sure = f" {joint} {100 * self._confidence:g}% confidence" if self._confidence else ""
        return listing(each.rule for each in self._requirements) + sure

    def _verdict(self) -> Paragraph:
        rules, threshold = self._rules("with"), exact(self._threshold)
        if not self.passed:
            return Paragraph(f"No threshold meets {rules}. The nearest is {threshold}.", strong=True)
        best = f"the {'highest' if self._goal.maximize else 'lowest'} {self._goal.name_in(self._chosen)}"
        return Paragraph(
            f"Threshold {threshold} gives {best}{rules and f' that meets {rules}'}. A row is positive when"
            f" {cut(self._chosen)}.",
            strong=True,
        )

    def _side_by_side(self) -> Table:
        holdout = self._holdout
        models = {"tuning": self._chosen, "holdout": holdout._model} if holdout else {"value": self._chosen}
        return side_by_side(models, [c for c in (self.cost, self._holdout_cost) if c is not None], self._goal)

    def _sections(self) -> list[Section]:
        holdout, opening = self._holdout, introduction(self._dataset, self._chosen, with_threshold=False)
        if self._costs:
            opening += " A false positive costs {} and a false negative {}.".format(*self._costs.in_words(""))
        title = holdout and " ".join(filter(None, ["Holdout", holdout._dataset.name]))
        slices = slice_sections((holdout or self._evaluation)._model)
        return [
            self._verdict(),
            *failure_sections(self._requirements),
            Paragraph(opening),
            *confusion_sections(self._chosen),
            *change_sections(self._baseline, self._chosen, self._costs),
            *([Heading(f"{title}: {plural(holdout.rows, 'row')}")] if holdout else []),
            self._side_by_side(),
            *note_sections(self.notes),
            *([Paragraph("The slices are those of the holdout.")] if holdout and slices else []),
            *slices,
            *success_sections(self._requirements),
        ]

    def _catalogue(self) -> "Catalogue":
        word = "Chosen" if self.passed else "Rules not met; nearest"
        return replace(
            self._evaluation._catalogue(), threshold_word=word, costs=self._costs, goal=self._goal.measure
        )

    def _page(self) -> list["PagePart"]:
        from fourfold.render.page.parts import Group
        from fourfold.results.evaluation.page.parts import model_group, slice_group

        holdout, opening = self._holdout, introduction(self._dataset, self._chosen, with_threshold=False)
        title = f"On the holdout: {plural(holdout.rows, 'row')}" if holdout else "At the chosen threshold"
        tables = [
            Group("What changes", change_sections(self._baseline, self._chosen, self._costs), "narrow"),
            Group(title, [self._side_by_side()]),
        ]
        return [
            Group("", [self._verdict(), Paragraph(opening)], "lead"),
            *note_sections(self.notes),
            model_group(self._catalogue()),
            Group("", [each for each in tables if each.parts], "columns"),
            *slice_group(
                {"": (holdout or self._evaluation)._model}, "Slices" + " of the holdout" * bool(holdout)
            ),
        ]

    def _listed(self) -> dict[str, "MistakeList"]:
        where = " in the holdout" if self._holdout else ""
        return {
            title + where: found for title, found in (self._holdout or self._evaluation)._listed().items()
        }

    def _methods(self) -> list[str]:
        goal, rules = self._goal, self._rules("holding with")
        aim = goal.name_in(self._chosen) if goal.measure else "the total cost"
        own = [
            f"The threshold was chosen on these rows to {'maximise' if goal.maximize else 'minimise'} {aim}"
            f"{rules and f', subject to {rules}'}."
            if self.passed
            else f"No threshold had {rules}; the nearest one is reported."
        ]
        if self._costs:
            own.append(
                "A false positive cost {} and a false negative {}.".format(
                    *self._costs.in_words("its row's ")
                )
            )
        if self._holdout:
            own.append(f"It was then applied unchanged to a holdout of {plural(self._holdout.rows, 'row')}.")
        else:
            own.append("The figures come from the same rows, and do not allow for that choice.")
        return methods(self._dataset, [self._chosen], own)


def _prepared(rows: "Evaluation", asked: Options, *, with_costs: bool) -> tuple["Evaluation", Costs | None]:
    """The evaluation under the rules, counted again if the costs need that, and its costs."""
    model = replace(rows._model, options=rows._model.options.but(require=asked.require))
    costs = costs_for(rows._dataset, model, asked.cost_fp, asked.cost_fn) if with_costs else None
    return rows._with(costs.model, costs.dataset) if costs else rows._with(model), costs


def _check_alike(tuning: Estimates, holdout: Estimates) -> None:
    holdout.predictions.cuttable_scores()
    ours, theirs = (
        m.predictions.classes.names[m.predictions.classes.positive or 0] for m in (tuning, holdout)
    )
    if ours != theirs:
        raise InputError(
            f"The positive class is {quote(ours)}, but in the holdout {quote(theirs)}. Give both the same"
            f" {Options.positive}."
        )
    if len({(model.options.logits, model.options.lower_is_positive) for model in (tuning, holdout)}) > 1:
        raise InputError(
            f"Only one of the holdout and the tuning rows has {Options.logits} or"
            f" {Options.lower_is_positive}. Give both the same options."
        )
