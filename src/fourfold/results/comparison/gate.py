"""The requirement that a challenger is no worse than the first model, and all that is checked for it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

from fourfold.base.errors import InputError
from fourfold.measures.estimators import NoInterval
from fourfold.measures.names import Measure
from fourfold.measures.values import estimator_of
from fourfold.options import Options
from fourfold.results.comparison.checks import Check, Outcome, by_evidence, by_margin
from fourfold.results.comparison.differences import Differences, Verdict
from fourfold.results.evaluation.slices import slices_of

# Of the risk of a false alarm, the main metric takes half. A tenth is held back for approximate tests.
RISK_OF_THE_OTHER_CHECKS = 0.4
_OUTCOMES: dict[Verdict, Outcome] = {
    "better": "not shown to be worse",
    "not distinguishable": "not shown to be worse",
    "worse": "worse",
    "not tested": "not tested",
}


@dataclass(frozen=True, eq=False)
class Gate:
    differences: Differences
    guards: Sequence[Measure]
    baseline_is_assumed: bool = False
    """Whether only the order of a long table's rows says which model is the one to beat."""

    @property
    def options(self) -> Options:
        return self.differences.models[0].options

    @property
    def rule(self) -> str:
        return "no regression" if self.options.margin is None else "non-inferiority"

    @property
    def measures(self) -> list[Measure]:
        """Those that are checked on all the rows."""
        return list(dict.fromkeys([self.differences.main, *self.guards]))

    @property
    def unchecked(self) -> list[Measure]:
        """The main metrics that are shown, and have no say."""
        return [m for m in self.differences.headline if m not in self.measures and m.metric.better]

    @property
    def has_classes(self) -> bool:
        return self.differences.models[0].predictions.classes.task not in ("binary", "flags")

    @property
    def checks_classes(self) -> bool:
        return self.has_classes and (self.options.margin is None or self.options.fail_on_regression)

    @property
    def guarded_classes(self) -> list[str]:
        """Those whose usual check is among the measures already."""
        names, usual = self.differences.models[0].predictions.classes.names, self.differences.class_measure
        return [names[m.label] for m in self.measures if m.label is not None and m.metric is usual.metric]

    @cached_property
    def checks(self) -> dict[int, list[Check]]:
        """For each challenger: the main metric, the guards, the slices and the classes."""
        margin = self.options.margin
        found: dict[int, list[Check]] = {number: [] for number in self.differences.challengers}
        for check in self._without_margin() if margin is None else self._with_margin(margin):
            found[check.challenger].append(check)
        return found

    def fails(self, check: Check) -> bool:
        if check.outcome == "not tested":
            # A margin asks for proof, wherever the first model has a value to lose.
            needs_proof = self.options.margin is not None and bool(check.by) and not math.isnan(check.before)
            return check.is_of_all_rows or needs_proof
        return check.outcome not in ("not shown to be worse", "within the margin")

    def passes(self, challenger: int) -> bool:
        return not any(map(self.fails, self.checks[challenger]))

    @cached_property
    def overlooked(self) -> list[Check]:
        """The unchecked metrics that are worse beyond noise, and by more than the margin."""
        found = by_evidence(self._tested(self.differences, self.unchecked), (1 - self.options.level) / 2)
        return [each for each in found if each.outcome == "worse" and each.loss > (self.options.margin or 0)]

    def _without_margin(self) -> list[Check]:
        """The guards, their slices and the classes get equal shares, so that many slices hide no guard."""
        differences = self.differences
        main = [
            replace(each, outcome=_OUTCOMES[differences.verdict(each.challenger)])
            for each in self._tested(differences, self.measures[:1])
        ]
        guarded = [self._tested(differences, self.measures[1:]), list(self._of_slices())]
        if not any(guarded):
            return [*main, *self._of_classes()]
        classes = [replace(each, outcome="not tested") for each in self._of_classes()]
        families = [family for family in (*guarded, classes) if family]
        risk = (1 - self.options.level) * RISK_OF_THE_OTHER_CHECKS / len(families)
        return [*main, *(check for family in families for check in by_evidence(family, risk))]

    def _with_margin(self, margin: float) -> list[Check]:
        proofs = [
            *self._tested(self.differences, self.measures, to_prove=True),
            *self._of_slices(to_prove=True),
        ]
        classes = [
            replace(each, outcome="not shown to be worse")
            if each.outcome == "worse" and each.loss <= margin
            else each
            for each in self._of_classes()
        ]
        return [*(by_margin(each, margin) for each in proofs), *classes]

    @staticmethod
    def _tested(differences: Differences, measures: Sequence[Measure], to_prove: bool = False) -> list[Check]:
        models = differences.models
        settings = models[0].settings.for_a_margin() if to_prove else None
        return [
            Check(
                number,
                measure,
                models[0].estimate(measure).value,
                models[number].estimate(measure).value,
                differences.between(measure, 0, number, settings),
            )
            for measure in measures
            for number in differences.challengers
        ]

    def _of_slices(self, to_prove: bool = False) -> Iterator[Check]:
        sliced = [found for model in self.differences.models if self.guards and (found := slices_of(model))]
        if not sliced:
            return
        for by, *models in zip(sliced[0].keys, *(each.one_by_one() for each in sliced), strict=True):
            within = replace(self.differences, models=models)
            yield from (replace(each, by=by) for each in self._tested(within, self.guards, to_prove))

    def _of_classes(self) -> Iterator[Check]:
        differences = self.differences
        names, measure = differences.models[0].predictions.classes.names, differences.class_measure
        for number in differences.challengers if self.checks_classes else ():
            for each in differences.class_changes[number]:
                if names[each.label] in self.guarded_classes:
                    continue
                found = (each.before, each.after, each.change, names[each.label])
                yield Check(number, measure, *found, outcome=_OUTCOMES[each.verdict])

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}


def gate_of(differences: Differences, baseline_is_assumed: bool) -> Gate | None:
    """None where no gate was asked for. Guards that cannot be compared are refused now."""
    first = differences.models[0]
    options, margin = first.options, first.options.margin
    if not (options.fail_on_regression or options.guard or margin is not None):
        return None
    guards = dict.fromkeys(map(first.measure, options.guard))
    comparable = [differences.comparable(m, f"Give another {Options.guard}.") for m in guards]
    gate = Gate(differences, comparable, baseline_is_assumed)
    for measure in gate.guards:
        if isinstance(kind := estimator_of(measure, first.sample)[1], NoInterval):
            raise InputError(
                f"{measure.name} has no test, so it cannot be guarded: {kind.reason}. {Options.require} holds"
                " it to a fixed number."
            )
    for measure in gate.measures:
        if margin is not None and margin >= measure.metric.high - measure.metric.low:
            raise InputError(
                f"{Options.margin(margin)} spans the whole range of {measure.name}, so any model would pass."
                " Write one percentage point as 0.01."
            )
    return gate
