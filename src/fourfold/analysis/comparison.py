"""The public result of comparing models on the same rows."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from fourfold.analysis import records
from fourfold.analysis.contest import Contest
from fourfold.analysis.display import Result
from fourfold.analysis.documents import Document, class_change_documents, contest_document
from fourfold.analysis.evaluation import Evaluation
from fourfold.analysis.mistakes import mistakes
from fourfold.base.errors import InputError
from fourfold.base.notes import Note
from fourfold.base.text import quote, quotes

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class Difference:
    """The second model's value minus the first's, with its interval and two-sided p."""

    __module__ = "fourfold"

    value: float
    low: float
    high: float
    p: float
    method: str | None
    reason: str | None

    def __float__(self) -> float:
        return self.value


class Comparison(Result[Contest]):
    """The second model against the first: `comparison["f1"]` is their difference. `of` picks another."""

    __module__ = "fourfold"

    def __init__(self, subject: Contest, challenger: int = 1) -> None:
        super().__init__(subject)
        self._challenger = challenger

    def __getitem__(self, metric: str) -> Difference:
        contest = self._subject
        return Difference(*contest.difference(contest.reports[0].measure(metric), self._challenger))

    def of(self, model: str) -> "Comparison":
        """The same comparison, with `verdict`, `fixed` and the rest about this model."""
        if model not in self.models[1:]:
            raise InputError(
                f"{quote(model)} is not set against the first model; {quotes(self.models[1:])} are."
            )
        return Comparison(self._subject, self.models.index(model))

    @property
    def models(self) -> list[str]:
        return list(self._subject.names)

    @property
    def reports(self) -> list[Evaluation]:
        """Each model's own evaluation."""
        return list(map(Evaluation, self._subject.reports))

    @property
    def metric(self) -> str:
        """The metric that the verdict rests on."""
        return self._subject.reports[0].name_of(self._subject.main)

    @property
    def verdict(self) -> str:
        """`better`, `worse` or `not distinguishable`."""
        return self._subject.verdict(self._challenger)

    @property
    def differences(self) -> dict[str, Difference]:
        """Every metric that applies to both models."""
        names = map(self._subject.reports[0].name_of, self._subject.listed)
        return {name: self[name] for name in names}

    @property
    def fixed(self) -> int | None:
        """Rows that the first model got wrong and this one right."""
        return (self._subject.fixed_and_broken(self._challenger) or (None, None))[0]

    @property
    def broken(self) -> int | None:
        """Rows that the first model got right and this one wrong."""
        return (self._subject.fixed_and_broken(self._challenger) or (None, None))[1]

    @property
    def classes(self) -> "pl.DataFrame":
        """Each class's change, worst first, flagged under false-discovery control."""
        return records.wide_frame(class_change_documents(self._subject, self._challenger))

    @property
    def notes(self) -> list[Note]:
        return list(self._subject.notes)

    def errors(self, top: int | None = None) -> "pl.DataFrame":
        """The broken rows, with all their columns, most confident first."""
        reports = self._subject.reports
        return mistakes(reports[self._challenger], top, right_in=reports[0])

    def to_dict(self) -> dict[str, Any]:
        return contest_document(self._subject)

    def _records(self) -> tuple[list[Document], tuple[str, ...]]:
        return list(records.contest_records(self.to_dict())), records.CONTEST_COLUMNS
