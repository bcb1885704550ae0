"""The first part of the paragraph on methods: which rows were used, and how they were read."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from fourfold import __version__
from fourfold.base.notes import Note, unspoken
from fourfold.base.option import Stage
from fourfold.base.text import listing, plural, quote, quotes
from fourfold.interpret.dataset import Dataset
from fourfold.interpret.model_names import distinct_names
from fourfold.interpret.opening import is_paths
from fourfold.options import Options
from fourfold.render.numbers import exact
from fourfold.results.abstention.answered import whole_of
from fourfold.results.estimates import Estimates
from fourfold.results.evaluation.binned import bin_sentences
from fourfold.results.evaluation.design import design_sentences
from fourfold.results.evaluation.sections import cut
from fourfold.results.evaluation.trainings import extent, noun
from fourfold.sources.saved import name_of
from fourfold.tally.layout import CLUSTER, LONG_ROLES

MOST_NAMES = 50
ROLES = {
    "actual": "true labels",
    "predicted": "predicted labels",
    "score": "scores",
    "correct": "right-or-wrong flags",
    "weight": "weights",
    "cluster": "clusters",
    "strata": "strata",
    "proxy": "proxy labels",
    "id": "ids",
    "model": "models' names",
    "run": "runs",
    "fold": "folds",
}
MISSING_POLICIES = {
    "drop": "Rows with a missing value were left out.",
    "wrong": "A missing prediction counted as wrong.",
    "cell": "A missing value was left out only for its own label.",
    "unlabelled": "Rows without a true label were kept as unlabelled.",
}
OF_MISSING_VALUES = ("missing-dropped", "missing-wrong", "missing-cells", "unmatched-ids", "absent-answers")
# These notes say what was done to the rows. The others warn or advise.
OF_READING = (
    *("spans", "ignored", "counts-column", "rows-are-actual", "repeated-attempts"),
    *("case-matched", "invalid-predictions", "one-against-rest", "centred-scores", "best-class-only"),
    "top-confidence",
)


def _called(table: Any) -> str:
    return quote(name_of(table)) if is_paths(table) else "another table"


def _renamed(pairs: dict[str, str]) -> str:
    return listing((f"{quote(old)} was read as {quote(new)}" for old, new in pairs.items()), MOST_NAMES)


# What each of these options did leaves no trace in a result, so it is told from the option's value.
STATED: dict[str, Callable[[Any], str]] = {
    "truth": lambda truth: f"The true labels were taken from {_called(truth)}.",
    "sheet": lambda name: f"The sheet was {quote(name)}.",
    "table": lambda name: f"The records were those under the key {quote(name)}.",
    "skip": lambda lines: f"Reading began after {plural(lines, 'line')}.",
    "header": lambda _: "The first line was read as data.",
    "separator": lambda sign: f"Cells were separated by {quote(sign)}.",
    "quotes": lambda _: "Quotation marks were read as ordinary characters.",
    "encoding": lambda name: f"The text was decoded as {quote(name)}.",
    "na": lambda words: f"{quotes(words, MOST_NAMES)} stood for a missing value.",
    "label_separator": lambda sign: f"A cell's labels were split at {quote(sign)}.",
    "ignore_case": lambda _: "Labels that differed only in case were one class.",
    "map_predicted": lambda pairs: f"In the predictions, {_renamed(pairs)}.",
    "map": lambda pairs: f"In all labels, {_renamed(pairs)}.",
    "labels": lambda labels: f"The classes were stated, in order, as {quotes(labels, MOST_NAMES)}.",
}


def stated_sentences(options: Options) -> list[str]:
    changed = options.changed(Stage.FILES) | options.changed(Stage.MEANING)
    return [told(changed[name]) for name, told in STATED.items() if name in changed]


def with_origin(dataset: Dataset, *sentences: str) -> Dataset:
    """The dataset with what only its maker knows of how the answers came about."""
    return replace(dataset, origin=" ".join(filter(None, [*sentences, dataset.origin])))


def with_shape(dataset: Dataset, options: Options) -> Dataset:
    """The same for the options on the input's shape, which a dataset does not keep."""
    if options.class_axis is not None:
        return with_origin(dataset, f"The classes lay along axis {options.class_axis}.")
    if options.transpose:
        return with_origin(dataset, "The matrix's rows were taken as predicted.")
    return dataset


def data_sentences_of(dataset: Dataset, models: Sequence[Estimates]) -> list[str]:
    return [
        _opening(dataset, *map(whole_of, models)),
        *filter(None, [dataset.origin]),
        *_of_columns(dataset, models),
        *stated_sentences(dataset.options),
        *_of_missing_values(dataset, whole_of(models[0])),
        *(_as_fact(note) for note in dataset.notes if note.code in OF_READING),
        *dict.fromkeys(sentence for model in models for sentence in _of_scores(model)),
        *_of_cuts(dataset, models),
        *_of_design(dataset, whole_of(models[0])),
    ]


def _opening(dataset: Dataset, model: Estimates, *rivals: Estimates) -> str:
    classes = model.predictions.classes
    kinds = "right-or-wrong flags" if classes.task == "flags" else plural(len(classes.names), *classes.nouns)
    positive = (
        "" if classes.positive is None else f", with {quote(classes.names[classes.positive])} as positive"
    )
    return (
        f"Performance was evaluated with fourfold {__version__} on"
        f" {extent(model, dataset.unit, rivals)}{_left_out(dataset, model)} and {kinds}{positive}."
    )


def _left_out(dataset: Dataset, model: Estimates) -> str:
    population = model.predictions.population
    read = dataset.rows_read_of(model.predictions) - (population.rows - model.rows if population else 0)
    more = read - model.rows
    return f" ({plural(more, 'more was', 'more were')} left out)" if more > 0 else ""


def holdout_sentence(dataset: Dataset, model: Estimates) -> str:
    whole, source = whole_of(model), f" from {quote(dataset.name)}" if dataset.name else ""
    return (
        f"The choice was then applied unchanged to a holdout of {plural(whole.rows, 'row')}{source}"
        f"{_left_out(dataset, whole)}."
    )


def _of_columns(dataset: Dataset, models: Sequence[Estimates]) -> list[str]:
    layout = dataset.layout
    of_models = [layout.of_model(model.predictions.number) for model in models]
    of_models.append({role: layout.names_of(role) for role in LONG_ROLES})
    named = {role: dict.fromkeys(name for own in of_models for name in own.get(role, ())) for role in ROLES}
    each = [f"{ROLES[role]} from {quotes(names)}" for role, names in named.items() if names]
    # Beside a truth that was given as values, the other names may be our own and not the user's.
    read = listing(each, len(each)) if named["actual"] or named["correct"] else ""
    # Where each model has a file of its own, the first file's name would stand for all.
    source = dataset.name if dataset.name and dataset.name not in layout.models else ""
    if source:
        return [f"The data came from {quote(source)}{read and f', with the {read}'}."]
    return [f"The analysis read the {read}."] if read else []


def _of_missing_values(dataset: Dataset, model: Estimates) -> list[str]:
    counts = [_as_fact(note) for note in dataset.notes if note.code in OF_MISSING_VALUES]
    if policy := MISSING_POLICIES.get(dataset.options.missing):
        return [policy, *counts]
    return counts if counts or model.predictions.population else ["No true label or answer was missing."]


def _as_fact(note: Note) -> str:
    """A note up to its first sentence that names an option, since that one is advice."""
    before, mention, _ = unspoken(note).partition("\x0e")
    fact = before[: before.rfind(". ") + 1] if mention else before
    return (fact or note.message).replace("Left out ", "The analysis left out ")


def _of_scores(model: Estimates) -> Iterator[str]:
    if (scored := model.predictions.scored) is None:
        return
    if model.options.score_of == "predicted":
        yield "The score was the confidence in the predicted class."
    if scored.sign < 0:
        yield "A lower score meant that a row was more likely positive."
    if model.options.logits:
        yield "Scores were read as log-odds, and turned into probabilities."
    yield from bin_sentences(model)


def _decision(model: Estimates) -> str:
    predictions = model.predictions
    if predictions.scored and (own := predictions.label_thresholds):
        each = listing((f"{exact(at)} for {quote(label)}" for label, at in own.items()), MOST_NAMES)
        what = "probability" if model.options.logits else "score"
        side = "least" if predictions.scored.sign > 0 else "most"
        return f"a label was predicted positive when its {what} was at {side} its own threshold: {each}"
    if predictions.threshold is not None:
        what = "label" if predictions.classes.task == "multilabel" else "row"
        return f"a {what} was predicted positive when {cut(model)}"
    if predictions.scored is None:
        return ""
    if predictions.given is not None:
        return "the predicted labels were taken as given, and not from the scores"
    if predictions.predicted is None:
        return "no threshold was set"
    return "the class with the highest score was predicted"


def _of_cuts(dataset: Dataset, models: Sequence[Estimates]) -> list[str]:
    names, whose = distinct_names(dataset.layout), dict[str, list[str]]()
    for model in models:
        whose.setdefault(_decision(model), []).append(names[model.predictions.number])
    return [
        f"For {quotes(own, MOST_NAMES)}, {rule}." if len(whose) > 1 else f"{rule[0].upper()}{rule[1:]}."
        for rule, own in whose.items()
        if rule
    ]


def _of_design(dataset: Dataset, model: Estimates) -> Iterator[str]:
    predictions, mass = model.predictions, model.predictions.mass
    if predictions.classes.task == "multilabel":
        yield (
            "A row could have several labels. In averages over rows, one with no true and no predicted label"
            f" scored {int(predictions.empty_rows_are_perfect)}."
        )
    if mass.trainings:
        yield f"Each figure is the mean over the {noun(model)}s."
    if dataset.layout.columns.get("weight") is not None:
        as_repeats = ", so a row of weight 3 counted as three rows" * (
            model.options.weight_kind == "frequency"
        )
        yield f"Rows carried {model.options.weight_kind} weights{as_repeats}."
    if mass.cluster is not None:
        own = "mask" if predictions.are_masks else "id" if dataset.unit == "row" else "row"
        own = "sentence" if predictions.spans else own
        group = "cluster" if dataset.layout.keys_of(CLUSTER) else own
        yield (
            f"{dataset.unit.title()}s of the same {group} were not taken to be independent, and formed"
            f" {plural(len(mass.clusters[1]), 'cluster')}."
        )
    yield from design_sentences(model)
