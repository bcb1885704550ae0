"""`fourfold threshold`."""

from typing import Any

from fourfold.analysis.api import evaluate
from fourfold.cli import flags
from fourfold.cli.command import command
from fourfold.cli.keywords import cost_columns, needed
from fourfold.cli.output import Destination, write_table

EXAMPLES = """
fourfold threshold scores.csv
fourfold threshold scores.csv --maximize recall --require 'precision>=0.9' --confidence 0.95
fourfold threshold may.csv --cost-fp 5 --cost-fn amount --holdout june.csv
"""
CHOICE = (
    flags.Flag(
        "maximize", str, "METRIC", "Choice", "The metric to make highest. Default: f1, or the lowest cost."
    ),
    flags.Flag("minimize", str, "METRIC", "Choice", "The metric to make lowest."),
    flags.Flag(
        "confidence", float, "SHARE", "Choice", "How surely the rules must hold on new data, such as 0.95."
    ),
    flags.Flag("holdout", str, "FILE", "Choice", "Check the threshold on these other rows."),
)


@command(*CHOICE, *flags.COSTS, *flags.DATA, *flags.WISHES, flags.ERRORS, *flags.OUTPUT, examples=EXAMPLES)
def threshold(files: list[str] | None = None, **options: Any) -> None:
    """At which threshold? The best one under your rules and costs."""
    destination = Destination.taken_from(options, [*(files or []), options.get("holdout")])
    errors = options.pop("errors", None)
    how = {flag.keyword: options.pop(flag.keyword, None) for flag in (*CHOICE, *flags.COSTS)}
    choice = evaluate(needed(files), **options, **cost_columns(how)).choose_threshold(**how)
    if errors:
        write_table((choice.holdout or choice.evaluation).errors(), errors)
    destination.deliver(choice)
