"""Rows that have been counted, and can be read again."""

import threading
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from fourfold.base.arrays import Ints
from fourfold.base.errors import InputError
from fourfold.base.notes import Note
from fourfold.base.option import Stage
from fourfold.base.text import plural, quote
from fourfold.interpret.doubts import is_settled
from fourfold.interpret.missing import missing_error
from fourfold.interpret.picking import pick_anywhere
from fourfold.interpret.repeats import model_order, repeat_notes
from fourfold.interpret.usual_columns import Scope
from fourfold.options import TABLE, Options
from fourfold.sources.memory import Memory
from fourfold.sources.source import Fault, Plan, Source, Wanted
from fourfold.sources.views import View
from fourfold.tally.cells import Cells
from fourfold.tally.content import Content
from fourfold.tally.fingerprint import same_rows
from fourfold.tally.layout import ACTUAL, FIRST_SCORE, WEIGHT, numbered

if TYPE_CHECKING:
    import polars as pl

NO_OPTIONS = Options()


class Rows:
    def __init__(
        self,
        source: Source,
        plan: Plan,
        options: Options,
        scopes: Sequence[Scope] = (),
        notes: Sequence[Note] = (),
    ) -> None:
        self.source, self.plan, self._options, self.scopes = source, plan, options, scopes
        # A file has one connection, which serves one query at a time.
        self._turn = threading.RLock()
        facts = _label_facts(source, plan) | model_order(source, plan) | dict(plan.layout.facts)
        fetched = source.count(plan)
        notes = (
            *notes,
            *source.notes(fetched.cells.rows + fetched.dropped),
            *map(self._note_on, fetched.faults),
            *(repeat_notes(source, plan, scopes[0]) if scopes else ()),
        )
        # A tally does not remember these options, and so must not carry the doubts that they settled.
        notes = tuple(note for note in notes if not is_settled(note, options))
        self.content = Content(
            replace(plan.layout, facts=facts),
            (fetched.cells,),
            options.changed(Stage.MEANING),
            notes,
            fetched.dropped,
        )

    @classmethod
    def of_counted(cls, source: Source, plan: Plan, content: Content) -> "Rows":
        """Rows that were counted already, under no options."""
        rows = cls.__new__(cls)
        rows.source, rows.plan, rows._options, rows.scopes = source, plan, NO_OPTIONS, ()
        rows._turn, rows.content = threading.RLock(), content
        return rows

    def _note_on(self, fault: Fault) -> Note:
        name = self.plan.layout.name_of(fault.role)
        if fault.kind == "missing" and self._options.missing in ("drop", "cell"):
            return Note("missing-dropped", f"Rows with no value in {quote(name)} were left out.")
        place = self.locate(fault.role, 0, fault.kind)
        if fault.kind == "missing":
            raise missing_error(place, name, fault.rows)
        raise InputError(
            f"Column {quote(name)} is negative or infinite ({plural(fault.rows, 'row')} in all)."
            f" {'Weights' if fault.role == WEIGHT else 'Costs'} must be finite and not negative. Mend those"
            " rows, or filter them out.",
            place,
        )

    def locate(self, key: str, column: int, wanted: Wanted) -> str | None:
        return self.source.first_place(self.plan.columns[key][column], wanted) or self.source.name

    def one_by_one(self) -> tuple[Cells, Ints]:
        """A cell for each row that was counted, and where each of those rows is in the source."""
        with self._turn:
            fetched = self.source.read(self.plan)
        cells = counted = fetched.cells
        if grid := self.plan.layout.grid:
            counted = replace(cells, keys={**cells.keys, FIRST_SCORE: grid.rounded(cells.keys[FIRST_SCORE])})
        self._check_unchanged(counted, fetched.dropped)
        return cells, np.arange(len(cells)) if fetched.kept is None else fetched.kept

    def at(self, index: Ints) -> "pl.DataFrame":
        with self._turn:
            return self.source.rows_at(index, self.plan)

    def viewed(self, views: Sequence[View]) -> Iterable[Any]:
        with self._turn:
            return self.source.viewed(self.plan, views)

    def with_costs(self, costs: Mapping[str, Any]) -> "Rows":
        """The same rows counted again, with these columns of costs summed too."""
        source, columns, names = copy(self.source), dict(self.plan.columns), dict(self.plan.layout.columns)
        for role, wanted in costs.items():
            if isinstance(wanted, str):
                pick = pick_anywhere(wanted, self.scopes or [Scope(None, source.columns, source.sample)])
                columns[role], names[role] = (pick.column,), (pick.name,)
            elif isinstance(source, Memory):
                columns[role] = names[role] = (source.add(role, wanted),)
            else:
                raise InputError(f"{TABLE[role]} must be a number or the name of a column.")
        plan = replace(self.plan, columns=columns, layout=replace(self.plan.layout, columns=names))
        with self._turn:
            again = Rows(source, plan, self._options, self.scopes)
        again._turn = self._turn
        # Rows without a cost are rightly gone.
        if again.content.dropped == self.content.dropped:
            cells = again.content.cells
            others = {name: sums for name, sums in cells.sums.items() if name not in costs}
            self._check_unchanged(replace(cells, sums=others), again.content.dropped)
        return again

    def _check_unchanged(self, cells: Cells, dropped: int) -> None:
        if dropped != self.content.dropped or not same_rows(cells, self.content.cells):
            raise InputError(
                "The data has changed since it was counted. Evaluate it again.", self.source.name
            )


def _label_facts(source: Source, plan: Plan) -> dict[str, Any]:
    """Those of the truth. Its classes may also have their order from the predictions."""
    predicted = plan.columns.get(numbered("predicted", 0))
    order = predicted and source.facts(predicted[0]).get("order")
    return ({"order": order} if order else {}) | source.facts(plan.columns[ACTUAL][0])
