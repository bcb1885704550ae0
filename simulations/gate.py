"""How often the whole gate fails an equally good model, and how often a margin passes one that is too bad."""

from dataclasses import replace
from functools import partial

import numpy as np

from simulations.contests import Contest, Retrained
from simulations.leaderboard import NOISY, RARE_CLASSES
from simulations.populations import Population
from simulations.tables import markdown, percent

RISK = 0.05
GUARDED = [
    (Population(), ("recall", "precision", "f1"), 1),
    (Population(), ("recall", "fpr"), 10),
    (Population(balanced=False), ("f1", "average_precision"), 5),
    (Population(design="weights"), ("accuracy",), 10),
    (Population(design="clusters"), ("accuracy", "roc_auc"), 4),
    (Retrained(Population(), 3), ("recall",), 4),
    (NOISY, ("log_loss",), 10),
    (RARE_CLASSES, ("macro_f1",), 3),
]
GUARDED_ROWS, SPOILT_IN_SLICE = 2000, 0.3
# The share of rows that the cheaper model spoils, and whether it otherwise copies the first one.
MARGINS = [
    (Population(), "accuracy", 2000, 0.08, False),
    (Population(), "accuracy", 300, 0.05, True),
    (Population(), "roc_auc", 300, 0.08, True),
    (Population(balanced=False), "f1", 1000, 0.2, True),
    (Population(balanced=False), "roc_auc", 1000, 0.25, False),
    (Population(balanced=False), "average_precision", 1000, 0.2, True),
    (Population(design="weights"), "accuracy", 1000, 0.03, True),
    (Population(design="clusters"), "roc_auc", 1000, 0.1, False),
    (NOISY, "log_loss", 1000, 0.08, True),
    (RARE_CLASSES, "macro_f1", 1000, 0.03, True),
]
TRUTH_ROWS = 500_000


def failures(population, guards, slices, repeats, spoilt=0.0):
    """The slices run from tiny to large. The second model spoils this share of the largest."""
    random, failed = np.random.default_rng(slices), 0
    by = (slices * np.linspace(0, 1, GUARDED_ROWS, endpoint=False) ** 2).astype(int)
    for _ in range(repeats):
        contest = Contest.drawn(population, random, GUARDED_ROWS, 2)
        by = np.resize(by, len(contest.actual))
        contest = replace(contest, design=contest.design | {"by": by if slices > 1 else None})
        failed += not contest.spoilt(random, 1, spoilt * (by == 0)).compared(guard=guards).passed
    return failed / repeats


def margin_passes(population, metric, rows, spoilt, is_copy, repeats):
    """The true loss, and with that as the margin, how often this model passes and how often an equal one."""
    random = np.random.default_rng(rows)

    def contest(rows, share):
        return Contest.drawn(population, random, rows, 2).spoilt(random, 1, share, like=0 if is_copy else 1)

    first, second = contest(TRUTH_ROWS, spoilt).compared().reports
    loss = abs(second[metric].value - first[metric].value)
    passed = [
        [contest(rows, share).compared(metric=metric, margin=loss).passed for share in (spoilt, 0)]
        for _ in range(repeats)
    ]
    return loss, *np.mean(passed, 0)


def _guarded_line(case, repeats):
    population, guards, slices = case
    alarms, power = failures(*case, repeats), failures(*case, max(repeats // 5, 1), SPOILT_IN_SLICE)
    return [population.name, ", ".join(guards), slices, percent(alarms, alarms > RISK), percent(power)]


def _margin_line(case, repeats):
    population, metric, rows, _, is_copy = case
    loss, wrongly, rightly = margin_passes(*case, repeats)
    rates = percent(wrongly, wrongly > RISK), percent(rightly)
    return [population.name, metric, f"{rows:,}", "yes" * is_copy, f"{loss:.3f}", *rates]


def report(repeats, each=map):
    repeats = max(repeats // 2, 1)
    guarded = each(partial(_guarded_line, repeats=repeats), GUARDED)
    margins = each(partial(_margin_line, repeats=repeats), MARGINS)
    return "\n".join(
        [
            markdown(
                f"Guarded gates that fail, in %, {repeats:,} equal pairs a row",
                ["population", "guards", "slices", "equal model", "one slice spoilt"],
                guarded,
            ),
            markdown(
                f"Gates with a margin that pass, in %, {repeats:,} pairs a cell",
                ["population", "metric", "rows", "copy", "margin", "worse by the margin", "no worse"],
                margins,
            ),
        ]
    )
