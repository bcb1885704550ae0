"""The sorting kernel: rows of (group, score) become one entry for each distinct pair, in order."""

from itertools import pairwise

import numpy as np

from fourfold.base.arrays import Array, Floats, Ints, is_ones, ones, run_starts
from fourfold.base.threads import map_threads
from fourfold.tally.counting import Addends, Groups, floats

# Beyond this many groups, one call for each costs more than one sort of everything.
MOST_GROUPS_SORTED_APART = 4096


def count_scores(groups: Ints, size: int, score: Floats, n: Ints, addends: Addends) -> Groups:
    """Add up `n` and each addend by (group, score). Keys come back sorted by group, then score."""
    plain = is_ones(n) and not addends
    if plain and size <= MOST_GROUPS_SORTED_APART:
        # Sorting values is several times faster than argsort, and rows carry nothing else.
        groups, score = _sort_values(groups, size, score)
        sums = {}
    else:
        order = _sort_order(groups, size, score)
        groups, score, n = groups[order], score[order], n if is_ones(n) else n[order]
        sums = {name: floats(values, order) for name, values in addends.items()}
    if not (score[1:] == score[:-1]).any():
        return Groups([groups, score], ones(len(score)) if is_ones(n) else n, sums)
    starts = run_starts(groups, score)
    n = _run_lengths(starts, len(score)) if is_ones(n) else np.add.reduceat(n, starts)
    sums = {name: np.add.reduceat(values, starts) for name, values in sums.items()}
    return Groups([groups[starts], score[starts]], n, sums)


def _run_lengths(starts: Ints, end: int) -> Ints:
    """Without the copy that `np.diff` would make to append the end."""
    lengths = np.empty(len(starts), np.int64)
    np.subtract(starts[1:], starts[:-1], out=lengths[:-1])
    lengths[-1] = end - starts[-1]
    return lengths


def _sort_values(groups: Ints, size: int, score: Floats) -> tuple[Ints, Floats]:
    ordered = np.empty(len(score))
    if size <= 2:
        members = [groups == group for group in range(size)]
        bounds = np.cumsum([0, *map(np.count_nonzero, members)])
    else:
        order, bounds = _partition(groups, size)

    def sort_group(group: int) -> None:
        part = slice(bounds[group], bounds[group + 1])
        # "clip" lets take write straight into its output; the indexes are in range.
        rows = np.flatnonzero(members[group]) if size <= 2 else order[part]
        np.take(score, rows, out=ordered[part], mode="clip")
        ordered[part].sort()

    map_threads(sort_group, range(size), len(score))
    return np.repeat(np.arange(size, dtype=np.min_scalar_type(size)), bounds[1:] - bounds[:-1]), ordered


def _sort_order(groups: Ints, size: int, score: Floats) -> Ints:
    if size > MOST_GROUPS_SORTED_APART:
        by_score = np.argsort(score)
        return by_score[_partition(groups[by_score], size)[0]]
    order, bounds = _partition(groups, size)

    def sort_group(part: tuple[int, int]) -> None:
        rows = order[part[0] : part[1]]
        rows[:] = rows[np.argsort(score[rows])]

    map_threads(sort_group, list(pairwise(bounds.tolist())), len(score))
    return order


def _partition(groups: Ints, size: int) -> tuple[Ints, Array]:
    """Row numbers by group, and where each group starts. Up to 16 bits this is a radix sort."""
    small = groups.astype(np.min_scalar_type(size), copy=False)
    order = np.argsort(small, kind="stable")
    return order, np.searchsorted(small[order], np.arange(size + 1, dtype=small.dtype))


def rows_by_group(groups: Ints, size: int) -> list[Ints]:
    """The row numbers of each group, in their original order."""
    order, bounds = _partition(groups, size)
    return np.split(order, bounds[1:-1])
