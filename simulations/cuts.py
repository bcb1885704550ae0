"""Whether a chosen cut on the confidence, and the thresholds of all labels together, truly meet their rules.

Samples are drawn from a large synthetic population, on which the truth about each choice is then looked up.
"""

import warnings
from functools import cache, partial

import numpy as np
from scipy.special import expit, ndtr

import fourfold as ff
from simulations.tables import markdown, percent

POPULATION, CLUSTER = 400_000, 10
ACCURACY, PRECISION = 0.95, 0.7
# The chance of a wrong answer, by how far up the order of confidence a row lies.
RISKS = {
    "calibrated": lambda place: 0.5 * (1 - place) ** 3,
    "weak confidence": lambda place: 0.02 + 0.12 * (1 - place),
    "surest rows often wrong": lambda place: np.where(place > 0.98, 0.3, 0.4 * (1 - place) ** 3),
    "flat just under the floor": lambda place: np.full_like(place, 0.055),
    "perfect, then a cliff": lambda place: np.where(place > 0.3, 0, 0.7),
}
ABSTAINING = [
    *((shape, rows, "plain") for rows in (500, 5000) for shape in RISKS),
    *(
        (shape, 2000, design)
        for design in ("five grades", "clusters", "weights by class", "heavy weights", "audit")
        for shape in ("calibrated", "flat just under the floor")
    ),
]
LABELLING = [
    (labels, shape, design)
    for labels, design in ((5, "plain"), (20, "plain"), (5, "ties"), (5, "clusters"), (5, "heavy weights"))
    for shape in ("unlike", "flat just under the floor")
]


def _alike_in_clusters(random, shape, design):
    """Standard normal noise, of which half the variance is shared within a cluster if there are any."""
    noise = random.standard_normal(shape)
    if design != "clusters":
        return noise
    return (noise[::CLUSTER].repeat(CLUSTER, 0) + random.standard_normal(shape)) / 2**0.5


def _drawn(random, rows, design, favoured):
    """Rows of the population, and the options that say how they were drawn."""
    if design == "clusters":
        firsts = random.integers(POPULATION // CLUSTER, size=rows // CLUSTER) * CLUSTER
        return (firsts[:, None] + np.arange(CLUSTER)).ravel(), {"cluster": np.arange(rows) // CLUSTER}
    if "weights" not in design:
        return random.integers(POPULATION, size=rows), {}
    # Heavy weights spread over a factor of about 50, whatever the row.
    chance = np.exp(np.sin(np.arange(POPULATION)) * 2) if design == "heavy weights" else 1 + 9.0 * favoured
    index = random.choice(POPULATION, rows, p=chance / chance.sum())
    return index, {"weight": 1 / chance[index]}


@cache
def _answers(shape, design):
    random = np.random.default_rng(0)
    place, luck = (ndtr(_alike_in_clusters(random, POPULATION, design)) for _ in range(2))
    actual = random.choice(4, POPULATION, p=[0.5, 0.3, 0.15, 0.05])
    wrong = luck < RISKS[shape](place)
    predicted = (actual + wrong * random.integers(1, 4, POPULATION)) % 4
    return actual, predicted, np.ceil(5 * place) if design == "five grades" else place


def abstaining(case, repeats):
    """With a confidence and without: how often the accuracy truly held, and the mean true coverage."""
    shape, rows, design = case
    actual, predicted, confidence = _answers(shape, design)
    order = np.argsort(-confidence)
    accuracy = np.cumsum((actual == predicted)[order]) / np.arange(1, POPULATION + 1)
    ascending, random, found = confidence[order][::-1], np.random.default_rng(rows), np.zeros((repeats, 2, 2))
    for repeat in range(repeats):
        index, options = _drawn(random, 10 * rows if design == "audit" else rows, design, actual >= 2)
        truth = actual[index]
        if design == "audit":
            # Unsure rows are labelled four times as often as sure ones.
            is_sure = confidence[index] > 0.5
            truth = np.where(random.random(len(index)) < np.where(is_sure, 0.04, 0.16), truth, np.nan)
            options = {"strata": is_sure, "missing": "unlabelled"}
        with warnings.catch_warnings(action="ignore", category=ff.InputWarning):
            sample = ff.evaluate(actual=truth, predicted=predicted[index], score=confidence[index], **options)
        for way, sureness in enumerate((0.95, None)):
            choice = sample.choose_threshold("coverage", require=f"accuracy>={ACCURACY}", confidence=sureness)
            answered = POPULATION - np.searchsorted(ascending, choice.threshold)
            found[repeat, way] = (
                (accuracy[answered - 1] >= ACCURACY, answered / POPULATION) if choice.passed else (1, 0)
            )
    is_a_cut = np.append(np.diff(confidence[order]) < 0, True)
    best = np.flatnonzero(is_a_cut & (accuracy >= ACCURACY)).max(initial=-1) + 1
    return *found.mean(0).T, best / POPULATION


@cache
def _tagged(labels, shape, design):
    random, size = np.random.default_rng(1), (POPULATION, labels)
    share, gap = np.geomspace(0.3, 0.02, labels), np.resize([2.0, 3.5, 2.5, 4.0, 3.0], labels)
    luck = ndtr(_alike_in_clusters(random, size, design))
    # Where precision is flat, some rows without the label score just as those with it do.
    high = luck < (share if shape == "unlike" else share / (PRECISION - 0.02))
    score = expit(_alike_in_clusters(random, size, design) + np.where(shape == "unlike", gap, 6) * high - 2)
    return luck < share, score.round(1) if design == "ties" else score


def labelling(case, repeats, rows=3000):
    """The same for all labels: with a confidence, with it for each label alone, and without."""
    actual, score = _tagged(*case)
    ascending = np.sort(score, 0).T.copy()
    hits = np.cumsum(np.take_along_axis(actual, np.argsort(score, 0), 0)[::-1], 0)[::-1]
    random, found, rule = np.random.default_rng(2), np.zeros((repeats, 3, 2)), f"precision>={PRECISION}"
    for repeat in range(repeats):
        index, options = _drawn(random, rows, case[2], None)
        sample = ff.evaluate(actual=actual[index], score=score[index], task="multilabel", **options)
        # The second leaves each label a risk of 5% once it has been divided.
        for way, sureness in enumerate((0.95, 1 - 0.05 * case[0] * 0.999, None)):
            choice = sample.choose_threshold("recall", require=rule, confidence=sureness)
            first = np.array([*map(np.searchsorted, ascending, choice.thresholds.values())])
            first, claimed = np.minimum(first, POPULATION - 1), np.array([r.met for r in choice.requirements])
            right = hits[first, np.arange(case[0])]
            is_broken = claimed & (right / (POPULATION - first) < PRECISION)
            found[repeat, way] = not is_broken.any(), np.mean(claimed * right / hits[0])
    return found.mean(0).T


def _held(shares):
    return [percent(share, round(share, 3) < 0.95) for share in shares]


def abstaining_table(repeats, each=map):
    results = each(partial(abstaining, repeats=repeats), ABSTAINING)
    lines = [
        [
            f"{rows:,}",
            shape if design == "plain" else f"{shape}, {design}",
            *_held(held),
            *map(percent, [*coverage, best]),
        ]
        for (shape, rows, design), (held, coverage, best) in zip(ABSTAINING, results, strict=True)
    ]
    header = ["rows", "population", "held", "held without", "coverage", "coverage without", "best possible"]
    return markdown(
        f"Highest coverage with accuracy ≥ {ACCURACY}, in %, {repeats:,} samples a row", header, lines
    )


def labelling_table(repeats, each=map):
    results = each(partial(labelling, repeats=repeats), LABELLING)
    lines = [
        [
            str(labels),
            shape if design == "plain" else f"{shape}, {design}",
            *_held(held),
            *map(percent, recall),
        ]
        for (labels, shape, design), (held, recall) in zip(LABELLING, results, strict=True)
    ]
    ways = ("together", "each", "without")
    header = ["labels", "population", *(f"{what}: {way}" for what in ("all held", "recall") for way in ways)]
    return markdown(
        f"Best recall of each label with precision ≥ {PRECISION}, in %, {repeats:,} samples a row",
        header,
        lines,
    )


def report(repeats, each=map):
    return f"{abstaining_table(-(-repeats // 2), each)}\n{labelling_table(-(-repeats // 4), each)}"
