"""The flags that have no keyword, and how what was typed becomes the library's keywords."""

import csv
import glob
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeVar

from fourfold.base import kinds
from fourfold.base.errors import InputError
from fourfold.base.files import as_path
from fourfold.base.kinds import Kind
from fourfold.base.option import Option, Stage
from fourfold.base.text import quote, quotes
from fourfold.cli.output import tell
from fourfold.cli.threshold_files import file_in, read_thresholds
from fourfold.options import MADE_COUNTS, Options, options_of
from fourfold.results.diagnosis.keywords import FEATURES
from fourfold.sources.paths import check_outside_tables, natural_order

Parsed = TypeVar("Parsed")


def flag(name: str, kind: Kind[Parsed], help: str, stage: Stage = Stage.COMMAND) -> Option[Parsed]:
    return Option(stage, kind, help, name)


# Every other flag that takes a FILE is an input, which no output may replace.
WRITTEN = kinds.text("FILE")
FILE = kinds.text("FILE")
FORMAT = flag("format", kinds.choice("text", "json", "markdown", "csv", "html"), "Text is the default.")
OUTPUT = flag("output", WRITTEN, "Write the result here, in the format of its suffix.")
HTML_ROWS = flag("html_rows", kinds.WHOLE, "Put this many of the wrongly predicted rows in the HTML page.")
ERRORS = flag("errors", WRITTEN, "Write the wrongly predicted rows here, most confident first.")
EXPLAIN = flag("explain", kinds.OFF, "Say what each metric means, with your counts in its formula.")
GAINS = flag(
    "gains", kinds.OFF, "Add the decile table: the rate, lift, capture and KS of each tenth by score."
)
LABELS_FROM = flag("labels_from", FILE, "The classes, from a file with one a line.", Stage.MEANING)
THRESHOLDS = replace(
    Options.threshold,
    kind=replace(kinds.THRESHOLDS, metavar="[MODEL=]NUMBER|FILE", repeats=True),
    help="A row is positive when score >= this, or else 0.5. To compare, one for all models or one for each."
    " A JSON file gives one for each label.",
)

COSTS = (Options.cost_fp, Options.cost_fn)
DATA = (
    *options_of(Stage.COLUMNS, but=(*COSTS, *MADE_COUNTS, Options.compare)),
    *options_of(Stage.MEANING),
    LABELS_FROM,
    *options_of(Stage.FILES),
)
RESULT = options_of(Stage.RESULT)
CHOICE = (*options_of(Stage.THRESHOLD), *COSTS)
DESTINATION = (FORMAT, OUTPUT, HTML_ROWS, ERRORS)


def the_last(option: Option[Any], typed: Sequence[Any]) -> Any:
    """Of a flag that takes one value the last counts, so that a script can override what it set before."""
    if len(typed) > 1:
        tell(
            f"! {option.flag} takes one value here, but was given {len(typed)} times. The last one,"
            f" {quote(typed[-1])}, is used."
        )
    return typed[-1] if typed else None


@contextmanager
def for_one_model(given: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The keywords with only the last threshold. The warning waits until one model is what was read."""
    typed = given.get(THRESHOLDS.name)
    if not isinstance(typed, list):
        yield given
        return
    yield given | {THRESHOLDS.name: typed[-1]}
    the_last(THRESHOLDS, typed)


def as_keywords(flags: Iterable[Option[Any]], typed: Mapping[str, Any]) -> dict[str, Any]:
    """Only what the user set, so that a saved tally's own choices stand otherwise."""
    given = {
        each.name: _from_text(each, value)
        for each in flags
        if (value := typed[each.name]) is not None and value is not False and value != ()
    }
    if path := given.pop(LABELS_FROM.name, None):
        given["labels"] = [*given.get("labels", ()), *_lines_of(path)]
    return given


def _from_text(option: Option[Any], typed: Any) -> Any:
    if option.kind is kinds.ON:
        return False
    if option.kind is kinds.RENAMING:
        return dict(_pair(option, text) for text in typed)
    if option is THRESHOLDS:
        is_named = any("=" in text and file_in(text) != text for text in typed)
        return _by_model(typed) if is_named else list(map(_cut, typed))
    if option is Options.threshold:
        return [_cut(typed)]
    if option.kind is kinds.CLASSES:
        return comma_separated(typed)
    if option is FEATURES:
        return [name for text in typed for name in comma_separated(text)]
    if option.kind is kinds.COST:
        return _number_or_column(typed)
    if option.stage is Stage.COMMAND:
        return option.parse(typed)
    return list(typed) if option.kind.repeats else typed


def spelt_out(arguments: Sequence[str]) -> list[str]:
    """Give a bare --bins its default, so that it never takes a file's name for its value."""
    words = list(arguments)
    for place, word in enumerate(words[: words.index("--")] if "--" in words else words):
        following = words[place + 1] if place + 1 < len(words) else ""
        if word == Options.bins.flag and isinstance(_number_or_column(following), str):
            words[place] = f"{word}={kinds.DEFAULT_STEPS}"
    return words


def expanded(files: Iterable[str]) -> list[str]:
    """Expand the patterns that the shell has not, as on Windows. A file's own name is never a pattern."""
    found = []
    for file in files:
        path = as_path(file)
        matches = [] if file == "-" or os.path.lexists(path) else glob.glob(str(path))  # noqa: PTH207
        check_outside_tables(matches)
        found += sorted(matches, key=natural_order) or [file]
    return found


def comma_separated(text: str) -> list[str]:
    """As in CSV, so that a name with a comma can be quoted."""
    return next(csv.reader([text.replace("\n", " ")], skipinitialspace=True), [])


def _lines_of(path: str) -> list[str]:
    try:
        lines = [line for line in as_path(path).read_text("utf-8-sig").splitlines() if line.strip()]
    except (OSError, UnicodeError) as error:
        raise InputError(
            f"{LABELS_FROM} {quote(path)} cannot be read as UTF-8 text: {error}. Name a UTF-8 file with one"
            " label a line."
        ) from None
    if not lines:
        raise InputError(f"{LABELS_FROM} {quote(path)} is empty. Write the classes to it, one a line.")
    return lines


def _pair(option: Option[Any], text: str) -> tuple[str, str]:
    old, sign, new = text.rpartition("=")
    if not sign or not old:
        raise InputError(
            f"{option} takes FROM=TO, not {quote(text)}. Put = between the old label and the new one."
        )
    return old, new


def _cut(text: str) -> str | dict[str, float]:
    return read_thresholds(text) if file_in(text) == text else text


def _by_model(typed: Sequence[str]) -> dict[str, Any]:
    found = {name: _cut(number) for name, _, number in (text.rpartition("=") for text in typed)}
    if "" in found or len(found) < len(typed):
        raise InputError(
            f"{THRESHOLDS} is {quotes(typed)}. Give each as MODEL=NUMBER, with no model twice, or give only"
            " numbers, in the models' order."
        )
    return found


def _number_or_column(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def taken(flags: Iterable[Option[Any]], given: dict[str, Any]) -> dict[str, Any]:
    """Take these flags out of what was given."""
    return {each.name: given.pop(each.name) for each in flags if each.name in given}


def cost_columns(given: Mapping[str, Any]) -> dict[str, Any]:
    """The costs that name a column, and so are summed in the same pass as the scores."""
    return {cost.name: given[cost.name] for cost in COSTS if isinstance(given.get(cost.name), str)}


def needed(files: list[str]) -> list[str]:
    if not files:
        raise InputError("Give a FILE, or - for standard input. --help shows examples.")
    return files
