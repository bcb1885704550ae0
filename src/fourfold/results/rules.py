"""Requirements such as `recall[spam].low>=0.9`. They are parsed, never run as code."""

import math
import re
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
from numpy.typing import ArrayLike

from fourfold.base.arrays import Flags, Floats
from fourfold.base.errors import InputError
from fourfold.base.text import quote
from fourfold.results.estimate import Estimate

_RULE = re.compile(
    r"\s*(?P<name>[\w.+ -]+?)(?:\.(?P<early>low|high))?(?P<label>\[.+\])?(?:\.(?P<bound>low|high))?"
    r"\s*(?P<sign>>=|<=|>|<|≥|≤)\s*(?P<limit>[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d{1,2})?)\s*(?P<percent>%?)\s*",
    re.DOTALL,
)
LONGEST_RULE = 500
# A value that misses its limit by rounding alone meets it.
ROUNDING = 1e-12


@dataclass(frozen=True)
class Rule:
    text: str
    subject: str
    """The metric's name, with its class in brackets if it has one."""
    bound: str | None
    at_least: bool
    strict: bool
    limit: float

    def for_class(self, label: str) -> str:
        """The text of the same rule on one class."""
        comparison = re.split("(?=[<>≥≤])", self.text)[-1]
        bound = f".{self.bound}" if self.bound else ""
        return f"{self.subject.partition('[')[0]}[{label}]{bound}{comparison}"

    def shortfall(self, values: ArrayLike) -> Floats:
        """How far each value is on the wrong side; negative on the right side, NaN where undefined."""
        return np.asarray(np.subtract(self.limit, values) * (1 if self.at_least else -1))

    def holds(self, values: ArrayLike) -> Flags:
        slack = ROUNDING * abs(self.limit)
        return self.shortfall(values) < -slack if self.strict else self.shortfall(values) <= slack

    def judge(self, estimate: Estimate) -> "Requirement":
        value = getattr(estimate, self.bound or "value")
        met = bool(self.holds(value))
        what = f"{self.subject}{'.' + self.bound if self.bound else ''}"
        if math.isnan(value):
            return Requirement(
                self.text, False, value, f"{what} is undefined: {estimate.reason or 'no interval'}"
            )
        return Requirement(self.text, met, value, f"{what} is {self.apart_from_limit(value)}")

    def apart_from_limit(self, value: float) -> str:
        """The value with enough digits to show which side of the limit it is on."""
        digits = next((d for d in range(3, 13) if f"{value:.{d}f}" != f"{self.limit:.{d}f}"), 3)
        return f"{value:.{digits}f}"


@dataclass(frozen=True)
class Requirement:
    """A rule, and whether it is met."""

    __module__ = "fourfold"

    rule: str
    met: bool
    value: float
    reason: str


def parse_rule(text: str) -> Rule:
    match = _RULE.fullmatch(text) if isinstance(text, str) and len(text) <= LONGEST_RULE else None
    if match is None:
        raise InputError(
            f"The rule {quote(text)} is not of the form 'recall>=0.9', 'recall.low>=0.9' or"
            " 'recall[spam]>=0.9'. In a shell, put it in quotes."
        )
    return Rule(
        text.strip(),
        match["name"].strip() + (match["label"] or ""),
        match["bound"] or match["early"],
        at_least=match["sign"][0] in ">≥",
        strict=match["sign"] in "<>",
        limit=float(Decimal(match["limit"]) / (100 if match["percent"] else 1)),
    )
