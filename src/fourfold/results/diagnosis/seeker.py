"""The search itself. It only proposes rules, which other rows then confirm, so it need not be exact."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple, TypeAlias

import numpy as np

from fourfold.base.arrays import Flags, Floats, Ints, divide
from fourfold.results.diagnosis.badness import Badness, evidence
from fourfold.results.diagnosis.conditions import Conjunction
from fourfold.results.diagnosis.facets import Coarse, Facet

MOST_RULES = 5
# Pairs grow with the square of the columns. Those that say least alone can still be added to a rule.
MOST_PAIRED = 32
STARTS, MOST_IN_A_SET = 2, 4
# What any condition costs beside its share of the columns, and the worth below which no more are sought.
CONDITION_COST, LEAST_WORTH = 1.0, -2.0


class Term(NamedTuple):
    bins: Flags
    cost: float


# The terms of a rule, by the number of their facet.
Terms: TypeAlias = dict[int, Term]


class Proposal(NamedTuple):
    worth: float
    """Its evidence, less the cost of its terms."""
    terms: Terms


class Seeker:
    """Each rule sets the smaller of its two sides apart, and the next is sought on the other side."""

    def __init__(self, facets: Sequence[Facet], badness: Badness, depth: int) -> None:
        self._facets, self._badness, self._depth = facets, badness, depth
        self._addends, self._dispersion = badness.addends(), 1.0
        self._left = np.ones(len(badness.values), bool)
        self._total = self._sum_of(self._left)
        self._sums = [self._addends.by(facet.codes, facet.size) for facet in facets]
        self._factors = [self._design_effect(number) for number in range(len(facets))]
        self._coarse: dict[int, Coarse] = {}
        self._pairs: dict[tuple[int, int], Floats] = {}

    def rules(self) -> Iterator[tuple[Conjunction, bool]]:
        """Each rule, and whether the search went on inside it."""
        found = 0
        for _ in range(2 * MOST_RULES):
            worth, terms = self._best()
            if not terms or (found and worth < LEAST_WORTH):
                return
            inside = self._inside(terms)
            own = inside & self._left
            is_larger = 2 * self._sum_of(own)[1] > self._total[1]
            # A rule that mostly repeats earlier ones has only found their edge.
            if 2 * own.sum() > inside.sum():
                found += 1
                conditions = (self._facets[k].condition(terms[k].bins) for k in sorted(terms))
                yield Conjunction(tuple(conditions)), bool(is_larger)
            if found == MOST_RULES or worth < LEAST_WORTH:
                return
            self._set_apart(np.flatnonzero(self._left & ~inside if is_larger else own))

    def _best(self) -> Proposal:
        self._dispersion = self._badness.dispersion(self._left)
        if not (starts := self._starts()):
            return Proposal(-math.inf, {})
        # Where a model is weak its rows may scatter more, and chance would then seem to trim the rule.
        inside = self._inside(max(starts, key=_worth).terms) & self._left
        self._dispersion = max(self._dispersion, self._badness.dispersion(inside))
        return max((self._climbed(self._as_it_is(each.terms)) for each in starts), key=_worth)

    def _design_effect(self, number: int) -> float:
        """How far clusters widen the noise between a column's values. Its conditions cost that much more."""
        facet, mass = self._facets[number], self._badness.mass
        if mass.cluster is None:
            return 1.0
        sums, is_high = self._sums[number], facet.rows.cumsum() - facet.rows / 2 > facet.rows.sum() / 2
        side = is_high.astype(np.intp) if facet.edges else np.arange(facet.size) % 2
        # The means of two sides take a real effect out, and leave that of each cluster in.
        means = np.nan_to_num(divide(*(np.bincount(side, each, 2) for each in sums[:2])))
        gaps = self._badness.values - means[side][facet.codes]
        contrast = (side - np.average(side, weights=sums[1]))[facet.codes]
        return 1 / max(mass.kept_by_clusters(gaps * contrast), 1e-9)

    def _cost(self, number: int, own: Floats) -> Floats:
        return (own + CONDITION_COST + math.log(len(self._facets))) * self._factors[number]

    def _sum_of(self, among: Flags) -> Floats:
        return self._addends.by(among, 2)[:, 1]

    def _evidence(self, inside: Floats) -> Floats:
        return evidence(inside, self._total, self._badness.unchanged) / self._dispersion

    def _inside(self, terms: Terms) -> Flags:
        inside = np.ones(len(self._left), bool)
        for number, term in terms.items():
            inside &= term.bins.take(self._facets[number].codes)
        return inside

    def _with_best(self, terms: Terms, numbers: Sequence[int]) -> list[Proposal]:
        """The terms with the best condition on each of these facets added."""
        sums = [self._sums[number] for number in numbers]
        if terms:
            rows = np.flatnonzero(self._inside(terms) & self._left)
            addends, facets = self._addends.of_rows(rows), (self._facets[number] for number in numbers)
            sums = [addends.by(facet.codes.take(rows), facet.size) for facet in facets]
        found = []
        for number, own in zip(numbers, sums, strict=True):
            bins, costs = self._facets[number].choices
            if len(self._facets[number].labels) > 3:
                sets, of_sets = self._worst_sets(own)
                bins, costs = np.vstack([bins, sets]), np.append(costs, of_sets)
            costs = self._cost(number, costs)
            worth = self._evidence(own @ bins.T) - costs - sum(term.cost for term in terms.values())
            best = int(worth.argmax())
            found.append(Proposal(worth[best], terms | {number: Term(bins[best] > 0, costs[best])}))
        return found

    def _worst_sets(self, sums: Floats) -> tuple[Flags, Floats]:
        """The two worst categories together, the three worst, and so on."""
        labels = sums.shape[1] - 2
        ranks = np.append(np.argsort(np.argsort(-self._evidence(sums[:, :labels]))), [labels, labels])
        sizes = np.arange(2, min(MOST_IN_A_SET, labels // 2) + 1)
        return ranks < sizes[:, None], sizes * math.log(labels + 1)

    def _starts(self) -> list[Proposal]:
        singles = self._with_best({}, range(len(self._facets)))
        if self._depth > 1 and not self._coarse:
            self._pair_up(singles)
        pairs = map(self._best_of_pair, self._pairs)
        best = [each for kind in (singles, pairs) for each in sorted(kind, key=_worth)[-STARTS:]]
        return [each for each in best if each.worth > -math.inf]

    def _pair_up(self, singles: Sequence[Proposal]) -> None:
        for number in sorted(
            np.argsort([-each.worth for each in singles], kind="stable")[:MOST_PAIRED].tolist()
        ):
            if len((coarse := self._facets[number].coarse()).costs):
                self._coarse[number] = coarse
        self._pairs = self._pair_sums(np.flatnonzero(self._left))

    def _pair_sums(self, rows: Ints) -> dict[tuple[int, int], Floats]:
        addends, found = self._addends.of_rows(rows), {}
        codes = {k: own.of_bin.take(self._facets[k].codes.take(rows)) for k, own in self._coarse.items()}
        for one, other in combinations(codes, 2):
            height, width = (self._coarse[number].bins.shape[1] for number in (one, other))
            sums = addends.by(codes[one] * np.uint16(width) + codes[other], height * width)
            found[one, other] = sums.reshape(-1, height, width)
        return found

    def _best_of_pair(self, pair: tuple[int, int]) -> Proposal:
        down, across = sides = [self._coarse[number] for number in pair]
        costs = [self._cost(number, side.costs) for number, side in zip(pair, sides, strict=True)]
        inside = (down.bins @ self._pairs[pair] @ across.bins.T).reshape(len(self._total), -1)
        worth = self._evidence(inside) - np.add.outer(*costs).ravel()
        best = divmod(int(worth.argmax()), len(across.bins))
        terms = {
            number: Term(side.bins[place, side.of_bin] > 0, cost[place])
            for number, side, cost, place in zip(pair, sides, costs, best, strict=True)
        }
        return Proposal(worth.max(), terms)

    def _climbed(self, start: Proposal) -> Proposal:
        """Tune, drop or add one condition at a time, for as long as that helps."""
        terms, moves = start.terms, [start]
        for number in terms:
            others = {k: term for k, term in terms.items() if k != number}
            moves += self._with_best(others, [number])
            moves += [self._as_it_is(others)] if others else []
        if len(terms) < self._depth:
            moves += self._with_best(terms, [k for k in range(len(self._facets)) if k not in terms])
        best = max(moves, key=_worth)
        return self._climbed(best) if best.worth > start.worth + 1e-6 else start

    def _as_it_is(self, terms: Terms) -> Proposal:
        inside = self._sum_of(self._inside(terms) & self._left)
        return Proposal(self._evidence(inside[:, None])[0] - sum(t.cost for t in terms.values()), terms)

    def _set_apart(self, rows: Ints) -> None:
        for pair, sums in self._pair_sums(rows).items():
            self._pairs[pair] -= sums
        addends = self._addends.of_rows(rows)
        for facet, sums in zip(self._facets, self._sums, strict=True):
            sums -= addends.by(facet.codes.take(rows), facet.size)
        self._left[rows] = False
        self._total = self._sum_of(self._left)


def _worth(proposal: Proposal) -> float:
    return proposal.worth
