"""Coverage and width where few rows are labelled: audits, strata, unlabelled rows and a proxy label."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from zlib import crc32

import numpy as np
from scipy.special import expit

import fourfold as ff
from simulations.tables import markdown, percent

METRICS = ("accuracy", "precision", "recall", "f1", "mcc", "roc_auc", "average_precision", "brier")
OF_MANY = ("accuracy", "macro_f1", "balanced_accuracy", "kappa", "recall[1]")
TRUTH_ROWS, LOWEST = 3_000_000, 0.9


@dataclass(frozen=True)
class World:
    """Two classes with normal log-odds. `hidden` of the positives look just like negatives."""

    prevalence: float
    gap: float
    cut: float
    hidden: float = 0.0
    metrics = METRICS

    def draw(self, random, rows):
        actual = random.random(rows) < self.prevalence
        stands_out = actual & (random.random(rows) >= self.hidden)
        score = expit(self.gap * (self.gap * stands_out + random.standard_normal(rows) - self.cut))
        return {"actual": actual.astype(float), "score": score}


@dataclass(frozen=True)
class ManyClasses:
    """Five classes, of which the first is common and takes most of the mistakes."""

    metrics = OF_MANY

    def draw(self, random, rows):
        actual = random.choice(5, rows, p=[0.9, 0.04, 0.03, 0.02, 0.01])
        mistaken = np.where((actual > 0) & (random.random(rows) < 0.6), 0, random.integers(0, 5, rows))
        is_wrong = random.random(rows) < np.where(actual > 0, 0.2, 0.02)
        return {"actual": actual.astype(float), "predicted": np.where(is_wrong, mistaken, actual)}


@dataclass(frozen=True)
class LongTail:
    """Classes whose sizes fall as 1, 1/2, 1/3 and so on. A fifth of the answers are guesses."""

    classes: int
    metrics = OF_MANY

    def draw(self, random, rows):
        sizes = 1 / np.arange(1, self.classes + 1)
        actual, guess = random.choice(self.classes, (2, rows), p=sizes / sizes.sum())
        return {
            "actual": actual.astype(float),
            "predicted": np.where(random.random(rows) < 0.8, actual, guess),
        }


RARE, HIDDEN, COMMON = World(0.005, 3.2, 2.4), World(0.02, 3.5, 2.3, hidden=0.1), World(0.3, 2.0, 1.2)


@cache
def truth_of(world):
    found = ff.evaluate(**world.draw(np.random.default_rng(0), TRUTH_ROWS))
    return {name: found[name].value for name in world.metrics}


def flagged(rows):
    return rows["score"] >= 0.5 if "score" in rows else rows["predicted"] > 0


def drawn_from(random, strata, sizes):
    """Which rows are drawn when each stratum gives so many, and how many each stands for."""
    weight = np.zeros(len(strata))
    for stratum, size in enumerate(sizes):
        (members,) = np.nonzero(strata == stratum)
        chosen = random.choice(members, min(size, len(members)), replace=False)
        weight[chosen] = len(members) / max(len(chosen), 1)
    return weight


def weighted(rows, weight, **more):
    return {name: each[weight > 0] for name, each in (rows | {"weight": weight} | more).items()}


def unlabelled(rows, weight, **more):
    return rows | {"actual": np.where(weight > 0, rows["actual"], np.nan), "missing": "unlabelled"} | more


def audit(random, rows, cleared=1000, alarms=1000):
    return weighted(rows, drawn_from(random, flagged(rows), (cleared, alarms)))


def small_audit(random, rows):
    return audit(random, rows, 150, 150)


def by_score(random, rows):
    chance = np.clip(rows["score"] ** 0.5 / 4, 0.005, 1)
    return weighted(rows, (random.random(len(chance)) < chance) / chance)


def cases_and_controls(random, rows):
    return weighted(rows, drawn_from(random, rows["actual"], (400, 100)))


def banded(random, rows):
    bands = np.searchsorted([0.01, 0.1, 0.5, 0.9], rows["score"])
    return weighted(rows, drawn_from(random, bands, [100] * 5), strata=bands)


def tiny_strata(random, rows):
    bands = np.argsort(np.argsort(rows["score"])) * 100 // len(rows["score"])
    return weighted(rows, drawn_from(random, bands, [3] * 100), strata=bands)


def audit_among_all(random, rows):
    return unlabelled(rows, drawn_from(random, flagged(rows), (300, 200)))


def at_random(random, rows):
    return unlabelled(rows, drawn_from(random, np.zeros(len(rows["actual"])), [300]))


def judged(judge, labelled=at_random):
    def design(random, rows):
        proxy = judge(random, rows)
        return labelled(random, rows | {"proxy": proxy.astype(int)})

    return design


def right_in(share):
    def judge(random, rows):
        classes = rows["actual"].max() + 1
        wrong = (rows["actual"] + random.integers(1, classes, len(rows["actual"]))) % classes
        return np.where(random.random(len(wrong)) < share, rows["actual"], wrong)

    return judge


def flatterer(random, rows):
    """Sides with the model in half of its mistakes."""
    return np.where(random.random(len(rows["actual"])) < 0.5, flagged(rows), right_in(0.97)(random, rows))


def grader(random, rows):
    return np.clip(random.normal(25 + 50 * rows["actual"], 17).round(), 0, 100)


def disputes_first(random, rows):
    answers = rows["predicted"] if "predicted" in rows else flagged(rows)
    return unlabelled(rows, drawn_from(random, rows["proxy"] != answers, (150, 150)))


@dataclass(frozen=True)
class Design:
    name: str
    world: World | ManyClasses | LongTail
    rows: int
    labelled: Callable

    def samples(self, repeats):
        random = np.random.default_rng(crc32(self.name.encode()))
        return (self.labelled(random, self.world.draw(random, self.rows)) for _ in range(repeats))


DESIGNS = [
    Design("audit, 0.5% positives: `weight`", RARE, 100_000, audit),
    Design("audit of 300, confident misses: `weight`", HIDDEN, 50_000, small_audit),
    Design("audit of 6,000: `weight`", HIDDEN, 50_000, lambda random, rows: audit(random, rows, 5000)),
    Design("drawn by score: `weight`", HIDDEN, 50_000, by_score),
    Design("100 cases, 400 controls: `weight`", HIDDEN, 50_000, cases_and_controls),
    Design("5 bands of score: `strata`", HIDDEN, 50_000, banded),
    Design("100 strata of 3 rows: `strata`", COMMON, 20_000, tiny_strata),
    Design("audit: `unlabelled`", HIDDEN, 20_000, audit_among_all),
    Design("300 at random: `unlabelled`", COMMON, 20_000, at_random),
    Design("judge right in 93%: `proxy`", COMMON, 20_000, judged(right_in(0.93))),
    Design("judge right in 99%: `proxy`", COMMON, 20_000, judged(right_in(0.99))),
    Design(
        "judge right in 93%, 5% positives: `proxy`", World(0.05, 2.6, 1.8), 20_000, judged(right_in(0.93))
    ),
    Design("judge who grades from 0 to 100: `proxy`", COMMON, 20_000, judged(grader)),
    Design("useless judge: `proxy`", COMMON, 20_000, judged(right_in(0.5))),
    Design("judge who flatters the model: `proxy`", COMMON, 20_000, judged(flatterer)),
    Design("disputed rows labelled first: `proxy`", COMMON, 20_000, judged(right_in(0.93), disputes_first)),
    Design(
        "5 classes, audit: `weight`",
        ManyClasses(),
        50_000,
        lambda random, rows: audit(random, rows, 300, 300),
    ),
    Design("5 classes, judge right in 93%: `proxy`", ManyClasses(), 20_000, judged(right_in(0.93))),
    Design("10 classes, judge right in 93%: `proxy`", LongTail(10), 20_000, judged(right_in(0.93))),
    Design(
        "10 classes, disputed rows first: `proxy`",
        LongTail(10),
        20_000,
        judged(right_in(0.93), disputes_first),
    ),
]


def measured(design, repeats):
    """For each metric, the share of the given intervals that cover, and their mean width."""
    truth, bounds = truth_of(design.world), []
    with warnings.catch_warnings(action="ignore", category=ff.InputWarning):
        for given in design.samples(repeats):
            found = ff.evaluate(**given)
            bounds.append([(found[name].low, found[name].high) for name in truth])
    low, high = np.array(bounds).T
    values = np.array(list(truth.values()))[:, None]
    covered = ((low <= values) & (values <= high)).sum(1) / np.maximum((low == low).sum(1), 1)
    return dict(zip(truth, covered, strict=True)), dict(zip(truth, np.nanmean(high - low, 1), strict=True))


def coverage_row(job):
    design = DESIGNS[job[0]]
    return [design.name, *(percent(share, share < LOWEST) for share in measured(design, job[1])[0].values())]


def by_ppi(given):
    """PPI++ on whether each row is right. It has no interval for F1."""
    from ppi_py import ppi_mean_ci

    has_label, answers = ~np.isnan(given["actual"]), flagged(given)
    right, seems_right = (1.0 * (given[name] == answers) for name in ("actual", "proxy"))
    return np.ravel(
        ppi_mean_ci(right[has_label], seems_right[has_label], seems_right[~has_label], alpha=0.05)
    )


def width_row(job):
    design, ratios, peer = DESIGNS[job[0]], [], []
    for given in design.samples(job[1]):
        helped = ff.evaluate(**given)
        alone = ff.evaluate(**{name: given[name][~np.isnan(given["actual"])] for name in ("actual", "score")})
        ratios.append(
            [[ev[name].high - ev[name].low for name in ("f1", "accuracy")] for ev in (helped, alone)]
        )
        peer += [by_ppi(given)] if find_spec("ppi_py") else []
    helped, alone = np.mean(ratios, 0)
    row = [design.name, *(f"{ratio:.2f}" for ratio in helped / alone)]
    if not peer:
        return [*row, "not installed", ""]
    (low, high), truth = np.array(peer).T, truth_of(design.world)["accuracy"]
    return [*row, f"{np.mean(high - low) / alone[1]:.2f}", percent(np.mean((low <= truth) & (truth <= high)))]


def decision_row(job):
    """Of the thresholds given for a recall of 0.6, those that miss it; and the false alarms of tests."""
    design, random = DESIGNS[job[0]], np.random.default_rng(1)
    population = design.world.draw(np.random.default_rng(0), TRUTH_ROWS)
    highest = np.quantile(population["score"][population["actual"] == 1], 0.4)
    given_at_all, counts = 0, np.zeros(5)
    for given in design.samples(job[1]):
        choice = ff.evaluate(**given).choose_threshold("precision", require="recall>=0.6", confidence=0.95)
        given_at_all += choice.passed
        sliced = ff.evaluate(**given, by=random.integers(0, 4, len(given["score"])), metric="recall")
        # Two equally good models: the one that was audited, blurred in two ways.
        blurred = {name: given["score"] ** random.lognormal(0, 0.7, len(given["score"])) for name in "ab"}
        strata = {"strata": flagged(given)} if "missing" in given else {}
        tests = ff.compare(**given | {"score": blurred} | strata)
        alarms = [tests[name].p < 0.05 for name in ("recall", "f1", "roc_auc")]
        counts += [choice.passed and choice.threshold > highest, sliced.slices["flagged"].any(), *alarms]
    return [design.name, percent(given_at_all / job[1]), *(percent(x, x > 0.065) for x in counts / job[1])]


def report(repeats, apply=map):
    def rows(row_of, wanted, repeats=repeats):
        return list(apply(row_of, [(place, repeats) for place, each in enumerate(DESIGNS) if wanted(each)]))

    def is_binary(design):
        return isinstance(design.world, World)

    def is_judged(design):
        return is_binary(design) and design.name.startswith(("judge", "useless"))

    def is_decided_on(design):
        return design.name.startswith(("audit of 6", "drawn", "100 cases", "audit:", "judge right in 99"))

    tests = ["threshold given", "and misses", "slice flagged", "recall differs", "F1 differs", "AUC differs"]
    widths = ["F1", "accuracy", "accuracy by ppi_py", "which covers"]
    return "\n".join(
        [
            markdown("Coverage with few labels", ["design", *METRICS], rows(coverage_row, is_binary)),
            markdown(
                "With several classes", ["design", *OF_MANY], rows(coverage_row, lambda x: not is_binary(x))
            ),
            markdown(
                "Width against the labels alone",
                ["design", *widths],
                rows(width_row, is_judged, repeats // 2),
            ),
            markdown(
                "Thresholds and tests", ["design", *tests], rows(decision_row, is_decided_on, repeats // 2)
            ),
        ]
    )
