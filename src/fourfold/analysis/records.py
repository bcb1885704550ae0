"""Results as one tidy table, a figure a row, for frames and CSV."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from fourfold.analysis.documents import Document

if TYPE_CHECKING:
    import polars as pl

NUMBERS = ("value", "low", "high", "p")
REPORT_COLUMNS = ("metric", "class", "predicted", "slice", "value", "low", "high", "method", "reason")
CHOICE_COLUMNS = ("data", *REPORT_COLUMNS)
CONTEST_COLUMNS = ("model", "against", "metric", "class", "value", "low", "high", "p", "method", "reason")


def _figures(part: Document, where: Mapping[str, str]) -> Iterator[Document]:
    for name, estimate in part["metrics"].items():
        yield {"metric": name, **where, **estimate}
    for name, count in (part["counts"] or {}).items():
        if count is not None and name not in part["metrics"]:
            yield {"metric": name, **where, "value": count}


def report_records(report: Document) -> Iterator[Document]:
    yield from _figures(report, {})
    yield {"metric": "rows", "value": report["rows"]["used"]}
    yield from (
        {"metric": name, "value": report[name]}
        for name in ("threshold", "cost")
        if report.get(name) is not None
    )
    for each in report["classes"]:
        yield {"metric": "support", "class": each["label"], "value": each["support"]}
        yield from _figures(each, {"class": each["label"]})
    for each in report["slices"]:
        where = {"slice": ", ".join(f"{name}={value}" for name, value in each["by"].items())}
        yield {"metric": "rows", **where, "value": each["rows"]}
        yield from _figures(each, where)
    for name in ("confusion", "normalized"):
        for actual, row in zip(report["labels"], report[name] or [], strict=False):
            cells = zip(report["labels"], row, strict=True)
            yield from (
                {"metric": name, "class": actual, "predicted": p, "value": n}
                for p, n in cells
                if n or len(row) == 2
            )
    for pair in report["pairs"] or []:
        yield {
            "metric": "confusion",
            "class": pair["actual"],
            "predicted": pair["predicted"],
            "value": pair["count"],
        }


def choice_records(choice: Document) -> Iterator[Document]:
    for data, report in (("tuning", choice), ("holdout", choice["holdout"])):
        yield from ({"data": data, **record} for record in (report_records(report) if report else ()))


def contest_records(contest: Document) -> Iterator[Document]:
    """Each model's own figures, then its differences from the first, which have `against` set."""
    for model, report in zip(contest["models"], contest["reports"], strict=True):
        yield from ({"model": model, **record} for record in _figures(report, {}))
    for pair in contest["comparisons"] or [contest | {"model": contest["models"][1]}]:
        who = {"model": pair["model"], "against": contest["models"][0]}
        yield from ({**who, "metric": name, **found} for name, found in pair["differences"].items())
        yield from ({**who, "metric": name, "value": pair[name]} for name in ("fixed", "broken"))
        yield from (
            {**who, **each, "class": each["label"], "p": each["p_adjusted"]} for each in pair["classes"]
        )


def tidy_frame(records: Sequence[Document], columns: Sequence[str]) -> "pl.DataFrame":
    import polars as pl

    schema = {name: pl.Float64 if name in NUMBERS else pl.String for name in columns}
    return pl.DataFrame(
        {name: [record.get(name) for record in records] for name in columns}, schema, strict=False
    )


def wide_frame(documents: Sequence[Document]) -> "pl.DataFrame":
    """Classes or slices a row each, with `recall`, `recall_low`, `recall_high` and so on as columns."""
    import polars as pl

    def flat(document: Document) -> dict[str, Any]:
        row = {name: value for name, value in document.items() if name not in ("by", "counts", "metrics")}
        row |= document.get("counts") or {}
        for name, estimate in document.get("metrics", {}).items():
            row |= {name: estimate["value"], f"{name}_low": estimate["low"], f"{name}_high": estimate["high"]}
        return {
            f"by_{name}" if name in row else name: value for name, value in document.get("by", {}).items()
        } | row

    return pl.DataFrame(list(map(flat, documents)), infer_schema_length=None)
