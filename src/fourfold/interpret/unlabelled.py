"""Letting the labelled rows of each stratum stand for all of its rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fourfold.base.arrays import Array, Flags, Floats, Ints, divide, sum_by
from fourfold.base.errors import InputError
from fourfold.base.notes import Note
from fourfold.base.spelling import is_number, is_whole
from fourfold.base.text import listing, plural, quote, quotes
from fourfold.interpret.label_selection import uneven_labelling
from fourfold.interpret.missing import leaves_unlabelled
from fourfold.interpret.population import Population
from fourfold.interpret.predictions import Predictions
from fourfold.interpret.weights import weights_follow
from fourfold.options import Options
from fourfold.tally.cells import Cells, Coded, as_coded
from fourfold.tally.counting import number_groups
from fourfold.tally.layout import ACTUAL, PROXY, STRATA, Layout, numbered
from fourfold.tally.mass import Mass, Strata

# A part of a stratum that should hold this many labels, and holds none, was left out on purpose.
SURELY_DRAWN = 7
MOST_GRADES = 20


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
    def labelled(self) -> Ints:
        return np.flatnonzero(self._has_label)

    @cached_property
    def _rows(self) -> Array:
        """How many observations each cell holds."""
        mass = self._mass
        return mass.weight if mass.square is None else mass.n * (mass.weight > 0)

    def _totals(self, groups: Ints, values: Array) -> tuple[Floats, Floats]:
        """For each group, the sum over all its cells and over the labelled ones."""
        size, labelled = int(groups.max()) + 1, self.labelled
        return 1.0 * sum_by(groups, values, size), 1.0 * sum_by(groups[labelled], values[labelled], size)

    def _answers(self, model: Predictions) -> Ints:
        if model.given is not None and model.threshold is None:
            # As given, since an answer that is no class is counted by a truth that is not known here.
            return as_coded(self.cells.keys[numbered("predicted", model.number)]).codes
        return np.zeros(len(self.cells), np.int8) if model.predicted is None else np.asarray(model.predicted)

    @cached_property
    def _base(self) -> Ints:
        if self.stated is not None:
            return self.stated
        answers = list(map(self._answers, self.wholes))
        crossed = answers[0]
        for each in answers[1:]:
            crossed = number_groups([crossed, each])[0]
        return crossed if len(answers) == 1 else self._split(np.zeros(len(crossed), np.int8), crossed)

    @cached_property
    def _strata(self) -> Ints:
        return self._split(self._base, self._proxy.codes) if self._proxy else self._base

    def _split(self, strata: Ints, key: Ints) -> Ints:
        """Strata divided by a key. Parts that chance left nearly without labels stay with the rest."""
        parts, (parent, _) = number_groups([strata, key])
        rows, labels = self._totals(parts, self._rows)
        all_rows, all_labels = self._totals(strata, self._rows)
        is_thin = (labels < 2) & ~(rows * divide(all_labels, all_rows)[parent] >= SURELY_DRAWN)
        size, home = len(all_rows), np.arange(len(rows))
        # The thin parts of a stratum are one part, or if even that is thin, join its largest.
        stands = sum_by(parent[is_thin], labels[is_thin], size) >= 2
        order = np.lexsort([rows, np.where(stands[parent], is_thin, ~is_thin & (labels > 0))])
        host = np.zeros(size, np.intp)
        host[parent[order]] = order
        return np.asarray(np.where(is_thin, host[parent], home)[parts])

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
        weight, labelled = self._totals(self._strata, self._mass.weight)
        if not labelled.any():
            raise InputError(
                f"No row has a label in {quote(self.layout.name_of(ACTUAL))}. Label some: 'sample' chooses"
                " which are worth it."
            )
        return np.flatnonzero(((labelled == 0) & (weight > 0))[self._strata])

    def _design(self, strata: Ints, cells: Ints) -> Mass:
        """Of these cells, each labelled one scaled up to its stratum."""
        own = self._mass[cells]
        weight, labelled = self._totals(strata, self._mass.weight)
        square, labelled_square = self._totals(strata, self._mass.squares)
        factor = np.where(labelled > 0, divide(weight, labelled), 1)
        # All the rows are themselves a sample of what the model will meet.
        known = np.where(labelled > 0, np.clip(1 - divide(square, labelled_square * factor**2), 0, 1), 0)
        of_cell = strata[cells]
        found = Strata(of_cell, self._totals(strata, self._rows)[1], known) if own.cluster is None else None
        return Mass(
            own.n, own.weight * factor[of_cell], own.squares * factor[of_cell] ** 2, own.cluster, found
        )

    def models(self) -> list[Predictions]:
        labelled, blind, strata = self.labelled, self._blind, self._strata
        models, mass = [whole[labelled] for whole in self.wholes], self._design(strata, labelled)
        scale = np.nan_to_num(divide(mass.weight, models[0].mass.weight))
        observed = replace(mass, n=np.ceil(self._rows[labelled]).astype(np.int64))
        follows = weights_follow([replace(model, mass=observed) for model in models])
        # The truth of a row cannot have decided whether it was looked up.
        follows = "either" if follows == "truth" else follows
        population = Population(
            self.wholes[0],
            labelled,
            blind,
            replace(self._design(strata, np.append(labelled, blind)), follows=follows),
            self._grouping,
            self._proxy.recoded(self._proxy_classes(self._proxy)) if self._proxy else None,
            replace(self._design(self._base, labelled), follows=follows) if self._proxy else None,
        )
        gap = f"no label stands for {plural(population.blind_rows, 'row')}" if len(blind) else None
        mass = replace(mass, follows=follows, gap=gap)
        costs = {role: values * scale for role, values in models[0].costs.items()}
        models = [
            replace(model, mass=mass, costs=costs, population=replace(population, whole=whole))
            for model, whole in zip(models, self.wholes, strict=True)
        ]
        if len(models) > 1 or models[0].slices:
            models[0].check_covered("A comparison" if len(models) > 1 else "Slicing")
        return models

    def _proxy_classes(self, proxy: Coded) -> list[int]:
        classes = self.wholes[0].classes
        places: dict[object, int] = {name: place for place, name in enumerate(classes.names)}
        truth = as_coded(self.cells.keys[ACTUAL])
        # A table of one class against the rest has the other labels under one name.
        places = {label: 0 for label in truth.values if label is not None} | places
        return [places.get(value, -1) for value in proxy.values]

    @property
    def _grouping(self) -> str:
        keys = [] if self.wholes[0].predicted is None else ["predicted class"]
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
            f"{plural(int(n[self.labelled].sum()), 'labelled row')} of {n.sum():,} stand for the rest. That"
            f" assumes that they were chosen at random{within}.{other * (self.stated is None)}",
        )
        if len(blind := self._blind):
            yield Note(
                "stratum-without-label",
                f"No row is labelled among the {n[blind].sum():,} with {self._describe(blind)}. They are"
                " not in the counts, and each figure allows for whatever they may be. Label some of them.",
            )
        seen = np.ones(len(n), bool)
        seen[blind] = False
        if cause := uneven_labelling(self.wholes, self._strata, self._rows * seen, self._has_label):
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
                " and ".join(
                    f"{name} {quotes([str(key.values[key.codes[cell]] or '')])}" for name, key in columns
                )
                for cell in firsts.tolist()
            ],
            3,
        )
