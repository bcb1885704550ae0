"""Notes on a search: the metric that reports its result better, and scores that it could not tell apart."""

from collections.abc import Iterable
from decimal import Decimal

import numpy as np

from fourfold.base.notes import Note
from fourfold.base.text import plural
from fourfold.measures.names import find_measure
from fourfold.measures.operating_points import point_name, written
from fourfold.options import Options
from fourfold.results.estimates import Estimates
from fourfold.results.rules import parse_rule
from fourfold.results.threshold.search import Goal
from fourfold.tally.scores import Scores

# Each of a pair is 1 minus the other.
_PAIRS = {"fpr": "specificity", "fnr": "recall", "fdr": "precision"}
COMPLEMENTS = _PAIRS | {second: first for first, second in _PAIRS.items()}
ON_THE_LOGITS = f"Leave out {Options.logits} to cut the logits themselves."


def point_notes(model: Estimates, goal: Goal, asked: Options, label: str | None = None) -> list[Note]:
    """`label` is one of several labels that were searched alike, to show how it is named."""
    if goal.measure is None or len(asked.require) != 1 or asked.confidence:
        return []
    rule, sought = parse_rule(asked.require[0]), goal.measure
    held, own_class = model.measure(rule.subject), (None,) if label else (None, model.sample.positive)
    if rule.bound or rule.strict or any(m.average or m.label not in own_class for m in (sought, held)):
        return []
    figure = sought.name if goal.maximize else COMPLEMENTS.get(sought.name, "")
    opposite = COMPLEMENTS.get(held.name, ""), not rule.at_least, float(1 - Decimal(repr(rule.limit)))
    if name := point_name(figure, held.name, rule.at_least, rule.limit):
        as_asked = f"{model.term_of(sought)}_at_{model.term_of(held)}_{written(rule.limit)}"
        name = (
            as_asked
            if goal.maximize and sought.label is held.label is None and find_measure(as_asked)
            else name
        )
    elif not (name := point_name(figure, *opposite)):
        return []
    message = (
        f"The intervals take {'each' if label else 'this'} threshold as fixed. For the best"
        f" {model.term_of(sought) if goal.maximize else figure} that the rule allows, with the noise of"
        f" finding"
        f" the threshold, ask a report for {Options.metric(f'{name}[{label}]' if label else name)}"
    )
    return [Note("operating-point", message + (", and so on for each label." if label else "."))]


def saturation_notes(model: Estimates, searched: Iterable[Scores], mend: str) -> list[Note]:
    """Far from 0, different logits round to one probability, and a cut on that cannot part them."""
    if not model.options.logits:
        return []
    stuck = np.zeros(len(model.predictions.mass.n), bool)
    for scores in searched:
        for end in (0, 1):
            tied = (scores.score == end) & (scores.mass.weight > 0)
            differ = scores.logit is None or len(np.unique(scores.logit[tied])) > 1
            if differ and scores.positive[tied].any() and not scores.positive[tied].all():
                stuck |= tied
    if not stuck.any():
        return []
    rows = plural(int(model.predictions.mass.n[stuck].sum()), model.predictions.unit)
    message = (
        f"The logits of {rows} are so large that they share a probability of exactly 0 or 1. No cut on the"
        f" probability can part them, so a better one may have been missed. {mend}"
    )
    return [Note("saturated", message)]
