"""How much narrower the rows that `sample` chooses make an interval, and whether it still covers."""

import warnings

import numpy as np
from scipy.special import expit, logit, ndtri, softmax
from sklearn import metrics

import fourfold as ff
from simulations.tables import markdown, percent

ROWS, LABELS, LEAST_COVERAGE = 50_000, 500, 0.92


def scored(prevalence=0.05, auc=0.95, stretch=1.0, shift=0.0, blind=0.0):
    """Calibrated scores, unless their log-odds are stretched or shifted, or some positives look negative."""

    def draw(random):
        actual, gap = random.random(ROWS) < prevalence, 2**0.5 * ndtri(auc)
        evidence = random.normal(gap * (actual & (random.random(ROWS) >= blind)))
        odds = gap * evidence - gap**2 / 2 + logit(prevalence)
        return actual.astype(int), {"score": expit(stretch * odds + shift)}

    return draw


def trees(random):
    """The votes of ten trees: eleven distinct scores, most of them 0."""
    actual, answers = scored(auc=0.92)(random)
    return actual, {"score": random.binomial(10, answers["score"]) / 10}


def labels_only(random):
    actual, answers = scored()(random)
    return actual, {"predicted": (answers["score"] >= 0.3).astype(int)}


def classes(count, with_scores):
    """Each class is about half as common as the one before."""

    def draw(random):
        sizes = 0.55 ** np.arange(count)
        actual = random.choice(count, ROWS, p=sizes / sizes.sum())
        evidence = random.normal(2.6 * (actual[:, None] == np.arange(count)))
        scores = softmax(2.6 * evidence + np.log(sizes), axis=1)
        return actual, {"score": scores} if with_scores else {"predicted": scores.argmax(1)}

    return draw


# What the population is like, how it arises, and the metric that is aimed at and reported.
# The allocation was tuned on those that are called calibrated, and on no others.
POPULATIONS = [
    ("calibrated, AUC 0.95", scored(), "f1"),
    ("calibrated, AUC 0.85", scored(auc=0.85), "f1"),
    ("calibrated, AUC 0.99", scored(auc=0.99), "f1"),
    ("scores too high, as after balancing", scored(shift=2.9), "f1"),
    ("overconfident scores", scored(stretch=4), "f1"),
    ("timid scores", scored(stretch=0.3), "f1"),
    ("a fifth of the positives look negative", scored(auc=0.99, blind=0.2), "f1"),
    ("a fifth of the positives look negative", scored(auc=0.99, blind=0.2), "recall"),
    ("votes of ten trees", trees, "f1"),
    ("labels only", labels_only, "f1"),
    ("only the first 250 labelled", scored(), "f1", 250),
    ("1% positives", scored(0.01), "f1"),
    ("30% positives", scored(0.3), "f1"),
    ("calibrated, AUC 0.95", scored(), "precision"),
    ("calibrated, AUC 0.95", scored(), "recall"),
    ("calibrated, AUC 0.95", scored(), "roc_auc"),
    ("6 classes with scores", classes(6, True), "macro_f1"),
    ("6 classes, labels only", classes(6, False), "macro_f1"),
]


def truth_of(metric, actual, answers):
    if metric == "roc_auc":
        return metrics.roc_auc_score(actual, answers["score"])
    (answer,) = answers.values()
    predicted = answer.argmax(1) if answer.ndim > 1 else answer >= 0.5 if "score" in answers else answer
    average, _, name = metric.rpartition("_")
    return getattr(metrics, f"{name}_score")(actual, predicted, average=average or "binary")


def outcome(draw, metric, repeats, labelled=LABELS):
    """The median width and the coverage from a chosen sample, and from a random one."""
    random = np.random.default_rng(0)
    actual, answers = draw(random)
    truth, found = truth_of(metric, actual, answers), []

    def bounds(rows, **design):
        given = {role: values[rows] for role, values in answers.items()}
        known = actual[rows[:labelled]].tolist() + [None] * (len(rows) - labelled)
        estimate = ff.evaluate(actual=known, **given, **design)[metric]
        return estimate.high - estimate.low, estimate.low <= truth <= estimate.high

    for seed in range(repeats):
        drawn = ff.sample(**answers, size=LABELS, metric=metric, seed=seed)
        design = {
            "strata": drawn["sample_stratum"],
            "weight": drawn["sample_weight"],
            "missing": "unlabelled",
        }
        plain = random.choice(ROWS, labelled, replace=False)
        found.append([bounds(drawn["row_index"].to_numpy(), **design), bounds(plain)])
    widths, covered = np.moveaxis(found, -1, 0)
    return np.nanmedian(widths, 0), covered.mean(0)


def report(repeats):
    lines, repeats = [], max(repeats // 2, 1)
    for name, draw, metric, *labelled in POPULATIONS:
        with warnings.catch_warnings(action="ignore", category=ff.InputWarning):
            (chosen, plain), (covered, _) = outcome(draw, metric, repeats, *labelled)
        widths = f"{plain:.3f}", f"{chosen:.3f}", f"{chosen / plain:.2f}"
        lines.append([name, metric, *widths, percent(covered, covered < LEAST_COVERAGE)])
    header = ["population", "metric", "width, random", "width, chosen", "ratio", "covered, %"]
    return markdown(f"{LABELS} labels of {ROWS:,} rows, {repeats:,} samples a row", header, lines)
