"""Picking a table's columns for each role: those that the user named, and else those with usual names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from fourfold.base.bands import QUANTILES, NumberBands
from fourfold.base.errors import InputError
from fourfold.base.kinds import as_list
from fourfold.base.notes import Note
from fourfold.base.sample_columns import SAMPLE_STRATUM, SAMPLE_WEIGHT
from fourfold.base.text import quote
from fourfold.interpret.column_classes import without_affix
from fourfold.interpret.drawn_by import drawn_by
from fourfold.interpret.planning import Pick
from fourfold.interpret.usual_columns import (
    CONFIDENCE,
    PREDICTED_TAGS,
    SCORE,
    USUAL,
    Scope,
    usual_outputs,
    usual_truth,
)
from fourfold.options import TABLE, Options
from fourfold.sources.keys import PERIODS
from fourfold.sources.names import find_column, matching
from fourfold.tally.layout import ACTUAL, FOLD, PROXY, RUN, STRATA, WEIGHT, numbered, role_of

SAMPLE_COLUMNS = {STRATA: SAMPLE_STRATUM, WEIGHT: SAMPLE_WEIGHT}


def is_names(given: Any) -> bool:
    return all(isinstance(name, str) for name in (given if isinstance(given, list | tuple) else [given]))


def pick_anywhere(name: str, scopes: Sequence[Scope]) -> Pick:
    """The column of that name in the first of the joined tables that has one."""
    return _pick(name, next((scope for scope in scopes if matching(name, scope.columns)), scopes[0]))


def _pick(name: str, scope: Scope) -> Pick:
    found = find_column(name, scope.columns, scope.name)
    return Pick(scope.prefix + found, found)


@dataclass
class Picker:
    truth: Scope
    models: Sequence[Scope]
    """The table that holds each model's output."""
    options: Options
    picks: dict[str, list[Pick]] = field(default_factory=dict)
    facts: dict[str, Any] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)

    @property
    def scopes(self) -> list[Scope]:
        return [*self.models, self.truth]

    def pick(self, named: Mapping[str, Any]) -> "Picker":
        """Add the columns that are `named` for each role, and fill the roles that are left by usual names."""
        for role, names in named.items():
            if not is_names(names):
                raise InputError(
                    f"With this kind of data, {TABLE[role_of(role)]} takes column names, not values. Add the"
                    " values as a column, and name that."
                )
            if names and not self._pick_nested_answer(role, as_list(names)):
                self.picks[role] = [self._named(role, name) for name in as_list(names)]
                self.facts.pop(f"{role} is confidence", None)
        self._pick_stated_design()
        self._pick_other_splits(named)
        if self.options.correct is not None:
            return self
        if ACTUAL not in self.picks:
            self._use(ACTUAL, self.truth, self._usual_truth())
        for number, scope in enumerate(self.models):
            self._pick_second_truth(number, scope)
            if self.picks.keys().isdisjoint([numbered("predicted", number), numbered("score", number)]):
                self._pick_usual_outputs(number, scope)
            if self.options.score_of and (score := numbered("score", number)) not in self.picks:
                found = scope.named(CONFIDENCE | SCORE, self._taken(scope))
                self._use(score, scope, found if len(found) == 1 else [])
        for role, picks in self.picks.items():
            if role_of(role) in ("predicted", "score") and picks == self.picks[ACTUAL]:
                cause = f"Column {quote(picks[0].name)} is given as both the truth and the prediction."
                raise InputError(f"{cause} Name another with {TABLE[role_of(role)]}.", self.truth.name)
        return self

    def _pick_stated_design(self) -> None:
        """The two columns that `sample` writes, unless the user gives other weights."""
        for scope in self.scopes if self.options.weight_kind == "sampling" else ():
            found = {role: matching(name, scope.columns)[:1] for role, name in SAMPLE_COLUMNS.items()}
            weight = [pick.name for pick in self.picks.get(WEIGHT, ())]
            if all(found.values()) and weight in ([], found[WEIGHT]):
                is_open = self.options.missing == "unlabelled" or PROXY in self.picks
                if is_open and all(scope is not model for model in self.models):
                    raise InputError(
                        "This sample's weights already stand for the rows that it lacks. Give"
                        f" {Options.missing('drop')} in place of {Options.missing('unlabelled')} or"
                        f" {Options.proxy}.",
                        scope.name,
                    )
                for role in [role for role in found if role not in self.picks]:
                    self._use(role, scope, found[role])
                return
            if not weight and (alone := found[WEIGHT] + found[STRATA]):
                mend = Options.weight(alone[0]) if found[WEIGHT] else f"their weights as {Options.weight}"
                message = (
                    f"Every row counts alike, although there is a column {quote(alone[0])}. If the rows were"
                    f" drawn at different rates, give {mend}."
                )
                self.notes = [Note("half-a-design", message)]

    def _pick_nested_answer(self, role: str, names: Sequence[str]) -> bool:
        """A file holds a pipeline's answer as two fields, such as `answer.label` and `answer.score`."""
        side, _, number = role.partition(".")
        if (
            side != "predicted"
            or len(names) > 1
            or matching(names[0], (scope := self.models[int(number)]).columns)
        ):
            return False
        label, score = (matching(f"{names[0]}.{part}", scope.columns) for part in ("label", "score"))
        if label and score:
            self._use(role, scope, label[:1])
            self._use(f"score.{number}", scope, score[:1])
            self.facts[f"score.{number} is confidence"] = True
        return bool(label and score)

    def _named(self, role: str, name: str) -> Pick:
        if role == ACTUAL:
            return _pick(name, self.truth)
        if number := role.partition(".")[2]:
            return _pick(name, self.models[int(number)])
        column, _, how = name.rpartition(":")
        if role != "by" or not column or any(matching(name, scope.columns) for scope in self.scopes):
            return pick_anywhere(name, self.scopes)
        bands = NumberBands.parsed(how)
        if not bands and how not in PERIODS and how not in QUANTILES:
            raise InputError(
                f"{Options.by(name)}: after the colon comes a period ({', '.join(PERIODS)}), rising edges"
                f" such as 30,45,60, or {' or '.join(QUANTILES)}."
            )
        found = pick_anywhere(column, self.scopes)
        period = how if how in PERIODS else None
        return Pick(found.column, f"{found.name}:{bands or how}", period, bands, QUANTILES.get(how))

    def _use(self, role: str, scope: Scope, columns: Sequence[str]) -> None:
        if columns:
            self.picks[role] = [Pick(scope.prefix + column, column) for column in columns]

    def _taken(self, scope: Scope) -> list[str]:
        """The scope's columns that already have a role. Slicing by a column leaves it free."""
        used = {pick.column for role, picks in self.picks.items() if role != "by" for pick in picks}
        names = as_list(self.options.id) if is_names(self.options.id) else []
        ids = [column for name in names for column in matching(name, scope.columns)]
        return [column for column in scope.columns if scope.prefix + column in used or column in ids]

    def _usual_truth(self) -> list[str]:
        truth, model, taken = self.truth, self.models[0], self._taken(self.truth)
        found = usual_truth(truth, taken, alone=truth is not model)
        if len(found) == 1:
            return found
        if ACTUAL in found and SAMPLE_STRATUM in truth.columns:
            return [ACTUAL]
        if truth is not model and not found:
            shared = [name for name in truth.rest(taken) if matching(name, model.columns)]
            if len(shared) > 1 and all(truth.labels(column) <= {"0", "1"} for column in shared):
                return shared
        flags = [] if found else truth.named(frozenset({"correct", "iscorrect"}))
        other = "".join(f", or for right-or-wrong flags give {Options.correct(name)}" for name in flags[:1])
        if not (found or flags or self._may_have_outputs()):
            other = f", and the model's output with {Options.predicted} or {Options.score}"
        raise truth.refusal("the truth", f"{Options.actual}{other}", found)

    def _may_have_outputs(self) -> bool:
        model, is_named = self.models[0], any(role_of(role) in ("predicted", "score") for role in self.picks)
        is_usual = model.named(USUAL | PREDICTED_TAGS) or any(map(without_affix, model.columns))
        return bool(is_named or is_usual or model is not self.truth)

    def _pick_second_truth(self, number: int, scope: Scope) -> None:
        """Where compared files each hold the truth, it is counted again to check that the rows line up."""
        actual, *more = self.picks[ACTUAL]
        is_among_models = self.truth is self.models[0] and scope is not self.truth
        if is_among_models and not more and matching(actual.name, scope.columns):
            self.picks[numbered("check", number)] = [_pick(actual.name, scope)]

    def _pick_other_splits(self, named: Mapping[str, Any]) -> None:
        """Where compared files each name their folds, those are counted too, to check that they agree."""
        for role in {RUN, FOLD} & named.keys():
            for number, scope in enumerate(self.models):
                if scope is not self.models[0] and matching(name := self.picks[role][0].name, scope.columns):
                    self.picks[numbered(role, number)] = [_pick(name, scope)]

    def _pick_usual_outputs(self, number: int, scope: Scope) -> None:
        truth, alone = [pick.name for pick in self.picks[ACTUAL]], scope is not self.truth
        if alone and len(truth) > 1:
            columns = [_pick(name, scope).name for name in truth]
            predicted, score = ([], columns) if any(map(scope.holds_fractions, columns)) else (columns, [])
        else:
            sample = self.truth.sample(truth[0])
            predicted, score = drawn_by(scope, sample) or usual_outputs(
                scope, self._taken(scope), sample, alone=alone
            )
        self._use(numbered("predicted", number), scope, predicted)
        self._use(numbered("score", number), scope, score)
