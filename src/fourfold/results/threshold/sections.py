"""The tables that show a chosen threshold."""

from collections.abc import Mapping, Sequence

from fourfold.base.text import amount
from fourfold.render.frames import Document
from fourfold.render.numbers import change, figure, interval_title, span_or_reason
from fourfold.render.sections import Table
from fourfold.results.abstention.answered import coverage_title, estimate_named, is_coverage
from fourfold.results.estimates import Estimates


def mistakes_in(counts: Document, cost: float | None) -> dict[str, float]:
    titles = {"fp": "False positives", "fn": "False negatives", "tp": "True positives"}
    return {title: counts[name] for name, title in titles.items()} | ({} if cost is None else {"Cost": cost})


def change_table(title: str, before: Mapping[str, float], after: Mapping[str, float]) -> Table:
    rows = [
        [name, amount(old), amount(after[name]), change(after[name] - old)] for name, old in before.items()
    ]
    return Table(["", title, "chosen", "change"], rows, "lrrr")


def side_by_side(models: Mapping[str, tuple[Estimates, float | None]], names: Sequence[str]) -> Table:
    """These metrics on the tuning rows and any holdout, under their titles, with their total costs."""
    (first, _), *_ = models.values()
    rows = {}
    for name in names:
        title = coverage_title(name) if is_coverage(name) else first.title_of(first.measure(name))
        found = [estimate_named(model, name) for model, _ in models.values()]
        rows[title] = [cell for each in found for cell in (figure(each.value), span_or_reason(each))]
    means = [
        cost / model.predictions.mass.weight.sum() for model, cost in models.values() if cost is not None
    ]
    if means:
        rows["Cost a row"] = [cell for mean in means for cell in (figure(mean), "")]
    header = [cell for title, (model, _) in models.items() for cell in (title, interval_title(model.options))]
    return Table(["", *header], [[title, *cells] for title, cells in rows.items()], "l" + "rl" * len(models))
