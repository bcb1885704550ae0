"""Reading cells that have one actual class each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from fourfold.base.arrays import Array, Flags, Floats, Ints
from fourfold.base.errors import InputError
from fourfold.base.notes import Note
from fourfold.base.text import plural, quote, quotes
from fourfold.interpret.classes import INVALID, MISSING, Classes, pair_of, single_label_classes
from fourfold.interpret.cleaning import labels_in
from fourfold.interpret.column_classes import class_named
from fourfold.interpret.elements import best_class_note
from fourfold.interpret.ignoring import with_ignored
from fourfold.interpret.label_checks import (
    check_comparable,
    check_not_ids,
    coding_notes,
    scaled_truth_notes,
    stray_answer_notes,
    undeclared_notes,
)
from fourfold.interpret.predictions import Predictions, Scored
from fourfold.interpret.score_reading import (
    classes_of_columns,
    doubt_of_first_column,
    doubt_of_text_order,
    is_top_confidence,
    may_be_confidence,
    on_scale,
    positive_for_scores,
    threshold_for,
    unknown_positive,
)
from fourfold.interpret.stated_thresholds import stated_thresholds
from fourfold.options import Options
from fourfold.tally.cells import Cells, Coded
from fourfold.tally.elements import best_key, width_fact
from fourfold.tally.layout import ACTUAL, ROW, Layout, numbered
from fourfold.tally.mass import Mass


@dataclass
class SingleLabelReader:
    cells: Cells
    layout: Layout
    options: Options
    declared: Sequence[str] | None
    truth_columns: Sequence[str] | None = None
    """The class of each column, where the truth was one-hot."""
    notes: list[Note] = field(default_factory=list)
    _rest: set[str] = field(default_factory=set)
    _confidences: set[str] = field(default_factory=set)

    def predictions(self, mass: Mass) -> list[Predictions]:
        actual = self._coded(ACTUAL)
        found = set(labels_in(actual.values))
        answers = self._checked_answers(found)
        columns = self._score_columns(found)
        classes = self._classes(found, answers, columns)
        places = {label: place for place, label in enumerate(classes.labels)}
        # Labels outside a table of one class against the rest are that rest.
        truth = actual.recoded([places.get(str(value), 0) for value in actual.values])
        results = []
        for number, stated in enumerate(stated_thresholds(self.options, self.layout.models)):
            key, score = numbered("predicted", number), numbered("score", number)
            given = self._given(key, truth, classes) if key in self.cells.keys else None
            is_judged = given is not None and stated is None
            invalid = self._neither_class(key, classes, found) if is_judged else None
            if (best := best_key(score)) in columns and given is None:
                given = np.array([places[name] for name in columns[best]])[self._best_columns(best)]
            scored = self._scored(score, classes, columns.get(score), given, stated)
            threshold = (
                threshold_for(scored, classes, stated, has_labels=given is not None) if scored else None
            )
            results.append(
                Predictions(
                    number,
                    classes,
                    mass,
                    truth,
                    given,
                    scored,
                    threshold,
                    invalid=invalid,
                    places=self._places(number),
                    has_best_only=best in columns,
                )
            )
        return results

    def _places(self, number: int) -> Floats | None:
        places = self.cells.keys.get(numbered("place", number))
        return None if places is None else np.asarray(places)

    def _coded(self, key: str) -> Coded:
        column = self.cells.keys[key]
        assert isinstance(column, Coded)
        return column

    def _checked_answers(self, actual: set[str]) -> set[str]:
        """Every predicted label, once each column has been found to hold labels of these classes."""
        answers, spelt = set[str](), set[str]()
        known = actual.union(self.declared or ())
        known = known.union(pair_of(known) or (), filter(None, [self.options.positive] * (len(known) == 1)))
        for key in self.layout.keys_of("predicted"):
            column, names = self._coded(key), (self.layout.name_of(ACTUAL), self.layout.name_of(key))
            predicted = set(labels_in(column.values))
            check_comparable(known, predicted, names)
            if not self.declared:
                check_not_ids(actual, predicted, self.cells.rows, names[0])
                check_not_ids(predicted, actual, self.cells.rows, names[1])
            expected = known.union(self.options.ignore or ())
            self.notes += stray_answer_notes(
                column, self.cells.n, expected, declared=bool(self.declared), who=self.layout.whose(key)
            )
            if not self.declared and not self.options.map_predicted:
                self.notes += coding_notes(known, predicted, self.layout.whose(key))
            answers |= predicted & known if self.declared else predicted
            spelt |= predicted
        self.notes += scaled_truth_notes(
            actual, spelt, self.declared, are_elements=ROW in self.layout.columns
        )
        self.notes += undeclared_notes(actual, self.declared)
        return answers

    def _score_columns(self, actual: set[str]) -> dict[str, list[str]]:
        """For each model with a score for every class, the class of each column."""
        columns = {}
        for key in self.layout.keys_of("score"):
            if (values := np.asarray(self.cells.keys[key])).ndim == 2:
                names, best = self.layout.columns[key], partial(_highest_columns, values)
                columns[key] = self._classes_of_columns(names, values.shape[1], actual, best)
        for key in self.layout.keys_of("best"):
            width = self.layout.facts[width_fact(key)]
            columns[key] = self._classes_of_columns((), width, actual, partial(self._best_columns, key))
            self.notes.append(best_class_note(width))
        return columns

    def _best_columns(self, key: str) -> Ints:
        column = self._coded(key)
        return column.recoded([int(str(value)) for value in column.values])

    def _classes_of_columns(
        self, names: Sequence[str], width: int, actual: set[str], best: Callable[[], Ints]
    ) -> list[str]:
        """`best` gives the column of each cell's highest score."""
        order = self.truth_columns or self.declared
        columns, notes = classes_of_columns(names, width, actual, order, self.options, self.layout.facts)
        if any(note.code == "score-order" for note in notes):
            notes = doubt_of_text_order(columns, best, self._coded(ACTUAL)) or notes
        elif len(order or names) != width and (self.options.ignore or self.declared) and not notes:
            notes = doubt_of_first_column(columns, best, self._coded(ACTUAL), self.cells.n)
        self.notes += notes
        return columns

    def _classes(self, actual: set[str], answers: set[str], columns: dict[str, list[str]]) -> Classes:
        alone = [key for key in self.layout.keys_of("score") if key not in columns]
        self._confidences = {key for key in alone if self._is_confidence(key, actual | answers)}
        single = [key for key in alone if key not in self._confidences]
        found = actual.union(answers, *columns.values())
        positive = self.options.positive
        if single:
            positive, notes = positive_for_scores(
                [self.layout.name_of(key) for key in single], found, self.options
            )
            self.notes += notes
        order = self.truth_columns or [
            self.options.map.get(x, x) for x in self.layout.facts.get("order") or ()
        ]
        classes = single_label_classes(found, self.declared, positive, order)
        if single:
            if classes.positive is None:
                raise unknown_positive(classes.names)
            if classes.task == "multiclass":
                return self._one_against_rest(classes.names[classes.positive], classes.names)
        classes = with_ignored(classes, self.options)
        if classes.task == "binary":
            return classes
        values = {value for key in self.layout.keys_of("predicted") for value in self._coded(key).values}
        outside = {MISSING if value is None else INVALID for value in values.difference(classes.names)}
        return replace(classes, non_answers=tuple(sorted(outside)))

    def _is_confidence(self, key: str, found: set[str]) -> bool:
        """Whether a single score is the confidence in the predicted class, and not the positive class's."""
        options, name = self.options, self.layout.name_of(key)
        predicted = self.cells.keys.get(key.replace("score", "predicted"))
        if options.score_of or not isinstance(predicted, Coded):
            if options.score_of == "predicted" and predicted is None:
                raise InputError(
                    f"{Options.score_of('predicted')} needs those labels too. Name them with"
                    f" {Options.predicted}."
                )
            return bool(options.score_of == "predicted")
        if self.layout.facts.get(f"{key} is confidence"):
            return True
        if class_named(name, found):
            return False
        if len(classes := found.union(self.declared or ())) > 2:
            is_certain = options.positive is None
        else:
            is_scale_plain = not (options.logits or options.lower_is_positive or self.layout.grid)
            first = predicted.holds([value == min(classes) for value in predicted.values])
            is_certain = is_scale_plain and is_top_confidence(np.asarray(self.cells.keys[key]), first)
        if is_certain:
            self.notes.append(
                Note(
                    "top-confidence",
                    f"Column {quote(name)} was read as the confidence in the predicted class.",
                )
            )
        return is_certain

    def _one_against_rest(self, positive: str, names: Sequence[str]) -> Classes:
        rest = [name for name in names if name != positive]
        message = f"The score is that of {quote(positive)}, so all of {quotes(rest)} count as negative."
        self.notes.append(Note("one-against-rest", message))
        self._rest = set(rest)
        return Classes("binary", (f"not {positive}", positive), 1)

    def _given(self, key: str, truth: Ints, classes: Classes) -> Ints:
        column = self._coded(key)
        places = dict.fromkeys(self._rest, 0) | {name: place for place, name in enumerate(classes.names)}
        others = {label: len(classes.names) + place for place, label in enumerate(classes.non_answers)}
        given: Array = column.recoded(
            [
                places.get(v, others.get(INVALID, -1)) if isinstance(v, str) else others.get(MISSING, -1)
                for v in column.values
            ]
        )
        if None in column.values:
            rows = int(self.cells.n[column.holds([value is None for value in column.values])].sum())
            self.notes.append(
                Note(
                    "missing-wrong",
                    f"{plural(rows, 'missing prediction')}{self.layout.whose(key)} counted as wrong.",
                )
            )
        if classes.task != "binary" or given.min() >= 0:
            return given
        # With two classes, a wrong answer is the other class.
        return np.where(given < 0, 1 - truth, given)

    def _neither_class(self, key: str, classes: Classes, actual: set[str]) -> Flags | None:
        """With two classes, the answers that are neither and yet count as one of them, if there are any."""
        column = self._coded(key)
        two = actual.union(self.declared or (), classes.names[1:]) if self._rest else set(classes.names)
        if classes.task != "binary" or len(two) != 2 or two.issuperset(column.values):
            return None
        return column.holds([value not in two for value in column.values])

    def _scored(
        self,
        key: str,
        classes: Classes,
        columns: list[str] | None,
        given: Ints | None,
        threshold: float | None,
    ) -> Scored | None:
        if key not in self.cells.keys:
            if best_key(key) in self.cells.keys:
                if threshold is not None or self.options.lower_is_positive:
                    raise InputError(
                        f"{Options.threshold} and {Options.lower_is_positive} need scores, and this tally"
                        " kept only each element's best class. Give them when counting."
                    )
            elif threshold is not None or self.options.logits or self.options.lower_is_positive:
                raise InputError(
                    f"{Options.threshold}, {Options.logits} and {Options.lower_is_positive} need scores."
                    f" Name them with {Options.score}."
                )
            return None
        scored = on_scale(np.asarray(self.cells.keys[key]), self.options, one_class_a_row=True)
        if scored.is_centred:
            message = (
                "The two scores are no probabilities, so a class's score, and any threshold, is half its lead"
                f" over the other. If they are logits, {Options.logits} gives probabilities."
            )
            self.notes.append(Note("centred-scores", message))
        if columns is not None:
            places = {name: place for place, name in enumerate(classes.names)}
            return replace(scored, classes=np.array([places[name] for name in columns]))
        name = quote(self.layout.name_of(key))
        if key in self._confidences:
            if converted := self._as_positive_score(scored, classes, given):
                return converted
            if classes.task == "binary" and classes.positive is not None:
                message = (
                    "A confidence gives the positive class's score, and so ROC AUC, only as a probability"
                    f" from 0 to 1 and without {Options.bins}."
                )
                self.notes.append(Note("confidence-only", message))
            return replace(scored, of="prediction")
        options, flagged = self.options, None if given is None else np.asarray(given == classes.positive)
        is_stated = (
            options.score_of or options.lower_is_positive or (given is None and (threshold or options.logits))
        )
        if not is_stated and may_be_confidence(scored.values, max(len(self._rest) + 1, 2), flagged):
            message = (
                f"Column {name} is high even where the answer is negative. If it is the confidence in"
                " the predicted class and not the positive class's score, the figures from it are"
                f" wrong: give {Options.score_of('predicted')}, with probabilities. Else give"
                f" {Options.score_of('positive')}."
            )
            self.notes.append(Note("score-may-be-confidence", message))
        return scored

    def _as_positive_score(self, scored: Scored, classes: Classes, given: Ints | None) -> Scored | None:
        """Of two classes, the probability of one gives that of the other."""
        if (
            classes.task != "binary"
            or classes.positive is None
            or scored.not_probabilities
            or self.layout.grid
        ):
            return None
        is_positive = given == classes.positive
        logit = None if scored.logit is None else np.where(is_positive, scored.logit, -scored.logit)
        values = np.where(is_positive, scored.values, 1 - scored.values)
        return replace(scored, values=values, logit=logit, confidence=scored.values)


def _highest_columns(scores: Array) -> Ints:
    return np.asarray(scores.argmax(1))
