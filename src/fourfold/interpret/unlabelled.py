"""Letting the labelled rows of each stratum stand for all of its rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np

from fourfold.base.arrays import Array, Flags, Floats, Ints, divide, sum_by
from fourfold.base.errors import InputError
from fourfold.base.notes import Note
from fourfold.base.spelling import is_number, is_whole
from fourfold.base.text import listing, plural, quote, quotes
from fourfold.interpret.ignoring import IGNORED
from fourfold.interpret.label_selection import uneven_labelling
from fourfold.interpret.missing import leaves_unlabelled
from fourfold.interpret.population import Population
from fourfold.interpret.post_strata import Division, divided, favoured_parts
from fourfold.interpret.predictions import Predictions
from fourfold.interpret.weights import weights_follow
from fourfold.options import Options
from fourfold.tally.cells import Cells, Coded, as_coded
from fourfold.tally.counting import number_groups
from fourfold.tally.layout import ACTUAL, PROXY, STRATA, Layout, numbered
from fourfold.tally.mass import Mass, Strata

MOST_GRADES, FEWEST_IN_A_POOL, RAKING_ROUNDS = 20, 8, 10


def check_one_label_a_row(layout: Layout, options: Options) -> None:
    """For input whose rows hold several answers each."""
    if leaves_unlabelled(layout, options.missing):
        raise InputError(
            f"{Options.missing('unlabelled')} and {Options.proxy} need one actual class for each row."
            f" Evaluate one label at a time, or only the labelled rows with {Options.missing('drop')}."
        )


@dataclass(frozen=True, eq=False)
class StandIns:
    wholes: list[Predictions]
    """Each model on every cell, labelled or not."""
    cells: Cells
    layout: Layout
    stated: Ints | None
    """Each cell's stratum, if the user gave any."""

    @property
    def _mass(self) -> Mass:
        return self.wholes[0].mass

    @cached_property
    def _has_label(self) -> Flags:
        truth = as_coded(self.cells.keys[ACTUAL])
        return truth.holds([value is not None for value in truth.values])

    @cached_property
    def _was_drawn(self) -> Flags:
        """A row whose label is ignored was drawn too, and takes its share of the unlabelled ones with it."""
        ignored = self.cells.keys.get(IGNORED)
        return self._has_label if ignored is None else self._has_label | (as_coded(ignored).codes > 0)

    @cached_property
    def _drawn(self) -> Ints:
        return np.flatnonzero(self._was_drawn)

    @cached_property
    def labelled(self) -> Ints:
        return np.flatnonzero(self._has_label)

    @cached_property
    def _rows(self) -> Array:
        """How many observations each cell holds."""
        mass = self._mass
        return mass.weight if mass.square is None else mass.n * (mass.weight > 0)

    def _totals(self, groups: Ints, values: Array) -> tuple[Floats, Floats]:
        """For each group, the sum over all its cells and over the drawn ones."""
        size, drawn = int(groups.max()) + 1, self._drawn
        return 1.0 * sum_by(groups, values, size), 1.0 * sum_by(groups[drawn], values[drawn], size)

    def _answers(self, model: Predictions) -> Ints:
        if model.given is not None and model.threshold is None:
            # As given, since an answer that is no class is counted by a truth that is not known here.
            return as_coded(self.cells.keys[numbered("predicted", model.number)]).codes
        return np.zeros(len(self.cells), np.int8) if model.predicted is None else np.asarray(model.predicted)

    @cached_property
    def _labels(self) -> Array:
        return self._rows * self._was_drawn

    @cached_property
    def _base(self) -> Ints:
        """The strata without the proxy."""
        if self.stated is not None:
            return self.stated
        answers = list(map(self._answers, self.wholes))
        crossed = reduce(lambda left, right: number_groups([left, right])[0], answers)
        if len(answers) == 1:
            return crossed
        return divided(np.zeros(len(crossed), np.int8), crossed, self._rows, self._labels).of_cell

    @cached_property
    def _by_proxy(self) -> Division:
        if self._proxy is None:
            return Division(self._base)
        values, codes = self._proxy.values, self._proxy.codes
        if self._agrees is not None:
            sides = divided(self._base, self._agrees, self._rows, self._labels)
            parts = divided(
                sides.of_cell,
                np.where(self._is_divided(sides)[self._base], codes, 0),
                self._rows,
                self._labels,
            )
            return parts._replace(is_uneven=sides.is_uneven or parts.is_uneven)
        are_grades = all(x is None or is_number(str(x)) for x in values)
        if are_grades:
            numbers = [-np.inf if x is None else float(str(x).replace(",", ".").rstrip("%")) for x in values]
            codes = np.argsort(np.argsort(numbers))[codes]
        return divided(self._base, codes, self._rows, self._labels, in_order=are_grades)

    @cached_property
    def _agrees(self) -> Ints | None:
        """1 where the proxy sides with the model, if it answers with classes, give or take a few words."""
        if self._proxy is None or (answers := self.wholes[0].predicted) is None:
            return None
        named = self._proxy.recoded(self._proxy_classes(self._proxy))
        if 2 * self._rows[named >= 0].sum() <= self._rows.sum():
            return None
        return np.asarray(named == answers, np.int8)

    def _is_divided(self, parts: Division) -> Flags:
        """For each stratum without the proxy."""
        return np.bincount(number_groups([self._base, parts.of_cell])[1][0]) > 1

    @cached_property
    def _pooled(self) -> Division:
        """Strata too small to divide are pooled, and together divided by whether the proxy agrees."""
        own = self._by_proxy.of_cell
        if self._agrees is None:
            return Division(own)
        rows, labels = self._totals(self._base, self._rows)
        (pool,) = (~self._is_divided(self._by_proxy) & (labels > 0)).nonzero()
        if len(pool) > 1:
            pool = pool[~favoured_parts(np.zeros(len(pool), np.intp), rows[pool], labels[pool])]
        if len(pool) < 2:
            return Division(own)
        (cells,) = np.isin(self._base, pool).nonzero()
        agrees = self._agrees[cells]
        chance = (self._rows * divide(labels, rows)[self._base])[cells]
        sides = divided(np.zeros_like(agrees), agrees, chance, self._labels[cells], fewest=FEWEST_IN_A_POOL)
        if sides.of_cell.min() == sides.of_cell.max():
            return Division(own)
        strata = own.astype(np.intp)
        strata[cells] = int(own.max()) + 1 + sides.of_cell
        return sides._replace(of_cell=strata)

    @property
    def _strata(self) -> Ints:
        return self._pooled.of_cell

    @cached_property
    def _proxy(self) -> Coded | None:
        if PROXY not in self.cells.keys:
            return None
        proxy, name = as_coded(self.cells.keys[PROXY]), quote(self.layout.name_of(PROXY))
        if not all(isinstance(value, str | None) for value in proxy.values):
            raise InputError(f"The proxy {name} holds lists. Give one label for each row.")
        fractions = [x for x in proxy.values if isinstance(x, str) and is_number(x) and not is_whole(x)]
        if len(fractions) > MOST_GRADES:
            raise InputError(
                f"The proxy {name} holds scores, such as {fractions[0]}. Cut them into labels or a few"
                " grades first."
            )
        return proxy

    @cached_property
    def _blind(self) -> Ints:
        if not self._mass.weight[self.labelled].any():
            raise InputError(
                f"No row has a label in {quote(self.layout.name_of(ACTUAL))}. Label some: 'sample' chooses"
                " which are worth it."
            )
        weight, labelled = self._totals(self._strata, self._mass.weight)
        return np.flatnonzero(((labelled == 0) & (weight > 0))[self._strata])

    def _factors(self, *margins: Ints) -> Floats:
        """What scales each drawn cell so that they add up to the whole in each group of these keys."""
        factor, weight = np.ones(len(self.cells)), 1.0 * self._mass.weight
        weight[self._blind] = 0
        for groups in margins * (RAKING_ROUNDS if len(margins) > 1 else 1):
            whole, drawn = self._totals(groups, weight)[0], self._totals(groups, weight * factor)[1]
            factor *= np.where(drawn > 0, divide(whole, drawn), 1)[groups]
        factor[self._blind] = 1
        return factor

    def _design(self, strata: Ints, factor: Floats) -> Mass:
        """Of every cell, with the drawn ones scaled up."""
        own = self._mass
        square, scaled = (
            self._totals(strata, own.squares)[0],
            self._totals(strata, own.squares * factor**2)[1],
        )
        # All the rows are themselves a sample of what the model will meet.
        known = np.where(scaled > 0, np.clip(1 - divide(square, scaled), 0, 1), 0)
        found = Strata(strata, self._totals(strata, self._rows)[1], known) if own.cluster is None else None
        return Mass(own.n, own.weight * factor, own.squares * factor**2, own.cluster, found)

    def models(self) -> list[Predictions]:
        labelled, blind, strata = self.labelled, self._blind, self._strata
        margins = [strata] if strata is self._by_proxy.of_cell else [self._by_proxy.of_cell, strata]
        design = self._design(strata, factor := self._factors(*margins))
        models, mass = [whole[labelled] for whole in self.wholes], design[labelled]
        observed = replace(mass, n=np.ceil(self._rows[labelled]).astype(np.int64))
        follows = weights_follow([replace(model, mass=observed) for model in models])
        # The truth of a row cannot have decided whether it was looked up.
        follows = "either" if follows == "truth" else follows
        population = Population(
            self.wholes[0],
            labelled,
            blind,
            int(self._mass.n[self._was_drawn & ~self._has_label].sum()),
            replace(design[np.append(labelled, blind)], follows=follows),
            self._grouping,
            self._proxy.recoded(self._proxy_classes(self._proxy)) if self._proxy else None,
            (alone := self._without_proxy) and replace(alone[labelled], follows=follows),
        )
        gap = f"no label stands for {plural(population.blind_rows, 'row')}" if len(blind) else None
        mass = replace(mass, follows=follows, gap=gap)
        costs = {role: values * factor[labelled] for role, values in models[0].costs.items()}
        models = [
            replace(model, mass=mass, costs=costs, population=replace(population, whole=whole))
            for model, whole in zip(models, self.wholes, strict=True)
        ]
        if len(models) > 1 or models[0].slices:
            models[0].check_covered("A comparison" if len(models) > 1 else "Slicing")
        return models

    @property
    def _without_proxy(self) -> Mass | None:
        """Labels that were chosen by the proxy say nothing without it."""
        if self._proxy is None or self._by_proxy.is_uneven or self._pooled.is_uneven:
            return None
        return self._design(self._base, self._factors(self._base))

    def _proxy_classes(self, proxy: Coded) -> list[int]:
        classes = self.wholes[0].classes
        places: dict[object, int] = {name: place for place, name in enumerate(classes.names)}
        truth = as_coded(self.cells.keys[ACTUAL])
        # A table of one class against the rest has the other labels under one name.
        places = {label: 0 for label in truth.values if label is not None} | places
        return [places.get(value, -1) for value in proxy.values]

    @property
    def _grouping(self) -> str:
        keys = ["predicted class"] * bool(self._base.min() < self._base.max())
        if self.stated is not None:
            keys = [*map(quote, self.layout.names_of(STRATA))] or ["stratum"]
        return " and ".join([*keys, *(["proxy label"] if self._proxy else [])])

    def notes(self) -> list[Note]:
        return list(self._notes())

    def _notes(self) -> Iterator[Note]:
        n, grouping = self._mass.n, self._grouping
        within = f" within each {grouping}" if grouping else ""
        other = f" If they were chosen by anything else, give that as {Options.strata}."
        yield Note(
            "unlabelled",
            f"{plural(int(n[self._drawn].sum()), 'labelled row')} of {n.sum():,} stand for the rest. That"
            f" assumes that they were chosen at random{within}.{other * (self.stated is None)}",
        )
        if len(blind := self._blind):
            yield Note(
                "stratum-without-label",
                f"No row is labelled among the {n[blind].sum():,} with {self._describe(blind)}. They are"
                " not in the counts, and each figure allows for whatever they may be. Label some of them.",
            )
        seen, finest = np.ones(len(n), bool), number_groups([self._by_proxy.of_cell, self._strata])[0]
        seen[blind] = False
        if cause := uneven_labelling(self.wholes, finest, self._rows * seen, self._was_drawn):
            yield Note(
                "labels-not-random",
                f"The labelled rows differ from the others{within} in {cause}, so they were not chosen at"
                f" random and the figures may be biased. Give what they were chosen by as {Options.strata}.",
            )

    def _describe(self, cells: Ints) -> str:
        """The strata of these cells, by their keys."""
        firsts = cells[np.unique(self._strata[cells], return_index=True)[1]]
        keys = self.layout.keys_of(STRATA) + [PROXY] * bool(self._proxy)
        columns = [(self.layout.name_of(key), as_coded(self.cells.keys[key])) for key in keys]
        if self.stated is None:
            columns[:0] = [
                ("predicted", Coded(model.predicted, model.classes.labels))
                for model in self.wholes
                if isinstance(model.predicted, np.ndarray)
            ]
        return listing(
            [
                " & ".join(
                    f"{name} {quotes([str(key.values[key.codes[cell]] or '')])}" for name, key in columns
                )
                for cell in firsts.tolist()
            ],
            3,
        )
