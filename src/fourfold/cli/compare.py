"""`fourfold compare`."""

from dataclasses import replace
from typing import Any

import fourfold as ff
from fourfold.base.option import Stage
from fourfold.cli import flags
from fourfold.cli.command import command
from fourfold.cli.flags import needed
from fourfold.cli.output import Destination, write_table
from fourfold.options import options_of

EXAMPLES = """
fourfold compare predictions.csv --predicted v1 --predicted v2
fourfold compare study.xlsx --actual outcome --positive Poor --score a --score b
fourfold compare old.jsonl new.jsonl --id id --fail-on-regression --errors broken.csv
fourfold compare old.csv new.csv --by country --guard recall --format markdown
fourfold compare large.csv small.csv --margin 0.01
"""


BROKEN = replace(flags.ERRORS, help="Write the rows here that the second model broke.")


@command(
    *flags.DATA,
    flags.THRESHOLDS,
    *flags.RESULT,
    *options_of(Stage.COMPARISON),
    *flags.DESTINATION,
    BROKEN,
    examples=EXAMPLES,
)
def compare(files: list[str], **options: Any) -> None:
    """Is the new one really better? Paired tests of models on the same rows."""
    destination = Destination.taken_from(options)
    errors = options.pop("errors", None)
    comparison = ff.compare(needed(files), **options)
    if errors:
        write_table(comparison.errors(), errors)
    destination.deliver(comparison)
