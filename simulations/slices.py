"""False alarms and power of the tests of gaps, of changes within slices, and of trends."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit
from scipy.stats import norm

import fourfold as ff
from fourfold.results.comparison.slices import slice_changes
from fourfold.results.evaluation.slices import slices_of
from fourfold.results.evaluation.slicing.gaps import gaps_of
from fourfold.results.evaluation.slicing.late_labels import late_label_notes
from fourfold.results.evaluation.slicing.reference import contrasts, reference_of
from simulations.tables import markdown, percent

RISK = 0.05
FIRST_MONDAY = np.datetime64("2026-01-05")


@dataclass(frozen=True)
class World:
    """Groups of rows. A model finds `recall` of each one's positives, and flags a tenth of the rest."""

    name: str
    sizes: tuple
    recall: object = 0.8
    positives: object = 0.3
    design: str = ""
    wobble: float = 0.0
    """The standard deviation of each group's own recall, on the probit scale."""
    metric: str = "recall"

    def draw(self, random, recalls=None):
        """The arguments of `evaluate`, with a list of scores: one for each of `recalls`."""
        size = len(self.sizes)
        group = np.repeat(np.arange(size), self.sizes)
        rows, given = len(group), {}
        actual = random.random(rows) < np.broadcast_to(self.positives, size)[group]
        shared = random.standard_normal(rows)
        if self.design == "weights":
            given["weight"] = random.lognormal(0, 1, rows)
        elif self.design:
            users = self.design == "users"
            given["cluster"] = random.integers(0, 40, rows) if users else np.arange(rows) // 10
            shared = 0.6 * shared + 0.8 * random.standard_normal(rows)[given["cluster"]]
        scores = []
        for recall in recalls or [self.recall]:
            centre = (norm.ppf(recall) + self.wobble * random.standard_normal(size))[group]
            noise = 0.8 * shared + 0.6 * random.standard_normal(rows)
            scores.append(expit(2 * (np.where(actual, centre, norm.ppf(0.1)) + noise)))
        return {"actual": actual, "by": group, "metric": self.metric, **given}, scores

    def evaluate(self, random, as_weeks=False, **options):
        given, (score,) = self.draw(random)
        answers = {"score": score} if self.metric in OF_SCORES else {"predicted": score >= 0.5}
        if as_weeks:
            days = FIRST_MONDAY + 7 * np.arange(len(self.sizes))
            given["by"] = days.astype(str)[given["by"]]
        return ff.evaluate(**given, **answers, **options)


OF_SCORES = ("roc_auc", "average_precision", "log_loss", "ece")
UNEVEN = (1800, 1200, 300, 200, 16, 9)
MANY = tuple(600 // rank + 2 for rank in range(1, 51))
WEEKS = (300,) * 26
GROWING = tuple(np.geomspace(8, 1500, 26).astype(int))


def lowered(size, place, recall):
    return np.where(np.arange(size) == place, recall, 0.8)


GAPS = [
    World("2 equal groups", (300, 200)),
    World("6 equal groups, two of them tiny", UNEVEN),
    World("50 equal groups, most small", MANY),
    World("6 equal groups, weights", UNEVEN, design="weights"),
    World("6 equal groups, clusters of 10 rows", UNEVEN, design="clusters"),
    World("6 equal groups, 40 users across them", UNEVEN, design="users"),
    World("6 groups, the second at 0.7", UNEVEN, lowered(6, 1, 0.7)),
    World("50 groups, the second at 0.6", MANY, lowered(50, 1, 0.6)),
]
CHANGES = [
    (World("20 slices", MANY[:20], metric="accuracy"), None),
    (World("20 slices", MANY[:20], metric="f1"), None),
    (World("6 slices", UNEVEN, metric="roc_auc"), None),
    (World("6 slices, weights", UNEVEN, design="weights"), None),
    (World("6 slices, clusters of 10 rows", UNEVEN, design="clusters"), None),
    (World("20 slices, the second falls to 0.6", MANY[:20]), lowered(20, 1, 0.6)),
]
SLOW_FALL, STEP = np.linspace(0.85, 0.75, 26), np.where(np.arange(26) < 17, 0.8, 0.65)
TRENDS = [
    World("steady", WEEKS, metric="f1"),
    World("steady, 4 weeks", WEEKS[:4], metric="f1"),
    World("steady, 150 weeks of 10 rows", (10,) * 150, metric="f1"),
    World("steady, growing from 8 to 1,500 rows", GROWING, 0.97),
    World("steady, growing", GROWING[::2], metric="average_precision"),
    World("steady, positives from 50% to 5%", WEEKS[:12], 0.8, np.linspace(0.5, 0.05, 12), metric="roc_auc"),
    World("steady, weeks that vary at random", WEEKS, wobble=0.3),
    World("steady, weights", WEEKS, design="weights"),
    World("steady, clusters of 10 rows", WEEKS, design="clusters"),
    World("steady, 40 users", WEEKS, design="users"),
    World("from 0.85 slowly to 0.75", WEEKS, SLOW_FALL),
    World("from 0.8 to 0.65 in week 18", WEEKS, STEP),
]


def gap_rates(world, repeats):
    """How often a gap in recall was found, and named wrongly; and how often two intervals held the truth."""
    random, found = np.random.default_rng(len(world.sizes)), np.zeros((repeats, 4))
    truth = np.broadcast_to(world.recall, len(world.sizes))
    for row in found:
        slices = slices_of(world.evaluate(random, reference=0)._model)
        gap = gaps_of(slices)[0]
        ends = [end.number for end in gap.widest or ()]
        is_wrong = bool(ends) and (np.ptp(truth) == 0 if None in ends else truth[ends[0]] >= truth[ends[1]])
        differences, ratios = contrasts(slices, reference_of(slices))[gap.measure]
        pairs = ((differences[1], truth[1] - truth[0]), (ratios[1], truth[1] / truth[0]))
        row[:] = gap.beyond_noise.found is True, is_wrong, *(x.low <= true <= x.high for x, true in pairs)
    return found.mean(0)


def change_rates(world, new_recall, repeats):
    """How often the changed slice was flagged, and the mean share of false flags among all flags."""
    random, found = np.random.default_rng(len(world.sizes)), np.zeros((repeats, 2))
    for row in found:
        given, scores = world.draw(random, [world.recall, world.recall if new_recall is None else new_recall])
        both = dict(zip(("old", "new"), scores, strict=True))
        answers = both if world.metric in OF_SCORES else {name: each >= 0.5 for name, each in both.items()}
        compared = ff.compare(**given, **{"score" if world.metric in OF_SCORES else "predicted": answers})
        flagged = [each.by["by"] for each in slice_changes(compared._differences, 1) if each.finding.found]
        is_found = new_recall is not None and "1" in flagged
        row[:] = is_found, (len(flagged) - is_found) / max(len(flagged), 1)
    return found.mean(0)


def trend_rates(world, repeats):
    """How often a slope or a step was reported, a step, one near the true one, and any single period."""
    random, found = np.random.default_rng(len(world.sizes)), np.zeros((repeats, 6))
    sizes, weeks = np.array(world.sizes), np.arange(len(world.sizes))
    # Mondays are given as plain dates, so the slope is by the day.
    slope = np.polyfit(7 * weeks, np.broadcast_to(world.recall, len(sizes)), 1, w=sizes**0.5)[0]
    for row in found:
        ev = world.evaluate(random, as_weeks=True)
        trend = ev.trend()
        week = trend.change_at and (np.datetime64(trend.change_at) - FIRST_MONDAY).astype(int) // 7
        row[:] = (
            trend.p < RISK or week is not None,
            week is not None,
            week is not None and abs(week - 17) <= 1,
            trend.low <= slope <= trend.high,
            world.metric == "recall" and any(each.found for each in slices_of(ev._model).worse),
            any(note.code == "labels-may-be-late" for note in late_label_notes(ev._model)),
        )
    return found.mean(0)


def _alarms(share):
    return percent(share, round(share, 3) > RISK)


def gap_table(repeats):
    rows = []
    for world in GAPS:
        found, wrong, *held = gap_rates(world, repeats)
        rows.append(
            [world.name, percent(found) if np.ptp(world.recall) else "", _alarms(wrong), *map(percent, held)]
        )
    header = ["groups", "true gap found", "false gap named", "difference covered", "ratio covered"]
    return markdown(f"Gaps in recall, in %, {repeats:,} samples a row", header, rows)


def change_table(repeats):
    rows = []
    for world, new_recall in CHANGES:
        found, false = change_rates(world, new_recall, repeats)
        rows.append([world.name, world.metric, "" if new_recall is None else percent(found), _alarms(false)])
    header = ["slices", "metric", "true change found", "false discoveries"]
    return markdown(f"Changes within slices, in %, {repeats:,} pairs of models a row", header, rows)


def trend_table(repeats):
    rows = []
    for world in TRENDS:
        found, step, near, held, single, late = trend_rates(world, repeats)
        is_steady = not np.ptp(world.recall)
        rows.append(
            [
                world.name,
                world.metric,
                _alarms(found) if is_steady else percent(found),
                percent(step) + (f" ({percent(near)} within a week)" if world.recall is STEP else ""),
                percent(held),
                "" if is_steady else percent(single),
                percent(late),
            ]
        )
    header = ["recall", "metric", "slope or step", "step", "slope covered", "any single week", "late labels"]
    return markdown(f"Trends reported, in %, {repeats:,} samples a row", header, rows)


def report(repeats):
    return "\n".join(
        [gap_table(repeats), change_table(max(repeats // 4, 1)), trend_table(max(repeats // 2, 1))]
    )
