"""Which columns are searched, and why the others are not."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fourfold.base.arrays import Floats, Ints
from fourfold.base.errors import InputError
from fourfold.base.kinds import as_list
from fourfold.base.notes import Note
from fourfold.base.text import plural, quote, quotes
from fourfold.interpret.column_classes import class_named, without_affix
from fourfold.interpret.dataset import Dataset
from fourfold.interpret.picking import is_names, pick_anywhere
from fourfold.interpret.rows import Rows
from fourfold.interpret.usual_columns import CONFIDENCE, PREDICTION, Scope
from fourfold.options import Options
from fourfold.results.diagnosis.facets import MOST_VALUES, Facet
from fourfold.results.diagnosis.keywords import FEATURES
from fourfold.results.diagnosis.readings import (
    BYTES,
    HARDLY_REPEATS,
    ID_NAME,
    IDS,
    KEY_NAME,
    LISTS,
    UNIQUE_TEXT,
    Values,
    as_spelt,
    first_view,
    lengths_vary,
    values_of,
)
from fourfold.results.diagnosis.restating import Restating
from fourfold.sources.label_types import facts_of
from fourfold.sources.memory import Memory
from fourfold.sources.names import matching
from fourfold.sources.source import SAMPLE_ROWS
from fourfold.sources.views import View
from fourfold.tally.cells import Coded

RESTATES, UNIFORM = "restates the truth or the prediction", "too few rows share or differ in a value"
ANOTHER_MODEL, NOT_ALL_DATES = "looks like another model's answers", "dates, but not all readable"
LONGEST_CATEGORY, MANY_CATEGORIES, FEWEST_IDS = 40, 30, 20
# So few rows are quicker to read whole than to look at first.
MOST_READ_UNSEEN = 50_000


@dataclass
class Features:
    rows: Rows
    na: Sequence[str]
    are_named: bool
    """Columns that the user named are searched whatever they hold."""
    names: dict[str, str]
    """What the user calls each column."""
    skipped: dict[str, str] = field(default_factory=dict)
    unreadable: dict[str, int] = field(default_factory=dict)
    fetched_as: dict[View, View] = field(default_factory=dict)
    """For each view that was searched, the one that the source is asked for."""
    telling: set[str] = field(default_factory=set)
    """Searched although they tell the truth or the prediction, as they may say more than that."""
    clustering: list[str] = field(default_factory=list)
    """Ids within which errors go together."""

    @classmethod
    def of(cls, dataset: Dataset, named: Sequence[str], ids: Any) -> "Features":
        rows, na, classes = (
            dataset.rows_needed("A search"),
            dataset.options.na,
            dataset.models[0].classes.labels,
        )
        if named:
            picks = [pick_anywhere(name, rows.scopes) for name in named] if rows.scopes else []
            return cls(rows, na, True, {pick.column: pick.name for pick in picks})
        taken = {column for columns in rows.plan.columns.values() for column in columns}
        # Joined files often repeat their columns, and those with a role have it in each file.
        seen = {name for each in rows.scopes for name in each.columns if each.prefix + name in taken}
        found = cls(rows, na, False, {})
        for scope in rows.scopes:
            seen.update(*(matching(name, scope.columns) for name in (as_list(ids) if is_names(ids) else ())))
            own = [name for name in scope.columns if name not in seen]
            seen.update(own)
            found.skipped |= dict.fromkeys(_outputs_among(own, scope, classes), RESTATES)
            found.names |= {scope.prefix + name: name for name in own if name not in found.skipped}
        return found

    def first_views(self, *, in_file: bool) -> list[View]:
        views, source = [], self.rows.source
        for column, name in self.names.items():
            are_numbers = isinstance(source, Memory) and _holds_numbers(source.given(column))
            if are_numbers and not KEY_NAME.fullmatch(name):
                view: View | str = View(column, "number")
            elif (
                not are_numbers
                and isinstance(source, Memory)
                and self.rows.content.cells.rows <= MOST_READ_UNSEEN
            ):
                view = View(column, "label")
            else:
                view = first_view(column, source.sample(column), in_file=in_file)
            if isinstance(view, View):
                views.append(view)
            else:
                self.skipped[name] = view
        return views

    def facets(
        self, view: View, fetched: Any, index: Ints, counts: Floats | None, restates: Restating
    ) -> Iterator[Facet]:
        """Those of one column, on the rows at `index`."""
        name, found = self.names[view.column], []
        fetched = as_spelt(view, fetched) if view.reading == "label" else fetched
        are_unique = isinstance(fetched, Coded) and len(fetched.values) == len(fetched.codes)
        if KEY_NAME.fullmatch(name) and view.reading in ("label", "number") and not are_unique:
            self._check_independence(name, values_of(view, fetched, self.na)[0][index], restates, counts)
        for own in self._settled(view, fetched, index):
            try:
                values, unreadable = values_of(own, fetched, self.na)
            except InputError:
                if self.are_named:
                    raise
                self.skipped[name] = NOT_ALL_DATES
                return
            values = values[index]
            facet = Facet.of(own, name, values, counts)
            if not self.are_named and _are_ids(facet, values):
                self.skipped[name] = IDS
            elif not self.are_named and facet.varies and restates(facet, values):
                self.skipped[name] = RESTATES
            elif not self.are_named and facet.varies and restates.is_another_model(values):
                self.skipped[name] = ANOTHER_MODEL
            elif facet.varies and self._only_tells_a_label(facet, restates):
                self.skipped[name] = RESTATES
            elif facet.varies:
                found.append(facet)
                self.unreadable |= {name: unreadable} if unreadable else {}
        if not found:
            self.skipped.setdefault(name, UNIFORM)
        if name not in self.skipped:
            self.fetched_as |= {facet.view: view for facet in found}
            yield from found

    def _only_tells_a_label(self, facet: Facet, restates: Restating) -> bool:
        if (labels := restates.told_by(facet)) is None:
            return False
        self.telling.add(facet.name)
        return not self.are_named and not restates.says_more(facet, labels)

    def _check_independence(self, name: str, ids: Values, restates: Restating, counts: Floats | None) -> None:
        if restates.badness.mass.cluster is not None:
            return
        if isinstance(ids, Coded):
            groups, known = ids.codes, ids.holds([label is not None for label in ids.values])
        else:
            groups, known = np.unique(ids, return_inverse=True)[1], ~np.isnan(ids)
        if restates.badness.goes_with(groups, known, counts):
            self.clustering.append(name)

    def _settled(self, view: View, fetched: Any, index: Ints) -> list[View]:
        """The first rows may have been empty, and text that repeats is also searched by its length."""
        if view.reading != "label":
            return [view]
        spelt = fetched[index]
        filled = spelt.codes[spelt.holds([bool(value) for value in spelt.values])]
        head = [spelt.values[code] for code in filled[:: len(filled) // SAMPLE_ROWS + 1].tolist()]
        if isinstance(again := first_view(view.column, head, in_file=False), str):
            self.skipped[self.names[view.column]] = again
            return []
        if again != view or not lengths_vary(head):
            return [again]
        by_length = view._replace(reading="length")
        if np.mean([len(text or "") for text in head]) > LONGEST_CATEGORY:
            return [by_length]
        return [view, by_length] if len(set(head)) > MANY_CATEGORIES else [view]

    def values(self, views: Sequence[View], index: Ints) -> dict[View, Values]:
        """Read from the source again, as keeping every column would take more memory than the search."""
        asked = [self.fetched_as[view] for view in views]
        fetched = self.rows.viewed(asked) if views else []
        return {
            view: values_of(view, own, self.na)[0][index] for view, own in zip(views, fetched, strict=True)
        }

    @property
    def searched(self) -> list[str]:
        return list(dict.fromkeys(self.names[view.column] for view in self.fetched_as))

    def check_any(self) -> None:
        if not self.names and not self.skipped:
            is_bare = isinstance(self.rows.source, Memory) and not self.rows.scopes
            raise InputError(
                "There are no other columns to search. Give a table that also describes each row"
                f"{', as in diagnose(X, actual=y, predicted=answers)' * is_bare}.",
                self.rows.source.name,
            )

    def notes(self) -> list[Note]:
        reasons = {why: [n for n, own in self.skipped.items() if own == why] for why in self.skipped.values()}
        said = "; ".join(f"{quotes(names)} ({why})" for why, names in reasons.items())
        may_insist = not self.are_named and reasons.keys() - {
            UNIFORM,
            LISTS,
            BYTES,
            UNIQUE_TEXT,
            NOT_ALL_DATES,
        }
        mend = f" To choose the columns yourself, give {FEATURES}." if may_insist else ""
        notes = [Note("columns-skipped", f"Not searched: {said}.{mend}")] if reasons else []
        notes += [
            Note(
                "may-not-be-independent",
                f"Errors go together within each {quote(name)}, but the rows were taken to be independent, so"
                f" a segment may be only the chance of a few of them. To allow for that, give"
                f" {Options.cluster(name)}.",
            )
            for name in self.clustering
        ]
        return notes + [
            Note(
                "not-numbers",
                f"Column {quote(name)} was searched as numbers. What is not one counts as missing:"
                f" {plural(cells, 'cell')} of those read.",
            )
            for name, cells in self.unreadable.items()
        ]


def _holds_numbers(values: Any) -> bool:
    return facts_of(values).get("type") == "number" and getattr(values, "ndim", 1) == 1


def _outputs_among(names: Sequence[str], scope: Scope, classes: Sequence[str]) -> list[str]:
    """The columns whose names show that a model wrote them."""
    of_classes = [name for name in names if without_affix(name) or class_named(name, classes)]
    scores = list(filter(scope.holds_fractions, of_classes))
    named = [name for name in scope.named(PREDICTION | CONFIDENCE) if name in names]
    return named + scores if len(scores) > 1 else named


def _are_ids(facet: Facet, values: Values) -> bool:
    """Whole numbers: very many under such a name, or ones that are in order or leave few gaps."""
    if isinstance(values, Coded) or facet.view.reading != "number":
        return False
    known = values[np.isfinite(values)]
    if len(known) < FEWEST_IDS or (known != np.floor(known)).any():
        return False
    # A facet of few values has a bin for each.
    distinct = len(facet.edges) if np.isfinite(facet.edges[-1]) else len(np.unique(known))
    is_named = bool(ID_NAME.fullmatch(facet.name))
    if distinct < HARDLY_REPEATS * len(known):
        return (is_named and distinct > MOST_VALUES) or bool(KEY_NAME.fullmatch(facet.name))
    steps = np.diff(known)
    return bool(is_named or np.ptp(known) < 4 * len(known) or (steps > 0).all() or (steps < 0).all())
