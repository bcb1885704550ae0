"""The public result of searching for where a model is weak."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from fourfold.base.arrays import Ints
from fourfold.base.errors import InputError
from fourfold.base.notes import Note
from fourfold.base.option import keywords
from fourfold.base.text import plural, quote
from fourfold.interpret.dataset import Dataset
from fourfold.options import Options
from fourfold.render.frames import Document, typed_frame
from fourfold.render.sections import Section
from fourfold.results.diagnosis.columns import Features
from fourfold.results.diagnosis.findings import findings_of
from fourfold.results.diagnosis.halves import views_in
from fourfold.results.diagnosis.keywords import DEPTH, FEATURES, METRIC, READING_ROWS, SEARCHING
from fourfold.results.diagnosis.opening import models_in, notes_of, opened
from fourfold.results.diagnosis.report import Account
from fourfold.results.estimates import check_names
from fourfold.results.evaluation.data_methods import data_sentences_of
from fourfold.results.evaluation.mistakes import MistakeList, mistakes
from fourfold.results.result import JSON_FORMAT, Result, note_sections
from fourfold.results.rules import Requirement
from fourfold.sources.containers import is_frame
from fourfold.sources.names import free_name

if TYPE_CHECKING:
    import polars as pl

    from fourfold.render.page.parts import PagePart
    from fourfold.results.evaluation.charts.catalogue import Catalogue

SEGMENT_COLUMNS = {"rule": str, "rows": int} | dict.fromkeys(("value", "low", "high", "rest", "p"), float)
TIDY_COLUMNS = {"metric": str, **SEGMENT_COLUMNS, "reason": str}


class Diagnosis(Result):
    """The segments where a model is worse than elsewhere, or where the second of two lost most."""

    __module__ = "fourfold"
    _TITLE, _COLUMNS = "Weak spots", tuple(TIDY_COLUMNS)

    def __init__(self, dataset: Dataset, named: Sequence[str], ids: Any, depth: int) -> None:
        self._dataset, self._models = dataset, models_in(dataset)
        features = Features.of(dataset, named, ids)
        features.check_any()
        self._found = findings_of(dataset, list(self._models.values()), features, depth)
        self._account, self._fetched_as = Account(dataset, self._models, self._found), features.fetched_as

    @property
    def metric(self) -> str:
        """The metric that was searched."""
        return self._account.metric

    @property
    def segments(self) -> "pl.DataFrame":
        """A row for each segment, the clearest first. Of two models, the values are changes."""
        return typed_frame(self._account.segment_documents(), SEGMENT_COLUMNS)

    @property
    def not_tested(self) -> str | None:
        """Why no segment could be tested. Only where this is None does an empty result say anything."""
        return self._found.not_tested

    def rows(self, segment: int) -> "pl.DataFrame":
        """The rows of the segment at this place in `segments`, with all their columns and `row_index`."""
        return self._at(self._places(segment))

    def _all_rows(self) -> "pl.DataFrame":
        """Those of every segment, each with its rule."""
        import polars as pl

        places = [self._places(number) for number in range(len(self._found.segments))]
        frame = self._at(np.concatenate([np.zeros(0, np.int64), *places]))
        rules = [str(each.rule) for each, own in zip(self._found.segments, places, strict=True) for _ in own]
        return frame.hstack([pl.Series(free_name("segment", frame.columns), rules, pl.String)])

    def _at(self, index: Ints) -> "pl.DataFrame":
        import polars as pl

        frame = self._dataset.rows_needed("Listing rows").at(index)
        return frame.hstack([pl.Series(free_name("row_index", frame.columns), index, pl.Int64)])

    def _places(self, segment: int) -> Ints:
        segments = self._found.segments
        if not hasattr(segment, "__index__") or not -len(segments) <= segment < len(segments):
            raise InputError(
                f"There is no segment {quote(segment)}. The search found {plural(len(segments), 'segment')},"
                " numbered from 0."
            )
        rule, rows = segments[segment].rule, self._dataset.rows_needed("Listing rows")
        places = self._dataset.one_by_one()[1]
        features = Features(rows, self._dataset.options.na, True, {}, fetched_as=self._fetched_as)
        return np.sort(places[rule.holds(features.values(views_in([rule]), places))])

    @property
    def notes(self) -> list[Note]:
        return [*notes_of(self._dataset), *self._found.notes]

    @property
    def requirements(self) -> list[Requirement]:
        """A diagnosis has none."""
        return []

    def to_dict(self) -> dict[str, Any]:
        return {"format": JSON_FORMAT, **self._account.document(), **self._verdicts_document()}

    def to_frame(self) -> "pl.DataFrame":
        """A row for each segment, and one for all the rows."""
        return typed_frame(list(self._records()), TIDY_COLUMNS)

    def _records(self) -> Iterator[Document]:
        return self._account.records()

    def _sections(self) -> list[Section]:
        account = self._account
        return [*account.lead(), *account.sentences(), *account.extent(), *note_sections(self.notes)]

    def _catalogue(self) -> "Catalogue":
        from fourfold.results.evaluation.charts.catalogue import Catalogue

        models = self._models if len(self._models) > 1 else dict.fromkeys([""], *self._models.values())
        return Catalogue(self._dataset, models, segments_chart=self._account.chart)

    def _page(self) -> list["PagePart"]:
        from fourfold.render.page.parts import Group, Sortable

        account = self._account
        table = [Sortable(account.table())] if self._found.segments else []
        return [
            Group("", account.lead(), "lead"),
            *note_sections(self.notes),
            Group("Segments", [*account.sentences(), account.chart(), *table, *account.extent()]),
        ]

    def _listed(self) -> dict[str, MistakeList]:
        *old, new = self._models.values()
        if not self._found.segments:
            return {}
        wrong = mistakes(self._dataset, new, *old)
        return {
            f"{'Broken rows' if old else 'Mistakes'} where {each.rule}": wrong.among(self._places(number))
            for number, each in enumerate(self._found.segments)
        }

    def _methods(self) -> list[str]:
        return [*data_sentences_of(self._dataset, list(self._models.values())), *self._account.methods()]


@keywords(*SEARCHING, *READING_ROWS)
def diagnose(data: Any = None, **given: Any) -> Diagnosis:
    """Search the other columns for segments where the model is worse than elsewhere.

    Rules are found on a random half of the rows, and reported only if they hold on the other half.
    `data` is a path, a frame or a lazy frame. The truth and the answers are columns of it or are given as
    values, as for `evaluate`. Given two models, as for `compare`, it finds where the second got worse.
    """
    features, depth, metric = (given.pop(each.name, None) for each in (FEATURES, DEPTH, METRIC))
    if data is None and (is_frame(features) or isinstance(features, Mapping | np.ndarray)):
        data, features = features, None
    if isinstance(data, np.ndarray) and data.ndim == 2:
        data = {f"x{number}": column for number, column in enumerate(data.T)}
    named, depth, options = (
        FEATURES.parse(features),
        DEPTH.parse(depth),
        Options(**given, metric=METRIC.parse(metric)),
    )
    check_names(options)
    return Diagnosis(opened(data, options), named, options.id, depth)
