"""Which threshold an operating point was read at, in words."""

import math
from dataclasses import replace

import numpy as np

from fourfold.base.text import amount
from fourfold.measures.estimators import AtThreshold
from fourfold.measures.names import Measure
from fourfold.measures.values import chosen_columns, scores_for
from fourfold.render.numbers import exact, figure
from fourfold.results.estimates import Estimates
from fourfold.tally.cuts import Cuts
from fourfold.tally.scores import ClassScores, Scores

MOST_CLASSES = 8


def threshold_lines(model: Estimates, measure: Measure) -> list[str]:
    """Lines for the working of a measure; none for any other kind of metric."""
    kind, cells = measure.metric.estimator, scores_for(measure, model.sample)
    if not isinstance(kind, AtThreshold) or math.isnan(model.estimate(measure).value):
        return []
    if model.sample.mass.trainings:
        return ["each finds a threshold of its own"]
    if isinstance(cells, ClassScores) and measure.average != "micro":
        return _of_each_class(model, measure, kind, cells)
    scores = cells.pooled if isinstance(cells, ClassScores) else cells
    assert isinstance(scores, Scores)
    cuts, place = _found(kind, scores)
    counts = zip(("TP", "FP", "FN", "TN"), cuts.counts[place].parts, strict=True)
    return [
        f"found at: {_cut(model, scores, float(cuts.ranks[place]))}",
        f"there:    {', '.join(f'{name} = {amount(float(count))}' for name, count in counts)}",
    ]


def _found(kind: AtThreshold, scores: Scores) -> tuple[Cuts, int]:
    cuts = Cuts.of(scores)
    return cuts, int(kind.choose(*kind.curves(cuts.counts)))


def _of_each_class(model: Estimates, measure: Measure, kind: AtThreshold, cells: ClassScores) -> list[str]:
    lines, (columns,) = [], np.nonzero(chosen_columns(model.sample, cells) & cells.truth.any(0))
    for column in columns[:MOST_CLASSES]:
        label, scores = int(cells.classes[column]), cells.columns[column]
        value = model.estimate(replace(measure, average=None, label=label)).value
        cuts, place = _found(kind, scores)
        where = _cut(model, scores, float(cuts.ranks[place]))
        lines.append(f"{model.predictions.classes.names[label]}: {figure(value)} at {where}")
    return lines + ["..."] * (len(columns) > MOST_CLASSES)


def _cut(model: Estimates, scores: Scores, rank: float) -> str:
    """In the user's units, so that `threshold=` takes it back."""
    if math.isnan(rank):
        return "a threshold that flags no row"
    assert model.predictions.scored is not None
    sign, cut = model.predictions.scored.sign, float(scores.score[np.argmax(scores.rank == rank)])
    what = "probability" if model.options.logits else "score"
    if (scores.rank[scores.score >= cut] < rank).any():
        # Far out, distinct logits share one probability.
        what, cut = "logit", rank
    return f"{what} {'>=' if sign > 0 else '<='} {exact(cut * sign + 0.0)}"
