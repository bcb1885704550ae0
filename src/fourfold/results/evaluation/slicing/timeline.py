"""Slices that are periods of time, in their order."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

import numpy as np

from fourfold.base.arrays import Array, Floats, Ints
from fourfold.base.notes import Note
from fourfold.base.text import plural, quotes
from fourfold.results.evaluation.slices import Slices

# How each kind of period is spelt, and its place in time, counted in such periods.
SPELLINGS: dict[str, tuple[str, Callable[..., int]]] = {
    "day": (r"(\d{4})-(\d\d)-(\d\d)", lambda *day: date(*day).toordinal()),
    "week": (r"(\d{4})-W(\d\d)", lambda year, week: date.fromisocalendar(year, week, 1).toordinal() // 7),
    "month": (r"(\d{4})-(0[1-9]|1[0-2])", lambda year, month: 12 * year + month),
    "quarter": (r"(\d{4})-?Q([1-4])", lambda year, quarter: 4 * year + quarter),
    "year": (r"(\d{4})", lambda year: year),
}
# Periods are stray if they hold at most this share of the rows, and an empty stretch of this many times the
# span of the other rows parts them from those. The first rule is for a placeholder that many rows share.
STRAY_RULES = ((0.25, 20), (0.05, 1))
SHORTEST_SPAN = 12


def _places(names: Iterable[str], period: str) -> list[int] | None:
    """None unless all are spelt as such periods."""
    pattern, place = SPELLINGS[period]
    found = []
    for name in names:
        if not (match := re.fullmatch(pattern, name, re.ASCII)):
            return None
        try:
            found.append(place(*map(int, match.groups())))
        except ValueError:
            return None
    return found


@dataclass(frozen=True, eq=False)
class Timeline:
    slices: Slices
    """By the column of dates alone."""
    period: str
    order: list[int]
    """The slices that have a date and are not stray, earliest first."""
    times: Floats
    """How many periods after the first each of those lies."""
    strays: tuple[list[int], list[int]]
    """The slices far before those and far after, such as typing errors. One row there can tilt a line."""

    @property
    def names(self) -> list[str]:
        return list(map(self.slices.title, self.order))

    @cached_property
    def dated(self) -> tuple[Ints, Ints]:
        """The cells of the periods in `order`, and the place of each there."""
        places = np.full(len(self.slices.keys), -1)
        places[self.order] = np.arange(len(self.order))
        periods = places[self.slices.groups]
        return np.flatnonzero(periods >= 0), periods[periods >= 0]


def timeline_of(slices: Slices | None) -> Timeline | None:
    """Of the first column that holds periods, found once; None if there is none."""
    if slices is not None and "timeline" not in vars(slices):
        vars(slices)["timeline"] = _timeline(slices)
    return vars(slices)["timeline"] if slices else None


def _timeline(slices: Slices) -> Timeline | None:
    whole, columns = slices.whole, slices.whole.predictions.slices
    for name, column in columns.items():
        names = {keys[name] for keys in slices.keys} - {""}
        # Four digits may be any code, so they are years only where the column says so.
        periods = (each for each in SPELLINGS if each != "year" or name.casefold().endswith("year"))
        if period := next((each for each in periods if _places(names, each)), None):
            if len(columns) > 1:
                slices = Slices(replace(whole, predictions=replace(whole.predictions, slices={name: column})))
            dated = [number for number, keys in enumerate(slices.keys) if keys[name]]
            places = np.array(_places(map(slices.title, dated), period), np.float64)
            order, places = [dated[k] for k in np.argsort(places)], np.sort(places)
            start, stop = _without_strays(places, slices.rows[order])
            times = places[start:stop] - places[start]
            return Timeline(slices, period, order[start:stop], times, (order[:start], order[stop:]))
    return None


def _without_strays(places: Floats, rows: Array) -> tuple[int, int]:
    """Where the periods that belong together start and stop. `places` rise."""
    start, stop = 0, len(places)
    for share, spans in STRAY_RULES:
        held = np.cumsum(rows[start:stop])
        first, last = start + np.searchsorted(held, held[-1] * np.array([share, 1 - share]))
        longest = spans * max(places[last] - places[first], SHORTEST_SPAN)
        after_gap = 1 + np.flatnonzero(np.diff(places) > longest)
        start = int(after_gap[after_gap <= first].max(initial=start))
        stop = int(after_gap[after_gap > last].min(initial=stop))
    return start, stop


def stray_notes(slices: Slices | None) -> Iterator[Note]:
    if (timeline := timeline_of(slices)) and (strays := [*timeline.strays[0], *timeline.strays[1]]):
        rows, names = int(timeline.slices.rows[strays].sum()), map(timeline.slices.title, strays)
        yield Note(
            "stray-dates",
            f"The trend and its chart leave out {plural(rows, 'row')} in"
            f" {plural(len(strays), timeline.period)} far from all the others: {quotes(names, 3)}. Such a"
            " date is often a placeholder or a typing error.",
        )


def in_order_of_time(slices: Slices) -> list[int] | None:
    """Where dates are all that the rows are sliced by: every slice, with the undated one last."""
    if (timeline := timeline_of(slices)) is None or timeline.slices is not slices:
        return None
    dated = [*timeline.strays[0], *timeline.order, *timeline.strays[1]]
    return [*dated, *sorted(set(range(len(slices.keys))) - set(dated))]
