"""What is public, and what importing costs."""

import re
import subprocess
import sys

import pytest

import fourfold as ff

HEAVY = {
    "duckdb",
    "polars",
    "pandas",
    "pyarrow",
    "scipy",
    "sklearn",
    "matplotlib",
    "jinja2",
    "narwhals",
    "rich",
    "click",
}


def loaded_by(code):
    done = subprocess.run(
        [sys.executable, "-c", f"import sys\n{code}\nprint(*sys.modules, file=sys.stderr)"],
        capture_output=True,
        text=True,
        check=True,
    )
    return HEAVY & set(done.stderr.split())


def test_a_report_on_arrays_loads_only_numpy():
    assert not loaded_by(
        "import fourfold as ff; print(ff.evaluate(actual=[0, 1, 1, 0], score=[0.2, 0.9, 0.4, 0.6]))"
    )


def test_a_report_on_a_small_file_loads_no_frame_library(examples):
    code = f"from fourfold.cli.main import run; run(['report', {str(examples / 'spam.csv')!r}])"
    assert loaded_by(code) <= {"duckdb", "narwhals", "click"}


OF_EVERY_RESULT = "notes passed plot requirements to_dict to_frame to_html to_markdown"
SURFACE = {
    "Comparison": f"{OF_EVERY_RESULT} broken checks classes differences errors fixed metric models of"
    " folds runs ranking reports slices verdict",
    "Confusion": "correct crosstab fn fp incorrect labels matrix normalized pairs tn tp",
    "Diagnosis": f"{OF_EVERY_RESULT} metric not_tested rows segments",
    "Difference": "high low method p reason value",
    "Estimate": "high low method reason to_dict value",
    "Evaluation": f"{OF_EVERY_RESULT} at choose_threshold classes confusion decision_curve errors explain"
    " gain_curve gains labels partial_auc positive pr_curve reliability require roc_curve rows slices"
    " sweep task folds passed_on risk_coverage_curve runs threshold thresholds trend valid_answers values",
    "InputError": "options",
    "InputWarning": "",
    "Meter": "evaluate gather reset tally update values",
    "Note": "code message options",
    "Requirement": "met reason rule value",
    "RowsNeeded": "explain notes to_dict to_html to_markdown",
    "Tally": "rows save",
    "ThresholdChoice": f"{OF_EVERY_RESULT} cost evaluation holdout threshold thresholds",
    "Trend": "after before change_at high low metric p period reason sentence slope to_dict",
    **dict.fromkeys(["diagnose", "rows_needed", "sample"], ""),
    **dict.fromkeys(
        [
            "compare",
            "count",
            "cross_validate",
            "define_metric",
            "evaluate",
            "evaluate_model",
            "load",
            "scorer",
        ],
        "",
    ),
}


def members(public):
    if not isinstance(public, type):
        return set()
    own = {*dir(public), *getattr(public, "__annotations__", ())} - set(dir(Exception))
    own -= set(dir(int)) if issubclass(public, int) else set()
    return {name for name in own if not name.startswith("_")}


def test_nothing_is_public_by_accident():
    assert {name: members(getattr(ff, name)) for name in ff.__all__} == {
        name: set(listed.split()) for name, listed in SURFACE.items()
    }


def test_results_gain_no_public_attribute_once_they_are_used():
    ev = ff.evaluate(actual=[0, 1, 1, 0], score=[0.2, 0.9, 0.4, 0.6])
    both = ff.compare(actual=[0, 1], predicted={"a": [0, 1], "b": [1, 1]})
    for result in (ev, ev.choose_threshold(), both):
        result.to_dict(), str(result)
        assert {name for name in vars(result) if name[0] != "_"} <= members(type(result))


@pytest.mark.parametrize("name", SURFACE)
def test_every_public_name_and_member_is_in_the_manual(name, examples):
    code = " ".join(
        re.findall(r"`([^`\n]+)`", (examples.parent / "docs/reference/api.md").read_text(encoding="utf-8"))
    )
    assert {name, *SURFACE[name].split()} <= set(re.findall(r"\w+", code))
