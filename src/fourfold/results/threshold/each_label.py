"""Choosing a threshold for each label, where a row can have several."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from fourfold.base.arrays import Flags
from fourfold.base.errors import InputError, placed
from fourfold.base.notes import Note
from fourfold.base.text import amount, plural, quote, quotes
from fourfold.interpret.classes import Classes
from fourfold.interpret.predictions import Predictions, Scored
from fourfold.measures.names import Measure, plain_name
from fourfold.measures.registry import METRICS
from fourfold.measures.values import pooled_counts
from fourfold.options import Options
from fourfold.render.frames import Document
from fourfold.render.numbers import exact, figure, short
from fourfold.render.sections import Paragraph, Section, Table
from fourfold.render.text import fits
from fourfold.results.estimate import finite
from fourfold.results.estimates import Estimates
from fourfold.results.evaluation.costs import Costs
from fourfold.results.evaluation.document import counts_document
from fourfold.results.evaluation.sections import short_title, where_all_are
from fourfold.results.rules import Requirement, parse_rule
from fourfold.results.threshold.advice import ON_THE_LOGITS, point_notes, saturation_notes
from fourfold.results.threshold.candidates import goal_named
from fourfold.results.threshold.chooser import Chooser, check_same_scale, prepared
from fourfold.results.threshold.one_score import at_the_usual_threshold
from fourfold.results.threshold.search import Goal, Search
from fourfold.results.threshold.sections import change_table, mistakes_in

if TYPE_CHECKING:
    from fourfold.results.evaluation.evaluation import Evaluation

MAIN_METRICS = ("micro_precision", "micro_recall", "micro_f1", "macro_f1", "hamming_loss", "accuracy")
MOST_LABELS_IN_PRINT, MOST_LABELS_ON_A_PAGE, MOST_FAILURES = 30, 500, 8


class SearchWithoutPositives(Search):
    def _nearest(self) -> Flags:
        """A precision of 0 is no nearer to a rule than none at all, and costs false alarms."""
        return np.asarray(np.arange(len(self.cuts)) == 0)


class LabelChooser(Chooser):
    """Each label is searched as a task of two classes. A rule that names no label is one on every label."""

    WHAT, DETAILS_FIRST = "Each label's threshold", True

    def __init__(self, tuning: "Evaluation", asked: Options) -> None:
        self.asked, labels = asked, tuning._model.predictions.scored_labels
        self._rules = {text: _of_each_label(text, tuning._model) for text in asked.require}
        self._spelt_out = asked.but(require=[rule for each in self._rules.values() for rule in each.values()])
        tuning, self.costs = prepared(tuning, self._spelt_out, with_costs=True)
        self._goal = _goal_of_each_label(tuning._model, asked, has_costs=self.costs is not None)
        self.aim, self.maximize = self._goal.name_in(tuning._model), self._goal.maximize
        self.thresholds, judged, self._never_actual = (
            dict[str, float](),
            dict[str, Requirement](),
            list[str](),
        )
        ruled = len({label for each in self._rules.values() for label in each})
        for column, label in enumerate(labels):
            try:
                search = self._search(tuning._model, column, label, ruled)
                self.thresholds[label] = threshold = search.threshold
                judged |= {r.rule: r for r in search.requirements(search.model.at(threshold).requirements)}
            except InputError as error:
                raise placed(error, f"Label {quote(label)}") from None
        self.evaluation = self._cut(tuning)
        self.requirements = [judged[rule] for rule in self._spelt_out.require]
        self.cost = _total_cost(self.costs, self.model)
        assert self.model.sample.class_scores is not None
        self.notes = saturation_notes(self.model, self.model.sample.class_scores.columns, ON_THE_LOGITS)
        self.notes += point_notes(self.model, self._goal, asked, labels[0]) if self.passed else []
        if self._never_actual:
            message = (
                f"No row has {quotes(self._never_actual)}, so there was nothing to tune on. Such a label is"
                " predicted as seldom as the rules allow."
            )
            self.notes.append(Note("label-not-tuned", message))

    def _search(self, model: Estimates, column: int, label: str, ruled: int) -> Search:
        rules = [each[label] for each in self._rules.values() if label in each]
        alone = Estimates(_alone(model.predictions, column), model.options.but(require=rules, threshold=None))
        kind, goal, weight = Search, self._goal, alone.predictions.mass.weight
        if not weight.any():
            raise InputError("No row says whether it applies. Leave out its columns.")
        if not weight[alone.predictions.actual == 1].any():
            self._never_actual.append(label)
            kind, goal = SearchWithoutPositives, Goal(Measure(METRICS["predicted_rate"]), maximize=False)
        costs = self.costs and replace(self.costs, model=alone)
        return kind(alone, goal, costs, self.asked.confidence if rules else None, among=ruled)

    def _cut(self, rows: "Evaluation") -> "Evaluation":
        return rows._with(replace(rows._model, predictions=rows._model.predictions.at(self.thresholds)))

    def applied_to(self, other: "Evaluation") -> tuple["Evaluation", float | None]:
        if set(theirs := other._model.predictions.scored_labels) != set(self.thresholds):
            raise InputError(
                f"The tuning rows have scores for the labels {quotes(self.thresholds)}, but the holdout for"
                f" {quotes(theirs) or 'none'}. Give both the same columns, and the same {Options.labels}."
            )
        check_same_scale(self.model, other._model)
        other, costs = prepared(other, self._spelt_out, with_costs=self.costs is not None)
        other = self._cut(other)
        return other, _total_cost(costs, other._model)

    @property
    def term(self) -> str:
        return self.model.term_of(self._goal.measure) if self._goal.measure else self.aim

    @property
    def shown(self) -> list[str]:
        return [*MAIN_METRICS, *map(self.model.name_of, self.model.asked)]

    def rules(self, joint: str) -> str:
        return super().rules(joint) + " for all labels together" * bool(self.asked.confidence)

    def _failing(self, requirements: Sequence[Requirement]) -> list[str]:
        failed = {each.rule for each in requirements if not each.met}
        found = {label for each in self._rules.values() for label, rule in each.items() if rule in failed}
        return [label for label in self.thresholds if label in found]

    def verdict(self) -> str:
        if failing := self._failing(self.requirements):
            return (
                f"For {len(failing):,} of {plural(len(self.thresholds), 'label')} no threshold meets"
                f" {self.rules('with')}, and the nearest is taken: {quotes(failing, 5)}."
            )
        return f"Each label gets the threshold with {self.best()}."

    def method(self) -> str:
        if self.passed:
            return super().method()
        return f"{self.verdict()} Any other label got the one with {self.best()}."

    def in_short(self, requirements: Sequence[Requirement]) -> list[Requirement]:
        """One line for a rule that every label meets, and few where many do not."""
        by_rule, found = {each.rule: each for each in requirements}, []
        for text, rules in self._rules.items():
            own = {label: by_rule[rule] for label, rule in rules.items()}
            failed = [label for label, each in own.items() if not each.met]
            found += [own[label] for label in failed[:MOST_FAILURES]]
            if rest := failed[MOST_FAILURES:]:
                found.append(Requirement(text.strip(), False, np.nan, f"also for {quotes(rest, 5)}"))
            elif not failed:
                rule = parse_rule(text)
                nearest = max(own.values(), key=lambda each: float(rule.shortfall(each.value)))
                reason = f"for all {len(own):,} labels; at the nearest, {nearest.reason}"
                found.append(replace(nearest, rule=rule.text, reason=reason) if len(own) > 1 else nearest)
        return found

    def details(self, rows: "Evaluation", *, on_page: bool = False) -> list[Section]:
        model, most = rows._model, MOST_LABELS_ON_A_PAGE if on_page else MOST_LABELS_IN_PRINT
        failing = self._failing(self.requirements if rows is self.evaluation else rows.requirements)
        own = [self._goal.measure] if self._goal.measure else []
        own += [model.measure(parse_rule(text).subject.partition("[")[0]) for text in self._rules]
        usual = [model.measure(name) for name in ("precision", "recall", "f1")]
        measures = list(dict.fromkeys([*usual, *(replace(each, average=None) for each in own)]))
        labels = list(self.thresholds)
        labels = list(dict.fromkeys([*failing, *labels]))[:most] if len(labels) > most else labels
        tables = [
            self._table(model, labels, failing, each) for each in (measures, measures[3:], measures[:3])
        ]
        remarks = ["* A rule is not met."] * bool(failing)
        if len(labels) < len(self.thresholds):
            remarks.append(f"These are {most} of {len(self.thresholds):,} labels; {where_all_are()}.")
        is_one = on_page or fits(tables[0]) or len(measures) == 3
        return [*(tables[:1] if is_one else tables[1:]), *([Paragraph(" ".join(remarks))] if remarks else [])]

    def _table(
        self, model: Estimates, labels: list[str], failing: list[str], measures: list[Measure]
    ) -> Table:
        places = {name: place for place, name in enumerate(model.predictions.classes.names)}
        rows = [
            [
                short(label) + " *" * (label in failing),
                exact(self.thresholds[label]),
                amount(model.decisions.table.counts.support[places[label]]),
                *(figure(model.estimate(replace(each, label=places[label])).value) for each in measures),
            ]
            for label in labels
        ]
        titles = [short_title(model, each) for each in measures]
        return Table(["label", "threshold", "support", *titles], rows, "ll" + "r" * (len(titles) + 1))

    @cached_property
    def _usual(self) -> Estimates | None:
        return at_the_usual_threshold(self.evaluation)

    def changes(self) -> list[Section]:
        if (usual := self._usual) is None:
            return []
        before, after = (mistakes_in(_pooled(m), _total_cost(self.costs, m)) for m in (usual, self.model))
        threshold = usual.predictions.threshold
        return [
            change_table("as given" if threshold is None else f"all at {exact(threshold)}", before, after)
        ]

    def baseline(self) -> Document | None:
        if (usual := self._usual) is None:
            return None
        counts, cost = counts_document(usual) | _pooled(usual), _total_cost(self.costs, usual)
        return {"threshold": finite(usual.predictions.threshold), "counts": counts, "cost": cost}


def _alone(model: Predictions, column: int) -> Predictions:
    """One label against its absence, on the rows that say which it is."""
    assert model.class_scores is not None and model.scored is not None
    scores, label = model.class_scores.columns[column], model.scored_labels[column]
    scored = Scored(scores.score, "positive", scores.not_probabilities, model.scored.sign, scores.logit)
    classes = Classes("binary", (f"not {label}", label), 1)
    alone = Predictions(
        0, classes, model.mass, scores.positive.view(np.int8), None, scored, costs=model.costs
    )
    return alone if scores.known is None else alone[np.flatnonzero(scores.known)]


def _total_cost(costs: Costs | None, model: Estimates) -> float | None:
    if costs is None:
        return None
    predictions = model.predictions
    assert predictions.cuts is not None

    def of_each_label() -> Iterator[float]:
        for column, cut in enumerate(np.broadcast_to(predictions.cuts or 0, len(predictions.scored_labels))):
            alone = replace(model, predictions=_alone(predictions, column))
            yield replace(costs, model=alone).of(alone.at(float(cut))) if alone.rows else 0.0

    return sum(of_each_label())


def _pooled(model: Estimates) -> Document:
    counts = pooled_counts(replace(model.decisions.table, chosen=np.ones_like(model.decisions.chosen)))
    return {name: float(getattr(counts, name)) for name in ("tp", "fp", "fn", "tn")}


def _of_each_label(text: str, model: Estimates) -> dict[str, str]:
    """A rule, spelt out for each label that it is about."""
    rule, predictions = parse_rule(text), model.predictions
    measure = model.measure(rule.subject)
    if measure.label is None:
        _check_separable(rule.subject, measure, f"The rule {rule.text}")
        return {label: rule.for_class(label) for label in predictions.scored_labels}
    if (label := predictions.classes.names[measure.label]) not in predictions.scored_labels:
        raise InputError(f"The label {quote(label)} has no score to cut. Leave out the rule {rule.text}.")
    return {label: rule.text}


def _goal_of_each_label(model: Estimates, asked: Options, *, has_costs: bool) -> Goal:
    goal = Goal.of(model, asked, has_costs=has_costs)
    if goal.measure is None or (name := goal_named(asked)) is None:
        return goal
    if goal.measure.label is not None:
        raise InputError(
            f"The goal is the same for every label. Write {goal.measure.name} alone, and hold one label with"
            f" {Options.require}."
        )
    # A mean over the labels is highest when each label's own value is.
    measure = replace(goal.measure, average=None) if goal.measure.average != "micro" else goal.measure
    _check_separable(name, measure, name)
    return replace(goal, measure=measure)


def _check_separable(name: str, measure: Measure, what: str) -> None:
    if measure.average or plain_name(name) == "exact_match":
        raise InputError(
            f"{what} depends on all the thresholds at once, and each is chosen on its own. Write"
            f" {measure.metric.name}, which then stands for that of each label."
        )
