"""Everything that metrics can be asked of: one model's cleaned cells, in the views that its input allows."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from fourfold.base.arrays import Ints
from fourfold.tally.decisions import LabelSets, SingleLabels
from fourfold.tally.mass import Mass
from fourfold.tally.scores import ClassScores, Places, Scores
from fourfold.tally.summary import ScoreSummary
from fourfold.tally.trainings import Training


@dataclass(frozen=True, eq=False)
class Sample:
    """All views lie on the same cells, and so do the samples of compared models, unless they have runs."""

    mass: Mass
    decisions: SingleLabels | LabelSets | None = None
    positive: int | None = None
    """The position of the positive class among the labels."""
    scores: Scores | None = None
    """The positive class's score."""
    class_scores: ClassScores | None = None
    confidence: Scores | None = None
    """The predicted class's own score, with a right answer as the positive outcome."""
    places: Places | None = None
    are_flags: bool = field(default=False, kw_only=True)
    """Whether it is known only which answers were right, and not of what class."""
    summary: ScoreSummary | None = None

    def __getitem__(self, index: Ints) -> "Sample":
        """Some of the cells."""
        return self._of_cells(index, self.mass[index])

    def scaled_to(self, total: float) -> "Sample":
        """The same rows, standing for this much weight in all."""
        factor = total / (self.mass.weight.sum() or total)
        return self._of_cells(np.arange(len(self.mass.n)), self.mass.scaled(factor))

    @cached_property
    def by_training(self) -> dict[Training, "Sample"]:
        """Each run or fold as a sample of its own."""
        assert self.mass.trainings is not None
        return {name: self._alone(cells) for name, cells in self.mass.trainings.cells.items()}

    @cached_property
    def by_run(self) -> list["Sample"]:
        """Each run as a sample of its own, with its folds pooled."""
        assert self.mass.trainings is not None
        if not self.mass.trainings.are_folds:
            return list(self.by_training.values())
        return list(map(self._alone, self.mass.trainings.cells_by_run))

    def _alone(self, cells: Ints) -> "Sample":
        return self._of_cells(cells, replace(self.mass, trainings=None)[cells])

    def _of_cells(self, index: Ints, mass: Mass) -> "Sample":
        return Sample(
            mass,
            self.decisions and self.decisions.of_cells(index, mass),
            self.positive,
            self.scores and self.scores.of_cells(index, mass),
            self.class_scores and self.class_scores.of_cells(index, mass),
            self.confidence and self.confidence.of_cells(index, mass),
            self.places and Places(self.places.place[index], mass),
            are_flags=self.are_flags,
            summary=self.summary and self.summary.of_cells(index, mass),
        )
