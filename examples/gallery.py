"""Redraw the pictures in docs/images from seeded synthetic data."""

import io
from pathlib import Path

import numpy as np
from matplotlib import pyplot
from matplotlib.figure import Figure
from PIL import Image

import fourfold as ff

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"
ROWS = 6_000
COUNTRIES = ("Brazil", "Canada", "France", "India", "Japan", "Kenya", "Mexico", "Poland")
CANDIDATES = ["current", "small", "linear", "forest", "tuned"]
ANIMALS = ("cat", "lynx", "fox", "dog", "wolf", "deer", "horse", "sheep", "goat", "cow")


def fraud_models(random: np.random.Generator) -> ff.Comparison:
    """An old and a new model of fraud. The new one is better, and both do badly in one country."""
    country = random.choice(COUNTRIES, ROWS, p=np.array([3, 2, 3, 5, 4, 1, 2, 1]) / 21)
    fraud = random.random(ROWS) < 0.15
    evidence, scores = random.normal(size=ROWS), {}
    for name, skill, boldness in (("old", 1.4, 1.5), ("new", 2.0, 1.0)):
        noise = 0.8 * evidence + 0.6 * random.normal(size=ROWS)
        signal = skill * fraud * np.where(country == "Japan", 0.6, 1) + noise
        log_odds = skill * (signal - skill / 2) + np.log(0.15 / 0.85)
        scores[name] = 1 / (1 + np.exp(-boldness * log_odds))
    actual = np.where(fraud, "fraud", "genuine")
    return ff.compare(actual=actual, score=scores, positive="fraud", by={"country": country})


def animal_model(random: np.random.Generator, names: tuple[str, ...]) -> ff.Evaluation:
    """A model that mostly mistakes a class for its neighbours in the list."""
    actual = random.integers(0, len(names), ROWS // 2)
    likeness = np.exp(-np.abs(actual[:, None] - np.arange(len(names))))
    logits = random.uniform(2.5, 4.5, len(names)) * likeness + random.normal(size=likeness.shape)
    return ff.evaluate(actual=np.array(names)[actual], score=logits, logits=True, labels=names)


def save(figure: Figure, name: str, dpi: int = 90) -> None:
    """Few colours keep a file small, but would put bands in a heatmap."""
    drawn = io.BytesIO()
    figure.savefig(drawn, format="png", dpi=dpi)
    pyplot.close(figure)
    picture = Image.open(drawn).convert("RGB")
    if not any(ax.images for ax in figure.axes):
        picture = picture.quantize(256, Image.Quantize.MAXCOVERAGE)
    picture.save(IMAGES / f"{name}.png", optimize=True)


def fading_model() -> ff.Evaluation:
    """Its recall falls slowly over half a year."""
    random, day = np.random.default_rng(1), np.arange(182).repeat(60)
    actual = random.random(len(day)) < 0.3
    flagged = random.random(len(day)) < np.where(actual, 0.85 - day / 1820, 0.1)
    rows = {"actual": actual, "predicted": flagged, "day": np.datetime64("2026-01-05") + day}
    return ff.evaluate(rows, by="day:week", metric="recall")


def main() -> None:
    random = np.random.default_rng(0)
    comparison, animals = fraud_models(random), animal_model(random, ANIMALS)
    new, few_animals = comparison.reports[1], animal_model(random, ANIMALS[:4])
    choice = new.choose_threshold(cost_fp=1, cost_fn=4)
    tickets = ff.evaluate(Path(__file__).with_name("tickets.csv"))
    when_sure = tickets.choose_threshold("coverage", require="accuracy>=0.98", confidence=0.95)
    charts = {
        "heatmap": new.plot.heatmap,
        "heatmap-classes": animals.plot.heatmap,
        "bars": new.plot.bars,
        "roc": comparison.plot.roc,
        "roc-classes": few_animals.plot.roc,
        "pr": comparison.plot.pr,
        "threshold": choice.plot.threshold,
        "scores": new.plot.scores,
        "calibration": comparison.plot.calibration,
        "gain": comparison.plot.gain,
        "decision": comparison.plot.decision,
        "risk-coverage": when_sure.plot.risk_coverage,
        "slices": new.plot.slices,
        "trend": fading_model().plot.trend,
        "differences": comparison.plot.differences,
        "ranking": ff.compare(Path(__file__).with_name("candidates.csv"), score=CANDIDATES).plot.ranking,
        "segments": ff.diagnose(Path(__file__).with_name("claims.csv"), metric="recall").plot.segments,
    }
    IMAGES.mkdir(exist_ok=True)
    for name, draw in charts.items():
        save(draw().figure, name)
    overview = Figure((14.5, 9), layout="constrained")
    overview.get_layout_engine().set(wspace=0.05, hspace=0.04, w_pad=0.1, h_pad=0.1)
    shown = ("heatmap-classes", "roc", "calibration", "threshold", "scores", "slices")
    for name, ax in zip(shown, overview.subplots(2, 3).flat, strict=True):
        charts[name](ax)
    save(overview, "overview", dpi=96)


if __name__ == "__main__":
    main()
