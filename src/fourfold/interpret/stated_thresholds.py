"""Which of the thresholds that were given belongs to which model."""

from collections.abc import Sequence

from fourfold.base.errors import InputError
from fourfold.base.text import plural, quote, quotes
from fourfold.options import Options


def stated_thresholds(options: Options, models: Sequence[str]) -> list[float | None]:
    """One for each model; None where a model is read as if no threshold had been given."""
    given = options.threshold
    if isinstance(given, dict):
        for name in given:
            if models.count(name) != 1:
                raise InputError(
                    f"{Options.threshold} names {quote(name)}, but the models are {quotes(models)}. Name"
                    " one model each time, or give the thresholds alone, in the models' order."
                )
        return [given.get(name) for name in models]
    if not isinstance(given, list):
        return [given] * len(models)
    if len(given) != len(models):
        raise InputError(
            f"{Options.threshold} has {len(given)} values for {plural(len(models), 'model')}. Give one"
            + (" for all, or one for each." if len(models) > 1 else ".")
        )
    return given
