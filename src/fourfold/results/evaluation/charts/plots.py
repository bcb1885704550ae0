"""The `.plot` of a result."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from fourfold.base.kinds import as_list
from fourfold.base.spelling import as_label
from fourfold.options import Normalize
from fourfold.render.charts.shapes import Chart
from fourfold.results.evaluation.charts.catalogue import Catalogue

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _drawn(chart: Chart, ax: "Axes | None") -> "Axes":
    from fourfold.render.charts.drawing import draw

    return draw(chart, ax)


def _class(label: Any) -> str | None:
    return None if label is None else as_label(label)


class Plots:
    """Charts. Each draws on `ax`, or on a new pyplot figure, and returns the Axes.

    With a score for each class, `label` picks one. `name` goes into the legend, for drawing several
    results on the same axes.
    """

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue

    def heatmap(self, ax: "Axes | None" = None, *, normalize: Normalize | None = None) -> "Axes":
        """The confusion matrix, as counts or as shares of `actual`, `predicted` or `all`."""
        return _drawn(self._catalogue.heatmap(normalize), ax)

    def bars(self, ax: "Axes | None" = None) -> "Axes":
        """TN, FP, FN and TP: of the positive class, or else of each class."""
        return _drawn(self._catalogue.bars(), ax)

    def roc(self, ax: "Axes | None" = None, *, label: Any = None, name: str | None = None) -> "Axes":
        """Recall against the false positive rate, with a dot at the threshold."""
        return _drawn(self._catalogue.named(name).roc(_class(label)), ax)

    def pr(self, ax: "Axes | None" = None, *, label: Any = None, name: str | None = None) -> "Axes":
        """Precision against recall, with a dot at the threshold."""
        return _drawn(self._catalogue.named(name).pr(_class(label)), ax)

    def gain(self, ax: "Axes | None" = None, *, label: Any = None, name: str | None = None) -> "Axes":
        """The share of the positives that is found in the top share of the rows."""
        return _drawn(self._catalogue.named(name).gain(_class(label)), ax)

    def decision(self, ax: "Axes | None" = None, *, label: Any = None, name: str | None = None) -> "Axes":
        """Net benefit at each threshold, beside treating all rows and none."""
        return _drawn(self._catalogue.named(name).decision(_class(label)), ax)

    def risk_coverage(self, ax: "Axes | None" = None, *, name: str | None = None) -> "Axes":
        """The error rate of the surest rows, against the share of all rows that they are."""
        return _drawn(self._catalogue.named(name).risk_coverage(), ax)

    def calibration(
        self, ax: "Axes | None" = None, *, bins: int = 10, label: Any = None, name: str | None = None
    ) -> "Axes":
        """Observed rates, with intervals, against probabilities, on bins of equal count."""
        return _drawn(self._catalogue.named(name).calibration(_class(label), bins), ax)

    def scores(
        self, ax: "Axes | None" = None, *, bins: int = 40, label: Any = None, name: str | None = None
    ) -> "Axes":
        """The distribution of the scores in each actual class."""
        return _drawn(self._catalogue.named(name).scores(_class(label), bins), ax)

    def threshold(
        self,
        ax: "Axes | None" = None,
        *,
        metric: str | Sequence[str] | None = None,
        cost_fp: Any = None,
        cost_fn: Any = None,
        name: str | None = None,
    ) -> "Axes":
        """Precision, recall and F1, or other metrics, at each threshold. Costs go on a second y axis."""
        return _drawn(self._catalogue.named(name).threshold(as_list(metric), cost_fp, cost_fn), ax)

    def slices(self, ax: "Axes | None" = None, *, metric: str | None = None) -> "Axes":
        """A metric and its interval in each slice of `by`, worst first. Dates are drawn as by `trend`."""
        return _drawn(self._catalogue.slices(metric), ax)

    def trend(self, ax: "Axes | None" = None, *, metric: str | None = None) -> "Axes":
        """A metric over the periods of `by`, as a line with its band."""
        return _drawn(self._catalogue.trend(metric), ax)

    def changes(self, ax: "Axes | None" = None) -> "Axes":
        """Of a comparison: the main metric's change in each slice of `by`, with its interval."""
        return _drawn(self._catalogue.changes(), ax)

    def differences(self, ax: "Axes | None" = None) -> "Axes":
        """Of a comparison: each main metric's change from the first model, with its interval."""
        return _drawn(self._catalogue.differences(), ax)

    def ranking(self, ax: "Axes | None" = None) -> "Axes":
        """Of a comparison: each model's value with its interval, best first, and which tie with the best."""
        return _drawn(self._catalogue.ranking(), ax)

    def segments(self, ax: "Axes | None" = None) -> "Axes":
        """Of a diagnosis: each weak segment's value with its interval, beside that of all the rows."""
        return _drawn(self._catalogue.segments(), ax)
