"""The keywords that `evaluate`, `count` and `compare` share. Each is a flag of the command too."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict

from fourfold.analysis.confusion import Normalize
from fourfold.base.files import PathLike


class DataOptions(TypedDict, total=False):
    """What to count, and how to read it."""

    positive: Any
    threshold: float | None
    labels: Iterable[Any] | None
    weight: Any
    weight_kind: Literal["sampling", "frequency"]
    by: Any
    cluster: Any
    cost_fp: Any
    cost_fn: Any
    missing: Literal["error", "drop", "wrong"]
    na: str | Sequence[str] | None
    ignore_case: bool
    map: Mapping[Any, Any] | None
    label_separator: str | None
    empty_rows: Literal["perfect", "zero"]
    logits: bool
    lower_is_positive: bool
    bins: bool | int | None
    truth: PathLike | Sequence[PathLike] | None
    id: str | None
    separator: str | None
    encoding: str | None
    header: bool
    quotes: bool
    sheet: str | None


class Options(DataOptions, total=False):
    """Those, and what to say of the result."""

    level: float
    interval: Literal["auto", "classic", "none"]
    seed: int
    require: str | Sequence[str] | None
    metric: str | Sequence[str] | None
    prevalence: float | None
    normalize: Normalize | None


def check_keywords(function: str, given: Mapping[str, Any], known: Iterable[str]) -> None:
    for name in given.keys() - known:
        from difflib import get_close_matches

        hint = "".join(f" Did you mean {near!r}?" for near in get_close_matches(name, list(known), 1))
        raise TypeError(f"{function}() got an unexpected keyword argument {name!r}.{hint}")
