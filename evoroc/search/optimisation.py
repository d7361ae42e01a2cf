"""The method's runs (restarts on all training rows, and the guard's folds) and what they yield."""

import math
import time
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from evoroc.genetic.search import Record
from evoroc.gradient.descent import Rows
from evoroc.gradient.logistic import Logistic
from evoroc.runtime.workers import Workers
from evoroc.search.folds import InnerFolds
from evoroc.search.guard import SHARES, part_way, share_to_keep, unseen_merits
from evoroc.search.methods import run_method
from evoroc.search.preparation import Prepared
from evoroc.search.trial import Oversight, Trial
from evoroc.settings import INNER_FOLDS, Settings


@dataclass(frozen=True)
class Optimised:
    weights: np.ndarray
    kept: float | None  # the guard's share of the move; None where it did not run
    fold_weights: list[np.ndarray]  # the same procedure's result in each inner fold, if known
    history: list[Record]
    stages: dict[str, dict[str, Any]]
    notes: list[str]
    interrupted: bool


@dataclass(frozen=True)
class _Shared:
    """All that a worker needs of the data."""

    rows: Rows
    folds: InnerFolds | None
    logistic: Logistic
    fold_logistics: list[Logistic]
    start: np.ndarray | None


@dataclass(frozen=True)
class _Job:
    settings: Settings
    fold: int | None  # None: all training rows
    oversight: Oversight | None  # None on a cluster


@dataclass(frozen=True)
class _Search:
    weights: np.ndarray
    gap: float
    history: list[Record]
    stages: dict[str, dict[str, Any]]
    notes: list[str]
    called_off_after: int | None


@dataclass(frozen=True)
class _Check:
    candidates: np.ndarray  # one for each of the guard's shares
    merits: np.ndarray


def optimise(
    prepared: Prepared,
    settings: Settings,
    workers: Workers,
    oversight: Oversight,
    start: np.ndarray | None = None,
) -> Optimised:
    """The time limit counts from here."""
    shared = _Shared(
        prepared.rows, prepared.folds, prepared.logistic, prepared.fold_logistics, start
    )
    guarded = settings.guarded and prepared.folds is not None
    folds = [None] * settings.restarts + list(range(INNER_FOLDS if guarded else 0))
    try:
        results = _run_all(shared, folds, settings, workers, oversight)
    except BaseException:
        oversight.stop.set()  # or the other threads would search on
        raise
    searches = [result for result in results if isinstance(result, _Search)]
    checks = [result for result in results if isinstance(result, _Check)]
    best = min(searches, key=lambda search: search.gap)
    history = [
        record | {"restart": restart}
        for restart, search in enumerate(searches, start=1)
        for record in search.history
    ]
    weights, kept, fold_weights = best.weights, None, []
    interrupted = oversight.stop.is_set() and workers.client is None  # a cluster finishes anyway
    if guarded and not interrupted:
        origin = prepared.logistic.weights if start is None else start
        before, after = map(prepared.rows.unit_spread, (origin, weights))
        moved = not np.allclose(before, after, atol=1e-5)
        kept = share_to_keep([check.merits for check in checks]) if moved else 0.0
        weights = part_way(prepared.rows, origin, weights, kept)
        if start is None:  # the folds know nothing of a saved run's weights
            fold_weights = [check.candidates[SHARES.index(kept)] for check in checks]
    elif np.array_equal(weights, prepared.logistic.weights):
        fold_weights = [fit.weights for fit in prepared.fold_logistics]
    return Optimised(weights, kept, fold_weights, history, best.stages, best.notes, interrupted)


def _run_all(
    shared: _Shared,
    folds: list[int | None],
    settings: Settings,
    workers: Workers,
    oversight: Oversight,
) -> list[_Search | _Check | None]:
    if settings.toolbox is not None or callable(settings.fitness):
        # Users' code may not be safe on threads, and stock operators share one random state.
        workers = replace(workers, threads=1)
    deadline = time.monotonic() + (settings.time_limit or math.inf)
    results: list[_Search | _Check | None] = []
    done = [0.0] * len(folds)

    def progress(number: int, share: float) -> None:
        done[number] = share
        if oversight.progress:
            oversight.progress(sum(done) / len(done))

    def job(number: int, side_by_side: int, local: bool) -> _Job:
        """Jobs run in waves, which share the time. A thin wave's jobs get the spare threads."""
        fold, left, place = folds[number], len(folds) - len(results), number - len(results)
        wave = min(side_by_side, left - place + place % side_by_side)
        seconds = (deadline - time.monotonic()) / math.ceil(left / side_by_side)
        # Its own seed, which neither the threads nor the number of restarts changes.
        entropy = [settings.seed, *((0, number) if fold is None else (1, fold))]
        own = replace(
            settings,
            seed=int(np.random.SeedSequence(entropy).generate_state(1)[0]),
            threads=max(1, workers.threads // wave) if local else 1,
            time_limit=settings.time_limit and max(0.001, seconds),
        )
        callback = oversight.callback if fold is None else None
        watched = Oversight(callback, partial(progress, number), oversight.stop)
        return _Job(own, fold, watched if local else None)

    # A callback runs in the caller's thread. If it ends the search, the folds stop as early.
    while oversight.callback and len(results) < settings.restarts:
        search = _run(shared, job(len(results), 1, local=True))
        results.append(search)
        if isinstance(search, _Search) and search.called_off_after is not None:
            results += [None] * (settings.restarts - len(results))
            spent = max(1, search.called_off_after)
            settings = replace(settings, evaluations=spent, rounds=min(settings.rounds, spent))
    jobs = [job(n, workers.count, workers.client is None) for n in range(len(results), len(folds))]
    return [*results, *workers.map(_run, shared, jobs)]


def _run(shared: _Shared, job: _Job) -> _Search | _Check | None:
    if job.fold is None:
        return _search(
            Trial(shared.rows, shared.logistic, job.settings, shared.start, job.oversight)
        )
    if job.oversight and job.oversight.stop.is_set():
        return None
    assert shared.folds is not None
    # Not from a saved run's weights, which have seen this fold.
    seen, start = shared.folds.seen(shared.rows, job.fold), shared.fold_logistics[job.fold]
    run_method(trial := Trial(seen, start, job.settings, None, job.oversight))
    candidates = np.array([part_way(seen, start.weights, trial.best, share) for share in SHARES])
    unseen = shared.folds.unseen(shared.rows, job.fold)
    return _Check(candidates, unseen_merits(unseen, candidates, job.settings))


def _search(trial: Trial) -> _Search:
    run_method(trial)
    notes = trial.notes + ["The time limit ended the search early."] * trial.out_of_time
    spent = trial.spent if trial.called_off else None
    return _Search(trial.best, trial.best_gap, trial.history(), trial.stages(), notes, spent)
