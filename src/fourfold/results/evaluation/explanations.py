"""Each metric's meaning, and its formula with the user's own counts filled in."""

import math
import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from fourfold.base.text import amount, quote
from fourfold.measures.estimators import PairShare
from fourfold.measures.names import Measure
from fourfold.measures.ranking import roc_auc
from fourfold.measures.registry import Basis
from fourfold.measures.values import class_of, pooled_counts, scores_for
from fourfold.render.numbers import figure
from fourfold.render.sections import Paragraph, Section, Working
from fourfold.results.estimates import Estimates
from fourfold.results.evaluation.found_threshold import threshold_lines
from fourfold.results.evaluation.trainings import noun, values_of
from fourfold.tally.decisions import ClassTable, Counts
from fourfold.tally.scores import Scores

MOST_TERMS = 8
AVERAGING = {
    "macro": "Each class is taken as the positive one in turn, and all count equally.",
    "weighted": "Each class is taken as the positive one in turn, and counts by its actual rows.",
    "micro": "The counts of all classes are added up first.",
    "samples": "It is taken over the labels of each row, and averaged over the rows.",
}
OF_ENTITIES = (
    "For accuracy a row is a token, and for all else an entity. A TP has the right tokens and the right type."
    " Any other predicted entity is an FP, and any other actual one an FN."
)


def explained(model: Estimates, measures: Iterable[Measure]) -> list[Section]:
    sections: list[Section] = []
    if model.predictions.spans:
        sections.append(Paragraph(OF_ENTITIES))
    elif model.sample.decisions is not None and (positive := model.sample.positive) is not None:
        sections += _four_counts(
            model.predictions.classes.names[positive], model.sample.decisions.table.counts[positive]
        )
    for measure in measures:
        averaging = f" {AVERAGING[measure.average]}" if measure.average else ""
        sections += [
            Paragraph(f"{model.title_of(measure)}: {measure.metric.meaning}{averaging}"),
            Working(_working(model, measure)),
        ]
    return sections


def _four_counts(label: str, c: Counts) -> list[Section]:
    lines = [
        f"TP = {amount(float(c.tp))} true positives: actually positive, predicted positive",
        f"FP = {amount(float(c.fp))} false positives: actually negative, predicted positive",
        f"FN = {amount(float(c.fn))} false negatives: actually positive, predicted negative",
        f"TN = {amount(float(c.tn))} true negatives: actually negative, predicted negative",
    ]
    return [
        Paragraph(f"With {quote(label)} as the positive class, every row is one of four kinds:"),
        Working(lines),
    ]


def _working(model: Estimates, measure: Measure) -> list[str]:
    estimate = model.estimate(measure)
    result = f"undefined: {estimate.reason}" if math.isnan(estimate.value) else figure(estimate.value)
    if not model.applies(measure):
        return [result]
    formula, filled = _formula(model, measure)
    if model.predictions.mass.trainings:
        values = [value for value in values_of(model, measure).values() if not math.isnan(value)]
        title = "per run" if measure.metric.is_count else "mean"
        size = len(model.sample.by_run) if measure.metric.is_count else len(values)
        terms = f" = ({' + '.join(map(figure, values))}) / {size}" * (0 < len(values) <= MOST_TERMS)
        return [
            f"in each {noun(model)}: {formula}",
            f"{title}{terms * (not math.isnan(estimate.value))} = {result}",
        ]
    steps = [formula, *filter(None, [filled]), result]
    lines = (
        [" = ".join(steps)]
        if len(" = ".join(steps)) <= 78
        else [steps[0], *(f"  = {step}" for step in steps[1:])]
    )
    return (
        lines + threshold_lines(model, measure) + (_two_means(model, measure) if measure.name == "f1" else [])
    )


def _formula(model: Estimates, measure: Measure) -> tuple[str, str | None]:
    """The formula, and the same with the user's figures in it."""
    metric, sample = measure.metric, model.sample
    if measure.average in ("macro", "weighted"):
        return (
            f"{'mean' if measure.average == 'macro' else 'weighted mean'} of the classes' {metric.name}",
            _terms(model, measure),
        )
    if metric.basis not in (Basis.COUNTS, Basis.TABLE):
        scores = scores_for(measure, sample)
        if not isinstance(metric.estimator, PairShare) or not isinstance(scores, Scores):
            return metric.formula, None
        if metric.name == "gini":
            return (
                metric.formula,
                f"2 × {figure(float(roc_auc(scores.ranking)))} - 1",
            )
        positives, negatives = float(scores.ranking.positives), float(scores.ranking.negatives)
        pairs = round(np.nan_to_num(model.estimate(measure).value) * positives * negatives, 3)
        return metric.formula, f"{amount(pairs)} / ({amount(positives)} × {amount(negatives)})"
    assert sample.decisions is not None
    table, label = sample.decisions.table, class_of(measure, sample)
    if measure.average:
        return metric.formula, (
            _filled(metric.formula, pooled_counts(table)) if measure.average == "micro" else None
        )
    if (
        metric.basis is Basis.COUNTS
        or measure.label is not None
        or model.predictions.classes.task == "binary"
    ):
        return metric.formula, _filled(metric.formula, table.counts[1 if label is None else label])
    return _of_many_classes(model, measure, table)


def _filled(formula: str, counts: Counts) -> str | None:
    values = dict(zip(("TP", "FP", "FN", "TN"), counts.parts, strict=True))
    filled = re.sub(r"\b[TF][PN]\b", lambda name: amount(float(values[name[0]])), formula)
    return None if filled == formula else filled


def _terms(model: Estimates, measure: Measure) -> str | None:
    decisions = model.sample.decisions
    if decisions is None or measure.metric.basis is not Basis.COUNTS:
        return None
    (labels,) = np.nonzero(decisions.table.averaged)
    shown = [
        np.nan_to_num(model.estimate(replace(measure, average=None, label=int(k))).value)
        for k in labels[:MOST_TERMS]
    ]
    terms, whole = list(map(figure, shown)), str(len(labels))
    if measure.average == "weighted":
        support = decisions.table.counts.support[labels]
        terms, whole = (
            [f"{amount(n)} × {term}" for n, term in zip(support, terms, strict=False)],
            amount(support.sum()),
        )
    return f"({' + '.join(terms)}{' + ...' * (len(labels) > MOST_TERMS)}) / {whole}"


def _of_many_classes(model: Estimates, measure: Measure, table: ClassTable) -> tuple[str, str | None]:
    metric, c = measure.metric, table.counts.as_floats()
    if metric.ratio is not None:
        part, whole = (amount(float(count)) for count in metric.ratio(table))
        answers = f"{'right' if metric.better == 'higher' else 'wrong'} answers / all answers"
        return metric.formula if metric.needs_order else answers, f"{part} / {whole}"
    if metric.name == "mean_absolute_error" and table.scale:
        return metric.formula, f"{amount(float(table.scale.distance))} / {amount(c.support.sum())}"
    if metric.name == "balanced_accuracy":
        labels = np.flatnonzero((c.support > 0) & table.chosen)
        terms = [f"{amount(c.tp[k])}/{amount(c.support[k])}" for k in labels[:MOST_TERMS]]
        return (
            "mean of the classes' recall",
            f"({' + '.join(terms)}{' + ...' * (len(labels) > MOST_TERMS)}) / {len(labels)}",
        )
    actual, predicted = c.support / c.support.sum(), c.predicted / c.support.sum()
    right, chance = (
        figure(model.estimate(model.measure("accuracy")).value),
        figure((actual * predicted).sum()),
    )
    if metric.name == "kappa":
        return (
            "(accuracy - accuracy by chance) / (1 - accuracy by chance)",
            f"({right} - {chance}) / (1 - {chance})",
        )
    if metric.name == "mcc":
        spreads = " × ".join(f"(1 - {figure((shares**2).sum())})" for shares in (actual, predicted))
        formula = "(accuracy - accuracy by chance) / √((1 - Σ actual share²) × (1 - Σ predicted share²))"
        return formula, f"({right} - {chance}) / √({spreads})"
    return metric.formula, None


def _two_means(model: Estimates, measure: Measure) -> list[str]:
    precision, recall = (
        model.estimate(replace(model.measure(name), label=measure.label)).value
        for name in ("precision", "recall")
    )
    if not precision + recall > 0:
        return []
    p, r = figure(precision), figure(recall)
    return [
        f"harmonic mean:   2 × {p} × {r} / ({p} + {r}) = {figure(model.estimate(measure).value)}",
        f"arithmetic mean: ({p} + {r}) / 2 = {figure((precision + recall) / 2)}",
    ]
