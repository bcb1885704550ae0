"""How a column is searched: as numbers, categories, dates or the length of its text."""

import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np

from fourfold.base.arrays import Floats
from fourfold.base.errors import InputError
from fourfold.base.spelling import ISO_MOMENT, MISSING_NUMBERS, Value, codes_among, is_number, tidy
from fourfold.interpret.cleaning import cleaned_keys
from fourfold.results.diagnosis.amounts import amounts
from fourfold.sources.keys import as_days
from fourfold.sources.label_columns import label_key
from fourfold.sources.label_types import facts_of
from fourfold.sources.number_columns import numbers, without_codes
from fourfold.sources.views import UNREADABLE, View
from fourfold.tally.cells import Coded, as_coded

# Numbers, days and lengths are floats, with NaN where one is missing.
Values: TypeAlias = Floats | Coded

IDS, LISTS, BYTES = "ids", "not one value a row", "raw bytes"
UNIQUE_TEXT = "ids or other text that hardly repeats"
_OWNERS = "user|customer|client|patient|account|session|device|store|shop|item|product|order|subject"
KEY_NAME = re.compile(
    rf"(?i:(.*[\W_])?(u*id|guid|key|({_OWNERS})(id|[\W_]?(no|nr|number)))|id[\W_].*)|.*[a-z]I[dD]"
)
# An index may also be a quantity, as that of body mass is.
ID_NAME = re.compile(rf"{KEY_NAME.pattern}|(?i:(.*[\W_])?(idx|index)|Unnamed: 0|#1)")
# As bytes that are no text are spelt.
RAW = re.compile(r"\\x[0-9a-fA-F]{2}|[\x00-\x08]")
# Such as 007, or a postcode that begins with 0.
PADDED = re.compile(r"0\d+")
FEWEST_LENGTHS, MANY_NUMBERS, FEW_WORDS = 8, 20, 3
# Values that hardly ever repeat among this many rows make no categories.
FEWEST_TO_TELL, HARDLY_REPEATS = 50, 0.9


def first_view(column: str, head: Sequence[Value], *, in_file: bool) -> View | str:
    """What a column's first values suggest, or why it cannot be searched."""
    if not all(isinstance(value, str | None) for value in set(head)):
        return LISTS
    filled = {value for value in set(head) if str(value or "").strip().casefold() not in MISSING_NUMBERS}
    rows, distinct = sum(map(filled.__contains__, head)), {str(value).strip() for value in filled}
    repeats = len(distinct) < HARDLY_REPEATS * rows
    if _are_numbers(distinct, in_file):
        are_keys = (
            repeats and KEY_NAME.fullmatch(column) and not any(_number(text) % 1 > 0 for text in distinct)
        )
        return View(column, "label" if are_keys else "number")
    if _are_days(distinct):
        return View(column, "day")
    if 2 * sum(bool(RAW.search(text)) for text in distinct) > len(distinct):
        return BYTES
    if _are_amounts(distinct):
        # A file's reader knows no currencies, so it is asked for the text.
        return View(column, "label" if in_file else "number")
    if rows < FEWEST_TO_TELL or repeats:
        return View(column, "label")
    return View(column, "length") if lengths_vary(distinct) and not ID_NAME.fullmatch(column) else UNIQUE_TEXT


def lengths_vary(texts: Iterable[Value]) -> bool:
    return len({len(text) for text in texts if text}) >= FEWEST_LENGTHS


def _are_numbers(texts: set[str], in_file: bool) -> bool:
    """A few words among many numbers, such as `?`, stand for missing ones."""
    words = [text for text in texts if math.isnan(_number(text)) and not (in_file and _is_spelt_out(text))]
    is_mostly = len(words) <= FEW_WORDS and len(texts) - len(words) >= MANY_NUMBERS
    return bool(texts) and (not words or is_mostly) and not any(map(PADDED.fullmatch, texts))


def _are_amounts(texts: set[str]) -> bool:
    """A few, such as 1,2 and 1,3, are more likely categories."""
    if len(texts) < MANY_NUMBERS or any(map(PADDED.fullmatch, texts)):
        return False
    known = np.isfinite(amounts(list(texts))).sum()
    return bool(known >= max(MANY_NUMBERS, len(texts) - FEW_WORDS))


def _is_spelt_out(text: str) -> bool:
    """Files are also read with decimal commas, grouped digits and percent signs."""
    from fourfold.sources.files.cells import COMMA_GROUPS, POINT_GROUPS, SPACE_GROUPS

    return is_number(text) or bool(re.fullmatch(f"{COMMA_GROUPS}|{POINT_GROUPS}|{SPACE_GROUPS}", text))


def _number(text: str) -> float:
    try:
        return math.nan if "_" in text else float(text)
    except ValueError:
        return math.nan


def _are_days(texts: set[str]) -> bool:
    """Bare numbers are never taken for dates."""
    if not texts or not all(any(map(str.isdigit, text)) and not is_number(text) for text in texts):
        return False
    with suppress(InputError):
        return bool(len(_days(list(texts), "")))
    return False


def _days(texts: Sequence[str], column: str) -> Floats:
    from fourfold.sources.files.dates import parse_dates

    texts = [text[:10] if ISO_MOMENT.fullmatch(text) else text for text in texts]
    distinct = list(dict.fromkeys(texts))
    days = dict(zip(distinct, parse_dates(distinct, column), strict=True))
    return np.array([day.toordinal() if (day := days[text]) else np.nan for text in texts], np.float64)


def values_of(view: View, fetched: Any, na: Sequence[str]) -> tuple[Values, int]:
    """What a source fetched for a view, fully read; and how many cells were filled, but with no number."""
    if view.reading in ("number", "length") and not isinstance(fetched, Coded) and not _is_text(fetched):
        with suppress(InputError):
            found = numbers(fetched, view.column, na if view.reading == "number" else ())
            unreadable = found == UNREADABLE
            return np.where(unreadable, np.nan, found) if unreadable.any() else found, int(unreadable.sum())
    spelt = as_spelt(view, fetched)
    if view.reading == "length":
        return np.array([len(text) if text else np.nan for text in spelt.values], np.float64)[spelt.codes], 0
    if view.reading == "label":
        labels = cleaned_keys(spelt)
        return labels.renamed([None if label in na else label for label in labels.values]), 0
    texts = ["" if tidy(str(value)) in na else str(value or "").strip() for value in spelt.values]
    if view.reading == "day":
        return _days(texts, view.column)[spelt.codes], 0
    found = np.array([*map(_number, texts)], np.float64)
    is_filled = np.array([text.casefold() not in MISSING_NUMBERS for text in texts], bool)
    if (
        np.isnan(found[is_filled]).any()
        and np.isnan(spelt_out := amounts(texts)).sum() < np.isnan(found).sum()
    ):
        found = spelt_out
    unreadable = np.isnan(found) & is_filled
    return without_codes(found, codes_among(na))[spelt.codes], int(unreadable[spelt.codes].sum())


def as_spelt(view: View, fetched: Any) -> Coded:
    """Moments come as their days, which are far fewer."""
    return as_coded(label_key(as_days(fetched), view.column))


def _is_text(fetched: Any) -> bool:
    return facts_of(fetched).get("type") == "text"
