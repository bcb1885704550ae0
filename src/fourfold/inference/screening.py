"""The test of slices for any metric that has no exact one. A slice gets the larger p of two tests.

The first asks whether its rows move the whole sample's value as rows picked at random would. That holds
for few rows and far out in the tail, whatever the metric's bias, but it also answers to a slice that only
has another mix of classes. The second sets the slice's own interval against that of the other rows.
"""

import math
from dataclasses import replace

import numpy as np

from fourfold.base.arrays import Flags, Floats, Ints, divide, sum_by
from fourfold.inference.binomial import critical
from fourfold.inference.influence import influence_of, table_influence
from fourfold.inference.intervals import interval
from fourfold.inference.rare_classes import why_rare_in_slices
from fourfold.inference.resampling import resampled_class
from fourfold.inference.settings import TEST_LEVEL, UNMEASURABLE, GroupTests, Interval, Settings
from fourfold.measures.estimators import Estimator, OfTable
from fourfold.measures.names import Measure
from fourfold.measures.values import value_of, why_undefined
from fourfold.tally.counting import number_groups
from fourfold.tally.mass import Mass, kish
from fourfold.tally.sample import Sample
from fourfold.tally.sorting import rows_by_group

FEWEST_ROWS = 10
TOO_FEW_ROWS = f"too few rows: it takes {FEWEST_ROWS}"
# The cost of a table's influence grows with the square of its classes.
MOST_CLASSES = 2000
# A slice with less of the weight than this is set against all the rows, which saves a pass over them.
SMALL_SLICE = 0.1
INFLUENCE_BINS = 1024


def screened(
    measure: Measure,
    kind: Estimator,
    sample: Sample,
    groups: Ints,
    size: int,
    settings: Settings,
    values: Floats | None,
    few_clusters: list[str | None],
) -> GroupTests:
    mass, value = sample.mass, float(value_of(measure, sample))
    if reason := why_undefined(measure, sample, value) or _why_too_large(measure, kind, sample):
        return GroupTests.none(size, reason)
    cells = (
        table_influence(measure, sample) if isinstance(kind, OfTable) else influence_of(measure, sample).cells
    )
    p, higher = _as_if_at_random(cells, mass, groups, size)
    rare = why_rare_in_slices(measure, kind, sample, groups, size)
    too_few = [few or why for few, why in zip(few_clusters, rare, strict=True)]
    reasons, total = _why_too_small(mass, groups, size, too_few), float(mass.weight.sum())
    strict = replace(settings, level=TEST_LEVEL, interval="auto")

    def estimate(part: Sample) -> tuple[float, Interval]:
        if measure.metric.may_grow:
            part = part.scaled_to(total)
        own = float(value_of(measure, part))
        return own, interval(measure, part, strict, own)

    whole = None
    for group, members in enumerate(rows_by_group(groups, size)):
        if reasons[group]:
            continue
        own = float(value_of(measure, sample[members]) if values is None else values[group])
        unmeasurable = UNMEASURABLE if math.isnan(p[group]) else None
        reasons[group] = why_undefined(measure, sample, own) or unmeasurable
        # The second test costs far more, and can only matter to a slice that passed the first.
        if reasons[group] or p[group] > 1 - settings.level:
            continue
        if mass.weight[members].sum() < SMALL_SLICE * total:
            others = whole = whole or estimate(sample)
        else:
            others = estimate(sample[np.flatnonzero(groups != group)])
        second, reasons[group] = apart(estimate(sample[members]), others, bool(higher[group]))
        p[group] = max(p[group], second)
    return GroupTests.where_tested(p, reasons, higher)


def _why_too_large(measure: Measure, kind: Estimator, sample: Sample) -> str | None:
    of_all_classes = isinstance(kind, OfTable) and resampled_class(measure, sample) is None
    if of_all_classes and sample.decisions and len(sample.decisions.chosen) > MOST_CLASSES:
        return f"too many classes: the limit is {MOST_CLASSES:,}"
    return None


def _inside_and_outside(values: Floats, groups: Ints, size: int) -> Floats:
    inside = sum_by(groups, values, size).astype(np.float64)
    return np.array([inside, inside.sum() - inside])


def _rows(mass: Mass, groups: Ints, size: int) -> Floats:
    """The effective rows in each slice, and outside it."""
    return kish(*(_inside_and_outside(part, groups, size) for part in (mass.weight, mass.squares)))


def _clusters(mass: Mass, groups: Ints, size: int) -> Ints:
    """How many clusters each slice has rows of."""
    held = mass.weight > 0
    return np.bincount(number_groups([groups[held], mass.clusters[0][held]])[1][0], minlength=size)


def _why_too_small(mass: Mass, groups: Ints, size: int, few_clusters: list[str | None]) -> list[str | None]:
    inside, outside = _rows(mass, groups, size) * (1 + 1e-9) < FEWEST_ROWS
    return [
        TOO_FEW_ROWS if small else "too few other rows" if large else few
        for small, large, few in zip(inside, outside, few_clusters, strict=True)
    ]


def _as_if_at_random(influence: Floats, mass: Mass, groups: Ints, size: int) -> tuple[Floats, Flags]:
    """The p of each slice's mean influence against that of the other rows, and whether it is higher."""
    from scipy.special import stdtr

    weight, count = mass.weight, kish(mass.weight, mass.squares)
    influence = np.where(weight > 0, influence, 0)
    influence = influence - influence @ weight / weight.sum()
    scatter = divide(influence**2 @ mass.squares, mass.squares.sum()) / mass.kept_by_clusters(influence)
    if not 0 < scatter < np.inf:
        return np.full(size, np.nan), np.zeros(size, bool)
    inside, outside = divide(*(_inside_and_outside(x, groups, size) for x in (influence * weight, weight)))
    rows = _rows(mass, groups, size)
    z = np.nan_to_num(divide(inside - outside, np.sqrt(scatter * divide(1, rows).sum(0))))
    # The smaller side decides how skewed the gap is, and a cluster may act as a single row.
    units = rows.min(0) if mass.cluster is None else np.minimum(rows.min(0), _clusters(mass, groups, size))
    of_row = divide(influence * weight, count)[count > 0]
    of_smaller = np.select([rows[0] < rows[1], rows[0] > rows[1]], [z, -z], np.abs(z))
    root = _signed_root(of_smaller, np.maximum(units, 1), of_row, count[count > 0])
    return 2 * stdtr(mass.freedom, -root), z > 0


def _signed_root(z: Floats, units: Floats, values: Floats, count: Floats) -> Floats:
    """What a sum of `units` of these values, `z` deviations from 0, amounts to on the normal scale.

    This is the saddlepoint's leading term. It follows a long tail, such as log loss has, where z would not.
    """
    from scipy.special import logsumexp

    values = values / np.sqrt(values**2 @ count / count.sum())
    bins = ((values - values.min()) / np.ptp(values) * (INFLUENCE_BINS - 1)).astype(np.intp)
    held = sum_by(bins, count, INFLUENCE_BINS)
    atoms = divide(sum_by(bins, values * count, INFLUENCE_BINS), held)[held > 0]
    chances = held[held > 0] / held.sum()
    # Half a typical step is taken off, as a continuity correction does for a count.
    excess = np.maximum(np.abs(z) * np.sqrt(units) - chances @ np.abs(atoms) ** 3 / 2, 0)
    tilts = np.geomspace(1e-6, 1e2, 160)
    up, down = (logsumexp(np.outer(side * tilts, atoms), b=chances, axis=1) for side in (1, -1))
    rate = (np.outer(excess, tilts) - units[:, None] * np.where(z[:, None] > 0, up, down)).max(1)
    return np.asarray(np.minimum(np.sqrt(2 * np.maximum(rate, 0)), np.abs(z)))


def apart(
    own: tuple[float, Interval], others: tuple[float, Interval], is_higher: bool
) -> tuple[float, str | None]:
    """The p that a slice lies on this side of the other rows, from how far their intervals reach."""
    if reason := own[1].reason or (others[1].reason and f"in the other rows, {others[1].reason}"):
        return math.nan, reason
    (lower, below), (higher, above) = (others, own) if is_higher else (own, others)
    z = divide(higher - lower, math.hypot(below.high - lower, higher - above.low)) * critical(TEST_LEVEL)
    return math.erfc(z / math.sqrt(2)) if z > 0 else 1.0, None
