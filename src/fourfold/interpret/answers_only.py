"""A model's answers where there is no truth: which columns hold them, and their values a page at a time."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from fourfold.base.arrays import Flags, Floats
from fourfold.base.errors import InputError
from fourfold.base.kinds import as_list
from fourfold.base.option import Stage
from fourfold.base.spelling import Value, tidy
from fourfold.base.text import quote
from fourfold.interpret.column_classes import without_affix
from fourfold.interpret.missing import is_missing
from fourfold.interpret.opening import as_table, is_paths, named_columns, open_table
from fourfold.interpret.picking import is_names, pick_anywhere
from fourfold.interpret.pipelines import unwrap_answers
from fourfold.interpret.planning import Pick
from fourfold.interpret.usual_columns import Scope, usual_answers
from fourfold.options import TABLE, Options
from fourfold.sources.containers import is_engine_frame
from fourfold.sources.memory import Memory
from fourfold.sources.saved import is_counted
from fourfold.sources.source import Plan, Source
from fourfold.tally.cells import Cells, Coded, as_coded
from fourfold.tally.layout import FIRST_SCORE, Layout, numbered, role_of

PREDICTED = numbered("predicted", 0)


class AnswerPage(NamedTuple):
    start: int
    """The index of its first row."""
    labels: Coded | None
    score: Floats | None
    """Of several classes' scores, the highest."""
    known: Flags
    """The rows where nothing is missing."""


class AnswerPages:
    """Each pass over the pages holds only one of them in memory."""

    def __init__(self, data: Any, options: Options) -> None:
        self.options = options
        self.source, picks = _opened(data, options)
        self.plan = Plan(
            {key: tuple(pick.column for pick in each) for key, each in picks.items()},
            Layout({key: tuple(pick.name for pick in each) for key, each in picks.items()}),
        )
        self.rows, self._pages = self.source.pages(self.plan)

    def __iter__(self) -> Iterator[AnswerPage]:
        start = 0
        for cells in self._pages():
            labels, score = self._of(cells)
            known = np.ones(len(cells), bool) if score is None else ~np.isnan(score)
            if labels is not None:
                known &= labels.holds([label is not None for label in labels.values])
            yield AnswerPage(start, labels, score, known)
            start += len(cells)

    def _of(self, cells: Cells) -> tuple[Coded | None, Floats | None]:
        given, score = cells.keys.get(PREDICTED), cells.keys.get(FIRST_SCORE)
        assert not isinstance(score, Coded)
        labels = None if given is None else as_coded(given)
        if score is not None and self.options.lower_is_positive:
            score = -score
        if score is not None and score.ndim > 1:
            names = self.plan.layout.columns[FIRST_SCORE]
            if labels is None and score.shape[1] > 1:
                classes = [without_affix(name) or name for name in names] if names[1:] else None
                labels = Coded(score.argmax(1), tuple(classes or map(str, range(score.shape[1]))))
            score = score.max(1)
        return labels and labels.renamed([*map(self._label, labels.values)]), score

    def _label(self, value: Value) -> str | None:
        if not isinstance(value, str | None):
            raise InputError(
                f"Column {quote(self.plan.layout.name_of(PREDICTED))} holds several labels a row. Draw by"
                f" one label's column, as {Options.predicted} or {Options.score}.",
                self.source.name,
            )
        label = value and tidy(value)
        return None if is_missing(label, self.options) else label or None


def _opened(data: Any, options: Options) -> tuple[Source, dict[str, list[Pick]]]:
    given = {PREDICTED: options.predicted, FIRST_SCORE: options.score}
    given = {key: each for key, each in given.items() if each is not None}
    named = {key: as_list(each) for key, each in given.items() if data is not None and is_names(each)}
    if data is None and not given:
        raise InputError(f"Give {Options.score} or {Options.predicted}, or data that holds such a column.")
    source = _source(data, [name for names in named.values() for name in names], options)
    scope = Scope(source.name, source.columns, source.sample)
    if not given:
        named = dict(zip((PREDICTED, FIRST_SCORE), usual_answers(scope), strict=True))
    picks = {key: [pick_anywhere(name, [scope]) for name in names] for key, names in named.items() if names}
    for key in (key for key in given if key not in named):
        if not isinstance(source, Memory):
            raise InputError(f"With this kind of data, {TABLE[role_of(key)]} takes column names, not values.")
        columns = [source.add(name or role_of(key), values) for name, values in named_columns(given[key])]
        picks[key] = [Pick(column, column) for column in columns]
    if isinstance(source, Memory):
        unwrap_answers(source, picks, {})
    if options.threshold is not None and FIRST_SCORE not in picks:
        raise InputError(f"{Options.threshold} cuts a score, and there is none. Give {Options.score}.")
    if options.threshold is not None and len(picks.get(FIRST_SCORE, ())) == 1:
        # As in a report, a stated threshold decides in place of the given labels.
        picks.pop(PREDICTED, None)
    return source, picks


def _source(data: Any, named: list[str], options: Options) -> Source:
    if data is not None and is_counted(data):
        raise InputError("A sample is of rows, and a tally holds only counts. Give the data itself.")
    if is_paths(data):
        from fourfold.sources.files.counting import Files

        return Files(open_table(data, named, options))
    for name in options.changed(Stage.FILES):
        raise InputError(f"{TABLE[name]} applies to files only, and the data is not a path. Leave it out.")
    if data is not None and is_engine_frame(data):
        from fourfold.sources.engines import Engine

        return Engine(data, options.na)
    advice = f"Give values by name, as {Options.score} or {Options.predicted}."
    return Memory(None if data is None else as_table(data, advice), options.na)
