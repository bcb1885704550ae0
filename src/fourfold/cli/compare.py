"""`fourfold compare`."""

from typing import Any

from fourfold.analysis import api
from fourfold.cli import flags
from fourfold.cli.command import command
from fourfold.cli.keywords import needed
from fourfold.cli.output import Destination, write_table

EXAMPLES = """
fourfold compare predictions.csv --predicted v1 --predicted v2
fourfold compare study.xlsx --actual outcome --positive Poor --score a --score b
fourfold compare old.jsonl new.jsonl --id id --fail-on-regression --errors broken.csv
"""
OWN = (
    flags.Flag(
        "predicted",
        flags.Many,
        "COLUMN",
        flags.COLUMNS,
        "A model's predicted labels. Repeat it for each model.",
    ),
    flags.Flag("score", flags.Many, "COLUMN", flags.COLUMNS, "A model's score. Repeat it for each model."),
    flags.Flag(
        "fail_on_regression", bool, None, flags.RESULT, "Exit 1 if a model, or one of its classes, is worse."
    ),
    flags.ERRORS._replace(help="Write the rows here that the second model broke."),
)


@command(*flags.DATA, *flags.WISHES, *OWN, *flags.OUTPUT, examples=EXAMPLES)
def compare(files: list[str] | None = None, **options: Any) -> None:
    """Is the new one really better? Paired tests of models on the same rows."""
    destination = Destination.taken_from(options, files or [])
    errors = options.pop("errors", None)
    comparison = api.compare(needed(files), **options)
    if errors:
        write_table(comparison.errors(), errors)
    destination.deliver(comparison)
