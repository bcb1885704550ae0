"""The notes on readings that are guesses, which are also issued as warnings."""

import sys
import warnings
from collections.abc import Iterable
from typing import Any

from fourfold.base.errors import InputWarning
from fourfold.base.notes import Note
from fourfold.base.option import Option
from fourfold.options import Options

# Stating any of a note's options settles its doubt.
SETTLED_BY: dict[str, tuple[Option[Any], ...]] = {
    "case-variants": (Options.ignore_case, Options.labels),
    "classes-merged": (Options.labels, Options.map_predicted),
    "codings-differ": (Options.labels, Options.map_predicted, Options.map),
    "half-a-design": (Options.weight,),
    "header-like-data": (Options.header,),
    "ids-differ": (Options.id,),
    "labels-not-random": (),
    "may-be-channels": (Options.task, Options.class_axis),
    "may-be-counts": (Options.weight_kind,),
    "may-be-elements": (Options.task,),
    "may-be-one-hot": (Options.task, Options.class_axis),
    "may-be-ranked": (Options.task,),
    "may-be-scaled": (Options.labels,),
    "may-be-scores": (Options.labels,),
    "may-be-spans": (Options.task,),
    "may-be-totals": (Options.labels,),
    "may-be-unknown": (Options.na, Options.ignore, Options.labels),
    "may-be-void": (Options.ignore, Options.labels),
    "may-start-at-one": (Options.labels,),
    "na-label": (Options.na,),
    "one-hot": (Options.task,),
    "rows-above-header": (Options.skip,),
    "score-may-be-confidence": (Options.score_of,),
    "score-order-doubtful": (Options.labels,),
    "stratum-without-label": (),
    "tables-alike": (Options.table,),
    "sheets-alike": (Options.sheet,),
    "versioned-table": (),
}

# These arise only while their options leave the matter open, as `labels=[0, 1]` does for 255.
SETTLED_BY_VALUE = {"may-be-scaled", "may-be-unknown", "may-be-void", "may-start-at-one"}


def is_settled(note: Note, options: Options) -> bool:
    if note.code in SETTLED_BY_VALUE:
        return False
    return any(options.states(option) for option in SETTLED_BY.get(note.code, ()))


def doubts_among(notes: Iterable[Note], options: Options) -> list[Note]:
    return [note for note in notes if note.code in SETTLED_BY and not is_settled(note, options)]


def warn_of(doubt: Note) -> None:
    """As coming from the caller's own line."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals["__name__"].partition(".")[0] == "fourfold":
        frame, level = frame.f_back, level + 1
    warnings.warn(doubt.message, InputWarning, stacklevel=level)
