"""One option. Keywords, flags, help and messages are all made from these."""

import inspect
import shlex
import textwrap
from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass
from enum import Enum
from functools import wraps
from typing import Any, Generic, Self, TypeVar, overload

from fourfold.base.errors import InputError
from fourfold.base.kinds import Kind, Unfit
from fourfold.base.mentions import mention
from fourfold.base.text import printable

Parsed = TypeVar("Parsed")
Returned = TypeVar("Returned")
# What PyTorch, torchmetrics and scikit-learn call these options.
ELSEWHERE = {
    "ignore_index": "ignore",
    "num_classes": "labels",
    "from_logits": "logits",
    "pos_label": "positive",
    "sample_weight": "weight",
    **dict.fromkeys(("target", "y_true"), "actual"),
    **dict.fromkeys(("preds", "y_pred"), "predicted"),
}


class Stage(Enum):
    """Which part of the work reads an option. The value heads its group in the command's help."""

    PLANNING = "Planning and sampling"
    COLUMNS = "What to count"
    MEANING = "Labels and scores"
    """A tally remembers these, and they can be changed when it is evaluated."""
    FILES = "Reading files"
    RESULT = "Result"
    THRESHOLD = "Choosing a threshold"
    COMPARISON = "Comparing"
    COMMAND = "Output"
    """Flags that have no keyword."""


@dataclass(eq=False)
class Option(Generic[Parsed]):
    """In a message, `f"{option}"` names it and `f"{option('drop')}"` names it with a value."""

    stage: Stage
    kind: Kind[Parsed]
    help: str
    name: str = ""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    @overload
    def __get__(self, options: None, owner: type) -> Self: ...
    @overload
    def __get__(self, options: object, owner: type) -> Parsed: ...
    def __get__(self, options: object, owner: type) -> Self | Parsed:
        # A value that was given lies in the instance, which Python looks at first.
        return self if options is None else self.kind.default

    def parse(self, value: Any) -> Parsed:
        try:
            return self.kind.default if value is None else self.kind.parse(value)
        except Unfit as unfit:
            raise InputError(f"{self} {unfit}") from None

    @property
    def flag(self) -> str:
        return ("--no-" if self.kind.default is True else "--") + self.name.replace("_", "-")

    def __str__(self) -> str:
        is_switch = isinstance(self.kind.default, bool)
        return mention(f"{self.name}={not self.kind.default if is_switch else ''}", self.flag, self.name)

    def __call__(self, value: object) -> str:
        python = f'"{printable(value)}"' if isinstance(value, str) else repr(value)
        typed = [f"{old}={new}" for old, new in value.items()] if isinstance(value, dict) else [value]
        words = (printable(str(each)) for each in typed)
        command = " ".join(f"{self.flag} {shlex.quote(word) if ' ' in word else word}" for word in words)
        return mention(f"{self.name}={python}", self.flag if value is True else command, self.name)


def keywords(*options: Option[Any]) -> Callable[[Callable[..., Returned]], Callable[..., Returned]]:
    """Give a function these options as its keywords, in place of its `**given`."""

    def decorate(function: Callable[..., Returned]) -> Callable[..., Returned]:
        signature = inspect.signature(function)
        *own, _ = signature.parameters.values()
        listed = [*own, *map(_parameter, options)]
        known = {parameter.name for parameter in listed}
        called = function.__qualname__.removesuffix(".__init__").rpartition(".")[2]

        @wraps(function)
        def checked(*arguments: Any, **given: Any) -> Returned:
            check_keywords(called, given, known)
            return function(*arguments, **given)

        vars(checked)["__signature__"] = signature.replace(parameters=listed)
        checked.__annotations__ = {each.name: each.annotation for each in listed}
        checked.__annotations__["return"] = signature.return_annotation
        meanings = textwrap.indent("\n".join(f"{option.name}: {option.help}" for option in options), "    ")
        checked.__doc__ = f"{inspect.getdoc(function)}\n\nArgs:\n{meanings}"
        return checked

    return decorate


def _parameter(option: Option[Any]) -> inspect.Parameter:
    default = None if option.kind.repeats else option.kind.default
    return inspect.Parameter(
        option.name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=option.kind.accepts
    )


def check_keywords(function: str, given: Mapping[str, Any], known: Set[str]) -> None:
    for name in given.keys() - known:
        from difflib import get_close_matches

        meant = get_close_matches(ELSEWHERE[name] if ELSEWHERE.get(name) in known else name, sorted(known), 1)
        hint = "".join(f" Did you mean {near!r}?" for near in meant)
        raise TypeError(f"{function}() got an unexpected keyword argument {name!r}.{hint}")
