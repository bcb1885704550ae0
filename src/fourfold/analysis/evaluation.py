"""The public results of one model: an evaluation, and a threshold chosen for it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from fourfold.analysis import records, selection, tables
from fourfold.analysis.cautions import notes_of
from fourfold.analysis.choice import Choice, choose
from fourfold.analysis.confusion import Confusion
from fourfold.analysis.display import Result, explanation, subject_of
from fourfold.analysis.documents import (
    Document,
    choice_document,
    class_documents,
    report_document,
    slice_documents,
)
from fourfold.analysis.estimate import Estimate
from fourfold.analysis.mistakes import mistakes
from fourfold.analysis.opening import open_like
from fourfold.analysis.report import Report
from fourfold.analysis.rules import parse_rule
from fourfold.base.arrays import Array
from fourfold.base.errors import InputError
from fourfold.base.notes import Note
from fourfold.ingest.reading import as_list, as_number, as_share
from fourfold.ingest.spelling import as_label, native
from fourfold.measures import curves
from fourfold.measures.names import Measure
from fourfold.measures.ranking import partial_auc

if TYPE_CHECKING:
    import polars as pl


def _frame(columns: Mapping[str, Array]) -> "pl.DataFrame":
    import polars as pl

    return pl.DataFrame(dict(columns))


def _named(label: Any) -> str | None:
    return None if label is None else as_label(label)


class Evaluation(Result[Report]):
    """One model's results. Each metric is an attribute and a key: `ev.f1`, `ev["recall[spam]"]`."""

    __module__ = "fourfold"

    def __getitem__(self, name: str) -> Estimate:
        return self._subject.estimate(self._subject.measure(name))

    def __getattr__(self, name: str) -> Estimate:
        if name.startswith("_"):
            raise AttributeError(name)
        try:
            return self[name]
        except InputError as error:
            raise AttributeError(str(error)) from None

    def __dir__(self) -> list[str]:
        names = (measure.name for measure in selection.listed(self._subject))
        return [*super().__dir__(), *filter(str.isidentifier, names)]

    @property
    def task(self) -> str:
        """`binary`, `multiclass` or `multilabel`."""
        return self._subject.outcomes.classes.task

    @property
    def labels(self) -> list[Any]:
        """The classes, in the order of the confusion table."""
        return native(self._subject.outcomes.classes.labels)

    @property
    def positive(self) -> Any:
        """The positive class, or None."""
        place = self._subject.outcomes.classes.positive
        return None if place is None else self.labels[place]

    @property
    def threshold(self) -> float | None:
        """Where the scores were cut, or None."""
        return self._subject.outcomes.threshold

    @property
    def rows(self) -> int:
        """How many rows were used."""
        return self._subject.rows

    @property
    def confusion(self) -> Confusion:
        return self._subject.confusion

    @property
    def notes(self) -> list[Note]:
        return notes_of(self._subject)

    @property
    def classes(self) -> "pl.DataFrame":
        """Each class's support, counts and metrics."""
        return records.wide_frame(class_documents(self._subject))

    @property
    def slices(self) -> "pl.DataFrame":
        """Each slice's rows, counts and metrics, worst first."""
        return records.wide_frame(slice_documents(self._subject))

    def to_dict(self) -> dict[str, Any]:
        return report_document(self._subject)

    def _records(self) -> tuple[list[Document], tuple[str, ...]]:
        return list(records.report_records(self.to_dict())), records.REPORT_COLUMNS

    def explain(self, *metrics: str) -> str:
        """What these metrics, or the main ones, mean, with your own counts in their formulas."""
        report = self._subject
        return explanation(report, list(map(report.measure, metrics)) or selection.headline(report))

    def require(self, *rules: str) -> None:
        """Raise AssertionError, with the reasons, unless every rule is met. For use in tests."""
        judged = [*self.requirements, *(self._subject.judge(parse_rule(rule)) for rule in rules)]
        if failures := [f"{each.rule}: {each.reason}" for each in judged if not each.met]:
            raise AssertionError("; ".join(failures))

    def errors(self, top: int | None = None) -> "pl.DataFrame":
        """The rows that were predicted wrongly, with all their columns, most confident first."""
        return mistakes(self._subject, top)

    def at(self, threshold: float) -> "Evaluation":
        """The same scores, cut at another threshold."""
        reading = replace(self._subject.study.reading, threshold=as_number("threshold", threshold))
        assert reading.threshold is not None
        return Evaluation(self._subject.at(reading.threshold))

    def sweep(self, *metrics: str) -> "pl.DataFrame":
        """The counts and these metrics, or all, at every distinct score, from fewest rows flagged to most."""
        return _frame(tables.sweep(self._subject, metrics))

    def roc_curve(self, label: Any = None) -> "pl.DataFrame":
        """`threshold`, `fpr` and `recall`. With a score for each class, `label` says whose."""
        return _frame(tables.curve(self._subject, curves.roc, _named(label)))

    def pr_curve(self, label: Any = None) -> "pl.DataFrame":
        """`threshold`, `recall` and `precision`."""
        return _frame(tables.curve(self._subject, curves.precision_recall, _named(label)))

    def gain_curve(self, label: Any = None) -> "pl.DataFrame":
        """`threshold`, `predicted_rate`, `gain` and `lift`."""
        return _frame(tables.curve(self._subject, curves.gain, _named(label)))

    def decision_curve(self, thresholds: Iterable[float] | None = None, label: Any = None) -> "pl.DataFrame":
        """`threshold`, the model's `net_benefit`, and that of `treat_all`."""
        return _frame(tables.decision(self._subject, thresholds, _named(label)))

    def reliability(self, bins: int = 10, label: Any = None) -> "pl.DataFrame":
        """On bins of equal count: `rows`, `mean_score`, and the `observed` rate with `low` and `high`."""
        return _frame(tables.reliability(self._subject, bins, _named(label)))

    def partial_auc(
        self, max_fpr: float | None = None, *, min_recall: float | None = None, standardized: bool = True
    ) -> Estimate:
        """The area under one end of the ROC curve. Standardised (McClish), 0.5 is guessing and 1 perfect."""
        if (max_fpr is None) == (min_recall is None):
            raise InputError("Give either max_fpr or min_recall.")
        limit = (
            1.0
            if max_fpr == 1
            else as_share("min_recall" if max_fpr is None else "max_fpr", max_fpr or min_recall)
        )
        return self._subject.estimate(
            Measure(partial_auc(limit, of_recall=max_fpr is None, standardized=standardized))
        )

    def choose_threshold(
        self,
        maximize: str | None = None,
        *,
        minimize: str | None = None,
        require: str | Sequence[str] | None = None,
        cost_fp: Any = None,
        cost_fn: Any = None,
        confidence: float | None = None,
        holdout: Any = None,
    ) -> "ThresholdChoice":
        """The threshold with the best F1, other metric or cost among those that meet the rules.

        Each cost is a number, a column's name or a value for each row. With `confidence`, the rules hold on
        new data that often. `holdout` is other data with the same columns, or an evaluation of it.
        """
        report = self._subject
        report.outcomes.cuttable_scores()
        rules = [*report.study.wishes.rules, *map(parse_rule, as_list(require))]
        sure = None if confidence is None else as_share("confidence", confidence)
        if holdout is not None:
            holdout = subject_of(holdout) if isinstance(holdout, Evaluation) else open_like(report, holdout)
        return ThresholdChoice(choose(report, (maximize, minimize), rules, (cost_fp, cost_fn), sure, holdout))


class ThresholdChoice(Result[Choice]):
    """A threshold and how it does. Unless `passed`, it is only the nearest to meeting the rules."""

    __module__ = "fourfold"

    @property
    def threshold(self) -> float:
        return self._subject.threshold

    @property
    def evaluation(self) -> Evaluation:
        """The rows that it was chosen on, cut there."""
        return Evaluation(self._subject.chosen)

    @property
    def holdout(self) -> Evaluation | None:
        """The holdout rows, cut there."""
        return Evaluation(self._subject.holdout) if self._subject.holdout else None

    @property
    def cost(self) -> float | None:
        """What the mistakes cost in all, where costs were given."""
        return self._subject.cost_of(self._subject.chosen)

    @property
    def notes(self) -> list[Note]:
        return list(self._subject.notes)

    def to_dict(self) -> dict[str, Any]:
        return choice_document(self._subject)

    def _records(self) -> tuple[list[Document], tuple[str, ...]]:
        return list(records.choice_records(self.to_dict())), records.CHOICE_COLUMNS
