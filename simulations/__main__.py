"""Print the tables of the manual."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from inspect import signature

# Each part with the number of repeats that the manual's tables come from.
REPEATS = {
    "registry": 400,
    "coverage": 1000,
    "tails": 400,
    "operating-points": 400,
    "thresholds": 1000,
    "cuts": 1000,
    "leaderboard": 500,
    "gate": 600,
    "runs": 1000,
    "folds": 600,
    "slices": 1000,
    "false-alarms": 1000,
    "diagnosis": 1000,
    "designs": 600,
    "sampling": 600,
    "planning": 600,
    "masks": 400,
    "entities": 600,
}


def main():
    parser = argparse.ArgumentParser(prog="python -m simulations", description=__doc__)
    parser.add_argument(
        "--part", choices=REPEATS, action="append", help="run only this part; may be repeated"
    )
    parser.add_argument("--repeats", type=int, help="samples for each row; by default as in the manual")
    parser.add_argument("--jobs", type=int, default=2, help="processes to use; the figures stay the same")
    arguments = parser.parse_args()
    if arguments.jobs < 1 or (arguments.repeats is not None and arguments.repeats < 1):
        parser.error("--repeats and --jobs must be at least 1")
    with ProcessPoolExecutor(arguments.jobs) as pool:
        whole = []
        for part in arguments.part or REPEATS:
            report = import_module(f"simulations.{part.replace('-', '_')}").report
            repeats = arguments.repeats or REPEATS[part]
            # A report that takes a `map` hands its rows to the processes one by one.
            if len(signature(report).parameters) > 1:
                print(report(repeats, pool.map), flush=True)
            else:
                whole.append(pool.submit(report, repeats))
        for tables in whole:
            print(tables.result(), flush=True)


if __name__ == "__main__":
    main()
