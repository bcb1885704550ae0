"""Each slice's rates against those of the slice that the user named."""

import math
from typing import NamedTuple

import numpy as np

from fourfold.base.arrays import Floats, divide
from fourfold.base.errors import InputError
from fourfold.base.spelling import find_label, in_order
from fourfold.base.text import plural, quote, quotes
from fourfold.inference.binomial import Bounds
from fourfold.inference.groups import shares_for_gaps
from fourfold.inference.settings import Interval, why_no_interval
from fourfold.inference.two_groups import Spanned, difference_bounds, ratio_bounds
from fourfold.measures.names import Measure
from fourfold.options import Options
from fourfold.results.estimate import Estimate
from fourfold.results.estimates import Estimates
from fourfold.results.evaluation.slices import Slices, slice_title, slices_of

RATES = ("recall", "fpr", "precision", "predicted_rate")


class Contrasts(NamedTuple):
    """Of one rate, for every slice."""

    difference: list[Estimate]
    ratio: list[Estimate]


def check_slices(model: Estimates) -> None:
    """Refuse too many slices, or a reference that cannot serve, now and not when they are first shown."""
    slices, wanted = slices_of(model), model.options.reference
    keys = slices.keys if slices else []
    if not wanted:
        return
    if slices is None:
        raise InputError(f"{Options.reference} names one of the slices. Name their column with {Options.by}.")
    if model.predictions.classes.positive is None:
        raise InputError(
            f"{Options.reference} compares the rates of a positive class, and there is none. With true and"
            f" predicted classes, name it with {Options.positive}."
        )
    if len(wanted) != len(columns := model.predictions.slices) and reference_of(slices) is None:
        raise InputError(
            f"The rows are sliced by {quotes(columns)}, so {Options.reference} takes"
            f" {plural(len(columns), 'value')}, in that order."
        )
    if reference_of(slices) is None:
        raise InputError(
            f"There is no slice {quote(', '.join(wanted))} to serve as {Options.reference}. The slices are"
            f" {quotes(in_order(map(slice_title, keys)), 12)}."
        )


def reference_of(slices: Slices) -> int | None:
    """None without a reference, and for a part of the rows that lacks it."""
    columns, wanted = slices.whole.predictions.slices, slices.whole.options.reference
    if len(wanted) != len(columns):
        # A crossed slice may go by its title, such as "White, M", unless two share that.
        titles = list(map(slice_title, slices.keys)) if len(wanted) == 1 else []
        title = find_label(wanted[0], set(titles)) if titles else None
        return titles.index(title) if title and titles.count(title) == 1 else None
    named = zip(columns, wanted, strict=True)
    keys = {name: find_label(value, {each[name] for each in slices.keys}) for name, value in named}
    return next((number for number, each in enumerate(slices.keys) if each == keys), None)


def contrasts(slices: Slices, reference: int) -> dict[Measure, Contrasts]:
    measures = filter(slices.whole.applies, map(slices.whole.measure, RATES))
    return {measure: _contrasts(slices, measure, reference) for measure in measures}


def _spans(slices: Slices, measure: Measure) -> Spanned:
    whole, own = slices.whole, slices.estimates(measure)
    if whole.sample.mass.strata and not why_no_interval(whole.sample.mass, whole.settings):
        shares = shares_for_gaps(measure, whole.sample, slices.groups, len(own))
        return Spanned(shares.value, *shares.intervals(whole.settings)[:2])
    return Spanned(*np.array([(each.value, each.low, each.high) for each in own]).T)


def _contrasts(slices: Slices, measure: Measure, reference: int) -> Contrasts:
    own, spans = slices.estimates(measure), _spans(slices, measure)
    base = Spanned(*(part[reference] for part in spans))
    of_base = own[reference].reason and f"in the reference, {own[reference].reason}"

    def estimates(values: Floats, bounds: Bounds, method: str) -> list[Estimate]:
        found = []
        for each, value, low, high in zip(own, *(x.tolist() for x in (values, *bounds)), strict=True):
            if math.isfinite(value):
                reason = each.reason or of_base
                found.append(
                    Estimate(value, Interval(reason=reason) if reason else Interval(low, high, method))
                )
            else:
                undefined = of_base if math.isnan(base.value) else "it is 0 in the reference"
                found.append(
                    Estimate(math.nan, Interval(), each.reason if math.isnan(each.value) else undefined)
                )
        return found

    return Contrasts(
        estimates(spans.value - base.value, difference_bounds(spans, base), "mover"),
        estimates(divide(spans.value, base.value), ratio_bounds(spans, base), "mover-ratio"),
    )
