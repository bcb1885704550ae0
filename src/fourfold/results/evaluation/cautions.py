"""Notes on figures that mislead."""

from collections.abc import Iterator

import numpy as np

from fourfold.base.arrays import Flags
from fourfold.base.notes import Note
from fourfold.base.text import plural, printable, quote, quotes
from fourfold.options import Options
from fourfold.results.estimates import Estimates
from fourfold.results.evaluation import selection
from fourfold.results.evaluation.slices import slices_of
from fourfold.results.evaluation.slicing.bands import one_band_notes
from fourfold.results.evaluation.slicing.late_labels import late_label_notes
from fourfold.results.evaluation.slicing.timeline import stray_notes
from fourfold.results.evaluation.trainings import noun, values_of
from fourfold.tally.decisions import ClassTable

FEW_POSITIVES = 20
FEW_ROWS_IN_A_CLASS = 10
NEARLY_EVERYTHING = 0.8
WELL_UNDER_HALF = 0.4


def cautions(model: Estimates) -> Iterator[Note]:
    decisions = model.sample.decisions
    yield from _of_folds(model)
    yield from stray_notes(slices_of(model))
    yield from one_band_notes(slices_of(model))
    if model.sample.are_flags:
        return
    if decisions is None:
        yield Note(
            "no-threshold",
            "The scores are not all between 0 and 1, so only metrics that need no threshold are given. "
            f"Set one with {Options.threshold}, or add {Options.logits} if they are log-odds.",
        )
    elif model.predictions.is_covered:
        yield from _of_accuracy(model, decisions.table)
        yield from _of_classes(model, decisions.table)
    yield from _of_scores(model)
    yield from _of_sizes(model)
    yield from late_label_notes(model)


def _of_folds(model: Estimates) -> Iterator[Note]:
    mass = model.predictions.mass
    for measure in selection.headline(model) if mass.trainings and not mass.has_runs else ():
        undefined = np.isnan(list(values_of(model, measure).values()))
        if undefined.any() and not np.isnan(model.estimate(measure).value):
            message = (
                f"{model.title_of(measure)} is undefined in {undefined.sum():,} of {len(undefined):,} folds"
                f" ({measure.metric.undefined}), and is the mean of the others."
            )
            yield Note("undefined-in-folds", message)


def _value(model: Estimates, name: str) -> float:
    return model.estimate(model.measure(name)).value


def _names(model: Estimates, flags: Flags) -> list[str]:
    return [model.predictions.classes.labels[place] for place in np.flatnonzero(flags)]


def _of_accuracy(model: Estimates, table: ClassTable) -> Iterator[Note]:
    classes, support = model.predictions.classes, table.counts.support
    if classes.task == "spans":
        if not support.any():
            yield Note("no-entities", "The truth has no entity, so nothing shows whether one would be found.")
        return
    if classes.task != "multilabel":
        majority, accuracy = float(support.max() / support.sum()), _value(model, "accuracy")
        if accuracy <= majority + 1e-12:
            answer = printable(classes.labels[int(support.argmax())])
            end = " too." if accuracy > majority - 1e-12 else ", which is better."
            yield Note(
                "accuracy-misleads",
                f"Accuracy misleads here: always answering {answer} scores {majority:.3f}{end}",
            )
    if classes.positive is not None and all(
        _value(model, name) >= NEARLY_EVERYTHING for name in ("recall", "fpr")
    ):
        flagged, precision = _value(model, "predicted_rate"), _value(model, "precision")
        message = (
            f"Recall misleads here: {flagged:.0%} of rows are predicted positive, and precision is"
            f" {precision:.3f}."
        )
        yield Note("recall-misleads", message)


def _of_classes(model: Estimates, table: ClassTable) -> Iterator[Note]:
    classes, counts = model.predictions.classes, table.counts
    if classes.task == "binary" and classes.positive is None:
        message = (
            f"Neither {' nor '.join(map(quote, classes.names))} is known to be the positive class, so each"
            " gets its own figures."
        )
        yield Note("no-positive-class", f"{message} Name one with {Options.positive}.")
    if never := _names(model, (counts.support > 0) & (counts.predicted == 0)):
        yield Note(
            "never-predicted",
            f"Never predicted: {'class' if len(never) == 1 else 'classes'} {quotes(never)}.",
        )
    yield from _of_averages(model, table)


def _of_averages(model: Estimates, whole: ClassTable) -> Iterator[Note]:
    """Each run or fold has averages of its own, over the classes that occur in it."""
    parts = model.sample.by_training.values() if model.sample.mass.trainings else [model.sample]
    tables = [part.decisions.table for part in parts if part.decisions]
    absent = np.array([whole.averaged & ~table.averaged for table in tables])
    if undefined := _names(model, np.any([_counts_as_zero(table) for table in tables], axis=0)):
        where = f", in the {noun(model)}s where the class occurs" * bool(absent.any())
        message = f"In averages, undefined values of {quotes(undefined, 4)} count as 0{where}."
        yield Note("undefined-as-zero", message)
    if absent.any():
        yield Note(
            "class-left-out",
            f"The averages of {absent.any(1).sum():,} of {plural(len(tables), noun(model))} leave out a class"
            f" that is neither actual nor predicted there: {quotes(_names(model, absent.sum(0) > 0), 4)}. An"
            f" average is the mean of the {noun(model)}s' averages, and not of the classes' figures.",
        )


def _counts_as_zero(table: ClassTable) -> Flags:
    c = table.counts
    sides = (c.support, c.predicted, c.tn + c.fp, c.tn + c.fn)
    return np.asarray(table.averaged & np.any([side == 0 for side in sides], axis=0))


def _of_scores(model: Estimates) -> Iterator[Note]:
    sample, scored = model.sample, model.predictions.scored
    name = "roc_auc" if sample.scores else "macro_roc_auc"
    if (sample.scores or sample.class_scores) and (area := _value(model, name)) < WELL_UNDER_HALF:
        mend = (
            f"Check {Options.positive}, or add {Options.lower_is_positive}."
            if sample.scores
            else "Check the order of the columns."
        )
        yield Note(
            "auc-below-half",
            f"An AUC of {area:.3f} is worse than guessing: the score may run the other way. {mend}",
        )
    if scored and sample.class_scores and scored.not_probabilities and sample.decisions and scored.sign > 0:
        message = (
            f"There are no probability metrics, since {scored.not_probabilities}. For logits, add"
            f" {Options.logits}."
        )
        yield Note("not-probabilities", message)
    if many := sample.class_scores:
        one_sided = [
            model.predictions.classes.names[k]
            for k, c in zip(many.classes, many.columns, strict=True)
            if c.positive.all() or not c.positive.any()
        ]
        if one_sided:
            message = (
                f"Averages of AUC leave out {quotes(one_sided)}, for want of both positive and negative rows."
            )
            yield Note("class-without-auc", message)


def _of_sizes(model: Estimates) -> Iterator[Note]:
    classes, mass = model.predictions.classes, model.predictions.mass
    rows = model.predictions.by_actual_class(mass.weight if mass.square is None else mass.n)
    # More runs bring no more rows.
    rows = rows / len(mass.trainings.cells_by_run) if mass.trainings else rows
    if classes.positive is not None:
        if (positives := int(rows[classes.positive])) < FEW_POSITIVES:
            effect = (
                "so figures about them could well be quite different on new data"
                if positives
                else "so nothing shows whether they would be found"
            )
            count = f"Only {plural(positives, 'actual positive')}" if positives else "No actual positives"
            yield Note("few-positives", f"{count}, {effect}.")
    elif small := _names(model, (rows > 0) & (rows < FEW_ROWS_IN_A_CLASS) & classes.chosen):
        yield Note(
            "small-classes",
            f"Under {FEW_ROWS_IN_A_CLASS} actual rows each, so very uncertain: {quotes(small, 5)}.",
        )
