"""What a pilot study says about the study to come."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from fourfold.base.errors import InputError
from fourfold.base.notes import Note
from fourfold.base.option import Stage
from fourfold.base.text import plural, quote
from fourfold.inference.settings import Settings
from fourfold.interpret.contestants import contestants
from fourfold.interpret.dataset import Dataset, open_dataset
from fourfold.interpret.planning import Output
from fourfold.measures.estimators import AtThreshold, PairShare, Share
from fourfold.measures.names import Measure, parse_measure
from fourfold.options import TABLE, Options
from fourfold.render.numbers import figure
from fourfold.results.comparison.comparison import Comparison
from fourfold.results.estimates import Estimates
from fourfold.results.evaluation.evaluation import Evaluation
from fourfold.results.sampling.imagined import Outlook, can_imagine, imagined
from fourfold.results.sampling.sizing import bounds_of, fewest_rows, inflation_by_clusters
from fourfold.results.sampling.wishes import (
    CORRELATION,
    DIFFERENCE,
    EXPECTED,
    MARGIN,
    PREDICTED_RATE,
    PREVALENCE,
    Wishes,
)
from fourfold.tally.entities import Entities

# A pilot's own uncertainty gets a note when it could raise the rows by this factor.
WORTH_A_NOTE = 1.25


class Pilot(NamedTuple):
    dataset: Dataset
    models: list[Estimates]
    """One, or the two that are compared."""

    @classmethod
    def of(cls, data: Any, options: Options) -> "Pilot":
        if isinstance(data, Evaluation | Comparison):
            for name in options.given(Stage.COLUMNS, Stage.MEANING, Stage.FILES):
                raise InputError(f"The pilot has been read already. Give {TABLE[name]} when evaluating it.")
            if isinstance(data, Evaluation):
                return cls(data._dataset, [data._model])
            return cls(data._dataset, [data.reports[number]._model for number in (0, data._challenger)])
        one = [data], [Output(options.predicted, options.score)]
        dataset = open_dataset(
            *(contestants(data, options) if options.compare or options.model is not None else one), options
        )
        if len(dataset.models) > 2:
            raise InputError(f"The pilot holds {len(dataset.models)} models. Plan for two at a time.")
        return cls(dataset, [Estimates(model, dataset.options) for model in dataset.models])

    def outlook(self, metric: str, wishes: Wishes, settings: Settings) -> tuple[Outlook, list[Note]]:
        measure, samples = self.models[0].measure(metric), [model.sample for model in self.models]
        if samples[0].mass.trainings:
            raise InputError(
                "More rows do not lessen the noise of training, so runs and folds are no pilot. Give one run,"
                " or the folds pooled."
            )
        self.models[0].predictions.check_covered("A pilot")
        for found in (model.estimate(measure) for model in self.models):
            if not math.isfinite(found.value):
                raise InputError(f"The pilot has no {metric}: {found.reason}.", self.dataset.name)
        if len(samples) == 2 and wishes.margin is not None:
            raise InputError(
                f"{MARGIN} plans one model's interval, and the pilot has two. Give {DIFFERENCE}."
            )
        if len(samples) == 1 and wishes.margin is None and wishes.difference is None:
            raise InputError(
                f"Give {MARGIN} for an interval, or {DIFFERENCE} for a test of two models. If the pilot holds"
                f" two, add {Options.compare}."
            )
        inflation = inflation_by_clusters(measure, samples, settings)
        stated = list(filter(wishes.states, (EXPECTED, PREVALENCE, PREDICTED_RATE, CORRELATION)))
        spans = self.models[0].predictions.spans
        if spans and len(samples) == 1 and (stated or wishes.difference is not None):
            raise InputError(
                f"Entities are planned from the pilot alone. Give only {MARGIN}, or for a {DIFFERENCE} a"
                " pilot of both models."
            )
        if len(samples) == 2:
            for option in stated:
                raise InputError(f"A pilot of two models gives all that is expected. Leave out {option}.")
            outlook, notes = self._of_pair(measure, wishes, settings)
        else:
            filled = self._filled(measure, wishes)
            if filled.expected in (measure.metric.low, measure.metric.high):
                raise InputError(
                    f"The pilot's {metric} is exactly {filled.expected:g}, which more rows will hardly bear"
                    f" out. Give a likelier value as {EXPECTED}, or a larger pilot."
                )
            if stated or wishes.difference is not None:
                outlook = imagined(measure, filled)
                outlook.assumptions.insert(0, f"What was not given comes from {self._name}.")
            else:
                outlook = Outlook(measure, samples, filled, [f"The rows are like those of {self._name}."])
            notes = [] if wishes.states(EXPECTED) else self._doubts(measure, outlook, inflation, settings)
        if isinstance(measure.metric.estimator, AtThreshold):
            outlook.assumptions.append(
                "The curve is as steep near the threshold as the pilot's. A few hundred rows show that so"
                " poorly that the plan can be off by a factor of several."
            )
        if samples[0].mass.square is not None:
            outlook.assumptions.append("The pilot's weights only say what the population is like.")
        if samples[0].mass.cluster is not None:
            size = self.models[0].rows / len(samples[0].mass.clusters[1])
            outlook.assumptions.append(
                f"They come {size:,.1f} to a cluster, as in the pilot, which takes {inflation:.2f} times as"
                " many."
            )
        if isinstance(entities := samples[0].decisions, Entities):
            # Entities have cells of their own beside the tokens, which are no further rows to label.
            inflation *= float(np.average(entities.of_tokens, weights=entities.mass.weight))
            outlook.assumptions.append("A row is a token, and whole sentences are labelled.")
        return outlook._replace(inflation=inflation, unit=self.dataset.unit), [*self.dataset.notes, *notes]

    @property
    def _name(self) -> str:
        name = f" {quote(self.dataset.name)}" if self.dataset.name else ""
        return f"the pilot{name} ({plural(self.models[0].rows, self.dataset.unit)})"

    def _filled(self, measure: Measure, wishes: Wishes) -> Wishes:
        """The wishes, with the pilot's figures for what they leave open."""
        model, kind = self.models[0], measure.metric.estimator
        is_within_classes = isinstance(kind, PairShare) or (
            isinstance(kind, Share) and kind.is_of_fixed_rows and not kind.among.all()
        )
        if wishes.prevalence and not wishes.expected and can_imagine(measure) and not is_within_classes:
            raise InputError(
                f"The pilot's {measure.name} does not hold at another prevalence. Give {EXPECTED} too, or"
                f" leave out {PREVALENCE}."
            )

        def share(name: str) -> float | None:
            value = model.estimate(replace(parse_measure(name), label=measure.label)).value
            return value if 0 < value < 1 else None

        prevalence = share("prevalence")
        if (scores := model.sample.scores) and model.sample.decisions is None:
            prevalence = float(np.average(scores.positive, weights=scores.mass.weight))
        # The pilot's predicted rate belongs to its own prevalence.
        rate = None if wishes.prevalence or is_within_classes else share("predicted_rate")
        return replace(
            wishes,
            expected=wishes.expected or model.estimate(measure).value,
            prevalence=wishes.prevalence or prevalence,
            predicted_rate=wishes.predicted_rate or rate,
        )

    def _doubts(self, measure: Measure, outlook: Outlook, inflation: float, settings: Settings) -> list[Note]:
        """The rows that the least favourable end of the pilot's own interval would take."""
        found = bounds_of(measure, [self.models[0].sample], settings)
        opening = (
            f"In the pilot, {measure.name} may be anything from {figure(found.low)} to {figure(found.high)}."
        )
        if math.isnan(found.low):
            return []
        if not can_imagine(measure):
            return [Note("rough-pilot", f"{opening} Plan again once more rows are labelled.")]
        worst = min(max(0.5, found.low), found.high)
        try:
            # Both come from imagined rows, so that only the value differs between them.
            usual, most = (
                fewest_rows(imagined(measure, replace(outlook.wishes, expected=value)), settings)
                for value in (outlook.wishes.expected, worst)
            )
        except InputError:
            return [Note("rough-pilot", f"{opening} Plan again once more rows are labelled.")]
        message = f"{opening} At {figure(worst)} it would take about {most * inflation:,.0f}."
        return [Note("rough-pilot", message)] if most > WORTH_A_NOTE * usual else []

    def _of_pair(self, measure: Measure, wishes: Wishes, settings: Settings) -> tuple[Outlook, list[Note]]:
        samples = [model.sample for model in self.models]
        first, second = (model.estimate(measure).value for model in self.models)
        found, notes = bounds_of(measure, samples, settings), []
        seen = f"In the pilot the difference is {figure(second - first, '+')}"
        seen += "" if found.reason else f" ({figure(found.low, '+')} to {figure(found.high, '+')})"
        if wishes.difference is None:
            if first == second:
                raise InputError(f"The models tie in the pilot. Give the smallest {DIFFERENCE} that matters.")
            message = f"{seen}, and half of it takes four times the rows. Better give the least {DIFFERENCE}"
            notes.append(Note("rough-pilot", f"{message} that matters."))
        elif abs(wishes.difference) > max(-found.low, found.high):
            message = f"{seen}. Models that differ as much as planned disagree more, and need more rows."
            notes.append(Note("pilot-too-alike", message))
        wishes = replace(wishes, expected=first, difference=wishes.difference or second - first)
        names = " and ".join(
            quote(self.dataset.layout.models[each.predictions.number]) for each in self.models
        )
        return Outlook(
            measure, samples, wishes, [f"The models disagree as {names} do in {self._name}."]
        ), notes
