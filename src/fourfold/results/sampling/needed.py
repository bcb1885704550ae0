"""How many rows to label."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

from fourfold.base.errors import InputError
from fourfold.base.files import PathLike
from fourfold.base.mentions import spoken
from fourfold.base.notes import Note
from fourfold.base.option import Stage, keywords
from fourfold.base.text import plural
from fourfold.inference.settings import Settings
from fourfold.measures.names import parse_measure
from fourfold.options import Options
from fourfold.render.frames import Document
from fourfold.render.numbers import figure
from fourfold.render.sections import Paragraph, Section, Table
from fourfold.results.evaluation.evaluation import Explanation
from fourfold.results.result import JSON_FORMAT, Result, note_sections
from fourfold.results.rules import Requirement
from fourfold.results.sampling.imagined import PILOT, imagined
from fourfold.results.sampling.pilot import Pilot
from fourfold.results.sampling.sizing import expected_bounds, fewest_rows
from fourfold.results.sampling.wishes import (
    DIFFERENCE,
    MARGIN,
    METRIC,
    READING_A_PILOT,
    USUAL_POWER,
    WISHES,
    Wishes,
)

if TYPE_CHECKING:
    from fourfold.results.evaluation.charts.catalogue import Catalogue

ROW_TITLES = {
    "expected": "Expected value",
    "difference": "Difference to show",
    "correlation": "Correlation of the models",
    "prevalence": "Share of positives",
    "predicted_rate": "Share predicted positive",
}


@dataclass(frozen=True, repr=False)
class Reckoning(Result):
    """The number of rows, with all that it rests on."""

    _TITLE, _COLUMNS = "Rows needed", ("name", "value")

    metric: str
    title: str
    rows: int
    unit: str
    level: float
    wishes: Wishes
    positives: float | None
    bounds: tuple[float, float]
    assumptions: list[str]
    remarks: list[Note]

    @property
    def notes(self) -> list[Note]:
        return list(self.remarks)

    @property
    def requirements(self) -> list[Requirement]:
        return []

    def _figures(self) -> Document:
        ends = {"low": self.bounds[0], "high": self.bounds[1]}
        return (
            {"rows": self.rows, "positives": self.positives, "level": self.level}
            | self.wishes.to_dict()
            | ends
        )

    def to_dict(self) -> dict[str, Any]:
        head = {"format": JSON_FORMAT, "metric": self.metric, "unit": self.unit}
        return head | self._figures() | {"assumptions": self.assumptions} | self._verdicts_document()

    def _records(self) -> Iterator[Document]:
        return (
            {"name": name, "value": value} for name, value in self._figures().items() if value is not None
        )

    def _sections(self) -> list[Section]:
        wishes, level, sign = self.wishes, f"{100 * self.level:g}%", "" if self.wishes.margin else "+"
        goal = (
            f"give {self.title} a {level} interval of ± {wishes.margin:g}"
            if wishes.margin
            else f"show a difference of {figure(wishes.difference or 0, '+')} in {self.title}, at the {level}"
            f" level, in {100 * (wishes.power or 0):g}% of studies"
        )
        values = wishes.to_dict()
        rows = [
            [title, figure(value)]
            for name, title in ROW_TITLES.items()
            if (value := values[name]) is not None
        ]
        rows += [["Positives among them", f"about {self.positives:,.0f}"]] if self.positives else []
        rows.append(["Typical interval", " to ".join(figure(bound, sign) for bound in self.bounds)])
        return [
            Paragraph(f"{plural(self.rows, self.unit)} {goal}.", strong=True),
            Table(["", "planned for"], rows, "ll"),
            Paragraph(" ".join(self.assumptions)),
            *note_sections(self.notes),
        ]

    def _methods(self) -> list[str]:
        return self.assumptions

    def _catalogue(self) -> "Catalogue":
        raise InputError("A plan has no charts.")

    def _html(self, rows: int, details: Sequence[Section] = ()) -> str:
        from fourfold.render.page.markup import as_page
        from fourfold.render.page.parts import Group

        return as_page(self._TITLE, None, [Group("", self._sections(), "narrow")])


class RowsNeeded(int):
    """A number of rows, which is an `int` in every way and can also say what it assumes."""

    __module__ = "fourfold"
    _reckoning: Reckoning

    @classmethod
    def _of(cls, reckoning: Reckoning) -> Self:
        rows = cls(reckoning.rows)
        rows._reckoning = reckoning
        return rows

    @property
    def notes(self) -> list[Note]:
        """How a pilot was read, and how far it can be trusted."""
        return self._reckoning.notes

    def explain(self) -> str:
        """What the command prints: the figures and the assumptions behind the number."""
        return Explanation(self._reckoning)

    def to_dict(self) -> dict[str, Any]:
        """The JSON document that the command prints."""
        return self._reckoning.to_dict()

    def to_markdown(self) -> str:
        return self._reckoning.to_markdown()

    def to_html(self, path: PathLike | None = None) -> str:
        return self._reckoning.to_html(path)

    def _repr_html_(self) -> str:
        return self._reckoning._repr_html_()


@keywords(*WISHES, Options.level, *READING_A_PILOT)
def rows_needed(metric: str, pilot: Any = None, **given: Any) -> RowsNeeded:
    """How many random rows to label for an interval of ± `margin`, or to show a `difference` of two models.

    `expected` and `prevalence` describe the rows, for shares, F1 and ROC AUC. Or a `pilot` does, for any
    metric: an evaluation, a comparison, or data as `evaluate` takes it. The answer is an `int`, and its
    `explain()` says what it assumes.
    """
    wishes, options = Wishes.taken_from(given), Options(**given)
    if (name := METRIC.parse(metric)) is None:
        raise InputError(f"Name the metric to plan for, as in {METRIC('recall')}.")
    plain, bracket, label = name.partition("[")
    measure, settings = parse_measure(plain), Settings(options.level)
    if wishes.margin is None and measure.metric.better is None:
        raise InputError(f"{measure.name} is neither better when higher nor when lower. Give {MARGIN}.")
    if wishes.margin is not None and 2 * wishes.margin >= measure.metric.high - measure.metric.low:
        raise InputError(
            f"{MARGIN(wishes.margin)} spans all that {measure.name} can be. Write 3 points as 0.03."
        )
    if pilot is not None or options.given(Stage.COLUMNS, Stage.MEANING, Stage.FILES):
        if pilot is None and options.actual is None and options.correct is None:
            raise InputError(f"Options that say how to read rows need those rows. Give {PILOT}.")
        outlook, notes = Pilot.of(pilot, options).outlook(name, wishes, settings)
    elif wishes.margin is None and wishes.difference is None:
        raise InputError(f"Give {MARGIN} for an interval, or {DIFFERENCE} for a test of two models.")
    else:
        outlook, notes = imagined(measure, wishes), []
    if wishes.margin is None:
        outlook = outlook._replace(wishes=replace(outlook.wishes, power=wishes.power or USUAL_POWER))
    rows = fewest_rows(outlook, settings)
    found, share = expected_bounds(outlook, rows, settings), outlook.wishes.prevalence
    # A pilot's own difference need not be the one that is planned for.
    shift = (outlook.wishes.difference or 0) - getattr(found, "value", 0)
    assumptions = [
        "The rows are drawn at random" + (", and both models answer each." if wishes.margin is None else "."),
        *map(spoken, outlook.assumptions),
        *["About half of all studies get a somewhat wider interval."] * (wishes.margin is not None),
    ]
    return RowsNeeded._of(
        Reckoning(
            measure.name + bracket + label,
            measure.title + bracket + label,
            rows,
            outlook.unit,
            settings.level,
            outlook.wishes,
            share and share * rows,
            (found.low + shift, found.high + shift),
            assumptions,
            notes,
        )
    )
