"""How results show themselves. Only this module reaches up into `render`, and only when it is called."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Generic, TypeAlias, TypeVar

from fourfold.analysis.choice import Choice
from fourfold.analysis.confusion import Confusion
from fourfold.analysis.contest import Contest
from fourfold.analysis.documents import Document
from fourfold.analysis.records import tidy_frame
from fourfold.analysis.report import Report
from fourfold.analysis.rules import Requirement
from fourfold.base.files import PathLike, write_text
from fourfold.base.notes import Note
from fourfold.ingest.classes import Classes
from fourfold.measures.names import Measure
from fourfold.tally.decisions import Decisions, LabelSets

if TYPE_CHECKING:
    import polars as pl

    from fourfold.render.charts.plots import Plots

Subject: TypeAlias = Report | Choice | Contest
Held = TypeVar("Held", Report, Choice, Contest)


class Result(ABC, Generic[Held]):
    """What evaluations, threshold choices and comparisons have in common."""

    def __init__(self, subject: Held) -> None:
        self._subject: Held = subject

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """The JSON document that the command prints."""

    @abstractmethod
    def _records(self) -> tuple[list[Document], tuple[str, ...]]:
        """The rows and the columns of the tidy table."""

    @property
    @abstractmethod
    def notes(self) -> list[Note]:
        """How the input was read, and which figures mislead."""

    @property
    def requirements(self) -> list[Requirement]:
        """Each rule of `require`, and whether it is met."""
        return list(self._subject.requirements)

    @property
    def passed(self) -> bool:
        """Whether every requirement is met."""
        return all(requirement.met for requirement in self.requirements)

    def to_frame(self) -> "pl.DataFrame":
        """Every figure, a row each."""
        return tidy_frame(*self._records())

    def to_markdown(self) -> str:
        """The printed report as Markdown."""
        from fourfold.render.markdown import as_markdown
        from fourfold.render.outline import outline

        return as_markdown(outline(self._subject))

    def to_html(self, path: PathLike | None = None, *, rows: int = 0) -> str:
        """The report as one page that works offline, which is also written to `path` if that is given.

        It holds none of the data's rows unless `rows` asks for that many of the most confident mistakes.
        """
        from fourfold.render.page.markup import as_page

        page = as_page(self._subject, rows=rows)
        if path is not None:
            write_text(path, page)
        return Page(page)

    @property
    def plot(self) -> "Plots":
        """Charts, such as `plot.heatmap()` and `plot.roc(ax=ax)`."""
        from fourfold.render.charts.catalogue import Catalogue
        from fourfold.render.charts.plots import Plots

        return Plots(Catalogue(self._subject))

    def _repr_html_(self) -> str:
        from fourfold.render.outline import outline
        from fourfold.render.page.markup import as_fragment

        return as_fragment(outline(self._subject))

    def __repr__(self) -> str:
        from fourfold.render.outline import outline
        from fourfold.render.text import as_text

        return as_text(outline(self._subject))


def subject_of(result: Result[Held]) -> Held:
    return result._subject


def records_of(result: Result[Any]) -> tuple[list[Document], tuple[str, ...]]:
    return result._records()


class Page(str):
    """HTML text that does not flood a notebook or a prompt."""

    __slots__ = ()

    def __repr__(self) -> str:
        return f"<HTML page of {len(self):,} characters>"


class Explanation(str):
    """Text that a notebook or a prompt shows as it is, without quotes and escapes."""

    __slots__ = ()

    def __repr__(self) -> str:
        return str(self)


def explanation(report: Report, measures: Iterable[Measure]) -> str:
    from fourfold.render.explanations import explained
    from fourfold.render.text import as_text

    return Explanation(as_text(explained(report, measures)))


def confusion_text(confusion: Confusion, classes: Classes, decisions: Decisions | LabelSets) -> str:
    from fourfold.render.matrix_blocks import matrix_blocks
    from fourfold.render.text import as_text

    return as_text(matrix_blocks(confusion, classes, decisions, None))


def confusion_html(confusion: Confusion, classes: Classes, decisions: Decisions | LabelSets) -> str:
    from fourfold.render.matrix_blocks import matrix_blocks
    from fourfold.render.page.markup import as_fragment

    return as_fragment(matrix_blocks(confusion, classes, decisions, None))
