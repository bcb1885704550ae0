"""How what was typed becomes the library's keywords."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fourfold.base.errors import InputError
from fourfold.base.text import quote
from fourfold.cli.flags import COSTS
from fourfold.cli.output import check_outputs
from fourfold.tally.grid import DEFAULT_STEPS


def as_keywords(given: dict[str, Any]) -> dict[str, Any]:
    """Only what the user set, so that a saved tally's own choices stand otherwise."""
    keywords: dict[str, Any] = {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in given.items()
        if value is not None and value is not False and value != ()
    }
    for name in ("header", "quotes"):
        if keywords.pop(f"no_{name}", False):
            keywords[name] = False
    if "map" in keywords:
        keywords["map"] = dict(map(_pair, keywords["map"]))
    if "labels" in keywords:
        keywords["labels"] = comma_separated(keywords["labels"])
    if "labels_from" in keywords:
        # The commands check their other inputs, but see only the labels and not this file.
        check_outputs([keywords.get("output"), keywords.get("errors")], [keywords["labels_from"]])
        keywords["labels"] = [*keywords.get("labels", ()), *_lines_of(keywords.pop("labels_from"))]
    for name in keywords.keys() & {flag.keyword for flag in COSTS}:
        keywords[name] = _number_or_column(keywords[name])
    return keywords


def spelt_out(arguments: Sequence[str]) -> list[str]:
    """Give a bare --bins its default, so that it never takes a file's name for its value."""
    words = list(arguments)
    for place, word in enumerate(words[: words.index("--")] if "--" in words else words):
        following = words[place + 1] if place + 1 < len(words) else ""
        if word == "--bins" and isinstance(_number_or_column(following), str):
            words[place] = f"--bins={DEFAULT_STEPS}"
    return words


def comma_separated(text: str) -> list[str]:
    """As in CSV, so that a name with a comma can be quoted."""
    import csv

    return next(csv.reader([text.replace("\n", " ")], skipinitialspace=True), [])


def _lines_of(path: str) -> list[str]:
    try:
        return [line for line in Path(path).read_text("utf-8-sig").splitlines() if line.strip()]
    except (OSError, UnicodeError) as error:
        raise InputError(f"--labels-from {quote(path)} cannot be read as UTF-8 text: {error}.") from None


def _pair(text: str) -> tuple[str, str]:
    old, sign, new = text.rpartition("=")
    if not sign or not old:
        raise InputError(f"--map takes FROM=TO, not {quote(text)}.")
    return old, new


def _number_or_column(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def cost_columns(keywords: dict[str, Any]) -> dict[str, Any]:
    """The costs that name a column, and so are summed in the same pass as the scores."""
    costs = {flag.keyword: keywords.get(flag.keyword) for flag in COSTS}
    return {name: cost for name, cost in costs.items() if isinstance(cost, str)}


def needed(files: list[str] | None) -> list[str]:
    if not files:
        raise InputError("Give a FILE, or - for standard input. --help shows examples.")
    return files
