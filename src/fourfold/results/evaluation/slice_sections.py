"""A model's slices in print."""

from collections.abc import Sequence

from fourfold.base.text import amount
from fourfold.render.numbers import figure, interval_title, short, span
from fourfold.render.sections import Heading, Section, Table
from fourfold.render.text import fits
from fourfold.results.estimates import Estimates
from fourfold.results.evaluation.sections import short_title, where_all_are
from fourfold.results.evaluation.slices import Slices, slice_columns, slices_of
from fourfold.results.evaluation.slicing.bands import in_order_of_bands
from fourfold.results.evaluation.slicing.findings import slice_findings
from fourfold.results.evaluation.slicing.timeline import in_order_of_time, timeline_of

MOST_SLICES_IN_PRINT, MOST_PERIODS_IN_PRINT = 15, 31
MARKS = {True: " *", False: "", None: " ?"}


def slice_sections(model: Estimates) -> list[Section]:
    if (slices := slices_of(model)) is None:
        return []
    order = slices.worst_first
    shown = [k for place, k in enumerate(order) if place < MOST_SLICES_IN_PRINT or slices.worse[k].found]
    shown = shown[: 3 * MOST_SLICES_IN_PRINT]
    ranked = f"worst {short_title(model, slices.measures[0])} first"
    if by_time := in_order_of_time(slices):
        shown, ranked = latest_and_flagged(slices, by_time, MOST_PERIODS_IN_PRINT), "in order of time"
    elif by_band := in_order_of_bands(slices, shown):
        shown, ranked = by_band, "from low to high"
    some = f"; {len(shown)} of {len(order):,}, and {where_all_are()}" if len(shown) < len(order) else ""
    tables = (slice_table(slices, shown, measures) for measures in range(5, 1, -1))
    return [
        Heading(f"By {slice_columns(model)}, {ranked}{some}"),
        next(filter(fits, tables), None) or slice_table(slices, shown, 1),
        *slice_findings(slices, shown),
    ]


def latest_and_flagged(slices: Slices, order: Sequence[int], most: int) -> list[int]:
    """Periods in their order. Those that are worse beyond noise may take half of the places."""
    chosen = set([k for k in slices.worst_first if slices.worse[k].found][: most // 2])
    strays = set(timeline.strays[1]) if (timeline := timeline_of(slices)) else set()
    others = sorted((k for k in order if k not in chosen), key=lambda k: k not in strays)
    chosen |= set(others[len(chosen) - most :])
    return [k for k in order if k in chosen]


def slice_table(slices: Slices, shown: Sequence[int], measures: int, corner: str = "") -> Table:
    """The first measure has its interval."""
    (main, *rest), counts = map(slices.estimates, slices.measures[:measures]), slices.counts
    rows = [
        [
            short(slices.title(k)) + MARKS[slices.worse[k].found],
            amount(slices.rows[k]),
            *([amount(counts.support[k])] if counts else []),
            figure(main[k].value),
            span(main[k]),
            *(figure(column[k].value) for column in rest),
        ]
        for k in shown
    ]
    titles = [short_title(slices.whole, measure) for measure in slices.measures[:measures]]
    unit = "token" if slices.whole.predictions.spans else slices.whole.predictions.unit
    sizes = [f"{unit}s", "positives"] if counts else [f"{unit}s"]
    header = [corner, *sizes, titles[0], interval_title(slices.whole.options), *titles[1:]]
    return Table(header, rows, "l" + "r" * len(sizes) + "rl" + "r" * len(rest))
