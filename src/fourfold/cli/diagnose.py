"""`fourfold diagnose`."""

from typing import Any

import fourfold as ff
from fourfold.cli import flags
from fourfold.cli.command import command
from fourfold.cli.flags import flag, needed
from fourfold.cli.output import Destination, check_table_suffix, write_table
from fourfold.results.diagnosis.keywords import READING_ROWS, SEARCHING

EXAMPLES = """
fourfold diagnose predictions.csv
fourfold diagnose scores.parquet --actual fraud --metric fpr --features country,amount --cluster customer
fourfold diagnose old.csv new.csv --id id --output weak-spots.html
"""
SAVE_ROWS = flag("save_rows", flags.WRITTEN, "Write the rows of each segment here, with its rule.")


@command(
    *SEARCHING,
    *READING_ROWS,
    flags.LABELS_FROM,
    flags.THRESHOLDS,
    *(flags.FORMAT, flags.OUTPUT, flags.HTML_ROWS, SAVE_ROWS),
    examples=EXAMPLES,
)
def diagnose(files: list[str], save_rows: str | None = None, **options: Any) -> None:
    """Where does it fail? Searches the other columns for segments where a model is worse."""
    destination = Destination.taken_from(options)
    if save_rows:
        check_table_suffix(save_rows)
    diagnosis = ff.diagnose(needed(files), **options)
    if save_rows:
        write_table(diagnosis._all_rows(), save_rows)
    destination.deliver(diagnosis)


diagnose.instead = {
    "--by": "To choose the columns that it searches, give --features. For the figures of every group, use"
    " fourfold report --by."
}
