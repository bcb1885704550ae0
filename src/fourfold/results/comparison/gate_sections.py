"""What a gate found, what it checked and what it did not, in words and as a table."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from fourfold.base.mentions import spoken
from fourfold.base.notes import Note
from fourfold.base.text import listing, plural, quote, quotes
from fourfold.options import Options
from fourfold.render.numbers import figure, short
from fourfold.render.sections import Heading, Paragraph, Section, Table
from fourfold.results.comparison.checks import Check
from fourfold.results.comparison.gate import Gate
from fourfold.results.comparison.sections import model_titles
from fourfold.results.evaluation.slices import by_columns, slice_title
from fourfold.results.finding import Finding, untested_among
from fourfold.results.rules import Requirement

MOST_FAILURES_OF_A_KIND = 10
NO_THRESHOLD = "there is no threshold"


def requirement(gate: Gate, challenger: int) -> Requirement:
    checks, name = gate.checks[challenger], quote(gate.differences.names[challenger])
    failed = [each for each in checks if gate.fails(each)]
    margin = f"{gate.options.margin or 0:g}"
    claims = {
        "worse": "is worse",
        "beyond the margin": f"is more than {margin} worse",
        "not shown to be within the margin": f"may be more than {margin} worse",
    }
    said = [
        f"{claim} in {_subjects(gate, found)}"
        for outcome, claim in claims.items()
        if (found := [each for each in failed if each.outcome == outcome])
    ]
    if not failed:
        said = [f"is {_pass_claim(gate)}"]
    clauses = [f"{name} {', and '.join(said)}"] if said else []
    untested = [each for each in failed if each.outcome == "not tested"]
    for reason in dict.fromkeys(each.change.reason for each in untested):
        subjects = _subjects(gate, [each for each in untested if each.change.reason == reason])
        whose = "" if clauses or len(gate.checks) == 1 else f"for {name}, "
        clauses.append(f"{whose}{subjects} cannot be tested: {reason}")
    gaps = _gaps(gate, [each for each in checks if not gate.fails(each)])
    reason = "; ".join(clauses) + (gaps and ("; " if failed else ", but ") + gaps)
    return Requirement(gate.rule, not failed, checks[0].change.value, reason)


def all_passes(gate: Gate) -> list[Section]:
    """One sentence for all the challengers that pass, where they are too many for one each."""
    if not (passing := list(filter(gate.passes, gate.checks))):
        return []
    gaps = _gaps(gate, [each for number in passing for each in gate.checks[number]])
    who = f"{len(passing):,} of {len(gate.checks):,} models {'is' if len(passing) == 1 else 'are'}"
    return [Paragraph(f"Met {gate.rule}: {who} {_pass_claim(gate)}{gaps and f', but {gaps}'}.")]


def _pass_claim(gate: Gate) -> str:
    margin = gate.options.margin
    claim = "not shown to be worse" if margin is None else f"at most {margin:g} worse"
    return f"{claim} in {listing(map(gate.differences.models[0].name_of, gate.measures))}"


def _gaps(gate: Gate, checks: Sequence[Check]) -> str:
    """What could not be tested, and did not fail the gate for that."""

    def findings(checks: Sequence[Check]) -> list[Finding]:
        return [Finding(None, each.change.reason) for each in checks if each.outcome == "not tested"]

    gaps = [
        untested_among(findings([c for c in checks if c.by]), "check of a slice", "checks of slices"),
        untested_among(findings([c for c in checks if c.label is not None]), "class", "classes"),
        f"its classes were not tested: {NO_THRESHOLD}" * _lacks_classes(gate),
    ]
    return "; ".join(filter(None, gaps))


def _lacks_classes(gate: Gate) -> bool:
    return gate.checks_classes and not any(gate.differences.class_changes.values())


def _kinds(checks: Sequence[Check]) -> list[list[Check]]:
    """Together stand a measure's slices, and its classes."""
    kinds: dict[object, list[Check]] = defaultdict(list)
    for each in checks:
        kinds[each.measure, each.label is None, not each.by].append(each)
    return list(kinds.values())


def _subjects(gate: Gate, checks: Sequence[Check]) -> str:
    def subject(kind: list[Check]) -> str:
        name = gate.differences.models[0].name_of(kind[0].measure)
        if kind[0].label is not None:
            return f"the {name} of {quotes(each.label for each in kind)}"
        titles = (slice_title(each.by) for each in kind)
        return f"the {name} within {quotes(titles, 4)}" if kind[0].by else name

    return listing(map(subject, _kinds(checks)))


def gate_sections(gate: Gate, challenger: int) -> list[Section]:
    differences, margin = gate.differences, gate.options.margin
    header = [
        "",
        *model_titles(differences, challenger),
        "change",
        *["at worst"] * (margin is not None),
        "outcome",
    ]
    rows = [row for kind in _kinds(gate.checks[challenger]) for row in _rows(gate, kind, len(header))]
    whose = f" of {quote(differences.names[challenger])}" if len(gate.checks) > 1 else ""
    return [
        Heading(
            f"What the gate checked{whose}" + ("" if margin is None else f", with a margin of {margin:g}")
        ),
        Table(header, rows, "l" + "r" * (len(header) - 2) + "l"),
    ]


def _rows(gate: Gate, kind: list[Check], width: int) -> Iterator[list[str]]:
    """A row for each failure, worst first, and one for all the other slices or classes of an outcome."""
    first = kind[0]
    title = gate.differences.models[0].title_of(first.measure)
    failed = sorted((c for c in kind if gate.fails(c) and c.outcome != "not tested"), key=lambda c: -c.loss)
    singled = kind if first.is_of_all_rows else failed[:MOST_FAILURES_OF_A_KIND]
    for each in singled:
        part = f" in {short(slice_title(each.by))}" if each.by else ""
        part += "" if each.label is None else f" of {short(each.label)}"
        worst = [figure(each.worst, "+") if each.label is None else ""] * (gate.options.margin is not None)
        figures = [figure(each.before), figure(each.after), figure(each.change.value, "+"), *worst]
        yield [title + part, *figures, _outcome(gate, each)]
    rest = [_outcome(gate, each) for each in kind if not any(each is shown for shown in singled)]
    link, *nouns = ("in", "slice", "slices") if first.label is None else ("of", "class", "classes")
    for outcome in sorted(set(rest)):
        counted = plural(rest.count(outcome), *(f"other {noun}" if singled else noun for noun in nouns))
        yield [f"{title} {link} {counted}", *[""] * (width - 2), outcome]


def _outcome(gate: Gate, check: Check) -> str:
    reason = f": {check.change.reason}" if check.outcome == "not tested" else ""
    return "FAILED, " * gate.fails(check) + check.outcome + reason


def unchecked_sections(gate: Gate) -> list[Section]:
    first, left = gate.differences.models[0], []
    if gate.unchecked:
        left.append(listing(map(first.name_of, gate.unchecked), 20))
    if first.predictions.slices and (bare := [m for m in gate.measures if m not in gate.guards]):
        slices = f"the slices{by_columns(first)}"
        left.append(f"{first.name_of(bare[0])} within {slices}" if gate.guards else slices)
    where = ", in each slice too" if first.predictions.slices else ""
    mend = f" {Options.guard} adds a metric{where}." if left else ""
    if _lacks_classes(gate):
        left.append(f"each class, since {NO_THRESHOLD}")
    elif gate.has_classes and not gate.checks_classes:
        left.append("each class")
        mend += f" {Options.fail_on_regression} adds the classes."
    return [Paragraph(spoken(f"Not checked: {'; '.join(left)}.{mend}"))] if left else []


def gate_notes(gate: Gate) -> Iterator[Note]:
    """Of a baseline that nobody named, and of what is clearly worse but does not fail the gate."""
    differences = gate.differences
    if gate.baseline_is_assumed:
        yield Note(
            "baseline-assumed",
            f"The gate took {quote(differences.names[0])} as the baseline, since it comes first in the table."
            f" Name the model to beat with {Options.baseline}.",
        )
    name_of = differences.models[0].name_of
    for number, checks in gate.checks.items():
        name = quote(differences.names[number])
        found = sorted((each for each in gate.overlooked if each.challenger == number), key=lambda c: -c.loss)
        if found:
            falls = (f"{name_of(c.measure)} ({figure(c.before)} to {figure(c.after)})" for c in found)
            yield Note(
                "worse-unchecked",
                f"{name} is clearly worse in {listing(falls)}, which the gate does not check. To fail on"
                f" such a change, add {Options.guard(name_of(found[0].measure))}.",
            )
        settled = {*gate.guarded_classes, *(each.label for each in checks if gate.fails(each))}
        if fallen := [label for label in differences.fallen_classes(number) if label not in settled]:
            metric = differences.class_measure.name
            yield Note(
                "worse-unchecked",
                f"{name} is worse in the {metric} of {quotes(fallen)}, which does not fail this gate. To"
                f" check one class on its own, add {Options.guard(f'{metric}[{fallen[0]}]')}.",
            )


def gate_method(gate: Gate) -> str:
    first, options = gate.differences.models[0], gate.options
    what = listing(map(first.name_of, gate.measures))
    if gate.guards and first.predictions.slices:
        what += f", and {listing(map(first.name_of, gate.guards))} within each slice"
    each_class = f"the {gate.differences.class_measure.name} of each class"
    with_classes = gate.checks_classes and not _lacks_classes(gate)
    if options.margin is not None:
        return (
            f"Non-inferiority required the {100 * options.level:g}% interval of each paired difference to"
            f" rule out a loss of more than {options.margin:g}, for {what}."
        ) + f" The gate also tested {each_class} for a loss beyond that margin." * with_classes
    return (
        f"The gate tested {what}{f', and {each_class}' * with_classes}, at a total false-alarm rate of at"
        f" most {100 * (1 - options.level):g}%."
    )
