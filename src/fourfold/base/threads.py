"""Work on large arrays block by block, on every core. NumPy releases the GIL."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np

from fourfold.base.arrays import Array

Item = TypeVar("Item")
Done = TypeVar("Done")

# Blocks of this size stay in cache, so validating and counting cost one trip to memory.
# In smaller ones, threads spend their time handing the GIL to each other.
BLOCK_ROWS = 1 << 17
# Below this, starting a thread costs more than it saves.
ROWS_PER_THREAD = 1 << 18
# Counting is bound by memory, which a few cores saturate.
MOST_THREADS = 8


def thread_count(rows: int) -> int:
    if rows < 2 * ROWS_PER_THREAD:
        return 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, MOST_THREADS, rows // ROWS_PER_THREAD)


def map_threads(work: Callable[[Item], Done], items: Sequence[Item], rows: int) -> list[Done]:
    """`work` on each item, in threads if `rows` of data make that worthwhile."""
    threads = min(thread_count(rows), len(items))
    if threads <= 1:
        return [work(item) for item in items]
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, items))


def map_shares(work: Callable[[slice], Done], rows: int) -> list[Done]:
    """`work` on one contiguous share of the rows for each thread."""
    threads = thread_count(rows)
    shares = [slice(rows * part // threads, rows * (part + 1) // threads) for part in range(threads)]
    return map_threads(work, shares, rows)


def blocks(share: slice, size: int = BLOCK_ROWS) -> Iterator[slice]:
    for start in range(share.start, share.stop, size):
        yield slice(start, min(start + size, share.stop))


def map_blocks(work: Callable[[slice], Done], rows: int, size: int = BLOCK_ROWS) -> list[Done]:
    """`work` on each cache-sized block of the rows, in order."""
    if rows <= size:
        return [work(slice(0, rows))]
    shares = map_shares(lambda share: [work(block) for block in blocks(share, size)], rows)
    return [result for share in shares for result in share]


def extremes(values: Array) -> Array:
    """The least and greatest of values that are not empty; both NaN if any is."""
    if len(values) <= BLOCK_ROWS:
        return np.array([values.min(), values.max()])
    found = np.array(map_blocks(lambda rows: (values[rows].min(), values[rows].max()), len(values)))
    return np.array([found[:, 0].min(), found[:, 1].max()])


def by_rows(work: Callable[[slice], Array], matrix: Array) -> Array:
    """`work` on blocks of a matrix's rows, joined. Its temporaries then stay in cache."""
    rows = max(BLOCK_ROWS // 2 // max(matrix.shape[1], 1), 1)
    if len(matrix) <= rows:
        return work(slice(0, len(matrix)))
    first = work(slice(0, 1))
    joined = np.empty((len(matrix), *first.shape[1:]), first.dtype)
    map_threads(
        lambda block: np.copyto(joined[block], work(block)),
        [*blocks(slice(0, len(matrix)), rows)],
        matrix.size,
    )
    return joined


def transposed(matrix: Array) -> Array:
    """Each column of a tall matrix in one piece. Block by block, its rows are read from memory only once."""
    columns = np.empty(matrix.shape[::-1], matrix.dtype)
    rows = max(BLOCK_ROWS // max(matrix.shape[1], 1), 64)
    parts = list(blocks(slice(0, len(matrix)), rows))
    map_threads(lambda block: np.copyto(columns[:, block], matrix[block].T), parts, matrix.size)
    return columns
