"""Charts along the score: metrics and cost at each threshold, and where each class's scores lie."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from fourfold.base.arrays import Floats, divide
from fourfold.base.errors import InputError
from fourfold.measures.curves import across
from fourfold.render.charts.shapes import COLOURS, Line, LineChart, Point
from fourfold.render.charts.thinning import thinned
from fourfold.render.numbers import exact, short
from fourfold.results.estimates import Estimates
from fourfold.results.evaluation import curves
from fourfold.results.evaluation.charts.series import Models, class_remark, first_of, joined
from fourfold.results.evaluation.costs import Costs
from fourfold.results.evaluation.curves import moves_with_threshold
from fourfold.tally.scores import Scores

USUAL_METRICS = ("precision", "recall", "f1")
# An axis that reached further would overflow when its length is taken.
FARTHEST = 1e300
MOST_LATTICE_STEPS = 1_000
COST_COLOUR = len(COLOURS) - 1


class _Side(NamedTuple):
    name: str
    score: Floats
    weight: Floats


def _sign(model: Estimates) -> int:
    # A meter may have kept the confidence alone.
    return model.predictions.scored.sign if model.predictions.scored else 1


def _reach(values: Sequence[Floats]) -> Point:
    finite = [kept for each in values if len(kept := each[np.abs(each) < FARTHEST])]
    low, high = (
        min((float(v.min()) for v in finite), default=0),
        max((float(v.max()) for v in finite), default=0),
    )
    if 0 <= low < 0.2 and 0.8 < high <= 1:
        return 0.0, 1.0
    room = max(0.5, abs(low) / 10) if high - low <= max(1e-9 * abs(low), 1 / FARTHEST) else 0.0
    return low - room, high + room


def named_threshold(models: Models, word: str) -> tuple[str, float] | None:
    thresholds = {model.predictions.threshold for model in models.values()}
    if len(thresholds) > 1 or (threshold := thresholds.pop()) is None:
        return None
    return named_cut(threshold, word)


def named_cut(threshold: float, word: str) -> tuple[str, float]:
    text = exact(threshold)
    return (f"{word} {text}" if len(text) <= 8 else f"{word} ≈ {threshold:.4g}"), threshold


def _score_title(model: Estimates) -> str:
    return "probability" if model.options.logits else "score"


def threshold(
    models: Models,
    metrics: Sequence[str] = (),
    costs: Mapping[str, Costs] | None = None,
    word: str = "Threshold",
) -> LineChart:
    """Each value holds from its own score to the next one that flags more rows, hence the steps."""
    first, lines, cost_lines = first_of(models), [], []
    usual = USUAL_METRICS if len(models) <= 2 else USUAL_METRICS[-1:]
    measures = list(dict.fromkeys(map(first.measure, metrics or usual)))
    for number, (name, model) in enumerate(models.items()):
        table = model.predictions.cuttable_scores().table
        assert model.sample.positive is not None
        shown = np.abs(table.score) < FARTHEST
        x = table.score[shown] * _sign(model)
        for place, measure in enumerate(measures):
            if not moves_with_threshold(measure):
                raise InputError(
                    f"{measure.name} does not depend on the threshold. Choose a metric such as f1."
                )
            y = across(measure, table.counts, model.sample.positive)[shown]
            look = (place, place) if len(models) == 1 else (number, place if len(measures) > 1 else number)
            lines.append(
                Line(joined(short(name), model.title_of(measure)), *thinned(x, y), *look, "steps-post")
            )
        if costs and name in costs:
            points = thinned(x, costs[name].at(table.score[shown]))
            cost_lines.append(Line(joined(short(name), "Cost"), *points, COST_COLOUR, number, "steps-post"))
    rule = named_threshold(models, word)
    values = np.concatenate([line.y[np.isfinite(line.y)] for line in lines])
    return LineChart(
        "Metrics at each threshold",
        f"Threshold (positive when {_score_title(first)} {'≥' if _sign(first) > 0 else '≤'} threshold)",
        first.title_of(measures[0]) if len(measures) == 1 else "Value",
        lines,
        _reach([*(line.x for line in lines), np.array(rule[1:] if rule else [])]),
        (float(values.min(initial=0)), float(values.max(initial=1))),
        legend="above",
        marked_by="threshold",
        rule=rule,
        costs=cost_lines,
    )


def _distributed(model: Estimates, label: str | None) -> tuple[Scores, tuple[str, str]]:
    """The scores, and what to call their negative and their positive rows."""
    sample, classes = model.sample, model.predictions.classes
    if label is None and sample.scores is None and sample.confidence:
        return sample.confidence, ("Wrong answers", "Right answers")
    found = curves.scores_of(model, label)
    place = classes.find(label) if label is not None else classes.positive or 0
    others = f"Actual {short(classes.names[1 - place])}" if classes.task == "binary" else "Other rows"
    return found, (others, f"Actual {short(classes.names[place])}")


def _lattice(sides: Sequence[_Side]) -> Floats | None:
    """The distinct scores, if they are few and whole steps apart, as ratings and rounded scores are."""
    if any(len(side.score) > MOST_LATTICE_STEPS + 1 for side in sides):
        return None
    distinct = np.unique(np.concatenate([side.score for side in sides]))
    if len(distinct) < 2 or np.abs(distinct).max() >= FARTHEST:
        return None
    if (step := np.diff(distinct).min()) <= max(1e-9 * np.abs(distinct).max(), 1 / FARTHEST):
        return None
    steps = (distinct - distinct[0]) / step
    return (
        distinct
        if steps[-1] <= MOST_LATTICE_STEPS + 0.5 and np.allclose(steps, steps.round(), 0, 1e-3)
        else None
    )


def _edges(sides: Sequence[_Side], bins: int) -> Floats:
    if (distinct := _lattice(sides)) is not None:
        # Bins that held unequal numbers of steps would draw a comb.
        step = np.diff(distinct).min()
        steps = round((distinct[-1] - distinct[0]) / step) + 1
        each = max(round(steps / bins), 1)
        return np.asarray(distinct[0] + step * (np.arange(0, steps + each, each) - 0.5))
    low, high = _reach([side.score for side in sides])
    # Dividing last keeps an edge such as 0.3 equal to the score that is written so.
    return np.append(low + (high - low) * np.arange(bins) / bins, high)


def scores(models: Models, label: str | None = None, bins: int = 40, word: str = "Threshold") -> LineChart:
    """Each class adds up to 1, so that a rare class can be seen."""
    if not 1 <= bins <= curves.MOST_BINS:
        raise InputError(f"bins must be from 1 to {curves.MOST_BINS:,}, not {bins}.")
    first, sides = first_of(models), []
    for name, model in models.items():
        found, names = _distributed(model, label)
        table = found.table
        for group, mass in zip(names, (table.negatives, table.positives), strict=True):
            sides.append(_Side(joined(short(name), group), table.score * _sign(model), mass))
    edges, lines = _edges(sides, bins), []
    for place, side in enumerate(sides):
        if side.weight.any():
            mass = np.histogram(np.clip(side.score, edges[0], edges[-1]), edges, weights=side.weight)[0]
            x, y = np.append(edges[0], edges), np.concatenate([[0], divide(mass, mass.sum()), [0]])
            number, is_positive = divmod(place, 2)
            colour = number if len(models) > 1 else 1 - is_positive
            lines.append(
                Line(side.name, x, y, colour, 1 - is_positive, "steps-post", filled=len(models) == 1)
            )
    shown = _distributed(first, label)[0]
    is_cut = shown is first.sample.scores or first.predictions.classes.task == "multilabel"
    beyond = any((np.abs(side.score[[0, -1]]) >= FARTHEST).any() for side in sides)
    whose = " of the predicted class" if shown is first.sample.confidence else ""
    return LineChart(
        joined("Distribution of scores", class_remark(first, label)),
        _score_title(first).capitalize() + whose + (" (infinite ones are in the end bins)" if beyond else ""),
        "Share of each group",
        lines,
        (float(edges[0]), float(edges[-1])),
        (0.0, 1.05 * max(float(line.y.max()) for line in lines)),
        legend="above",
        marked_by="threshold" if is_cut else None,
        rule=named_threshold(models, word) if is_cut else None,
    )
