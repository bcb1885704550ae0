"""The paired difference within each slice."""

from dataclasses import dataclass

import numpy as np

from fourfold.inference.multiplicity import benjamini_hochberg
from fourfold.inference.paired import difference, group_differences
from fourfold.inference.settings import Paired
from fourfold.measures.names import Measure
from fourfold.results.comparison.checks import loss
from fourfold.results.comparison.differences import Change, Differences, verdict_on
from fourfold.results.evaluation.slices import Slices, slices_of
from fourfold.results.finding import Finding


@dataclass(frozen=True)
class SliceChange(Change):
    by: dict[str, str]
    rows: int


def slice_changes(differences: Differences, challenger: int) -> list[SliceChange]:
    """In the main measure, worst first. False discoveries are controlled over all slices and models."""
    if "slice_changes" not in vars(differences):
        vars(differences)["slice_changes"] = _changes(differences)
    return list(vars(differences)["slice_changes"][challenger])


def _changes(differences: Differences) -> dict[int, list[SliceChange]]:
    found: dict[int, list[SliceChange]] = {number: [] for number in differences.challengers}
    sliced = [each for model in differences.models if (each := slices_of(model))]
    if not sliced:
        return found
    main, first = differences.main, sliced[0]
    tests = [_within(main, first, other) for other in sliced[1:]]
    adjusted = benjamini_hochberg([each.p for row in tests for each in row]).reshape(len(tests), -1)
    for number, row, ps in zip(found, tests, adjusted.tolist(), strict=True):
        before, after = (each.values(main).tolist() for each in (first, sliced[number]))
        for k, (change, p) in enumerate(zip(row, ps, strict=True)):
            finding = Finding.of(p, first.whole.options.level, change.reason, if_so=change.value != 0)
            outcome = change, p, finding, verdict_on(main, change.value, finding)
            found[number].append(
                SliceChange(before[k], after[k], *outcome, first.keys[k], int(first.rows[k]))
            )
    for changes in found.values():
        changes.sort(
            key=lambda each: (each.verdict != "worse", -np.nan_to_num(loss(main, each.change.value)))
        )
    return found


def _within(measure: Measure, first: Slices, second: Slices) -> list[Paired]:
    samples, settings = (first.whole.sample, second.whole.sample), first.whole.settings
    return group_differences(measure, *samples, first.groups, len(first.keys), settings) or [
        difference(measure, one.sample, other.sample, settings)
        for one, other in zip(first.one_by_one(), second.one_by_one(), strict=True)
    ]
