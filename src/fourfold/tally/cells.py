"""Cells: a table of keys with the rows, and any sums, that fell on each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from fourfold.base.arrays import Array, Flags, Floats, Ints, is_ones, ones, sum_by
from fourfold.base.spelling import Value
from fourfold.base.threads import BLOCK_ROWS, extremes, map_blocks
from fourfold.tally.counting import Addends, count_codes, floats, number_groups
from fourfold.tally.sorting import count_scores

# On so few entries, NumPy spends longer on its calls than Python does on the work.
MOST_LABELS_IN_PYTHON = 128


@dataclass(frozen=True, eq=False)
class Coded:
    """A column of labels: each entry's position in `values`."""

    codes: Ints
    values: Sequence[Value]

    def __getitem__(self, index: Array | slice) -> "Coded":
        return Coded(self.codes[index], self.values)

    def __len__(self) -> int:
        return len(self.codes)

    def holds(self, wanted: Sequence[bool]) -> Flags:
        """For each entry, whether its value is one of those flagged."""
        return np.array(wanted, bool)[self.codes]

    def recoded(self, positions: Sequence[int]) -> Ints:
        """Each entry's code after value `i` has moved to `positions[i]`."""
        if list(positions) == list(range(len(positions))):
            return self.codes
        return np.array(positions, np.min_scalar_type(-max(positions) - 2))[self.codes]

    def renamed(self, values: Sequence[Value]) -> "Coded":
        """The same column with new values, where equal ones become one."""
        distinct = dict.fromkeys(values)
        if len(distinct) == len(values):
            return Coded(self.codes, tuple(values))
        places = {value: place for place, value in enumerate(distinct)}
        return Coded(self.recoded([places[value] for value in values]), tuple(places))

    def compacted(self) -> "Coded":
        """The same column without the values that no entry uses."""
        if not len(self):
            return Coded(self.codes, ())
        if len(self) < 100 and len(set(self.codes.tolist())) == len(self.values):
            return self
        codes, (used,) = number_groups([self.codes])
        if len(used) == len(self.values):
            return Coded(codes, self.values)
        return Coded(codes, tuple(self.values[code] for code in used.tolist()))


# Labels; a score (1-D floats); a score for each class (2-D floats); or indicators (2-D, -1 where missing).
# Indicators are only a compact form of lists of 0 and 1, and merge with those.
# Before grouping, 1-D integers stand for themselves as labels.
Key: TypeAlias = Coded | Array


def is_plain(key: Key) -> bool:
    """Whether a key holds one label a row, and no lists."""
    return isinstance(key, Coded) and all(isinstance(value, str | None) for value in key.values)


@dataclass(frozen=True, eq=False)
class Cells:
    """Keys may repeat; every reader adds such cells up."""

    keys: Mapping[str, Key]
    n: Ints
    sums: Mapping[str, Floats] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.n)

    def __getitem__(self, index: Ints) -> "Cells":
        return Cells(
            {name: key[index] for name, key in self.keys.items()},
            ones(len(index)) if is_ones(self.n) else self.n[index],
            {name: values[index] for name, values in self.sums.items()},
        )

    @property
    def rows(self) -> int:
        return len(self.n) if is_ones(self.n) else int(self.n.sum())


def group(keys: Mapping[str, Key], n: Ints, addends: Addends) -> Cells:
    """Reduce rows, or cells, to one cell for each distinct combination of keys."""
    scores = [name for name, key in keys.items() if not isinstance(key, Coded) and key.dtype.kind == "f"]
    if not len(n) or len(scores) > 1 or any(np.ndim(keys[name]) > 1 for name in scores):  # type: ignore[arg-type]
        # Rows with several scores hardly ever repeat, so a sort would gain nothing.
        return ungrouped(keys, n, addends)
    discrete = {name: _integer_columns(key) for name, key in keys.items() if name not in scores}
    columns = [column for parts in discrete.values() for column in parts]
    if not scores:
        found, n, sums = count_codes(columns, n, addends)
        return Cells(_restored(keys, discrete, found), n, sums)
    groups, found = number_groups(columns)
    (groups, score), n, sums = count_scores(groups, len(found[0]), np.asarray(keys[scores[0]]), n, addends)
    by_group = _restored(keys, discrete, found)
    return Cells(
        {**{name: _spread(key, groups) for name, key in by_group.items()}, scores[0]: score}, n, sums
    )


def ungrouped(keys: Mapping[str, Key], n: Ints, addends: Addends) -> Cells:
    """One cell for each row, in order, sharing no memory with the caller's arrays."""
    return Cells(
        {name: _owned(key) for name, key in keys.items()},
        n,
        {name: floats(values, slice(None)).copy() for name, values in addends.items()},
    )


def concatenate(tables: Sequence[Cells]) -> Cells:
    """The cells of tables that have the same keys and sums, merged."""
    cells = end_to_end(tables)
    return group(cells.keys, cells.n, cells.sums)


def end_to_end(tables: Sequence[Cells]) -> Cells:
    """The same, with every cell left in its place."""
    first = tables[0]
    return Cells(
        {name: _joined([table.keys[name] for table in tables]) for name in first.keys},
        ones(sum(map(len, tables)))
        if all(is_ones(table.n) for table in tables)
        else np.concatenate([table.n for table in tables]),
        {name: np.concatenate([table.sums[name] for table in tables]) for name in first.sums},
    )


def without(whole: Cells, part: Cells) -> Cells | None:
    """The cells of the rows that are left when some are taken out; None if the whole does not hold those."""
    both = end_to_end([whole, part])
    codes, (distinct, *_) = number_groups([_numbered(key) for key in both.keys.values()])
    size, sign = len(distinct), np.repeat([1, -1], [len(whole), len(part)])
    if (n := sum_by(codes, both.n * sign, size)).min() < 0:
        return None
    example, left = np.empty(size, np.intp), np.flatnonzero(n)
    example[codes] = np.arange(len(both))
    sums = {name: sum_by(codes, each * sign, size)[left].clip(0) for name, each in both.sums.items()}
    return Cells(both[example[left]].keys, n[left], sums)


def _numbered(key: Key) -> Ints:
    """Equal entries get the same number, and so do missing scores."""
    if isinstance(key, Coded):
        return key.codes
    if key.ndim > 1:
        rows = np.ascontiguousarray(np.where(key == key, key + 0, np.nan))
        key = rows.view(f"V{rows.strides[0]}").ravel()
    return np.unique(key, return_inverse=True)[1]


def _joined(keys: Sequence[Key]) -> Key:
    shapes = {None if isinstance(key, Coded) else key.shape[1:] for key in keys}
    if len(shapes) == 1 and None not in shapes:
        return np.concatenate([np.asarray(key) for key in keys])
    coded = [as_coded(key) for key in keys]
    places: dict[Value, int] = {}
    codes = [key.recoded([places.setdefault(value, len(places)) for value in key.values]) for key in coded]
    return Coded(np.concatenate(codes), tuple(places))


def as_coded(key: Key) -> Coded:
    """Labels as they are, and indicators as the lists of 0 and 1 that they stand for."""
    if isinstance(key, Coded):
        return key
    if key.ndim == 1 or not len(key):
        return labelled(key.ravel())
    codes, words = number_groups(_integer_columns(key))
    spelt = np.array(["0", "1", None], object)[_unpacked(words, key.shape[1])]
    return Coded(codes, tuple(map(tuple, spelt.tolist())))


def _owned(key: Key) -> Key:
    if isinstance(key, Coded):
        return key.compacted()
    if key.ndim > 1 or key.dtype.kind == "f":
        return key.copy()
    return labelled(key)


def labelled(integers: Ints) -> Coded:
    if len(integers) <= MOST_LABELS_IN_PYTHON:
        entries = integers.tolist()
        places = {value: place for place, value in enumerate(sorted(set(entries)))}
        return Coded(np.array([places[value] for value in entries], np.uint8), tuple(map(str, places)))
    codes, (distinct,) = number_groups([integers])
    return Coded(codes, tuple(map(str, distinct.tolist())))


def _integer_columns(key: Key) -> list[Ints]:
    if isinstance(key, Coded):
        return [key.codes]
    if key.ndim == 1:
        return [key]
    # 32 indicators to a word; the missing ones, if any, go into words of their own.
    has_gaps = len(key) and extremes(key)[0] < 0
    return [
        words for plane in ([key > 0, key < 0] if has_gaps else [key.view(bool)]) for words in _packed(plane)
    ]


def _packed(plane: Flags) -> Ints:
    rows, labels = plane.shape
    words = np.empty((rows, -(-labels // 32)), "<u4")

    def pack(block: slice) -> None:
        padded = np.zeros((block.stop - block.start, 32 * words.shape[1]), bool)
        padded[:, :labels] = plane[block]
        words[block].view(np.uint8).ravel()[:] = np.packbits(padded, axis=None, bitorder="little")

    map_blocks(pack, rows, max(BLOCK_ROWS // (4 * words.shape[1]), 1))
    return words.T


def _restored(
    keys: Mapping[str, Key], discrete: Mapping[str, list[Ints]], found: list[Array]
) -> dict[str, Key]:
    """Turn grouped integer columns back into keys of the kinds that they came from."""
    remaining = iter(found)
    restored: dict[str, Key] = {}
    for name, parts in discrete.items():
        key, columns = keys[name], [next(remaining) for _ in parts]
        if isinstance(key, Coded):
            restored[name] = Coded(columns[0], key.values).compacted()
        elif key.ndim == 1:
            restored[name] = labelled(columns[0])
        else:
            restored[name] = _unpacked(columns, key.shape[1])
    return restored


def _unpacked(words: list[Array], labels: int) -> Array:
    packed = np.stack(words, axis=1).astype("<u4").view(np.uint8)
    bits = np.unpackbits(packed, axis=None, bitorder="little").view(np.int8)
    planes = bits.reshape(len(packed), -1, -(-labels // 32) * 32)[:, :, :labels]
    return planes[:, 0] - planes[:, 1] if planes.shape[1] == 2 else planes[:, 0].copy()


def _spread(key: Key, groups: Ints) -> Key:
    if isinstance(key, Coded):
        return Coded(Coded(groups, ()).recoded(key.codes.tolist()), key.values)
    return key[groups]
