"""The paired difference within each slice."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fourfold.inference.multiplicity import benjamini_hochberg
from fourfold.inference.settings import Paired
from fourfold.results.comparison.checks import loss
from fourfold.results.comparison.differences import Differences, Verdict, verdict_on
from fourfold.results.evaluation.slices import slices_of
from fourfold.results.finding import Finding


class SliceChange(NamedTuple):
    by: dict[str, str]
    rows: int
    before: float
    after: float
    change: Paired
    p_adjusted: float
    finding: Finding
    verdict: Verdict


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
    main, level, tests = differences.main, differences.models[0].options.level, []
    for by, *models in zip(sliced[0].keys, *(each.one_by_one() for each in sliced), strict=True):
        within, values = replace(differences, models=models), [each.estimate(main).value for each in models]
        tests += [(k, by, models[0].rows, values[0], values[k], within.between(main, 0, k)) for k in found]
    adjusted = benjamini_hochberg([change.p for *_, change in tests]).tolist()
    for (number, by, rows, before, after, change), p in zip(tests, adjusted, strict=True):
        finding = Finding.of(p, level, change.reason, if_so=change.value != 0)
        verdict = verdict_on(main, change.value, finding)
        found[number].append(SliceChange(by, rows, before, after, change, p, finding, verdict))
    for changes in found.values():
        changes.sort(
            key=lambda each: (each.verdict != "worse", -np.nan_to_num(loss(main, each.change.value)))
        )
    return found
