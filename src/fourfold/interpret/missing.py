"""Missing values: an error that says where, or rows that are left out and said to be."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from fourfold.base.arrays import Flags, Ints
from fourfold.base.errors import InputError
from fourfold.base.notes import Note
from fourfold.base.sample_columns import SAMPLE_WEIGHT
from fourfold.base.spelling import SHEET_ERRORS, codes_among
from fourfold.base.text import listing, plural, quote, quotes
from fourfold.options import Options
from fourfold.sources.number_columns import without_codes
from fourfold.sources.source import Wanted
from fourfold.tally.cells import Cells, Coded, Key, as_coded
from fourfold.tally.content import Content
from fourfold.tally.layout import ACTUAL, COSTS, FIRST_SCORE, MODEL, PROXY, WEIGHT, Layout, role_of

# Given a key, the number of one of its columns and what to look for, the first place in the source.
Locate: TypeAlias = Callable[[str, int, Wanted], str | None]

OTHER_POLICIES = {
    "wrong": "count them as errors",
    "cell": "only those cells",
    "unlabelled": "let the labelled rows stand for them",
}


def is_missing(label: str | None, options: Options) -> bool:
    """Whether a tidied label is missing, whatever the other labels are."""
    if label in SHEET_ERRORS and label not in options.map and label not in (options.labels or ()):
        return True
    return label is None or label in options.na


def leaves_unlabelled(layout: Layout, policy: str) -> bool:
    return policy == "unlabelled" or PROXY in layout.columns


def missing_error(
    place: str | None, column: str, rows: int, other_policy: str | None = None, whose: str = ""
) -> InputError:
    mend = f"Leave such rows out with {Options.missing('drop')}"
    mend += (
        f", or {OTHER_POLICIES[other_policy]} with {Options.missing(other_policy)}." if other_policy else "."
    )
    first = ", the first of them here" if place and rows > 1 else ""
    return InputError(
        f"Column {quote(column)} has {plural(rows, 'missing value')}{whose}{first}. {mend}", place
    )


def under_na(content: Content, na: Sequence[str]) -> Content:
    """A tally as if it had been counted with this `na`. Labels need nothing, as they are cleaned later."""
    before, now = (set(codes_among(words)) for words in (content.options.get("na", ()), na))
    if before == now:
        return content
    cells, layout, added = content.cells, content.layout, sorted(now - before)
    scores = {key: np.asarray(cells.keys[key]) for key in layout.keys_of("score")}
    if before - now and (content.dropped or any(np.isnan(each).any() for each in scores.values())):
        raise InputError(
            f"This tally was counted with {Options.na(f'{min(before - now):g}')}, and has not kept such"
            " numbers. Name that value again, or count the rows again."
        )
    for code in added:
        if key := _may_hide(content, code):
            raise InputError(
                f"Column {quote(layout.name_of(key))} was {'binned' if key in scores else 'summed'} while"
                f" counting, so any {code:g} in it cannot be left out now. Give {Options.na} when counting."
            )
    keys = {key: without_codes(values, added) for key, values in scores.items()}
    return replace(content, parts=(replace(cells, keys={**cells.keys, **keys}),))


def _may_hide(content: Content, code: float) -> str | None:
    """The weight, cost or binned score of a tally that may have held this number."""
    cells, grid = content.cells, content.layout.grid
    if grid and grid.rounded(np.array([code]))[0] in np.asarray(cells.keys[FIRST_SCORE]):
        return FIRST_SCORE
    for role in (WEIGHT, *COSTS):
        if role not in cells.sums or code < 0:
            continue
        sums = cells.sums[role]
        # A sum is at least each of its terms, but a cost is summed times its weight.
        if (role != WEIGHT and WEIGHT in cells.sums) or np.where(
            cells.n > 1, sums >= code, sums == code
        ).any():
            return role
    return None


def gaps_in(key: Key) -> Flags | None:
    """Which entries of a cleaned key are missing; None where none is."""
    if isinstance(key, Coded):
        return key.holds([value is None for value in key.values]) if None in key.values else None
    least = key.min(initial=0)
    if key.dtype.kind == "f":
        return np.isnan(key) if np.isnan(least) else None
    return key < 0 if least < 0 else None


def _by_row(gaps: Flags) -> Flags:
    return np.asarray(gaps.reshape(len(gaps), -1).any(1))


def complete_cells(
    raw: Cells, keys: Mapping[str, Key], layout: Layout, policy: str, locate: Locate, unit: str
) -> tuple[Ints | None, list[Note]]:
    """Which cells to keep, unless all, after applying the policy to the cleaned `keys`."""
    incomplete, columns = None, []
    for name, key in keys.items():
        role = role_of(name)
        gaps = None if role in ("by", PROXY) else gaps_in(key)
        if role in (ACTUAL, "check") and leaves_unlabelled(layout, policy):
            continue
        if gaps is None or (policy == "wrong" and role == "predicted"):
            continue
        if policy not in ("drop", "cell"):
            raise _refusal(raw, name, gaps, layout, locate, policy)
        by_label = policy == "cell" and gaps.ndim > 1 and not isinstance(keys[ACTUAL], Coded)
        gaps = np.asarray(gaps.all(1)) if by_label else _by_row(gaps)
        if not gaps.any():
            continue
        incomplete = gaps if incomplete is None else incomplete | gaps
        columns.append(f"{raw.n[gaps].sum():,} in {quote(layout.name_of(name))}")
    if incomplete is None:
        return None, []
    rows = plural(int(raw.n[incomplete].sum()), unit)
    return np.flatnonzero(~incomplete), [
        Note("missing-dropped", f"Left out {rows} with missing values: {listing(columns)}.")
    ]


def _refusal(raw: Cells, name: str, gaps: Flags, layout: Layout, locate: Locate, policy: str) -> InputError:
    names, column, spelt = layout.columns[name], 0, raw.keys[name]
    other_policy = {"predicted": "wrong", ACTUAL: "unlabelled"}.get(role_of(name))
    if gaps.ndim > 1:
        other_policy = None if role_of(name) == "score" else "cell"
        column = int(gaps.any(0).argmax()) if len(names) > 1 else 0
        gaps = gaps[:, column] if len(names) > 1 else _by_row(gaps)
    wanted: Wanted = "missing"
    if isinstance(spelt, Coded):
        wanted = spelt[gaps].compacted().values
    elif role_of(name) != "score":
        wanted = (None, "", "NA", "NaN")
    shown = names[column] if names else layout.name_of(name)
    place, rows = locate(name, column, wanted), int(raw.n[gaps].sum())
    if policy == "unlabelled":
        return InputError(
            f"Column {quote(shown)} has {plural(rows, 'missing value')}, and with"
            f" {Options.missing(policy)} only the truth may be missing. Fill them in, or remove those"
            " rows first.",
            place,
        )
    if role_of(name) == ACTUAL and layout.names_of(WEIGHT) == [SAMPLE_WEIGHT] and gaps.all():
        return InputError(f"Column {quote(shown)} is empty. Fill in each row's true class first.", place)
    models = as_coded(raw.keys[MODEL])[gaps].compacted().values if MODEL in raw.keys else ()
    whose = f" for {quotes(map(str, models))}" if models and None not in models else ""
    return missing_error(place, shown, rows, other_policy, whose)
