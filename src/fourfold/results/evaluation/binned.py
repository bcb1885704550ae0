"""What binning the scores has cost a model's figures."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from fourfold.base.arrays import divide
from fourfold.base.notes import Note
from fourfold.base.text import listing, plural
from fourfold.results.estimate import finite
from fourfold.results.estimates import Estimates


def bins_document(model: Estimates) -> dict[str, Any] | None:
    scored = model.predictions.scored
    if scored is None or scored.grid is None:
        return None
    cells = len(np.unique(scored.values if scored.logit is None else scored.logit))
    return {"steps": scored.grid.steps, "cells": cells, "auc_error_bound": _auc_error_bound(model)}


def _auc_error_bound(model: Estimates) -> float | None:
    """A positive and a negative in one cell count a half, where in truth they count from 0 to 1."""
    if model.predictions.scores is None:
        return None
    ranking = model.predictions.scores.ranking
    tied = divide(ranking.found, ranking.positives) @ divide(
        ranking.fp - ranking.fp_before, ranking.negatives
    )
    return finite(float(tied) / 2) if ranking.positives and ranking.negatives else None


def bin_notes(model: Estimates) -> Iterator[Note]:
    if found := bins_document(model):
        bound = found["auc_error_bound"]
        # Adding half a unit of the last digit rounds up, so that the printed figure is still a bound.
        shown = bound and bound + 10 ** np.floor(np.log10(bound)) / 20
        auc = "" if bound is None else f", which moves the overall ROC AUC by at most {shown:.2g}"
        yield Note("binned", f"{_rounded_into(found)}{auc}. {_what_is_exact(model)}")


def bin_sentences(model: Estimates) -> list[str]:
    """For the paragraph on methods."""
    if (found := bins_document(model)) is None:
        return []
    span = (
        "unit of log-odds"
        if model.options.logits
        else "doubling of a score's distance from 0 (or from 1, for scores between 0.5 and 2)"
    )
    return [
        f"{_rounded_into(found)}. These were the occupied cells of a grid with"
        f" {plural(found['steps'], 'step')} to each {span}.",
        _what_is_exact(model),
    ]


def _rounded_into(found: dict[str, Any]) -> str:
    return f"The scores were rounded into {plural(found['cells'], 'bin')}"


def _what_is_exact(model: Estimates) -> str:
    kept = ["counts at the threshold"] * (model.predictions.threshold is not None)
    scored = model.predictions.scored
    kept += ["log loss", "Brier score"] * bool(scored and not scored.not_probabilities)
    if not kept:
        return "The curves, and the figures drawn from them, use the rounded scores."
    return f"The {listing(kept)} are exact; curves and other figures use the rounded scores."
