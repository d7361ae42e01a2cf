"""Timings and peak memory of whole processes, as a user starts them."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import speed_tables as tables
from speed_peers import TUNED_THRESHOLD_SCRIPT
from speed_tables import SETS, as_file, sample_file
from speed_timing import Timing, medians, python

from evoroc.settings import Roles, Source
from evoroc.tables.examples import read_examples
from evoroc.tables.synthetic import stand_in

SCRIPT = "pandas and scikit-learn"
LIMIT = 5


def evolve(data: Path, scratch: str, *flags: object, **environment: str) -> tuple[float, float]:
    out = ("--out", f"{scratch}/run", "--force")
    return python("-m", "evoroc", "evolve", "--data", data, *out, *flags, **environment)


def command() -> Iterator[Timing]:
    data = sample_file("set1")
    with tempfile.TemporaryDirectory() as scratch:
        theirs = partial(python, "-c", TUNED_THRESHOLD_SCRIPT, data)
        seconds = medians({"ours": partial(evolve, data, scratch), "theirs": theirs}, 9)
    yield Timing("command", "set1", SCRIPT, seconds["theirs"], seconds["ours"], "s")


def first() -> Iterator[Timing]:
    """With no kernel in the cache."""
    data, times = sample_file("set1"), []
    for _ in range(3):
        with tempfile.TemporaryDirectory() as scratch:
            ours, _ = evolve(data, scratch, NUMBA_CACHE_DIR=f"{scratch}/cold")
        times.append((python("-c", TUNED_THRESHOLD_SCRIPT, data)[0], ours))
    theirs, ours = np.median(times, axis=0)
    yield Timing("command, first run", "set1", SCRIPT, theirs, ours, "s")


def answers() -> Iterator[Timing]:
    data = as_file("small", lambda: stand_in("set1", rows=1000))
    with tempfile.TemporaryDirectory() as scratch:
        evolve(data, scratch)
        score = ("score", f"{scratch}/run", "--data", data, "--out", f"{scratch}/scores.csv")
        runs = {"pandas": ("-c", "import pandas"), "--help": ("-m", "evoroc", "--help")}
        calls = {**runs, "score": ("-m", "evoroc", *score)}
        seconds = medians({name: partial(python, *own) for name, own in calls.items()}, 5)
    for name, rows in (("--help", ""), ("score", "1,000 rows")):
        yield Timing(name, rows, "importing pandas", seconds["pandas"], seconds[name], "s")


def reading() -> Iterator[Timing]:
    for name in SETS:
        path = sample_file(name)
        ours = partial(read_examples, Source(path), Roles())
        seconds = medians({"ours": ours, "bare": partial(pl.read_csv, path)}, 5)
        yield Timing("reading", name, "polars.read_csv", seconds["bare"], seconds["ours"], "s")


def categories() -> Iterator[Timing]:
    data, name = as_file("categories", tables.categorical), "ten 100-level categories"
    with tempfile.TemporaryDirectory() as scratch:
        # Warmed up, so that no compiling is measured.
        evolve(as_file("few-categories", partial(tables.categorical, 2000)), scratch)
        (seconds, peak), (set1, _) = (evolve(own, scratch) for own in (data, sample_file("set1")))
    yield Timing("command", name, "set1", set1, seconds, "s")
    yield Timing("command's peak memory", name, "float32 marks", 1e5 * 1000 * 4 / 1e6, peak, "MB")


def limit() -> Iterator[Timing]:
    """The whole command, from its first import to its report."""
    data = as_file("wide", partial(tables.wide, 400))
    with tempfile.TemporaryDirectory() as scratch:
        for model in ("additive", "linear", "blend", "points", "auto"):
            flags = ("--model", model, "--time-limit", LIMIT, "--evaluations", 10**6)
            seconds = min(evolve(data, scratch, *flags)[0] for _ in range(2))  # one may compile
            yield Timing(f"command, {model}", "400 columns", "its time limit", LIMIT, seconds, "s")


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
