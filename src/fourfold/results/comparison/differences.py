"""Paired tests of each model against the first one, on the same rows."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from fourfold.base.errors import InputError
from fourfold.inference.multiplicity import benjamini_hochberg, holm
from fourfold.inference.paired import class_differences, difference
from fourfold.inference.settings import Paired, Settings
from fourfold.measures.names import Measure, parse_measure
from fourfold.measures.values import why_inapplicable
from fourfold.options import Options
from fourfold.results.estimates import Estimates
from fourfold.results.evaluation import selection
from fourfold.results.finding import Finding
from fourfold.tally.entities import Entities

Verdict = Literal["better", "worse", "not distinguishable", "not tested"]
# With rarer positives than this, accuracy rewards the model that finds fewer of them.
RARE_POSITIVES = 0.2


@dataclass(frozen=True)
class Change:
    """Within a class or a slice, of which many are tested."""

    before: float
    after: float
    change: Paired
    p_adjusted: float
    finding: Finding
    verdict: Verdict


@dataclass(frozen=True)
class ClassChange(Change):
    label: int


def verdict_on(measure: Measure, change: float, finding: Finding) -> Verdict:
    if finding.found is None:
        return "not tested"
    if not finding.found:
        return "not distinguishable"
    return "better" if (change > 0) == (measure.metric.better == "higher") else "worse"


@dataclass(frozen=True, eq=False)
class Differences:
    """Each is tested when first asked for. Model 0 is the one to beat, and the others are its challengers."""

    names: Sequence[str]
    models: Sequence[Estimates]

    @property
    def challengers(self) -> range:
        return range(1, len(self.models))

    @cached_property
    def _pairs(self) -> dict[tuple[Measure, int, int, Settings], Paired]:
        return {}

    def _shared(self, measures: Iterable[Measure]) -> list[Measure]:
        return [measure for measure in measures if all(model.applies(measure) for model in self.models)]

    def comparable(self, measure: Measure, mend: str) -> Measure:
        """Refuses a measure by which these models cannot be better or worse."""
        for model in self.models:
            if reason := why_inapplicable(measure, model.sample):
                raise InputError(f"{measure.name} cannot be compared: {reason}. {mend}")
        if measure.metric.better is None:
            raise InputError(f"{measure.name} is neither better when higher nor when lower. {mend}")
        return measure

    @cached_property
    def main(self) -> Measure:
        """The measure that the verdict rests on."""
        first = self.models[0]
        if first.options.metric:
            return self.comparable(first.asked[0], f"Put another {Options.metric} first.")
        by_score = all(m.options.threshold is None and m.predictions.given is None for m in self.models)
        names = ["roc_auc", "macro_roc_auc"] if by_score else []
        if first.predictions.are_masks:
            names.insert(0, "macro_iou" if first.predictions.classes.positive is None else "iou")
        elif first.predictions.classes.task in ("multilabel", "spans"):
            names.append("micro_f1")
        elif first.estimate(parse_measure("prevalence")).value < RARE_POSITIVES:
            names.append("f1")
        if not (shared := self._shared(map(parse_measure, (*names, "accuracy", "roc_auc")))):
            raise InputError(
                f"The models have no metric in common. Cut their scores with {Options.threshold}."
            )
        return shared[0]

    @cached_property
    def listed(self) -> list[Measure]:
        return [each for each in self._shared(selection.listed(self.models[0])) if each.name != "prevalence"]

    @cached_property
    def headline(self) -> list[Measure]:
        return list(dict.fromkeys([self.main, *self._shared(selection.headline(self.models[0]))]))

    @cached_property
    def _tested(self) -> dict[Measure, list[Paired]]:
        return {}

    def between(self, measure: Measure, first: int, second: int, settings: Settings | None = None) -> Paired:
        """The second model's value minus the first's, unadjusted. Every test of a whole measure is this."""
        one, other = self.models[first], self.models[second]
        settings = settings or one.settings
        if (key := (measure, first, second, settings)) not in self._pairs:
            self._pairs[key] = difference(measure, one.sample, other.sample, settings)
        return self._pairs[key]

    def of(self, measure: Measure, challenger: int) -> Paired:
        """With several challengers, p is Holm-adjusted over them."""
        if measure not in self._tested:
            found = [self.between(measure, 0, number) for number in self.challengers]
            adjusted = holm([each.p for each in found]).tolist()
            self._tested[measure] = [each._replace(p=p) for each, p in zip(found, adjusted, strict=True)]
        return self._tested[measure][challenger - 1]

    def _finding(self, found: Paired, p: float) -> Finding:
        return Finding.of(p, self.models[0].options.level, found.reason, if_so=found.value != 0)

    def beyond_noise(self, measure: Measure, challenger: int) -> Finding:
        found = self.of(measure, challenger)
        return self._finding(found, found.p)

    def verdict(self, challenger: int) -> Verdict:
        return verdict_on(
            self.main, self.of(self.main, challenger).value, self.beyond_noise(self.main, challenger)
        )

    def fixed_and_broken(self, challenger: int) -> tuple[int, int] | tuple[None, None]:
        before, after = (self.models[number].sample.decisions for number in (0, challenger))
        if before is None or after is None or before.mass.has_runs:
            return None, None
        rows = before.mass.weight if self.models[0].options.weight_kind == "frequency" else before.mass.n
        rows = rows * ~before.of_tokens if isinstance(before, Entities) else rows
        return round(rows[after.right & ~before.right].sum()), round(rows[before.right & ~after.right].sum())

    @property
    def class_measure(self) -> Measure:
        """Recall looks only at a class's own rows, so one class's fall does not show up in others."""
        has_sets = self.models[0].predictions.classes.task in ("multilabel", "spans")
        return parse_measure("f1" if has_sets else "recall")

    @cached_property
    def class_changes(self) -> dict[int, list[ClassChange]]:
        """For each challenger, worst first. False discoveries are controlled over all classes and models."""
        measure, (first, *others) = self.class_measure, self.models
        if any(model.sample.decisions is None or model.sample.are_flags for model in self.models):
            return {number: [] for number in self.challengers}
        values = [[each.value for each in model.by_class(measure.name)] for model in self.models]
        labels = [
            k
            for k, chosen in enumerate(first.predictions.classes.chosen)
            if chosen and not math.isnan(values[0][k])
        ]
        found = [class_differences(measure.metric, first.sample, m.sample, first.settings) for m in others]
        adjusted = benjamini_hochberg([row[k].p for row in found for k in labels]).reshape(len(found), -1)
        changes: dict[int, list[ClassChange]] = {number: [] for number in self.challengers}
        for number, row, ps in zip(self.challengers, found, adjusted.tolist(), strict=True):
            for k, p in zip(labels, ps, strict=True):
                finding = self._finding(row[k], p)
                verdict = verdict_on(measure, row[k].value, finding)
                changes[number].append(
                    ClassChange(values[0][k], values[number][k], row[k], p, finding, verdict, k)
                )
            changes[number].sort(key=lambda c: (c.verdict != "worse", np.nan_to_num(c.change.value)))
        return changes

    def fallen_classes(self, challenger: int) -> list[str]:
        """Two classes only trade recall against each other, which is no fall."""
        classes = self.models[0].predictions.classes
        changes = [] if classes.task == "binary" else self.class_changes[challenger]
        return [classes.names[change.label] for change in changes if change.verdict == "worse"]

    def __getstate__(self) -> dict[str, Any]:
        return {"names": self.names, "models": self.models}
