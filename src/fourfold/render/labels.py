"""Long labels: classes, slices, models and segments.

Whoever builds a section or a chart only marks a label, with `short`. Each renderer calls `abridged` on all
that it is about to show, which alone can know what tells one label from the others.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, TypeAlias, TypeVar

from fourfold.base.text import LONGEST_QUOTE, printable, quote
from fourfold.render.sections import LONGEST_LABEL, Heading, Paragraph, Section, Working

Shown = TypeVar("Shown")
Change: TypeAlias = Callable[[Any], Any]

# Outside a terminal, labels up to this width are shown whole.
ROOMY = 40
LONGEST_IN_A_KEY = 1_000
# These two are no characters, and `printable` spells them out, so no label holds them.
_MARKED = re.compile("\ufffe(\\d{1,3})\ufffe([^\ufffe\uffff]*)\uffff")
_GAP = "..."


def columns_taken(text: str) -> int:
    if text.isascii():
        return len(text)
    # Most reports are ASCII, and need not wait for this import.
    from rich.cells import cell_len

    return cell_len(text)


def short(label: str, width: int = LONGEST_LABEL) -> str:
    """The label, marked as one that a renderer may cut down to `width` columns."""
    label = printable(label)
    return label if columns_taken(label) <= width else f"\ufffe{width}\ufffe{label}\uffff"


def at_its_narrowest(text: str) -> str:
    """For measuring: the text with a filler for each marked label."""
    return _MARKED.sub(lambda found: "." * int(found[1]), text)


def _as_it_is(part: Any) -> Any:
    return part


def unabridged(shown: Shown, room: int = LONGEST_QUOTE) -> Shown:
    """With the whole of each label that fits in `room`."""

    def whole(found: re.Match[str]) -> str:
        return found[2] if columns_taken(found[2]) <= room else found[0]

    return _with_texts(shown, lambda text: _MARKED.sub(whole, text))


def abridged(
    shown: Shown, room: int = ROOMY, *, taken: Iterable[str] = (), prepare: Change = _as_it_is
) -> tuple[Shown, dict[str, str]]:
    """Any nest of sections, parts or charts without marks, and the whole label of each short form in it.

    No short form reads like another, or like other text in `shown` or `taken`. `prepare` sees each part
    first, and may find room in it for whole labels.
    """
    texts = [*taken]

    def noted(text: str) -> str:
        texts.append(text)
        return text

    def prepared(part: Any) -> Any:
        return unabridged(part) if isinstance(part, Heading | Paragraph) else prepare(part)

    shown = _with_texts(shown, noted, prepared)
    everything = "\n".join(texts)
    if not (marked := dict.fromkeys(_MARKED.findall(everything))):
        return shown, {}
    wanted = {(width, label): (label, max(int(width), room)) for width, label in marked}
    forms = _short_forms(sorted(set(wanted.values())), _MARKED.sub("\n", everything))
    shown = _with_texts(shown, lambda text: _MARKED.sub(lambda mark: forms[wanted[mark[1], mark[2]]], text))
    return shown, {forms[each]: each[0] for each in wanted.values() if forms[each] != each[0]}


def key_lines(key: Mapping[str, str], longest: int = LONGEST_IN_A_KEY) -> list[str]:
    return [
        f"{form} = {label if len(label) <= longest else f'{quote(label)}, which is whole in the JSON'}"
        for form, label in key.items()
    ]


def with_key(parts: Iterable[Shown], room: int = ROOMY, prepare: Change = _as_it_is) -> list[Shown | Section]:
    """The parts of a document without marks, and then the whole of each label that was cut."""
    shown, key = abridged(list(parts), room, prepare=prepare)
    return [*shown, Heading("Names in full"), Working(key_lines(key))] if key else [*shown]


def _with_texts(shown: Shown, changed: Callable[[str], str], prepared: Change = _as_it_is) -> Shown:
    def walked(part: Any) -> Any:
        if type(part) is str:
            return changed(part)
        if isinstance(part, tuple) and hasattr(part, "_make"):
            return part._make(map(walked, prepared(part)))
        if isinstance(part, list | tuple):
            return type(part)(map(walked, part))
        return {walked(name): walked(each) for name, each in part.items()} if isinstance(part, dict) else part

    found: Shown = walked(shown)
    return found


def _short_forms(wanted: Collection[tuple[str, int]], other_text: str) -> dict[tuple[str, int], str]:
    """For each label and width. Those that their words cannot tell apart are numbered."""
    labels = {label for label, _ in wanted}
    words = {width: {label: _words(label, width) for label in labels} for width in {w for _, w in wanted}}
    uses = {w: Counter(word for own in each.values() for word in set(own)) for w, each in words.items()}

    def cut(label: str, width: int, end: str = "") -> str:
        return _rarest(words[width][label], uses[width], width - len(end)) + end

    forms = {(label, w): label if columns_taken(label) <= w else cut(label, w) for label, w in wanted}
    meanings = Counter(form for form, _ in {(form, label) for (label, _), form in forms.items()})
    number = 0
    for (label, width), form in forms.items():
        while form != label and (meanings[form] > 1 or form in labels or form in other_text):
            number += 1
            form = cut(label, width, f" #{number}")
            meanings[form] += 1
        forms[label, width] = form
    return forms


def _words(label: str, width: int) -> list[str]:
    """Each with the sign that follows it. Long ones come in pieces, so that any one of them fits."""
    room = max(width - 2 * len(_GAP), 4) // (1 if columns_taken(label) == len(label) else 2)
    return re.findall(rf"[^\W_]{{1,{min(room, 16)}}}[\W_]?|.", label)


def _rarest(words: list[str], uses: Mapping[str, int], width: int) -> str:
    """The words that fewest labels share, then the two ends, then what joins on, as far as there is room."""

    def spelt(kept: Collection[int]) -> str:
        places = sorted(kept)
        pieces = (
            _GAP * (k > 0 and k - 1 not in kept)
            + (words[k] if k + 1 in kept or k == last else words[k].rstrip(" /_-.,:;") or words[k])
            for k in places
        )
        return "".join(pieces) + _GAP * (last not in kept)

    last, kept, is_tight = len(words) - 1, set[int](), False
    for k in sorted(range(len(words)), key=lambda k: (uses[words[k]], 0 < k < last))[: 2 * width]:
        if columns_taken(spelt({*kept, k})) > width:
            is_tight = bool(kept)
        elif not is_tight or k in (0, last) or {k - 1, k + 1} & kept:
            kept.add(k)
    return spelt(kept)
