"""The order in which a comparison is shown, and which models are shown in detail."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from fourfold.base.mentions import mention, spoken
from fourfold.base.notes import Note
from fourfold.base.text import quote
from fourfold.interpret.dataset import Dataset
from fourfold.render.sections import Paragraph, Section
from fourfold.results.comparison.differences import Differences
from fourfold.results.comparison.gate import Gate
from fourfold.results.comparison.gate_sections import gate_notes, gate_sections, unchecked_sections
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
from fourfold.results.comparison.trainings import spread_sections
from fourfold.results.evaluation.sections import invalid_answer_sections
from fourfold.results.evaluation.slice_sections import slice_sections
from fourfold.results.result import failure_sections, note_sections, success_sections
from fourfold.results.rules import Requirement

MOST_IN_DETAIL = 4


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
        differences, gate = self.differences, self.gate
        sections, met = failure_sections(requirements), [each for each in requirements if each.met]
        if self.has_leaderboard:
            tests = len(differences.challengers)
            holm = f" Each p is Holm-adjusted for {tests} comparisons; the intervals are not."
            sections += self.lead([ranking_table(differences, self.ranking)], holm)
        else:
            # Whoever reads a pull request wants the gate's outcome first, good or bad.
            sections += success_sections([each for each in met if gate and each.rule == gate.rule])
            met = [each for each in met if not (gate and each.rule == gate.rule)]
            sections += self.lead()
        warnings = list(gate_notes(gate)) if gate else []
        sections += [*note_sections(warnings), *self.of_the_gate(self.in_detail)]
        sections += spread_sections(differences)
        if self.is_crowded:
            others = mention("of(name) shows another, and to_frame()", "--format csv")
            sections += against_the_first(differences, self.ranking)
            sections.append(Paragraph(spoken(f"One model is shown in detail; {others} gives all.")))
        for number in self.in_detail:
            sections += [*pair_heading(differences, number), difference_table(differences, number)]
            sections += [
                *row_change_sections(differences, number),
                *class_change_sections(differences, number),
            ]
        sections += note_sections([note for note in notes if note not in warnings])
        for number in (0, *self.in_detail):
            if slices := slice_sections(differences.models[number]):
                sections += [Paragraph(f"Slices of {quote(differences.names[number])}:"), *slices]
        return [*sections, *success_sections(met)]
