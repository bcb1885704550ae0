"""Synthetic models on the same rows, as a user would hand them to `compare`."""

from dataclasses import dataclass, replace

import numpy as np

import fourfold as ff


@dataclass(frozen=True)
class Contest:
    actual: np.ndarray
    answers: list
    """For each model, a score for each row or for each row and class; or else a label for each row."""
    design: dict

    @classmethod
    def drawn(cls, population, random, rows, models):
        """Of equally good models."""
        samples = population.draw(random, rows, models)
        mass = samples[0].mass
        design = {"weight": None if mass.squares is None else mass.weight, "cluster": mass.cluster}
        return cls(samples[0].decisions.actual, list(map(_answers, samples)), design)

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
        return ff.compare(actual=self.actual, **{role: models}, **self.design, **options)


def _answers(sample):
    return sample.decisions.predicted if sample.scores is None else sample.scores.score
