"""How numbers are written for people."""

import math
from typing import Protocol

from fourfold.base.text import amount
from fourfold.options import Options
from fourfold.render.labels import short as short


class Bounded(Protocol):
    """A value with an interval, or with the reason why it has none."""

    @property
    def value(self) -> float: ...
    @property
    def low(self) -> float: ...
    @property
    def high(self) -> float: ...
    @property
    def reason(self) -> str | None: ...


def figure(value: float, sign: str = "") -> str:
    """Three decimals; more for small values, and where those would pass a value off as exactly 0 or 1."""
    if math.isnan(value):
        return "-"
    if abs(value) >= 1000:
        return f"{value:{sign},.0f}"
    if value == 0:
        return "0.000"
    fewest = 4 if abs(value) < 0.01 else 3
    digits = next((d for d in range(fewest, 7) if round(abs(value), d) not in (0, 1)), 3)
    return f"{value:{sign}.{digits}f}"


def span(found: Bounded, sign: str = "") -> str:
    """The interval, or nothing where there is none."""
    return "" if math.isnan(found.low) else f"{figure(found.low, sign)} to {figure(found.high, sign)}"


def span_or_reason(found: Bounded, sign: str = "") -> str:
    if math.isnan(found.value):
        return f"undefined: {found.reason}"
    return span(found, sign) or found.reason or ""


def interval_title(options: Options) -> str:
    return "" if options.interval == "none" else f"{100 * options.level:g}% interval"


def p_value(p: float) -> str:
    return "-" if math.isnan(p) else "<0.001" if p < 0.001 else f"{p:.3f}"


def p_equals(p: float) -> str:
    """For a sentence, such as `p=0.031` or `p<0.001`."""
    return f"p={p_value(p)}".replace("=<", "<")


def change(value: float) -> str:
    """A difference of counts."""
    return ("+" if value > 0 else "") + amount(value)


def exact(threshold: float) -> str:
    """With every digit, so that typing it back cuts the same rows."""
    return repr(threshold).removesuffix(".0")
