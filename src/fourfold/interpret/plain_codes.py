"""A short way for the call that tuning loops repeat: two small arrays of the classes 0 to k - 1.

Their reading is certain, and the rules for everything else would cost more than the counting.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from fourfold.base.option import Stage
from fourfold.interpret.classes import Classes
from fourfold.interpret.dataset import Dataset
from fourfold.interpret.opening import plan_of_values
from fourfold.interpret.planning import Output
from fourfold.interpret.predictions import Predictions
from fourfold.interpret.rows import Rows
from fourfold.options import Options, options_of
from fourfold.sources.memory import Memory
from fourfold.sources.source import Plan
from fourfold.tally.cells import Cells, Coded, as_coded
from fourfold.tally.content import Content
from fourfold.tally.layout import ACTUAL, Layout, numbered
from fourfold.tally.mass import Mass

# With more rows the long way costs little in comparison, and has the quicker kernels.
MOST_ROWS, MOST_CLASSES = 50_000, 128
PREDICTED = numbered("predicted", 0)
OF_RESULT = frozenset(option.name for option in options_of(Stage.RESULT))


class _Reading(NamedTuple):
    classes: Classes
    spellings: Sequence[Any]
    plan: Plan
    layout: Layout


def dataset_of_codes(options: Options) -> Dataset | None:
    """What `open_dataset` would give, or None for any other call."""
    actual, predicted, stated = options.actual, options.predicted, vars(options).keys()
    if stated - OF_RESULT != {"actual", "predicted"} or not _are_short_columns(actual, predicted):
        return None
    # A negative label sets the highest bits.
    if not 0 <= int(np.bitwise_or.reduce(actual)) | int(np.bitwise_or.reduce(predicted)) < MOST_CLASSES:
        return None
    size = int(np.maximum(actual, predicted).max()) + 1
    slots = np.multiply(actual, size, dtype=np.intp)
    slots += predicted
    table = np.bincount(slots, minlength=size * size).reshape(size, size)
    truth, answers = table.nonzero()
    if size < 2 or len(set(truth.tolist())) < size:
        return None
    classes, spellings, plan, layout = _reading(size, actual.dtype.kind == "b")
    n = table[truth, answers]
    cells = Cells({ACTUAL: Coded(truth, spellings), PREDICTED: Coded(answers, spellings)}, n)
    rows = Rows.of_counted(
        Memory({"actual": actual, "predicted": predicted}), plan, Content(layout, (cells,))
    )
    model = Predictions(0, classes, Mass(n, n), truth, answers)
    return Dataset([model], layout, options.only(OF_RESULT), (), len(actual), "row", None, rows)


def _are_short_columns(actual: Any, predicted: Any) -> bool:
    return (
        type(actual) is np.ndarray
        and type(predicted) is np.ndarray
        and actual.ndim == 1
        and actual.shape == predicted.shape
        and 0 < len(actual) <= MOST_ROWS
        and actual.dtype.kind + predicted.dtype.kind in ("ii", "bb")
    )


@cache
def _reading(size: int, are_flags: bool) -> _Reading:
    """Asked of the long way once, for one row of each class, so that the rules stay in one place."""
    labels = np.arange(size).astype(bool if are_flags else int)
    options = Options(actual=labels, predicted=labels)
    memory, plan = plan_of_values([Output(labels)], options)
    rows = Rows(memory, plan, options)
    (model,) = Dataset.of(rows.content, rows, options, None).models
    return _Reading(
        model.classes, as_coded(rows.content.cells.keys[ACTUAL]).values, plan, rows.content.layout
    )
