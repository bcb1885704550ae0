"""Which averages get no interval and no test, because too many of their classes have a single row.

Such an average runs over the classes that were seen, and about as many went unseen as were seen once.
Nothing in the sample says how the model does on those.
"""

import numpy as np

from fourfold.base.arrays import Flags, Floats, Ints, sum_by
from fourfold.inference.shares import class_members
from fourfold.measures.estimators import AtThreshold, Estimator, OfBalancedRanks, OfRanks, OfTable
from fourfold.measures.names import Measure
from fourfold.measures.values import chosen_columns
from fourfold.tally.counting import number_groups
from fourfold.tally.decisions import Members, SingleLabels
from fourfold.tally.mass import Mass, kish
from fourfold.tally.sample import Sample

# An average's noise is that of the root of its number of classes. Where more than this many times that
# root were seen once, the unseen classes matter more than the noise.
MOST_SEEN_ONCE = 2


def why_too_rare(measure: Measure, kind: Estimator, sample: Sample) -> str | None:
    if not _rests_on_rare_classes(measure, kind, sample):
        return None
    if isinstance(sample.decisions, SingleLabels):
        merged = sample.decisions.merged
        sample = Sample(merged.mass, merged)
    return _reasons(sample, np.zeros(len(sample.mass.n), np.int8), 1)[0]


def why_rare_in_slices(
    measure: Measure, kind: Estimator, sample: Sample, groups: Ints, size: int
) -> list[str | None]:
    return _reasons(sample, groups, size) if _rests_on_rare_classes(measure, kind, sample) else [None] * size


def _rests_on_rare_classes(measure: Measure, kind: Estimator, sample: Sample) -> bool:
    """Whether a class can count for much however few rows it has, and there are enough for too many."""
    if measure.label is not None or (sample.decisions and len(sample.decisions.chosen) <= MOST_SEEN_ONCE**2):
        return False
    if isinstance(kind, OfTable):
        return kind.weighs_classes_alike or (measure.average == "weighted" and not measure.metric.is_bounded)
    is_of_each_ranking = isinstance(kind, OfRanks | AtThreshold) and measure.average == "macro"
    return is_of_each_ranking or isinstance(kind, OfBalancedRanks)


def _reasons(sample: Sample, groups: Ints, size: int) -> list[str | None]:
    (cell, label), chosen = _actual_classes(sample)
    (kept,) = chosen[label].nonzero()
    if not len(kept):
        return [None] * size
    group, rows = _worth(sample.mass[cell[kept]], groups[cell[kept]], label[kept])
    # Unequal weights can make a few rows worth one.
    single, seen = (np.bincount(group[(rows > 0) & (rows < most)], minlength=size) for most in (1.5, np.inf))
    unit = "row" if sample.mass.cluster is None else "cluster"
    return [
        f"too many rare classes: {some:,} of {all_:,} rest on a single {unit}" if is_too_many else None
        for some, all_, is_too_many in zip(single, seen, single > MOST_SEEN_ONCE * seen**0.5, strict=True)
    ]


def _actual_classes(sample: Sample) -> tuple[Members, Flags]:
    """Each cell's classes, and which classes an average runs over."""
    if sample.decisions is None:
        assert sample.class_scores is not None
        return Members.of(sample.class_scores.truth), chosen_columns(sample, sample.class_scores)
    hits, _, misses = class_members(sample.decisions)
    return Members(*map(np.append, hits, misses)), sample.decisions.chosen


def _worth(mass: Mass, groups: Ints, labels: Ints) -> tuple[Ints, Floats]:
    """For each class in each group: the group, and how many independent units the class has there."""
    weight, square = mass.weight, mass.squares
    if mass.cluster is not None:
        (groups, labels), mass = mass.merged([groups, labels])
        weight, square = mass.weight, mass.weight**2.0
    pairs, (group, _) = number_groups([groups, labels])
    return group.astype(np.intp), kish(*(sum_by(pairs, part, len(group)) for part in (weight, square)))
