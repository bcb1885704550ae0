"""Counting rows now, to evaluate them later."""

from typing import Any

from fourfold.base.option import Stage, keywords
from fourfold.interpret.arguments import by_position
from fourfold.interpret.banding import BY_QUANTILE, refuse_quantiles
from fourfold.interpret.contestants import contestants
from fourfold.interpret.ignoring import PADDING
from fourfold.interpret.missing import complete_cells
from fourfold.interpret.opening import counted
from fourfold.interpret.planning import Output
from fourfold.options import MADE_COUNTS, Options, options_of
from fourfold.tally.cells import Coded
from fourfold.tally.layout import ACTUAL, MODEL, RUN
from fourfold.tally.tally import Tally


@keywords(*options_of(Stage.COLUMNS, Stage.MEANING, Stage.FILES, but=(*MADE_COUNTS,)))
def count(data: Any = None, answers: Any = None, **given: Any) -> Tally:
    """Reduce rows to a tally, which merges with others and can be evaluated or saved.

    The arguments are those of `evaluate`, and the tally remembers them. With `compare=True` they are those
    of `compare`, and the tally keeps the models' answers paired.
    """
    options = Options(**given)
    if options.compare and answers is None:
        content, rows = counted(*contestants(data, options), options)
    else:
        data, options = by_position(data, answers, options)
        content, rows = counted([data], [Output(options.predicted, options.score)], options)
    by_quantile = (name for name in content.layout.names_of("by") if name.endswith(BY_QUANTILE))
    refuse_quantiles(by_quantile, "so tallies of different rows would not merge")
    if rows is None:
        return Tally(content)
    truth = content.cells.keys[ACTUAL]
    may_be_spared = options.ignore or (isinstance(truth, Coded) and PADDING in truth.values)
    if len(content.cells) and not may_be_spared and options.correct is None:
        # Plain nulls are refused now, while their row can still be named.
        keys = dict(content.cells.keys)
        if options.label_separator is None:
            keys |= {name: _without_empty(key) for name, key in keys.items() if isinstance(key, Coded)}
        if MODEL in keys:
            # Whether a model without a run has only one shows when all its rows are together.
            keys.pop(RUN, None)
        complete_cells(content.cells, keys, content.layout, options.missing, rows.locate, "row")
    return Tally(content)


def _without_empty(column: Coded) -> Coded:
    return column.renamed([None if x == "" else x for x in column.values]) if "" in column.values else column
