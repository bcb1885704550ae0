"""The saved form of a tally; see docs/reference/tally-format.md. Nothing in a file is ever executed."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from fourfold.base.arrays import Array, is_ones, ones
from fourfold.base.errors import InputError
from fourfold.base.files import PathLike, output_file
from fourfold.base.kinds import MOST_STEPS
from fourfold.base.notes import Note, unspoken
from fourfold.base.spelling import Value
from fourfold.tally.cells import Cells, Coded, Key, as_coded
from fourfold.tally.content import Content
from fourfold.tally.elements import MOST_CLASS_SCORES, width_fact
from fourfold.tally.grid import ScoreGrid
from fourfold.tally.layout import (
    ACTUAL,
    CLUSTER,
    COSTS,
    FIRST_SCORE,
    LABEL_ROLES,
    LONG_ROLES,
    MODEL_ORDER,
    PROXY,
    ROW,
    STRATA,
    WEIGHT,
    Layout,
    numbered,
    role_of,
)
from fourfold.tally.summary import BEST, FIGURES, IMPROPER, SUMMARY

MAGIC = b"fourfold tally "
VERSION = 2
FIRST_LINE = re.compile(re.escape(MAGIC) + rb"([1-9][0-9]{0,8})\n")
DIGEST_BYTES = 32
# Arrays start at a multiple of this, so that they are used where they lie in the file's bytes.
ALIGNMENT = 8
STORED_TYPES = {"labels": "<i4", "numbers": "<f8", "indicators": "<i1"}


def write(content: Content, path: PathLike) -> None:
    digest = _sha256()
    with output_file(path, is_tally=True) as file:
        for piece in _pieces(content):
            digest.update(piece)
            file.write(piece)
        file.write(digest.digest())


def _sha256(data: bytes | memoryview = b"") -> Any:
    # Loading OpenSSL takes several milliseconds, which most programs can be spared.
    import hashlib

    return hashlib.sha256(data)


def to_bytes(content: Content) -> bytes:
    """The file's bytes without their checksum, which would take longer than all the rest."""
    return b"".join(_pieces(content))


def _pieces(content: Content) -> Iterator[bytes | memoryview]:
    cells, layout = content.cells, content.layout
    header = {
        "cells": len(cells),
        "counts": not is_ones(cells.n),
        "sums": list(cells.sums),
        "keys": {name: _described(key) for name, key in cells.keys.items()},
        "columns": layout.columns,
        "models": layout.models,
        "grid": layout.grid and asdict(layout.grid),
        "facts": layout.facts,
        "options": content.options,
        "notes": [{"code": note.code, "message": unspoken(note)} for note in content.notes],
        "dropped": content.dropped,
    }
    start = MAGIC + f"{VERSION}\n{json.dumps(header, default=_stored_set)}".encode()
    yield start + b" " * (-(len(start) + 1) % ALIGNMENT) + b"\n"
    arrays: list[tuple[Array, str]] = [] if is_ones(cells.n) else [(cells.n, "<i8")]
    arrays += [(values, "<f8") for values in cells.sums.values()]
    arrays += [
        (key.codes if isinstance(key, Coded) else key, STORED_TYPES[_described(key)["kind"]])
        for key in cells.keys.values()
    ]
    for values, kind in arrays:
        stored = np.ascontiguousarray(values, kind).reshape(-1)
        yield stored.data
        yield bytes(-stored.nbytes % ALIGNMENT)


def _stored_set(labels: frozenset[Value]) -> dict[str, list[Value]]:
    return {"set": sorted(labels, key=repr)}


def _described(key: Key) -> dict[str, Any]:
    if isinstance(key, Coded):
        return {"kind": "labels", "values": tuple(key.values)}
    kind = "numbers" if key.dtype.kind == "f" else "indicators"
    return {"kind": kind, "width": key.shape[1] if key.ndim == 2 else None}


def read(path: Path, name: str) -> Content:
    """`name` is what messages call the file."""
    with path.open("rb") as file:
        first_line = _first_line(file.read(32), name)
    data = path.read_bytes()
    if not first_line or _sha256(memoryview(data)[:-DIGEST_BYTES]).digest() != data[-DIGEST_BYTES:]:
        raise damaged(name, "it is cut off, or its checksum does not match")
    try:
        content = from_bytes(data, name, len(data) - DIGEST_BYTES)
        _check(content)
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError) as error:
        raise damaged(name, "its contents do not follow the format") from error
    return content


def _first_line(start: bytes, name: str) -> re.Match[bytes] | None:
    if not MAGIC.startswith(start[: len(MAGIC)]):
        raise InputError(f"{name} is not a saved tally. Write one with `fourfold count` or Tally.save.")
    if (line := FIRST_LINE.match(start)) and int(line[1]) > VERSION:
        raise InputError(
            f"{name} is a tally of format {int(line[1])}, and this fourfold reads up to {VERSION}."
            " Upgrade fourfold."
        )
    return line


def from_bytes(data: bytes, name: str, stop: int | None = None) -> Content:
    first_line = _first_line(data, name)
    assert first_line
    end = data.index(b"\n", first_line.end()) + 1
    content = _content(json.loads(data[first_line.end() : end]), memoryview(data)[end:stop])
    return from_format_1(content) if int(first_line[1]) == 1 else content


def from_format_1(content: Content) -> Content:
    """There every list was a set of labels, and a null among labels meant what empty text does."""

    def migrated(name: str, key: Key) -> Key:
        if not isinstance(key, Coded):
            return key
        null = "" if role_of(name) in LABEL_ROLES else None
        return key.renamed([frozenset(x) if isinstance(x, tuple) else x or null for x in key.values])

    cells = content.cells
    keys = {name: migrated(name, key) for name, key in cells.keys.items()}
    return replace(content, parts=(replace(cells, keys=keys),))


def damaged(name: str, cause: str) -> InputError:
    return InputError(f"{name} is damaged: {cause}. Copy it again, or count the rows again.")


def _content(header: dict[str, Any], rest: memoryview) -> Content:
    size = _whole(header["cells"])

    def take(kind: str, width: int | None = None) -> Array:
        nonlocal rest
        shape = (size,) if width is None else (size, _whole(width))
        values = np.frombuffer(rest, kind, math.prod(shape)).reshape(shape)
        rest = rest[values.nbytes + -values.nbytes % ALIGNMENT :]
        return values

    def key(kind: str, values: list[Any] | None = None, width: int | None = None) -> Key:
        stored = take(STORED_TYPES[kind], width)
        return Coded(stored, tuple(map(_value, values or ()))) if kind == "labels" else stored

    n = take("<i8") if header["counts"] else ones(size)
    sums = {name: take("<f8") for name in header["sums"]}
    keys = {name: key(**described) for name, described in header["keys"].items()}
    _require(not len(rest))
    layout = Layout(
        {role: _texts(names) for role, names in header["columns"].items()},
        _texts(header["models"]),
        None if header["grid"] is None else ScoreGrid(**header["grid"]),
        dict(header.get("facts", {})),
    )
    notes = tuple(Note(*_texts([note["code"], note["message"]])) for note in header["notes"])
    return Content(layout, (Cells(keys, n, sums),), dict(header["options"]), notes, _whole(header["dropped"]))


def _value(stored: Any) -> Value:
    if stored is None or isinstance(stored, str):
        return stored
    kind, items = (frozenset, stored["set"]) if isinstance(stored, dict) else (tuple, stored)
    _require(isinstance(items, list))
    return kind(map(_value, items))


def _texts(stored: Any) -> tuple[str, ...]:
    _require(isinstance(stored, list) and all(isinstance(text, str) for text in stored))
    return tuple(stored)


def _whole(stored: Any) -> int:
    _require(type(stored) is int and stored >= 0)
    return int(stored)


def _require(holds: object) -> None:
    if not holds:
        raise ValueError


def _check(content: Content) -> None:
    """The checksum rules out accidents. This is for files that other programs wrote."""
    cells, layout = content.cells, content.layout
    _require(set(cells.keys) == set(layout.columns) - {WEIGHT, *COSTS} and ACTUAL in cells.keys)
    outputs = [
        {numbered(role, model) for role in ("predicted", "score", "best")}
        for model in range(len(layout.models))
    ]
    _require(outputs and all(keys & cells.keys.keys() for keys in outputs))
    _require({*layout.keys_of("predicted"), *layout.keys_of("score")} <= set().union(*outputs))
    _require(
        set(cells.sums) == set(layout.sums) and not any((each < 0).any() for each in cells.sums.values())
    )
    for name, key in cells.keys.items():
        if isinstance(key, Coded):
            roles = (*LABEL_ROLES, *LONG_ROLES, "by", "best", CLUSTER, STRATA, PROXY, ROW)
            _require(role_of(name) in roles and key.codes.ndim == 1)
            _require(((key.codes >= 0) & (key.codes < len(key.values))).all())
        elif key.dtype.kind == "f":
            _require((role_of(name) == "score" or name in FIGURES) and (key.size or not len(key)))
        else:
            _require(role_of(name) in LABEL_ROLES and key.ndim == 2)
            _require((key.size or not len(key)) and ((key >= -1) & (key <= 1)).all())
    for name in layout.keys_of("best"):
        width, best = _whole(layout.facts[width_fact(name)]), as_coded(cells.keys[name])
        _require(width <= MOST_CLASS_SCORES and all(0 <= int(str(x)) < width for x in best.values if x))
    _texts(layout.facts.get("order") or [])
    _texts(layout.facts.get(MODEL_ORDER) or [])
    _require((cells.n > 0).all() and cells.n.sum(dtype=np.float64) < 2**62)
    if SUMMARY in layout.facts or not cells.keys.keys().isdisjoint(FIGURES):
        _check_summary(cells, layout)
    if grid := layout.grid:
        _require(_whole(grid.steps).bit_count() == 1 and grid.steps <= MOST_STEPS and grid.sign in (1, -1))
        _require(not math.isnan(grid.threshold) and np.asarray(cells.keys[FIRST_SCORE]).ndim == 1)


def _check_summary(cells: Cells, layout: Layout) -> None:
    read, width = layout.facts[SUMMARY], layout.facts[width_fact(BEST)]
    _require(len(layout.models) == 1 and not layout.keys_of("predicted") and not layout.keys_of("score"))
    _require(isinstance(read["logits"], bool) and isinstance(read["threshold"], float | None))
    _require(max(_whole(read["scores"]), 2) == width and len(_texts(read["classes"] or [])) in (0, width))
    _require(all(np.asarray(cells.keys[key]).ndim == 1 for key in FIGURES if key in cells.keys))
    _require(np.isin(np.asarray(cells.keys.get(IMPROPER, 0)), (0, 1, 2)).all())
