"""What a report says of the rows that were passed to a person. Without abstention, it is nothing."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fourfold.base.arrays import sum_by
from fourfold.base.notes import Note
from fourfold.base.text import amount, plural
from fourfold.render.frames import Document
from fourfold.render.numbers import exact, figure, interval_title, short, span, span_or_reason
from fourfold.render.sections import Heading, Paragraph, Section, Table, Working
from fourfold.results.abstention.answered import (
    COVERAGE,
    Answered,
    accuracy_of,
    actual_class_in,
    coverage_title,
    estimate_named,
    whole_of,
)
from fourfold.results.estimate import Estimate, finite
from fourfold.results.estimates import Estimates
from fourfold.results.evaluation.design import design_document
from fourfold.results.evaluation.sections import where_all_are
from fourfold.results.evaluation.slices import Slices, slice_columns, slice_title
from fourfold.sources.limits import MOST_SLICES
from fourfold.tally.cells import Coded

MOST_GROUPS_IN_PRINT = 15
ABSTAINED = "abstained"


class GroupCoverage(NamedTuple):
    keys: dict[str, str]
    rows: int
    passed_on: int
    coverage: Estimate

    def document(self) -> Document:
        return {"rows": self.rows, "passed_on": self.passed_on, COVERAGE: self.coverage.to_dict()}


def _of_groups(model: Answered, columns: dict[str, Coded]) -> list[GroupCoverage]:
    """Lowest first. A group that is never answered is here too, though no other table has it."""
    if not columns:
        return []
    flags = replace(model.flags, predictions=replace(model.flags.predictions, slices=columns))
    groups, accuracy = Slices(flags), flags.measure("accuracy")
    passed = sum_by(groups.groups, flags.predictions.rows * ~model.is_answered, len(groups.keys))
    found = groups.estimates(accuracy)
    return [
        GroupCoverage(groups.keys[k], int(groups.rows[k]), int(passed[k]), found[k])
        for k in groups.ranked_by(accuracy)
    ]


def _by_class(model: Answered) -> list[GroupCoverage]:
    whole = model.whole.predictions
    actual = Coded(np.asarray(whole.actual), whole.classes.labels)
    return _of_groups(model, {"label": actual} if len(actual.values) <= MOST_SLICES else {})


def _by_slice(model: Answered) -> list[GroupCoverage]:
    return _of_groups(model, dict(model.whole.predictions.slices))


def _unit(model: Answered) -> str:
    return "labelled row" if model.whole.predictions.population else model.predictions.unit


def _counted(model: Answered) -> str:
    return (
        f"{model.rows_passed:,} of {plural(model.whole.rows, _unit(model))} had a confidence below"
        f" {exact(model.below)} and {'was' if model.rows_passed == 1 else 'were'} passed to a person. Every"
        f" figure"
        f" but coverage is of the {model.rows:,} that {'was' if model.rows == 1 else 'were'} answered."
    )


def abstention_notes(model: Estimates) -> list[Note]:
    return [Note(ABSTAINED, _counted(model))] if isinstance(model, Answered) else []


def beside_the_lead(notes: Sequence[Note]) -> list[Note]:
    """A report opens with the count, so its note is only for the formats that have no opening."""
    return [note for note in notes if note.code != ABSTAINED]


def abstention_lead(model: Estimates) -> list[Section]:
    return [Paragraph(_counted(model), strong=True)] if isinstance(model, Answered) else []


def abstention_method(model: Estimates) -> list[str]:
    if not isinstance(model, Answered):
        return []
    return [f"The model could abstain, by its score for the class that it predicted. {_counted(model)}"]


def with_coverage(metrics: Table, model: Estimates) -> Table:
    """The table of metrics, with the coverage first."""
    if not isinstance(model, Answered):
        return metrics
    found = [each.coverage() for each in (model, model.of_valid_answers) if each]
    row = ["Coverage", *(cell for each in found for cell in (figure(each.value), span_or_reason(each)))]
    return metrics._replace(rows=[row, *metrics.rows])


def coverage_explained(model: Estimates, name: str) -> list[Section]:
    value, whole = figure(estimate_named(model, name).value), whole_of(model).predictions
    assert isinstance(model, Answered)
    weight = whole.mass.weight * actual_class_in(name, whole)
    working = f"answered / all = {amount(weight[model.is_answered].sum())} / {amount(weight.sum())} = {value}"
    return [
        Paragraph(
            f"{coverage_title(name)}: the share of {model.predictions.unit}s that the model answers itself."
        ),
        Working([f"the mean over the folds = {value}" if model.sample.mass.trainings else working]),
    ]


def coverage_sections(model: Estimates, most: int = MOST_GROUPS_IN_PRINT) -> list[Section]:
    """Where the rows that were passed on lie. Sure answers can look good by passing a whole class on."""
    if not isinstance(model, Answered):
        return []
    sections: list[Section] = []
    header = [f"{model.predictions.unit}s", "passed on", COVERAGE, interval_title(model.options)]
    by = slice_columns(model.whole)
    for title, groups in (("actual class", _by_class(model)), (by, _by_slice(model))):
        some = f"; {most} of {len(groups):,}, and {where_all_are()}" if len(groups) > most else ""
        rows = [
            [short(slice_title(keys)), amount(size), amount(passed), figure(coverage.value), span(coverage)]
            for keys, size, passed, coverage in groups[:most]
        ]
        if rows:
            sections += [
                Heading(f"Coverage by {title}, lowest first{some}"),
                Table(["", *header], rows, "lrrrl"),
            ]
    if model.passed_on:
        would = accuracy_of(model.passed_on)
        sections.append(
            Paragraph(
                f"On the {plural(model.rows_passed, _unit(model))} passed on, the model's accuracy would have"
                f" been {figure(would.value)}{span(would) and f' ({span(would)})'}."
            )
        )
    return sections


def design_of_all_rows(model: Estimates) -> Document | None:
    """How rows were labelled has nothing to do with which are answered. A proxy's figures would have."""
    design = design_document(whole_of(model))
    return design | {"proxy": None} if design and isinstance(model, Answered) else design


def abstention_document(model: Estimates) -> Document | None:
    if not isinstance(model, Answered):
        return None
    counts = {"below": finite(model.below), "answered": model.rows, "passed_on": model.rows_passed}
    return counts | {
        "accuracy_if_answered": model.passed_on and accuracy_of(model.passed_on).to_dict(),
        "classes": [each.keys | each.document() for each in _by_class(model)],
        "slices": [{"by": each.keys} | each.document() for each in _by_slice(model)],
    }
