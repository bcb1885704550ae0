"""`fourfold sample`."""

import shlex
from dataclasses import replace
from typing import Any

from fourfold.base.kinds import as_list
from fourfold.base.option import Stage
from fourfold.base.text import plural, printable, quote
from fourfold.cli import flags
from fourfold.cli.command import command
from fourfold.cli.output import check_table_suffix, print_table, tell, write_table
from fourfold.options import TABLE, Options
from fourfold.render.sections import Paragraph, Section, Table
from fourfold.render.text import as_text
from fourfold.results.sampling.drawing import Drawing
from fourfold.results.sampling.sheet import check_no_labels_lost, to_fill_in
from fourfold.results.sampling.wishes import AIM, READING_ANSWERS, SIZE
from fourfold.tally.layout import ACTUAL

EXAMPLES = """
fourfold sample predictions.csv --size 500 --output to_label.csv
fourfold sample scores.parquet --score p --threshold 0.3 --metric recall --seed 1 -o to_label.csv
fourfold sample answers.jsonl --predicted intent --score confidence --metric macro_f1 -o to_label.csv
"""
SAVED = replace(flags.OUTPUT, help="Write the rows here, as .csv, .tsv, .jsonl or .parquet.")


@command(SIZE, AIM, Options.seed, *READING_ANSWERS, SAVED, examples=EXAMPLES)
def sample(files: list[str], output: str | None = None, **options: Any) -> None:
    """Which rows to label? Draws those that tell most, for `fourfold report` to read once labelled."""
    output = None if output == "-" else output
    if output:
        check_table_suffix(output)
    drawing = Drawing.of(flags.needed(files), options)
    frame, labelled, notes = to_fill_in(drawing.frame())
    if not output:
        print_table(frame)
    else:
        check_no_labels_lost(output, labelled)
        write_table(frame, output)
        print(_summary(drawing, output, options))
    for note in (*drawing.notes, *notes):
        tell(f"! {note.message}")


def _summary(drawing: Drawing, output: str, given: dict[str, Any]) -> str:
    _, rows, drawn = drawing.allocation
    lines = [
        [name, f"{whole:,}", f"{part:,}", f"{whole / part:,.1f}"]
        for name, whole, part in zip(drawing.names, rows, drawn, strict=True)
    ]
    sections: list[Section] = [
        Paragraph(f"Drew {drawn.sum():,} of {plural(int(rows.sum()), 'row')} for {drawing.metric}."),
        Table(["stratum", "rows", "drawn", "weight"], lines, "lrrr"),
        Paragraph(f"Fill in the column {quote(ACTUAL)} from the top, then run:"),
    ]
    # The file itself names a single column of labels and of scores, but not how they are read.
    stated = [name for name in given if TABLE[name].stage is Stage.MEANING]
    if given.get("missing") != "wrong":
        # In the report, it would drop the rows that are still to be labelled.
        stated = [name for name in stated if name != "missing"]
    if drawing.bands.banding.classes and "score" in given and "predicted" not in given:
        stated.append("score")
    words = ["fourfold", "report", output]
    for name in stated:
        for value in as_list(given[name]):
            words += [TABLE[name].flag] if value is True else [TABLE[name].flag, str(value)]
    return f"{as_text(sections).rstrip()}\n\n    {printable(shlex.join(words))}"
