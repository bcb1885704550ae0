"""Columns that say again what the truth and the prediction say, and would only find the errors themselves."""

from collections.abc import Sequence

import numpy as np

from fourfold.base.arrays import Flags, Floats, Ints, divide, sum_by
from fourfold.base.spelling import loosely, spell
from fourfold.interpret.predictions import Predictions
from fourfold.results.diagnosis.badness import Badness, evidence
from fourfold.results.diagnosis.facets import FEWEST_ROWS, MOST_LABELS, Facet
from fourfold.results.diagnosis.readings import Values
from fourfold.tally.cells import Coded
from fourfold.tally.counting import number_groups

# So many rows are enough to tell.
MOST_ROWS = 5000
NEARLY = 0.97
# Two models of one task mostly agree this well, as a kappa or a correlation, and few true features do.
ALIKE = 0.6
# A column tells a label if it leaves this share of the mistakes of always guessing the commonest.
UNTOLD = 0.1
# The log likelihood ratio, beyond a condition's cost, that noise reaches about once in a hundred columns.
CLEAR = 3


class Restating:
    def __init__(self, models: Sequence[Predictions], badness: Badness) -> None:
        size, self.badness = len(models[0].mass.n), badness
        whole, is_read = [models[0].actual, *(model.predicted for model in models)], badness.mass.weight > 0
        # Recall reads only positives, so a column that tells the truth gives nothing away.
        self._varying = [each for each in whole if isinstance(each, np.ndarray) and np.ptp(each[is_read])]
        if isinstance(whole[0], np.ndarray) and not np.ptp(whole[0]):
            # With one truth, as for right-or-wrong flags, to tell the prediction is to find the errors.
            self._varying = []
        self._rows = np.arange(0, size, size // MOST_ROWS + 1)
        models = [model[self._rows] for model in models]
        labels = [models[0].actual, *(model.predicted for model in models)]
        self._labels = [each for each in labels if isinstance(each, np.ndarray)]
        self._labels += [m.sample.decisions.right.view(np.int8) for m in models if m.sample.decisions]
        self._outcome = number_groups(self._labels)[0] if self._labels else np.zeros(len(self._rows), np.int8)
        self._classes = {loosely(label): place for place, label in enumerate(models[0].classes.labels)}
        self._sides = self._labels[: len(models) + 1] if models[0].classes.task == "binary" else []
        self._answers = [each for each in labels[1:] if isinstance(each, np.ndarray)]
        scores = [m.scored.values for m in models if m.scored]
        self._scores = [each if each.ndim == 1 else each.max(1) for each in scores]

    def __call__(self, facet: Facet, values: Values) -> bool:
        if self._is_determined(facet.codes[self._rows]):
            return True
        if isinstance(values, Coded) or len(facet.edges) <= 2:
            return False
        own = values[self._rows]
        known = np.isfinite(own)
        if known.mean() < NEARLY:
            return False
        return any(_divides(own[known], side[known] == 1) for side in self._sides) or any(
            self._follows(own, score, known) for score in self._scores
        )

    def told_by(self, facet: Facet) -> Ints | None:
        """The truth or the prediction, if a row's bin nearly tells it, as a kind of fraud tells fraud."""
        codes = facet.codes[self._rows]
        for labels in self._varying:
            own = labels[self._rows].astype(np.intp)
            if (classes := int(own.max()) + 1) > MOST_LABELS:
                continue
            table = np.bincount(own * facet.size + codes, minlength=classes * facet.size).reshape(classes, -1)
            # A bin of one row tells nothing.
            untold = len(own) - table.max(0).sum() + (table.sum(0) == 1).sum()
            guessed = len(own) - table.sum(1).max()
            if guessed >= FEWEST_ROWS and untold <= UNTOLD * guessed:
                return labels
        return None

    def says_more(self, facet: Facet, labels: Ints) -> bool:
        """Whether some of its values are worse than others among the rows of one label."""
        (bins, costs), addends = facet.choices, self.badness.addends()
        for label in np.unique(labels):
            (rows,) = ((labels == label) & (self.badness.mass.weight > 0)).nonzero()
            if not len(rows):
                continue
            sums = addends.of_rows(rows).by(facet.codes[rows], facet.size)
            found = evidence(sums @ bins.T, sums.sum(1), None) / self.badness.dispersion(labels == label)
            if np.ptp(self.badness.values[rows]) and (found - costs > CLEAR).any():
                return True
        return False

    def is_another_model(self, values: Values) -> bool:
        """Whether it holds classes or probabilities that go with this model's, and so mirror its errors."""
        own = values[self._rows]
        if isinstance(own, Coded):
            return self._agrees([str(label) for label in own.values], own.codes)
        distinct, codes = np.unique(own, return_inverse=True)
        if (distinct == np.floor(distinct)).all():
            return self._agrees([str(spell(each)) for each in distinct.tolist()], codes)
        known = ~np.isnan(own)
        if known.sum() < FEWEST_ROWS or not ((own[known] >= 0) & (own[known] <= 1)).all():
            return False
        with np.errstate(invalid="ignore", divide="ignore"):
            outputs = self._scores or self._sides[1:]
            return any(abs(np.corrcoef(own[known], each[known])[0, 1]) >= ALIKE for each in outputs)

    def _agrees(self, labels: Sequence[str], codes: Ints) -> bool:
        size = max(self._classes.values()) + 1
        own = np.array([self._classes.get(loosely(label), size) for label in labels])[codes]
        for answers in self._answers if (own < size).mean() >= ALIKE else ():
            by_chance = np.bincount(own, minlength=answers.max() + 1)[answers].mean() / len(own)
            if divide((own == answers).mean() - by_chance, 1 - by_chance) >= ALIKE:
                return True
        return False

    def _is_determined(self, codes: Ints) -> bool:
        """Whether the truth and the answers tell a row's bin. Each outcome's first row tells nothing."""
        cells, (outcome, _) = number_groups([self._outcome, codes])
        commonest = np.zeros(outcome.max() + 1, np.int64)
        np.maximum.at(commonest, outcome, np.bincount(cells))
        outcomes = np.count_nonzero(commonest)
        unexplained, without_them = len(codes) - commonest.sum(), len(codes) - np.bincount(codes).max()
        return bool(
            without_them >= max(FEWEST_ROWS, 2 * outcomes) and unexplained <= (1 - NEARLY) * without_them
        )

    def _follows(self, values: Floats, score: Floats, known: Flags) -> bool:
        """Whether it only rises or only falls with the score in each outcome, as a logit or a loss does."""
        outcome, values, score = self._outcome[known], values[known], score[known]
        order = np.lexsort((score, outcome))
        steps = np.sign(np.diff(values[order])) * (np.diff(outcome[order]) == 0)
        size = int(outcome.max()) + 1
        moves, net = (sum_by(outcome[order][1:], each, size) for each in (np.abs(steps), steps))
        return bool(moves.sum() >= 2 * FEWEST_ROWS and np.abs(net).sum() >= NEARLY * moves.sum())


def _divides(values: Floats, side: Flags) -> bool:
    """Whether one cut puts the two sides apart, as it does for the score that labels were made from."""
    one, other = values[side], values[~side]
    if min(len(one), len(other)) < FEWEST_ROWS:
        return False
    low, high = (one, other) if one.mean() < other.mean() else (other, one)
    # Rounding may leave a few rows of both sides at the cut.
    return bool(low.max() <= high.min() and np.mean(high == low.max()) + np.mean(low == high.min()) < 0.1)
