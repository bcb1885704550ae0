"""From the columns that were picked for each role to the plan of a tally."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from fourfold.base.bands import NumberBands
from fourfold.base.errors import InputError
from fourfold.base.text import quotes
from fourfold.interpret.bins import with_grid
from fourfold.options import TABLE, Options
from fourfold.sources.source import Plan
from fourfold.tally.layout import (
    ACTUAL,
    ARE_FLAGS,
    CLUSTER,
    COSTS,
    FOLD,
    ID,
    MODEL,
    PROXY,
    RUN,
    STRATA,
    WEIGHT,
    Layout,
    numbered,
)


class Output(NamedTuple):
    """One model's output as the user gave it: column names, or the values themselves."""

    predicted: Any = None
    score: Any = None
    name: str | None = None


class Pick(NamedTuple):
    """A column that has a role."""

    column: str
    """What the source calls it."""
    name: str
    """What the user calls it."""
    period: str | None = None
    bands: NumberBands | None = None
    quantiles: int | None = None


def roles_given(outputs: Sequence[Output], options: Options) -> dict[str, Any]:
    """What the user gave for each role. Each model's `predicted` and `score` is a role of its own."""
    roles = {ACTUAL: options.actual}
    for number, output in enumerate(outputs):
        roles |= {numbered("predicted", number): output.predicted, numbered("score", number): output.score}
    roles |= {role: getattr(options, role) for role in (WEIGHT, CLUSTER, STRATA, PROXY, *COSTS, "by")}
    roles |= {role: getattr(options, role) for role in (MODEL, RUN, FOLD)}
    roles[ID] = options.id if counts_ids(options) else None
    return {role: given for role, given in roles.items() if given is not None}


def counts_ids(options: Options) -> bool:
    """Whether ids line up the rows of one table. Otherwise they only join files."""
    return any(map(options.states, (Options.correct, Options.model, Options.run, Options.fold)))


def plan_of(
    picks: Mapping[str, Sequence[Pick]],
    outputs: Sequence[Output],
    options: Options,
    shown: Mapping[str, str],
    facts: Mapping[str, Any],
) -> Plan:
    """`shown` renames columns for reports, and gives an empty name to plain arrays, which have none."""
    keys: dict[str, Sequence[Pick]] = {}
    if options.correct is not None:
        # Every tally has a truth. What stands in for it here is never read.
        picks, facts = {ACTUAL: picks[numbered("predicted", 0)], **picks}, {**facts, ARE_FLAGS: True}
    for role in sorted(picks, key=lambda role: (role != ACTUAL, not role.startswith(("predicted", "score")))):
        if role in ("by", STRATA, CLUSTER, ID):
            keys |= {numbered(role, number): [pick] for number, pick in enumerate(picks[role])}
        elif role in (WEIGHT, PROXY, *COSTS, MODEL, RUN, FOLD) and len(picks[role]) > 1:
            names = quotes(pick.name for pick in picks[role])
            raise InputError(f"{TABLE[role]} takes one column, not {names}. Make one of them first.")
        elif picks[role]:
            keys[role] = picks[role]
    layout = Layout(
        {key: tuple(filter(None, (shown.get(p.name, p.name) for p in each))) for key, each in keys.items()},
        tuple(output.name or _model_name(keys, number) for number, output in enumerate(outputs)),
        facts=facts,
    )
    periods = {key: period for key, each in keys.items() if (period := each[0].period)}
    bands = {key: each[0].bands for key, each in keys.items() if each[0].bands}
    quantiles = {key: each[0].quantiles for key, each in keys.items() if each[0].quantiles}
    classes = [ACTUAL, *([] if options.labels else layout.keys_of("predicted"))]
    slices = [key for key in layout.keys_of("by") if key not in {*periods, *bands, *quantiles}]
    return Plan(
        {key: tuple(pick.column for pick in each) for key, each in keys.items()},
        with_grid(layout, options) if options.bins else layout,
        periods,
        limited=(*(classes if options.label_separator is None else ()), *slices),
        bands=bands,
        quantiles=quantiles,
    )


def _model_name(keys: Mapping[str, Sequence[Pick]], number: int) -> str:
    picks = keys.get(numbered("predicted", number)) or keys[numbered("score", number)]
    return picks[0].name if len(picks) == 1 else f"model {number + 1}"
