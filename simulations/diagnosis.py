"""How often a search reports a segment where there is none, and how often it finds a planted one."""

from dataclasses import dataclass
from functools import partial

import numpy as np

import fourfold as ff
from simulations.tables import markdown, percent

RISK, WANTED = 0.05, 0.9
NULL_ROWS, PLANTED_ROWS = 2000, 20_000
# A segment is found if a reported one shares this much of the rows that either has.
OVERLAP = 0.7


def columns(random, rows):
    """Eight columns of every kind, two of them correlated and one with gaps."""
    size = random.normal(size=rows)
    return {
        "country": np.array(["BR", "DE", "FR", "US"], object)[random.integers(4, size=rows)],
        "amount": np.exp(5 + size).round(2),
        "items": random.poisson(np.exp(1 + size / 2)),
        "age": random.integers(18, 80, rows),
        "income": np.where(random.random(rows) < 0.2, np.nan, random.normal(size=rows)),
        "shop": np.array([f"shop {k}" for k in range(200)], object)[random.zipf(1.3, rows) % 200],
        "day": np.datetime64("2026-01-01") + random.integers(60, size=rows),
        "mobile": random.random(rows) < 0.7,
    }


SEGMENTS = {
    "category and number": lambda c: (c["country"] == "BR") & (c["amount"] > np.exp(5.8416)),
    "range and gap": lambda c: np.isnan(c["income"]) & (c["age"] >= 31) & (c["age"] <= 46),
    "date and number": lambda c: (c["day"] >= np.datetime64("2026-02-18")) & (c["age"] >= 64),
}


@dataclass(frozen=True)
class Setting:
    name: str
    metric: str = "accuracy"
    error: float = 0.1
    positives: float = 0.5
    weights: str = ""
    clusters: int = 0
    cluster_sizes: float = 0.0
    """The deviation of their logarithms."""
    scores: bool = False
    two_models: bool = False
    rows: int = 0
    old_errors: float = 1.0
    """How many the first of two models makes for each of the second's."""

    def draw(self, random, rows, segment=None):
        """The table, the options, and which rows are three times as often wrong."""
        table, error, design = columns(random, rows), np.full(rows, self.error), {}
        if self.clusters:
            sizes = random.lognormal(0, self.cluster_sizes, self.clusters)
            cluster = design["cluster"] = random.choice(self.clusters, rows, p=sizes / sizes.sum())
            # Half of the columns describe the cluster, and clusters differ widely in their errors.
            own = columns(random, self.clusters)
            table |= {name: own[name][cluster] for name in ("country", "age", "shop", "mobile")}
            error = (random.beta(2, 5, self.clusters) * 3.5 * self.error)[cluster]
        inside = SEGMENTS[segment](table) if segment else np.zeros(rows, bool)
        actual = random.random(rows) < self.positives
        if self.weights == "counts":
            return self._counted(table, actual, random.random(rows) < error), inside
        if self.weights:
            design["weight"] = random.lognormal(0, 1.5 if self.weights == "wild" else 0.7, rows)

        def answers(error):
            is_high = actual ^ (random.random(rows) < error)
            # A wrong score is now and then very sure of itself.
            margin = np.abs(random.standard_t(3, rows)).clip(0.01, 15)
            return 1 / (1 + np.exp(np.where(is_high, -margin, margin))) if self.scores else is_high

        given = answers(error * np.where(inside, 3, 1))
        given = {"old": answers(error * self.old_errors), "new": given} if self.two_models else given
        role = "score" if self.scores else "predicted"
        return {"data": table, "actual": actual, role: given, "metric": self.metric, **design}, inside

    def _counted(self, table, actual, wrong):
        """One row for each combination of a few columns and the outcome."""
        keys = np.array([table["items"].clip(max=5), table["age"] // 20, table["mobile"], actual, wrong])
        (items, age, mobile, actual, wrong), counts = np.unique(keys, axis=1, return_counts=True)
        given = {"actual": actual, "predicted": actual ^ wrong, "weight": counts, "weight_kind": "frequency"}
        return {"data": {"items": items, "age": age, "mobile": mobile}, **given}


NULLS = [
    Setting("plain"),
    Setting("200 rows", rows=200),
    Setting("1% errors", error=0.01),
    Setting("5% positives", "recall", error=0.3, positives=0.05),
    Setting("weights over three decades", weights="wild"),
    Setting("counted rows", weights="counts"),
    Setting("200 clusters", clusters=200),
    Setting("30 clusters of very unequal size", clusters=30, cluster_sizes=1.2),
    Setting("scores with a long tail", "log_loss", scores=True),
    Setting("scores, 10% positives", "roc_auc", scores=True, positives=0.1),
    Setting("two equal models", two_models=True),
    Setting("second model worse everywhere, clusters", two_models=True, clusters=100, old_errors=0.5),
]
PLANTED = [
    *((Setting("plain"), segment) for segment in SEGMENTS),
    (Setting("weights", weights="mild"), "category and number"),
    (Setting("2,000 clusters", clusters=2000), "category and number"),
    (Setting("20% positives", "recall", positives=0.2), "category and number"),
    (Setting("two models", two_models=True), "category and number"),
    (Setting("4,000 rows", rows=4000), "category and number"),
]


def false_alarms(setting, repeats, seed=0):
    """The share of samples in which anything is reported, and the share in which a rule was tested."""
    random, outcomes = np.random.default_rng([seed, len(setting.name)]), []
    for _ in range(repeats):
        found = ff.diagnose(**setting.draw(random, setting.rows or NULL_ROWS)[0]).to_dict()
        outcomes.append([bool(found["segments"]), bool(found["tried"]) and not found["not_tested"]])
    return np.mean(outcomes, 0)


def discoveries(setting, segment, repeats, seed=0):
    """How often the segment is found, anything is reported, and there is a second one; and the coverage."""
    random, outcomes, covered = np.random.default_rng([seed, len(setting.name + segment)]), [], []
    for _ in range(repeats):
        given, inside = setting.draw(random, setting.rows or PLANTED_ROWS, segment)
        diagnosis, overlap = ff.diagnose(**given), 0
        segments = diagnosis.to_dict()["segments"]
        if segments:
            own = np.isin(np.arange(len(inside)), diagnosis._places(0))
            overlap = (own & inside).sum() / (own | inside).sum()
            lost = 2 * setting.error * inside[own].mean()
            truth = -lost if setting.two_models else 1 - setting.error - lost
            covered.append(segments[0]["low"] <= truth <= segments[0]["high"])
        outcomes.append([overlap >= OVERLAP, len(segments) > 0, len(segments) > 1])
    return *np.mean(outcomes, 0), np.mean(covered) if covered else np.nan


def _null_row(samples, setting):
    alarms, tested = false_alarms(setting, samples)
    return [setting.name, setting.metric, percent(tested), percent(alarms, alarms > RISK)], alarms


def _planted_row(samples, case):
    found, *others = discoveries(*case, samples)
    return [case[0].name, case[1], percent(found, found < WANTED), *map(percent, others)]


def report(repeats, each=map):
    samples, planted_samples = max(repeats // 8, 1), max(repeats // 20, 1)
    nulls, alarms = zip(*each(partial(_null_row, samples), NULLS), strict=True)
    nulls = [*nulls, ["all of these", "", "", percent(np.mean(alarms), np.mean(alarms) > RISK)]]
    planted = list(each(partial(_planted_row, planted_samples), PLANTED))
    return "\n".join(
        [
            markdown(
                f"Searches of pure noise, in %, {samples:,} samples a row",
                ["population", "metric", "a rule was tested", "a segment was reported"],
                nulls,
            ),
            markdown(
                f"Searches for a planted segment, in %, {planted_samples:,} samples a row",
                ["population", "segment", "found", "any reported", "a second one", "interval covers"],
                planted,
            ),
        ]
    )
