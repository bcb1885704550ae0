"""The fewest rows at which fourfold's own interval or test, run on the expected data, is good enough."""

import math
from collections.abc import Callable
from dataclasses import replace
from statistics import NormalDist

import numpy as np

from fourfold.base.arrays import Floats
from fourfold.base.errors import InputError
from fourfold.inference.delong import pair_influence
from fourfold.inference.influence import influence_of, table_influence
from fourfold.inference.intervals import interval
from fourfold.inference.paired import difference
from fourfold.inference.settings import Interval, Paired, Settings
from fourfold.measures.estimators import Mean, PairShare
from fourfold.measures.names import Measure
from fourfold.measures.values import estimator_of, scores_for, value_of
from fourfold.results.sampling.imagined import Outlook
from fourfold.results.sampling.wishes import DIFFERENCE, MARGIN, USUAL_POWER
from fourfold.tally.mass import Mass
from fourfold.tally.sample import Sample
from fourfold.tally.scores import Scores

FEWEST_ROWS, MOST_ROWS = 2, 10**10


def under(sample: Sample, mass: Mass) -> Sample:
    return sample._of_cells(np.arange(len(mass.n)), mass)


def _as_rows(samples: list[Sample], rows: float) -> list[Sample]:
    """That many independent rows, which fall on the cells exactly as the population does."""
    whole = samples[0].mass
    mass = Mass(whole.n, whole.weight * (rows / whole.weight.sum()))
    return [under(sample, mass) for sample in samples]


def bounds_of(measure: Measure, samples: list[Sample], settings: Settings) -> Interval | Paired:
    """The interval of one model's value, or of the difference between two."""
    first, *others = samples
    return difference(measure, first, others[0], settings) if others else interval(measure, first, settings)


def expected_bounds(outlook: Outlook, rows: int, settings: Settings) -> Interval | Paired:
    return bounds_of(outlook.measure, _as_rows(outlook.samples, rows / outlook.inflation), settings)


def cell_influence(measure: Measure, sample: Sample) -> Floats:
    """How far a row in each cell moves the measure, up to a constant."""
    (measure, kind), scores = estimator_of(measure, sample), scores_for(measure, sample)
    if measure.metric.is_of_decisions and not isinstance(kind, Mean):
        return table_influence(measure, sample)
    if isinstance(kind, PairShare) and isinstance(scores, Scores):
        return pair_influence(kind, scores, float(value_of(measure, sample)))
    return influence_of(measure, sample).cells


def _spread_of_one_row(outlook: Outlook) -> float:
    """The difference's standard deviation, times the root of the rows."""
    rows = 1e6
    first, second = _as_rows(outlook.samples, rows)
    change = cell_influence(outlook.measure, second) - cell_influence(outlook.measure, first)
    change -= np.average(change, weights=first.mass.weight)
    return math.sqrt(first.mass.variance(change) * rows * outlook.inflation)


def fewest_rows(outlook: Outlook, settings: Settings) -> int:
    wishes, slack = outlook.wishes, 0.0
    target = wishes.margin or abs(wishes.difference or 0)
    if wishes.margin is None:
        # The test succeeds when the difference found, which scatters about the true one, passes its margin.
        slack = NormalDist().inv_cdf(wishes.power or USUAL_POWER) * _spread_of_one_row(outlook)

    def reach(rows: int) -> float:
        found = expected_bounds(outlook, rows, settings)
        return (found.high - found.low) / 2 + slack / math.sqrt(rows)

    if not reach(MOST_ROWS) <= target:
        reason = expected_bounds(outlook, MOST_ROWS, settings).reason
        raise InputError(
            f"No study of {outlook.measure.name} can be planned: {reason}."
            if reason
            else f"That takes more than {MOST_ROWS:,} rows. Give a larger"
            f" {MARGIN if wishes.margin else DIFFERENCE}."
        )
    return _first_that(lambda rows: reach(rows) <= target)


def _first_that(is_enough: Callable[[int], bool]) -> int:
    """Comes from above, since an interval of a handful of rows may be narrow by accident."""
    enough = MOST_ROWS
    while enough // 4 >= FEWEST_ROWS and is_enough(enough // 4):
        enough //= 4
    short = max(enough // 4, FEWEST_ROWS - 1)
    while enough - short > 1:
        middle = (short + enough) // 2
        short, enough = (short, middle) if is_enough(middle) else (middle, enough)
    return enough


def inflation_by_clusters(measure: Measure, samples: list[Sample], settings: Settings) -> float:
    """The design effect: how much wider these rows' interval is, squared, than if they were independent."""
    mass = samples[0].mass
    if mass.cluster is None:
        return 1.0
    apart = [under(sample, replace(mass, cluster=None)) for sample in samples]
    together, alone = (bounds_of(measure, each, settings) for each in (samples, apart))
    if together.reason:
        raise InputError(f"The pilot cannot show how alike a cluster's rows are: {together.reason}.")
    return max(((together.high - together.low) / (alone.high - alone.low)) ** 2, 1.0)
