"""Training scikit-learn's models fold by fold, and evaluating their out-of-fold answers."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from fourfold.base.arrays import Array, Ints
from fourfold.base.errors import InputError
from fourfold.base.kinds import as_list
from fourfold.base.option import Stage, keywords
from fourfold.base.spelling import spell
from fourfold.base.text import listing, plural, quote
from fourfold.interpret.dataset import Dataset, with_warnings
from fourfold.interpret.long_tables import FEWEST_FOLD_ROWS
from fourfold.interpret.opening import counted
from fourfold.interpret.picking import is_names
from fourfold.interpret.planning import Output
from fourfold.models.answers import OF_ROWS, Answers
from fourfold.models.description import described
from fourfold.models.logistic_model import check_scikit_learn
from fourfold.options import Options, options_of
from fourfold.results.abstention.answered import without_coverage
from fourfold.results.comparison.comparison import comparison_of
from fourfold.results.estimates import check_names
from fourfold.results.evaluation.data_methods import MOST_NAMES, with_origin
from fourfold.results.evaluation.evaluation import evaluation_of_dataset
from fourfold.sources.containers import as_objects, frame_columns, is_frame, plain
from fourfold.tally.layout import TEST_TO_TRAIN

Split: TypeAlias = tuple[Ints, Ints]
NOT_TAKEN = (
    *OF_ROWS,
    Options.cluster,
    Options.strata,
    Options.proxy,
    Options.class_axis,
    Options.bins,
    Options.cost_fp,
    Options.cost_fn,
)


@keywords(*options_of(Stage.COLUMNS, Stage.MEANING, Stage.RESULT, Stage.COMPARISON, but=NOT_TAKEN))
def cross_validate(
    models: Any, X: Any, y: Any, cv: Any = 5, groups: Any = None, n_jobs: int | None = None, **given: Any
) -> Any:
    """Train scikit-learn models on the same folds, and judge their out-of-fold answers.

    A dict of two or more `models` by name gives a `Comparison`, and one model an `Evaluation`. `cv` is a
    number of stratified folds, a splitter, or pairs of training and test rows. The rows of one of `groups`
    stay in one fold, and are not taken to be independent. `weight` counts in the figures, not in training.
    """
    check_scikit_learn("cross_validate")
    from sklearn.utils.parallel import Parallel, delayed

    options = Options(**given)
    check_names(without_coverage(options))
    named = _named(models, options)
    if isinstance(y, str):
        raise InputError("y takes the labels themselves, and X must not hold them. Give both apart.")
    y, groups = _as_values(y), groups if groups is None else _as_values(_column(X, groups))
    splitter, splits = _splits(cv, X, y, groups)
    answers = Parallel(n_jobs=n_jobs)(
        delayed(_answers)(model, X, y, split, options) for model in named.values() for split in splits
    )
    outputs = [_joined(answers[k * len(splits) :][: len(splits)], name) for k, name in enumerate(named)]
    rows = np.concatenate([test for _, test in splits])
    data, options = _held_out(X, y, groups, rows, options.but(**_numbered(splits)))
    content, source = counted([data], outputs, options)
    ratio = len(rows) / sum(len(train) for train, _ in splits)
    layout = replace(content.layout, facts={**content.layout.facts, TEST_TO_TRAIN: ratio})
    dataset = with_warnings(Dataset.of(replace(content, layout=layout), source, options, None))
    dataset = with_origin(dataset, _training(named, splitter))
    return comparison_of(dataset) if len(named) > 1 else evaluation_of_dataset(dataset)


def _training(named: Mapping[str, Any], splitter: Any) -> str:
    models = (described(each) + f" as {quote(name)}" * (len(named) > 1) for name, each in named.items())
    # scikit-learn wraps plain pairs of rows in a private class.
    made = "that were given" if type(splitter).__name__.startswith("_") else f"of {described(splitter)}"
    return (
        f"{listing(models, MOST_NAMES)} {'were' if len(named) > 1 else 'was'} trained anew on each of the"
        f" splits {made}, and judged on the held-out rows."
    )


def _named(models: Any, options: Options) -> dict[str, Any]:
    named = {str(k): each for k, each in models.items()} if isinstance(models, Mapping) else {"model": models}
    if isinstance(models, Mapping) and len(named) < len(models):
        raise InputError("Two models have names that read alike as text. Give each a name of its own.")
    if not named or not all(hasattr(model, "fit") for model in named.values()):
        raise InputError('Give one model that has fit, or several by name, as in {"forest": a, "linear": b}.')
    if len(named) == 1 and options.changed(Stage.COMPARISON):
        raise InputError(
            "A gate or a baseline needs two models or more. Give them by name, the one to beat first."
        )
    return named


def _column(X: Any, given: Any) -> Any:
    columns = dict(frame_columns(X)) if isinstance(given, str) and is_frame(X) else {}
    if isinstance(given, str) and given not in columns:
        raise InputError("groups is no column of X. Give its values, one for each row.")
    return columns[given] if columns else given


def _as_values(given: Any) -> Any:
    # Beside a frame, a list of texts would be taken for the names of columns.
    return np.asarray(given) if isinstance(given, list | tuple | range) else given


def _rows(values: Any, index: Ints, axis: int = 0) -> Any:
    from sklearn.utils import _safe_indexing

    return _safe_indexing(values.tocsr() if hasattr(values, "tocsr") else values, index, axis=axis)


def _splits(cv: Any, X: Any, y: Any, groups: Any) -> tuple[Any, list[Split]]:
    from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, StratifiedKFold, check_cv

    if groups is not None and any(value is None for value in map(spell, as_objects(plain(groups, "groups")))):
        raise InputError("Some rows have no group. Give each a group, if need be one of its own.")
    try:
        splitter = check_cv(cv, y, classifier=True)
        if groups is not None and (cv is None or hasattr(cv, "__index__")):
            # scikit-learn itself would ignore the groups here.
            kind = StratifiedGroupKFold if isinstance(splitter, StratifiedKFold) else GroupKFold
            splitter = kind(splitter.n_splits)
        every = np.arange(len(y) if not hasattr(y, "shape") else y.shape[0])
        splits = [(every[train], every[test]) for train, test in splitter.split(X, y, groups)]
    except (ValueError, IndexError) as error:
        raise InputError(f"The rows cannot be split: {error}") from None
    if len(splits) < 2:
        raise InputError(f"cv gives {plural(len(splits), 'split')}. Give one that makes two or more.")
    if sum(len(test) for _, test in splits) < FEWEST_FOLD_ROWS * len(splits):
        raise InputError(
            f"The splits of cv test under {FEWEST_FOLD_ROWS} rows each on average, too few for a figure of"
            " each. Give fewer folds, or pool the answers of scikit-learn's cross_val_predict in evaluate or"
            " compare."
        )
    for train, test in splits:
        if np.isin(test, train).any():
            raise InputError("A split of cv tests on rows that it trains on. Keep those apart.")
        if groups is not None and not set(np.asarray(groups)[test]).isdisjoint(np.asarray(groups)[train]):
            raise InputError(
                "A split of cv has one of the groups both in training and in the test. Give cv a number, or a"
                " splitter such as StratifiedGroupKFold."
            )
    return splitter, splits


def _answers(model: Any, X: Any, y: Any, split: Split, options: Options) -> tuple[Any, Any]:
    from sklearn.base import clone
    from sklearn.utils import get_tags

    train, test = split
    seen, held_out = _rows(X, train), _rows(X, test)
    if hasattr(model, "__sklearn_tags__") and get_tags(model).input_tags.pairwise:
        # The columns of a kernel or of distances are rows too, and a model may see only those it trains on.
        seen, held_out = _rows(seen, train, axis=1), _rows(held_out, train, axis=1)
    fitted = clone(model).fit(seen, _rows(y, train))
    found = Answers(fitted, held_out, _rows(y, test), options).as_options()
    return found.predicted, found.score


def _joined(answers: Sequence[tuple[Any, Any]], name: str) -> Output:
    predicted, scores = zip(*answers, strict=True)
    labels = None if predicted[0] is None else np.concatenate(predicted)
    if not any(isinstance(each, Mapping) for each in scores):
        return Output(labels, None if scores[0] is None else np.concatenate(scores), name)
    classes = list(dict.fromkeys(label for each in scores for label in each))
    if any(len(each) < len(classes) and not np.allclose(sum(each.values()), 1) for each in scores):
        raise InputError(
            "A class is missing from the training rows of a fold, so that model has no margin for it. Use"
            " stratified folds, or leave out classes of a single row."
        )

    def column(each: Mapping[str, Array], label: str) -> Array:
        # A model gives no chance to a class that it never saw.
        return each.get(label, np.zeros(len(next(iter(each.values())))))

    return Output(labels, {c: np.concatenate([column(each, c) for each in scores]) for c in classes}, name)


def _numbered(splits: Sequence[Split]) -> dict[str, Ints | None]:
    """Each test row's `run` and `fold`. A new run starts where a row is tested again."""
    numbers, run, fold, tested = [], 1, 0, np.zeros(0, np.intp)
    for _, test in splits:
        if np.isin(test, tested).any():
            run, fold, tested = run + 1, 0, tested[:0]
        fold, tested = fold + 1, np.append(tested, test)
        numbers.append((run, fold))
    runs, folds = np.repeat(numbers, [len(test) for _, test in splits], axis=0).T
    return {"run": runs if run > 1 else None, "fold": folds}


def _held_out(X: Any, y: Any, groups: Any, rows: Ints, options: Options) -> tuple[Any, Options]:
    """The table of the tested rows, where `X` is a frame, and the options for those rows."""

    def part(given: Any) -> Any:
        # A list of texts that is as long as `X` holds values.
        if given is None or (is_frame(X) and is_names(given) and len(as_list(given)) != len(X)):
            return given
        if isinstance(given, Mapping):
            return {name: part(_as_values(values)) for name, values in given.items()}
        if isinstance(given, str):
            raise InputError(
                "X is no frame, and has no names. Give by and weight as values, one for each row."
            )
        if len(given) != (size := X.shape[0] if hasattr(X, "shape") else len(X)):
            raise InputError(
                f"X has {plural(size, 'row')}, but by or weight has {len(given):,}. Give one a row."
            )
        return _rows(_as_values(given), rows)

    columns = {"by": part(options.by), "weight": part(options.weight), "cluster": part(groups)}
    options = options.but(actual=_rows(y, rows), id={"row": rows}, **columns)
    return _rows(X, rows) if is_frame(X) else None, options
