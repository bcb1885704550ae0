"""How the main metric of compared models spreads over their runs or folds."""

from fourfold.base.text import amount
from fourfold.render.numbers import figure, short
from fourfold.render.sections import Heading, Section, Table
from fourfold.render.text import fits
from fourfold.results.comparison.differences import Differences
from fourfold.results.evaluation.trainings import (
    SPREAD_TITLES,
    SpreadColumn,
    noun,
    rows_of,
    spread_table,
)


def spread_sections(differences: Differences) -> list[Section]:
    """Folds are paired, and so are shown side by side where they fit."""
    first, main = differences.models[0], differences.main
    if not (rows := rows_of(first)):
        return []
    columns = [
        SpreadColumn.of(short(name), model, main)
        for name, model in zip(differences.names, differences.models, strict=True)
    ]
    heading = Heading(f"{first.title_of(main)} over the {noun(first)}s")
    if noun(first) == "fold" and fits(table := spread_table(list(rows), list(rows.values()), columns)):
        return [heading, table]
    lines = [[name, amount(len(values)), *map(figure, spread)] for name, values, spread in columns]
    return [heading, Table(["model", f"{noun(first)}s", *SPREAD_TITLES], lines, "lrrrrr")]
