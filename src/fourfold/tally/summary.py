"""What a meter keeps of a row's scores in place of them all: a few figures that serve its metrics."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from fourfold.base.arrays import Floats, Ints
from fourfold.base.text import plural
from fourfold.tally.mass import Mass

# The keys; see docs/reference/tally-format.md. Every summary has the first, and the others as needed.
BEST, PLACE, OWN, SQUARES, TOP, IMPROPER = (
    f"{role}.0" for role in ("best", "place", "own", "squares", "top", "improper")
)
FIGURES = (PLACE, OWN, SQUARES, TOP, IMPROPER)
# Those that rest on which column the actual class has.
OF_THE_TRUTH = frozenset((PLACE, OWN, SQUARES))
# The fact that says how the scores were read.
SUMMARY = "summary"


@dataclass(frozen=True, eq=False)
class ScoreSummary:
    figures: Mapping[str, Floats]
    mass: Mass
    not_probabilities: str | None = None

    def of_cells(self, index: Ints, mass: Mass) -> "ScoreSummary":
        return replace(self, figures={name: each[index] for name, each in self.figures.items()}, mass=mass)


def unlike_summaries(one: Mapping[str, Any] | None, other: Mapping[str, Any] | None) -> str:
    """Why two tallies with these facts do not merge."""
    if one is None or other is None:
        return "one holds a meter's summary of scores, and the other predicted labels or whole scores"
    if one["scores"] != other["scores"]:
        return f"an answer has {plural(one['scores'], 'score')} in one and {other['scores']:,} in the other"
    return "their meters differ in their metrics, labels, threshold or logits"
