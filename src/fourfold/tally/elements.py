"""Cells whose entries are the elements of rows, as the pixels of images and the tokens of sentences are.

Such cells have the key `row`, which numbers the rows of one part of a tally.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from fourfold.base.arrays import Array, Ints, ones, spread
from fourfold.base.errors import InputError
from fourfold.base.spelling import Value
from fourfold.base.text import listing, quote
from fourfold.base.threads import BLOCK_ROWS, blocks
from fourfold.options import Options
from fourfold.tally.cells import Cells, Coded, Key, as_coded, group
from fourfold.tally.layout import LABEL_ROLES, ROW, Layout, role_of

MOST_LISTED_ELEMENTS = 50_000_000
# With more class scores than this, a report would take gigabytes and minutes.
MOST_CLASS_SCORES = 10_000_000
# The facts that a row has two axes or more, and that its class scores stay however many they are.
MASKS, SCORES_KEPT = "masks", "scores are kept"
# The fact that a row has three axes or more, of which the first or last may hold classes.
CHANNELS = "may have channels"
# The fact of how long the rows of a meter's batches were, where they may be tokens but were not counted so.
BATCH_WIDTH = "batch width"
WHERE_CLASS_SCORES = (
    "The class scores of elements are read from arrays, or one .npz file that has the truth too."
)
UNLIKE_SHAPES = (
    "A row's actual and predicted labels have unlike shapes, so they do not pair up place by place."
    " Give both the same axes, as with .transpose(...)."
)


def rows_in(cells: Cells) -> int:
    """How many rows the cells came from, be they cells of rows or of elements."""
    return len(as_coded(cells.keys[ROW]).values) if ROW in cells.keys else cells.rows


def numbered_apart(parts: Sequence[Cells]) -> list[Cells]:
    """The parts with their rows numbered on from each other, since no two hold the same row."""
    renumbered, start = [], 0
    for part in parts:
        rows = as_coded(part.keys[ROW])
        numbers = tuple(map(str, range(start, start := start + len(rows.values))))
        renumbered.append(replace(part, keys={**part.keys, ROW: Coded(rows.codes, numbers)}))
    return renumbered


def with_their_rows(elements: Cells, rows: Cells, row: Ints) -> Cells:
    """Each cell of elements with the other keys of its `row`, and that row's sums for each element."""
    own = rows[row]
    sums = {name: values * (elements.n / own.n) for name, values in own.sums.items()}
    return Cells({**own.keys, **elements.keys}, elements.n, sums)


def best_columns(scores: Array) -> Coded:
    """For scores of the shape classes × elements, the first class with the highest; missing beside a NaN."""
    width, size = scores.shape
    best = np.empty(size, np.min_scalar_type(width))
    countdown = np.arange(width, 0, -1, dtype=best.dtype)[:, None]
    for block in blocks(slice(0, size), max(BLOCK_ROWS // width, 1024)):
        part = scores[:, block]
        if part.strides[0] < part.strides[1]:
            first = part.argmax(0)
            best[block] = np.where(np.isnan(part[first, np.arange(len(first))]), width, first)
        else:
            # argmax would first copy the block so that each element's scores lie together.
            best[block] = width - ((part == part.max(0)).view(np.uint8) * countdown).max(0)
    return Coded(best, (*map(str, range(width)), None))


def best_key(score: str) -> str:
    """The key that stands for class scores once only the column of the highest is kept."""
    return score.replace("score", "best")


def width_fact(best: str) -> str:
    return f"{best} columns"


def without_scores(layout: Layout, widths: dict[str, int]) -> Layout:
    """The layout once these class scores, of so many columns each, have given way to their best column."""
    columns = {best_key(key) if key in widths else key: names for key, names in layout.columns.items()}
    facts = {width_fact(best_key(key)): width for key, width in widths.items()}
    return replace(layout, columns=columns, facts={**layout.facts, **facts})


def class_score_widths(cells: Cells) -> dict[str, int]:
    scores = {name: np.asarray(key) for name, key in cells.keys.items() if role_of(name) == "score"}
    return {name: values.shape[1] for name, values in scores.items() if values.ndim == 2}


def only_best(cells: Cells) -> Cells:
    """The cells with the best column in place of any class scores."""
    keys = dict(cells.keys)
    for name in class_score_widths(cells):
        keys[best_key(name)] = best_columns(np.asarray(keys.pop(name)).T)
    return group(keys, cells.n, cells.sums)


def lengths_of(key: Key) -> Ints:
    """The elements in each cell's list; -1 for a null, which stands for a list of any length."""
    if not isinstance(key, Coded):
        return np.full(len(key), key.shape[1] if key.ndim > 1 else 1)
    return np.array([-1 if value is None else len(_flat(value)) for value in key.values])[key.codes]


def first_unpaired(lengths: Sequence[Ints]) -> int | None:
    longest = np.max(lengths, axis=0)
    (unpaired,) = np.nonzero(np.any([(each >= 0) & (each != longest) for each in lengths], axis=0))
    return int(unpaired[0]) if len(unpaired) else None


def unpacked(cells: Cells, layout: Layout) -> tuple[Cells, Layout, Ints]:
    """Cells of lists as cells of their elements, the layout of those, and the cell that each came from."""
    listed = {name: key for name, key in cells.keys.items() if role_of(name) in (*LABEL_ROLES, "score")}
    sizes = _paired_sizes(listed, layout)
    if (total := int(sizes @ cells.n)) > MOST_LISTED_ELEMENTS:
        raise InputError(
            f"There are {total:,} elements; the limit is {MOST_LISTED_ELEMENTS:,} in lists. Give arrays,"
            " which have no limit."
        )
    if not total:
        raise InputError("There are no elements to evaluate: every list is empty. Give lists of labels.")
    # Equal rows share a cell, but each is a cluster of its own.
    cell_of_row = np.repeat(np.arange(len(cells)), cells.n)
    row, place = spread(sizes[cell_of_row])
    keys = {name: _elements(key, cell_of_row[row], place) for name, key in listed.items()}
    elements = group(keys | {ROW: row}, ones(total), {})
    parent = cell_of_row[row_numbers(elements)]
    facts = {MASKS: True} if any((_shapes(key) >= 0).any() for key in _coded(listed)) else {}
    layout = replace(layout, columns={**layout.columns, ROW: ()}, facts={**layout.facts, **facts})
    return with_their_rows(elements, cells, parent), layout, parent


def row_numbers(cells: Cells) -> Ints:
    rows = as_coded(cells.keys[ROW])
    return np.array(rows.values, np.int64)[rows.codes]


def _coded(keys: dict[str, Key]) -> list[Coded]:
    return [key for key in keys.values() if isinstance(key, Coded)]


def _paired_sizes(listed: dict[str, Key], layout: Layout) -> Ints:
    coded = _coded(listed)
    if any(frozenset in map(type, key.values) for key in coded):
        raise InputError(
            f"Sets have no order to pair elements by. Give lists, or {Options.task('multilabel')}."
        )
    lengths = list(map(lengths_of, listed.values()))
    if (cell := first_unpaired(lengths)) is not None:
        raise unpaired_error(
            [(layout.name_of(name), int(each[cell])) for name, each in zip(listed, lengths, strict=True)]
        )
    if coded and first_unpaired(list(map(_shapes, coded))) is not None:
        raise InputError(UNLIKE_SHAPES)
    return np.asarray(np.abs(np.max(lengths, axis=0)))


def unpaired_error(sizes: Sequence[tuple[str, int]]) -> InputError:
    """For a row whose columns, by name, hold so many elements."""
    found = listing(f"{size:,} in {quote(name)}" for name, size in sizes)
    return InputError(
        f"Elements pair up place by place, but a row has {found}. Give each element one label, and class"
        f" scores as {Options.score}; or for sets of labels, {Options.task('multilabel')}."
        f" {WHERE_CLASS_SCORES}"
    )


def _shapes(key: Coded) -> Ints:
    """For each cell, a number that stands for how its lists are nested."""

    def shape(value: Value) -> tuple[int, ...]:
        return (len(value), *shape(value[0])) if isinstance(value, tuple) and value else ()

    # Axes of one entry change nothing, and a flat list pairs with any shape.
    shapes = [tuple(size for size in shape(value) if size > 1) for value in key.values]
    return np.array([abs(hash(each)) if len(each) > 1 else -1 for each in shapes])[key.codes]


def _flat(value: Value) -> tuple[Value, ...]:
    if not isinstance(value, tuple):
        return (value,)
    return tuple(chain.from_iterable(map(_flat, value))) if tuple in map(type, value) else value


def _elements(key: Key, cell: Ints, place: Ints) -> Key:
    if not isinstance(key, Coded):
        values = key.reshape(len(key), -1)[cell, place]
        return values if key.dtype.kind == "f" else Coded(values + 1, (None, "0", "1"))
    lists = list(map(_flat, key.values))
    labels = list(chain.from_iterable(lists))
    places = {label: place for place, label in enumerate(dict.fromkeys(labels))}
    codes = np.fromiter(map(places.__getitem__, labels), np.int32, len(labels))
    sizes = np.array(list(map(len, lists)))
    starts = (np.cumsum(sizes) - sizes)[key.codes][cell]
    # A null stands for every element of its row.
    return Coded(codes[starts + np.minimum(place, sizes[key.codes][cell] - 1)], tuple(places))
