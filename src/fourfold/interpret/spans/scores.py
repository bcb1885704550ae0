"""Class scores for each token in memory, which give way to the tag that scores highest."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fourfold.base.arrays import Array
from fourfold.base.errors import InputError
from fourfold.base.spelling import is_collection, is_whole, spell
from fourfold.base.text import quote
from fourfold.interpret.spans.tags import is_ignored
from fourfold.options import Options
from fourfold.sources.containers import as_objects, is_frame, plain
from fourfold.sources.memory import Memory
from fourfold.sources.source import SAMPLE_ROWS, Plan
from fourfold.tally.elements import best_columns
from fourfold.tally.layout import ACTUAL


def with_best_tags(memory: Memory, plan: Plan, options: Options) -> tuple[Memory, Plan] | None:
    """Where entities are asked for, each model that has only scores gets predictions in their place."""
    if options.task != "spans" and not options.scheme:
        return None
    columns, renaming = {name: memory.given(name) for name in memory.columns}, {}
    for key in plan.layout.keys_of("score"):
        predicted, (column, *more) = key.replace("score", "predicted"), plan.columns[key]
        if not more and predicted not in plan.columns:
            sentences = _sentences(memory, column, options)
            names = _names(sentences[0].shape[1], memory, plan.columns[ACTUAL][0], options)
            columns[column] = [names[best_columns(each.T).codes].tolist() for each in sentences]
            renaming[key] = predicted

    def renamed(keys: Mapping[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
        return {renaming.get(key, key): each for key, each in keys.items()}

    layout = replace(plan.layout, columns=renamed(plan.layout.columns))
    plan = replace(plan, columns=renamed(plan.columns), layout=layout)
    return (Memory(columns, options.na), plan) if renaming else None


def _rows(memory: Memory, column: str) -> Sequence[Any] | Array:
    values = memory.values(column)
    return [] if is_frame(values) else values if isinstance(values, np.ndarray) else as_objects(values)


def _sentences(memory: Memory, column: str, options: Options) -> list[Array]:
    """Each as tokens × tags."""
    try:
        rows = [_matrix(plain(row, column)) for row in _rows(memory, column)]
    except (ValueError, TypeError):
        rows = []
    rows = [row.T for row in rows] if options.class_axis in (1, -2) else rows
    shapes = {row.shape[1:] for row in rows if row.size}
    if len(shapes) != 1 or len(shape := shapes.pop()) != 1 or options.class_axis not in (None, 1, 2, -1, -2):
        raise InputError(
            f"For entities, {quote(column)} must hold a score for each tag of each token, as sentences ×"
            f" tokens × tags. Give that, or the tags themselves as {Options.predicted}."
        )
    return [row.reshape(-1, *shape) for row in rows]


def _matrix(values: Any) -> Array:
    # pandas holds a list of lists as an array of arrays.
    is_ready = isinstance(values, np.ndarray) and values.dtype.kind == "f"
    return values if is_ready else np.array(list(values), float)


def _names(width: int, memory: Memory, truth: str, options: Options) -> Array:
    """The label of each column, and last that of a token whose scores are missing."""
    rows = (row for row in _rows(memory, truth)[:SAMPLE_ROWS] if is_collection(row))
    spelt = map(spell, {each for row in rows for each in _listed(row) if not is_collection(each)})
    if all(is_whole(each) or is_ignored(each, options) for each in spelt if isinstance(each, str)):
        return np.array([*_numbers(width, options), None], object)
    if len(options.labels or ()) != width:
        raise InputError(
            f"The scores have {width} columns, and nothing says which tag each is for. List the tags in"
            f" their order as {Options.labels}."
        )
    return np.array([*(options.labels or ()), None], object)


def _numbers(width: int, options: Options) -> list[str]:
    """The columns are those of the numbers that `map` names, in order, or else count from 0."""
    named = sorted(filter(str.isdecimal, options.map), key=int)
    named = [each for each in named if not is_ignored(each, options) or int(each) < width]
    if len(named) > width:
        raise InputError(
            f"{Options.map} names {len(named)} tags, but the scores have {width} columns. Give a score for"
            f" each tag. If the tags come before the tokens, give {Options.class_axis(1)}."
        )
    return named if len(named) == width else list(map(str, range(width)))


def _listed(row: Any) -> Any:
    return row.tolist() if hasattr(row, "tolist") else row
