"""Timing one contender, and its peak memory, in a process of its own. Linux only."""

import ctypes
import gc
import multiprocessing
import re
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

# Contenders take turns, so that a slow spell of the machine meets them all. The best time counts.
ROUNDS = 3
SECONDS_A_ROUND = 0.3
# A contender that has used this much time gets no further round.
SECONDS_IN_ALL = 4


class Measured(NamedTuple):
    seconds: float
    megabytes: float
    answer: object


class Case(NamedTuple):
    """Each contender takes the data, converts it to its own containers, and returns the call to time."""

    name: str
    sizes: tuple[int, ...]
    data: Callable
    ours: Callable
    peers: dict[str, Callable]
    limit: Callable | None = None
    tolerance: float = 1e-9


class Once(partial):
    """A call that remembers its work, so that only its first time counts."""


def _megabytes(field):
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def _best_of(call):
    times, started = [], time.perf_counter()
    seconds = 0 if isinstance(call, Once) else SECONDS_A_ROUND
    while not times or time.perf_counter() - started < seconds:
        before = time.perf_counter()
        answer = call()
        times.append(time.perf_counter() - before)
    return min(times), answer


def _in_child(contender, small, data, pipe):
    # A first call on few rows pays for imports and thread pools.
    contender(*small)()
    call = contender(*data)
    gc.collect()
    gc.freeze()
    # Memory that was freed but kept would hide what the call needs.
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = _megabytes("VmRSS")
    seconds, answer = _best_of(call)
    pipe.send(Measured(seconds, _megabytes("VmHWM") - before, answer))


def measure_call(small, data, contender):
    """Memory is the peak beyond the input."""
    context = multiprocessing.get_context("fork")
    reader, writer = context.Pipe(duplex=False)
    child = context.Process(target=_in_child, args=(contender, small, data, writer))
    child.start()
    writer.close()
    measured = reader.recv()
    child.join()
    return measured


def measure_process(command):
    """A whole process. It is started by a small one, since a child's peak starts from its parent's."""
    launcher = [sys.executable, "-S", str(Path(__file__).with_name("launch.py")), *map(str, command)]
    done = subprocess.run(launcher, capture_output=True, text=True, check=True)
    seconds, megabytes = map(float, done.stderr.split()[-2:])
    return Measured(seconds, megabytes, done.stdout)


def in_turns(measure, contenders, rounds=ROUNDS):
    """Each contender's best run, by name."""
    runs = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, contender in contenders.items():
            if sum(run.seconds for run in runs[name]) < SECONDS_IN_ALL * rounds / ROUNDS:
                runs[name].append(measure(contender))
    return {name: min(each, key=lambda run: run.seconds) for name, each in runs.items()}
