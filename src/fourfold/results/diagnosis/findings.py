"""From the rows to the segments that hold: split, search one side, confirm on the other."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fourfold.base.errors import InputError
from fourfold.base.notes import Note
from fourfold.base.text import quote
from fourfold.interpret.dataset import Dataset
from fourfold.interpret.predictions import Predictions
from fourfold.measures.estimators import NoInterval
from fourfold.measures.names import Measure, parse_measure
from fourfold.measures.values import estimator_of
from fourfold.options import Options
from fourfold.results.diagnosis.badness import Badness
from fourfold.results.diagnosis.columns import Features
from fourfold.results.diagnosis.conditions import Conjunction
from fourfold.results.diagnosis.facets import FEWEST_ROWS
from fourfold.results.diagnosis.halves import Split, has_frequencies, split_of
from fourfold.results.diagnosis.leaks import leak_notes
from fourfold.results.diagnosis.restating import Restating
from fourfold.results.diagnosis.seeker import Seeker
from fourfold.results.diagnosis.segments import Confirmation, Segment, observations
from fourfold.results.estimate import Estimate
from fourfold.results.estimates import Estimates
from fourfold.sources.views import View
from fourfold.tally.mass import FEWEST_CLUSTERS

# Below this share of positives, accuracy would mostly find where the positives are.
RARE = 0.1


@dataclass(frozen=True, eq=False)
class Findings:
    measure: Measure
    depth: int
    overall: Estimate
    segments: list[Segment]
    errors_are: str
    """What the rows that count against the model are called."""
    columns: list[str]
    skipped: dict[str, str]
    searched_rows: int
    confirming_rows: int
    tried: int
    not_tested: str | None
    """Why no rule could be tested, if none could."""
    notes: list[Note]


def findings_of(dataset: Dataset, models: Sequence[Estimates], features: Features, depth: int) -> Findings:
    measure = _chosen_measure(models)
    split, views = split_of(dataset, features)
    rules, not_tested = _proposed(split, views, features, measure, depth)
    marked = split.marked([rule for rule, _ in rules])
    confirmation = Confirmation(marked, measure, models[0])
    segments, untested = confirmation.segments(rules)
    if rules and len(untested) == len(rules):
        not_tested, untested = next(iter(untested.values())), {}
    notes = [
        Note(
            "segment-not-tested", f"The search also proposed {quote(rule)}, which could not be tested: {why}."
        )
        for rule, why in untested.items()
    ]
    notes += leak_notes(segments, [rule for rule, _ in rules], marked, measure, features.telling)
    mass = marked.models[0].mass
    overall = confirmation.estimate(np.ones(len(mass.n), bool)) if models[1:] else models[0].estimate(measure)
    return Findings(
        measure,
        depth,
        overall,
        segments,
        confirmation.errors[1],
        features.searched,
        features.skipped,
        observations(split.searched[0].mass),
        observations(mass.only(~marked.is_searched)),
        len(rules),
        not_tested,
        features.notes() + notes,
    )


def _proposed(
    split: Split, views: Sequence[View], features: Features, measure: Measure, depth: int
) -> tuple[list[tuple[Conjunction, bool]], str | None]:
    """The rules that are worth a test, or why there was no search. It sees nothing of the other rows."""
    if reason := _why_too_few(split.searched[0]):
        return [], reason
    badness = Badness.of(measure, [model.sample for model in split.searched])
    if badness is None or badness.mass.effective_rows() < 2 * FEWEST_ROWS:
        return [], f"too few rows bear on {measure.name}"
    restates, first = Restating(split.searched, badness), split.searched[0]
    counts = first.mass.weight if has_frequencies(first) else None
    facets = [
        facet
        for view, fetched in zip(views, split.fetched, strict=True)
        for facet in features.facets(view, fetched, split.index, counts, restates)
    ]
    if not facets:
        return [], "no column could be searched"
    (read,) = badness.mass.weight.nonzero()
    if len(read) < len(badness.values):
        facets = [facet.of_rows(read) for facet in facets]
        badness = badness._replace(values=badness.values[read], mass=badness.mass[read])
    return list(Seeker(facets, badness, depth).rules()), None


def _why_too_few(searched: Predictions) -> str | None:
    mass = searched.mass
    if mass.effective_rows() < 2 * FEWEST_ROWS:
        return f"too few rows: it takes about {4 * FEWEST_ROWS}"
    return mass.why_unsound and f"too few clusters: it takes about {2 * FEWEST_CLUSTERS}"


def _chosen_measure(models: Sequence[Estimates]) -> Measure:
    first = models[0]
    if not first.options.metric:
        is_rare = 0 < first.estimate(parse_measure("prevalence")).value < RARE
        names = [*["recall"] * is_rare, "accuracy", "roc_auc", "macro_roc_auc"]
        shared = (m for m in map(parse_measure, names) if all(model.applies(m) for model in models))
        measure = next(shared, parse_measure("accuracy"))
    else:
        measure = first.asked[0]
    for model in models:
        kind, found = estimator_of(measure, model.sample)[1], model.estimate(measure)
        reason = kind.reason if isinstance(kind, NoInterval) else None
        if measure.metric.better is None:
            reason = "it is neither better when higher nor when lower"
        elif measure.metric.may_grow:
            reason = "it may grow with the number of rows"
        elif not math.isfinite(found.value):
            reason = found.reason
        if reason:
            raise InputError(
                f"{first.name_of(measure)} cannot be searched: {reason}. Choose another {Options.metric}."
            )
    return measure
