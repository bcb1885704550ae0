"""What is public, and what importing costs."""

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


@pytest.mark.parametrize("name", ff.__all__)
def test_every_public_name_and_attribute_is_in_the_manual(name, examples):
    manual = (examples.parent / "docs/api.md").read_text()
    public = getattr(ff, name)
    own = (
        []
        if not isinstance(public, type) or issubclass(public, Exception)
        else [*dir(public), *getattr(public, "__annotations__", ())]
    )
    for word in (name, *(attribute for attribute in own if not attribute.startswith("_"))):
        assert f"`{word}" in manual or f".{word}" in manual, word
