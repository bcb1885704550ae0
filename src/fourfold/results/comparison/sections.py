"""The sentences, tables and chart that show a comparison."""

from fourfold.base.text import listing, plural, quote, quotes
from fourfold.interpret.column_classes import without_shared_affix
from fourfold.interpret.dataset import Dataset
from fourfold.render.charts.shapes import Dot, DotChart, Dots
from fourfold.render.numbers import figure, interval_title, p_equals, p_value, short, span_or_reason
from fourfold.render.sections import Heading, Paragraph, Section, Table
from fourfold.results.comparison.differences import Differences
from fourfold.results.comparison.slices import slice_changes
from fourfold.results.evaluation.charts.series import joined
from fourfold.results.evaluation.sections import cut, introduction
from fourfold.results.evaluation.slices import slice_title
from fourfold.results.evaluation.trainings import extent
from fourfold.results.finding import untested_among

MOST_CLASS_CHANGES = 10
LONGEST_COLUMN_TITLE = 12


def verdict_sentence(differences: Differences, challenger: int) -> str:
    main, first = differences.main, differences.models[0]
    new, old = quote(differences.names[challenger]), quote(differences.names[0])
    found, verdict = differences.of(main, challenger), differences.verdict(challenger)
    if verdict == "not tested":
        return f"{new} cannot be tested against {old} in {first.term_of(main)}: {found.reason}."
    values = [figure(differences.models[number].estimate(main).value) for number in (challenger, 0)]
    evidence = f"{first.term_of(main)} {values[0]} against {values[1]}, {p_equals(found.p)}"
    if verdict == "not distinguishable":
        unit = "token" if first.predictions.spans else first.predictions.unit
        rows = extent(first, unit, [differences.models[challenger]])
        opening = f"{new} is not distinguishable from {old} on {rows}: {evidence}."
    else:
        opening = f"{new} is {verdict} than {old}: {evidence}."
    fallen = differences.fallen_classes(challenger)
    opening += f" Its {differences.class_measure.name} fell for {quotes(fallen, 4)}." if fallen else ""
    worse = [
        slice_title(each.by) for each in slice_changes(differences, challenger) if each.verdict == "worse"
    ]
    return opening + (f" It is worse in {quotes(worse, 4)}." if worse else "")


def own_cuts(differences: Differences, most: int = 8) -> str:
    """Where each model's scores were cut; empty if that is the same for all."""
    models = dict(zip(differences.names, differences.models, strict=True))
    if len({model.predictions.cuts for model in models.values()}) == 1:
        return ""
    cuts = (f"{quote(name)} at {cut(m)}" for name, m in models.items() if m.predictions.cuts is not None)
    return listing(cuts, most)


def data_sentences(dataset: Dataset, differences: Differences) -> str:
    cuts = own_cuts(differences)
    opening = introduction(dataset, *differences.models, with_outputs=False, with_threshold=not cuts)
    return opening + (cuts and f" Cut {cuts}.")


def model_titles(differences: Differences, challenger: int) -> list[str]:
    """Long names go without what all of them share, if that is enough."""
    names, stems = differences.names, without_shared_affix(differences.names)
    is_enough = len(set(stems)) == len(stems) and max(map(len, stems)) <= LONGEST_COLUMN_TITLE
    if is_enough and max(map(len, names)) > LONGEST_COLUMN_TITLE:
        names = stems
    return [short(names[number], LONGEST_COLUMN_TITLE) for number in (0, challenger)]


def difference_table(differences: Differences, challenger: int) -> Table:
    first, rows = differences.models[0], []
    for measure in differences.headline:
        found = differences.of(measure, challenger)
        values = [figure(differences.models[number].estimate(measure).value) for number in (0, challenger)]
        rows.append(
            [
                first.title_of(measure),
                *values,
                figure(found.value, "+"),
                p_value(found.p),
                span_or_reason(found, "+"),
            ]
        )
    return Table(
        ["", *model_titles(differences, challenger), "change", "p", interval_title(first.options)],
        rows,
        "lrrrrl",
    )


def row_change_sections(differences: Differences, challenger: int) -> list[Section]:
    fixed, broken = differences.fixed_and_broken(challenger)
    if fixed is None:
        return []
    name, predictions = quote(differences.names[challenger]), differences.models[0].predictions
    if predictions.spans:
        return [Paragraph(f"{name} fixed {plural(fixed, 'wrong span')} and added {broken:,}.")]
    return [Paragraph(f"{name} fixed {plural(fixed, predictions.unit)} and broke {broken:,}.")]


def class_change_sections(differences: Differences, challenger: int, room: int = 0) -> list[Section]:
    """Print has the worst few and those that changed beyond noise. A page has `room` for more."""
    changes, first = differences.class_changes[challenger], differences.models[0]
    if not changes or (first.predictions.classes.task == "binary" and first.sample.positive is not None):
        return []
    worst, most = (room, room) if room else (MOST_CLASS_CHANGES // 2, 2 * MOST_CLASS_CHANGES)
    shown = [c for place, c in enumerate(changes) if place < worst or c.finding.found]
    shown = changes if len(changes) <= MOST_CLASS_CHANGES else shown[:most]
    rows = [
        [
            short(first.predictions.classes.names[each.label]),
            figure(each.before),
            figure(each.after),
            figure(each.change.value, "+"),
            p_value(each.p_adjusted),
            "" if each.verdict == "not distinguishable" else each.verdict,
        ]
        for each in shown
    ]
    some = f" ({len(shown)} of {len(changes):,})" if len(shown) < len(changes) else ""
    noun, nouns = first.predictions.classes.nouns if first.predictions.spans else ("class", "classes")
    untested = untested_among((each.finding for each in changes), noun, nouns)
    title = (
        f"{differences.class_measure.title} by {noun}, worst first{some}; p allows for looking at them all"
    )
    return [
        Heading(title),
        Table([noun, *model_titles(differences, challenger), "change", "p", ""], rows, "lrrrrl"),
        *([Paragraph(f"{untested}.")] if untested else []),
    ]


def pair_heading(differences: Differences, challenger: int) -> list[Section]:
    """Needed only where there are several challengers."""
    title = f"{quote(differences.names[challenger])} against {quote(differences.names[0])}"
    return [Heading(title)] if len(differences.challengers) > 1 else []


def differences_chart(differences: Differences) -> DotChart:
    first, groups = differences.models[0], []
    for number in differences.challengers:
        dots = [
            Dot(*differences.of(m, number)[:3], differences.beyond_noise(m, number).found is True)
            for m in differences.headline
        ]
        groups.append(Dots(short(differences.names[number]), dots, 0.0))
    second = groups[0].name if len(groups) == 1 else "Each model"
    stressed = " (◆ beyond noise)" if any(dot.stressed for each in groups for dot in each.dots) else ""
    return DotChart(
        f"{second} minus {short(differences.names[0])}",
        joined("Difference", interval_title(first.options)) + stressed,
        [
            first.title_of(m) + " (lower is better)" * (m.metric.better == "lower")
            for m in differences.headline
        ],
        groups,
    )
