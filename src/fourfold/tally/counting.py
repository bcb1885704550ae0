"""The counting kernel: rows of integer keys become one entry for each distinct combination."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from fourfold.base.arrays import Array, Floats, Ints, is_ones, run_starts, sum_by
from fourfold.base.threads import BLOCK_ROWS, blocks, extremes, map_blocks, map_shares

# A table with a slot for every combination beats sorting up to this size.
MOST_DENSE_SLOTS = 1 << 23
# Pairs of codes this wide are counted without first finding their range. The void of masks, 255, is one.
SMALL_CODE_BITS = 8
FIRST_FEW = 1024


@dataclass(frozen=True)
class Product:
    """Two columns multiplied only when sliced, so that no full-size temporary exists."""

    left: Array
    right: Array

    def __getitem__(self, rows: slice | Ints) -> Floats:
        return np.asarray(np.multiply(self.left[rows], self.right[rows], dtype=np.float64))


Addends = Mapping[str, Array | Product]


class Groups(NamedTuple):
    keys: list[Array]
    n: Ints
    sums: dict[str, Floats]


@dataclass(frozen=True)
class KeyRanges:
    """Numbers every combination of some integer columns, each within its own range."""

    lows: list[int]
    spans: list[int]

    @classmethod
    def around(cls, columns: Sequence[Ints]) -> "KeyRanges":
        ranges = [tuple(map(int, extremes(column))) for column in columns]
        return cls([low for low, _ in ranges], [high - low + 1 for low, high in ranges])

    @property
    def size(self) -> int:
        return math.prod(self.spans)

    def slots(self, columns: Sequence[Ints], rows: slice) -> Ints:
        # Huge labels may wrap around on the way, which the final subtraction undoes exactly.
        slots = columns[0][rows].astype(np.int64)
        offset = self.lows[0]
        for column, low, span in zip(columns[1:], self.lows[1:], self.spans[1:], strict=True):
            slots *= span
            slots += column[rows]
            offset = offset * span + low
        if offset:
            slots -= (offset + 2**63) % 2**64 - 2**63
        return slots

    def keys(self, slots: Ints) -> list[Array]:
        keys = []
        for span in self.spans[:0:-1]:
            rest = slots // span
            keys.append(slots - rest * span)
            slots = rest
        return [key + low for key, low in zip([slots, *keys[::-1]], self.lows, strict=True)]


def count_codes(columns: Sequence[Ints], n: Ints, addends: Addends) -> Groups:
    """Add up `n` and each addend by the combination of `columns`, which must not be empty or uint64."""
    is_plain = is_ones(n) and not addends
    if len(columns) == 2 and is_ones(n):
        counted = _count_two_by_two(columns[0], columns[1], addends)
        if counted := counted or (_count_small_codes(*columns) if is_plain else None):
            return counted
    ranges = KeyRanges.around(columns)
    if _fits_dense(ranges.size, len(n)):
        return _count_dense(ranges, columns, n, addends)
    if is_plain and ranges.size < 2**63:
        return _count_sorted(ranges, columns)
    groups, keys = number_groups(columns)
    size = len(keys[0])
    sums = {name: sum_by(groups, floats(values, slice(None)), size) for name, values in addends.items()}
    return Groups(keys, sum_by(groups, n, size), sums)


def floats(values: Array | Product, rows: slice | Ints) -> Floats:
    return values[rows].astype(np.float64, copy=False)


def _added(shares: Sequence[Sequence[Array]]) -> list[Array]:
    """Each table, summed over the threads that filled one like it."""
    return [sum(tables[1:], tables[0]) for tables in zip(*shares, strict=True)]


def _fits_dense(slots: int, rows: int) -> bool:
    return slots <= min(MOST_DENSE_SLOTS, max(4096, 8 * rows))


def _bits(codes: Ints) -> int:
    """How many bits the widest code takes. A negative one takes all 64."""
    return (int(np.bitwise_or.reduce(codes)) % 2**64).bit_length()


def _count_two_by_two(actual: Ints, predicted: Ints, addends: Addends) -> Groups | None:
    """Count 0/1 labels in one pass, or give up at the first block that holds anything else."""
    block_rows = BLOCK_ROWS * 8 // max(actual.itemsize, predicted.itemsize, 8 * bool(addends))

    def count_share(share: slice) -> tuple[Array, Floats] | None:
        totals, sums = np.zeros(3, np.int64), np.zeros((len(addends), 4))
        for rows in blocks(share, block_rows):
            left, right = actual[rows], predicted[rows]
            if _bits(left) > 1 or _bits(right) > 1:
                return None
            left, right = left.astype(np.uint8, copy=False), right.astype(np.uint8, copy=False)
            totals += [np.count_nonzero(flags.view(bool)) for flags in (left, right, left & right)]
            if addends:
                slots = (left + left + right).astype(np.intp)
                sums += [np.bincount(slots, floats(values, rows), 4) for values in addends.values()]
        return totals, sums

    # The first few rows rule out most other labels, before a whole block is read in vain.
    if _bits(actual[:FIRST_FEW]) > 1:
        return None
    shares = map_shares(count_share, len(actual))
    if None in shares:
        return None
    totals, sums = _added(list(filter(None, shares)))
    ones_left, ones_right, both = totals.tolist()
    n = np.array([len(actual) - ones_left - ones_right + both, ones_right - both, ones_left - both, both])
    (used,) = n.nonzero()
    return Groups([used >> 1, used & 1], n[used], dict(zip(addends, sums[:, used], strict=True)))


def _count_small_codes(actual: Ints, predicted: Ints) -> Groups | None:
    """Count many rows of small codes in one pass, or give up at the first block that holds another."""

    def count_share(share: slice) -> Array | None:
        table: Array = np.zeros((0, 0), np.int64)
        for rows in blocks(share):
            left, right = actual[rows], predicted[rows]
            left_bits, right_bits = _bits(left), _bits(right)
            if max(left_bits, right_bits) > SMALL_CODE_BITS:
                return None
            slots = np.left_shift(left, right_bits, dtype=np.intp)
            slots |= right
            counts = np.bincount(slots, minlength=1 << left_bits + right_bits)
            table = _overlaid(table, counts.reshape(1 << left_bits, -1))
        return table

    if len(actual) <= BLOCK_ROWS:
        return None
    tables = map_shares(count_share, len(actual))
    if len(counted := [table for table in tables if table is not None]) < len(tables):
        return None
    table = reduce(_overlaid, counted)
    (used,) = (table.ravel() > 0).nonzero()
    return Groups(list(np.divmod(used, table.shape[1])), table.ravel()[used], {})


def _overlaid(one: Array, other: Array) -> Array:
    """The sum of two tables of counts, which may differ in size."""
    total = np.zeros(tuple(map(max, one.shape, other.shape)), np.int64)
    for table in (one, other):
        total[: len(table), : table.shape[1]] += table
    return total


def _count_dense(ranges: KeyRanges, columns: Sequence[Ints], n: Ints, addends: Addends) -> Groups:
    size = ranges.size
    # bincount makes a new table for every block, which pays only while the table is small.
    is_small = size <= BLOCK_ROWS // 2

    def add(table: Array, slots: Ints, values: Array | None) -> None:
        if is_small and (values is None or values.dtype.kind == "f"):
            table += np.bincount(slots, values, size)
        else:
            np.add.at(table, slots, 1 if values is None else values)

    def count_share(share: slice) -> list[Array]:
        counts, sums = np.zeros(size, np.int64), [np.zeros(size) for _ in addends]
        for rows in blocks(share):
            slots = ranges.slots(columns, rows)
            add(counts, slots, None if is_ones(n) else n[rows])
            for table, values in zip(sums, addends.values(), strict=True):
                add(table, slots, floats(values, rows))
        return [counts, *sums]

    # np.add.at holds the GIL, so threads would only take turns.
    counts, *sums = _added(map_shares(count_share, len(n))) if is_small else count_share(slice(0, len(n)))
    (used,) = (counts > 0).nonzero()
    return Groups(
        ranges.keys(used), counts[used], {name: t[used] for name, t in zip(addends, sums, strict=True)}
    )


def _count_sorted(ranges: KeyRanges, columns: Sequence[Ints]) -> Groups:
    """Rows that carry nothing but their keys need no argsort, only a sort of their slots."""
    slots = np.empty(len(columns[0]), np.int64)
    map_blocks(lambda rows: np.copyto(slots[rows], ranges.slots(columns, rows)), len(slots))
    slots.sort()
    starts = run_starts(slots)
    return Groups(ranges.keys(slots[starts]), np.diff(starts, append=len(slots)), {})


def number_groups(columns: Sequence[Ints]) -> tuple[Ints, list[Array]]:
    """Each row's group, numbered in sorted order of the keys, and each group's keys."""
    ranges = KeyRanges.around(columns)
    rows = len(columns[0])
    if _fits_dense(ranges.size, rows):
        slots = np.empty(rows, np.min_scalar_type(ranges.size))
        used = np.zeros(ranges.size, bool)

        def fill(block: slice) -> None:
            slots[block] = found = ranges.slots(columns, block)
            if ranges.size > 2:
                used[found] = True

        map_blocks(fill, rows)
        # The least and the greatest key occur by construction.
        if ranges.size <= 2 or used.all():
            return slots, ranges.keys(np.arange(ranges.size))
        return (np.cumsum(used) - 1).astype(slots.dtype)[slots], ranges.keys(np.flatnonzero(used))
    if len(columns) == 1:
        groups, distinct = _rank(columns[0])
        return groups, [distinct]
    (first, first_keys), (rest, rest_keys) = number_groups(columns[:1]), number_groups(columns[1:])
    span = len(rest_keys[0])
    groups, (pairs,) = number_groups([first.astype(np.int64) * span + rest])
    return groups, [first_keys[0][pairs // span], *(key[pairs % span] for key in rest_keys)]


def _rank(values: Ints) -> tuple[Ints, Ints]:
    """Number values that lie far apart."""
    distinct = np.unique(values[:: max(1, len(values) // 4096)])
    if len(distinct) <= 256:
        # A few scattered labels are usually all in the sample, which saves the sort.
        ranks = np.searchsorted(distinct[:-1], values)
        if np.array_equal(distinct[ranks], values):
            return ranks, distinct
    order = np.argsort(values)
    ordered = values[order]
    starts = run_starts(ordered)
    ranks = np.empty(len(values), np.int64)
    ranks[order] = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(values)))
    return ranks, ordered[starts]
