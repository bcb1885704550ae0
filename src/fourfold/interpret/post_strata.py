"""Dividing strata further, by a key that every row has, after the labels were drawn.

Parts are joined by how many labels they should hold, never by how many they do. Joining the disputed rows to
the others only when few of them were drawn would keep every lucky draw and correct every unlucky one.
"""

from typing import NamedTuple

import numpy as np

from fourfold.base.arrays import Array, Flags, Floats, Ints, divide, sum_by
from fourfold.tally.counting import number_groups

FEWEST_EXPECTED = 5
MOST_BANDS = 8
# A part that should hold this many labels, and holds none, was left out on purpose.
SURELY_DRAWN = 7
# How often chance alone may make any part seem to have been labelled on purpose.
FALSE_ALARMS = 0.05


class Division(NamedTuple):
    of_cell: Ints
    is_uneven: bool = False
    """Whether some parts were clearly labelled more often than others, so that the key steered the draw."""


def divided(
    strata: Ints,
    key: Ints,
    chance: Array,
    labels: Array,
    *,
    in_order: bool = False,
    fewest: float = FEWEST_EXPECTED,
) -> Division:
    """Within a stratum, a cell's `chance` is in proportion to the labels that a random draw would give it."""
    parts, (parent, rank) = number_groups([strata, key])
    size, found = (1.0 * sum_by(parts, each, len(parent)) for each in (chance, labels))
    favoured = favoured_parts(parent, size, found)
    expected = _expected(parent, size, found, ~favoured)
    order = np.lexsort([rank if in_order else -size, parent])
    order, home = order[~favoured[order]], np.arange(len(parent))
    left_out = False
    for members in np.split(order, np.flatnonzero(np.diff(parent[order])) + 1):
        least = max(fewest, in_order * expected[members].sum() / MOST_BANDS)
        starts = _runs(expected[members], least)
        should, does = (np.bincount(starts, each[members])[starts] for each in (expected, found))
        left_out |= bool(((does == 0) & (should >= SURELY_DRAWN)).any())
        is_unlucky = ((does == 0) & (should < SURELY_DRAWN)).any()
        home[members] = members[starts * (not is_unlucky)]
    return Division(home[parts], left_out or bool(favoured.any()))


def _expected(parent: Ints, size: Floats, found: Floats, among: Flags) -> Floats:
    """The labels of each part, if those `among` a stratum's parts had shared theirs evenly."""
    labels, rows = (sum_by(parent, each * among, int(parent.max()) + 1) for each in (found, size))
    return np.asarray(size * np.nan_to_num(divide(labels, rows))[parent])


def favoured_parts(parent: Ints, size: Floats, found: Floats) -> Flags:
    """The parts that hold too many of their stratum's labels for chance."""
    from scipy.special import betainc

    def totals(values: Array) -> Floats:
        return np.asarray(sum_by(parent, values, int(parent.max()) + 1)[parent], float)

    favoured = np.zeros(len(parent), bool)
    while True:
        share, labels = np.nan_to_num(divide(size, totals(size * ~favoured))), totals(found * ~favoured)
        (tried,) = (~favoured & (found > 0) & (share < 1)).nonzero()
        as_many = betainc(found[tried], (labels - found)[tried] + 1, share[tried])
        if not len(new := tried[as_many < FALSE_ALARMS / len(parent)]):
            break
        favoured[new] = True
    fair_share = _expected(parent, size, found, np.ones_like(favoured))
    is_bad_luck = (totals(found * ~favoured) == 0) & (totals(fair_share * ~favoured) < SURELY_DRAWN)
    return np.asarray(favoured & ~is_bad_luck)


def _runs(expected: Floats, least: float) -> Ints:
    """For each part, the first of its run. A run ends once it and the rest should each hold enough labels."""
    starts, start, held, left = [], 0, 0.0, float(expected.sum())
    for place, labels in enumerate(expected.tolist()):
        if held >= least and left >= least:
            start, held = place, 0.0
        starts.append(start)
        held, left = held + labels, left - labels
    return np.array(starts, np.intp)
