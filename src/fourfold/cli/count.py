"""`fourfold count`."""

import os
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import fourfold as ff
from fourfold.base.errors import InputError
from fourfold.base.files import as_path
from fourfold.base.text import plural, quote
from fourfold.cli import flags
from fourfold.cli.command import command
from fourfold.cli.flags import for_one_model, needed
from fourfold.cli.output import tell
from fourfold.options import Options

EXAMPLES = """
fourfold count monday.csv --output monday.tally
fourfold count huge.parquet --actual fraud --score p --by country --bins --output huge.tally
fourfold count days/ --output month.tally
"""


SAVED = replace(flags.OUTPUT, help="Save the tally here.")


@command(SAVED, Options.compare, *flags.COSTS, *flags.DATA, flags.THRESHOLDS, examples=EXAMPLES)
def count(files: list[str], output: str | None = None, **options: Any) -> None:
    """Reduce rows to a tally, or merge tallies. The other commands read tallies as they do files."""
    files = needed(files)
    if not output or output == "-":
        raise InputError("Name the file to save the tally in, as in --output week.tally.")
    # A linked subfolder is inside its folder by its name, and a linked output by its target.
    spellings = map(Path, (os.path.normpath(as_path(output).absolute()), os.path.realpath(as_path(output))))
    above = {os.path.realpath(folder) for spelling in spellings for folder in spelling.parents}
    if any(os.path.realpath(as_path(file)) in above for file in files if file):
        raise InputError(
            f"{quote(output)} is inside a folder that is being read, so its rows would be counted twice the"
            " next time. Save it elsewhere."
        )
    for cost in flags.COSTS:
        if isinstance(options.get(cost.name), float):
            raise InputError(f"{cost} takes a column here. Give a fixed cost later, to `fourfold threshold`.")
    with nullcontext(options) if "compare" in options else for_one_model(options) as given:
        tally = ff.count(files, **given)
    tally.save(output)
    tell(f"Counted {plural(tally.rows, 'row')} into {output}.")
