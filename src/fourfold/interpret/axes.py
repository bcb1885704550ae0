"""Whether arrays in memory hold elements, and which of their axes holds the classes."""

import math
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from fourfold.base.errors import InputError
from fourfold.base.notes import Note
from fourfold.base.spelling import is_collection
from fourfold.base.text import quote
from fourfold.interpret.column_classes import column_labels
from fourfold.interpret.elements import one_hot_doubt
from fourfold.interpret.spans.tags import tag_of
from fourfold.measures.names import find_measure
from fourfold.options import Options
from fourfold.sources.containers import as_objects, is_frame, is_on_device, library_of, plain
from fourfold.sources.element_arrays import ElementArrays, RowStack
from fourfold.sources.memory import Memory, common_length
from fourfold.sources.source import SAMPLE_ROWS, Plan
from fourfold.tally import elements
from fourfold.tally.elements import (
    CHANNELS,
    MASKS,
    SCORES_KEPT,
    UNLIKE_SHAPES,
    best_key,
    unpaired_error,
    without_scores,
)
from fourfold.tally.layout import ACTUAL, LABEL_ROLES, ROW, role_of

RowShape: TypeAlias = tuple[int, ...]
# The metric that a name or a rule starts with.
NAME = re.compile(r"\w+")
FEWEST_ONES = 4


def as_elements(
    memory: Memory, plan: Plan, options: Options
) -> tuple[ElementArrays, Plan, list[Note]] | None:
    """The source and plan that count these arrays by element; None where only a tally can tell."""
    if options.class_axis is None and _depth(memory, plan.columns[ACTUAL][0]) == 0:
        return None
    paired = {key: columns for key, columns in plan.keys.items() if role_of(key) in (*LABEL_ROLES, "score")}
    stacks = _stacks(memory, paired, options)
    if stacks is None:
        if options.class_axis is not None:
            raise InputError(
                f"{Options.class_axis} is for masks and tokens, where each row of the truth is an array."
                " Leave it out, and give class scores as rows × classes."
            )
        return None
    common_length({stack.name: stack.rows for stack in stacks.values()})
    notes = [] if options.class_axis is not None else _doubt_if_one_hot(stacks[ACTUAL])
    stacks, shapes, widths = _with_class_axes(stacks, options)
    sizes = np.array([math.prod(shape) for shape in shapes], np.int64)
    sizes = np.broadcast_to(sizes, len(stacks[ACTUAL].rows))
    facts = {MASKS: True} if any(len(squeezed_shape(shape)) > 1 for shape in set(shapes)) else {}
    is_open = not (widths or notes or options.task) and options.class_axis is None
    if is_open and any(len(shape) > 2 and shape[0] > 1 < shape[-1] for shape in set(shapes)):
        facts[CHANNELS] = True
    if widths and _needs_scores(options):
        facts[SCORES_KEPT] = True
    layout = replace(
        plan.layout, columns={**plan.layout.columns, ROW: ()}, facts={**plan.layout.facts, **facts}
    )
    are_many = int(sizes.sum()) * sum(widths.values()) > elements.MOST_CLASS_SCORES
    if widths and SCORES_KEPT not in facts and not layout.grid and are_many:
        layout = without_scores(layout, widths)
        stacks = {best_key(key) if key in widths else key: stack for key, stack in stacks.items()}
        plan = replace(plan, columns={best_key(k) if k in widths else k: c for k, c in plan.columns.items()})
    return ElementArrays(memory, stacks, sizes, options.na), replace(plan, layout=layout), notes


def _needs_scores(options: Options) -> bool:
    """Whether the answers are not just the best classes, or a metric of scores was asked for."""
    if options.threshold is not None or options.lower_is_positive or options.task == "multilabel":
        return True
    if options.abstain_below is not None:
        return True
    named = (NAME.match(each.strip()) for each in (*options.metric, *options.require))
    measures = (find_measure(name[0]) for name in named if name)
    return any(measure and not measure.metric.is_of_decisions for measure in measures)


def _depth(memory: Memory, column: str) -> int:
    """How many axes a column's first row has."""
    values = memory.given(column)
    if is_on_device(values) or (getattr(values, "ndim", 0) > 1 and not is_frame(values)):
        return int(values.ndim) - 1
    if isinstance(values, np.ndarray) and values.dtype.kind != "O":
        return 0
    if is_frame(values := memory.values(column)):
        return 0
    head = (
        values.iloc[:1]
        if library_of(values) == "pandas"
        else values[:1]
        if hasattr(values, "__len__")
        else []
    )
    depth, value = 0, next(iter(as_objects(head)), None)
    while isinstance(value, list | tuple):
        depth, value = depth + 1, value[0] if value else None
    return depth + int(getattr(value, "ndim", 0))


def _stacks(
    memory: Memory, paired: Mapping[str, tuple[str, ...]], options: Options
) -> dict[str, RowStack] | None:
    """The rows of each column, if they are certainly elements and are best counted as arrays."""
    is_stated = options.class_axis is not None
    if (
        options.label_separator
        or options.scheme
        or (options.task not in (None, "elements") and not is_stated)
    ):
        return None
    depths = {key: _depth(memory, column) * (not more) for key, (column, *more) in paired.items()}
    if not all(depths.values()):
        return None
    scores = [key for key in paired if role_of(key) == "score"]
    given = {key: memory.given(column) for key, (column,) in paired.items()}
    is_nested = is_stated or max(depths[key] for key in (ACTUAL, *scores)) > 1
    # Lists stay lists where they can, since tags and sets of labels need them whole.
    may_be_tags = not options.task and any(map(tag_of, options.map.values()))
    are_numbers = not may_be_tags and all(map(_holds_arrays_of_numbers, given.values()))
    if not (is_stated or scores or are_numbers):
        return None
    if not (is_nested or options.task or _are_surely_elements(given, scores, options)):
        return None
    rows = {key: as_rows(each, paired[key][0]) for key, each in given.items()}
    if any(each is None for each in rows.values()):
        return None
    return {key: RowStack(paired[key][0], each) for key, each in rows.items()}


def _holds_arrays_of_numbers(values: Any) -> bool:
    first = values[0] if isinstance(values, list | tuple) else values
    return library_of(first) == "torch" or (isinstance(first, np.ndarray) and first.dtype.kind in "biuf")


def _are_surely_elements(given: Mapping[str, Any], scores: list[str], options: Options) -> bool:
    """Whether flat rows can be neither sets of labels nor a matrix of 0 and 1, nor score such a matrix."""
    if scores and isinstance(ragged := given[scores[0]], list) and all(map(is_collection, ragged)):
        lengths = list(map(len, ragged))
        if len(set(lengths)) > 1:
            return lengths == [len(row) if is_collection(row) else -1 for row in given[ACTUAL]]
    if scores or not all(map(_holds_arrays_of_numbers, given.values())):
        return False
    if any(_shapes(each) != _shapes(given[ACTUAL]) for each in given.values()):
        return False
    for row in given[ACTUAL][:20]:
        labels = plain(row[:SAMPLE_ROWS], ACTUAL).tolist() if is_collection(row) else []
        classes = {label for label in labels if label and label > 1 and f"{label:g}" not in options.na}
        if classes and len(set(labels)) < len(labels):
            return True
    return False


def as_rows(values: Any, name: str) -> Any:
    """One array or tensor, or a list of them; None if some row is null, a set or itself ragged."""
    values = values if is_on_device(values) else plain(values, name)
    if getattr(values, "ndim", 0) > 1:
        return values
    try:
        rows = [row if hasattr(row, "ndim") else np.array(row) for row in as_objects(values)]
    except (ValueError, TypeError, RuntimeError):
        return None
    # pandas holds a list of lists as an array of arrays.
    rows = [np.array(row.tolist()) if getattr(row.dtype, "kind", "") == "O" else row for row in rows]
    return rows if all(row.ndim for row in rows) else None


def _shapes(rows: Any) -> list[RowShape]:
    """The shape of each row, or the one that all have."""
    if isinstance(rows, list | tuple):
        return [tuple(getattr(row, "shape", ())) for row in rows]
    return [tuple(rows.shape[1:])]


def squeezed_shape(shape: RowShape) -> RowShape:
    return tuple(size for size in shape if size != 1)


def _without(shape: RowShape, axis: int | None) -> RowShape:
    return shape if axis is None else shape[:axis] + shape[axis + 1 :]


def _pair_up(one: RowShape, other: RowShape) -> bool:
    """Axes of one entry change nothing, and a flat row pairs with any shape."""
    one, other = squeezed_shape(one), squeezed_shape(other)
    return one == other or (math.prod(one) == math.prod(other) and min(len(one), len(other)) <= 1)


def _with_class_axes(
    stacks: Mapping[str, RowStack], options: Options
) -> tuple[dict[str, RowStack], list[RowShape], dict[str, int]]:
    """The stacks with their class axes, the shapes of the rows' elements, and the classes of each score."""
    shapes = {key: _shapes(stack.rows) for key, stack in stacks.items()}
    depths = {key: max(map(len, each)) for key, each in shapes.items()}
    axes: dict[str, int | None] = dict.fromkeys(stacks)
    if options.class_axis is not None:
        # The truth has the axis too where it is one-hot.
        depth = max(depths.values())
        axis = _stated_axis(options.class_axis, depth)
        axes |= {key: axis for key in stacks if depths[key] == depth and _width(shapes[key], axis) > 1}
    of_elements = [_without(shape, axes[ACTUAL]) for shape in shapes[ACTUAL]]
    found, widths = {}, {}
    for key, stack in stacks.items():
        rows = max(len(of_elements), len(shapes[key]))
        pairs = set(zip(*(each * (rows // len(each)) for each in (of_elements, shapes[key])), strict=True))
        # An empty list has lost its other axes.
        pairs = {(truth, own) for truth, own in pairs if math.prod(truth) or math.prod(own)}
        is_score = role_of(key) == "score"
        if is_score and options.class_axis is None:
            axes[key] = _lacking_axis(pairs, stack.name)
        for truth, own in sorted(pairs):
            if not _pair_up(truth, _without(own, axes[key])):
                raise _misfit(truth, own, (stacks[ACTUAL].name, stack.name), is_score=is_score)
        found[key] = stack = replace(stack, class_axis=axes[key])
        if stack.class_axis is None:
            continue
        if len({own[stack.class_axis] for _, own in pairs}) > 1:
            raise InputError(
                f"The rows of {quote(stack.name)} differ in their number of classes. Give each the same."
            )
        width = _width(shapes[key], stack.class_axis)
        if is_score:
            widths[key] = width
        elif options.task != "multilabel":
            found[key] = replace(stack, classes=column_labels((), width, options.labels))
    return found, of_elements, widths


def _width(shapes: list[RowShape], axis: int) -> int:
    return max(shape[axis] for shape in shapes if len(shape) > axis)


def _stated_axis(stated: int, depth: int) -> int:
    """Among the axes of one row."""
    axis = stated - 1 if stated >= 0 else stated + depth
    if not 0 <= axis < depth:
        raise InputError(
            f"{Options.class_axis(stated)} is none of the axes 1 to {depth}, which follow that of the rows."
            " Give one of those, or -1 for the last."
        )
    return axis


def axes_lacking(pairs: set[tuple[RowShape, RowShape]]) -> list[int]:
    """The axes of the scores that could be the one which the truth lacks, in every row."""
    if all(math.prod(truth) == math.prod(own) for truth, own in pairs):
        return []
    return [
        axis
        for axis in range(min(len(own) for _, own in pairs))
        if all(squeezed_shape(truth) == squeezed_shape(_without(own, axis)) for truth, own in pairs)
    ]


def _lacking_axis(pairs: set[tuple[RowShape, RowShape]], name: str) -> int | None:
    axes = axes_lacking(pairs)
    if len(axes) > 1:
        raise InputError(
            f"A row of {quote(name)} has the shape {min(pairs)[1]}, so more than one axis could hold the"
            f" classes. Give {Options.class_axis(axes[0] + 1)} if they come first, or"
            f" {Options.class_axis(axes[-1] + 1)} if last."
        )
    return axes[0] if axes else None


def _misfit(truth: RowShape, own: RowShape, names: tuple[str, str], *, is_score: bool) -> InputError:
    if is_score:
        return InputError(
            f"A row of {quote(names[0])} has the shape {truth}, but one of {quote(names[1])} has {own}. Give"
            " scores the shape of the truth, with at most one more axis for the classes, and resize them"
            " first if the model's are smaller."
        )
    if math.prod(truth) == math.prod(own):
        return InputError(UNLIKE_SHAPES)
    return unpaired_error([(names[0], math.prod(truth)), (names[1], math.prod(own))])


def _doubt_if_one_hot(truth: RowStack) -> list[Note]:
    if not len(truth.rows) or (first := truth.rows[0]).ndim < 2 or not math.prod(first.shape):
        return []
    for axis, size in enumerate(first.shape):
        # A corner rules out nearly every mask, and is quick to look at.
        corner = tuple(slice(None if each == axis else 8) for each in range(first.ndim))
        if size > 1 and _ones_along(plain(first[corner], truth.name), axis) is not None:
            ones = _ones_along(plain(first, truth.name), axis)
            # Padding and void are often all zeros, but so is most of a mask with a thin line.
            if ones is not None and (ones.all() or ones.sum() >= max(FEWEST_ONES, ones.size / 4)):
                return [one_hot_doubt(axis + 1)]
    return []


def _ones_along(values: Any, axis: int) -> Any:
    """Whether each element has a 1 on that axis; None unless all have at most one, among zeros."""
    if not ((is_one := values == 1) | (values == 0)).all():
        return None
    return ones if (ones := is_one.sum(axis)).max() <= 1 else None
