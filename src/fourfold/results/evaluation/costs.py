"""What the mistakes at each threshold cost."""

import math
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from fourfold.base.arrays import Floats, sum_by
from fourfold.base.errors import InputError
from fourfold.base.text import amount, quote
from fourfold.interpret.dataset import Dataset
from fourfold.options import TABLE, Options
from fourfold.results.estimates import Estimates
from fourfold.sources.names import matching
from fourfold.tally.layout import COSTS
from fourfold.tally.scores import ScoreTable


@dataclass(frozen=True, eq=False)
class Costs:
    """The cost of a false positive and of a false negative: each a number, or None for a column."""

    dataset: Dataset
    model: Estimates
    fixed: tuple[float | None, float | None]

    def in_words(self, before_a_column: str) -> list[str]:
        return [
            before_a_column + quote(self.dataset.layout.name_of(role)) if each is None else amount(each)
            for role, each in zip(COSTS, self.fixed, strict=True)
        ]

    def of(self, model: Estimates) -> float:
        """The total cost where the same scores are cut as in this model."""
        predictions = model.predictions
        assert predictions.scored is not None and predictions.threshold is not None
        return float(self.at(np.array([predictions.scored.sign * predictions.threshold]))[0])

    def at(self, thresholds: Floats) -> Floats:
        """The total cost at thresholds on the scale of the model's `scores`."""
        predictions = self.model.predictions
        scores = predictions.cuttable_scores()
        table, totals = scores.table, []
        for role, each, mass, side in zip(
            COSTS, self.fixed, (table.negatives, table.positives), (False, True), strict=True
        ):
            if each is None:
                step = np.maximum(len(table.score) - np.searchsorted(table.score[::-1], scores.score) - 1, 0)
                totals.append(
                    sum_by(step, predictions.costs[role] * (scores.positive == side), len(table.score))
                )
            else:
                totals.append(each * mass)
        # A table of money in place of rows: its false positives and negatives are what they cost.
        money = ScoreTable(table.score, positives=totals[1], negatives=totals[0]).counts_at(thresholds)
        return np.asarray(money.fp + money.fn, np.float64)


def costs_for(dataset: Dataset, model: Estimates, cost_fp: Any, cost_fn: Any) -> Costs | None:
    """The costs given now or when counting. A new column of costs has the rows counted again."""
    given = dict(zip(COSTS, (cost_fp, cost_fn), strict=True))
    absent = [role for role, cost in given.items() if cost is None and role not in model.predictions.costs]
    if len(absent) == 2:
        return None
    if absent:
        raise InputError(f"The best threshold depends on both costs. Give {TABLE[absent[0]]} too.")
    fixed = {role: float(cost) for role, cost in given.items() if isinstance(cost, Real)}
    for role, cost in fixed.items():
        if not 0 <= cost < math.inf:
            raise InputError(f"{TABLE[role]} must be finite and not negative, but is {cost:g}.")
    columns = {role: cost for role, cost in given.items() if cost is not None and role not in fixed}
    counted = {
        role
        for role, cost in columns.items()
        if isinstance(cost, str) and matching(cost, dataset.layout.columns.get(role, ()))
    }
    if columns.keys() - counted:
        if model.options.abstain_below is not None:
            raise InputError(f"With {Options.abstain_below}, name the columns of costs when evaluating.")
        rows = dataset.rows_needed("A cost that was not named when counting").with_costs(columns)
        dataset = replace(
            Dataset.of(rows.content, rows, dataset.options, dataset.name), origin=dataset.origin
        )
        model = replace(model, predictions=dataset.models[model.predictions.number])
    return Costs(dataset, model, (fixed.get(COSTS[0]), fixed.get(COSTS[1])))
