"""ROC, precision-recall, gain, calibration and decision curves."""

import numpy as np

from fourfold.measures import curves as formulas
from fourfold.render.charts.shapes import Line, LineChart, Point
from fourfold.render.charts.thinning import thinned
from fourfold.render.numbers import interval_title
from fourfold.results.evaluation import curves
from fourfold.results.evaluation.charts.series import (
    Models,
    Series,
    class_remark,
    first_of,
    joined,
    of_each_class,
    of_each_model,
)

ENDS = np.array([0.0, 1.0])
DIAGONAL = Line("", ENDS, ENDS, dash=1)


def _mark(series: Series, metrics: tuple[str, str]) -> Point | None:
    """Predicted labels that were given, or picked by the highest score, need not lie on the curve."""
    predictions = series.model.predictions
    is_cut = series.scores is predictions.scores or predictions.classes.task == "multilabel"
    if predictions.cuts is None or not is_cut:
        return None
    return series.estimate(metrics[0]).value, series.estimate(metrics[1]).value


def _prevalence(series: Series) -> float:
    table = series.scores.table
    return float(table.positives.sum() / (table.positives.sum() + table.negatives.sum()))


def roc(models: Models, label: str | None = None) -> LineChart:
    (series, remark), axes, lines = of_each_class(models, label), ("fpr", "recall"), [DIAGONAL]
    for each in series:
        columns, name = formulas.roc(each.scores.table), each.named_with("roc_auc", "AUC", series)
        points = thinned(columns["fpr"], columns["recall"])
        lines.append(Line(name, *points, each.colour, each.dash, mark=_mark(each, axes)))
    title = joined("ROC curve", remark)
    return LineChart(
        title,
        "False positive rate",
        "Recall (true positive rate)",
        lines,
        legend="lower right",
        marked_by=axes,
    )


def pr(models: Models, label: str | None = None) -> LineChart:
    """Drawn in steps, so that the area under it is the average precision."""
    (series, remark), axes, lines = of_each_class(models, label), ("recall", "precision"), []
    if len({each.label for each in series}) == 1:
        lines.append(Line("Guessing", ENDS, np.full(2, _prevalence(series[0])), dash=1))
    for each in series:
        columns = formulas.precision_recall(each.scores.table)
        x, y = thinned(columns["recall"], columns["precision"])
        name, points = (
            each.named_with("average_precision", "AP", series),
            (np.append(0, x), np.append(y[0], y)),
        )
        lines.append(Line(name, *points, each.colour, each.dash, "steps-pre", mark=_mark(each, axes)))
    return LineChart(joined("Precision and recall", remark), "Recall", "Precision", lines, marked_by=axes)


def gain(models: Models, label: str | None = None) -> LineChart:
    (series, remark), axes, lines = of_each_class(models, label), ("predicted_rate", "recall"), [DIAGONAL]
    if len({each.label for each in series}) == 1:
        lines.append(Line("Perfect", np.array([0, _prevalence(series[0]), 1]), np.array([0.0, 1, 1]), dash=2))
    for each in series:
        columns = formulas.gain(each.scores.table)
        x, y = thinned(columns["predicted_rate"], columns["gain"])
        points = np.append(0, x), np.append(0, y)
        lines.append(Line(each.name or "Model", *points, each.colour, each.dash, mark=_mark(each, axes)))
    titles = joined("Cumulative gain", remark), "Share of rows flagged", "Share of positives found"
    return LineChart(*titles, lines, legend="lower right", marked_by=axes)


def calibration(models: Models, label: str | None = None, bins: int = 10) -> LineChart:
    first = first_of(models)
    if first.predictions.classes.task == "multilabel":
        series, remark = of_each_class(models, label)
    else:
        series, remark = of_each_model(models, label), class_remark(first, label)
    lines, top = [], 0.0
    for each in series:
        columns = curves.reliability(each.model, bins, each.label)
        points, bounds = (columns["mean_score"], columns["observed"]), (columns["low"], columns["high"])
        lines.append(
            Line(each.named_with("ece", "ECE", series), *points, each.colour, each.dash, bounds=bounds)
        )
        top = max(top, float(np.nanmax([*points, bounds[1]])))
    # The probabilities of a rare event would huddle in one corner.
    reach = (0.0, 1.1 * top if 0 < top < 0.5 else 1.0)
    of_answer = curves.probabilities_of(first, series[0].label) is first.sample.confidence
    observed = "Share of right answers" if of_answer else "Share of positives"
    return LineChart(
        joined("Calibration", remark),
        "Mean probability of the predicted class" if of_answer else "Mean predicted probability",
        joined(observed, interval_title(first.options)),
        [DIAGONAL, *lines],
        reach,
        reach,
        legend="best",
    )


def decision(models: Models, label: str | None = None) -> LineChart:
    (series, remark), lines = of_each_class(models, label), []
    # Past the highest score nobody is treated, so a rare event's curve is drawn only up to there.
    highest = max(float(curves.probabilities_of(e.model, e.label).table.score[0]) for e in series)
    reach = 1.1 * highest if 0 < highest < 0.5 else 1.0
    for each in series:
        columns = curves.decision(each.model, reach * np.arange(200) / 200, each.label)
        lines.append(Line(each.name or "Model", columns["threshold"], columns["net_benefit"], *each[3:]))
    guides = [Line("Treat none", ENDS, np.zeros(2))]
    if len({each.label for each in series}) == 1:
        guides.append(Line("Treat all", columns["threshold"], columns["treat_all"], dash=1))
    top = max(map(_prevalence, series))
    titles = joined("Decision curve", remark), "Threshold probability", "Net benefit"
    return LineChart(*titles, [*guides, *lines], (0.0, reach), (-0.2 * top, 1.05 * top))
