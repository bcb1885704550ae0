"""The sign that the last periods' labels are not all in: rows without one are usually filed as negatives."""

from collections.abc import Iterator

import numpy as np

from fourfold.base.arrays import divide, sum_by
from fourfold.base.notes import Note
from fourfold.base.text import percentage
from fourfold.inference.binomial import fisher_p
from fourfold.inference.over_time import best_of_splits, split_gains
from fourfold.inference.settings import TEST_LEVEL
from fourfold.inference.shares import hit_shares
from fourfold.results.estimates import Estimates
from fourfold.results.evaluation.slices import slices_of
from fourfold.results.evaluation.slicing.timeline import timeline_of

# A share of positives has collapsed when at most this much of it is left.
COLLAPSED = 0.6
LAST_PART = 1 / 3


def late_label_notes(model: Estimates) -> Iterator[Note]:
    predictions, timeline = model.predictions, timeline_of(slices_of(model))
    if timeline is None or predictions.classes.positive is None or predictions.classes.task != "binary":
        return
    (cells, periods), size = timeline.dated, len(timeline.order)
    mass, positive = (
        predictions.mass[cells],
        np.asarray(predictions.actual)[cells] == predictions.classes.positive,
    )
    weight, hits = (sum_by(periods, each, size) for each in (mass.weight, mass.weight * positive))
    later_weight, later_hits = (np.cumsum(each[::-1])[::-1] for each in (weight, hits))
    earlier = divide(hits.sum() - later_hits, weight.sum() - later_weight)
    has_collapsed = (divide(later_hits, later_weight) <= COLLAPSED * earlier) & (earlier > 0)
    has_collapsed[: size - max(int(size * LAST_PART), 1)] = False
    if not has_collapsed.any():
        return
    start = int(
        np.where(has_collapsed, split_gains(np.nan_to_num(divide(hits, weight)), weight), -1).argmax()
    )
    shares = hit_shares(positive, mass, (periods >= start).astype(np.intp), 2)
    # More runs bring no more rows.
    trials = shares.trials(TEST_LEVEL) / (len(mass.trainings.cells_by_run) if mass.trainings else 1)
    p = fisher_p(shares.value[:1], trials[:1], shares.value[1:], trials[1:]).item()
    if best_of_splits(p, weight) < 1 - TEST_LEVEL:
        before, after = map(percentage, shares.value)
        yield Note(
            "labels-may-be-late",
            f"From {timeline.names[start]} on, {after} of the rows are positive, against {before} before. If"
            " their labels are still coming in, precision and F1 are too low there. Leave those rows out"
            " until then.",
        )
