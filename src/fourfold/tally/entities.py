"""Tagged sentences as metrics read them.

A cell holds either tokens, which only accuracy counts, or a span: a run of tokens that is an entity in the
truth or for some model. So compared models lie on the same cells, and no cell is both a miss and a false
alarm of one type.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from typing import Self

import numpy as np

from fourfold.base.arrays import Array, Flags, Ints
from fourfold.tally.decisions import ClassTable, LabelSets, Members, SingleLabels
from fourfold.tally.mass import Mass


class Outcome(IntEnum):
    RIGHT_TOKEN = 0
    WRONG_TOKEN = 1
    NO_ENTITY = 2
    """Only another model has an entity here."""
    CORRECT = 3
    WRONG_TYPE = 4
    WRONG_BOUNDARY = 5
    MISSED = 6
    SPURIOUS = 7


@dataclass(frozen=True, eq=False)
class Entities(LabelSets):
    actual: Ints = field(kw_only=True)
    """Each cell's type. The last label stands for no entity."""
    predicted: Ints = field(kw_only=True)
    outcome: Ints = field(kw_only=True)

    @classmethod
    def of(cls, actual: Ints, predicted: Ints, outcome: Ints, mass: Mass, chosen: Flags) -> Self:
        def members(types: Ints, among: Flags) -> Members:
            cell = np.flatnonzero(among & (types != len(chosen) - 1))
            return Members(cell, types[cell].astype(np.intp))

        wrong = actual != predicted
        parts = members(actual, ~wrong), members(predicted, wrong), members(actual, wrong)
        return cls(*parts, mass, chosen, actual=actual, predicted=predicted, outcome=outcome)

    @property
    def of_tokens(self) -> Flags:
        return np.asarray(self.outcome <= Outcome.WRONG_TOKEN)

    @property
    def right(self) -> Flags:
        return np.asarray((self.actual == self.predicted) & (self.outcome != Outcome.WRONG_TOKEN))

    @cached_property
    def by_span(self) -> SingleLabels:
        """The actual against the predicted type of each entity."""
        mass = Mass(self.mass.n, self.mass.weight * (self.outcome >= Outcome.CORRECT))
        return SingleLabels(self.actual, self.predicted, mass, self.chosen)

    def table_under(self, weight: Array) -> ClassTable:
        """Its true negatives only fill the table up, and no figure may rest on them."""
        right, wrong = (
            np.asarray(weight[..., self.outcome == each].sum(-1))
            for each in (Outcome.RIGHT_TOKEN, Outcome.WRONG_TOKEN)
        )
        return replace(super().table_under(weight), correct=right, incorrect=wrong)

    def of_cells(self, index: Ints, mass: Mass) -> "Entities":
        return self.of(self.actual[index], self.predicted[index], self.outcome[index], mass, self.chosen)


def merged_entities(models: Sequence[Entities], mass: Mass) -> list[Entities]:
    """The same models on as few cells as possible."""
    own = [key for model in models for key in (model.predicted, model.outcome)]
    (actual, *keys), mass = mass.merged([models[0].actual, *own])
    return [
        Entities.of(actual, predicted, outcome, mass, models[0].chosen)
        for predicted, outcome in zip(keys[::2], keys[1::2], strict=True)
    ]
