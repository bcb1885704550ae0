"""Choosing columns by their usual names, only where one reading is possible."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from fourfold.base.errors import InputError
from fourfold.base.spelling import MISSING_NUMBERS, Value, is_fraction, loosely, members, tidy
from fourfold.base.text import quotes
from fourfold.interpret.classes import pair_of
from fourfold.interpret.column_classes import classes_named, without_affix
from fourfold.interpret.flags import WORDS
from fourfold.interpret.score_reading import is_top_confidence
from fourfold.options import Options
from fourfold.sources.names import squeezed


def _names(words: str) -> frozenset[str]:
    return frozenset(map(squeezed, words.split()))


TRUTH = _names(
    "actual actuals actual_label actual_class y_actual true true_label true_labels true_class y_true truth "
    "ground_truth gt gold gold_label target targets expected reference obs observed y_test"
)
# Tools also use these for the prediction or for something else, so a plainer name beside them wins.
PERHAPS_TRUTH = _names("label labels class outcome y")
PREDICTION = _names(
    "predicted prediction predictions pred preds y_pred y_predicted y_hat pred_label pred_labels pred_class "
    "predicted_label predicted_labels predicted_class prediction_label"
)
SCORE = _names(
    "score scores y_score proba probas prob probs probability probabilities y_proba y_prob y_pred_proba "
    "pred_proba pred_prob predicted_probability predicted_proba p"
)
CONFIDENCE = _names("confidence conf max_prob top_prob prediction_score")
# These count only where no other usual name does.
TRUE_TAGS = _names("ner_tags tags gold_tags true_tags")
PREDICTED_TAGS = _names("pred_tags predicted_tags")
VERDICTS = WORDS.keys() - {"0", "1", "yes", "no"}
FEW_ROWS = 20
USUAL = TRUTH | PERHAPS_TRUTH | PREDICTION | SCORE | CONFIDENCE | {"correct"}


@dataclass(frozen=True)
class Scope:
    """The columns of one table, under the names that the user knows."""

    name: str | None
    columns: Sequence[str]
    sample: Callable[[str], list[Value]]
    prefix: str = ""
    """What the source puts before these names, where tables were joined."""

    def named(self, names: frozenset[str], taken: Sequence[str] = ()) -> list[str]:
        return [
            c
            for c in self.columns
            if squeezed(re.sub(r" \(#\d+\)$", "", c).lstrip(".")) in names and c not in taken
        ]

    def labels(self, column: str) -> set[str]:
        return labels_among(self.sample(column))

    def holds_fractions(self, column: str) -> bool:
        sample = self.sample(column)
        # This settles it quickly for each of thousands of columns of probabilities.
        if len(first := labels_among(sample[:FEW_ROWS])) == FEW_ROWS and all(map(is_fraction, first)):
            return True
        labels = labels_among(sample) or {
            x for v in sample if not isinstance(v, str | None) for x in members(v)
        }
        return 2 * sum(map(is_fraction, labels)) > len(labels - {"0", "1"})

    def rest(self, taken: Sequence[str]) -> list[str]:
        """The columns that could still be labels: not taken, and no unnamed index beside others."""
        left = [column for column in self.columns if column not in taken]
        return [c for c in left if not re.fullmatch(r"#1|Unnamed: 0", c)] or left

    def refusal(self, role: str, options: str, candidates: Sequence[str]) -> InputError:
        if len(candidates) > 1:
            return InputError(f"{quotes(candidates)} could each be {role}. Choose with {options}.", self.name)
        return InputError(
            f"No column has a usual name for {role}. The columns are {quotes(self.columns, 20)}. Name one"
            f" with {options}.",
            self.name,
        )


def labels_among(values: Sequence[Value]) -> set[str]:
    found = (tidy(value) for value in values if isinstance(value, str))
    return {label for label in found if label and label.casefold() not in MISSING_NUMBERS}


def usual_truth(scope: Scope, taken: Sequence[str], *, alone: bool) -> list[str]:
    """The columns that could be the truth. `alone` says that the table holds nothing else."""
    # "correct" is the true class in some logs, and says right or wrong in others.
    correct = [c for c in scope.named(frozenset({"correct"}), taken) if not _is_flag(scope.labels(c))]
    found = scope.named(TRUTH, taken) or scope.named(PERHAPS_TRUTH, taken) or correct
    if not found and scope.named(PREDICTED_TAGS):
        found = scope.named(TRUE_TAGS, taken)
    return found or (scope.rest(taken) if alone and len(scope.rest(taken)) == 1 else [])


def _is_flag(labels: set[str]) -> bool:
    return set(map(loosely, labels)) <= {"0", "1", "yes", "no"}


def usual_outputs(
    scope: Scope, taken: Sequence[str], truth: list[Value], *, alone: bool
) -> tuple[list[str], list[str]]:
    """The predicted column and the score columns, either of which may be none."""
    classes = labels_among(truth)
    predicted = scope.named(PREDICTION, taken) or scope.named(PERHAPS_TRUTH - {"y", "outcome"}, taken)
    scores = scope.named(SCORE, taken) or scope.named(CONFIDENCE, taken)
    if alone and not predicted and not scores and len(scope.rest(taken)) == 1:
        predicted = scope.rest(taken)
    if not any(map(is_fraction, classes)):
        fractions = [column for column in predicted if scope.holds_fractions(column)]
        predicted, scores = [c for c in predicted if c not in fractions], fractions + scores
    affixed = [c for c in scope.columns if c not in (*taken, *predicted) and without_affix(c)]
    affixed = [column for column in affixed if classes and scope.holds_fractions(column)]
    if len(predicted) <= 1 and len(affixed) > 1 and classes_named(affixed, classes):
        return predicted, affixed
    if len(predicted) == 1:
        beside = len(scores) == 1 and belongs_to(scope, scores[0], predicted[0], classes)
        return predicted, scores if beside else []
    if not predicted and not scores and len(tags := scope.named(PREDICTED_TAGS, taken)) == 1:
        return tags, []
    if predicted or len(scores) != 1:
        mend = f"{Options.predicted} or {Options.score}"
        if not predicted and not scores and classes and {each.casefold() for each in classes} <= VERDICTS:
            mend += f". If the truth says whether each answer was right, give it as {Options.correct} instead"
        raise scope.refusal("the prediction", mend, predicted or scores)
    return [], scores


def usual_answers(scope: Scope) -> tuple[list[str], list[str]]:
    """The same for a table that need not hold the truth."""
    empty = [column for column in scope.named(PERHAPS_TRUTH) if not scope.labels(column)]
    taken = scope.named(TRUTH) + empty
    predicted = scope.named(PREDICTION) or scope.named(PERHAPS_TRUTH - {"y", "outcome"}, taken)
    labels = [column for column in predicted if not scope.holds_fractions(column)]
    classes: list[Value] = scope.sample(labels[0]) if labels else [*map(without_affix, scope.columns)]
    predicted, scores = usual_outputs(scope, taken, classes, alone=True)
    if scores or len(beside := scope.named(SCORE) or scope.named(CONFIDENCE)) != 1:
        return predicted, scores
    # Two classes under a name such as "label" that do not follow the score are the truth.
    is_truth = not scope.named(PREDICTION) and len(labels_among(classes)) <= 2
    return [] if is_truth else predicted, beside


def belongs_to(scope: Scope, score: str, predicted: str, classes: set[str]) -> bool:
    """Whether a score beside predicted labels is clearly their confidence, or the positive class's score."""
    try:
        values = [float(str(value).replace(",", ".")) for value in scope.sample(score)]
    except ValueError:
        return False
    if any(value != value for value in values):
        return False
    if len(classes) > 2:
        return squeezed(score) in CONFIDENCE and all(0 <= value <= 1 for value in values)
    answers = [loosely(tidy(str(value)) or "") for value in scope.sample(predicted)]
    if is_top_confidence(np.array(values), np.array(answers) == answers[0]) and len(set(answers)) == 2:
        return True
    pair = [loosely(label) for label in pair_of(classes) or ()]
    if not pair or set(answers) != set(pair):
        return False
    low, high = (
        [value for value, answer in zip(values, answers, strict=True) if answer == side] for side in pair
    )
    # A top confidence never falls below a half, and may by chance sort the answers too.
    return (max(low) < min(high) or max(low) == min(high) == 0.5) and min(low) < 0.5
