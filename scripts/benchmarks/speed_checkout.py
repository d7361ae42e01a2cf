"""The gap and the search beside those of another checkout, by the public functions alone.

Run as a script, this file is one contestant: for each task that it reads, it prints a time.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from speed_timing import Timing

import evoroc

ROOT = Path(__file__).resolve().parents[2]
TASKS = {"fitness": 15, "search": 3}  # with their repeats
EVALUATIONS = 5000


def beside(checkout: Path) -> Iterator[Timing]:
    from speed_peers import BATCH, around
    from speed_search import prepared
    from speed_tables import SETS

    for name in SETS:
        with ExitStack() as stack:
            data, path = (
                prepared(name),
                f"{stack.enter_context(tempfile.TemporaryDirectory())}/a.npz",
            )
            W = around(data.logistic.weights, 0)[:BATCH]
            np.savez(path, matrix=data.rows.matrix, y=data.rows.positive, W=W)
            both = [stack.enter_context(_start(own, path)) for own in (checkout.resolve(), ROOT)]
            for task, repeats in TASKS.items():
                times = [[_ask(process, task) for process in both] for _ in range(1 + repeats)]
                theirs, ours = 1e6 * np.median(times[1:], axis=0)
                yield Timing(f"{task}, beside a checkout", name, checkout.name, theirs, ours, "µs")


def _start(checkout: Path, path: str) -> subprocess.Popen[str]:
    environment = os.environ | {"PYTHONPATH": str(checkout), "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, __file__, str(checkout), path]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=environment)


def _ask(process: subprocess.Popen[str], task: str) -> float:
    assert process.stdin and process.stdout
    print(task, file=process.stdin, flush=True)
    return float(process.stdout.readline() or sys.exit("A contestant failed."))


def _contend(checkout: str, path: str) -> None:
    if not Path(evoroc.__file__).is_relative_to(checkout):
        sys.exit(f"{checkout} is no checkout of evoroc.")
    matrix, y, W = np.load(path).values()
    target = evoroc.Target(ca=0.5, cr=0.9)
    unsearched = evoroc.Fitness(matrix, y, target)
    for task in sys.stdin:
        if task.strip() == "fitness":
            began, scored = time.process_time(), sum(len(unsearched(W)) for _ in range(3))
        else:
            fitness = evoroc.Fitness(matrix, y, target)
            began, scored = time.process_time(), EVALUATIONS
            evoroc.evolve(fitness, W[0], evaluations=EVALUATIONS, threads=1)
        print((time.process_time() - began) / scored, flush=True)


if __name__ == "__main__":
    _contend(*sys.argv[1:])
