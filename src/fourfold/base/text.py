"""Small pieces of wording for messages."""

import re
import unicodedata
import zlib
from collections.abc import Iterable

LONGEST_QUOTE = 120


def printable(text: str) -> str:
    """Spell out control characters, so that users' text cannot drive a terminal."""
    if text.isprintable():
        return text
    return "".join(ascii(char)[1:-1] if _is_control(char) else char for char in text)


def _is_control(char: str) -> bool:
    reorders_text = unicodedata.bidirectional(char) in {"LRO", "RLO", "LRE", "RLE", "LRI", "RLI", "FSI"}
    # XML forbids the two non-characters.
    return reorders_text or char in "\ufffe\uffff" or unicodedata.category(char) in {"Cc", "Cs", "Zl", "Zp"}


def shorten(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 3] + "..."


def quote(text: object) -> str:
    """A user's label or column name, fit for a message.

    A very long one loses its middle. A message cannot know its like, so a checksum tells them apart.
    """
    if len(whole := str(text)) <= LONGEST_QUOTE:
        return f'"{printable(whole)}"'
    checksum = zlib.crc32(whole.encode(errors="backslashreplace"))
    return f'"{printable(whole[:30])}...{printable(whole[-20:])}" (checksum {checksum:08x})'


def listing(items: Iterable[str], most: int = 8) -> str:
    """Join as `a, b and c`, or `a, b and 5 more`."""
    shown = list(items)
    if len(shown) > most + 1:
        shown = [*shown[:most], f"{len(shown) - most:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def quotes(items: Iterable[object], most: int = 8) -> str:
    return listing(map(quote, items), most)


def plural(count: int, noun: str, nouns: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else nouns or noun + 's'}"


def percentage(share: float) -> str:
    """With two digits, however small it is."""
    return f"{share:.0%}" if share >= 0.1 or not share else f"{100 * share:.2g}%"


def amount(value: float) -> str:
    """A count of rows, or a sum of weights."""
    if float(value).is_integer():
        return f"{value:,.0f}"
    return f"{value:,.2f}" if abs(value) >= 1 else f"{value:.3g}"


_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_SIGNED_NUMBER = re.compile(r"[+-](\d+[.,]?\d*|\.\d+)([eE][+-]?\d+)?%?")


def guarded(text: str) -> str:
    """With an apostrophe in front, where a spreadsheet would run the text as a formula."""
    return f"'{text}" if _FORMULA.match(text) and not _SIGNED_NUMBER.fullmatch(text) else text


def unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and guarded(text[1:]) == text else text
