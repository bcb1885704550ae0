"""The gains table of credit and marketing: rows in groups of equal size, from the highest scores down."""

from typing import Any

import numpy as np

from fourfold.base.arrays import Array, Ints, divide, sum_by
from fourfold.base.errors import InputError
from fourfold.base.kinds import Unfit, as_whole
from fourfold.base.text import amount
from fourfold.inference.groups import share_intervals
from fourfold.measures import binary
from fourfold.options import Options
from fourfold.render.frames import Document
from fourfold.render.numbers import figure
from fourfold.render.sections import Heading, Paragraph, Section, Table
from fourfold.results.estimate import finite
from fourfold.results.estimates import Estimates
from fourfold.results.evaluation.curves import MOST_BINS, scores_of
from fourfold.tally.scores import Scores, ScoreTable

DECILES = 10


def gains(model: Estimates, groups: int = DECILES, label: str | None = None) -> dict[str, Array]:
    try:
        as_whole(groups, 1, MOST_BINS)
    except Unfit as error:
        raise InputError(f"groups {error}") from None
    scores = scores_of(model, label)
    if scores.mass.has_runs:
        raise InputError(
            f"A gains table ranks each row once, but with {Options.run} each row has several scores. Give the"
            " rows of one run."
        )
    assert model.predictions.scored is not None
    scores = _with_weight(scores)
    places, mass = _groups_of(scores, groups), scores.mass
    size = int(places.max(initial=-1)) + 1
    positives, negatives = (
        sum_by(places, mass.weight * side, size) for side in (scores.positive, ~scores.positive)
    )
    lowest, highest = np.full(size, np.inf), np.full(size, -np.inf)
    in_own_units = scores.score * model.predictions.scored.sign + 0.0
    np.minimum.at(lowest, places, in_own_units)
    np.maximum.at(highest, places, in_own_units)
    rate, so_far = divide(positives, positives + negatives), ScoreTable(lowest, positives, negatives).counts
    bounds = share_intervals(scores.positive, places, size, mass, model.settings)
    return {
        "group": np.arange(1, size + 1),
        "rows": sum_by(places, mass.n, size),
        **({} if mass.square is None else {"weight": positives + negatives}),
        "min_score": lowest,
        "max_score": highest,
        "positives": positives,
        "rate": rate,
        "rate_low": bounds.low,
        "rate_high": bounds.high,
        "lift": divide(rate, divide(*binary.prevalence(so_far))),
        "cumulative_share": divide(*binary.predicted_rate(so_far)),
        "cumulative_capture": divide(*binary.recall(so_far)),
        "cumulative_lift": binary.lift(so_far.as_floats()),
        "ks": np.abs(binary.youden(so_far)),
    }


def _with_weight(scores: Scores) -> Scores:
    (cells,) = scores.mass.weight.nonzero()
    if not len(cells):
        raise InputError("No row has both a known truth and a weight, so there is nothing to rank.")
    return scores if len(cells) == len(scores.score) else scores.of_cells(cells, scores.mass[cells])


def _groups_of(scores: Scores, groups: int) -> Ints:
    """Tied rows stay together, in the group that holds the middle of them. Empty groups get no number."""
    weight = sum_by(scores.steps, scores.mass.weight, int(scores.steps.max()) + 1)
    middles = (np.cumsum(weight) - weight / 2) / weight.sum()
    # The slack keeps rounding in fractional weights from moving a middle that falls exactly on an edge.
    places = (middles * groups * (1 - 1e-12)).astype(np.intp)
    return np.asarray(np.unique(places, return_inverse=True)[1][scores.steps])


def gains_document(columns: dict[str, Array]) -> list[Document]:
    def plain(value: Any) -> Any:
        return finite(value) if isinstance(value, float) else value

    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, map(plain, row), strict=True)) for row in rows]


def _decimals(lowest: Array, highest: Array) -> int:
    """None for whole scores; otherwise three, or as many as tell the groups apart."""
    if all((each == each.round()).all() for each in (lowest, highest)):
        return 0
    return next((digits for digits in range(3, 12) if len(set(lowest.round(digits))) == len(lowest)), 12)


def gains_sections(columns: dict[str, Array]) -> list[Section]:
    is_weighted = "weight" in columns
    score = f"{{:,.{_decimals(columns['min_score'], columns['max_score'])}f}}".format
    shown = {
        "group": map(str, columns["group"]),
        "weight" if is_weighted else "rows": map(amount, columns["weight" if is_weighted else "rows"]),
        "min score": map(score, columns["min_score"]),
        "max score": map(score, columns["max_score"]),
        "positives": map(amount, columns["positives"]),
        "rate": map(figure, columns["rate"]),
        "lift": map(figure, columns["lift"]),
        "capture": map(figure, columns["cumulative_capture"]),
        "KS": map(figure, columns["ks"]),
    }
    size = len(columns["group"])
    fewer = f" Equal scores stay together, so there are only {size} of {DECILES} groups." * (size < DECILES)
    return [
        Heading("Gains, from the rows most likely to be positive"),
        Table(list(shown), list(zip(*shown.values(), strict=True)), "r" * len(shown)),
        Paragraph(
            f"Rate and lift are the group's own. Capture and KS count all the groups down to it.{fewer}"
        ),
    ]
