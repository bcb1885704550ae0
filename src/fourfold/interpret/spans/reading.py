"""From the tokens of tagged sentences to the cells that `Entities` describes."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from fourfold.base.arrays import Array, Flags, Floats, Ints, is_ones, ones, run_starts, spread
from fourfold.base.notes import Note
from fourfold.base.spelling import find_label, in_order
from fourfold.base.text import plural, quote, quotes
from fourfold.interpret.classes import NO_ENTITY, Classes, existing
from fourfold.interpret.label_checks import undeclared_notes
from fourfold.interpret.predictions import Spans
from fourfold.interpret.spans.chunks import Chunks, chunks_of
from fourfold.interpret.spans.sentences import TagColumn, Tokens
from fourfold.interpret.spans.tags import OUTSIDE, Tag, tag_of
from fourfold.options import Options
from fourfold.tally.cells import Cells, Coded
from fourfold.tally.counting import count_codes
from fourfold.tally.entities import Outcome
from fourfold.tally.layout import ACTUAL, CLUSTER, SQUARE, WEIGHT, Layout


class Counted(NamedTuple):
    classes: Classes
    cells: Cells
    """With the keys and the sums of their sentences."""
    parent: Ints
    """The cell of sentences that each came from."""
    sentence: Ints | None
    """A number for each single sentence, unless the user has named the clusters."""
    actual: Ints
    models: list[tuple[Ints, Spans]]
    """The type that each model gives to each cell, and what came of that."""


@dataclass
class EntityReader:
    sentences: Cells
    """Without their tags."""
    tokens: Tokens
    layout: Layout
    options: Options
    notes: list[Note] = field(default_factory=list)

    def counted(self) -> Counted:
        classes, tokens = self._classes(), self.tokens
        truth, *answers = chunks = self._chunks(classes)
        first, last, (actual, *predicted) = _united(chunks, len(tokens.sentence), len(classes.names))
        (sentence, *wrong), size, _ = count_codes(
            [tokens.sentence, *(_differ(tokens.columns[0], each) for each in tokens.columns[1:])],
            ones(len(tokens.sentence)),
            {},
        )
        parent, size = np.append(tokens.sentence[first], sentence), np.append(ones(len(first)), size)
        index, cells, single = self._cells(parent, size)

        def laid_out(of_spans: Array, of_tokens: Array | int) -> Ints:
            return np.append(of_spans, np.broadcast_to(of_tokens, len(sentence))).astype(np.int32)[index]

        nothing, models = len(classes.names), []
        start, end = laid_out(tokens.places(first), 0), laid_out(tokens.places(last) + 1, 0)
        for own, types, is_wrong in zip(answers, predicted, wrong, strict=True):
            outcome = _outcomes(first, last, (actual, types), (truth, own), nothing)
            models.append((laid_out(types, nothing), Spans(laid_out(outcome, is_wrong), start, end)))
        self.notes.insert(0, self._reading())
        return Counted(classes, cells, parent[index], single, laid_out(actual, nothing), models)

    def _cells(self, parent: Ints, size: Ints) -> tuple[Ints | slice, Cells, Ints | None]:
        """Equal sentences share a cell, but each is a cluster of its own, so their cells are repeated."""
        n, is_clustered = self.sentences.n, CLUSTER in self.sentences.keys
        index: Ints | slice = slice(None)
        sums = {name: (values / n)[parent] for name, values in self.sentences.sums.items()}
        single = None if is_clustered else parent
        if not is_clustered and not is_ones(n) and n.max() > 1:
            index, copy = spread(n[parent])
            parent, size = parent[index], size[index]
            single = (np.cumsum(n) - n)[parent] + copy
            sums = {name: values[index] for name, values in sums.items()}
            if WEIGHT in sums:
                sums[WEIGHT] = _unequal(sums[WEIGHT], sums[SQUARE], n[parent], copy == 0)
                sums[SQUARE] = sums[WEIGHT] ** 2
        size = size * n[parent] if is_clustered else size
        sums = {name: values * size for name, values in sums.items()}
        return index, Cells(self.sentences[parent].keys, size, sums), single

    def _classes(self) -> Classes:
        actual, *predicted = (
            {tag.type for tag in each.tags if tag and tag.type} for each in self.tokens.columns
        )
        found = actual.union(*predicted)
        # People list tags where types are asked for.
        listed = [label for label in self.options.labels or () if label != OUTSIDE]
        types = (label if label in found or not (tag := tag_of(label)) else str(tag.type) for label in listed)
        declared = [find_label(each, found) or each for each in types]
        self.notes += undeclared_notes(actual, declared)
        for key, own in zip(self.layout.keys_of("predicted"), predicted, strict=True):
            if own - actual and actual - own and (own.isdisjoint(actual) or len(own - actual) > 1):
                message = (
                    f"The predictions{self.layout.whose(key)} have {quotes(in_order(own - actual))} and the"
                    f" truth {quotes(in_order(actual - own))}. If those are the same types, rename them with"
                    f" {Options.map_predicted}; if not, list the types in {Options.labels}."
                )
                self.notes.append(Note("codings-differ", message))
        names, wanted = tuple(dict.fromkeys([*declared, *in_order(found)])), self.options.positive
        positive = None if wanted is None else names.index(existing(wanted, names, "positive class"))
        return Classes("spans", names, positive, frozenset(declared) or None, (NO_ENTITY,))

    def _chunks(self, classes: Classes) -> list[Chunks]:
        sentence, scheme, found = self.tokens.sentence, self.options.scheme, []
        opens = np.append(True, sentence[1:] != sentence[:-1])
        types = {name: place for place, name in enumerate(classes.names)}
        for key, column in zip([ACTUAL, *self.layout.keys_of("predicted")], self.tokens.columns, strict=True):
            chunks, is_sound = chunks_of(column, opens, types, scheme)
            if count := int(self.sentences.n[sentence[chunks.first[~is_sound]]].sum()):
                message = (
                    f"In {quote(self.layout.name_of(key))}, {plural(count, 'run')} of tags broke the rules of"
                    f" {Options.scheme(scheme)} and counted as no entity."
                )
                self.notes.append(Note("ill-formed", message))
            found.append(chunks.where(is_sound))
        return found

    def _reading(self) -> Note:
        scheme, sentence = self.options.scheme, self.tokens.sentence
        used, read = int(self.sentences.n[sentence[run_starts(sentence)]].sum()), self.sentences.rows
        how = f"strictly by {scheme.upper()}" if scheme else "as the CoNLL script does"
        others = f" Another {read - used:,} had no tokens to score." if used < read else ""
        return Note("spans", f"Whole entities were scored in {plural(used, 'sentence')}, {how}.{others}")


def _unequal(mean: Floats, mean_square: Floats, copies: Ints, is_first: Flags) -> Floats:
    """Weights for equal sentences with the Σw and Σw² of their own, which is all that a variance needs."""
    variance = mean_square - mean**2
    step = np.sqrt(np.where(variance > 1e-12 * mean_square, variance, 0) / np.maximum(copies - 1, 1))
    return np.asarray(np.maximum(mean + step * np.where(is_first, copies - 1, -1), 0))


def _united(chunks: list[Chunks], tokens: int, nothing: int) -> tuple[Ints, Ints, list[Ints]]:
    """The first and last token of each span that any column has, and the type that each column gives it."""
    keys = np.concatenate([each.first * tokens + each.last for each in chunks])
    # Each column's keys are sorted, and a stable sort only has to merge them.
    order = np.argsort(keys, kind="stable")
    is_new = np.diff(keys[order], prepend=-1) > 0
    span = np.empty(len(keys), np.intp)
    span[order] = np.cumsum(is_new) - 1
    types = np.full((len(chunks), int(is_new.sum())), nothing, np.int32)
    column = np.repeat(np.arange(len(chunks)), [len(each.type) for each in chunks])
    types[column, span] = np.concatenate([each.type for each in chunks])
    first, last = np.divmod(keys[order[is_new]], tokens)
    return first, last, list(types)


def _differ(truth: TagColumn, answers: TagColumn) -> Ints:
    """1 for each token whose tag is wrong."""
    places: dict[Tag | None, int] = {tag: place for place, tag in enumerate(truth.tags) if tag}
    left, right = (
        Coded(each.codes, ()).recoded([places.get(tag, -1) for tag in each.tags]) for each in (truth, answers)
    )
    wrong: Flags = left != right
    return wrong.view(np.uint8)


def _outcomes(
    first: Ints, last: Ints, types: tuple[Ints, Ints], chunks: tuple[Chunks, Chunks], nothing: int
) -> Ints:
    is_actual, is_predicted = (each != nothing for each in types)
    outcome = np.where(types[0] != types[1], Outcome.WRONG_TYPE, Outcome.NO_ENTITY + is_actual)
    for alone, others, if_apart in (
        (is_actual & ~is_predicted, chunks[1], Outcome.MISSED),
        (is_predicted & ~is_actual, chunks[0], Outcome.SPURIOUS),
    ):
        outcome[alone] = np.where(others.overlap(first[alone], last[alone]), Outcome.WRONG_BOUNDARY, if_apart)
    return outcome
