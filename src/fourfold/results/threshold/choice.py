"""A chosen threshold, with what is needed to judge it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from fourfold.base.errors import InputError
from fourfold.base.notes import Note, about
from fourfold.base.text import listing, plural
from fourfold.options import Options
from fourfold.render.frames import Document
from fourfold.render.numbers import interval_title
from fourfold.render.sections import Heading, Paragraph, Section, Table
from fourfold.results.abstention.answered import Answered, whole_of
from fourfold.results.abstention.report import abstention_lead, abstention_method, beside_the_lead
from fourfold.results.evaluation.data_methods import holdout_sentence
from fourfold.results.evaluation.document import EVALUATION_COLUMNS, evaluation_records
from fourfold.results.evaluation.methods import methods
from fourfold.results.evaluation.sections import confusion_sections, introduction
from fourfold.results.evaluation.slice_sections import slice_sections
from fourfold.results.result import Result, failure_sections, note_sections, success_sections
from fourfold.results.rules import Requirement
from fourfold.results.threshold.chooser import Chooser
from fourfold.results.threshold.each_label import LabelChooser
from fourfold.results.threshold.one_score import ScoreChooser
from fourfold.results.threshold.sections import side_by_side
from fourfold.results.threshold.when_sure import EXAMPLE, AbstentionChooser, is_about_abstaining

if TYPE_CHECKING:
    from fourfold.render.page.parts import PagePart
    from fourfold.results.evaluation.charts.catalogue import Catalogue
    from fourfold.results.evaluation.evaluation import Evaluation
    from fourfold.results.evaluation.mistakes import MistakeList

HOW_CERTIFIED = (
    "Each rule was tested at successive thresholds by exact binomial tests in a fixed sequence, and the risk"
    " was divided equally among the {}."
)


def chooser_for(tuning: "Evaluation", asked: Options) -> Chooser:
    predictions = tuning._model.predictions
    if predictions.mass.trainings:
        raise InputError(
            f"A threshold is chosen on one table of scores. Leave out {Options.fold} to pool the folds,"
            " and of several runs give only the one that will be used."
        )
    if asked.confidence is not None and not asked.require:
        raise InputError(
            f"{Options.confidence} says how surely the rules must hold, and there are none. Add"
            f" {Options.require}."
        )
    if is_about_abstaining(asked):
        return AbstentionChooser(tuning, asked)
    if isinstance(tuning._model, Answered):
        raise InputError(
            f"Moving the threshold would change which rows are answered. Leave out {Options.abstain_below},"
            f" or choose that instead, as in {EXAMPLE}."
        )
    if predictions.scored_labels:
        return LabelChooser(tuning, asked)
    if predictions.scored and predictions.sample.confidence:
        raise InputError(
            f"This needs the score of one class. Give a single {Options.score}, and its class as"
            f" {Options.positive}. Or choose when to abstain, as in {EXAMPLE}."
        )
    return ScoreChooser(tuning, asked)


class ThresholdChoice(Result):
    """A threshold and how it does. Unless `passed`, it is only the nearest to meeting the rules."""

    __module__ = "fourfold"
    _TITLE, _COLUMNS = "Threshold report", ("data", *EVALUATION_COLUMNS)

    def __init__(self, chooser: Chooser, holdout: "Evaluation | None") -> None:
        self._chooser, self._dataset = chooser, chooser.evaluation._dataset
        self._holdout: Evaluation | None = None
        self._holdout_cost: float | None = None
        if holdout is not None:
            self._holdout, self._holdout_cost = chooser.applied_to(holdout)

    @property
    def threshold(self) -> float:
        """Where to cut the score or, if the choice was of when to abstain, the confidence."""
        # None would be taken back as "no threshold given", and so silently as 0.5.
        if not isinstance(self._chooser, ScoreChooser | AbstentionChooser):
            raise AttributeError("Each label has a threshold of its own. Use .thresholds.")
        return self._chooser.threshold

    @property
    def thresholds(self) -> dict[Any, float]:
        """Where a row can have several labels, each one's threshold."""
        if (thresholds := self.evaluation.thresholds) is None:
            raise AttributeError("A row has one class here, so one threshold was chosen. Use .threshold.")
        return thresholds

    @property
    def evaluation(self) -> "Evaluation":
        """The rows that it was chosen on, cut there."""
        return self._chooser.evaluation

    @property
    def holdout(self) -> "Evaluation | None":
        """The holdout rows, cut there."""
        return self._holdout

    @property
    def cost(self) -> float | None:
        """What the mistakes cost in all, where costs were given."""
        return self._chooser.cost

    @property
    def requirements(self) -> list[Requirement]:
        return list(self._chooser.requirements)

    @property
    def notes(self) -> list[Note]:
        notes = list(self._chooser.notes)
        if self._holdout is not None:
            missed = (each for each in self._chooser.in_short(self._holdout.requirements) if not each.met)
            notes += [
                Note("holdout-missed", f"On the holdout, {m.rule} is not met: {m.reason}.") for m in missed
            ]
            notes += [
                about("Holdout", n) for n in self._holdout._dataset.notes if n not in self._dataset.notes
            ]
        elif self._chooser.asked.confidence is None:
            message = (
                "These figures are optimistic: the threshold was chosen on the same rows. Check it on other"
                f" rows with {Options.holdout}, or make the rules hold with {Options.confidence(0.95)}."
            )
            notes.append(Note("optimistic", message))
        return [*notes, *self.evaluation.notes]

    def to_dict(self) -> dict[str, Any]:
        chooser, holdout = self._chooser, self._holdout
        return self.evaluation.to_dict() | {
            **self._verdicts_document(),
            "goal": {"metric": chooser.aim, "direction": "maximize" if chooser.maximize else "minimize"},
            "confidence": chooser.asked.confidence,
            "cost": self.cost,
            "baseline": chooser.baseline(),
            "holdout": holdout and holdout.to_dict() | {"cost": self._holdout_cost},
        }

    def _records(self) -> Iterator[Document]:
        document = self.to_dict()
        for data, part in (("tuning", document), ("holdout", document["holdout"])):
            yield from ({"data": data, **record} for record in (evaluation_records(part) if part else ()))

    def _verdict(self) -> Paragraph:
        verdict, holdout = self._chooser.verdict(), self._holdout
        judged = self._chooser.in_short(holdout.requirements) if holdout else []
        if missed := [each.rule for each in judged if not each.met]:
            verdict += f" On the holdout it fails {listing(missed, 4)}."
        return Paragraph(verdict, strong=True)

    def _judged(self) -> tuple[Sequence[Requirement], Sequence[Requirement]]:
        """The rules on the holdout and on the tuning rows. Where there are both, each says which it is."""
        tuning = self._chooser.in_short(self.requirements)
        if self._holdout is None:
            return [], tuning
        return (
            _said_of(self._chooser.in_short(self._holdout.requirements), "the holdout"),
            _said_of(tuning, "the tuning rows"),
        )

    def _opening(self) -> Paragraph:
        chooser, model = self._chooser, self._chooser.model
        # The verdict names the threshold, unless that is not what was chosen.
        is_given = isinstance(chooser, AbstentionChooser)
        opening = introduction(self._dataset, model, with_threshold=is_given)
        if chooser.costs:
            opening += " A false positive costs {} and a false negative {}.".format(
                *chooser.costs.in_words("")
            )
        return Paragraph(opening)

    def _side_by_side(self, *, holdout_first: bool = False) -> Table:
        tuning = self._chooser.model, self.cost
        if self._holdout is None:
            return side_by_side({"value": tuning}, self._chooser.shown)
        both = [("tuning", tuning), ("holdout", (self._holdout._model, self._holdout_cost))]
        return side_by_side(dict(both[::-1] if holdout_first else both), self._chooser.shown)

    def _sections(self) -> list[Section]:
        chooser, holdout, (of_holdout, of_tuning) = self._chooser, self._holdout, self._judged()
        slices, on_holdout = slice_sections((holdout or self.evaluation)._model), list[Section]()
        details, is_first = chooser.details(holdout or self.evaluation), chooser.DETAILS_FIRST and not holdout
        if holdout:
            title = " ".join(filter(None, ["Holdout", holdout._dataset.name]))
            on_holdout = [Heading(f"{title}: {_size(holdout)}"), *abstention_lead(holdout._model)]
        return [
            self._verdict(),
            *failure_sections(of_tuning),
            self._opening(),
            *abstention_lead(chooser.model),
            *(details if is_first else []),
            *confusion_sections(chooser.model),
            *chooser.changes(),
            *on_holdout,
            self._side_by_side(),
            *([] if is_first else details),
            *note_sections(beside_the_lead(self.notes)),
            *([Paragraph("The slices are those of the holdout.")] if holdout and slices else []),
            *slices,
            *success_sections([*of_holdout, *of_tuning]),
        ]

    def _catalogue(self) -> "Catalogue":
        return self._chooser.catalogue()

    def _verdict_groups(self) -> list["PagePart"]:
        from fourfold.render.page.parts import Group

        of_holdout, of_tuning = self._judged()
        # Green would say that all is well, which the tuning rows cannot say against the holdout.
        look = "met" if all(each.met for each in of_holdout) else "remark"
        return [
            Group("", failure_sections(of_holdout), "failed"),
            Group("", success_sections(of_holdout), "met"),
            Group("", failure_sections(of_tuning), "failed"),
            Group("", success_sections(of_tuning), look),
        ]

    def _page(self) -> list["PagePart"]:
        from fourfold.render.page.parts import Group
        from fourfold.results.abstention.page import group_with_coverage
        from fourfold.results.evaluation.page.parts import slice_group

        chooser, holdout = self._chooser, self._holdout
        tables = [
            Group("What changes" + " on the tuning rows" * bool(holdout), chooser.changes(), "narrow"),
            Group(
                "Holdout and tuning rows" if holdout else "At the chosen threshold",
                [self._side_by_side(holdout_first=True)],
            ),
        ]
        details = chooser.details(self.evaluation, on_page=True)
        tuning: list[PagePart] = [
            *abstention_lead(chooser.model),
            *([Group("" if holdout else "Thresholds", details)] if details else []),
            group_with_coverage(self._catalogue()),
        ]
        # The holdout's own verdict is right above.
        notes = [note for note in beside_the_lead(self.notes) if note.code != "holdout-missed"]
        return [
            Group("", [self._verdict(), self._opening()], "lead"),
            *note_sections(notes),
            *([self._holdout_group(holdout)] if holdout else []),
            Group(f"On the tuning rows: {_size(self.evaluation)}" if holdout else "", tuning),
            Group("", [each for each in tables if each.parts], "columns"),
            *slice_group(
                {"": (holdout or self.evaluation)._model}, "Slices" + " of the holdout" * bool(holdout)
            ),
        ]

    def _holdout_group(self, holdout: "Evaluation") -> "PagePart":
        """It has no slider, since a threshold that was moved to suit it would leave it no holdout."""
        from fourfold.render.page.parts import Figures, Group, Panel
        from fourfold.results.abstention.page import with_coverage_tile
        from fourfold.results.evaluation.page.figures import tiles_of

        model, level = holdout._model, interval_title(holdout._model.options)
        remark = "These figures are of the holdout." + (level and f" Under each is its {level}.")
        panel = with_coverage_tile(Panel(1, "", Figures(tiles_of(model), None, None), None, remark), model)
        parts = [*abstention_lead(model), panel, *self._chooser.details(holdout, on_page=True)]
        return Group(f"On the holdout: {_size(holdout)}", parts)

    def _listed(self) -> dict[str, "MistakeList"]:
        where = " in the holdout" if self._holdout else ""
        return {title + where: found for title, found in (self._holdout or self.evaluation)._listed().items()}

    def _methods(self) -> list[str]:
        chooser, holdout = self._chooser, self._holdout
        own = [*abstention_method(chooser.model), chooser.method()]
        if chooser.asked.confidence:
            own.append(
                HOW_CERTIFIED.format("labels and rules" if isinstance(chooser, LabelChooser) else "rules")
            )
        if chooser.costs:
            own.append(
                "A false positive cost {} and a false negative {}.".format(
                    *chooser.costs.in_words("its row's ")
                )
            )
        if holdout:
            own.append(holdout_sentence(holdout._dataset, holdout._model))
        else:
            own.append("The figures come from the same rows, and do not allow for that choice.")
        return methods(self._dataset, [chooser.model, *([holdout._model] if holdout else [])], own)


def _size(rows: "Evaluation") -> str:
    return plural(whole_of(rows._model).rows, "row")


def _said_of(requirements: Sequence[Requirement], rows: str) -> list[Requirement]:
    return [replace(each, rule=f"{each.rule} on {rows}") for each in requirements]
