"""Finding the column that a user named, and the class that a column is named after."""

import os
import re
from collections.abc import Collection, Sequence

from fourfold.base.errors import InputError
from fourfold.base.text import quote, quotes
from fourfold.ingest.spelling import as_label, find_label

_REPEATED = re.compile(r"(.*) \(#\d+\)", re.DOTALL)
_WORDS = "probabilit(?:y|ies)|proba?s?|conf(?:idence)?|pred(?:icted|iction)?|logits?|class|p"
_AFFIXED = (
    re.compile(rf"\.?(?:y[_. ])?(?:(?:{_WORDS})(?:[_. :-]+|(?=\d)))+(.+)", re.IGNORECASE),
    re.compile(rf"(?:{_WORDS}) ?[(\[](.+)[)\]]", re.IGNORECASE),
    re.compile(rf"(.+?)[_. -](?:{_WORDS})", re.IGNORECASE),
    # score_1 is as likely the first model's score as that of class 1.
    re.compile(r"scores?[_. -](\D.*)", re.IGNORECASE),
    re.compile(r"(\D.*)[_. -]score", re.IGNORECASE),
)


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
        raise InputError(
            located(where, f"several columns are named {quote(wanted)}. Say which: {positions}.")
        )
    from difflib import get_close_matches

    by_spelling = {squeezed(column): column for column in columns}
    near = [by_spelling[name] for name in get_close_matches(squeezed(wanted), by_spelling)]
    hint = f" Nearest: {quotes(near)}." if near else ""
    raise InputError(
        located(where, f"there is no column {quote(wanted)}.{hint} The columns are {quotes(columns, 20)}.")
    )


def free_name(name: str, taken: Collection[str]) -> str:
    """A name for a new column that overwrites none of the user's."""
    return free_name(f"{name}_", taken) if name in taken else name


def located(where: str | None, message: str) -> str:
    """A message after its place, or as a sentence where there is none."""
    return f"{where}: {message}" if where else message[0].upper() + message[1:]


def without_affix(column: str) -> str | None:
    """`cat` for `prob_cat`, `P(cat)` and the like."""
    return next(
        (as_label(match[1]) for pattern in _AFFIXED if (match := pattern.fullmatch(column.strip()))), None
    )


def class_named(column: str, labels: Collection[str]) -> str | None:
    stem = without_affix(column)
    return find_label(as_label(column), labels) or (stem and find_label(stem, labels)) or None


def _shared_start(names: Sequence[str]) -> str:
    return os.path.commonprefix(list(names))  # noqa: RUF071 - by character is what is wanted


def without_shared_affix(columns: Sequence[str]) -> list[str]:
    """The names without the words that all start or end with: `cat`, `dog` for `is_cat`, `is_dog`."""
    prefix = re.sub(r"[^_. :(\[-]*$", "", _shared_start(columns))
    suffix = re.sub(r"[^_. )\]-]*$", "", _shared_start([name[len(prefix) :][::-1] for name in columns]))
    stems = [as_label(name[len(prefix) : len(name) - len(suffix)]) for name in columns]
    return stems if all(stems) else list(map(as_label, columns))


def classes_named(columns: Sequence[str], labels: Collection[str]) -> list[str] | None:
    """The class that each column is named after, if that gives every label a column."""
    readings = (
        list(map(as_label, columns)),
        [without_affix(name) or name for name in columns],
        without_shared_affix(columns),
    )
    for stems in readings:
        named = [find_label(stem, labels) or stem for stem in stems]
        if len(set(named)) == len(named) and set(labels) <= set(named):
            return named
    return None
