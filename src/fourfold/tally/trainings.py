"""Cells whose answers come from several trainings of one model: its runs, or its folds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fourfold.base.arrays import Ints
from fourfold.tally.counting import number_groups
from fourfold.tally.sorting import rows_by_group

SEVERAL_TRAININGS = "it has no method that allows for runs or folds"


class Training(NamedTuple):
    """What the user calls it. Either may be None, where there is no such column."""

    run: str | None
    fold: str | None


@dataclass(frozen=True, eq=False)
class Trainings:
    names: Sequence[Training]
    number: Ints
    """Each cell's position in `names`."""
    row: Ints
    """Which row each cell answers. Compared models number their rows alike."""
    test_to_train: float | None = None
    """Of folds: the rows of one, over the rows that its model was trained on. None for runs."""

    def __getitem__(self, index: Ints) -> "Trainings":
        return replace(self, number=self.number[index], row=self.row[index])

    @property
    def are_folds(self) -> bool:
        return self.test_to_train is not None

    @cached_property
    def cells(self) -> dict[Training, Ints]:
        """Of each training that has any."""
        found = zip(self.names, rows_by_group(self.number, len(self.names)), strict=True)
        return {name: cells for name, cells in found if len(cells)}

    @cached_property
    def cells_by_run(self) -> list[Ints]:
        """Within a run, every row is answered once."""
        runs: dict[str | None, list[Ints]] = {}
        for name, cells in self.cells.items():
            runs.setdefault(name.run, []).append(cells)
        return list(map(np.concatenate, runs.values()))

    @cached_property
    def distinct_rows(self) -> tuple[Ints, Ints]:
        """Each cell's position among the rows that occur, and one cell of each such row."""
        places, (rows,) = number_groups([self.row])
        cells = np.empty(len(rows), np.intp)
        cells[places] = np.arange(len(places))
        return places.astype(np.intp), cells
