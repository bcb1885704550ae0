"""The part of the paragraph on methods that says how the design changed each method's variance.

A method keeps its name under weights, clusters and strata, so its name alone would not reproduce a figure.
"""

from collections.abc import Iterable, Iterator

from fourfold.inference.resampling import MOST_CLUSTERS
from fourfold.tally.mass import Mass

ON_A_COUNT_OF_TRIALS = ("wilson", "wilson-jaccard", "clopper-pearson", "clopper-pearson-jaccard", "fisher")
ON_PLACEMENTS = ("delong", "logit-delong", "wilson-hanley", "delong-t")
OF_TRAININGS = {
    "runs-and-rows": (
        "The rows-and-runs method counts two sources of noise. The variance due to the rows came from each"
        " row's influence on the metric, averaged over the runs. The variance due to training was that"
        " between the runs, less the part that the rows explain, divided by the number of runs; it was read"
        " against Student's t. The two margins of error were joined as the root of their sum of squares."
    ),
    "corrected-folds": "The variance between folds was taken to be at least what their rows alone give.",
}


def variance_sentences(mass: Mass, methods: Iterable[str | None]) -> Iterator[str]:
    """Only what bears on these `methods`."""
    if not (used := set(filter(None, methods))):
        return
    yield from (words for method, words in OF_TRAININGS.items() if method in used)
    if mass.cluster is not None:
        yield from _of_clusters(mass, used)
    elif mass.square is not None:
        yield from _of_weights(mass, used)


def _of_clusters(mass: Mass, used: set[str]) -> Iterator[str]:
    totals = "totals" if mass.square is None else "weighted totals"
    yield (
        f"Variances were cluster-robust: they came from the clusters' {totals}, were multiplied by 1 + 1/d,"
        " and were read against Student's t with d degrees of freedom, where d is Kish's effective number of"
        " clusters less one."
    )
    if used.intersection(ON_A_COUNT_OF_TRIALS):
        yield (
            "For a proportion p, the count in its denominator was replaced by an effective sample size:"
            " p(1 - p) divided by that variance, times the squared ratio of the normal quantile to the t"
            " quantile. This size was kept between the effective number of clusters in the denominator and"
            " the size without clustering, and was drawn towards the former where p was near 0 or 1."
        )
    if used.intersection(ON_PLACEMENTS):
        yield "For ROC AUC, DeLong's placement values were summed within each cluster."
    if "mcnemar-adjusted" in used:
        yield "McNemar's test used an effective number of changed rows, found from the clusters' totals."
    if any("resampled" in method for method in used):
        dealt = f", after they were dealt at random into {MOST_CLUSTERS} groups"
        yield f"Resampling reweighted whole clusters{dealt * (len(mass.clusters[1]) > MOST_CLUSTERS)}."


def _of_weights(mass: Mass, used: set[str]) -> Iterator[str]:
    yield "Variances were those of a weighted sample, in which each row counts by the square of its weight."
    if mass.strata is not None:
        yield (
            "They were also stratified: each stratum's part of the variance between strata was subtracted,"
            " after multiplying it by one less the stratum's sampling fraction."
        )
    if used.intersection(ON_A_COUNT_OF_TRIALS):
        yield (
            "For a proportion p, the count in its denominator was replaced by an effective sample size,"
            " p(1 - p) divided by that variance. The variance allowed for one more row of typical weight in"
            " each cell of the confusion table, since a sample may lack a rare kind of row."
        )
    if "mcnemar-adjusted" in used:
        yield "McNemar's test used an effective number of changed rows, found from their weights."
    if any("resampled" in method for method in used):
        yield "Resampling gave each cell of the table the variance of its weighted count."
