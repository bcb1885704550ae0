"""Methods that were each trained several times, and questions that were each asked several times."""

from functools import partial

import numpy as np

from simulations.trainings import COUNTS, SKILL, table

# How far a run's skill, the gap between the classes' mean scores, lies from its method's.
SCATTERS = {
    "none": lambda random, runs, _: np.zeros(runs),
    "in both methods": lambda random, runs, _: random.normal(0, 0.2, runs),
    "one run in 10 is poor": lambda random, runs, _: (
        random.normal(0, 0.05, runs) - (random.random(runs) < 0.1)
    ),
    "in one method": lambda random, runs, which: random.normal(0, 0.2 * which, runs),
}


def seeded_runs(random, gain, runs, scatter, rows=1000):
    """Some rows are hard for all, some for one method, and some for one run."""
    actual, hard = random.random(rows) < 0.3, random.normal(0, 0.8, rows)
    scores = {}
    for which, name in enumerate("ab"):
        skill = SKILL + which * gain + SCATTERS[scatter](random, runs, which)
        noise = hard + random.normal(0, 0.4, rows) + random.normal(0, 0.45, (runs, rows))
        scores[name] = 1 / (1 + np.exp(-skill[:, None] * (actual - 0.5) - noise).ravel())
    design = {"run": np.repeat(np.arange(runs), rows), "id": np.tile(np.arange(rows), runs)}
    first = {"actual": actual, "score": {name: each[:rows] for name, each in scores.items()}}
    return {"actual": np.tile(actual, runs), "score": scores, **design}, first


def attempted(random, gain, attempts, questions=100):
    """Each model finds other questions hard, and is asked each several times."""
    hard = random.normal(0, 2, questions)
    ease = [1 / (1 + np.exp(hard + random.normal(0, 1, questions) - 0.5 - each)) for each in (0, gain)]
    flags = random.random((2, questions * attempts)) < np.repeat(ease, attempts, 1)
    ids = np.repeat(np.arange(questions), attempts)
    long = {"correct": flags.ravel(), "model": np.repeat([0, 1], len(ids)), "id": np.tile(ids, 2)}
    return long, {"correct": dict(zip("ab", flags, strict=True))}


def report(repeats, each=map):
    of_runs = {(s, runs): partial(seeded_runs, runs=runs, scatter=s) for s in SCATTERS for runs in COUNTS}
    of_attempts = {(count,): partial(attempted, attempts=count) for count in COUNTS}
    return "\n".join(
        [
            table("runs", ["scatter", "runs", "one run each"], of_runs, 0.5, repeats, each),
            table("attempts", ["attempts", "without id"], of_attempts, 0.7, repeats, each, ["accuracy"]),
        ]
    )
