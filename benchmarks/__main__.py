"""Print the tables of docs/reference/performance.md. Words on the command line pick rows by name or size."""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import huge_files, processes
from benchmarks.entities import ENTITY_F1
from benchmarks.in_memory import CASES
from benchmarks.measuring import in_turns, measure_call
from benchmarks.search import SEARCH
from benchmarks.training import LOOPS

PEERS = ("scikit-learn", "rapidstats", "torchmetrics", "PyCM")
HEADER = ("case", "rows", "ms", "MB", *PEERS, "fastest peer", "its MB", "limit")
# torchmetrics adds up in float32.
FLOAT32_TOLERANCE = 1e-4
SMALL, LARGE = 1_000, 10_000_000


def show(cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def ratio(value):
    return f"{value:,.0f}×" if value >= 10 else f"{value:.1f}×" if value >= 2 else f"{value:.2f}×"


def size(rows):
    return f"{rows // 10**6}M" if rows >= 10**6 else f"{rows:,}"


def show_row(name, rows, ours, peers, limit, tolerance=1e-9):
    for peer, measured in peers.items():
        allowed = max(tolerance, FLOAT32_TOLERANCE * (peer == "torchmetrics"))
        if not np.allclose(ours.answer, measured.answer, rtol=allowed, atol=allowed):
            sys.exit(f"{name}, {size(rows)} rows: we give {ours.answer}, but {peer} gives {measured.answer}.")
    fastest = min(peers.values(), key=lambda peer: peer.seconds, default=None)
    show(
        [
            name,
            size(rows),
            f"{1000 * ours.seconds:,.{2 if ours.seconds < 0.01 else 0}f}",
            f"{ours.megabytes:,.0f}",
            *(ratio(peers[peer].seconds / ours.seconds) if peer in peers else "" for peer in PEERS),
            f"**{ratio(fastest.seconds / ours.seconds)}**" if fastest else "",
            f"{fastest.megabytes:,.0f}" if fastest else "",
            ratio(ours.seconds / limit.seconds) if limit else "",
        ]
    )


def main(words):
    def wanted(name):
        return all(word in name for word in words)

    processes.compile_package()
    show(HEADER)
    show([":---", *["---:"] * (len(HEADER) - 1)])
    for case in [*CASES, *LOOPS, ENTITY_F1, SEARCH]:
        for rows in (rows for rows in case.sizes if wanted(f"{case.name} {size(rows)} rows")):
            contenders = {**case.peers, "ours": case.ours}
            # Fewer rows stay in the cache, where reading them again takes next to no time.
            if case.limit and rows >= LARGE:
                contenders["limit"] = case.limit
            peers = in_turns(partial(measure_call, case.data(SMALL), case.data(rows)), contenders)
            ours, limit = peers.pop("ours"), peers.pop("limit", None)
            show_row(case.name, rows, ours, peers, limit, case.tolerance)
    for kind in filter(lambda kind: wanted(f"{kind} file"), ("csv", "parquet")):
        with tempfile.TemporaryDirectory() as folder:
            show_row(f"{kind} file, whole process", processes.ROWS, *processes.large_file(Path(folder), kind))
    if wanted("start-up"):
        print("\n| start-up | ms | against | share of its time |\n| :--- | ---: | :--- | ---: |")
        for name, ours, other, theirs in processes.start_up():
            show(
                [
                    f"`{name}`",
                    f"{1000 * ours.seconds:.0f}",
                    f"`{other}`",
                    ratio(ours.seconds / theirs.seconds),
                ]
            )
    if wanted("huge"):
        print("\n| huge files | rows | s | MB | bare DuckDB, s | its MB |\n| :--- |" + " ---: |" * 5)
        for name, rows, *runs in huge_files.measured():
            show(
                [
                    name,
                    size(rows),
                    *(cell for run in runs for cell in (f"{run.seconds:.1f}", f"{run.megabytes:.0f}")),
                ]
            )


if __name__ == "__main__":
    main(sys.argv[1:])
