"""`fourfold fit`."""

from typing import Any

from fourfold.analysis.evaluation import Evaluation
from fourfold.cli import flags
from fourfold.cli.command import command
from fourfold.cli.keywords import comma_separated
from fourfold.cli.output import Destination, write_table
from fourfold.cli.report import explanation
from fourfold.render.baseline_blocks import coefficient_blocks

EXAMPLES = """
fourfold fit train.csv --test test.csv --actual RainTomorrow --features Sunshine
fourfold fit all.csv --actual churned --threshold 0.4 --save-predictions scored.csv
"""
OWN = (
    flags.Flag("actual", str, "COLUMN", "Model", "The true labels."),
    flags.Flag("features", str, "A,B,C", "Model", "The columns to predict from. Default: all that can be."),
    flags.Flag(
        "test", str, "FILE", "Model", "The rows to evaluate on. Default: a stratified split of TRAIN."
    ),
    flags.Flag(
        "test_share", float, "SHARE", "Model", "The share of TRAIN that the split holds back. Default: 0.25."
    ),
    flags.Flag(
        "save_predictions", str, "FILE", "Model", "Write the test rows here, with scores and predictions."
    ),
)


@command(
    *OWN,
    *flags.CLASSES,
    flags.BY,
    *flags.READING,
    *flags.WISHES,
    flags.EXPLAIN,
    flags.ERRORS,
    *flags.OUTPUT,
    examples=EXAMPLES,
    one_file="train",
)
def fit(
    train: str,
    test: str | None = None,
    actual: str | None = None,
    features: str = "",
    test_share: float = 0.25,
    explain: bool = False,
    **options: Any,
) -> None:
    """Fit a logistic regression as a baseline, and report on it. Needs scikit-learn."""
    from fourfold.analysis.baseline import fit_baseline

    destination = Destination.taken_from(options, [train, test])
    errors, predictions = options.pop("errors", None), options.pop("save_predictions", None)
    baseline = fit_baseline(train, test, actual, comma_separated(features), test_share, options)
    evaluation = Evaluation(baseline.report)
    if predictions:
        write_table(baseline.predictions(), predictions)
    if errors:
        write_table(evaluation.errors(), errors)
    blocks, keys = explanation(evaluation, explain)
    model = {"training_rows": baseline.training_rows, "coefficients": baseline.coefficients()}
    destination.deliver(evaluation, [*coefficient_blocks(baseline), *blocks], model | keys)
