"""How often equally good methods are told apart over runs and folds, and how often a better one is."""

from functools import partial

import numpy as np

import fourfold as ff
from simulations.tables import markdown, percent

RISK, MOST = 0.05, 0.065
METRICS = ("accuracy", "roc_auc")
COUNTS = (3, 5, 10)
SKILL = 1.6


def comparisons(draw, gain, repeats, *, naively=False):
    """`draw` gives the arguments of a comparison, and those of one that knows nothing of the design."""
    random = np.random.default_rng(17)
    return (ff.compare(**draw(random, gain)[naively], metric="accuracy") for _ in range(repeats))


def findings(comparison, metrics, gain=0):
    """With a gain, only a difference in its direction counts."""
    changes = (comparison[name] for name in metrics)
    return [change.p <= RISK and (not gain or change.value > 0) for change in changes]


def _line(draw, gain, repeats, metrics):
    alarms, bounds, fewer = [], [], max(repeats // 5, 1)
    for each in comparisons(draw, 0, repeats):
        alarms.append(findings(each, metrics))
        bounds.append((own := each.reports[1].accuracy, own.low, own.high))
    values, lows, highs = np.array(bounds, float).T
    # Accuracy is unbiased, so its mean over all the samples stands for the method's true value.
    covered = np.mean((lows <= values.mean()) & (values.mean() <= highs))
    naive = np.mean([findings(each, metrics[:1]) for each in comparisons(draw, 0, fewer, naively=True)])
    power = np.mean([findings(each, metrics, gain) for each in comparisons(draw, gain, fewer)], 0)
    return [
        f"{100 * naive:.0f}",
        *(percent(share, round(share, 3) > MOST) for share in np.mean(alarms, 0)),
        *(f"{100 * share:.0f}" for share in power),
        percent(covered, round(covered, 3) < 1 - MOST),
    ]


def table(name, header, cases, gain, repeats, each, metrics=METRICS):
    lines = each(partial(_line, gain=gain, repeats=repeats, metrics=metrics), cases.values())
    return markdown(
        f"Equal methods told apart over {name}, in %, {repeats:,} pairs a row",
        [*header, *metrics, *(f"power: {metric}" for metric in metrics), "coverage"],
        [[*names, *line] for names, line in zip(cases, lines, strict=True)],
    )
