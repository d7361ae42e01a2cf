"""The method's runs (restarts on all training rows, and the guard's folds) and what they yield."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from evoroc.genetic.stopping import Record
from evoroc.models.space import Choice, Space
from evoroc.runtime.deadline import seconds_left, within
from evoroc.runtime.workers import Workers
from evoroc.search.monitor import Monitor
from evoroc.search.trial import Trial, with_unseen_rates
from evoroc.settings import INNER_FOLDS, Settings

OUT_OF_TIME = "The time limit ended the search early."


@dataclass(frozen=True)
class Optimised:
    choice: Choice
    history: list[Record]
    stages: dict[str, dict[str, Any]]
    notes: list[str]
    interrupted: bool
    population: np.ndarray | None  # the best restart's last, as weights
    milestones: dict[str, np.ndarray]  # the genome of each of the `stages`


@dataclass(frozen=True)
class _Job:
    settings: Settings
    fold: int | None  # None: all training rows
    monitor: Monitor
    seconds: float  # since a deadline does not reach a cluster's worker


@dataclass(frozen=True)
class _Search:
    genome: np.ndarray
    rank: tuple[float, float]  # its violation, then its fitness
    history: list[Record]
    stages: dict[str, dict[str, Any]]
    notes: list[str]
    called_off_after: int | None
    population: np.ndarray | None
    milestones: dict[str, np.ndarray]


def optimise(space: Space, settings: Settings, workers: Workers, monitor: Monitor) -> Optimised:
    guarded = settings.guarded and space.folds is not None
    folds = [None] * settings.restarts + list(range(INNER_FOLDS if guarded else 0))
    try:
        results = _run_all(space, folds, settings, workers, monitor)
    except BaseException:
        monitor.stop.set()  # or the other threads would search on
        raise
    searches = [search for search in results[: settings.restarts] if search]
    best = min(searches, key=lambda search: search.rank)
    interrupted = monitor.stop.is_set() and workers.client is None  # a cluster finishes anyway
    checks = [] if interrupted else results[settings.restarts :]
    unseen = [dict(space.unseen_rates(check)) for check in checks]
    if "start" in best.stages:  # the folds had other seeds
        for fold in unseen:
            fold.pop("seeding", None)
    history = [
        record | {"restart": restart}
        for restart, search in enumerate(searches, start=1)
        for record in with_unseen_rates(search.history, unseen)
    ]
    choice = space.choose(best.genome, checks)
    population = None if best.population is None else space.as_weights(best.population)
    return Optimised(
        choice, history, best.stages, best.notes, interrupted, population, best.milestones
    )


def _run_all(
    space: Space,
    folds: list[int | None],
    settings: Settings,
    workers: Workers,
    monitor: Monitor,
) -> list[Any]:
    if settings.toolbox is not None or callable(settings.fitness):
        # Users' code may not be safe on threads, and stock operators share one random state.
        workers = replace(workers, threads=1)
    results: list[Any] = []
    done = [0.0] * len(folds)

    def progress(number: int, share: float) -> None:
        done[number] = share
        if monitor.progress:
            monitor.progress(sum(done) / len(done))

    def job(number: int, side_by_side: int, local: bool) -> _Job:
        """Jobs run in waves, which share the time. A thin wave's jobs get the spare threads."""
        fold, left, place = folds[number], len(folds) - len(results), number - len(results)
        wave = min(side_by_side, left - place + place % side_by_side)
        seconds = seconds_left() / math.ceil(left / side_by_side)
        # Its own seed, which neither the threads nor the number of restarts changes.
        entropy = [settings.seed, *((0, number) if fold is None else (1, fold))]
        own = replace(
            settings,
            seed=int(np.random.SeedSequence(entropy).generate_state(1)[0]),
            threads=max(1, workers.threads // wave) if local else 1,
        )
        callback = monitor.callback if fold is None else None
        report = partial(progress, number) if local else workers.relay(partial(progress, number))
        return _Job(own, fold, Monitor(callback, report, monitor.stop), seconds)

    # A callback runs in the caller's thread. If it ends the search, the folds stop as early.
    while monitor.callback and len(results) < settings.restarts:
        search = _run(space, job(len(results), 1, local=True))
        results.append(search)
        if search.called_off_after is not None:
            results += [None] * (settings.restarts - len(results))
            spent = max(1, search.called_off_after)
            settings = replace(settings, evaluations=spent, rounds=min(settings.rounds, spent))
    jobs = [job(n, workers.count, workers.client is None) for n in range(len(results), len(folds))]
    return [*results, *workers.map(_run, space, jobs)]


def _run(space: Space, job: _Job) -> Any:
    with within(job.seconds):
        if job.fold is None:
            return _search(space.search(job.settings, job.monitor))
        stopped = job.monitor.stop.is_set()
        return None if stopped else space.check(job.fold, job.settings, job.monitor)


def _search(trial: Trial) -> _Search:
    notes = trial.notes + [OUT_OF_TIME] * trial.out_of_time
    spent = trial.spent if trial.called_off else None
    history, stages = trial.history(), trial.stages()
    rank = trial.best_violation, trial.best_gap
    return _Search(
        trial.best, rank, history, stages, notes, spent, trial.population, trial.milestones
    )
