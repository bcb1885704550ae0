"""`fourfold report`."""

from typing import Any

from fourfold.analysis import selection
from fourfold.analysis.api import evaluate
from fourfold.analysis.display import subject_of
from fourfold.analysis.evaluation import Evaluation
from fourfold.cli import flags
from fourfold.cli.command import command
from fourfold.cli.keywords import needed
from fourfold.cli.output import Destination, write_table
from fourfold.render.blocks import Block
from fourfold.render.explanations import explained

EXAMPLES = """
fourfold report predictions.csv
fourfold report scores.parquet --actual fraud --score p --by country
fourfold report answers.jsonl --truth gold.csv --id id --require 'recall>=0.9'
fourfold report --counts tp=4,fp=3,fn=2,tn=5 --explain
"""
COUNTS = flags.Flag("counts", str, "tp=,fp=,fn=,tn=", flags.COLUMNS, "The four counts, in place of a file.")


@command(*flags.DATA, COUNTS, *flags.WISHES, flags.EXPLAIN, flags.ERRORS, *flags.OUTPUT, examples=EXAMPLES)
def report(files: list[str] | None = None, explain: bool = False, **options: Any) -> None:
    """Is it good enough? The confusion matrix and the metrics, with intervals."""
    destination = Destination.taken_from(options, files or [])
    errors = options.pop("errors", None)
    evaluation = evaluate(files if "counts" in options else needed(files), **options)
    if errors:
        write_table(evaluation.errors(), errors)
    destination.deliver(evaluation, *explanation(evaluation, explain))


def explanation(evaluation: Evaluation, wanted: bool) -> tuple[list[Block], dict[str, Any]]:
    """What --explain adds to print and to JSON."""
    if not wanted:
        return [], {}
    subject = subject_of(evaluation)
    return explained(subject, selection.headline(subject)), {"explanation": evaluation.explain()}
