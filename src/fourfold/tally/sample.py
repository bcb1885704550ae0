"""Everything that metrics can be asked of: one model's cleaned cells, in the views that its input allows."""

from dataclasses import dataclass

from fourfold.tally.decisions import Decisions, LabelSets
from fourfold.tally.mass import Mass
from fourfold.tally.scores import ClassScores, Scores


@dataclass(frozen=True, eq=False)
class Sample:
    """All views lie on the same cells, and so do the samples of models that are compared."""

    mass: Mass
    decisions: Decisions | LabelSets | None = None
    positive: int | None = None
    """The position of the positive class among the labels."""
    scores: Scores | None = None
    """The positive class's score."""
    class_scores: ClassScores | None = None
    confidence: Scores | None = None
    """The predicted class's own score, with a right answer as the positive outcome."""
