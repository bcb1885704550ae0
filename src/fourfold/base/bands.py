"""Cutting numbers into bands. A band holds its lower edge, and not its upper one."""

import math
import re
from dataclasses import dataclass
from decimal import ROUND_FLOOR, Decimal
from itertools import pairwise

import numpy as np

from fourfold.base.arrays import Array, Floats, Ints, sum_by

QUANTILES = {"quartile": 4, "decile": 10}


def spelt_edge(edge: float) -> str:
    """With every digit, so that typing it back cuts the same rows."""
    return repr(edge + 0.0).removesuffix(".0")


@dataclass(frozen=True)
class NumberBands:
    edges: tuple[float, ...]
    """Finite and rising. There is one band more than there are edges."""

    @classmethod
    def parsed(cls, text: str) -> "NumberBands | None":
        """From text such as `30,45,60`; None unless those are rising numbers."""
        try:
            edges = tuple(map(float, text.split(",")))
        except ValueError:
            return None
        return cls(edges) if all(a < b for a, b in pairwise((-math.inf, *edges, math.inf))) else None

    @classmethod
    def of_equal_size(cls, values: Floats, parts: int, weight: Array | None = None) -> "NumberBands":
        """As nearly equal as ties allow, which may leave fewer. NaN is left out."""
        known = ~np.isnan(values) if weight is None else ~np.isnan(values) & (weight > 0)
        if weight is None:
            distinct, sizes = np.unique(values[known], return_counts=True)
        else:
            distinct, codes = np.unique(values[known], return_inverse=True)
            sizes = sum_by(codes, weight[known], len(distinct))
        if len(distinct) < 2:
            return cls(())
        below, wanted = np.cumsum(sizes)[:-1], sizes.sum() * np.arange(1, parts) / parts
        # Each cut goes into the gap between two values that is nearest to its quantile.
        gaps = np.unique(np.searchsorted((below[:-1] + below[1:]) / 2, wanted))
        edges = (_roundest(float(distinct[gap]), float(distinct[gap + 1])) for gap in gaps)
        return cls(tuple(filter(math.isfinite, edges)))

    def __str__(self) -> str:
        return ",".join(map(spelt_edge, self.edges))

    @property
    def names(self) -> list[str]:
        if not (edges := list(map(spelt_edge, self.edges))):
            return ["all"]
        between = (f"{low} to under {high}" for low, high in pairwise(edges))
        return [f"under {edges[0]}", *between, f"{edges[-1]} and over"]

    def codes(self, values: Floats) -> Ints:
        """Each value's band. NaN gets the number after the last band's."""
        # NumPy sorts NaN last, so it alone reaches an edge that is NaN.
        found = np.searchsorted([*self.edges, math.nan], values, side="right")
        return np.asarray(found, np.min_scalar_type(len(self.edges) + 1))


def lower_edge(name: str) -> float | None:
    """Of the band with this name; None if no band is named so."""
    if name == "all" or name.startswith("under "):
        return -math.inf
    found = re.fullmatch(r"(-?\d+(?:\.\d+)?(?:e[+-]\d+)?) (?:to under \S+|and over)", name)
    return float(found[1]) if found else None


def _roundest(below: float, above: float) -> float:
    """The number with the fewest digits that parts two values: over one, and at most the other."""
    if below < 0 <= above:
        return 0.0
    if not math.isfinite(above):
        return above
    exact = Decimal(repr(above))
    steps = (Decimal(1).scaleb(exact.adjusted() - digits) for digits in range(17))
    return next((edge for step in steps if (edge := float(exact.quantize(step, ROUND_FLOOR))) > below), above)
