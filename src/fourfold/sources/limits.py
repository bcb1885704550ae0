"""Refusing a column of ids early, where it was given as classes or slices."""

from collections.abc import Collection

from fourfold.base.errors import InputError
from fourfold.base.text import quote, quotes
from fourfold.options import Options
from fourfold.tally.layout import Layout, role_of

MOST_CLASSES = 100_000
MOST_SLICES = 20_000


def check_class_count(count: int, column: str, *, at_least: bool = False) -> None:
    if count > MOST_CLASSES:
        raise InputError(
            f"Column {quote(column)} holds {'at least ' * at_least}{count:,} different labels; the limit is"
            f" {MOST_CLASSES:,}. If it holds ids, name another column; if scores, pass it with"
            f" {Options.score}."
        )


def check_slice_count(count: int, columns: Collection[str], *, at_least: bool = False) -> None:
    if count > MOST_SLICES:
        raise InputError(
            f"{Options.by} {quotes(columns)} makes {'at least ' * at_least}{count:,} slices; the limit is"
            f" {MOST_SLICES:,}. Choose a coarser column, or add :month for dates and :decile for numbers."
        )


def check_key_count(layout: Layout, key: str, count: int, *, at_least: bool = False) -> None:
    """Refuse a column of classes or of slices while its values are still inside an engine."""
    if role_of(key) == "by":
        check_slice_count(count, [layout.name_of(key)], at_least=at_least)
    else:
        check_class_count(count, layout.name_of(key), at_least=at_least)
