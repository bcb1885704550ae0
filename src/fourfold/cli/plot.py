"""`fourfold plot`."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

from click.exceptions import Exit

import fourfold as ff
from fourfold.base import kinds
from fourfold.base.errors import InputError
from fourfold.base.option import Option, Stage
from fourfold.base.text import listing, quote
from fourfold.cli import flags
from fourfold.cli.command import command
from fourfold.cli.flags import cost_columns, flag, for_one_model, needed, taken, the_last
from fourfold.cli.output import tell, tell_failures, tell_notes
from fourfold.interpret.score_reading import UnmatchedScores
from fourfold.options import TABLE, Options
from fourfold.render.charts.shapes import Chart
from fourfold.results.diagnosis.keywords import DEPTH, FEATURES, READING_ROWS, SEARCHING
from fourfold.results.evaluation.charts.catalogue import KINDS
from fourfold.results.result import Result

EXAMPLES = """
fourfold plot predictions.csv --kind heatmap --normalize actual --output matrix.png
fourfold plot scores.csv --actual fraud --score old --score new --kind roc --output roc.pdf
fourfold plot scores.csv --kind threshold --cost-fp 1 --cost-fn 20 --output cost.svg
"""
SUFFIXES = (".png", ".svg", ".pdf")


LABEL = flag("label", kinds.LABEL, "With a score for each class, draw only this class.")
CHART_BINS = flag("chart_bins", kinds.WHOLE, "Bins of calibration (default 10) and scores (default 40).")
KINDS_THAT_TAKE: dict[Option[Any], tuple[str, ...]] = {
    LABEL: ("roc", "pr", "scores", "calibration", "gain", "decision"),
    CHART_BINS: ("scores", "calibration"),
    FEATURES: ("segments",),
    DEPTH: ("segments",),
}
OWN = (
    flag(
        "kind",
        replace(kinds.choice(*KINDS, default="heatmap"), metavar="KIND"),
        f"One of {', '.join(KINDS)}.",
    ),
    replace(flags.OUTPUT, help="The picture: .png, .svg or .pdf."),
    *KINDS_THAT_TAKE,
    Options.compare,
    replace(Options.metric, help="Add this to the threshold chart, or draw slices or a trend by it."),
    *(Options.abstain_below, Options.normalize, Options.level, Options.interval, Options.seed),
)
CHOOSING = (
    *(each for each in flags.CHOICE if each is not Options.holdout),
    replace(Options.require, stage=Stage.THRESHOLD, help="Choose a threshold at which this holds."),
)


@command(*OWN, *CHOOSING, *flags.DATA, flags.THRESHOLDS, examples=EXAMPLES)
def plot(files: list[str], kind: str = "heatmap", output: str | None = None, **options: Any) -> None:
    """What does it look like? One chart, as PNG, SVG or PDF."""
    if output is None or Path(output).suffix.lower() not in SUFFIXES:
        raise InputError(f"Name the picture with --output, ending in one of {listing(SUFFIXES)}.")
    for detail, takers in KINDS_THAT_TAKE.items():
        if detail.name in options and kind not in takers:
            raise InputError(
                f"{detail} is for the kinds {listing(takers)}, not {quote(kind)}. Choose one of those, or"
                " leave it out."
            )
    details = taken((LABEL, CHART_BINS), options)
    if kind == "segments":
        result = _diagnosis(needed(files), options)
    else:
        several = options.pop("compare", False) or kind in ("differences", "changes", "ranking")
        result = _result(needed(files), several, options)
    keywords = {name.removeprefix("chart_"): value for name, value in details.items()}
    _save(getattr(result._catalogue(), kind)(**keywords), output)
    tell_notes(result)
    tell_failures(result)
    if not result.passed:
        raise Exit(1)


def _diagnosis(files: list[str], options: dict[str, Any]) -> Result:
    for name in sorted(options.keys() - {each.name for each in (*SEARCHING, *READING_ROWS)}):
        raise InputError(f"{TABLE[name]} does not apply to a search for segments. Leave it out.")
    return ff.diagnose(files, **options | {"metric": the_last(Options.metric, options.get("metric", ()))})


def _result(files: list[str], several: bool, options: dict[str, Any]) -> Result:
    how = taken(CHOOSING, options)
    one_label_a_row = len(options.get("actual", ())) <= 1
    several = several or "model" in options or len(options.get("correct", ())) > 1
    if not several and not (one_label_a_row and len(options.get("predicted", ())) > 1):
        try:
            with for_one_model(options) as given:
                evaluation = ff.evaluate(files, **given, **cost_columns(how))
        except UnmatchedScores:
            # Scores that are not those of the classes can only be those of several models.
            if "-" in files or len(files) > 1 or "labels" in options:
                raise
        else:
            return evaluation.choose_threshold(**how) if how else evaluation
    if how:
        raise InputError(f"{TABLE[next(iter(how))]} chooses the threshold of one model. Give only that one.")
    return ff.compare(files, **options)


def _save(chart: Chart, path: str) -> None:
    from fourfold.render.charts.drawing import save

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        save(chart, path)
    # Matplotlib warns once for each letter, and names its own source line.
    no_font = "No installed font has some letters of the labels. Install Noto Sans for their script."
    for message in dict.fromkeys(no_font if "Glyph" in str(w.message) else str(w.message) for w in caught):
        tell(f"! {message}")
