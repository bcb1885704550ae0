"""Slices whose F1 or precision is lower only because positives are rarer in them."""

import numpy as np

from fourfold.base.arrays import Flags, divide
from fourfold.measures.names import Measure
from fourfold.results.evaluation.slices import Slices
from fourfold.tally.decisions import Counts

FALL_WITH_RARITY = ("f1", "precision")


def restated_slices(slices: Slices) -> dict[int, dict[Measure, float]]:
    """For each such slice, what those measures would be if it had the other rows' share of positives."""
    whole, own = slices.whole, slices.counts
    if own is None or not whole.applies(whole.measure("fpr")):
        return {}

    def differs(name: str, *, higher: bool, adjusted: bool = True) -> Flags:
        tests = slices.tests(whole.measure(name))
        p = tests.adjusted if adjusted else tests.p
        return np.asarray((p < 1 - whole.options.level) & (tests.higher == higher))

    if not (is_rarer := differs("prevalence", higher=False)).any():
        return {}
    # Any sign of a fault withholds the excuse, so these two tests do not pay for the number of slices.
    may_err = differs("recall", higher=False, adjusted=False) | differs("fpr", higher=True, adjusted=False)
    others = Counts(*(part.sum() - part for part in own.as_floats().parts))
    positive, negative = divide(others.support, own.support), divide(others.fp + others.tn, own.fp + own.tn)
    with np.errstate(invalid="ignore"):
        mixed = Counts(own.tp * positive, own.fp * negative, own.fn * positive, own.tn * negative)
    found: dict[int, dict[Measure, float]] = {}
    for name in FALL_WITH_RARITY:
        measure = whole.measure(name)
        value, restated, rest = map(measure.metric.compute, (own.as_floats(), mixed, others))
        # A slice without positives has no restated value, and fails both of these.
        is_explained = (restated >= rest) | (~may_err & (restated - value >= (rest - value) / 2))
        for number in np.flatnonzero(is_rarer & is_explained & differs(name, higher=False)).tolist():
            found.setdefault(number, {})[measure] = float(restated[number])
    return found
