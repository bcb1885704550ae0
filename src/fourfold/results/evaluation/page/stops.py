"""The thresholds that a slider stops at, and the model's estimates at each."""

import math
from collections.abc import Sequence
from dataclasses import replace
from decimal import ROUND_FLOOR, Context, Decimal

import numpy as np

from fourfold.base.arrays import Floats, Ints
from fourfold.interpret.predictions import Predictions
from fourfold.results.estimates import Estimates
from fourfold.tally.decisions import SingleLabels
from fourfold.tally.grid import ScoreGrid
from fourfold.tally.mass import Mass
from fourfold.tally.scores import ScoreTable


def has_slider(model: Estimates) -> bool:
    predictions = model.predictions
    # The stops come from one pooled table, which a mean over runs or folds does not have.
    is_one_table = predictions.is_covered and not predictions.mass.trainings
    if model.options.abstain_below is not None:
        # Another threshold would also change which rows are answered.
        return False
    return predictions.classes.task == "binary" and predictions.scores is not None and is_one_table


def thresholds_for(model: Estimates, most: int) -> list[float]:
    """On the scale of the model's `scores`, ascending. The model's own threshold is one of them."""
    predictions = model.predictions
    assert predictions.scored is not None
    table = predictions.cuttable_scores().table
    scores = _spread(table, most - 1).tolist()
    below = [low - (high - low) for low, high in zip(scores[:1], scores[1:2] or scores, strict=False)]
    floors = [*below, *scores]
    if grid := predictions.scored.grid:
        # A binned score is the edge of its cell. A shorter number may only run through empty cells below it.
        floors = list(map(max, floors, (_top_of_the_cell_below(score, table, grid) for score in scores)))
    stops = set(map(_shortest, scores, floors))
    own = [] if predictions.threshold is None else [predictions.scored.sign * predictions.threshold]
    return sorted(stops.union(own)) or [0.0]


def _spread(table: ScoreTable, most: int) -> Floats:
    """Every finite score, or some at even steps of recall, of rows flagged and of the score itself."""
    (finite,) = np.nonzero(np.isfinite(table.score))
    if len(finite) > most:
        first, last = finite[[0, -1]]
        steps = np.linspace(0, 1, most // 3)
        # The two ends are weighed rather than subtracted, which could overflow.
        even = table.score[last] * steps + table.score[first] * (1 - steps)
        places = [len(table.score) - 1 - np.searchsorted(table.score[::-1], even)]
        places += [np.searchsorted(run, steps * run[-1]) for run in (table.counts.tp, table.counts.predicted)]
        finite = np.unique(np.clip(np.concatenate(places), first, last))
    return table.score[finite[::-1]]


def _top_of_the_cell_below(score: float, table: ScoreTable, grid: ScoreGrid) -> float:
    """Of the nearest cell that holds rows."""
    lower = table.score[(table.score < score) & np.isfinite(table.score)]
    return grid.sign * grid.above(grid.sign * float(lower[0])) if len(lower) else -math.inf


def _shortest(score: float, floor: float) -> float:
    """The score with as few digits as keep it above `floor`, rounded down so that its own rows pass."""
    cuts = (float(Context(digits, ROUND_FLOOR).plus(Decimal(repr(score)))) for digits in range(2, 17))
    return next((cut for cut in cuts if cut > floor and math.isfinite(cut)), score)


def _of_labels(model: Estimates, actual: Ints, predicted: Ints, mass: Mass) -> Estimates:
    whole = model.predictions
    labels = Predictions(
        whole.number, whole.classes, mass, actual, predicted, unit=whole.unit, are_masks=whole.are_masks
    )
    return replace(model, predictions=labels)


def without_scores(model: Estimates) -> Estimates:
    assert isinstance(model.sample.decisions, SingleLabels)
    merged = model.sample.decisions.merged
    return _of_labels(model, merged.actual, merged.predicted, merged.mass)


def estimates_at(model: Estimates, thresholds: Sequence[float]) -> list[Estimates]:
    """What `Estimates.at` gives for the confusion table, from one pass over the scores, not one each."""
    predictions, positive = model.predictions, model.sample.positive
    assert isinstance(predictions.actual, np.ndarray) and positive is not None
    passed = np.searchsorted(thresholds, predictions.cuttable_scores().score, side="right")
    (actual, passed), mass = predictions.mass.merged([predictions.actual, passed])
    return [
        _of_labels(model, actual, np.where(passed > place, positive, 1 - positive), mass)
        for place in range(len(thresholds))
    ]
