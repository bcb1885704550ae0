"""What the mistakes at each threshold cost."""

import math
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from fourfold.analysis.report import Report
from fourfold.analysis.study import Study
from fourfold.base.arrays import Floats, sum_by
from fourfold.base.errors import InputError
from fourfold.ingest.column_names import matching
from fourfold.ingest.reading import flag
from fourfold.tally.layout import COSTS
from fourfold.tally.scores import ScoreTable


@dataclass(frozen=True, eq=False)
class Costs:
    """The cost of a false positive and of a false negative: each a number, or None for a column."""

    report: Report
    fixed: tuple[float | None, float | None]

    def described(self) -> dict[str, float | str]:
        layout = self.report.study.layout
        return {
            role: layout.name_of(role) if each is None else each
            for role, each in zip(COSTS, self.fixed, strict=True)
        }

    def at(self, thresholds: Floats) -> Floats:
        """The total cost at thresholds on the scale of the report's `scores`."""
        outcomes = self.report.outcomes
        scores = outcomes.cuttable_scores()
        table, totals = scores.table, []
        for role, each, mass, side in zip(
            COSTS, self.fixed, (table.negatives, table.positives), (False, True), strict=True
        ):
            if each is None:
                step = np.maximum(len(table.score) - np.searchsorted(table.score[::-1], scores.score) - 1, 0)
                totals.append(
                    sum_by(step, outcomes.costs[role] * (scores.positive == side), len(table.score))
                )
            else:
                totals.append(each * mass)
        # A table of money in place of rows: its false positives and negatives are what they cost.
        money = ScoreTable(table.score, positives=totals[1], negatives=totals[0]).counts_at(thresholds)
        return np.asarray(money.fp + money.fn, np.float64)


def costs_for(report: Report, cost_fp: Any, cost_fn: Any) -> Costs | None:
    """The costs given now or when counting. A new column of costs has the rows counted again."""
    study, given = report.study, dict(zip(COSTS, (cost_fp, cost_fn), strict=True))
    absent = [role for role, cost in given.items() if cost is None and role not in report.outcomes.costs]
    if len(absent) == 2:
        return None
    if absent:
        raise InputError(f"Give {flag(absent[0])} too: the best threshold depends on both costs.")
    fixed = {role: float(cost) for role, cost in given.items() if isinstance(cost, Real)}
    for role, cost in fixed.items():
        if not 0 <= cost < math.inf:
            raise InputError(f"{flag(role)} must be finite and not negative, but is {cost:g}.")
    columns = {role: cost for role, cost in given.items() if cost is not None and role not in fixed}
    counted = {
        role
        for role, cost in columns.items()
        if isinstance(cost, str) and matching(cost, study.layout.columns.get(role, ()))
    }
    if columns.keys() - counted:
        origin = study.rows_needed("A cost that was not named when counting").with_costs(columns)
        recounted = Study.of(
            origin.count(vars(study.reading)), origin, study.name, study.wishes, study.options
        )
        report = replace(report, study=recounted, outcomes=recounted.models[report.model])
    return Costs(report, (fixed.get(COSTS[0]), fixed.get(COSTS[1])))
