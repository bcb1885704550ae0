"""A confusion table in print: whole where it fits, else its largest mistakes."""

import numpy as np

from fourfold.base.text import amount, plural
from fourfold.interpret.classes import Classes
from fourfold.options import Normalize
from fourfold.render.numbers import figure, short
from fourfold.render.sections import Heading, Paragraph, Section, Table
from fourfold.render.text import fits
from fourfold.results.evaluation.entities import token_totals
from fourfold.results.evaluation.matrix import confused_pairs, confusion_matrix
from fourfold.tally.decisions import LabelSets, SingleLabels
from fourfold.tally.entities import Entities

MOST_CLASSES_IN_PRINT = 20
TOP_CONFUSIONS = 10
SHARE_OF = {"actual": "its actual row", "predicted": "its predicted column", "all": "all rows"}


def matrix_sections(
    classes: Classes, decisions: SingleLabels | LabelSets, over: Normalize | None
) -> list[Section]:
    correct, incorrect = amount(float(decisions.table.correct)), amount(float(decisions.table.incorrect))
    totals = f"{correct} correct, {incorrect} incorrect."
    if isinstance(decisions, Entities):
        totals = token_totals(decisions)
        decisions = decisions.by_span
    elif isinstance(decisions, LabelSets):
        return [
            Paragraph(f"{correct} with exactly the right labels, {incorrect} with a wrong or missing one.")
        ]
    if classes.task == "flags":
        return [Paragraph(totals)]
    table = _matrix(decisions, classes, over) if len(classes.labels) <= MOST_CLASSES_IN_PRINT else None
    if table is None:
        return [Paragraph(totals), *_top_confusions(classes, decisions, over)]
    return [table, Paragraph(f"Each cell is a share of {SHARE_OF[over]}. {totals}" if over else totals)]


def _matrix(decisions: SingleLabels, classes: Classes, over: Normalize | None) -> Table | None:
    labels = list(map(short, classes.labels))
    values = confusion_matrix(decisions, over)
    cells = [[figure(value) if over else amount(value) for value in row] for row in values.tolist()]
    if classes.task == "binary" and classes.positive is not None:
        for actual, predicted in np.ndindex(2, 2):
            cells[actual][predicted] += (
                f" {'T' if actual == predicted else 'F'}{'P' if predicted == classes.positive else 'N'}"
            )
    numbers = [f"({place})" for place in range(1, len(labels) + 1)]
    corner = "actual \\ predicted"
    layouts = (
        (["", *(f"predicted {label}" for label in labels)], [f"actual {label}" for label in labels]),
        ([corner, *labels], labels),
        ([corner, *numbers], [f"{number} {label}" for number, label in zip(numbers, labels, strict=True)]),
    )
    for header, names in layouts:
        # Answers that are no class have a column but no row.
        rows = [[name, *row] for name, row in zip(names, cells, strict=True)]
        rows = rows if header[1:] == numbers else rows[: classes.actual_labels]
        if fits(table := Table(header, rows, "l" + "r" * len(labels))):
            return table
    return None


def _top_confusions(classes: Classes, decisions: SingleLabels, over: Normalize | None) -> list[Section]:
    actual, predicted, mass = confused_pairs(decisions)
    (wrong,) = np.nonzero(actual != predicted)
    if not len(wrong):
        return []
    counts = decisions.table.counts
    wholes = {"actual": counts.support[actual], "predicted": counts.predicted[predicted], "all": mass.sum()}
    shares = mass / wholes[over or "actual"]
    rows = [
        [
            short(classes.labels[actual[k]]),
            short(classes.labels[predicted[k]]),
            amount(mass[k]),
            figure(shares[k]),
        ]
        for k in wrong[:TOP_CONFUSIONS]
    ]
    title = (
        "Confusions"
        if len(wrong) <= TOP_CONFUSIONS
        else f"The {TOP_CONFUSIONS} commonest of {plural(len(wrong), 'confusion')}"
    )
    return [
        Heading(title),
        Table(["actual", "predicted", "count", f"share of {over or 'actual'}"], rows, "llrr"),
    ]
