"""What a tally's keys and sums stand for, and whether two tallies fit together."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from fourfold.base.errors import InputError
from fourfold.base.text import quote, quotes
from fourfold.options import Options
from fourfold.tally.grid import LOSS_SUMS, ScoreGrid
from fourfold.tally.summary import SUMMARY, unlike_summaries

ACTUAL = "actual"
CLUSTER = "cluster"
ROW = "row"
STRATA = "strata"
PROXY = "proxy"
ID, MODEL, RUN, FOLD = "id", "model", "run", "fold"
# The keys of a long table, which say whose answer to which row a cell holds.
LONG_ROLES = (ID, MODEL, RUN, FOLD)
ARE_FLAGS, MODEL_ORDER, TEST_TO_TRAIN = "flags", "model order", "test to train"
WEIGHT = "weight"
SQUARE = "square"
COSTS = ("cost_fp", "cost_fn")
FIRST_SCORE = "score.0"
LABEL_ROLES = (ACTUAL, "predicted", "check")


def numbered(role: str, number: int) -> str:
    """The name of a key that there may be several of: `predicted`, `score`, `by`, `id` or `cluster`."""
    # Saved tallies have the first cluster under the plain name.
    return role if (role, number) == (CLUSTER, 0) else f"{role}.{number}"


@lru_cache(maxsize=1024)
def role_of(key: str) -> str:
    return key.partition(".")[0]


@dataclass(frozen=True)
class Layout:
    columns: Mapping[str, tuple[str, ...]]
    """For each key, weight and cost, the names of the columns it came from; none for plain arrays."""
    models: tuple[str, ...] = ("model",)
    grid: ScoreGrid | None = None
    """What the score was rounded onto, if it was binned."""
    facts: Mapping[str, Any] = field(default_factory=dict)
    """What only the source knew; see docs/reference/tally-format.md. None where merged sources differed."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        # The first release pickled layouts without facts.
        vars(self).update({"facts": {}} | state)

    @property
    def sums(self) -> list[str]:
        """What each cell adds up, beside its rows."""
        amounts = [role for role in (WEIGHT, *COSTS) if role in self.columns]
        return [*amounts, *([SQUARE] if WEIGHT in amounts else []), *(LOSS_SUMS if self.grid else ())]

    @property
    def is_long(self) -> bool:
        return any(role_of(key) in LONG_ROLES for key in self.columns)

    def keys_of(self, role: str) -> list[str]:
        return [key for key in self.columns if role_of(key) == role]

    def names_of(self, role: str) -> list[str]:
        """The names of the columns of all of a role's keys."""
        return [name for key in self.keys_of(role) for name in self.columns[key]]

    def of_model(self, number: int) -> dict[str, list[str]]:
        """The names of the columns that one model's figures rest on, by role."""
        own = {role: list(self.columns.get(numbered(role, number), ())) for role in ("predicted", "score")}
        own["score"] += self.columns.get(numbered("best", number), ())
        design = (WEIGHT, CLUSTER, *filter(self.keys_of, (STRATA, PROXY)))
        labels = {ACTUAL: self.names_of(ACTUAL), **own}
        if self.facts.get(ARE_FLAGS):
            labels = {"correct": own["predicted"], **{role: [] for role in labels}}
        return labels | {role: self.names_of(role) for role in design}

    def name_of(self, key: str) -> str:
        """What to call a key in a message."""
        is_flag = self.facts.get(ARE_FLAGS) and role_of(key) == "predicted"
        return ", ".join(self.columns.get(key, ())) or ("correct" if is_flag else role_of(key))

    def whose(self, key: str) -> str:
        """` of "v2"` for a model's key where there are several models, to follow a noun in a message."""
        if key == PROXY:
            return " of the proxy"
        return f" of {quote(self.models[int(key.partition('.')[2])])}" if len(self.models) > 1 else ""

    def joined(self, other: "Layout") -> "Layout":
        """The layout of two tallies merged, or the reason why they cannot be."""
        if (one := self.facts.get(SUMMARY)) != (another := other.facts.get(SUMMARY)):
            raise misfit(unlike_summaries(one, another))
        if set(self.columns) != set(other.columns):
            raise misfit(f"one counts {self._described()}, the other {other._described()}")
        if self.facts.get(ARE_FLAGS) != other.facts.get(ARE_FLAGS):
            raise misfit("one counts right-or-wrong flags, the other labels")
        if self.grid != other.grid:
            raise misfit(f"one has {_binning(self.grid)}, the other {_binning(other.grid)}")
        if len(self.models) > 1 and self.models != other.models:
            raise misfit(f"their models are {quotes(self.models)} against {quotes(other.models)}")
        for key, names in self.columns.items():
            others = other.columns[key]
            # These names carry meaning: they say which class or slice a figure belongs to.
            meaningful = role_of(key) in ("score", "by") or len(self.names_of(role_of(key))) > 1
            if meaningful and names and others and names != others:
                raise misfit(f"their {role_of(key)} columns are {quotes(names)} against {quotes(others)}")
        agreed = {
            name: fact if other.facts.get(name, fact) == fact else None for name, fact in self.facts.items()
        }
        if MODEL_ORDER in agreed:
            orders = (each.facts.get(MODEL_ORDER) or () for each in (self, other))
            agreed[MODEL_ORDER] = list(dict.fromkeys(name for order in orders for name in order))
        columns = {key: names or other.columns[key] for key, names in self.columns.items()}
        return replace(self, columns=columns, facts={**other.facts, **agreed})

    def _described(self) -> str:
        return " + ".join(map(role_of, self.columns))


def _binning(grid: ScoreGrid | None) -> str:
    if grid is None:
        return "exact scores"
    scale = " of logits" * grid.logits + " with lower scores positive" * (grid.sign < 0)
    return f"{Options.bins(grid.steps)}{scale} around a threshold of {grid.threshold!r}"


class UnlikeTallies(InputError):
    reason: str


def misfit(reason: str) -> UnlikeTallies:
    error = UnlikeTallies(f"These tallies cannot be merged: {reason}. Count both in the same way.")
    error.reason = reason
    return error
