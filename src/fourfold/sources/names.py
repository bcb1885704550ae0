"""Finding the column that a user named."""

import re
from collections.abc import Collection, Sequence

from fourfold.base.errors import InputError
from fourfold.base.text import quote, quotes

_REPEATED = re.compile(r"(.*) \(#\d+\)", re.DOTALL)

WORD_COLUMNS = ("token", "tokens", "word", "words")


def squeezed(name: str) -> str:
    """A name with case, spaces and joining signs ignored."""
    return re.sub(r"[\s_-]+", "", name).casefold()


def matching(wanted: str, columns: Sequence[str]) -> list[str]:
    """The columns that a name can mean: itself, else those that differ in case or spaces, else a position."""
    # Readers tell repeated names apart as "name (#3)".
    repeated = [column for column in columns if (found := _REPEATED.fullmatch(column)) and found[1] == wanted]
    if wanted in columns:
        return [wanted, *repeated]
    if position := re.fullmatch(r"#(\d{1,9})", wanted.strip()):
        return list(columns[int(position[1]) - 1 : int(position[1])]) if int(position[1]) else []
    return [column for column in columns if squeezed(column) == squeezed(wanted)] or repeated


def find_column(wanted: str, columns: Sequence[str], where: str | None) -> str:
    found = matching(wanted, columns)
    if len(found) == 1:
        return found[0]
    if found:
        positions = " or ".join(f"#{columns.index(column) + 1}" for column in found)
        raise InputError(f"Several columns are named {quote(wanted)}. Say which: {positions}.", where)
    from difflib import get_close_matches

    by_spelling = {squeezed(column): column for column in columns}
    near = [by_spelling[name] for name in get_close_matches(squeezed(wanted), by_spelling)]
    hint = f" Nearest: {quotes(near)}." if near else ""
    raise InputError(
        f"There is no column {quote(wanted)}. The columns are {quotes(columns, 20)}.{hint}", where
    )


def free_name(name: str, taken: Collection[str]) -> str:
    """A name for a new column that overwrites none of the user's."""
    return free_name(f"{name}_", taken) if name in taken else name
