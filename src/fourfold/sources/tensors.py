"""Counting PyTorch tensors on their own device, so that only the tally is copied."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch

from fourfold.base.spelling import codes_among
from fourfold.sources.grouping import ROWS, aliases, from_columns
from fourfold.sources.source import Fetched, Plan
from fourfold.tally.grid import Arithmetic
from fourfold.tally.layout import FIRST_SCORE, SQUARE, WEIGHT

# A table with a slot for every combination beats sorting up to this size.
MOST_DENSE_SLOTS = 1 << 20
# PyTorch can neither sort nor subtract the wider unsigned integers.
COUNTABLE_INTEGERS = (torch.bool, torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64)


def count_on_device(tensors: Mapping[str, Any], plan: Plan, na: Sequence[str]) -> Fetched | None:
    """None where the host must look at the rows: to name a fault, or because each row is its own cell."""
    vectors = {name: _as_vector(tensor.detach()) for name, tensor in tensors.items()}
    if any(each is None for each in vectors.values()) or len(plan.layout.keys_of("score")) > 1:
        return None
    if plan.bands or len({(each.device, len(each)) for each in vectors.values()}) > 1:
        return None
    amounts = {role: _numbers(vectors[column], na) for role, column in plan.amounts.items()}
    if not all(bool(((values >= 0) & values.isfinite()).all()) for values in amounts.values()):
        return None
    names = aliases(plan)
    keys = {
        alias: vectors[column]
        for key, columns in plan.keys.items()
        for column, alias in zip(columns, names[key], strict=True)
    }
    sums = dict(amounts)
    if grid := plan.layout.grid:
        (alias,), do = names[FIRST_SCORE], Arithmetic(torch)
        score = _numbers(keys[alias], na)
        keys[alias], sums = grid.rounded(score, do), sums | grid.losses(score, do)
    if (weight := sums.pop(WEIGHT, None)) is not None:
        sums = {name: values * weight for name, values in sums.items()} | {WEIGHT: weight, SQUARE: weight**2}
    return from_columns({name: _to_host(values) for name, values in _grouped(keys, sums).items()}, plan, na)


def _as_vector(tensor: Any) -> Any:
    tensor = tensor[:, 0] if tensor.ndim == 2 and tensor.shape[1] == 1 else tensor
    if tensor.ndim != 1 or not len(tensor) or tensor.is_sparse:
        return None
    if tensor.is_floating_point():
        return tensor.float() if tensor.element_size() < 4 else tensor
    return tensor if tensor.dtype in COUNTABLE_INTEGERS else None


def _numbers(vector: Any, na: Sequence[str]) -> Any:
    values = vector.double()
    for code in codes_among(na):
        values = values.masked_fill(values == code, torch.nan)
    return values


def _sums(slots: Any, values: Any, size: int) -> Any:
    if torch.are_deterministic_algorithms_enabled():
        # On CUDA the quicker bincount then refuses weights.
        return values.new_zeros(size).index_add_(0, slots, values)
    return torch.bincount(slots, values, size)


def _to_host(tensor: Any) -> Any:
    return tensor.cpu().numpy()


def _numbered(column: Any) -> tuple[Any, Any]:
    """Each row's code, and the value that each code stands for."""
    if not column.is_floating_point():
        whole = column.long()
        low, high = torch.stack(torch.aminmax(whole)).tolist()
        if high - low < MOST_DENSE_SLOTS:
            values = torch.arange(high - low + 1, device=column.device) + low
            return whole - low if low else whole, values.to(column.dtype)
    values, codes = torch.unique(column, return_inverse=True)
    return codes, values


def _grouped(keys: Mapping[str, Any], sums: Mapping[str, Any]) -> dict[str, Any]:
    """Add the keys one at a time to each row's slot, noting how to take a slot apart again."""
    slots, size, steps = None, 1, []
    for name, column in keys.items():
        codes, values = _numbered(column)
        slots = codes if slots is None else torch.add(codes, slots, alpha=len(values))
        size, occupied = size * len(values), None
        if size > MOST_DENSE_SLOTS:
            occupied, slots = torch.unique(slots, return_inverse=True)
            size = len(occupied)
        steps.append((name, values, occupied))
    counts = torch.bincount(slots, minlength=size)
    used = counts.nonzero()[:, 0]
    found = {ROWS: counts[used]}
    found |= {name: _sums(slots, values, size)[used] for name, values in sums.items()}
    for name, values, occupied in reversed(steps):
        used = used if occupied is None else occupied[used]
        used, found[name] = used // len(values), values[used % len(values)]
    return found
