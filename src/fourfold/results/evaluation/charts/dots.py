"""Slices as dots with intervals."""

from fourfold.base.errors import InputError
from fourfold.measures.names import Measure
from fourfold.options import Options
from fourfold.render.charts.shapes import Dot, DotChart, Dots
from fourfold.render.numbers import interval_title, short
from fourfold.results.evaluation.charts.series import Models, first_of, joined
from fourfold.results.evaluation.slices import Slices, slice_columns, slices_of
from fourfold.results.evaluation.slicing.bands import in_order_of_bands

MOST_SLICES = 30


def worst_slices(found: Slices, most: int, measure: Measure | None = None) -> list[int]:
    """Worst first, or bands in their order. A flagged slice is not crowded out by tiny ones."""
    measure = measure or found.measures[0]
    order, worse = found.ranked_by(measure), found.worse_in(measure)
    chosen = set(sorted(order, key=lambda k: not worse[k].found)[:most])
    shown = [k for k in order if k in chosen]
    return in_order_of_bands(found, shown) or shown


def measure_to_draw(models: Models, own: Slices, metric: str | None) -> Measure:
    shared = (m for m in own.measures if all(model.applies(m) for model in models.values()))
    measure = next(shared, own.measures[0]) if metric is None else own.whole.measure(metric)
    for model in models.values():
        if not model.applies(measure):
            raise InputError(
                f"{measure.name} cannot be drawn: {model.estimate(measure).reason}. Choose another"
                f" {Options.metric}."
            )
    return measure


def slices(models: Models, metric: str | None = None, most: int = MOST_SLICES) -> DotChart:
    """Worst first by the first model's value of the metric that is drawn."""
    first = first_of(models)
    if (own := slices_of(first)) is None:
        raise InputError(f"There are no slices to draw. Name a column with {Options.by}.")
    measure = measure_to_draw(models, own, metric)
    shown, groups = worst_slices(own, most, measure), []
    for name, model in models.items():
        parts = slices_of(model)
        assert parts is not None
        found, worse = parts.estimates(measure), parts.worse_in(measure)
        dots = [Dot(found[k].value, found[k].low, found[k].high, worse[k].found is True) for k in shown]
        groups.append(Dots(short(name), dots, model.estimate(measure).value))
    some = f"worst {len(shown)} of {len(own.keys):,}" if len(shown) < len(own.keys) else ""
    legend = ["dashed: all rows"]
    legend += ["◆ worse beyond noise"] if any(dot.stressed for each in groups for dot in each.dots) else []
    title = first.title_of(measure)
    return DotChart(
        joined(f"{title} by {slice_columns(first, short)}", some),
        f"{joined(title, interval_title(first.options))} ({'; '.join(legend)})",
        [short(own.title(k)) for k in shown],
        groups,
    )
