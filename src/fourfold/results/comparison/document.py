"""The parts of a comparison's JSON document, and the same figures a row each."""

from collections.abc import Iterator, Sequence

from fourfold.inference.settings import Paired
from fourfold.render.frames import Document
from fourfold.results.comparison.differences import Change, Differences
from fourfold.results.comparison.gate import Gate
from fourfold.results.comparison.ranking import Standing
from fourfold.results.comparison.slices import slice_changes
from fourfold.results.estimate import finite
from fourfold.results.evaluation.document import figure_records, slice_name

COMPARISON_COLUMNS = (
    "model",
    "against",
    "metric",
    "class",
    "value",
    "low",
    "high",
    "p",
    "method",
    "reason",
    "slice",
)
RANKING_COLUMNS = {
    "model": str,
    **dict.fromkeys(("value", "low", "high"), float),
    "rank": int,
    "tied_with_best": bool,
}
CHECK_COLUMNS = {
    **dict.fromkeys(("model", "metric", "class", "slice"), str),
    **dict.fromkeys(("before", "after", "value", "low", "high", "p"), float),
    "outcome": str,
    "failed": bool,
    "reason": str,
}


def _paired(paired: Paired) -> Document:
    numbers = {name: finite(getattr(paired, name)) for name in ("value", "low", "high", "p")}
    return numbers | {"method": paired.method, "reason": paired.reason}


def _change(change: Change) -> Document:
    return {
        "before": finite(change.before),
        "after": finite(change.after),
        **_paired(change.change),
        "p_adjusted": finite(change.p_adjusted),
        "flagged": change.finding.found,
        "verdict": change.verdict,
    }


def class_change_documents(differences: Differences, challenger: int) -> list[Document]:
    first = differences.models[0].predictions
    support = first.by_actual_class(first.mass.weight).tolist()
    return [
        {
            "label": first.classes.names[change.label],
            "support": support[change.label],
            "metric": differences.class_measure.name,
            **_change(change),
        }
        for change in differences.class_changes[challenger]
    ]


def slice_change_documents(differences: Differences, challenger: int) -> list[Document]:
    return [
        {
            "by": each.by,
            "rows": each.rows,
            "metric": differences.models[0].name_of(differences.main),
            **_change(each),
        }
        for each in slice_changes(differences, challenger)
    ]


def challenger_document(differences: Differences, challenger: int) -> Document:
    fixed, broken = differences.fixed_and_broken(challenger)
    name_of = differences.models[0].name_of
    return {
        "verdict": differences.verdict(challenger),
        "differences": {name_of(m): _paired(differences.of(m, challenger)) for m in differences.listed},
        "fixed": fixed,
        "broken": broken,
        "classes": class_change_documents(differences, challenger),
        "slices": slice_change_documents(differences, challenger),
    }


def ranking_documents(ranking: Sequence[Standing]) -> list[Document]:
    return [
        {
            "model": each.name,
            **{end: finite(getattr(each.estimate, end)) for end in ("value", "low", "high")},
            "rank": each.rank,
            "tied_with_best": each.tied.found,
            "not_tested": each.tied.not_tested,
        }
        for each in ranking
    ]


def check_documents(gate: Gate) -> list[Document]:
    differences = gate.differences
    return [
        {
            "model": differences.names[number],
            "metric": differences.models[0].name_of(each.measure),
            "class": each.label,
            "by": dict(each.by),
            "before": finite(each.before),
            "after": finite(each.after),
            **_paired(each.change),
            "outcome": each.outcome,
            "failed": gate.fails(each),
        }
        for number, checks in gate.checks.items()
        for each in checks
    ]


def gate_document(gate: Gate) -> Document:
    return {
        "rule": gate.rule,
        "margin": gate.options.margin,
        "checks": check_documents(gate),
        "not_checked": list(map(gate.differences.models[0].name_of, gate.unchecked)),
    }


def comparison_records(document: Document) -> Iterator[Document]:
    """Each model's own figures and standing, then its differences from the first, with `against` set."""
    for model, report in zip(document["models"], document["reports"], strict=True):
        yield from figure_records(report, {"model": model})
    for each in document["ranking"] if document["comparisons"] else ():
        tied = None if each["not_tested"] else int(each["tied_with_best"])
        yield {"model": each["model"], "metric": "rank", "value": each["rank"]}
        yield {
            "model": each["model"],
            "metric": "tied_with_best",
            "value": tied,
            "reason": each["not_tested"],
        }
    for pair in document["comparisons"] or [document | {"model": document["models"][1]}]:
        who = {"model": pair["model"], "against": document["models"][0]}
        yield from ({**who, "metric": name, **found} for name, found in pair["differences"].items())
        yield from ({**who, "metric": name, "value": pair[name]} for name in ("fixed", "broken"))
        yield from (
            {**who, **each, "class": each["label"], "p": each["p_adjusted"]} for each in pair["classes"]
        )
        for each in pair["slices"]:
            # Under the plain name, a program that knows no `slice` column would take it for the whole's.
            where = {"metric": f"{each['metric']}_in_slice", "slice": slice_name(each["by"])}
            yield {**who, **each, **where, "p": each["p_adjusted"]}
