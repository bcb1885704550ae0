"""`fourfold plan`."""

from typing import Any

import fourfold as ff
from fourfold.cli import flags
from fourfold.cli.command import command
from fourfold.cli.output import Destination
from fourfold.options import Options
from fourfold.results.sampling.wishes import METRIC, READING_A_PILOT, WISHES

EXAMPLES = """
fourfold plan --metric recall --expected 0.9 --margin 0.03 --prevalence 0.05
fourfold plan --metric accuracy --expected 0.85 --difference 0.02 --power 0.9
fourfold plan pilot.csv --metric macro_f1 --margin 0.02
fourfold plan pilot.csv --compare --score old --score new --metric roc_auc --difference 0.01
"""


@command(METRIC, *WISHES, Options.level, *READING_A_PILOT, flags.FORMAT, flags.OUTPUT, examples=EXAMPLES)
def plan(files: list[str], metric: Any = None, **options: Any) -> None:
    """How many rows to label? For an interval or a test, from expected values or a pilot."""
    destination = Destination.taken_from(options)
    destination.deliver(ff.rows_needed(metric, files or None, **options)._reckoning)
