"""Arrays in memory whose first axis is the rows and whose other entries are elements: masks and tokens."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from fourfold.base.arrays import Array, Ints, ones, run_starts
from fourfold.base.errors import InputError
from fourfold.base.spelling import codes_among
from fourfold.base.text import quote
from fourfold.base.threads import map_threads
from fourfold.options import Options
from fourfold.sources.containers import is_on_device, plain
from fourfold.sources.label_columns import label_key
from fourfold.sources.label_types import facts_of
from fourfold.sources.memory import Memory, common_length
from fourfold.sources.number_columns import numbers
from fourfold.sources.source import Fetched, Plan, Wanted
from fourfold.tally.binning import binned
from fourfold.tally.cells import Cells, Coded, Key, as_coded, concatenate, group
from fourfold.tally.content import check_size
from fourfold.tally.counting import Addends
from fourfold.tally.elements import best_columns, row_numbers, with_their_rows
from fourfold.tally.layout import ACTUAL, ROW, role_of

if TYPE_CHECKING:
    import polars as pl

# Short rows are counted together up to this many elements, and longer ones each on their own.
ELEMENTS_AT_ONCE = 1 << 16

Reduce = Callable[[Mapping[str, Key], Ints, Addends], Cells]


@dataclass(frozen=True, eq=False)
class RowStack:
    """One column's rows: an array or tensor of them all, or a list with one for each."""

    name: str
    rows: Any
    class_axis: int | None = None
    """Among the axes of one row."""
    classes: Sequence[str] | None = None
    """The class of each place on that axis, where it holds one-hot labels."""

    def flat(self, span: slice) -> Array:
        """The elements of some rows end to end; with a class axis, classes × elements."""
        if not isinstance(self.rows, list):
            return self._flattened(plain(self.rows[span], self.name), 1)
        parts = [self._flattened(plain(row, self.name), 0) for row in self.rows[span]]
        join: Any = np.ma.concatenate if any(map(np.ma.isMaskedArray, parts)) else np.concatenate
        # An empty list is an array of floats, and would make floats or text of the others.
        parts = [part for part in parts if part.size] or parts[:1]
        return parts[0] if len(parts) == 1 else join(parts, axis=-1)

    def _flattened(self, values: Array, row_axes: int) -> Array:
        if self.class_axis is None or values.ndim <= self.class_axis + row_axes:
            return values.reshape(-1)
        by_class = np.moveaxis(values, self.class_axis + row_axes, 0)
        return by_class.reshape(len(by_class), by_class.size // max(len(by_class), 1))


def _how_to_mend(flat: Array, class_axis: int | None, *, is_truth: bool) -> str:
    """For labels of the shape classes × elements that are not one-hot."""
    axis, overlap = (
        (class_axis or 0) + 1,
        f"If an element may have any number of classes, give {Options.task('multilabel')}.",
    )
    if not ((flat == 0) | (flat == 1)).all():
        return (
            f"Give each element's class, as with .argmax({axis})."
            if is_truth
            else f"Give scores as {Options.score}."
        )
    if not is_truth or flat.sum(0).max() > 1:
        return overlap
    return (
        f"{overlap} If all zeros mean no label, give {Options.ignore(255)} and, as the truth,"
        f" np.where(truth.any({axis}), truth.argmax({axis}), 255)."
    )


class ElementArrays(Memory):
    """Counts the elements of each row. The row's other columns, such as its weight, go to each of them."""

    def __init__(
        self, memory: Memory, stacks: Mapping[str, RowStack], sizes: Ints, na: Sequence[str]
    ) -> None:
        """`stacks` are by the plan's keys, and `sizes` says how many elements each row has."""
        super().__init__(na=na)
        self.name = memory.name
        self._values = {column: memory.given(column) for column in memory.columns}
        self._stacks, self._sizes = stacks, sizes

    def __copy__(self) -> "ElementArrays":
        return ElementArrays(super().__copy__(), self._stacks, self._sizes, self._na)

    def facts(self, column: str) -> dict[str, Any]:
        rows = next(stack.rows for stack in self._stacks.values() if stack.name == column)
        return facts_of(rows[int(self._sizes.argmax())] if isinstance(rows, list) else rows)

    def count(self, plan: Plan) -> Fetched:
        grid = plan.layout.grid
        return self._fetch(plan, partial(binned, grid) if grid else group)

    def read(self, plan: Plan) -> Fetched:
        """A row's elements that are alike stay in one cell."""
        return self._fetch(plan, group)

    def _fetch(self, plan: Plan, reduce: Reduce) -> Fetched:
        def count_span(span: slice) -> Cells:
            keys = {key: self._key(key, span) for key in self._stacks}
            size = int(self._sizes[span].sum())
            if span.stop - span.start != 1:
                rows = np.repeat(np.arange(span.start, span.stop), self._sizes[span])
                return reduce(keys | {ROW: rows}, ones(size), {})
            cells = reduce(keys, ones(size), {})
            row = Coded(np.zeros(len(cells), np.uint8), (str(span.start),))
            return replace(cells, keys={**cells.keys, ROW: row})

        total = int(self._sizes.sum())
        check_size(plan.layout, 0 if plan.layout.grid else total)
        parts = map_threads(count_span, self._spans(), total)
        elements = parts[0] if len(parts) == 1 else concatenate(parts)
        others = {key: columns for key, columns in plan.columns.items() if key not in self._stacks}
        if not others:
            return Fetched(elements, [], kept=row_numbers(elements))
        common_length(
            {self._stacks[next(iter(self._stacks))].name: self._sizes}
            | {column: self.values(column) for columns in others.values() for column in columns}
        )
        rows, faults, dropped, kept = Memory(self._values, self._na).read(replace(plan, columns=others))
        if kept is not None:
            elements = elements[np.flatnonzero(np.isin(row_numbers(elements), kept))]
            elements = group(elements.keys, elements.n, elements.sums)
        row = row_numbers(elements)
        cells = with_their_rows(elements, rows, row if kept is None else np.searchsorted(kept, row))
        return Fetched(cells, faults, dropped, row)

    def _spans(self) -> list[slice]:
        (filled,) = self._sizes.nonzero()
        starts = filled[run_starts(np.cumsum(self._sizes[filled]) // ELEMENTS_AT_ONCE)].tolist()
        return [slice(*ends) for ends in pairwise([0, *starts[1:], len(self._sizes)])]

    def _key(self, key: str, span: slice) -> Key:
        stack = self._stacks[key]
        if role_of(key) == "best":
            return self._best(stack, span)
        flat = stack.flat(span)
        if role_of(key) == "score":
            return numbers(flat.T, stack.name, self._na)
        if stack.classes is None:
            return label_key(flat.T, stack.name, self._na)
        if np.count_nonzero(flat) != flat.shape[1] or not (flat.max(0) == 1).all():
            raise InputError(
                f"Column {quote(stack.name)} has a class axis, but not one 1 among zeros along it."
                f" {_how_to_mend(flat, stack.class_axis, is_truth=key == ACTUAL)}"
            )
        return Coded(best_columns(flat).codes, tuple(stack.classes))

    def _best(self, stack: RowStack, span: slice) -> Coded:
        assert stack.class_axis is not None
        if is_on_device(stack.rows) and not codes_among(self._na):
            # Only the column of the highest score is copied to the host.
            width = stack.rows.shape[stack.class_axis + 1]
            top, first = stack.rows[span].detach().max(stack.class_axis + 1)
            codes = plain(first.masked_fill(top.isnan(), width).reshape(-1), stack.name)
            return Coded(codes, (*map(str, range(width)), None))
        flat = stack.flat(span)
        is_clean = type(flat) is np.ndarray and flat.dtype.kind in "iuf" and not codes_among(self._na)
        return best_columns(flat if is_clean else numbers(flat.T, stack.name, self._na).T)

    def rows_at(self, index: Ints, plan: Plan) -> "pl.DataFrame":
        """Without the arrays themselves, which would be repeated for each kind of mistake."""
        others = copy(self._values)
        for stack in self._stacks.values():
            others.pop(stack.name, None)
        return Memory(others, self._na).rows_at(index, plan)

    def first_place(self, column: str, wanted: Wanted) -> str | None:
        key = next((key for key, stack in self._stacks.items() if stack.name == column), None)
        if key is None or isinstance(wanted, int):
            return super().first_place(column, wanted)
        for span in self._spans():
            found = self._key(key, span)
            if isinstance(found, Coded) or (found.ndim == 1 and found.dtype.kind != "f"):
                labels = as_coded(found)
                hits = labels.holds([not isinstance(wanted, str) and x in wanted for x in labels.values])
            else:
                hits = np.isnan(found) if found.dtype.kind == "f" else found < 0
            if len(places := np.nonzero(hits)[0]):
                within = np.searchsorted(np.cumsum(self._sizes[span]), places[0], side="right")
                return self.first_place(column, span.start + int(within))
        return None
