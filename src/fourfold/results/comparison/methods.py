"""A comparison's paragraph on methods."""

from collections.abc import Iterator, Sequence

from fourfold.base.text import quote, quotes
from fourfold.measures.names import Measure
from fourfold.results.comparison.differences import Change, Differences
from fourfold.results.comparison.gate_sections import gate_method
from fourfold.results.comparison.printout import Printout
from fourfold.results.comparison.ranking_sections import ranking_method
from fourfold.results.comparison.slices import slice_changes
from fourfold.results.estimates import Estimates
from fourfold.results.evaluation import selection
from fourfold.results.evaluation.charts.series import MOST_INTERVALS_IN_A_LEGEND
from fourfold.results.evaluation.curves import moves_with_threshold
from fourfold.results.evaluation.data_methods import MOST_NAMES, data_sentences_of
from fourfold.results.evaluation.methods import (
    TESTS,
    Used,
    closing_sentences,
    interval_sentences,
    intervals_of,
    methods_by_metric,
    significance,
)
from fourfold.results.evaluation.page.stops import has_slider


def comparison_methods(printout: Printout) -> list[str]:
    differences, gate = printout.differences, printout.gate
    first, names, models = differences.models[0], differences.names, differences.models
    tests = [
        (first.title_of(measure), differences.of(measure, number).method)
        for measure in differences.headline
        for number in differences.challengers
    ]
    own = [each for model in models for each in intervals_of(model, _with_own_interval(model, printout))]
    is_ranked = printout.has_leaderboard and any(each.tied.found is not None for each in printout.ranking)
    return [
        *data_sentences_of(printout.dataset, models),
        f"{quotes(names[1:], MOST_NAMES)} {'were each' if printout.has_leaderboard else 'was'} compared with"
        f" {quote(names[0])} on the same rows, with {first.name_of(differences.main)} as the main metric.",
        *_of_tests(differences, tests),
        *_of_parts(differences),
        *([ranking_method(differences)] if is_ranked else []),
        *([gate_method(gate)] if gate else []),
        *interval_sentences(first, own, "Each model's own "),
        *closing_sentences(printout.dataset, models, [*tests, *own]),
    ]


def _with_own_interval(model: Estimates, printout: Printout) -> list[Measure]:
    """Beside a slider, a figure that does not move is only a difference, unless a curve's legend has it."""
    models = printout.differences.models
    in_legends = [*selection.OF_EACH_SCORE] if len(models) <= MOST_INTERVALS_IN_A_LEGEND else []
    scores = [each.predictions.scored for each in models]
    if in_legends and all(each and not each.not_probabilities for each in scores):
        in_legends.append("ece")
    ranked = [printout.differences.main] * printout.has_leaderboard
    return ranked + [
        measure
        for measure in selection.headline(model)
        if not has_slider(model) or moves_with_threshold(measure) or measure.name in in_legends
    ]


def _of_tests(differences: Differences, tests: Sequence[Used]) -> list[str]:
    first = differences.models[0]
    if not (described := methods_by_metric(tests, TESTS)):
        return [f"No difference could be tested: {differences.of(differences.main, 1).reason}."]
    level, several = first.options.level, len(differences.challengers) > 1
    bounds = f", and the {100 * level:g}% intervals of the differences," * (first.options.interval != "none")
    holm = "Holm-adjusted for the number of models, but " * several
    of_runs = "Rows were paired between models, and runs were not, so Welch's degrees of freedom were used."
    return [
        f"Two-sided p values{bounds} came from {described}.",
        *[of_runs] * first.sample.mass.has_runs,
        f"The p values were read at {significance(first)}, and were {holm}not adjusted for the number of"
        " metrics.",
    ]


def _of_parts(differences: Differences) -> Iterator[str]:
    first, numbers = differences.models[0], differences.challengers
    parts: dict[str, Sequence[Change]] = {
        f"Each class's {differences.class_measure.name} was also compared": [
            each for number in numbers for each in differences.class_changes[number]
        ]
        * (first.predictions.classes.task != "binary" or first.sample.positive is None),
        "The main metric was also compared within each slice": [
            each for number in numbers for each in slice_changes(differences, number)
        ],
    }
    for opening, changes in parts.items():
        if tests := dict.fromkeys(TESTS.get(name, name) for c in changes if (name := c.change.method)):
            yield f"{opening}, by {' or '.join(tests)}, with Benjamini and Hochberg's adjustment."
