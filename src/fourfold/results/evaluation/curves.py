"""A model's curves and sweeps as columns, with thresholds in the user's own units."""

from collections.abc import Callable, Iterable

import numpy as np

from fourfold.base.arrays import Array, Floats
from fourfold.base.errors import InputError
from fourfold.base.mentions import mention
from fourfold.inference.groups import share_intervals
from fourfold.measures import curves as formulas
from fourfold.measures.calibration import equal_count_bins
from fourfold.measures.names import Measure
from fourfold.measures.registry import METRICS, Basis
from fourfold.options import Options
from fourfold.results.estimates import Estimates
from fourfold.tally.scores import Scores, ScoreTable

MOST_BINS = 1_000


def moves_with_threshold(measure: Measure) -> bool:
    return measure.metric.basis in (Basis.COUNTS, Basis.TABLE) and measure.average != "samples"


def scores_of(model: Estimates, label: str | None = None) -> Scores:
    """The positive class's scores, or those of the class that is named."""
    predictions = model.predictions
    predictions.check_covered("A curve")
    place = predictions.classes.positive if label is None else predictions.classes.find(label)
    if place == predictions.classes.positive and predictions.scores is not None:
        return predictions.scores
    if predictions.class_scores is None:
        predictions.cuttable_scores()
    elif place is None:
        raise InputError(
            f"There is a score for every class. Say which is wanted with {mention('label=', '--label')} or"
            f" {Options.positive}."
        )
    elif scores := predictions.class_scores.of_class(place):
        return scores
    raise InputError(f"That class has no score of its own. Give one {Options.score} for each class.")


def curve(
    model: Estimates, columns_of: Callable[[ScoreTable], dict[str, Floats]], label: str | None = None
) -> dict[str, Floats]:
    columns = columns_of(scores_of(model, label).table)
    assert model.predictions.scored is not None
    return columns | {"threshold": columns["threshold"] * model.predictions.scored.sign + 0.0}


def sweep(model: Estimates, names: Iterable[str]) -> dict[str, Array]:
    """The four counts and these metrics, or every listed one, at each distinct score."""
    table, positive = model.predictions.cuttable_scores().table, model.sample.positive
    assert positive is not None
    measures = list(map(model.measure, names))
    for measure in measures:
        if not moves_with_threshold(measure):
            raise InputError(f"{measure.name} does not depend on the threshold. Choose a metric such as f1.")
    usual = filter(moves_with_threshold, (Measure(metric) for metric in METRICS.values() if metric.listed))
    counts = {name: getattr(table.counts, name) for name in ("tp", "fp", "fn", "tn")}
    values = {
        model.name_of(m): formulas.across(m, table.counts, positive)
        for m in measures or [*usual, *model.asked]
        if moves_with_threshold(m)
    }
    return curve(model, lambda table: {"threshold": table.score}) | counts | values


def probabilities_of(model: Estimates, label: str | None = None) -> Scores:
    """With many classes and none named, the probability of the predicted class."""
    sample = model.sample
    scores = (
        sample.confidence
        if label is None and sample.scores is None and sample.confidence
        else scores_of(model, label)
    )
    if scores.not_probabilities:
        raise InputError(
            f"This needs probabilities, but {scores.not_probabilities}. Give probabilities, or log-odds with"
            f" {Options.logits}."
        )
    return scores


def reliability(model: Estimates, bins: int = 10, label: str | None = None) -> dict[str, Array]:
    if not 1 <= bins <= MOST_BINS:
        raise InputError(f"bins must be from 1 to {MOST_BINS:,}, not {bins}.")
    scores = probabilities_of(model, label)
    places = equal_count_bins(scores, bins)
    bounds = share_intervals(scores.positive, places, bins, scores.mass, model.settings)
    columns = formulas.reliability(scores, places, bins) | {"low": bounds.low, "high": bounds.high}
    return {name: column[~np.isnan(columns["observed"])] for name, column in columns.items()}


def decision(
    model: Estimates, thresholds: Iterable[float] | None = None, label: str | None = None
) -> dict[str, Floats]:
    wanted = np.arange(1, 100) / 100 if thresholds is None else np.array(list(thresholds), np.float64)
    if not ((wanted >= 0) & (wanted < 1)).all():
        raise InputError("The thresholds of a decision curve are probabilities, from 0 to just under 1.")
    scores_of(model, label)
    return formulas.decision(probabilities_of(model, label).table, wanted)
