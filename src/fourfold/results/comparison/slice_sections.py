"""The paired differences within slices, in print and as a chart."""

from fourfold.base.errors import InputError
from fourfold.options import Options
from fourfold.render.charts.shapes import Dot, DotChart, Dots
from fourfold.render.numbers import figure, interval_title, p_value, short, span
from fourfold.render.sections import Heading, Paragraph, Section, Table
from fourfold.render.text import fits
from fourfold.results.comparison.differences import Differences
from fourfold.results.comparison.sections import model_titles
from fourfold.results.comparison.slices import SliceChange, slice_changes
from fourfold.results.evaluation.charts.series import joined
from fourfold.results.evaluation.sections import short_title, where_all_are
from fourfold.results.evaluation.slices import slice_columns, slice_title, slices_of
from fourfold.results.evaluation.slicing.bands import in_order_of_bands
from fourfold.results.evaluation.slicing.timeline import in_order_of_time
from fourfold.results.finding import untested_among

MOST_IN_PRINT, MOST_AS_DOTS = 15, 30


def _shown(differences: Differences, changes: list[SliceChange], most: int) -> list[SliceChange]:
    """A change that is beyond noise is not crowded out by those of tiny slices."""
    first = sorted(range(len(changes)), key=lambda k: not changes[k].finding.found)[:most]
    shown, slices = [changes[k] for k in sorted(first)], slices_of(differences.models[0])
    if slices and (order := in_order_of_time(slices) or in_order_of_bands(slices, range(len(slices.keys)))):
        places = {slices.title(number): place for place, number in enumerate(order)}
        shown.sort(key=lambda each: places[slice_title(each.by)])
    return shown


def slice_change_sections(
    differences: Differences, challenger: int, most: int = MOST_IN_PRINT
) -> list[Section]:
    if not (changes := slice_changes(differences, challenger)):
        return []
    first, shown = differences.models[0], _shown(differences, changes, most)
    header = ["", *model_titles(differences, challenger), "change", interval_title(first.options), "p", ""]
    rows = [
        [
            short(slice_title(each.by)),
            figure(each.before),
            figure(each.after),
            figure(each.change.value, "+"),
            span(each.change, "+"),
            p_value(each.p_adjusted),
            "" if each.verdict == "not distinguishable" else each.verdict,
        ]
        for each in shown
    ]
    if not fits(table := Table(header, rows, "lrrrlrl")):
        header, *rows = ([line[0], *line[3:]] for line in (header, *rows))
        table = Table(header, rows, "lrlrl")
    some = f"; {len(shown)} of {len(changes):,}, and {where_all_are()}" if len(shown) < len(changes) else ""
    untested = untested_among((each.finding for each in changes), "slice", "slices")
    title = f"{short_title(first, differences.main)} by {slice_columns(first)}"
    return [
        Heading(f"Change in {title}{some}"),
        table,
        Paragraph(
            "Each p is adjusted so that false discoveries stay rare; the intervals are not."
            + (untested and f" {untested}.")
        ),
    ]


def changes_chart(differences: Differences, most: int = MOST_AS_DOTS) -> DotChart:
    """In the order of the second model's table."""
    first = differences.models[0]
    if not (changes := slice_changes(differences, 1)):
        raise InputError(f"There are no slices to draw. Name a column with {Options.by}.")
    shown, groups = [tuple(each.by.values()) for each in _shown(differences, changes, most)], []
    for number in differences.challengers:
        own = {tuple(each.by.values()): each for each in slice_changes(differences, number)}
        dots = [Dot(*own[by].change[:3], own[by].finding.found is True) for by in shown]
        groups.append(Dots(short(differences.names[number]), dots, 0.0))
    title, names = short_title(first, differences.main), list(first.predictions.slices)
    some = f"{len(shown)} of {len(changes):,}" if len(shown) < len(changes) else ""
    marks = " (◆ beyond noise)" * any(dot.stressed for each in groups for dot in each.dots)
    return DotChart(
        joined(f"Change in {title} by {slice_columns(first, short)}", some),
        joined(f"Change from {short(differences.names[0])}", interval_title(first.options)) + marks,
        [short(slice_title(dict(zip(names, by, strict=True)))) for by in shown],
        groups,
    )
