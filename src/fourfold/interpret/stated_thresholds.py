"""Which of the thresholds that were given belongs to which model, and to which label."""

from collections.abc import Mapping, Sequence

from fourfold.base.errors import InputError
from fourfold.base.kinds import Cut
from fourfold.base.spelling import as_label, find_label
from fourfold.base.text import plural, quote, quotes
from fourfold.options import Options


def stated_thresholds(options: Options, models: Sequence[str]) -> list[float | None]:
    """One for each model; None where a model is read as if no threshold had been given."""
    numbers = []
    for cut in stated_cuts(options, models):
        if isinstance(cut, dict):
            raise InputError(
                f"{Options.threshold} names {quotes([name for name in cut if name not in models] or cut, 3)},"
                f" but the models are {quotes(models)}. Name one model each time, or give the thresholds"
                " alone, in the models' order. Labels have thresholds of their own only where a row can have"
                " several."
            )
        numbers.append(cut)
    return numbers


def stated_cuts(options: Options, models: Sequence[str]) -> list[Cut]:
    """The same where a row has several labels, so that names which are not the models' are of labels."""
    given = options.threshold
    if isinstance(given, dict):
        if all(models.count(name) == 1 for name in given):
            return [given.get(name) for name in models]
        if any(isinstance(cut, dict) for cut in given.values()):
            raise InputError(
                f"{Options.threshold} has thresholds for the labels of {quotes(given)}, but the models are"
                f" {quotes(models)}. Name only those."
            )
        return [{name: cut for name, cut in given.items() if isinstance(cut, float)}] * len(models)
    if not isinstance(given, list):
        return [given] * len(models)
    if len(given) != len(models):
        raise InputError(
            f"{Options.threshold} has {len(given)} values for {plural(len(models), 'model')}. Give one"
            + (" for all, or one for each." if len(models) > 1 else ", or name the label of each.")
        )
    return given


def of_each_label(given: Mapping[str, float], labels: Sequence[str]) -> dict[str, float]:
    """In the order of `labels`. One that is left out is refused, lest a stale list cut it at 0.5 unseen."""
    found, known = dict[str, float](), set(labels)
    for name, threshold in given.items():
        label = name if name in known else find_label(as_label(name), labels)
        if label is None or label in found:
            cause = f"the labels with a score are {quotes(labels)}" if label is None else "does so twice"
            raise InputError(
                f"{Options.threshold} names {quote(name)}, {'and' if label else 'but'} {cause}. Name each"
                " label once, or else only models."
            )
        found[label] = threshold
    if absent := [label for label in labels if label not in found]:
        raise InputError(
            f"{Options.threshold} has no number for {quotes(absent)}. Give one for every label, or a single"
            " number for all."
        )
    return {label: found[label] for label in labels}
