"""Coverage where a value hangs on what a sample seldom holds: rare classes, far errors and empty cells."""

from functools import partial
from typing import NamedTuple

import numpy as np

from fourfold.inference.intervals import interval
from fourfold.inference.paired import difference
from fourfold.inference.settings import Settings
from simulations.confusions import Confusions, diagnostic, erratic_classes, grades, many_classes
from simulations.populations import Ugly, measures_named, truth_of
from simulations.registry import LEAST_COVERAGE
from simulations.tables import markdown, percent


class Case(NamedTuple):
    population: Confusions | Ugly
    rows: int
    rival: Confusions | None = None
    """With a rival, the interval is that of its value minus the population's."""


ZIPF = many_classes(150, name="150, Zipf")
FAR_ERRORS = grades([1] * 5, 0.15, 0.005, name="5 even, 0.5% far")
SPECIFIC = diagnostic(0.3, 0.8, 0.995, name="specificity 99.5%")
TOO_SURE = Ugly("4% wrong labels", skill=1.8, sharpness=2.5, flipped=0.04)
# Each table's metrics, its cases, and the share of the repeats that they get.
TABLES = {
    "Many rare classes": (
        ["macro_precision", "balanced_accuracy", "macro_f1", "weighted_precision"],
        [
            *(Case(ZIPF, rows) for rows in (300, 1000, 3000, 10_000)),
            Case(many_classes(150, pull=0, name="150, Zipf, errors spread evenly"), 2000),
            Case(many_classes(60, 1.6, 0.97, 0.1, name="60, steep"), 3000),
            Case(many_classes(80, 0.8, 0.5, 0.95, name="80, the rare ones easiest"), 800),
            Case(erratic_classes(100, 1, name="100, erratic"), 1500),
            Case(erratic_classes(40, 2, blind=0.3, name="40, erratic, 12 never predicted"), 1000),
            Case(erratic_classes(8, 3, name="8, erratic"), 40),
            Case(many_classes(3, 2, 0.97, 0.1, name="3, the last 8% and hard"), 15),
            Case(ZIPF, 3000, many_classes(150, pull=0)),
            Case(erratic_classes(100, 1, name="100, erratic"), 1500, erratic_classes(100, 1, blind=0.3)),
        ],
        0.4,
    ),
    "Rare far errors": (
        ["linear_kappa", "quadratic_kappa"],
        [
            *(Case(FAR_ERRORS, rows) for rows in (100, 300, 2000)),
            Case(grades([70, 10, 12, 5, 3], 0.1, 0.01, name="5 uneven, 1% far"), 200),
            Case(grades([1, 3, 8, 15, 20, 20, 15, 8, 3, 1], 0.3, 0.004, name="10, a bell, 0.4% far"), 400),
            Case(grades([5, 1, 5], 0.02, 0.02, name="3, 2% far"), 80),
            Case(grades([1] * 5, 0.15, 0, name="5 even, none far"), 300),
            Case(FAR_ERRORS, 300, grades([1] * 5, 0.2, 0)),
        ],
        1,
    ),
    "Nearly empty cells": (
        ["lr_positive", "lr_negative", "odds_ratio", "lift"],
        [
            *(Case(SPECIFIC, rows) for rows in (100, 400)),
            Case(diagnostic(0.1, 0.98, 0.7, name="recall 98%"), 200),
            Case(diagnostic(0.5, 0.99, 0.99, name="both 99%"), 60),
            Case(diagnostic(0.02, 0.3, 0.998, name="2% positive, recall 30%"), 300),
            Case(diagnostic(0.4, 0.03, 0.98, name="hardly any alarms"), 150),
            Case(SPECIFIC, 400, diagnostic(0.3, 0.9, 0.98)),
        ],
        1,
    ),
    "Partial AUC": (
        ["partial_auc_0.01", "partial_auc_0.1", "partial_auc_recall_0.9"],
        [
            *(Case(TOO_SURE, rows) for rows in (200, 1000)),
            Case(Ugly("strong, 1% wrong labels", (0.5, 0.5), skill=3, flipped=0.01), 300),
            Case(Ugly("5% positive", (0.95, 0.05), skill=1.8), 400),
            Case(Ugly("90% positive, 2% wrong labels", (0.1, 0.9), skill=2.4, flipped=0.02), 300),
            Case(Ugly("weak, ties", skill=0.5, digits=1), 200),
        ],
        0.4,
    ),
}


def outcomes(case, names, repeats):
    """For each metric, the share of samples whose interval held the truth, and of those that got one."""
    (population, rows, rival), measures = case, measures_named(*names)
    is_table = isinstance(population, Confusions)
    true = (population.truth(measures) if is_table else truth_of(population, measures))(rows)
    if rival:
        true = rival.truth(measures)(rows) - true
    random, found = np.random.default_rng(rows), []
    for repeat in range(repeats):
        samples = population.draw_beside(rival, random, rows) if rival else population.draw(random, rows)
        each = [(difference if rival else interval)(m, *samples, Settings(seed=repeat)) for m in measures]
        found.append([(one.low, one.high) for one in each])
    low, high = np.transpose(found, (2, 0, 1))
    return ((low <= true) & (true <= high)).mean(0), (~np.isnan(low)).mean(0)


def _cell(held, given):
    if not given:
        return "none given"
    covered = percent(held / given, round(held / given, 3) < LEAST_COVERAGE)
    return covered if given >= 0.995 else f"{covered} (of {100 * given:.2g}%)"


def _line(case, names, repeats):
    name = case.population.name + ": difference" * bool(case.rival)
    return [name, f"{case.rows:,}", *map(_cell, *outcomes(case, names, repeats))]


def report(repeats, map_each=map):
    tables = []
    for title, (names, cases, part) in TABLES.items():
        count = max(int(repeats * part), 1)
        lines = map_each(partial(_line, names=names, repeats=count), cases)
        header = ["population", "rows", *names]
        tables.append(markdown(f"{title}: coverage in %, {count:,} samples a row", header, lines))
    return "\n".join(tables)
