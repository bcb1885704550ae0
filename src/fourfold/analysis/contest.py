"""Models set against the first one on the same rows. `Comparison` is its public face."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from fourfold.analysis import selection
from fourfold.analysis.cautions import cautions
from fourfold.analysis.report import Report
from fourfold.analysis.rules import Requirement
from fourfold.analysis.study import Study
from fourfold.base.errors import InputError
from fourfold.base.notes import Note
from fourfold.base.text import listing, quote, quotes
from fourfold.inference.multiplicity import benjamini_hochberg, holm
from fourfold.inference.paired import class_differences, difference
from fourfold.inference.settings import Paired
from fourfold.measures.names import Measure, parse_measure
from fourfold.measures.values import why_inapplicable

Verdict = Literal["better", "worse", "not distinguishable"]
NO_REGRESSION = "no regression"
# With rarer positives than this, accuracy rewards the model that finds fewer of them.
RARE_POSITIVES = 0.2


class ClassChange(NamedTuple):
    label: int
    before: float
    after: float
    change: Paired
    p_adjusted: float
    verdict: Verdict


@dataclass(frozen=True, eq=False)
class Contest:
    """Challengers are numbered from 1, as models are; model 0 is the one to beat."""

    study: Study
    fail_on_regression: bool = False

    @cached_property
    def reports(self) -> list[Report]:
        return [Report(self.study, outcomes, number) for number, outcomes in enumerate(self.study.models)]

    @property
    def names(self) -> tuple[str, ...]:
        return self.study.layout.models

    @property
    def challengers(self) -> range:
        return range(1, len(self.reports))

    def _shared(self, measures: list[Measure]) -> list[Measure]:
        return [measure for measure in measures if all(report.applies(measure) for report in self.reports)]

    @cached_property
    def main(self) -> Measure:
        """The measure that the verdict rests on."""
        first = self.reports[0]
        if self.study.wishes.metrics:
            asked = first.asked[0]
            for report in self.reports:
                if reason := why_inapplicable(asked, report.sample):
                    raise InputError(f"{asked.name} cannot be compared: {reason}.")
            if asked.metric.better is None:
                raise InputError(
                    f"{asked.name} is neither better when higher nor when lower. Put another metric first."
                )
            return asked
        by_score = self.study.reading.threshold is None and not self.study.layout.keys_of("predicted")
        names = ["roc_auc", "macro_roc_auc"] if by_score else []
        if first.outcomes.classes.task == "multilabel":
            names.append("micro_f1")
        elif first.estimate(parse_measure("prevalence")).value < RARE_POSITIVES:
            names.append("f1")
        return self._shared([parse_measure(name) for name in (*names, "accuracy", "roc_auc")])[0]

    @cached_property
    def listed(self) -> list[Measure]:
        measures = self._shared(selection.listed(self.reports[0]))
        return [measure for measure in measures if measure.name != "prevalence"]

    @cached_property
    def headline(self) -> list[Measure]:
        return list(dict.fromkeys([self.main, *self._shared(selection.headline(self.reports[0]))]))

    @cached_property
    def _differences(self) -> dict[Measure, list[Paired]]:
        return {}

    def difference(self, measure: Measure, challenger: int) -> Paired:
        """With several challengers, p is Holm-adjusted over them."""
        if measure not in self._differences:
            first, settings = self.reports[0].sample, self.study.wishes.settings
            found = [difference(measure, first, other.sample, settings) for other in self.reports[1:]]
            adjusted = holm(np.array([each.p for each in found])).tolist()
            self._differences[measure] = [each._replace(p=p) for each, p in zip(found, adjusted, strict=True)]
        return self._differences[measure][challenger - 1]

    def _judged(self, measure: Measure, change: float, p: float) -> Verdict:
        if not p < 1 - self.study.wishes.settings.level or not change or measure.metric.better is None:
            return "not distinguishable"
        return "better" if (change > 0) == (measure.metric.better == "higher") else "worse"

    def verdict(self, challenger: int, measure: Measure | None = None) -> Verdict:
        found = self.difference(measure or self.main, challenger)
        return self._judged(measure or self.main, found.value, found.p)

    def fixed_and_broken(self, challenger: int) -> tuple[int, int] | None:
        before, after = (self.reports[number].sample.decisions for number in (0, challenger))
        if before is None or after is None:
            return None
        mass = before.mass
        rows = mass.weight if self.study.reading.weight_kind == "frequency" else mass.n
        return round(rows[after.right & ~before.right].sum()), round(rows[before.right & ~after.right].sum())

    @property
    def class_measure(self) -> Measure:
        """Recall looks only at a class's own rows, so one class's fall does not show up in others."""
        return parse_measure("f1" if self.study.models[0].classes.task == "multilabel" else "recall")

    @cached_property
    def class_changes(self) -> dict[int, list[ClassChange]]:
        """For each challenger, worst first. False discoveries are controlled over all classes and models."""
        measure, first = self.class_measure, self.reports[0]
        if any(report.sample.decisions is None for report in self.reports):
            return {number: [] for number in self.challengers}
        values = [[each.value for each in report.by_class(measure.name)] for report in self.reports]
        labels = [
            k
            for k, chosen in enumerate(first.outcomes.classes.chosen)
            if chosen and not math.isnan(values[0][k])
        ]
        found = [
            class_differences(measure.metric, first.sample, r.sample, first.settings)
            for r in self.reports[1:]
        ]
        adjusted = benjamini_hochberg(np.array([row[k].p for row in found for k in labels])).reshape(
            len(found), -1
        )
        changes = {}
        for number, row, ps in zip(self.challengers, found, adjusted.tolist(), strict=True):
            each = [
                ClassChange(
                    k, values[0][k], values[number][k], row[k], p, self._judged(measure, row[k].value, p)
                )
                for k, p in zip(labels, ps, strict=True)
            ]
            changes[number] = sorted(
                each, key=lambda c: (c.verdict != "worse", np.nan_to_num(c.change.value))
            )
        return changes

    def classes_that_are(self, verdict: Verdict, challenger: int) -> list[str]:
        names = self.study.models[0].classes.names
        return [names[change.label] for change in self.class_changes[challenger] if change.verdict == verdict]

    def _regression(self, challenger: int) -> Requirement:
        found, name = self.difference(self.main, challenger), quote(self.names[challenger])
        if math.isnan(found.p):
            return Requirement(
                NO_REGRESSION, False, found.value, f"{self.main.name} cannot be tested: {found.reason}"
            )
        faults = [self.reports[0].name_of(self.main)] if self.verdict(challenger) == "worse" else []
        # Two classes only trade recall against each other, which is no regression.
        if self.study.models[0].classes.task != "binary" and (
            fallen := self.classes_that_are("worse", challenger)
        ):
            faults.append(f"the {self.class_measure.name} of {quotes(fallen)}")
        reason = f"{name} is worse in {listing(faults)}" if faults else f"{name} is not shown to be worse"
        return Requirement(NO_REGRESSION, not faults, found.value, reason)

    @cached_property
    def requirements(self) -> list[Requirement]:
        """The rules apply to every challenger."""
        found = []
        for number in self.challengers:
            found += [self._regression(number)] if self.fail_on_regression else []
            name = quote(self.names[number])
            found += [
                replace(each, reason=f"for {name}, {each.reason}")
                for each in self.reports[number].requirements
            ]
        return found

    @cached_property
    def notes(self) -> list[Note]:
        notes = list(self.study.notes)
        own = [list(cautions(report)) for report in self.reports]
        for name, found in zip(self.names, own, strict=True):
            for note in found:
                is_common = all(note in others for others in own)
                notes.append(note if is_common else replace(note, message=f"{quote(name)}: {note.message}"))
        return list(dict.fromkeys(notes))

    def __getstate__(self) -> dict[str, Any]:
        return {"study": self.study, "fail_on_regression": self.fail_on_regression}
