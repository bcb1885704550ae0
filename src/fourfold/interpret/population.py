"""All the rows of which only some have a label, and what can be said without the missing labels."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from fourfold.base.arrays import Ints
from fourfold.tally.mass import Mass

if TYPE_CHECKING:
    from fourfold.interpret.predictions import Predictions


@dataclass(frozen=True, eq=False)
class Population:
    whole: "Predictions"
    """Every cell with its own weight. The truth of the unlabelled ones means nothing."""
    labelled: Ints
    blind: Ints
    """The cells of strata without any label, for which no other row can stand."""
    ignored: int
    """How many rows were labelled with something that is left out."""
    filled: Mass
    """The design of the labelled cells followed by the blind ones."""
    strata: str
    """In words, what the rows are grouped by."""
    proxy: Ints | None = None
    """The class that the proxy gives each cell, or -1 for none of them."""
    without_proxy: Mass | None = None
    """The design that the labelled cells would have alone, unless the proxy chose them."""

    def at(self, threshold: float) -> "Population":
        return replace(self, whole=self.whole.at(threshold))

    @property
    def rows(self) -> int:
        return int(self.whole.mass.n.sum()) - self.ignored

    @property
    def blind_rows(self) -> int:
        return int(self.whole.mass.n[self.blind].sum())

    @cached_property
    def _extremes(self) -> dict[int, list["Predictions"]]:
        return {}

    def extremes(self, label: int) -> list["Predictions"]:
        """The model if the blind rows were all right, all wrong, all of this class, or none of it."""
        if label not in self._extremes:
            cells = replace(self.whole[np.append(self.labelled, self.blind)], mass=self.filled)
            known, answers = np.asarray(cells.actual)[: len(self.labelled)], self._blind_answers()
            other = (label + 1) % len(cells.classes.names)
            truths = (
                answers,
                np.where(answers == label, other, label),
                np.full_like(answers, label),
                np.where(answers == label, other, answers),
            )
            self._extremes[label] = [replace(cells, actual=np.append(known, each)) for each in truths]
        return self._extremes[label]

    def _blind_answers(self) -> Ints:
        blind = self.whole[self.blind]
        if blind.predicted is not None:
            return np.minimum(np.asarray(blind.predicted, np.intp), len(blind.classes.names) - 1)
        score = blind.cuttable_scores().score
        return np.asarray((score >= np.median(score)) == (blind.classes.positive == 1), np.intp)
