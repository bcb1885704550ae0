"""The meter that a training loop holds."""

from collections.abc import Iterable
from functools import reduce
from typing import Any, Never

from fourfold.base.errors import InputError, within
from fourfold.base.option import Stage, check_keywords, keywords
from fourfold.options import MADE_COUNTS, Options, options_of
from fourfold.results.abstention.answered import without_coverage
from fourfold.results.estimates import check_names
from fourfold.results.evaluation.evaluation import Evaluation, evaluation_of
from fourfold.results.meter.backlog import Backlog, numbered_fault
from fourfold.results.meter.batches import as_column
from fourfold.tally.content import Content
from fourfold.tally.tally import Tally, content_of

OF_THE_METER = (Options.bins, Options.class_axis)
OF_A_BATCH = {
    each.name for each in options_of(Stage.COLUMNS, but=(*MADE_COUNTS, Options.compare, *OF_THE_METER))
}


class Meter:
    """Takes batches one by one, and gives what `evaluate` would give for all their rows."""

    __module__ = "fourfold"

    @keywords(*OF_THE_METER, *options_of(Stage.MEANING, Stage.RESULT, but=(Options.metric,)))
    def __init__(self, *metrics: str, **given: Any) -> None:
        """With metrics named, it keeps only what they need. The options are those of `evaluate`."""
        self._options = Options(**given, metric=metrics)
        check_names(without_coverage(self._options))
        self.reset()

    def reset(self) -> None:
        """Forget every batch."""
        self._backlog, self._batches = Backlog(self._options), 0
        # What `gather` took in stays apart from the meter's own rows, so that it can be called again.
        self._earlier_ranks: Content | None = None
        self._later_ranks: Content | None = None

    def update(
        self, *unnamed: Never, actual: Any = None, predicted: Any = None, score: Any = None, **columns: Any
    ) -> None:
        """Add a batch: its values for `actual`, `predicted` or `score`, and any `weight`, `by` or `cluster`.

        A bad batch raises `InputError` and is not added.
        """
        if unnamed:
            # Other libraries disagree on the order, and the wrong one would swap precision and recall.
            raise TypeError("update() takes its arguments by name, as in update(actual=y, score=logits).")
        if columns:
            check_keywords("update", columns, OF_A_BATCH)
        self._batches += 1
        given = {"actual": actual, "predicted": predicted, "score": score, **columns}
        try:
            taken = {name: as_column(values, name) for name, values in given.items() if values is not None}
        except InputError as fault:
            raise numbered_fault(fault, self._batches) from None
        self._backlog.add(self._batches, taken)

    def values(self, *metrics: str, prefix: str = "") -> dict[str, float]:
        """These metrics, or the meter's own, or the main ones, as plain floats by name."""
        return self.evaluate().values(*(metrics or self._options.metric), prefix=prefix)

    def evaluate(self) -> Evaluation:
        """The evaluation of the batches so far, with intervals."""
        return evaluation_of(self.tally, self._options)

    @property
    def tally(self) -> Tally:
        """The batches so far, to save or to merge."""
        if (content := _merged(self._parts())) is None:
            raise InputError("The meter has no rows. Give it some with update(), after any reset().")
        return Tally(content)

    def gather(self, group: Any = None) -> "Meter":
        """Take in the batches of the other ranks of `torch.distributed`, and give this meter.

        Every rank of the group must call it. Calling it again counts no row twice, and without a process
        group it does nothing.
        """
        from torch import distributed

        if not (distributed.is_available() and distributed.is_initialized()):
            return self
        found: list[Any] = [None] * distributed.get_world_size(group)
        try:
            own: Any = self._settings(), _as_tally(self._backlog.settled())
        except InputError as fault:
            # To raise on this rank alone would leave the others waiting for it.
            own = fault
        distributed.all_gather_object(found, own, group)
        for rank, each in enumerate(found):
            if isinstance(each, InputError):
                raise within(each, f"Rank {rank}")
            _check_alike(found[0][0], each[0])
        contents, rank = [_as_content(tally) for _, tally in found], distributed.get_rank(group)
        # If the ranks do not fit together, all raise here, and stay as they were.
        _merged(contents)
        self._earlier_ranks, self._later_ranks = _merged(contents[:rank]), _merged(contents[rank + 1 :])
        return self

    def __add__(self, other: "Meter") -> "Meter":
        if not isinstance(other, Meter):
            return NotImplemented
        _check_alike(self._settings(), other._settings())
        both = Meter(*self._options.metric, **self._given())
        # Other ranks' rows stay apart, so that gathering the sum counts none of them twice.
        both._earlier_ranks, own, both._later_ranks = map(
            _merged, zip(self._parts(), other._parts(), strict=True)
        )
        both._backlog = Backlog(both._options, own, self._backlog.class_axis or other._backlog.class_axis)
        both._batches = self._batches + other._batches
        return both

    def __radd__(self, zero: int) -> "Meter":
        # `sum` starts from 0.
        if not isinstance(zero, int) or zero:
            return NotImplemented
        return self + Meter(*self._options.metric, **self._given())

    def __getstate__(self) -> dict[str, Any]:
        return {
            "options": self._settings(),
            "tallies": list(map(_as_tally, self._parts())),
            "batches": self._batches,
            "class_axis": self._backlog.class_axis,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._options = Options(**state["options"])
        self.reset()
        self._earlier_ranks, own, self._later_ranks = map(_as_content, state["tallies"])
        self._backlog, self._batches = Backlog(self._options, own, state["class_axis"]), state["batches"]

    def __repr__(self) -> str:
        return f"<Meter of {', '.join(self._options.metric) or 'every metric'}>"

    def _settings(self) -> dict[str, Any]:
        return self._options.given(*Stage)

    def _given(self) -> dict[str, Any]:
        return {name: value for name, value in self._settings().items() if name != Options.metric.name}

    def _parts(self) -> list[Content | None]:
        return [self._earlier_ranks, self._backlog.settled(), self._later_ranks]


def _check_alike(first: dict[str, Any], second: dict[str, Any]) -> None:
    one, other = Options(**first), Options(**second)
    for name in sorted({*first, *second}):
        if getattr(one, name) != getattr(other, name):
            raise InputError(
                f"These meters cannot be merged: one has {name}={getattr(one, name)!r}, the other"
                f" {getattr(other, name)!r}. Make both in the same way."
            )


def _merged(contents: Iterable[Content | None]) -> Content | None:
    found = [content for content in contents if content]
    return reduce(Content.merged, found) if found else None


def _as_tally(content: Content | None) -> Tally | None:
    """A tally pickles in the saved format, which later releases can read."""
    return Tally(content) if content else None


def _as_content(tally: Tally | None) -> Content | None:
    return content_of(tally) if tally else None
