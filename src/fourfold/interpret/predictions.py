"""One model's cleaned cells: what analysis works on."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from fourfold.base.arrays import Array, Flags, Floats, Ints, sum_by
from fourfold.base.errors import InputError
from fourfold.interpret.classes import Classes
from fourfold.interpret.elements import KEEP_SCORES
from fourfold.interpret.population import Population
from fourfold.interpret.stated_thresholds import of_each_label
from fourfold.options import Options
from fourfold.tally.cells import Coded
from fourfold.tally.decisions import NO_MEMBERS, LabelSets, Members, SingleLabels
from fourfold.tally.entities import Entities, Outcome
from fourfold.tally.grid import ScoreGrid
from fourfold.tally.mass import Mass
from fourfold.tally.sample import Sample
from fourfold.tally.scores import ClassScores, Places, Scores
from fourfold.tally.summary import TOP, ScoreSummary

DEFAULT_THRESHOLD = 0.5
FEW_UNCOVERED = 0.02


@dataclass(frozen=True, eq=False)
class Scored:
    """A model's scores, turned so that higher means more likely."""

    values: Floats
    of: Literal["positive", "classes", "prediction"]
    """Whose score it is: the positive class's, each class's (2-D), or the predicted class's."""
    not_probabilities: str | None = None
    sign: int = 1
    """What the user's scores were multiplied by."""
    logit: Floats | None = None
    classes: Ints | None = None
    """Each column's position among the labels."""
    exact_losses: Mapping[str, Floats] = field(default_factory=dict)
    is_centred: bool = False
    grid: ScoreGrid | None = None
    """What the scores were rounded onto, if they were binned."""
    confidence: Floats | None = None
    """As it was given, where the values were worked out from that."""

    def __getitem__(self, index: Ints) -> "Scored":
        logit = None if self.logit is None else self.logit[index]
        losses = {name: values[index] for name, values in self.exact_losses.items()}
        confidence = None if self.confidence is None else self.confidence[index]
        return replace(
            self, values=self.values[index], logit=logit, exact_losses=losses, confidence=confidence
        )


@dataclass(frozen=True, eq=False)
class Spans:
    """For each cell of tagged sentences, its `Outcome`, and where in its sentence it starts and ends."""

    outcome: Ints
    start: Ints
    end: Ints

    def __getitem__(self, index: Ints) -> "Spans":
        return Spans(self.outcome[index], self.start[index], self.end[index])


class TableShare(NamedTuple):
    """One model's part of a long table."""

    cells: Ints
    """The cell of the tally that each of its answers came from."""
    rows_read: int
    absent: Flags | None = None
    """Which answers the table did not hold, and count as wrong."""
    rows_added: int = 0


@dataclass(frozen=True, eq=False)
class Predictions:
    number: int
    """Which of the models this is."""
    classes: Classes
    mass: Mass
    actual: Ints | Members
    given: Ints | Members | None = None
    """The predicted labels, where the input had them."""
    scored: Scored | None = None
    threshold: float | None = None
    """Where scores are cut, in the user's units. It overrides predicted labels."""
    slices: Mapping[str, Coded] = field(default_factory=dict)
    costs: Mapping[str, Floats] = field(default_factory=dict)
    empty_rows_are_perfect: bool = True
    invalid: Flags | None = None
    """With two classes, the cells whose answer was neither."""
    places: Floats | None = None
    """How far down a ranked list of answers the actual class was."""
    unknown: Flags | None = None
    """cells × labels: which are left out."""
    spans: Spans | None = None
    unit: str = "row"
    """What one answer is called."""
    has_best_only: bool = False
    """Whether there were class scores, of which only the best class was kept."""
    are_masks: bool = False
    population: Population | None = None
    """Where these cells are the labelled ones among more."""
    share: TableShare | None = field(default=None, kw_only=True)
    summary: ScoreSummary | None = None
    """What a meter kept in place of a score for each class."""
    label_thresholds: Mapping[str, float] | None = field(default=None, kw_only=True)
    """In place of `threshold`, one for each column of scores, in their order."""

    def __getitem__(self, index: Ints) -> "Predictions":
        """Some of the cells, with the classes, the threshold and all else as decided on the whole."""

        def part(column: Ints | Members) -> Ints | Members:
            return column.of_cells(index, len(self.mass.n)) if isinstance(column, Members) else column[index]

        return replace(
            self,
            mass=self.mass[index],
            actual=part(self.actual),
            given=None if self.given is None else part(self.given),
            scored=self.scored and self.scored[index],
            invalid=None if self.invalid is None else self.invalid[index],
            places=None if self.places is None else self.places[index],
            unknown=None if self.unknown is None else self.unknown[index],
            spans=self.spans and self.spans[index],
            population=None,
            summary=self.summary and self.summary.of_cells(index, self.mass[index]),
            slices={name: column[index] for name, column in self.slices.items()},
            costs={name: values[index] for name, values in self.costs.items()},
        )

    @property
    def rows(self) -> Ints:
        """How many answers each cell holds. In sentences those are the tokens, not the entities too."""
        return (
            self.mass.n if self.spans is None else self.mass.n * (self.spans.outcome <= Outcome.WRONG_TOKEN)
        )

    @property
    def cuts(self) -> float | tuple[float, ...] | None:
        """The threshold or those of the labels, to tell whether and where models were cut."""
        return self.threshold if self.label_thresholds is None else tuple(self.label_thresholds.values())

    @property
    def scored_labels(self) -> list[str]:
        """The label of each column of scores, where a row has several labels; else none."""
        if self.classes.task != "multilabel" or self.scored is None or self.scored.classes is None:
            return []
        return [self.classes.names[place] for place in self.scored.classes]

    def at(self, threshold: float | Mapping[str, float]) -> "Predictions":
        if not self.scored_labels:
            self._one_score()
        if isinstance(threshold, Mapping):
            if not self.scored_labels:
                raise InputError("A row has one class here, and so there is one threshold. Give a number.")
            moved = replace(
                self, threshold=None, label_thresholds=of_each_label(threshold, self.scored_labels)
            )
        else:
            if self.scored and self.scored.grid:
                self.scored.grid.check(threshold, self.scored.values)
            population = self.population and self.population.at(threshold)
            moved = replace(
                self, threshold=threshold, label_thresholds=None, invalid=None, population=population
            )
        # The sorted scores do not depend on the threshold, so they are handed on.
        vars(moved).update(scores=self.scores, class_scores=self.class_scores)
        return moved

    @property
    def is_covered(self) -> bool:
        """Whether labels stand for all the rows, or for all but a few."""
        if self.population is None:
            return True
        sizes = self.by_actual_class(self.mass.weight)
        enough = sizes.min() if self.classes.task == "binary" else sizes.sum()
        return bool(self.population.whole.mass.weight[self.population.blind].sum() <= FEW_UNCOVERED * enough)

    def check_covered(self, purpose: str) -> None:
        if not self.is_covered:
            raise InputError(
                f"{purpose} needs a label in every stratum, and {self.mass.gap}. The plain report says"
                " which they are. Label some of them."
            )

    def by_actual_class(self, values: Array) -> Array:
        """A figure of each cell, added up for each label."""
        actual, size = self.actual, len(self.classes.labels)
        return (
            sum_by(actual.label, values[actual.cell], size)
            if isinstance(actual, Members)
            else sum_by(actual, values, size)
        )

    def cuttable_scores(self) -> Scores:
        """The positive class's scores, for all that moves a threshold."""
        scores = self._one_score()
        self.check_covered("Moving the threshold")
        return scores

    def _one_score(self) -> Scores:
        if self.summary:
            raise InputError(
                "This needs scores, which the meter did not keep. Make one that names no metric."
            )
        if self.has_best_only and self.scored is None:
            raise InputError(f"This needs scores, and only each element's best class was kept. {KEEP_SCORES}")
        if self.scored is None:
            raise InputError(
                f"This needs scores, and there are only predicted labels. Name them with {Options.score}."
            )
        if self.scores is None or self.classes.task != "binary":
            raise InputError(
                f"This needs the score of one class. Give a single {Options.score}, and its class as"
                f" {Options.positive}."
            )
        return self.scores

    @cached_property
    def predicted(self) -> Ints | Members | None:
        scored, positive = self.scored, self.classes.positive
        if scored is None or (self.cuts is None and self.given is not None):
            return self.given
        if self.cuts is None:
            if scored.classes is None or self.classes.task == "multilabel":
                return None
            return np.asarray(scored.classes[scored.values.argmax(1)])
        cut = scored.sign * np.array(self.cuts, np.float64)
        if self.classes.task == "multilabel":
            assert scored.classes is not None
            cell, column = Members.of(scored.values >= cut)
            members = Members(cell, scored.classes[column])
            return members if self.unknown is None else members.outside(self.unknown)
        flagged = self._one_score().score >= cut
        return (flagged if positive == 1 else ~flagged).view(np.uint8)

    @cached_property
    def class_scores(self) -> ClassScores | None:
        scored = self.scored
        if scored is None or scored.classes is None:
            return None
        if isinstance(self.actual, Members):
            truth: Flags = self.actual.dense(len(self.mass.n), len(self.classes.labels))[:, scored.classes]
        else:
            truth = self.actual[:, None] == scored.classes
        multilabel = self.classes.task == "multilabel"
        return ClassScores(
            truth,
            scored.values,
            scored.classes,
            self.mass,
            multilabel,
            scored.not_probabilities,
            scored.logit,
            None if self.unknown is None else ~self.unknown[:, scored.classes],
        )

    @cached_property
    def scores(self) -> Scores | None:
        scored, positive = self.scored, self.classes.positive
        if scored is None or positive is None or scored.of == "prediction":
            return None
        if self.class_scores is not None:
            return self.class_scores.of_class(positive)
        is_positive = np.asarray(self.actual == positive)
        return Scores(
            is_positive, scored.values, self.mass, scored.not_probabilities, scored.logit, scored.exact_losses
        )

    @cached_property
    def sample(self) -> Sample:
        decisions = self._decisions()
        return Sample(
            self.mass,
            decisions,
            self.classes.positive,
            self.scores,
            self.class_scores,
            self._confidence(decisions),
            None if self.places is None else Places(self.places, self.mass),
            are_flags=self.classes.task == "flags",
            summary=self.summary and replace(self.summary, mass=self.mass),
        )

    def _decisions(self) -> SingleLabels | LabelSets | None:
        actual, predicted = self.actual, self.predicted
        if predicted is None:
            return None
        if isinstance(actual, Members) or isinstance(predicted, Members):
            assert isinstance(actual, Members) and isinstance(predicted, Members)
            sets = LabelSets.between(actual, predicted, self.mass, self.classes.chosen)
            unknown = NO_MEMBERS if self.unknown is None else Members.of(self.unknown)
            return replace(sets, empty_rows_are_perfect=self.empty_rows_are_perfect, unknown=unknown)
        if self.spans:
            return Entities.of(actual, predicted, self.spans.outcome, self.mass, self.classes.chosen)
        return SingleLabels(actual, predicted, self.mass, self.classes.chosen, self.classes.positions)

    def _confidence(self, decisions: SingleLabels | LabelSets | None) -> Scores | None:
        scored, summary = self.scored, self.summary
        # With a positive class, calibration is that of its own score, for which this must not stand in.
        if decisions and summary and TOP in summary.figures and self.classes.positive is None:
            return Scores(decisions.right, summary.figures[TOP], self.mass, summary.not_probabilities)
        if (
            scored is None
            or not isinstance(decisions, SingleLabels)
            or (self.classes.task == "binary" and self.scores)
        ):
            return None
        own: Array = scored.values
        if scored.classes is not None:
            # An answer that is no class has no score of its own, so it gets the lowest.
            columns = np.full(len(self.classes.labels), -1)
            columns[scored.classes] = np.arange(len(scored.classes))
            column = columns[decisions.predicted]
            own = np.take_along_axis(own, column[:, None], 1)[:, 0]
            if column.min() < 0:
                own[column < 0] = scored.values.min()
        return Scores(decisions.right, own, self.mass, scored.not_probabilities)
