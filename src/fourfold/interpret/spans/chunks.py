"""The entities that a column of tags marks."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from fourfold.base.arrays import Flags, Ints
from fourfold.interpret.spans.sentences import TagColumn
from fourfold.interpret.spans.tags import LETTERS, OUTSIDE, Tag

# A prediction that is missing, and is to count as wrong, marks no entity.
NO_TAG = Tag(OUTSIDE, None)


class Chunks(NamedTuple):
    """Runs of tokens, in order. No two overlap."""

    first: Ints
    last: Ints
    type: Ints

    def where(self, kept: Flags) -> "Chunks":
        return Chunks(*(part[kept] for part in self))

    def overlap(self, first: Ints, last: Ints) -> Flags:
        """Whether each of these runs shares a token with one of the chunks."""
        return np.asarray(
            np.append(self.first, np.iinfo(np.intp).max)[np.searchsorted(self.last, first)] <= last
        )


def chunks_of(
    column: TagColumn, opens_sentence: Flags, types: Mapping[str, int], scheme: str | None
) -> tuple[Chunks, Flags]:
    """Entities as the CoNLL script finds them, and which of them the scheme allows.

    There an entity starts wherever a tag cannot continue one, so a stray I-PER is an entity too.
    """
    tags = [tag or NO_TAG for tag in column.tags]

    def is_one_of(letters: str) -> Flags:
        return np.array([LETTERS.get(tag.letter, OUTSIDE) in letters for tag in tags], bool)

    # For so few codes this kind only compares, which is several times quicker than a look-up.
    outside = np.flatnonzero(is_one_of(OUTSIDE)).astype(column.codes.dtype)
    (inside,) = np.isin(column.codes, outside, invert=True, kind="sort").nonzero()
    codes = column.codes.take(inside).astype(np.intp)
    kind = np.array([types.get(tag.type or "", -1) for tag in tags], np.int32).take(codes)
    begins, ends = is_one_of("BS").take(codes), is_one_of("ES").take(codes)
    is_first = begins | opens_sentence.take(inside)
    is_first[:1] = True
    is_first[1:] |= ends[:-1] | (kind[1:] != kind[:-1]) | (np.diff(inside) > 1)
    first, last = np.flatnonzero(is_first), np.flatnonzero(np.roll(is_first, -1))
    is_sound = (begins[first] | (scheme is None)) & (ends[last] | (scheme in (None, "iob2")))
    return Chunks(inside[first], inside[last], kind[first]), is_sound
