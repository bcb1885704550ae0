"""Coverage, width and false alarms of the metrics that are read at a found threshold."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from fourfold.inference.intervals import interval
from fourfold.inference.paired import difference
from fourfold.inference.settings import Settings
from fourfold.measures.values import value_of
from fourfold.tally.mass import Mass, Strata
from fourfold.tally.sample import Sample
from fourfold.tally.scores import Scores
from simulations.false_alarms import RISK, paired_alarms, slice_alarms
from simulations.populations import Population, Ugly, mass_of, measures_named, zipf
from simulations.tables import markdown, percent

LEAST_COVERAGE = 0.92
NAMES = (
    "recall_at_specificity_0.95",
    "specificity_at_recall_0.9",
    "recall_at_fpr_0.01",
    "precision_at_recall_0.9",
    "recall_at_precision_0.9",
    "precision_at_top_0.01",
    "recall_at_top_0.01",
    "lift_at_top_0.1",
    "eer",
)


@dataclass(frozen=True)
class Binary:
    """Normal scores, with the positives' raised by the skill."""

    positives: float = 0.5
    skill: float = 1.8
    spread: float = 1.0
    """The standard deviation of the positives' scores, where that of the negatives' is 1."""
    flipped: float = 0.0
    """The share of labels that are wrong, which levels precision off below 1."""
    step: float = 0.0
    """What scores are rounded to a multiple of."""
    design: str = "plain"
    gain: float = 0.0
    """How much more skill each further model has."""

    def draw(self, random, rows, models=1):
        drawn = 4 * rows if self.design == "audit" else rows
        actual = random.random(drawn) < self.positives
        shared, skill = random.standard_normal(drawn), np.full(drawn, self.skill)
        weight = cluster = None
        if self.design.endswith("clusters"):
            cluster = np.arange(drawn) // 10
            actual = actual[cluster] if self.design == "one-class clusters" else actual
            shared = 0.7 * shared + 0.7 * random.standard_normal(drawn)[cluster]
            skill += 0.6 * random.standard_normal(drawn)[cluster]
        if self.design == "weights":
            weight = np.exp(0.3 * shared * np.where(actual, -1, 1) + 0.8 * random.standard_normal(drawn))
        noises = (0.8 * shared + 0.6 * random.standard_normal(drawn) for _ in range(models))
        scores = [np.where(actual, skill + k * self.gain + self.spread * x, x) for k, x in enumerate(noises)]
        scores = [np.round(each / self.step) for each in scores] if self.step else scores
        actual = actual ^ (random.random(drawn) < self.flipped)
        kept, mass = slice(None), mass_of(drawn, weight, cluster)
        if self.design == "audit":
            kept, mass = _audited(scores[0], rows)
        return [Sample(mass, None, 1, Scores(actual[kept], each[kept], mass)) for each in scores]


def _audited(score, rows):
    """Half the labels go to the fifth of the rows that scores highest."""
    high = score > np.quantile(score, 0.8)
    sizes, half = np.bincount(high), rows // 2
    kept = np.concatenate([np.flatnonzero(side)[:half] for side in (~high, high)])
    stratum = high[kept].astype(int)
    plain = mass_of(len(kept), (sizes / half)[stratum])
    strata = Strata(stratum, np.full(2, float(half)), 1 - half / sizes)
    return kept, Mass(plain.n, plain.weight, plain.square, None, strata, "prediction")


# Each row's population, its rows, the average if any, and its share of the repeats.
COVERAGE = {
    "100 of each class": (Binary(), 200, "", 1),
    "1,000 of each class": (Binary(), 2000, "", 1),
    "100 positives in 5,000": (Binary(0.02, 2.5), 5000, "", 1),
    "weak": (Binary(skill=0.4), 200, "", 1),
    "nearly separated": (Binary(skill=4.5), 200, "", 1),
    "unequal spreads": (Binary(spread=2.5, skill=2.5), 200, "", 1),
    "3% wrong labels": (Binary(skill=4, flipped=0.03), 200, "", 1),
    "precision level at 0.89": (Binary(skill=5, flipped=0.11), 2000, "", 1),
    "no skill, 89.9% positive": (Binary(0.899, 0), 2000, "", 1),
    "ties": (Binary(step=0.65), 200, "", 1),
    "ties, 1,000 of each": (Binary(step=0.65), 2000, "", 1),
    "weights": (Binary(design="weights"), 400, "", 1),
    "40 clusters": (Binary(design="clusters"), 400, "", 1),
    "40 one-class clusters": (Binary(design="one-class clusters"), 400, "", 1),
    "audit": (Binary(0.15, 2.2, design="audit"), 600, "", 1),
    "20 of each class": (Binary(), 40, "", 1),
    "macro, 5 classes": (Population(5, balanced=False), 600, "macro_", 0.3),
    "macro, 30 classes": (Ugly("30", zipf(30), skill=2.5), 1500, "macro_", 0.1),
    "weighted, 5 classes": (Population(5, balanced=False), 600, "weighted_", 0.3),
    "micro, label sets": (Ugly("sets", (0.5, 0.3, 0.15), skill=2, label_sets=True), 300, "micro_", 0.5),
}
ALARMS = {
    "models, 100 of each class": (partial(paired_alarms, Binary(), 200), 0.5),
    "models, 1,000 of each class": (partial(paired_alarms, Binary(), 2000), 0.5),
    "models, ties": (partial(paired_alarms, Binary(step=0.65), 2000), 0.5),
    "models, level precision": (partial(paired_alarms, Binary(skill=5, flipped=0.1), 1000), 0.5),
    "models, weights": (partial(paired_alarms, Binary(design="weights"), 1000), 0.5),
    "models, clusters": (partial(paired_alarms, Binary(design="clusters"), 1000), 0.5),
    "20 slices": (partial(slice_alarms, Binary(), 20), 0.3),
    "20 slices, ties": (partial(slice_alarms, Binary(step=0.65), 20), 0.3),
    "10 slices, clusters": (partial(slice_alarms, Binary(design="clusters"), 10), 0.3),
}


def coverage(population, rows, repeats, measures, truth_rows=1_000_000):
    """For each measure, the share of its intervals that cover, and their mean width.

    The width is a multiple of the range that holds the middle 95% of the values.
    """
    random = np.random.default_rng(rows)
    (many,) = population.draw(random, truth_rows)
    truth, found = np.array([value_of(measure, many) for measure in measures]), []
    for _ in range(repeats):
        (sample,) = population.draw(random, rows)
        values = [float(value_of(measure, sample)) for measure in measures]
        found.append(
            [
                (x, *interval(each, sample, Settings(), x)[:2])
                for each, x in zip(measures, values, strict=True)
            ]
        )
    values, low, high = np.moveaxis(np.ma.masked_invalid(found), -1, 0)
    covered = ((low <= truth) & (truth <= high)).mean(0)
    scatter = [
        np.ptp(np.quantile(each.compressed(), [0.025, 0.975])) if each.count() else 0 for each in values.T
    ]
    return covered.filled(np.nan), ((high - low).mean(0) / np.ma.masked_equal(scatter, 0)).filled(np.nan)


def power(rows, repeats, measures, gain=0.3):
    """How often a better model is found to be so."""
    random, population = np.random.default_rng(rows), Binary(gain=gain)
    pairs = (population.draw(random, rows, models=2) for _ in range(repeats))
    return np.mean(
        [[difference(each, *pair, Settings()).p <= RISK for each in measures] for pair in pairs], 0
    )


def _coverage_rows(name, repeats):
    population, rows, average, part = COVERAGE[name]
    measures = measures_named(*(average + each for each in NAMES))
    truth_rows = 200_000 if average else 1_000_000
    shares, widths = coverage(population, rows, max(int(repeats * part), 1), measures, truth_rows)
    return (
        [name, *("" if np.isnan(x) else percent(x, round(x, 3) < LEAST_COVERAGE) for x in shares)],
        [name, *("" if np.isnan(x) else f"{x:.1f}" for x in widths)],
    )


def _alarm_row(name, repeats):
    alarms, part = ALARMS[name]
    shares = alarms(max(int(repeats * part), 1), measures_named(*NAMES))
    return [name, *(percent(share, round(share, 3) > RISK) for share in shares)]


def report(repeats, map_each=map):
    covered, widths = zip(*map_each(partial(_coverage_rows, repeats=repeats), COVERAGE), strict=True)
    alarms = list(map_each(partial(_alarm_row, repeats=repeats), ALARMS))
    found = power(2000, max(repeats // 5, 1), measures_named(*NAMES))
    tables = {
        "Coverage of operating points in %": covered,
        "Mean width, divided by the range of the middle 95% of the estimates": widths,
        "False alarms of operating points in %": alarms,
        "A better model found, in %": [["AUC 0.93 against 0.90, 1,000 of each class", *map(percent, found)]],
    }
    return "\n".join(markdown(title, ["population", *NAMES], rows) for title, rows in tables.items())
