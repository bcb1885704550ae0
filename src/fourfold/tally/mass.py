"""How much each cell of a cleaned tally holds."""

from dataclasses import dataclass

from fourfold.base.arrays import Array, Floats, Ints, is_ones, ones
from fourfold.tally.counting import count_codes


@dataclass(frozen=True, eq=False)
class Mass:
    n: Ints
    weight: Array
    """Σw, or `n` itself without weights."""
    square: Floats | None = None
    """Σw² of sampling weights. None where every unit of weight is an observation of its own."""
    cluster: Ints | None = None
    """The group of rows that each cell belongs to, where rows are not independent."""

    def __getitem__(self, index: Ints) -> "Mass":
        n = ones(len(index)) if is_ones(self.n) else self.n[index]
        return Mass(
            n,
            n if self.weight is self.n else self.weight[index],
            None if self.square is None else self.square[index],
            None if self.cluster is None else self.cluster[index],
        )

    def merged(self, keys: list[Ints]) -> tuple[list[Array], "Mass"]:
        """One cell for each combination of `keys`, and of clusters; also the keys of those cells."""
        addends = {} if self.weight is self.n else {"weight": self.weight}
        if self.square is not None:
            addends["square"] = self.square
        columns = keys if self.cluster is None else [*keys, self.cluster]
        found, n, sums = count_codes(columns, self.n, addends)
        cluster = None if self.cluster is None else found.pop()
        return found, Mass(n, sums.get("weight", n), sums.get("square"), cluster)
