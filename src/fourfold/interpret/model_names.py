"""What compared models are called, and which of them is the one to beat."""

from collections import Counter
from collections.abc import Sequence
from pathlib import PurePath

from fourfold.base.errors import InputError
from fourfold.base.spelling import tidy
from fourfold.base.text import quote, quotes
from fourfold.interpret.predictions import Predictions
from fourfold.options import Options
from fourfold.tally.layout import Layout


def distinct_names(layout: Layout) -> list[str]:
    repeats = Counter(layout.models)
    return [name if repeats[name] == 1 else f"{name} {k}" for k, name in enumerate(layout.models, 1)]


def baseline_first(models: Sequence[Predictions], layout: Layout, options: Options) -> list[Predictions]:
    if (wanted := options.baseline) is None:
        return list(models)
    names = distinct_names(layout)
    numbers = {tidy(name): number for number, name in enumerate(names)}
    # A file's model goes by the file's name alone.
    if (first := numbers.get(wanted, numbers.get(PurePath(wanted).name))) is None:
        raise InputError(
            f"{Options.baseline} names {quote(wanted)}, but the models are {quotes(names, 20)}. Name one of"
            " them."
        )
    return sorted(models, key=lambda model: model.number != first)
