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

PARTS = {
    "registry": registry,
    "coverage": coverage,
    "tails": tails,
    "thresholds": thresholds,
    "cuts": cuts,
    "operating-points": operating_points,
    "false-alarms": false_alarms,
    "designs": designs,
    "entities": entities,
    "masks": masks,
    "planning": planning,
    "runs": runs,
    "folds": folds,
    "sampling": sampling,
    "leaderboard": leaderboard,
    "gate": gate,
    "slices": slices,
    "diagnosis": diagnosis,
}
# These hand their rows or columns to the processes one by one.
DIVIDED = (
    "masks",
    "cuts",
    "operating-points",
    "registry",
    "coverage",
    "tails",
    "designs",
    "runs",
    "folds",
    "gate",
    "diagnosis",
)


def main():
    parser = argparse.ArgumentParser(prog="python -m simulations", description=__doc__)
    parser.add_argument("--part", choices=PARTS, action="append", help="run only this part; may be repeated")
    parser.add_argument("--repeats", type=int, default=1000, help="samples for each row of a table")
    parser.add_argument("--jobs", type=int, default=2, help="processes to use; the figures stay the same")
    arguments = parser.parse_args()
    if min(arguments.repeats, arguments.jobs) < 1:
        parser.error("--repeats and --jobs must be at least 1")
    parts, repeats = arguments.part or PARTS, arguments.repeats
    with ProcessPoolExecutor(arguments.jobs) as pool:
        others = [pool.submit(PARTS[part].report, repeats) for part in parts if part not in DIVIDED]
        for part in filter(DIVIDED.__contains__, parts):
            print(PARTS[part].report(repeats, pool.map), flush=True)
        for table in others:
            print(table.result(), flush=True)


if __name__ == "__main__":
    main()
