"""Every chart that a result has, by name."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from fourfold.analysis.choice import Choice
from fourfold.analysis.confusion import Normalize
from fourfold.analysis.contest import Contest
from fourfold.analysis.costs import costs_for
from fourfold.analysis.report import Report
from fourfold.analysis.threshold_search import moves_with_threshold
from fourfold.base.errors import InputError
from fourfold.render.charts import counts, curves, dots, thresholds
from fourfold.render.charts.series import Models, first_of
from fourfold.render.charts.shapes import BarChart, DotChart, Grid, LineChart

KINDS = (
    *("heatmap", "bars", "roc", "pr", "threshold", "scores"),
    *("calibration", "gain", "decision", "slices", "differences"),
)


@dataclass(frozen=True)
class Catalogue:
    subject: Report | Choice | Contest
    name: str | None = None
    """What a legend calls a model on its own."""

    @property
    def models(self) -> Models:
        subject = self.subject
        if isinstance(subject, Contest):
            return dict(zip(subject.names, subject.reports, strict=True))
        return {self.name or "": subject.chosen if isinstance(subject, Choice) else subject}

    @property
    def _threshold_word(self) -> str:
        if isinstance(self.subject, Choice):
            return "Chosen" if self.subject.met else "Rules not met; nearest"
        return "Threshold"

    def _with_threshold(self, chart: LineChart) -> LineChart:
        return chart._replace(rule=thresholds.named_threshold(self.models, self._threshold_word))

    def heatmap(self, normalize: Normalize | None = None) -> Grid:
        if len(self.models) > 1:
            raise InputError(
                "A heatmap shows one model. Give only that one, or in Python use .reports[0].plot.heatmap()."
            )
        report = first_of(self.models)
        return counts.grid(report, normalize or report.study.wishes.normalize)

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

    def calibration(self, label: str | None = None, bins: int = 10) -> LineChart:
        return curves.calibration(self.models, label, bins)

    def scores(self, label: str | None = None, bins: int = 40) -> LineChart:
        return thresholds.scores(self.models, label, bins, self._threshold_word)

    def threshold(self, metrics: Sequence[str] = (), cost_fp: Any = None, cost_fn: Any = None) -> LineChart:
        subject, first = self.subject, first_of(self.models)
        first.outcomes.cuttable_scores()
        if isinstance(subject, Choice) and subject.costs and cost_fp is None and cost_fn is None:
            costs = dict.fromkeys(self.models, subject.costs)
        else:
            costs = {n: found for n, r in self.models.items() if (found := costs_for(r, cost_fp, cost_fn))}
        if not metrics and len(self.models) == 1:
            # What the threshold was chosen by, or held to, belongs in the picture.
            goal = [subject.goal.measure] if isinstance(subject, Choice) and subject.goal.measure else []
            ruled = [first.measure(rule.subject) for rule in first.study.wishes.rules]
            more = filter(moves_with_threshold, (*goal, *ruled, *first.asked))
            metrics = [*thresholds.USUAL_METRICS, *map(first.name_of, more)]
        return thresholds.threshold(self.models, metrics, costs, self._threshold_word)

    def slices(self, metric: str | None = None) -> DotChart:
        return dots.slices(self.models, metric)

    def differences(self) -> DotChart:
        if not isinstance(self.subject, Contest):
            raise InputError("Differences need two models or more. Use compare.")
        return dots.differences(self.subject)
