"""Print the tables of docs/intervals.md."""

import argparse

from simulations import coverage, false_alarms, thresholds

PARTS = {"coverage": coverage, "thresholds": thresholds, "false-alarms": false_alarms}

parser = argparse.ArgumentParser(prog="python -m simulations", description=__doc__)
parser.add_argument("--part", choices=PARTS, action="append", help="run only this part; may be repeated")
parser.add_argument("--repeats", type=int, default=1000, help="samples for each row of a table")
arguments = parser.parse_args()
if arguments.repeats < 1:
    parser.error("--repeats must be at least 1")
for part in arguments.part or PARTS:
    print(PARTS[part].report(arguments.repeats), flush=True)
