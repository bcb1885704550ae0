"""The warnings and errors of this layer, of the kinds that scikit-learn's users catch and filter."""

import sys
import warnings
from functools import cache
from types import FrameType

from fourfold.base.errors import InputError


class UndefinedMetricWarning(UserWarning):
    """A metric is 0/0, and another value stands in for it."""

    __module__ = "fourfold.metrics"

    def __reduce__(self) -> tuple[type[Warning], tuple[object, ...]]:
        # The subclass that is shared with scikit-learn cannot be found by name.
        return UndefinedMetricWarning, self.args


class ArgumentError(InputError, TypeError):
    """An argument of the wrong type or range. As in scikit-learn, either kind of handler catches it."""


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn, blaming the line that called into this package."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def warn_undefined(message: str) -> None:
    theirs = getattr(sys.modules.get("sklearn.exceptions"), "UndefinedMetricWarning", None)
    warn(message, UndefinedMetricWarning if theirs is None else _shared_category(theirs))


@cache
def _shared_category(theirs: type[Warning]) -> type[Warning]:
    """A category that filters on our class and on scikit-learn's both match."""
    return type(theirs.__name__, (UndefinedMetricWarning, theirs), {"__module__": __package__})
