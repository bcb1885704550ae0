"""Methods that are cross-validated."""

from functools import partial

import numpy as np

from simulations.trainings import COUNTS, SKILL, table


def nearest_mean(train, actual, test):
    means = train[~actual].mean(0), train[actual].mean(0)
    return 1 / (1 + np.exp(-(test - np.mean(means, 0)) @ (means[1] - means[0])))


def neighbours(train, actual, test, count):
    distances = (train**2).sum(1) - 2 * test @ train.T
    return actual[np.argpartition(distances, count)[:, :count]].mean(1)


LEARNERS = {
    "nearest mean": nearest_mean,
    "1 neighbour": partial(neighbours, count=1),
}


def cross_validated(random, gain, folds, learner, repeats=1, rows=300, features=5):
    """Two methods that are really trained, each on features of its own that say as much as the other's."""
    actual = random.random(rows) < 0.4
    shifts = (SKILL + np.array([0, gain])) / features**0.5
    tables = [random.normal(size=(rows, features)) + shift * actual[:, None] for shift in shifts]
    fold = np.array([random.permutation(rows) % folds for _ in range(repeats)])
    scores = np.empty((2, repeats, rows))
    for which, repeat, k in np.ndindex(2, repeats, folds):
        own, held = tables[which], fold[repeat] == k
        scores[which, repeat, held] = LEARNERS[learner](own[~held], actual[~held], own[held])
    pooled = {
        "actual": np.tile(actual, repeats),
        "score": dict(zip("ab", scores.reshape(2, -1), strict=True)),
    }
    design = {"fold": fold.ravel(), "run": np.repeat(np.arange(repeats), rows) if repeats > 1 else None}
    return pooled | design, pooled


def report(repeats, each=map):
    cases = {
        (learner, f"{times} × {folds}" if times > 1 else folds): partial(
            cross_validated, folds=folds, learner=learner, repeats=times
        )
        for learner in LEARNERS
        for times, folds in (*((1, count) for count in COUNTS), (3, 5))
    }
    return table("folds", ["learner", "folds", "pooled"], cases, 1.0, repeats, each)
