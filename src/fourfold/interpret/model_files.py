"""Files of one model each that cannot be joined, since an id has several rows, as one long table."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fourfold.base.errors import InputError
from fourfold.base.text import quote, quotes
from fourfold.options import Options
from fourfold.tally.cells import Coded
from fourfold.tally.content import Content
from fourfold.tally.layout import MODEL, MODEL_ORDER, RUN, role_of

STACKED = "stacked files"


def stacked(contents: Sequence[Content], names: Sequence[str]) -> Content:
    """The tallies of the files, with one more key that says whose each is."""
    names = [name if names.count(name) == 1 else f"{name} {k}" for k, name in enumerate(names, 1)]
    first = contents[0].layout
    # Single columns may differ in name, where those of several classes or labels may not.
    single = {
        key: found for key, found in first.columns.items() if len(found) == 1 and role_of(key) != "score"
    }
    total = None
    for content, name in zip(contents, names, strict=True):
        cells, layout = content.cells, content.layout
        own = layout.names_of("score")
        if layout.columns.keys() != first.columns.keys() or own != first.names_of("score"):
            raise InputError(
                f"{quote(names[0])} has the columns {quotes(_columns(contents[0]))}, but {quote(name)} has"
                f" {quotes(_columns(content))}. Name columns that both have with {Options.predicted} or"
                f" {Options.score}."
            )
        layout = replace(
            layout,
            columns={**layout.columns, **single, MODEL: ()},
            facts={**layout.facts, MODEL_ORDER: names, STACKED: True},
        )
        cells = replace(cells, keys={**cells.keys, MODEL: Coded(np.zeros(len(cells), np.int8), (name,))})
        part = replace(content, layout=layout, parts=(cells,))
        total = part if total is None else total.merged(part)
    assert total is not None
    return total


def without_runs(content: Content, column: Sequence[str]) -> Content:
    """The tally of a file that has no runs. If other files have a `column` of them, it has that empty."""
    cells, layout = content.cells, content.layout
    keys = {**cells.keys, RUN: Coded(np.zeros(len(cells), np.int8), (None,))}
    columns = {**layout.columns, RUN: tuple(column)}
    if not column:
        del keys[RUN], columns[RUN]
    return replace(content, layout=replace(layout, columns=columns), parts=(replace(cells, keys=keys),))


def _columns(content: Content) -> list[str]:
    return [*content.layout.names_of("predicted"), *content.layout.names_of("score")]
