"""Whole processes: reading a large file, and starting up."""

import compileall
import json
import sys
from pathlib import Path

from benchmarks.measuring import in_turns, measure_process

ROWS = 10_000_000
COMMAND = Path(sys.executable).with_name("fourfold")
SMALL_FILE = Path(__file__).parents[1] / "examples/spam.csv"


def compile_package():
    """As pip does on installing. An editable install may otherwise compile at every start."""
    compileall.compile_dir(Path(__file__).parents[1] / "src", quiet=1)


def python(code):
    return [sys.executable, "-c", code]


def write_file(path):
    code = f"""
import polars as pl
from benchmarks import data
pl.DataFrame(dict(zip(["actual", "predicted"], data.labels({ROWS})))).write_{path.suffix[1:]}({str(path)!r})
"""
    measure_process(python(code))


def large_file(folder, kind):
    """Ours, the peers and the limit, with F1 as each one's answer."""
    path = folder / f"labels.{kind}"
    write_file(path)
    programs = {
        "scikit-learn": f"""
import pandas as pd
from sklearn.metrics import classification_report
rows = pd.read_{kind}({str(path)!r})
print(classification_report(rows["actual"], rows["predicted"], output_dict=True)["1"]["f1-score"])
""",
        "rapidstats": f"""
import polars as pl, rapidstats
rows = pl.read_{kind}({str(path)!r})
print(rapidstats.metrics.confusion_matrix(rows["actual"], rows["predicted"]).fbeta)
""",
    }
    query = f"SELECT actual, predicted, count(*) FROM '{path}' GROUP BY ALL"
    commands = {name: python(code) for name, code in programs.items()}
    commands["ours"] = [COMMAND, "report", path, "--format", "json"]
    commands["limit"] = python(f"import duckdb; duckdb.sql({query!r}).fetchall()")
    peers = in_turns(measure_process, commands, rounds=9)
    ours, limit = peers.pop("ours"), peers.pop("limit")
    ours = ours._replace(answer=json.loads(ours.answer)["metrics"]["f1"]["value"])
    return ours, {name: peer._replace(answer=float(peer.answer)) for name, peer in peers.items()}, limit


def start_up():
    """Pairs of our command and what it is held against."""
    numpy, scikit_learn = "import numpy", "import sklearn.metrics"
    pairs = {
        "import fourfold": (python("import fourfold"), numpy),
        "from fourfold import evaluate": (python("from fourfold import evaluate"), numpy),
        "fourfold report examples/spam.csv": ([COMMAND, "report", SMALL_FILE], scikit_learn),
    }
    for name, (ours, other) in pairs.items():
        best = in_turns(measure_process, {name: ours, other: python(other)}, rounds=12)
        yield name, best[name], other, best[other]
