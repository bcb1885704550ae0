"""One model's evaluation."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from fourfold.base.arrays import Array
from fourfold.base.errors import InputError
from fourfold.base.kinds import as_list, share
from fourfold.base.notes import Note
from fourfold.base.option import Option, Stage, keywords
from fourfold.base.spelling import as_label, native
from fourfold.interpret.arguments import by_position
from fourfold.interpret.dataset import Dataset, open_dataset
from fourfold.interpret.doubts import warn_of
from fourfold.interpret.elements import KEEP_SCORES
from fourfold.interpret.plain_codes import dataset_of_codes
from fourfold.interpret.planning import Output
from fourfold.interpret.score_reading import OUT_OF_RANGE
from fourfold.interpret.stated_thresholds import stated_cuts
from fourfold.measures import curves as formulas
from fourfold.measures.names import Measure
from fourfold.measures.ranking import partial_auc
from fourfold.measures.values import NOT_KEPT, why_inapplicable, why_not_probabilities
from fourfold.options import Options, options_of
from fourfold.render.frames import Document, wide_frame
from fourfold.render.sections import Paragraph, Section
from fourfold.render.text import as_text
from fourfold.results.abstention import report as abstaining
from fourfold.results.abstention.answered import (
    COVERAGE,
    Answered,
    estimate_named,
    is_coverage,
    whole_of,
    without_coverage,
)
from fourfold.results.estimate import Estimate, finite
from fourfold.results.estimates import Estimates, check_names
from fourfold.results.evaluation import curves, document, selection
from fourfold.results.evaluation.binned import bin_notes, bins_document
from fourfold.results.evaluation.cautions import cautions
from fourfold.results.evaluation.confusion import Confusion
from fourfold.results.evaluation.data_methods import with_shape
from fourfold.results.evaluation.design import proxy_sections
from fourfold.results.evaluation.gains import DECILES, gains
from fourfold.results.evaluation.holdout import holdout_options
from fourfold.results.evaluation.methods import methods
from fourfold.results.evaluation.mistakes import MistakeList, mistakes
from fourfold.results.evaluation.sections import (
    class_sections,
    confusion_sections,
    introduction,
    invalid_answer_sections,
    metrics_beside_valid,
)
from fourfold.results.evaluation.slice_sections import slice_sections
from fourfold.results.evaluation.slicing.document import slice_frame, slicing_document
from fourfold.results.evaluation.slicing.reference import check_slices
from fourfold.results.evaluation.slicing.trend import Trend, timeline_needed, trend_of
from fourfold.results.evaluation.trainings import training_documents, training_sections, trainings_document
from fourfold.results.result import JSON_FORMAT, Result, failure_sections, note_sections, success_sections
from fourfold.results.rules import Requirement, parse_rule

if TYPE_CHECKING:
    import polars as pl

    from fourfold.render.page.parts import PagePart
    from fourfold.results.evaluation.charts.catalogue import Catalogue
    from fourfold.results.threshold.choice import ThresholdChoice


class Explanation(str):
    """Text that a notebook or a prompt shows as it is, without quotes and escapes."""

    __slots__ = ()

    def __repr__(self) -> str:
        return str(self)


def _frame(columns: Mapping[str, Array]) -> "pl.DataFrame":
    import polars as pl

    return pl.DataFrame(dict(columns))


def _named(label: Any) -> str | None:
    return None if label is None else as_label(label)


class Evaluation(Result):
    """One model's results. Each metric is an attribute and a key: `ev.f1`, `ev["recall[spam]"]`."""

    __module__ = "fourfold"
    _TITLE, _COLUMNS = "Classifier report", document.EVALUATION_COLUMNS
    # Python would otherwise try ev[0], ev[1] and so on.
    __iter__ = None

    def __init__(self, dataset: Dataset, model: Estimates) -> None:
        self._dataset, self._model = dataset, model

    def __contains__(self, name: str) -> bool:
        """Whether this is a metric that applies to the input."""
        if is_coverage(name):
            return isinstance(self._model, Answered)
        try:
            return self._model.applies(self._model.measure(name))
        except InputError:
            return False

    def __getitem__(self, name: str) -> Estimate:
        return estimate_named(self._model, name)

    def __getattr__(self, name: str) -> Estimate:
        if name.startswith("_"):
            raise AttributeError(name)
        try:
            return self[name]
        except InputError as error:
            raise AttributeError(str(error)) from None

    def __dir__(self) -> list[str]:
        names = [*self._coverage_name, *(measure.name for measure in selection.listed(self._model))]
        return [*super().__dir__(), *filter(str.isidentifier, names)]

    @property
    def _coverage_name(self) -> list[str]:
        return [COVERAGE] if COVERAGE in self and is_coverage(COVERAGE) else []

    @property
    def task(self) -> str:
        """`binary`, `multiclass`, `multilabel`, `spans` or `flags`."""
        return self._model.predictions.classes.task

    @property
    def labels(self) -> list[Any]:
        """The classes, in the order of the confusion table."""
        return [] if self._model.sample.are_flags else native(self._model.predictions.classes.labels)

    @property
    def positive(self) -> Any:
        """The positive class, or None."""
        place = self._model.predictions.classes.positive
        return None if place is None else self.labels[place]

    @property
    def threshold(self) -> float | None:
        """Where the scores were cut, or None."""
        return self._model.predictions.threshold

    @property
    def thresholds(self) -> dict[Any, float] | None:
        """By label, where each label was cut at a threshold of its own; else None."""
        own, names = self._model.predictions.label_thresholds, self._model.predictions.classes.labels
        return (
            None if own is None else {x: own[n] for n, x in zip(names, self.labels, strict=True) if n in own}
        )

    @property
    def rows(self) -> int:
        """How many rows were used."""
        return self._model.rows

    @property
    def passed_on(self) -> int:
        """How many rows `abstain_below` passed to a person. They are not among `rows`."""
        return whole_of(self._model).rows - self.rows

    @cached_property
    def confusion(self) -> Confusion:
        return Confusion(self._model.by_classes, self._model.predictions.classes)

    @property
    def notes(self) -> list[Note]:
        model = self._model
        return [
            *abstaining.abstention_notes(model),
            *self._dataset.notes,
            *bin_notes(model),
            *cautions(model),
        ]

    @property
    def requirements(self) -> list[Requirement]:
        return list(self._model.requirements)

    @property
    def valid_answers(self) -> "Evaluation":
        """The same without any answers that were neither of two classes, such as a model's refusals."""
        return self._with(valid) if (valid := self._model.of_valid_answers) else self

    @property
    def classes(self) -> "pl.DataFrame":
        """Each class's support, counts and metrics."""
        return wide_frame(document.class_documents(self._model))

    @property
    def slices(self) -> "pl.DataFrame":
        """Each slice's rows, counts and metrics, worst first."""
        return slice_frame(self._model)

    @property
    def runs(self) -> "pl.DataFrame":
        """The metrics of each `run`."""
        return wide_frame(training_documents(self._model, "run"))

    @property
    def folds(self) -> "pl.DataFrame":
        """The metrics of each `fold`."""
        return wide_frame(training_documents(self._model, "fold"))

    def trend(self, metric: str | None = None) -> Trend:
        """How this metric, or the one that ranks the slices, changes over the periods of `by`."""
        model = self._model
        return trend_of(timeline_needed(model), None if metric is None else model.measure(metric))

    def values(self, *metrics: str, prefix: str = "") -> dict[str, float]:
        """These metrics, or the main ones, as plain floats by name, for a logger. No interval is computed."""
        model = self._model
        names = metrics or [*self._coverage_name, *map(model.name_of, selection.headline(model))]
        found = {}
        for name in names:
            if is_coverage(name):
                found[prefix + name] = self[name].value
                continue
            measure = model.measure(name)
            reason = why_inapplicable(measure, model.sample) or why_not_probabilities(measure, model.sample)
            if reason == NOT_KEPT:
                raise InputError(f"There is no {name}: {reason}. Name it when making the meter.")
            if reason:
                # A logger would show only the NaN, and more rows would not mend it.
                mend = f" If they are logits, give {Options.logits}." if reason == OUT_OF_RANGE else ""
                if model.predictions.has_best_only and not measure.metric.is_of_decisions:
                    mend = f" There were so many that only each element's best class was kept. {KEEP_SCORES}"
                warn_of(Note("", f"{name} is NaN: {reason}.{mend}"))
            found[prefix + name] = model.estimate(measure).value
        return found

    def explain(self, *metrics: str) -> str:
        """What these metrics, or the main ones, mean, with your own counts in their formulas."""
        return Explanation(as_text(self._explained(metrics)))

    def require(self, *rules: str) -> None:
        """Raise AssertionError, with the reasons, unless every rule is met. For use in tests."""
        judged = [*self.requirements, *(self._model.judge(parse_rule(rule)) for rule in rules)]
        if failures := [f"{each.rule}: {each.reason}" for each in judged if not each.met]:
            raise AssertionError("; ".join(failures))

    def errors(self, top: int | None = None) -> "pl.DataFrame":
        """The rows that were predicted wrongly, with all their columns, most confident first."""
        return mistakes(self._dataset, self._model).frame(top)

    def at(self, threshold: float | Mapping[Any, float]) -> "Evaluation":
        """The same scores, cut at another threshold. With several labels a row, each may have its own."""
        (checked,) = stated_cuts(self._model.options.but(threshold=threshold), ["this one"])
        if checked is None:
            raise InputError("at() needs a threshold, as in at(0.3).")
        if isinstance(checked, dict):
            return self._with(replace(self._model, predictions=self._model.predictions.at(checked)))
        return self._with(self._model.at(checked))

    def sweep(self, *metrics: str) -> "pl.DataFrame":
        """The counts and these metrics, or all, at every distinct score, from fewest rows flagged to most."""
        return _frame(curves.sweep(self._model, metrics))

    def roc_curve(self, label: Any = None) -> "pl.DataFrame":
        """`threshold`, `fpr` and `recall`. With a score for each class, `label` says whose."""
        return _frame(curves.curve(self._model, formulas.roc, _named(label)))

    def pr_curve(self, label: Any = None) -> "pl.DataFrame":
        """`threshold`, `recall` and `precision`."""
        return _frame(curves.curve(self._model, formulas.precision_recall, _named(label)))

    def gain_curve(self, label: Any = None) -> "pl.DataFrame":
        """`threshold`, `predicted_rate`, `gain` and `lift`."""
        return _frame(curves.curve(self._model, formulas.gain, _named(label)))

    def gains(self, groups: int = DECILES, label: Any = None) -> "pl.DataFrame":
        """The rows in groups of equal size by score, with each one's rate, lift, capture and KS."""
        return _frame(gains(self._model, groups, _named(label)))

    def decision_curve(self, thresholds: Iterable[float] | None = None, label: Any = None) -> "pl.DataFrame":
        """`threshold`, the model's `net_benefit`, and that of `treat_all`."""
        return _frame(curves.decision(self._model, thresholds, _named(label)))

    def risk_coverage_curve(self) -> "pl.DataFrame":
        """`abstain_below`, `coverage`, and the `accuracy` and `error_rate` of the answered rows."""
        from fourfold.results.abstention.curve import risk_coverage

        return _frame(risk_coverage(self._model))

    def reliability(self, bins: int = 10, label: Any = None) -> "pl.DataFrame":
        """On bins of equal count: `rows`, `mean_score`, and the `observed` rate with `low` and `high`."""
        return _frame(curves.reliability(self._model, bins, _named(label)))

    def partial_auc(
        self, max_fpr: float | None = None, *, min_recall: float | None = None, standardized: bool = True
    ) -> Estimate:
        """The area under one end of the ROC curve. Standardised (McClish), 0.5 is guessing and 1 perfect."""
        if (max_fpr is None) == (min_recall is None):
            raise InputError("Give either max_fpr or min_recall.")
        name, given = ("min_recall", min_recall) if max_fpr is None else ("max_fpr", max_fpr)
        limit = 1.0 if max_fpr == 1 else Option(Stage.RESULT, share(1), "", name).parse(given)
        return self._model.estimate(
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

        Where a row can have several labels, each gets its own threshold. A goal or a rule on `coverage`
        chooses the confidence below which to abstain.
        """
        from fourfold.results.threshold.choice import ThresholdChoice, chooser_for

        rules = [*whole_of(self._model).options.require, *as_list(require)]
        asked = Options(
            maximize=maximize, minimize=minimize, confidence=confidence, cost_fp=cost_fp, cost_fn=cost_fn
        )
        chooser = chooser_for(self, asked.but(require=rules))
        if holdout is not None and not isinstance(holdout, Evaluation):
            tuning = chooser.evaluation
            holdout = evaluation_of(holdout, holdout_options(holdout, tuning._dataset.layout, tuning._model))
        return ThresholdChoice(chooser, holdout)

    def to_dict(self) -> dict[str, Any]:
        dataset, model = self._dataset, self._model
        classes = model.predictions.classes
        return {
            "format": JSON_FORMAT,
            "task": classes.task,
            "rows": {"read": dataset.rows_read_of(model.predictions), "used": model.rows},
            "columns": dataset.layout.of_model(model.predictions.number),
            "positive": None if classes.positive is None else classes.names[classes.positive],
            "threshold": finite(model.predictions.threshold),
            "thresholds": document.thresholds_document(model),
            "level": model.options.level,
            "bins": bins_document(model),
            "labels": [] if model.sample.are_flags else list(classes.labels),
            **document.confusion_document(model),
            "counts": model.sample.decisions and document.counts_document(model),
            "entities": document.entities_of(model)[-1],
            "metrics": {name: self[name].to_dict() for name in self._coverage_name}
            | {model.name_of(m): model.estimate(m).to_dict() for m in selection.listed(model)},
            "abstention": abstaining.abstention_document(model),
            "design": abstaining.design_of_all_rows(model),
            "valid_answers": document.valid_document(model),
            "classes": document.class_documents(model),
            **slicing_document(model),
            **trainings_document(model),
            **self._verdicts_document(),
        }

    def _with(self, model: Estimates, dataset: Dataset | None = None) -> "Evaluation":
        return Evaluation(dataset or self._dataset, model)

    def _records(self) -> Iterator[Document]:
        return document.evaluation_records(self.to_dict())

    def _explained(self, metrics: Sequence[str] = ()) -> list[Section]:
        from fourfold.results.evaluation.explanations import explained

        model, coverage = self._model, list(filter(is_coverage, metrics)) if metrics else self._coverage_name
        named = [model.measure(name) for name in metrics if name not in coverage]
        return [
            *(section for name in coverage for section in abstaining.coverage_explained(model, name)),
            *explained(model, named if metrics else selection.headline(model)),
        ]

    def _sections(self) -> list[Section]:
        model = self._model
        return [
            *failure_sections(self.requirements),
            *abstaining.abstention_lead(model),
            *invalid_answer_sections(model),
            Paragraph(introduction(self._dataset, model)),
            *confusion_sections(model),
            abstaining.with_coverage(metrics_beside_valid(model), model),
            *note_sections(abstaining.beside_the_lead(self.notes)),
            *abstaining.coverage_sections(model),
            *proxy_sections(model),
            *training_sections(model),
            *class_sections(model),
            *slice_sections(model),
            *success_sections(self.requirements),
        ]

    def _catalogue(self) -> "Catalogue":
        from fourfold.results.evaluation.charts.catalogue import Catalogue

        return Catalogue(self._dataset, {"": self._model})

    def _page(self) -> list["PagePart"]:
        from fourfold.render.page.parts import Group
        from fourfold.results.abstention.page import group_with_coverage
        from fourfold.results.evaluation.page.parts import slice_group

        model = self._model
        lead = [*abstaining.abstention_lead(model), *invalid_answer_sections(model)]
        return [
            Group("", [*lead, Paragraph(introduction(self._dataset, model))], "lead"),
            *note_sections(abstaining.beside_the_lead(self.notes)),
            Group(
                "With and without those answers",
                [metrics_beside_valid(model)] if model.of_valid_answers else [],
                "narrow",
            ),
            group_with_coverage(self._catalogue()),
            Group("", proxy_sections(model), "narrow"),
            Group("Training", training_sections(model), "narrow"),
            *slice_group({"": self._model}),
        ]

    def _listed(self) -> dict[str, MistakeList]:
        return {"Mistakes": mistakes(self._dataset, self._model)}

    def _methods(self) -> list[str]:
        return methods(self._dataset, [self._model], abstaining.abstention_method(self._model))


def evaluation_of(data: Any, options: Options) -> Evaluation:
    check_names(without_coverage(options))
    quick = dataset_of_codes(options) if data is None else None
    outputs = [Output(options.predicted, options.score)]
    return evaluation_of_dataset(quick or with_shape(open_dataset([data], outputs, options), options))


def evaluation_of_dataset(dataset: Dataset) -> Evaluation:
    if len(dataset.models) > 1:
        what = "This tally" if dataset.rows is None else "This table"
        raise InputError(f"{what} holds {len(dataset.models)} models. Use compare.")
    model = Estimates(dataset.models[0], dataset.options)
    if model.options.abstain_below is not None:
        model = Answered.of(model)
    check_slices(model)
    return Evaluation(dataset, model)


@keywords(*options_of(Stage.COLUMNS, Stage.MEANING, Stage.FILES, Stage.RESULT, but=(Options.compare,)))
def evaluate(data: Any = None, answers: Any = None, **given: Any) -> Evaluation:
    """Evaluate predicted labels, or scores, against the actual labels.

    `evaluate(y_true, y_pred)` and `evaluate(y_true, scores)` take two sequences by position.

    Without `data`, `actual`, `predicted`, `score`, `weight`, `by` and `cluster` are sequences, arrays, series
    or tensors. With it (a path, several paths, a frame, a lazy frame or a tally) they are column names, and
    columns with usual names need not be named. Bad input raises `InputError`.

    `correct` takes right-or-wrong flags in place of labels. With `run` or `fold`, each figure is the mean
    over those, and its interval also counts the noise of training.
    """
    return evaluation_of(*by_position(data, answers, Options(**given)))
