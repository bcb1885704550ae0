"""`fourfold plot`."""

import warnings
from pathlib import Path
from typing import Any

from click.exceptions import Exit

from fourfold.analysis import api
from fourfold.analysis.display import Result, subject_of
from fourfold.base.errors import InputError
from fourfold.base.text import listing, quote
from fourfold.cli import flags
from fourfold.cli.command import command
from fourfold.cli.keywords import cost_columns, needed
from fourfold.cli.output import check_outputs, tell, tell_failures, tell_notes
from fourfold.cli.threshold import CHOICE
from fourfold.ingest.reading import check_choice, flag
from fourfold.ingest.score_reading import NOT_CLASS_SCORES
from fourfold.render.charts.catalogue import KINDS, Catalogue
from fourfold.render.charts.shapes import Chart

EXAMPLES = """
fourfold plot predictions.csv --kind heatmap --normalize actual --output matrix.png
fourfold plot scores.csv --actual fraud --score old --score new --kind roc --output roc.pdf
fourfold plot scores.csv --kind threshold --cost-fp 1 --cost-fn 20 --output cost.svg
"""
SUFFIXES = (".png", ".svg", ".pdf")
CHART = "Chart"
OWN = (
    flags.Flag("kind", str, "KIND", CHART, f"One of {', '.join(KINDS)}. Default: heatmap."),
    flags.Flag("output", str, "FILE", CHART, "The picture: .png, .svg or .pdf.", ("--output", "-o")),
    flags.Flag("compare", bool, None, CHART, "Each FILE, --score or --predicted is a model of its own."),
    flags.Flag("label", str, "LABEL", CHART, "With a score for each class, draw only this class."),
    flags.Flag(
        "chart_bins", int, "NUMBER", CHART, "Bins of calibration (default 10) and scores (default 40)."
    ),
    flags.Flag("metric", flags.Many, "NAME", CHART, "Add this to the threshold chart, or draw slices by it."),
    flags.Flag("normalize", str, "OVER", CHART, "Show the heatmap as shares of actual, predicted or all."),
)
REQUIRE = flags.Flag("require", flags.Many, "RULE", "Choice", "Choose a threshold at which this holds.")
CHOOSING = (*(each for each in CHOICE if each.keyword != "holdout"), REQUIRE, *flags.COSTS)
KINDS_THAT_TAKE = {
    "label": ("roc", "pr", "scores", "calibration", "gain", "decision"),
    "chart_bins": ("scores", "calibration"),
}


@command(*OWN, *CHOOSING, *flags.DATA, *flags.UNCERTAINTY, examples=EXAMPLES)
def plot(
    files: list[str] | None = None, kind: str = "heatmap", output: str | None = None, **options: Any
) -> None:
    """What does it look like? One chart, as PNG, SVG or PDF."""
    check_choice("kind", kind, KINDS)
    if output is None or Path(output).suffix.lower() not in SUFFIXES:
        raise InputError(f"Name the picture with --output. It must end in one of {listing(SUFFIXES)}.")
    check_outputs([output], [*needed(files), options.get("truth")])
    details = {name: options.pop(name) for name in KINDS_THAT_TAKE if name in options}
    for name in details:
        if kind not in KINDS_THAT_TAKE[name]:
            raise InputError(
                f"{flag(name)} is for the kinds {listing(KINDS_THAT_TAKE[name])}, not {quote(kind)}."
            )
    result = _result(needed(files), options.pop("compare", False) or kind == "differences", options)
    keywords = {name.removeprefix("chart_"): value for name, value in details.items()}
    _save(getattr(Catalogue(subject_of(result)), kind)(**keywords), output)
    tell_notes(result)
    tell_failures(result)
    if not result.passed:
        raise Exit(1)


def _result(files: list[str], several: bool, options: dict[str, Any]) -> Result[Any]:
    how = {each.keyword: options.pop(each.keyword) for each in CHOOSING if each.keyword in options}
    one_label_a_row = len(options.get("actual", ())) <= 1
    if not several and not (one_label_a_row and len(options.get("predicted", ())) > 1):
        try:
            evaluation = api.evaluate(files, **options, **cost_columns(how))
        except InputError as error:
            # Scores that are not those of the classes can only be those of several models.
            if NOT_CLASS_SCORES not in str(error):
                raise
            if "-" in files or len(files) > 1 or "labels" in options:
                raise InputError(f"{error} If they are models, add --compare.") from None
        else:
            return evaluation.choose_threshold(**how) if how else evaluation
    if how:
        raise InputError(f"{flag(next(iter(how)))} chooses the threshold of one model. Give only that one.")
    return api.compare(files, **options)


def _save(chart: Chart, path: str) -> None:
    from fourfold.render.charts.drawing import save

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        save(chart, path)
    # Matplotlib warns once for each letter, and names its own source line.
    no_font = "No installed font has some letters of the labels. Install Noto Sans for their script."
    for message in dict.fromkeys(no_font if "Glyph" in str(w.message) else str(w.message) for w in caught):
        tell(f"! {message}")
