"""The resampler: confusion tables drawn from the cells, so that the cost does not grow with the rows.

Each cell's weight is drawn from a gamma distribution with that cell's Σw as mean and Σw² as variance,
which is the Bayesian bootstrap of its rows. With clusters, one draw scales all the cells of a cluster.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import NormalDist
from typing import Any, NamedTuple
from weakref import ref

import numpy as np

from fourfold.base.arrays import Array, Floats, Ints, divide, sum_by
from fourfold.inference.shares import HITS, against_the_rest, class_members, class_shares
from fourfold.measures.names import Measure
from fourfold.measures.registry import Basis, Metric
from fourfold.measures.values import class_of, table_value
from fourfold.tally.decisions import ClassTable, LabelSets, SingleLabels
from fourfold.tally.entities import Entities, merged_entities
from fourfold.tally.mass import Mass, Strata, kish
from fourfold.tally.sample import Sample

Model = SingleLabels | LabelSets
# Jeffreys' prior: half a right row and half a wrong one in each class.
IMAGINED_ROWS = 0.5
DRAWS_OF_TWO_CLASSES, MOST_DRAWS, FEWEST_DRAWS = 2000, 500, 64
# Large tables get fewer draws, so that about this many numbers are drawn, in batches of this size.
BUDGET = 1 << 21
# More clusters than this are dealt at random into this many, which are as independent.
MOST_CLUSTERS = 500
# The rows of a stratum this small understate how they vary, so knowing its size counts for half.
FEW_IN_A_STRATUM = 7
# The measures of one model share their draws. Of many slices or classes only the latest are kept: this
# many, or more as long as their draws × classes stay within this budget.
FEWEST_KEPT, KEPT_BUDGET = 6, 1 << 20
_KEPT: dict[Any, "Resamples"] = {}


@dataclass(frozen=True, eq=False)
class Resamples:
    tables: list[ClassTable]
    """For each model, its table under the same draws, which lie on the first axis."""
    rows: Floats
    """How many independent rows each actual class is worth."""
    row_weight: Floats
    """The weight of one such row of each class."""
    freedom: float
    seed: int
    total: float
    """The weight of all the real rows."""
    answer_weight: Floats
    """How heavy a row with each predicted class may be; 0 where weights follow the truth."""
    follows: str
    _padded: dict[bytes, list[ClassTable]] = field(default_factory=dict)

    @property
    def draws(self) -> int:
        return len(self.tables[0].correct)

    @cached_property
    def classes(self) -> Ints:
        """The classes that occur, or both of two. Imagined rows must not add a class to an average."""
        return np.flatnonzero((self.rows > 0) | (len(self.rows) == 2))

    def values(self, measure: Measure, table: ClassTable) -> Floats:
        """The measure under each draw of one of the tables."""
        return table_value(replace(measure, label=None), self.resized(table, measure.metric), 1)

    def resized(self, table: ClassTable, metric: Metric) -> ClassTable:
        """Draws vary in size, and a total must not seem uncertain for that."""
        if not metric.may_grow:
            return table
        factor = self.total / (table.correct + table.incorrect)
        return table.with_sums([(part.T * factor).T for part in table.sums])

    def padded(self, imagined: float | Floats) -> list[ClassTable]:
        """The tables with this many imagined right rows, and as many wrong ones, in each class.

        They give an empty cell a chance. A row that the first model gets right, the second gets wrong.
        """
        shape = np.broadcast_to(imagined, self.rows.shape)[self.classes]
        if shape.tobytes() not in self._padded:
            random = np.random.default_rng([self.seed, 1])
            drawn = random.standard_gamma(shape, (2, self.draws, len(shape)))
            self._padded[shape.tobytes()] = [
                _added(table, self._imagined(table, np.hstack([right, wrong])))
                for table, (right, wrong) in zip(self.tables, [drawn, drawn[::-1]], strict=False)
            ]
        return self._padded[shape.tobytes()]

    @cached_property
    def _by_size_of_answer(self) -> tuple[Ints, Floats]:
        """The classes from the least predicted to the most, and how much each is predicted."""
        sizes = self.tables[0].counts.predicted.mean(0)[self.classes]
        return self.classes[np.argsort(sizes)], np.sort(sizes)

    @property
    def is_an_audit(self) -> bool:
        """Whether the rows of the commonest answer are much heavier than the others."""
        classes, sizes = self._by_size_of_answer
        weight = self.answer_weight[classes]
        return bool(weight[-1] > 2 * divide(sizes[:-1].sum(), np.nansum(divide(sizes, weight)[:-1])))

    def weight_of(self, actual: Ints, predicted: Ints) -> Floats:
        """That of one imagined row in each of these cells."""
        by_truth = 0 if self.follows == "prediction" else self.row_weight[actual]
        return np.maximum(by_truth, self.answer_weight[predicted])

    @cached_property
    def has_a_sparse_cell(self) -> bool:
        """With two classes, whether TP, FP, FN or TN holds under three rows."""
        weight = np.mean(self.tables[0].counts[1].parts, axis=1)
        return bool((weight < 2.5 * self.weight_of(np.array([1, 0, 1, 0]), np.array([1, 1, 0, 0]))).any())

    def leaning(self, imagined: float) -> list[ClassTable]:
        """The first table at its worst and at its best.

        The classes at both ends of the scale get this many imagined rows, which are all taken for the other
        end, and then all right.
        """
        table, nothing = self.tables[0], np.zeros(2, int)
        positions = None if table.scale is None else table.scale.positions
        ends = np.arange(2) if positions is None else np.argsort(positions)[[0, -1]]
        drawn = np.random.default_rng([self.seed, 2]).standard_gamma(imagined, (self.draws, 2))
        cells = SingleLabels(ends, ends, Mass(nothing, nothing), table.chosen, positions)
        return [
            _added(table, each.table_under(drawn * self.weight_of(ends, each.predicted)))
            for each in (replace(cells, predicted=ends[::-1]), cells)
        ]

    def _imagined(self, like: ClassTable, rows: Floats) -> ClassTable:
        own = self.classes
        mistaken = np.roll(own, 1) if len(own) > 1 else (own + 1) % len(self.rows)
        positions = None if like.scale is None else like.scale.positions
        if len(own) > 2 and self.is_an_audit:
            # The mistakes that go unseen are those among the heaviest rows.
            second, first = self._by_size_of_answer[0][-2:]
            mistaken = np.where(own == first, second, first)
        elif positions is not None and len(own) > 2:
            # On a scale, the likely mistake is a neighbour.
            order = np.argsort(positions[own])
            mistaken[order] = own[np.append(order[1:], order[-2])]
        nothing = np.zeros(2 * len(own), int)
        cells = SingleLabels(
            np.tile(own, 2), np.append(own, mistaken), Mass(nothing, nothing), like.chosen, positions
        )
        return cells.table_under(rows * self.weight_of(cells.actual, cells.predicted))


def percentiles(values: Floats, z: float) -> list[float]:
    """The draws at -z, 0 and z standard deviations; NaN where most draws have no value."""
    known = np.sort(values[~np.isnan(values)])
    if len(known) < len(values) / 2:
        return [np.nan] * 3
    outside = int(NormalDist().cdf(-z) * len(known))
    return [float(known[place]) for place in (outside, len(known) // 2, -1 - outside)]


def resampled_class(measure: Measure, sample: Sample) -> int | None:
    """The one class that a measure of the table is about, if it is about one."""
    if measure.average:
        return None
    return class_of(measure, sample) if measure.metric.basis is Basis.COUNTS else measure.label


def resamples(models: Sequence[Model], seed: int, label: int | None = None) -> Resamples:
    """Draws of one model, or of two on the same cells. With `label`, of that class (1) against the rest."""
    if label == 1 and all(_is_two_classes(model) and model.chosen.all() for model in models):
        label = None

    # As the interpreter exits, the module's names may be gone before a model is.
    kept = _KEPT

    def forget(_: object) -> None:
        kept.pop(key, None)

    key: Any = (seed, label, *(ref(model, forget) for model in models))
    drawn = _KEPT.pop(key, None)
    if drawn is None:
        drawn = _draw(models if label is None else [against_the_rest(each, label) for each in models], seed)
        _forget_the_oldest()
    _KEPT[key] = drawn
    return drawn


def _forget_the_oldest() -> None:
    """Draws of two models stay, since a comparison comes back to every pair for each measure."""
    single, size = [item for item in _KEPT.copy().items() if len(item[1].tables) == 1], 0
    for age, (key, kept) in enumerate(reversed(single), 1):
        size += kept.draws * len(kept.rows)
        if age >= FEWEST_KEPT and size > KEPT_BUDGET:
            _KEPT.pop(key, None)


def _is_two_classes(model: Model) -> bool:
    return isinstance(model, SingleLabels) and len(model.chosen) == 2


class _Units(NamedTuple):
    """What is drawn independently: cells, or clusters."""

    of_cell: Ints
    shape: Floats
    scale: Array
    """Each cell's weight for a draw of 1."""
    strata: Strata | None = None
    """Those of the units."""

    def drawn(self, draws: int, random: np.random.Generator) -> Floats:
        factors = random.standard_gamma(self.shape, (draws, len(self.shape)))
        if self.strata is None:
            return factors
        # What a stratum gains or loses as a whole is taken back, as far as its size is known.
        of_unit, drawn, known = self.strata
        own = sum_by(of_unit, self.shape, len(drawn))
        elsewhere = np.maximum(drawn - own, 0)
        sizes = sum_by(of_unit, factors, len(drawn)) + random.standard_gamma(elsewhere, (draws, len(drawn)))
        growth = np.where(sizes > 0, divide(sizes, own + elsewhere), 1)
        trusted = drawn**2 / (drawn**2 + FEW_IN_A_STRATUM**2)
        return np.asarray(factors / (growth ** (1 - np.sqrt(1 - known * trusted)))[:, of_unit])


def _draw(models: Sequence[Model], seed: int) -> Resamples:
    random = np.random.default_rng([seed, 0])
    models = _merged(models, models[0].mass)
    first = models[0]
    support = first.table.counts.support
    rows = np.where(support > 0, class_shares(HITS, first).trials(), 0)
    row_weight = np.where(support > 0, divide(support, rows), divide(support.sum(), rows.sum()))
    answer_weight, mass = _answer_weight(models), first.mass
    if mass.cluster is not None:
        models = _merged(models, replace(first.mass, cluster=_dealt_clusters(models, random)))
    tables = _tables(models, _units(models, random), random)
    total = float(first.table.correct + first.table.incorrect)
    return Resamples(tables, rows, row_weight, mass.freedom, seed, total, answer_weight, mass.follows)


def _answer_weight(models: Sequence[Model]) -> Floats:
    """Two models may differ on any row, so a row on which they do may be as heavy as any."""
    first, mass = models[0], models[0].mass
    if len(models) > 1 or mass.follows == "truth":
        return np.full(len(first.chosen), mass.unseen_weight)
    weight, square = first.table.counts.predicted, first.table_under(mass.squares).counts.predicted
    return np.where(weight > 0, divide(square, weight), mass.unseen_weight)


def _dealt_clusters(models: Sequence[Model], random: np.random.Generator) -> Ints:
    mass = models[0].mass
    codes, sizes = mass.clusters
    marks = sum_by(codes, _marks(models, random) * mass.weight, len(sizes))
    return (random.permutation(len(sizes))[np.argsort(np.argsort(marks))] % MOST_CLUSTERS)[codes]


def _units(models: Sequence[Model], random: np.random.Generator) -> _Units:
    mass = models[0].mass
    if mass.cluster is not None:
        return _Units(mass.cluster, np.ones(int(mass.cluster.max()) + 1), mass.weight)
    shape = kish(mass.weight, mass.squares)
    is_sorted = isinstance(models[0], SingleLabels)
    order = np.arange(len(shape)) if is_sorted else np.lexsort([mass.weight, _marks(models, random)])
    scale = np.where(shape > 0, divide(mass.weight, shape), 0)
    return _Units(np.argsort(order), shape[order], scale, mass[order].strata)


def _tables(models: Sequence[Model], units: _Units, random: np.random.Generator) -> list[ClassTable]:
    first, count = models[0], len(units.shape)
    size = max(len(units.of_cell), len(first.chosen), *(len(part.cell) for part in class_members(first)))
    batch = max(BUDGET // size, 1)
    draws = DRAWS_OF_TWO_CLASSES if _is_two_classes(first) else min(max(batch, FEWEST_DRAWS), MOST_DRAWS)

    def under(factors: Floats) -> list[ClassTable]:
        weight = factors[:, units.of_cell] * units.scale
        return [model.table_under(weight) for model in models]

    if count <= min(batch, draws):
        # A table is linear in the weights, so with few units it is quicker to count each unit once.
        factors = units.drawn(draws, random)
        return [table.with_sums([factors @ part for part in table.sums]) for table in under(np.eye(count))]
    batches = [under(units.drawn(min(batch, draws - start), random)) for start in range(0, draws, batch)]
    return [_stacked(parts) for parts in zip(*batches, strict=True)]


def _merged(models: Sequence[Model], mass: Mass) -> list[Model]:
    if entities := [model for model in models if isinstance(model, Entities)]:
        return [*merged_entities(entities, mass)]
    single = [model for model in models if isinstance(model, SingleLabels)]
    if not single:
        return [replace(model, mass=mass) for model in models]
    (actual, *answers), mass = mass.merged([single[0].actual, *(model.predicted for model in single)])
    return [
        replace(model, actual=actual, predicted=predicted, mass=mass)
        for model, predicted in zip(single, answers, strict=True)
    ]


def _marks(models: Sequence[Model], random: np.random.Generator) -> Floats:
    """A number that only a cell's content decides. Drawing in its order makes the rows' order irrelevant."""
    marks = np.ones(len(models[0].mass.n))
    for model in models:
        for part in class_members(model):
            marks += sum_by(part.cell, random.random(len(model.chosen))[part.label], len(marks))
    return marks**2


def _stacked(tables: Sequence[ClassTable]) -> ClassTable:
    return tables[0].with_sums([*map(np.concatenate, zip(*(table.sums for table in tables), strict=True))])


def _added(left: ClassTable, right: ClassTable) -> ClassTable:
    return left.with_sums([*map(np.add, left.sums, right.sums)])
