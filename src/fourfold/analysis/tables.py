"""A report's curves and sweeps as columns, with thresholds in the user's own units."""

from collections.abc import Callable, Iterable

import numpy as np

from fourfold.analysis.report import Report
from fourfold.analysis.threshold_search import moves_with_threshold
from fourfold.base.arrays import Array, Floats
from fourfold.base.errors import InputError
from fourfold.inference.groups import share_intervals
from fourfold.measures import curves
from fourfold.measures.calibration import equal_count_bins
from fourfold.measures.names import Measure
from fourfold.measures.registry import METRICS
from fourfold.tally.scores import Scores, ScoreTable

MOST_BINS = 1_000


def scores_of(report: Report, label: str | None = None) -> Scores:
    """The positive class's scores, or those of the class that is named."""
    outcomes = report.outcomes
    place = outcomes.classes.positive if label is None else outcomes.classes.find(label)
    if place == outcomes.classes.positive and outcomes.scores is not None:
        return outcomes.scores
    if outcomes.class_scores is None:
        outcomes.cuttable_scores()
    elif place is None:
        raise InputError("There is a score for every class. Say which is wanted with label= or --positive.")
    elif scores := outcomes.class_scores.of_class(place):
        return scores
    raise InputError("That class has no score of its own.")


def curve(
    report: Report, columns_of: Callable[[ScoreTable], dict[str, Floats]], label: str | None = None
) -> dict[str, Floats]:
    columns = columns_of(scores_of(report, label).table)
    assert report.outcomes.scored is not None
    return columns | {"threshold": columns["threshold"] * report.outcomes.scored.sign + 0.0}


def sweep(report: Report, names: Iterable[str]) -> dict[str, Array]:
    """The four counts and these metrics, or every listed one, at each distinct score."""
    table, positive = report.outcomes.cuttable_scores().table, report.sample.positive
    assert positive is not None
    measures = list(map(report.measure, names))
    for measure in measures:
        if not moves_with_threshold(measure):
            raise InputError(f"{measure.name} does not depend on the threshold.")
    usual = filter(moves_with_threshold, (Measure(metric) for metric in METRICS.values() if metric.listed))
    counts = {name: getattr(table.counts, name) for name in ("tp", "fp", "fn", "tn")}
    values = {
        report.name_of(m): curves.across(m, table.counts, positive)
        for m in measures or [*usual, *report.asked]
        if moves_with_threshold(m)
    }
    return curve(report, lambda table: {"threshold": table.score}) | counts | values


def probabilities_of(report: Report, label: str | None = None) -> Scores:
    """With many classes and none named, the probability of the predicted class."""
    sample = report.sample
    scores = (
        sample.confidence
        if label is None and sample.scores is None and sample.confidence
        else scores_of(report, label)
    )
    if scores.not_probabilities:
        raise InputError(f"This needs probabilities, but {scores.not_probabilities}.")
    return scores


def reliability(report: Report, bins: int = 10, label: str | None = None) -> dict[str, Array]:
    if not 1 <= bins <= MOST_BINS:
        raise InputError(f"bins must be from 1 to {MOST_BINS:,}, not {bins}.")
    scores = probabilities_of(report, label)
    places = equal_count_bins(scores, bins)
    bounds = share_intervals(scores.positive, places, bins, scores.mass, report.settings)
    columns = curves.reliability(scores, places, bins) | {"low": bounds.low, "high": bounds.high}
    return {name: column[~np.isnan(columns["observed"])] for name, column in columns.items()}


def decision(
    report: Report, thresholds: Iterable[float] | None = None, label: str | None = None
) -> dict[str, Floats]:
    wanted = np.arange(1, 100) / 100 if thresholds is None else np.array(list(thresholds), np.float64)
    if not ((wanted >= 0) & (wanted < 1)).all():
        raise InputError("The thresholds of a decision curve are probabilities, from 0 to just under 1.")
    scores_of(report, label)
    return curves.decision(probabilities_of(report, label).table, wanted)
