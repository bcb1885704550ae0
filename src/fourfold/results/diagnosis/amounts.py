"""Numbers that are written for people: $1,700.52, 1.700,52 €, (£5.00), 63%."""

import math
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from fourfold.base.arrays import Floats

_SIGN = r"[A-Z]{0,2}[$¢-¥₠-₿]|USD|EUR|GBP|JPY|CNY|INR|CHF|CAD|AUD|BRL|MXN|SEK|NOK|DKK|PLN|kr\.?|zł"
_AMOUNT = re.compile(
    rf"(?P<open>\()?(?P<minus>[-−+])?\s*(?P<before>{_SIGN})?\s*(?P<late>[-−(])?"
    rf"(?P<digits>[0-9]+(?:[.,'’\s][0-9]+)*)\s*(?P<after>{_SIGN}|%)?\)?"
)
_LEAD = "[1-9][0-9]{0,2}"
# With a decimal point, and with a decimal comma. In India, all groups but the last have two digits.
_STYLES = [
    re.compile(rf"([0-9]+|{_LEAD}([{groups}'’\s][0-9]{{2,3}})*[{groups}'’\s][0-9]{{3}})([{mark}][0-9]+)?")
    for groups, mark in (",.", ".,")
]


def amounts(texts: Sequence[str]) -> Floats:
    """NaN where a text is no amount, is in another currency than most, or could mean two things."""
    found = [_AMOUNT.fullmatch(text) for text in texts]
    units = [match and (match["before"] or match["after"]) for match in found]
    usual = [unit for unit, _ in Counter(filter(None, units)).most_common(1)]
    found = [match if not unit or unit in usual else None for match, unit in zip(found, units, strict=True)]
    both = np.array([[_read(match, style) for match in found] for style in (0, 1)], np.float64)
    point, comma = both
    # Whether 1.700 is more than a thousand is told by the cells that can be read only one way.
    only_point, only_comma = map(np.any, np.isnan(both[::-1]) & ~np.isnan(both))
    if only_point != only_comma:
        return np.asarray(point if only_point else comma)
    if only_point:
        return np.where(np.isnan(point) | np.isnan(comma) | (point == comma), np.fmax(point, comma), np.nan)
    # Beside whole amounts, three digits after a mark are thousands.
    return np.where(abs(point) > abs(comma), point, comma) if (point == comma).any() else np.asarray(point)


def _read(match: re.Match[str] | None, style: int) -> float:
    if not match or not (parts := _STYLES[style].fullmatch(match["digits"])):
        return math.nan
    whole = "".join(filter(str.isdigit, parts[1]))
    value = float(f"{whole}.{(parts[3] or '')[1:]}0e{-2 * (match['after'] == '%')}")
    return -value if match["open"] or match["late"] or match["minus"] in ("-", "−") else value
