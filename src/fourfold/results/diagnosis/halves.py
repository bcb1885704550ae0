"""The rows that are searched, and the others, on which what was found must hold."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Protocol

import numpy as np

from fourfold.base.arrays import Flags, Floats, Ints
from fourfold.base.errors import InputError
from fourfold.interpret.dataset import Dataset
from fourfold.interpret.meaning import interpret
from fourfold.interpret.model_names import baseline_first
from fourfold.interpret.predictions import Predictions
from fourfold.interpret.rows import Rows
from fourfold.results.diagnosis.columns import Features
from fourfold.results.diagnosis.conditions import Conjunction
from fourfold.results.diagnosis.readings import Values, values_of
from fourfold.sources.memory import Memory
from fourfold.sources.views import View
from fourfold.tally.cells import Cells, Coded, end_to_end, without
from fourfold.tally.mass import Mass

MOST_SEARCHED, FEWEST_SEARCHED = 250_000, 20_000
ENOUGH_CLUSTERS = 1000
# Rows times columns, which keeps the search of a wide table within memory.
MOST_VALUES = 20_000_000
# Synthetic data is often drawn with the same seed, and must not share its random numbers with the split.
OWN_STREAM = 0xD1A6
PATTERN = "pattern"


class Marked(NamedTuple):
    """All the rows, in cells that each lie on one side of the split and of every rule."""

    models: list[Predictions]
    rows: Ints
    is_searched: Flags
    members: list[Flags]


class Split(Protocol):
    searched: list[Predictions]
    index: Ints
    """Where each of their cells is among the `fetched` values."""

    @property
    def fetched(self) -> Iterable[Any]: ...

    def marked(self, rules: Sequence[Conjunction]) -> Marked: ...


def split_of(dataset: Dataset, features: Features) -> tuple[Split, list[View]]:
    rows = features.rows
    in_memory, is_engine = isinstance(rows.source, Memory), rows.source.name is None
    views = features.first_views(in_file=not in_memory and not is_engine)
    most = np.clip(MOST_VALUES // max(len(views), 1), FEWEST_SEARCHED, MOST_SEARCHED)
    share = min(float(most / dataset.rows_read), 0.5)
    # Long tables are lined up, and frequencies divided, row by row.
    needs_every_row = rows.plan.layout.is_long or has_frequencies(dataset.models[0])
    if in_memory or needs_every_row or (share == 0.5 and not is_engine):
        return InMemory(dataset, features, views, share), views
    return InEngine(dataset, features, views, share), views


def has_frequencies(model: Predictions) -> bool:
    return model.mass.square is None and model.mass.weight is not model.mass.n


def _share_of_clusters(mass: Mass, share: float) -> float:
    """A few huge clusters would show little of how clusters vary, so more give a part of their rows."""
    return 1.0 if mass.cluster is None else min(max(share, ENOUGH_CLUSTERS / len(mass.clusters[1])), 0.5)


def views_in(rules: Sequence[Conjunction]) -> list[View]:
    return list(dict.fromkeys(each.view for rule in rules for each in rule.conditions))


class InMemory:
    def __init__(self, dataset: Dataset, features: Features, views: Sequence[View], share: float) -> None:
        self._features, (models, self._places) = features, dataset.one_by_one()
        self._models = baseline_first(models, dataset.layout, dataset.options)
        mass, random = self._models[0].mass, np.random.default_rng([dataset.options.seed, OWN_STREAM])
        self._rows, is_drawn = mass.n, np.array(True)
        if mass.cluster is not None:
            # By their first rows, so that it does not matter how a source numbered the clusters.
            _, firsts, cluster = np.unique(mass.cluster, return_index=True, return_inverse=True)
            turns = random.permutation(len(firsts))[firsts.argsort().argsort()]
            of_clusters = _share_of_clusters(mass, share)
            self._is_searched = (turns < of_clusters * len(firsts))[cluster]
            is_drawn = random.random(len(mass.n)) < share / of_clusters
        elif has_frequencies(self._models[0]):
            self._is_searched = self._divided(mass.weight, random)
        else:
            self._is_searched = random.random(len(mass.n)) < share
        cells = np.flatnonzero(self._is_searched & is_drawn)
        self.searched, self.index = [model[cells] for model in self._models], self._places[cells]
        self.fetched = features.rows.viewed(views) if views else []

    def _divided(self, counts: Floats, random: np.random.Generator) -> Flags:
        """A row that stands for many gives some of them to each side, as its own outcome must not decide."""
        whole, size = np.floor(counts), len(counts)
        part = random.binomial(whole.astype(np.int64), 0.5) + (counts - whole) * (random.random(size) < 0.5)
        weight = np.append(part, counts - part)
        (kept,) = np.append(part > 0, (part < counts) | (counts == 0)).nonzero()
        models = [model[kept % size] for model in self._models]
        mass = replace(models[0].mass, weight=weight[kept])
        self._models, self._places = [replace(m, mass=mass) for m in models], self._places[kept % size]
        self._rows = np.append(part > 0, part == 0)[kept].astype(np.int64)
        return kept < size

    def marked(self, rules: Sequence[Conjunction]) -> Marked:
        values = self._features.values(views_in(rules), self._places)
        return Marked(self._models, self._rows, self._is_searched, [rule.holds(values) for rule in rules])


class InEngine:
    """The sample's counts are taken from those of all the rows, so an engine need keep no order."""

    def __init__(self, dataset: Dataset, features: Features, views: Sequence[View], share: float) -> None:
        from fourfold.sources.sampled import Queried, drawn

        source, options = features.rows.source, dataset.options
        assert isinstance(source, Queried)
        self._dataset, self._features, self._source = dataset, features, source
        of_clusters = _share_of_clusters(dataset.models[0].mass, share)
        self._cells, self._places, self.fetched = drawn(
            source, features.rows.plan, views, (of_clusters, share / of_clusters), options.seed, options.na
        )
        self._by_view = dict(zip(views, self.fetched, strict=True))
        # Beside all the rows, the sample gets their classes and their reading of the scores.
        whole = features.rows.content.cells
        models, origin = self._interpreted([whole, self._cells])
        (cells,) = (origin >= len(whole)).nonzero()
        self.searched, self.index = (
            [model[cells] for model in models],
            self._places[origin[cells] - len(whole)],
        )

    def _interpreted(self, parts: Sequence[Cells]) -> tuple[list[Predictions], Ints]:
        cells, layout = end_to_end(parts), self._features.rows.content.layout
        models, _, kept, *_ = interpret(cells, layout, self._dataset.options, lambda *_: None)
        models = baseline_first(models, self._dataset.layout, self._dataset.options)
        return models, np.arange(len(cells)) if kept is None else kept

    def marked(self, rules: Sequence[Conjunction]) -> Marked:
        features, views = self._features, views_in(rules)
        whole, of_whole = self._counted(rules) if rules else (features.rows.content.cells, {})
        of_sample = {
            view: values_of(view, self._by_view[features.fetched_as[view]], features.na)[0][self._places]
            for view in views
        }
        sample = _with_patterns(self._cells, rules, of_sample)
        rest = without(_with_patterns(whole, rules, of_whole), sample)
        if rest is None or whole.rows != features.rows.content.cells.rows:
            raise _changed(features.rows)
        models, origin = self._interpreted([_without_patterns(part) for part in (rest, sample)])
        pattern = np.concatenate([_patterns(part) for part in (rest, sample)])[origin]
        mass, is_searched = models[0].mass, origin >= len(rest)
        if mass.cluster is not None:
            # A cluster that gave a row to the sample confirms nothing.
            is_searched = np.isin(mass.cluster, mass.cluster[is_searched])
        return Marked(models, mass.n, is_searched, [(pattern >> k) & 1 > 0 for k in range(len(rules))])

    def _counted(self, rules: Sequence[Conjunction]) -> tuple[Cells, dict[View, Values]]:
        from fourfold.sources.sampled import counted_by

        features, cuts = self._features, dict[View, list[float]]()
        for condition in (each for rule in rules for each in rule.conditions):
            cuts.setdefault(features.fetched_as[condition.view], []).extend(condition.cuts)
        rising = {view: np.unique(np.array(own, np.float64)) for view, own in cuts.items()}
        cells, fetched = counted_by(self._source, features.rows.plan, rising, features.na)
        by_view = dict(zip(cuts, fetched, strict=True))
        return cells, {
            view: values_of(view, own, features.na)[0] if isinstance(own, Coded) else own
            for view in views_in(rules)
            for own in [by_view[features.fetched_as[view]]]
        }


def _with_patterns(cells: Cells, rules: Sequence[Conjunction], values: dict[View, Values]) -> Cells:
    """With one more key, whose bits say which rules a cell meets."""
    bits = sum((rule.holds(values) << k for k, rule in enumerate(rules)), np.zeros(len(cells), np.int64))
    return replace(cells, keys={**cells.keys, PATTERN: bits})


def _patterns(cells: Cells) -> Ints:
    return np.asarray(cells.keys[PATTERN])


def _without_patterns(cells: Cells) -> Cells:
    return replace(cells, keys={name: key for name, key in cells.keys.items() if name != PATTERN})


def _changed(rows: Rows) -> InputError:
    return InputError(
        "The rows were not the same each time they were read. Save them first, as to a Parquet file.",
        rows.source.name,
    )
