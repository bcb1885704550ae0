"""Each run or fold of a model on its own, and how far they spread."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fourfold.base.text import amount, plural
from fourfold.measures.names import Measure
from fourfold.measures.values import value_of
from fourfold.render.frames import Document
from fourfold.render.numbers import figure, short
from fourfold.render.sections import Heading, Section, Table
from fourfold.render.text import fits
from fourfold.results.estimate import finite
from fourfold.results.estimates import Estimates
from fourfold.results.evaluation import selection
from fourfold.tally.trainings import Training

MOST_IN_PRINT = 12
SPREAD_TITLES = ("mean", "SD", "lowest", "highest")


class Spread(NamedTuple):
    """Of the runs or folds that a measure's value rests on. Without a value, there is no spread."""

    mean: float
    sd: float
    lowest: float
    highest: float

    @classmethod
    def of(cls, model: Estimates, measure: Measure) -> "Spread":
        values = () if math.isnan(model.estimate(measure).value) else values_of(model, measure).values()
        defined = np.array([value for value in values if not math.isnan(value)] or [math.nan])
        with np.errstate(invalid="ignore"):
            sd = defined.std(ddof=1) if len(defined) > 1 else math.nan
        return cls(*map(float, (defined.mean(), sd, defined.min(), defined.max())))


def noun(model: Estimates) -> str:
    return "run" if model.predictions.mass.has_runs else "fold"


def values_of(model: Estimates, measure: Measure) -> dict[Training, float]:
    return {name: float(value_of(measure, part)) for name, part in model.sample.by_training.items()}


def rows_of(model: Estimates) -> dict[Training, int]:
    """Empty for a model that was trained once."""
    trainings, rows = model.predictions.mass.trainings, model.predictions.rows
    return {name: int(rows[cells].sum()) for name, cells in trainings.cells.items()} if trainings else {}


def extent(model: Estimates, unit: str, rivals: Sequence[Estimates] = ()) -> str:
    """Such as `5 runs of 1,000 rows`, or `1,000 rows in 5 folds`. Rivals may have other numbers of runs."""
    rows = rows_of(model)
    runs = len({name.run for name in rows})
    if not rows:
        return plural(model.rows, unit)
    if model.predictions.mass.has_runs:
        counts = sorted({runs, *(len(rival.sample.by_run) for rival in rivals)})
        fewest = f"{counts[0]:,} to " * (len(counts) > 1)
        return f"{fewest}{plural(counts[-1], 'run')} of {plural(round(model.rows / runs), unit)}"
    if runs == len(rows):
        return f"{plural(runs, 'split')} of {plural(round(model.rows / runs), unit)}"
    repeats = f"{plural(runs, 'repeat')} of " * (runs > 1)
    return f"{repeats}{plural(round(model.rows / runs), unit)} in {plural(round(len(rows) / runs), 'fold')}"


def training_documents(model: Estimates, kind: str) -> list[Document]:
    """One for each `run`, or for each `fold`."""
    if not (rows := rows_of(model)) or noun(model) != kind:
        return []
    values = {model.name_of(measure): values_of(model, measure) for measure in selection.listed(model)}
    return [
        {
            **(name._asdict() if kind == "fold" else {"run": name.run}),
            "rows": count,
            "values": {metric: finite(each[name]) for metric, each in values.items()},
        }
        for name, count in rows.items()
    ]


def trainings_document(model: Estimates) -> Document:
    runs, folds = (training_documents(model, kind) for kind in ("run", "fold"))
    spreads = (
        {model.name_of(m): Spread.of(model, m) for m in selection.listed(model)} if runs or folds else {}
    )
    spread = {m: dict(zip(Spread._fields[1:], map(finite, s[1:]), strict=True)) for m, s in spreads.items()}
    return {"runs": runs, "folds": folds, "spread": spread}


def training_title(name: Training) -> str:
    return ", ".join(short(part) for part in name if part is not None)


class SpreadColumn(NamedTuple):
    title: str
    values: Sequence[float]
    spread: Spread

    @classmethod
    def of(cls, title: str, model: Estimates, measure: Measure) -> "SpreadColumn":
        return cls(title, list(values_of(model, measure).values()), Spread.of(model, measure))


def spread_table(names: Sequence[Training], rows: Sequence[int], columns: Sequence[SpreadColumn]) -> Table:
    """A line for each training, unless they are many, and then their spread."""
    corner = ", ".join(field for field, part in names[0]._asdict().items() if part is not None)
    lines = [
        [training_title(name), amount(rows[k]), *(figure(each.values[k]) for each in columns)]
        for k, name in enumerate(names if len(names) <= MOST_IN_PRINT else ())
    ]
    lines += [
        [title, "", *(figure(each.spread[k]) for each in columns)]
        for k, title in enumerate(SPREAD_TITLES[: 2 if lines else 4])
    ]
    table = Table([corner, "rows", *(each.title for each in columns)], lines, "lr" + "r" * len(columns))
    if len(names) <= MOST_IN_PRINT:
        return table
    return Table(["", *table.header[2:]], [[line[0], *line[2:]] for line in lines], "l" + "r" * len(columns))


def training_sections(model: Estimates) -> list[Section]:
    if not (rows := rows_of(model)):
        return []
    usual = [m for m in selection.of_each_slice(model) if m.name not in ("fpr", "predicted_rate")]
    usual = [m for m in usual if m in model.asked or m.name not in ("specificity", "npv", "prevalence")]
    columns = [SpreadColumn.of(model.name_of(m), model, m) for m in usual]
    tables = [spread_table(list(rows), list(rows.values()), columns[:k]) for k in range(len(columns), 0, -1)]
    title = f"Each {noun(model)}" if len(rows) <= MOST_IN_PRINT else f"Over {plural(len(rows), noun(model))}"
    return [Heading(title), next(filter(fits, tables), tables[-1])]
