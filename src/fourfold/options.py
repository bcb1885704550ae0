"""Every option, once. Signatures, flags, the manual's tables and a tally's saved header come from here."""

from collections.abc import Set
from dataclasses import replace
from math import nextafter
from typing import Any, Literal, TypeAlias

from fourfold.base import kinds
from fourfold.base.errors import InputError
from fourfold.base.kinds import choice, text, texts
from fourfold.base.option import Option, Stage
from fourfold.base.spelling import as_label

Normalize: TypeAlias = Literal["actual", "predicted", "all"]

_, COLUMNS, MEANING, FILES, RESULT, THRESHOLD, COMPARISON, _ = Stage


class Options:
    """The options of one call, checked. Those that were not given, or given as None, have their defaults."""

    actual = Option(COLUMNS, kinds.COLUMNS, "The true labels, or several columns with 0 or 1 for each label.")
    predicted = Option(COLUMNS, kinds.COLUMNS, "The predicted labels. To compare, one for each model.")
    score = Option(
        COLUMNS, kinds.COLUMNS, "The positive class's score, or one for each class or compared model."
    )
    weight = Option(COLUMNS, kinds.COLUMN, "A weight for each row.")
    by = Option(
        COLUMNS,
        kinds.COLUMNS,
        "Slice by this. For dates add :day, :week, :month, :quarter or :year. For numbers add edges, as in"
        " age:30,45,60, or :quartile or :decile.",
    )
    cluster = Option(
        COLUMNS, kinds.COLUMNS, "Rows that share this value are not independent. Several are crossed."
    )
    strata = Option(
        COLUMNS, kinds.COLUMNS, "The groups within which rows were sampled or labelled. Several are crossed."
    )
    proxy = Option(
        COLUMNS, kinds.COLUMN, "A cheap label for every row, such as a judge's, beside a few true ones."
    )
    correct = Option(
        COLUMNS, kinds.COLUMNS, "In place of labels: whether each answer was right. One for each model."
    )
    id = Option(
        COLUMNS,
        kinds.COLUMNS,
        "What tells rows apart, to match those of files, models, runs or attempts. May be several columns.",
    )
    model = Option(COLUMNS, kinds.COLUMN, "In a long table, which model gave each answer. Needs an id.")
    run = Option(COLUMNS, kinds.COLUMN, "Which training of the model gave each answer, such as its seed.")
    fold = Option(COLUMNS, kinds.COLUMN, "Which fold of a cross-validation each row was held out in.")
    cost_fp = Option(COLUMNS, kinds.COST, "What a false positive costs.")
    cost_fn = Option(COLUMNS, kinds.COST, "What a false negative costs.")
    bins = Option(
        COLUMNS,
        kinds.STEPS,
        f"Round scores onto a grid, to bound memory. {kinds.DEFAULT_STEPS} steps is usual.",
    )
    class_axis = Option(
        COLUMNS, kinds.AXIS, "For masks and tokens, the axis that holds the classes, such as 1 or -1."
    )
    counts = Option(
        COLUMNS, kinds.COUNTS, "In place of rows: the four counts tp, fp, fn and tn, or in Python a matrix."
    )
    matrix = Option(COLUMNS, kinds.PATHS, "In place of rows: a file that holds a confusion matrix.")
    transpose = Option(COLUMNS, kinds.OFF, "The rows of that matrix are the predicted classes.")
    compare = Option(
        COLUMNS, kinds.OFF, "The files or columns are several models, whose answers stay paired."
    )

    task = Option(
        MEANING,
        choice("multiclass", "multilabel", "elements", "spans"),
        "Whether a row has one class, has a set of labels, is a list of answers that each count, or is a"
        " sentence whose tags mark entities.",
    )
    scheme = Option(
        MEANING, choice("iob2", "iobes", "bilou"), "Count only the entities whose tags keep these rules."
    )
    positive = Option(MEANING, kinds.LABEL, "The positive class, if it is not 1, true, yes or positive.")
    labels = Option(MEANING, kinds.CLASSES, "The classes, in order. Other predictions count as wrong.")
    missing = Option(
        MEANING,
        choice("error", "drop", "wrong", "cell", "unlabelled", default="error"),
        "Refuse rows with a missing value, leave them out, count a missing prediction as wrong, leave out"
        " only that cell of a label matrix, or let the labelled rows stand for those without a truth.",
    )
    na = Option(MEANING, replace(texts("TEXT", as_label), accepts=Any), "Text that means a missing value.")
    ignore = Option(MEANING, kinds.IGNORED, "Leave out the rows that have this actual label.")
    ignore_case = Option(MEANING, kinds.OFF, "Labels that differ only in case are one.")
    map = Option(MEANING, kinds.RENAMING, "Read one label as another, in every column.")
    map_predicted = Option(MEANING, kinds.RENAMING, "Read one label as another, in the predictions only.")
    label_separator = Option(MEANING, text("TEXT"), "Cells hold several labels, joined by this.")
    empty_rows = Option(
        MEANING,
        choice("perfect", "zero", default="perfect"),
        "What a row without labels scores in samples averages.",
    )
    threshold = Option(
        MEANING,
        kinds.THRESHOLDS,
        "A row is positive when score >= this. Probabilities are cut at 0.5 otherwise. Models that are"
        " compared may have one each. So may the labels of a multilabel model: as a dict, or a JSON file for"
        " the command.",
    )
    score_of = Option(
        MEANING,
        choice("positive", "predicted"),
        "Whether a single score is the positive class's, or the confidence in the predicted class.",
    )
    logits = Option(MEANING, kinds.OFF, "Scores are log-odds.")
    lower_is_positive = Option(MEANING, kinds.OFF, "A lower score means positive.")
    weight_kind = Option(
        MEANING,
        choice("sampling", "frequency", default="sampling"),
        "Whether a weight says how the row was sampled, or is a count of rows.",
    )

    truth = Option(FILES, kinds.PATHS, "Take the true labels from this file.")
    separator = Option(FILES, text("CHAR"), "What separates the cells.")
    encoding = Option(FILES, text("NAME"), "The text encoding, such as cp1252 or utf-16, if it is not UTF-8.")
    header = Option(FILES, kinds.ON, "Without a header, the first line is data and columns are #1, #2, ...")
    quotes = Option(FILES, kinds.ON, 'Without quotes, " is an ordinary character.')
    sheet = Option(FILES, text("NAME"), "The sheet of a workbook.")
    table = Option(FILES, text("NAME"), "The key under which a JSON object holds its records.")
    skip = Option(FILES, kinds.WHOLE, "Leave out this many lines at the top. The table starts right after.")

    require = Option(
        RESULT, texts("RULE"), "A rule that must hold, such as 'recall>=0.9' or 'recall.low>=0.9'."
    )
    metric = Option(
        RESULT, texts("NAME"), "Show this metric too. The first one ranks slices and decides a comparison."
    )
    reference = Option(
        RESULT,
        replace(texts("VALUE", as_label), accepts=Any),
        "Set the other slices against this one. With several columns to slice by, a value for each.",
    )
    abstain_below = Option(
        RESULT, kinds.NUMBER, "Pass a row to a person if the confidence in its answer is below this."
    )
    prevalence = Option(RESULT, kinds.SHARE, "Restate precision and NPV for this share of positives.")
    normalize = Option(
        RESULT, choice("actual", "predicted", "all"), "Show the matrix as shares of these rows."
    )
    level = Option(RESULT, kinds.share(0.95), "The level of intervals and tests.")
    interval = Option(
        RESULT,
        choice("auto", "classic", "none", default="auto"),
        "Which intervals to give. The classic ones are Clopper-Pearson and plain DeLong.",
    )
    seed = Option(RESULT, kinds.WHOLE, "The seed of all that is random.")

    maximize = Option(
        THRESHOLD,
        text("METRIC"),
        "The metric to make highest, if not F1 or the lowest cost. With coverage, choose when to abstain.",
    )
    minimize = Option(THRESHOLD, text("METRIC"), "The metric to make lowest.")
    confidence = Option(THRESHOLD, kinds.SHARE, "How surely the rules must hold on new data, such as 0.95.")
    holdout = Option(THRESHOLD, kinds.DATA, "Check the threshold on these other rows.")

    baseline = Option(
        COMPARISON, replace(kinds.LABEL, metavar="MODEL"), "The model to beat, if it is not the first."
    )
    fail_on_regression = Option(COMPARISON, kinds.OFF, "Fail if a model, or one of its classes, is worse.")
    guard = Option(COMPARISON, texts("NAME"), "Also fail if this metric is worse, overall or in any slice.")
    margin = Option(COMPARISON, kinds.MARGIN, "Pass only if a model is shown to be at most this much worse.")

    def __init__(self, **given: Any) -> None:
        vars(self).update({name: TABLE[name].parse(each) for name, each in given.items() if each is not None})
        if self.logits and self.lower_is_positive:
            raise InputError(
                f"A higher logit is more positive. Give {Options.logits} or {Options.lower_is_positive}, not"
                " both."
            )
        # Just above 1 is what a search chooses in order to flag nothing, where a probability rounds to 1.
        if self.logits and not all(0 <= cut <= nextafter(1, 2) for cut in kinds.numbers_in(self.threshold)):
            raise InputError(
                f"With {Options.logits} the threshold is a probability. Give a {Options.threshold} between 0"
                " and 1."
            )

    def given(self, *stages: Stage) -> dict[str, Any]:
        """The options of these stages that were given."""
        return {name: value for name, value in vars(self).items() if TABLE[name].stage in stages}

    def states(self, option: Option[Any]) -> bool:
        """Whether the option was given, be it at its default."""
        return option.name in vars(self)

    def changed(self, stage: Stage) -> dict[str, Any]:
        """Those that differ from their defaults."""
        return {name: value for name, value in self.given(stage).items() if value != TABLE[name].kind.default}

    def only(self, names: Set[str]) -> "Options":
        """These of the given options, without checking them again."""
        some = Options.__new__(Options)
        vars(some).update({name: value for name, value in vars(self).items() if name in names})
        return some

    def but(self, **changes: Any) -> "Options":
        return Options(**vars(self) | changes)


TABLE: dict[str, Option[Any]] = {name: row for name, row in vars(Options).items() if isinstance(row, Option)}
# Counts that are already made, which only `evaluate` takes.
MADE_COUNTS = (Options.counts, Options.matrix, Options.transpose)
# Tables that hold several answers for a row, or flags in place of labels.
LONG_TABLES = (Options.correct, Options.id, Options.model, Options.run, Options.fold)


def options_of(*stages: Stage, but: tuple[Option[Any], ...] = ()) -> list[Option[Any]]:
    return [option for option in TABLE.values() if option.stage in stages and option not in but]
