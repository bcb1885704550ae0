"""The sampling design: how much each cell of a cleaned tally holds, and which rows are independent."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from math import inf
from typing import Literal, NamedTuple

import numpy as np

from fourfold.base.arrays import Array, Flags, Floats, Ints, divide, is_ones, ones, sum_by
from fourfold.tally.counting import count_codes, number_groups
from fourfold.tally.trainings import SEVERAL_TRAININGS, Trainings

FEWEST_CLUSTERS = 5
TOO_FEW_CLUSTERS = f"too few clusters: it takes {FEWEST_CLUSTERS}"


def kish(weight: Array, square: Array) -> Floats:
    """How many rows of equal weight tell as much as rows with this Σw and Σw²."""
    return np.where(weight > 0, divide(weight, square) * weight, 0)


class Strata(NamedTuple):
    """Groups of rows of known size, from each of which a fixed number was drawn."""

    of_cell: Ints
    drawn: Floats
    """How many rows each stratum gave to the whole sample, of which the cells may be a slice."""
    known: Floats
    """The share of the variance of each stratum's size that knowing its rows in the population removes."""


@dataclass(frozen=True, eq=False)
class Mass:
    n: Ints
    weight: Array
    """Σw, or `n` itself without weights."""
    square: Floats | None = None
    """Σw² of sampling weights. None where every unit of weight is an observation of its own."""
    cluster: Ints | None = None
    """The group of rows that each cell belongs to, where rows are not independent."""
    strata: Strata | None = None
    """They only narrow a variance, and are not used beside clusters."""
    follows: Literal["truth", "prediction", "either"] = "truth"
    """What decides a row's weight, and so how heavy a row of a kind that was not drawn may be."""
    gap: str | None = None
    """Why the rows do not stand for the whole population, if they do not."""
    trainings: Trainings | None = field(default=None, kw_only=True)
    """Which run or fold each cell's answer came from. Values are then means over those."""

    def __getitem__(self, index: Ints) -> "Mass":
        n = ones(len(index)) if is_ones(self.n) else self.n[index]
        return Mass(
            n,
            n if self.weight is self.n else self.weight[index],
            None if self.square is None else self.square[index],
            None if self.cluster is None else self.cluster[index],
            self.strata and self.strata._replace(of_cell=self.strata.of_cell[index]),
            self.follows,
            self.gap,
            trainings=self.trainings and self.trainings[index],
        )

    def merged(self, keys: list[Ints]) -> tuple[list[Array], "Mass"]:
        """One cell for each combination of `keys`, and of clusters or strata; also those cells' keys."""
        addends = {} if self.weight is self.n else {"weight": self.weight}
        if self.square is not None:
            addends["square"] = self.square
        columns = keys if self.cluster is None else [*keys, self.cluster]
        found, n, sums = count_codes([*columns, *(self.strata or ())[:1]], self.n, addends)
        strata = self.strata and self.strata._replace(of_cell=found.pop())
        cluster = None if self.cluster is None else found.pop()
        return found, Mass(
            n, sums.get("weight", n), sums.get("square"), cluster, strata, self.follows, self.gap
        )

    def only(self, kept: Flags | None) -> "Mass":
        """The same cells, of which the others weigh nothing."""
        if kept is None:
            return self
        square = None if self.square is None else self.square * kept
        return replace(self, n=self.n * kept, weight=np.where(kept, self.weight, 0.0), square=square)

    def scaled(self, factor: float) -> "Mass":
        """The same rows, each standing for `factor` times as many. They tell no more than before."""
        return replace(self, weight=self.weight * factor, square=self.squares * factor**2)

    @property
    def has_runs(self) -> bool:
        """Whether the cells are those of runs, which do not pair with another model's as folds do."""
        return self.trainings is not None and not self.trainings.are_folds

    @property
    def is_plain(self) -> bool:
        """Whether every unit of weight is an independent observation."""
        return self.square is None and self.cluster is None

    @property
    def squares(self) -> Array:
        """Each cell's Σw², which is its weight where every unit of weight is an observation."""
        return self.weight if self.square is None else self.square

    def effective_rows(self, within: Array | slice = slice(None)) -> float:
        return float(kish(self.weight[within].sum(), self.squares[within].sum()))

    @cached_property
    def unseen_weight(self) -> float:
        """How heavy a row of any class may be, where weights may follow the prediction; else 0."""
        return 0.0 if self.follows == "truth" else float(divide(self.squares.sum(), self.weight.sum()))

    @cached_property
    def between_strata(self) -> "Mass | None":
        """The strata as clusters, so scaled that their variance less that of their rows is what they save."""
        if self.strata is None:
            return None
        of_cell, drawn, known = self.strata
        factor = np.where(drawn > 1, divide(known, drawn - 1), 0)[of_cell]
        return Mass(self.n, self.weight * factor**0.5, self.squares * factor, of_cell)

    @cached_property
    def clusters(self) -> tuple[Ints, Floats]:
        """Each cell's cluster, numbered from 0, and each cluster's weight."""
        assert self.cluster is not None
        if not len(self.cluster):
            return self.cluster, np.zeros(0)
        codes, (found,) = number_groups([self.cluster])
        codes = codes.astype(np.intp)
        return codes, sum_by(codes, self.weight, len(found)).astype(np.float64)

    @cached_property
    def freedom(self) -> float:
        """The degrees of freedom of a variance. Clusters of unequal size count as fewer."""
        if self.cluster is None:
            return inf
        sizes = self.clusters[1]
        return max(float(kish(sizes.sum(), sizes @ sizes)) - 1, 1)

    def variance(self, influence: Floats) -> float:
        """The variance of a value that moves by `influence` for each unit of weight added to a cell."""
        if self.cluster is not None:
            return self._of_clusters(influence) * (1 + 1 / self.freedom)
        strata = self.between_strata
        saved = strata._of_clusters(influence) - strata._of_rows(influence) if strata else 0
        return max(self._of_rows(influence) - saved, 0)

    def _of_rows(self, influence: Floats) -> float:
        return float(np.einsum("i,i,i->", influence, influence, self.squares))

    def _of_clusters(self, influence: Floats) -> float:
        codes, sizes = self.clusters
        totals = sum_by(codes, influence * self.weight, len(sizes))
        return float(totals @ totals)

    def kept_by_clusters(self, influence: Floats) -> float:
        """The share of independent rows' precision that is left to such a value."""
        if self.cluster is None:
            return 1.0
        return float(np.fmin(divide(influence**2 @ self.squares, self.variance(influence)), 1))

    @cached_property
    def why_unsound(self) -> str | None:
        """Why these rows allow no interval and no test."""
        if not self.weight.any():
            return "no rows"
        if self.trainings:
            return SEVERAL_TRAININGS
        if self.cluster is not None and np.count_nonzero(self.clusters[1]) < FEWEST_CLUSTERS:
            return TOO_FEW_CLUSTERS
        return self.gap
