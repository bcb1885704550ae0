"""Intervals at every threshold, and the thresholds at which floors hold despite the search among them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from fourfold.base.arrays import Array, Flags, Floats, Ints, divide, run_starts, sum_by
from fourfold.base.errors import InputError
from fourfold.base.text import listing
from fourfold.inference.binomial import chance_of_at_least
from fourfold.inference.settings import Intervals, Settings, why_no_interval
from fourfold.inference.shares import HITS, Shares, cluster_moments, count_kinds, no_intervals
from fourfold.measures.estimators import RowShare, Share
from fourfold.measures.registry import METRICS, Metric
from fourfold.options import Options
from fourfold.tally.decisions import ClassTable, Counts
from fourfold.tally.mass import Mass, kish
from fourfold.tally.scores import Scores, ScoreTable

# Of the risk that is left, each start of a walk takes this share.
RISK_TAKEN = 0.35


class Floor(NamedTuple):
    metric: Metric
    at_least: bool
    limit: float


def can_be_bounded(metric: Metric) -> bool:
    return metric.is_of_decisions and isinstance(metric.estimator, Share | RowShare)


def sweep_intervals(metric: Metric, scores: Scores, settings: Settings) -> Intervals:
    """The interval at each row of `scores.table`, each holding on its own."""
    reason = (
        why_no_interval(scores.mass, settings) if can_be_bounded(metric) else "it is not a proportion or F1"
    )
    if reason:
        return no_intervals(len(scores.table.score), reason)
    return _swept(metric, scores).intervals(settings)


def certified(scores: Scores, floors: Sequence[Floor], confidence: float, among: int = 1) -> Flags:
    """The rows of `scores.table` that meet the floors. With this confidence, every one of them truly does.

    Where this is one `among` several such searches, the confidence is that of them all together.
    """
    for floor in floors:
        if not can_be_bounded(floor.metric):
            supported = listing([name for name, metric in METRICS.items() if can_be_bounded(metric)], most=20)
            raise InputError(
                f"{Options.confidence} cannot vouch for {floor.metric.name}. Put the rule on one of"
                f" {supported}."
            )
    if reason := scores.mass.why_unsound:
        raise InputError(
            f"{Options.confidence} cannot vouch for any threshold: {reason}. Leave out {Options.confidence}."
        )
    passed = np.ones(len(scores.table.score), bool)
    for floor in floors:
        passed &= _meeting(floor, scores, (1 - confidence) / len(floors) / among)
    return passed


def _meeting(floor: Floor, scores: Scores, risk: float) -> Flags:
    shares = _swept(floor.metric, scores)
    kind, share, trials = shares.kind, shares.value, _trials(shares, max(1 - 2 * risk, 0.5))
    limit = float(kind.to_share(min(max(floor.limit, 0), 1)))
    if not floor.at_least:
        share, limit = 1 - share, 1 - limit
    if limit == 0:
        return ~np.isnan(share)
    p, hopeful = np.ones(len(share)), share > limit
    p[hopeful] = chance_of_at_least(share[hopeful], trials[hopeful], limit)
    counts = scores.table.counts
    if (kind is floor.metric.estimator and kind.is_monotone) or not (p <= risk).any():
        return p <= risk
    # Of TP, FP, FN and TN: 1 for the rows that help to meet the floor, -1 for those that harm.
    helps = (kind.among * np.where(kind.hits == floor.at_least, 1, -1)).tolist()
    if helps == [1, -1, 0, 0]:
        return _walk_from_the_end(p, trials, counts.predicted, float(counts.tp[-1]), limit, risk)
    if helps == [0, 0, -1, 1]:
        cleared = (counts.tn + counts.fn)[::-1]
        return _walk_from_the_end(p[::-1], trials[::-1], cleared, float(counts.fp[-1]), limit, risk)[::-1]
    # The others peak about where as many rows are flagged as are positive, and can fail on either side.
    starts = np.searchsorted(counts.predicted[:-1], counts.tp[-1] * np.array([0.25, 0.5, 1, 2, 4]))
    risks = risk / 2 * np.array([0.05, 0.2, 0.5, 0.2, 0.05])
    return _walk(p, starts, risks) | _walk(p[::-1], len(p) - 1 - starts[::-1], risks[::-1])[::-1]


def _trials(shares: Shares, level: float) -> Floats:
    """A sample that passes by luck lacks its heavy mistakes, so the mistakes' own weights would flatter it.

    They are therefore taken to be at least as uneven as those of all the rows that the share is of.
    """
    trials = shares.trials(level)
    if shares.squares is None:
        return trials
    of_rows = replace(shares, moments=None, of_strata=None).trials(level)
    if_alike = kish(shares.kind.ratio(shares.counts).whole, shares.kind.ratio(shares.squares).whole)
    return np.asarray(trials * np.fmin(divide(if_alike, of_rows), 1))


def _walk_from_the_end(
    p: Floats, trials: Floats, flagged: Array, wanted: float, limit: float, risk: float
) -> Flags:
    """For a share that is best among the first rows, where it is also least certain."""
    # No threshold can flag more than this and meet the limit. Starts lie at halvings of it.
    reach = min(wanted / limit, float(flagged[-1]))
    # Nor can one pass with fewer trials than this, even if every one of them is a hit.
    needed = np.log(risk * RISK_TAKEN) / np.log(limit)
    fewest = flagged[np.argmax(trials >= min(needed, np.nanmax(trials)))]
    halvings = np.arange(int(np.clip(np.log2(max(0.4 * reach / fewest, 1)), 0, 12)) + 1)
    sizes = np.append(0.8 * reach, np.maximum(0.4 * reach / 2.0**halvings, fewest))
    risks = np.append(0.05, RISK_TAKEN * (1 - RISK_TAKEN) ** halvings)
    order = np.argsort(sizes)
    return _walk(p, np.searchsorted(flagged[:-1], sizes[order]), risk * risks[order] / risks.sum())


def _walk(p: Floats, starts: Ints, risks: Floats) -> Flags:
    """Fixed-sequence testing with fallback: pass rows from each start on, until one fails.

    A walk that reaches the next start hands its risk on, so a clear run is tested at the whole risk.
    """
    passed, carried = np.zeros(len(p), bool), 0.0
    for start, stop, risk in zip(starts, [*starts[1:], len(p)], risks, strict=True):
        carried += risk
        passed[start:stop] = np.logical_and.accumulate(p[start:stop] <= carried)
        if not passed[start:stop].all():
            carried = 0.0
    return passed


def _swept(metric: Metric, scores: Scores) -> Shares:
    return Shares.under(scores.mass, lambda mass: _swept_under(metric, scores, mass))


def _swept_under(metric: Metric, scores: Scores, mass: Mass) -> Shares:
    table, declared = scores.table, metric.estimator
    kind = declared if isinstance(declared, Share) else HITS

    def arranged(c: Counts) -> Counts:
        """A share of all the rows is counted as hits and others."""
        if kind is declared:
            return c
        assert metric.ratio is not None
        is_hit = metric.ratio(ClassTable.of_two_classes(Counts(*np.eye(4)))).part > 0
        hits, others = (sum(compress(c.parts, side), 0 * c.tp) for side in (is_hit, ~is_hit))
        return Counts(hits, 0 * hits, others, 0 * hits)

    if mass.is_plain:
        return Shares(kind, arranged(table.counts))
    size, squares, moments = len(table.score), None, None
    (cells,) = mass.weight.nonzero()
    rows = size - 1 - np.searchsorted(table.score[::-1], scores.score[cells])
    kinds = (~scores.positive[cells]).view(np.int8)
    if mass.square is not None:
        at_row = count_kinds(kinds, rows, size, mass.square[cells])
        squares = arranged(ScoreTable(table.score, at_row.tp, at_row.fp).counts)
    if mass.cluster is not None:
        before, after, untouched = _cluster_counts(mass.clusters[0][cells], rows, kinds, mass.weight[cells])
        old, new, start = (cluster_moments(kind, arranged(c)) for c in (before, after, untouched))
        moments = np.maximum(start.sum(1, keepdims=True) + np.cumsum(sum_by(rows, new - old, size), 1), 0)
    return Shares(kind, arranged(table.counts), squares, moments)


def _cluster_counts(codes: Ints, rows: Ints, kinds: Ints, weight: Array) -> tuple[Counts, Counts, Counts]:
    """The counts of each cell's cluster just before and after the cell is flagged; and before any is."""
    order = np.lexsort([rows, codes])
    starts = run_starts(codes[order])
    lengths = np.diff(starts, append=len(order))
    own = np.array([weight * (kinds == 0), weight * (kinds == 1)], np.float64)
    totals = np.add.reduceat(own[:, order], starts, axis=1)
    flagged, whole = np.empty_like(own), np.empty_like(own)
    flagged[:, order] = np.cumsum(own[:, order], 1) - np.repeat(np.cumsum(totals, 1) - totals, lengths, 1)
    whole[:, order] = np.repeat(totals, lengths, 1)
    before = flagged - own
    return (
        Counts(*before, *(whole - before)),
        Counts(*flagged, *(whole - flagged)),
        Counts(*(0 * totals), *totals),
    )
