"""The flags that several commands share."""

from typing import Any, NamedTuple

from fourfold.tally.grid import DEFAULT_STEPS

COLUMNS, LABELS, SCORES, FILES, RESULT = "Columns", "Labels", "Scores", "Reading files", "Result"


class Flag(NamedTuple):
    keyword: str
    kind: Any
    metavar: str | None
    panel: str
    help: str
    names: tuple[str, ...] = ()

    @property
    def spellings(self) -> tuple[str, ...]:
        return self.names or ("--" + self.keyword.replace("_", "-"),)

    @property
    def usage(self) -> str:
        return f"{', '.join(self.spellings)} {self.metavar or ''}".strip()


Many = list[str]

ROLES = (
    Flag("actual", Many, "COLUMN", COLUMNS, "The true labels. Repeat it for one 0/1 column for each label."),
    Flag("predicted", Many, "COLUMN", COLUMNS, "The predicted labels."),
    Flag(
        "score",
        Many,
        "COLUMN",
        COLUMNS,
        "The positive class's score. Repeat it for one score for each class.",
    ),
    Flag("truth", str, "FILE", COLUMNS, "Take the true labels from this file."),
    Flag("id", str, "COLUMN", COLUMNS, "Join files on this column, not by row."),
)
BY = Flag(
    "by",
    Many,
    "COLUMN",
    COLUMNS,
    "Slice by this column. For dates add :day, :week, :month, :quarter or :year.",
)
GROUPS = (
    Flag("weight", str, "COLUMN", COLUMNS, "A weight for each row."),
    Flag(
        "weight_kind",
        str,
        "KIND",
        COLUMNS,
        "sampling (default), or frequency if a weight is a count of rows.",
    ),
    BY,
    Flag("cluster", str, "COLUMN", COLUMNS, "Rows that share this value are not independent."),
)
CLASSES = (
    Flag("positive", str, "LABEL", LABELS, "The positive class, if it is not 1, true, yes or positive."),
    Flag(
        "missing",
        str,
        "POLICY",
        LABELS,
        "error (default), drop such rows, or count a missing prediction as wrong.",
    ),
    Flag("na", Many, "TEXT", LABELS, "Text that means a missing value."),
    Flag(
        "threshold",
        float,
        "NUMBER",
        SCORES,
        "A row is positive when score >= this. Default: 0.5 for probabilities.",
    ),
)
CLEANING = (
    Flag("labels", str, "A,B,C", LABELS, "The classes, in order. Other predictions count as wrong."),
    Flag("labels_from", str, "FILE", LABELS, "The same, from a file with one class a line."),
    Flag("ignore_case", bool, None, LABELS, "Labels that differ only in case are one."),
    Flag("map", Many, "FROM=TO", LABELS, "Read one label as another."),
    Flag("label_separator", str, "TEXT", LABELS, "Cells hold several labels, joined by this."),
    Flag(
        "empty_rows",
        str,
        "POLICY",
        LABELS,
        "In samples averages a row without labels is perfect (default) or zero.",
    ),
    Flag("logits", bool, None, SCORES, "Scores are log-odds."),
    Flag("lower_is_positive", bool, None, SCORES, "A lower score means positive."),
    Flag(
        "bins",
        int,
        "[STEPS]",
        SCORES,
        f"Round scores onto a grid, to bound memory. Default: {DEFAULT_STEPS}.",
    ),
)
READING = (
    Flag("separator", str, "CHAR", FILES, "What separates the cells."),
    Flag("encoding", str, "NAME", FILES, "The text encoding, such as cp1252 or utf-16. Default: UTF-8."),
    Flag("no_header", bool, None, FILES, "The first line is data. Columns are #1, #2 and so on."),
    Flag("no_quotes", bool, None, FILES, "Quotes are ordinary characters."),
    Flag("sheet", str, "NAME", FILES, "The sheet of a workbook."),
)
DATA = (*ROLES, *GROUPS, *CLASSES, *CLEANING, *READING)
COSTS = (
    Flag("cost_fp", str, "NUMBER|COLUMN", SCORES, "What a false positive costs."),
    Flag("cost_fn", str, "NUMBER|COLUMN", SCORES, "What a false negative costs."),
)
UNCERTAINTY = (
    Flag("level", float, "SHARE", RESULT, "The level of intervals and tests. Default: 0.95."),
    Flag(
        "interval",
        str,
        "KIND",
        RESULT,
        "auto (default), classic for Clopper-Pearson and plain DeLong, or none.",
    ),
    Flag("seed", int, "NUMBER", RESULT, "The seed of all that is random. Default: 0."),
)
WISHES = (
    Flag(
        "require", Many, "RULE", RESULT, "Exit 1 unless this holds, as in 'recall>=0.9' or 'recall.low>=0.9'."
    ),
    Flag(
        "metric",
        Many,
        "NAME",
        RESULT,
        "Show this metric too. The first one ranks slices and decides a comparison.",
    ),
    Flag("prevalence", float, "SHARE", RESULT, "Restate precision and NPV for this share of positives."),
    Flag("normalize", str, "OVER", RESULT, "Show the matrix as shares of actual, predicted or all."),
    *UNCERTAINTY,
)
OUTPUT = (
    Flag("format", str, "FORMAT", RESULT, "text (default), json, markdown, csv or html."),
    Flag(
        "output",
        str,
        "FILE",
        RESULT,
        "Write the result here, in the format of its suffix.",
        ("--output", "-o"),
    ),
    Flag("html_rows", int, "NUMBER", RESULT, "Put this many of the wrongly predicted rows in the HTML page."),
)
ERRORS = Flag("errors", str, "FILE", RESULT, "Write the wrongly predicted rows here, most confident first.")
EXPLAIN = Flag("explain", bool, None, RESULT, "Say what each metric means, with your counts in its formula.")
