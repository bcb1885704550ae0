"""The public result of comparing models on the same rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from fourfold.base.errors import InputError
from fourfold.base.notes import Note, about
from fourfold.base.option import Stage, keywords
from fourfold.base.text import quote, quotes
from fourfold.interpret.contestants import COUNT_TOGETHER, contestants
from fourfold.interpret.dataset import Dataset, open_dataset
from fourfold.interpret.model_files import STACKED
from fourfold.interpret.model_names import baseline_first, distinct_names
from fourfold.interpret.stated_thresholds import stated_cuts
from fourfold.options import MADE_COUNTS, Options, options_of
from fourfold.render.frames import Document, typed_frame, wide_frame
from fourfold.render.sections import Section
from fourfold.results.comparison.differences import Differences
from fourfold.results.comparison.document import (
    CHECK_COLUMNS,
    COMPARISON_COLUMNS,
    RANKING_COLUMNS,
    challenger_document,
    check_documents,
    class_change_documents,
    comparison_records,
    gate_document,
    ranking_documents,
    slice_change_documents,
)
from fourfold.results.comparison.gate import Gate, gate_of
from fourfold.results.comparison.gate_sections import gate_notes, requirement
from fourfold.results.comparison.printout import Printout
from fourfold.results.comparison.ranking_sections import ranking_chart
from fourfold.results.comparison.sections import differences_chart
from fourfold.results.comparison.slice_sections import changes_chart
from fourfold.results.estimates import Estimates, check_names
from fourfold.results.evaluation.cautions import cautions
from fourfold.results.evaluation.data_methods import with_shape
from fourfold.results.evaluation.evaluation import Evaluation
from fourfold.results.evaluation.mistakes import MistakeList, mistakes
from fourfold.results.evaluation.slices import slice_title
from fourfold.results.evaluation.slicing.reference import check_slices
from fourfold.results.evaluation.trainings import training_documents
from fourfold.results.result import JSON_FORMAT, Result, note_sections
from fourfold.results.rules import Requirement
from fourfold.tally.layout import MODEL

if TYPE_CHECKING:
    import polars as pl

    from fourfold.render.page.parts import PagePart
    from fourfold.results.evaluation.charts.catalogue import Catalogue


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


class Comparison(Result):
    """The second model against the first: `comparison["f1"]` is their difference. `of` picks another."""

    __module__ = "fourfold"
    _TITLE, _COLUMNS = "Model comparison", COMPARISON_COLUMNS
    # Python would otherwise try comparison[0], comparison[1] and so on.
    __iter__ = None

    def __init__(
        self, dataset: Dataset, differences: Differences, gate: Gate | None = None, picked: int | None = None
    ) -> None:
        self._dataset, self._differences, self._gate = dataset, differences, gate
        self._challenger, self._printout = picked or 1, Printout(dataset, differences, gate, picked)

    def __getitem__(self, metric: str) -> Difference:
        return Difference(
            *self._differences.of(self._differences.models[0].measure(metric), self._challenger)
        )

    def __contains__(self, metric: str) -> bool:
        """Whether this is a metric that applies to every model."""
        return all(metric in evaluation for evaluation in self.reports)

    def of(self, model: str) -> "Comparison":
        """The same comparison, with `verdict`, `fixed` and the rest about this model."""
        if model not in self.models[1:]:
            raise InputError(
                f"{quote(model)} is not set against the first model. Name one of {quotes(self.models[1:])}."
            )
        return Comparison(self._dataset, self._differences, self._gate, self.models.index(model))

    @property
    def models(self) -> list[str]:
        return list(self._differences.names)

    @property
    def reports(self) -> list[Evaluation]:
        """Each model's own evaluation."""
        return [Evaluation(self._dataset, model) for model in self._differences.models]

    @property
    def metric(self) -> str:
        """The metric that the verdict rests on."""
        return self._differences.models[0].name_of(self._differences.main)

    @property
    def verdict(self) -> str:
        """`better`, `worse`, `not distinguishable`, or `not tested`, whose reason is in the difference."""
        return self._differences.verdict(self._challenger)

    @property
    def differences(self) -> dict[str, Difference]:
        """Every metric that applies to both models."""
        names = map(self._differences.models[0].name_of, self._differences.listed)
        return {name: self[name] for name in names}

    @property
    def fixed(self) -> int | None:
        """Rows that the first model got wrong and this one right."""
        return self._differences.fixed_and_broken(self._challenger)[0]

    @property
    def broken(self) -> int | None:
        """Rows that the first model got right and this one wrong."""
        return self._differences.fixed_and_broken(self._challenger)[1]

    @property
    def classes(self) -> "pl.DataFrame":
        """Each class's change, worst first, flagged under false-discovery control."""
        return wide_frame(class_change_documents(self._differences, self._challenger))

    @property
    def slices(self) -> "pl.DataFrame":
        """The change in each slice of `by`, worst first, flagged under false-discovery control."""
        return wide_frame(slice_change_documents(self._differences, self._challenger))

    @property
    def runs(self) -> "pl.DataFrame":
        """Each model's metrics in each `run`."""
        return self._trainings("run")

    @property
    def folds(self) -> "pl.DataFrame":
        """Each model's metrics in each `fold`."""
        return self._trainings("fold")

    def _trainings(self, kind: str) -> "pl.DataFrame":
        models = zip(self.models, self._differences.models, strict=True)
        return wide_frame(
            [{"model": n, **each} for n, model in models for each in training_documents(model, kind)]
        )

    @property
    def ranking(self) -> "pl.DataFrame":
        """The models, best first. Those `tied_with_best` include the truly best one as surely as `level`."""
        return typed_frame(ranking_documents(self._printout.ranking), RANKING_COLUMNS)

    @property
    def checks(self) -> "pl.DataFrame":
        """All that the gate looked at, with each outcome; no rows without a gate."""
        found = check_documents(self._gate) if self._gate else []
        return typed_frame(
            [each | {"slice": slice_title(each["by"]) or None} for each in found], CHECK_COLUMNS
        )

    @property
    def notes(self) -> list[Note]:
        notes, own = list(self._dataset.notes), [list(cautions(model)) for model in self._differences.models]
        for name, found in zip(self.models, own, strict=True):
            notes += [
                note if all(note in each for each in own) else about(quote(name), note) for note in found
            ]
        return list(dict.fromkeys([*notes, *(gate_notes(self._gate) if self._gate else ())]))

    @property
    def requirements(self) -> list[Requirement]:
        """The rules apply to every model but the first."""
        differences, found = self._differences, []
        for number in differences.challengers:
            found += [requirement(self._gate, number)] if self._gate else []
            found += [
                replace(each, reason=f"for {quote(differences.names[number])}, {each.reason}")
                for each in differences.models[number].requirements
            ]
        return found

    def errors(self, top: int | None = None) -> "pl.DataFrame":
        """The broken rows, with all their columns, most confident first."""
        models = self._differences.models
        return mistakes(self._dataset, models[self._challenger], right_in=models[0]).frame(top)

    def to_dict(self) -> dict[str, Any]:
        differences = self._differences
        pairs = {self.models[k]: challenger_document(differences, k) for k in differences.challengers}
        return {
            "format": JSON_FORMAT,
            "models": self.models,
            "metric": self.metric,
            **pairs[self.models[1]],
            "comparisons": [{"model": name, **pair} for name, pair in pairs.items()]
            if len(pairs) > 1
            else [],
            "ranking": ranking_documents(self._printout.ranking),
            "gate": self._gate and gate_document(self._gate),
            "reports": [evaluation.to_dict() for evaluation in self.reports],
            **self._verdicts_document(),
        }

    def _records(self) -> Iterator[Document]:
        return comparison_records(self.to_dict())

    def _sections(self) -> list[Section]:
        return self._printout.sections(self.requirements, self.notes)

    def _catalogue(self) -> "Catalogue":
        from fourfold.results.evaluation.charts.catalogue import Catalogue

        models = dict(zip(self.models, self._differences.models, strict=True))
        return Catalogue(
            self._dataset,
            models,
            differences_chart=partial(differences_chart, self._differences),
            changes_chart=partial(changes_chart, self._differences),
            ranking_chart=lambda: ranking_chart(self._differences, self._printout.ranking),
        )

    def _page(self) -> list["PagePart"]:
        from fourfold.render.page.parts import Group
        from fourfold.results.comparison.page import comparison_parts

        parts = comparison_parts(self._printout, self._catalogue())
        return [Group("", self._printout.lead(), "lead"), *note_sections(self.notes), *parts]

    def _listed(self) -> dict[str, MistakeList]:
        (_, first), *others = named = list(zip(self.models, self._differences.models, strict=True))
        if first.predictions.mass.has_runs:
            return {f"Mistakes of {quote(name)}": mistakes(self._dataset, model) for name, model in named}
        what = "Entities" if first.predictions.spans else "Rows"
        return {
            f"{what} that {quote(name)} broke": mistakes(self._dataset, model, first)
            for name, model in others
        }

    def _methods(self) -> list[str]:
        from fourfold.results.comparison.methods import comparison_methods

        return comparison_methods(self._printout)


@keywords(
    *options_of(
        Stage.COLUMNS,
        Stage.MEANING,
        Stage.FILES,
        Stage.RESULT,
        Stage.COMPARISON,
        but=(*MADE_COUNTS, Options.compare),
    )
)
def compare(data: Any = None, **given: Any) -> Comparison:
    """Test whether models are better than the first one, or than `baseline`, on the same rows.

    `predicted` or `score` holds an entry for each model, in a list or a dict by name: a column's name or the
    values themselves. Or `data` is a list of files, one for each model, joined by `id` or else by row.
    Or `model` names the column of a long table, whose rows are matched by `id`. With `run` or `fold`, the
    tests also count the noise of training.
    The verdict rests on the first `metric`. `fail_on_regression`, `guard` and `margin` make it a gate, which
    `passed` reads. The other options are those of `evaluate`.
    """
    options = Options(**given)
    check_names(options)
    return comparison_of(with_shape(open_dataset(*contestants(data, options), options), options))


def comparison_of(dataset: Dataset) -> Comparison:
    if dataset.options.abstain_below is not None:
        raise InputError(
            f"Each model would answer other rows, so their answers cannot be paired. Leave out"
            f" {Options.abstain_below}, or evaluate each model alone."
        )
    if len(dataset.models) < 2 and MODEL in dataset.layout.columns:
        raise InputError(
            f"Column {quote(dataset.layout.name_of(MODEL))} names only {quotes(dataset.layout.models)}."
            " Comparing needs two models or more."
        )
    if len(dataset.models) < 2:
        raise InputError(
            "Comparing needs both models' answers for each row, and this tally holds one model. Meters and"
            f" separate tallies keep no pairing. {COUNT_TOGETHER}"
        )
    differences = Differences(*named_models(dataset))
    check_slices(differences.models[0])
    differences.main  # noqa: B018 - refuses a metric that cannot be compared now
    # Files and columns are listed by the user, but the order of a table's rows is easily an accident.
    is_long = MODEL in dataset.layout.columns and not dataset.layout.facts.get(STACKED)
    return Comparison(
        dataset, differences, gate_of(differences, is_long and dataset.options.baseline is None)
    )


def named_models(dataset: Dataset) -> tuple[list[str], list[Estimates]]:
    """Names that differ, and each model under its own threshold. The baseline comes first."""
    names, thresholds = (
        distinct_names(dataset.layout),
        stated_cuts(dataset.options, dataset.layout.models),
    )
    models = baseline_first(dataset.models, dataset.layout, dataset.options)
    estimates = [Estimates(m, dataset.options.but(threshold=thresholds[m.number])) for m in models]
    return [names[m.number] for m in models], estimates
