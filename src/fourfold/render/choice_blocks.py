"""A chosen threshold in print."""

from fourfold.analysis.choice import Choice
from fourfold.analysis.report import Report
from fourfold.base.text import amount, listing, plural, quote
from fourfold.render.blocks import Block, Heading, Paragraph, Table
from fourfold.render.figures import change, exact, figure, interval_title, span_or_reason
from fourfold.render.report_blocks import (
    confusion_blocks,
    cut,
    failure_blocks,
    introduction,
    note_blocks,
    slice_blocks,
    success_blocks,
)

MAIN_METRICS = ("precision", "recall", "f1", "specificity", "predicted_rate", "accuracy")


def choice_blocks(choice: Choice) -> list[Block]:
    chosen, holdout = choice.chosen, choice.holdout
    slices = slice_blocks(holdout or chosen)
    return [
        Paragraph(choice_verdict(choice), strong=True),
        *failure_blocks(choice.requirements),
        Paragraph(introduction(chosen, with_threshold=False) + _costs(choice)),
        *confusion_blocks(chosen),
        *change_blocks(choice),
        *(
            [
                Heading(
                    f"Holdout{' ' + holdout.study.name if holdout.study.name else ''}:"
                    f" {plural(holdout.rows, 'row')}"
                )
            ]
            if holdout
            else []
        ),
        side_by_side(choice),
        *note_blocks(choice.notes),
        *([Paragraph("The slices are those of the holdout.")] if holdout and slices else []),
        *slices,
        *success_blocks(choice.requirements),
    ]


def choice_verdict(choice: Choice) -> str:
    rules = listing(each.rule for each in choice.requirements)
    sure = f" with {100 * choice.confidence:g}% confidence" if choice.confidence else ""
    if not choice.met:
        return f"No threshold meets {rules}{sure}. The nearest is {exact(choice.threshold)}."
    goal = choice.goal
    name = "cost" if goal.measure is None else choice.chosen.name_of(goal.measure)
    best = f"the {'highest' if goal.maximize else 'lowest'} {name}" + (rules and f" that meets {rules}{sure}")
    return f"Threshold {exact(choice.threshold)} gives {best}. A row is positive when {cut(choice.chosen)}."


def _costs(choice: Choice) -> str:
    if choice.costs is None:
        return ""
    fp, fn = (
        quote(each) if isinstance(each, str) else amount(each) for each in choice.costs.described().values()
    )
    return f" A false positive costs {fp} and a false negative {fn}."


def change_blocks(choice: Choice) -> list[Block]:
    """What is gained and lost against the threshold that would be used otherwise."""
    before, after = choice.baseline, choice.chosen
    if before is None or before.outcomes.threshold is None:
        return []
    names = {"fp": "False positives", "fn": "False negatives", "tp": "True positives"}
    pairs = {
        title: [getattr(report.confusion, name) for report in (before, after)]
        for name, title in names.items()
    }
    if choice.costs:
        pairs["Cost"] = [choice.cost_of(report) for report in (before, after)]
    rows = [[title, amount(old), amount(new), change(new - old)] for title, (old, new) in pairs.items()]
    return [Table(["", f"at {exact(before.outcomes.threshold)}", "chosen", "change"], rows, "lrrr")]


def side_by_side(choice: Choice) -> Table:
    chosen = choice.chosen
    reports: dict[str, Report] = (
        {"tuning": chosen, "holdout": choice.holdout} if choice.holdout else {"value": chosen}
    )
    names = [
        *MAIN_METRICS,
        *(rule.subject for rule in chosen.study.wishes.rules),
        *map(chosen.name_of, chosen.asked),
    ]
    names += [chosen.name_of(choice.goal.measure)] if choice.goal.measure else []
    rows = []
    for measure in dict.fromkeys(map(chosen.measure, names)):
        found = [report.estimate(report.measure(chosen.name_of(measure))) for report in reports.values()]
        rows.append(
            [
                chosen.title_of(measure),
                *(cell for each in found for cell in (figure(each.value), span_or_reason(each))),
            ]
        )
    if choice.costs:
        costs = [
            (choice.cost_of(report) or 0) / report.outcomes.mass.weight.sum() for report in reports.values()
        ]
        rows.append(["Cost a row", *(cell for cost in costs for cell in (figure(cost), ""))])
    header = [cell for title, report in reports.items() for cell in (title, interval_title(report))]
    return Table(["", *header], rows, "l" + "rl" * len(reports))
