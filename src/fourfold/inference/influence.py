"""How far each cell moves a measure. Variances and tests follow from it."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from fourfold.base.arrays import Array, Floats, Ints, divide, sum_by
from fourfold.inference.delong import class_sizes, unseen_share, unseen_step
from fourfold.inference.resampling import BUDGET, resampled_class
from fourfold.inference.shares import against_the_rest, class_members
from fourfold.inference.shifted_curves import ShiftedCurves
from fourfold.measures.estimators import (
    AtThreshold,
    Fit,
    Influence,
    Jackknife,
    Mean,
    OfBalancedRanks,
    OfRanks,
    RowShare,
)
from fourfold.measures.names import Measure
from fourfold.measures.registry import Basis, Metric
from fourfold.measures.values import cell_losses, chosen_columns, row_values, scores_for, table_value
from fourfold.tally.decisions import LabelSets, SingleLabels
from fourfold.tally.mass import Mass
from fourfold.tally.sample import Sample
from fourfold.tally.scores import MOST_CUTS, ClassScores, Ranking, Scores

# Slopes are measured over this share of a sum.
NUDGE = 1e-6
MOST_UNSEEN_STEP = 0.005


def influence_of(measure: Measure, sample: Sample) -> Influence:
    """For a defined measure of scores, or a mean over label sets."""
    metric, kind, sets = measure.metric, measure.metric.estimator, sample.decisions
    if metric.is_of_decisions:
        assert isinstance(sets, LabelSets)
        values = kind.hits(sets) if isinstance(kind, RowShare) else row_values(metric, sets)
        return _of_mean(Mean(), values, sets.mass)
    cells = scores_for(measure, sample)
    assert cells is not None
    if isinstance(cells, Scores):
        return _of_scores(metric, cells)
    if isinstance(kind, Mean) and not measure.average:
        return _of_mean(kind, cell_losses(metric, cells), cells.mass)
    assert isinstance(cells, ClassScores)
    if measure.average == "micro":
        pooled = _of_scores(metric, cells.pooled)
        rows = min(pooled.rows, cells.mass.effective_rows())
        return pooled._replace(cells=pooled.cells.reshape(cells.score.shape).sum(1), rows=rows)
    if measure.average:
        return _of_average(measure, sample, cells)
    assert isinstance(kind, OfBalancedRanks)
    return _of_balanced_ranks(kind, metric.high, cells)


def farthest_row(influence: Floats, mass: Mass) -> float:
    """How far the most influential row would move a value, at a typical weight."""
    return float(np.abs(influence[mass.weight > 0]).max() * mass.weight.sum()) / mass.effective_rows()


def table_influence(measure: Measure, sample: Sample) -> Floats:
    """For a function of the table, up to a constant: its slope in each sum, times what a cell adds to it."""
    assert sample.decisions is not None
    label = resampled_class(measure, sample)
    decisions = sample.decisions if label is None else against_the_rest(sample.decisions, label)
    table, size = decisions.table, len(decisions.chosen)
    sums = np.hstack(table.sums).astype(np.float64)

    def parts(flat: Floats) -> list[Floats]:
        return [*np.split(flat[..., : 4 * size], 4, axis=-1), *flat[..., 4 * size :].T]

    def raised(places: Ints) -> Floats:
        tables = sums * (1 + NUDGE * (places[:, None] == np.arange(len(sums))))
        return table_value(replace(measure, label=None), table.with_sums(parts(tables)), 1)

    # The last place raises nothing.
    batches = np.array_split(np.arange(len(sums) + 1), 1 + len(sums) ** 2 // BUDGET)
    values = np.concatenate([raised(places) for places in batches])
    slopes = np.where(sums > 0, divide(values[:-1] - values[-1], NUDGE * sums), 0)
    *of_members, of_tn, of_correct, of_incorrect = parts(slopes)[:6]
    cells = np.where(decisions.right, of_correct, of_incorrect)
    for slope, members in zip(of_members, class_members(decisions), strict=True):
        cells += sum_by(members.cell, (slope - of_tn)[members.label], len(cells))
    if isinstance(decisions, SingleLabels) and decisions.positions is not None:
        cells += slopes[-2] * decisions.distance + slopes[-1] * decisions.distance**2
    if isinstance(decisions, LabelSets):
        cells -= sum_by(decisions.unknown.cell, of_tn[decisions.unknown.label], len(cells))
    return cells if label is None else cells * (decisions.mass.weight > 0)


def _of_scores(metric: Metric, scores: Scores) -> Influence:
    found = _of_all_cells(metric, scores)
    kind = metric.estimator
    if isinstance(kind, Fit) and not kind.is_a_distance and _may_lack_heavy_rows(scores):
        # One heavy row at the far end of the scores would move a fit without limit.
        return found._replace(cells=np.full(len(scores.score), np.nan))
    if not isinstance(kind, Mean | Fit) and (share := unseen_share(scores)):
        found = found._replace(rows=min(found.rows, 1 / share))
    return found._replace(cells=scores.where_known(found.cells))


def _may_lack_heavy_rows(scores: Scores) -> bool:
    """Whether one class was drawn mostly among light rows, while one heavy row would count for much."""
    if unseen_step(scores) <= MOST_UNSEEN_STEP:
        return False
    mass, sides = scores.mass, (scores.positive, ~scores.positive)
    lighter, heavier = np.sort([divide(mass.weight[side].sum(), mass.n[side].sum()) for side in sides])
    return bool(heavier > 2 * lighter)


def _of_all_cells(metric: Metric, scores: Scores) -> Influence:
    kind, mass = metric.estimator, scores.mass
    if isinstance(kind, Mean):
        return _of_mean(kind, cell_losses(metric, scores), mass)
    if isinstance(kind, Fit):
        found = kind.influence(scores)
        rows = min(found.rows, *class_sizes(scores)) if kind.rests_on_rarer_class else found.rows
        return found._replace(rows=rows)
    if isinstance(kind, AtThreshold):
        return ShiftedCurves(kind, scores).influence()
    if scores.condensed:
        found = _of_all_cells(metric, scores.condensed.scores)
        cells = np.full(len(mass.n), found.cells[0])
        cells[scores.condensed.cells] = found.cells[1:]
        return found._replace(cells=cells)
    found, jackknife = _jackknife(metric.compute, metric.high, scores, mass.weight, mass.squares)
    return kind.allowance(found, jackknife) if isinstance(kind, OfRanks) and kind.allowance else found


def _of_mean(kind: Mean, values: Floats, mass: Mass) -> Influence:
    total = float(mass.weight.sum())
    mean = float(np.einsum("i,i->", values, mass.weight)) / total
    return Influence((values - mean) / total, mean, mass.effective_rows(), "score", stride=kind.bad_row)


def _jackknife(
    compute: Callable[[Ranking], Floats], high: float, scores: Scores, weight: Array, square: Array
) -> tuple[Influence, Jackknife]:
    """Take one row from each step of each class in turn."""
    slots, steps = scores.coarse_steps
    mass: Array = np.bincount(slots, weight, 2 * steps)
    (held,) = mass.nonzero()
    squared = mass if square is weight else np.bincount(slots, square, 2 * steps)
    # Among billions of rows, a single one would be lost in rounding.
    removed = np.clip(squared[held] / mass[held], 1e-6 * mass[held], mass[held])
    tables = np.tile(mass, (len(held) + 1, 1))
    tables[np.arange(len(held)), held] -= removed
    values = compute(Ranking.of_steps(tables[:, :steps], tables[:, steps:]))
    changes = np.zeros(2 * steps)
    changes[held] = (values[-1] - values[:-1]) / removed
    bias = -float(np.nansum(changes * mass))
    # The only row of a class cannot be left out, and may have lain anywhere.
    changes = np.where(np.isnan(changes), divide(high / 3, mass), changes)
    changes -= changes @ mass / mass.sum()
    rows = class_sizes(scores)
    method = "jackknife" if len(scores.runs[1].score) <= MOST_CUTS else "binned-jackknife"
    found = Influence(changes[slots], float(values[-1]), min(rows), method, stride=high / 2)
    return found, Jackknife(bias, rows, mass.reshape(2, -1), squared.reshape(2, -1))


def _of_average(measure: Measure, sample: Sample, cells: ClassScores) -> Influence:
    weighted, weight = measure.average == "weighted", cells.mass.weight
    summed, labels = np.zeros(len(weight)), np.zeros(len(weight))
    parts, of_merged = [], 0.0
    for column, chosen in zip(cells.columns, chosen_columns(sample, cells), strict=True):
        share = float(weight[column.positive].sum()) if weighted else 1.0
        fewer = column.condensed if measure.metric.basis is Basis.RANKING else None
        part = _of_scores(measure.metric, fewer.scores if fewer else column) if chosen and share else None
        if part is None or np.isnan(part.value):
            continue
        if fewer:
            # Every cell gets what the merged ones do, once for all columns, and the few others the rest.
            of_merged += share * part.cells[0]
            summed[fewer.cells] += share * (part.cells[1:] - part.cells[0])
        else:
            summed += share * part.cells
        if weighted:
            # A row also adds to the share of its own classes.
            summed += part.value * column.positive
            labels += column.positive
        parts.append((share, part.value, part.excess, part.stride, divide(1, part.rows), part.worst_row))
        method = part.method
    shares, values, excesses, strides, rarities, worst_rows = np.array(parts).T
    summed += of_merged
    total = shares.sum()
    value = float(shares @ values / total)
    rows = min(float(divide(total**2, shares**2 @ rarities)), cells.mass.effective_rows())
    excess, stride = float(shares @ excesses / total), float(strides.max())
    worst_row = float((shares * worst_rows).max() / total)
    return Influence((summed - value * labels) / total, value, rows, method, excess, stride, worst_row)


def _of_balanced_ranks(kind: OfBalancedRanks, high: float, cells: ClassScores) -> Influence:
    weight, actual, size = cells.mass.weight, cells.truth.argmax(1), len(cells.classes)
    balanced = cells.balanced(weight)
    scale = np.where(weight > 0, divide(balanced, weight), 0)
    square = cells.mass.squares * scale**2
    present = np.flatnonzero(sum_by(actual, balanced, size))
    summed, value = np.zeros(len(weight)), 0.0
    for column in present:
        part, _ = _jackknife(kind.of_ranking, high, cells.columns[column], balanced, square)
        summed += part.cells / len(present)
        value += part.value / len(present)
    # Every class keeps a mass of 1, so a row counts only as it differs from its class. A class of one
    # row would then seem certain, and keeps its influence.
    in_class = sum_by(actual, square, size)
    centred = summed - np.where(in_class < 1, sum_by(actual, summed * balanced, size), 0)[actual]
    rows = len(present) ** 2 / float(in_class.sum())
    return Influence(centred * scale, value, rows, part.method, stride=part.stride)
