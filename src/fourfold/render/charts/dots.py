"""Slices and differences between models, as dots with intervals."""

from fourfold.analysis.contest import Contest
from fourfold.analysis.slices import Slices, slices_of
from fourfold.base.errors import InputError
from fourfold.base.text import listing
from fourfold.render.charts.series import Models, first_of, joined
from fourfold.render.charts.shapes import Dot, DotChart, Dots
from fourfold.render.figures import interval_title, short
from fourfold.render.report_blocks import metric_title

MOST_SLICES = 30


def worst_slices(found: Slices, most: int) -> list[int]:
    """Worst first. One that is worse beyond noise is not crowded out by tiny ones."""
    chosen = set(sorted(found.worst_first, key=lambda k: not found.flagged[k])[:most])
    return [k for k in found.worst_first if k in chosen]


def slices(models: Models, metric: str | None = None, most: int = MOST_SLICES) -> DotChart:
    """In the order of the report's table: worst first by the first model's ranking metric."""
    first = first_of(models)
    if (own := slices_of(first)) is None:
        raise InputError("There are no slices to draw. Name a column with --by (by= in Python).")
    shared = (m for m in own.measures if all(report.applies(m) for report in models.values()))
    measure = next(shared, own.measures[0]) if metric is None else first.measure(metric)
    for report in models.values():
        if not report.applies(measure):
            raise InputError(f"{measure.name} cannot be drawn: {report.estimate(measure).reason}.")
    is_ranking = measure == own.measures[0]
    shown, groups = worst_slices(own, most), []
    for name, report in models.items():
        parts = slices_of(report)
        assert parts is not None
        found, flagged = parts.estimates(measure), parts.flagged if measure == parts.measures[0] else None
        dots = [
            Dot(found[k].value, found[k].low, found[k].high, flagged is not None and flagged[k])
            for k in shown
        ]
        groups.append(Dots(short(name), dots, report.estimate(measure).value))
    ranked_by = "" if is_ranking else f" by {first.title_of(own.measures[0])}"
    some = f"worst {len(shown)} of {len(own.keys):,}{ranked_by}" if len(shown) < len(own.keys) else ""
    legend = ["dashed: all rows"]
    legend += ["◆ worse beyond noise"] if any(dot.stressed for each in groups for dot in each.dots) else []
    title = metric_title(first, measure)
    return DotChart(
        joined(f"{title} by {listing(map(short, first.outcomes.slices))}", some),
        f"{joined(title, interval_title(first))} ({'; '.join(legend)})",
        [short(own.title(k)) for k in shown],
        groups,
    )


def differences(contest: Contest) -> DotChart:
    first, groups = contest.reports[0], []
    for number in contest.challengers:
        dots = [
            Dot(*contest.difference(m, number)[:3], contest.verdict(number, m) != "not distinguishable")
            for m in contest.headline
        ]
        groups.append(Dots(short(contest.names[number]), dots, 0.0))
    second = groups[0].name if len(groups) == 1 else "Each model"
    stressed = " (◆ beyond noise)" if any(dot.stressed for each in groups for dot in each.dots) else ""
    return DotChart(
        f"{second} minus {short(contest.names[0])}",
        joined("Difference", interval_title(first)) + stressed,
        [
            metric_title(first, m) + " (lower is better)" * (m.metric.better == "lower")
            for m in contest.headline
        ],
        groups,
    )
