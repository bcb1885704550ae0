"""Reading cells that have a set of actual labels each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np

from fourfold.base.arrays import Array, Flags, Floats, Ints, spread
from fourfold.base.errors import InputError
from fourfold.base.notes import Note
from fourfold.base.spelling import find_label, in_order
from fourfold.base.text import plural, quote, quotes
from fourfold.interpret.classes import Classes, existing
from fourfold.interpret.cleaning import labels_in
from fourfold.interpret.column_classes import column_labels, without_shared_affix
from fourfold.interpret.ignoring import UNKNOWN
from fourfold.interpret.label_checks import check_comparable, stray_answer_notes, undeclared_notes
from fourfold.interpret.missing import gaps_in
from fourfold.interpret.predictions import Predictions
from fourfold.interpret.score_reading import UnmatchedScores, classes_of_columns, on_scale, threshold_for
from fourfold.interpret.stated_thresholds import of_each_label, stated_cuts
from fourfold.options import Options
from fourfold.tally.cells import Cells, Coded
from fourfold.tally.decisions import Members
from fourfold.tally.layout import ACTUAL, Layout, numbered
from fourfold.tally.mass import Mass


@dataclass
class MultilabelReader:
    cells: Cells
    layout: Layout
    options: Options
    declared: Sequence[str] | None
    notes: list[Note] = field(default_factory=list)

    def predictions(self, mass: Mass) -> list[Predictions]:
        found = {ACTUAL: self._actual_labels()}
        for key in (*self.layout.keys_of("predicted"), *self.layout.keys_of("score")):
            found[key] = self._output_labels(key, found[ACTUAL])
        in_columns = [] if isinstance(self.cells.keys[ACTUAL], Coded) else found[ACTUAL]
        names = tuple(
            dict.fromkeys([*(self.declared or ()), *in_columns, *in_order(set(chain(*found.values())))])
        )
        self.notes += undeclared_notes(set(found[ACTUAL]), self.declared)
        wanted = self.options.positive
        positive = None if wanted is None else names.index(existing(wanted, names, "positive class"))
        classes = Classes("multilabel", names, positive, frozenset(self.declared) if self.declared else None)
        places = {name: place for place, name in enumerate(names)}
        unknown = self._unknown(found, places)
        actual = self._members(ACTUAL, found[ACTUAL], places, unknown)
        results = []
        for number, stated in enumerate(stated_cuts(self.options, self.layout.models)):
            key, score = numbered("predicted", number), numbered("score", number)
            given = self._members(key, found[key], places, unknown) if key in found else None
            result = Predictions(
                number,
                classes,
                mass,
                actual,
                given,
                empty_rows_are_perfect=self.options.empty_rows == "perfect",
                unknown=unknown,
            )
            if score in found:
                scored = on_scale(
                    _without_gaps(np.asarray(self.cells.keys[score]), unknown),
                    self.options,
                    one_class_a_row=False,
                )
                scored = replace(scored, classes=np.array([places[label] for label in found[score]]))
                if isinstance(stated, dict):
                    result = replace(result, label_thresholds=of_each_label(stated, found[score]))
                else:
                    threshold = threshold_for(scored, classes, stated, has_labels=given is not None)
                    result = replace(result, threshold=threshold)
                result = replace(result, scored=scored)
            elif isinstance(stated, dict):
                raise InputError(
                    f"{Options.threshold} cuts scores, and there are only predicted labels. Name the scores"
                    f" with {Options.score}."
                )
            results.append(result)
        return results

    def _actual_labels(self) -> list[str]:
        column, names = self.cells.keys[ACTUAL], self.layout.columns[ACTUAL]
        if isinstance(column, Coded):
            return in_order(set(labels_in(column.values)))
        return column_labels(names, column.shape[1], self.declared)

    def _output_labels(self, key: str, actual: list[str]) -> list[str]:
        """The labels in a column of sets, or the label of each column of a matrix."""
        column, names = self.cells.keys[key], self.layout.columns[key]
        if isinstance(column, Coded):
            labels = set(labels_in(column.values))
            check_comparable(set(actual), labels, (self.layout.name_of(ACTUAL), self.layout.name_of(key)))
            known = {*actual, *(self.declared or ())}
            self.notes += stray_answer_notes(
                column, self.cells.n, known, declared=bool(self.declared), who=self.layout.whose(key)
            )
            return in_order(labels)
        if column.ndim == 1:
            raise InputError(
                "Rows have sets of labels, so one score is needed for each label, not only"
                f" {quote(self.layout.name_of(key))}. Give them all as {Options.score}."
            )
        if isinstance(self.cells.keys[ACTUAL], Coded):
            return self._beside_sets(key, column.shape[1], actual)
        return self._beside_indicators(names, column.shape[1], actual)

    def _beside_sets(self, key: str, width: int, actual: list[str]) -> list[str]:
        try:
            labels_by_column, notes = classes_of_columns(
                self.layout.columns[key], width, actual, self.declared, self.options, self.layout.facts
            )
        except UnmatchedScores:
            if key not in self.layout.keys_of("predicted"):
                raise
            unknown = f" If -1 marks unknown cells, give {Options.na(-1)} and {Options.missing('cell')}."
            raise UnmatchedScores(
                f"The truth was read as sets of the labels {quotes(actual)}, and the predictions as"
                f" {plural(width, 'column')} of 0 and 1, which cannot be matched to them. Give the label of"
                f" every column, in order, with {Options.labels}. If the lists pair up place by place, give"
                f" {Options.task('elements')}.{unknown * (UNKNOWN in actual)}"
            ) from None
        self.notes += notes
        return labels_by_column

    def _beside_indicators(self, names: Sequence[str], width: int, actual: list[str]) -> list[str]:
        if width != len(actual):
            raise InputError(
                f"The truth has {plural(len(actual), 'label column')} but the prediction has {width}. Give"
                " it one for each label."
            )
        named = (
            [find_label(stem, actual) for stem in without_shared_affix(names)] if len(names) == width else []
        )
        if set(named) == set(actual):
            return list(map(str, named))
        if any(label not in (None, expected) for label, expected in zip(named, actual, strict=False)):
            raise InputError(
                f"The columns {quotes(names)} match the labels {quotes(actual)} neither by name nor by"
                " order. Name them after the labels."
            )
        return actual

    def _unknown(self, found: Mapping[str, list[str]], places: Mapping[str, int]) -> Flags | None:
        """cells × labels: where any column has a gap, so that compared models stay paired."""
        unknown = None
        for key, labels in found.items() if self.options.missing == "cell" else ():
            if (gaps := gaps_in(self.cells.keys[key])) is not None:
                unknown = np.zeros((len(gaps), len(places)), bool) if unknown is None else unknown
                unknown[:, [places[label] for label in labels]] |= gaps
        if unknown is not None:
            count = int(self.cells.n @ unknown.sum(1))
            message = (
                f"Left out {count:,} of {self.cells.rows * len(found[ACTUAL]):,} cells, each only for its"
                " own label."
            )
            self.notes.append(Note("missing-cells", message))
        return unknown

    def _members(
        self, key: str, labels: list[str], places: Mapping[str, int], unknown: Flags | None
    ) -> Members:
        members = self._all_members(key, labels, places)
        return members if unknown is None else members.outside(unknown)

    def _all_members(self, key: str, labels: list[str], places: Mapping[str, int]) -> Members:
        column = self.cells.keys[key]
        if not isinstance(column, Coded):
            if self.options.missing == "wrong" and column.min() < 0:
                raise InputError(
                    f"{Options.missing('wrong')} needs one label a row. With label columns, use"
                    f" {Options.missing('cell')} or {Options.missing('drop')}."
                )
            cell, position = Members.of(column > 0 if self.options.missing == "cell" else column.view(bool))
            return Members(cell, np.array([places[label] for label in labels])[position])
        if None in column.values:
            raise InputError(
                f"{Options.missing('wrong')} needs one label a row. With label sets, use"
                f" {Options.missing('drop')}."
            )
        flat = np.array([places[label] for label in labels_in(column.values)], np.int64)
        return _expanded(flat, np.array([len(value or ()) for value in column.values]), column.codes)


def _expanded(flat: Ints, sizes: Array, codes: Ints) -> Members:
    """Each cell's members, from those of the distinct sets laid end to end."""
    cell, place = spread(sizes[codes])
    return Members(cell, flat[place + (np.cumsum(sizes) - sizes)[codes][cell]])


def _without_gaps(scores: Floats, unknown: Flags | None) -> Floats:
    """Cells that are left out get a score that lies within the others' range."""
    return scores if unknown is None else np.where(np.isnan(scores), np.nanmin(scores), scores)
