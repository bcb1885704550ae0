"""Lists of tags laid end to end, once those that cannot be read are refused or left out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple, TypeAlias

import numpy as np

from fourfold.base.arrays import Flags, Ints
from fourfold.base.errors import InputError
from fourfold.base.notes import Note
from fourfold.base.spelling import Value, in_order, is_whole
from fourfold.base.text import plural, quote, quotes, shorten
from fourfold.interpret.missing import OTHER_POLICIES
from fourfold.interpret.spans.tags import OUTSIDE, SCHEMES, Tag, is_ignored, label_of, tag_of
from fourfold.options import Options
from fourfold.sources.factorize import factorize
from fourfold.sources.text_lists import factorize_items
from fourfold.tally.cells import Cells, Coded, as_coded
from fourfold.tally.joined_lists import JoinedLists
from fourfold.tally.layout import ACTUAL, Layout

LONGEST_QUOTED_SENTENCE = 60
Lists: TypeAlias = Sequence[tuple[Value, ...] | None]


class NoTokens(InputError):
    """No fault in a batch, as long as another has some."""


class SentenceError(InputError):
    """The fault of one cell. Whoever still has the rows can say which of them that is."""

    def __init__(self, message: str, cell: int = 0) -> None:
        super().__init__(message)
        self.message, self.cell = message, cell


class TagColumn(NamedTuple):
    codes: Ints
    """Each token's place in `tags`."""
    tags: Sequence[Tag | None]
    """None for a missing tag."""


class Tokens(NamedTuple):
    sentence: Ints
    """The cell that each token is of."""
    columns: list[TagColumn]
    """The truth, then each model."""
    starts: Ints
    """Where each cell begins among all the tokens, of which `kept` says which are here."""
    kept: Flags | None

    def places(self, tokens: Ints) -> Ints:
        """Of these tokens in their sentences, where ignored ones keep theirs."""
        among_all = tokens if self.kept is None else np.flatnonzero(self.kept)[tokens]
        return np.asarray(among_all - self.starts.take(self.sentence.take(tokens)))


@dataclass
class SentenceReader:
    cells: Cells
    layout: Layout
    options: Options
    notes: list[Note] = field(default_factory=list)
    tokens_read: int = 0
    """Used or not."""

    def tokens(self, wanted: Ints | None) -> Tokens:
        """Those of the `wanted` cells, or of all."""
        self._check_options()
        keys = [ACTUAL, *self.layout.keys_of("predicted")]
        lists = [self._lists(key) for key in keys]
        sizes = self._sizes(keys, lists)
        self.tokens_read = int(sizes @ self.cells.n)
        spelt = [_end_to_end(each, sizes) for each in lists]
        sentence = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
        kept = self._unignored(*spelt[0], sentence)
        kept = self._complete(keys, spelt, sentence, kept)
        if wanted is not None:
            kept = np.isin(sentence, wanted) & (True if kept is None else kept)
        if kept is not None:
            sentence = sentence[kept]
            spelt = [_only(kept, *each) for each in spelt]
        if not len(sentence):
            raise NoTokens(
                "There are no tokens to evaluate: each sentence is empty or left out. Give lists of tags."
            )
        columns = [self._column(key, *each, sentence) for key, each in zip(keys, spelt, strict=True)]
        return Tokens(sentence, columns, np.cumsum(sizes) - sizes, kept)

    def _check_options(self) -> None:
        options = self.options
        if options.task not in (None, "spans"):
            raise InputError(
                f"{Options.scheme} is for entities. Leave it out, or give {Options.task('spans')}."
            )
        if self.layout.keys_of("score"):
            raise InputError(
                f"Entities are scored from tags, not from scores. Leave out {Options.score}, and give the"
                f" .argmax(-1) of class scores as {Options.predicted}."
            )
        if any(label_of(each, options) == OUTSIDE for each in options.ignore or ()):
            raise InputError(
                f"Without the tokens tagged O, entities would run together and spurious ones vanish. O is no"
                f" type and is never averaged, so take it out of {Options.ignore}."
            )

    def _lists(self, key: str) -> Lists:
        """Each cell's tags."""
        column, separator = as_coded(self.cells.keys[key]), self.options.label_separator
        values: Sequence[Value] = column.values
        if isinstance(values, JoinedLists):
            return values.take(column.codes)
        if separator:
            values = [_split(each, separator) if isinstance(each, str) else each for each in values]
        if not set(map(type, values)) <= {tuple, type(None)}:
            other = next(each for each in values if not isinstance(each, tuple | None))
            raise InputError(
                f"Column {quote(self.layout.name_of(key))} holds"
                f" {quote(other) if isinstance(other, str) else 'sets'}, but entities need a list of tags for"
                " each sentence, in the order of its tokens. Gather them into lists, as in [['B-PER', 'O'],"
                f" ['O']], or split text with {Options.label_separator(' ')}."
            )
        return list(map(values.__getitem__, column.codes.tolist()))  # type: ignore[arg-type]

    def _sizes(self, keys: list[str], lists: list[Lists]) -> Ints:
        """A null stands for a sentence of missing tags."""
        lengths = np.array(list(map(_lengths, lists)))
        sizes = np.abs(lengths.max(0))
        unequal = (lengths >= 0) & (lengths != sizes)
        if unequal.any():
            cell = int(unequal.any(0).argmax())
            short, long = int(unequal[:, cell].argmax()), int(lengths[:, cell].argmax())
            longer, shorter = (quote(self.layout.name_of(keys[k])) for k in (long, short))
            tags = shorten(" ".join(map(str, lists[long][cell] or ())), LONGEST_QUOTED_SENTENCE)
            raise self._fault(
                np.flatnonzero(unequal.any(0)),
                f"A sentence has {plural(int(sizes[cell]), 'tag')} in {longer}, {quote(tags)}, but"
                f" {lengths[short, cell]:,} in {shorter}",
                "Give every token one tag in each. If a model cut long sentences short, fill them up with O.",
            )
        return np.asarray(sizes)

    def _unignored(self, codes: Ints, spellings: list[Value], sentence: Ints) -> Flags | None:
        ignored = [is_ignored(each, self.options) for each in spellings]
        if not any(ignored) and not self.options.ignore:
            return None
        types = {tag.type for each in spellings if (tag := tag_of(label_of(each, self.options) or ""))}
        for kind in sorted(types.intersection(self.options.ignore or ()), key=str):
            raise InputError(
                f"{Options.ignore} takes whole tags, and {quote(str(kind))} is a type. To leave a type"
                f" out on both sides, give {Options.map({kind: OUTSIDE})}."
            )
        gone = np.array(ignored, bool)[codes]
        found = [str(each) for each, flag in zip(spellings, ignored, strict=True) if flag]
        message = (
            f"Left out {plural(int(self.cells.n[sentence[gone]].sum()), 'token')} whose actual label is"
            f" {quotes(in_order(found) or self.options.ignore or ())}."
        )
        self.notes.append(Note("ignored", message))
        return ~gone

    def _complete(
        self, keys: list[str], spelt: list[tuple[Ints, list[Value]]], sentence: Ints, kept: Flags | None
    ) -> Flags | None:
        """A sentence with a missing tag goes whole, since a gap may hide where an entity ends."""
        policy, dropped = self.options.missing, np.zeros(len(self.cells), bool)
        for key, (codes, spellings) in zip(keys, spelt, strict=True):
            if any(isinstance(each, tuple | frozenset) for each in spellings):
                raise InputError(
                    f"Column {quote(self.layout.name_of(key))} holds lists of lists. Give one list of tags"
                    " for each sentence: join batches, and take the .argmax(-1) of class scores."
                )
            missing = [label_of(each, self.options, is_predicted=key != ACTUAL) is None for each in spellings]
            if not any(missing) or (policy == "wrong" and key != ACTUAL):
                continue
            faulty = sentence[np.array(missing)[codes] & (True if kept is None else kept)]
            if len(faulty) and policy not in ("drop", "cell"):
                other = f", or {OTHER_POLICIES['wrong']} with {Options.missing('wrong')}" * (key != ACTUAL)
                raise self._fault(
                    faulty,
                    f"Column {quote(self.layout.name_of(key))} has a missing tag",
                    f"Leave such sentences out with {Options.missing('drop')}{other}.",
                )
            dropped[faulty] = True
        if not dropped.any():
            return kept
        count = plural(int(self.cells.n[dropped].sum()), "sentence")
        self.notes.append(Note("missing-dropped", f"Left out {count} with a missing tag."))
        return np.asarray(~dropped[sentence] & (True if kept is None else kept))

    def _column(self, key: str, codes: Ints, spellings: list[Value], sentence: Ints) -> TagColumn:
        labels = [label_of(each, self.options, is_predicted=key != ACTUAL) for each in spellings]
        tags = [tag_of(label) if label else None for label in labels]
        letters = SCHEMES.get(self.options.scheme or "")
        unfit = [
            label is not None and (tag is None or bool(letters and tag.letter not in OUTSIDE + letters))
            for label, tag in zip(labels, tags, strict=True)
        ]
        if any(unfit):
            (tokens,) = np.array(unfit)[codes].nonzero()
            label = str(labels[codes[tokens[0]]])
            holds = f"Column {quote(self.layout.name_of(key))} holds {quote(label)}"
            raise self._fault(
                sentence[tokens[codes[tokens] == codes[tokens[0]]]], *self._unfit(holds, label, key)
            )
        return TagColumn(codes, tags)

    def _unfit(self, holds: str, label: str, key: str) -> tuple[str, str]:
        """The cause and the mend."""
        if tag_of(label):
            return (
                f"{holds}, which {Options.scheme(self.options.scheme)} does not have",
                f"Name the {Options.scheme} that the tags follow, or leave it out.",
            )
        if is_whole(label) and not self.options.map:
            mend = f"Give each number its tag, as in {Options.map({0: 'O', 1: 'B-PER', 2: 'I-PER'})}."
        elif tag_of(label.upper()):
            mend = f"Read it as one with {Options.ignore_case}."
        elif key == ACTUAL:
            mend = f"Rename it with {Options.map}, or leave such tokens out with {Options.ignore(label)}."
        else:
            mend = f"Rename it, as with {Options.map_predicted({label: OUTSIDE})}."
        other = "" if self.options.task else f" To score single tokens, give {Options.task('elements')}."
        return f"{holds}, which is no tag such as O, B-PER or I-PER", mend + other

    def _fault(self, cells: Ints, cause: str, mend: str) -> SentenceError:
        count = int(self.cells.n[np.unique(cells)].sum())
        others = f" ({count:,} sentences in all)" if count > 1 else ""
        return SentenceError(f"{cause}{others}. {mend}", int(cells[0]))


def _split(text: str, separator: str) -> tuple[str, ...]:
    return tuple(text.split(separator.strip() or None)) if text.strip() else ()


def _only(kept: Flags, codes: Ints, spellings: list[Value]) -> tuple[Ints, list[Value]]:
    column = Coded(codes[kept], spellings).compacted()
    return column.codes, list(column.values)


def _lengths(lists: Lists) -> Ints:
    if isinstance(lists, JoinedLists):
        return lists.sizes
    return np.array([-1 if tags is None else len(tags) for tags in lists])


def _end_to_end(lists: Lists, sizes: Ints) -> tuple[Ints, list[Value]]:
    """Each token's code, and the spellings."""
    if isinstance(lists, JoinedLists) and (found := factorize_items(lists, OUTSIDE)):
        return found
    filled = ((None,) * n if tags is None else tags for tags, n in zip(lists, sizes.tolist(), strict=True))
    return factorize(list(chain.from_iterable(filled)))
