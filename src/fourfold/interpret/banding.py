"""Slices by bands of a number. The edges of `age:quartile` come from a first pass over the column."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from fourfold.base.bands import QUANTILES, NumberBands
from fourfold.base.errors import InputError, advised
from fourfold.base.spelling import MISSING_NUMBERS
from fourfold.base.text import quote, quotes
from fourfold.options import Options
from fourfold.sources.source import Plan, Source
from fourfold.tally.layout import WEIGHT, Layout

NUMBERS = "feature.0"
BY_QUANTILE = tuple(f":{word}" for word in QUANTILES)


def with_edges(source: Source, plan: Plan) -> Plan:
    """The plan with fixed bands in place of its quantiles. Rows count by their weight."""
    for key in (*plan.bands, *plan.quantiles):
        _refuse_words(source, plan.columns[key][0], plan.layout.name_of(key))
    bands = dict(plan.bands)
    for key, parts in plan.quantiles.items():
        columns = {NUMBERS: plan.columns[key], **{r: plan.columns[r] for r in plan.amounts if r == WEIGHT}}
        cells = source.read(Plan(columns, Layout(columns))).cells
        # Lists of numbers are refused when the rows are counted.
        if (values := np.asarray(cells.keys[NUMBERS])).ndim == 1:
            bands[key] = NumberBands.of_equal_size(values, parts, cells.sums.get(WEIGHT))
        bands.setdefault(key, NumberBands(()))
    return replace(plan, bands=bands)


@contextmanager
def advice_on_bands(plan: Plan) -> Iterator[None]:
    """Readers take text among numbers for a class label in a column of scores, and advise to suit."""
    try:
        yield
    except InputError as error:
        for key in (*plan.bands, *plan.quantiles):
            name = plan.layout.name_of(key).rpartition(":")[0]
            cause = rf"column {re.escape(quote(name))} holds .*, which is not a number\."
            advice = f"Bands need numbers. To slice by its values, give {Options.by(name)}."
            if (mended := advised(error, cause, advice)) is not error:
                raise mended from None
        raise


def _refuse_words(source: Source, column: str, name: str) -> None:
    texts = [value for value in source.sample(column) if isinstance(value, str)]
    words = {text for text in texts if text.strip().lower() not in MISSING_NUMBERS}
    # One word alone may be the user's code for a missing number.
    if len(words) > 1 and not any(map(str.isdigit, "".join(words))):
        raise InputError(
            f"{Options.by(name)} cuts numbers into bands, but the column holds {quotes(sorted(words), 2)}. To"
            f" slice by its values, give {Options.by(name.rpartition(':')[0])}.",
            source.name,
        )


def refuse_quantiles(names: Iterable[str], cause: str) -> None:
    """`names` are those of the slices that are cut at quantiles."""
    for name in names:
        fixed = Options.by(f"{name.rpartition(':')[0]}:10,20,30")
        raise InputError(
            f"{Options.by(name)} takes its edges from all the rows, {cause}. Give fixed edges, as in {fixed}."
        )
