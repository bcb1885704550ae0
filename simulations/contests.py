"""Synthetic models on the same rows, as a user would hand them to `compare`."""

from dataclasses import dataclass, replace

import numpy as np

import fourfold as ff
from simulations.populations import Population


@dataclass(frozen=True)
class Retrained:
    """Each model is trained several times, and each training spoils its own share of the rows."""

    population: Population
    runs: int
    most_spoilt: float = 0.1

    @property
    def name(self):
        return f"{self.population.name}, {self.runs} runs"


@dataclass(frozen=True)
class Contest:
    actual: np.ndarray
    answers: list
    """For each model, a score for each row or for each row and class; or else a label for each row."""
    design: dict

    @classmethod
    def drawn(cls, population, random, rows, models):
        """Of equally good models."""
        if isinstance(population, Retrained):
            return cls._of_runs(population, random, rows, models)
        samples = population.draw(random, rows, models)
        mass = samples[0].mass
        design = {"weight": None if mass.square is None else mass.weight, "cluster": mass.cluster}
        return cls(samples[0].decisions.actual, list(map(_answers, samples)), design)

    @classmethod
    def _of_runs(cls, retrained, random, rows, models):
        runs = retrained.runs
        each = cls.drawn(retrained.population, random, rows, models * runs)
        for training in range(models * runs):
            each = each.spoilt(random, training, random.uniform(0, retrained.most_spoilt))
        design = dict(zip(("run", "id"), np.divmod(np.arange(runs * rows), rows), strict=True))
        return cls(np.tile(each.actual, runs), list(np.reshape(each.answers, (models, -1))), design)

    def spoilt(self, random, model, share, like=None):
        """That model, or another's copy in its place, answers this share of rows as it would other rows."""
        own = self.answers[model if like is None else like]
        rows = np.arange(len(own))
        rows = np.where(random.random(len(own)) < share, random.permutation(rows), rows)
        return replace(
            self, answers=[own[rows] if k == model else each for k, each in enumerate(self.answers)]
        )

    def compared(self, **options):
        role = "score" if self.answers[0].dtype.kind == "f" else "predicted"
        models = {str(number): each for number, each in enumerate(self.answers)}
        design = {name: column for name, column in self.design.items() if column is not None}
        table = {"actual": self.actual, **models, **design}
        return ff.compare(table, actual="actual", **{role: list(models)}, **{n: n for n in design}, **options)


def _answers(sample):
    return sample.decisions.predicted if sample.scores is None else sample.scores.score
