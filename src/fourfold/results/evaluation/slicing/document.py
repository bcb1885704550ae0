"""The keys of an evaluation's JSON document that are about slices."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from fourfold.measures.names import Measure
from fourfold.render.frames import Document, wide_frame
from fourfold.results.estimate import finite
from fourfold.results.estimates import Estimates
from fourfold.results.evaluation.document import four_counts
from fourfold.results.evaluation.slices import Slices, slices_of
from fourfold.results.evaluation.slicing.gaps import Ends, criteria_of, gaps_of
from fourfold.results.evaluation.slicing.rarity import restated_slices
from fourfold.results.evaluation.slicing.reference import contrasts, reference_of
from fourfold.results.evaluation.slicing.timeline import timeline_of
from fourfold.results.evaluation.slicing.trend import trend_of
from fourfold.results.finding import Finding

if TYPE_CHECKING:
    import polars as pl


def slicing_document(model: Estimates) -> Document:
    if (slices := slices_of(model)) is None:
        return {"slices": [], "gaps": {}, "reference": None, "fairness": {}, "trend": None}
    gaps, reference, timeline = gaps_of(slices), reference_of(slices), timeline_of(slices)
    return {
        "slices": list(_slice_documents(slices)),
        "gaps": {
            gap.measure.name: {
                **_ends(slices, gap.extremes),
                **_finding(gap.beyond_noise),
                "p": finite(gap.p),
                "widest_beyond_noise": gap.widest and _ends(slices, gap.widest),
            }
            for gap in gaps
        },
        "reference": None if reference is None else slices.keys[reference],
        "fairness": {
            each.name: {
                **_finding(each.beyond_noise),
                "widest_beyond_noise": each.widest and _unfairness(slices, *each.widest),
                "extremes": {"difference": each.difference, "ratio": finite(each.ratio)},
            }
            for each in criteria_of(gaps, model.options.level)
        },
        "trend": timeline and trend_of(timeline).to_dict(),
    }


def slice_frame(model: Estimates) -> "pl.DataFrame":
    slices = slices_of(model)
    return wide_frame(list(_slice_documents(slices)) if slices else [])


def _finding(finding: Finding) -> Document:
    return {"beyond_noise": finding.found, "not_tested": finding.not_tested}


def _ends(slices: Slices, ends: Ends) -> Document:
    lowest, highest = (None if end.number is None else slices.keys[end.number] for end in ends)
    return {"value": ends.distance, "lowest": lowest, "highest": highest}


def _unfairness(slices: Slices, rate: Measure, ends: Ends) -> Document:
    named = _ends(slices, ends)
    return {"metric": rate.name, "difference": named.pop("value"), "ratio": finite(ends.ratio), **named}


def _slice_documents(slices: Slices) -> Iterator[Document]:
    columns = {slices.whole.name_of(measure): slices.estimates(measure) for measure in slices.measures}
    reference, restated = reference_of(slices), restated_slices(slices)
    against = {} if reference is None else contrasts(slices, reference)
    for number in slices.worst_first:
        rates = {
            measure.name: {kind: column[number].to_dict() for kind, column in each._asdict().items()}
            for measure, each in against.items()
        }
        yield {
            "by": slices.keys[number],
            "rows": int(slices.rows[number]),
            "counts": slices.counts and four_counts(slices.counts, number),
            "flagged": slices.worse[number].found,
            "not_tested": slices.worse[number].not_tested,
            "metrics": {name: column[number].to_dict() for name, column in columns.items()},
            "against_reference": None if reference in (None, number) else rates,
            "fewer_positives": {each.name: value for each, value in restated.get(number, {}).items()} or None,
        }
