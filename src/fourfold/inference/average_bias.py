"""How classes of few rows bias an average over classes, which draws of the rows at hand cannot show.

A draw keeps every class and leaves no cell empty. A fresh sample misses some classes and never predicts
others, and these errors all point one way, so they do not cancel however many classes there are.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fourfold.base.arrays import Floats, divide
from fourfold.inference.resampling import IMAGINED_ROWS, Resamples, percentiles
from fourfold.measures.estimators import OfTable
from fourfold.measures.names import Measure
from fourfold.measures.values import average, pooled_counts, table_value
from fourfold.tally.decisions import ClassTable, Counts

# The share of an average that classes without a value of their own may make up.
MOST_UNMEASURED = 0.5
# Half a hit takes the F1 of a class of one row halfway up its range. A value that goes further leaps.
LEAP = 0.501
# An average without limits gets no interval where its bias passes this many standard errors.
MOST_BIAS = 1.5
# A class with fewer rows suggests unseen ones, and a single rare class can outweigh all others in a ratio.
FEWEST_FOR_RATIOS = 3.5
TOO_FEW = "some classes have too few rows or errors for this average"


class Allowance(NamedTuple):
    """How far the true value may lie below and above the sample's through bias alone."""

    below: float = 0.0
    above: float = 0.0
    reason: str | None = None
    """Why the bias cannot be bounded."""


NO_BIAS = Allowance()


def real_share(measure: Measure, kind: OfTable, drawn: Resamples) -> float:
    """The share of the padded draws' precision that real rows account for."""
    rows: Floats = drawn.rows[drawn.classes]
    if kind.weighs_classes_alike:
        return float((1 / (rows + 2 * IMAGINED_ROWS + 2)).sum() / (1 / rows).sum())
    share = float(rows.sum() / (rows.sum() + 2 * IMAGINED_ROWS * len(rows) + 1))
    # Imagined rows steady both the values of a weighted mean and its weights.
    return share**2 if measure.average == "weighted" else share


def allowance(
    measure: Measure, kind: OfTable, table: ClassTable, drawn: Resamples, model: int = 0
) -> Allowance:
    """For the `table` of one of the models that were drawn."""
    if len(drawn.rows) == 2 or not (measure.average or kind.mean_of):
        return NO_BIAS
    # A class that was only predicted is part of an average too.
    if np.count_nonzero(table.counts.support + table.counts.fp) <= 2:
        return NO_BIAS
    if measure.average == "micro":
        return _of_pooled(measure, table, drawn.row_weight)
    real = real_share(measure, kind, drawn)
    if measure.metric.is_bounded:
        values = drawn.values(measure, drawn.tables[model])
        drift = float(divide(np.nansum(values), np.isfinite(values).sum()) - table_value(measure, table, 1))
        return _of_mean(measure, kind, table, drawn.row_weight, drift / real)
    if kind.hangs_on_one_cell and (drawn.rows[table.chosen & (drawn.rows > 0)] < FEWEST_FOR_RATIOS).any():
        return Allowance(reason=TOO_FEW)
    padded = drawn.padded(IMAGINED_ROWS)[model]
    low, middle, high = percentiles(drawn.values(measure, padded), 2)
    typical = padded.with_sums([part.mean(0, keepdims=True) for part in padded.sums])
    drift = middle - float(drawn.values(measure, typical)[0])
    found = _of_mean(measure, kind, table, drawn.row_weight, drift / real)
    if found.reason or max(found.below, found.above) <= MOST_BIAS * (high - low) / 4:
        return found
    return Allowance(reason=TOO_FEW)


def of_difference(before: Allowance, after: Allowance, draws: list[Floats]) -> tuple[Allowance, float]:
    """What two models' allowances leave of their difference: a bias, and one more standard error.

    The part that both have cancels only as far as the models move together under the same `draws`.
    """
    lower, higher = after.below - before.below, after.above - before.above
    bias = Allowance(max(lower, 0) + max(-higher, 0), max(higher, 0) + max(-lower, 0))
    if not (shared := min(before.below, after.below) + min(before.above, after.above)):
        return bias, 0.0
    with np.errstate(invalid="ignore"):
        apart = np.fmin(divide(np.var(draws[1] - draws[0]), np.var(draws, axis=1).sum()), 1)
    return bias, float(shared * apart**0.5 / 2)


def _of_mean(
    measure: Measure, kind: OfTable, table: ClassTable, row_weight: Floats, drift: float
) -> Allowance:
    """`drift` is how far the draws lie from the value, which shows the bias of a curved formula."""
    metric, counts = measure.metric, np.array(table.counts.as_floats().parts)
    rows = np.maximum(np.round(counts / row_weight), counts > 0)
    # The tables as they are, then without a row of each of the four kinds, then with half a hit more.
    changes = [0 * counts, *(-np.eye(4)[..., None] * np.nan_to_num(divide(counts, rows)))]
    changes.append(np.eye(4)[0, :, None] * row_weight / 2)
    tables = Counts(*np.stack([counts + change for change in changes], axis=1))
    shares = _shares(measure, tables) * table.chosen
    if kind.may_grow:
        tables = Counts(*(part * divide(counts.sum(0), tables.total) for part in tables.parts))
    values = (kind.mean_of or metric.compute)(tables)
    known = (shares > 0) & np.isfinite(values)
    if not known[0].any():
        return Allowance(reason="no class has enough rows or predictions to measure it")
    with np.errstate(invalid="ignore"):
        # This is the jackknife. It takes the unseen classes to be like those that one row less would lose.
        mean = average(values[0], "weighted", shares[0], known[0])
        pulls = np.where(known, shares * (values - mean), 0) / shares[0].sum()
        bias = float((rows * (pulls[1:5] - pulls[0])).sum())
        # A class without a value counts as 0, and may truly have any. So may one that its first hit would
        # carry most of the way up.
        reach = np.append([metric.low, metric.high] if metric.is_bounded else values[0, known[0]], 0)
        leaps = (counts[0] == 0) & (abs(values[5] - values[0]) > LEAP * (metric.high - metric.low))
    unmeasured = (shares[0] > 0) & (~known[0] | leaps)
    share = float(shares[0, unmeasured].sum() / shares[0].sum())
    if share > MOST_UNMEASURED:
        counted = f"{unmeasured.sum():,} of {np.count_nonzero(shares[0]):,}"
        return Allowance(reason=f"{counted} classes have too few rows or predictions to measure it")
    # What the draws do not show of the bias comes from empty cells, and fades more slowly than the
    # jackknife assumes.
    biases = (0, drift, bias + (bias - drift) / 2)
    return Allowance(float(max(biases) - share * reach.min()), float(share * reach.max() - min(biases)))


def _shares(measure: Measure, c: Counts) -> Floats:
    """What each class counts for. A mean that a metric takes itself runs over the actual classes."""
    if measure.average == "weighted":
        return c.support
    return np.asarray(c.support + (c.fp if measure.average else 0) > 0, float)


def _of_pooled(measure: Measure, table: ClassTable, row_weight: Floats) -> Allowance:
    """Every row is a true negative of each unseen class."""
    c, pooled = table.counts, pooled_counts(table)
    rows = np.maximum(np.round((c.support + c.fp) / row_weight), 1)
    # Where shares fall steeply, a class that was seen once may stand for two unseen ones, and twice for one.
    unseen = table.averaged * np.maximum(3 - rows, 0)
    more = replace(pooled, tn=pooled.tn + unseen @ c.tn)
    with np.errstate(invalid="ignore"):
        change = float(np.nan_to_num(measure.metric.compute(more) - measure.metric.compute(pooled)))
    return Allowance(max(-change, 0), max(change, 0))
