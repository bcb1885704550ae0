"""The difference between two models on the same rows, with an interval and a test that agree."""

import math
from dataclasses import replace

import numpy as np

from fourfold.base.arrays import Array, Flags, Floats, Ints, divide
from fourfold.inference.average_bias import NO_BIAS, Allowance, allowance, of_difference
from fourfold.inference.binomial import chance_of_at_least, clopper_pearson, critical
from fourfold.inference.delong import class_sizes, pair_influence, unseen_step
from fourfold.inference.few_clusters import classes_of_few, why_few_in_pair
from fourfold.inference.found_thresholds import point_difference
from fourfold.inference.influence import farthest_row, influence_of
from fourfold.inference.intervals import ASTRAY, holds
from fourfold.inference.rare_classes import why_too_rare
from fourfold.inference.resampling import Resamples, percentiles, resampled_class, resamples
from fourfold.inference.settings import UNMEASURABLE, Paired, Settings
from fourfold.inference.shares import FN, TP, as_share, class_members, hit_shares
from fourfold.inference.trainings import mean_difference
from fourfold.measures.estimators import (
    AtThreshold,
    Estimator,
    Mean,
    NoInterval,
    OfTable,
    PairShare,
    RowShare,
    Share,
)
from fourfold.measures.names import Measure
from fourfold.measures.registry import Metric
from fourfold.measures.values import estimator_of, mass_for, scores_for, value_of, why_undefined
from fourfold.tally.decisions import LabelSets, SingleLabels
from fourfold.tally.mass import TOO_FEW_CLUSTERS, Mass
from fourfold.tally.sample import Sample
from fourfold.tally.scores import Scores

# In a class, this many imagined rows are fixed and as many broken, so a few changes prove nothing.
IMAGINED_CHANGES = 0.5
# With fewer rows of a class than this, DeLong's statistic is read against Student's t.
FEWEST_FOR_NORMAL = 20

# The low and high bounds and p, each for one difference or for many.
Test = tuple[Array, Array, Array]


def difference(measure: Measure, first: Sample, second: Sample, settings: Settings) -> Paired:
    """The second model's value minus the first's."""
    values = [float(value_of(measure, sample)) for sample in (first, second)]
    if reason := _why_untested(measure, first, second, values):
        return Paired(values[1] - values[0], reason=reason)
    if first.mass.trainings:
        found = mean_difference(measure, first, second, settings, values[1] - values[0])
        return found if found.reason else _finished(measure.metric, found, settings)
    outcome = _test(*estimator_of(measure, first), first, second, settings, values)
    if isinstance(outcome, str):
        return Paired(values[1] - values[0], reason=outcome)
    test, method = outcome
    low, high, p = (float(np.ravel(part)[0]) for part in test)
    return _finished(measure.metric, Paired(values[1] - values[0], low, high, p, method), settings)


def class_differences(metric: Metric, first: Sample, second: Sample, settings: Settings) -> list[Paired]:
    """The difference in a metric of the counts, for every class."""
    old, new = first.decisions, second.decisions
    assert old is not None and new is not None
    if first.mass.trainings:
        return [difference(Measure(metric, label=k), first, second, settings) for k in range(len(old.chosen))]
    before, after = (metric.compute(model.table.counts.as_floats()) for model in (old, new))
    with np.errstate(invalid="ignore"):
        changes = after - before
    kind = metric.estimator
    if reason := kind.reason if isinstance(kind, NoInterval) else first.mass.why_unsound:
        return [Paired(change, reason=reason) for change in changes.tolist()]
    if isinstance(kind, Share) and _is_of_positives_found(kind):
        test, method = _tests_within_classes(old, new, settings.level), _mcnemar_name(first.mass)
    else:
        drawn = resamples([old, new], settings.seed)
        tables = drawn.padded(IMAGINED_CHANGES)
        draws = [metric.compute(drawn.resized(table, metric).counts) for table in tables]
        test, method = _from_draws(changes, draws, drawn, settings.level), "paired-resampled"
    return [
        Paired(change, reason=metric.undefined if math.isnan(change) else metric.infinite)
        if not math.isfinite(change)
        else Paired(change, reason=TOO_FEW_CLUSTERS)
        if few
        else _finished(metric, Paired(change, low, high, p, method), settings)
        for change, low, high, p, few in np.array([changes, *test, classes_of_few(old)]).T.tolist()
    ]


def group_differences(
    measure: Measure, first: Sample, second: Sample, groups: Ints, size: int, settings: Settings
) -> list[Paired] | None:
    """The difference within every slice at once, for a share of fixed, independent rows; else None."""
    (measure, kind), mass = estimator_of(measure, first), first.mass
    if not isinstance(kind, Share | RowShare) or (isinstance(kind, Share) and not kind.is_of_fixed_rows):
        return None
    if not mass.is_plain or mass.strata or mass.why_unsound:
        return None
    (share, old), (_, new) = as_share(measure, kind, first), as_share(measure, kind, second)
    (cells,), mass = share.among[old].nonzero(), mass_for(measure, first)
    hits = share.hits[old[cells]], share.hits[new[cells]]
    before, after = (hit_shares(each, mass[cells], groups[cells], size).value for each in hits)
    test = _mcnemar(*hits, groups[cells], size, mass, cells, settings.level)
    return [
        Paired(change, reason=measure.metric.undefined)
        if math.isnan(change)
        else _finished(measure.metric, Paired(change, low, high, p, _mcnemar_name(mass)), settings)
        for change, low, high, p in np.array([after - before, *test]).T.tolist()
    ]


def _is_of_positives_found(kind: Share) -> bool:
    hits, among = (np.flatnonzero(kinds).tolist() for kinds in (kind.hits, kind.among))
    return kind.of is None and (hits, among) == ([TP], [TP, FN])


def _why_untested(measure: Measure, first: Sample, second: Sample, values: list[float]) -> str | None:
    if isinstance(kind := estimator_of(measure, first)[1], NoInterval):
        return kind.reason
    if reason := why_undefined(measure, first, values[0]) or why_undefined(measure, second, values[1]):
        return reason
    # A run has every row once, and so shows whether the rows allow a test.
    one, other = (each.by_run[0] if each.mass.trainings else each for each in (first, second))
    measure, kind = estimator_of(measure, one)
    few = one.mass.why_unsound or why_few_in_pair(measure, kind, one, other)
    return few or why_too_rare(measure, kind, one)


def _finished(metric: Metric, found: Paired, settings: Settings) -> Paired:
    value, span = found.value, metric.high - metric.low
    if not found.low < found.high or math.isnan(found.p):
        return Paired(value, reason=UNMEASURABLE)
    if not holds(found.low, found.high, value):
        return Paired(value, reason=ASTRAY)
    p = 1.0 if value == 0 else found.p
    if settings.interval == "none":
        return Paired(value, p=p, method=found.method)
    return Paired(
        value, min(max(found.low, -span), value), max(min(found.high, span), value), p, found.method
    )


def _test(
    measure: Measure, kind: Estimator, first: Sample, second: Sample, settings: Settings, values: list[float]
) -> tuple[Test, str] | str:
    """The test and its method, or why it turned out unsound."""
    mass, level, change = first.mass, settings.level, values[1] - values[0]
    if isinstance(kind, RowShare) or (isinstance(kind, Share) and kind.is_of_fixed_rows):
        (share, old), (_, new) = as_share(measure, kind, first), as_share(measure, kind, second)
        (cells,) = share.among[old].nonzero()
        hits = share.hits[old[cells]], share.hits[new[cells]]
        return _mcnemar(
            *hits, np.zeros(len(cells), np.int8), 1, mass_for(measure, first), cells, level
        ), _mcnemar_name(mass)
    if isinstance(kind, Share | OfTable):
        of_table = kind if isinstance(kind, OfTable) else OfTable()
        return _resampled(measure, of_table, first, second, settings, change)
    if isinstance(kind, AtThreshold):
        found = point_difference(measure, first, second, settings, values)
        return found if isinstance(found, str) else (found, "paired-shifted-curves")
    one, other = scores_for(measure, first), scores_for(measure, second)
    if isinstance(kind, PairShare) and isinstance(one, Scores) and isinstance(other, Scores):
        spread = mass.variance(pair_influence(kind, other, values[1]) - pair_influence(kind, one, values[0]))
        spread += IMAGINED_CHANGES * (kind.span * unseen_step(one)) ** 2
        fewest = min(*class_sizes(one), *class_sizes(other))
        # Where all placements move alike there is no scatter to measure, and the jackknife takes over.
        error = math.hypot(spread**0.5, settings.unseen_error(kind.span / fewest))
        if spread > 1e-30 and (fewest >= FEWEST_FOR_NORMAL or settings.interval == "classic"):
            return _student(change, error, mass.freedom, level), "delong"
        if spread > 1e-30:
            return _student(change, error, min(mass.freedom, fewest - 1), level), "delong-t"
    before, after = influence_of(measure, first), influence_of(measure, second)
    rows = min(before.rows, after.rows)
    # Imagined rows that change either way keep rows that all change alike from seeming certain.
    spread = mass.variance(after.cells - before.cells) + 0.5 * (after.stride / rows) ** 2
    if settings.unseen:
        # A row can fall through a whole ranking, of which the stride is half; or as far as the model's worst.
        fall = after.stride / rows * (1 if isinstance(kind, Mean) else 2)
        spread += settings.unseen_error(max(fall, farthest_row(after.cells, mass))) ** 2
    degrees = min(mass.freedom, max(rows - 1, 1))
    test = _student(change, spread**0.5, degrees, level, slack=abs(after.excess - before.excess))
    return test, f"paired-{after.method}"


def _resampled(
    measure: Measure, kind: OfTable, first: Sample, second: Sample, settings: Settings, change: float
) -> tuple[Test, str] | str:
    assert first.decisions is not None and second.decisions is not None
    models = [first.decisions, second.decisions]
    drawn = resamples(models, settings.seed, resampled_class(measure, first))
    before, after = (allowance(measure, kind, each.table, drawn, place) for place, each in enumerate(models))
    if reason := before.reason or after.reason:
        return reason
    imagined: float | Floats = 2 * (IMAGINED_CHANGES + settings.unseen) / len(drawn.classes)
    if kind.weighs_classes_alike:
        # Draws understate how much a class of a few rows varies.
        imagined = np.maximum(imagined, 1 / np.maximum(drawn.rows, 1))
    draws = [drawn.values(measure, table) for table in drawn.padded(imagined)]
    if kind.can_be_infinite and not measure.average:
        return _of_ratios(change, draws, drawn, settings.level), "paired-resampled"
    bias, unseen = of_difference(before, after, draws)
    if measure.metric.needs_order and len(drawn.rows) > 2:
        # Either model may make errors across the whole scale that these rows hold none of.
        with_one = drawn.values(measure, drawn.leaning(0.5)[0])
        fall = float(np.mean(drawn.values(measure, drawn.tables[0]) - with_one))
        unseen = math.hypot(fall, settings.unseen_error(fall))
    return _from_draws(np.asarray(change), draws, drawn, settings.level, bias, unseen), "paired-resampled"


def _of_ratios(change: float, draws: list[Floats], drawn: Resamples, level: float) -> Test:
    """A ratio over a small cell has no finite variance, so the test is on the logs.

    The difference is the two ratios' geometric mean times 2 sinh of half the difference in their logs.
    """
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        logs = [np.log(each) / 2 for each in draws]
        least, size, most = np.exp(percentiles(logs[0] + logs[1], float(critical(level, drawn.freedom))))
        low, high, p = _from_draws(np.arcsinh(change / size / 2), logs, drawn, level)
        return *_product((least, size, most), (2 * np.sinh(low), change / size, 2 * np.sinh(high))), p


def _product(sizes: tuple[Array, Array, Array], signed: tuple[Array, Array, Array]) -> tuple[Array, Array]:
    """Bounds from each factor's low, value and high. They leave out 0 just when the signed factor's do."""
    (least, size, most), (low, value, high) = sizes, signed
    below = np.hypot(size * (value - low), low * (np.where(low > 0, least, most) - size))
    above = np.hypot(size * (high - value), high * (np.where(high < 0, least, most) - size))
    return size * value - below, size * value + above


def _mcnemar_name(mass: Mass) -> str:
    return "mcnemar" if mass.is_plain else "mcnemar-adjusted"


def _tests_within_classes(old: SingleLabels | LabelSets, new: SingleLabels | LabelSets, level: float) -> Test:
    """For the share of each class's own rows that is found."""
    size = len(old.chosen)
    (hits, _, misses), (new_hits, _, _) = class_members(old), class_members(new)
    cell, label = np.append(hits.cell, misses.cell), np.append(hits.label, misses.label)
    found = np.isin(cell * size + label, new_hits.cell * size + new_hits.label)
    return _mcnemar(np.arange(len(cell)) < len(hits.cell), found, label, size, old.mass, cell, level)


def _mcnemar(old: Flags, new: Flags, groups: Ints, size: int, whole: Mass, among: Ints, level: float) -> Test:
    """The exact sign test on the rows that changed, `among` some cells of the whole.

    The difference is the share of rows that changed times their balance. The interval joins the exact
    bounds of the two, so it leaves out 0 just when the balance's interval does, and the test rejects.
    """
    (cells,), mass = (old != new).nonzero(), whole[among]
    # Even where only light rows were seen to change, heavy ones may have.
    changed, gained = (
        replace(hit_shares(*each, size), unseen_weight=whole.unseen_weight)
        for each in [(old != new, mass, groups), (new[cells], mass[cells], groups[cells])]
    )
    rate, share = changed.value, np.nan_to_num(gained.value, nan=0.5)
    trials = np.where(rate > 0, gained.trials(level), 0)
    least, most = clopper_pearson(rate, changed.trials(level), level)
    balance = 2 * share - 1
    low, high = (2 * bound - 1 for bound in clopper_pearson(share, trials, level))
    p = np.minimum(2 * chance_of_at_least(np.maximum(share, 1 - share), trials, 0.5), 1)
    return *_product((least, rate, most), (low, balance, high)), p


def _from_draws(
    change: Floats,
    draws: list[Floats],
    drawn: Resamples,
    level: float,
    bias: Allowance = NO_BIAS,
    unseen: float = 0.0,
) -> Test:
    """A t test on the draws' spread, which gives finer p-values than counting draws would.

    `unseen` is the standard error from what no draw shows.
    """
    with np.errstate(invalid="ignore", over="ignore"):
        changes = draws[1] - draws[0]
        # The imagined rows pull the difference towards 0, as they do its spread.
        pulled = np.clip(changes.mean(0), np.minimum(change, 0), np.maximum(change, 0))
        error = np.hypot(changes.std(0, ddof=1) * (1 + 2 / drawn.freedom) ** 0.5, unseen)
        # That pull is caution about a difference from 0, and no reason to doubt a larger one.
        least, most = np.minimum(pulled, change) - bias.below, np.maximum(pulled, change) + bias.above
        centre = np.clip(0, least, most)
        low, high, p = _student(centre, error, min(drawn.freedom, drawn.draws - 1), level)
        return low + (least - centre), high + (most - centre), p


def _student(
    centre: Floats | float, error: Floats | float, degrees: float, level: float, slack: float = 0
) -> Test:
    from scipy.special import stdtr

    reach = critical(level, degrees) * error + slack
    p = 2 * stdtr(degrees, -divide(np.maximum(np.abs(centre) - slack, 0), error))
    return centre - reach, centre + reach, p
