"""How often 95% intervals hold the true value."""

from dataclasses import replace
from functools import partial
from itertools import chain, product

import numpy as np

from fourfold.base.arrays import divide
from fourfold.inference.intervals import interval
from fourfold.inference.settings import Settings
from simulations.populations import Population, measures_named, truth_of
from simulations.tables import markdown, percent

SIZES = (30, 200, 5000)
POPULATIONS = [
    Population(classes, balanced, design)
    for design, classes, balanced in product(("plain", "weights", "clusters"), (2, 10), (True, False))
] + [Population(2, balanced, strong=True) for balanced in (True, False)]
POPULATIONS += [Population(2, balanced, "one-class clusters") for balanced in (True, False)]
HEADER = ["precision", "recall", "F1", "macro F1", "MCC", "kappa", "AUC", "AP"]


def measures_for(population):
    """With many classes: the last class's precision, recall and F1, and macro AUC and AP."""
    of_class = measures_named("precision", "recall", "f1")
    prefix = "" if population.classes == 2 else "macro_"
    return [
        *(replace(measure, label=population.classes - 1) for measure in of_class),
        *measures_named("macro_f1", "mcc", "kappa", f"{prefix}roc_auc", f"{prefix}average_precision"),
    ]


def coverage(population, rows, repeats, measures, truth):
    """For each measure, the share of the intervals given that hold its true value; and their number."""
    random, held, given = np.random.default_rng(rows), 0, 0
    for repeat in range(repeats):
        (sample,) = population.draw(random, rows)
        low, high = np.array([interval(measure, sample, Settings(seed=repeat))[:2] for measure in measures]).T
        true = truth(sample.mass.weight.sum())
        held += (low <= true) & (true <= high)
        # Ties can leave a population without a top 1%, and so without a value to hold.
        given += ~np.isnan(low) & ~np.isnan(true)
    return divide(held, given), given


def misses_target(share, rows):
    return not (0.93 <= round(share, 3) <= 0.975 if rows >= 200 else round(share, 3) >= 0.9)


def lines_of(population, repeats):
    measures = measures_for(population)
    truth = truth_of(population, measures)
    lines = []
    for rows in SIZES:
        shares, _ = coverage(population, rows, repeats, measures, truth)
        lines.append([population.name, f"{rows:,}", *(percent(s, misses_target(s, rows)) for s in shares)])
    return lines


def report(repeats, map_each=map):
    lines = chain.from_iterable(map_each(partial(lines_of, repeats=repeats), POPULATIONS))
    return markdown(f"Coverage in %, {repeats:,} samples a row", ["population", "rows", *HEADER], lines)
