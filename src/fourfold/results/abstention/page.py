"""A model's part of a page, with the coverage where it abstains."""

from fourfold.render.numbers import figure, span_or_reason
from fourfold.render.page.parts import Group, PagePart, Panel, Tile
from fourfold.results.abstention.answered import Answered
from fourfold.results.abstention.report import coverage_sections
from fourfold.results.estimates import Estimates
from fourfold.results.evaluation.charts.catalogue import Catalogue
from fourfold.results.evaluation.charts.series import first_of
from fourfold.results.evaluation.page.parts import model_group

MOST_GROUPS_ON_A_PAGE = 400


def with_coverage_tile(panel: Panel, model: Estimates) -> Panel:
    if not isinstance(model, Answered):
        return panel
    found = model.coverage()
    tile = Tile("Coverage", figure(found.value), span_or_reason(found), moves=False)
    return panel._replace(figures=panel.figures._replace(tiles=[tile, *panel.figures.tiles]))


def group_with_coverage(catalogue: Catalogue) -> Group:
    group, model = model_group(catalogue), first_of(catalogue.models)
    if not isinstance(model, Answered):
        return group
    panel, *curves = group.parts
    assert isinstance(panel, Panel)
    tables = Group("", coverage_sections(model, MOST_GROUPS_ON_A_PAGE), "narrow")
    passed_on = Group("Passed to a person", [Group("", [catalogue.risk_coverage(), tables], "columns")])
    of_answered: list[PagePart] = [
        each._replace(title=f"{each.title} of the answered rows") if isinstance(each, Group) else each
        for each in curves
    ]
    return group._replace(parts=[with_coverage_tile(panel, model), passed_on, *of_answered])
