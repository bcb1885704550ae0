"""`fourfold threshold`."""

from typing import Any

import fourfold as ff
from fourfold.base.errors import InputError
from fourfold.cli import flags
from fourfold.cli.command import command
from fourfold.cli.flags import cost_columns, needed, taken
from fourfold.cli.output import Destination, write_table
from fourfold.cli.threshold_files import file_in, write_thresholds
from fourfold.results.abstention.answered import is_about_coverage

EXAMPLES = """
fourfold threshold scores.csv
fourfold threshold scores.csv --maximize recall --require 'precision>=0.9' --confidence 0.95
fourfold threshold may.csv --cost-fp 5 --cost-fn amount --holdout june.csv
fourfold threshold tags.jsonl --require 'precision>=0.8' --save-thresholds cuts.json
fourfold threshold answers.csv --maximize coverage --require 'accuracy>=0.98' --confidence 0.95
"""
SAVED = flags.flag(
    "save_thresholds", flags.WRITTEN, "Write each label's threshold here, as JSON for --threshold."
)


@command(*flags.CHOICE, *flags.DATA, *flags.RESULT, *flags.DESTINATION, SAVED, examples=EXAMPLES)
def threshold(files: list[str], **options: Any) -> None:
    """At which threshold? The best one under your rules and costs."""
    destination = Destination.taken_from(options)
    errors = options.pop("errors", None)
    saved, how = options.pop(SAVED.name, None), taken(flags.CHOICE, options)
    if saved and file_in(saved) is None:
        raise InputError(
            f"{SAVED} writes JSON, which --threshold knows by its suffix. End the name in .json."
        )
    if any(map(is_about_coverage, options.get("require", ()))):
        # There is no coverage until the choice has been made.
        how["require"] = options.pop("require")
    choice = ff.evaluate(needed(files), **options, **cost_columns(how)).choose_threshold(**how)
    if saved:
        if (thresholds := choice.evaluation._model.predictions.label_thresholds) is None:
            raise InputError(f"{SAVED} is for rows that have several labels. Here, one threshold is printed.")
        write_thresholds(saved, dict(thresholds))
    if errors:
        write_table((choice.holdout or choice.evaluation).errors(), errors)
    destination.deliver(choice)
