"""What a report says of its sampling design, and of a proxy label: how good it is, and what it saved."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fourfold.base.text import plural
from fourfold.interpret.population import Population
from fourfold.interpret.predictions import Predictions
from fourfold.measures.names import Measure
from fourfold.render.frames import Document
from fourfold.render.numbers import figure, interval_title, span, span_or_reason
from fourfold.render.sections import Heading, Paragraph, Section, Table
from fourfold.results.estimate import Estimate, finite
from fourfold.results.estimates import Estimates
from fourfold.results.evaluation import selection


@dataclass(frozen=True, eq=False)
class ProxyAccount:
    model: Estimates
    population: Population

    @cached_property
    def judge(self) -> Estimates | None:
        """The proxy as a model of its own, unless its labels are not the classes. No answer is wrong."""
        own, proxy = self.model.predictions, self.population.proxy
        if proxy is None or proxy.max() < 0:
            return None
        classes = (
            replace(own.classes, task="binary", positive=1) if own.classes.task == "flags" else own.classes
        )
        actual, given = np.asarray(own.actual), proxy[self.population.labelled]
        given = np.where(given < 0, (actual + 1) % len(own.classes.names), given)
        return replace(self.model, predictions=Predictions(0, classes, own.mass, actual, given))

    @cached_property
    def quality(self) -> dict[Measure, Estimate]:
        """Nothing is known of it where a part of the rows has no label."""
        if (judge := self.judge) is None or not self.model.predictions.is_covered:
            return {}
        names = ["accuracy", *(["recall", "specificity"] * (judge.sample.positive is not None)), "kappa"]
        return {measure: judge.estimate(measure) for measure in map(judge.measure, names)}

    @property
    def non_answers(self) -> int:
        assert self.population.proxy is not None
        return int(self.population.whole.mass.n[self.population.proxy < 0].sum())

    @cached_property
    def trusting(self) -> Estimates | None:
        """The model against the proxy, on every row for which that names a class."""
        proxy = self.population.proxy
        if proxy is None or self.judge is None:
            return None
        (cells,) = (proxy >= 0).nonzero()
        whole = self.population.whole[cells]
        scored = whole.scored and replace(whole.scored, exact_losses={})
        return replace(
            self.model, predictions=replace(whole, actual=proxy[cells], scored=scored, places=None)
        )

    @cached_property
    def alone(self) -> Estimates | None:
        if self.population.without_proxy is None:
            return None
        mass = replace(self.population.without_proxy, gap=self.model.sample.mass.gap)
        return replace(self.model, predictions=replace(self.model.predictions, mass=mass, population=None))

    @cached_property
    def main(self) -> Measure:
        return selection.of_each_slice(self.model)[0]

    @property
    def worth(self) -> float:
        """How many labels alone would give the main metric as narrow an interval."""
        if self.alone is None:
            return math.nan
        helped, alone = (each.estimate(self.main) for each in (self.model, self.alone))
        return self.model.rows * ((alone.high - alone.low) / (helped.high - helped.low)) ** 2

    @property
    def compared(self) -> list[Measure]:
        return [
            each for each in selection.headline(self.model) if (self.trusting or self.model).applies(each)
        ]


def _proxy_account(model: Estimates) -> ProxyAccount | None:
    population = model.predictions.population
    return ProxyAccount(model, population) if population and population.proxy is not None else None


def proxy_sections(model: Estimates) -> list[Section]:
    if (account := _proxy_account(model)) is None:
        return []
    judge, trusting, bounds = account.judge, account.trusting, interval_title(model.options)
    alone = account.alone
    sections: list[Section] = [Heading("The proxy")]
    if judge is None or trusting is None:
        sections.append(Paragraph("Its labels are not the classes, so they only group the rows."))
    else:
        quality = [
            [judge.title_of(measure), figure(each.value), span_or_reason(each)]
            for measure, each in account.quality.items()
        ]
        claims = [
            [
                model.title_of(measure),
                figure(model.estimate(measure).value),
                figure(trusting.estimate(measure).value),
                span(alone.estimate(measure)) if alone else "",
            ]
            for measure in account.compared
        ]
        if quality:
            sections.append(Table(["proxy against truth", "value", bounds], quality, "lrl"))
        last = "labels alone" if bounds and alone else ""
        sections.append(Table(["", "estimate", "trusting the proxy", last], claims, "lrrl"))
        if account.non_answers:
            sections.append(
                Paragraph(
                    f"On {plural(account.non_answers, 'row')} the proxy names none of the classes. Those"
                    " count as its mistakes, and are left out where it is trusted."
                )
            )
    if alone is None:
        sections.append(
            Paragraph(
                "Some proxy labels are commoner among the labelled rows than among the rest. The proxy may"
                " have decided which rows were labelled, so no figure is given for the labels alone."
            )
        )
    if not math.isnan(worth := account.worth):
        title, saved = model.title_of(account.main), round(worth) - model.rows
        gain = f"it saved about {plural(saved, 'label')}" if saved > 0 else "it saved none"
        sections.append(
            Paragraph(
                f"{title}: with the proxy, {model.rows:,} labels tell as much as {worth:,.0f} alone,"
                f" so {gain}."
            )
        )
    return sections


def design_document(model: Estimates) -> Document | None:
    """None for rows that are neither stratified nor partly labelled."""
    mass, population = model.predictions.mass, model.predictions.population
    if mass.strata is None and population is None:
        return None
    account = _proxy_account(model)
    return {
        "strata": mass.strata and int(np.count_nonzero(mass.strata.drawn)),
        "labelled": model.rows,
        "unlabelled": population.rows - model.rows if population else 0,
        "uncovered": population.blind_rows if population else 0,
        "proxy": _proxy_document(account) if account else None,
    }


def _proxy_document(account: ProxyAccount) -> Document:
    model, judge, trusting, worth = account.model, account.judge, account.trusting, finite(account.worth)
    return {
        "quality": judge and {judge.name_of(m): each.to_dict() for m, each in account.quality.items()},
        "if_trusted": trusting
        and {model.name_of(m): finite(trusting.estimate(m).value) for m in account.compared},
        "labels_alone": account.alone
        and {model.name_of(m): account.alone.estimate(m).to_dict() for m in account.compared},
        "metric": model.name_of(account.main),
        "labels_saved": None if worth is None else max(round(worth) - model.rows, 0),
    }


def proxy_methods(model: Estimates) -> list[tuple[str, str | None]]:
    """The proxy's own figures, each with the method of its interval."""
    account = _proxy_account(model)
    quality = account.quality if account else {}
    return [(f"the proxy's {measure.metric.name}", each.method) for measure, each in quality.items()]


def design_sentences(model: Estimates) -> list[str]:
    """For the paragraph on methods."""
    strata, population = model.predictions.mass.strata, model.predictions.population
    count = 0 if strata is None else int(np.count_nonzero(strata.drawn))
    sizes = plural(count, "stratum", "strata")
    if population:
        within = f" within each {population.strata}" if population.strata else ""
        by_proxy = (
            " The rows were divided by the proxy's label and, where that could be told, by whether it agreed"
            " with the model. Parts that were too small were joined."
        ) * (population.proxy is not None)
        weights = f"The weights came from post-stratification into {sizes}.{by_proxy}"
        return [
            f"The labelled rows were taken to be a random sample{within}, and were weighted to stand for all"
            f" {population.rows:,} rows.",
            *[weights] * (count > 1),
        ]
    return [f"Rows were sampled within {sizes}."] if count else []
