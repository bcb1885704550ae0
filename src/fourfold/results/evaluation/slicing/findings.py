"""What the slices show, in sentences and small tables."""

import math
from collections.abc import Sequence

from fourfold.base.mentions import spoken
from fourfold.base.text import listing, percentage, plural, quote, quotes
from fourfold.options import Options
from fourfold.render.numbers import figure, interval_title, short, span
from fourfold.render.sections import Heading, Paragraph, Section, Table
from fourfold.render.text import fits
from fourfold.results.evaluation.sections import short_title
from fourfold.results.evaluation.slices import Slices
from fourfold.results.evaluation.slicing.gaps import CRITERIA, End, Gap, criteria_of, gaps_of
from fourfold.results.evaluation.slicing.rarity import restated_slices
from fourfold.results.evaluation.slicing.reference import contrasts, reference_of
from fourfold.results.evaluation.slicing.timeline import timeline_of
from fourfold.results.evaluation.slicing.trend import trend_of
from fourfold.results.finding import untested_among

MOST_RESTATED = 3
CRITERION_TITLES = dict(
    zip(CRITERIA, ("Demographic parity", "Equal opportunity", "Equalised odds"), strict=True)
)


def slice_findings(slices: Slices, shown: Sequence[int]) -> list[Section]:
    """What the tests found, and the gaps. `shown` are the slices to set against the reference."""
    gaps = gaps_of(slices)
    trend = [Paragraph(str(trend_of(timeline)))] if (timeline := timeline_of(slices)) else []
    sections = [Paragraph(_of_the_marks(slices)), *trend, *_of_rarity(slices), *_of_gaps(slices, gaps)]
    sections += _of_unlabelled_rows(slices)
    if (reference := reference_of(slices)) is None:
        return sections
    return [*sections, *_against(slices, reference, shown), *_of_fairness(slices, gaps)]


def _of_the_marks(slices: Slices) -> str:
    found = {each.found for each in slices.worse}
    name = short_title(slices.whole, slices.measures[0])
    sentences = ["* worse than the other rows, beyond noise."] if True in found else []
    if False in found and True not in found:
        tested = "that was tested " * (None in found)
        sentences.append(f"In {name}, no slice {tested}is worse than the other rows beyond noise.")
    if untested := untested_among(slices.worse, "slice", "slices"):
        sentences.append(f"? {untested}.")
    return " ".join(sentences)


def _of_unlabelled_rows(slices: Slices) -> list[Section]:
    predictions = slices.whole.predictions
    if (population := predictions.population) is None:
        return []
    text = "The rows of a slice are its labelled ones."
    if population.proxy is not None and not all(
        quote(name) in population.strata for name in predictions.slices
    ):
        text += (
            " What the proxy says of its other rows is not used. For closer figures, give the slices'"
            f" column as {Options.strata} too, beside anything that chose the labelled rows."
        )
    return [Paragraph(spoken(text))]


def _of_rarity(slices: Slices) -> list[Section]:
    restated, whole = restated_slices(slices), slices.whole
    numbers, sentences = [number for number in slices.worst_first if number in restated], []
    for number in numbers[:MOST_RESTATED]:
        names = [short_title(whole, measure) for measure in restated[number]]
        share = slices.estimates(whole.measure("prevalence"))[number].value
        sentences.append(
            f"In {quote(slices.title(number))}, {listing(names)} {'is' if len(names) == 1 else 'are'} lower"
            f" only because it has fewer positives, {percentage(share)} of its rows. With the other rows'"
            f" share, {'it' if len(names) == 1 else 'they'} would be"
            f" {listing(map(figure, restated[number].values()))}."
        )
    if more := numbers[MOST_RESTATED:]:
        sentences.append(f"The same holds for {quotes(map(slices.title, more), 5)}.")
    return [Paragraph(" ".join(sentences))] if sentences else []


def _name(slices: Slices, end: End) -> str:
    return "the other rows" if end.number is None else short(slices.title(end.number))


def _of_gaps(slices: Slices, gaps: Sequence[Gap]) -> list[Section]:
    wide, stacked = [], []
    for gap in gaps:
        ends = gap.widest or gap.extremes
        start, finding = (
            [short_title(slices.whole, gap.measure), figure(ends.distance)],
            str(gap.beyond_noise),
        )
        lowest, highest = (f"{figure(end.value)} ({_name(slices, end)})" for end in ends)
        wide.append([*start, lowest, highest, finding])
        stacked += [[*start, lowest, finding], ["", "", highest, ""]]
    table = Table(["Largest gap", "", "lowest", "highest", "beyond noise"], wide, "lrlll")
    if not fits(table):
        table = Table(["Largest gap", "", "lowest and highest", "beyond noise"], stacked, "lrll")
    sentences = []
    if wider := [gap for gap in gaps if gap.widest and gap.widest.distance < gap.extremes.distance]:
        which = listing(short_title(slices.whole, gap.measure) for gap in wider)
        sentences.append(
            f"For {which}, this is the widest gap that is beyond noise. Wider ones may be chance."
        )
    if untested := untested_among((gap.beyond_noise for gap in gaps), "gap", "gaps"):
        sentences.append(f"{untested}.")
    return [
        *([table] if gaps else []),
        *([Paragraph(" ".join(sentences))] if sentences else []),
    ]


def _against(slices: Slices, reference: int, shown: Sequence[int]) -> list[Section]:
    others, interval = (
        [number for number in shown if number != reference],
        interval_title(slices.whole.options),
    )
    rows, undefined = [], []
    for measure, (differences, ratios) in contrasts(slices, reference).items() if others else ():
        base, title = slices.estimates(measure)[reference], short_title(slices.whole, measure)
        if math.isnan(base.value):
            undefined.append(f"There is no {title} to compare with: {base.reason} in the reference.")
            continue
        rows.append([f"{title}, {figure(base.value)} there", "", "", "", ""])
        rows += [
            [
                f"  {short(slices.title(k))}",
                figure(differences[k].value, "+"),
                span(differences[k], "+"),
                figure(ratios[k].value),
                span(ratios[k]),
            ]
            for k in others
        ]
    left = len(slices.keys) - 1 - len(others)
    some = f"; {plural(left, 'slice')} left out" if left else ""
    table = Table(["", "difference", interval, "ratio", interval], rows, "lrlrl")
    tables = [table] if fits(table) else [_columns(table, 0, 1, 2), _columns(table, 0, 3, 4)]
    remarks = [Paragraph(" ".join(undefined))] if undefined else []
    return [Heading(f"Against {quote(slices.title(reference))}{some}"), *tables, *remarks] if rows else []


def _columns(table: Table, *kept: int) -> Table:
    header, align, *rows = ([line[k] for k in kept] for line in (table.header, table.align, *table.rows))
    return Table(header, rows, "".join(align))


def _of_fairness(slices: Slices, gaps: Sequence[Gap]) -> list[Section]:
    """The gaps that are beyond noise stand apart from the extremes, so that neither passes for the other."""
    whole, wide, stacked, extremes = slices.whole, [], [], []
    for each in criteria_of(gaps, whole.options.level):
        title = CRITERION_TITLES[each.name]
        rates = listing(short_title(whole, whole.measure(rate)) for rate in CRITERIA[each.name])
        extremes.append([title, rates, figure(each.difference), figure(each.ratio)])
        if each.widest is None:
            start = [title, "not tested" if each.beyond_noise.found is None else "none", "", ""]
            wide.append([*start, "", ""])
            stacked.append([*start, ""])
            continue
        rate, ends = each.widest
        start = [title, short_title(whole, rate), figure(ends.distance), figure(ends.ratio)]
        lowest, highest = (_name(slices, end) for end in ends)
        wide.append([*start, lowest, highest])
        stacked += [[*start, lowest], ["", "", "", "", highest]]
    header = ["Gap beyond noise", "in", "gap", "ratio"]
    if not fits(table := Table([*header, "lowest", "highest"], wide, "llrrll")):
        table = Table([*header, "lowest and highest"], stacked, "llrrl")
    of_all = Table(["Extremes, may be noise", "asks for equal", "gap", "ratio"], extremes, "llrr")
    return [table, of_all] if extremes else []
