"""The three ways in: evaluate, count and compare."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from fourfold.analysis.comparison import Comparison
from fourfold.analysis.contest import Contest
from fourfold.analysis.evaluation import Evaluation
from fourfold.analysis.opening import open_report, open_study
from fourfold.analysis.options import DataOptions, Options, check_keywords
from fourfold.analysis.slices import slices_of
from fourfold.base.errors import InputError
from fourfold.ingest.containers import frame_columns, is_frame
from fourfold.ingest.intake import is_counted, take_in
from fourfold.ingest.missing import complete_cells
from fourfold.ingest.origin import Output, is_paths
from fourfold.ingest.spelling import is_collection
from fourfold.tally.tally import Tally


def evaluate(
    data: Any = None,
    *,
    actual: Any = None,
    predicted: Any = None,
    score: Any = None,
    counts: Mapping[str, int] | None = None,
    **options: Unpack[Options],
) -> Evaluation:
    """Evaluate predicted labels, or scores, against the actual labels.

    Without `data`, `actual`, `predicted`, `score`, `weight`, `by` and `cluster` are sequences, arrays, series
    or tensors. With it (a path, several paths, a frame, a lazy frame or a tally) they are column names, and
    columns with usual names need not be named. `counts` stands in for all of these: tp, fp, fn and tn.

    The usual options are `positive`, `threshold`, `labels`, `weight`, `by`, `cluster`, `missing`, `require`,
    `level`, `interval` and `seed`; docs/api.md lists them all. Bad input raises `InputError`.
    """
    check_keywords("evaluate", options, Options.__annotations__)
    report = open_report(data, actual, Output(predicted, score), {**options, "counts": counts})
    if slices := slices_of(report):
        slices.keys  # noqa: B018 - refuses too many slices now, not when they are first shown
    return Evaluation(report)


def count(
    data: Any = None,
    *,
    actual: Any = None,
    predicted: Any = None,
    score: Any = None,
    compare: bool = False,
    **options: Unpack[DataOptions],
) -> Tally:
    """Reduce rows to a tally, which merges with others and can be evaluated or saved.

    The arguments are those of `evaluate`, and the tally remembers them. With `compare=True` they are those
    of `compare`, and the tally keeps the models' answers paired.
    """
    check_keywords("count", options, DataOptions.__annotations__)
    tables, outputs = (
        _contestants(data, predicted, score) if compare else ([data], [Output(predicted, score)])
    )
    content, origin, _ = take_in(tables, actual, outputs, options)
    if origin is not None and len(content.cells):
        # Plain nulls are refused now, while their row can still be named.
        keys = {} if content.options.get("label_separator") else content.cells.keys
        complete_cells(
            content.cells, keys, content.layout, content.options.get("missing", "error"), origin.locate
        )
    return Tally(content)


def compare(
    data: Any = None,
    *,
    actual: Any = None,
    predicted: Any = None,
    score: Any = None,
    fail_on_regression: bool = False,
    **options: Unpack[Options],
) -> Comparison:
    """Test whether models are better than the first one, on the same rows.

    `predicted` or `score` holds an entry for each model, in a list or a dict by name: a column's name or the
    values themselves. Or `data` is a list of files, one for each model, joined by `id` or else by row.
    The verdict rests on the first `metric`. The other options are those of `evaluate`.
    """
    check_keywords("compare", options, Options.__annotations__)
    tables, outputs = _contestants(data, predicted, score)
    study = open_study(tables, actual, outputs, options)
    if len(study.models) < 2:
        raise InputError(
            "Comparing needs both models' answers for each row, and this tally holds one model. "
            "Give the rows, or count the models together with --compare."
        )
    contest = Contest(
        replace(study, layout=replace(study.layout, models=_distinct(study.layout.models))),
        fail_on_regression,
    )
    contest.main  # noqa: B018 - refuses a metric that cannot be compared now
    return Comparison(contest)


def _entries(given: Any) -> list[tuple[str | None, Any]]:
    """Each model's name, if it was given one, and its column or values."""
    if given is None:
        return []
    if isinstance(given, Mapping) or is_frame(given):
        return [(str(name), values) for name, values in frame_columns(given)]
    is_several = isinstance(given, list | tuple) and all(
        isinstance(x, str) or is_collection(x) or hasattr(x, "__len__") for x in given
    )
    return [(None, each) for each in given] if is_several else [(None, given)]


def _contestants(data: Any, predicted: Any, score: Any) -> tuple[list[Any], list[Output]]:
    """The table, or one for each model, and each model's output."""
    labels, scores = _entries(predicted), _entries(score)
    files = (
        list(data)
        if isinstance(data, list | tuple) and len(data) > 1 and is_paths(data) and not is_counted(data)
        else []
    )
    size = len(files) or max(len(labels), len(scores))
    if size < 2 and not is_counted(data):
        raise InputError(
            "Comparing needs two models or more: give --predicted or --score twice, or two files."
        )
    sides = []
    for entries in (labels, scores):
        if len(entries) not in (0, size) and not (files and len(entries) == 1):
            raise InputError(
                f"There are {size} models, so give {size} entries for --predicted or --score, not"
                f" {len(entries)}."
            )
        sides.append(entries if len(entries) == size else (entries or [(None, None)]) * size)
    names = _file_names(files) if files else [None] * size
    outputs = [Output(a[1], b[1], a[0] or b[0] or name) for a, b, name in zip(*sides, names, strict=True)]
    return files or [data], outputs


def _file_names(files: Sequence[Any]) -> list[str | None]:
    short = [Path(file).name for file in files]
    return [*short] if len(set(short)) == len(short) else [*map(str, files)]


def _distinct(names: Sequence[str]) -> tuple[str, ...]:
    repeats = Counter(names)
    return tuple(name if repeats[name] == 1 else f"{name} {number}" for number, name in enumerate(names, 1))
