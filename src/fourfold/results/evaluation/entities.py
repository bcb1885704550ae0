"""How the mistakes about entities divide: as counts, in print, and one by one."""

from typing import TYPE_CHECKING

import numpy as np

from fourfold.base.arrays import Array, Flags, Ints, sum_by
from fourfold.base.text import amount
from fourfold.interpret.predictions import Predictions
from fourfold.render.frames import Document
from fourfold.render.sections import Paragraph, Section, Table
from fourfold.sources.names import WORD_COLUMNS, squeezed
from fourfold.tally.entities import Entities, Outcome

if TYPE_CHECKING:
    import polars as pl

SHOWN = {outcome: outcome.name.lower() for outcome in Outcome if outcome >= Outcome.CORRECT}
SIDES = {"actual": Outcome.SPURIOUS, "predicted": Outcome.MISSED}
"""Each with the outcome that its entities cannot have."""


def _divided(entities: Entities, side: str) -> Array:
    """labels × outcomes, by the type that this side gives."""
    types, size = getattr(entities, side), len(entities.chosen)
    counts = sum_by(types * len(Outcome) + entities.outcome, entities.mass.weight, size * len(Outcome))
    return counts.reshape(size, len(Outcome))[:-1]


def entity_documents(entities: Entities) -> list[Document]:
    """That of each type, and last that of all types together."""
    sides = {side: np.vstack([counts := _divided(entities, side), counts.sum(0)]).tolist() for side in SIDES}
    return [
        {
            side: {name: rows[place][outcome] for outcome, name in SHOWN.items() if outcome != SIDES[side]}
            for side, rows in sides.items()
        }
        for place in range(len(entities.chosen))
    ]


def entity_sections(entities: Entities) -> list[Section]:
    sides = entity_documents(entities)[-1].values()
    rows = [
        [name.replace("_", " "), *(amount(side[name]) if name in side else "" for side in sides)]
        for name in SHOWN.values()
    ]
    rows.append(["all", *(amount(sum(side.values())) for side in sides)])
    return [Table(["entities", *SIDES], rows, "lrr"), Paragraph(token_totals(entities))]


def token_totals(entities: Entities) -> str:
    right, wrong = (amount(float(each)) for each in (entities.table.correct, entities.table.incorrect))
    return f"Tokens: {right} with the right tag, {wrong} with a wrong one."


def wrong_entities(rows: Predictions, wrong: Flags, places: Ints) -> Ints:
    """The cells among the `wrong` that are entities, in the order of the text."""
    assert rows.spans is not None
    cells = np.flatnonzero(wrong & (rows.spans.outcome > Outcome.CORRECT))
    return cells[np.lexsort([rows.spans.end[cells], rows.spans.start[cells], places[cells]])]


def entity_columns(rows: Predictions, cells: Ints, sentences: "pl.DataFrame") -> dict[str, "pl.Series"]:
    """What each mistake is, and its words if the sentences have a column of them."""
    import polars as pl

    entities = rows.sample.decisions
    assert rows.spans is not None and isinstance(entities, Entities)
    spans, types = rows.spans[cells], [*rows.classes.names, None]
    texts = {
        "error": [SHOWN[each].replace("_", " ") for each in spans.outcome.tolist()],
        **{f"{side}_type": [types[k] for k in getattr(entities, side)[cells].tolist()] for side in SIDES},
    }
    for name, kind in sentences.schema.items():
        if squeezed(name) in WORD_COLUMNS and kind == pl.List(pl.String):
            parts = zip(sentences[name].to_list(), spans.start.tolist(), spans.end.tolist(), strict=True)
            texts["entity"] = [
                " ".join(filter(None, (words or [])[start:end])) for words, start, end in parts
            ]
    return {
        **{name: pl.Series(values, dtype=pl.String) for name, values in texts.items()},
        "start": pl.Series(spans.start, dtype=pl.Int64),
        "end": pl.Series(spans.end, dtype=pl.Int64),
    }
