"""A paragraph on how the figures were found, to paste into a paper."""

from collections import defaultdict
from collections.abc import Iterable

from fourfold import __version__
from fourfold.analysis import selection
from fourfold.analysis.choice import Choice
from fourfold.analysis.contest import Contest
from fourfold.analysis.report import Report
from fourfold.base.text import amount, listing, plural, quote, quotes
from fourfold.render.report_blocks import cut, metric_title

INTERVALS = {
    "wilson": "Wilson's score method",
    "clopper-pearson": "the Clopper-Pearson method",
    "wilson-jaccard": "Wilson's method applied to the Jaccard index",
    "clopper-pearson-jaccard": "the Clopper-Pearson method applied to the Jaccard index",
    "delong": "DeLong's method",
    "logit-delong": "DeLong's method on the logit scale",
    "wilson-hanley": "a score interval with Hanley and McNeil's variance",
    "resampled": "resampling of the confusion table",
    "jackknife": "a score interval with a jackknife variance",
    "binned-jackknife": "a score interval with a jackknife variance over binned scores",
    "score": "a score interval for the mean",
    "sandwich": "a sandwich estimate of the variance",
    "delta": "the delta method",
}
TESTS = {
    "mcnemar": "McNemar's test",
    "mcnemar-adjusted": "McNemar's test, adjusted for the design",
    "delong": "DeLong's test",
    "delong-t": "DeLong's test with Student's t",
    "paired-resampled": "paired resampling of the joint confusion table",
    "paired-jackknife": "a paired t test with a jackknife variance",
    "paired-binned-jackknife": "a paired t test with a jackknife variance over binned scores",
    "paired-score": "a paired t test",
    "paired-sandwich": "a paired t test with a sandwich estimate of the variance",
    "paired-delta": "a paired t test by the delta method",
}


def methods(subject: Report | Choice | Contest) -> str:
    if isinstance(subject, Contest):
        report, middle = subject.reports[0], _of_contest(subject)
        reports = subject.reports
    else:
        report, middle = (
            (subject.chosen, _of_choice(subject)) if isinstance(subject, Choice) else (subject, [])
        )
        reports = [report]
    sentences = [*_of_data(report), *_of_cuts(reports), *_of_intervals(reports), *middle]
    if report.outcomes.slices:
        sentences.append(
            f"Each slice by {quotes(report.outcomes.slices)} was tested against the other rows, with Holm's"
            " adjustment for the number of slices."
        )
    return " ".join(sentences)


def _of_data(report: Report) -> list[str]:
    classes, mass, read = report.outcomes.classes, report.outcomes.mass, report.study.rows_read
    kinds = plural(
        len(classes.names), *(("label",) if classes.task == "multilabel" else ("class", "classes"))
    )
    positive = (
        "" if classes.positive is None else f", with {quote(classes.names[classes.positive])} as positive"
    )
    left_out = f" ({read - report.rows:,} more were left out)" if read > report.rows else ""
    found = [
        f"Performance was evaluated with fourfold {__version__} on {plural(report.rows, 'row')}{left_out}"
        f" and {kinds}{positive}."
    ]
    if report.study.layout.columns.get("weight") is not None:
        found.append(f"Rows carried {report.study.reading.weight_kind} weights.")
    if mass.cluster is not None:
        found.append("Rows of the same cluster were not taken to be independent.")
    return found


def _of_cuts(reports: list[Report]) -> list[str]:
    if len({report.outcomes.threshold for report in reports}) > 1 or reports[0].outcomes.threshold is None:
        return []
    what = "label" if reports[0].outcomes.classes.task == "multilabel" else "row"
    return [f"A {what} was predicted positive when {cut(reports[0])}."]


def _grouped(used: Iterable[tuple[str, str | None]], names: dict[str, str]) -> str:
    titles: dict[str, dict[str, None]] = defaultdict(dict)
    for title, method in used:
        if method:
            is_a_word = title[1:2].islower() and "'" not in title and not title.startswith("Brier")
            titles[names.get(method, method)][title[0].lower() + title[1:] if is_a_word else title] = None
    return "; ".join(f"{method} for {listing(each, 30)}" for method, each in titles.items())


def _of_intervals(reports: list[Report]) -> list[str]:
    used = [(metric_title(r, m), r.estimate(m).method) for r in reports for m in selection.headline(r)]
    settings = reports[0].settings
    if not (described := _grouped(used, INTERVALS)):
        return []
    seed = (
        f" Resampling used seed {settings.seed}." if any(method == "resampled" for _, method in used) else ""
    )
    return [f"{100 * settings.level:g}% confidence intervals came from {described}.{seed}"]


def _of_choice(choice: Choice) -> list[str]:
    goal, rules = choice.goal, listing(each.rule for each in choice.requirements)
    aim = "the total cost" if goal.measure is None else choice.chosen.name_of(goal.measure)
    sure = f" holding with {100 * choice.confidence:g}% confidence" if choice.confidence else ""
    found = [
        f"The threshold was chosen on these rows to {'maximise' if goal.maximize else 'minimise'} {aim}"
        f"{rules and f', subject to {rules}{sure}'}."
        if choice.met
        else f"No threshold had {rules}{sure}; the nearest one is reported."
    ]
    if choice.costs:
        fp, fn = (
            amount(cost) if isinstance(cost, float) else f"its row's {quote(cost)}"
            for cost in choice.costs.described().values()
        )
        found.append(f"A false positive cost {fp} and a false negative {fn}.")
    if choice.holdout:
        found.append(f"It was then applied unchanged to a holdout of {plural(choice.holdout.rows, 'row')}.")
    else:
        found.append("The figures come from the same rows, and do not allow for that choice.")
    return found


def _of_contest(contest: Contest) -> list[str]:
    first = contest.reports[0]
    used = [
        (metric_title(first, measure), contest.difference(measure, number).method)
        for measure in contest.headline
        for number in contest.challengers
    ]
    several = len(contest.challengers) > 1
    found = [
        f"{quotes(contest.names[1:])} {'were each' if several else 'was'} compared with"
        f" {quote(contest.names[0])} on the same rows, with {first.name_of(contest.main)} as the main metric."
    ]
    if described := _grouped(used, TESTS):
        found.append(f"Two-sided p values came from {described}.")
    holm = "They were Holm-adjusted for the number of models, but" if several else "They were"
    return [*found, f"{holm} not adjusted for the number of metrics."] if described else found
