"""Any result as the parts of a page: what the reader must know first, then the detail."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from fourfold.analysis.cautions import notes_of
from fourfold.analysis.choice import Choice
from fourfold.analysis.contest import Contest
from fourfold.analysis.mistakes import mistakes
from fourfold.analysis.report import Report
from fourfold.analysis.slices import slices_of
from fourfold.base.errors import InputError
from fourfold.base.text import plural, quote, shorten
from fourfold.render import choice_blocks, contest_blocks
from fourfold.render.blocks import Block, Heading, Paragraph, Table
from fourfold.render.charts import dots, thresholds
from fourfold.render.charts.catalogue import Catalogue
from fourfold.render.charts.shapes import LineChart
from fourfold.render.figures import short
from fourfold.render.page.figures import MOST_SLICES, slice_table
from fourfold.render.page.methods import methods
from fourfold.render.page.panels import panel
from fourfold.render.page.parts import Curves, Part, Section, Sortable
from fourfold.render.page.stops import has_slider
from fourfold.render.report_blocks import (
    failure_blocks,
    introduction,
    note_blocks,
    slice_blocks,
    success_blocks,
)

MOST_SLICES_AS_DOTS = 15
LONGEST_CELL = 200


def sections(subject: Report | Choice | Contest, more: Sequence[Block], rows: int) -> list[Part]:
    verdicts: list[Part] = [
        Section("", failure_blocks(subject.requirements), "failed"),
        Section("", success_blocks(subject.requirements), "met"),
    ]
    if isinstance(subject, Report):
        own = _of_report(subject)
    else:
        own = _of_choice(subject) if isinstance(subject, Choice) else _of_contest(subject)
    parts = [
        own[0],
        *verdicts,
        *own[1:],
        Section("Details", more, "prose"),
        *(_raw_rows(subject, rows) if rows else []),
        Section("Methods", [Paragraph(methods(subject))], "prose methods"),
    ]
    return [part for part in parts if not isinstance(part, Section) or part.parts]


def _charts(subject: Report | Choice | Contest) -> list[LineChart]:
    catalogue = Catalogue(subject)
    makers: list[Callable[[], LineChart]] = [catalogue.roc, catalogue.pr]
    scores = [report.outcomes.scored for report in catalogue.models.values()]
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


def _curves(charts: Sequence[LineChart], models: int = 1) -> list[Part]:
    return [Section("Curves", [Curves(charts, models)])] if charts else []


def _of_report(report: Report) -> list[Part]:
    charts = _charts(report)
    return [
        Section("", [Paragraph(introduction(report))], "lead"),
        *note_blocks(notes_of(report)),
        Section("", [panel(report, "", charts), *_curves(charts)], "model"),
        *_slices({"": report}, "Slices"),
    ]


def _of_choice(choice: Choice) -> list[Part]:
    chosen, holdout, charts = choice.chosen, choice.holdout, _charts(choice)
    verdict = Paragraph(choice_blocks.choice_verdict(choice), strong=True)
    title = f"On the holdout: {plural(holdout.rows, 'row')}" if holdout else "At the chosen threshold"
    tables = [
        Section("What changes", choice_blocks.change_blocks(choice), "narrow"),
        Section(title, [choice_blocks.side_by_side(choice)]),
    ]
    return [
        Section("", [verdict, Paragraph(introduction(chosen, with_threshold=False))], "lead"),
        *note_blocks(choice.notes),
        Section("", [panel(chosen, "", charts, choice.costs), *_curves(charts)], "model"),
        Section("", [each for each in tables if each.parts], "columns"),
        *_slices({"": holdout or chosen}, "Slices of the holdout" if holdout else "Slices"),
    ]


def _of_contest(contest: Contest) -> list[Part]:
    charts, models = _charts(contest), Catalogue(contest).models
    lead = [Paragraph(contest_blocks.contest_verdict(contest, k), strong=True) for k in contest.challengers]
    lead.append(Paragraph(introduction(contest.reports[0], with_outputs=False)))
    tables: list[Part] = []
    classes: list[Part] = []
    for number in contest.challengers:
        pair = [Heading(f"{quote(contest.names[number])} against {quote(contest.names[0])}")]
        pair = pair if len(contest.challengers) > 1 else []
        tables += [*pair, _named_in_full(contest_blocks.difference_table(contest, number), contest, number)]
        tables += contest_blocks.row_change_blocks(contest, number)
        if changes := contest_blocks.class_change_blocks(contest, number):
            classes += [
                *pair,
                *(
                    Sortable(_named_in_full(each, contest, number)) if isinstance(each, Table) else each
                    for each in changes
                ),
            ]
    if len(contest.challengers) > 1:
        tables.append(Paragraph("Each p is Holm-adjusted for the number of models; the intervals are not."))
    panels = [panel(report, name, charts) for name, report in models.items()]
    return [
        Section("", lead, "lead"),
        *note_blocks(contest.notes),
        Section(
            "Differences",
            [Section("", [Section("", tables, "narrow"), dots.differences(contest)], "columns")],
        ),
        Section("Each model", [Section("", panels, "columns")]),
        Section("Classes", classes),
        *_curves(charts, len(models)),
        *_slices(dict(models), "Slices"),
    ]


def _named_in_full(table: Table, contest: Contest, challenger: int) -> Table:
    names = [short(contest.names[number]) for number in (0, challenger)]
    return (
        table._replace(header=[table.header[0], *names, *table.header[3:]]) if names[0] != names[1] else table
    )


def _slices(models: dict[str, Report], title: str) -> list[Part]:
    parts: list[Part] = []
    for name, report in models.items():
        if (slices := slices_of(report)) is None:
            return []
        parts += [Heading(f"Slices of {quote(name)}")] if name else []
        # Print's verdict and largest gaps follow its own, shorter table.
        parts += [slice_table(slices, MOST_SLICES // len(models)), *slice_blocks(report)[2:]]
    fixed = [Paragraph("Slices do not follow the slider.")] if has_slider(report) else []
    chart = dots.slices(models, most=MOST_SLICES_AS_DOTS)
    return [Section(title, [*fixed, Section("", [chart, Section("", parts, "narrow")], "columns")])]


def _raw_rows(subject: Report | Choice | Contest, rows: int) -> list[Part]:
    if isinstance(subject, Contest):
        frames = {
            f"Rows that {quote(subject.names[k])} broke": mistakes(
                subject.reports[k], rows, subject.reports[0]
            )
            for k in subject.challengers
        }
    else:
        report = subject if isinstance(subject, Report) else subject.holdout or subject.chosen
        frames = {"Mistakes": mistakes(report, rows)}
    parts: list[Part] = []
    for title, frame in frames.items():
        cells = [["" if v is None else shorten(str(v), LONGEST_CELL) for v in row] for row in frame.rows()]
        align = "".join("r" if kind.is_numeric() else "l" for kind in frame.dtypes)
        remark = f"{plural(len(cells), 'row')}, most confident first."
        parts.append(Section(title, [Sortable(Table(frame.columns, cells, align), remark=remark)]))
    return parts
