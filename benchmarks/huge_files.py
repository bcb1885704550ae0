"""Whole processes on files of up to 100M rows, to show that memory stays flat and time linear."""

import json
import sys
import tempfile
from itertools import product
from pathlib import Path

from benchmarks.measuring import measure_process
from benchmarks.processes import COMMAND, python

SYNTHETIC_ROWS = """
SELECT actual, (score >= 0.5)::INT AS predicted, score FROM (
    SELECT (hash(range) % 10 < 3)::INT AS actual, (hash(range, 1) % 999983 + 1) / 999984 AS uniform,
        round(1 / (1 + exp(1 - 2 * actual) * (1 - uniform) / uniform), 9) AS score
    FROM range({rows})
)
"""
# Our flags, and the predicted class for a bare group-by that counts the same matrix.
JOBS = {
    "labels": (["--predicted", "predicted"], "predicted"),
    "binned scores": (["--score", "score", "--bins"], "score >= 0.5"),
}


def with_duckdb(query):
    connect = "import duckdb; db = duckdb.connect(); db.execute('SET enable_progress_bar = false')"
    return measure_process(python(f"{connect}; print([row[-1] for row in db.execute({query!r}).fetchall()])"))


def measured():
    for kind, rows in product(("csv", "parquet"), (10**7, 10**8)):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, f"rows.{kind}")
            with_duckdb(f"COPY ({SYNTHETIC_ROWS.format(rows=rows)}) TO '{path}'")
            for job, (flags, predicted) in JOBS.items():
                ours = measure_process(
                    [COMMAND, "report", path, "--actual", "actual", *flags, "--format", "json"]
                )
                bare = with_duckdb(
                    f"SELECT actual, {predicted}, count(*) FROM '{path}' GROUP BY ALL ORDER BY ALL"
                )
                counts = [count for row in json.loads(ours.answer)["confusion"] for count in row]
                if counts != json.loads(bare.answer):
                    sys.exit(f"{kind}, {job}: we count {counts}, but DuckDB counts {bare.answer}")
                yield f"{kind}, {job}", rows, ours, bare
