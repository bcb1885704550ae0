"""`fourfold count`."""

from pathlib import Path
from typing import Any

from fourfold.analysis import api
from fourfold.base.errors import InputError
from fourfold.base.text import plural, quote
from fourfold.cli import flags
from fourfold.cli.command import command
from fourfold.cli.keywords import needed
from fourfold.cli.output import check_outputs, tell
from fourfold.ingest.reading import flag

EXAMPLES = """
fourfold count monday.csv --output monday.tally
fourfold count huge.parquet --actual fraud --score p --by country --bins --output huge.tally
fourfold count days/ --output month.tally
"""
OWN = (
    flags.Flag("output", str, "FILE", flags.RESULT, "Save the tally here.", ("--output", "-o")),
    flags.Flag("compare", bool, None, flags.RESULT, "Keep several models paired, for `fourfold compare`."),
    *(cost._replace(metavar="COLUMN") for cost in flags.COSTS),
)


@command(*OWN, *flags.DATA, examples=EXAMPLES)
def count(files: list[str] | None = None, output: str | None = None, **options: Any) -> None:
    """Reduce rows to a tally, or merge tallies. The other commands read tallies as they do files."""
    files = needed(files)
    if not output or output == "-":
        raise InputError("Name the file to save the tally in, as in --output week.tally.")
    check_outputs([output], [*files, options.get("truth")])
    target = Path(output).expanduser().resolve()
    if any(Path(file).expanduser().resolve() in target.parents for file in files if file):
        raise InputError(
            f"{quote(output)} is inside a folder that is being read, so its rows would be counted twice the"
            " next time. Save it elsewhere."
        )
    for cost in flags.COSTS:
        if isinstance(options.get(cost.keyword), float):
            raise InputError(
                f"{flag(cost.keyword)} takes a column here. Give a fixed cost later, to `fourfold threshold`."
            )
    tally = api.count(files, **options)
    tally.save(output)
    tell(f"Counted {plural(tally.rows, 'row')} into {output}.")
