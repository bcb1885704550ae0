"""Calls a function of ours and its twin in scikit-learn, and demands the same outcome."""

import warnings

import numpy as np
import sklearn.metrics
from sklearn.exceptions import UndefinedMetricWarning

import fourfold.metrics

ERRORS = (ValueError, TypeError, ZeroDivisionError, NotImplementedError)
WARNINGS = (UndefinedMetricWarning, UserWarning, FutureWarning)


def outcome(function, args, options):
    """The result or the error, and the kinds of warning. NumPy's own warnings are no part of the contract."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = function(*args, **options)
        except ERRORS as error:
            return error, set()
    return result, {next((kind for kind in WARNINGS if issubclass(w.category, kind)), None) for w in caught}


def assert_equal(ours, theirs, tolerance):
    if isinstance(theirs, Exception) or isinstance(ours, Exception):
        # Every handler that catches their error must catch ours.
        kinds = [{kind for kind in ERRORS if isinstance(side, kind)} for side in (ours, theirs)]
        assert kinds[1] and kinds[0] >= kinds[1], f"{ours!r} against {theirs!r}"
    elif isinstance(theirs, dict):
        assert list(ours) == list(theirs)
        assert_equal(tuple(ours.values()), tuple(theirs.values()), tolerance)
    elif isinstance(theirs, tuple):
        assert type(ours) is tuple
        for pair in zip(ours, theirs, strict=True):
            assert_equal(*pair, tolerance)
    elif theirs is None or isinstance(theirs, str):
        assert ours == theirs, f"\n{ours}\n{theirs}"
    else:
        assert isinstance(ours, np.ndarray) == isinstance(theirs, np.ndarray)
        assert isinstance(ours, float) or not isinstance(theirs, float)
        strict = isinstance(theirs, np.ndarray)
        np.testing.assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance, strict=strict)


def assert_same(name, *args, tolerance=1e-12, **options):
    """Returns whether there was a result, and no error."""
    ours, our_warnings = outcome(getattr(fourfold.metrics, name), args, options)
    theirs, their_warnings = outcome(getattr(sklearn.metrics, name), args, options)
    try:
        assert_equal(ours, theirs, tolerance)
        assert None not in our_warnings
        assert our_warnings == their_warnings - {None}, f"{our_warnings} against {their_warnings}"
    except AssertionError as error:
        error.add_note(f"{name}(*{args!r}, **{options!r})")
        raise
    return not isinstance(ours, Exception)
