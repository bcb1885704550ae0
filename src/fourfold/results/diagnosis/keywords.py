"""The options of `diagnose`. No tally or evaluation knows its own, so they stand apart."""

from collections.abc import Sequence
from typing import Any

from fourfold.base import kinds
from fourfold.base.kinds import Kind, Unfit, as_list
from fourfold.base.option import Option, Stage
from fourfold.options import Options, options_of

DEEPEST = 4


def _names(given: Any) -> Sequence[str]:
    names = as_list(given)
    if not names or hasattr(given, "columns") or not all(isinstance(name, str | int) for name in names):
        raise Unfit("takes the names of one or more columns. Give the table itself as the first argument.")
    return list(map(str, names))


FEATURES: Option[Sequence[str]] = Option(
    Stage.COLUMNS,
    Kind(Any, _names, (), "A,B,C", repeats=True),
    "The columns to search, if not all that have no other role.",
    "features",
)
DEPTH = Option(
    Stage.RESULT,
    Kind(int, lambda depth: kinds.as_whole(depth, 1, DEEPEST), 2, "NUMBER"),
    "The most conditions that a segment's rule may have.",
    "depth",
)
METRIC = Option(
    Stage.RESULT,
    kinds.text("NAME"),
    "What to be weak in, if not accuracy, or recall where positives are rare.",
    "metric",
)
SEARCHING = (FEATURES, METRIC, DEPTH, Options.level, Options.interval, Options.seed)
READING_ROWS = (
    *(Options.actual, Options.predicted, Options.score, Options.correct),
    *(Options.weight, Options.cluster, Options.strata, Options.id, Options.model, Options.compare),
    Options.baseline,
    *options_of(Stage.MEANING, but=(Options.scheme,)),
    *options_of(Stage.FILES),
)
