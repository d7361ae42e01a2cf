"""Timings and peak memory of whole processes, as a user starts them."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import polars as pl
from public_tables import FOLDER
from speed_peers import TUNED_THRESHOLD_SCRIPT
from speed_search import SETS, Timing, medians

from evoroc.settings import Roles, Source
from evoroc.tables.examples import read_examples
from evoroc.tables.synthetic import stand_in

# A small go-between, since a child's peak memory starts from its parent's.
MEASURE = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def python(*arguments: object, **environment: str) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    command = [sys.executable, "-c", MEASURE, sys.executable, *map(str, arguments)]
    seconds, peak = subprocess.check_output(command, env=os.environ | environment).split()
    return float(seconds), int(peak) * (1 if sys.platform == "darwin" else 1024) / 1e6


def sample_file(name: str, times: int = 1) -> Path:
    path = FOLDER / f"synthetic-{name}-x{times}.csv"
    if not path.exists():
        FOLDER.mkdir(exist_ok=True)
        stand_in(name, rows=times * len(stand_in(name))).write_csv(path)
    return path


def evolve(data: Path, scratch: str, **environment: str) -> tuple[float, float]:
    return python(
        "-m",
        "evoroc",
        "evolve",
        "--data",
        data,
        "--out",
        f"{scratch}/run",
        "--force",
        **environment,
    )


def command() -> Iterator[Timing]:
    data = sample_file("set1")
    with tempfile.TemporaryDirectory() as scratch:
        theirs = partial(python, "-c", TUNED_THRESHOLD_SCRIPT, data)
        seconds = medians({"ours": partial(evolve, data, scratch), "theirs": theirs}, 7)
        first, _ = evolve(data, scratch, NUMBA_CACHE_DIR=f"{scratch}/cold")
    yield Timing(
        "command", "set1", "pandas and scikit-learn", seconds["theirs"], seconds["ours"], "s"
    )
    yield Timing("command, first run", "set1", "later runs", seconds["ours"], first, "s")


def reading() -> Iterator[Timing]:
    for name in SETS:
        path = sample_file(name)
        ours = partial(read_examples, Source(path), Roles())
        seconds = medians({"ours": ours, "bare": partial(pl.read_csv, path)}, 5)
        yield Timing("reading", name, "polars.read_csv", seconds["bare"], seconds["ours"], "s")


def scale() -> Iterator[Timing]:
    files = sample_file("set2"), sample_file("set2", 10)
    rows, columns = stand_in("set2").shape
    with tempfile.TemporaryDirectory() as scratch:
        (small, _), (large, peak) = (evolve(data, scratch) for data in files)
        score = ("-m", "evoroc", "score", f"{scratch}/run", "--out", f"{scratch}/scores.csv")
        (_, few), (_, many) = (python(*score, "--data", data) for data in files)
    matrix = 10 * rows * (columns - 1) * 4 / 1e6
    yield Timing("command", "set2 × 10", "set2", small, large, "s")
    yield Timing("command's peak memory", "set2 × 10", "the float32 matrix", matrix, peak, "MB")
    yield Timing("score's peak memory", "set2 × 10", "set2", few, many, "MB")
