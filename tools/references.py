"""Write the reference pages that are generated from the code. Run with `make docs`."""

from pathlib import Path

from fourfold.cli.main import COMMANDS
from fourfold.measures.binary import at_prevalence
from fourfold.measures.names import parse_measure
from fourfold.measures.registry import FAMILIES, METRICS, Basis

DOCS = Path(__file__).parents[1] / "docs"
MARK = "<!-- `make docs` writes everything below this line. -->"
SECTIONS = {
    "One class against the rest": (Basis.COUNTS,),
    "The whole table": (Basis.TABLE,),
    "Ranking": (Basis.RANKING, Basis.CLASS_SCORES),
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
        *METRICS.values(),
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
            takers.setdefault((flag.panel, flag.usage, flag.help), []).append(command.name)
    yield "## Flags"
    for panel in dict.fromkeys(panel for panel, _, _ in takers):
        yield f"### {panel}"
        rows = [
            [f"`{spelt}`", meaning, "all" if len(names) == len(COMMANDS) else ", ".join(names)]
            for (own, spelt, meaning), names in takers.items()
            if own == panel
        ]
        yield table(["flag", "meaning", "commands"], rows)


def pages():
    """Each page as it should be: its own introduction, then the generated part."""
    for name, parts in (("metrics.md", metrics), ("command.md", commands)):
        introduction = (DOCS / name).read_text(encoding="utf-8").partition(MARK)[0]
        yield DOCS / name, "\n\n".join([introduction + MARK, *parts()]) + "\n"


if __name__ == "__main__":
    for path, text in pages():
        path.write_text(text, encoding="utf-8")
