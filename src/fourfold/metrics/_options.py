"""Checks of the arguments that are not data."""

from collections.abc import Collection
from numbers import Integral, Real

import numpy as np

from fourfold.base.text import printable, shorten
from fourfold.metrics._alerts import ArgumentError

AVERAGES = ("micro", "macro", "weighted", "samples", None)


def refusal(name: str, value: object, expected: str) -> ArgumentError:
    return ArgumentError(f"{name} is {printable(shorten(repr(value), 60))}, but must be {expected}.")


def check_choice(name: str, value: object, choices: Collection[str | None]) -> None:
    if not ((value is None or isinstance(value, str)) and value in choices):
        raise refusal(name, value, "one of " + ", ".join(map(repr, choices)))


def check_flag(name: str, value: object) -> None:
    if not isinstance(value, bool | np.bool_):
        raise refusal(name, value, "True or False")


def check_whole(name: str, value: object, least: int) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise refusal(name, value, f"a whole number from {least} up")


def check_pos_label(value: object, *, optional: bool = True) -> None:
    if not (isinstance(value, int | str | np.bool_ | Real) or (optional and value is None)):
        raise refusal("pos_label", value, "one label: a number, a boolean or a string")


def is_within(value: object, low: float, high: float) -> bool:
    return isinstance(value, Real) and low <= float(value) <= high


def is_nan(value: object) -> bool:
    return isinstance(value, Real) and value != value
