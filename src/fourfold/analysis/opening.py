"""From a user's arguments to a study."""

from collections.abc import Mapping, Sequence
from typing import Any

from fourfold.analysis.report import Report
from fourfold.analysis.study import Study, Wishes
from fourfold.base.errors import InputError
from fourfold.ingest.intake import is_counted, take_in
from fourfold.ingest.origin import Output
from fourfold.measures.names import parse_measure
from fourfold.tally.layout import ACTUAL, CLUSTER, WEIGHT, numbered


def open_study(
    tables: Sequence[Any], actual: Any, outputs: Sequence[Output], options: Mapping[str, Any]
) -> Study:
    wishes = Wishes.of(options)
    # A mistyped metric should not cost a pass over a large file.
    for name in (*wishes.metrics, *(rule.subject for rule in wishes.rules)):
        if wishes.prevalence is None or not name.endswith("_at_prevalence"):
            parse_measure(name.partition("[")[0])
    return Study.of(*take_in(tables, actual, outputs, options), wishes, options)


def open_report(data: Any, actual: Any, output: Output, options: Mapping[str, Any]) -> Report:
    study = open_study([data], actual, [output], options)
    if len(study.models) > 1:
        raise InputError(f"This tally holds {len(study.models)} models. Use compare.")
    return Report(study, study.models[0])


def open_like(report: Report, data: Any) -> Report:
    """Other rows, read with the same columns and options as a report's own."""
    study, classes = report.study, report.outcomes.classes
    options = {**study.options, **vars(study.reading), "positive": classes.names[classes.positive or 0]}
    options |= dict.fromkeys(("truth", "id", "by", "weight", "cluster", "cost_fp", "cost_fn"))
    if is_counted(data):
        return open_report(data, None, Output(), options)
    columns = study.layout.columns
    keys = (ACTUAL, numbered("score", report.model), *(key for key in (WEIGHT, CLUSTER) if key in columns))
    if not all(columns[key] for key in keys):
        raise InputError(
            "The data was given without column names, so pass the holdout as holdout=evaluate(...)."
        )
    options |= {key: list(columns[key]) for key in keys[2:]}
    options["by"] = [name for key in study.layout.keys_of("by") for name in columns[key]] or None
    return open_report(data, list(columns[ACTUAL]), Output(score=list(columns[keys[1]])), options)
