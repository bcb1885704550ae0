"""One model's headline figures, matrix, classes and slices, with more rows than print has room for."""

import numpy as np

from fourfold.analysis import selection
from fourfold.analysis.report import Report
from fourfold.analysis.slices import Slices
from fourfold.analysis.threshold_search import moves_with_threshold
from fourfold.base.arrays import divide
from fourfold.base.text import amount
from fourfold.render.blocks import Paragraph, Table
from fourfold.render.charts.counts import cell_text, grid
from fourfold.render.charts.dots import worst_slices
from fourfold.render.figures import figure, interval_title, short, span
from fourfold.render.page.parts import Figures, Matrix, Sortable, Tile
from fourfold.render.report_blocks import SHORT_TITLES, class_blocks, confusion_blocks, metric_table

MOST_CLASSES_IN_A_MATRIX = 30
MOST_CLASSES = 500
MOST_SLICES = 400
MOST_SLICE_METRICS = 6
REST = "--format csv gives all."


def figures_of(report: Report, *, with_classes: bool) -> Figures:
    if report.sample.decisions is None:
        return Figures(tiles_of(report), None, None)
    return Figures(tiles_of(report), _matrix(report), _classes(report) if with_classes else None)


def tiles_of(report: Report) -> list[Tile]:
    measures, rows = selection.headline(report), metric_table(report).rows
    return [
        Tile(title, value, interval, moves_with_threshold(measure))
        for measure, (title, value, interval) in zip(measures, rows, strict=True)
    ]


def _matrix(report: Report) -> Matrix:
    shown = grid(report, report.study.wishes.normalize, MOST_CLASSES_IN_A_MATRIX)
    shares = shown.values if shown.are_shares else divide(shown.values, shown.values.sum(1, keepdims=True))
    cells = [[cell_text(shown, value) for value in row] for row in shown.values.tolist()]
    printed = confusion_blocks(report)
    # Where print has no room for the matrix it lists the commonest confusions, which help here too.
    totals, *more = printed[1:] if isinstance(printed[0], Table) else printed
    assert isinstance(totals, Paragraph)
    return Matrix(shown, cells, np.sqrt(np.nan_to_num(shares)).round(2).tolist(), totals.text, more)


def _classes(report: Report) -> Sortable:
    *heading, table = class_blocks(report)
    assert isinstance(table, Table) and report.sample.decisions is not None
    averages = 4 if report.outcomes.classes.task == "multilabel" else 3
    if not heading:
        return Sortable(table._replace(rows=table.rows[:-averages]), table.rows[-averages:])
    counts, names = report.sample.decisions.table.counts, report.outcomes.classes.names
    metrics = ["precision", "recall", "f1", *(["roc_auc"] if report.sample.class_scores else [])]
    columns, support = {name: report.by_class(name) for name in metrics}, counts.support
    occurring = np.flatnonzero((support + counts.fp)[: len(names)]).tolist()
    worst = sorted(occurring, key=lambda k: (not support[k], columns["f1"][k].value, -support[k]))
    rows = [
        [
            short(names[k]),
            amount(support[k]),
            *(figure(column[k].value) for column in columns.values()),
            span(columns["f1"][k]),
        ]
        for k in worst[:MOST_CLASSES]
    ]
    remark = f"The {len(rows)} worst of {len(worst):,} by F1; {REST}" if len(rows) < len(worst) else ""
    return Sortable(table._replace(rows=rows), table.rows[-averages:], remark)


def slice_table(slices: Slices, most: int = MOST_SLICES) -> Sortable:
    report, counts = slices.report, slices.counts
    main, *rest = measures = slices.measures[:MOST_SLICE_METRICS]
    rows = [
        [
            short(slices.title(k)) + " *" * bool(slices.flagged[k]),
            amount(slices.rows[k]),
            *([amount(counts.support[k])] if counts else []),
            figure(slices.estimates(main)[k].value),
            span(slices.estimates(main)[k]),
            *(figure(slices.estimates(measure)[k].value) for measure in rest),
        ]
        for k in worst_slices(slices, most)
    ]
    titles = [SHORT_TITLES.get(name, name) for name in map(report.name_of, measures)]
    sizes = ["rows", "positives"] if counts else ["rows"]
    header = ["slice", *sizes, titles[0], interval_title(report), *titles[1:]]
    remark = f"The {len(rows)} worst of {len(slices.keys):,}; {REST}" if len(rows) < len(slices.keys) else ""
    return Sortable(Table(header, rows, "l" + "r" * len(sizes) + "rl" + "r" * len(rest)), remark=remark)
