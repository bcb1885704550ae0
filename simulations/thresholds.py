"""Whether a certified threshold truly meets its floor, and how much recall that costs."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.special import ndtr

from fourfold.inference.settings import Settings
from fourfold.inference.thresholds import Floor, certified, sweep_intervals
from fourfold.measures.registry import METRICS
from fourfold.tally.scores import Scores
from simulations.populations import mass_of
from simulations.tables import markdown, percent

FLOOR = 0.5
WAYS = ("certified", "pointwise", "naive")
SETTINGS = ((2000, 0.2), (50_000, 0.005))


@dataclass(frozen=True)
class Shape:
    """Each class's score is a mixture of normals, given as (share, mean, deviation)."""

    name: str
    positives: tuple
    negatives: tuple = ((1, 0, 1),)

    def rates(self, thresholds, prevalence):
        """The true precision and recall."""
        recall, fpr = (
            sum(share * ndtr((mean - thresholds) / deviation) for share, mean, deviation in side)
            for side in (self.positives, self.negatives)
        )
        return prevalence * recall / (prevalence * recall + (1 - prevalence) * fpr), recall

    def draw(self, random, rows, prevalence, design):
        weight = cluster = None
        noise = random.standard_normal(rows)
        positive = random.random(rows) < prevalence
        if design == "weights":
            # Negatives were kept at a quarter of the positives' rate.
            positive = random.random(rows) < 4 * prevalence / (1 + 3 * prevalence)
            weight = np.where(positive, 1.0, 4.0)
        if design == "clusters":
            cluster = np.arange(rows) // 10
            positive = positive[cluster * 10]
            noise = 0.6 * noise[cluster * 10] + 0.8 * random.standard_normal(rows)
        score = np.empty(rows)
        for members, side in ((positive, self.positives), (~positive, self.negatives)):
            shares, means, deviations = np.array(side).T
            part = random.choice(len(side), members.sum(), p=shares)
            score[members] = means[part] + deviations[part] * noise[members]
        return Scores(positive, score, mass_of(rows, weight, cluster))


def shapes(prevalence):
    """Rarer positives need a better score for the same precision."""
    gap = 1.5 if prevalence > 0.1 else 3.0
    return [
        Shape("normal", ((1, gap, 1),)),
        Shape("weak", ((1, gap - 0.5, 1),)),
        Shape("easy and hopeless positives", ((0.6, gap + 1.5, 0.7), (0.4, 0, 1))),
        Shape(
            "some negatives on top",
            ((1, gap + 0.3, 1),),
            ((1 - prevalence / 20, 0, 1), (prevalence / 20, gap + 3, 0.5)),
        ),
        # Precision stays at 0.48 over most of the recall, so nearly every choice is a false one.
        Shape("flat just under the floor", ((1, 6, 1),), _copying(prevalence, precision=0.48)),
    ]


def _copying(prevalence, precision):
    share = prevalence / (1 - prevalence) * (1 - precision) / precision
    return ((1 - share, 0, 1), (share, 6, 1))


def outcomes(shape, rows, prevalence, design, repeats):
    """For each of WAYS: how often no promise was broken, and the mean true recall, 0 without a choice."""
    random = np.random.default_rng(rows)
    results = np.zeros((repeats, len(WAYS), 2))
    for repeat in range(repeats):
        scores = shape.draw(random, rows, prevalence, design)
        for way, allowed in enumerate(_allowed(scores)):
            best = np.argmax(np.where(allowed, scores.table.counts.tp, -1))
            precision, recall = shape.rates(scores.table.score[best], prevalence)
            results[repeat, way] = (precision >= FLOOR, recall) if allowed.any() else (1, 0)
    return results.mean(0)


def _allowed(scores):
    precision = METRICS["precision"]
    return [
        certified(scores, [Floor(precision, True, FLOOR)], 0.95),
        # A 90% interval's lower end is a 95% bound that ignores the search among thresholds.
        sweep_intervals(precision, scores, Settings(level=0.9)).low >= FLOOR,
        precision.compute(scores.table.counts) >= FLOOR,
    ]


def oracle_recall(shape, prevalence):
    precision, recall = shape.rates(np.linspace(-3, 8, 20_001), prevalence)
    return recall[precision >= FLOOR].max(initial=0)


def report(repeats):
    cases = [(shape, rows, share, "plain") for rows, share in SETTINGS for shape in shapes(share)]
    cases += product(shapes(0.2)[:1], [2000], [0.2], ["weights", "clusters"])
    lines = []
    for shape, rows, prevalence, design in cases:
        held, recalls = outcomes(shape, rows, prevalence, design, repeats).T
        lines.append(
            [
                f"{rows:,}, {prevalence:.1%}",
                shape.name if design == "plain" else f"{shape.name}, {design}",
                *(percent(share, round(share, 3) < 0.95) for share in held),
                *map(percent, [*recalls, oracle_recall(shape, prevalence)]),
            ]
        )
    header = [
        "rows, positives",
        "scores",
        *(f"held: {way}" for way in WAYS),
        *(f"recall: {way}" for way in WAYS),
        "oracle",
    ]
    return markdown(f"Best recall with precision ≥ {FLOOR}, in %, {repeats:,} samples a row", header, lines)
