"""The design that a tally states: its strata, what its weights follow, and which rows lack a label."""

from dataclasses import replace

import numpy as np

from fourfold.base.arrays import Array, Ints, divide, sum_by
from fourfold.base.errors import InputError
from fourfold.base.notes import Note
from fourfold.interpret.missing import leaves_unlabelled
from fourfold.interpret.predictions import Predictions
from fourfold.interpret.unlabelled import StandIns
from fourfold.interpret.weights import weights_follow
from fourfold.options import Options
from fourfold.tally.cells import Cells, Coded, as_coded
from fourfold.tally.counting import number_groups
from fourfold.tally.layout import ACTUAL, PROXY, STRATA, Layout
from fourfold.tally.mass import Mass, Strata


def with_design(
    models: list[Predictions], cells: Cells, layout: Layout, options: Options
) -> tuple[list[Predictions], Ints | None, list[Note]]:
    """The models under their design; the cells that they keep, unless all; and what to say of it."""
    mass, keys = models[0].mass, [as_coded(cells.keys[key]).codes for key in layout.keys_of(STRATA)]
    strata = number_groups(keys)[0] if keys else None
    truth, is_open = cells.keys.get(ACTUAL), leaves_unlabelled(layout, options.missing)
    if is_open and isinstance(truth, Coded) and None in truth.values:
        stand_ins = StandIns(models, cells, layout, strata)
        return stand_ins.models(), stand_ins.labelled, stand_ins.notes()
    if mass.square is None:
        if strata is not None and not is_open:
            raise InputError(
                f"{Options.strata} needs the strata's sizes. Give how many rows each row stands for as"
                f" {Options.weight}, with sampling weights, or keep the unlabelled rows and give"
                f" {Options.missing('unlabelled')}."
            )
    else:
        mass = replace(mass, follows=weights_follow(models, strata))
        if strata is not None and mass.cluster is None:
            mass = replace(mass, strata=_stated(strata, mass))
        models = [replace(model, mass=mass) for model in models]
    unused = [Note("proxy-unused", "Every row has a true label, so the proxy was not used.")]
    return models, None, unused if PROXY in cells.keys else []


def _stated(strata: Ints, mass: Mass) -> Strata:
    """The population is itself a sample of what the model will meet, so it only nearly fixes their sizes."""

    def total(values: Array) -> Array:
        return sum_by(strata, values, int(strata.max()) + 1)

    # Weights may have been rescaled, but none stands for less than its own row.
    one_row = min((mass.weight / mass.n)[mass.weight > 0].min(), 1)
    known = 1 - one_row * divide(total(mass.weight), total(mass.squares))
    return Strata(strata, total(mass.n * (mass.weight > 0)), np.clip(np.nan_to_num(known), 0, 1))
