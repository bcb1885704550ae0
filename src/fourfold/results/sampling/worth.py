"""What a label is worth in each band: how far the unknown truth of one of its rows can move the metric.

This rests on a guess of how often the model errs there. A bad guess costs width and never correctness, since
the weights come from the rows that were counted and drawn.
"""

from dataclasses import replace

import numpy as np

from fourfold.base.arrays import Floats, Ints, divide, sum_by
from fourfold.base.errors import InputError
from fourfold.base.logistic import logit, sigmoid
from fourfold.base.spelling import as_label
from fourfold.interpret.classes import existing, pair_of
from fourfold.measures.estimators import NoInterval
from fourfold.measures.names import Measure, averages_of, parse_measure
from fourfold.measures.values import value_of
from fourfold.options import Options
from fourfold.results.sampling.bands import Bands
from fourfold.results.sampling.sizing import cell_influence
from fourfold.results.sampling.wishes import METRIC
from fourfold.tally.decisions import SingleLabels
from fourfold.tally.mass import Mass
from fourfold.tally.sample import Sample
from fourfold.tally.scores import Scores

# The rise in log-odds for each standard deviation of a score's rank: a good model's, and a confidence's.
SLOPE_OF_SCORE, SLOPE_OF_CONFIDENCE = 2.0, 1.3
USUAL_ERROR_RATE, USUAL_PREVALENCE = 0.25, 0.1
NEAREST_TO_CERTAIN = 1e-5


def aimed_at(name: str | None, bands: Bands, options: Options) -> tuple[Measure, str]:
    """The measure that the design serves, and its name. Of many classes, a class's metric is averaged."""
    banding = bands.banding
    is_uncut = not banding.classes and banding.threshold is None
    plain, bracket, label = (name or ("roc_auc" if is_uncut else "f1")).partition("[")
    measure = parse_measure(plain)
    if isinstance(measure.metric.estimator, NoInterval):
        raise InputError(
            f"{measure.name} gets no interval, so no sample can narrow it. Give another {METRIC}."
        )
    if is_uncut and measure.metric.is_of_decisions:
        raise InputError(f"The scores are not all between 0 and 1, so {plain} needs {Options.threshold}.")
    if not measure.metric.is_of_decisions and not np.isfinite(bands.low).any():
        raise InputError(f"{measure.name} needs scores. Give {Options.score}, or another {METRIC}.")
    wanted = as_label(label.removesuffix("]")) if bracket else options.positive
    if wanted is not None and len(banding.classes) > 1 and not measure.average:
        found = existing(wanted, banding.classes, "class")
        return replace(measure, label=banding.classes.index(found)), f"{measure.name}[{found}]"
    if banding.groups > 2 and not measure.average and "macro" in averages_of(measure.metric):
        measure = replace(measure, average="macro")
    return measure, measure.name


def spread_in(bands: Bands, measure: Measure) -> Floats:
    """The standard deviation of a row's influence on the measure, in each band."""
    size, predicted = max(bands.banding.groups, 2), bands.group
    if size > 2:
        chances, positive = _chances_of_classes(bands, size), None
    else:
        positive = _positive(bands)
        chances = _chances_of_two(bands, positive)
    band, actual = np.indices(chances.shape).reshape(2, -1)
    mass = Mass(np.ones(len(band), np.int64), (bands.rows[:, None] * chances).ravel())
    decisions = SingleLabels(actual, predicted[band], mass, np.ones(size, bool), np.arange(float(size)))
    scores = None if positive is None else Scores(actual == positive, chances[band, positive], mass)
    sample = Sample(mass, decisions, positive, scores)
    if not measure.metric.is_of_decisions and not np.isfinite(value_of(measure, sample)):
        # The bands do not keep the score of each class, so the decisions stand in for those.
        measure = replace(
            measure, alias=None, metric=parse_measure("f1" if measure.average else "accuracy").metric
        )
    moves = cell_influence(measure, sample).reshape(chances.shape)
    moves -= (moves * chances).sum(1, keepdims=True)
    return np.nan_to_num(np.asarray(np.sqrt((moves**2 * chances).sum(1)), np.float64), posinf=0)


def _positive(bands: Bands) -> int:
    """Of two classes the one that its name makes positive, or else the rarer."""
    classes = bands.banding.classes
    if len(classes) < 2:
        return 1
    pair = pair_of(classes)
    return classes.index(pair[1]) if pair else int(sum_by(bands.group, bands.rows, 2).argmin())


def _chances_of_two(bands: Bands, positive: int) -> Floats:
    flagged = bands.group == positive
    share = bands.rows[flagged].sum() / bands.rows.sum()
    if bands.banding.classes:
        # As many misses as false alarms.
        rarer = min(share, 1 - share) or USUAL_PREVALENCE
        wrong = _chances_of_error(bands, USUAL_ERROR_RATE * rarer / np.where(flagged, share, 1 - share))
        chance = np.where(flagged, 1 - wrong, wrong)
    else:
        chance = _by_rank(
            bands.step, bands.rows, SLOPE_OF_SCORE, share if 0 < share < 1 else USUAL_PREVALENCE
        )
        if bands.banding.are_shares:
            own = (bands.low + bands.high) / 2
            chance = (chance + own + (bands.low.min() < 0)) / 2
    chance = np.clip(chance, NEAREST_TO_CERTAIN, 1 - NEAREST_TO_CERTAIN)
    return np.where(np.arange(2) == positive, chance[:, None], 1 - chance[:, None])


def _chances_of_classes(bands: Bands, size: int) -> Floats:
    """A class loses rows to the others, and gains some from them, by its size."""
    own = np.arange(size) == bands.group[:, None]
    others = np.where(own, 0, sum_by(bands.group, bands.rows, size))
    wrong = _chances_of_error(bands, np.full(len(own), USUAL_ERROR_RATE))[:, None]
    return np.where(own, 1 - wrong, wrong * others / others.sum(1, keepdims=True))


def _chances_of_error(bands: Bands, rates: Floats) -> Floats:
    """Each class's rate of error, spread over its bands so that the least sure err most."""
    sureness, chances = bands.step.copy(), np.empty(len(rates))
    groups = [bands.group == group for group in np.unique(bands.group)]
    if len(groups) == 2:
        # One class's score, unlike a confidence, sorts the answers, and is surest at both ends.
        low, high = sorted(groups, key=lambda own: np.average(sureness[own], weights=bands.rows[own]))
        if sureness[low].max() <= sureness[high].min():
            sureness[low] *= -1
    for own in groups:
        chances[own] = _by_rank(-sureness[own], bands.rows[own], SLOPE_OF_CONFIDENCE, rates[own][0])
    return chances


def _by_rank(order: Ints, rows: Ints, slope: float, mean: float) -> Floats:
    """Chances that rise with the rank and have this mean. No miscalibration of the scores changes them."""
    from scipy.optimize import brentq
    from scipy.special import ndtri

    places, share = np.argsort(order), np.empty(len(rows))
    share[places] = divide(rows[places].cumsum() - rows[places] / 2, rows.sum())
    rise = slope * ndtri(share)
    ends = logit(mean) - rise.max() - 1, logit(mean) - rise.min() + 1
    return sigmoid(rise + brentq(lambda shift: np.average(sigmoid(rise + shift), weights=rows) - mean, *ends))
