"""Evaluate classifiers: is it good enough, at which threshold, and is the new one really better?

    import fourfold as ff
    print(ff.evaluate(actual=[1, 0, 1], predicted=[1, 0, 0]))

Only the names in `__all__` and those in `fourfold.metrics` are public.
"""

import importlib as _importlib
import typing as _typing

if _typing.TYPE_CHECKING:
    from fourfold._public import *  # noqa: F403

__version__ = "0.1.0"
__all__ = [  # noqa: F405
    "Comparison",
    "Confusion",
    "Difference",
    "Estimate",
    "Evaluation",
    "InputError",
    "Note",
    "Requirement",
    "Tally",
    "ThresholdChoice",
    "compare",
    "count",
    "evaluate",
    "evaluate_model",
    "load",
    "scorer",
]


def __getattr__(name: str) -> object:
    # Loading on first use keeps `fourfold.metrics` from paying for reports that it never makes.
    if name == "metrics":
        return _importlib.import_module("fourfold.metrics")
    if name not in __all__:
        raise AttributeError(f"module 'fourfold' has no attribute {name!r}")
    globals()[name] = value = getattr(_importlib.import_module("fourfold._public"), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "metrics"]
