"""The confusion table as a grid of shaded cells, and as bars."""

from collections.abc import Sequence

import numpy as np

from fourfold.base.arrays import Ints, divide
from fourfold.base.errors import InputError
from fourfold.options import Normalize, Options
from fourfold.render.charts.shapes import BarChart, Grid
from fourfold.render.numbers import short
from fourfold.results.estimates import Estimates
from fourfold.results.evaluation.charts.series import Models, first_of, joined
from fourfold.results.evaluation.matrix import confused_pairs, confusion_matrix, one_against_one
from fourfold.results.evaluation.matrix_sections import SHARE_OF
from fourfold.tally.decisions import Counts, LabelSets

OUTCOMES = {"TN": "True negatives", "FP": "False positives", "FN": "False negatives", "TP": "True positives"}
MOST_CLASSES_IN_A_GRID = 100
MOST_CLASSES_IN_BARS = 25
# With more classes than this, the true negatives dwarf every other bar.
MOST_CLASSES_WITH_NEGATIVES = 6


def _most_mistaken(tables: Sequence[Counts], size: int, most: int) -> tuple[Ints, str]:
    """Up to `most` classes in their own order, and a remark if that is not all."""
    mistakes = np.sum([(counts.fp + counts.fn)[:size] for counts in tables], axis=0)
    shown = np.sort(np.argsort(-mistakes, kind="stable")[:most])
    return shown, f"the {most} of {size:,} classes with most mistakes" if size > most else ""


def _unit(model: Estimates) -> str:
    mass = model.predictions.mass
    return "Weight" if mass.weight is not mass.n else "Entities" if model.predictions.spans else "Rows"


def _four(counts: Counts) -> np.ndarray:
    return np.stack([counts.tn, counts.fp, counts.fn, counts.tp], axis=-1)


def grid(
    model: Estimates,
    over: Normalize | None = None,
    most: int = MOST_CLASSES_IN_A_GRID,
    among: Sequence[Estimates] = (),
) -> Grid:
    """Shares are of whole rows and columns, also where only some classes are shown.

    Those are chosen by the mistakes of all the models that this one is `among`.
    """
    decisions, classes = one_against_one(model.by_classes), model.predictions.classes
    counts, size = decisions.table.counts, classes.actual_labels
    tables = [one_against_one(each.by_classes).table.counts for each in among if each.sample.decisions]
    rows, remark = _most_mistaken(tables or [counts], size, most)
    names = [short(classes.labels[k]) for k in rows]
    unit = f"Share of {SHARE_OF[over]}" if over else _unit(model)
    if isinstance(decisions, LabelSets):
        values = confusion_matrix(decisions, over)
        titles = joined("Predictions of each label", remark), "Outcome", "Label", unit
        return Grid(*titles, names, list(OUTCOMES), values[rows].reshape(-1, 4), bool(over))
    # Answers that are no class have a column but no row.
    columns = np.append(rows, np.arange(size, len(classes.labels)))
    place = np.full(len(classes.labels), -1)
    place[columns] = np.arange(len(columns))
    actual, predicted, mass = confused_pairs(decisions)
    inside = (place[actual] >= 0) & (place[predicted] >= 0)
    values = np.zeros((len(rows), len(columns)), mass.dtype)
    values[place[actual[inside]], place[predicted[inside]]] = mass[inside]
    if over:
        wholes = {
            "actual": counts.support[rows, None],
            "predicted": counts.predicted[columns],
            "all": mass.sum(),
        }
        values = divide(values, wholes[over])
    tags = None
    if classes.task == "binary" and classes.positive is not None:
        tags = [
            [
                f"{'T' if a == p else 'F'}{'P' if p == classes.positive else 'N'}" if p < 2 else ""
                for p in columns
            ]
            for a in rows
        ]
    titles = joined("Confusion matrix", remark), "Predicted", "Actual", unit
    return Grid(*titles, names, [short(classes.labels[k]) for k in columns], values, bool(over), tags)


def bars(models: Models) -> BarChart:
    first = first_of(models)
    classes = first.predictions.classes
    if classes.task == "spans" and len(models) > 1:
        raise InputError("Bars of entities show one model. Draw the differences, or give only that model.")
    if classes.positive is not None and classes.task != "spans":
        groups = {
            short(name): _four(model.by_classes.table.counts[classes.positive])
            for name, model in models.items()
        }
        title = f"Predictions, with {short(classes.names[classes.positive])} as the positive class"
        return BarChart(title, _unit(first), list(OUTCOMES.values()), groups, upright=True)
    if len(models) > 1:
        raise InputError(f"Bars of several models are about one class. Name it with {Options.positive}.")
    counts, size = first.by_classes.table.counts, len(classes.names)
    shown, remark = _most_mistaken([counts], size, MOST_CLASSES_IN_BARS)
    groups = dict(reversed(list(zip(OUTCOMES.values(), _four(counts[shown]).T, strict=True))))
    if size > MOST_CLASSES_WITH_NEGATIVES or classes.task == "spans":
        del groups[OUTCOMES["TN"]]
    names = [short(classes.names[k]) for k in shown]
    return BarChart(joined("Predictions by class", remark), _unit(first), names, groups, upright=False)
