"""Every chart that a result has, by name."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from fourfold.base.errors import InputError
from fourfold.interpret.dataset import Dataset
from fourfold.measures.names import Measure
from fourfold.options import Normalize, Options
from fourfold.render.charts.shapes import BarChart, DotChart, Grid, LineChart
from fourfold.results.abstention.curve import risk_coverage_chart
from fourfold.results.evaluation.charts import counts, curves, thresholds
from fourfold.results.evaluation.charts.series import Models, first_of
from fourfold.results.evaluation.charts.time import over_time, slice_chart
from fourfold.results.evaluation.costs import Costs, costs_for
from fourfold.results.evaluation.curves import moves_with_threshold

KINDS = (
    *("heatmap", "bars", "roc", "pr", "threshold", "scores"),
    *("calibration", "gain", "decision", "risk_coverage"),
    *("slices", "trend", "differences", "changes", "ranking", "segments"),
)


@dataclass(frozen=True)
class Catalogue:
    dataset: Dataset
    models: Models
    threshold_word: str = "Threshold"
    costs: Costs | None = None
    goal: Measure | None = None
    """What the threshold was chosen by."""
    differences_chart: Callable[[], DotChart] | None = None
    changes_chart: Callable[[], DotChart] | None = None
    ranking_chart: Callable[[], DotChart] | None = None
    segments_chart: Callable[[], DotChart] | None = None

    def named(self, name: str | None) -> "Catalogue":
        """With what a legend calls a model on its own."""
        return replace(self, models={name: first_of(self.models)}) if name and len(self.models) == 1 else self

    def _with_threshold(self, chart: LineChart) -> LineChart:
        return chart._replace(rule=thresholds.named_threshold(self.models, self.threshold_word))

    def heatmap(self, normalize: Normalize | None = None) -> Grid:
        if len(self.models) > 1:
            raise InputError(
                "A heatmap shows one model. Give only that one, or in Python use .reports[0].plot.heatmap()."
            )
        model = first_of(self.models)
        return counts.grid(model, Options.normalize.parse(normalize) or model.options.normalize)

    def bars(self) -> BarChart:
        return counts.bars(self.models)

    def roc(self, label: str | None = None) -> LineChart:
        return self._with_threshold(curves.roc(self.models, label))

    def pr(self, label: str | None = None) -> LineChart:
        return self._with_threshold(curves.pr(self.models, label))

    def gain(self, label: str | None = None) -> LineChart:
        return self._with_threshold(curves.gain(self.models, label))

    def decision(self, label: str | None = None) -> LineChart:
        return curves.decision(self.models, label)

    def risk_coverage(self) -> LineChart:
        return risk_coverage_chart(self.models)

    def calibration(self, label: str | None = None, bins: int = 10) -> LineChart:
        return curves.calibration(self.models, label, bins)

    def scores(self, label: str | None = None, bins: int = 40) -> LineChart:
        return thresholds.scores(self.models, label, bins, self.threshold_word)

    def threshold(self, metrics: Sequence[str] = (), cost_fp: Any = None, cost_fn: Any = None) -> LineChart:
        first = first_of(self.models)
        first.predictions.cuttable_scores()
        if self.costs and cost_fp is None and cost_fn is None:
            costs = dict.fromkeys(self.models, self.costs)
        else:
            costs = {
                n: found
                for n, r in self.models.items()
                if (found := costs_for(self.dataset, r, cost_fp, cost_fn))
            }
        if not metrics and len(self.models) == 1:
            # What the threshold was chosen by, or held to, belongs in the picture.
            goal = [self.goal] if self.goal else []
            ruled = [first.measure(rule.subject) for rule in first.rules]
            more = filter(moves_with_threshold, (*goal, *ruled, *first.asked))
            metrics = [*thresholds.USUAL_METRICS, *map(first.name_of, more)]
        return thresholds.threshold(self.models, metrics, costs, self.threshold_word)

    def slices(self, metric: str | None = None) -> DotChart | LineChart:
        return slice_chart(self.models, metric)

    def trend(self, metric: str | None = None) -> LineChart:
        return over_time(self.models, metric)

    def changes(self) -> DotChart:
        if self.changes_chart is None:
            raise InputError("Changes need two models or more. Use compare.")
        return self.changes_chart()

    def differences(self) -> DotChart:
        if self.differences_chart is None:
            raise InputError("Differences need two models or more. Use compare.")
        return self.differences_chart()

    def ranking(self) -> DotChart:
        if self.ranking_chart is None:
            raise InputError("A ranking needs two models or more. Use compare.")
        return self.ranking_chart()

    def segments(self) -> DotChart:
        if self.segments_chart is None:
            raise InputError("Segments come from a search. Use diagnose.")
        return self.segments_chart()
