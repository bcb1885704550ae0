"""A comparison of models in print."""

import math

from fourfold.analysis.contest import Contest
from fourfold.analysis.slices import slices_of
from fourfold.base.text import plural, quote, quotes, shorten
from fourfold.ingest.column_names import without_shared_affix
from fourfold.render.blocks import Block, Heading, Paragraph, Table
from fourfold.render.figures import figure, interval_title, p_value, short, span_or_reason
from fourfold.render.report_blocks import (
    failure_blocks,
    introduction,
    metric_title,
    note_blocks,
    slice_blocks,
    success_blocks,
)

MOST_CLASS_CHANGES = 10
LONGEST_COLUMN_TITLE = 12


def contest_blocks(contest: Contest) -> list[Block]:
    several = len(contest.challengers) > 1
    blocks: list[Block] = [*failure_blocks(contest.requirements)]
    blocks += [Paragraph(contest_verdict(contest, number), strong=True) for number in contest.challengers]
    holm = (
        f" Each p is Holm-adjusted for {len(contest.challengers)} comparisons; the intervals are not."
        if several
        else ""
    )
    blocks.append(Paragraph(introduction(contest.reports[0], with_outputs=False) + holm))
    for number in contest.challengers:
        blocks += (
            [Heading(f"{quote(contest.names[number])} against {quote(contest.names[0])}")] if several else []
        )
        blocks += [
            difference_table(contest, number),
            *row_change_blocks(contest, number),
            *class_change_blocks(contest, number),
        ]
    blocks += note_blocks(contest.notes)
    for name, report in zip(contest.names, contest.reports, strict=True):
        blocks += [Paragraph(f"Slices of {quote(name)}:"), *slice_blocks(report)] if slices_of(report) else []
    return [*blocks, *success_blocks(contest.requirements)]


def contest_verdict(contest: Contest, challenger: int) -> str:
    main, first = contest.main, contest.reports[0]
    new, old = quote(contest.names[challenger]), quote(contest.names[0])
    found, verdict = contest.difference(main, challenger), contest.verdict(challenger)
    if math.isnan(found.p):
        return f"{new} cannot be tested against {old} in {first.name_of(main)}: {found.reason}."
    values = [figure(contest.reports[number].estimate(main).value) for number in (challenger, 0)]
    p = p_value(found.p)
    evidence = f"{first.name_of(main)} {values[0]} against {values[1]}, p{p if p[0] == '<' else '=' + p}"
    if verdict == "not distinguishable":
        opening = f"{new} is not distinguishable from {old} on {plural(first.rows, 'row')}: {evidence}."
    else:
        opening = f"{new} is {verdict} than {old}: {evidence}."
    fallen = contest.classes_that_are("worse", challenger) if first.outcomes.classes.task != "binary" else []
    return opening + (f" Its {contest.class_measure.name} fell for {quotes(fallen, 4)}." if fallen else "")


def _model_titles(contest: Contest, challenger: int) -> list[str]:
    names = [contest.names[number] for number in (0, challenger)]
    if max(map(len, names)) > LONGEST_COLUMN_TITLE:
        names = without_shared_affix(names)
    titles = [shorten(name, LONGEST_COLUMN_TITLE) for name in names]
    return titles if titles[0] != titles[1] else ["first", "second"]


def difference_table(contest: Contest, challenger: int) -> Table:
    first, rows = contest.reports[0], []
    for measure in contest.headline:
        found = contest.difference(measure, challenger)
        values = [figure(contest.reports[number].estimate(measure).value) for number in (0, challenger)]
        rows.append(
            [
                metric_title(first, measure),
                *values,
                figure(found.value, "+"),
                p_value(found.p),
                span_or_reason(found, "+"),
            ]
        )
    return Table(
        ["", *_model_titles(contest, challenger), "change", "p", interval_title(first)], rows, "lrrrrl"
    )


def row_change_blocks(contest: Contest, challenger: int) -> list[Block]:
    if (changed := contest.fixed_and_broken(challenger)) is None:
        return []
    return [
        Paragraph(
            f"{quote(contest.names[challenger])} fixed {plural(changed[0], 'row')} and broke {changed[1]:,}."
        )
    ]


def class_change_blocks(contest: Contest, challenger: int) -> list[Block]:
    changes, first = contest.class_changes[challenger], contest.reports[0]
    if not changes or (first.outcomes.classes.task == "binary" and first.sample.positive is not None):
        return []
    shown = [
        c
        for place, c in enumerate(changes)
        if place < MOST_CLASS_CHANGES // 2 or c.verdict != "not distinguishable"
    ]
    shown = changes if len(changes) <= MOST_CLASS_CHANGES else shown[: 2 * MOST_CLASS_CHANGES]
    rows = [
        [
            short(first.outcomes.classes.names[each.label]),
            figure(each.before),
            figure(each.after),
            figure(each.change.value, "+"),
            p_value(each.p_adjusted),
            "" if each.verdict == "not distinguishable" else each.verdict,
        ]
        for each in shown
    ]
    some = f" ({len(shown)} of {len(changes):,})" if len(shown) < len(changes) else ""
    title = f"{contest.class_measure.title} by class, worst first{some}; p allows for looking at them all"
    return [
        Heading(title),
        Table(["class", *_model_titles(contest, challenger), "change", "p", ""], rows, "lrrrrl"),
    ]
