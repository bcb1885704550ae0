"""From `bins=` to a grid, and from binned cells back to scores that know their grid."""

from dataclasses import replace

import numpy as np

from fourfold.base.errors import InputError
from fourfold.interpret.predictions import DEFAULT_THRESHOLD, Predictions
from fourfold.interpret.stated_thresholds import stated_thresholds
from fourfold.options import Options
from fourfold.tally.binning import binned, mean_losses, unbinnable
from fourfold.tally.cells import Cells
from fourfold.tally.content import Content
from fourfold.tally.grid import LOSS_SUMS, ScoreGrid
from fourfold.tally.layout import FIRST_SCORE, Layout


def with_grid(layout: Layout, options: Options) -> Layout:
    """The layout of the same columns, binned if that was asked for. Labels alone need no bins."""
    scores = layout.keys_of("score")
    if options.bins is None or not scores:
        return layout
    if scores != [FIRST_SCORE] or len(layout.models) > 1 or len(layout.columns[FIRST_SCORE]) > 1:
        raise unbinnable()
    (stated,) = stated_thresholds(options, layout.models)
    threshold = DEFAULT_THRESHOLD if stated is None else stated
    return replace(layout, grid=ScoreGrid(options.bins, options.logits, _sign(options), threshold))


def _sign(options: Options) -> int:
    return -1 if options.lower_is_positive else 1


def rebinned(content: Content, options: Options) -> Content:
    """A tally under `bins=`: an exact one is binned now, and a binned one must already agree."""
    grid = content.layout.grid
    if grid is None:
        layout = with_grid(content.layout, options)
        if layout.grid is None:
            return content
        cells = content.cells
        return replace(content, layout=layout, parts=(binned(layout.grid, cells.keys, cells.n, cells.sums),))
    if options.bins not in (None, grid.steps):
        raise InputError(
            f"This tally was counted with {Options.bins(grid.steps)}, which cannot be changed now. Leave out"
            f" {Options.bins}, or count the rows again."
        )
    if (grid.logits, grid.sign) != (options.logits, _sign(options)):
        raise InputError(
            f"Binning depends on {Options.logits} and {Options.lower_is_positive}, so they cannot be changed"
            " for a binned tally. Give them when counting."
        )
    return content


def on_grid(model: Predictions, cells: Cells, grid: ScoreGrid) -> Predictions:
    """Hand a model its grid and exact losses. Rows that were read again, one by one, have neither."""
    if model.scored is None or LOSS_SUMS[0] not in cells.sums:
        return model
    if model.threshold is not None:
        grid.check(model.threshold, model.scored.values)
    losses = mean_losses(cells.sums, np.asarray(model.actual == model.classes.positive), model.mass.weight)
    return replace(model, scored=replace(model.scored, exact_losses=losses, grid=grid))
