"""Which tests rest on too few clusters to run, although the whole sample has enough."""

import numpy as np

from fourfold.base.arrays import Flags, Ints
from fourfold.inference.shares import as_share, class_flags, class_members
from fourfold.measures.estimators import Estimator, OfTable, RowShare, Share
from fourfold.measures.names import Measure
from fourfold.measures.registry import Basis
from fourfold.measures.values import class_of, mass_for, scores_for
from fourfold.tally.counting import number_groups
from fourfold.tally.decisions import LabelSets, SingleLabels
from fourfold.tally.mass import FEWEST_CLUSTERS, TOO_FEW_CLUSTERS, Mass
from fourfold.tally.sample import Sample
from fourfold.tally.scores import Scores

TOO_FEW_OTHER_CLUSTERS = f"in the other rows, {TOO_FEW_CLUSTERS}"


def why_few_in_slices(
    measure: Measure, kind: Estimator, sample: Sample, groups: Ints, size: int
) -> list[str | None]:
    if sample.mass.cluster is None:
        return [None] * size
    inside, outside = np.any([_few(part, groups, size) for part in _rests_on(measure, kind, sample)], axis=0)
    return [
        TOO_FEW_CLUSTERS if here else TOO_FEW_OTHER_CLUSTERS if elsewhere else None
        for here, elsewhere in zip(inside, outside, strict=True)
    ]


def why_few_in_pair(measure: Measure, kind: Estimator, first: Sample, second: Sample) -> str | None:
    if first.mass.cluster is None:
        return None
    parts = [*_rests_on(measure, kind, first), *_rests_on(measure, kind, second)]
    if isinstance(kind, Share) and not kind.is_of_fixed_rows:
        # False alarms in many clusters say nothing of how well the class's own rows are found.
        parts += _actual_classes(measure, first)[:1]
    everything = np.zeros(len(first.mass.n), np.int8)
    return TOO_FEW_CLUSTERS if any(_few(part, everything, 1)[0, 0] for part in parts) else None


def classes_of_few(decisions: SingleLabels | LabelSets) -> Flags:
    """For each class, whether its own rows lie in too few clusters."""
    size = len(decisions.chosen)
    if decisions.mass.cluster is None:
        return np.zeros(size, bool)
    hits, _, misses = class_members(decisions)
    cell, label = np.append(hits.cell, misses.cell), np.append(hits.label, misses.label)
    return np.asarray(_few(decisions.mass[cell], label, size)[0])


def _rests_on(measure: Measure, kind: Estimator, sample: Sample) -> list[Mass]:
    """The sets of rows that each need enough clusters."""
    mass = mass_for(measure, sample)
    if isinstance(kind, Share | RowShare):
        share, kinds = as_share(measure, kind, sample)
        return [mass.only(share.among[kinds])]
    if isinstance(kind, OfTable):
        # A total, such as a profit, can be judged without one of the classes.
        return [mass, *([] if kind.may_grow else _actual_classes(measure, sample))]
    if measure.metric.is_of_ranks and isinstance(scores := scores_for(measure, sample), Scores):
        return [scores.mass.only(scores.positive), scores.mass.only(~scores.positive)]
    return [mass]


def _actual_classes(measure: Measure, sample: Sample) -> list[Mass]:
    """The positives and the negatives, for a measure of one class against the rest."""
    decisions, label = sample.decisions, class_of(measure, sample)
    if decisions is None or label is None or measure.average:
        return []
    if measure.metric.basis is Basis.TABLE and measure.label is None and len(decisions.chosen) > 2:
        return []
    actual, mass = class_flags(decisions, label)[0], mass_for(measure, sample)
    return [mass.only(actual), mass.only(~actual)]


def _few(mass: Mass, groups: Ints, size: int) -> Flags:
    """Whether each group's rows lie in too few clusters, then whether those outside it do.

    No rows at all are not too few: the value is then undefined, or does not depend on them.
    """
    assert mass.cluster is not None
    if not (held := mass.weight > 0).any():
        return np.zeros((2, size), bool)
    _, (group, cluster) = number_groups([groups[held], mass.cluster[held]])
    _, codes, groups_met = np.unique(cluster, return_inverse=True, return_counts=True)
    inside, its_alone = (np.bincount(each, minlength=size) for each in (group, group[groups_met[codes] == 1]))
    clusters = np.array([inside, len(groups_met) - its_alone])
    return np.asarray((clusters > 0) & (clusters < FEWEST_CLUSTERS))
