"""Arguments as people have them: two sequences by position, and scores in more than two dimensions."""

import math
import os
from collections.abc import Iterator, Mapping
from itertools import islice, takewhile
from typing import Any

import numpy as np

from fourfold.base.arrays import Floats
from fourfold.base.errors import InputError
from fourfold.base.spelling import is_collection
from fourfold.interpret.picking import is_names
from fourfold.options import Options
from fourfold.sources.containers import is_engine_frame, is_frame, library_of, plain
from fourfold.sources.number_columns import numbers
from fourfold.sources.source import SAMPLE_ROWS
from fourfold.tally.tally import Tally


def by_position(data: Any, answers: Any, options: Options) -> tuple[Any, Options]:
    """The data and the options of a call such as `evaluate(y_true, y_pred)`."""
    if answers is None:
        outputs = [each for each in (options.predicted, options.score) if each is not None]
        if data is None or options.actual is not None or not outputs or not _is_values(data, outputs[0]):
            return data, options
        return None, options.but(actual=data)
    if any(isinstance(each, str | os.PathLike | Tally) for each in (data, answers)):
        raise InputError(
            "Two arguments are the true labels and the predictions themselves. For two files, call"
            " evaluate(predictions, truth=truth); for columns, evaluate(data, actual=..., predicted=...)."
        )
    # An iterator can be read only once, and a tensor is best left on its device.
    data, answers = (list(each) if isinstance(each, Iterator) else each for each in (data, answers))
    role = "score" if _are_scores(answers, data) else "predicted"
    if options.actual is not None or getattr(options, role) is not None:
        raise InputError(
            f"The truth or the {role} column is given twice. Call evaluate(actual=..., {role}=...)."
        )
    return None, options.but(actual=data, **{role: answers})


def _is_values(data: Any, output: Any) -> bool:
    if isinstance(data, list | tuple) and data:
        is_table = isinstance(data[0], Mapping | Tally | os.PathLike)
        return not is_table and not (isinstance(data[0], str) and is_names(output))
    is_array = getattr(data, "shape", None) is not None and not is_frame(data) and not is_engine_frame(data)
    return is_array and not getattr(getattr(data, "dtype", None), "names", None)


def _are_scores(answers: Any, truth: Any) -> bool:
    """Whether they hold fractions that the truth lacks, or are floats in a table beside one label a row."""
    if isinstance(answers, Mapping) or _is_one_table_a_label(answers, truth):
        return True
    if getattr(answers, "ndim", 0) > 2:
        if math.prod(answers.shape[1:]) > math.prod(getattr(truth, "shape", answers.shape)[1:]):
            return _as_floats(answers[:1]) is not None
        # Masks are large, so they are looked at one by one.
        masks = takewhile(lambda mask: mask is not None, map(_as_floats, answers))
        return any(_has_fractions(mask) for mask in masks if mask is not None)
    # Batches may differ in size, so the first few speak for them.
    if any(each is not None and _has_fractions(each) for each in map(_as_floats, _inner_rows(answers))):
        return True
    if (found := _as_floats(answers)) is None:
        return False
    if _has_fractions(found):
        known = _as_floats(truth)
        return known is None or known.ndim > 1 or not _has_fractions(known) or found.ndim > 1
    is_table = found.ndim > 1 and not is_collection(_first(truth))
    return is_table and np.asarray(plain(answers, "answers")).dtype.kind == "f"


def _inner_rows(values: Any) -> Iterator[Any]:
    """The first arrays or flat lists in a list or series of them, however deep they lie."""
    if library_of(values) in ("pandas", "polars") and not is_frame(values) and hasattr(values, "head"):
        values = values.head(1).to_list()
    if not isinstance(values, list | tuple) or not values or not is_collection(values[0]):
        return
    for each in filter(is_collection, values[:SAMPLE_ROWS]):
        is_nested = isinstance(each, list | tuple) and each and is_collection(each[0])
        yield from islice(_inner_rows(each), 1) if is_nested else [each]


def _as_floats(values: Any) -> Floats | None:
    """None for what is plainly not made of floats."""
    kind = getattr(values, "dtype", None)
    is_exact = getattr(kind, "kind", "f") in "biuUST" or getattr(kind, "is_floating_point", True) is False
    try:
        if is_exact:
            return None
        values = plain(values, "answers")
        # Text shows in the first rows, before a whole column is turned into objects.
        if hasattr(values, "head"):
            numbers(values.head(SAMPLE_ROWS), "answers")
        return numbers(values.reshape(-1) if getattr(values, "ndim", 0) > 2 else values, "answers")
    except InputError:
        return None


def _has_fractions(values: Floats) -> bool:
    return bool(((values != np.floor(values)) & ~np.isnan(values)).any())


def _first(values: Any) -> Any:
    """The first entry that is not null, or of a frame its first row."""
    if is_frame(values):
        return [None] * len(values.columns) if len(values.columns) > 1 else None
    return next((each for each in islice(values, SAMPLE_ROWS) if each is not None), None)


def _is_one_table_a_label(scores: Any, truth: Any) -> bool:
    """Whether these are a multi-output model's `predict_proba`, beside a column of truth for each label."""
    if not isinstance(scores, list | tuple) or not scores or getattr(scores[0], "ndim", 0) != 2:
        return False
    if _as_floats(scores[0]) is None:
        return False
    first: Any = None if isinstance(truth, str | Iterator | None) else _first(truth)
    return is_collection(first) and len(scores[0]) == len(truth) and len(first) == len(scores)


def as_scores(role: str, given: Any, truth: Any, options: Options) -> Any:
    """A multi-output model's tables as one score for each label, and anything else as it is."""
    are_elements = options.task == "elements" or options.class_axis is not None
    if not role.startswith("score") or are_elements or not _is_one_table_a_label(given, truth):
        return given
    if len(given) == len(truth):
        raise InputError(
            f"These {len(given):,} tables of scores may be sentences, batches or a model's outputs. For"
            f" sentences give {Options.class_axis(-1)}. Join batches with np.concatenate(...), and outputs"
            " with np.column_stack([each[:, 1] for each in ...])."
        )
    if {table.shape[1] for table in given} != {2}:
        raise InputError(
            "Not every output has the probabilities of two classes. Evaluate each on its own, or call"
            " evaluate_model(model, X, y), which knows their classes."
        )
    return np.column_stack([plain(table, "score")[:, 1] for table in given])
