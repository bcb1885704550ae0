"""A measure's value on a sample, and the reason where it has none."""

import math
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from fourfold.base.arrays import Array, Flags, Floats, divide
from fourfold.base.mentions import spoken
from fourfold.measures.estimators import Estimator, Mean, NoInterval, OfRanks, OfTable, PairShare, RowShare
from fourfold.measures.names import Average, Measure, is_of_one_class
from fourfold.measures.registry import METRICS, Basis, Metric
from fourfold.options import Options
from fourfold.tally.decisions import ClassTable, Counts, LabelSets, SingleLabels
from fourfold.tally.entities import Entities
from fourfold.tally.mass import Mass
from fourfold.tally.sample import Sample
from fourfold.tally.scores import ClassScores, Places, Scores
from fourfold.tally.summary import ScoreSummary
from fourfold.tally.trainings import Trainings

ScoredCells: TypeAlias = Scores | ClassScores | Places | ScoreSummary
NOT_KEPT = "the meter did not keep the scores that it needs"


def why_inapplicable(measure: Measure, sample: Sample) -> str | None:
    """Why this kind of input cannot give the measure at all; None where it can."""
    metric, decisions = measure.metric, sample.decisions
    if sample.are_flags:
        return None if _is_plain_share(measure) else "right-or-wrong flags have no classes or scores"
    if not metric.is_of_decisions:
        if scores_for(measure, sample) is not None:
            return None
        if sample.summary:
            return NOT_KEPT
        if sample.class_scores is None:
            return "needs a score for every class" if sample.scores or sample.confidence else "needs scores"
        if is_of_one_class(metric) and measure.label is None:
            return f"there is no positive class: use macro_{metric.name}"
        return "needs one actual class a row and a score for that class"
    if decisions is None:
        return spoken(f"the scores are not probabilities, so it needs {Options.threshold}")
    if isinstance(decisions, Entities):
        return _why_not_of_entities(measure, sample)
    if metric.basis is Basis.TABLE:
        if isinstance(decisions, LabelSets):
            takes_sets = isinstance(metric.estimator, RowShare) and not metric.needs_order
            return None if takes_sets else "needs one label a row"
        if metric.fewest_classes > (len(decisions.chosen) if measure.label is None else 2):
            return spoken(f"needs a scale of three or more classes, which {Options.labels} can list")
        unordered = metric.needs_order and decisions.positions is None and measure.label is None
        return _why_unordered(decisions) if unordered else None
    if measure.average == "samples" and isinstance(decisions, SingleLabels):
        return "needs label sets"
    if measure.average is None and class_of(measure, sample) is None:
        return spoken(
            f"there is no positive class: name one with {Options.positive}, or use macro_{metric.name}"
        )
    return None


def _why_unordered(decisions: SingleLabels) -> str:
    counts = decisions.table.counts
    if (~decisions.chosen & (counts.support == 0) & (counts.fp > 0)).any():
        return "needs every answer on one scale, but some are missing or name no class"
    return spoken(f"needs every answer on one scale: give the classes' order with {Options.labels}")


def _is_plain_share(measure: Measure) -> bool:
    """Whether it needs to know only which rows were right."""
    metric, kind = measure.metric, measure.metric.estimator
    return (
        isinstance(kind, RowShare)
        and not (kind.of_each_label or metric.needs_order)
        and measure.label is None
    )


def _why_not_of_entities(measure: Measure, sample: Sample) -> str | None:
    metric = measure.metric
    if _is_plain_share(measure):
        return None
    if metric.needs_order:
        return "entities lie on no scale"
    if metric.basis is Basis.TABLE or metric.needs_true_negatives:
        return "entities have no true negatives"
    if measure.average == "samples":
        return "needs label sets"
    if measure.average is None and class_of(measure, sample) is None:
        return f"there is no positive class: use micro_{metric.name}, or name a type in brackets"
    return None


def why_undefined(measure: Measure, sample: Sample, value: float) -> str | None:
    """The reason to give beside a value that is not a finite number."""
    if math.isfinite(value):
        return None
    if math.isinf(value):
        return measure.metric.infinite
    return (
        why_inapplicable(measure, sample)
        or why_not_probabilities(measure, sample)
        or measure.metric.undefined + _in_some_runs(measure, sample)
    )


def _in_some_runs(measure: Measure, sample: Sample) -> str:
    parts = sample.by_training.values() if sample.mass.trainings else ()
    undefined = sum(math.isnan(value_of(measure, part)) for part in parts)
    noun = "runs" if sample.mass.has_runs else "folds"
    return f" in {undefined} of {len(parts)} {noun}" if undefined < len(parts) else ""


def why_not_probabilities(measure: Measure, sample: Sample) -> str | None:
    cells = scores_for(measure, sample) if measure.metric.needs_probabilities else None
    return cells.not_probabilities if isinstance(cells, Scores | ClassScores | ScoreSummary) else None


def estimator_of(measure: Measure, sample: Sample) -> tuple[Measure, Estimator]:
    """The measure under its simplest name, and the kind of estimator that it is on this input."""
    kind, decisions = measure.metric.estimator, sample.decisions
    if isinstance(kind, NoInterval):
        return measure, kind
    if isinstance(decisions, LabelSets):
        in_part = isinstance(kind, RowShare) and kind.of_each_label and measure.label is None
        if in_part or measure.average == "samples":
            has_no_mean = isinstance(kind, OfTable) and kind.can_be_infinite
            return measure, NoInterval("a single row can make it infinite") if has_no_mean else Mean()
    elif measure.average in measure.metric.accuracy_as and decisions and decisions.chosen.all():
        return estimator_of(Measure(METRICS["accuracy"]), sample)
    if measure.average and measure.metric.is_of_decisions:
        of_table = kind if isinstance(kind, OfTable) else OfTable()
        return measure, replace(of_table, weighs_classes_alike=measure.average == "macro")
    return measure, OfRanks() if measure.average and isinstance(kind, PairShare) else kind


def class_of(measure: Measure, sample: Sample) -> int | None:
    return sample.positive if measure.label is None else measure.label


def mass_for(measure: Measure, sample: Sample) -> Mass:
    """The rows that a measure of decisions rests on: all but those where its own label is unknown.

    In tagged sentences, a share of all rows is one of the tokens.
    """
    sets, label = (
        sample.decisions,
        class_of(measure, sample) if measure.metric.basis is Basis.COUNTS else measure.label,
    )
    if isinstance(sets, Entities) and measure.metric.basis is Basis.TABLE:
        return sample.mass.only(sets.of_tokens)
    if isinstance(sets, LabelSets) and label is not None and not measure.average:
        return sample.mass.only(sets.known(label))
    return sample.mass


def scores_for(measure: Measure, sample: Sample) -> ScoredCells | None:
    """The scored cells that a measure reads."""
    metric, many = measure.metric, sample.class_scores
    if metric.confidence == "always":
        return sample.confidence
    if measure.average:
        return many
    if measure.label is not None and measure.label != sample.positive:
        return many.of_class(measure.label) if many else None
    one_label_a_row = many if many and not many.multilabel else None
    if not is_of_one_class(metric):
        return (sample.places if metric.basis is Basis.LOSS else None) or one_label_a_row
    if measure.label is None and (many or not sample.scores):
        if metric.basis is Basis.LOSS:
            is_kept = sample.summary and metric.summary and set(metric.summary) <= set(sample.summary.figures)
            return sample.summary if is_kept else one_label_a_row
        if metric.confidence != "never":
            return sample.scores or sample.confidence
    return sample.scores


def value_of(measure: Measure, sample: Sample, weight: Array | None = None) -> Floats:
    """The value on the cells as counted, or under `weight`, whose leading axes the result keeps."""
    metric = measure.metric
    if why_inapplicable(measure, sample) or why_not_probabilities(measure, sample):
        return np.full(() if weight is None else weight.shape[:-1], np.nan)
    if sample.mass.trainings:
        return _mean_over(sample.mass.trainings, measure, sample, weight)
    if metric.is_of_decisions:
        decisions = sample.decisions
        assert decisions is not None
        if isinstance(decisions, LabelSets) and measure.average == "samples":
            return _mean(row_values(metric, decisions), sample.mass.weight if weight is None else weight)
        table = decisions.table if weight is None else decisions.table_under(weight)
        return table_value(measure, table, sample.positive)
    cells = scores_for(measure, sample)
    assert cells is not None
    if isinstance(cells, ClassScores) and measure.average:
        return _averaged_over_columns(measure, sample, cells, weight)
    return score_value(metric, cells, weight)


def _mean_over(trainings: Trainings, measure: Measure, sample: Sample, weight: Array | None) -> Floats:
    """A fold may lack a class by chance, and is then left out. Any other gap is the model's own fault."""
    values, counted = [], []
    for name, cells in trainings.cells.items():
        part, own = sample.by_training[name], None if weight is None else weight[..., cells]
        values.append(value_of(measure, part, own))
        gaps = np.isnan(values[-1]) & trainings.are_folds
        counted.append(~(gaps & _truth_gives_no_value(measure, part, own) if gaps.any() else gaps))
    size = len(trainings.cells_by_run) if measure.metric.is_count else np.sum(counted, 0)
    return divide(np.where(counted, values, 0).sum(0), size)


def _truth_gives_no_value(measure: Measure, sample: Sample, weight: Array | None) -> Flags:
    """Whether a value is undefined for want of a class, and not for what the model answered."""
    if measure.metric.is_of_decisions and sample.decisions:
        table = sample.decisions.table if weight is None else sample.decisions.table_under(weight)
        return np.isnan(table_value(measure, table.perfect, sample.positive))
    cells = scores_for(measure, sample)
    if not isinstance(cells, Scores):
        return np.array(True)
    weight = cells.mass.weight if weight is None else cells.where_known(weight)
    if cells is sample.confidence:
        # Its two classes are the right and the wrong answers.
        return np.asarray(weight.sum(-1) == 0)
    return _lacks_a_class(cells, weight)


def _lacks_a_class(cells: Scores, weight: Array) -> Flags:
    return np.asarray((weight @ cells.positive == 0) | (weight @ ~cells.positive == 0))


def table_value(measure: Measure, table: ClassTable, positive: int | None) -> Floats:
    """The value of a measure that a confusion table yields."""
    metric = measure.metric
    if metric.basis is Basis.TABLE:
        whole = table if measure.label is None else ClassTable.of_two_classes(table.counts[measure.label])
        return metric.compute(whole)
    counts = table.counts.as_floats()
    if measure.average == "micro":
        return metric.compute(pooled_counts(table))
    if measure.average:
        values = metric.compute(counts)
        return average(np.where(np.isnan(values), 0, values), measure.average, counts.support, table.averaged)
    label = positive if measure.label is None else measure.label
    assert label is not None
    return metric.compute(counts[label])


def pooled_counts(table: ClassTable) -> Counts:
    averaged = table.averaged
    return Counts(*((part * averaged).sum(-1) for part in table.counts.as_floats().parts))


def average(values: Floats, kind: Average, support: Array, included: Flags) -> Floats:
    """The macro or weighted mean of the included classes' values."""
    shares = np.where(included, support if kind == "weighted" else 1, 0)
    return divide((np.where(shares != 0, values, 0) * shares).sum(-1), shares.sum(-1))


def row_values(metric: Metric, sets: LabelSets) -> Floats:
    """For each cell, the metric over the labels of one of its rows."""
    counts = sets.row_counts.as_floats()
    values = metric.compute(counts)
    is_perfect = sets.empty_rows_are_perfect and metric.better == "higher"
    return np.where(np.isnan(values), is_perfect & (counts.support + counts.fp == 0), values)


def cell_losses(metric: Metric, cells: ScoredCells) -> Floats:
    """For each cell, the value whose mean the metric is."""
    exact = cells.exact_losses.get(metric.name) if isinstance(cells, Scores) else None
    return metric.compute(cells) if exact is None else exact


def score_value(metric: Metric, cells: ScoredCells, weight: Array | None = None) -> Floats:
    if weight is not None and isinstance(cells, Scores):
        weight = cells.where_known(weight)
    if metric.basis is Basis.RANKING:
        assert isinstance(cells, Scores)
        return metric.compute(cells.ranking if weight is None else cells.ranking_under(weight))
    weight = cells.mass.weight if weight is None else weight
    if metric.basis is Basis.LOSS:
        return _mean(cell_losses(metric, cells), weight)
    return metric.compute(cells, weight)


def _mean(values: Floats, weight: Array) -> Floats:
    return divide((weight * values).sum(-1), weight.sum(-1))


def _averaged_over_columns(
    measure: Measure, sample: Sample, cells: ClassScores, weight: Array | None
) -> Floats:
    assert measure.average is not None
    if measure.average == "micro":
        spread = None if weight is None else np.repeat(weight, len(cells.classes), axis=-1)
        return score_value(measure.metric, cells.pooled, spread)
    values = np.stack([score_value(measure.metric, column, weight) for column in cells.columns], axis=-1)
    mass = cells.mass.weight if weight is None else weight
    support = np.ones_like(values)
    if measure.average == "weighted":
        held = (each.where_known(mass)[..., np.flatnonzero(each.positive)] for each in cells.columns)
        support = np.stack([each.sum(-1) for each in held], -1)
    if measure.metric.basis is Basis.CUTS:
        # A tie can leave a class with nothing flagged, which counts as 0, as it does for precision.
        lacking = np.stack([_lacks_a_class(each, each.where_known(mass)) for each in cells.columns], -1)
        values = np.where(np.isnan(values) & ~lacking, 0, values)
    # No prediction can make a class's AUC undefined, so leaving such a class out rewards nothing.
    return average(values, measure.average, support, chosen_columns(sample, cells) & ~np.isnan(values))


def chosen_columns(sample: Sample, cells: ClassScores) -> Flags:
    everything = np.ones(len(cells.classes), bool)
    return everything if sample.decisions is None else sample.decisions.chosen[cells.classes]
