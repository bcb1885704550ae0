"""`fourfold fit`."""

from typing import Any

from fourfold.base import kinds
from fourfold.base.option import Stage
from fourfold.cli import flags
from fourfold.cli.command import command
from fourfold.cli.flags import comma_separated, flag
from fourfold.cli.output import Destination, write_table
from fourfold.cli.report import explanation
from fourfold.options import Options, options_of

EXAMPLES = """
fourfold fit train.csv --test test.csv --actual RainTomorrow --features Sunshine
fourfold fit all.csv --actual churned --threshold 0.4 --save-predictions scored.csv
"""


OWN = (
    flag("actual", kinds.text("COLUMN"), "The true labels.", Stage.COLUMNS),
    flag(
        "features", kinds.text("A,B,C"), "The columns to predict from, if not all that can be.", Stage.COLUMNS
    ),
    flag("test", flags.FILE, "The rows to evaluate on, if not a stratified split of TRAIN.", Stage.COLUMNS),
    TEST_SHARE := flag(
        "test_share", kinds.share(0.25), "The share that the split holds back.", Stage.COLUMNS
    ),
    flag("save_predictions", flags.WRITTEN, "Write the test rows here, with scores and predictions."),
)
SHARED = (Options.by, Options.positive, Options.missing, Options.na, Options.threshold)
READING = options_of(Stage.FILES, but=(Options.truth,))


@command(
    *OWN,
    *SHARED,
    *READING,
    *flags.RESULT,
    flags.EXPLAIN,
    *flags.DESTINATION,
    examples=EXAMPLES,
    one_file="TRAIN",
)
def fit(
    files: list[str],
    test: str | None = None,
    actual: str | None = None,
    features: str = "",
    test_share: str | None = None,
    explain: bool = False,
    **options: Any,
) -> None:
    """Fit a logistic regression as a baseline, and report on it. Needs scikit-learn."""
    from fourfold.models.baseline import fit_baseline

    destination = Destination.taken_from(options)
    errors, predictions = options.pop("errors", None), options.pop("save_predictions", None)
    baseline = fit_baseline(
        files[0], test, actual, comma_separated(features), TEST_SHARE.parse(test_share), Options(**options)
    )
    evaluation = baseline.evaluation
    if predictions:
        write_table(baseline.predictions(), predictions)
    if errors:
        write_table(evaluation.errors(), errors)
    sections, keys = explanation(evaluation, explain)
    model = {"training_rows": baseline.training_rows, "coefficients": baseline.coefficients()}
    destination.deliver(evaluation, [*baseline.sections(), *sections], model | keys)
