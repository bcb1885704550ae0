"""How often the intervals of segmentation metrics hold the true value, and equal models seem unequal."""

from functools import partial
from typing import NamedTuple

import numpy as np

import fourfold as ff
from simulations.tables import markdown, percent

IMAGES, SIDE, VOID = 50, 24, 255
# The true values are those of this many images.
ALL_IMAGES = 40_000
METRICS = {
    "mean IoU": "macro_iou",
    "mean Dice": "macro_dice",
    "IoU of a class": "iou[1]",
    "pixel accuracy": "accuracy",
}


class Scenes(NamedTuple):
    name: str
    shares: tuple[float, ...]
    """Of each class among the objects, which lie on a background of class 0."""
    objects: int
    """The most in an image."""
    errors: float
    """The mean chance that a model takes a whole object for another class, or misses it."""
    evenness: float = 4
    """The lower, the more images differ in how hard they are."""
    size_spread: float = 0.3
    """The standard deviation of the logarithm of an object's side."""

    def draw(self, random, images, models=1):
        """Synthetic masks of rectangles: the truth, then those of equally good models."""
        shares = np.array(self.shares) / sum(self.shares)
        hardness = random.beta(self.evenness * self.errors, self.evenness * (1 - self.errors), images)
        masks = np.zeros((models + 1, images, SIDE, SIDE), np.uint8)
        for _ in range(self.objects):
            kind = 1 + random.choice(len(shares), images, p=shares)
            is_there = random.random(images) < 0.7
            centre = random.uniform(0, SIDE, (2, images))
            reach = SIDE / 6 * random.lognormal(0, self.size_spread, images) * is_there
            _paint(masks[0], centre, reach, kind)
            for mask in masks[1:]:
                other = (1 + random.choice(len(shares), images, p=shares)) * (random.random(images) < 0.5)
                answer = np.where(random.random(images) < hardness, other, kind)
                moved = centre + random.normal(0, 0.1, centre.shape) * reach
                _paint(mask, moved, reach * random.lognormal(0, 0.1, images), answer)
        masks[0, :, 0] = VOID
        return masks


def _paint(masks, centre, reach, kind):
    down, across = np.abs(np.arange(SIDE) - centre[..., None]) < reach[:, None]
    np.copyto(masks, kind.astype(np.uint8)[:, None, None], where=down[:, :, None] & across[:, None, :])


SCENES = [
    Scenes("one object class", (1,), 2, 0.15),
    Scenes("4 classes", (1, 1, 1), 4, 0.15),
    Scenes("a strong model", (1, 1, 1), 4, 0.02),
    Scenes("a weak model", (1, 1, 1), 4, 0.6),
    Scenes("a few images fail", (1, 1, 1), 4, 0.1, evenness=0.5),
    Scenes("objects of very unlike size", (1, 1, 1), 4, 0.15, size_spread=0.9),
    Scenes("streets: 19 classes, 20 objects", tuple(1 / np.arange(2, 20)), 20, 0.2),
    Scenes("photos: 21 classes, 3 objects", (1,) * 20, 3, 0.2),
]


def line_of(scenes, repeats):
    random = np.random.default_rng(len(scenes.name))
    actual, predicted = scenes.draw(random, ALL_IMAGES)
    labelled = actual != VOID
    whole = ff.evaluate(actual=actual[labelled], predicted=predicted[labelled])
    truth, held, alarms = [whole[name].value for name in METRICS.values()], [], 0
    stated = {"ignore": VOID, "labels": whole.labels}
    for repeat in range(repeats):
        actual, *models = scenes.draw(random, IMAGES, models=2)
        both = ff.compare(actual=actual, predicted=models, **stated, metric="macro_iou", seed=repeat)
        report = both.reports[0]
        found = [report[name] for name in METRICS.values()]
        # A class that lies in too few images gets no interval, which is not a miss.
        held.append(
            [
                each.low <= true <= each.high if each.low < each.high else np.nan
                for each, true in zip(found, truth, strict=True)
            ]
        )
        alarms += both.verdict in ("better", "worse")
    shares = [percent(share, not 0.92 <= round(share, 3) <= 0.98) for share in np.nanmean(held, axis=0)]
    return [scenes.name, *shares, percent(alarms / repeats, alarms / repeats > 0.065)]


def report(repeats, each=map):
    return markdown(
        f"Coverage in % over {IMAGES} images, {repeats:,} samples a row",
        ["scenes", *METRICS, "false alarms"],
        list(each(partial(line_of, repeats=repeats), SCENES)),
    )
