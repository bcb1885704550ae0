"""Print the tables of the manual."""

import argparse
from concurrent.futures import ProcessPoolExecutor

from simulations import (
    coverage,
    cuts,
    designs,
    diagnosis,
    entities,
    false_alarms,
    folds,
    gate,
    leaderboard,
    masks,
    operating_points,
    planning,
    registry,
    runs,
    sampling,
    slices,
    tails,
    thresholds,
)

# Each part, with the number of repeats that the manual's tables come from.
PARTS = {
    "registry": (registry, 400),
    "coverage": (coverage, 1000),
    "tails": (tails, 400),
    "operating-points": (operating_points, 400),
    "thresholds": (thresholds, 1000),
    "cuts": (cuts, 1000),
    "leaderboard": (leaderboard, 500),
    "gate": (gate, 600),
    "runs": (runs, 1000),
    "folds": (folds, 600),
    "slices": (slices, 1000),
    "false-alarms": (false_alarms, 1000),
    "diagnosis": (diagnosis, 1000),
    "designs": (designs, 600),
    "sampling": (sampling, 600),
    "planning": (planning, 600),
    "masks": (masks, 400),
    "entities": (entities, 600),
}
# These hand their rows or columns to the processes one by one.
DIVIDED = (
    "masks",
    "operating-points",
    "registry",
    "coverage",
    "tails",
    "cuts",
    "designs",
    "runs",
    "folds",
    "gate",
    "diagnosis",
)


def main():
    parser = argparse.ArgumentParser(prog="python -m simulations", description=__doc__)
    parser.add_argument("--part", choices=PARTS, action="append", help="run only this part; may be repeated")
    parser.add_argument("--repeats", type=int, help="samples for each row; by default as in the manual")
    parser.add_argument("--jobs", type=int, default=2, help="processes to use; the figures stay the same")
    arguments = parser.parse_args()
    if arguments.jobs < 1 or (arguments.repeats is not None and arguments.repeats < 1):
        parser.error("--repeats and --jobs must be at least 1")
    divided, whole = [], []
    for name in arguments.part or PARTS:
        part, repeats = PARTS[name]
        (divided if name in DIVIDED else whole).append((part.report, arguments.repeats or repeats))
    with ProcessPoolExecutor(arguments.jobs) as pool:
        others = [pool.submit(report, repeats) for report, repeats in whole]
        for report, repeats in divided:
            print(report(repeats, pool.map), flush=True)
        for table in others:
            print(table.result(), flush=True)


if __name__ == "__main__":
    main()
