"""What a source must tell of a long table: the order of its models, and signs of one that went unnamed."""

from collections.abc import Collection
from contextlib import suppress
from typing import Any

import numpy as np

from fourfold.base.errors import InputError
from fourfold.base.notes import Note
from fourfold.base.text import quote
from fourfold.interpret.cleaning import cleaned_keys
from fourfold.interpret.usual_columns import Scope
from fourfold.options import Options
from fourfold.sources.names import squeezed
from fourfold.sources.source import Plan, Source
from fourfold.tally.cells import as_coded
from fourfold.tally.layout import ARE_FLAGS, CLUSTER, FOLD, ID, MODEL, MODEL_ORDER, RUN, Layout, role_of


def _names(words: str) -> frozenset[str]:
    return frozenset(map(squeezed, words.split()))


FOLDS = _names("fold fold_id fold_index cv_fold kfold")
RUNS = _names("seed random_seed random_state run run_id repeat repetition")
MODELS = _names("model model_name")
IDS = _names("id row_id sample_id example_id item_id question_id doc_id task_id")


def _of_one_column(column: str) -> Plan:
    return Plan({CLUSTER: (column,)}, Layout({CLUSTER: (column,)}))


def model_order(source: Source, plan: Plan) -> dict[str, Any]:
    """The first model is the one to beat, and counting forgets which came first."""
    if MODEL not in plan.columns:
        return {}
    try:
        column = source.read(_of_one_column(plan.columns[MODEL][0])).cells.keys[CLUSTER]
    except InputError:
        # An engine's rows may have no order.
        return {}
    names = cleaned_keys(as_coded(column))
    codes, firsts = np.unique(names.codes, return_index=True)
    return {MODEL_ORDER: [name for code in codes[firsts.argsort()] if (name := names.values[code])]}


def repeat_notes(source: Source, plan: Plan, scope: Scope) -> list[Note]:
    """For rows that are about to be taken as independent, though a column suggests that they are not."""
    roles = set(map(role_of, plan.columns))
    used = {column for key, columns in plan.columns.items() if role_of(key) != "by" for column in columns}
    taken = [column for column in scope.columns if scope.prefix + column in used]
    ids = scope.named(IDS, taken)[:1]

    def varies(names: frozenset[str]) -> str | None:
        return next((c for c in scope.named(names, taken) if _varies(source, scope, c)), None)

    found = []
    with_id = "" if ID in roles else f" and {Options.id(ids[0]) if ids else Options.id}"
    if FOLD not in roles and (column := varies(FOLDS)):
        found.append((column, f"cross-validation's folds, give {Options.fold(column)}"))
    if (
        RUN not in roles
        and not (ID in roles and plan.layout.facts.get(ARE_FLAGS))
        and (column := varies(RUNS))
    ):
        found.append((column, f"several trainings, give {Options.run(column)}{with_id}"))
    is_pooled = plan.layout.facts.get(ARE_FLAGS) if ID in roles else ids
    if is_pooled and MODEL not in roles and (column := varies(MODELS)):
        found.append((column, f"several models, compare them with {Options.model(column)}{with_id}"))
    notes = [
        Note(
            "may-not-be-independent",
            f"Column {quote(column)} was not used to group the rows, so the intervals may be too narrow. If"
            f" it marks {mend}.",
        )
        for column, mend in found
    ]
    if not notes and ids and roles.isdisjoint((CLUSTER, ID, RUN)) and _repeats(scope.sample(ids[0])):
        option = Options.id if plan.layout.facts.get(ARE_FLAGS) else Options.cluster
        message = (
            f"Column {quote(ids[0])} repeats its values, but the rows were taken to be independent. If those"
            f" with the same value are not, give {option(ids[0])}."
        )
        notes.append(Note("may-not-be-independent", message))
    return notes


def _repeats(values: Collection[Any]) -> bool:
    present = [value for value in values if value]
    return len(set(present)) < len(present)


def _varies(source: Source, scope: Scope, column: str) -> bool:
    """A table that is sorted by this column shows only one value in its first rows."""
    with suppress(InputError):
        if len(set(scope.sample(column))) > 1:
            return True
        return len(source.count(_of_one_column(scope.prefix + column)).cells) > 1
    return False
