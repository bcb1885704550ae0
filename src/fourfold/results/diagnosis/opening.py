"""Whether a search is of one model or of two, and the inputs that it cannot take."""

from collections.abc import Iterator, Mapping
from typing import Any

from fourfold.base.errors import InputError
from fourfold.base.kinds import as_list
from fourfold.base.notes import Note
from fourfold.interpret.contestants import contestants
from fourfold.interpret.dataset import Dataset, open_dataset
from fourfold.interpret.opening import is_paths
from fourfold.interpret.picking import is_names
from fourfold.interpret.planning import Output
from fourfold.interpret.score_reading import UnmatchedScores
from fourfold.options import Options
from fourfold.results.comparison.comparison import named_models
from fourfold.results.estimates import Estimates
from fourfold.sources.saved import is_counted


def opened(data: Any, options: Options) -> Dataset:
    if data is not None and is_counted(data):
        raise InputError("A search needs the rows, and a tally holds only counts. Give the data itself.")
    if options.compare if options.states(Options.compare) else _are_several(data, options):
        return open_dataset(*contestants(data, options), options)
    try:
        return open_dataset([data], [Output(options.predicted, options.score)], options)
    except UnmatchedScores:
        # Scores that are not those of the classes can only be those of models.
        if (
            options.states(Options.compare)
            or not _has_entries(options.score)
            or (is_paths(data) and "-" in as_list(data))
        ):
            raise
        return open_dataset(*contestants(data, options), options)


def _are_several(data: Any, options: Options) -> bool:
    if isinstance(data, list | tuple) and len(data) == 2 and is_paths(data):
        return True
    # Several columns of predictions beside several of the truth are those of a label matrix.
    return not _has_entries(options.actual) and any(map(_has_entries, (options.predicted, options.correct)))


def _has_entries(given: Any) -> bool:
    """Whether this is several columns, and not the values of one."""
    if isinstance(given, Mapping):
        return len(given) > 1
    if not isinstance(given, list | tuple) or len(given) < 2:
        return False
    return all(hasattr(each, "__len__") for each in given) if len(given) == 2 else _are_few_names(given)


def _are_few_names(given: list[Any] | tuple[Any, ...]) -> bool:
    return is_names(given) and len(set(given)) == len(given)


def models_in(dataset: Dataset) -> dict[str, Estimates]:
    first = dataset.models[0]
    if len(dataset.models) > 2:
        raise InputError(
            f"A search takes one model or two, not {len(dataset.models)}. Give the old and the new."
        )
    if dataset.unit != "row":
        raise InputError(
            f"A search needs one answer a row, and these rows hold {dataset.unit}s. Give each row one"
            f" right-or-wrong flag as {Options.correct}, or evaluate slices with {Options.by}."
        )
    if first.population:
        raise InputError(
            f"A search needs the truth of every row. To search only the labelled ones, give"
            f" {Options.missing('drop')}."
        )
    if dataset.rows is None:
        raise InputError(
            "A search needs the rows, and this input is only counted. If a column holds the number of rows,"
            f" name it with {Options.weight} and {Options.weight_kind('frequency')}. Put two models in one"
            " table."
        )
    return dict(zip(*named_models(dataset), strict=True))


def notes_of(dataset: Dataset) -> Iterator[Note]:
    """A search knows no runs or folds, so a note must not ask for those."""
    for note in dataset.notes:
        if note.code == "may-not-be-independent" and {"run", "fold"} & set(note.options):
            yield Note(
                note.code,
                "A column seems to mark runs or folds, but the rows were taken to be independent. If an"
                f" example has several rows, name its id with {Options.cluster}.",
            )
        else:
            yield note
