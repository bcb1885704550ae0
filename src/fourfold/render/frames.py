"""Parts of a JSON document as Polars frames."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    import polars as pl

Document: TypeAlias = dict[str, Any]

NUMBERS = ("value", "low", "high", "p")
NESTED = ("against_reference", "by", "fewer_positives", "counts", "entities", "metrics", "values")


def typed_frame(records: Sequence[Document], types: Mapping[str, type]) -> "pl.DataFrame":
    """The columns keep their types where all their values are null."""
    import polars as pl

    return pl.DataFrame(
        {name: [record.get(name) for record in records] for name in types}, dict(types), strict=False
    )


def counts_in(document: Document) -> Document:
    """Its `counts`, and those of its `entities` under names such as `actual_missed`."""
    sides = (document.get("entities") or {}).items()
    divided = {f"{side}_{name}": count for side, counts in sides for name, count in counts.items()}
    return {**(document.get("counts") or {}), **divided}


def contrasts_in(document: Document) -> Document:
    """What it holds `against_reference`, under names such as `recall_ratio`."""
    rates = (document.get("against_reference") or {}).items()
    return {f"{rate}_{kind}": found for rate, kinds in rates for kind, found in kinds.items()}


def tidy_frame(records: Sequence[Document], columns: Sequence[str]) -> "pl.DataFrame":
    return typed_frame(records, {name: float if name in NUMBERS else str for name in columns})


def wide_frame(documents: Sequence[Document]) -> "pl.DataFrame":
    """Classes or slices a row each, with `recall`, `recall_low`, `recall_high` and so on as columns."""
    import polars as pl

    def flat(document: Document) -> dict[str, Any]:
        row = {name: value for name, value in document.items() if name not in NESTED}
        row |= counts_in(document) | document.get("values", {})
        for name, estimate in (document.get("metrics", {}) | contrasts_in(document)).items():
            row |= {name: estimate["value"], f"{name}_low": estimate["low"], f"{name}_high": estimate["high"]}
        row |= {"fewer_positives": bool(document["fewer_positives"])} if "fewer_positives" in document else {}
        return {
            f"by_{name}" if name in row else name: value for name, value in document.get("by", {}).items()
        } | row

    rows = list(map(flat, documents))
    # These are null in every row where nothing, or everything, was tested.
    kinds = {"flagged": pl.Boolean, "not_tested": pl.String}
    known = {name: kind for name, kind in kinds.items() if rows and name in rows[0]}
    return pl.DataFrame(rows, schema_overrides=known, infer_schema_length=None)
