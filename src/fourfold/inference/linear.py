"""Any measure as a straight line in the weights of its cells, whichever kind of estimator it is."""

import math
from dataclasses import dataclass

import numpy as np

from fourfold.base.arrays import Floats, divide
from fourfold.inference.delong import class_sizes, pair_influence
from fourfold.inference.influence import NUDGE, influence_of, table_influence
from fourfold.inference.resampling import resampled_class
from fourfold.inference.shares import against_the_rest, as_share
from fourfold.measures.estimators import NoInterval, OfTable, PairShare, RowShare, Share
from fourfold.measures.names import Measure
from fourfold.measures.values import estimator_of, mass_for, scores_for, value_of
from fourfold.tally.sample import Sample
from fourfold.tally.scores import Scores


@dataclass(frozen=True, eq=False)
class Linear:
    value: float
    cells: Floats
    """The change in the value for each unit of weight added to a cell."""
    step: float
    """How far one badly predicted row would move it, which rows that all agree cannot show."""
    excess: float = 0.0
    """How much noise alone may have added to it."""

    def minus(self, other: "Linear") -> "Linear":
        return Linear(self.value - other.value, self.cells - other.cells, max(self.step, other.step))


def linear(measure: Measure, sample: Sample) -> Linear | None:
    """None where the measure has no finite value, or no interval."""
    (measure, kind), value = estimator_of(measure, sample), float(value_of(measure, sample))
    if not math.isfinite(value) or isinstance(kind, NoInterval):
        return None
    if isinstance(kind, Share | RowShare):
        return _of_share(measure, kind, sample, value)
    if isinstance(kind, OfTable):
        return _of_table(measure, kind, sample, value)
    if isinstance(kind, PairShare) and isinstance(scores := scores_for(measure, sample), Scores):
        cells = pair_influence(kind, scores, value)
        # The only row of a class shows no scatter, and the jackknife then takes over.
        if np.isfinite(cells).all():
            return Linear(value, cells, kind.span / 2 / min(class_sizes(scores)))
    found = influence_of(measure, sample)
    if not np.isfinite(found.cells).all():
        return None
    return Linear(value, found.cells, found.stride / found.rows, found.excess)


def _of_share(measure: Measure, kind: Share | RowShare, sample: Sample, value: float) -> Linear:
    share, kinds = as_share(measure, kind, sample)
    mass = mass_for(measure, sample)
    among = share.among[kinds] & (mass.weight > 0)
    whole = float(mass.weight @ among)
    part = float(mass.weight @ share.hits[kinds]) / whole
    ends = np.clip([part - NUDGE, part + NUDGE], 0, 1)
    slope = float(np.diff(share.to_value(ends))[0] / np.diff(ends)[0])
    cells = ((share.hits - part) * slope / whole)[kinds] * among
    return Linear(value, cells, abs(slope) * float(mass.squares @ among) / whole**2)


def _of_table(measure: Measure, kind: OfTable, sample: Sample, value: float) -> Linear | None:
    assert sample.decisions is not None
    mass, label = sample.mass, resampled_class(measure, sample)
    if not np.isfinite(cells := table_influence(measure, sample)).all():
        return None
    step = 1 / mass.effective_rows()
    decisions = sample.decisions if label is None else against_the_rest(sample.decisions, label)
    support = decisions.table.counts.support
    if kind.weighs_classes_alike or (len(support) == 2 and not measure.average):
        # A row of a rare class moves such a value far.
        step *= float(np.linalg.norm(divide(mass.weight.sum(), support[support > 0]))) / len(support)
    return Linear(value, cells - cells @ mass.weight / mass.weight.sum(), step)
