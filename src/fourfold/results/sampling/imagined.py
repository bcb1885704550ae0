"""The population that a few expected values describe, for a study that has no pilot."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fourfold.base.arrays import Flags, Floats
from fourfold.base.errors import InputError
from fourfold.base.mentions import mention
from fourfold.measures.estimators import PairShare, RowShare, Share
from fourfold.measures.names import Measure, parse_measure
from fourfold.results.sampling.wishes import (
    CORRELATION,
    DIFFERENCE,
    EXPECTED,
    PREDICTED_RATE,
    PREVALENCE,
    Wishes,
)
from fourfold.tally.decisions import Counts, SingleLabels
from fourfold.tally.mass import Mass
from fourfold.tally.sample import Sample
from fourfold.tally.scores import Scores

# Two neighbouring Fibonacci numbers give a lattice that fills a square evenly.
SCORES_A_CLASS, LATTICE_STEP = 4181, 2584
PILOT = mention("pilot=", "a pilot FILE", "pilot")


class Outlook(NamedTuple):
    """What a study is expected to find."""

    measure: Measure
    samples: list[Sample]
    """The population, for one model or two."""
    wishes: Wishes
    """With what was assumed filled in."""
    assumptions: list[str]
    inflation: float = 1.0
    """How many rows it takes to be worth an independent one."""
    unit: str = "row"


def can_imagine(measure: Measure) -> bool:
    metric = measure.metric
    return not (measure.average or metric.low) and isinstance(metric.estimator, Share | RowShare | PairShare)


def imagined(measure: Measure, wishes: Wishes) -> Outlook:
    kind, name, assumptions = measure.metric.estimator, measure.name, []
    if not can_imagine(measure):
        raise InputError(
            f"Expected values describe shares, F1 and ROC AUC, but not {name}. Give {PILOT} in their place,"
            " with both models' answers if they are to be compared."
        )
    is_of_fixed_rows = isinstance(kind, RowShare) or (isinstance(kind, Share) and kind.is_of_fixed_rows)
    if wishes.expected is None:
        if not is_of_fixed_rows:
            raise InputError(f"The rows depend on how high {name} is. Give {EXPECTED}, or {PILOT}.")
        wishes = replace(wishes, expected=0.5 - (wishes.difference or 0) / 2)
        assumptions.append(f"Without {EXPECTED}, the value that needs the most rows was taken.")
    assert wishes.expected is not None
    values = [wishes.expected]
    if wishes.difference is not None:
        values.append(wishes.expected + wishes.difference)
        if not 0 < values[1] < 1:
            raise InputError(
                f"{EXPECTED} plus {DIFFERENCE} is {values[1]:g}, but must lie between 0 and 1. Write 2 points"
                " as 0.02, and a fall as -0.02."
            )
        if wishes.correlation is None:
            wishes = replace(wishes, correlation=0.0)
            assumptions.append(
                "The models err independently. Models that err on the same rows need far fewer: give"
                f" {CORRELATION}, or {PILOT} with the answers of both."
            )
    if isinstance(kind, PairShare):
        assumptions.append(
            "Scores are spread as Hanley and McNeil assumed, the rarer class more widely. Where both classes"
            " are spread alike, fewer rows will do."
        )
        return Outlook(measure, _scored(values, _prevalence(name, wishes), wishes), wishes, assumptions)
    if not isinstance(kind, Share):
        halves = [np.array([value, 1 - value, 1 - value, value]) / 2 for value in values]
        return Outlook(parse_measure("accuracy"), _decided(halves, wishes), wishes, assumptions)
    if is_of_fixed_rows:
        prevalence = 0.5 if kind.among.all() else _prevalence(name, wishes)
        tables = [_of_fixed_rows(kind, value, prevalence) for value in values]
    else:
        if wishes.prevalence is None or wishes.predicted_rate is None:
            other = PREDICTED_RATE if wishes.predicted_rate is None else PREVALENCE
            assumptions.append(f"As many rows are predicted positive as are positive. If not, give {other}.")
        prevalence = wishes.prevalence or wishes.predicted_rate or _prevalence(name, wishes)
        wishes = replace(wishes, prevalence=prevalence, predicted_rate=wishes.predicted_rate or prevalence)
        tables = [_between_margins(measure, kind, value, wishes) for value in values]
    return Outlook(Measure(measure.metric), _decided(tables, wishes), wishes, assumptions)


def _prevalence(name: str, wishes: Wishes) -> float:
    if wishes.prevalence is None:
        raise InputError(
            f"The rows that {name} needs depend on how many are positive. Give {PREVALENCE}, or {PILOT}."
        )
    return wishes.prevalence


def _of_fixed_rows(kind: Share, value: float, prevalence: float) -> Floats:
    """The shares of TP, FP, FN and TN. Those that the metric cannot tell apart are equal."""
    hits, misses, others = kind.hits, kind.among & ~kind.hits, ~kind.among
    whole = kind.among[:2] @ [prevalence, 1 - prevalence]
    within = value * hits / hits.sum() + (1 - value) * misses / misses.sum()
    return np.asarray(whole * within + (1 - whole) * others / 2)


def _between_margins(measure: Measure, kind: Share, value: float, wishes: Wishes) -> Floats:
    """With both margins given, the table has one free number, and the share is a straight line's root."""
    actual, predicted = wishes.prevalence or 0, wishes.predicted_rate or 0
    start, step = np.array([0, predicted, actual, 1 - actual - predicted]), np.array([1, -1, -1, 1])
    excess = kind.hits - kind.to_share(value) * kind.among
    table = start - step * (excess @ start) / (excess @ step)
    if table.min() < -1e-12:
        raise InputError(
            f"No model has a {measure.name} of {value:g} where {actual:g} of the rows are positive and"
            f" {predicted:g} are predicted so. Change {EXPECTED}, {PREVALENCE} or {PREDICTED_RATE}."
        )
    return np.asarray(np.maximum(table, 0))


def _decided(tables: list[Floats], wishes: Wishes) -> list[Sample]:
    first, second = Counts(*tables[0]), Counts(*tables[-1])
    weights = []
    for rows, one, other in (
        (first.fp + first.tn, first.fp, second.fp),
        (first.support, first.tp, second.tp),
    ):
        scatter = np.sqrt(np.abs(one * (rows - one) * other * (rows - other)))
        both = one if len(tables) == 1 else (one * other + (wishes.correlation or 0) * scatter) / rows
        weights += [rows - one - other + both, other - both, one - both, both]
    if min(weights) < -1e-12:
        raise InputError(f"Models that differ this much cannot err so alike. Give a lower {CORRELATION}.")
    actual, *answers = np.indices((2, 2, 2)).reshape(3, -1)
    mass = Mass(np.ones(8, np.int64), np.maximum(weights, 0))
    return [
        Sample(mass, SingleLabels(actual, predicted, mass, np.ones(2, bool), np.arange(2.0)), 1)
        for predicted in answers[: len(tables)]
    ]


def _scored(aucs: list[float], prevalence: float, wishes: Wishes) -> list[Sample]:
    """Exponential scores, whose variance of the AUC is Hanley and McNeil's."""
    from scipy.special import ndtri

    places, alike = np.arange(SCORES_A_CLASS), wishes.correlation or 0
    quantiles = (places + 0.5) / SCORES_A_CLASS
    normal = ndtri(quantiles)
    second = alike * normal + (1 - alike**2) ** 0.5 * normal[places * LATTICE_STEP % SCORES_A_CLASS]
    positive: Flags = np.repeat([False, True], SCORES_A_CLASS)
    mass = Mass(np.ones(len(positive), np.int64), np.where(positive, prevalence, 1 - prevalence))
    rare, sign = (positive, 1) if prevalence <= 0.5 else (~positive, -1)
    samples = []
    for auc, order in zip(aucs, (places, np.argsort(np.argsort(second))), strict=False):
        score = sign * np.tile(-np.log(quantiles[order]), 2) * np.where(rare, auc / (1 - auc), 1)
        samples.append(Sample(mass, None, 1, Scores(positive, score, mass, "they are imagined")))
    return samples
