"""Deciding which spellings are one label and which mean that a value is missing."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from datetime import datetime
from typing import cast

import numpy as np

from fourfold.base.arrays import Floats, Ints, sum_by
from fourfold.base.notes import Note
from fourfold.base.sample_columns import SAMPLE_WEIGHT
from fourfold.base.spelling import (
    ABSENT_WORDS,
    ISO_MOMENT,
    SHEET_ERRORS,
    TRUTH_CODES,
    Value,
    find_label,
    is_number,
    members,
    spell,
    tidy,
)
from fourfold.base.text import listing, plural, quote, quotes, unguarded
from fourfold.interpret.classes import PAIRS
from fourfold.interpret.missing import is_missing, leaves_unlabelled
from fourfold.options import Options
from fourfold.tally.cells import Coded, Key
from fourfold.tally.counting import number_groups
from fourfold.tally.layout import WEIGHT, Layout


def labels_in(values: Collection[Value]) -> list[str]:
    """The labels in these values and in their lists."""
    if len(plain := [value for value in values if type(value) is str]) == len(values):
        return plain
    lists = ([value] if isinstance(value, str) else value or () for value in values)
    return [label for each in lists for label in each if isinstance(label, str)]


def rows_by_value(column: Coded, n: Ints) -> dict[Value, int]:
    return dict(zip(column.values, sum_by(column.codes, n, len(column.values)).tolist(), strict=True))


class Cleaner:
    """Cleans the distinct labels of a whole tally, so that no batch decides for itself."""

    def __init__(
        self,
        actual: Coded,
        predictions: Mapping[str, Coded],
        n: Ints,
        options: Options,
        layout: Layout,
        rankings: Iterable[Coded] = (),
    ) -> None:
        self._options, self._n = options, n
        # `fourfold sample` guards a class such as "+" from spreadsheets, and whoever labels does not.
        self._is_drawn = layout.names_of(WEIGHT) == [SAMPLE_WEIGHT]
        self.notes: list[Note] = []
        self._absent: frozenset[str] = frozenset()
        spellings = {
            spelt
            for column in (actual, *predictions.values(), *rankings)
            for spelt in labels_in(column.values)
        }
        # Each spelling's label, or None if it means missing. Each step below narrows it further.
        self._plain = {spelt: self._translated(spelt) for spelt in spellings}
        found = self._distinct(actual)
        self._note_merged_classes(actual)
        known = {label for label in found if label.casefold() not in ABSENT_WORDS}
        folded = {label.casefold() for label in known}
        coded = bool(known) and all(is_number(label) or label in TRUTH_CODES for label in folded)
        if coded or (known and any(folded <= set(pair) for pair in PAIRS)):
            self._absent = ABSENT_WORDS - {label.casefold() for label in options.labels or ()}
            self._plain |= {x: None for x, y in self._plain.items() if y and y.casefold() in self._absent}
        everything = found.union(filter(None, self._plain.values()))
        if coded and (codes := _truth_spellings(found, everything)):
            self._plain |= {x: codes[y] for x, y in self._plain.items() if y in codes}
        placeholders = _placeholders(found) if leaves_unlabelled(layout, options.missing) else set()
        self._note_absent_words(everything, placeholders)
        self._case = self._one_spelling_each(actual) if options.ignore_case else {}
        self.actual = self._mapped(actual, self._as_actual)
        classes = set(labels_in(self.actual.values))
        self._note_case_variants(classes)
        self.declared = options.labels and list(
            dict.fromkeys(find_label(x, classes) or x for x in options.labels)
        )
        self._classes = classes.union(self.declared or ())
        self._by_case = _by_case(self._classes)
        self.predictions = {
            name: self._cleaned_prediction(column, layout.whose(name)) for name, column in predictions.items()
        }

    def _translated(self, spelt: str) -> str | None:
        label = tidy(unguarded(spelt) if self._is_drawn else spelt)
        if label is None or is_missing(label, self._options):
            return None
        return self._options.map.get(label, label) or None

    def _distinct(self, column: Coded) -> set[str]:
        return set(filter(None, map(self._plain.get, labels_in(column.values))))

    def _as_actual(self, spelt: str) -> str | None:
        label = self._plain[spelt]
        return label and self._case.get(label.casefold(), label)

    def _as_predicted(self, spelt: str) -> str | None:
        label = self._plain[spelt]
        if label is None or label in self._classes:
            return label
        alike = self._by_case.get(label.casefold(), [])
        return alike[0] if len(alike) == 1 else label.casefold() if self._options.ignore_case else label

    def _mapped(self, column: Coded, clean: Callable[[str], str | None]) -> Coded:
        def whole(value: Value) -> Value:
            if isinstance(value, str):
                return clean(value)
            return value and tuple(sorted(set(filter(None, map(clean, labels_in([value]))))))

        return column.renamed([whole(value) for value in column.values])

    def _cleaned_prediction(self, column: Coded, whose: str) -> Coded:
        recased = {
            x: y
            for x in sorted(set(labels_in(column.values)))
            if (y := self._as_predicted(x)) != self._plain[x]
        }
        if recased and not self._options.ignore_case:
            affected = column.holds(
                [not recased.keys().isdisjoint(labels_in([value])) for value in column.values]
            )
            spelt, label = next(iter(recased.items()))
            message = (
                f"{plural(int(self._n[affected].sum()), 'prediction')}{whose} matched a class only but for"
                f" case, such as {quote(spelt)} for {quote(label)}, and counted as that class."
            )
            self.notes.append(Note("case-matched", message))
        return self._mapped(column, self._as_predicted)

    def _one_spelling_each(self, actual: Coded) -> dict[str, str]:
        """For each label with case ignored, its commonest spelling in the truth."""
        rows: dict[str, int] = defaultdict(int)
        for value, count in rows_by_value(actual, self._n).items():
            for label in filter(None, map(self._plain.get, labels_in([value]))):
                rows[label] += count
        return {label.casefold(): label for label in sorted(rows, key=lambda label: (rows[label], label))}

    def places(self, ranking: Coded) -> Floats:
        """For each cell, how many answers come before its actual class; infinite if that is none of them."""
        lists = [
            [each and self._as_predicted(each) for each in _in_rank_order(value)] for value in ranking.values
        ]
        pairs, (actual, listed) = number_groups([self.actual.codes, ranking.codes])
        found = (
            (self.actual.values[a], lists[k]) for a, k in zip(actual.tolist(), listed.tolist(), strict=True)
        )
        return np.array(
            [answers.index(label) if label in answers else np.inf for label, answers in found], float
        )[pairs]

    def _note_merged_classes(self, actual: Coded) -> None:
        sources = defaultdict(set)
        for spelt in labels_in(actual.values) if self._options.map else ():
            sources[self._plain[spelt]].add(tidy(spelt))
        if merged := sorted(
            quotes(sorted(map(str, each))) for label, each in sources.items() if label and len(each) > 1
        ):
            message = (
                f"{Options.map} changes the truth too, and made one class of"
                f" {'; and of '.join(merged[:3])}. To change only the predictions, use"
                f" {Options.map_predicted}; if this is meant, list the classes in {Options.labels}."
            )
            self.notes.append(Note("classes-merged", message))

    def _note_case_variants(self, classes: set[str]) -> None:
        if len(set(map(str.casefold, classes))) == len(classes):
            return
        if variants := [
            " / ".join(map(quote, alike)) for alike in _by_case(classes).values() if len(alike) > 1
        ]:
            message = f"Actual classes that differ only in case are kept apart: {listing(variants, 3)}."
            self.notes.append(
                Note(
                    "case-variants",
                    f"{message} {Options.ignore_case} joins them; {Options.labels} confirms them.",
                )
            )

    def _note_absent_words(self, labels: set[str], placeholders: set[str]) -> None:
        absent = {label for label in labels if label.casefold() in ABSENT_WORDS - self._absent}
        if words := sorted((absent | placeholders).difference(self._options.labels or ())):
            message = (
                f"Counted as a class: {quotes(words)}. If that means missing, say so with"
                f" {Options.na(words[0])}; if not, list the classes in {Options.labels}."
            )
            self.notes.append(Note("na-label", message))


def _placeholders(labels: set[str]) -> set[str]:
    """What people write where a label is still to come. scikit-learn's is -1, beside classes from 0."""
    words = {"?", "??", "???", "...", "todo", "tbd", "pending", "unlabelled", "unlabeled"}
    words.update(["-"] * ("+" not in labels), ["-1"] * ("0" in labels))
    return {label for label in labels if label.casefold() in words}


def _by_case(labels: Iterable[str]) -> dict[str, list[str]]:
    alike = defaultdict(list)
    for label in sorted(labels):
        alike[label.casefold()].append(label)
    return alike


def _truth_spellings(actual: set[str], everything: set[str]) -> dict[str, str]:
    """One spelling for true and one for false: 1 and 0 if numbers occur too, else the truth's own."""
    words = [label for label in everything if label.casefold() in TRUTH_CODES]
    if any(map(is_number, everything)):
        return {word: TRUTH_CODES[word.casefold()] for word in words}
    preferred = {word.casefold(): word for word in sorted(words, key=lambda word: (word in actual, word))}
    return {word: preferred[word.casefold()] for word in words}


def cleaned_keys(column: Coded) -> Coded:
    """Slices and clusters, in one spelling for each value whichever format it came through."""
    texts = [tidy(x if isinstance(x, str | None) else ", ".join(members(x))) for x in column.values]
    texts = [None if text in SHEET_ERRORS else text for text in texts]
    if all(text.casefold() in TRUTH_CODES for text in texts if text):
        return column.renamed([text and text.capitalize() for text in texts])
    return column.renamed([_moment(text) if text and ISO_MOMENT.fullmatch(text) else text for text in texts])


def _moment(text: str) -> Value:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return text
    return spell(moment if moment.utcoffset() else moment.replace(tzinfo=None))


def _in_rank_order(value: Value) -> tuple[str | None, ...]:
    return cast(tuple[str | None, ...], value if isinstance(value, tuple) else (value,))


def translated(column: Coded, renaming: Mapping[str, str]) -> Coded:
    """The column with some labels renamed, also inside its lists. An empty name means missing."""

    def renamed(value: Value) -> Value:
        if isinstance(value, str):
            return renaming.get(tidy(value) or "", value)
        return value and type(value)(map(renamed, value))

    return column.renamed(list(map(renamed, column.values))) if renaming else column


def labels_before_map(truth: Key, renaming: Mapping[str, str]) -> dict[str, str]:
    """For each actual class that only the map has made, a label that it was made from."""
    labels = {tidy(spelt) or "" for spelt in labels_in(truth.values)} if isinstance(truth, Coded) else set()
    kept = {label for label in labels if renaming.get(label, label) == label}
    return {renaming[old]: old for old in sorted(labels - kept) if renaming[old] not in kept}
