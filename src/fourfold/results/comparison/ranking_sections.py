"""The leaderboard in words, as a table and as a chart."""

from collections.abc import Sequence

from fourfold.base.text import plural, quote, quotes
from fourfold.render.charts.shapes import Dot, DotChart, Dots
from fourfold.render.numbers import figure, interval_title, p_value, short, span, span_or_reason
from fourfold.render.sections import Heading, Paragraph, Section, Table
from fourfold.results.comparison.differences import Differences
from fourfold.results.comparison.ranking import Standing
from fourfold.results.evaluation.charts.series import joined
from fourfold.results.finding import untested_among


def ranking_sentence(differences: Differences, ranking: Sequence[Standing]) -> str:
    main, (best, *others) = differences.main, ranking
    metric = differences.models[0].term_of(main)
    if best.rank is None:
        return f"The models cannot be ranked by {metric}: {best.estimate.reason}."
    leaders = [each.name for each in ranking if each.rank == 1]
    end = "highest" if main.metric.better == "higher" else "lowest"
    opening = (
        f"{quotes(leaders, 4)} {'has' if len(leaders) == 1 else 'share'} the {end} {metric} of"
        f" {len(ranking):,} models, {figure(best.estimate.value)}"
    )
    if all(each.tied.found is False for each in others):
        return f"{opening}, and is better than each of the others."
    if best.tied.found is None:
        return f"{opening}, but that cannot be tested: {best.tied.not_tested}."
    close = [each.name for each in others if each.tied.found and each.rank != 1]
    doubt = f", but {quotes(close, 4)} could be the best as well" if close else ""
    untested = untested_among((each.tied for each in ranking), "model", "models")
    return f"{opening}{doubt}." + (untested and f" {untested}.")


def ranking_table(differences: Differences, ranking: Sequence[Standing]) -> Table:
    first = differences.models[0]
    rows = [
        [
            str(each.rank or "-"),
            short(each.name),
            figure(each.estimate.value),
            span(each.estimate),
            str(each.tied),
        ]
        for each in ranking
    ]
    header = [
        "rank",
        "model",
        first.title_of(differences.main),
        interval_title(first.options),
        "tied with best",
    ]
    return Table(header, rows, "rlrll")


def ranking_chart(differences: Differences, ranking: Sequence[Standing]) -> DotChart:
    first, main = differences.models[0], differences.main
    dots = [
        Dot(each.estimate.value, each.estimate.low, each.estimate.high, each.tied.found is True)
        for each in ranking
    ]
    legend = ["lower is better"] * (main.metric.better == "lower") + ["dashed: the best"]
    legend += ["◆ tied with it"] * any(dot.stressed for dot in dots)
    return DotChart(
        f"Models by {first.title_of(main)}, best first",
        f"{joined(first.title_of(main), interval_title(first.options))} ({'; '.join(legend)})",
        [short(each.name) + " (not tested)" * (each.tied.found is None) for each in ranking],
        [Dots("", dots, ranking[0].estimate.value)],
    )


def ranking_method(differences: Differences) -> str:
    rivals = plural(len(differences.challengers), "rival")
    return (
        "A model was counted as tied with the best unless the leading model beat it in a two-sided paired"
        f" test, with Bonferroni's adjustment for its {rivals}."
    )


def against_the_first(differences: Differences, ranking: Sequence[Standing]) -> list[Section]:
    """A line for each challenger, where they are too many for a table each."""
    main, first, rows = differences.main, differences.models[0], []
    for number, name, *_ in (each for each in ranking if each.number):
        found, verdict = differences.of(main, number), differences.verdict(number)
        shown = "" if verdict == "not distinguishable" else verdict
        rows.append(
            [short(name), figure(found.value, "+"), p_value(found.p), shown, span_or_reason(found, "+")]
        )
    fallen = [differences.names[k] for k in differences.challengers if differences.fallen_classes(k)]
    remark = f"The {differences.class_measure.name} of some class fell for {quotes(fallen)}."
    return [
        Heading(f"{first.title_of(main)} against {quote(differences.names[0])}"),
        Table(["model", "change", "p", "", interval_title(first.options)], rows, "lrrll"),
        *([Paragraph(remark)] if fallen else []),
    ]
