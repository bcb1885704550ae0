"""Batches that wait to be counted together: counting has a fixed cost, and a device must be waited for."""

from collections.abc import Hashable, Mapping, Sized
from typing import Any

from fourfold.base.errors import InputError, within
from fourfold.options import Options
from fourfold.results.meter.batches import Batch, Intake
from fourfold.results.meter.counting import with_batch
from fourfold.results.meter.piles import Pile
from fourfold.results.meter.vetting import Vetting, form_of
from fourfold.sources.containers import library_of
from fourfold.tally.content import Content
from fourfold.tally.summary import BEST

# How many values may wait in main memory and on a device.
MOST_WAITING, MOST_ON_DEVICE = 1 << 21, 1 << 25
# Below this many values, a batch's scores are quicker copied and reduced with others than reduced alone.
SMALL_BATCH = 1 << 15
# A batch of this many values is counted where it lies, since a copy would cost more than it saves.
LARGE_BATCH = 1 << 19
# Each waiting batch costs about as much memory as this many values, however few its rows.
OVERHEAD = 64


class Backlog:
    """What has been counted, and copies of the batches since.

    A batch in main memory waits only if one of its form was counted before and it cannot fail later.
    """

    def __init__(
        self, options: Options, content: Content | None = None, class_axis: int | None = None
    ) -> None:
        self._options, self._content, self.class_axis = options, content, class_axis
        self._intake, self._vetting = Intake(options), Vetting(options)
        self._piles: list[Pile] = []
        self._size = 0

    def add(self, number: int, columns: Mapping[str, Any], score: object) -> None:
        """`score` is that column as the caller had it."""
        form, size, _ = form_of(columns)
        if size < SMALL_BATCH and (like := self._vetting.passes(form, columns)):
            self._pile(form, None, like.class_axis).append(number, columns)
            self._grow(size, MOST_WAITING)
        elif len(columns) < 2 or not all(isinstance(x, Sized) and not len(x) for x in columns.values()):
            given = Batch(number, columns, None, self.class_axis)
            batch = self._intake.reduced(given, was_tensor=library_of(score) == "torch")
            self._add_reduced(batch, form)
            self.class_axis = batch.class_axis or self.class_axis

    def settled(self) -> Content | None:
        """The tally of all the batches. Bad ones are left out, and the first raises once the rest are in."""
        content, faults = self._content, list[Exception]()
        for pile in self._piles:
            content = self._with_piled(content, pile, range(len(pile)), faults)
        self._content, self._piles, self._size = content, [], 0
        if faults:
            for other in faults[1:]:
                faults[0].add_note(f"Also left out: {other}")
            raise faults[0]
        return content

    def _add_reduced(self, batch: Batch, given_form: Hashable) -> None:
        form, size, on_device = form_of(batch.columns)
        # A summary no longer shows the shape of its scores.
        form = (form, batch.width, batch.class_axis) if form and BEST in batch.columns else form
        may_wait = on_device or (size < LARGE_BATCH and self._vetting.passes(form, batch.columns))
        if not may_wait:
            earlier = self.settled()
            content = self._with(earlier, batch)
            # The first batch is counted only as a trial, since to merge it in later would take another sort.
            may_wait = form is not None and size < SMALL_BATCH and not earlier
            self._content = earlier if may_wait else content
        if not on_device and size < LARGE_BATCH:
            self._vetting.accept(batch, form, given_form)
        if may_wait:
            self._pile(form, batch.width, batch.class_axis).append(batch.number, batch.columns)
            self._grow(size, MOST_ON_DEVICE if on_device else MOST_WAITING)

    def _pile(self, form: Hashable, width: int | None, class_axis: int | None) -> Pile:
        if not self._piles or self._piles[-1].form != form:
            self._piles.append(Pile(form, width, class_axis))
        return self._piles[-1]

    def _grow(self, size: int, most: int) -> None:
        self._size += size + OVERHEAD
        if self._size >= most:
            self.settled()

    def _with(self, content: Content | None, batch: Batch) -> Content:
        try:
            return with_batch(content, batch if batch.width else self._intake.reduced(batch), self._options)
        except InputError as fault:
            raise numbered_fault(fault, batch.number) from None

    def _with_piled(
        self, content: Content | None, pile: Pile, batches: range, faults: list[Exception]
    ) -> Content | None:
        """Halving finds the bad batches among many."""
        try:
            return self._with(content, pile.joined(batches.start, batches.stop))
        except InputError as fault:
            if len(batches) == 1:
                faults.append(fault)
                return content
        for half in (batches[: len(batches) // 2], batches[len(batches) // 2 :]):
            content = self._with_piled(content, pile, half, faults)
        return content


def numbered_fault(fault: InputError, number: int) -> InputError:
    return within(fault, f"Batch {number:,}")
