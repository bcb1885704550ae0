"""What a tally's keys and sums stand for, and whether two tallies fit together."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from fourfold.base.errors import InputError
from fourfold.base.text import quotes

ACTUAL = "actual"
CLUSTER = "cluster"
WEIGHT = "weight"
SQUARE = "square"
COSTS = ("cost_fp", "cost_fn")


def numbered(role: str, number: int) -> str:
    """The name of a key that there may be several of: `predicted`, `score` or `by`."""
    return f"{role}.{number}"


def role_of(key: str) -> str:
    return key.partition(".")[0]


@dataclass(frozen=True)
class Layout:
    columns: Mapping[str, tuple[str, ...]]
    """For each key, weight and cost, the names of the columns it came from; none for plain arrays."""
    models: tuple[str, ...] = ("model",)

    def keys_of(self, role: str) -> list[str]:
        return [key for key in self.columns if role_of(key) == role]

    def name_of(self, key: str) -> str:
        """What to call a key in a message."""
        return ", ".join(self.columns.get(key, ())) or role_of(key)

    def joined(self, other: "Layout") -> "Layout":
        """The layout of two tallies merged, or the reason why they cannot be."""
        if set(self.columns) != set(other.columns):
            raise misfit(f"one counts {self._described()}, the other {other._described()}")
        for key, names in self.columns.items():
            others = other.columns[key]
            # These names carry meaning: they say which class or slice a figure belongs to.
            meaningful = role_of(key) in ("score", "by") or len(names) > 1
            if meaningful and names and others and names != others:
                raise misfit(f"their {role_of(key)} columns are {quotes(names)} against {quotes(others)}")
        return replace(
            self, columns={key: names or other.columns[key] for key, names in self.columns.items()}
        )

    def _described(self) -> str:
        return " + ".join(map(role_of, self.columns))


def misfit(reason: str) -> InputError:
    return InputError(f"These tallies cannot be merged: {reason}. Count both in the same way.")
