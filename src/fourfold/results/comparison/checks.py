"""One thing that a gate looks at, and how it is judged with a margin and without."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from fourfold.inference.multiplicity import holm
from fourfold.inference.settings import Paired
from fourfold.measures.names import Measure

Outcome = Literal[
    "worse",
    "not shown to be worse",
    "within the margin",
    "not shown to be within the margin",
    "beyond the margin",
    "not tested",
]


@dataclass(frozen=True)
class Check:
    challenger: int
    measure: Measure
    before: float
    after: float
    change: Paired
    label: str | None = None
    """The class, for the test that each class gets."""
    by: Mapping[str, str] = field(default_factory=dict)
    """The slice's keys."""
    outcome: Outcome = "not tested"

    @property
    def is_of_all_rows(self) -> bool:
        return self.label is None and not self.by

    @property
    def worst(self) -> float:
        """The end of the change's interval that is worse for the challenger."""
        return self.change.low if self.measure.metric.better == "higher" else self.change.high

    @property
    def loss(self) -> float:
        return loss(self.measure, self.change.value)


def loss(measure: Measure, change: float) -> float:
    """How much worse a change is; negative if it is for the better."""
    return -change if measure.metric.better == "higher" else change


def by_evidence(checks: Sequence[Check], risk: float) -> list[Check]:
    """Worse only beyond noise. The chance that any check is wrongly called so is at most `risk`."""
    # One-sided, so that checks which improved do not lower the bar for the others.
    one_sided = [each.change.p / 2 if each.loss > 0 else 1 - each.change.p / 2 for each in checks]
    return [
        each if math.isnan(p) else replace(each, outcome="worse" if p < risk else "not shown to be worse")
        for each, p in zip(checks, holm(one_sided).tolist(), strict=True)
    ]


def by_margin(check: Check, margin: float) -> Check:
    """Every check has to hold for a pass, so having many needs no correction."""
    losses = [loss(check.measure, end) for end in (check.change.low, check.change.high)]
    if any(map(math.isnan, losses)):
        return check
    if max(losses) <= margin:
        return replace(check, outcome="within the margin")
    is_beyond = min(losses) > margin
    return replace(check, outcome="beyond the margin" if is_beyond else "not shown to be within the margin")
