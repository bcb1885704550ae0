"""What every kind of input offers, and the plan of what to take from it."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol, TypeAlias

from fourfold.base.arrays import Ints
from fourfold.base.bands import NumberBands
from fourfold.base.notes import Note
from fourfold.base.spelling import Value
from fourfold.sources.views import View
from fourfold.tally.cells import Cells
from fourfold.tally.layout import COSTS, WEIGHT, Layout, role_of

if TYPE_CHECKING:
    import polars as pl

SAMPLE_ROWS = 1000
PAGE_VALUES = 1 << 20
# A column's values to look for: these labels, or a kind of bad number. Or else a row, by its index.
Wanted: TypeAlias = Collection[Value] | Literal["missing", "unfit"] | int


@dataclass(frozen=True)
class Plan:
    """Which of a source's columns fill each key, the weight and the costs."""

    columns: Mapping[str, tuple[str, ...]]
    layout: Layout
    periods: Mapping[str, str] = field(default_factory=dict)
    """For keys that hold dates, the period to slice by."""
    limited: tuple[str, ...] = ()
    """The keys whose every distinct label is a class or a slice, so that ids can be refused early."""
    bands: Mapping[str, NumberBands] = field(default_factory=dict)
    """For keys that hold numbers, the bands to slice by."""
    quantiles: Mapping[str, int] = field(default_factory=dict)
    """For keys whose bands are found from the rows, how many those are to be."""

    @property
    def amounts(self) -> dict[str, str]:
        """The columns that are summed, not grouped by."""
        return {role: self.columns[role][0] for role in (WEIGHT, *COSTS) if role in self.columns}

    @property
    def keys(self) -> dict[str, tuple[str, ...]]:
        return {key: columns for key, columns in self.columns.items() if key not in (WEIGHT, *COSTS)}


def holds_numbers(key: str) -> bool:
    return role_of(key) in ("score", "feature", WEIGHT, *COSTS)


class Fault(NamedTuple):
    """Rows whose weight or cost is missing, or is unfit: negative or infinite."""

    role: str
    kind: Literal["missing", "unfit"]
    rows: int


class Fetched(NamedTuple):
    cells: Cells
    """The rows without a fault."""
    faults: list[Fault]
    dropped: int = 0
    kept: Ints | None = None
    """The row that each cell is, where rows were fetched one by one and some were left out."""


class Pages(NamedTuple):
    rows: int
    read: Callable[[], Iterator[Cells]]
    """Each call starts again at the first row."""


class Source(Protocol):
    name: str | None

    @property
    def columns(self) -> list[str]: ...

    def sample(self, column: str) -> list[Value]:
        """The first few values of a column, spelt as labels."""

    def facts(self, column: str) -> dict[str, Any]:
        """What the column's type says of its labels."""

    def count(self, plan: Plan) -> Fetched:
        """The rows, grouped."""

    def read(self, plan: Plan) -> Fetched:
        """The rows, one cell each, in order."""

    def pages(self, plan: Plan) -> Pages:
        """The same, so few at a time that a file larger than memory can be gone through."""

    def viewed(self, plan: Plan, views: Sequence[View]) -> Iterable[Any]:
        """Each view's values in all the rows, in the order of `read`."""

    def rows_at(self, index: Ints, plan: Plan) -> "pl.DataFrame":
        """Every column of some rows, in the order of `index`. Scores and weights come as numbers."""

    def first_place(self, column: str, wanted: Wanted) -> str | None:
        """Where the column first holds such a value, for a message; None if rows have no order."""

    def notes(self, rows: int) -> list[Note]:
        """What there is to say of how the source was read, once its rows are counted."""
