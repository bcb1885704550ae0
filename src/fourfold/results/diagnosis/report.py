"""A diagnosis in words, as a chart and as JSON."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from fourfold.base.text import plural, quote, quotes
from fourfold.interpret.dataset import Dataset
from fourfold.render.charts.shapes import Dot, DotChart, Dots
from fourfold.render.frames import Document
from fourfold.render.numbers import figure, interval_title, p_value, short, span
from fourfold.render.sections import Paragraph, Section, Table, Working
from fourfold.results.diagnosis.findings import Findings
from fourfold.results.diagnosis.segments import Segment
from fourfold.results.estimate import Estimate, finite
from fourfold.results.estimates import Estimates
from fourfold.results.evaluation.charts.series import joined
from fourfold.results.evaluation.data_methods import MOST_NAMES
from fourfold.results.evaluation.methods import interval_sentences, significance
from fourfold.results.evaluation.sections import cut, introduction
from fourfold.results.evaluation.variance_methods import variance_sentences

LONGEST_RULE = 60


@dataclass(frozen=True, eq=False)
class Account:
    dataset: Dataset
    models: dict[str, Estimates]
    found: Findings

    @property
    def _first(self) -> Estimates:
        return next(iter(self.models.values()))

    @property
    def metric(self) -> str:
        return self._first.name_of(self.found.measure)

    @property
    def _sign(self) -> str:
        return "+" * (len(self.models) > 1)

    def lead(self) -> list[Section]:
        found, names = self.found, list(self.models)
        cuts = {name: cut(m) for name, m in self.models.items() if m.predictions.cuts is not None}
        is_one_cut = len({m.predictions.cuts for m in self.models.values()}) == 1
        opening = introduction(
            self.dataset, self._first, with_outputs=not names[1:], with_threshold=is_one_cut
        )
        opening += "" if is_one_cut else "".join(f" {quote(n)} is cut at {own}." for n, own in cuts.items())
        count = plural(len(found.segments), "segment") if found.segments else "no segment"
        if found.not_tested:
            verdict = f"No segment could be tested: {found.not_tested}."
        elif names[1:]:
            verdict = (
                f"Found {count} where {quote(names[1])} lost more against {quote(names[0])} than elsewhere."
            )
        else:
            verdict = f"Found {count} where {self.metric} is worse beyond noise."
        each = [model.estimate(found.measure).value for model in self.models.values()]
        overall = f"On all rows: {self._described(each, found.overall)}."
        return [Paragraph(opening), Paragraph(f"{verdict} {overall}", strong=True)]

    def _described(self, each_model: Sequence[float], own: Segment | Estimate) -> str:
        value = figure(own.value, self._sign)
        if not math.isnan(own.low):
            value += f" ({span(own, self._sign)})"
        if each_model[1:]:
            return (
                f"{self.metric} from {figure(each_model[0])} to {figure(each_model[1])}, a change of {value}"
            )
        return f"{self.metric} {value}"

    def sentences(self) -> list[Section]:
        sections: list[Section] = []
        for each in self.found.segments:
            parts = [
                f"{self._described(each.each_model, each)} against {figure(each.rest, self._sign)} elsewhere",
                f"{_percent(each.share_of_rows)} of rows",
                *[f"{_percent(each.share_of_errors)} of {self.found.errors_are}"]
                * (each.share_of_errors >= 0),
            ]
            sections.append(Paragraph(f"{each.rule}: {', '.join(parts)}"))
            if each.positives:
                own, others = map(_percent, each.positives)
                mix = (
                    f"Positives are {own} of its rows and {others} elsewhere, which may be the only cause:"
                    " neither recall nor the false positive rate is worse beyond noise."
                )
                sections.append(Working([mix]))
        return sections

    def extent(self) -> list[Section]:
        found = self.found
        if found.not_tested:
            return []
        others = f"the other {found.confirming_rows:,}"
        outcome = f"Intervals and tests come from {others}." if found.segments else ""
        if found.tried and not found.segments:
            outcome = (
                f"What looked weak there did not hold on {others}. A small or mild weakness may be missed."
            )
        searched = f"Searched {quotes(found.columns, 6)} on {plural(found.searched_rows, 'row')}."
        return [Paragraph(f"{searched} {outcome}".strip())]

    def table(self) -> Table:
        found, sign = self.found, self._sign
        rows = [
            [
                str(each.rule),
                f"{each.rows:,}",
                figure(each.value, sign),
                span(each, sign),
                figure(each.rest, sign),
                p_value(each.p),
            ]
            for each in found.segments
        ]
        value = "change" if sign else self.metric
        return Table(
            ["segment", "rows", value, interval_title(self._first.options), "elsewhere", "p"], rows, "lrrrrr"
        )

    def chart(self) -> DotChart:
        found, names, title = self.found, list(self.models), self._first.title_of(self.found.measure)
        dots = [Dot(each.value, each.low, each.high, True) for each in found.segments]
        whole = Dot(found.overall.value, found.overall.low, found.overall.high)
        what = f"Change in {self.metric}" if names[1:] else title
        where = f"Where {short(names[1])} got worse" if names[1:] else f"Where {self.metric} is worse"
        return DotChart(
            where
            if dots
            else f"No segment {'could be tested' if found.not_tested else 'is worse beyond noise'}",
            joined(what, interval_title(self._first.options)),
            [*(short(str(each.rule), LONGEST_RULE) for each in found.segments), "all rows"],
            [Dots("", [*dots, whole], 0.0 if names[1:] else whole.value)],
        )

    def methods(self) -> list[str]:
        found, options = self.found, self._first.options
        if found.not_tested:
            return [f"No segment could be tested: {found.not_tested}."]
        unit = "rows" if self._first.predictions.mass.cluster is None else "clusters"
        paired = f" by the paired difference of {quotes(reversed(self.models))}" * (len(self.models) > 1)
        used = [("the segments", each.confirmed.method) for each in found.segments]
        used.append(("all rows", found.overall.method))
        tested = (
            f"Each was tested against the rest{paired} on the other {found.confirming_rows:,} rows, at"
            f" {significance(self._first)}, with Holm's adjustment for their number."
        )
        bounds = " Its interval is that of its rows that were not searched, widened if need be to hold it."
        has_bounds = any(not math.isnan(each.low) for each in found.segments)
        return [
            f"The {unit} were split at random with seed {options.seed}. Rules of up to"
            f" {plural(found.depth, 'condition')} on {quotes(found.columns, MOST_NAMES)} were searched on"
            f" {plural(found.searched_rows, 'row')} for a worse {self.metric}, which proposed"
            f" {plural(found.tried, 'rule')}.",
            *[tested] * bool(found.tried),
            *["A segment's value is that of all its rows." + bounds * has_bounds] * bool(found.segments),
            *(interval_sentences(self._first, used) * (options.interval != "none")),
            *variance_sentences(self._first.sample.mass, (method for _, method in used)),
        ]

    def segment_documents(self) -> list[Document]:
        return [
            {
                "rule": str(each.rule),
                "conditions": [condition.to_dict() for condition in each.rule.conditions],
                "rows": each.rows,
                **{name: finite(getattr(each, name)) for name in _FIGURES},
                "before": finite(each.each_model[0]) if each.each_model[1:] else None,
                "after": finite(each.each_model[1]) if each.each_model[1:] else None,
                "confirmed": {"rows": each.confirming_rows, **each.confirmed.to_dict()},
                "positives": each.positives and dict(zip(("inside", "outside"), each.positives, strict=True)),
            }
            for each in self.found.segments
        ]

    def document(self) -> Document:
        found, first = self.found, self._first
        return {
            "models": list(self.models),
            "metric": self.metric,
            "level": first.options.level,
            "depth": found.depth,
            "rows": {
                "read": self.dataset.rows_read_of(first.predictions),
                "used": first.rows,
                "searched": found.searched_rows,
                "confirming": found.confirming_rows,
            },
            "features": found.columns,
            "skipped": [{"column": name, "reason": why} for name, why in found.skipped.items()],
            "overall": found.overall.to_dict(),
            "tried": found.tried,
            "not_tested": found.not_tested,
            "segments": self.segment_documents(),
        }

    def records(self) -> Iterator[Document]:
        whole = {"rule": "all rows", "rows": self._first.rows, "reason": self.found.not_tested}
        for each in (*self.segment_documents(), self.found.overall.to_dict() | whole):
            yield {"metric": self.metric} | each


_FIGURES = ("value", "low", "high", "rest", "p", "share_of_rows", "share_of_errors")


def _percent(share: float) -> str:
    """With a decimal where a whole number would pass for none or all."""
    return f"{share:.0%}" if 0.01 <= share <= 0.99 or share in (0, 1) else f"{share:.2%}"
