"""Opening whatever the user brought, and counting it."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from fourfold.base.bands import NumberBands
from fourfold.base.errors import InputError
from fourfold.base.kinds import as_list
from fourfold.base.notes import Note
from fourfold.base.option import Stage
from fourfold.base.text import printable
from fourfold.interpret.arguments import as_scores
from fourfold.interpret.axes import as_elements
from fourfold.interpret.banding import advice_on_bands, refuse_quantiles, with_edges
from fourfold.interpret.bins import rebinned
from fourfold.interpret.counted_pairs import counts_column, weights_as_rows
from fourfold.interpret.flags import flag_outputs
from fourfold.interpret.made_counts import content_of_counts
from fourfold.interpret.missing import under_na
from fourfold.interpret.model_files import stacked, without_runs
from fourfold.interpret.picking import Picker, is_names
from fourfold.interpret.pipelines import unwrap_answers
from fourfold.interpret.planning import Output, Pick, counts_ids, plan_of, roles_given
from fourfold.interpret.rows import Rows
from fourfold.interpret.spans.scores import with_best_tags
from fourfold.interpret.usual_columns import USUAL, Scope
from fourfold.options import TABLE, Options
from fourfold.sources.containers import frame_columns, is_engine_frame, is_frame, library_of
from fourfold.sources.memory import Memory
from fourfold.sources.names import matching, squeezed
from fourfold.sources.saved import check_rows, is_counted, merged, tallies_in
from fourfold.sources.source import Plan, Source
from fourfold.tally.content import Content
from fourfold.tally.elements import WHERE_CLASS_SCORES
from fourfold.tally.layout import ACTUAL, ARE_FLAGS, PROXY, WEIGHT, role_of

if TYPE_CHECKING:
    from fourfold.sources.files.table import FileTable

ContentAndRows: TypeAlias = tuple[Content, Rows | None]


def is_paths(data: object) -> bool:
    """Whether the data is a path or several."""
    paths = data if isinstance(data, list | tuple) else [data]
    return bool(paths) and all(isinstance(path, str | os.PathLike) for path in paths)


def counted(tables: Sequence[Any], outputs: Sequence[Output], options: Options) -> ContentAndRows:
    """The tally of any data, and its rows unless it was a tally already.

    `tables` is one table that holds every model's output, or one table of files for each model.
    """
    outputs = outputs if options.correct is None else flag_outputs(outputs, options)
    data, roles = tables[0], roles_given(outputs, options)
    if options.counts is not None or options.matrix is not None:
        if data is not None or roles or options.truth or (options.counts is not None and options.matrix):
            given = Options.counts if options.matrix is None else Options.matrix
            raise InputError(f"{given} stands in for the data, so give no file, columns or values with it.")
        return content_of_counts(options), None
    if options.transpose:
        raise InputError(f"{Options.transpose} turns a matrix of counts. Give that as {Options.matrix}.")
    if data is not None and is_counted(data):
        content = merged([(name, _under(options, each)) for name, each in tallies_in(data)])
        if options.correct is not None and not content.layout.facts.get(ARE_FLAGS):
            raise InputError(f"This tally holds labels, and no flags. Give {Options.correct} when counting.")
        _check_counted(content, roles | {"truth": options.truth, "id": options.id})
        return content, None
    if is_paths(data):
        if len(tables) == 1 and (found := _masks_of_file(data, options)):
            return _of_memory(found[1], roles, outputs, options, found[0])
        return _of_files(tables, roles, outputs, options)
    if misplaced := options.changed(Stage.FILES):
        raise InputError(
            f"{TABLE[next(iter(misplaced))]} applies to files only, and the data is not a path. Leave it out."
        )
    if options.id is not None and not counts_ids(options):
        raise _idle_id()
    is_engine = data is not None and is_engine_frame(data)
    return (_of_engine if is_engine else _of_memory)(data, roles, outputs, options)


def _idle_id() -> InputError:
    return InputError(
        f"{Options.id} joins files, or matches the rows of models or runs, but there is only one table. Name"
        f" another file with {Options.truth}, or a column with {Options.model} or {Options.run}. For rows"
        f" that are not independent, give {Options.cluster}."
    )


def _counted(
    source: Source, picker: Picker, outputs: Sequence[Output], options: Options, shown: Mapping[str, str]
) -> ContentAndRows:
    """The tally of a table whose columns have been picked."""
    is_one_table = all(scope is picker.truth for scope in picker.models) and not counts_ids(options)
    counts, notes = counts_column(picker.picks, picker.truth, options) if is_one_table else (None, [])
    picks = picker.picks | ({WEIGHT: [Pick(counts, counts)]} if counts else {})
    plan = plan_of(picks, outputs, options, shown, picker.facts)
    with advice_on_bands(plan):
        rows = _rows(source, with_edges(source, plan), options, picker.scopes, [*notes, *picker.notes])
    return (weights_as_rows(rows.content), None) if counts else (rows.content, rows)


def _rows(
    source: Source, plan: Plan, options: Options, scopes: Sequence[Scope] = (), notes: Sequence[Note] = ()
) -> Rows:
    memory = source if isinstance(source, Memory) and options.correct is None else None
    if memory is not None and (tagged := with_best_tags(memory, plan, options)):
        source, plan = tagged
    elif memory is not None and (found := as_elements(memory, plan, options)):
        source, plan, doubts = found
        notes = [*notes, *doubts]
    elif options.class_axis is not None:
        raise InputError(f"{Options.class_axis} does not apply to this data. {WHERE_CLASS_SCORES}")
    return Rows(source, plan, options, scopes, notes)


def _under(options: Options, content: Content) -> Content:
    """A tally with the options given now in place of its own, which may let it merge with others."""
    options = Options(**{**content.options, **options.given(Stage.MEANING)}, bins=options.bins)
    content = under_na(content, options.na)
    return rebinned(replace(content, options=options.changed(Stage.MEANING)), options)


def _check_counted(content: Content, roles: Mapping[str, Any]) -> None:
    """A tally's columns are settled. Naming them again is harmless; naming others is not."""
    for role, given in roles.items():
        names = content.layout.names_of(role_of(role))
        for wanted in as_list(given):
            if not isinstance(wanted, str) or all(
                _edges(n) != _edges(wanted) for n in matching(wanted, names)
            ):
                raise InputError(
                    f"{TABLE[role_of(role)]} needs the rows: this tally was not counted with that column."
                    " Give it when counting."
                )


def _edges(name: str) -> NumberBands | None:
    """Names match whatever their hyphens, but -5 is another edge than 5."""
    return NumberBands.parsed(name.rpartition(":")[2]) if ":" in name else None


def open_table(paths: Any, named: Sequence[str], options: Options) -> "FileTable":
    """Open files as one table. Usual and `named` columns show where its header is."""
    from fourfold.sources.files.opening import open_files

    check_rows(paths)
    known = USUAL.union(map(squeezed, named))
    return open_files(as_list(paths), options, lambda name: squeezed(name) in known)


def _masks_of_file(paths: Any, options: Options) -> tuple[str, dict[str, Any]] | None:
    """The name and the arrays of a single NumPy archive that holds masks."""
    path, *others = map(Path, as_list(paths))
    if others or options.truth is not None or path.suffix != ".npz" or not path.is_file():
        return None
    from fourfold.sources.files.finding import LocalFile
    from fourfold.sources.files.numpy_files import masks_in

    name = printable(path.name)
    arrays = masks_in(LocalFile(name, path), options, lambda name: squeezed(name) in USUAL)
    return None if arrays is None else (name, arrays)


def _of_files(
    tables: Sequence[Any], roles: Mapping[str, Any], outputs: Sequence[Output], options: Options
) -> ContentAndRows:
    from fourfold.sources.files.joining import RepeatedIds, UnmatchedIds

    if options.id is not None and not is_names(options.id):
        raise InputError(f"With files, {Options.id} takes column names, not values. Name its column.")
    given = [names for role, names in roles.items() if role_of(role) in (ACTUAL, "predicted", "score")]
    named = [name for names in (*given, options.id) if is_names(names) for name in as_list(names)]
    truth = [] if options.truth is None else [options.truth]
    if not all(map(is_paths, truth)):
        raise InputError(
            f"{Options.truth} takes the path of the file that holds the actual labels. Give the labels"
            f" themselves as {Options.actual}."
        )
    opened = [open_table(paths, named, options) for paths in (*tables, *truth)]
    if len(opened) == 1 and options.id is not None and not counts_ids(options):
        raise _idle_id()
    files, truths = opened[: len(tables)], opened[len(tables) :]
    if len(files) == 1 or options.id is None:
        return _of_joined(files, truths, outputs, options)
    if options.run is None:
        # Several attempts at a question cannot be joined, and neither can runs, or answers that have no row.
        with suppress(
            *[RepeatedIds] * (options.correct is not None), *[UnmatchedIds] * (options.missing == "wrong")
        ):
            return _of_joined(files, truths, outputs, options)
    return _of_stacked(files, truths, outputs, options), None


def _of_stacked(
    files: Sequence["FileTable"], truth: Sequence["FileTable"], outputs: Sequence[Output], options: Options
) -> Content:
    run, contents = as_list(options.run), []
    has_runs = [is_names(run) and any(matching(name, file.columns) for name in run) for file in files]
    for file, output, has_own in zip(files, outputs, has_runs, strict=True):
        was_trained_once = any(has_runs) and not has_own and options.fold is None
        if counts_ids(options) and not was_trained_once:
            contents.append(_of_joined([file], truth, [output], options)[0])
            continue
        # Ids are counted only in a long table, so one of their columns stands in for its runs.
        content = _of_joined([file], truth, [output], options.but(run=as_list(options.id)[0]))[0]
        contents.append(without_runs(content, run))
    return stacked(contents, [str(output.name) for output in outputs])


def _of_joined(
    tables: Sequence["FileTable"], truth: Sequence["FileTable"], outputs: Sequence[Output], options: Options
) -> ContentAndRows:
    from fourfold.sources.files.counting import Files
    from fourfold.sources.files.joining import join

    joined, scopes, roles = tables[0], [], roles_given(outputs, options)
    is_long = len(tables) == 1 and counts_ids(options)
    for number, table in enumerate((*tables, *truth)):
        prefix = "" if not number else "truth." if number == len(tables) else f"model{number + 1}."
        scopes.append(Scope(table.name, table.columns, Files(table).sample, prefix))
        if number:
            drop, is_open = options.missing == "drop", options.missing == "unlabelled" or PROXY in roles
            joined = join(
                joined,
                table,
                options.id,
                prefixes=("", prefix),
                drop_unmatched=drop,
                is_long=is_long,
                is_partial=is_open and number == len(tables),
            )
    models = scopes[: len(tables)] if len(tables) > 1 else scopes[:1] * len(outputs)
    picker = Picker(scopes[-1] if truth else scopes[0], models, options)
    return _counted(Files(joined), picker.pick(roles), outputs, options, {})


def _of_engine(
    data: Any, roles: Mapping[str, Any], outputs: Sequence[Output], options: Options
) -> ContentAndRows:
    from fourfold.sources.engines import Engine

    engine = Engine(data, options.na)
    scope = Scope(None, engine.columns, engine.sample)
    picker = Picker(scope, [scope] * len(outputs), options).pick(roles)
    by_quantile = (pick.name for pick in picker.picks.get("by", ()) if pick.quantiles)
    refuse_quantiles(by_quantile, "which would have to leave the engine")
    return _counted(engine, picker, outputs, options, {})


def _of_memory(
    data: Any, roles: Mapping[str, Any], outputs: Sequence[Output], options: Options, name: str | None = None
) -> ContentAndRows:
    if data is None:
        rows = _rows(*plan_of_values(outputs, options), options)
        return rows.content, rows
    memory = Memory(as_table(data), options.na)
    memory.name = name
    named = {role: given for role, given in roles.items() if is_names(given)}
    picks, shown = _added(
        memory, {role: roles[role] for role in roles if role not in named}, outputs, options
    )
    scope = Scope(name, memory.columns, memory.sample)
    picker = Picker(scope, [scope] * len(outputs), options, picks).pick(named)
    picker.facts |= unwrap_answers(memory, picker.picks, shown)
    return _counted(memory, picker, outputs, options, shown)


def plan_of_values(outputs: Sequence[Output], options: Options) -> tuple[Memory, Plan]:
    """The source and the plan of a call that gives values, and no table."""
    lacks_truth = options.actual is None and options.correct is None
    if lacks_truth or any(o.predicted is None and o.score is None for o in outputs):
        raise InputError(
            f"Give {Options.actual} together with {Options.predicted} or {Options.score}, or give data that"
            " holds such columns."
        )
    memory = Memory(None, options.na)
    picks, shown = _added(memory, roles_given(outputs, options), outputs, options)
    facts = unwrap_answers(memory, picks, shown)
    return memory, plan_of(picks, outputs, options, shown, facts)


def _added(
    memory: Memory, roles: Mapping[str, Any], outputs: Sequence[Output], options: Options
) -> tuple[dict[str, list[Pick]], dict[str, str]]:
    """Take in each role's values, and give the columns that they became and the names to show for those."""
    picks: dict[str, list[Pick]] = {}
    shown: dict[str, str] = {}
    for role, given in roles.items():
        number = role.partition(".")[2]
        # The mistakes of cross-validated models have no other columns that say whose an answer is.
        model = (
            outputs[int(number)].name if number and len(outputs) > 1 and options.fold is not None else None
        )
        for name, values in named_columns(as_scores(role, given, roles.get(ACTUAL), options)):
            column = memory.add((name or role_of(role)) + (f" ({model})" if model else ""), values)
            picks.setdefault(role, []).append(Pick(column, column))
            shown[column] = name
    return picks, shown


def as_table(
    data: Any, advice: str = "Give the predictions beside the truth, as in evaluate(y_true, y_pred)."
) -> Any:
    if isinstance(data, list | tuple) and data and isinstance(data[0], Mapping):
        names = dict.fromkeys(name for row in data for name in row)
        return {name: [row.get(name) for row in data] for name in names}
    if is_frame(data) or isinstance(data, Mapping) or (isinstance(data, np.ndarray) and data.dtype.names):
        return data
    raise InputError(f"The data is a {type(data).__name__}, not a path, frame or tally. {advice}")


def named_columns(given: Any) -> list[tuple[str, Any]]:
    """The columns of values that were given in place of names, each with its own name if it has one."""
    if isinstance(given, list | np.ndarray):
        return [("", given)]
    if is_frame(given) or isinstance(given, Mapping):
        if not (columns := frame_columns(given)):
            raise InputError(
                f"A {type(given).__name__} without columns was given in place of values. Give one value for"
                " each row."
            )
        return [(str(name), values) for name, values in columns]
    name = getattr(given, "name", "") if library_of(given) in ("pandas", "polars") else ""
    return [(name if isinstance(name, str) else "", given)]
