"""`fourfold report`."""

from typing import Any

import fourfold as ff
from fourfold.cli import flags
from fourfold.cli.command import command
from fourfold.cli.flags import needed
from fourfold.cli.output import Destination, write_table
from fourfold.options import MADE_COUNTS
from fourfold.render.sections import Section
from fourfold.results.evaluation.evaluation import Evaluation
from fourfold.results.evaluation.gains import gains as deciles
from fourfold.results.evaluation.gains import gains_document, gains_sections

EXAMPLES = """
fourfold report predictions.csv
fourfold report scores.parquet --actual fraud --score p --by country
fourfold report answers.jsonl --truth gold.csv --id id --require 'recall>=0.9'
fourfold report --counts tp=4,fp=3,fn=2,tn=5 --explain
"""


@command(
    *flags.DATA,
    *MADE_COUNTS,
    *flags.RESULT,
    flags.EXPLAIN,
    flags.GAINS,
    *flags.DESTINATION,
    examples=EXAMPLES,
)
def report(files: list[str], explain: bool = False, gains: bool = False, **options: Any) -> None:
    """Is it good enough? The confusion matrix and the metrics, with intervals."""
    destination = Destination.taken_from(options)
    errors = options.pop("errors", None)
    evaluation = ff.evaluate(
        files or None if options.keys() & {"counts", "matrix"} else needed(files), **options
    )
    sections, document = explanation(evaluation, explain)
    if table := deciles(evaluation._model) if gains else None:
        sections, document = [*gains_sections(table), *sections], document | {"gains": gains_document(table)}
    if errors:
        write_table(evaluation.errors(), errors)
    destination.deliver(evaluation, sections, document, document.get("gains"))


def explanation(evaluation: Evaluation, wanted: bool) -> tuple[list[Section], dict[str, Any]]:
    """What --explain adds to print and to JSON."""
    if not wanted:
        return [], {}
    return evaluation._explained(), {"explanation": evaluation.explain()}
