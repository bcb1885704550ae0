"""The metrics of one set of predictions: a model's, a slice's, or those at some threshold."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from fourfold.base.errors import InputError
from fourfold.base.spelling import as_label
from fourfold.base.text import amount, quote
from fourfold.inference.intervals import class_intervals, interval
from fourfold.inference.settings import Interval, Intervals, Settings
from fourfold.interpret.population import Population
from fourfold.interpret.predictions import Predictions
from fourfold.measures.aliases import OF_MASKS
from fourfold.measures.binary import at_prevalence
from fourfold.measures.names import Measure, find_measure, is_of_one_class, parse_measure
from fourfold.measures.registry import Basis, Metric
from fourfold.measures.values import class_of, value_of, why_inapplicable, why_undefined
from fourfold.options import Options
from fourfold.results.estimate import Estimate
from fourfold.results.extremes import allowing_for
from fourfold.results.rules import Requirement, Rule, parse_rule
from fourfold.tally.decisions import LabelSets, SingleLabels
from fourfold.tally.sample import Sample

ACCURACY_TITLES = {"multilabel": "Exact match", "spans": "Token accuracy"}


@dataclass(frozen=True, eq=False)
class Estimates:
    """Each value and interval is computed when first asked for, and once."""

    predictions: Predictions
    options: Options

    @property
    def sample(self) -> Sample:
        return self.predictions.sample

    @cached_property
    def settings(self) -> Settings:
        return Settings(self.options.level, self.options.interval, self.options.seed)

    @cached_property
    def rows(self) -> int:
        return int(self.predictions.rows.sum())

    def at(self, threshold: float) -> "Estimates":
        return replace(self, predictions=self.predictions.at(threshold))

    @property
    def decisions(self) -> SingleLabels | LabelSets:
        """The predicted classes. Scores that have no threshold are refused."""
        if self.sample.decisions is None:
            raise InputError(
                f"The scores are not all between 0 and 1, so a confusion table needs {Options.threshold}."
            )
        return self.sample.decisions

    @property
    def by_classes(self) -> SingleLabels | LabelSets:
        """The same, for all that shows the classes, which flags do not have."""
        if self.sample.are_flags:
            raise InputError(
                f"Right-or-wrong flags have no classes. Give {Options.actual} and {Options.predicted}."
            )
        return self.decisions

    @cached_property
    def of_valid_answers(self) -> "Estimates | None":
        """Without the answers that were neither of two classes, where there are such and others."""
        invalid = self.predictions.invalid
        if invalid is None or invalid.all():
            return None
        return replace(self, predictions=self.predictions[np.flatnonzero(~invalid)])

    @property
    def invalid_answers(self) -> int:
        invalid = self.predictions.invalid
        return 0 if invalid is None else int(self.predictions.mass.n[invalid].sum())

    @cached_property
    def restated(self) -> dict[str, Measure]:
        """Precision and NPV at the prevalence that the user asked about."""
        share = self.options.prevalence
        return {metric.name: Measure(metric) for metric in (at_prevalence(share) if share else [])}

    @property
    def asked(self) -> list[Measure]:
        """What the user asked for beyond the usual."""
        return [*map(self.measure, self.options.metric), *self.restated.values()]

    def measure(self, name: str) -> Measure:
        """The measure that a name such as `macro_f1` or `recall[spam]` stands for."""
        if not isinstance(name, str):
            raise InputError(f'A metric goes by its name, such as "f1", not by {quote(name)}.')
        plain = name.partition("[")[0]
        return self.for_class_in(name, self.restated.get(plain) or parse_measure(plain))

    def for_class_in(self, name: str, measure: Measure) -> Measure:
        """The measure of the class that `name` has in brackets, if it has one."""
        _, bracket, label = name.partition("[")
        if not bracket:
            return measure
        if measure.average:
            raise InputError(
                f"{measure.name} is an average over the classes. For one class, use"
                f" {measure.metric.name}[...]."
            )
        if not is_of_one_class(measure.metric) and measure.metric.basis is not Basis.TABLE:
            raise InputError(
                f"{measure.name} is about all classes together, so it takes none in brackets. Write"
                f" {measure.name} alone."
            )
        return replace(measure, label=self.predictions.classes.find(as_label(label.removesuffix("]"))))

    def name_of(self, measure: Measure) -> str:
        return measure.name + self._class_suffix(measure)

    @cached_property
    def _aliases(self) -> dict[Metric, str | None]:
        """For each metric that an option names, the first name that it goes by there."""
        found = filter(None, (find_measure(name.partition("[")[0]) for name in names_in(self.options)))
        return {measure.metric: measure.alias for measure in reversed(list(found))}

    def as_shown(self, measure: Measure) -> Measure:
        """Under the alias that it was asked for by, or that readers of masks know it by."""
        alias = measure.alias or self._aliases.get(measure.metric)
        if not alias and self.predictions.are_masks and measure.average in (None, "macro"):
            alias = OF_MASKS.get(measure.metric.name)
        return replace(measure, alias=alias)

    def term_of(self, measure: Measure) -> str:
        return self.as_shown(measure).term + self._class_suffix(measure)

    def title_of(self, measure: Measure) -> str:
        measure = self.as_shown(measure)
        if measure.term == "accuracy" and measure.label is None:
            return ACCURACY_TITLES.get(self.predictions.classes.task, measure.title)
        return measure.title + self._class_suffix(measure) + " per run" * (self._runs_counted(measure) > 1)

    def _runs_counted(self, measure: Measure) -> int:
        """Over how many runs a count is the mean, where the confusion table holds their sum."""
        trainings = self.predictions.mass.trainings
        return len(trainings.cells_by_run) if trainings and measure.metric.is_count else 1

    def _class_suffix(self, measure: Measure) -> str:
        return "" if measure.label is None else f"[{self.predictions.classes.names[measure.label]}]"

    def applies(self, measure: Measure) -> bool:
        return why_inapplicable(measure, self.sample) is None

    @cached_property
    def _estimates(self) -> dict[Measure, Estimate]:
        return {}

    def estimate(self, measure: Measure) -> Estimate:
        if measure not in self._estimates:
            sample = self.sample
            value = float(value_of(measure, sample))
            bounds = (
                Interval() if math.isnan(value) else partial(interval, measure, sample, self.settings, value)
            )
            self._estimates[measure] = Estimate(value, bounds, why_undefined(measure, sample, value))
            if sample.mass.gap and self.predictions.population:
                extremes = self._extremes(self.predictions.population, measure)
                without = value if self.predictions.is_covered else math.nan
                self._estimates[measure] = allowing_for(extremes, without, sample.mass.gap)
        return self._estimates[measure]

    def _extremes(self, population: Population, measure: Measure) -> list[Estimate]:
        """The measure under the most telling guesses at the rows that no label stands for."""
        label = class_of(measure, self.sample)
        if label is None:
            sizes = self.predictions.by_actual_class(self.predictions.mass.weight)
            label = int(sizes[: len(self.predictions.classes.names)].argmin())
        return [Estimates(each, self.options).estimate(measure) for each in population.extremes(label)]

    def by_class(self, name: str) -> list[Estimate]:
        """A metric for every class. Proportions and F1 are done for all of them at once."""
        measure, size = parse_measure(name), len(self.predictions.classes.names)
        if measure.metric.basis is not Basis.COUNTS or self.sample.mass.gap or self.sample.mass.trainings:
            return [self.estimate(replace(measure, label=label)) for label in range(size)]
        values = measure.metric.compute(self.decisions.table.counts.as_floats())[:size]
        return estimated_together(
            values.tolist(), class_intervals(measure.metric, self.sample, self.settings), measure
        )

    def judge(self, rule: Rule) -> Requirement:
        measure = self.measure(rule.subject)
        found, runs = rule.judge(self.estimate(measure)), self._runs_counted(measure)
        if runs == 1 or math.isnan(found.value):
            return found
        total = amount(round(found.value * runs, 3))
        return replace(found, reason=f"{found.reason} per run, and {total} in all {runs:,} runs")

    @cached_property
    def rules(self) -> list[Rule]:
        return list(map(parse_rule, self.options.require))

    @property
    def requirements(self) -> list[Requirement]:
        return list(map(self.judge, self.rules))

    def __getstate__(self) -> dict[str, Any]:
        return {"predictions": self.predictions, "options": self.options}


def estimated_together(values: list[float], intervals: Intervals, measure: Measure) -> list[Estimate]:
    """Values and intervals that were computed together, one estimate each."""
    no_interval = Interval(reason=intervals.reason)
    return [
        (
            Estimate(value, Interval(), measure.metric.undefined)
            if math.isnan(value)
            else Estimate(value, no_interval if math.isnan(low) else Interval(low, high, intervals.method))
        )
        for value, low, high in zip(values, intervals.low.tolist(), intervals.high.tolist(), strict=False)
    ]


def names_in(options: Options) -> list[str]:
    """The metrics that are asked for, guarded, ruled on or sought, as they were typed."""
    sought = filter(None, (options.maximize, options.minimize))
    return [*options.metric, *options.guard, *(parse_rule(rule).subject for rule in options.require), *sought]


def check_names(options: Options) -> None:
    """Refuse a mistyped metric or rule now, before it costs a pass over a large file."""
    for name in (*options.metric, *options.guard, *(parse_rule(rule).subject for rule in options.require)):
        if options.prevalence is None or not name.endswith("_at_prevalence"):
            parse_measure(name.partition("[")[0])
