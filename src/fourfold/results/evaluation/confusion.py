"""The confusion table as users see it. Rows are actual, columns predicted."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from fourfold.base.arrays import Array, Floats
from fourfold.base.errors import InputError
from fourfold.base.spelling import native
from fourfold.interpret.classes import Classes
from fourfold.options import Normalize, Options
from fourfold.render.sections import Section
from fourfold.render.text import as_text
from fourfold.results.evaluation.matrix import confused_pairs, confusion_matrix, one_against_one
from fourfold.results.evaluation.matrix_sections import matrix_sections
from fourfold.tally.decisions import LabelSets, SingleLabels

if TYPE_CHECKING:
    import polars as pl


class Confusion:
    """Counts of actual against predicted classes. With weights, the counts are summed weights."""

    __module__ = "fourfold"

    def __init__(self, decisions: SingleLabels | LabelSets, classes: Classes) -> None:
        self._decisions, self._paired = decisions, one_against_one(decisions)
        self._classes = classes

    @property
    def labels(self) -> list[Any]:
        """The classes, in the order of the rows and of the columns."""
        return native(self._classes.labels)

    @cached_property
    def matrix(self) -> Array:
        """Rows actual, columns predicted. With label sets, one 2×2 table for each label."""
        matrix = confusion_matrix(self._paired)
        matrix.flags.writeable = False
        return matrix

    def _count(self, name: str) -> Any:
        by_class, positive = getattr(self._decisions.table.counts, name), self._classes.positive
        if name == "tn" and self._classes.task == "spans":
            by_class = np.full(len(by_class), np.nan)
        return by_class.copy() if positive is None else by_class[positive].item()

    @property
    def tp(self) -> Any:
        """True positives: a number, or an array by label where no class is the positive one."""
        return self._count("tp")

    @property
    def fp(self) -> Any:
        """False positives, like `tp`."""
        return self._count("fp")

    @property
    def fn(self) -> Any:
        """False negatives, like `tp`."""
        return self._count("fn")

    @property
    def tn(self) -> Any:
        """True negatives, like `tp`. Entities have none, so for them it is NaN."""
        return self._count("tn")

    @property
    def correct(self) -> float:
        """Rows whose prediction is right."""
        return self._decisions.table.correct.item()  # type: ignore[no-any-return]

    @property
    def incorrect(self) -> float:
        """Rows whose prediction is wrong."""
        return self._decisions.table.incorrect.item()  # type: ignore[no-any-return]

    def normalized(self, over: Normalize = "actual") -> Floats:
        """Shares of each actual row, of each predicted column, or of all. An empty row or column is NaN."""
        return confusion_matrix(self._paired, Options.normalize.parse(over) or "actual")

    def crosstab(self) -> "pl.DataFrame":
        """The matrix as a frame, with labelled axes and totals."""
        import polars as pl

        self._single_label()
        labels = self._classes.labels
        rows = np.vstack([self.matrix, self.matrix.sum(0)])
        columns = {f"predicted {label}": rows[:, place] for place, label in enumerate(labels)}
        return pl.DataFrame({"actual": [*labels, "total"], **columns, "total": rows.sum(1)})

    def pairs(self) -> "pl.DataFrame":
        """The cells that are not empty, largest first. This works for any number of classes."""
        import polars as pl

        actual, predicted, mass = confused_pairs(self._single_label())
        labels = pl.Series(self._classes.labels)
        return pl.DataFrame(
            {"actual": labels.gather(actual), "predicted": labels.gather(predicted), "count": mass}
        )

    def _single_label(self) -> SingleLabels:
        if isinstance(self._paired, LabelSets):
            raise InputError("Label sets have no single table of actual against predicted. Use .matrix.")
        return self._paired

    def _sections(self) -> list[Section]:
        return matrix_sections(self._classes, self._decisions, None)

    def __repr__(self) -> str:
        return as_text(self._sections())

    def _repr_html_(self) -> str:
        from fourfold.render.page.markup import as_fragment

        return as_fragment(self._sections())
