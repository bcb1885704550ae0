"""Which figures of a row's class scores some metrics need, and those figures in place of the scores."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from fourfold.base.option import Stage
from fourfold.base.spelling import codes_among, find_label, is_whole, tidy
from fourfold.interpret.ignoring import PADDING
from fourfold.interpret.missing import is_missing
from fourfold.interpret.stated_thresholds import stated_thresholds
from fourfold.measures.names import find_measure
from fourfold.options import Options
from fourfold.results.meter.figures import best_of, figures_of, library_for, sides_of
from fourfold.results.rules import parse_rule
from fourfold.sources.containers import is_on_device, plain
from fourfold.sources.label_columns import label_key
from fourfold.tally.cells import as_coded
from fourfold.tally.layout import ACTUAL
from fourfold.tally.summary import BEST, OF_THE_TRUTH, TOP

# Under these, a row's answer can be told from its own scores.
LEAVE_THE_ANSWER = {"map", "map_predicted", "ignore_case", "positive", "na", "threshold"}
# Under these, too, a row's actual class has a column that can be told from its label alone.
LEAVE_THE_COLUMNS = {"logits", "labels", "ignore", "missing", "weight_kind", "task"}
# For a label that has no column: its row does not count, or is a fault.
LEFT_OUT, STRAY = -1, -2


def figures_needed(options: Options) -> frozenset[str] | None:
    """Beside the answer. None where the metrics, or these options, need every score."""
    stated = options.changed(Stage.MEANING).keys() - LEAVE_THE_COLUMNS
    if not options.metric or stated - LEAVE_THE_ANSWER or codes_among(options.na) or options.bins:
        return None
    if options.missing == "unlabelled" or options.abstain_below is not None:
        return None
    if options.task not in (None, "multiclass", "elements") or isinstance(options.threshold, dict | list):
        return None
    needed: set[str] = set()
    for name in (*options.metric, *(parse_rule(rule).subject for rule in options.require)):
        plain_name, is_of_one_class, _ = name.partition("[")
        measure = find_measure(plain_name)
        if measure is None or measure.metric.is_of_decisions:
            continue
        figures = measure.metric.summary or (TOP,) * (measure.metric.confidence != "never")
        if not figures or measure.average or is_of_one_class or stated:
            return None
        needed.update(figures)
    return frozenset(needed)


def assumed_classes(options: Options, figures: Collection[str], width: int) -> list[str] | None:
    """The class that each column is taken to be, if any figure rests on that."""
    return (options.labels or list(map(str, range(width)))) if _rest_on_truth(figures) else None


def are_numbered(labels: Sequence[str] | None) -> bool:
    """Whether the classes that were listed, if any, are 0, 1, 2 and so on."""
    return all(label == str(column) for column, label in enumerate(labels or ()))


def ignored_labels(options: Options) -> list[str]:
    """The actual labels whose rows do not count."""
    has_padding = options.ignore != [] and PADDING not in (options.labels or ())
    return [*(options.ignore or ()), *[PADDING] * has_padding]


def _rest_on_truth(figures: Collection[str]) -> bool:
    return not OF_THE_TRUTH.isdisjoint(figures)


class Summariser:
    """Reduces the scores of one batch to its answers and the figures that are needed."""

    def __init__(self, options: Options, figures: frozenset[str]) -> None:
        self._options, self._figures = options, figures
        self._columns = {label: column for column, label in enumerate(options.labels or ())}
        self._are_numbered, self._ignored = are_numbered(options.labels), ignored_labels(options)

    def takes(self, actual: Any, width: int) -> bool:
        """Without `labels`, the columns of named classes are known only once all the names are."""
        # Two columns are cut at a threshold, and take no more room than a summary would.
        if width < 3 or self._options.threshold is not None:
            return False
        if not _rest_on_truth(self._figures):
            return True
        return len(self._columns) == width if self._columns else _kind(actual) in "iuf"

    def sides(self, score: Any) -> Any:
        (threshold,) = stated_thresholds(self._options, ["model"])
        return sides_of(score, threshold, logits=self._options.logits)

    def summary(self, actual: Any, score: Any, axis: int) -> Mapping[str, Any]:
        """The best column and the figures, each shaped like the truth.

        The best is the number of columns where a score is missing, and one more where the label has none.
        """
        library, width = library_for(score), score.shape[axis]
        # NumPy computes with float16 one value at a time.
        score = score.astype(np.float32) if library is np and score.itemsize < 4 else score
        best = best_of(score, axis)
        if not self._figures:
            return {BEST: best.reshape(actual.shape)}
        best, table = best.reshape(-1), library.moveaxis(score, axis, -1).reshape(-1, width)
        column = self._column_of(actual.reshape(-1), width, best, library)
        is_usable = (column >= 0) & (best < width)
        given = table, library.where(is_usable, column, 0), library.where(is_usable, best, 0)
        figures = figures_of(*given, self._figures, logits=self._options.logits)
        # The other rows are left out or refused, and NaN among their figures would be a second fault.
        found = {key: library.where(is_usable, each, 0) for key, each in figures.items()}
        found[BEST] = library.where(column == STRAY, width + 1, library.asarray(best, dtype=library.int32))
        return {key: each.reshape(actual.shape) for key, each in found.items()}

    def _column_of(self, actual: Any, width: int, best: Any, library: Any) -> Any:
        if not _rest_on_truth(self._figures):
            return library.zeros_like(best, dtype=library.int64)
        if _kind(actual) not in "iuf" or not self._are_numbered:
            labels = as_coded(label_key(plain(actual, ACTUAL), ACTUAL))
            columns = np.array(list(map(self._column_of_label, labels.values)))[labels.codes]
            return _beside(best, columns)
        # As floats, since PyTorch would wrap -100 around to compare it with unsigned labels.
        actual = library.asarray(_beside(best, actual), dtype=library.float64)
        is_column = (actual >= 0) & (actual < width) & (actual == actual.round())
        is_left_out = library.isnan(actual)
        for label in filter(is_whole, self._ignored):
            is_left_out |= actual == float(label)
        column = library.where(is_column, actual, library.where(is_left_out, LEFT_OUT, STRAY))
        return library.asarray(column, dtype=library.int64)

    def _column_of_label(self, spelt: Any) -> int:
        label = tidy(spelt)
        if label is None or is_missing(label, self._options):
            return LEFT_OUT
        with suppress(KeyError):
            return self._columns[label]
        if alike := find_label(label, self._columns):
            return self._columns[alike]
        return LEFT_OUT if find_label(label, self._ignored) else STRAY


def _beside(other: Any, values: Any) -> Any:
    """The values where `other` is, in main memory or on its device."""
    if not is_on_device(other):
        return plain(values, ACTUAL)
    return library_for(other).as_tensor(values).to(other.device, non_blocking=True)


def _kind(values: Any) -> str:
    """NumPy's letter for the type of an array or a tensor, whose numbers all count as integers here."""
    return str(getattr(values.dtype, "kind", "b" if str(values.dtype) == "torch.bool" else "i"))
