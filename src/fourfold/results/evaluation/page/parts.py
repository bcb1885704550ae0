"""The groups of a page that any result has for its models: curves and slices."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from fourfold.base.errors import InputError
from fourfold.base.text import quote
from fourfold.render.charts.shapes import LineChart
from fourfold.render.page.parts import Curves, Group, PagePart, Sortable
from fourfold.render.sections import Heading, Paragraph
from fourfold.results.evaluation.charts import dots, thresholds
from fourfold.results.evaluation.charts.catalogue import Catalogue
from fourfold.results.evaluation.charts.series import Models, first_of
from fourfold.results.evaluation.charts.time import over_time, slice_chart
from fourfold.results.evaluation.page.panels import panel
from fourfold.results.evaluation.page.stops import has_slider
from fourfold.results.evaluation.sections import where_all_are
from fourfold.results.evaluation.slice_sections import latest_and_flagged, slice_table
from fourfold.results.evaluation.slices import slices_of
from fourfold.results.evaluation.slicing.findings import slice_findings
from fourfold.results.evaluation.slicing.timeline import in_order_of_time, timeline_of

MOST_SLICES, MOST_SLICES_AS_DOTS, MOST_SLICE_METRICS = 400, 15, 6


def line_charts(catalogue: Catalogue) -> list[LineChart]:
    makers: list[Callable[[], LineChart]] = [catalogue.roc, catalogue.pr]
    scores = [model.predictions.scored for model in catalogue.models.values()]
    # Markers in different units have no axis in common.
    if len(scores) == 1 or not any(each and each.not_probabilities for each in scores):
        makers += [lambda: thresholds.threshold(catalogue.models), catalogue.scores]
    makers += [catalogue.calibration, catalogue.gain]
    charts = []
    for make in makers:
        # A chart that this input cannot give refuses, and the page goes without it.
        with suppress(InputError):
            charts.append(make())
    return charts


def curve_group(charts: Sequence[LineChart], models: int = 1) -> list[PagePart]:
    return [Group("Curves", [Curves(charts, models)])] if charts else []


def model_group(catalogue: Catalogue) -> Group:
    """The panel and the curves of a model that is on its own."""
    charts, model = line_charts(catalogue), first_of(catalogue.models)
    return Group("", [panel(model, charts, catalogue.costs), *curve_group(charts)], "model")


def slice_group(models: Models, title: str = "Slices") -> list[PagePart]:
    parts: list[PagePart] = []
    for name, model in models.items():
        if (slices := slices_of(model)) is None:
            return []
        shown, size = dots.worst_slices(slices, most := MOST_SLICES // len(models)), len(slices.keys)
        if by_time := in_order_of_time(slices):
            shown = latest_and_flagged(slices, by_time, most)
        which = "latest or flagged" if by_time else "worst"
        remark = f"The {len(shown)} {which} of {size:,}; {where_all_are()}." if len(shown) < size else ""
        parts += [Heading(f"Slices of {quote(name)}")] if name else []
        parts.append(Sortable(slice_table(slices, shown, MOST_SLICE_METRICS, "slice"), remark=remark))
        parts += slice_findings(slices, shown)
    fixed = [Paragraph("Slices do not follow the slider.")] if has_slider(model) else []
    charts: list[PagePart] = [slice_chart(models, most=MOST_SLICES_AS_DOTS)]
    charts += [over_time(models)] if timeline_of(slices) and not by_time else []
    return [Group(title, [*fixed, Group("", [*charts, Group("", parts, "narrow")], "columns")])]
