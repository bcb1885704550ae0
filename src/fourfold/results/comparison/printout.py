"""The order in which a comparison is shown, and which models are shown in detail."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from fourfold.base.mentions import mention, spoken
from fourfold.base.notes import Note
from fourfold.base.text import quote
from fourfold.interpret.dataset import Dataset
from fourfold.render.sections import Folded, Paragraph, Section
from fourfold.results.comparison.differences import Differences
from fourfold.results.comparison.gate import Gate
from fourfold.results.comparison.gate_sections import (
    all_passes,
    gate_notes,
    gate_sections,
    requirement,
    unchecked_sections,
)
from fourfold.results.comparison.ranking import Standing, standings
from fourfold.results.comparison.ranking_sections import against_the_first, ranking_sentence, ranking_table
from fourfold.results.comparison.sections import (
    class_change_sections,
    data_sentences,
    difference_table,
    pair_heading,
    row_change_sections,
    verdict_sentence,
)
from fourfold.results.comparison.slice_sections import slice_change_sections
from fourfold.results.comparison.trainings import spread_sections
from fourfold.results.evaluation.sections import invalid_answer_sections
from fourfold.results.evaluation.slice_sections import slice_sections
from fourfold.results.result import failure_sections, note_sections, success_sections
from fourfold.results.rules import Requirement

MOST_IN_DETAIL = 4
# Rows that a model did not answer can decide a gate, so these notes stand beside the outcome.
OF_LOST_ROWS = ("missing-dropped", "unmatched-ids", "absent-answers")


@dataclass(frozen=True, eq=False)
class Printout:
    dataset: Dataset
    differences: Differences
    gate: Gate | None
    picked: int | None
    """The challenger that the user asked about."""

    @cached_property
    def ranking(self) -> list[Standing]:
        return standings(self.differences)

    @property
    def has_leaderboard(self) -> bool:
        return len(self.differences.challengers) > 1

    @property
    def is_crowded(self) -> bool:
        return len(self.differences.challengers) > MOST_IN_DETAIL

    @property
    def in_detail(self) -> Sequence[int]:
        """Of many challengers only one: the best, unless another was picked."""
        if not self.is_crowded:
            return self.differences.challengers
        return [self.picked or next(each.number for each in self.ranking if each.number)]

    def lead(self, board: Sequence[Section] = (), remark: str = "") -> list[Section]:
        differences = self.differences
        leader = [ranking_sentence(differences, self.ranking)] if self.has_leaderboard else []
        return [
            *(Paragraph(sentence, strong=True) for sentence in leader),
            *board,
            *(Paragraph(verdict_sentence(differences, k), strong=not leader) for k in self.in_detail),
            *(
                section
                for name, model in zip(differences.names, differences.models, strict=True)
                for section in invalid_answer_sections(model, f" of {quote(name)}")
            ),
            Paragraph(data_sentences(self.dataset, differences) + remark),
        ]

    def of_the_gate(self, challengers: Sequence[int]) -> list[Section]:
        if (gate := self.gate) is None:
            return []
        return [*(part for k in challengers for part in gate_sections(gate, k)), *unchecked_sections(gate)]

    def sections(self, requirements: Sequence[Requirement], notes: Sequence[Note]) -> list[Section]:
        gate = self.gate
        warnings = [*(note for note in notes if note.code in OF_LOST_ROWS), *gate_notes(gate)] if gate else []
        rules = [each for each in requirements if not gate or each.rule != gate.rule]
        return [
            *failure_sections(requirements),
            *self._opening(),
            *note_sections(warnings),
            *self.of_the_gate(self._of_interest_to_the_gate()),
            *self._folded("All main metrics", [*spread_sections(self.differences), *self._differences()]),
            *note_sections([note for note in notes if note not in warnings]),
            *self._folded("The slices of each model", self._slices()),
            *success_sections(rules),
        ]

    def _opening(self) -> list[Section]:
        differences, gate = self.differences, self.gate
        passes: list[Section] = []
        if gate and self.is_crowded:
            passes = all_passes(gate)
        elif gate:
            passes = success_sections([requirement(gate, number) for number in differences.challengers])
        if not self.has_leaderboard:
            # Whoever reads a pull request wants the gate's outcome first, good or bad.
            return [*passes, *self.lead()]
        tests = len(differences.challengers)
        remark = (
            " Ties rest on paired tests, so intervals can overlap without one. Each p is Holm-adjusted for"
            f" {tests} comparisons; the intervals are not."
        )
        return [*self.lead([ranking_table(differences, self.ranking)], remark), *passes]

    def _of_interest_to_the_gate(self) -> Sequence[int]:
        if (gate := self.gate) is None or not self.is_crowded or self.picked:
            return self.in_detail
        failing = [number for number in self.differences.challengers if not gate.passes(number)]
        return failing[:MOST_IN_DETAIL] or self.in_detail

    def _folded(self, title: str, sections: list[Section]) -> list[Section]:
        """Beside a gate's outcome, all else is detail."""
        return [Folded(title, sections)] if self.gate and sections else sections

    def _differences(self) -> list[Section]:
        differences = self.differences
        if self.is_crowded and not self.picked:
            one, every = mention("of(name)", "Comparing two"), mention("to_frame()", "--format csv")
            more = spoken(f"{one} shows a model's other metrics, and {every} those of all.")
            return [*against_the_first(differences, self.ranking), Paragraph(more)]
        return [
            section
            for number in self.in_detail
            for section in (
                *pair_heading(differences, number),
                difference_table(differences, number),
                *row_change_sections(differences, number),
                *class_change_sections(differences, number),
                *slice_change_sections(differences, number),
            )
        ]

    def _slices(self) -> list[Section]:
        sections: list[Section] = []
        for number in (0, *self.in_detail):
            if slices := slice_sections(self.differences.models[number]):
                sections += [Paragraph(f"Slices of {quote(self.differences.names[number])}:"), *slices]
        return sections
