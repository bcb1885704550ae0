"""Hints that a segment comes from a column that gives the outcome away."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from fourfold.base.arrays import Flags
from fourfold.base.notes import Note
from fourfold.base.text import quote, quotes
from fourfold.interpret.predictions import Predictions
from fourfold.measures.names import Measure
from fourfold.results.diagnosis.badness import share_of_bad
from fourfold.results.diagnosis.conditions import Conjunction
from fourfold.results.diagnosis.facets import FEWEST_ROWS
from fourfold.results.diagnosis.halves import Marked
from fourfold.results.diagnosis.restating import NEARLY
from fourfold.results.diagnosis.segments import Segment, observations

_MEND = "a leak: something filled in once the outcome was known"


def leak_notes(
    segments: Sequence[Segment],
    rules: Sequence[Conjunction],
    marked: Marked,
    measure: Measure,
    telling: Collection[str],
) -> Iterator[Note]:
    """Such a segment may also be the worst of real faults, so it is reported all the same."""
    for segment in segments:
        names = list(dict.fromkeys(each.name for each in segment.rule.conditions))
        inside, rule = marked.members[rules.index(segment.rule)], quote(str(segment.rule))
        if own := [name for name in names if name in telling]:
            names, sign = own, f"{rule} uses a column that nearly tells the truth or the prediction"
        elif found := _marks_errors(inside, marked.models[-1], measure):
            sign = found.format(rule)
        else:
            continue
        yield Note("may-be-a-leak", f"{sign}. Check {quotes(names)} for {_MEND}.")


def _marks_errors(inside: Flags, model: Predictions, measure: Measure) -> str | None:
    sample = model.sample
    if share := share_of_bad(measure, sample):
        bad, among = share
    elif sample.decisions:
        bad, among = ~sample.decisions.right, np.ones(len(inside), bool)
    else:
        return None
    weight = sample.mass.weight * among
    if weight[inside & bad].sum() >= NEARLY * weight[inside].sum() > 0:
        return "The model fails on nearly every row where {}"
    rate = weight[inside & bad].sum() / max(weight[inside].sum(), np.finfo(float).tiny)
    expected = rate * observations(sample.mass.only(among & ~inside))
    if expected >= 2 * FEWEST_ROWS and not weight[bad & ~inside].any():
        return "The model fails only where {}"
    return None
