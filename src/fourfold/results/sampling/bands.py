"""The population in narrow bands of predicted class and score, which is all that a design needs to know."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fourfold.base.arrays import Floats, Ints
from fourfold.base.errors import InputError
from fourfold.base.logistic import logit, sigmoid
from fourfold.base.spelling import in_order
from fourfold.interpret.answers_only import PREDICTED, AnswerPage, AnswerPages
from fourfold.interpret.missing import missing_error
from fourfold.options import Options
from fourfold.sources.limits import check_class_count
from fourfold.tally.layout import FIRST_SCORE

SCORES_FOR_CUTS = 200_000
# Bands narrow towards both ends, where a few rows may hold most positives or most mistakes.
FARTHEST_LOGIT, CUTS, CUTS_AMONG_MANY_CLASSES = 9, 73, 25


@dataclass(frozen=True, eq=False)
class Banding:
    """The rule that puts a row in a band."""

    classes: list[str]
    """The predicted classes that have bands of their own."""
    has_others: bool
    """Whether further classes share the bands that follow."""
    cuts: Floats
    threshold: float | None
    """Where a score alone is cut into two classes. Lower-is-positive scores have been negated."""
    are_shares: bool
    """Whether all scores lie between 0 and 1."""

    @classmethod
    def of(cls, answers: AnswerPages, most_classes: int) -> "Banding":
        options, step = answers.options, answers.rows // SCORES_FOR_CUTS + 1
        labels, scores, low, high = Counter[str](), [np.empty(0)], np.inf, -np.inf
        for page in answers:
            if page.labels is not None:
                rows = np.bincount(page.labels.codes[page.known], minlength=len(page.labels.values))
                labels += Counter(dict(zip(map(str, page.labels.values), rows.tolist(), strict=True)))
                check_class_count(len(labels), answers.plan.layout.name_of(PREDICTED), at_least=True)
            if page.score is not None:
                thinned = slice(-page.start % step, None, step)
                scores.append(page.score[thinned][page.known[thinned]])
                low = page.score.min(initial=low, where=page.known)
                high = page.score.max(initial=high, where=page.known)
        sign = -1 if options.lower_is_positive else 1
        are_shares = (
            not options.logits and 0 <= min(sign * low, sign * high) <= max(sign * low, sign * high) <= 1
        )
        threshold = None if labels else _threshold(options, are_shares)
        ranks = np.linspace(-1, 1, CUTS if len(labels) <= 2 else CUTS_AMONG_MANY_CLASSES) * FARTHEST_LOGIT
        kept = np.concatenate(scores)
        cuts = np.quantile(kept, sigmoid(ranks), method="higher") if len(kept) else kept
        commonest = sorted(labels, key=lambda label: (-labels[label], label))[:most_classes]
        return cls(
            list(in_order(commonest)),
            len(labels) > most_classes,
            np.unique(cuts if threshold is None else np.append(cuts, sign * threshold)),
            None if threshold is None else sign * threshold,
            are_shares,
        )

    @property
    def groups(self) -> int:
        return len(self.classes) + self.has_others or (1 if self.threshold is None else 2)

    @property
    def size(self) -> int:
        """The number of bands, and also the place of the rows that lack an answer."""
        return self.groups * (len(self.cuts) + 1)

    def places(self, page: AnswerPage) -> Ints:
        group = step = np.zeros(len(page.known), np.int64)
        if page.labels is not None:
            own = {label: place for place, label in enumerate(self.classes)}
            group = np.array([own.get(str(each), len(own)) for each in page.labels.values])[page.labels.codes]
        if page.score is not None:
            step = np.searchsorted(self.cuts, page.score, "right")
            group = group if self.threshold is None else group + (page.score >= self.threshold)
        return np.where(page.known, group * (len(self.cuts) + 1) + step, self.size)


def _threshold(options: Options, are_shares: bool) -> float | None:
    if isinstance(options.threshold, list | dict):
        raise InputError(f"A sample is drawn for one model. Give one {Options.threshold}.")
    if options.logits:
        return float(logit(0.5 if options.threshold is None else options.threshold))
    return 0.5 if options.threshold is None and are_shares else options.threshold


class Bands(NamedTuple):
    """The bands that hold rows, by class and then by score."""

    banding: Banding
    place: Ints
    rows: Ints
    low: Floats
    high: Floats
    """The lowest and the highest score in each."""
    unanswered: int

    @classmethod
    def of(cls, answers: AnswerPages, most_classes: int) -> "Bands":
        banding = Banding.of(answers, most_classes)
        rows, (low, high) = np.zeros(banding.size + 1, np.int64), np.full((2, banding.size + 1), np.inf)
        high *= -1
        for page in answers:
            places = banding.places(page)
            rows += np.bincount(places, minlength=len(rows))
            if page.score is not None:
                np.fmin.at(low, places, page.score)
                np.fmax.at(high, places, page.score)
        if rows[-1] and answers.options.missing == "error":
            raise _unanswered(answers, int(rows[-1]))
        if not len(place := np.flatnonzero(rows[:-1])):
            raise InputError("There are no answers to draw from. Check the data.", answers.source.name)
        return cls(banding, place, rows[place], low[place], high[place], int(rows[-1]))

    @property
    def group(self) -> Ints:
        """The predicted class of each band."""
        return self.place // (len(self.banding.cuts) + 1)

    @property
    def step(self) -> Ints:
        """The place of each band among the scores of all classes."""
        return self.place % (len(self.banding.cuts) + 1)


def _unanswered(answers: AnswerPages, rows: int) -> InputError:
    page = next(page for page in answers if not page.known.all())
    lacks_score = page.score is not None and np.isnan(page.score[page.known.argmin()])
    key, source = FIRST_SCORE if lacks_score else PREDICTED, answers.source
    column, *others = answers.plan.columns[key]
    place = (
        None
        if others
        else source.first_place(column, "missing" if lacks_score else [None, "", *answers.options.na])
    )
    return missing_error(place or source.name, answers.plan.layout.name_of(key), rows, "wrong")
