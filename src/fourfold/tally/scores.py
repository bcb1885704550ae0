"""Cleaned cells that carry scores, and the sorted tables that ranking metrics and curves read."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from fourfold.base.arrays import Array, Flags, Floats, Ints, divide, is_ones, ones, run_starts, sum_by
from fourfold.base.threads import by_rows, map_blocks, transposed
from fourfold.tally.decisions import Counts
from fourfold.tally.mass import Mass
from fourfold.tally.sorting import count_scores

# Coarse steps cut the scores at this many positives, closest together at the two ends.
MOST_CUTS = 48
# Smaller tables of class scores are ranked sooner than they are condensed.
FEWEST_COLUMNS_TO_CONDENSE, FEWEST_SCORES_TO_CONDENSE = 20, 1_000_000


@dataclass(frozen=True, eq=False)
class Ranking:
    """Steps down the scores, on the last axis. Steps that hold no positive may be left out."""

    found: Array
    """The positives at each step."""
    tp: Array
    """The positives at or above each step."""
    fp: Array
    """The negatives at or above each step."""
    fp_before: Array
    """The negatives strictly above each step."""
    positives: Array
    negatives: Array

    @classmethod
    def of_steps(cls, positives: Array, negatives: Array) -> "Ranking":
        """From the mass of each class at each distinct score, highest first."""
        tp, fp = np.cumsum(positives, axis=-1), np.cumsum(negatives, axis=-1)
        return cls(positives, tp, fp, fp - negatives, tp[..., -1], fp[..., -1])


class Run(NamedTuple):
    """One class's distinct scores, ascending, and the mass at each."""

    score: Floats
    weight: Array

    def at_or_above(self, places: Ints) -> Array:
        """The mass from each of these places in the run to its end."""
        if is_ones(self.weight):
            return len(self.score) - places
        return np.append(np.cumsum(self.weight[::-1])[::-1], 0)[places]


@dataclass(frozen=True, eq=False)
class ScoreTable:
    """Every distinct score, highest first, with the mass of each class at it."""

    score: Floats
    positives: Array
    negatives: Array

    @cached_property
    def counts(self) -> Counts:
        """The confusion table when each score in turn is the threshold."""
        # Summing from each end keeps an empty cell exactly 0 under fractional weights.
        fn, tn = (np.append(np.cumsum(mass[:0:-1])[::-1], 0) for mass in (self.positives, self.negatives))
        return Counts(np.cumsum(self.positives), np.cumsum(self.negatives), fn, tn)

    def counts_at(self, thresholds: Floats) -> Counts:
        """The confusion table where rows with `score >= threshold` are positive."""
        passed = len(self.score) - np.searchsorted(self.score[::-1], thresholds)
        last = self.counts[np.maximum(passed - 1, 0)]
        none = (0, 0, self.counts.tp[-1], self.counts.fp[-1])
        return Counts(
            *(np.where(passed > 0, part, empty) for part, empty in zip(last.parts, none, strict=True))
        )


@dataclass(frozen=True, eq=False)
class Scores:
    """One score for each cell, higher meaning positive, and whether the cell is positive."""

    positive: Flags
    score: Floats
    mass: Mass
    not_probabilities: str | None = None
    """Why the scores are no probabilities, if they are not."""
    logit: Floats | None = None
    """The scores as given, where they were logits. Far out, distinct logits share one probability."""
    exact_losses: Mapping[str, Floats] = field(default_factory=dict)
    """By metric, each cell's mean loss, where binning has rounded the scores."""
    known: Flags | None = None
    """The cells whose truth is known, unless all. The others have no mass."""
    condensed: "Condensed | None" = field(default=None, init=False)
    """Fewer cells that rank alike. A copy under other weights does not inherit them."""

    def where_known(self, values: Array) -> Array:
        """A weight or an influence for each cell, made 0 where the cell is left out."""
        return values if self.known is None else values * self.known

    @property
    def rank(self) -> Floats:
        """What ranking metrics order the cells by."""
        return self.score if self.logit is None else self.logit

    def of_cells(self, index: Ints, mass: Mass) -> "Scores":
        logit = None if self.logit is None else self.logit[index]
        losses = {name: values[index] for name, values in self.exact_losses.items()}
        known = None if self.known is None else self.known[index]
        cells = self.positive[index], self.score[index], mass.only(known)
        return Scores(*cells, self.not_probabilities, logit, losses, known)

    def weighted(self, weight: Floats) -> "Scores":
        """The same cells under other weights."""
        return replace(self, mass=Mass(self.mass.n, weight))

    @cached_property
    def runs(self) -> tuple[Run, Run]:
        """The negatives' and the positives' ranks."""
        return self._runs(self.rank)

    @cached_property
    def ranking(self) -> Ranking:
        """A step for each distinct positive score. This never merges the two classes' sorted scores."""
        if self.condensed:
            return self.condensed.scores.ranking
        negatives, positives = self.runs
        first, past = places_among(negatives.score, positives.score)
        fp = negatives.at_or_above(first)[::-1]
        fp_before = fp if past is first else negatives.at_or_above(past)[::-1]
        found = positives.weight[::-1]
        tp = np.arange(1, len(found) + 1) if is_ones(found) else np.cumsum(found)
        return Ranking(found, tp, fp, fp_before, tp[-1:].sum(), negatives.at_or_above(np.zeros(1, int))[0])

    @cached_property
    def steps(self) -> Ints:
        """Each cell's place among the distinct ranks, highest first."""
        return np.asarray(np.unique(-self.rank, return_inverse=True)[1])

    @cached_property
    def coarse_steps(self) -> tuple[Ints, int]:
        """Each cell's place in a table of two classes by a few steps, highest first; and how many steps."""
        cuts, rank = self.runs[1].score, self.rank
        if len(cuts) > MOST_CUTS:
            r = self.ranking
            wanted = np.sin(np.linspace(0, np.pi / 2, MOST_CUTS)) ** 2 * r.tp[-1]
            cuts = cuts[::-1][np.searchsorted(r.tp[:-1], wanted)][::-1]
            cuts = cuts[run_starts(cuts)]
        # A score that is cut at is a step of its own, so a table with few positives loses nothing.
        steps, slots = 2 * len(cuts) + 1, np.empty(len(rank), np.int16)
        padded = np.append(cuts, np.nan)

        def place(rows: slice) -> None:
            below = np.searchsorted(cuts, rank[rows])
            step = steps - 1 - 2 * below - (padded[below] == rank[rows])
            slots[rows] = step + steps * ~self.positive[rows]

        map_blocks(place, len(rank))
        return slots, steps

    def ranking_under(self, weight: Array) -> Ranking:
        size = int(self.steps.max()) + 1
        positives, negatives = (
            sum_by(self.steps, weight * side, size) for side in (self.positive, ~self.positive)
        )
        return Ranking.of_steps(positives, negatives)

    @cached_property
    def table(self) -> ScoreTable:
        negatives, positives = self.runs if self.logit is None else self._runs(self.score)
        score = np.concatenate([negatives.score, positives.score])
        # A stable sort merges two sorted runs in linear time.
        order = np.argsort(score, kind="stable")[::-1]
        score, is_positive = score[order], order >= len(negatives.score)
        plain = is_ones(negatives.weight) and is_ones(positives.weight)
        weight = ones(len(score)) if plain else np.concatenate([negatives.weight, positives.weight])[order]
        masses = [weight * is_positive, weight * ~is_positive]
        if (score[1:] == score[:-1]).any():
            starts = run_starts(score)
            score, masses = score[starts], [np.add.reduceat(mass, starts) for mass in masses]
        return ScoreTable(score, *masses)

    def _runs(self, score: Floats) -> tuple[Run, Run]:
        positive, weight = self.positive, self.mass.weight
        if weight.dtype.kind == "f" and not weight.all():
            # A row of no weight is no row, and must not offer a threshold.
            kept = weight > 0
            positive, score, weight = positive[kept], score[kept], weight[kept]
        runs = _runs_if_sorted(positive, score, weight)
        if runs is None:
            whole = weight.dtype.kind != "f"
            n, addends = (weight, {}) if whole else (ones(len(score)), {"weight": weight})
            (groups, score), n, sums = count_scores(positive.view(np.uint8), 2, score, n, addends)
            runs = _split(int(np.count_nonzero(groups == 0)), score, sums.get("weight", n))
        return runs


class Condensed(NamedTuple):
    scores: Scores
    """Its first cell stands for all that were merged."""
    cells: Ints
    """Where each of the others came from."""

    @classmethod
    def of(cls, positive: Flags, score: Floats, kept: Ints) -> "Condensed":
        """Sorted by class and then by score, as a tally is, so that it need not be sorted again."""
        own = score[kept]
        order = np.argsort(own)
        order = order[np.argsort(positive[kept[order]], kind="stable")]
        n = np.ones(len(kept) + 1, np.int64)
        n[0] = len(score) - len(kept)
        merged = np.append(False, positive[kept[order]]), np.append(-np.inf, own[order])
        return cls(Scores(*merged, Mass(n, n)), kept[order])


def are_ahead(score: Any, own: Any, earlier: Any) -> Any:
    """Which of a row's classes rank above the one that has the score `own`. For NumPy or PyTorch."""
    return (score > own) | ((score == own) & earlier)


def _split(cut: int, score: Floats, weight: Array) -> tuple[Run, Run]:
    return Run(score[:cut], weight[:cut]), Run(score[cut:], weight[cut:])


def _runs_if_sorted(positive: Flags, score: Floats, weight: Array) -> tuple[Run, Run] | None:
    """A tally without other keys lies sorted by class, then score, and needs no second sort."""
    positives_first = bool(positive[:1].any())
    cut = int(np.count_nonzero(positive))
    cut = cut if positives_first else len(positive) - cut
    if not (positive[:cut].all() if positives_first else positive[cut:].all()):
        return None
    runs = _split(cut, score, weight)
    if not all((run.score[1:] > run.score[:-1]).all() for run in runs):
        return None
    return (runs[1], runs[0]) if positives_first else runs


def places_among(distinct: Floats, ascending: Floats) -> tuple[Ints, Ints]:
    """For each of `ascending`, how many of the sorted `distinct` values are below it, and not above it."""
    first = np.zeros(len(ascending), np.intp)
    if not len(distinct) or not len(ascending):
        return first, first
    tied = np.empty(len(ascending), bool)

    def search(rows: slice) -> None:
        # Searching only the stretch that a block can fall in keeps the search in cache.
        wanted = ascending[rows]
        start, stop = np.searchsorted(distinct, wanted[[0, -1]])
        np.add(np.searchsorted(distinct[start:stop], wanted), start, out=first[rows])
        np.equal(distinct.take(first[rows], mode="clip"), wanted, out=tied[rows])

    map_blocks(search, len(ascending), 1 << 13)
    return first, first + tied if tied.any() else first


@dataclass(frozen=True, eq=False)
class ClassScores:
    """A score for each cell and class. Columns keep the order they were given in, which breaks ties."""

    truth: Flags
    """cells × columns: whether the column's class is an actual class of the cell."""
    score: Floats
    classes: Ints
    """Each column's position among the labels."""
    mass: Mass
    multilabel: bool = False
    not_probabilities: str | None = None
    logit: Floats | None = None
    known: Flags | None = None
    """cells × columns: where the truth is known, unless it is everywhere."""

    @cached_property
    def columns(self) -> list[Scores]:
        """Each class against the rest."""
        truth = transposed(self.truth)
        condensed = self._condensed(truth)
        score = self.score.T if condensed else transposed(self.score)
        logits = [None] * len(score) if self.logit is None else self.logit.T
        knowns = [None] * len(score) if self.known is None else self.known.T
        columns = [
            Scores(positive, column, self.mass.only(known), self.not_probabilities, logit, known=known)
            for positive, column, logit, known in zip(truth, score, logits, knowns, strict=True)
        ]
        for column, fewer in zip(columns, condensed, strict=False):
            vars(column)["condensed"] = fewer
        return columns

    def _condensed(self, truth: Flags) -> list[Condensed]:
        """Each column with the cells below all its positives as one, or none where that would not pay.

        Their order changes no ranking metric, and for one class in a thousand they are nearly all the cells.
        """
        (rows, width), mass = self.score.shape, self.mass
        is_plain = mass.is_plain and is_ones(mass.weight) and self.known is None and self.logit is None
        if not is_plain or width < FEWEST_COLUMNS_TO_CONDENSE or self.score.size < FEWEST_SCORES_TO_CONDENSE:
            return []
        column, cell = np.divmod(np.flatnonzero(truth), rows)
        lowest = np.full(width, np.inf)
        np.minimum.at(lowest, column, self.score[cell, column])
        if lowest.min() == -np.inf or np.mean(self.score[:: rows // 200 + 1] >= lowest) > 1 / 2:
            return []
        above = transposed(by_rows(lambda block: self.score[block] >= lowest, self.score))
        return [
            Condensed.of(positive, score, np.flatnonzero(kept))
            for positive, score, kept in zip(truth, self.score.T, above, strict=True)
        ]

    @cached_property
    def places(self) -> Ints:
        """For each cell, how many classes come before its actual one. Ties go to the earlier column."""

        def count(rows: slice) -> Ints:
            score, actual = self.score[rows], self.truth[rows].argmax(1)[:, None]
            own, earlier = np.take_along_axis(score, actual, 1), np.arange(score.shape[1]) < actual
            return np.asarray(are_ahead(score, own, earlier).sum(1, dtype=np.int32))

        return by_rows(count, self.score)

    def of_cells(self, index: Ints, mass: Mass) -> "ClassScores":
        logit = None if self.logit is None else self.logit[index]
        known = None if self.known is None else self.known[index]
        return replace(
            self, truth=self.truth[index], score=self.score[index], mass=mass, logit=logit, known=known
        )

    def of_class(self, label: int) -> Scores | None:
        (column,) = np.nonzero(self.classes == label)
        return self.columns[column[0]] if len(column) else None

    def balanced(self, weight: Array) -> Floats:
        """`weight`, rescaled so that every actual class has a mass of 1."""
        actual = self.truth.argmax(1)
        sizes = sum_by(actual, weight, self.truth.shape[1])[..., actual]
        return np.where(sizes > 0, divide(weight, sizes), 0)

    @cached_property
    def pooled(self) -> Scores:
        """Every pair of a cell and a class as a cell of its own, in row-major order."""
        cell = np.repeat(np.arange(len(self.score)), self.score.shape[1])
        logit = None if self.logit is None else self.logit.ravel()
        known = None if self.known is None else self.known.ravel()
        mass = self.mass[cell].only(known)
        return Scores(
            self.truth.ravel(), self.score.ravel(), mass, self.not_probabilities, logit, known=known
        )


class Places(NamedTuple):
    """For each cell, how many answers come before its actual class; infinite if that is none of them."""

    place: Floats
    mass: Mass
