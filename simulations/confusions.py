"""Populations that are a confusion table, so that their true values are exact and samples are cheap."""

from dataclasses import dataclass

import numpy as np

from fourfold.measures.values import value_of
from fourfold.tally.mass import Mass
from simulations.populations import labelled, mass_of


@dataclass(frozen=True, eq=False)
class Confusions:
    name: str
    chances: np.ndarray
    """Of each pair of an actual class, on the first axis, and a predicted one."""

    def _sample(self, table):
        actual, predicted = table.nonzero()
        held = table[actual, predicted]
        return labelled(actual, predicted, Mass(np.ceil(held).astype(int), held), len(table))

    def draw(self, random, rows):
        return [self._sample(random.multinomial(rows, self.chances.ravel()).reshape(self.chances.shape))]

    def draw_beside(self, rival, random, rows):
        """The answers of this model and of one for the same classes, which share their luck on most rows."""
        size, shares = len(self.chances), self.chances.sum(1)
        actual, shared, mass = random.choice(size, rows, p=shares), random.random(rows), mass_of(rows)
        samples = []
        for model in (self, rival):
            luck = np.where(random.random(rows) < 0.8, shared, random.random(rows))
            # Counting on from the actual class makes good luck a right answer for both.
            onward = (np.arange(size)[:, None] + np.arange(size)) % size
            bounds = (np.take_along_axis(model.chances, onward, 1) / shares[:, None]).cumsum(1)
            steps = (luck[:, None] > bounds[actual]).sum(1)
            samples.append(labelled(actual, (actual + steps) % size, mass, size))
        return samples

    def truth(self, measures):
        values = np.array([value_of(measure, self._sample(self.chances)) for measure in measures])
        return lambda _total: values


def _of_recalls(name, shares, recalls, mistakes):
    """`mistakes` holds, for each actual class, how much its errors favour each other class."""
    mistakes = mistakes * (1 - np.eye(len(shares)))
    answers = np.diag(recalls) + (1 - recalls)[:, None] * mistakes / mistakes.sum(1, keepdims=True)
    return Confusions(name, shares[:, None] / shares.sum() * answers)


def many_classes(classes, skew=1.0, first=0.9, last=0.3, pull=1.0, name=None):
    """Shares fall as 1 / rank ** `skew`, and recall from `first` to `last`.

    Errors go to each class in proportion to its share ** `pull`, so evenly if that is 0.
    """
    ranks = np.arange(1.0, classes + 1)
    recalls = first + (last - first) * np.log(ranks) / np.log(classes)
    return _of_recalls(name, ranks**-skew, recalls, ranks ** (-skew * pull))


def erratic_classes(classes, seed, blind=0.0, name=None):
    """Log-normal shares, recalls that ignore them, and a few favourite mistakes for each class.

    The model is `blind` to that share of the classes, the rarest: it never answers with one.
    """
    random = np.random.default_rng(seed)
    shares = np.sort(random.lognormal(0, 1.3, classes))[::-1]
    known = np.arange(classes) < classes * (1 - blind)
    mistakes = random.gamma(0.1, size=(classes, classes)) * known
    return _of_recalls(name, shares, random.beta(2, 1, classes) * known, mistakes)


def grades(shares, near, far, name=None):
    """Ordered classes. A share `near` of the rows is off by one, and `far` goes to the furthest class."""
    size, places = len(shares), np.arange(len(shares))
    distance = abs(places[:, None] - places)
    kinds = [(near, distance == 1), (far, distance == distance.max(1, keepdims=True))]
    mistakes = sum(rate * kind / kind.sum(1, keepdims=True) for rate, kind in kinds)
    return _of_recalls(name, np.array(shares, float), np.full(size, 1 - near - far), mistakes)


def diagnostic(prevalence, recall, specificity, name=None):
    shares = np.array([1 - prevalence, prevalence])
    return _of_recalls(name, shares, np.array([specificity, recall]), 1.0)
