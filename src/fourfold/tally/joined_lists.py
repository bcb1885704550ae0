"""Lists of text kept as one string each, so that tagged sentences cost no Python object for each token."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, overload

from fourfold.base.arrays import Ints

JOINT = "\0"


@dataclass(frozen=True, eq=False)
class JoinedLists(Sequence[tuple[str, ...]]):
    """Reads as a sequence of tuples, which are made only once something asks for them."""

    texts: Sequence[str]
    sizes: Ints
    """They also tell an empty list from a list of one empty text."""

    def __len__(self) -> int:
        return len(self.texts)

    @overload
    def __getitem__(self, index: int) -> tuple[str, ...]: ...
    @overload
    def __getitem__(self, index: slice) -> "JoinedLists": ...
    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return JoinedLists(self.texts[index], self.sizes[index])
        return self._tuples[index]

    def __iter__(self) -> Iterator[tuple[str, ...]]:
        return iter(self._tuples)

    def __contains__(self, value: object) -> bool:
        return isinstance(value, tuple) and value in self._tuples

    def __reduce__(self) -> tuple[Any, ...]:
        return JoinedLists, (self.texts, self.sizes)

    def take(self, index: Ints) -> "JoinedLists":
        return JoinedLists(list(map(self.texts.__getitem__, index.tolist())), self.sizes[index])

    @cached_property
    def _tuples(self) -> list[tuple[str, ...]]:
        pairs = zip(self.texts, self.sizes.tolist(), strict=True)
        return [tuple(text.split(JOINT)) if size else () for text, size in pairs]
