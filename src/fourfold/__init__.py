"""Evaluate classifiers: is it good enough, at which threshold, is the new one better, where does it fail?

    import fourfold as ff
    print(ff.evaluate(actual=[1, 0, 1], predicted=[1, 0, 0]))

Only the names in `__all__` and those in `fourfold.metrics` are public.
"""

import importlib as _importlib
import typing as _typing

__version__ = "0.1.0"

# Each name loads on first use, so that a program pays only for what it calls.
_HOMES = {
    "Comparison": "results.comparison.comparison",
    "Confusion": "results.evaluation.confusion",
    "Diagnosis": "results.diagnosis.diagnosis",
    "Difference": "results.comparison.comparison",
    "Estimate": "results.estimate",
    "Evaluation": "results.evaluation.evaluation",
    "InputError": "base.errors",
    "InputWarning": "base.errors",
    "Meter": "results.meter.meter",
    "Note": "base.notes",
    "Requirement": "results.rules",
    "RowsNeeded": "results.sampling.needed",
    "Tally": "tally.tally",
    "ThresholdChoice": "results.threshold.choice",
    "Trend": "results.evaluation.slicing.trend",
    "compare": "results.comparison.comparison",
    "count": "interpret.count",
    "cross_validate": "models.cross_validation",
    "define_metric": "results.evaluation.own_metrics",
    "diagnose": "results.diagnosis.diagnosis",
    "evaluate": "results.evaluation.evaluation",
    "evaluate_model": "models.fitted",
    "load": "sources.saved",
    "rows_needed": "results.sampling.needed",
    "sample": "results.sampling.drawing",
    "scorer": "models.scoring",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> _typing.Any:
    if name == "metrics":
        return _importlib.import_module("fourfold.metrics")
    if name not in _HOMES:
        raise AttributeError(f"module 'fourfold' has no attribute {name!r}")
    globals()[name] = value = getattr(_importlib.import_module(f"fourfold.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "metrics"]
