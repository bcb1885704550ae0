"""Batches that wait to be counted together: counting has a fixed cost, and a device must be waited for."""

from collections.abc import Mapping, Sized
from typing import Any

from fourfold.base.errors import InputError, within
from fourfold.options import Options
from fourfold.results.meter.batches import Batch, Intake
from fourfold.results.meter.counting import with_batch
from fourfold.results.meter.piles import Form, Pile, form_of
from fourfold.results.meter.vetting import Vetting
from fourfold.sources.containers import is_on_device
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

    A batch in main memory waits only if it is vetted, so a bad one raises at once. A batch on a device always
    waits, since to vet it would be to wait for the device; a bad one raises when its pile is counted.
    """

    def __init__(
        self, options: Options, content: Content | None = None, class_axis: int | None = None
    ) -> None:
        self._options, self._content, self.class_axis = options, content, class_axis
        self._intake, self._vetting = Intake(options), Vetting(options)
        self._piles: list[Pile] = []
        self._waiting_values = 0
        self._unreported: list[InputError] = []

    def add(self, number: int, columns: Mapping[str, Any]) -> None:
        form, size = form_of(columns)
        if form and size < SMALL_BATCH and (like := self._vetting.passes(form, columns)):
            self._pile(form, None, like.class_axis).append(number, columns)
            self._grow(size, MOST_WAITING)
        elif not _is_empty(columns):
            batch = self._intake.reduced(Batch(number, columns, None, self.class_axis))
            self._add_reduced(batch, form)
            self.class_axis = batch.class_axis or self.class_axis
        if self._unreported:
            self._report()

    def settled(self) -> Content | None:
        """The tally of all the batches."""
        self._count_piles()
        if self._unreported:
            self._report()
        return self._content

    def _add_reduced(self, batch: Batch, given_form: Form | None) -> None:
        form, size = form_of(batch.columns)
        if form is None:
            self._count(batch)
            return
        if BEST in batch.columns:
            # A summary no longer shows the shape of its scores.
            form = (*form, batch.width, batch.class_axis)
        if any(map(is_on_device, batch.columns.values())):
            self._hold(batch, form, size, MOST_ON_DEVICE)
        elif size >= LARGE_BATCH:
            self._count(batch)
        elif self._vetting.passes(form, batch.columns):
            self._vetting.accept(batch, form, given_form)
            self._hold(batch, form, size, MOST_WAITING)
        elif self._content or self._piles:
            self._count(batch)
            self._vetting.accept(batch, form, given_form)
        else:
            # The first batch is counted only as a trial, since to merge it in later would take another sort.
            self._with(None, batch)
            self._vetting.accept(batch, form, given_form)
            self._hold(batch, form, size, MOST_WAITING)

    def _hold(self, batch: Batch, form: Form, size: int, most: int) -> None:
        self._pile(form, batch.width, batch.class_axis).append(batch.number, batch.columns)
        self._grow(size, most)

    def _pile(self, form: Form, width: int | None, class_axis: int | None) -> Pile:
        if not self._piles or self._piles[-1].form != form:
            self._piles.append(Pile(form, width, class_axis))
        return self._piles[-1]

    def _grow(self, size: int, most: int) -> None:
        self._waiting_values += size + OVERHEAD
        if self._waiting_values >= most:
            self._count_piles()

    def _count(self, batch: Batch) -> None:
        # The batch must be seen to fit all the earlier ones.
        self._count_piles()
        self._content = self._with(self._content, batch)

    def _count_piles(self) -> None:
        content = self._content
        for pile in self._piles:
            content = self._with_good_ones(content, pile, pile.numbers)
        self._content, self._piles, self._waiting_values = content, [], 0

    def _with_good_ones(self, content: Content | None, pile: Pile, numbers: list[int]) -> Content | None:
        """Halving finds the bad batches among many, which are left out."""
        try:
            return self._with(content, pile.joined(numbers))
        except InputError as fault:
            if len(numbers) == 1:
                self._unreported.append(fault)
                return content
        for half in (numbers[: len(numbers) // 2], numbers[len(numbers) // 2 :]):
            content = self._with_good_ones(content, pile, half)
        return content

    def _with(self, content: Content | None, batch: Batch) -> Content:
        try:
            # Small batches wait with their scores whole, and without a width.
            return with_batch(content, batch if batch.width else self._intake.reduced(batch), self._options)
        except InputError as fault:
            raise numbered_fault(fault, batch.number) from None

    def _report(self) -> None:
        (first, *others), self._unreported = self._unreported, []
        for other in others:
            first.add_note(f"Also left out: {other}")
        raise first


def _is_empty(columns: Mapping[str, Any]) -> bool:
    return bool(columns) and all(isinstance(values, Sized) and not len(values) for values in columns.values())


def numbered_fault(fault: InputError, number: int) -> InputError:
    return within(fault, f"Batch {number:,}")
