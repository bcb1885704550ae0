"""What every result has in common. A result gives its JSON and its sections, and gets every format."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from fourfold.base.errors import InputError
from fourfold.base.files import PathLike, write_text
from fourfold.base.mentions import mention
from fourfold.base.notes import Note
from fourfold.base.text import quote
from fourfold.interpret.dataset import Dataset
from fourfold.render.frames import Document, tidy_frame
from fourfold.render.sections import Paragraph, Section, Warnings
from fourfold.render.text import as_text
from fourfold.results.estimate import finite
from fourfold.results.rules import Requirement

if TYPE_CHECKING:
    import polars as pl

    from fourfold.render.page.parts import PagePart
    from fourfold.results.evaluation.charts.catalogue import Catalogue
    from fourfold.results.evaluation.charts.plots import Plots
    from fourfold.results.evaluation.mistakes import MistakeList

JSON_FORMAT = 1
MOST_RAW_ROWS = 1_000


class Result(ABC):
    """The members with one underscore are shared within this package, and are no part of the API."""

    _TITLE: str
    _COLUMNS: tuple[str, ...]
    """Those of the tidy table."""
    _dataset: Dataset

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """The JSON document that the command prints."""

    @property
    @abstractmethod
    def notes(self) -> list[Note]:
        """How the input was read, and which figures mislead."""

    @property
    @abstractmethod
    def requirements(self) -> list[Requirement]:
        """Each rule of `require`, and whether it is met."""

    @abstractmethod
    def _records(self) -> Iterator[Document]:
        """The rows of the tidy table."""

    @abstractmethod
    def _sections(self) -> list[Section]:
        """The printed report."""

    @abstractmethod
    def _catalogue(self) -> "Catalogue":
        """The charts."""

    @abstractmethod
    def _methods(self) -> list[str]:
        """Sentences on how the figures were found, to paste into a paper."""

    def _page(self) -> list["PagePart"]:
        """The page, which has room for more than print has. Its first part is the lead."""
        return [*self._sections()]

    def _listed(self) -> dict[str, "MistakeList"]:
        """The rows that a page may list, by title."""
        return {}

    @property
    def passed(self) -> bool:
        """Whether every requirement is met."""
        return all(requirement.met for requirement in self.requirements)

    @property
    def plot(self) -> "Plots":
        """Charts, such as `plot.heatmap()` and `plot.roc(ax=ax)`."""
        from fourfold.results.evaluation.charts.plots import Plots

        return Plots(self._catalogue())

    def to_frame(self) -> "pl.DataFrame":
        """Every figure, a row each."""
        return tidy_frame(list(self._records()), self._COLUMNS)

    def to_markdown(self) -> str:
        """The printed report as Markdown."""
        from fourfold.render.markdown import as_markdown

        return as_markdown(self._sections())

    def to_html(self, path: PathLike | None = None, *, rows: int = 0) -> str:
        """The report as one page that works offline, which is also written to `path` if that is given.

        It holds none of the data's rows unless `rows` asks for that many of the most confident mistakes.
        """
        page = self._html(rows)
        if path is not None:
            write_text(path, page)
        return Page(page)

    def _html(self, rows: int, details: Sequence[Section] = ()) -> str:
        from fourfold.render.page.markup import as_page
        from fourfold.render.page.parts import Group
        from fourfold.results.evaluation.page.listing import listed

        check_raw_rows(rows)
        lead, *own = self._page()
        parts = [
            lead,
            *self._verdict_groups(),
            *own,
            Group("Details", details, "prose"),
            *(
                Group(title, [listed(found, rows)])
                for title, found in (self._listed() if rows else {}).items()
            ),
            Group("Methods", [Paragraph(" ".join(self._methods()))], "prose methods"),
        ]
        return as_page(self._TITLE, self._dataset.name, parts)

    def _verdict_groups(self) -> list["PagePart"]:
        """Which rules failed and which are met, under the page's lead."""
        from fourfold.render.page.parts import Group

        failed, met = failure_sections(self.requirements), success_sections(self.requirements)
        return [Group("", failed, "failed"), Group("", met, "met")]

    def _verdicts_document(self) -> Document:
        return {
            "requirements": [vars(each) | {"value": finite(each.value)} for each in self.requirements],
            "notes": [{"code": note.code, "message": note.message} for note in self.notes],
        }

    def _repr_html_(self) -> str:
        from fourfold.render.page.markup import as_fragment

        return as_fragment(self._sections())

    def __repr__(self) -> str:
        return as_text(self._sections())


class Page(str):
    """HTML text that does not flood a notebook or a prompt."""

    __slots__ = ()

    def __repr__(self) -> str:
        return f"<HTML page of {len(self):,} characters>"


def check_raw_rows(rows: Any) -> None:
    if not hasattr(rows, "__index__") or not 0 <= rows <= MOST_RAW_ROWS:
        raise InputError(
            f"A page holds from 0 to {MOST_RAW_ROWS:,} raw rows, not {quote(rows)}."
            f" {mention('errors()', '--errors')} gives them all."
        )


def failure_sections(requirements: Sequence[Requirement]) -> list[Section]:
    return [
        Paragraph(f"FAILED {each.rule}: {each.reason}.", strong=True) for each in requirements if not each.met
    ]


def success_sections(requirements: Sequence[Requirement]) -> list[Section]:
    return [Paragraph(f"Met {each.rule}: {each.reason}.") for each in requirements if each.met]


def note_sections(notes: Sequence[Note]) -> list[Section]:
    return [Warnings([note.message for note in notes])] if notes else []
