"""A model's figures for each slice of the rows, and which slices are worse beyond noise."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fourfold.base.arrays import Array, Floats, Ints, sum_by
from fourfold.base.spelling import in_order
from fourfold.base.text import listing, quote
from fourfold.inference.groups import group_estimates, group_tests
from fourfold.inference.settings import GroupTests
from fourfold.measures.names import Measure
from fourfold.measures.values import value_of
from fourfold.results.estimate import Estimate
from fourfold.results.estimates import Estimates, estimated_together
from fourfold.results.evaluation.selection import of_each_slice
from fourfold.results.finding import Finding
from fourfold.sources.limits import check_slice_count
from fourfold.tally.counting import number_groups
from fourfold.tally.decisions import Counts, SingleLabels
from fourfold.tally.sorting import rows_by_group


def slice_title(keys: Mapping[str, str]) -> str:
    return ", ".join(value or "(empty)" for value in keys.values())


def slice_columns(model: Estimates, spell: Callable[[str], str] = quote) -> str:
    """What the rows are sliced by, to follow the word "by"."""
    return listing(map(spell, model.predictions.slices)) if _are_named(model) else "slice"


def by_columns(model: Estimates) -> str:
    """The same, to follow the word "slices"."""
    return f" by {slice_columns(model)}" if _are_named(model) else ""


def _are_named(model: Estimates) -> bool:
    """An array without a name goes by that of its option."""
    return list(model.predictions.slices) != ["by"]


@dataclass(frozen=True, eq=False)
class Slices:
    """Slices are numbered by their keys. With several `by` columns, each combination is one slice."""

    whole: Estimates

    @cached_property
    def _grouping(self) -> tuple[Ints, list[dict[str, str]]]:
        columns = self.whole.predictions.slices
        # Numbering by the sorted keys makes the order the same however the rows came.
        values = {
            name: in_order(str(value or "") for value in column.values) for name, column in columns.items()
        }
        places = {name: {value: place for place, value in enumerate(values[name])} for name in values}
        codes = [
            column.recoded([places[name][str(v or "")] for v in column.values])
            for name, column in columns.items()
        ]
        groups, keys = number_groups(codes)
        check_slice_count(len(keys[0]), columns)
        rows = zip(*(key.tolist() for key in keys), strict=True)
        return groups, [
            {name: values[name][code] for name, code in zip(values, row, strict=True)} for row in rows
        ]

    @property
    def groups(self) -> Ints:
        """Each cell's slice."""
        return self._grouping[0]

    @property
    def keys(self) -> list[dict[str, str]]:
        """Each slice's value in each column; an empty key is the empty text."""
        return self._grouping[1]

    def title(self, number: int) -> str:
        return slice_title(self.keys[number])

    @cached_property
    def rows(self) -> Array:
        return sum_by(self.groups, self.whole.predictions.rows, len(self.keys))

    @cached_property
    def counts(self) -> Counts | None:
        """The positive class's four counts in each slice."""
        decisions, positive = self.whole.sample.decisions, self.whole.sample.positive
        if not isinstance(decisions, SingleLabels) or positive is None:
            return None
        cell = (
            4 * self.groups.astype(np.int64)
            + 2 * (decisions.actual == positive)
            + (decisions.predicted == positive)
        )
        tn, fp, fn, tp = sum_by(cell, decisions.mass.weight, 4 * len(self.keys)).reshape(-1, 4).T
        return Counts(tp, fp, fn, tn)

    @cached_property
    def measures(self) -> list[Measure]:
        """The first one ranks the slices."""
        return of_each_slice(self.whole)

    def one_by_one(self) -> Iterator[Estimates]:
        for cells in rows_by_group(self.groups, len(self.keys)):
            yield replace(self.whole, predictions=self.whole.predictions[cells])

    @cached_property
    def _parts(self) -> list[Estimates]:
        return list(self.one_by_one())

    @cached_property
    def _estimates(self) -> dict[Measure, list[Estimate]]:
        return {}

    def estimates(self, measure: Measure) -> list[Estimate]:
        if measure not in self._estimates:
            model = self.whole
            together = model.applies(measure) and group_estimates(
                measure, model.sample, self.groups, len(self.keys), model.settings
            )
            self._estimates[measure] = (
                estimated_together(together[0].tolist(), together[1], measure)
                if together
                else [part.estimate(measure) for part in self._parts]
            )
        return self._estimates[measure]

    def values(self, measure: Measure) -> Floats:
        return np.array([estimate.value for estimate in self.estimates(measure)])

    @cached_property
    def _tests(self) -> dict[Measure, GroupTests]:
        return {}

    def tests(self, measure: Measure) -> GroupTests:
        """Whether each slice differs from the other rows."""
        if measure not in self._tests:
            whole, size = self.whole, len(self.keys)
            self._tests[measure] = group_tests(
                measure, whole.sample, self.groups, size, whole.settings, self.values(measure)
            )
        return self._tests[measure]

    def ranked_by(self, main: Measure) -> list[int]:
        """Worst first. Slices where the measure is undefined come last."""
        values = self.values(main)
        if main.metric.may_grow:
            # A small slice is not the worst for having a small total.
            total = self.whole.sample.mass.weight.sum()
            values = np.array([value_of(main, part.sample.scaled_to(total)) for part in self._parts])
        goodness = -values if main.metric.better == "lower" else values
        return list(map(int, np.lexsort((-self.rows, goodness))))

    @cached_property
    def worst_first(self) -> list[int]:
        return self.ranked_by(self.measures[0])

    @cached_property
    def worse(self) -> list[Finding]:
        return self.worse_in(self.measures[0])

    def worse_in(self, main: Measure) -> list[Finding]:
        """Whether each slice is worse than the other rows beyond noise."""
        if main.metric.better is None:
            return [Finding(None, f"{main.name} is neither better when higher nor when lower")] * len(
                self.keys
            )
        tests, level = self.tests(main), self.whole.options.level
        on_the_bad_side = tests.higher == (main.metric.better == "lower")
        return [
            Finding.of(p, level, tests.reasons[k], if_so=on_the_bad_side[k])
            for k, p in enumerate(tests.adjusted.tolist())
        ]


def slices_of(model: Estimates) -> Slices | None:
    """The model's slices, computed once; None without `by`."""
    if not model.predictions.slices:
        return None
    # A metric that was defined anew is another measure.
    known: dict[tuple[Measure, ...], Slices] = vars(model).setdefault("slices", {})
    return known.setdefault(tuple(model.asked), Slices(model))
