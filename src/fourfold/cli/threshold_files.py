"""The JSON file that holds a threshold for each label."""

import json
from collections import Counter
from typing import Any

from fourfold.base.errors import InputError
from fourfold.base.files import as_path, failure, write_text
from fourfold.base.text import quotes
from fourfold.options import Options

EXAMPLE = '{"sport": 0.35, "news": 0.6}'


def file_in(typed: str) -> str | None:
    """The file that a value of --threshold names, perhaps after MODEL=."""
    if not typed.lower().endswith(".json"):
        return None
    return typed if as_path(typed).exists() else typed.rpartition("=")[2]


def read_thresholds(path: str) -> dict[str, float]:
    """From a file of labels and numbers, or from a JSON report that has such."""

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if repeated := [name for name, uses in Counter(name for name, _ in pairs).items() if uses > 1]:
            raise ValueError(f"it names {quotes(repeated)} twice")
        return dict(pairs)

    try:
        found = json.loads(as_path(path).read_bytes(), object_pairs_hook=without_repeats, parse_int=float)
    except OSError as error:
        raise failure(path, "read", error) from error
    except UnicodeError:
        raise InputError("It is not UTF-8 text, as JSON must be. Save it as UTF-8.", path) from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"It cannot be read as JSON: {error}. Write it as in {EXAMPLE}.", path) from None
    if isinstance(found, dict) and isinstance(found.get("thresholds"), dict):
        found = found["thresholds"]
    if not (isinstance(found, dict) and found and all(isinstance(each, float) for each in found.values())):
        raise InputError(
            f"A file for {Options.threshold} holds a number for each label, as in {EXAMPLE}. This one does"
            " not.",
            path,
        )
    return found


def write_thresholds(path: str, thresholds: dict[str, float]) -> None:
    write_text(path, json.dumps(thresholds, indent=2, allow_nan=False) + "\n")
