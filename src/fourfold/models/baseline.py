"""A baseline model: fitted on some rows, evaluated on others."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from fourfold.base.arrays import Ints
from fourfold.base.errors import InputError
from fourfold.base.notes import Note, about
from fourfold.base.option import Stage
from fourfold.base.spelling import find_label
from fourfold.base.text import plural, quote, quotes
from fourfold.interpret.classes import pair_of
from fourfold.models.features import Examples, read_like, read_training
from fourfold.models.logistic_model import LogisticModel, check_scikit_learn
from fourfold.options import Options
from fourfold.render.numbers import short
from fourfold.render.sections import Heading, Section, Table
from fourfold.results.evaluation.data_methods import MOST_NAMES, stated_sentences, with_origin
from fourfold.results.evaluation.evaluation import Evaluation, evaluation_of
from fourfold.sources.names import free_name

if TYPE_CHECKING:
    import polars as pl

MOST_FITTED_CLASSES = 100


@dataclass(frozen=True, eq=False)
class Baseline:
    evaluation: Evaluation
    model: LogisticModel
    classes: Sequence[str]
    training_rows: int
    scored: "pl.DataFrame"

    def coefficients(self) -> list[dict[str, Any]]:
        """Each class's log-odds against the first class."""
        return [
            {"class": label, "feature": name, "value": value}
            for label, row in zip(self.classes[1:], self.model.coefficients[1:].tolist(), strict=True)
            for name, value in zip(self.model.term_names, row, strict=True)
        ]

    def sections(self) -> list[Section]:
        fitted = f"Logistic regression on {plural(self.training_rows, 'training row')}"
        rows = [[short(c["class"]), short(c["feature"]), f"{c['value']:.5g}"] for c in self.coefficients()]
        return [
            Heading(f"{fitted}, as log-odds against {quote(self.classes[0])}"),
            Table(["class", "feature", "coefficient"], rows, "llr"),
        ]

    def predictions(self) -> "pl.DataFrame":
        """The test rows with their scores and predicted classes."""
        import polars as pl

        (rows,), _ = self.evaluation._dataset.one_by_one()
        decided, labels = rows.predicted, rows.classes.labels
        predicted = pl.Series(free_name("predicted", self.scored.columns), labels).gather(np.asarray(decided))
        return self.scored.with_columns(predicted)


def fit_baseline(
    train: str,
    test: str | None,
    actual: str | None,
    features: Sequence[str],
    test_share: float,
    options: Options,
) -> Baseline:
    check_scikit_learn()
    training = read_training(train, actual, features, options)
    if test is None:
        testing = training
        fitted_on, tested_on = _stratified(training.actual, test_share, options.seed)
    else:
        testing = read_like(test, training, options)
        fitted_on, tested_on = np.arange(len(training.actual)), np.arange(len(testing.actual))
    used = np.unique(training.actual[fitted_on])
    if not 2 <= len(used) <= MOST_FITTED_CLASSES:
        raise InputError(
            f"fit needs 2 to {MOST_FITTED_CLASSES} classes, and column {quote(training.actual_name)} has"
            f" {len(used):,}. Name another with {Options.actual}."
        )
    model = LogisticModel.fitted(
        {name: values[fitted_on] for name, values in training.features.items()}, training.actual[fitted_on]
    )
    scored, scores = _scored(model, training, testing, tested_on)
    classes = training.classes
    positive = None if classes.positive is None else classes.names[classes.positive]
    unset = dict.fromkeys([*options.given(Stage.FILES), "na"])
    found = evaluation_of(
        scored, options.but(actual=testing.actual_name, score=scores, positive=positive, **unset)
    )
    own = (note for note in found._dataset.notes if note.code != "positive-from-column")
    notes = tuple(dict.fromkeys([*_notes(model, training, testing), *own]))
    dataset = with_origin(
        replace(found._dataset, name=testing.source.name, notes=notes),
        _fitting(model, training, len(fitted_on)),
        f"The test rows were a stratified random {100 * test_share:g}% of that file (seed {options.seed})."
        * (test is None),
        *stated_sentences(options.only(unset.keys())),
    )
    return Baseline(Evaluation(dataset, found._model), model, classes.names, len(fitted_on), scored)


def _fitting(model: LogisticModel, training: Examples, rows: int) -> str:
    how = "with an L2 penalty (C = 1, on standard scores)" if model.penalised else "without a penalty"
    features = quotes(dict.fromkeys(name for name, _ in model.terms), MOST_NAMES)
    return (
        f"The model was a logistic regression on {features}, fitted {how} to {plural(rows, 'training row')}"
        f" of {quote(training.source.name)}."
    )


def _stratified(actual: Ints, share: float, seed: int) -> tuple[Ints, Ints]:
    """Training and test rows. Every class keeps a training row, and gives a test row if it has two."""
    generator, is_test = np.random.default_rng(seed), np.zeros(len(actual), bool)
    for label in np.unique(actual):
        rows = np.flatnonzero(actual == label)
        is_test[generator.permutation(rows)[: min(max(1, round(share * len(rows))), len(rows) - 1)]] = True
    return np.flatnonzero(~is_test), np.flatnonzero(is_test)


def _in_training_terms(testing: Examples, training: Examples) -> list[str]:
    """The training file's name for each test class: No and Yes in one file are 0 and 1 in the other."""
    ours, theirs = training.classes.names, testing.classes.names
    same = dict(zip(pair_of(theirs) or (), pair_of(ours) or (), strict=False))
    names = [same.get(name) or find_label(name, ours) for name in theirs]
    if unknown := [name for name, known in zip(theirs, names, strict=True) if known is None]:
        raise InputError(
            f"{testing.source.name}: the training rows have no class {quotes(unknown)}, only {quotes(ours)}."
            f" Add rows of that class, or translate it with {Options.map}."
        )
    return list(map(str, names))


def _scored(
    model: LogisticModel, training: Examples, testing: Examples, rows: Ints
) -> tuple["pl.DataFrame", list[str]]:
    """The test rows with cleaned labels and the model's scores, and the names of the score columns."""
    import polars as pl

    values = (column[rows] for column in testing.features.values())
    probabilities = model.probabilities(dict(zip(training.features, values, strict=True)))
    classes, frame = training.classes, testing.frame(rows)
    wanted = (
        [classes.positive]
        if classes.task == "binary" and classes.positive is not None
        else range(len(classes.names))
    )
    scores = {f"probability_{classes.names[place]}": probabilities[:, place] for place in wanted}
    if taken := set(scores) & set(frame.columns):
        raise InputError(
            f"{testing.source.name} already has a column {quotes(taken)}, which fit would overwrite. Rename"
            " that column."
        )
    actual = pl.Series(testing.actual_name, _in_training_terms(testing, training)).gather(
        testing.actual[rows]
    )
    return frame.with_columns(actual, **scores), list(scores)


def _notes(model: LogisticModel, training: Examples, testing: Examples) -> list[Note]:
    files = [training] if testing is training else [training, testing]
    notes = [about(str(each.source.name), note) for each in files for note in each.notes]
    if model.penalised:
        message = (
            "Features separate the classes or repeat each other, so the coefficients were shrunk by an L2"
            " penalty."
        )
        notes.append(Note("penalised", message))
    for (name, seen), met in zip(training.features.items(), testing.features.values(), strict=True):
        if seen.dtype.kind != "f" and len(new := np.setdiff1d(met, seen)):
            message = (
                f"In {quote(name)}, {quotes(new)} never occurred in training and counted as"
                f" {quote(min(seen))}."
            )
            notes.append(Note("unseen-category", message))
    return notes
