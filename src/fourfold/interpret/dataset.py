"""A tally once it is interpreted: each model's predictions, and where they came from."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from fourfold.base.arrays import Ints
from fourfold.base.errors import InputError, placed
from fourfold.base.notes import Note
from fourfold.base.option import Stage
from fourfold.interpret.doubts import doubts_among, warn_of
from fourfold.interpret.meaning import interpret
from fourfold.interpret.model_files import STACKED
from fourfold.interpret.opening import counted, is_paths
from fourfold.interpret.planning import Output
from fourfold.interpret.predictions import Predictions
from fourfold.interpret.rows import Rows
from fourfold.interpret.spans.sentences import SentenceError
from fourfold.options import Options
from fourfold.sources.saved import name_of
from fourfold.tally.content import Content
from fourfold.tally.layout import ACTUAL, MODEL, Layout


@dataclass(frozen=True, eq=False)
class Dataset:
    models: list[Predictions]
    layout: Layout
    options: Options
    """The tally's own and the caller's, without the columns, which may be large arrays."""
    notes: tuple[Note, ...]
    rows_read: int
    unit: str
    """What is counted as a row: a row, or an element of one."""
    name: str | None
    rows: Rows | None
    """None for a tally, whose rows are gone."""
    origin: str = ""
    """How the answers were made, where a model was fitted or called here: sentences for the methods."""

    @classmethod
    def of(cls, content: Content, rows: Rows | None, options: Options, name: str | None) -> "Dataset":
        kept = options.given(Stage.MEANING, Stage.FILES, Stage.RESULT, Stage.COMPARISON)
        options = Options(**{**content.options, **kept}, bins=options.bins)
        try:
            models, notes, _, answers, unit, layout = interpret(
                content.cells, content.layout, options, rows.locate if rows else lambda *_: None, regroup=True
            )
        except SentenceError as error:
            raise placed(_at_its_row(error, content.layout, options, rows), name) from None
        except InputError as error:
            raise placed(error, name) from None
        return cls(
            models,
            layout or content.layout,
            options,
            (*content.notes, *notes),
            answers + content.dropped,
            unit,
            name,
            rows,
        )

    def rows_needed(self, purpose: str) -> Rows:
        if self.rows is None and self.layout.facts.get(STACKED):
            raise InputError(
                f"{purpose} needs the rows, and files with several rows for an id are only counted. Evaluate"
                f" one file alone, or put them in one table, with a column for {Options.model}."
            )
        if self.rows is None:
            raise InputError(
                f"{purpose} needs the rows, and a tally holds only counts. Give the data itself."
            )
        return self.rows

    def rows_read_of(self, model: Predictions) -> int:
        """A long table holds the rows of other models too."""
        if model.share is None:
            return self.rows_read
        return model.share.rows_added + (
            model.share.rows_read if MODEL in self.layout.columns else self.rows_read
        )

    def one_by_one(self, number: int = 0) -> tuple[list[Predictions], Ints]:
        """The models with a cell for each row that is used, and where one model's rows are in the source."""
        rows = self.rows_needed("This")
        cells, places = rows.one_by_one()
        models, _, kept, *_ = interpret(cells, rows.content.layout, self.options, lambda *_: None)
        kept = share.cells if (share := models[number].share) else kept
        return models, places if kept is None else places[kept]

    def __getstate__(self) -> dict[str, Any]:
        # Open files and engines cannot travel to another process; the counts can.
        return vars(self) | {"rows": None}


def _at_its_row(error: SentenceError, layout: Layout, options: Options, rows: Rows | None) -> InputError:
    """Reading the rows one by one meets the fault again, and shows where it first occurs."""
    place = None
    # An engine may not give up its rows.
    with suppress(InputError):
        if rows:
            cells, places = rows.one_by_one()
            try:
                interpret(cells, layout, options, lambda *_: None)
            except SentenceError as first:
                error, place = first, rows.locate(ACTUAL, 0, int(places[first.cell]))
    return InputError(error.message, place)


def open_dataset(tables: Sequence[Any], outputs: Sequence[Output], options: Options) -> Dataset:
    content, rows = counted(tables, outputs, options)
    data = options.matrix or tables[0]
    name = rows.source.name if rows else name_of(data) if is_paths(data) and data != "-" else None
    # Of several files, the first would be blamed for the faults of all.
    return with_warnings(Dataset.of(content, rows, options, name if rows or len(tables) == 1 else None))


def with_warnings(dataset: Dataset) -> Dataset:
    for doubt in doubts_among(dataset.notes, dataset.options):
        warn_of(doubt)
    return dataset
