"""The models from best to worst, and which of them could be the best."""

import math
from typing import NamedTuple

from fourfold.results.comparison.differences import Differences
from fourfold.results.estimate import Estimate
from fourfold.results.finding import Finding

# Sums of weights are rounded in an order that depends on the models' order, which must not break a tie.
DIGITS = 12


class Standing(NamedTuple):
    number: int
    name: str
    estimate: Estimate
    rank: int | None
    """Equal values share a rank, and an undefined value has none."""
    tied: Finding


def standings(differences: Differences) -> list[Standing]:
    """Best first, and equal ones by name.

    A model is tied with the best unless a leader beats it, with Bonferroni's correction for its k - 1 rivals.
    The truly best model is left out only if one of its own k - 1 tests errs, whichever rival leads.
    """
    main, names = differences.main, differences.names
    estimates = [model.estimate(main) for model in differences.models]
    sign = 1 if main.metric.better == "higher" else -1
    merits = {
        k: sign * float(f"{e.value:.{DIGITS}g}") for k, e in enumerate(estimates) if not math.isnan(e.value)
    }
    ranks = {k: 1 + sum(other > merit for other in merits.values()) for k, merit in merits.items()}
    order = sorted(range(len(names)), key=lambda k: (ranks.get(k, math.inf), names[k]))
    leaders = [k for k in order if ranks.get(k) == 1]
    tied = {
        k: _tied(differences, k, leaders) if k in ranks else Finding(None, estimates[k].reason) for k in order
    }
    others = [tied[k] for k in order if k not in leaders]
    if others and all(each.found is None for each in others):
        # A leader that was tested against nobody must not look like the only one left.
        tied |= dict.fromkeys(leaders, others[0])
    return [Standing(k, names[k], estimates[k], ranks.get(k), tied[k]) for k in order]


def _tied(differences: Differences, number: int, leaders: list[int]) -> Finding:
    beaten, level = Finding(False), differences.models[0].options.level
    for leader in [] if number in leaders else leaders:
        found = differences.between(differences.main, leader, number)
        beaten |= Finding.of(found.p * len(differences.challengers), level, found.reason)
        if beaten.found:
            break
    return beaten if beaten.found is None else Finding(not beaten.found)
