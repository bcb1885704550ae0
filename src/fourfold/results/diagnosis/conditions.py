"""A segment's rule: conditions on columns, which must all hold."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import Literal

import numpy as np

from fourfold.base.arrays import Flags
from fourfold.render.frames import Document
from fourfold.render.numbers import exact
from fourfold.results.diagnosis.readings import Values
from fourfold.sources.views import View
from fourfold.tally.cells import Coded


@dataclass(frozen=True)
class Condition:
    """A missing value meets no test but `missing`."""

    view: View
    name: str
    """What the user calls the column."""
    test: Literal["missing", "present", "between", "in", "not in"]
    above: float = -math.inf
    at_most: float = math.inf
    labels: tuple[str, ...] = ()
    is_period: bool = False

    def holds(self, values: Values) -> Flags:
        if isinstance(values, Coded):
            return values.holds([self._holds_for(label) for label in values.values])
        if self.test == "missing":
            return np.isnan(values)
        below = values <= self.at_most
        return below if self.above == -math.inf else below & (values > self.above)

    def _holds_for(self, label: object) -> bool:
        if label is None or self.test == "missing":
            return label is None and self.test == "missing"
        return (label in self.labels) == (self.test == "in")

    @property
    def cuts(self) -> list[float]:
        return [cut for cut in (self.above, self.at_most) if math.isfinite(cut)]

    @property
    def _is_one_value(self) -> bool:
        return self.above == math.nextafter(self.at_most, -math.inf)

    def __str__(self) -> str:
        if self.test in ("missing", "present"):
            return f"{self.name} is {'missing' if self.test == 'missing' else 'not missing'}"
        if self.test != "between":
            first, *others = map(_set_off, self.labels)
            if others:
                return f"{self.name} {self.test} ({', '.join([first, *others])})"
            return f"{self.name} {'=' if self.test == 'in' else '!='} {first}"
        subject = f"length of {self.name}" if self.view.reading == "length" else self.name
        if self._is_one_value:
            return f"{subject} = {self._spelt(self.at_most)}"
        if self.above == -math.inf:
            return f"{subject} <= {self._spelt(self.at_most)}"
        # A period is known by its first day.
        low, included = (self.above + 1, "=") if self.is_period else (self.above, "")
        if self.at_most == math.inf:
            return f"{subject} >{included} {self._spelt(low)}"
        return f"{self._spelt(low)} <{included} {subject} <= {self._spelt(self.at_most)}"

    def _spelt(self, value: float) -> str:
        return date.fromordinal(int(value)).isoformat() if self.view.reading == "day" else exact(value)

    def to_dict(self) -> Document:
        def bound(value: float) -> float | str | None:
            if not math.isfinite(value):
                return None
            return self._spelt(value) if self.view.reading == "day" else value

        own = {"column": self.name, "reading": self.view.reading}
        if self.test == "between" and not self._is_one_value:
            return own | {"test": "between", "above": bound(self.above), "at_most": bound(self.at_most)}
        if self.test == "between":
            return own | {"test": "in", "values": [bound(self.at_most)]}
        return own | {"test": self.test} | ({"values": list(self.labels)} if self.labels else {})


def _set_off(label: str) -> str:
    """Quoted where it could be taken for a part of the rule."""
    return f'"{label}"' if " and " in label or set(label) & set(",():=<>") else label


@dataclass(frozen=True)
class Conjunction:
    conditions: tuple[Condition, ...]

    def holds(self, values: Mapping[View, Values]) -> Flags:
        return np.asarray(np.all([each.holds(values[each.view]) for each in self.conditions], axis=0))

    def __str__(self) -> str:
        return " and ".join(map(str, self.conditions))
