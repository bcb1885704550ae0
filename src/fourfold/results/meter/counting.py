"""Counting a batch, or several that were joined, into a meter's tally; or refusing it."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from fourfold.base.errors import InputError
from fourfold.base.option import Stage
from fourfold.base.spelling import Value, in_order, is_whole, tidy
from fourfold.base.text import quote, quotes
from fourfold.interpret.missing import Locate, complete_cells, is_missing
from fourfold.interpret.opening import counted
from fourfold.interpret.planning import Output
from fourfold.interpret.score_reading import unlike_lengths
from fourfold.interpret.spans.sentences import NoTokens, SentenceReader
from fourfold.interpret.spans.tags import are_tagged_sentences
from fourfold.options import Options
from fourfold.results.meter.batches import Batch
from fourfold.results.meter.summarising import assumed_classes, ignored_labels
from fourfold.sources.source import Wanted
from fourfold.tally.cells import Coded, as_coded, is_plain
from fourfold.tally.content import Content
from fourfold.tally.elements import BATCH_WIDTH, unpacked, width_fact
from fourfold.tally.layout import ACTUAL, LABEL_ROLES, ROW, UnlikeTallies, numbered, role_of
from fourfold.tally.summary import BEST, FIGURES, SUMMARY

FIRST_PREDICTED = numbered("predicted", 0)


def with_batch(earlier: Content | None, batch: Batch, options: Options) -> Content:
    """The earlier tally and the batch as a new one. A bad batch raises `InputError`."""
    follows_elements = earlier is not None and ROW in earlier.layout.columns
    content, locate = _counted(batch, options, follows_elements=follows_elements)
    if are_tagged_sentences(content.cells, options):
        with suppress(NoTokens):
            SentenceReader(content.cells, content.layout, options).tokens(None)
    else:
        _check_complete(content, options, locate)
    try:
        merged = earlier.merged(content) if earlier else content
    except UnlikeTallies as fault:
        may_be_tokens = any(each and BATCH_WIDTH in each.layout.facts for each in (earlier, content))
        tokens = f" If they hold tokens, give the meter {Options.task('elements')}." * may_be_tokens
        raise InputError(
            f"The earlier batches and this one do not fit together: {fault.reason}. Give every batch the same"
            f" columns, with the same axes.{tokens}"
        ) from None
    if batch.width and not (options.map or options.na):
        _check_columns_suffice((part.keys[ACTUAL] for part in merged.parts), batch.width, options)
    return merged


def _counted(batch: Batch, options: Options, *, follows_elements: bool) -> tuple[Content, Locate]:
    """The batch's own tally, and what finds a value's row in it."""
    columns, is_summary = dict(batch.columns), BEST in batch.columns
    # Each figure is counted as if it were a model's score, and gets its own name afterwards.
    figures = {key: columns.pop(key) for key in FIGURES if key in columns}
    first, *others = [*figures.values()] or [columns.pop("score", None)]
    outputs = [Output(columns.pop(BEST if is_summary else "predicted", None), first)]
    outputs += [Output(score=each) for each in others]
    columns["class_axis"] = None if is_summary else batch.class_axis or options.class_axis
    # After batches of elements this is one too, however short its rows.
    are_elements = batch.class_axis or follows_elements
    if are_elements and options.task in (None, "multiclass") and getattr(columns.get(ACTUAL), "ndim", 0) < 3:
        columns["task"] = "elements"
    content, rows = counted([None], outputs, options.but(**columns))
    assert rows is not None
    content = replace(content, options=options.changed(Stage.MEANING))
    if is_summary and not is_plain(content.cells.keys[ACTUAL]):
        # Text was counted as lists, and a summary's keys could not be unpacked later.
        cells, layout, _ = unpacked(content.cells, content.layout)
        content = replace(content, layout=layout, parts=(cells,))
    if not (options.task or options.label_separator):
        content = _with_batch_width(content, columns.get(ACTUAL))
    if is_summary:
        content = _as_summary(content, list(figures), batch.width, options)

    def locate(key: str, column: int, wanted: Wanted) -> str | None:
        if key == BEST:
            return rows.locate(FIRST_PREDICTED, 0, [str(batch.width or 2)])
        return rows.locate(key, column, wanted)

    return content, locate


def _with_batch_width(content: Content, truth: object) -> Content:
    """One batch may not show that it holds tokens: it is one token long, or has only 0 and 1."""
    layout = content.layout
    if ROW in layout.columns or not (isinstance(truth, np.ndarray) and truth.ndim == 2):
        return content
    return replace(content, layout=replace(layout, facts={**layout.facts, BATCH_WIDTH: truth.shape[1]}))


def _as_summary(content: Content, figures: Sequence[str], width: int | None, options: Options) -> Content:
    """Without a `width`, the answers are the two sides of a threshold."""
    names = {numbered("score", place): key for place, key in enumerate(figures)} | {FIRST_PREDICTED: BEST}
    cells, layout, columns = content.cells, content.layout, width or 2
    keys = {names.get(name, name): key for name, key in cells.keys.items()}
    best = as_coded(keys[BEST])
    if (stray := str(columns + 1)) in best.values:
        if width is None:
            raise InputError(
                f"The scores are not all between 0 and 1. Give the meter {Options.logits}, or a"
                f" {Options.threshold} to cut them at."
            )
        labels = as_coded(keys[ACTUAL])[best.holds([value == stray for value in best.values])]
        raise _without_column(f"label {quote(labels.compacted().values[0])} is none of those of", width)
    keys[BEST] = best.renamed([None if value == str(columns) else value for value in best.values])
    read = {
        "scores": width or 1,
        "logits": options.logits,
        "threshold": options.threshold,
        "classes": assumed_classes(options, figures, columns),
    }
    layout = replace(
        layout,
        columns={names.get(name, name): each for name, each in layout.columns.items()},
        models=("model",),
        facts={**layout.facts, width_fact(BEST): columns, SUMMARY: read},
    )
    return replace(content, layout=layout, parts=(replace(cells, keys=keys),))


def _check_complete(content: Content, options: Options, locate: Locate) -> None:
    """A missing value is refused with its batch, unless its row is to be left out anyway."""
    cells, truth = content.cells, content.cells.keys[ACTUAL]
    ignored = ignored_labels(options)

    def is_spared(value: Value) -> bool:
        return isinstance(value, str) and tidy(value) in ignored

    def cleaned(value: Value) -> Value:
        is_blank = isinstance(value, str) and not options.label_separator and is_missing(tidy(value), options)
        return None if is_blank else value

    if isinstance(truth, Coded) and any(spared := list(map(is_spared, truth.values))):
        # The first missing value may then be a harmless one, so none is pointed at.
        cells, locate = cells[np.flatnonzero(~truth.holds(spared))], lambda *_: None
    keys = {
        name: _renamed(key, cleaned) if isinstance(key, Coded) and role_of(name) in LABEL_ROLES else key
        for name, key in cells.keys.items()
    }
    keys = {name: key.compacted() if isinstance(key, Coded) else key for name, key in keys.items()}
    layout = replace(content.layout, columns={**content.layout.columns, BEST: ("score",)})
    complete_cells(cells, keys, layout, options.missing, locate, "row")


def _renamed(column: Coded, cleaned: Callable[[Value], Value]) -> Coded:
    return column.renamed(list(map(cleaned, column.values)))


def _check_columns_suffice(truths: Iterable[object], width: int, options: Options) -> None:
    """One label too many would leave the meter unable to give any value, long after its batch."""
    found = set[object]().union(*(truth.values for truth in truths if isinstance(truth, Coded)))
    found = found.difference(ignored_labels(options))
    if len(listed := options.labels or ()) > width:
        raise InputError(unlike_lengths(len(listed), width, list(map(str, found))))
    found = found.union(listed)
    if len(found) > width:
        numbers = {int(label) for label in found if isinstance(label, str) and is_whole(label)}
        if len(numbers) > width:
            strays = set(map(str, numbers)).difference(options.labels or map(str, range(width)))
            raise _without_column(f"labels, with {quotes(in_order(strays))}, are more than", width)


def _without_column(cause: str, width: int) -> InputError:
    return InputError(
        f"The actual {cause} the {width:,} score columns. Give the class of every column, in order, with"
        f" {Options.labels}, or leave a label out with {Options.ignore}."
    )
