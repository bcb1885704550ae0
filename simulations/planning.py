"""Whether the rows that `rows_needed` asks for give the interval, or the power, that was planned."""

import numpy as np
from scipy.special import ndtr, ndtri

import fourfold as ff
from simulations.tables import markdown, percent

PILOT_ROWS = 50_000


def labels(prevalence, *models, alike=0.0):
    """Each model is its recall and its specificity. `alike` is how often two models share their luck."""

    def draw(random, rows):
        actual, luck = random.random(rows) < prevalence, random.random((2, rows))
        luck[1] = np.where(random.random(rows) < alike, luck[0], luck[1])
        right = [own < np.where(actual, *model) for own, model in zip(luck, models, strict=False)]
        return {"actual": actual, "predicted": [actual == each for each in right]}

    return draw


def scores(prevalence, *aucs, spread=1.0, alike=0.0):
    """Normal scores. The positives' are `spread` times as wide as the negatives'."""

    def draw(random, rows):
        actual, noise = random.random(rows) < prevalence, random.normal(size=(2, rows))
        noise[1] = alike * noise[0] + (1 - alike**2) ** 0.5 * noise[1]
        lifts = ndtri(aucs) * np.hypot(1, spread)
        found = [np.where(actual, lift + spread * own, own) for lift, own in zip(lifts, noise, strict=False)]
        return {"actual": actual, "score": [ndtr(each / 2 - 1) for each in found]}

    return draw


def classes(count, *accuracies, alike=0.0):
    """Classes whose sizes fall as 1, 1/2, 1/3 and so on."""
    sizes = 1 / np.arange(1, count + 1)

    def draw(random, rows):
        actual, luck = random.choice(count, rows, p=sizes / sizes.sum()), random.random((2, rows))
        luck[1] = np.where(random.random(rows) < alike, luck[0], luck[1])
        wrong = (actual + random.integers(1, count, rows)) % count
        found = [np.where(own < each, actual, wrong) for own, each in zip(luck, accuracies, strict=False)]
        return {"actual": actual, "predicted": found}

    return draw


def with_f1(f1, prevalence):
    """As many false positives as false negatives."""
    return f1, 1 - prevalence * (1 - f1) / (1 - prevalence)


RARE, COMMON = {"prevalence": 0.05}, {"prevalence": 0.3}
# The metric, what is wanted, what is expected (None takes a pilot), a remark, and how the rows really arise.
STUDIES = [
    ("accuracy", {"margin": 0.05}, {"expected": 0.8}, "", labels(0.5, (0.8, 0.8))),
    ("accuracy", {"margin": 0.02}, {"expected": 0.98}, "", labels(0.5, (0.98, 0.98))),
    ("recall", {"margin": 0.03}, {"expected": 0.9, **RARE}, "", labels(0.05, (0.9, 0.97))),
    ("precision", {"margin": 0.05}, {"expected": 0.7, **RARE}, "", labels(0.05, with_f1(0.7, 0.05))),
    ("f1", {"margin": 0.05}, {"expected": 0.7, **RARE}, "", labels(0.05, with_f1(0.7, 0.05))),
    ("roc_auc", {"margin": 0.03}, {"expected": 0.9, **RARE}, "equal spread", scores(0.05, 0.9)),
    ("roc_auc", {"margin": 0.03}, {"expected": 0.9, **RARE}, "double spread", scores(0.05, 0.9, spread=2)),
    ("roc_auc", {"margin": 0.05}, {"expected": 0.75, **COMMON}, "equal spread", scores(0.3, 0.75)),
    ("roc_auc", {"margin": 0.03}, None, "equal spread", scores(0.05, 0.9)),
    ("average_precision", {"margin": 0.05}, None, "", scores(0.1, 0.9, spread=2)),
    ("mcc", {"margin": 0.05}, None, "", labels(0.1, (0.7, 0.95))),
    ("macro_f1", {"margin": 0.03}, None, "10 classes", classes(10, 0.8)),
    ("accuracy", {"difference": 0.2}, {"expected": 0.7}, "", labels(0.5, (0.7, 0.7), (0.9, 0.9))),
    (
        "accuracy",
        {"difference": 0.02, "power": 0.9},
        {"expected": 0.85, "correlation": 0.74},
        "",
        labels(0.5, (0.85, 0.85), (0.87, 0.87), alike=0.805),
    ),
    ("recall", {"difference": 0.1}, {"expected": 0.8, **COMMON}, "", labels(0.3, (0.8, 0.9), (0.9, 0.8))),
    (
        "f1",
        {"difference": 0.1},
        {"expected": 0.7, **RARE},
        "",
        labels(0.05, with_f1(0.7, 0.05), with_f1(0.8, 0.05)),
    ),
    (
        "roc_auc",
        {"difference": 0.05},
        {"expected": 0.8, **COMMON, "correlation": 0.7},
        "equal spread",
        scores(0.3, 0.8, 0.85, alike=0.7),
    ),
    ("roc_auc", {"difference": 0.05}, None, "equal spread", scores(0.3, 0.8, 0.85, alike=0.7)),
    ("macro_f1", {"difference": None}, None, "10 classes", classes(10, 0.8, 0.84, alike=0.7)),
]


def result_of(rows):
    actual, (role, models) = rows.pop("actual"), rows.popitem()
    if len(models) == 1:
        return ff.evaluate(actual=actual, **{role: models[0]})
    return ff.compare(actual=actual, **{role: dict(zip("ab", models, strict=True))})


def outcome(study, repeats):
    """The plan; and the median margin of its studies, or the share of them that showed the difference."""
    (metric, wanted, expected, _, draw), random = study, np.random.default_rng(0)
    pilot = None if expected else result_of(draw(random, PILOT_ROWS))
    rows = ff.rows_needed(metric, pilot, **wanted, **expected or {})
    found = [result_of(draw(random, rows))[metric] for _ in range(repeats)]
    if "margin" in wanted:
        return rows, float(np.median([(each.high - each.low) / 2 for each in found]))
    return rows, float(np.mean([each.p < 0.05 and each.value > 0 for each in found]))


def report(repeats):
    lines = []
    for study in STUDIES:
        (rows, found), (metric, _, expected, remark, _) = outcome(study, repeats), study
        plan = rows.to_dict()
        given = ", ".join(f"{name} {value}" for name, value in (expected or {}).items()) or "a pilot"
        if plan["margin"]:
            ends = f"± {plan['margin']:.3f}", f"± {found:.3f}"
        else:
            ends = f"{plan['difference']:+.2f} in {100 * plan['power']:.0f}%", f"{percent(found)}%"
        lines.append([metric, given + f"; {remark}" * bool(remark), f"{rows:,}", *ends])
    header = ["metric", "planned from", "rows", "planned", "found"]
    return markdown(f"Plans and their outcomes, {repeats:,} studies a row", header, lines)
