"""Refusing columns that cannot be labels of the same classes, and noting answers that are no class."""

from collections import Counter
from collections.abc import Collection

from fourfold.base.arrays import Ints
from fourfold.base.errors import InputError
from fourfold.base.notes import Note
from fourfold.base.spelling import are_codes, are_digits, in_order, is_fraction, is_number, is_whole
from fourfold.base.text import listing, plural, quote, quotes
from fourfold.interpret.cleaning import labels_in, rows_by_value
from fourfold.options import Options
from fourfold.tally.cells import Coded

# Fewer distinct values than this are never taken for ids.
FEWEST_IDS = 200
CODINGS = ([0, 1], [-1, 1], [1, 2])


def check_comparable(actual: set[str], predicted: set[str], names: tuple[str, str]) -> None:
    """Refuse scores given as labels, and names against codes."""
    if not actual or not predicted or (are_digits(actual) and are_digits(predicted)):
        return
    actual_name, predicted_name = map(quote, names)
    numeric = [all(map(is_number, labels)) for labels in (actual, predicted)]
    fractions = [sorted(filter(is_fraction, labels)) for labels in (actual, predicted)]
    if fractions[1] and not fractions[0] and (numeric[1] or all(map(is_whole, actual))):
        raise InputError(
            f"Column {predicted_name} holds fractions such as {fractions[1][0]}, so it looks like scores, not"
            f" classes. Pass it with {Options.score}, and {Options.threshold} to cut it elsewhere than at"
            " 0.5."
        )
    if fractions[0] and numeric[0] and predicted <= {"0", "1"}:
        raise InputError(
            f"Column {actual_name} holds fractions such as {fractions[0][0]}, so it looks like scores, not"
            f" actual classes. If the columns are swapped, give it as {Options.score} and the classes as"
            f" {Options.actual}."
        )
    if actual.isdisjoint(predicted) and (any(numeric) and not all(numeric)):
        kinds = ["numbers" if is_numeric else "text" for is_numeric in numeric]
        raise InputError(
            f"The actual column {actual_name} holds {kinds[0]}, such as {quote(min(actual))}, but the"
            f" predicted column {predicted_name} holds {kinds[1]}, such as {quote(min(predicted))}. Use the"
            f" same kind in both, or translate with {Options.map_predicted({'FROM': 'TO'})}."
        )


def check_not_ids(labels: set[str], others: set[str], rows: int, column: str) -> None:
    if len(labels) >= max(FEWEST_IDS, 0.9 * rows) and len(labels & others) < 0.2 * len(labels):
        raise InputError(
            f"Column {quote(column)} holds {len(labels):,} different values in {rows:,} rows, few of which"
            " the other column shares, so it looks like ids or free text. Name another column, or the"
            f" classes with {Options.labels}."
        )


def stray_answer_notes(
    predicted: Coded, n: Ints, classes: Collection[str], *, declared: bool, who: str
) -> list[Note]:
    """Say which predictions are no known class. `who` names the model where there are several."""
    if set(labels_in(predicted.values)).issubset(classes):
        return []
    rows: Counter[str] = Counter()
    for value, count in rows_by_value(predicted, n).items():
        rows.update({label: count for label in labels_in([value]) if label not in classes})
    commonest = sorted(rows, key=lambda label: (-rows[label], label))
    examples = listing((f"{quote(label)} ({rows[label]:,})" for label in commonest), 5)
    answers = plural(rows.total(), "prediction") + who
    if declared:
        message = (
            f"{answers} named no known class and counted as wrong: {examples}."
            f" {Options.map_predicted({'FROM': 'TO'})} repairs an answer."
        )
        return [Note("invalid-predictions", message)]
    message = (
        f"{answers} named a class that is never the actual one: {examples}. That turns"
        f" {plural(len(classes), 'class', 'classes')} into {len(classes) + len(rows):,} and pulls macro"
        f" averages down. If these are junk, list the real classes with {Options.labels}, or repair answers"
        f" with {Options.map_predicted({'FROM': 'TO'})}."
    )
    return [Note("extra-classes", message)]


def undeclared_notes(actual: set[str], declared: Collection[str] | None) -> list[Note]:
    if not declared or actual <= set(declared):
        return []
    if actual.isdisjoint(declared):
        raise InputError(
            f"None of {Options.labels} {quotes(declared)} is an actual class; those are"
            f" {quotes(in_order(actual))}. List them in {Options.labels}."
        )
    left = quotes(in_order(actual.difference(declared)))
    return [
        Note(
            "unlisted-classes",
            f"Actual classes outside {Options.labels} are counted but not averaged: {left}.",
        )
    ]


def scaled_truth_notes(
    actual: set[str], predicted: set[str], declared: Collection[str] | None, *, are_elements: bool
) -> list[Note]:
    """Treated as a picture, a mask is divided by 255 or blended at its edges."""
    if are_digits(actual) or not (fractions := list(filter(is_fraction, actual.difference(declared or ())))):
        return []
    if (
        not (are_elements or predicted)
        or not all(map(is_whole, predicted))
        or not all(map(is_number, actual))
    ):
        return []
    if not are_elements and not all(label.startswith("0.") for label in fractions):
        return []
    message = (
        f"The truth holds fractions such as {min(fractions)}, and each counted as a class. If it is a mask"
        " that was scaled, as by ToTensor, give (mask * 255).round(); if it was resized, resize it to the"
        f" nearest pixel. If the fractions are classes, list them in {Options.labels}."
    )
    return [Note("may-be-scaled", message)]


def coding_notes(actual: set[str], predicted: set[str], who: str) -> list[Note]:
    """Say where predictions seem to be written in another code than the truth, or to be scores."""
    if predicted <= actual:
        return []
    codes = are_codes(actual | predicted)
    ours, theirs = (sorted(map(int, side)) if codes else [] for side in (actual, predicted))
    if codes and len(ours) == 2 and len(predicted - actual) > 2:
        message = (
            f"The truth has two classes, but the predictions{who} have {len(theirs):,}. If they are"
            f" scores, pass them as {Options.score}; if not, list the classes in {Options.labels}."
        )
        return [Note("may-be-scores", message)]
    others = [coding for coding in CODINGS if ours in CODINGS and set(theirs) <= set(coding)]
    others += [theirs for step in (1, -1) if len(ours) > 2 and theirs == [each + step for each in ours]]
    if not others and (not actual.isdisjoint(predicted) or (len(predicted) == 1 and len(actual) > 2)):
        return []
    same_order = dict(zip(others[0], ours, strict=True) if others else [("FROM", "TO")])
    mend = f"{Options.map_predicted(same_order)}"
    if others and others[0] == [-1, 1]:
        mend += f", or where -1 marks an outlier {Options.map_predicted({-1: ours[1], 1: ours[0]})}"
    message = (
        f"The truth has {quotes(in_order(actual), 4)}, but the predictions{who} have"
        f" {quotes(in_order(predicted), 4)}. If these are the same classes, translate with {mend}; if"
        f" not, list the classes in {Options.labels}."
    )
    return [Note("codings-differ", message)]
