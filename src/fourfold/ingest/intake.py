"""The way in: any data, or tallies of it, becomes the content of one tally."""

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

from fourfold.base.errors import InputError
from fourfold.ingest.column_names import matching
from fourfold.ingest.given_counts import content_of_counts
from fourfold.ingest.origin import FILE_OPTIONS, SINGLE_COLUMNS, Origin, Output, open_origin
from fourfold.ingest.reading import Reading, as_list, flag, reading_options, without_defaults
from fourfold.tally.layout import ACTUAL, role_of
from fourfold.tally.tally import Content, Tally, content_of


class Taken(NamedTuple):
    content: Content
    origin: Origin | None
    name: str | None


def is_counted(data: Any) -> bool:
    """Whether the data is a tally or several."""
    parts = data if isinstance(data, list | tuple) else [data]
    return bool(parts) and all(isinstance(part, Tally) for part in parts)


def take_in(
    tables: Sequence[Any], actual: Any, outputs: Sequence[Output], options: Mapping[str, Any]
) -> Taken:
    """`tables` is one table that holds every model's output, or one table of files for each model."""
    reading = reading_options(options)
    Reading(**reading)
    named = {
        ACTUAL: [actual],
        "predicted": [output.predicted for output in outputs],
        "score": [output.score for output in outputs],
        **{role: [options.get(role)] for role in ("by", *SINGLE_COLUMNS, *FILE_OPTIONS[:2])},
    }
    if options.get("counts") is not None:
        if tables[0] is not None or any(given is not None for values in named.values() for given in values):
            raise InputError("--counts stands in for the data, so give no file, columns or values with it.")
        return Taken(content_of_counts(options["counts"]), None, None)
    if any(map(is_counted, tables)):
        if len(tables) > 1:
            raise InputError(
                "Comparing needs both models' answers for each row, and separate tallies have lost the"
                " pairing. Give the rows, or count the models together with --compare."
            )
        parts = tables[0] if isinstance(tables[0], list | tuple) else tables
        content = reduce(Content.merged, map(content_of, parts))
        _check_counted(content, named)
        return Taken(content, None, None)
    origin = open_origin(tables, actual, outputs, options)
    return Taken(origin.count(without_defaults(reading)), origin, origin.source.name)


def _check_counted(content: Content, named: Mapping[str, list[Any]]) -> None:
    """A tally's columns are settled. Naming them again is harmless; naming others is not."""
    for role, values in named.items():
        counted = [
            name for key, names in content.layout.columns.items() if role_of(key) == role for name in names
        ]
        for wanted in (name for value in values for name in as_list(value)):
            if not isinstance(wanted, str) or not matching(wanted, counted):
                raise InputError(f"{flag(role)} needs the rows: this tally was not counted with that column.")
