"""What a tally holds, and how two are merged."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from fourfold.base.errors import InputError
from fourfold.base.notes import Note
from fourfold.base.text import plural
from fourfold.options import Options
from fourfold.tally import elements
from fourfold.tally.cells import Cells, Coded, Key, concatenate, is_plain
from fourfold.tally.layout import ACTUAL, ROW, Layout, misfit, role_of

# A report on this many exact scores takes several GB.
MOST_SCORES = 50_000_000
# A merge of small tables is all fixed cost, so some wait to be merged together.
MOST_WAITING_PARTS, MOST_WAITING_CELLS = 48, 10_000


@dataclass(frozen=True, eq=False)
class Content:
    """What a tally holds. Labels are still spelt as found: they are cleaned once all batches are in."""

    layout: Layout
    parts: tuple[Cells, ...]
    options: Mapping[str, Any] = field(default_factory=dict)
    """How to read the labels and scores, as far as that was said when counting."""
    notes: tuple[Note, ...] = ()
    dropped: int = 0
    """Rows that were left out before counting, for want of a weight or a cost."""

    @cached_property
    def cells(self) -> Cells:
        return self.parts[0] if len(self.parts) == 1 else _united(self.layout, self.parts)

    @property
    def rows(self) -> int:
        return self.dropped + sum(map(elements.rows_in, self.parts))

    def merged(self, other: "Content") -> "Content":
        # Tokens are padded to each batch's own length, and a matrix of labels keeps its width.
        widths = {each.layout.facts.get(elements.BATCH_WIDTH) for each in (self, other)} - {None}
        if ROW in self.layout.columns or ROW in other.layout.columns or len(widths) > 1:
            self, other = _as_elements_alike(self, other)
        layout = self.layout.joined(other.layout)
        _check_options(self.options, other.options)
        # An empty batch has no say in what kind of table this is.
        parts = [part for part in (*self.parts, *other.parts) if len(part)] or [self.parts[0]]
        for key in parts[0].keys:
            first, last = parts[0].keys[key], parts[-1].keys[key]
            if not (isinstance(first, Coded) and isinstance(last, Coded)) and _kind(first) != _kind(last):
                parts = _of_one_kind(key, parts)
        notes = tuple(dict.fromkeys((*self.notes, *other.notes)))
        return Content(layout, _levelled(layout, parts), self.options, notes, self.dropped + other.dropped)


def _as_elements_alike(first: Content, second: Content) -> tuple[Content, Content]:
    """Both as one call on all their rows would have counted them: by element, and with or without scores."""
    if not first.rows or not second.rows:
        full = first if first.rows else second
        return full, replace(full, parts=(full.parts[0][np.arange(0)],), dropped=0)
    pair = [_by_element(first), _by_element(second)]
    widths = [elements.class_score_widths(each.parts[0]) for each in pair]
    scores = sum(
        sum(map(len, each.parts)) * sum(width.values()) for each, width in zip(pair, widths, strict=True)
    )
    are_kept = any(each.layout.facts.get(elements.SCORES_KEPT) for each in pair)
    if any(each.layout.keys_of("best") for each in pair) or (
        scores > elements.MOST_CLASS_SCORES and not are_kept
    ):
        pair = [_only_best(each, width) if width else each for each, width in zip(pair, widths, strict=True)]
    for fact in map(elements.width_fact, pair[0].layout.keys_of("best")):
        if (one := pair[0].layout.facts[fact]) != (other := pair[1].layout.facts.get(fact, one)):
            raise misfit(f"score holds {plural(one, 'column')} in one and {other:,} in the other")
    return pair[0], pair[1]


def _by_element(content: Content) -> Content:
    if ROW in content.layout.columns:
        return content
    if is_plain(content.cells.keys[ACTUAL]) and not content.layout.facts.get(elements.BATCH_WIDTH):
        return content
    cells, layout, _ = elements.unpacked(content.cells, content.layout)
    return replace(content, layout=layout, parts=(cells,))


def _only_best(content: Content, widths: dict[str, int]) -> Content:
    layout = elements.without_scores(content.layout, widths)
    return replace(content, layout=layout, parts=tuple(map(elements.only_best, content.parts)))


def check_size(layout: Layout, cells: int) -> None:
    if cells > MOST_SCORES and layout.keys_of("score"):
        mend = (
            f"Use fewer {Options.bins}, or fewer slices and clusters."
            if layout.grid
            else f"Count a single score on a grid with {Options.bins(True)}, which bounds the memory."
        )
        raise InputError(f"There are more than {MOST_SCORES:,} scores to keep apart, the limit. {mend}")


def _united(layout: Layout, parts: Sequence[Cells]) -> Cells:
    cells = concatenate(elements.numbered_apart(parts) if ROW in layout.columns else parts)
    check_size(layout, len(cells))
    return cells


def _levelled(layout: Layout, parts: list[Cells]) -> tuple[Cells, ...]:
    """Merge only parts of like size, so that a cell is copied log n times over n additions."""
    if len(parts) <= MOST_WAITING_PARTS and min(len(parts[0]), len(parts[-1])) <= MOST_WAITING_CELLS:
        return tuple(parts)
    parts = sorted(parts, key=len, reverse=True)
    smaller = sum(map(len, parts))
    for start, part in enumerate(parts):
        smaller -= len(part)
        if len(part) <= 2 * smaller:
            return (*parts[:start], _united(layout, parts[start:]))
    return tuple(parts)


def _of_one_kind(key: str, parts: list[Cells]) -> list[Cells]:
    """A batch whose scores are all missing cannot tell how many a row has, and so takes that from others."""
    keys = [part.keys[key] for part in parts]
    blank = [not isinstance(each, Coded) and each.ndim == 1 and bool(np.isnan(each).all()) for each in keys]
    told = [each for each, is_blank in zip(keys, blank, strict=True) if not is_blank]
    if len(kinds := list(dict.fromkeys(map(_kind, told)))) > 1:
        raise misfit(f"{role_of(key)} holds {kinds[0]} in one and {kinds[1]} in the other")
    width = np.asarray(told[0]).shape[1]
    return [
        replace(part, keys={**part.keys, key: np.full((len(part), width), np.nan)}) if is_blank else part
        for part, is_blank in zip(parts, blank, strict=True)
    ]


def _kind(key: Key) -> str:
    if isinstance(key, Coded):
        return "labels" if any(isinstance(value, str) for value in key.values) else "lists"
    if key.dtype.kind != "f":
        return "lists"
    return plural(key.shape[1], "column") if key.ndim == 2 else "one score a row"


def _check_options(first: Mapping[str, Any], second: Mapping[str, Any]) -> None:
    for name in sorted({*first, *second}):
        if first.get(name) != second.get(name):
            raise misfit(
                f"one was counted with {name}={first.get(name)!r}, the other with {second.get(name)!r}"
            )
