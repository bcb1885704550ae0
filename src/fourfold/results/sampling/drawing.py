"""Which rows to label."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from fourfold.base.arrays import Ints
from fourfold.base.errors import InputError
from fourfold.base.notes import Note
from fourfold.base.option import keywords
from fourfold.base.sample_columns import ROW_INDEX, SAMPLE_STRATUM, SAMPLE_WEIGHT
from fourfold.base.text import plural, quote
from fourfold.interpret.answers_only import PREDICTED, AnswerPages
from fourfold.interpret.doubts import SETTLED_BY, is_settled, warn_of
from fourfold.interpret.drawn_by import of_class, of_scores, stratum_name
from fourfold.options import Options
from fourfold.results.sampling.allocation import Allocation
from fourfold.results.sampling.bands import Bands
from fourfold.results.sampling.wishes import AIM, READING_ANSWERS, SIZE, UNANSWERED
from fourfold.results.sampling.worth import aimed_at, spread_in
from fourfold.sources.names import free_name, matching
from fourfold.tally.layout import FIRST_SCORE

if TYPE_CHECKING:
    import polars as pl

# Rarer classes share a stratum.
LABELS_A_CLASS, MOST_CLASSES_APART = 5, 100
# A frame has no notes, so these come as warnings, as doubts do.
WARNED_OF = ("missing-dropped", "column-renamed", "all-rows-drawn")


@dataclass(frozen=True, eq=False)
class Drawing:
    """A design, and the rows that a seed draws under it."""

    answers: AnswerPages
    bands: Bands
    allocation: Allocation
    metric: str

    @classmethod
    def of(cls, data: Any, given: dict[str, Any]) -> "Drawing":
        size, metric = (each.parse(given.pop(each.name, None)) for each in (SIZE, AIM))
        options = Options(**given | {UNANSWERED.name: UNANSWERED.parse(given.get(UNANSWERED.name))})
        answers = AnswerPages(data, options)
        if all(matching(name, answers.source.columns) for name in (SAMPLE_STRATUM, SAMPLE_WEIGHT)):
            raise InputError(
                "These rows are a sample already, so a sample of them would not stand for their population."
                " Draw from the population itself.",
                answers.source.name,
            )
        bands = Bands.of(answers, min(max(size // LABELS_A_CLASS, 2), MOST_CLASSES_APART))
        measure, name = aimed_at(metric, bands, options)
        with_unanswered = bands.unanswered > 0 and options.missing == "wrong"
        allocation = Allocation.of(bands, spread_in(bands, measure), size, with_unanswered=with_unanswered)
        return cls(answers, bands, allocation, name)

    def chosen(self, seed: int) -> tuple[Ints, Ints]:
        """The index and the stratum of each row, shuffled, so that the first rows are a random part too."""
        random, banding, (of_band, rows, drawn) = (
            np.random.default_rng(seed),
            self.bands.banding,
            self.allocation,
        )
        # The rows are numbered stratum by stratum, and those that are left out come last.
        starts = np.append(0, rows.cumsum())
        numbers = [random.choice(whole, part, replace=False) for whole, part in zip(rows, drawn, strict=True)]
        wanted = np.concatenate(numbers) + starts[:-1].repeat(drawn)
        stratum_at = np.full(banding.size + 1, len(rows), np.int16)
        stratum_at[np.append(self.bands.place, banding.size)[: len(of_band)]] = of_band
        strata, index = np.arange(len(rows)).repeat(drawn), np.empty(len(wanted), np.int64)
        for page in self.answers:
            own = stratum_at[banding.places(page)]
            counts, ahead = np.bincount(own, minlength=len(starts)), wanted - starts[strata]
            here = (ahead >= 0) & (ahead < counts[strata])
            places = (counts.cumsum() - counts)[strata[here]] + ahead[here]
            index[here] = page.start + np.argsort(own, kind="stable")[places]
            starts += counts
        order = random.permutation(len(index))
        return index[order], strata[order]

    def frame(self) -> "pl.DataFrame":
        import polars as pl

        (index, strata), (_, rows, drawn) = self.chosen(self.answers.options.seed), self.allocation
        frame = self.answers.source.rows_at(index, self.answers.plan)
        frame.columns = [self._renamed.get(name, name) for name in frame.columns]
        added = [
            pl.Series(ROW_INDEX, index),
            pl.Series(SAMPLE_STRATUM, [self.names[stratum] for stratum in strata]),
            pl.Series(SAMPLE_WEIGHT, (rows / drawn)[strata]),
        ]
        return frame.hstack(added)

    @cached_property
    def _renamed(self) -> dict[str, str]:
        """The design is read from columns of these very names, so the user's own make way."""
        columns = self.answers.source.columns
        return {
            column: free_name(f"original_{column}", columns)
            for name in (ROW_INDEX, SAMPLE_STRATUM, SAMPLE_WEIGHT)
            for column in matching(name, columns)
        }

    @cached_property
    def names(self) -> list[str]:
        of_band = self.allocation.of_band
        return [
            stratum_name(stratum + 1, self._described(np.flatnonzero(of_band == stratum)))
            for stratum in range(len(self.allocation.rows))
        ]

    def _described(self, own: Ints) -> list[str]:
        bands, columns, parts = self.bands, self.answers.plan.columns, []
        if not len(own := own[own < len(bands.rows)]):
            return ["no answer"]
        if classes := bands.banding.classes:
            labels = [[*classes, "(rarer classes)"][group] for group in np.unique(bands.group[own])]
            (column,) = columns.get(PREDICTED, ["top class"])
            parts.append(of_class(column, "(any)" if labels[1:] else labels[0]))
        if FIRST_SCORE in columns:
            ends = np.array([bands.low[own].min(), bands.high[own].max()])
            ends = -ends[::-1] if self.answers.options.lower_is_positive else ends
            column, *others = columns[FIRST_SCORE]
            column = "top score" if others or (classes and PREDICTED not in columns) else column
            parts.append(of_scores(column, " to ".join(f"{end:.4g}" for end in ends)))
        return parts

    @property
    def notes(self) -> list[Note]:
        answers, (_, rows, drawn) = self.answers, self.allocation
        notes = [note for note in answers.source.notes(answers.rows) if not is_settled(note, answers.options)]
        if left_out := answers.rows - int(rows.sum()):
            message = (
                f"{plural(left_out, 'row')} without an answer were left out. The sample stands for the rest."
            )
            notes.append(Note("missing-dropped", message))
        for old, new in self._renamed.items():
            notes.append(
                Note("column-renamed", f"Column {quote(old)} is now {quote(new)}, as the sample has its own.")
            )
        if (drawn == rows).all():
            notes.append(
                Note("all-rows-drawn", f"There are only {plural(int(rows.sum()), 'row')}, so all were drawn.")
            )
        return notes


@keywords(SIZE, AIM, Options.seed, *READING_ANSWERS)
def sample(data: Any = None, **given: Any) -> "pl.DataFrame":
    """The rows that are most worth labelling, drawn by their score or predicted class. No truth is needed.

    They come shuffled, with `row_index`, `sample_stratum` and `sample_weight`. Add the true labels as
    `actual`, and `evaluate` gives the figures of all the data, with intervals.
    """
    drawing = Drawing.of(data, given)
    for note in drawing.notes:
        if note.code in (*SETTLED_BY, *WARNED_OF):
            warn_of(note)
    return drawing.frame()
