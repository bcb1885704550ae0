"""Confirming the proposed rules on the rows that were not searched."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fourfold.base.arrays import Flags, divide
from fourfold.inference.groups import group_tests
from fourfold.inference.multiplicity import holm
from fourfold.inference.paired import difference
from fourfold.inference.screening import apart
from fourfold.inference.settings import TEST_LEVEL, Interval, Paired, Settings
from fourfold.inference.shares import FN, FP, as_share
from fourfold.measures.estimators import Share
from fourfold.measures.names import Measure, parse_measure
from fourfold.measures.values import estimator_of, value_of
from fourfold.results.comparison.checks import loss
from fourfold.results.diagnosis.badness import share_of_bad
from fourfold.results.diagnosis.conditions import Conjunction
from fourfold.results.diagnosis.halves import Marked
from fourfold.results.estimate import Estimate
from fourfold.results.estimates import Estimates
from fourfold.tally.mass import Mass
from fourfold.tally.sample import Sample


def observations(mass: Mass) -> int:
    """The rows, or what they stand for where weights are frequencies."""
    return round(float((mass.weight if mass.square is None else mass.n).sum()))


class Segment(NamedTuple):
    """Of two models, a value is the second one's less the first one's."""

    rule: Conjunction
    rows: int
    value: float
    low: float
    high: float
    rest: float
    p: float
    share_of_rows: float
    share_of_errors: float
    each_model: list[float]
    confirming_rows: int
    confirmed: Estimate
    """The value on those rows alone, which the search cannot have flattered."""
    positives: tuple[float, float] | None
    """Their share inside and outside, where that alone may be why the segment is worse."""

    @property
    def reason(self) -> str | None:
        """Why there is no interval."""
        return self.confirmed.reason


@dataclass(frozen=True, eq=False)
class Confirmation:
    marked: Marked
    measure: Measure
    first: Estimates
    """Of all the rows, for its options and names."""

    def segments(self, rules: Sequence[tuple[Conjunction, bool]]) -> tuple[list[Segment], dict[str, str]]:
        """Those that hold, allowing for how many were tried; and why any could not be tested."""
        held, tests = ~self.marked.is_searched, []
        left = held
        for (_, is_larger), inside in zip(rules, self.marked.members, strict=True):
            # It must also be worse among the rows that earlier rules left, or it would only repeat those.
            found = [self._test(inside, among) for among in ([held] if left is held else [held, left])]
            tests.append(max(found, key=lambda test: 2 if math.isnan(test[0]) else test[0]))
            left = left & (inside if is_larger else ~inside)
        adjusted, risk = holm([p for p, _ in tests]).tolist(), 1 - self.first.options.level
        confirmed = [
            self._segment(rule, inside, p)
            for (rule, _), inside, p in zip(rules, self.marked.members, adjusted, strict=True)
            if p < risk
        ]
        return confirmed, {str(rule): why for (rule, _), (_, why) in zip(rules, tests, strict=True) if why}

    def _samples(self, among: Flags) -> list[Sample]:
        cells = np.flatnonzero(among)
        return [model.sample[cells] for model in self.marked.models]

    def _test(self, inside: Flags, among: Flags, measure: Measure | None = None) -> tuple[float, str | None]:
        """The two-sided p that the rows inside differ from the others, and 1 if they are better."""
        measure, settings = measure or self.measure, self.first.settings
        if not (inside & among).any() or not (among & ~inside).any():
            return math.nan, "too few rows"
        if len(self.marked.models) > 1:
            return self._paired_test(inside, among, replace(settings, level=TEST_LEVEL, interval="auto"))
        p, reasons, higher = group_tests(
            measure, self._samples(among)[0], inside[among].view(np.int8), 2, settings
        )
        is_worse = higher[1] == (measure.metric.better == "lower")
        return float(p[1]) if is_worse or reasons[1] else 1.0, reasons[1]

    def _paired_test(self, inside: Flags, among: Flags, strict: Settings) -> tuple[float, str | None]:
        """The second model must be worse there than the first, and by more than it is elsewhere."""
        own, others = (self._change(side & among, strict) for side in (inside, ~inside))
        if own.reason is None and loss(self.measure, own.value) <= 0:
            return 1.0, None
        sides = [(each.value, Interval(each.low, each.high, reason=each.reason)) for each in (own, others)]
        p, reason = apart(sides[0], sides[1], self.measure.metric.better == "lower")
        return p if reason else max(p, own.p), reason

    def _change(self, among: Flags, settings: Settings) -> Paired:
        old, new = self._samples(among)
        return difference(self.measure, old, new, settings)

    def _values(self, among: Flags) -> list[float]:
        return [float(value_of(self.measure, sample)) for sample in self._samples(among)]

    def estimate(self, among: Flags) -> Estimate:
        if len(self.marked.models) == 1:
            part = self.marked.models[0][np.flatnonzero(among)]
            return replace(self.first, predictions=part).estimate(self.measure)
        change = self._change(among, self.first.settings)
        return Estimate(change.value, Interval(change.low, change.high, change.method, change.reason))

    def _segment(self, rule: Conjunction, inside: Flags, p: float) -> Segment:
        marked, held = self.marked, inside & ~self.marked.is_searched
        own, others, confirmed = self._values(inside), self._values(~inside), self.estimate(held)
        value, rest = (each[1] - each[0] if each[1:] else each[0] for each in (own, others))
        weight = marked.models[0].mass.weight
        return Segment(
            rule,
            int(marked.rows[inside].sum()),
            value,
            float(np.minimum(confirmed.low, value)),
            float(np.maximum(confirmed.high, value)),
            rest,
            p,
            float(divide(weight[inside].sum(), weight.sum())),
            float(divide(weight[inside & self.errors[0]].sum(), weight[self.errors[0]].sum())),
            own,
            observations(marked.models[0].mass.only(held)),
            confirmed,
            self._other_mix(inside),
        )

    @cached_property
    def errors(self) -> tuple[Flags, str]:
        """The cells that count against the model, and what to call them."""
        samples, bad = [model.sample for model in self.marked.models], []
        for sample in samples:
            wrong = ~sample.decisions.right if sample.decisions else np.zeros(len(sample.mass.n), bool)
            bad.append((share_of_bad(self.measure, sample) or [wrong])[0])
        if bad[1:]:
            return bad[1] & ~bad[0], "broken rows"
        measure, kind = estimator_of(self.measure, samples[0])
        kinds = (
            set(as_share(measure, kind, samples[0])[1][bad[0]].tolist()) if isinstance(kind, Share) else {}
        )
        return bad[0], "misses" if kinds == {FN} else "false alarms" if kinds == {FP} else "errors"

    def _other_mix(self, inside: Flags) -> tuple[float, float] | None:
        """Most metrics also move with the share of positives, where the model treats each class as usual."""
        (model, *others), kind = self.marked.models, self.measure.metric.estimator
        if (
            others
            or model.classes.task != "binary"
            or model.classes.positive is None
            or not model.sample.decisions
        ):
            return None
        if isinstance(kind, Share) and kind.is_of_fixed_rows:
            return None
        everything, risk = np.ones(len(inside), bool), 1 - self.first.options.level
        if not all(
            self._test(inside, everything, parse_measure(name))[0] > risk for name in ("recall", "fpr")
        ):
            return None
        prevalence, sides = parse_measure("prevalence"), inside.view(np.int8)
        if not group_tests(prevalence, model.sample, sides, 2, self.first.settings).p[1] < risk:
            return None
        own, other = (float(value_of(prevalence, self._samples(side)[0])) for side in (inside, ~inside))
        return own, other
