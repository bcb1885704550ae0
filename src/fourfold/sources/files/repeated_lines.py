"""A long text file of labels has few different lines. Counting those first spares DuckDB nearly all of it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import reduce
from pathlib import Path

import numpy as np

from fourfold.base.arrays import Ints, ones
from fourfold.base.threads import blocks, map_shares
from fourfold.tally.counting import count_codes

# Outside these bounds DuckDB parses the file as quickly as its lines are counted.
FEWEST_LINES, LONGEST_LINE, MOST_DIFFERENT = 200_000, 32, 3_000
# Fibonacci hashing: 2**64 over the golden ratio, as a signed number.
MIXER, SLOT_BITS = 0x9E3779B97F4A7C15 - 2**64, 14
# The arrays of so many lines stay in L2.
BLOCK_LINES, WORD = 1 << 15, 8
LF = b"\n"
# The first so many bytes of a word.
MASKS = np.array([(1 << 8 * size) - 1 for size in range(WORD + 1)], "<u8").view("<i8")


def may_repeat(head: Sequence[Sequence[str]], lines: int) -> bool:
    """Judged by the first rows."""
    return lines >= FEWEST_LINES and 2 * len(set(map(tuple, head))) <= len(head)


def write_different_lines(path: Path, start: int, total: int, separator: str, copy: Path) -> bool:
    """Copy each different line of the `total` from byte `start` on, after a cell that counts it.

    `start` follows a line end. False if the lines are too long or too many.
    """
    size = path.stat().st_size - start
    if size > LONGEST_LINE * total:
        return False
    shares = map_shares(lambda share: _count(path, start, share, BLOCK_LINES * (size // total)), size)
    if None in shares:
        return False
    lines = sum(filter(None, shares), Counter[bytes]())
    # Only the last may lack a line end.
    ordered = sorted(lines, key=lambda line: (not line.endswith(LF), line))
    copy.write_bytes(b"".join(f"{lines[line]}{separator}".encode() + line for line in ordered))
    return True


def _count(path: Path, start: int, share: slice, block_bytes: int) -> Counter[bytes] | None:
    """The lines that begin in this share of the bytes."""
    lines = Counter[bytes]()
    with path.open("rb") as file:
        for block in blocks(share, block_bytes):
            # The byte before a block shows whether a line begins with it.
            file.seek(start + block.start - bool(block.start))
            size = block.stop - block.start
            text = LF * (not block.start) + file.read(size + LONGEST_LINE + 1)
            if not _add_lines(text, size, lines) or len(lines) > MOST_DIFFERENT:
                return None
    return lines


def _add_lines(text: bytes, size: int, lines: Counter[bytes]) -> bool:
    """Those that follow a line end among the first `size` bytes, unless one is too long."""
    ends = np.flatnonzero(np.frombuffer(text, np.uint8) == ord(LF))
    begun = int(np.searchsorted(ends, size))
    if begun == len(ends) and begun:
        if len(last := text[ends[-1] + 1 :]) > LONGEST_LINE:
            return False
        lines[last] += 1
    ends = ends[: begun + 1]
    if len(ends) < 2:
        return True
    starts, lengths = ends[:-1] + 1, np.diff(ends)
    if (longest := int(lengths.max())) > LONGEST_LINE:
        return False
    word_at = np.ndarray(len(text) + LONGEST_LINE, "<i8", text + bytes(LONGEST_LINE + WORD), strides=(1,))
    words = [
        word_at[skip:][starts] & MASKS.take(lengths - skip, mode="clip") for skip in range(0, longest, WORD)
    ]
    for found, n in _counted(words):
        # As bytes, a line loses the zeros after its end.
        texts = np.stack(found, axis=1).astype("<i8").view(f"S{WORD * len(words)}").ravel()
        lines.update(dict(zip(texts.tolist(), n.tolist(), strict=True)))
    return True


def _counted(words: Sequence[Ints]) -> Iterator[tuple[Sequence[Ints], Ints]]:
    """Different lines and their counts: first one from each slot of a hash table, then any that are left."""
    slots = words[0] * MIXER
    for word in words[1:]:
        slots += word
        slots *= MIXER
    slots = (slots.view(np.uint64) >> np.uint64(64 - SLOT_BITS)).view(np.int64)
    owner = np.zeros(1 << SLOT_BITS, np.intp)
    owner[slots] = np.arange(len(slots))
    differs = reduce(np.logical_or, (word.take(owner).take(slots) != word for word in words))
    (left,) = differs.nonzero()
    n = np.bincount(slots[~differs] if len(left) else slots)
    yield [word[owner[n.nonzero()]] for word in words], n[n > 0]
    if len(left):
        yield count_codes([word[left] for word in words], ones(len(left)), {})[:2]
