"""A paragraph on how the figures were found, to paste into a paper."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from fourfold import __version__
from fourfold.base.text import listing, plural, quote, quotes
from fourfold.interpret.dataset import Dataset
from fourfold.results.estimates import Estimates
from fourfold.results.evaluation import selection
from fourfold.results.evaluation.design import design_sentences
from fourfold.results.evaluation.sections import cut
from fourfold.results.evaluation.slices import slices_of
from fourfold.results.evaluation.slicing.timeline import timeline_of
from fourfold.results.evaluation.slicing.trend import trend_of
from fourfold.results.evaluation.trainings import extent, noun
from fourfold.results.finding import untested_among
from fourfold.tally.layout import CLUSTER

OF_TRAININGS = {
    "runs-and-rows": "the variances of the rows and of the runs, crossed",
    "corrected-folds": "Nadeau and Bengio's corrected variance, held to at least that of the rows",
}
INTERVALS = {
    **OF_TRAININGS,
    "wilson": "Wilson's score method",
    "clopper-pearson": "the Clopper-Pearson method",
    "wilson-jaccard": "Wilson's method applied to the Jaccard index",
    "clopper-pearson-jaccard": "the Clopper-Pearson method applied to the Jaccard index",
    "delong": "DeLong's method",
    "logit-delong": "DeLong's method on the logit scale",
    "wilson-hanley": "a score interval with Hanley and McNeil's variance",
    "resampled": "resampling of the confusion table",
    "jackknife": "a score interval with a jackknife variance",
    "binned-jackknife": "a score interval with a jackknife variance over binned scores",
    "shifted-curves": "finding the threshold again under every shift of the curve that noise allows",
    "score": "a score interval for the mean",
    "sandwich": "a sandwich estimate of the variance",
    "extremes": "the widest bounds under extreme guesses at the rows for which no label stands",
    "delta": "the delta method",
}
OF_A_TREND = (
    "The trend was a weighted straight line through the periods' values, with the variance of the rows and"
    " any further variance between periods. A change of level was sought at every period, and its p adjusted"
    " for that search."
)


def methods(dataset: Dataset, models: list[Estimates], own: Sequence[str] = ()) -> list[str]:
    """`own` are the sentences of a kind of result."""
    return [
        *data_sentences_of(dataset, models),
        *_of_intervals(models),
        *own,
        *_of_slices(models[0]),
    ]


def data_sentences_of(dataset: Dataset, models: list[Estimates]) -> list[str]:
    return [*_of_data(dataset, *models), *_of_cuts(models)]


def _of_slices(model: Estimates) -> list[str]:
    if (slices := slices_of(model)) is None:
        return []
    by, untested = quotes(model.predictions.slices), untested_among(slices.worse, "slice", "slices")
    if all(each.found is None for each in slices.worse):
        return [f"Rows were sliced by {by}. {untested}."]
    holm = ", with Holm's adjustment for the number of slices" * (len(slices.keys) > 2)
    against = (
        "Intervals of differences and ratios to the reference slice came from the two slices' own intervals"
        " (MOVER), and were not adjusted."
    )
    return [
        f"Slices by {by} were tested against the other rows{holm}.",
        *([against] if model.options.reference and model.options.interval != "none" else []),
        *([f"{untested}."] if untested else []),
        *([OF_A_TREND] if (timeline := timeline_of(slices)) and not trend_of(timeline).reason else []),
    ]


def _of_data(dataset: Dataset, model: Estimates, *rivals: Estimates) -> list[str]:
    classes, mass, read = (
        model.predictions.classes,
        model.predictions.mass,
        dataset.rows_read_of(model.predictions),
    )
    kinds = "right-or-wrong flags" if classes.task == "flags" else plural(len(classes.names), *classes.nouns)
    positive = (
        "" if classes.positive is None else f", with {quote(classes.names[classes.positive])} as positive"
    )
    population = model.predictions.population
    read -= population.rows - model.rows if population else 0
    left_out = f" ({read - model.rows:,} more were left out)" if read > model.rows else ""
    found = [
        f"Performance was evaluated with fourfold {__version__} on"
        f" {extent(model, dataset.unit, rivals)}{left_out} and {kinds}{positive}."
    ]
    found += [f"Each figure is the mean over the {noun(model)}s."] if mass.trainings else []
    found += [note.message for note in dataset.notes if note.code == "spans"]
    if dataset.layout.columns.get("weight") is not None:
        found.append(f"Rows carried {model.options.weight_kind} weights.")
    if mass.cluster is not None:
        group = "sentence" if classes.task == "spans" and not dataset.layout.keys_of(CLUSTER) else "cluster"
        found.append(f"{dataset.unit.title()}s of the same {group} were not taken to be independent.")
    return found + design_sentences(model)


def _of_cuts(models: list[Estimates]) -> list[str]:
    if len({model.predictions.threshold for model in models}) > 1 or models[0].predictions.threshold is None:
        return []
    what = "label" if models[0].predictions.classes.task == "multilabel" else "row"
    return [f"A {what} was predicted positive when {cut(models[0])}."]


def methods_by_metric(used: Iterable[tuple[str, str | None]], names: dict[str, str]) -> str:
    titles: dict[str, dict[str, None]] = defaultdict(dict)
    for title, method in used:
        if method:
            is_a_word = title[1:2].islower() and "'" not in title and not title.startswith("Brier")
            titles[names.get(method, method)][title[0].lower() + title[1:] if is_a_word else title] = None
    return "; ".join(f"{method} for {listing(each, 30)}" for method, each in titles.items())


def _of_intervals(models: list[Estimates]) -> list[str]:
    used = [(r.title_of(m), r.estimate(m).method) for r in models for m in selection.headline(r)]
    options = models[0].options
    if not (described := methods_by_metric(used, INTERVALS)):
        return []
    seed = (
        f" Resampling used seed {options.seed}." if any(method == "resampled" for _, method in used) else ""
    )
    return [f"{100 * options.level:g}% confidence intervals came from {described}.{seed}"]
