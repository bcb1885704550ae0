"""Write the reference pages and the type stub, which are generated from the code. Run with `make docs`."""

import inspect
import re
import textwrap
from pathlib import Path

import fourfold as ff
from fourfold.base.option import Stage
from fourfold.cli.command import described
from fourfold.cli.main import COMMANDS
from fourfold.measures.binary import at_prevalence
from fourfold.measures.names import parse_measure
from fourfold.measures.own import is_own
from fourfold.measures.registry import FAMILIES, METRICS, Basis
from fourfold.options import options_of

ROOT = Path(__file__).parents[1]
REFERENCE = ROOT / "docs/reference"
FUNCTIONS = ("evaluate", "compare", "diagnose", "count", "evaluate_model", "scorer", "rows_needed", "sample")
MARK = "<!-- `make docs` writes everything below this line. -->"
SECTIONS = {
    "One class against the rest": (Basis.COUNTS,),
    "The whole table": (Basis.TABLE,),
    "Ranking": (Basis.RANKING, Basis.CLASS_SCORES),
    "Operating points": (Basis.CUTS,),
    "Probabilities": (Basis.LOSS, Basis.CALIBRATION),
}


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


def metric_row(metric):
    names = f"`{metric.name}`" + "".join(f", {alias}" for alias in metric.aliases)
    span = f"{metric.low:g} to {metric.high:g}".replace("inf", "∞")
    return [names, metric.meaning, metric.formula, span, metric.better or "", metric.undefined]


def metrics():
    everything = [
        *(metric for metric in METRICS.values() if not is_own(metric)),
        *(parse_measure(family.example).metric for family in FAMILIES),
        *at_prevalence(0.05),
    ]
    header = ["name, aliases", "meaning", "formula", "range", "better", "undefined when"]
    for title, bases in SECTIONS.items():
        yield f"## {title}"
        yield table(header, [metric_row(metric) for metric in everything if metric.basis in bases])


def commands():
    takers = {}
    for command in COMMANDS:
        yield f"## fourfold {command.name}"
        yield command.summary
        yield "\n".join(["```text", *command.examples, "```"])
        for flag in command.flags:
            takers.setdefault((flag.stage.value, *described(flag)), []).append(command.name)
    yield "## Flags"
    for panel in (stage.value for stage in Stage):
        yield f"### {panel}"
        rows = [
            [f"`{spelt}`", meaning, "all" if len(names) == len(COMMANDS) else ", ".join(names)]
            for (own, spelt, meaning), names in takers.items()
            if own == panel
        ]
        yield table(["flag", "meaning", "commands"], rows)


def options():
    takers = {name: inspect.signature(getattr(ff, name)).parameters for name in FUNCTIONS}
    takers["Meter"] = inspect.signature(ff.Meter).parameters
    takers["choose_threshold"] = inspect.signature(ff.Evaluation.choose_threshold).parameters
    for stage in Stage:
        rows = [
            [
                f"`{option.name}`",
                option.help,
                f"`{option.kind.default!r}`" if option.kind.default else "",
                ", ".join(name for name, known in takers.items() if option.name in known),
            ]
            for option in options_of(stage)
        ]
        if rows:
            yield f"## {stage.value}"
            yield table(["option", "meaning", "default", "taken by"], rows)


def as_code(annotated):
    text = re.sub(r"Optional\[(Literal\[.*?\])\]", r"\1 | None", str(annotated))
    text = text.replace("'pl.DataFrame'", "pl.DataFrame")
    return re.sub(r"(collections\.abc|typing|os|fourfold)\.", "", text)


def stub():
    """What editors and type checkers read, since they cannot run the code that makes the signatures."""
    made = [name for name in ff.__all__ if hasattr(getattr(ff, name), "__signature__")]
    lines = [
        "# `make docs` writes this file from options.py.",
        "# ruff: noqa: E501, I001",
        "# fmt: off",
        "from collections.abc import Iterable, Mapping, Sequence",
        "from os import PathLike",
        "from typing import Any, Literal",
        "",
        "import polars as pl",
        "",
        "from fourfold import metrics as metrics",
        *(f"from fourfold.{home} import {n} as {n}" for n, home in ff._HOMES.items() if n not in made),
        "",
        "__version__: str",
        f"__all__ = {ff.__all__}",
    ]
    for name in made:
        function = getattr(ff, name)
        signature = as_code(inspect.signature(function))
        signature = re.sub(r"(^\(|, )(\*|\w+:)", lambda found: f"{found[1][0]}\n    {found[2]}", signature)
        summary = textwrap.indent(function.__doc__.partition("\n\nArgs:")[0], "    ").lstrip()
        lines += ["", f"def {name}{signature}:", f'    """{summary}\n    """']
    return "\n".join(lines) + "\n"


def pages():
    """Each generated file as it should be. A page keeps its own introduction."""
    for name, parts in (("metrics.md", metrics), ("command.md", commands), ("options.md", options)):
        introduction = (REFERENCE / name).read_text(encoding="utf-8").partition(MARK)[0]
        yield REFERENCE / name, "\n\n".join([introduction + MARK, *parts()]) + "\n"
    yield ROOT / "src/fourfold/__init__.pyi", stub()


if __name__ == "__main__":
    for path, text in pages():
        path.write_text(text, encoding="utf-8")
