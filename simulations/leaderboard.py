"""How often the set that is tied with the best holds the truly best model, and how small it is."""

import numpy as np

from simulations.contests import Contest, Retrained
from simulations.populations import Population, Ugly, zipf
from simulations.tables import markdown, percent

LEVEL = 0.95
NOISY = Ugly("overconfident, 10% wrong labels", sharpness=3, flipped=0.1)
RARE_CLASSES = Ugly("20 classes, Zipf", zipf(20), 2.2, has_scores=False)
CASES = [
    (Population(), "accuracy", 3, 1000),
    (Population(), "accuracy", 12, 100),
    (Population(), "accuracy", 50, 1000),
    (Population(balanced=False), "f1", 5, 1000),
    (Population(balanced=False), "roc_auc", 12, 400),
    (Population(balanced=False), "average_precision", 5, 400),
    (Population(design="weights"), "accuracy", 5, 400),
    (Population(design="clusters"), "roc_auc", 12, 100),
    (Retrained(Population(), 3), "accuracy", 5, 1000),
    (NOISY, "log_loss", 12, 200),
    (RARE_CLASSES, "macro_f1", 5, 400),
]
WORST_SPOILT = 0.3


def _in_the_set(contest, metric):
    """By the models' numbers. One that could not be tested is not ruled out."""
    tied = dict(contest.compared(metric=metric).ranking.select("model", "tied_with_best").rows())
    return np.array([tied[str(number)] is not False for number in range(len(tied))])


def held_among_equals(population, metric, models, rows, repeats):
    """The hardest case: the best leads by next to nothing. Any of the models could be it, so all count."""
    random = np.random.default_rng(rows + models)
    contests = (Contest.drawn(population, random, rows, models) for _ in range(repeats))
    return np.mean([_in_the_set(each, metric) for each in contests])


def held_among_unequals(population, metric, models, rows, repeats):
    """How often the best is in the set, and the set's mean size. The models come in a random order."""
    random, found = np.random.default_rng(rows * models), []
    for _ in range(repeats):
        contest, order = Contest.drawn(population, random, rows, models), random.permutation(models)
        for model, share in zip(order, np.linspace(0, WORST_SPOILT, models), strict=True):
            contest = contest.spoilt(random, model, share)
        tied = _in_the_set(contest, metric)
        found.append((tied[order[0]], tied.sum()))
    return np.mean(found, 0)


def report(repeats):
    lines, fewer = [], max(repeats // 5, 1)
    for case in CASES:
        population, metric, models, rows = case
        equal, (unequal, size) = held_among_equals(*case, fewer), held_among_unequals(*case, fewer)
        held = [percent(share, share < LEVEL) for share in (equal, unequal)]
        lines.append([population.name, metric, models, f"{rows:,}", *held, f"{size:.1f}"])
    header = ["population", "metric", "models", "rows", "equal models", "unequal models", "their set's size"]
    return markdown(f"Tied sets that hold the best model, in %, {fewer:,} comparisons a cell", header, lines)
