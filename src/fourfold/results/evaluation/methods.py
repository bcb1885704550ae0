"""A paragraph on how the figures were found, to paste into a paper.

It names the methods that the shown figures report of themselves, and so none that was not used.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeAlias

from fourfold.base.text import listing, quote
from fourfold.interpret.dataset import Dataset
from fourfold.measures.names import AVERAGES, Measure
from fourfold.results.abstention.answered import Answered
from fourfold.results.estimates import Estimates
from fourfold.results.evaluation import selection
from fourfold.results.evaluation.data_methods import MOST_NAMES, data_sentences_of
from fourfold.results.evaluation.design import proxy_methods
from fourfold.results.evaluation.matrix_sections import SHARE_OF
from fourfold.results.evaluation.slices import by_columns, slices_of
from fourfold.results.evaluation.slicing.methods import is_tested, slice_test_sentences, uses_fisher
from fourfold.results.evaluation.slicing.reference import reference_of
from fourfold.results.evaluation.slicing.timeline import timeline_of
from fourfold.results.evaluation.slicing.trend import trend_of
from fourfold.results.evaluation.variance_methods import variance_sentences
from fourfold.results.finding import untested_among

Used: TypeAlias = tuple[str, str | None]
"""What a figure is called, and the method of its interval or test."""

PROPER_NAMES = ("Brier", "Dice", "Gini", "Hamming", "IoU", "Jaccard")
OF_TRAININGS = {
    "runs-and-rows": "the rows-and-runs method",
    "corrected-folds": "Nadeau and Bengio's corrected variance",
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
    "resampled": "a Bayesian bootstrap of the confusion table",
    "jackknife": "a score interval with a jackknife variance",
    "binned-jackknife": "a score interval with a jackknife variance over binned scores",
    "shifted-curves": "finding the threshold again under every shift of the curve that noise allows",
    "score": "a score interval with the variance of the rows' own values",
    "sandwich": "a sandwich estimate of the variance",
    "extremes": "the widest bounds under extreme guesses at the rows for which no label stands",
    "delta": "the delta method",
}
TESTS = {
    "mcnemar": "McNemar's test",
    "mcnemar-adjusted": "McNemar's test, adjusted for the design",
    "delong": "DeLong's test",
    "delong-t": "DeLong's test with Student's t",
    "paired-resampled": "a paired Bayesian bootstrap of the joint confusion table",
    "paired-jackknife": "a paired t test with a jackknife variance",
    "paired-shifted-curves": "the two models' own intervals, joined with their correlation (MOVER)",
    "paired-binned-jackknife": "a paired t test with a jackknife variance over binned scores",
    "paired-score": "a paired t test",
    "paired-sandwich": "a paired t test with a sandwich estimate of the variance",
    "paired-delta": "a paired t test by the delta method",
    **OF_TRAININGS,
}
OF_A_TREND = (
    "The trend was a weighted straight line through the periods' values, with the variance of the rows and"
    " any further variance between periods. A change of level was sought at every period, and its p adjusted"
    " for that search."
)


def methods(dataset: Dataset, models: list[Estimates], own: Sequence[str] = ()) -> list[str]:
    """Of one model on the dataset, and on any other rows. `own` are the sentences of a kind of result."""
    used = [each for model in models for each in intervals_of(model, selection.headline(model))]
    used += [*_of_the_class_table(models[0]), *proxy_methods(models[0])]
    return [
        *data_sentences_of(dataset, models[:1]),
        *own,
        *interval_sentences(models[0], used),
        *closing_sentences(dataset, models, used, own),
    ]


def intervals_of(model: Estimates, measures: Iterable[Measure]) -> list[Used]:
    """Those of these measures, and of the slices."""
    used = [(model.title_of(measure), model.estimate(measure).method) for measure in measures]
    if isinstance(model, Answered):
        used.insert(0, ("coverage", model.coverage().method))
    if slices := slices_of(model):
        title = f"{model.title_of(slices.measures[0])} within slices"
        used += [(title, each.method) for each in slices.estimates(slices.measures[0])]
    return used


def _of_the_class_table(model: Estimates) -> list[Used]:
    if model.sample.decisions is None or model.sample.are_flags:
        return []
    name, title = ("iou", "IoU") if model.predictions.are_masks else ("f1", "F1")
    kinds = AVERAGES if model.predictions.classes.task == "multilabel" else AVERAGES[:3]
    averages = [model.measure(f"{kind}_{name}") for kind in kinds]
    return [
        *((f"each {model.predictions.classes.nouns[0]}'s {title}", e.method) for e in model.by_class(name)),
        *((model.title_of(measure), model.estimate(measure).method) for measure in averages),
    ]


def methods_by_metric(used: Iterable[Used], names: dict[str, str]) -> str:
    titles: dict[str, dict[str, None]] = defaultdict(dict)
    for title, method in used:
        if method:
            titles[names.get(method, method)][_in_a_sentence(title)] = None
    return "; ".join(f"{method} for {listing(each, MOST_NAMES)}" for method, each in titles.items())


def _in_a_sentence(title: str) -> str:
    is_a_word = title[1:2].islower() and "'" not in title and not title.startswith(PROPER_NAMES)
    return title[0].lower() + title[1:] if is_a_word else title


def interval_sentences(model: Estimates, used: Sequence[Used], whose: str = "") -> list[str]:
    if not (described := methods_by_metric(used, TESTS | INTERVALS)):
        return []
    # These methods build on the intervals of single samples, and so do not show which kind those were.
    is_hidden = model.options.interval == "classic" and any(m in (*OF_TRAININGS, "extremes") for _, m in used)
    return [
        f"{whose}{100 * model.options.level:g}% confidence intervals came from {described}.",
        *["They built on the Clopper-Pearson and plain DeLong intervals."] * is_hidden,
    ]


def significance(model: Estimates) -> str:
    return f"the {100 * (1 - model.options.level):.10g}% level"


def closing_sentences(
    dataset: Dataset, models: Sequence[Estimates], used: Sequence[Used], said: Sequence[str] = ()
) -> Iterator[str]:
    """On the variances, the slices, and what else was asked for but is not among the `used` or `said`."""
    model, options = models[0], models[0].options
    fisher = ["fisher" for each in map(slices_of, models) if each and uses_fisher(each)]
    yield from variance_sentences(model.sample.mass, [*(method for _, method in used), *fisher])
    yield from dict.fromkeys(sentence for each in models for sentence in _of_slices(each))
    named = {title for title, method in used if method}
    if others := [title for title in map(model.title_of, model.asked) if title not in named]:
        yield f"The metrics included {listing(map(_in_a_sentence, others), MOST_NAMES)}."
    if options.prevalence is not None:
        yield f"Precision and NPV were also restated for a prevalence of {100 * options.prevalence:.10g}%."
    if options.normalize and model.sample.decisions:
        yield f"Each cell of the confusion matrix is a share of {SHARE_OF[options.normalize]}."
    if rules := [rule for rule in dataset.options.require if not any(rule in each for each in said)]:
        yield f"It was required that {listing(rules, MOST_NAMES)}."
    if any("resampled" in (method or "") for _, method in used):
        yield f"Resampling used seed {options.seed}."
    elif options.seed:
        yield f"The random seed was {options.seed}."


def _of_slices(model: Estimates) -> Iterator[str]:
    if (slices := slices_of(model)) is None:
        return
    by, untested = by_columns(model), untested_among(slices.worse, "slice", "slices")
    if not is_tested(slices):
        yield f"Rows were divided into slices{by}."
    else:
        holm = ", with Holm's adjustment for the number of slices" * (len(slices.keys) > 2)
        yield (
            f"Slices{by} were tested against the other rows in"
            f" {_in_a_sentence(model.title_of(slices.measures[0]))}, at {significance(model)}{holm}."
        )
    if untested:
        yield f"{untested}."
    yield from slice_test_sentences(slices)
    if (reference := reference_of(slices)) is not None:
        yield f"Differences and ratios were taken against the slice {quote(slices.title(reference))}."
        if model.options.interval != "none":
            yield "Their intervals came from the two slices' own intervals (MOVER), and were not adjusted."
    if (timeline := timeline_of(slices)) and not trend_of(timeline).reason:
        yield OF_A_TREND
