"""The part of the paragraph on methods that tells how slices and the gaps between them were tested."""

from collections.abc import Iterator

from fourfold.base.text import listing
from fourfold.measures.estimators import PairShare, RowShare, Share
from fourfold.measures.values import estimator_of, scores_for
from fourfold.results.evaluation.slices import Slices
from fourfold.results.evaluation.slicing.gaps import criteria_of, gaps_of
from fourfold.results.evaluation.slicing.rarity import restated_slices
from fourfold.results.evaluation.slicing.reference import reference_of
from fourfold.tally.scores import Scores

GAP_TITLES = {"recall": "recall", "fpr": "false positive rate", "predicted_rate": "predicted rate"}
FISHER = "Fisher's exact test"


def is_tested(slices: Slices) -> bool:
    return any(each.found is not None for each in slices.worse)


def _main_test(slices: Slices) -> str:
    whole = slices.whole.sample
    sample = whole.by_run[0] if whole.mass.trainings else whole
    measure, kind = estimator_of(slices.measures[0], sample)
    if isinstance(kind, Share | RowShare):
        return FISHER + ", applied to the Jaccard index" * bool(isinstance(kind, Share) and kind.of)
    if isinstance(kind, PairShare) and isinstance(scores_for(measure, sample), Scores):
        return f"{FISHER}, with each AUC taken as a proportion of an effective number of trials"
    return (
        "the more cautious of two tests: one asks whether its rows move the overall value more than random"
        " rows would, and the other sets its interval against that of the other rows"
    )


def _tested_gaps(slices: Slices) -> list[str]:
    return [GAP_TITLES[g.measure.metric.name] for g in gaps_of(slices) if g.beyond_noise.found is not None]


def uses_fisher(slices: Slices) -> bool:
    return (is_tested(slices) and _main_test(slices).startswith(FISHER)) or bool(_tested_gaps(slices))


def slice_test_sentences(slices: Slices) -> Iterator[str]:
    mass, rates = slices.whole.sample.mass, _tested_gaps(slices)
    if is_tested(slices):
        yield f"A slice's p value came from {_main_test(slices)}."
    if rates:
        yield from _of_gaps(slices, rates)
    if mass.trainings and (rates or is_tested(slices)):
        yield (
            "Each such test was made within each run. A slice got the median of those p values or, if it was"
            " larger, that of a test which also counts the noise of training."
        )
    if mass.strata is not None and uses_fisher(slices):
        yield "The tests of slices took no gain from the strata."
    if restated_slices(slices):
        yield (
            "Where a slice's figures are restated for having fewer positives, they use its own recall and"
            " false positive rate, and the other rows' share of positives."
        )


def _of_gaps(slices: Slices, rates: list[str]) -> Iterator[str]:
    are_many, gaps = len(slices.keys) > 2, gaps_of(slices)
    holm = ", after Holm's adjustment for the number of slices" * are_many
    yield (
        f"For gaps in {listing(rates)}, each slice was set against the other rows by {FISHER}, two-sided."
        f" A gap was beyond noise if any slice differed{holm}."
    )
    if are_many and not slices.whole.sample.mass.trainings and any(gap.widest for gap in gaps):
        yield (
            "Such a gap is shown for the two slices furthest apart that also differed from each other in that"
            " test, with Shaffer's adjustment for the number of pairs, or else for one slice and the rest."
        )
    criteria = criteria_of(gaps, slices.whole.options.level) if reference_of(slices) is not None else []
    if any(each.name == "equalized_odds" and each.beyond_noise.found is not None for each in criteria):
        yield "For equalised odds, the p values of its two rates were doubled (Bonferroni's adjustment)."
