"""What a tag such as B-PER says, and whether labels are such tags."""

import re
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import NamedTuple

from fourfold.base.notes import Note
from fourfold.base.spelling import Value, tidy
from fourfold.interpret.cleaning import labels_in
from fourfold.interpret.ignoring import PADDING
from fourfold.interpret.missing import is_missing
from fourfold.options import Options
from fourfold.tally.cells import Cells, Coded, Key, as_coded
from fourfold.tally.layout import ACTUAL, LABEL_ROLES, role_of

OUTSIDE = "O"
# The type of tags that name none.
UNTYPED = "entity"
# Last and Unit are BILOU's words for End and Single, and Middle is that of BMES for Inside.
LETTERS = {"B": "B", "I": "I", "M": "I", "E": "E", "L": "E", "S": "S", "U": "S"}
SCHEMES = {"iob2": "BI", "iobes": "BIES", "bilou": "BILU"}
TAG = re.compile(rf"([{''.join(LETTERS)}])(?:[-_](.+))?", re.DOTALL)
# Tags show long before this many sentences, and other lists are spared a full pass.
SENTENCES_TO_LOOK_AT = 200


class Tag(NamedTuple):
    letter: str
    type: str | None


def label_of(spelt: Value, options: Options, *, is_predicted: bool = False) -> str | None:
    """A label once it is tidied and renamed, be it whole or in its type; None if it is missing."""
    label = tidy(spelt) if isinstance(spelt, str) else None
    if label is not None and is_predicted:
        label = _renamed(label, options.map_predicted)
    if not label or is_missing(label, options):
        return None
    label = _renamed(label, options.map)
    return (label.upper() if options.ignore_case else label) or None


def _renamed(label: str, renaming: Mapping[str, str]) -> str:
    if label in renaming or not (found := TAG.fullmatch(label)) or found[2] not in renaming:
        return renaming.get(label, label)
    new = renaming[found[2]]
    return new if new in (OUTSIDE, "") else f"{found[1]}-{new}"


def tag_of(label: str) -> Tag | None:
    if label == OUTSIDE:
        return Tag(OUTSIDE, None)
    found = TAG.fullmatch(label)
    return found and Tag(found[1], found[2] or UNTYPED)


def is_ignored(spelt: Value, options: Options) -> bool:
    ignored = {*(options.ignore or ()), *([] if options.ignore == [] else [PADDING])}
    return isinstance(spelt, str) and not ignored.isdisjoint([tidy(spelt), label_of(spelt, options)])


def are_tagged_sentences(cells: Cells, options: Options) -> bool:
    """Unasked, they are where the truth is lists of tags."""
    if options.task or options.scheme or options.label_separator:
        return options.task == "spans" or options.scheme is not None
    truth = cells.keys[ACTUAL]
    if not isinstance(truth, Coded) and not options.map:
        return False
    first = _spellings(truth, SENTENCES_TO_LOOK_AT)
    if not any(tag_of(label_of(each, options) or "") for each in first):
        return False
    # Where the truth has no entity, only the predictions can tell.
    columns = (key for name, key in cells.keys.items() if role_of(name) in LABEL_ROLES)
    return _look_like_tags(first, options) or any(_look_like_tags(_spellings(c), options) for c in columns)


def _spellings(key: Key, most_lists: int | None = None) -> set[Value]:
    """The labels inside a column's lists, however deep."""
    lists = as_coded(key if isinstance(key, Coded) else key[:most_lists]).values[:most_lists]
    found: set[Value] = set()
    while lists := tuple(each for each in lists if type(each) is tuple):
        lists = tuple(set(chain.from_iterable(lists)))
        found.update(each for each in lists if isinstance(each, str))
    return found


def _look_like_tags(spellings: Iterable[Value], options: Options) -> bool:
    """A few other labels, such as [CLS], do not hide them. But B-cell or blood group B alone is no sign."""
    read = ((label_of(each, options), is_ignored(each, options)) for each in spellings)
    labels = {label for label, is_left_out in read if label and (tag_of(label) or not is_left_out)}
    tags = set(filter(None, map(tag_of, labels)))
    typed = {tag for tag in tags if tag.type not in (None, UNTYPED)}
    begun, continued = ({tag.type for tag in typed if tag.letter in each} for each in ("B", "IMEL"))
    if typed:
        is_most = 2 * len(tags) >= len(labels)
        return bool(begun & continued) or (OUTSIDE in labels and is_most)
    return len(tags) == len(labels) and labels >= {OUTSIDE, "B", "I"}


def doubt_if_tags(truth: Key, options: Options) -> list[Note]:
    """For a cleaned truth that was not read as tagged sentences."""
    if options.task or not isinstance(truth, Coded):
        return []
    labels = set(labels_in(truth.values[:SENTENCES_TO_LOOK_AT]))
    if OUTSIDE in options.map and _look_like_tags(options.map, Options()) and labels.isdisjoint(options.map):
        mend = f"turn {Options.map} round, so that it gives each number its tag"
    elif labels.isdisjoint([OUTSIDE, OUTSIDE.lower()]):
        return []
    elif _look_like_tags(labels, Options()):
        mend = f"give {Options.task('spans')} and a list of tags for each sentence or a CoNLL file"
    elif _look_like_tags(map(str.upper, labels), Options()):
        mend = f"give {Options.task('spans')} and {Options.ignore_case}"
    elif _look_like_tags(("-".join(label.rsplit("-", 1)[::-1]) for label in labels), Options()):
        mend = f"put each letter before its type, as with {Options.map({'PER-B': 'B-PER'})}"
    else:
        return []
    message = (
        f"The labels look like tags, but were not read as entities. To score whole entities, {mend}. If"
        f" single labels are meant, state the {Options.task}."
    )
    return [Note("may-be-spans", message)]
