"""Numbering lists of text, and the items in them, by joining them into long strings."""

from collections.abc import Iterable
from itertools import compress, count
from typing import Any

import numpy as np

from fourfold.base.arrays import Array, Flags, Ints
from fourfold.base.threads import blocks
from fourfold.tally.cells import Coded
from fourfold.tally.counting import number_groups
from fourfold.tally.joined_lists import JOINT, JoinedLists

# So few lists stay in the cache while they are joined, checked and measured.
CACHED_ROWS = 512
# Once joined, more of them do.
CACHED_LISTS = 4096
WORD_BYTES = 8
# Each further word is one more pass over the items.
MOST_WORDS = 8
# Any Python string can be encoded so.
ERRORS = "surrogatepass"
_FIRST_BYTES = (np.tri(WORD_BYTES + 1, WORD_BYTES, -1, np.uint8) * 255).view(np.int64).ravel()


def factorize_lists(rows: Array | list[Any]) -> Coded | None:
    """None unless each row is a list of text, and joining keeps different lists apart."""
    firsts: dict[str, int] = {}
    numbers, (first, sizes) = count(), np.empty((2, len(rows)), np.intp)
    for part in blocks(slice(0, len(rows)), CACHED_ROWS):
        block = rows[part]
        if not set(map(type, block)) <= {list, tuple}:
            return None
        sizes[part] = np.fromiter(map(len, block), np.intp, len(block))
        try:
            texts = list(map(JOINT.join, block))
        except TypeError:
            return None
        first[part] = np.fromiter(map(firsts.setdefault, texts, numbers), np.intp, len(block))
    is_new = first == np.arange(len(rows))
    lists = JoinedLists(list(firsts), sizes[is_new])
    joints = np.count_nonzero(np.frombuffer(_encoded(lists.texts), np.uint8) == 0)
    if joints != np.maximum(lists.sizes, 1).sum() - 1 or not np.array_equal(sizes, sizes[first]):
        return None
    return Coded((np.cumsum(is_new) - 1)[first], lists)


def factorize_items(lists: JoinedLists, usual: str) -> tuple[Ints, list[Any]] | None:
    """Like `factorize` of the lists laid end to end, and quickest if most items are the `usual` letter.

    None if an item is too long.
    """
    items = int(lists.sizes.sum())
    parts = [_others(lists[rows], usual) for rows in blocks(slice(0, len(lists)), CACHED_LISTS)]
    is_other, data = np.concatenate([is_other for is_other, _ in parts]), [words for _, words in parts]
    if (width := max(map(len, data))) > MOST_WORDS:
        return None
    columns = np.concatenate([np.pad(each, [(0, width - len(each)), (0, 0)]) for each in data], axis=1)
    spellings = [usual] * (columns.shape[1] < items)
    groups, words = number_groups(list(columns)) if columns.size else (np.zeros(0, np.intp), [columns[0]])
    distinct = [each.tobytes().rstrip(b"\0").decode(errors=ERRORS) for each in np.stack(words, axis=1)]
    codes = np.zeros(items, np.min_scalar_type(len(distinct)))
    codes[np.flatnonzero(is_other)] = groups.astype(codes.dtype) + len(spellings)
    return codes, spellings + distinct


def _others(lists: JoinedLists, usual: str) -> tuple[Flags, Array]:
    """Which items are not the usual one, and those as words × items: their bytes, filled up with zeros."""
    texts = lists.texts if lists.sizes.all() else compress(lists.texts, lists.sizes.tolist())
    # A joint stands before each item, and enough of them after the last to read whole words there.
    data = _encoded(["", *texts, JOINT * WORD_BYTES * (MOST_WORDS + 1)])
    raw = np.frombuffer(data, np.uint8)
    is_joint = raw == 0
    joints = np.flatnonzero(is_joint)[: lists.sizes.sum() + 1]
    is_other = ((raw[1:-1] != ord(usual)) | ~is_joint[2:]).take(joints[:-1])
    others = np.flatnonzero(is_other)
    starts = joints.take(others) + 1
    lengths = joints[1:].take(others) - starts
    at_each_byte: Array = np.ndarray(len(data) - WORD_BYTES + 1, np.int64, data, strides=(1,))
    offsets = np.arange(0, lengths.max(initial=1), WORD_BYTES)[: MOST_WORDS + 1, None]
    return is_other, at_each_byte[starts + offsets] & _FIRST_BYTES.take(lengths - offsets, mode="clip")


def _encoded(texts: Iterable[str]) -> bytes:
    return JOINT.join(texts).encode(errors=ERRORS)
