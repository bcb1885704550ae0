"""The way in: any data, or tallies of it, becomes the content of one tally."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from fourfold.base.errors import InputError
from fourfold.ingest.bins import rebinned, steps_of, with_grid
from fourfold.ingest.column_names import matching
from fourfold.ingest.counted import is_counted, merged, name_of, tallies_in
from fourfold.ingest.given_counts import content_of_counts
from fourfold.ingest.origin import FILE_OPTIONS, SINGLE_COLUMNS, Origin, Output, open_origin
from fourfold.ingest.reading import Reading, as_list, flag, reading_options, without_defaults
from fourfold.ingest.source import Plan
from fourfold.tally.layout import ACTUAL, role_of
from fourfold.tally.tally import Content

__all__ = ["Taken", "is_counted", "take_in"]


class Taken(NamedTuple):
    content: Content
    origin: Origin | None
    name: str | None


def take_in(
    tables: Sequence[Any], actual: Any, outputs: Sequence[Output], options: Mapping[str, Any]
) -> Taken:
    """`tables` is one table that holds every model's output, or one table of files for each model."""
    given = reading_options(options)
    reading, steps = Reading(**given), steps_of(options.get("bins"))
    named = {
        ACTUAL: [actual],
        "predicted": [output.predicted for output in outputs],
        "score": [output.score for output in outputs],
        **{role: [options.get(role)] for role in ("by", *SINGLE_COLUMNS, *FILE_OPTIONS[:2])},
    }
    if options.get("counts") is not None:
        if tables[0] is not None or any(each is not None for values in named.values() for each in values):
            raise InputError("--counts stands in for the data, so give no file, columns or values with it.")
        return Taken(content_of_counts(options["counts"]), None, None)
    if is_counted(tables[0]):
        content = merged([(name, _reread(each, given, steps)) for name, each in tallies_in(tables[0])])
        _check_counted(content, named)
        return Taken(content, None, name_of(tables[0]))
    origin = open_origin(tables, actual, outputs, options)
    layout = with_grid(origin.plan.layout, steps, reading)
    origin = replace(
        origin, plan=replace(origin.plan, layout=layout, limited=_limited_keys(origin.plan, reading))
    )
    return Taken(origin.count(without_defaults(given)), origin, origin.source.name)


def _reread(content: Content, given: Mapping[str, Any], steps: int | None) -> Content:
    """A tally with the options given now in place of its own, which may let it merge with others."""
    return rebinned(replace(content, options=without_defaults({**content.options, **given})), steps)


def _limited_keys(plan: Plan, reading: Reading) -> tuple[str, ...]:
    classes = [ACTUAL, *([] if reading.labels else plan.layout.keys_of("predicted"))]
    slices = [key for key in plan.layout.keys_of("by") if key not in plan.periods]
    return (*(classes if reading.label_separator is None else ()), *slices)


def _check_counted(content: Content, named: Mapping[str, list[Any]]) -> None:
    """A tally's columns are settled. Naming them again is harmless; naming others is not."""
    for role, values in named.items():
        counted = [
            name for key, names in content.layout.columns.items() if role_of(key) == role for name in names
        ]
        for wanted in (name for value in values for name in as_list(value)):
            if not isinstance(wanted, str) or not matching(wanted, counted):
                raise InputError(f"{flag(role)} needs the rows: this tally was not counted with that column.")
