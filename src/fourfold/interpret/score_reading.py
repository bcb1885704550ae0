"""Deciding what a score is: whose, on which scale, and where it is cut."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fourfold.base.arrays import Flags, Floats, Ints
from fourfold.base.errors import InputError
from fourfold.base.logistic import sigmoid, softmax
from fourfold.base.mentions import mention
from fourfold.base.notes import Note
from fourfold.base.spelling import are_digits, find_label, in_order, is_number
from fourfold.base.text import plural, quote, quotes
from fourfold.base.threads import extremes
from fourfold.interpret.classes import Classes, pair_of
from fourfold.interpret.column_classes import as_mapped, class_named, classes_named, renamed_columns
from fourfold.interpret.elements import FEWEST_FOR_DOUBT
from fourfold.interpret.ignoring import PADDING, UNKNOWN, VOID
from fourfold.interpret.predictions import DEFAULT_THRESHOLD, Scored
from fourfold.options import Options
from fourfold.sources.source import SAMPLE_ROWS
from fourfold.tally.cells import Coded
from fourfold.tally.elements import MASKS

BEFORE_MAP = "labels before the map"
OUT_OF_RANGE = "the scores are not all between 0 and 1"
NO_SUM_OF_ONE = "a row's class scores do not add up to 1"


class UnmatchedScores(InputError):
    """Score columns that are not those of the classes. They may be those of several models."""


def on_scale(values: Floats, options: Options, *, one_class_a_row: bool) -> Scored:
    """Apply `logits` or `lower_is_positive`, and find out whether the result is a probability."""
    competing = values.ndim == 2 and one_class_a_row
    scored = Scored(values, "classes" if values.ndim == 2 else "positive")
    is_pair = competing and values.shape[1] == 2
    if options.logits:
        return (
            replace(scored, values=softmax(values), logit=_margins(values) if is_pair else None)
            if competing
            else replace(scored, values=sigmoid(values), logit=values)
        )
    low, high = extremes(values.reshape(-1))
    reason = OUT_OF_RANGE if low < 0 or high > 1 else None
    if is_pair and reason and not _has_one_sum(values):
        # Adding a number to both of a row's logits changes nothing, so each row is centred on 0.
        scored = replace(scored, values=(values := _margins(values) / 2), is_centred=True)
    if options.lower_is_positive:
        return replace(
            scored, values=-values, sign=-1, not_probabilities=reason or "a lower score means positive"
        )
    if competing and not reason and not adds_up_to_one(values):
        reason = NO_SUM_OF_ONE
    return replace(scored, not_probabilities=reason)


def _has_one_sum(pair: Floats) -> bool:
    """As percentages or votes have, and a margin beside its negative."""
    with np.errstate(invalid="ignore"):
        sums = pair[:, 0] + pair[:, 1]
        return bool(np.ptp(sums) <= 0.011 * abs(sums[0]))


def _margins(pair: Floats) -> Floats:
    with np.errstate(invalid="ignore"):
        return np.where(pair == pair[:, ::-1], 0.0, pair - pair[:, ::-1])


def adds_up_to_one(values: Floats) -> bool:
    return values.ndim == 2 and not are_far_from_one(values @ np.ones(values.shape[1]), values.shape[1]).any()


def are_far_from_one(sums: Any, width: int) -> Any:
    # Probabilities that were saved with two decimals must still pass.
    return abs(sums - 1) > min(0.1, 0.006 * width)


def is_top_confidence(scores: Floats, of_one_class: Flags) -> bool:
    """Whether scores are never below a half, and no threshold on them gives these two groups of answers."""
    one, other = scores[of_one_class], scores[~of_one_class]
    if not len(one) or not len(other) or scores.min() < 0.5 or scores.max() > 1:
        return False
    return bool(one.max() >= other.min() and other.max() >= one.min())


def may_be_confidence(scores: Floats, classes: int, flagged: Flags | None) -> bool:
    """Whether nearly all scores reach a winning class's least share, also as percentages or logarithms."""
    least = 1 / classes
    if not (scores[:SAMPLE_ROWS] >= least).any() and scores[:SAMPLE_ROWS].max() > 0:
        return False
    low, high = extremes(scores)
    is_share = low >= 0 and high <= 1
    if flagged is None:
        return is_share and low >= 0.5 and len(scores) >= FEWEST_FOR_DOUBT
    if flagged.all() or high > 100:
        return False
    if not flagged.any() or scores[~flagged].max() < scores[flagged].min():
        # A threshold gives these answers, which among many rows is no chance.
        return is_share and low >= 0.5 and (len(scores) < FEWEST_FOR_DOUBT or not flagged.any())
    shares = scores if is_share else np.exp(scores) if high <= 0 else scores / 100
    return bool(np.mean(shares >= least) >= 0.95 and np.mean(shares[~flagged] >= 0.5) >= 0.25)


def threshold_for(
    scored: Scored, classes: Classes, stated: float | None, *, has_labels: bool
) -> float | None:
    cuttable = classes.task == "multilabel" or (classes.task == "binary" and classes.positive is not None)
    if stated is not None and (not cuttable or scored.of == "prediction"):
        raise InputError(
            f"{Options.threshold} cuts the score of one class. Give a single {Options.score}, and its class"
            f" as {Options.positive}."
        )
    if stated is not None or has_labels or not cuttable:
        return stated
    if scored.of == "classes" and classes.task == "binary" and scored.not_probabilities:
        return None
    return None if scored.not_probabilities == OUT_OF_RANGE else DEFAULT_THRESHOLD


def positive_for_scores(
    names: Sequence[str], actual: Collection[str], options: Options
) -> tuple[str | None, list[Note]]:
    """The positive class, where it is given or single score columns are all named after one."""
    candidates = set(pair_of(actual) or actual)
    named = {class_named(renamed_columns([name], options)[0], candidates) for name in names}
    if len(named) != 1 or (label := named.pop()) is None or options.lower_is_positive:
        return options.positive, []
    if options.positive is None:
        message = (
            f"Column {quote(names[0])} is named after class {quote(label)}, so that is the positive class."
        )
        usual = pair_of(actual)
        return label, [] if usual and usual[1] == label else [Note("positive-from-column", message)]
    if find_label(options.positive, candidates) not in (label, None):
        raise InputError(
            f"Column {quote(names[0])} is named after class {quote(label)}, but {Options.positive} is"
            f" {quote(options.positive)}. Use that class's own score, add {Options.lower_is_positive}, or"
            " rename the column."
        )
    return options.positive, []


def unknown_positive(actual: Collection[str]) -> InputError:
    many = f" For every class at once, give one {Options.score} for each." if len(actual) > 2 else ""
    return InputError(
        f"Which class does a high score stand for? The labels are {quotes(in_order(actual))}: "
        f"name it with {Options.positive}.{many}"
    )


def classes_of_columns(
    names: Sequence[str],
    width: int,
    actual: Collection[str],
    declared: Sequence[str] | None,
    options: Options,
    facts: Mapping[str, Any],
) -> tuple[list[str], list[Note]]:
    """The class of each score column: by its name, else by the order of `labels`, else in sorted order."""
    if len(names) == width and (named := classes_named(renamed_columns(names, options), actual)):
        return named, []
    if declared and len(declared) == width and set(actual) <= set(declared):
        return list(declared), []
    # A mean IoU often leaves out the background, whose column is there all the same.
    are_some = facts.get(MASKS) and len(declared or ()) < width
    every = {*actual, *(declared or ())}
    if are_some and declared and every == set(declared) == set(map(str, range(1, width))):
        every.add("0")
    if (
        (are_some or not declared)
        and len(names) < 2
        and (found := _unnamed_columns(width, every, options, facts))
    ):
        return found
    columns = (
        f"The score columns {quotes(names)}" if len(names) > 1 else f"The {plural(width, 'score column')}"
    )
    raise UnmatchedScores(
        f"{columns} cannot be matched to the classes {quotes(in_order(actual))}."
        f" {_how_to_match(width, actual, declared, options)}"
    )


def _how_to_match(
    width: int, actual: Collection[str], declared: Sequence[str] | None, options: Options
) -> str:
    # The columns may be numbered from 0 or from 1.
    mapped = {as_mapped(str(column), options) for column in range(width + 1)}
    if width > len(actual) and (len(mapped) <= width or len(set(options.map.values())) < len(options.map)):
        return (
            f"{Options.map} makes one class of several, and their scores are not added up. Give one column"
            " for each class that is left, or the best classes in place of the scores, as in"
            f" {mention('predicted=score.argmax(1)', '--predicted COLUMN', 'predicted')}."
        )
    if declared and len(declared) != width:
        return unlike_lengths(len(declared), width, actual)
    marks = [label for label in (VOID, UNKNOWN) if label in actual and len(actual) > 2]
    void = f" If {marks[0]} marks what has no label, give {Options.ignore(int(marks[0]))}." if marks else ""
    return (
        f"If they are models, use {mention('compare(...)', '--compare', 'compare')}. Else give the class of"
        f" every column, in order, with {_listed(width, actual)}.{void}"
    )


def unlike_lengths(labels: int, width: int, actual: Collection[str]) -> str:
    return (
        f"{Options.labels} lists {plural(labels, 'class', 'classes')} for {plural(width, 'score column')}."
        f" Give the class of every column, in order, with {_listed(width, actual)}."
    )


def _listed(width: int, actual: Collection[str]) -> str:
    """The option, with its value if the classes can be the columns' numbers."""
    numbered = list(map(str, range(width)))
    if not set(actual) <= set(numbered):
        return str(Options.labels)
    typed = ",".join(numbered if width <= 10 else ["0", "1", "...", numbered[-1]])
    return mention(f"labels=range({width})", f"--labels {typed}", "labels")


def _unnamed_columns(
    width: int, actual: Collection[str], options: Options, facts: Mapping[str, Any]
) -> tuple[list[str], list[Note]] | None:
    """A model sorts its own labels, which are those before any map."""
    own = options.map_predicted or options.map
    are_codes = all(map(is_number, own)) and set(actual) <= {as_mapped(code, options) for code in own}
    if are_codes and len(own) == width:
        classes, notes = [as_mapped(code, options) for code in in_order(own)], list[Note]()
    else:
        before = facts.get(BEFORE_MAP, {})
        labels = {before.get(label, label) for label in actual}
        numbered = [str(column) for column in range(width)]
        # An ignored class may have a column, but the marks of padding have none.
        scored_too = labels.union(set(options.ignore or ()).difference({PADDING, VOID}.difference(numbered)))
        # Without a 0, the classes may as well be numbered from 1.
        may_be_numbered = "0" in scored_too and labels <= set(numbered)
        from_one = [str(column + 1) for column in range(width)]
        # An ignored 0 has no column where the last one is needed for the class of its number.
        if "0" in scored_too - labels and from_one[-1] in labels and labels < set(from_one):
            scored_too = set(from_one)
        is_guessed = len(scored_too) == width != len(labels) and all(map(is_number, scored_too))
        labels = scored_too if len(scored_too) == width else labels
        found: Collection[str] = (pair_of(labels) if width == 2 else None) or labels
        if len(found) != width and not may_be_numbered:
            return None
        classes, notes = _in_sorted_order(found if len(found) == width else numbered, facts)
        if is_guessed and labels != set(numbered):
            extra = "a class that never occurs" if labels == set(from_one) else "an ignored label"
            other = f" They may also be 0 to {width - 1}." * may_be_numbered
            message = (
                f"The score columns were taken to be {quotes(classes)}, with one for {extra}.{other} Say"
                f" which they are with {Options.labels}."
            )
            notes = [Note("may-start-at-one" if labels == set(from_one) else "score-order-doubtful", message)]
        classes = [options.map.get(label, label) for label in classes]
        if before and classes != in_order(classes):
            message = (
                f"The score columns were taken to be in the order of the labels before {Options.map}:"
                f" {quotes(classes)}. Confirm or change that with {Options.labels}."
            )
            notes = [Note("score-order-doubtful", message)]
    return (classes, notes) if len(set(classes)) == width else None


def doubt_of_first_column(
    columns: Sequence[str], best: Callable[[], Ints], actual: Coded, n: Ints
) -> list[Note]:
    """A 0 that is left out may have no column. Until the last class occurs, only the answers show that."""
    places = {str(place): place for place in range(len(columns))}
    if "0" in actual.values or list(columns) != list(places):
        return []
    chosen, truth = best(), actual.recoded([places.get(str(value), -1) for value in actual.values])
    if n[chosen + 1 == truth].sum() <= n[chosen == truth].sum():
        return []
    message = (
        f"The score columns were taken to be the classes 0 to {len(columns) - 1}, but 1 to {len(columns)} fit"
        f" the truth better. Give the class of every column, in order, with {Options.labels}."
    )
    return [Note("may-start-at-one", message)]


def doubt_of_text_order(columns: Sequence[str], best: Callable[[], Ints], actual: Coded) -> list[Note]:
    """Numbers that were made text after training sort otherwise than the model's classes did."""
    if not are_digits(columns) or (as_numbers := in_order(columns)) == list(columns):
        return []
    chosen, truth = best(), np.array(actual.values)[actual.codes]
    known = actual.holds([value is not None for value in actual.values])
    fits = [np.mean((np.array(order)[chosen] == truth)[known]) for order in (columns, as_numbers)]
    message = (
        f"The labels are text, so the score columns were taken to be {quotes(columns)}, but they fit"
        f" {quotes(as_numbers)} far better. Say which with {Options.labels}."
    )
    return [Note("score-order-doubtful", message)] if fits[1] > fits[0] + 0.2 else []


def _in_sorted_order(classes: Collection[str], facts: Mapping[str, Any]) -> tuple[list[str], list[Note]]:
    """As the labels' own type sorts, and so as scikit-learn orders its columns: "10" comes before "2"."""
    as_text, as_numbers = sorted(classes), in_order(classes)
    is_text = facts.get("type") == "text" or not all(map(is_number, classes))
    found = as_text if is_text else as_numbers
    by_category = [label for label in facts.get("order") or () if label in classes]
    other = (
        by_category if len(by_category) == len(found) else found if is_text or facts.get("type") else as_text
    )
    message = f"The score columns were taken to be in sorted order: {quotes(found)}."
    if other != found:
        reason = "as the categories are ordered" if other is by_category else "as text sorts"
        message += f" They may also be {reason}: {quotes(other)}. Say which with {Options.labels}."
        return found, [Note("score-order-doubtful", message)]
    is_usual = found == list(map(str, range(len(found)))) or pair_of(found)
    return found, [] if is_usual else [Note("score-order", f"{message} {Options.labels} sets another.")]
