"""From a merged tally to each model's predictions. Task, classes and scale are decided only here."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fourfold.base.arrays import Ints
from fourfold.base.errors import InputError
from fourfold.base.mentions import mention
from fourfold.base.notes import Note
from fourfold.base.text import plural, quote
from fourfold.interpret.bins import on_grid
from fourfold.interpret.cleaning import Cleaner, cleaned_keys, labels_before_map, translated
from fourfold.interpret.design import with_design
from fourfold.interpret.elements import are_elements, channels_doubt, elements_note
from fourfold.interpret.flags import as_labels, of_flags
from fourfold.interpret.ignoring import marked_as_ignored, unignored
from fourfold.interpret.long_tables import line_up, rows_read, with_single_runs
from fourfold.interpret.matching import LongTable, check_none_is_lost
from fourfold.interpret.missing import Locate, complete_cells, leaves_unlabelled
from fourfold.interpret.multilabel import MultilabelReader
from fourfold.interpret.predictions import Predictions
from fourfold.interpret.score_reading import BEFORE_MAP
from fourfold.interpret.shapes import Shape, read_shape
from fourfold.interpret.single_label import SingleLabelReader
from fourfold.interpret.spans.reading import EntityReader
from fourfold.interpret.spans.sentences import SentenceError, SentenceReader
from fourfold.interpret.spans.tags import are_tagged_sentences, doubt_if_tags
from fourfold.interpret.summaries import SummaryReader
from fourfold.interpret.unlabelled import check_one_label_a_row
from fourfold.options import Options
from fourfold.sources.limits import check_class_count
from fourfold.tally.cells import Cells, Coded, Key, as_coded, group, is_plain
from fourfold.tally.counting import number_groups
from fourfold.tally.elements import CHANNELS, MASKS, rows_in, unpacked
from fourfold.tally.layout import (
    ACTUAL,
    ARE_FLAGS,
    CLUSTER,
    COSTS,
    LABEL_ROLES,
    LONG_ROLES,
    PROXY,
    ROW,
    SQUARE,
    STRATA,
    WEIGHT,
    Layout,
    role_of,
)
from fourfold.tally.mass import Mass
from fourfold.tally.summary import SUMMARY


class Meaning(NamedTuple):
    models: list[Predictions]
    notes: list[Note]
    kept: Ints | None
    """For each cell of the models, the tally's cell that it came from, unless that is the same."""
    answers: int
    """How many there were, used or not."""
    unit: str
    """What an answer is: a row, an element of one, or a token."""
    layout: Layout | None = None
    """Where it is not the tally's own, since a long table was lined up."""


def interpret(
    raw: Cells, layout: Layout, options: Options, locate: Locate, *, regroup: bool = False
) -> Meaning:
    """With `regroup`, cells that differed only in their spelling become one, and `kept` means nothing."""
    if not len(raw):
        raise InputError(
            "There are no rows to evaluate. Give some, as in"
            f" {mention('evaluate(y_true, y_pred)', 'fourfold report FILE')}."
        )
    spelt, are_flags = raw, layout.facts.get(ARE_FLAGS)
    if are_flags:
        raw = as_labels(raw, layout, options, locate)
    if are_tagged_sentences(raw, options):
        return _of_sentences(raw, layout, options, locate)
    origin, notes, cells = None, list[Note](), raw
    shape = Shape({name: key for name, key in raw.keys.items() if role_of(name) in LABEL_ROLES})
    if options.task or options.label_separator or not all(map(is_plain, shape.keys.values())):
        if ROW not in raw.keys:
            by_element, notes = are_elements(raw, layout, options)
            if by_element:
                raw, layout, origin = unpacked(raw, layout)
        elif options.task not in (None, "elements", "multiclass") and is_plain(raw.keys[ACTUAL]):
            raise InputError(
                f"This tally has counted the elements of each row, which {Options.task(options.task)} cannot"
                " read. Give that when counting."
            )
        shape = read_shape(raw, layout, options)
        rankings = {name.replace("predicted", "ranking"): key for name, key in shape.rankings.items()}
        cells = replace(raw, keys={**raw.keys, **shape.keys, **rankings})
    answers, unit = raw.rows, "element" if ROW in raw.keys else "row"
    if ROW in raw.keys:
        keys, are_clustered = dict(cells.keys), CLUSTER not in raw.keys and answers > rows_in(raw)
        notes.append(elements_note(raw, are_clustered=are_clustered))
        rows = keys.pop(ROW)
        cells = replace(cells, keys=keys | ({CLUSTER: rows} if are_clustered else {}))
    if shape.multilabel or unit != "row":
        check_one_label_a_row(layout, options)
    kept, ignored = unignored(shape.keys, raw.n, options, unit)
    if any(note.code == "may-be-unknown" for note in notes):
        # That is the same doubt about -1, with one more mend.
        ignored = [note for note in ignored if note.code != "may-be-void"]
    if kept is not None and leaves_unlabelled(layout, options.missing):
        cells = marked_as_ignored(cells, kept)
    elif kept is not None:
        raw, cells, origin = raw[kept], _only(cells, kept), kept if origin is None else origin[kept]
    cells, declared, cleaned = _cleaned(cells, layout, options, shape.multilabel)
    kept, dropped = complete_cells(
        spelt if are_flags else raw, cells.keys, layout, options.missing, locate, unit
    )
    if kept is not None:
        if not len(kept):
            raise InputError(
                f"There are no rows to evaluate: each of the {raw.rows:,} has a missing value. Check the"
                f" columns, and {Options.na}."
            )
        check_none_is_lost(LongTable(cells, layout, np.arange(len(cells))), kept)
        cells, origin = _only(cells, kept), kept if origin is None else origin[kept]
    if regroup and any(_has_merged(key, cells.keys[name]) for name, key in raw.keys.items() if name != ROW):
        # Resampling draws cell by cell, so an interval would otherwise depend on the spellings.
        cells = group(cells.keys, cells.n, cells.sums)
    _check_same_truth(cells, layout)
    if lined := line_up(cells, layout, options, unit) if layout.is_long else None:
        cells, layout, notes = lined.cells, lined.layout, notes + lined.notes
    notes += doubt_if_tags(cells.keys[ACTUAL], options)
    mass = _mass(cells, layout, options)
    if options.map:
        before = labels_before_map(shape.keys[ACTUAL], options.map)
        layout = replace(layout, facts={**layout.facts, BEFORE_MAP: before})
    single_label = SummaryReader if SUMMARY in layout.facts else SingleLabelReader
    reader = (
        MultilabelReader(cells, layout, options, declared)
        if shape.multilabel
        else single_label(cells, layout, options, declared, shape.columns)
    )
    slices = {layout.name_of(key): as_coded(cells.keys[key]) for key in layout.keys_of("by")}
    costs = {role: cells.sums[role] for role in COSTS if role in cells.sums}
    are_masks = bool(layout.facts.get(MASKS))
    models = [
        replace(model, slices=slices, costs=costs, unit=unit, are_masks=are_masks)
        for model in reader.predictions(mass)
    ]
    if layout.facts.get(CHANNELS) and models[0].classes.task == "binary":
        notes.append(channels_doubt())
    if layout.grid:
        models = [on_grid(model, cells, layout.grid) for model in models]
    models, kept, of_design = with_design(models, cells, layout, options)
    models = list(map(of_flags, models)) if are_flags else models
    if lined:
        models = lined.finished(models, kept, origin, rows_read(spelt, layout.models))
    elif kept is not None:
        origin = kept if origin is None else origin[kept]
    notes = [*notes, *shape.notes, *ignored, *dropped, *cleaned, *reader.notes, *of_design]
    return Meaning(models, list(dict.fromkeys(notes)), origin, answers, unit, lined and layout)


def _of_sentences(raw: Cells, layout: Layout, options: Options, locate: Locate) -> Meaning:
    check_one_label_a_row(layout, options)
    _check_same_truth(raw, layout)
    others = {name: key for name, key in raw.keys.items() if role_of(name) not in LABEL_ROLES}
    sentences = _cleaned(replace(raw, keys=others), layout, options, multilabel=False)[0]
    checked = dict(sentences.keys)
    if layout.is_long and options.missing == "drop":
        # Once they are lined up, a sentence without tags would be left out of its own run only.
        checked = {name: key for name, key in raw.keys.items() if isinstance(key, Coded)} | checked
    kept, dropped = complete_cells(raw, checked, layout, options.missing, locate, "sentence")
    if layout.is_long:
        whole = replace(raw, keys={**raw.keys, **sentences.keys})
        if kept is not None:
            check_none_is_lost(LongTable(whole, layout, np.arange(len(whole))), kept)
        meaning = _of_long_sentences(whole if kept is None else _only(whole, kept), kept, layout, options)
        return meaning._replace(notes=[*meaning.notes, *dropped])
    tags = SentenceReader(raw, layout, options)
    reader = EntityReader(sentences, tags.tokens(kept), layout, options)
    found = reader.counted()
    mass = _mass(found.cells, layout, options)
    mass = mass if found.sentence is None else replace(mass, cluster=found.sentence)
    slices = {layout.name_of(key): as_coded(found.cells.keys[key]) for key in layout.keys_of("by")}
    models = [
        Predictions(number, found.classes, mass, found.actual, given, slices=slices, spans=spans)
        for number, (given, spans) in enumerate(found.models)
    ]
    models = with_design(models, found.cells, layout, options)[0]
    return Meaning(models, [*reader.notes, *tags.notes, *dropped], found.parent, tags.tokens_read, "token")


def _of_long_sentences(cells: Cells, kept: Ints | None, layout: Layout, options: Options) -> Meaning:
    """Sentences are lined up first, and then read as if each model had a column of its own."""
    lined = line_up(cells, layout, options, "row")
    columns = {key: names for key, names in lined.layout.columns.items() if role_of(key) not in LONG_ROLES}
    try:
        meaning = _of_sentences(lined.cells, replace(lined.layout, columns=columns), options, lambda *_: None)
    except SentenceError as error:
        # Its place is among the lined-up cells, and would name a wrong row.
        raise InputError(error.message) from None
    models, parent = meaning.models, meaning.kept
    assert parent is not None
    if not layout.keys_of(CLUSTER) and (sentence := lined.same_rows(parent)) is not None:
        models = [replace(model, mass=replace(model.mass, cluster=sentence)) for model in models]
    read = [meaning.answers * len(origin) // len(lined.cells) for origin in lined.origins]
    models = lined.finished(models, parent, kept, read)
    return meaning._replace(models=models, notes=[*lined.notes, *meaning.notes], layout=lined.layout)


def _has_merged(spelt: Key, cleaned: Key) -> bool:
    return isinstance(spelt, Coded) and not (
        isinstance(cleaned, Coded) and len(cleaned.values) == len(spelt.values)
    )


def _only(cells: Cells, kept: Ints) -> Cells:
    cells = cells[kept]
    return replace(
        cells, keys={n: k.compacted() if isinstance(k, Coded) else k for n, k in cells.keys.items()}
    )


def _cleaned(
    cells: Cells, layout: Layout, options: Options, multilabel: bool
) -> tuple[Cells, list[str] | None, list[Note]]:
    """The cells with one spelling for each label and a `place` for each ranking; the declared classes."""
    keys, labels, rankings = dict(cells.keys), {}, {}
    for name, key in cells.keys.items():
        role = role_of(name)
        if not isinstance(key, Coded):
            continue
        if role in ("by", STRATA, CLUSTER, *LONG_ROLES):
            keys[name] = cleaned_keys(key)
        elif role == "ranking":
            rankings[name.replace("ranking", "place")] = translated(key, options.map_predicted)
            del keys[name]
        elif role == PROXY:
            labels[name] = key
        elif role in LABEL_ROLES:
            labels[name] = translated(key, options.map_predicted) if role == "predicted" else key
            if not multilabel and (name == ACTUAL or not options.labels):
                check_class_count(len(key.values), layout.name_of(name))
    keys = dict(with_single_runs(replace(cells, keys=keys)).keys)
    if not labels:
        return replace(cells, keys=keys), options.labels, []
    actual = labels.pop(ACTUAL, None)
    truth = actual or Coded(np.zeros(len(cells), np.int8), (None,))
    cleaner = Cleaner(truth, labels, cells.n, options, layout, rankings.values())
    keys |= cleaner.predictions | ({ACTUAL: cleaner.actual} if actual else {})
    keys |= {name: cleaner.places(ranking) for name, ranking in rankings.items()}
    return replace(cells, keys=keys), cleaner.declared, cleaner.notes


def _check_same_truth(cells: Cells, layout: Layout) -> None:
    for key in layout.keys_of("check"):
        actual, again = as_coded(cells.keys[ACTUAL]), as_coded(cells.keys[key])
        places = {value: place for place, value in enumerate(actual.values)}
        differs = actual.codes != again.recoded([places.get(value, -1) for value in again.values])
        if differs.any():
            raise InputError(
                f"The files disagree on the truth, column {quote(layout.name_of(key))}, in"
                f" {plural(int(cells.n[differs].sum()), 'row')}. If their rows are in another order, join"
                f" them with {Options.id}."
            )


def _mass(cells: Cells, layout: Layout, options: Options) -> Mass:
    crossed = [as_coded(key).codes for name, key in cells.keys.items() if role_of(name) == CLUSTER]
    cluster = number_groups(crossed)[0] if len(crossed) > 1 else next(iter(crossed), None)
    if WEIGHT not in cells.sums:
        return Mass(cells.n, cells.n, None, cluster)
    weight, square = cells.sums[WEIGHT], cells.sums[SQUARE]
    if not weight.any():
        raise InputError(
            f"There are no rows to evaluate: every weight in {quote(layout.name_of(WEIGHT))} is 0. Mend the"
            f" weights, or leave out {Options.weight}."
        )
    if not (1e-60 < weight.max() < 1e60 and square.max() < 1e121):
        raise InputError(
            f"The weights in {quote(layout.name_of(WEIGHT))} must lie within 1e-60 to 1e60. Rescale them."
        )
    return Mass(cells.n, weight, square if options.weight_kind == "sampling" else None, cluster)
