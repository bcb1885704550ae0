"""Long curves with few points and the same look."""

from itertools import pairwise

import numpy as np

from fourfold.base.arrays import Floats, Ints

# More than a printed chart has pixels across.
COLUMNS = 2_000


def kept_points(x: Floats, y: Floats, columns: int = COLUMNS) -> Ints:
    """The first, lowest, highest and last point in each narrow column. `x` only rises or only falls."""
    if len(x) <= columns:
        return np.arange(len(x))
    rising = x if x[0] <= x[-1] else -x
    even = np.searchsorted(rising, np.linspace(rising[0], rising[-1], columns, endpoint=False))
    # Readers zoom in on the start of a curve, so it is cut finer.
    early = np.geomspace(1, len(x), columns // 10).astype(np.intp)
    kept = []
    for start, stop in pairwise(np.unique([0, *even, *early, len(x)]).tolist()):
        column = y[start:stop]
        kept += [start, start + int(column.argmin()), start + int(column.argmax()), stop - 1]
    return np.unique(kept)


def thinned(x: Floats, y: Floats, columns: int = COLUMNS) -> tuple[Floats, Floats]:
    kept = kept_points(x, y, columns)
    return x[kept], y[kept]
