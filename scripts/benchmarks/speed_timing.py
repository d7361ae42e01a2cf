"""How the speed benchmark times a call or a process, and what it reports."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

# For work on one thread, where it is what a quiet machine would take.
CPU = time.process_time

# A small go-between, since a child's peak memory starts from its parent's.
MEASURE = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Timing(NamedTuple):
    task: str
    data: str
    peer: str
    theirs: float
    ours: float
    unit: str


def medians(
    contestants: Mapping[str, Callable[[], Any]],
    repeats: int,
    clock: Callable[[], float] = time.perf_counter,
    warm_ups: int = 1,
) -> dict[str, float]:
    """Seconds each. They take turns, so a busy machine slows all alike."""
    seconds: dict[str, list[float]] = {name: [] for name in contestants}
    for _ in range(warm_ups + repeats):
        for name, run in contestants.items():
            began = clock()
            run()
            seconds[name].append(clock() - began)
    return {name: float(np.median(times[warm_ups:])) for name, times in seconds.items()}


def python(*arguments: object, **environment: str) -> tuple[float, float]:
    """Seconds, and the peak megabytes of the largest process."""
    command = [sys.executable, "-c", MEASURE, sys.executable, *map(str, arguments)]
    # As after any install by pip, imports find their bytecode.
    own = os.environ | {"PYTHONDONTWRITEBYTECODE": ""} | environment
    seconds, peak = subprocess.check_output(command, env=own).split()
    return float(seconds), int(peak) * (1 if sys.platform == "darwin" else 1024) / 1e6
