"""Timings of `fit` and of scoring, inside one process."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import lightgbm
import numpy as np
import polars as pl
import speed_peers as peers
import speed_tables as tables
from speed_search import prepared
from speed_tables import LABEL, SETS
from speed_timing import CPU, Timing, medians

import evoroc
from evoroc.runtime.threads import granting, on_threads
from evoroc.tables.synthetic import stand_in
from evoroc.target import DEFAULT_TARGET


def fit(frame: pl.DataFrame, **options: Any) -> Any:
    return evoroc.fit(frame.drop(LABEL), frame[LABEL], **options)


def wide() -> Iterator[Timing]:
    frames = {columns: tables.wide(columns) for columns in (40, 400, 2000)}
    fit(tables.wide(80, 400), model="additive", formulas=1, evaluations=100)  # loads the kernels
    for task, options in (
        ("additive fit", {"model": "additive"}),
        ("fit with formulas, unsearched", {"formulas": 6, "method": "logistic"}),
    ):
        fits = {f"{n:,} columns": partial(fit, f, threads=1, **options) for n, f in frames.items()}
        (peer, narrow), *wider = medians(fits, 1, CPU, warm_ups=0).items()
        for name, seconds in wider:
            yield Timing(task, name, peer, narrow, seconds, "s")


def scoring() -> Iterator[Timing]:
    """From a frame, with its checks, against LightGBM on a ready array. Both on one thread."""
    frame, new = stand_in("set1", rows=20_000), stand_in("set1", rows=100_000).drop(LABEL)
    model = fit(frame, model="blend", method="logistic").model
    X, cells = (own.drop(LABEL, strict=False).to_numpy().astype(float) for own in (frame, new))
    options = {"objective": "binary", "num_leaves": 15, "num_threads": 1, "verbose": -1}
    booster = lightgbm.train(options, lightgbm.Dataset(X, frame[LABEL].to_numpy()), 600)
    assert booster.num_trees() == 600
    theirs = partial(booster.predict, cells, num_threads=1)
    with granting(1):
        seconds = medians({"ours": partial(model.scores, new), "theirs": theirs}, 2, CPU)
    trees = sum(len(member.trees.roots) for member in model._stored.basis.members)
    task, peer = f"scoring a blend of {trees} trees", "LightGBM, 600 trees"
    yield Timing(task, "100,000 rows of set1", peer, seconds["theirs"], seconds["ours"], "s")


def threads() -> Iterator[Timing]:
    for name in SETS:
        frame, summaries = stand_in(name), list[Any]()

        def run(threads: int, frame: pl.DataFrame = frame, found: list[Any] = summaries) -> None:
            found.append(fit(frame, threads=threads).summary)

        seconds = medians({"one": partial(run, 1), "two": partial(run, 2)}, 3, warm_ups=0)
        assert all(summary == summaries[0] for summary in summaries)
        yield Timing("fit on two threads", name, "one thread", seconds["one"], seconds["two"], "s")
        yield _best_case(name)


def _best_case(name: str) -> Timing:
    """What a second core can give at all: two long calls of the kernel, which share no work."""
    data = prepared(name)
    fitness = evoroc.Fitness(data.rows.matrix, data.rows.positive, DEFAULT_TARGET)
    W = np.tile(peers.around(data.logistic.weights, 0), (5, 1))
    calls = {
        "one": lambda: list(on_threads(fitness, (W, W), 1)),
        "two": lambda: list(on_threads(fitness, (W, W), 2)),
    }
    seconds = medians(calls, 9)
    return Timing("kernel on two threads", name, "one thread", seconds["one"], seconds["two"], "s")
