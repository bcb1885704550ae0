"""From what the user named, and the usual names, to the plan of which column plays which role."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from fourfold.base.errors import InputError
from fourfold.base.text import quote
from fourfold.ingest.column_names import find_column, located, matching
from fourfold.ingest.keys import PERIODS
from fourfold.ingest.source import Plan
from fourfold.ingest.usual_columns import Scope, usual_outputs, usual_truth
from fourfold.tally.layout import ACTUAL, Layout, numbered


@dataclass(frozen=True)
class ModelColumns:
    """Where one model's output is. Columns that are not named are looked for by their usual names."""

    scope: Scope
    predicted: Sequence[str] = ()
    score: Sequence[str] = ()
    name: str | None = None


@dataclass
class Planner:
    truth: Scope
    scopes: Sequence[Scope]
    id: str | None = None
    _columns: dict[str, tuple[str, ...]] = field(default_factory=dict)
    _names: dict[str, tuple[str, ...]] = field(default_factory=dict)

    def plan(
        self,
        actual: Sequence[str],
        models: Sequence[ModelColumns],
        by: Sequence[str],
        others: Mapping[str, str],
    ) -> Plan:
        """`others` names the weight, cluster and cost columns."""
        periods = {}
        for role, name in others.items():
            self._take_anywhere(role, name)
        for number, name in enumerate(by):
            if period := self._take_slice(numbered("by", number), name):
                periods[numbered("by", number)] = period
        for number, model in enumerate(models):
            self._take(numbered("predicted", number), model.scope, model.predicted)
            self._take(numbered("score", number), model.scope, model.score)
        self._take(ACTUAL, self.truth, actual or self._usual_truth(models[0]))
        for number, model in enumerate(models):
            self._take_second_truth(number, model.scope)
            if not model.predicted and not model.score:
                self._take_usual_outputs(number, model.scope)
        self._refuse_truth_as_output()
        order = sorted(
            self._columns, key=lambda key: (key != ACTUAL, not key.startswith(("predicted", "score")))
        )
        names = tuple(model.name or self._model_name(number) for number, model in enumerate(models))
        layout = Layout({key: self._names[key] for key in order}, names)
        return Plan({key: self._columns[key] for key in order}, layout, periods)

    def _take(self, key: str, scope: Scope, wanted: Sequence[str]) -> None:
        if wanted:
            self._use(key, scope, [find_column(name, scope.columns, scope.name) for name in wanted])

    def _use(self, key: str, scope: Scope, columns: Sequence[str]) -> None:
        if columns:
            self._names[key] = tuple(columns)
            self._columns[key] = tuple(scope.prefix + column for column in columns)

    def _take_anywhere(self, key: str, name: str) -> None:
        self._take(key, next((s for s in self.scopes if matching(name, s.columns)), self.scopes[0]), [name])

    def _take_slice(self, key: str, name: str) -> str | None:
        column, _, period = name.rpartition(":")
        if not column or any(matching(name, scope.columns) for scope in self.scopes):
            self._take_anywhere(key, name)
            return None
        if period not in PERIODS:
            raise InputError(
                f"--by {quote(name)}: the period after the colon must be one of {', '.join(PERIODS)}."
            )
        self._take_anywhere(key, column)
        self._names[key] = (f"{self._names[key][0]}:{period}",)
        return period

    def _taken(self, scope: Scope) -> list[str]:
        """The scope's columns that already have a role. Slicing by a column leaves it free."""
        used = {
            column for key, columns in self._columns.items() if not key.startswith("by") for column in columns
        }
        ids = matching(self.id, scope.columns) if self.id else []
        return [column for column in scope.columns if scope.prefix + column in used or column in ids]

    def _usual_truth(self, model: ModelColumns) -> list[str]:
        alone = self.truth is not model.scope
        found = usual_truth(self.truth, self._taken(self.truth), alone=alone)
        if len(found) == 1:
            return [f"#{self.truth.columns.index(found[0]) + 1}"]
        shared = [
            name for name in self.truth.rest(self._taken(self.truth)) if matching(name, model.scope.columns)
        ]
        if (
            alone
            and not found
            and len(shared) > 1
            and all(self.truth.labels(c) <= {"0", "1"} for c in shared)
        ):
            return shared
        raise self.truth.refusal("the truth", "--actual", found)

    def _take_second_truth(self, number: int, scope: Scope) -> None:
        """Where compared files each hold the truth, it is counted again to check that the rows line up."""
        names = self._names[ACTUAL]
        is_among_models = self.truth is self.scopes[0]
        if (
            is_among_models
            and scope is not self.truth
            and len(names) == 1
            and matching(names[0], scope.columns)
        ):
            self._take(numbered("check", number), scope, names)

    def _take_usual_outputs(self, number: int, scope: Scope) -> None:
        truth, alone = self._names[ACTUAL], scope is not self.truth
        if alone and len(truth) > 1:
            columns = [find_column(name, scope.columns, scope.name) for name in truth]
            predicted, score = ([], columns) if any(map(scope.holds_fractions, columns)) else (columns, [])
        else:
            predicted, score = usual_outputs(
                scope, self._taken(scope), self.truth.sample(truth[0]), alone=alone
            )
        self._use(numbered("predicted", number), scope, predicted)
        self._use(numbered("score", number), scope, score)

    def _refuse_truth_as_output(self) -> None:
        for key, columns in self._columns.items():
            if key.startswith(("predicted", "score")) and columns == self._columns[ACTUAL]:
                message = (
                    f"column {quote(self._names[key][0])} is given as both the truth and the prediction."
                )
                raise InputError(located(self.truth.name, message))

    def _model_name(self, number: int) -> str:
        names = self._names.get(numbered("predicted", number)) or self._names[numbered("score", number)]
        return names[0] if len(names) == 1 else f"model {number + 1}"
