"""The search for weak segments, on columns of categories, which is all that sliceline takes."""

import numpy as np

import fourfold as ff
from benchmarks.measuring import Case

COLUMNS, LEVELS = 20, 5


def with_a_weak_segment(rows):
    random = np.random.default_rng(0)
    table, actual = random.integers(LEVELS, size=(rows, COLUMNS)), random.random(rows) < 0.5
    wrong = random.random(rows) < np.where((table[:, 0] == 1) & (table[:, 1] == 2), 0.3, 0.1)
    return table, actual, actual ^ wrong


def ours(table, actual, predicted):
    def first_segment():
        segments = ff.diagnose(table, actual=actual, predicted=predicted, depth=2).to_dict()["segments"]
        return [(each["rows"], 1 - each["value"]) for each in segments[:1]]

    return first_segment


def with_sliceline(table, actual, predicted):
    from sliceline.slicefinder import Slicefinder

    errors = (actual != predicted).astype(float)

    def first_segment():
        # Asking for one slice lets it prune the most.
        found = Slicefinder(alpha=0.95, k=1, max_l=2, verbose=False).fit(table, errors)
        return [
            (each["slice_size"], each["slice_average_error"]) for each in found.top_slices_statistics_[:1]
        ]

    return first_segment


SEARCH = Case(
    "diagnose, 20 columns, beside sliceline",
    (200_000,),
    with_a_weak_segment,
    ours,
    {"sliceline": with_sliceline},
)
