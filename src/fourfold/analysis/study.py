"""A tally once it is read: its models' outcomes, where they came from, and what the user asked of them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from fourfold.analysis.confusion import NORMALIZATIONS, Normalize
from fourfold.analysis.rules import Rule, parse_rule
from fourfold.base.errors import InputError
from fourfold.base.notes import Note
from fourfold.base.text import quote
from fourfold.inference.settings import Settings
from fourfold.ingest.column_names import located
from fourfold.ingest.interpret import interpret
from fourfold.ingest.origin import Origin
from fourfold.ingest.outcomes import Outcomes
from fourfold.ingest.reading import Reading, as_list, as_share, check_choice, reading_options
from fourfold.tally.layout import Layout
from fourfold.tally.tally import Content

_PLACE = re.compile(r", (line|row|record) \d")


@dataclass(frozen=True)
class Wishes:
    """What the user asked of a result. It is checked before any row is read."""

    settings: Settings
    rules: tuple[Rule, ...]
    metrics: tuple[str, ...]
    prevalence: float | None
    normalize: Normalize | None

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Wishes":
        given = {name: value for name, value in options.items() if value is not None}
        interval, seed = given.get("interval", "auto"), given.get("seed", 0)
        check_choice("interval", interval, ("auto", "classic", "none"))
        check_choice("normalize", given.get("normalize", "all"), NORMALIZATIONS)
        if not hasattr(seed, "__index__") or seed < 0:
            raise InputError(f"--seed must be a whole number from 0 up, not {quote(seed)}.")
        return cls(
            Settings(as_share("level", given.get("level", 0.95)), interval, int(seed)),
            tuple(map(parse_rule, as_list(given.get("require")))),
            tuple(as_list(given.get("metric"))),
            as_share("prevalence", given["prevalence"]) if "prevalence" in given else None,
            given.get("normalize"),
        )


@dataclass(frozen=True, eq=False)
class Study:
    models: list[Outcomes]
    layout: Layout
    reading: Reading
    wishes: Wishes
    notes: tuple[Note, ...]
    rows_read: int
    options: Mapping[str, Any]
    name: str | None = None
    origin: Origin | None = None
    """None for a tally, whose rows are gone."""

    @classmethod
    def of(
        cls,
        content: Content,
        origin: Origin | None,
        name: str | None,
        wishes: Wishes,
        options: Mapping[str, Any],
    ) -> "Study":
        reading = Reading(**{**content.options, **reading_options(options)})
        try:
            models, notes, _ = interpret(
                content.cells, content.layout, reading, origin.locate if origin else lambda *_: name
            )
        except InputError as error:
            message = str(error)
            if name is None or _PLACE.search(message) or message.startswith(name):
                raise
            raise InputError(located(name, message[0].lower() + message[1:])) from None
        return cls(
            models,
            content.layout,
            reading,
            wishes,
            (*content.notes, *notes),
            content.rows,
            options,
            name,
            origin,
        )

    def rows_needed(self, purpose: str) -> Origin:
        if self.origin is None:
            raise InputError(
                f"{purpose} needs the rows, and a tally holds only counts. Give the data itself."
            )
        return self.origin

    def __getstate__(self) -> dict[str, Any]:
        # Open files and engines cannot travel to another process; the counts can.
        return vars(self) | {"origin": None, "options": {}}
