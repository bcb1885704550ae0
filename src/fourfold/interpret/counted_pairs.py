"""A table that lists each pair of an actual and a predicted class once, with how often it occurred."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from math import prod

import numpy as np

from fourfold.base.errors import InputError
from fourfold.base.mentions import mention
from fourfold.base.notes import Note
from fourfold.base.spelling import Value, tidy
from fourfold.base.text import quote
from fourfold.interpret.made_counts import LARGEST_COUNT
from fourfold.interpret.planning import Pick
from fourfold.interpret.usual_columns import Scope
from fourfold.options import Options
from fourfold.tally.cells import Cells, Coded
from fourfold.tally.content import Content
from fourfold.tally.layout import ACTUAL, CLUSTER, PROXY, WEIGHT, numbered

COUNT = frozenset({"count", "counts", "n", "freq", "frequency", "cnt", "len", "count(*)", "countstar()"})
# Ordinary rows have such columns too. pandas calls the sizes of groups "size" or 0.
PERHAPS_COUNT = frozenset({"size", "total", "num", "number", "rows", "nrows", "numrows", "0"})
ID = re.compile(r"(?i:(.*[\W_])?(id|index|idx|key|row|line|no|nr)|row.?(id|num|number))|.*[a-z]I[dD]")


def counts_column(
    picks: Mapping[str, Sequence[Pick]], scope: Scope, options: Options
) -> tuple[str | None, list[Note]]:
    """The column that says how many rows each line of the table stands for, if there is one."""
    if options.states(Options.weight_kind) or any(role.startswith("cost") for role in picks):
        return None, []
    keys = [pick.column for role, each in picks.items() if role != WEIGHT for pick in each]
    rest = [column for column in scope.columns if column not in (*keys, "#1", "Unnamed: 0")]
    has_scores = any(role.startswith("score") and each for role, each in picks.items())
    if has_scores and len(rest) != 1:
        return None, []
    named = [column for column in scope.named(COUNT, keys) if _holds_counts(scope.sample(column))]
    is_usual = is_plain = bool(named)
    if not named and len(rest) == 1 and _may_count(rest[0], picks, scope):
        named, is_usual = rest, rest[0] in scope.named(PERHAPS_COUNT)
        # Among many classes, a few ordinary rows would be distinct too.
        is_plain = 2 * len(scope.sample(keys[0])) >= prod(len(set(scope.sample(key))) for key in keys)
    if len(named) != 1 or (WEIGHT in picks and not is_usual):
        return None, []
    (column,), others = named, [c for c in rest if c not in named]
    frequencies = f"{Options.weight(column)} {mention('and ', '')}{Options.weight_kind('frequency')}"
    if WEIGHT in picks:
        message = (
            f"The weights in {quote(column)} were taken as sampling weights. If they count rows, the"
            f" intervals are too wide: give {Options.weight_kind('frequency')}."
        )
        return None, [Note("may-be-counts", message)] if picks[WEIGHT][0].column == column else []
    is_distinct = _is_distinct(scope, keys)
    if is_usual and is_distinct and not has_scores and not others:
        message = f"Each pair of classes occurs once, so {quote(column)} was taken as its number of rows."
        if is_plain:
            return column, [Note("counts-column", message)]
        message += (
            f" Give {frequencies} to confirm that, or {Options.weight_kind('sampling')} alone to ignore it."
        )
        return column, [Note("may-be-counts", message)]
    has_ids = any(_is_distinct(scope, [each]) for each in others)
    if not others or is_distinct or (not has_ids and _is_distinct(scope, keys + others)):
        message = (
            f"Each line counted as one row. If {quote(column)} says how many it stands for, give"
            f" {frequencies}; if not, {Options.weight_kind('sampling')}."
        )
        return None, [Note("may-be-counts", message)]
    return None, []


def _may_count(column: str, picks: Mapping[str, Sequence[Pick]], scope: Scope) -> bool:
    """Whether the table's shape alone suggests that its only other column holds counts."""
    roles = {role: each for role, each in picks.items() if each and role != WEIGHT}
    if (
        CLUSTER in roles
        or PROXY in roles
        or ID.fullmatch(column)
        or any(len(roles[role]) > 1 for role in roles.keys() - {"by"})
    ):
        return False
    if not _is_distinct(scope, [pick.column for each in roles.values() for pick in each]):
        return False
    for role, each in roles.items():
        for sample in (scope.sample(pick.column) for pick in each):
            # A score or a date that seldom repeats makes any rows distinct, and so do lists of labels.
            is_rare = role not in (ACTUAL, numbered("predicted", 0)) and 4 * len(set(sample)) > 3 * len(
                sample
            )
            if is_rare or not all(isinstance(value, str | None) for value in sample):
                return False
    if not _holds_counts(sample := scope.sample(column)):
        return False
    numbers = sorted(float(tidy(str(value)) or 0) for value in sample)
    is_row_number = len(numbers) > 1 and all(b - a == 1 for a, b in pairwise(numbers))
    return column in scope.named(PERHAPS_COUNT) or (max(numbers, default=0) > 1 and not is_row_number)


def _holds_counts(sample: Sequence[Value]) -> bool:
    return all(isinstance(value, str) and (tidy(value) or "").isdecimal() for value in sample)


def _is_distinct(scope: Scope, columns: Sequence[str]) -> bool:
    lines = list(zip(*map(scope.sample, columns), strict=False))
    return 0 < len(lines) == len(set(lines))


def weights_as_rows(content: Content) -> Content:
    """The tally that the rows themselves would have given."""
    cells, layout = content.cells, content.layout
    n = cells.sums[WEIGHT]
    if (n % 1).any() or n.sum() > LARGEST_COUNT:
        raise InputError(
            f"Column {quote(layout.name_of(WEIGHT))} does not hold whole counts up to 1e15. If it holds"
            f" weights, give it as {Options.weight}."
        )
    kept = np.flatnonzero(n)
    keys = {
        name: key[kept].compacted() if isinstance(key, Coded) else key[kept]
        for name, key in cells.keys.items()
    }
    columns = {key: names for key, names in layout.columns.items() if key != WEIGHT}
    return replace(
        content, layout=replace(layout, columns=columns), parts=(Cells(keys, n[kept].astype(np.int64)),)
    )
