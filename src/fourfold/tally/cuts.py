"""Every way in which a threshold can cut one class's scores."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fourfold.base.arrays import Array, Floats
from fourfold.tally.decisions import Counts
from fourfold.tally.mass import Mass
from fourfold.tally.scores import Scores


class Cuts(NamedTuple):
    """The first flags nothing. Each further one also flags the rows of the next distinct score."""

    ranks: Floats
    """The lowest `Scores.rank` that each flags; NaN for the first, since no rank reaches that."""
    counts: Counts

    @classmethod
    def of(cls, scores: Scores, weight: Array | None = None) -> "Cuts":
        if weight is not None and weight is not scores.mass.weight:
            scores = replace(scores, mass=Mass(scores.mass.n, weight))
        if scores.logit is not None:
            scores = replace(scores, score=scores.logit, logit=None)
        table = scores.table
        if not len(table.score):
            return cls(np.full(1, np.nan), Counts(*np.zeros((4, 1))))
        c = table.counts
        nothing = (0.0, 0.0, c.tp[-1], c.fp[-1])
        return cls(np.append(np.nan, table.score), Counts(*map(np.append, nothing, c.parts)))
