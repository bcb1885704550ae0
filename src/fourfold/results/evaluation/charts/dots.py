"""Slices as dots with intervals."""

from fourfold.base.errors import InputError
from fourfold.base.text import listing
from fourfold.measures.names import Measure
from fourfold.options import Options
from fourfold.render.charts.shapes import Dot, DotChart, Dots
from fourfold.render.numbers import interval_title, short
from fourfold.results.evaluation.charts.series import Models, first_of, joined
from fourfold.results.evaluation.slices import Slices, slices_of

MOST_SLICES = 30


def worst_slices(found: Slices, most: int) -> list[int]:
    """Worst first. One that is worse beyond noise is not crowded out by tiny ones."""
    chosen = set(sorted(found.worst_first, key=lambda k: not found.worse[k].found)[:most])
    return [k for k in found.worst_first if k in chosen]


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
    """In the order of the report's table: worst first by the first model's ranking metric."""
    first = first_of(models)
    if (own := slices_of(first)) is None:
        raise InputError(f"There are no slices to draw. Name a column with {Options.by}.")
    measure = measure_to_draw(models, own, metric)
    is_ranking = measure == own.measures[0]
    shown, groups = worst_slices(own, most), []
    for name, model in models.items():
        parts = slices_of(model)
        assert parts is not None
        found, is_tested = parts.estimates(measure), measure == parts.measures[0]
        dots = [
            Dot(found[k].value, found[k].low, found[k].high, is_tested and parts.worse[k].found is True)
            for k in shown
        ]
        groups.append(Dots(short(name), dots, model.estimate(measure).value))
    ranked_by = "" if is_ranking else f" by {first.title_of(own.measures[0])}"
    some = f"worst {len(shown)} of {len(own.keys):,}{ranked_by}" if len(shown) < len(own.keys) else ""
    legend = ["dashed: all rows"]
    legend += ["◆ worse beyond noise"] if any(dot.stressed for each in groups for dot in each.dots) else []
    title = first.title_of(measure)
    return DotChart(
        joined(f"{title} by {listing(map(short, first.predictions.slices))}", some),
        f"{joined(title, interval_title(first.options))} ({'; '.join(legend)})",
        [short(own.title(k)) for k in shown],
        groups,
    )
