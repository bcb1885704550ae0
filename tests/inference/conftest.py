from dataclasses import replace

import numpy as np
import pytest

from fourfold.measures.names import find_measure, is_of_one_class
from fourfold.measures.registry import METRICS, Basis
from fourfold.measures.values import why_inapplicable
from fourfold.tally.decisions import LabelSets, Members
from fourfold.tally.sample import Sample
from fourfold.tally.scores import ClassScores
from simulations.populations import mass_of, scored


class Rows:
    """Synthetic rows of some task and design, which can be sampled in any order and under any mass."""

    def __init__(self, task, design, size=60):
        random = np.random.default_rng(size)
        self.task, self.size, classes = task, size, 2 if task == "binary" else 4
        self.actual = random.integers(0, classes, size)
        self.truth = self.actual[:, None] == np.arange(classes)
        if task == "label sets":
            self.truth = random.random((size, classes)) < 0.4
        odds = np.exp(1.5 * self.truth + random.normal(size=(2, size, classes)))
        self.scores = odds / (odds + 2 if task == "label sets" else odds.sum(-1, keepdims=True))
        self.weight = random.lognormal(0, 0.5, size) if "weights" in design else None
        self.cluster = 7 * random.integers(0, 15, size) + 3 if "clusters" in design else None

    def samples(self, index=slice(None), mass=None):
        """Two models on the same cells."""
        actual, truth = self.actual[index], self.truth[index]
        mass = mass or mass_of(
            len(actual), *(x if x is None else x[index] for x in (self.weight, self.cluster))
        )
        if self.task != "label sets":
            return [scored(actual, score[index], mass) for score in self.scores]
        return [
            Sample(
                mass,
                LabelSets.between(Members.of(truth), Members.of(score[index] > 0.5), mass, np.ones(4, bool)),
                class_scores=ClassScores(truth, score[index], np.arange(4), mass, multilabel=True),
            )
            for score in self.scores
        ]

    def measures(self):
        """Everything that applies, with every prefix and for one class."""
        names = [
            *(name for name, m in METRICS.items() if m.listed),
            "f2",
            "top_2_accuracy",
            "partial_auc_0.3",
        ]
        prefixes = ("", "macro_", "micro_", "weighted_", "samples_")
        found = [measure for name in names for prefix in prefixes if (measure := find_measure(prefix + name))]
        found += [
            replace(measure, label=0)
            for measure in found
            if not measure.average
            and (is_of_one_class(measure.metric) or measure.metric.basis is Basis.TABLE)
        ]
        sample = self.samples()[0]
        return [measure for measure in found if not why_inapplicable(measure, sample)]


@pytest.fixture(params=["binary", "multiclass", "label sets"])
def task(request):
    return request.param


@pytest.fixture(params=["plain", "weights", "weights and clusters"])
def design(request):
    return request.param


@pytest.fixture
def make_rows():
    return Rows


@pytest.fixture
def rows(task, design):
    return Rows(task, design)
