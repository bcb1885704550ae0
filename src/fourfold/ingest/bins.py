"""From `bins=` to a grid, and from binned cells back to scores that know their grid."""

from dataclasses import replace
from typing import Any

import numpy as np

from fourfold.base.errors import InputError
from fourfold.base.text import quote
from fourfold.ingest.outcomes import DEFAULT_THRESHOLD, Outcomes
from fourfold.ingest.reading import Reading
from fourfold.tally.binning import binned, mean_losses, unbinnable
from fourfold.tally.cells import Cells
from fourfold.tally.grid import DEFAULT_STEPS, LOSS_SUMS, MOST_STEPS, ScoreGrid
from fourfold.tally.layout import FIRST_SCORE, Layout
from fourfold.tally.tally import Content


def steps_of(bins: Any) -> int | None:
    """The steps that were asked for, rounded up to a power of two."""
    if bins is None or isinstance(bins, bool | np.bool_):
        return DEFAULT_STEPS if bins else None
    if not hasattr(bins, "__index__") or not 1 <= bins <= MOST_STEPS:
        raise InputError(f"--bins must be a whole number from 1 to {MOST_STEPS:,}, not {quote(bins)}.")
    return 1 << (int(bins) - 1).bit_length()


def with_grid(layout: Layout, steps: int | None, reading: Reading) -> Layout:
    """The layout of the same columns, binned if that was asked for. Labels alone need no bins."""
    scores = layout.keys_of("score")
    if steps is None or not scores:
        return layout
    if scores != [FIRST_SCORE] or len(layout.models) > 1 or len(layout.columns[FIRST_SCORE]) > 1:
        raise unbinnable()
    threshold = DEFAULT_THRESHOLD if reading.threshold is None else reading.threshold
    return replace(layout, grid=ScoreGrid(steps, reading.logits, _sign(reading), threshold))


def _sign(reading: Reading) -> int:
    return -1 if reading.lower_is_positive else 1


def rebinned(content: Content, steps: int | None) -> Content:
    """A tally under `bins=`: an exact one is binned now, and a binned one must already agree."""
    grid, reading = content.layout.grid, Reading(**content.options)
    if grid is None:
        layout = with_grid(content.layout, steps, reading)
        if layout.grid is None:
            return content
        cells = content.cells
        return replace(content, layout=layout, parts=(binned(layout.grid, cells.keys, cells.n, cells.sums),))
    if steps not in (None, grid.steps):
        raise InputError(f"This tally was counted with --bins {grid.steps}, which cannot be changed now.")
    if (grid.logits, grid.sign) != (reading.logits, _sign(reading)):
        raise InputError(
            "Binning depends on --logits and --lower-is-positive, so they cannot be changed for a binned"
            " tally. Give them when counting."
        )
    return content


def on_grid(model: Outcomes, cells: Cells, grid: ScoreGrid | None) -> Outcomes:
    """Hand a model its grid and exact losses. Rows that were read again, one by one, have neither."""
    if grid is None or model.scored is None or LOSS_SUMS[0] not in cells.sums:
        return model
    if model.threshold is not None:
        grid.check(model.threshold, model.scored.values)
    losses = mean_losses(cells.sums, np.asarray(model.actual == model.classes.positive), model.mass.weight)
    return replace(model, scored=replace(model.scored, exact_losses=losses, grid=grid))
