"""Which files or columns are the models that are to be compared."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from fourfold.base.errors import InputError
from fourfold.base.mentions import mention
from fourfold.base.spelling import is_collection
from fourfold.interpret.opening import is_paths
from fourfold.interpret.planning import Output
from fourfold.options import Options
from fourfold.sources.containers import frame_columns, is_engine_frame, is_frame
from fourfold.sources.saved import is_counted

COUNT_TOGETHER = "To pair the answers, give the rows, or count the models together with {}.".format(
    mention(
        'ff.count(actual=y, predicted={"old": a, "new": b}, compare=True), whose tallies add up over batches',
        "fourfold count --compare",
        "compare",
    )
)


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


def contestants(data: Any, options: Options) -> tuple[list[Any], list[Output]]:
    """The table, or one for each model, and each model's output."""
    if isinstance(data, list | tuple) and data and all(is_frame(x) or is_engine_frame(x) for x in data):
        raise InputError(
            "Only files can be given one for each model. Concatenate the frames, with a column that names"
            f" each row's model, and give that as {Options.model} together with {Options.id}."
        )
    if options.model is not None:
        return [data], [Output(options.predicted, options.score)]
    answers = Options.predicted if options.correct is None else Options.correct
    labels, scores = _entries(getattr(options, answers.name)), _entries(options.score)
    files = (
        list(data)
        if isinstance(data, list | tuple) and len(data) > 1 and is_paths(data) and not is_counted(data)
        else []
    )
    size = len(files) or max(len(labels), len(scores))
    given = data.values() if isinstance(data, dict) else data if isinstance(data, list | tuple) else [data]
    if size < 2 and any(isinstance(getattr(type(each), "tally", None), property) for each in given):
        raise InputError(f"Meters do not keep which answers belong to the same row. {COUNT_TOGETHER}")
    if size < 2 and not is_counted(data):
        raise InputError(
            f"Comparing needs two models or more: give two files, or two entries for {answers} or"
            f" {Options.score}. In a long table, name the models' column with {Options.model}."
        )
    sides = []
    for entries in (labels, scores):
        if len(entries) not in (0, size) and not (files and len(entries) == 1):
            raise InputError(
                f"There are {size} models, so give {size} entries for {answers} or"
                f" {Options.score}, not {len(entries)}."
            )
        sides.append(entries if len(entries) == size else (entries or [(None, None)]) * size)
    names = _file_names(files) if files else [None] * size
    outputs = [Output(a[1], b[1], a[0] or b[0] or name) for a, b, name in zip(*sides, names, strict=True)]
    return files or [data], outputs


def _file_names(files: Sequence[Any]) -> list[str | None]:
    short = [Path(file).name for file in files]
    return [*short] if len(set(short)) == len(short) else [*map(str, files)]
