"""What decided the sampling weights, as far as the rows show it.

It matters for the rows that were not drawn. In an audit of all alarms and a few of the rest, an unseen miss
is as heavy as the other cleared rows. In a study of all cases and a few controls, it is as light as a case.
"""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from fourfold.base.arrays import Array, Floats, Ints, divide, sum_by
from fourfold.interpret.predictions import Predictions
from fourfold.tally.counting import number_groups
from fourfold.tally.mass import Mass

MOST_CELLS, SCORE_BANDS = 20_000, 20
# Weights within this factor of each other are alike.
ALIKE = 2.0
# The truth decides where it leaves this much less of the weights' scatter than the prediction does.
CLEARLY_BETTER = 4


def weights_follow(
    models: Sequence[Predictions], strata: Ints | None = None
) -> Literal["truth", "prediction", "either"]:
    """The most cautious answer that suits every model. Equal weights need none, and follow the truth."""
    mass = models[0].mass
    if mass.square is None or not isinstance(models[0].actual, np.ndarray):
        return "truth"
    (cells,) = mass.weight.nonzero()
    cells = cells[:: len(cells) // MOST_CELLS + 1]
    if _scatter(*(part[cells].sum() for part in (mass.n, mass.weight, mass.square))) < 1e-9:
        return "truth"
    found = {_follow(model[cells]) for model in models}
    if strata is not None and len(mass.merged([strata, models[0].actual])[1].n) > len(
        mass.merged([strata])[1].n
    ):
        # Strata that mix the classes were not made from the truth.
        found = {"either" if each == "truth" else each for each in found}
    return "truth" if found == {"truth"} else "prediction" if found == {"prediction"} else "either"


def _scatter(n: Array, weight: Array, square: Array) -> Floats:
    """About the variance of the weights' logarithms, and 0 for equal weights."""
    return np.asarray(np.log(n * divide(square, weight) / weight))


def _answers(model: Predictions) -> list[Ints]:
    """Keys for the rows that a model treats alike."""
    keys = [model.predicted] if isinstance(model.predicted, np.ndarray) else []
    if model.scored is not None and (score := model.scored.values).ndim == 1:
        # Bands of the rows as drawn, since the light ones are what tells an audit from a study of cases.
        cuts = np.quantile(score, np.arange(1, SCORE_BANDS) / SCORE_BANDS, method="lower")
        keys.append(np.searchsorted(cuts, score))
    return keys or [np.zeros(len(model.mass.n), np.int8)]


def _follow(model: Predictions) -> str:
    rows = Mass(model.mass.n, model.mass.weight, model.mass.square)
    (actual, answer), mass = rows.merged([np.asarray(model.actual), number_groups(_answers(model))[0]])
    level = np.log(mass.weight / mass.n)

    def left_by(key: Ints) -> float:
        means = divide(sum_by(key, level, int(key.max()) + 1), np.bincount(key))
        return float((np.square(level - means[key]) + _scatter(mass.n, mass.weight, mass.squares)).sum())

    n, weight, square = (
        sum_by(actual, x, int(actual.max()) + 1) for x in (mass.n, mass.weight, mass.squares)
    )
    is_even = _scatter(n[n > 1], weight[n > 1], square[n > 1]) < 1e-9
    # One class of equal weights beside one of unequal weights may only lack its heavy rows.
    if CLEARLY_BETTER * left_by(actual) < left_by(answer) - 1e-9 and is_even.all() >= is_even.any():
        return "truth"
    lightest, heaviest = np.full((2, int(answer.max()) + 1), [[np.inf], [-np.inf]])
    np.minimum.at(lightest, answer, level)
    np.maximum.at(heaviest, answer, level)
    is_blind_to_truth = (np.bincount(answer) > 1) & (heaviest - lightest < np.log(ALIKE))
    return "prediction" if is_blind_to_truth.any() else "either"
