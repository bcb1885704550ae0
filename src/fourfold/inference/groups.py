"""Values, intervals and tests for every slice at once."""

from dataclasses import replace

import numpy as np

from fourfold.base.arrays import Array, Flags, Floats, Ints, divide, sum_by
from fourfold.inference.binomial import critical, fisher_p
from fourfold.inference.delong import pairs_won, typical_trials
from fourfold.inference.few_clusters import why_few_in_slices
from fourfold.inference.screening import screened
from fourfold.inference.settings import TEST_LEVEL, GroupTests, Intervals, Settings, why_no_interval
from fourfold.inference.shares import Shares, as_share, group_shares, hit_shares, no_intervals
from fourfold.inference.trainings import mean_group_tests
from fourfold.measures.estimators import NoInterval, PairShare, RowShare, Share
from fourfold.measures.names import Measure
from fourfold.measures.values import estimator_of, mass_for, scores_for, why_inapplicable
from fourfold.tally.counting import number_groups
from fourfold.tally.mass import Mass, kish
from fourfold.tally.sample import Sample
from fourfold.tally.scores import Scores


def group_estimates(
    measure: Measure, sample: Sample, groups: Ints, size: int, settings: Settings
) -> tuple[Floats, Intervals] | None:
    """Each slice's value and interval; None for a measure that is neither a proportion nor F1."""
    measure, kind = estimator_of(measure, sample)
    if not isinstance(kind, Share | RowShare) or why_inapplicable(measure, sample) or sample.mass.trainings:
        return None
    shares = group_shares(*as_share(measure, kind, sample), groups, size, mass_for(measure, sample))
    values = measure.metric.compute(shares.counts) if shares.kind.of else shares.value
    reason = why_no_interval(sample.mass, settings)
    return values, no_intervals(size, reason) if reason else shares.intervals(settings)


def share_intervals(hit: Flags, groups: Ints, size: int, mass: Mass, settings: Settings) -> Intervals:
    """The interval of each group's share of hits."""
    reason = why_no_interval(mass, settings)
    return no_intervals(size, reason) if reason else hit_shares(hit, mass, groups, size).intervals(settings)


def shares_for_gaps(
    measure: Measure, sample: Sample, groups: Ints, size: int, *, of_others: bool = False
) -> Shares:
    """Each slice's share, or that of the rows outside it, as uncertain as it is in a gap."""
    measure, kind = estimator_of(measure, sample)
    assert isinstance(kind, Share | RowShare)
    # A stratum that spans both sides gives one what it takes from the other, and so steadies no gap.
    mass = replace(mass_for(measure, sample), strata=None)
    return group_shares(*as_share(measure, kind, sample), groups, size, mass, of_others=of_others)


def group_tests(
    measure: Measure,
    sample: Sample,
    groups: Ints,
    size: int,
    settings: Settings,
    values: Floats | None = None,
) -> GroupTests:
    """Whether each slice differs from all the other rows. Passing their `values` saves time."""
    if sample.mass.trainings:
        return mean_group_tests(
            measure, sample, groups, settings, lambda run, own: group_tests(measure, run, own, size, settings)
        )
    if reason := why_inapplicable(measure, sample) or sample.mass.why_unsound:
        return GroupTests.none(size, reason)
    measure, kind = estimator_of(measure, sample)
    if isinstance(kind, NoInterval):
        return GroupTests.none(size, kind.reason)
    if size == 1:
        return GroupTests.none(size, "there are no other rows")
    few = why_few_in_slices(measure, kind, sample, groups, size)
    if isinstance(kind, Share | RowShare):
        inside, outside = (shares_for_gaps(measure, sample, groups, size, of_others=x) for x in (False, True))
        sides = inside.value, inside.trials(TEST_LEVEL), outside.value, outside.trials(TEST_LEVEL)
    elif isinstance(kind, PairShare) and isinstance(scores := scores_for(measure, sample), Scores):
        sides = _auc_sides(scores, groups.astype(np.intp), size)
    else:
        return screened(measure, kind, sample, groups, size, settings, values, few)
    p, reason = fisher_p(*sides), f"{measure.metric.undefined}, here or in the other rows"
    reasons = [reason if missing else why for missing, why in zip(np.isnan(p), few, strict=True)]
    return GroupTests.where_tested(p, reasons, sides[0] > sides[2])


def _auc_sides(scores: Scores, groups: Ints, size: int) -> tuple[Floats, Floats, Floats, Floats]:
    """Each slice's AUC and the trials that it is worth, then those of the other rows.

    Unlike a normal test, Fisher's on these holds for a few rows.
    """
    mass, slots = scores.mass, 2 * groups + ~scores.positive

    def by_class(values: Array) -> Floats:
        return sum_by(slots, values, 2 * size).reshape(size, 2).T.astype(np.float64)

    def of_others(sums: Floats) -> Floats:
        return np.asarray(sums.sum(1, keepdims=True) - sums)

    weight, square = by_class(mass.weight), by_class(mass.squares)
    steps, (group_of_step, _) = number_groups([groups, scores.steps])
    won_inside, won_overall = pairs_won(scores, steps, group_of_step), pairs_won(scores, scores.steps)
    inside, overall = by_class(won_inside * mass.weight)[0], by_class(won_overall * mass.weight)
    outside = overall[0].sum() - overall.sum(0) + inside
    auc, other_auc = (
        np.where(pairs > 0, np.clip(divide(won, pairs), 0, 1), np.nan)
        for won, pairs in ((inside, weight.prod(0)), (outside, of_others(weight).prod(0)))
    )
    # A small slice cannot show how far placements scatter, so the whole sample sets a floor.
    totals = weight.sum(1)
    pooled = float(np.clip(divide(overall[0].sum(), totals.prod()), 0, 1))
    gaps = divide(won_overall, np.where(scores.positive, totals[1], totals[0])) - pooled
    scatter = divide(by_class(gaps**2 * mass.weight).sum(1), totals * pooled * (1 - pooled))[:, None]

    # And every slice is taken to lose as much to its clusters as the whole sample does.
    kept = mass.kept_by_clusters(np.nan_to_num(divide(gaps, np.where(scores.positive, *totals))))

    def trials(rows: Floats) -> Floats:
        measured = divide(1, divide(scatter, rows).sum(0) + divide(1 - scatter.sum(), rows.prod(0)))
        return kept * np.fmin(measured, typical_trials(pooled, *rows))

    class_weight = weight.T.ravel()
    own = np.nan_to_num(
        divide(divide(won_inside, class_weight[slots ^ 1]) - auc[groups], class_weight[slots]),
        posinf=0,
        neginf=0,
    )
    worth = np.fmin(trials(kish(weight, square)), _measured_trials(auc, own, groups, mass))
    return auc, worth, other_auc, trials(kish(of_others(weight), of_others(square)))


def _measured_trials(auc: Floats, influence: Floats, groups: Ints, mass: Mass) -> Floats:
    """The trials that each group's own scatter allows; NaN where it shows none."""
    size, one_trial = len(auc), np.where((auc > 1e-12) & (auc < 1 - 1e-12), auc * (1 - auc), np.nan)
    if mass.cluster is None:
        return divide(one_trial, sum_by(groups, influence**2 * mass.squares, size))
    pairs, (group, _) = number_groups([groups, mass.clusters[0]])
    moved, weight = (
        sum_by(pairs, values, len(group)) for values in (influence * mass.weight, 1.0 * mass.weight)
    )
    count = kish(sum_by(group, weight, size), sum_by(group, weight**2, size))
    degrees = np.maximum(count - 1, 1e-2)
    widening = (critical(TEST_LEVEL, degrees) / critical(TEST_LEVEL)) ** 2 * (1 + 1 / degrees)
    measured = divide(one_trial / widening, sum_by(group, moved**2, size))
    return np.fmax(np.where(count > 1.5, measured, 0), count)
