"""Whether a tally's lists are batches, sentences or images, whose elements each count as an answer."""

from collections.abc import Mapping, Sequence

import numpy as np

from fourfold.base.errors import InputError
from fourfold.base.mentions import mention
from fourfold.base.notes import Note
from fourfold.base.spelling import Value
from fourfold.base.text import plural
from fourfold.interpret.cleaning import labels_in
from fourfold.interpret.lists import has_repeats, shares_in
from fourfold.options import Options
from fourfold.sources.source import SAMPLE_ROWS
from fourfold.tally.cells import Cells, Coded, Key
from fourfold.tally.elements import first_unpaired, lengths_of, rows_in
from fourfold.tally.layout import ACTUAL, LABEL_ROLES, Layout, role_of

# So many lists of labels hardly pair up in length by chance.
FEWEST_FOR_DOUBT = 20
NARROWEST_BATCH = 8
JOIN_BATCHES = "If they are batches of rows, join them with np.concatenate(...)"
KEEP_SCORES = "For a metric of scores, name it beforehand, as in {}.".format(
    mention(
        'evaluate(..., metric="log_loss") on the arrays, or Meter("log_loss")',
        "fourfold report FILE.npz --metric log_loss",
        "metric",
    )
)


def are_elements(cells: Cells, layout: Layout, options: Options) -> tuple[bool, list[Note]]:
    """Unasked, they are where lists are nested, or pair up and hold a value twice, as no set does."""
    paired = {name: key for name, key in cells.keys.items() if role_of(name) in LABEL_ROLES}
    listed = [key for key in paired.values() if isinstance(key, Coded)]
    lists = [value for key in listed for value in key.values if isinstance(value, tuple)]
    is_nested = any(tuple in map(type, value) for value in lists[:SAMPLE_ROWS])
    if is_nested and options.task not in (None, "elements"):
        raise InputError(
            f"Each row holds lists of lists, which {Options.task(options.task)} cannot read. {JOIN_BATCHES}."
            " If they are masks or tokens with an axis of classes, give arrays and name it, as in"
            f" {Options.class_axis(1)}."
        )
    if options.task or options.label_separator:
        return options.task == "elements", []
    if is_nested:
        return not any(frozenset in map(type, key.values) for key in listed), _doubt_if_one_hot(lists)
    if len(paired) < 2:
        paired |= {name: cells.keys[name] for name in layout.keys_of("score")}
    are_all_lists = len(lists) == sum(len(key.values) - (None in key.values) for key in listed)
    if not are_all_lists or first_unpaired(lengths := list(map(lengths_of, paired.values()))) is not None:
        return False, []
    if all(shares_in(key, options) is not None for key in listed):
        return False, _doubt_if_wide(int(lengths[0].max()), cells.rows, layout)
    if has_repeats(lists):
        return True, _doubt_if_unknown_cells(paired, options) or _doubt_if_stuttering(cells.keys[ACTUAL])
    if np.median(lengths[0]) < 2 or (cells.rows < FEWEST_FOR_DOUBT and all(map(_looks_like_a_set, lists))):
        return False, []
    return False, _doubt("Each row has as many predicted labels as actual ones, and they were read as sets.")


def _doubt(reading: str) -> list[Note]:
    settle = f"give {Options.task('elements')}; if not, {Options.task('multilabel')}."
    return [Note("may-be-elements", f"{reading} If they are batches, tokens or masks, {settle}")]


def _looks_like_a_set(labels: tuple[Value, ...]) -> bool:
    """Sets of numbered labels are mostly listed in order, and a batch is not."""
    codes = [
        int(label) for label in labels if isinstance(label, str) and label.isdecimal() and len(label) < 19
    ]
    return len(codes) < len(labels) or codes == sorted(codes)


def _doubt_if_wide(width: int, rows: int, layout: Layout) -> list[Note]:
    is_wide = (
        width >= NARROWEST_BATCH if layout.facts.get("arrays") else width >= max(rows, 4 * NARROWEST_BATCH)
    )
    return doubt_of_flags(width, rows) if is_wide and len(layout.columns[ACTUAL]) <= 1 else []


def doubt_of_flags(width: int, rows: int) -> list[Note]:
    return _doubt(f"The lists of 0 and 1 were read as {plural(rows, 'row')} of {width:,} labels.")


def _doubt_if_one_hot(lists: Sequence[tuple[Value, ...]]) -> list[Note]:
    inner = [each for each in lists[0] if isinstance(each, tuple)]
    if len(inner) < 2 or any(each.count("1") != 1 or each.count("0") != len(each) - 1 for each in inner):
        return []
    return [one_hot_doubt(-1)]


def one_hot_doubt(axis: int) -> Note:
    message = (
        f"Each 0 and 1 counted as an answer, but the truth looks one-hot along axis {axis}. If it is, give"
        f" {Options.class_axis(axis)}. {JOIN_BATCHES}; if masks of 0 and 1, give {Options.task('elements')}."
    )
    return Note("may-be-one-hot", message)


def channels_doubt() -> Note:
    message = (
        "Each row has three axes or more, and was read as one mask of two classes. If an axis holds the"
        f" classes, name it, as in {Options.class_axis(1)}, and add {Options.task('multilabel')} if they"
        f" overlap. If the rows are volumes, give {Options.task('elements')}."
    )
    return Note("may-be-channels", message)


def _doubt_if_stuttering(truth: Key) -> list[Note]:
    """A model that writes a set of labels may write one twice."""
    if not isinstance(truth, Coded) or has_repeats(filter(None, truth.values)):
        return []
    return _doubt("The lists were paired place by place, though only predicted ones repeat a label.")


def _doubt_if_unknown_cells(paired: Mapping[str, Key], options: Options) -> list[Note]:
    if "-1" in (*(options.ignore or ()), *(options.labels or ())):
        return []
    found = {name: set(labels_in(key.values)) for name, key in paired.items() if isinstance(key, Coded)}
    if found.pop(ACTUAL, None) != {"-1", "0", "1"} or any("-1" in each for each in found.values()):
        return []
    message = (
        f"-1 counted as a third class. If it marks the unknown cells of a label matrix, give {Options.na(-1)}"
        f" and {Options.missing('cell')}; if padding, {Options.ignore(-1)}; if a class, list it in"
        f" {Options.labels}."
    )
    return [Note("may-be-unknown", message)]


def elements_note(cells: Cells, *, are_clustered: bool) -> Note:
    counted = f"{plural(cells.rows, 'element')} in {plural(rows_in(cells), 'row')}"
    allowance = " Intervals allow for the elements of a row being alike." * are_clustered
    return Note("elements", f"Read {counted}. Each element that is used counts as one answer.{allowance}")


def best_class_note(width: int) -> Note:
    message = (
        f"Of each element's {width:,} scores only the best class was kept, since there are so many."
        f" {KEEP_SCORES}"
    )
    return Note("best-class-only", message)
