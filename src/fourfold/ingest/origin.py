"""Opening whatever the user brought, and counting it."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from fourfold.base.errors import InputError
from fourfold.base.notes import Note
from fourfold.base.text import plural, quote
from fourfold.ingest.column_names import find_column, located, matching, squeezed
from fourfold.ingest.containers import frame_columns, is_engine_frame, is_frame, library_of
from fourfold.ingest.counted import check_rows
from fourfold.ingest.memory import Memory
from fourfold.ingest.missing import missing_error
from fourfold.ingest.planning import ModelColumns, Planner
from fourfold.ingest.reading import as_list, flag
from fourfold.ingest.source import Fetched, Plan, Source, Wanted
from fourfold.ingest.usual_columns import USUAL, Scope
from fourfold.tally.layout import CLUSTER, COSTS, WEIGHT, Layout
from fourfold.tally.tally import Content

if TYPE_CHECKING:
    from fourfold.ingest.files import FileTable

FILE_OPTIONS = ("truth", "id", "separator", "encoding", "header", "quotes", "sheet")
SINGLE_COLUMNS = (WEIGHT, CLUSTER, *COSTS)


class Output(NamedTuple):
    """One model's output as the user gave it: column names, or the values themselves."""

    predicted: Any = None
    score: Any = None
    name: str | None = None


@dataclass(frozen=True)
class Origin:
    """Rows that can be read again, and which of their columns play which role."""

    source: Source
    plan: Plan
    scopes: Sequence[Scope]

    def count(self, options: Mapping[str, Any]) -> Content:
        fetched = self.source.count(self.plan)
        notes = [
            *self.source.notes(fetched.cells.rows + fetched.dropped),
            *self._fault_notes(fetched, options),
        ]
        return Content(self.plan.layout, (fetched.cells,), options, tuple(notes), fetched.dropped)

    def locate(self, key: str, column: int, wanted: Wanted) -> str | None:
        return self.source.first_place(self.plan.columns[key][column], wanted) or self.source.name

    def with_costs(self, costs: Mapping[str, Any]) -> "Origin":
        """The same rows, with these columns of costs summed too."""
        columns, names = dict(self.plan.columns), dict(self.plan.layout.columns)
        for role, wanted in costs.items():
            if isinstance(wanted, str):
                scope = next((s for s in self.scopes if matching(wanted, s.columns)), self.scopes[0])
                name = find_column(wanted, scope.columns, scope.name)
                columns[role], names[role] = (scope.prefix + name,), (name,)
            elif isinstance(self.source, Memory):
                columns[role] = names[role] = (self.source.add(role, wanted),)
            else:
                raise InputError(f"{role} must be a number or the name of a column.")
        layout = replace(self.plan.layout, columns=names)
        return replace(self, plan=replace(self.plan, columns=columns, layout=layout))

    def _fault_notes(self, fetched: Fetched, options: Mapping[str, Any]) -> list[Note]:
        notes = []
        for role, kind, rows in fetched.faults:
            name = self.plan.layout.name_of(role)
            place = self.locate(role, 0, kind)
            if kind == "unfit":
                what = "Weights" if role == WEIGHT else "Costs"
                cause = f"column {quote(name)} is negative or infinite ({plural(rows, 'row')} in all)."
                raise InputError(located(place, f"{cause} {what} must be finite and not negative."))
            if options.get("missing") != "drop":
                raise missing_error(place, name, rows, is_prediction=False)
            notes.append(Note("missing-dropped", f"Rows with no value in {quote(name)} were left out."))
        return notes


def is_paths(data: object) -> bool:
    """Whether the data is a path or several."""
    paths = data if isinstance(data, list | tuple) else [data]
    return bool(paths) and all(isinstance(path, str | os.PathLike) for path in paths)


def open_origin(
    tables: Sequence[Any], actual: Any, outputs: Sequence[Output], options: Mapping[str, Any]
) -> Origin:
    """`tables` is one table that holds every model's output, or one table of files for each."""
    if all(map(is_paths, tables)):
        return _open_files(tables, actual, outputs, options)
    if misplaced := [name for name in FILE_OPTIONS if options.get(name) is not None]:
        raise InputError(f"{misplaced[0]}= applies to files only, and the data is not a path.")
    return (_open_engine if is_engine_frame(tables[0]) else _open_memory)(tables[0], actual, outputs, options)


def _plan(
    truth: Scope, models: Sequence[ModelColumns], actual: list[str], options: Mapping[str, Any]
) -> tuple[Plan, list[Scope]]:
    scopes = [*(model.scope for model in models), truth]
    others = {
        role: _names(options[role], role)[0] for role in SINGLE_COLUMNS if options.get(role) is not None
    }
    by = _names(options.get("by"), "by")
    return Planner(truth, scopes, options.get("id")).plan(actual, models, by, others), scopes


def _names(wanted: Any, option: str) -> list[str]:
    if wanted is not None and not _is_names(wanted):
        raise InputError(f"With this kind of data, {option}= takes column names, not values.")
    return as_list(wanted)


def _is_names(wanted: Any) -> bool:
    return isinstance(wanted, str) or (
        isinstance(wanted, list | tuple) and all(isinstance(w, str) for w in wanted)
    )


def _models(scopes: Sequence[Scope], outputs: Sequence[Output]) -> list[ModelColumns]:
    return [
        ModelColumns(scope, _names(output.predicted, "predicted"), _names(output.score, "score"), output.name)
        for scope, output in zip(scopes, outputs, strict=True)
    ]


def open_table(paths: Any, named: Sequence[str], options: Mapping[str, Any]) -> "FileTable":
    """Open files as one table. Usual and `named` columns show where its header is."""
    from fourfold.ingest.files import ReadOptions, open_files

    check_rows(paths)
    known = USUAL.union(map(squeezed, named))
    given = {name: options[name] for name in FILE_OPTIONS[2:] if options.get(name) is not None}
    read = ReadOptions(**given, na=tuple(map(str, as_list(options.get("na")))))
    return open_files(as_list(paths), read, lambda name: squeezed(name) in known)


def _open_files(
    tables: Sequence[Any], actual: Any, outputs: Sequence[Output], options: Mapping[str, Any]
) -> Origin:
    from fourfold.ingest.file_source import Files
    from fourfold.ingest.files import join

    given = [actual, *(part for output in outputs for part in output[:2]), options.get("id")]
    named = [name for wanted in given if _is_names(wanted) for name in as_list(wanted)]
    truth_paths = [] if options.get("truth") is None else [options["truth"]]
    if not all(map(is_paths, truth_paths)):
        raise InputError("truth= takes the path of the file that holds the actual labels.")
    opened = [open_table(paths, named, options) for paths in (*tables, *truth_paths)]
    if len(opened) == 1 and options.get("id") is not None:
        raise InputError(f"{flag('id')} joins files, but there is only one. Name the other with --truth.")
    joined, scopes = opened[0], []
    for number, table in enumerate(opened):
        prefix = "" if not number else "truth." if number == len(tables) else f"model{number + 1}."
        scopes.append(Scope(table.name, table.columns, Files(table).sample, prefix))
        if number:
            drop = options.get("missing") == "drop"
            joined = join(joined, table, options.get("id"), prefixes=("", prefix), drop_unmatched=drop)
    models = _models(scopes[: len(tables)] if len(tables) > 1 else scopes[:1] * len(outputs), outputs)
    return Origin(
        Files(joined),
        *_plan(scopes[-1] if truth_paths else scopes[0], models, _names(actual, "actual"), options),
    )


def _open_engine(data: Any, actual: Any, outputs: Sequence[Output], options: Mapping[str, Any]) -> Origin:
    from fourfold.ingest.engine_source import Engine

    engine = Engine(data)
    scope = Scope(None, engine.columns, engine.sample)
    models = _models([scope] * len(outputs), outputs)
    return Origin(engine, *_plan(scope, models, _names(actual, "actual"), options))


def _open_memory(data: Any, actual: Any, outputs: Sequence[Output], options: Mapping[str, Any]) -> Origin:
    if isinstance(data, list | tuple) and data and isinstance(data[0], Mapping):
        data = {
            name: [row.get(name) for row in data]
            for name in dict.fromkeys(name for row in data for name in row)
        }
    has_fields = isinstance(data, np.ndarray) and data.dtype.names
    if data is not None and not (is_frame(data) or isinstance(data, Mapping) or has_fields):
        raise InputError(
            f"The data is a {type(data).__name__}, not a path, frame or tally. "
            "Pass sequences by name, as in evaluate(actual=y_true, predicted=y_pred)."
        )
    if data is None and (
        actual is None or any(out.predicted is None and out.score is None for out in outputs)
    ):
        raise InputError(
            "Give actual= together with predicted= or score=, or give data that holds such columns."
        )
    memory, unnamed = Memory(data), set()

    def columns(role: str, given: Any) -> list[str] | None:
        """Take in values that were given in place of column names."""
        if given is None or (data is not None and _is_names(given)):
            return None if given is None else as_list(given)
        if is_frame(given) or isinstance(given, Mapping):
            parts = frame_columns(given)
            names = [memory.add(str(name), values) for name, values in parts]
        else:
            own_name = (
                given.name if library_of(given) in ("pandas", "polars") and hasattr(given, "name") else None
            )
            parts = [(own_name if isinstance(own_name, str) and own_name else role, given)]
            names = [memory.add(parts[0][0], given)]
            unnamed.update([] if parts[0][0] == own_name else names)
        shown.update({name: str(part[0]) for name, part in zip(names, parts, strict=True)})
        return [f"#{memory.columns.index(name) + 1}" for name in names]

    shown: dict[str, str] = {}
    actual = columns("actual", actual) or []
    outputs = [
        Output(columns("predicted", out.predicted), columns("score", out.score), out.name) for out in outputs
    ]
    options = {**options, **{role: columns(role, options.get(role)) for role in (*SINGLE_COLUMNS, "by")}}
    scope = Scope(None, memory.columns, memory.sample)
    plan, scopes = _plan(scope, _models([scope] * len(outputs), outputs), actual, options)
    names = {
        key: tuple(shown.get(name, name) for name in names if name not in unnamed)
        for key, names in plan.layout.columns.items()
    }
    return Origin(memory, replace(plan, layout=Layout(names, plan.layout.models)), scopes)
