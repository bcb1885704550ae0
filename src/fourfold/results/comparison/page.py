"""The parts of a comparison's page."""

from fourfold.render.numbers import short
from fourfold.render.page.parts import Group, PagePart, Sortable
from fourfold.render.sections import Paragraph, Table
from fourfold.results.comparison.differences import Differences
from fourfold.results.comparison.printout import Printout
from fourfold.results.comparison.ranking_sections import against_the_first, ranking_table
from fourfold.results.comparison.sections import (
    class_change_sections,
    difference_table,
    pair_heading,
    row_change_sections,
)
from fourfold.results.comparison.slice_sections import changes_chart, slice_change_sections
from fourfold.results.comparison.trainings import spread_sections
from fourfold.results.evaluation.charts.catalogue import Catalogue
from fourfold.results.evaluation.page.figures import MOST_CLASS_ROWS, MOST_CLASSES_IN_A_MATRIX
from fourfold.results.evaluation.page.panels import panel
from fourfold.results.evaluation.page.parts import (
    MOST_SLICES,
    MOST_SLICES_AS_DOTS,
    curve_group,
    line_charts,
    slice_group,
)
from fourfold.results.evaluation.sections import where_all_are


def comparison_parts(printout: Printout, catalogue: Catalogue) -> list[PagePart]:
    differences, charts, models = printout.differences, line_charts(catalogue), catalogue.models
    tables: list[PagePart] = []
    classes: list[PagePart] = []
    room = max(MOST_CLASS_ROWS // len(differences.challengers), MOST_CLASSES_IN_A_MATRIX)
    for number in differences.challengers:
        heading = pair_heading(differences, number)
        tables += [*heading, _named_in_full(difference_table(differences, number), differences, number)]
        tables += row_change_sections(differences, number)
        if changes := class_change_sections(differences, number, room):
            classes += heading
            classes += [
                Sortable(_named_in_full(each, differences, number)) if isinstance(each, Table) else each
                for each in changes
            ]
            if len(differences.class_changes[number]) > room:
                classes.append(Paragraph(f"The others are left out; {where_all_are()}."))
    if len(differences.challengers) > 1:
        tables.append(Paragraph("Each p is Holm-adjusted for the number of models; the intervals are not."))
    panels = [panel(model, charts, None, name, differences.models) for name, model in models.items()]
    # A chart cannot tell many models apart by colour.
    overview: list[PagePart] = (
        [Group("", against_the_first(differences, printout.ranking), "narrow")]
        if printout.is_crowded
        else [catalogue.differences()]
    )
    return [
        *_leaderboard(printout, catalogue),
        Group("Gate", printout.of_the_gate(differences.challengers), "narrow"),
        Group("Differences", [Group("", [Group("", tables, "narrow"), *overview], "columns")]),
        Group("Training", spread_sections(differences), "narrow"),
        Group("Each model", [Group("", panels, "columns")]),
        Group("Classes", classes),
        *curve_group(charts, len(models)),
        *_slice_changes(printout),
        *slice_group(models),
    ]


def _leaderboard(printout: Printout, catalogue: Catalogue) -> list[PagePart]:
    if not printout.has_leaderboard:
        return []
    table = Group("", [Sortable(ranking_table(printout.differences, printout.ranking))], "narrow")
    return [Group("Leaderboard", [Group("", [table, catalogue.ranking()], "columns")])]


def _slice_changes(printout: Printout) -> list[PagePart]:
    differences, tables = printout.differences, list[PagePart]()
    if not differences.models[0].predictions.slices:
        return []
    for number in differences.challengers:
        tables += pair_heading(differences, number)
        sections = slice_change_sections(differences, number, MOST_SLICES // len(differences.challengers))
        tables += [Sortable(each) if isinstance(each, Table) else each for each in sections]
    chart = [] if printout.is_crowded else [changes_chart(differences, MOST_SLICES_AS_DOTS)]
    return [Group("Change in each slice", [Group("", [Group("", tables, "narrow"), *chart], "columns")])]


def _named_in_full(table: Table, differences: Differences, challenger: int) -> Table:
    names = [short(differences.names[number]) for number in (0, challenger)]
    return (
        table._replace(header=[table.header[0], *names, *table.header[3:]]) if names[0] != names[1] else table
    )
