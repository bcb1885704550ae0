"""The risk-coverage curve: how often the model is wrong, as it answers more and more of the rows."""

import numpy as np

from fourfold.base.arrays import Array, divide
from fourfold.interpret.confidence import confidence_of
from fourfold.render.charts.shapes import Line, LineChart
from fourfold.render.charts.thinning import thinned
from fourfold.render.numbers import short
from fourfold.results.abstention.answered import Answered, check_can_abstain, whole_of
from fourfold.results.estimates import Estimates
from fourfold.results.evaluation.charts.series import Models, first_of
from fourfold.results.evaluation.charts.thresholds import named_cut
from fourfold.tally.scores import Scores

# One early mistake is a high error rate, and must not flatten the rest of the chart.
LEAST_COVERAGE_TO_SCALE_BY = 0.05


def risk_coverage(model: Estimates) -> dict[str, Array]:
    """At each distinct confidence, from the fewest rows answered to all."""
    whole = whole_of(model)
    confidence = confidence_of(whole.predictions)
    check_can_abstain(whole.predictions)
    table = Scores(whole.decisions.right, confidence, whole.predictions.mass).table
    counts = table.counts
    return {
        "abstain_below": table.score,
        "coverage": divide(counts.predicted, counts.total),
        "accuracy": divide(counts.tp, counts.predicted),
        "error_rate": divide(counts.fp, counts.predicted),
    }


def risk_coverage_chart(models: Models) -> LineChart:
    curves, first = {name: risk_coverage(model) for name, model in models.items()}, first_of(models)
    marks = {name: _mark(curves[name], m.below) for name, m in models.items() if isinstance(m, Answered)}
    limits = _allowed_risks(first)
    heights = [c["error_rate"][c["coverage"] >= LEAST_COVERAGE_TO_SCALE_BY].max() for c in curves.values()]
    top = min(1.1 * float(max(*heights, *limits.values(), *(y for _, y in marks.values()), 0.001)), 1.0)
    lines = [Line(rule, np.array([0.0, 1.0]), np.full(2, risk), dash=1) for rule, risk in limits.items()]
    for number, (name, curve) in enumerate(curves.items()):
        points = thinned(
            np.append(0, curve["coverage"]), np.append(curve["error_rate"][0], curve["error_rate"])
        )
        # Tied rows are answered together, so nothing lies between two points but the later one.
        lines.append(Line(short(name) or "Model", *points, number, number, "steps-pre", mark=marks.get(name)))
    unit = first.predictions.unit
    return LineChart(
        "Risk and coverage",
        f"Coverage (share of {unit}s answered)",
        f"Error rate of the answered {unit}s",
        lines,
        y_range=(0.0, top),
        legend="upper left",
        marked_by=("coverage", "error_rate") if marks else None,
        rule=named_cut(first.below, "Abstain below") if isinstance(first, Answered) else None,
    )


def _mark(curve: dict[str, Array], below: float) -> tuple[float, float]:
    last = np.count_nonzero(curve["abstain_below"] >= below) - 1
    return float(curve["coverage"][last]), float(curve["error_rate"][last])


def _allowed_risks(model: Estimates) -> dict[str, float]:
    """The rules that are a line across the chart."""
    found = {}
    for rule in model.rules if isinstance(model, Answered) else ():
        measure = model.measure(rule.subject)
        if measure.name in ("accuracy", "hamming_loss") and measure.label is None and 0 <= rule.limit <= 1:
            found[rule.text] = 1 - rule.limit if measure.name == "accuracy" else rule.limit
    return found
