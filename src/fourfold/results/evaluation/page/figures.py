"""One model's headline figures, matrix and classes, with more rows than print has room for."""

from collections.abc import Sequence

import numpy as np

from fourfold.base.arrays import divide
from fourfold.base.mentions import mention, spoken
from fourfold.base.text import amount
from fourfold.render.numbers import figure, short, span
from fourfold.render.page.parts import Figures, Matrix, Sortable, Tile
from fourfold.render.sections import Heading, Paragraph, Table
from fourfold.results.estimates import Estimates
from fourfold.results.evaluation import selection
from fourfold.results.evaluation.charts.counts import grid
from fourfold.results.evaluation.curves import moves_with_threshold
from fourfold.results.evaluation.sections import (
    class_sections,
    confusion_sections,
    metric_table,
    short_title,
    where_all_are,
)
from fourfold.results.evaluation.selection import in_class_table

# A printed page has room for no more.
MOST_CLASSES_IN_A_MATRIX = 50
MOST_CLASS_ROWS = 500
OF_ENTITIES = "Whole entities by type. (none) means that the other side has no entity with the same ends."


def figures_of(model: Estimates, among: Sequence[Estimates] = (), *, with_classes: bool) -> Figures:
    """The matrices of the models that this one is `among` all show the same classes."""
    if model.sample.decisions is None or model.sample.are_flags:
        return Figures(tiles_of(model), None, None)
    return Figures(tiles_of(model), _matrix(model, among), _classes(model) if with_classes else None)


def tiles_of(model: Estimates) -> list[Tile]:
    measures, rows = selection.headline(model), metric_table(model).rows
    return [
        Tile(title, value, interval, moves_with_threshold(measure))
        for measure, (title, value, interval) in zip(measures, rows, strict=True)
    ]


def _matrix(model: Estimates, among: Sequence[Estimates]) -> Matrix:
    shown, omission = grid(model, model.options.normalize, MOST_CLASSES_IN_A_MATRIX, among), ""
    shares = shown.values if shown.are_shares else divide(shown.values, shown.values.sum(1, keepdims=True))
    if (classes := model.predictions.classes).actual_labels > len(shown.rows):
        # The rows go on beyond the classes that are shown.
        shares = grid(model, model.options.normalize or "actual", MOST_CLASSES_IN_A_MATRIX, among).values
        whole = mention("the .confusion of each of .reports" if among else ".confusion", "--format json")
        # Entities have a last row that is no type.
        kept = len(shown.rows) - (classes.task == "spans" and shown.rows[-1] == classes.labels[-1])
        omission = spoken(
            f"Of {len(classes.names):,} {classes.nouns[1]}, these are the {kept} with most"
            f" mistakes{' in the models together' if among else ''}; {whole} gives all."
        )
    cells = [[shown.text_of(value) for value in row] for row in shown.values.tolist()]
    printed = confusion_sections(model)
    # Where print has no room for the matrix it lists the commonest confusions, which help here too.
    totals, *more = printed[1:] if isinstance(printed[0], Table) else printed
    if model.predictions.spans:
        # The totals of print are about tokens, which this matrix does not count.
        totals, more = Paragraph(OF_ENTITIES), [Heading("What became of the entities"), *printed]
    assert isinstance(totals, Paragraph)
    return Matrix(shown, cells, np.sqrt(np.nan_to_num(shares)).round(2).tolist(), totals.text, more, omission)


def _classes(model: Estimates) -> Sortable:
    *heading, table = class_sections(model)
    assert isinstance(table, Table) and model.sample.decisions is not None
    averages = 4 if model.predictions.classes.task == "multilabel" else 3
    if not heading:
        return Sortable(table._replace(rows=table.rows[:-averages]), table.rows[-averages:])
    counts, names = model.sample.decisions.table.counts, model.predictions.classes.names
    metrics, main = in_class_table(model)
    columns, support = {name: model.by_class(name) for name in metrics}, counts.support
    occurring = np.flatnonzero((support + counts.fp)[: len(names)]).tolist()
    worst = sorted(occurring, key=lambda k: (not support[k], columns[main][k].value, -support[k]))
    rows = [
        [
            short(names[k]),
            amount(support[k]),
            *(figure(column[k].value) for column in columns.values()),
            span(columns[main][k]),
        ]
        for k in worst[:MOST_CLASS_ROWS]
    ]
    title = short_title(model, model.measure(main))
    remark = f"The {len(rows)} worst of {len(worst):,} by {title}; {where_all_are()}." * (
        len(rows) < len(worst)
    )
    return Sortable(table._replace(rows=rows), table.rows[-averages:], remark)
