"""How to read the rows that a chosen threshold is checked on."""

from typing import Any

from fourfold.base.errors import InputError
from fourfold.base.option import Stage
from fourfold.interpret.opening import is_paths
from fourfold.interpret.picking import SAMPLE_COLUMNS
from fourfold.options import Options
from fourfold.results.abstention.answered import Answered
from fourfold.results.estimates import Estimates
from fourfold.sources.saved import is_counted
from fourfold.tally.layout import ACTUAL, CLUSTER, PROXY, STRATA, WEIGHT, Layout


def holdout_options(data: Any, layout: Layout, tuning: Estimates) -> Options:
    """Those that read `data` with the same columns and meanings as the tuning rows."""
    model = tuning.predictions
    place, abstains = model.classes.positive, isinstance(tuning, Answered)
    positive = None if place is None else model.classes.names[place]
    options = tuning.options.but(positive=positive, truth=None, id=None, abstain_below=None)
    if model.scored and model.scored.values.ndim == 1 and abstains:
        # Other rows might be guessed at otherwise.
        is_confidence = model.scored.of == "prediction" or model.scored.confidence is not None
        options = options.but(score_of="predicted" if is_confidence else "positive")
    if is_counted(data):
        return options
    if not is_paths(data):
        options = options.but(**dict.fromkeys(options.given(Stage.FILES)))
    names = layout.of_model(model.number) | {"by": layout.names_of("by")}
    roles = [ACTUAL, "score", WEIGHT, CLUSTER, STRATA, PROXY]
    # A threshold takes the place of predicted labels, but a confidence is in them.
    if abstains and model.threshold is None:
        roles.append("predicted")
    else:
        names["predicted"] = []
    if not all(names[role] for role in roles if layout.keys_of(role)):
        raise InputError(
            "The data was given without column names, so pass the holdout as holdout=evaluate(...)."
        )
    # Other rows have a sample's columns only if they are a sample too, and then need not name them.
    names |= {role: [] for role, name in SAMPLE_COLUMNS.items() if names.get(role) == [name]}
    return options.but(**{role: each or None for role, each in names.items()})
