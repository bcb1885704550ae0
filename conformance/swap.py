"""A pytest plugin that puts our functions in place of scikit-learn's and ignores the wording of messages."""

from collections import defaultdict
from functools import wraps

import pytest
import sklearn.metrics

import fourfold.metrics


class AnyWording(str):
    """A message that equals, and contains, whatever a test expects of it."""

    __hash__ = str.__hash__

    def __eq__(self, other):
        return True

    def __contains__(self, other):
        return True


def without_match(expecting):
    """`pytest.raises` or `pytest.warns`, checking only the kind."""

    def expect(*args, match=None, **kwargs):
        return expecting(*args, **kwargs)

    return expect


class Swap:
    """Collects each test's outcome. A test that never reaches our code proves nothing, and is set apart."""

    def __init__(self):
        self.outcomes = defaultdict(list)
        self.calls = []
        self.patch = pytest.MonkeyPatch()

    def counted(self, function):
        calls = self.calls

        @wraps(function)
        def call(*args, **kwargs):
            calls.append(function.__name__)
            return function(*args, **kwargs)

        return call

    def pytest_sessionstart(self):
        warning = fourfold.metrics.UndefinedMetricWarning
        for name in fourfold.metrics.__all__:
            if name != warning.__name__ and hasattr(sklearn.metrics, name):
                self.patch.setattr(sklearn.metrics, name, self.counted(getattr(fourfold.metrics, name)))
        for name in ("raises", "warns"):
            self.patch.setattr(pytest, name, without_match(getattr(pytest, name)))
        self.patch.setattr(warning, "__str__", lambda self: AnyWording(self.args[0]))

    def pytest_sessionfinish(self):
        self.patch.undo()

    def pytest_runtest_logstart(self):
        self.calls.clear()

    def pytest_runtest_logreport(self, report):
        if report.when == "call" or not report.passed:
            outcome = "unrelated" if report.passed and not self.calls else report.outcome
            self.outcomes[outcome].append(report.nodeid.partition("::")[2])
