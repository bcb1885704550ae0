"""Proportions for many classes or slices at once, each with the number of trials that it is worth.

Weights, clusters and strata change only that number, so one binomial interval or test serves every design.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from fourfold.base.arrays import Array, Flags, Floats, Ints, divide, sum_by
from fourfold.inference.binomial import clopper_pearson, critical, wilson
from fourfold.inference.settings import Intervals, Settings
from fourfold.measures.estimators import Ratio, RowShare, Share
from fourfold.measures.names import Measure
from fourfold.measures.values import class_of, scores_for
from fourfold.tally.counting import number_groups
from fourfold.tally.decisions import NO_MEMBERS, Counts, LabelSets, Members, SingleLabels
from fourfold.tally.mass import Mass, kish
from fourfold.tally.sample import Sample

TP, FP, FN, TN = range(4)
# Any share of rows can be counted as this one, with its hits as TP and the other rows as FN.
HITS = Share(lambda c: Ratio(c.tp, c.tp + c.fn))
# Strata whose rows all agree would seem certain, so this many rows of each kind are imagined in them.
IMAGINED_IN_STRATA = 1.0


@dataclass(frozen=True, eq=False)
class Shares:
    kind: Share
    counts: Counts
    squares: Counts | None = None
    """Σw² in place of Σw, under sampling weights."""
    moments: Floats | None = None
    """Over the clusters, the sums of part², part × whole and whole²."""
    follows: str = "truth"
    """What decides a row's weight."""
    of_strata: "Shares | None" = None
    """The same shares under `Mass.between_strata`."""
    unseen_weight: float = 0.0
    """How heavy a further row may be at least, where the rows that were counted cannot tell."""

    @classmethod
    def under(cls, mass: Mass, counted: Callable[[Mass], "Shares"]) -> "Shares":
        """The shares that `counted` gives for rows and clusters, with the rest of the design added."""
        strata = mass.between_strata
        return replace(counted(mass), follows=mass.follows, of_strata=counted(strata) if strata else None)

    @property
    def value(self) -> Floats:
        return np.clip(divide(*self.kind.ratio(self.counts)), 0, 1)

    def trials(self, level: float = 0.95) -> Floats:
        """How many independent rows of equal weight would pin each share down as well, at this level."""
        share, whole = self.value, np.asarray(self.kind.ratio(self.counts).whole, np.float64)
        independent = whole if self.squares is None else divide(whole, self._row_weight(self.squares))
        if self.moments is None:
            return independent if self.of_strata is None else independent / self._kept_by(self.of_strata)
        # However alike the rows of a cluster are, each cluster is worth a trial.
        fewest = np.minimum(kish(whole, self.moments[2]), independent)
        freedom = np.maximum(fewest - 1, 1e-2)
        scatter = self._of_clusters(share) * (1 + 1 / freedom)
        # A share near 0 or 1 says little about how alike they are, so it leans towards that worst case.
        lean = divide(0.25, independent)
        measured = divide(share * (1 - share) + lean, divide(scatter, whole**2) + divide(lean, fewest))
        widened = np.minimum(measured, independent) * (critical(level) / critical(level, freedom)) ** 2
        return np.maximum(widened, fewest)

    def _row_weight(self, squares: Counts) -> Floats:
        """Σw² / Σw among the hits and among the rest, each counted as it bears on the variance."""
        # One more typical row speaks for a cell that holds few rows or none.
        c, s, share, typical = self.counts, squares, self.value, self.typical
        weight = self.kind.ratio(combine(np.add, c, typical))
        square = self.kind.ratio(combine(lambda part, row: part + row**2, s, typical))
        of_rest = divide(square.whole - square.part, weight.whole - weight.part)
        return (1 - share) * divide(square.part, weight.part) + share * of_rest

    @property
    def typical(self) -> Counts:
        """The weight of a further row of each kind: that of its actual class, or of its predicted one."""
        c, s = self.counts, self.squares or self.counts

        def among(*kinds: int) -> Floats:
            weight, square = (sum(sums.parts[kind] for kind in kinds) for sums in (c, s))
            own = np.where(weight > 0, divide(square, weight), divide(s.total, c.total))
            return np.fmax(own, self.unseen_weight)

        positive, negative = among(TP, FN), among(FP, TN)
        by_truth = Counts(positive, negative, positive, negative)
        if self.follows == "truth" or self.kind is HITS:
            return by_truth
        flagged, cleared = among(TP, FP), among(FN, TN)
        by_prediction = Counts(flagged, flagged, cleared, cleared)
        return combine(np.maximum, by_truth, by_prediction) if self.follows == "either" else by_prediction

    def _of_clusters(self, share: Floats) -> Floats:
        """The scatter of part - share × whole over the clusters."""
        assert self.moments is not None
        parts, products, wholes = self.moments
        return np.asarray(np.maximum(parts - 2 * share * products + share**2 * wholes, 0))

    def _of_rows(self, share: Floats, squares: Counts | None = None) -> Floats:
        """The same over the rows."""
        part, whole = self.kind.ratio(squares or self.squares or self.counts)
        return np.asarray((1 - share) ** 2 * part + share**2 * (whole - part))

    def _kept_by(self, strata: "Shares") -> Floats:
        """The share of the variance that is left once the strata's sizes are known."""
        share = self.value
        imagined = IMAGINED_IN_STRATA * self._of_rows(share, combine(np.multiply, self.typical, self.typical))
        saved = np.maximum(strata._of_clusters(share) - strata._of_rows(share), 0)
        total = self._of_rows(share)
        return np.asarray(np.fmin(divide(np.maximum(total - saved, 0) + imagined, total), 1))

    def intervals(self, settings: Settings) -> Intervals:
        share, trials = self.value, self.trials(settings.level)
        if settings.interval == "classic":
            (low, high), method = clopper_pearson(share, trials, settings.level), "clopper-pearson"
        else:
            (low, high), method = wilson(share, trials, critical(settings.level)), "wilson"
        method += f"-{self.kind.of}" if self.kind.of else ""
        return Intervals(self.kind.to_value(low), self.kind.to_value(high), method)


def no_intervals(size: int, reason: str) -> Intervals:
    return Intervals(np.full(size, np.nan), np.full(size, np.nan), None, reason)


def combine(how: Callable[[Array, Array], Array], left: Counts, right: Counts) -> Counts:
    return Counts(*map(how, left.parts, right.parts))


def cluster_moments(kind: Share, counts: Counts) -> Floats:
    part, whole = kind.ratio(counts.as_floats())
    return np.array([part * part, part * whole, whole * whole])


def count_kinds(kinds: Ints, groups: Ints, size: int, weight: Array) -> Counts:
    """Each group's counts, from each cell's kind: TP, FP, FN or TN."""
    return Counts(*sum_by(groups.astype(np.intp) * 4 + kinds, weight, size * 4).reshape(size, 4).T)


def kinds_of(actual: Flags, predicted: Flags) -> Ints:
    return np.asarray(2 * (~predicted).view(np.int8) + (~actual).view(np.int8))


def kinds_of_hits(hit: Flags) -> Ints:
    """The kinds that `HITS` reads."""
    return np.asarray(FN * (~hit).view(np.int8))


def class_members(decisions: SingleLabels | LabelSets) -> tuple[Members, Members, Members]:
    """The hits, false alarms and misses of every class."""
    if isinstance(decisions, LabelSets):
        return decisions.hits, decisions.false_alarms, decisions.misses
    right, wrong = np.flatnonzero(decisions.right), np.flatnonzero(~decisions.right)
    actual, predicted = decisions.actual, decisions.predicted
    return Members(right, actual[right]), Members(wrong, predicted[wrong]), Members(wrong, actual[wrong])


def class_flags(decisions: SingleLabels | LabelSets, label: int) -> tuple[Flags, Flags]:
    """For each cell, whether it is of the class, and whether it was predicted to be."""
    if isinstance(decisions, SingleLabels):
        return decisions.actual == label, decisions.predicted == label
    hit, false_alarm, miss = flags = np.zeros((3, len(decisions.mass.n)), bool)
    for row, members in zip(flags, class_members(decisions), strict=True):
        row[members.cell[members.label == label]] = True
    return hit | miss, hit | false_alarm


def against_the_rest(decisions: SingleLabels | LabelSets, label: int) -> SingleLabels:
    """The same cells with two classes: this one as 1, and all the others as 0."""
    actual, predicted = (flags.view(np.int8) for flags in class_flags(decisions, label))
    mass = decisions.mass.only(decisions.known(label) if isinstance(decisions, LabelSets) else None)
    return SingleLabels(actual, predicted, mass, np.ones(2, bool), np.arange(2.0))


def as_share(measure: Measure, kind: Share | RowShare, sample: Sample) -> tuple[Share, Ints]:
    """The share to count, and the kind of each cell."""
    decisions, label = sample.decisions, class_of(measure, sample)
    if isinstance(kind, Share):
        assert decisions is not None and label is not None
        return kind, kinds_of(*class_flags(decisions, label))
    if not measure.metric.is_of_decisions:
        return HITS, kinds_of_hits(kind.hits(scores_for(measure, sample)))
    if decisions is not None and measure.label is not None:
        decisions = against_the_rest(decisions, measure.label)
    return HITS, kinds_of_hits(kind.hits(decisions))


class _Meetings(NamedTuple):
    """The pairs of a group and a cluster that occur, and their counts."""

    group: Ints
    cluster: Ints
    counts: Counts

    @classmethod
    def of(cls, kinds: Ints, groups: Ints, codes: Ints, weight: Array) -> "_Meetings":
        if not len(groups):
            return cls(groups, codes, count_kinds(kinds, groups, 0, weight))
        pairs, (group, cluster) = number_groups([groups, codes])
        return cls(group, cluster, count_kinds(kinds, pairs, len(group), weight))

    def moments(self, kind: Share, size: int, met: Counts, unmet: Counts) -> Floats:
        """Each group's moments, given what a cluster counts for a group that it meets, and for the others."""
        usual = cluster_moments(kind, unmet)
        changes = sum_by(self.group, cluster_moments(kind, met) - usual[:, self.cluster], size)
        return np.asarray(np.maximum(usual.sum(1, keepdims=True) + changes, 0))


def group_shares(
    kind: Share, kinds: Ints, groups: Ints, size: int, mass: Mass, *, of_others: bool = False
) -> Shares:
    """The share within each group, or among all the rows outside it."""
    return Shares.under(mass, lambda each: _of_groups(kind, kinds, groups, size, each, of_others))


def _of_groups(kind: Share, kinds: Ints, groups: Ints, size: int, mass: Mass, of_others: bool) -> Shares:
    def counted(weight: Array) -> Counts:
        counts = count_kinds(kinds, groups, size, weight)
        return Counts(*(part.sum() - part for part in counts.parts)) if of_others else counts

    moments = None
    if mass.cluster is not None:
        codes, sizes = mass.clusters
        met = _Meetings.of(kinds, groups, codes, mass.weight)
        if of_others:
            whole = count_kinds(kinds, codes, len(sizes), mass.weight)
            moments = met.moments(kind, size, combine(np.subtract, whole[met.cluster], met.counts), whole)
        else:
            moments = sum_by(met.group, cluster_moments(kind, met.counts), size)
    return Shares(kind, counted(mass.weight), None if mass.square is None else counted(mass.square), moments)


def hit_shares(hit: Flags, mass: Mass, groups: Ints | None = None, size: int = 1) -> Shares:
    groups = np.zeros(len(hit), np.int8) if groups is None else groups
    return group_shares(HITS, kinds_of_hits(hit), groups, size, mass)


def class_shares(kind: Share, decisions: SingleLabels | LabelSets) -> Shares:
    if decisions.mass.is_plain:
        return Shares(kind, decisions.table.counts)
    cells = decisions.merged if isinstance(decisions, SingleLabels) else decisions
    return Shares.under(cells.mass, lambda mass: _of_classes(kind, cells, mass))


def _of_classes(kind: Share, decisions: SingleLabels | LabelSets, mass: Mass) -> Shares:
    table = decisions.table if mass is decisions.mass else decisions.table_under(mass.weight)
    counts, size, moments = table.counts, len(decisions.chosen), None
    if mass.cluster is not None:
        # Unknown cells are counted as TN here only so that they are taken from the true negatives below.
        members = (
            *class_members(decisions),
            decisions.unknown if isinstance(decisions, LabelSets) else NO_MEMBERS,
        )
        cell, label = (np.concatenate(side) for side in zip(*members, strict=True))
        kinds = np.repeat([TP, FP, FN, TN], [len(part.cell) for part in members])
        codes, sizes = mass.clusters
        met = _Meetings.of(kinds, label, codes[cell], mass.weight[cell])
        completed = replace(met.counts, tn=sizes[met.cluster] - met.counts.total)
        moments = met.moments(kind, size, completed, Counts(0 * sizes, 0 * sizes, 0 * sizes, sizes))
    return Shares(
        kind, counts, None if mass.square is None else decisions.table_under(mass.square).counts, moments
    )
