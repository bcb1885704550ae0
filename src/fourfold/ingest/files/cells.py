"""SQL that reads numbers and lists from the text of cells."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from fourfold.ingest.files.sql import literal, literals

MISSING_NUMBERS = ("", "na", "nan", "-nan", "+nan", "null", "none", "n/a", "#n/a", "<na>")
SPACES = " \t\r\n\u00a0\u202f\u2009"

# These patterns serve Python and DuckDB alike.
_LEAD = "[-+]?[1-9][0-9]{0,2}"
ONE_COMMA = _LEAD + ",[0-9]{3}"
ONE_POINT = _LEAD + r"\.[0-9]{3}"
COMMA_GROUPS = _LEAD + r"((,[0-9]{3})+\.[0-9]*|(,[0-9]{3}){2,})"
POINT_GROUPS = _LEAD + r"((\.[0-9]{3})+,[0-9]*|(\.[0-9]{3}){2,})"
SPACE_GROUPS = _LEAD + f"([{SPACES}'’][0-9]{{3}})+([.,][0-9]*)?"
DECIMAL_COMMA = "[-+]?[0-9]*,[0-9]+([eE][-+]?[0-9]+)?"
BARE_NUMBERS = r"\[[-+0-9.eE\s]*\]"
SURE_LIST = re.compile(r"""[,'"]|^\[\s*(-?[0-9.]+(e[-+]?[0-9]+)?(\s|\])|\])""")


def is_missing_number(text: str) -> bool:
    return text.strip().lower() in MISSING_NUMBERS


@dataclass(frozen=True)
class NumberStyle:
    """What a column's first values prove about 1,234 and 1.234."""

    decimal_comma: bool = False
    comma_groups: bool = False
    point_groups: bool = False

    @classmethod
    def of(cls, values: Iterable[object]) -> "NumberStyle":
        texts = {text.strip(SPACES + "%") for text in values if isinstance(text, str)}
        texts = {text for text in texts if "," in text or text.count(".") > 1}

        def seen(pattern: str) -> bool:
            return any(re.fullmatch(pattern, text) and not re.fullmatch(ONE_COMMA, text) for text in texts)

        return cls(seen(DECIMAL_COMMA) or seen(POINT_GROUPS), seen(COMMA_GROUPS), seen(POINT_GROUPS))


def number_from_text(cell: str, style: NumberStyle, na: Sequence[str], otherwise: str) -> str:
    """A DOUBLE, NULL where the cell is missing, or `otherwise`. Only unusual cells reach the patterns."""
    plain = f"try_cast({cell} AS DOUBLE)"
    if style.decimal_comma:
        plain = f"CASE WHEN NOT contains({cell}, '.') THEN try_cast(replace({cell}, ',', '.') AS DOUBLE) END"
    if style.decimal_comma and style.comma_groups:
        plain = "NULL"
    # A cell that begins with a digit cannot be NaN, which spares most rows a second cast to test for it.
    begins = (f"WHEN {cell} >= '{sign}0' AND {cell} < '{sign}:' THEN {plain}" for sign in ("", "-"))
    quick = f"CASE {' '.join(begins)} END"
    trimmed = f"trim({cell}, {literal(SPACES)})"
    missing = f"{cell} IS NULL OR lower({trimmed}) IN ({literals(MISSING_NUMBERS)})"
    careful = f"list_transform([replace({trimmed}, '−', '-')], lambda t: {_spelled_number('t', style)})[1]"
    number = f"coalesce({quick}, CASE WHEN {missing} THEN NULL ELSE coalesce({careful}, {otherwise}) END)"
    return f"CASE WHEN {trimmed} IN ({literals(na)}) THEN NULL ELSE {number} END" if na else number


def _spelled_number(text: str, style: NumberStyle) -> str:
    body = f"rtrim({text}, {literal(SPACES + '%')})"
    without_commas = f"replace({body}, ',', '')"
    comma_as_point = f"replace({body}, ',', '.')"
    without_points = f"replace(replace({body}, '.', ''), ',', '.')"
    one_comma = "NULL"
    if style.comma_groups != style.decimal_comma:
        one_comma = without_commas if style.comma_groups else comma_as_point
    one_point = body if not style.decimal_comma else without_points if style.point_groups else "NULL"
    readings = {
        ONE_COMMA: one_comma,
        ONE_POINT: one_point,
        DECIMAL_COMMA: comma_as_point,
        COMMA_GROUPS: without_commas,
        POINT_GROUPS: without_points,
        SPACE_GROUPS: f"regexp_replace({comma_as_point}, '[^-0-9.]', '', 'g')",
    }
    cases = " ".join(
        f"WHEN regexp_full_match({body}, {literal(pattern)}) THEN {reading}"
        for pattern, reading in readings.items()
    )
    # Moving the point in the text makes 91% the very double that 0.91 is; dividing by 100 would not.
    exponent = f"CASE WHEN ends_with({text}, '%') THEN 'e-2' ELSE '' END"
    return f"try_cast(CASE {cases} ELSE {body} END || {exponent} AS DOUBLE)"


def are_lists(values: Iterable[object]) -> bool:
    """Whether most cells spell a list. Brackets alone are not enough, since [UNK] may be a label."""
    texts = [text for value in values if isinstance(value, str) and (text := value.strip())]
    lists = [text for text in texts if text[0] == "[" and text[-1] == "]"]
    return 2 * len(lists) > len(texts) and any(map(SURE_LIST.search, lists))


def list_from_text(cell: str, otherwise: str) -> str:
    """A VARCHAR[] from a list as JSON, Python or NumPy prints it. A bare value is a list of one."""
    text = f"trim({cell}, {literal(SPACES)})"
    with_commas = f"""regexp_replace({text}, '''\\s+''', ''', ''', 'g')"""
    return (
        f"CASE WHEN {cell} IS NULL OR {text} = '' THEN NULL "
        f"WHEN NOT starts_with({text}, '[') THEN [{cell}] "
        f"WHEN json_valid({cell}) THEN json_extract_string({cell}, '$[*]') "
        f"WHEN regexp_full_match({text}, '{BARE_NUMBERS}') THEN regexp_extract_all({text}, '[^][\\s]+') "
        f"ELSE coalesce(try_cast({with_commas} AS VARCHAR[]), {otherwise}) END"
    )
