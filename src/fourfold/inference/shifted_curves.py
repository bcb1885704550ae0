"""How uncertain a value is that was read at a threshold found on the same rows.

Such a value is a step function of the rows, so leaving one out says nothing. Here both shares' curves are
shifted by as much as noise may have moved them, and the threshold is found again. The values on the edge of
the two shifts' confidence region bound the true one, whether scores are tied or not, with no smoothing.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fourfold.base.arrays import Array, Floats, Ints, divide
from fourfold.inference.delong import class_sizes
from fourfold.inference.shares import Shares, group_shares, kinds_of
from fourfold.measures.estimators import AtThreshold, Influence, Share
from fourfold.tally.cuts import Cuts
from fourfold.tally.decisions import Counts
from fourfold.tally.mass import Mass
from fourfold.tally.scores import Scores

METHOD = "shifted-curves"
# No shift is larger than this many standard errors, so thresholds beyond its reach are left out.
FARTHEST = 8.0
MOST_THRESHOLDS = 1024
# The part of a row that a count is moved outwards before it is shifted. Half a row would match the exact
# binomial bounds, and this much matches the mid-p ones.
SLACK = 0.15
# The shift over which the slopes and the jumps of the value are measured.
USUAL_SHIFT = 2.0
# The thresholds that a shift of this size can lead to are the ones that a search tried in earnest.
CONTENDING_SHIFT = 3.0
# Set by simulation on level curves: the independent tries that each e-fold of flagged rows adds.
TRIES_PER_E_FOLD = 0.85
# Fewer rows than this are too few for a lucky share of them to pass for a certain one.
FEWEST_FOR_LUCK = 10

_QUARTER = np.linspace(1e-9, np.pi / 2 - 1e-9, 9)
_ANGLES = np.concatenate([_QUARTER + turn * np.pi / 2 for turn in range(4)])[:, None]
_CORNERS = np.array([[-1, -1, 1, 1, 0, 0, -1, 1], [-1, 1, -1, 1, -1, 1, 0, 0]])[..., None]


class _Curve(NamedTuple):
    """A share at some thresholds, and the independent trials that it is worth at each."""

    share: Floats
    trials: Floats

    def shifted(self, z: Array, slack: float = SLACK) -> Floats:
        """On the arcsine scale, where noise is the same size at every share."""
        share, trials = self
        starts = (share * trials + 0.5 + np.array([[-slack], [slack]])) / (trials + 1)
        down, up = np.arcsin(np.sqrt(np.minimum(starts, 1)))
        angle = np.where(z > 0, up, down) + z / np.sqrt(4 * trials + 2)
        moved = np.sin(np.clip(angle, 0, np.pi / 2)) ** 2
        return np.where((moved - share) * z > 0, moved, share)


@dataclass(frozen=True, eq=False)
class ShiftedCurves:
    kind: AtThreshold
    scores: Scores
    level: float = 0.95
    """Few clusters are worth fewer trials the further out in the tail they are read."""

    @cached_property
    def _cuts(self) -> Cuts:
        return Cuts.of(self.scores)

    @cached_property
    def _squares(self) -> Counts | None:
        square = self.scores.mass.square
        if square is None:
            return None
        # The square of a tiny weight may be 0, and its threshold must not drop out.
        kept = np.where(self.scores.mass.weight > 0, np.maximum(square, np.finfo(float).tiny), 0)
        return Cuts.of(self.scores, kept).counts

    @property
    def _shares(self) -> tuple[Share, Share]:
        return self.kind.first, self.kind.second

    @cached_property
    def _found(self) -> int:
        return int(self.kind.choose(*self.kind.curves(self._cuts.counts)))

    @cached_property
    def value(self) -> float:
        return float(self.kind.read(*self.kind.curves(self._cuts.counts[self._found])))

    def _kinds(self, place: int) -> Ints:
        return kinds_of(self.scores.positive, self.scores.rank >= self._cuts.ranks[place])

    def _of_rows(self, share: Share, places: Ints) -> Shares:
        squares, mass = self._squares and self._squares[places], self.scores.mass
        return Shares(
            share, self._cuts.counts[places], squares, follows=mass.follows, unseen_weight=mass.unseen_weight
        )

    @cached_property
    def _kept_by_clusters(self) -> list[float]:
        """The part of its rows' trials that each share keeps: the less of that here and at the median."""
        mass, tp = replace(self.scores.mass, strata=None), self._cuts.counts.tp
        if mass.cluster is None:
            return [1.0, 1.0]
        places = np.array([self._found, np.searchsorted(tp, tp[-1] / 2)])
        kinds, everything = list(map(self._kinds, places)), np.zeros(len(mass.n), np.int8)

        def kept(share: Share) -> float:
            trials = [group_shares(share, each, everything, 1, mass).trials(self.level)[0] for each in kinds]
            return float(np.fmin.reduce(divide(trials, self._of_rows(share, places).trials()), initial=1))

        return list(map(kept, self._shares))

    def _curves_at(self, places: Ints) -> list[_Curve]:
        shares = (self._of_rows(share, places) for share in self._shares)
        return [
            _Curve(each.value, each.trials() * kept)
            for each, kept in zip(shares, self._kept_by_clusters, strict=True)
        ]

    def _spaced(self, start: int, stop: int) -> Ints:
        """Thresholds that stand for all from `start` to `stop`, with both ends and the one that was found."""
        c = self._cuts.counts
        places = np.arange(start, stop + 1)
        if len(places) > MOST_THRESHOLDS:
            # Even steps along the ROC curve keep both sides of any large tie.
            way = np.add(*(part[start : stop + 1] / (part[-1] or 1) for part in (c.tp, c.fp)))
            after = np.searchsorted(way[:-1], np.linspace(way[0], way[-1], MOST_THRESHOLDS // 2))
            places = start + np.append(after, np.maximum(after - 1, 0))
        return np.unique(np.append(places, [0, self._found, len(c.tp) - 1]))

    def _reached(self, places: Ints, curves: list[_Curve], z: float) -> tuple[int, int]:
        """The first and the last threshold that shifts of this size may lead to."""
        chosen = self.kind.choose(
            *(each.shifted(z * way) for each, way in zip(curves, _CORNERS, strict=True))
        )
        first, last = places[np.clip([chosen.min() - 1, chosen.max() + 1], 0, len(places) - 1)]
        return min(int(first), self._found), max(int(last), self._found)

    @cached_property
    def _places(self) -> Ints:
        """The thresholds within reach, closed in on for as long as that makes their spacing finer."""
        start, stop = 0, len(self._cuts.ranks) - 1
        while True:
            places, span = self._spaced(start, stop), stop - start
            start, stop = np.clip(self._reached(places, self._curves_at(places), FARTHEST), start, stop)
            if not MOST_THRESHOLDS < stop - start < span / 2:
                return self._spaced(start, stop)

    @cached_property
    def _curves(self) -> list[_Curve]:
        return self._curves_at(self._places)

    @cached_property
    def _contenders(self) -> Ints:
        """Where among `_places` the thresholds start and end that might well have been found."""
        return np.searchsorted(self._places, self._reached(self._places, self._curves, CONTENDING_SHIFT))

    @cached_property
    def _luck(self) -> float:
        """What z² must grow by, since the search took the best of many noisy shares."""
        if self.kind.searched is None:
            return 0.0
        fewest, most = np.fmax(self._curves[self.kind.searched].trials[self._contenders], FEWEST_FOR_LUCK)
        e_folds = max(math.log(most / fewest), 0)
        # Over a short stretch, the best of a random walk grows with the root of its length.
        return 2 * math.log1p(TRIES_PER_E_FOLD * (e_folds + e_folds**0.5))

    def _moves(self, place: int | Ints) -> list[Floats]:
        """For each share, how far a unit of weight of each kind of row moves it, times its denominator."""
        counts, moves = self._cuts.counts[place], []
        for share, value in zip(self._shares, self.kind.curves(counts), strict=True):
            moves.append(np.nan_to_num((share.hits - value[..., None]) * share.among))
        return moves

    @cached_property
    def _correlations(self) -> list[Floats]:
        """Of the two shares at each threshold, as independent rows have it; then as the clusters do."""
        first, second = self._moves(self._places)
        squares = np.stack((self._squares or self._cuts.counts)[self._places].parts, -1)
        both, *own = ((a * b * squares).sum(-1) for a, b in [(first, second), (first,) * 2, (second,) * 2])
        found = [np.nan_to_num(divide(both, np.sqrt(own[0]) * np.sqrt(own[1])))]
        if self.scores.mass.cluster is not None:
            kinds = self._kinds(self._found)
            found.append(
                np.array(correlation(self.scores.mass, *(m[kinds] for m in self._moves(self._found))))
            )
        return [np.clip(each, -1, 1) for each in found]

    def bounds(self, z: float, slack: float = SLACK) -> Floats:
        """The lowest and the highest value within `z` standard errors."""
        values = [np.array([self.value])]
        for r in self._correlations:
            second = z * np.cos(_ANGLES)
            shifts = [r * second + np.sqrt(1 - r**2) * z * np.sin(_ANGLES), second]
            if (searched := self.kind.searched) is not None:
                shifts[searched] = shifts[searched] - (shifts[searched] < 0) * (
                    math.sqrt(z**2 + self._luck) - z
                )
            moved = (each.shifted(shift, slack) for each, shift in zip(self._curves, shifts, strict=True))
            values.append(self.kind.value(*moved))
        # A shift can leave no row flagged, which says nothing of a figure of the flagged rows.
        known = np.concatenate(values)
        known = known[np.isfinite(known)]
        return np.array([known.min(), known.max()])

    @cached_property
    def _sweeps(self) -> Floats:
        """The values as each share alone is shifted from down to up."""
        z = np.linspace(-USUAL_SHIFT, USUAL_SHIFT, 65)[:, None]
        start, stop = self._contenders
        near = np.unique(np.r_[0, start : stop + 1, len(self._places) - 1])
        first, second = (_Curve(each.share[near], each.trials[near]) for each in self._curves)
        pairs = (first.shifted(z), second.share), (first.share, second.shifted(z))
        values = np.array([self.kind.value(*np.broadcast_arrays(*pair)) for pair in pairs])
        return np.where(np.isfinite(values), values, self.value)

    @property
    def jump(self) -> float:
        """The largest step that the value may take at once, as a row or a tie passes the threshold."""
        return float(np.abs(np.diff(self._sweeps)).max())

    def influence(self) -> Influence:
        """A straight line through the steps: each share's influence, times the value's slope in it."""
        counts, at = self._cuts.counts[self._found], np.searchsorted(self._places, self._found)
        if not (self._cuts.counts.tp[-1] > 0 and math.isfinite(self.value)):
            return Influence(np.full(len(self.scores.score), np.nan), math.nan, 1.0, METHOD)
        of_kind, moves = np.zeros(4), self._moves(self._found)
        for share, curve, sweep, move in zip(self._shares, self._curves, self._sweeps, moves, strict=True):
            down, up = curve.shifted(np.array([[-USUAL_SHIFT], [USUAL_SHIFT]]))[:, at]
            if (whole := float(share.ratio(counts).whole)) and up > down:
                of_kind += (sweep[-1] - sweep[0]) / (up - down) * move / whole
        rows = max(min(class_sizes(self.scores)), 1)
        stride = self.jump / USUAL_SHIFT * rows
        return Influence(of_kind[self._kinds(self._found)], self.value, rows, METHOD, stride=stride)


def correlation(mass: Mass, first: Floats, second: Floats) -> float:
    """Of two values with these influences; 0 where either shows no scatter."""
    errors = [math.sqrt(mass.variance(each)) for each in (first, second)]
    if not min(errors) > 0:
        return 0.0
    return float(np.clip(mass.variance(first / errors[0] + second / errors[1]) / 2 - 1, -1, 1))
