"""The kinds of value that an option takes: what each accepts, its default, and how it is checked."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, Literal, TypeVar

import numpy as np

from fourfold.base.files import PathLike
from fourfold.base.spelling import as_label
from fourfold.base.text import listing, quote, quotes

Parsed = TypeVar("Parsed", covariant=True)
# One model's threshold, or those of its labels.
Cut = float | dict[str, float] | None
Thresholds = float | list[Cut] | dict[str, Cut] | None

DEFAULT_STEPS, MOST_STEPS = 1024, 1 << 20


class Unfit(Exception):
    """Says what is wrong with a value, in words that follow the option's name."""


@dataclass(frozen=True, eq=False)
class Kind(Generic[Parsed]):
    accepts: Any
    """The annotation in a signature."""
    parse: Callable[[Any], Parsed]
    default: Parsed
    metavar: str | None = None
    """What the command's help calls the value. A switch has none."""
    repeats: bool = False
    """Whether the flag may be given several times."""


def as_list(value: Any) -> list[Any]:
    """One thing or several."""
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def as_given(value: Any) -> Any:
    return value


def as_number(value: Any) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError):
        raise Unfit(f"must be a number, not {quote(value)}.") from None
    if math.isnan(number):
        raise Unfit("must be a number, not NaN.")
    return number


def _thresholds(given: Any) -> Thresholds:
    """One for all models, or one for each: in their order, or by name. Each may be one for each label."""

    def is_named(value: Any) -> bool:
        # A pandas Series that is indexed by name must not be read in its order.
        return isinstance(value, Mapping) or any(isinstance(x, str) for x in getattr(value, "keys", tuple)())

    def cut(value: Any) -> Cut:
        if is_named(value):
            return {str(label): as_number(each) for label, each in value.items()}
        return None if value is None else as_number(value)

    if is_named(given):
        return {str(name): cut(value) for name, value in given.items()} or None
    values = [*map(cut, as_list(given) if getattr(given, "ndim", 1) else [given])]
    return values[0] if len(values) == 1 and not isinstance(values[0], dict) else values


def numbers_in(thresholds: Any) -> list[float]:
    """Of every model and label."""
    if isinstance(thresholds, dict | list):
        parts = thresholds.values() if isinstance(thresholds, dict) else thresholds
        return [number for part in parts for number in numbers_in(part)]
    return as_list(thresholds)


def as_share(value: Any) -> float:
    if not 0 < (share := as_number(value)) < 1:
        raise Unfit(f"must lie between 0 and 1, not {share:g}. Write 95% as 0.95.")
    return share


def _margin(value: Any) -> float:
    if isinstance(value, bool) or not 0 <= (margin := as_number(value)) < math.inf:
        raise Unfit(f"is how much worse a model may be, a number from 0 up, not {quote(value)}.")
    return margin


def as_whole(value: Any, least: int = 0, most: float = math.inf) -> int:
    if not hasattr(value, "__index__") or not least <= value <= most:
        span = f"from {least} up" if most == math.inf else f"from {least} to {most:,}"
        raise Unfit(f"must be a whole number {span}, not {quote(value)}.")
    return int(value)


def _steps(bins: Any) -> int | None:
    """The steps of a grid, rounded up to a power of two."""
    if isinstance(bins, bool | np.bool_):
        return DEFAULT_STEPS if bins else None
    return 1 << (as_whole(bins, 1, MOST_STEPS) - 1).bit_length()


def _classes(given: Any) -> list[str]:
    labels = [as_label(label) for label in (given.split(",") if isinstance(given, str) else as_list(given))]
    if len(set(labels)) < len(labels) or not all(labels):
        raise Unfit(f"must name each class once and none empty, but is {quotes(labels)}.")
    return labels


def _renaming(given: Any) -> dict[str, str]:
    try:
        return {as_label(old): as_label(new) for old, new in dict(given).items()}
    except (TypeError, ValueError):
        raise Unfit(f"takes a dict from old labels to new ones, not {quote(given)}.") from None


def _text(given: Any) -> str:
    if not isinstance(given, str) or not given:
        raise Unfit("cannot be empty." if isinstance(given, str) else f"must be text, not {quote(given)}.")
    return given


def choice(*choices: str, default: Any = None) -> Kind[Any]:
    def parse(value: Any) -> str:
        if not isinstance(value, str) or value not in choices:
            raise Unfit(f"is {quote(value)}; the choices are {listing(choices, 12)}.")
        return value

    accepts: Any = Literal[choices]
    return Kind(accepts if default else accepts | None, parse, default, "|".join(choices))


def text(metavar: str) -> Kind[str | None]:
    return Kind(str | None, _text, None, metavar)


def texts(metavar: str, each: Callable[[Any], str] = _text) -> Kind[Sequence[str]]:
    return Kind(str | Sequence[str] | None, lambda given: [*map(each, as_list(given))], [], metavar, True)


def share(default: float) -> Kind[float]:
    return Kind(float, as_share, default, "SHARE")


OFF: Kind[bool] = Kind(bool, bool, False)
ON: Kind[bool] = Kind(bool, bool, True)
COLUMNS: Kind[Any] = Kind(Any, as_given, None, "COLUMN", repeats=True)
# Its flag is gathered too, so that a second one is refused and does not silently replace the first.
COLUMN: Kind[Any] = replace(COLUMNS)
COST: Kind[Any] = Kind(Any, as_given, None, "NUMBER|COLUMN")
COUNTS: Kind[Any] = Kind(Any, as_given, None, "tp=,fp=,fn=,tn=")
DATA: Kind[Any] = Kind(Any, as_given, None, "FILE")
PATHS: Kind[Any] = Kind(PathLike | Sequence[PathLike] | None, as_given, None, "FILE")
LABEL: Kind[str | None] = Kind(Any, as_label, None, "LABEL")
CLASSES: Kind[list[str] | None] = Kind(Iterable[Any] | None, _classes, None, "A,B,C")
# An empty list is no default: it says that no label is to be left out unasked.
IGNORED: Kind[list[str] | None] = Kind(
    Any, lambda given: [*map(as_label, as_list(given))], None, "LABEL", True
)
RENAMING: Kind[Mapping[str, str]] = Kind(Mapping[Any, Any] | None, _renaming, {}, "FROM=TO", repeats=True)
NUMBER: Kind[float | None] = Kind(float | None, as_number, None, "NUMBER")
THRESHOLDS: Kind[Thresholds] = Kind(
    float | Iterable[Any] | Mapping[Any, Any] | None, _thresholds, None, "NUMBER|FILE"
)
MARGIN: Kind[float | None] = Kind(float | None, _margin, None, "NUMBER")
SHARE: Kind[float | None] = Kind(float | None, as_share, None, "SHARE")
WHOLE: Kind[int] = Kind(int, as_whole, 0, "NUMBER")
AXIS: Kind[int | None] = Kind(int | None, lambda axis: as_whole(axis, -64, 64), None, "AXIS")
STEPS: Kind[int | None] = Kind(bool | int | None, _steps, None, "[STEPS]")
