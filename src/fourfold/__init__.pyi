# `make docs` writes this file from options.py.
# ruff: noqa: E501, I001
# fmt: off
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from typing import Any, Literal

import polars as pl

from fourfold import metrics as metrics
from fourfold.results.comparison.comparison import Comparison as Comparison
from fourfold.results.evaluation.confusion import Confusion as Confusion
from fourfold.results.diagnosis.diagnosis import Diagnosis as Diagnosis
from fourfold.results.comparison.comparison import Difference as Difference
from fourfold.results.estimate import Estimate as Estimate
from fourfold.results.evaluation.evaluation import Evaluation as Evaluation
from fourfold.base.errors import InputError as InputError
from fourfold.base.errors import InputWarning as InputWarning
from fourfold.results.meter.meter import Meter as Meter
from fourfold.base.notes import Note as Note
from fourfold.results.rules import Requirement as Requirement
from fourfold.results.sampling.needed import RowsNeeded as RowsNeeded
from fourfold.tally.tally import Tally as Tally
from fourfold.results.threshold.choice import ThresholdChoice as ThresholdChoice
from fourfold.results.evaluation.slicing.trend import Trend as Trend
from fourfold.results.evaluation.own_metrics import define_metric as define_metric
from fourfold.sources.saved import load as load

__version__: str
__all__ = ['Comparison', 'Confusion', 'Diagnosis', 'Difference', 'Estimate', 'Evaluation', 'InputError', 'InputWarning', 'Meter', 'Note', 'Requirement', 'RowsNeeded', 'Tally', 'ThresholdChoice', 'Trend', 'compare', 'count', 'cross_validate', 'define_metric', 'diagnose', 'evaluate', 'evaluate_model', 'load', 'rows_needed', 'sample', 'scorer']

def compare(
    data: Any = None,
    *,
    actual: Any = None,
    predicted: Any = None,
    score: Any = None,
    weight: Any = None,
    by: Any = None,
    cluster: Any = None,
    strata: Any = None,
    proxy: Any = None,
    correct: Any = None,
    id: Any = None,
    model: Any = None,
    run: Any = None,
    fold: Any = None,
    cost_fp: Any = None,
    cost_fn: Any = None,
    bins: bool | int | None = None,
    class_axis: int | None = None,
    task: Literal['multiclass', 'multilabel', 'elements', 'spans'] | None = None,
    scheme: Literal['iob2', 'iobes', 'bilou'] | None = None,
    positive: Any = None,
    labels: Iterable[Any] | None = None,
    missing: Literal['error', 'drop', 'wrong', 'cell', 'unlabelled'] = 'error',
    na: Any = None,
    ignore: Any = None,
    ignore_case: bool = False,
    map: Mapping[Any, Any] | None = None,
    map_predicted: Mapping[Any, Any] | None = None,
    label_separator: str | None = None,
    empty_rows: Literal['perfect', 'zero'] = 'perfect',
    threshold: float | Iterable[Any] | Mapping[Any, Any] | None = None,
    score_of: Literal['positive', 'predicted'] | None = None,
    logits: bool = False,
    lower_is_positive: bool = False,
    weight_kind: Literal['sampling', 'frequency'] = 'sampling',
    truth: str | PathLike[str] | Sequence[str | PathLike[str]] | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    header: bool = True,
    quotes: bool = True,
    sheet: str | None = None,
    table: str | None = None,
    skip: int = 0,
    require: str | Sequence[str] | None = None,
    metric: str | Sequence[str] | None = None,
    reference: Any = None,
    abstain_below: float | None = None,
    prevalence: float | None = None,
    normalize: Literal['actual', 'predicted', 'all'] | None = None,
    level: float = 0.95,
    interval: Literal['auto', 'classic', 'none'] = 'auto',
    seed: int = 0,
    baseline: Any = None,
    fail_on_regression: bool = False,
    guard: str | Sequence[str] | None = None,
    margin: float | None = None) -> Comparison:
    """Test whether models are better than the first one, or than `baseline`, on the same rows.

    `predicted` or `score` holds an entry for each model, in a list or a dict by name: a column's name or the
    values themselves. Or `data` is a list of files, one for each model, joined by `id` or else by row.
    Or `model` names the column of a long table, whose rows are matched by `id`. With `run` or `fold`, the
    tests also count the noise of training.
    The verdict rests on the first `metric`. `fail_on_regression`, `guard` and `margin` make it a gate, which
    `passed` reads. The other options are those of `evaluate`.
    """

def count(
    data: Any = None,
    answers: Any = None,
    *,
    actual: Any = None,
    predicted: Any = None,
    score: Any = None,
    weight: Any = None,
    by: Any = None,
    cluster: Any = None,
    strata: Any = None,
    proxy: Any = None,
    correct: Any = None,
    id: Any = None,
    model: Any = None,
    run: Any = None,
    fold: Any = None,
    cost_fp: Any = None,
    cost_fn: Any = None,
    bins: bool | int | None = None,
    class_axis: int | None = None,
    compare: bool = False,
    task: Literal['multiclass', 'multilabel', 'elements', 'spans'] | None = None,
    scheme: Literal['iob2', 'iobes', 'bilou'] | None = None,
    positive: Any = None,
    labels: Iterable[Any] | None = None,
    missing: Literal['error', 'drop', 'wrong', 'cell', 'unlabelled'] = 'error',
    na: Any = None,
    ignore: Any = None,
    ignore_case: bool = False,
    map: Mapping[Any, Any] | None = None,
    map_predicted: Mapping[Any, Any] | None = None,
    label_separator: str | None = None,
    empty_rows: Literal['perfect', 'zero'] = 'perfect',
    threshold: float | Iterable[Any] | Mapping[Any, Any] | None = None,
    score_of: Literal['positive', 'predicted'] | None = None,
    logits: bool = False,
    lower_is_positive: bool = False,
    weight_kind: Literal['sampling', 'frequency'] = 'sampling',
    truth: str | PathLike[str] | Sequence[str | PathLike[str]] | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    header: bool = True,
    quotes: bool = True,
    sheet: str | None = None,
    table: str | None = None,
    skip: int = 0) -> Tally:
    """Reduce rows to a tally, which merges with others and can be evaluated or saved.

    The arguments are those of `evaluate`, and the tally remembers them. With `compare=True` they are those
    of `compare`, and the tally keeps the models' answers paired.
    """

def cross_validate(
    models: Any,
    X: Any,
    y: Any,
    cv: Any = 5,
    groups: Any = None,
    n_jobs: int | None = None,
    *,
    weight: Any = None,
    by: Any = None,
    task: Literal['multiclass', 'multilabel', 'elements', 'spans'] | None = None,
    scheme: Literal['iob2', 'iobes', 'bilou'] | None = None,
    positive: Any = None,
    labels: Iterable[Any] | None = None,
    missing: Literal['error', 'drop', 'wrong', 'cell', 'unlabelled'] = 'error',
    na: Any = None,
    ignore: Any = None,
    ignore_case: bool = False,
    map: Mapping[Any, Any] | None = None,
    map_predicted: Mapping[Any, Any] | None = None,
    label_separator: str | None = None,
    empty_rows: Literal['perfect', 'zero'] = 'perfect',
    threshold: float | Iterable[Any] | Mapping[Any, Any] | None = None,
    score_of: Literal['positive', 'predicted'] | None = None,
    logits: bool = False,
    lower_is_positive: bool = False,
    weight_kind: Literal['sampling', 'frequency'] = 'sampling',
    require: str | Sequence[str] | None = None,
    metric: str | Sequence[str] | None = None,
    reference: Any = None,
    abstain_below: float | None = None,
    prevalence: float | None = None,
    normalize: Literal['actual', 'predicted', 'all'] | None = None,
    level: float = 0.95,
    interval: Literal['auto', 'classic', 'none'] = 'auto',
    seed: int = 0,
    baseline: Any = None,
    fail_on_regression: bool = False,
    guard: str | Sequence[str] | None = None,
    margin: float | None = None) -> Any:
    """Train scikit-learn models on the same folds, and judge their out-of-fold answers.

    A dict of two or more `models` by name gives a `Comparison`, and one model an `Evaluation`. `cv` is a
    number of stratified folds, a splitter, or pairs of training and test rows. The rows of one of `groups`
    stay in one fold, and are not taken to be independent. `weight` counts in the figures, not in training.
    """

def diagnose(
    data: Any = None,
    *,
    features: Any = None,
    metric: str | None = None,
    depth: int = 2,
    level: float = 0.95,
    interval: Literal['auto', 'classic', 'none'] = 'auto',
    seed: int = 0,
    actual: Any = None,
    predicted: Any = None,
    score: Any = None,
    correct: Any = None,
    weight: Any = None,
    cluster: Any = None,
    strata: Any = None,
    id: Any = None,
    model: Any = None,
    compare: bool = False,
    baseline: Any = None,
    task: Literal['multiclass', 'multilabel', 'elements', 'spans'] | None = None,
    positive: Any = None,
    labels: Iterable[Any] | None = None,
    missing: Literal['error', 'drop', 'wrong', 'cell', 'unlabelled'] = 'error',
    na: Any = None,
    ignore: Any = None,
    ignore_case: bool = False,
    map: Mapping[Any, Any] | None = None,
    map_predicted: Mapping[Any, Any] | None = None,
    label_separator: str | None = None,
    empty_rows: Literal['perfect', 'zero'] = 'perfect',
    threshold: float | Iterable[Any] | Mapping[Any, Any] | None = None,
    score_of: Literal['positive', 'predicted'] | None = None,
    logits: bool = False,
    lower_is_positive: bool = False,
    weight_kind: Literal['sampling', 'frequency'] = 'sampling',
    truth: str | PathLike[str] | Sequence[str | PathLike[str]] | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    header: bool = True,
    quotes: bool = True,
    sheet: str | None = None,
    table: str | None = None,
    skip: int = 0) -> Diagnosis:
    """Search the other columns for segments where the model is worse than elsewhere.

    Rules are found on a random half of the rows, and reported only if they hold on the other half.
    `data` is a path, a frame or a lazy frame. The truth and the answers are columns of it or are given as
    values, as for `evaluate`. Given two models, as for `compare`, it finds where the second got worse.
    """

def evaluate(
    data: Any = None,
    answers: Any = None,
    *,
    actual: Any = None,
    predicted: Any = None,
    score: Any = None,
    weight: Any = None,
    by: Any = None,
    cluster: Any = None,
    strata: Any = None,
    proxy: Any = None,
    correct: Any = None,
    id: Any = None,
    model: Any = None,
    run: Any = None,
    fold: Any = None,
    cost_fp: Any = None,
    cost_fn: Any = None,
    bins: bool | int | None = None,
    class_axis: int | None = None,
    counts: Any = None,
    matrix: str | PathLike[str] | Sequence[str | PathLike[str]] | None = None,
    transpose: bool = False,
    task: Literal['multiclass', 'multilabel', 'elements', 'spans'] | None = None,
    scheme: Literal['iob2', 'iobes', 'bilou'] | None = None,
    positive: Any = None,
    labels: Iterable[Any] | None = None,
    missing: Literal['error', 'drop', 'wrong', 'cell', 'unlabelled'] = 'error',
    na: Any = None,
    ignore: Any = None,
    ignore_case: bool = False,
    map: Mapping[Any, Any] | None = None,
    map_predicted: Mapping[Any, Any] | None = None,
    label_separator: str | None = None,
    empty_rows: Literal['perfect', 'zero'] = 'perfect',
    threshold: float | Iterable[Any] | Mapping[Any, Any] | None = None,
    score_of: Literal['positive', 'predicted'] | None = None,
    logits: bool = False,
    lower_is_positive: bool = False,
    weight_kind: Literal['sampling', 'frequency'] = 'sampling',
    truth: str | PathLike[str] | Sequence[str | PathLike[str]] | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    header: bool = True,
    quotes: bool = True,
    sheet: str | None = None,
    table: str | None = None,
    skip: int = 0,
    require: str | Sequence[str] | None = None,
    metric: str | Sequence[str] | None = None,
    reference: Any = None,
    abstain_below: float | None = None,
    prevalence: float | None = None,
    normalize: Literal['actual', 'predicted', 'all'] | None = None,
    level: float = 0.95,
    interval: Literal['auto', 'classic', 'none'] = 'auto',
    seed: int = 0) -> Evaluation:
    """Evaluate predicted labels, or scores, against the actual labels.

    `evaluate(y_true, y_pred)` and `evaluate(y_true, scores)` take two sequences by position.

    Without `data`, `actual`, `predicted`, `score`, `weight`, `by` and `cluster` are sequences, arrays, series
    or tensors. With it (a path, several paths, a frame, a lazy frame or a tally) they are column names, and
    columns with usual names need not be named. Bad input raises `InputError`.

    `correct` takes right-or-wrong flags in place of labels. With `run` or `fold`, each figure is the mean
    over those, and its interval also counts the noise of training.
    """

def evaluate_model(
    model: Any,
    X: Any,
    y: Any,
    *,
    weight: Any = None,
    by: Any = None,
    cluster: Any = None,
    strata: Any = None,
    proxy: Any = None,
    cost_fp: Any = None,
    cost_fn: Any = None,
    bins: bool | int | None = None,
    class_axis: int | None = None,
    task: Literal['multiclass', 'multilabel', 'elements', 'spans'] | None = None,
    scheme: Literal['iob2', 'iobes', 'bilou'] | None = None,
    positive: Any = None,
    labels: Iterable[Any] | None = None,
    missing: Literal['error', 'drop', 'wrong', 'cell', 'unlabelled'] = 'error',
    na: Any = None,
    ignore: Any = None,
    ignore_case: bool = False,
    map: Mapping[Any, Any] | None = None,
    map_predicted: Mapping[Any, Any] | None = None,
    label_separator: str | None = None,
    empty_rows: Literal['perfect', 'zero'] = 'perfect',
    threshold: float | Iterable[Any] | Mapping[Any, Any] | None = None,
    score_of: Literal['positive', 'predicted'] | None = None,
    logits: bool = False,
    lower_is_positive: bool = False,
    weight_kind: Literal['sampling', 'frequency'] = 'sampling',
    require: str | Sequence[str] | None = None,
    metric: str | Sequence[str] | None = None,
    reference: Any = None,
    abstain_below: float | None = None,
    prevalence: float | None = None,
    normalize: Literal['actual', 'predicted', 'all'] | None = None,
    level: float = 0.95,
    interval: Literal['auto', 'classic', 'none'] = 'auto',
    seed: int = 0) -> Evaluation:
    """Evaluate anything with `predict` or `predict_proba` on features `X` and actual labels `y`.

    Where `X` is a frame, `by`, `weight` and `cluster` may name its columns, and `errors()` shows them.
    """

def rows_needed(
    metric: str,
    pilot: Any = None,
    *,
    margin: float | None = None,
    difference: float | None = None,
    power: float | None = None,
    expected: float | None = None,
    prevalence: float | None = None,
    predicted_rate: float | None = None,
    correlation: float | None = None,
    level: float = 0.95,
    actual: Any = None,
    predicted: Any = None,
    score: Any = None,
    weight: Any = None,
    cluster: Any = None,
    strata: Any = None,
    proxy: Any = None,
    correct: Any = None,
    id: Any = None,
    model: Any = None,
    bins: bool | int | None = None,
    class_axis: int | None = None,
    compare: bool = False,
    task: Literal['multiclass', 'multilabel', 'elements', 'spans'] | None = None,
    scheme: Literal['iob2', 'iobes', 'bilou'] | None = None,
    positive: Any = None,
    labels: Iterable[Any] | None = None,
    missing: Literal['error', 'drop', 'wrong', 'cell', 'unlabelled'] = 'error',
    na: Any = None,
    ignore: Any = None,
    ignore_case: bool = False,
    map: Mapping[Any, Any] | None = None,
    map_predicted: Mapping[Any, Any] | None = None,
    label_separator: str | None = None,
    empty_rows: Literal['perfect', 'zero'] = 'perfect',
    threshold: float | Iterable[Any] | Mapping[Any, Any] | None = None,
    score_of: Literal['positive', 'predicted'] | None = None,
    logits: bool = False,
    lower_is_positive: bool = False,
    weight_kind: Literal['sampling', 'frequency'] = 'sampling',
    truth: str | PathLike[str] | Sequence[str | PathLike[str]] | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    header: bool = True,
    quotes: bool = True,
    sheet: str | None = None,
    table: str | None = None,
    skip: int = 0) -> RowsNeeded:
    """How many random rows to label for an interval of ± `margin`, or to show a `difference` of two models.

    `expected` and `prevalence` describe the rows, for shares, F1 and ROC AUC. Or a `pilot` does, for any
    metric: an evaluation, a comparison, or data as `evaluate` takes it. The answer is an `int`, and its
    `explain()` says what it assumes.
    """

def sample(
    data: Any = None,
    *,
    size: int = 500,
    metric: str | None = None,
    seed: int = 0,
    predicted: Any = None,
    score: Any = None,
    threshold: float | Iterable[Any] | Mapping[Any, Any] | None = None,
    positive: Any = None,
    logits: bool = False,
    lower_is_positive: bool = False,
    missing: Literal['error', 'drop', 'wrong'] = 'error',
    na: Any = None,
    separator: str | None = None,
    encoding: str | None = None,
    header: bool = True,
    quotes: bool = True,
    sheet: str | None = None,
    table: str | None = None,
    skip: int = 0) -> pl.DataFrame:
    """The rows that are most worth labelling, drawn by their score or predicted class. No truth is needed.

    They come shuffled, with `row_index`, `sample_stratum` and `sample_weight`. Add the true labels as
    `actual`, and `evaluate` gives the figures of all the data, with intervals.
    """

def scorer(
    metric: str,
    *,
    weight: Any = None,
    by: Any = None,
    cluster: Any = None,
    strata: Any = None,
    proxy: Any = None,
    cost_fp: Any = None,
    cost_fn: Any = None,
    bins: bool | int | None = None,
    class_axis: int | None = None,
    task: Literal['multiclass', 'multilabel', 'elements', 'spans'] | None = None,
    scheme: Literal['iob2', 'iobes', 'bilou'] | None = None,
    positive: Any = None,
    labels: Iterable[Any] | None = None,
    missing: Literal['error', 'drop', 'wrong', 'cell', 'unlabelled'] = 'error',
    na: Any = None,
    ignore: Any = None,
    ignore_case: bool = False,
    map: Mapping[Any, Any] | None = None,
    map_predicted: Mapping[Any, Any] | None = None,
    label_separator: str | None = None,
    empty_rows: Literal['perfect', 'zero'] = 'perfect',
    threshold: float | Iterable[Any] | Mapping[Any, Any] | None = None,
    score_of: Literal['positive', 'predicted'] | None = None,
    logits: bool = False,
    lower_is_positive: bool = False,
    weight_kind: Literal['sampling', 'frequency'] = 'sampling') -> Any:
    """A scorer for scikit-learn's `scoring=`. Where lower is better, as for a loss, it gives the negative.
    """
