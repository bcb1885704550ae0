"""Right-or-wrong flags in place of labels. They are counted as predictions, and their truth is `right`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from fourfold.base.errors import InputError
from fourfold.base.option import Stage
from fourfold.base.spelling import ABSENT_WORDS, Value, loosely, tidy
from fourfold.base.text import quote
from fourfold.interpret.classes import Classes
from fourfold.interpret.missing import Locate, is_missing, leaves_unlabelled
from fourfold.interpret.planning import Output
from fourfold.interpret.predictions import Predictions
from fourfold.options import TABLE, Options
from fourfold.tally.cells import Cells, Coded, as_coded
from fourfold.tally.layout import ACTUAL, MODEL, PROXY, Layout

WRONG, RIGHT = "0", "1"
WORDS = dict.fromkeys(("0", "no", "wrong", "incorrect", "fail", "failed"), WRONG) | dict.fromkeys(
    ("1", "yes", "right", "correct", "pass", "passed"), RIGHT
)
OF_FLAGS = ("missing", "na", "map", "weight_kind")


def flag_outputs(outputs: Sequence[Output], options: Options) -> list[Output]:
    """Each model's flags as its predictions."""
    for option in (Options.actual, Options.predicted, Options.score, Options.truth):
        if options.states(option):
            raise InputError(
                f"{Options.correct} stands in for the truth and the answers. Leave out {option}."
            )
    given = (options.correct if each.predicted is None else each.predicted for each in outputs)
    return [
        output._replace(predicted=list(flags) if isinstance(flags, Iterator) else flags)
        for output, flags in zip(outputs, given, strict=True)
    ]


def as_labels(cells: Cells, layout: Layout, options: Options, locate: Locate) -> Cells:
    """Flags in one spelling, beside a truth that is always `right`."""
    for name in options.changed(Stage.MEANING):
        if name not in OF_FLAGS:
            raise InputError(f"Right-or-wrong flags have no classes or scores. Leave out {TABLE[name]}.")

    def flag(value: Value, key: str) -> str | None:
        if not isinstance(value, str | None):
            raise InputError(
                f"{Options.correct} takes one flag a row, but {quote(layout.name_of(key))} holds several."
                f" Give each attempt a row, and name its question with {Options.id}."
            )
        if is_missing(label := tidy(value), options) or label is None:
            return None
        word = _word(label, options)
        if word not in WORDS and word not in ABSENT_WORDS:
            raise InputError(
                f"Column {quote(layout.name_of(key))} holds {quote(label)}, which is neither right nor wrong."
                f" Flags are 1 and 0, true and false, or yes and no. Translate others as in"
                f" {Options.map({label: 0})}.",
                locate(key, 0, (value,)),
            )
        return WORDS.get(word)

    columns = {key: as_coded(cells.keys[key]) for key in layout.keys_of("predicted")}
    always_right = Coded(np.zeros(len(cells), np.int8), (RIGHT,))
    flags = {key: column.renamed([flag(x, key) for x in column.values]) for key, column in columns.items()}
    if not leaves_unlabelled(layout, options.missing):
        return replace(cells, keys={**cells.keys, ACTUAL: always_right, **flags})
    if len(flags) > 1 or MODEL in layout.columns:
        raise InputError(
            f"Flags of several models need a flag on every row. Evaluate each model alone, or compare the"
            f" rows that have all their flags with {Options.missing('drop')}."
        )
    # What is only known on some rows is the truth, so the model is taken to claim that each answer is right.
    ((key, checked),) = flags.items()
    flags = {ACTUAL: checked, key: always_right}
    if PROXY in cells.keys:
        proxy = as_coded(cells.keys[PROXY])
        words = [
            WORDS.get(_word(tidy(x) or "", options), x) if isinstance(x, str) else x for x in proxy.values
        ]
        flags[PROXY] = proxy.renamed(words)
    return replace(cells, keys={**cells.keys, **flags})


def _word(label: str, options: Options) -> str:
    return loosely(options.map.get(label, label))


def of_flags(model: Predictions) -> Predictions:
    """The same answers without the classes, which were only made up to count them."""
    return replace(model, classes=Classes("flags", model.classes.names), invalid=None)
