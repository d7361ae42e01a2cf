"""The steady-state, rank-based search, after Whitley's GENITOR."""

import math
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
from deap import base, tools

from evoroc.errors import InputError
from evoroc.genetic.evaluation import Evaluator
from evoroc.genetic.operators import FIRST_STEP, GaussianMutation
from evoroc.genetic.population import Individual, Population
from evoroc.genetic.toolbox import build_toolbox, seeded_global_random
from evoroc.runtime.threads import thread_count
from evoroc.settings import EVALUATIONS, PATIENCE, Settings, checked_count
from evoroc.tables.arrays import checked_numbers

Record = dict[str, Any]


@dataclass(frozen=True)
class Evolution:
    """The best weights found, the last population (best first), and a record for each batch."""

    weights: np.ndarray
    population: list[Individual]
    logbook: tools.Logbook


def evolve(
    fitness: Callable[[np.ndarray], Any],
    start: Any,
    *,
    evaluations: int | None = EVALUATIONS,
    seed: int = Settings.seed,
    threads: int | None = None,
    toolbox: Any = None,
    callback: Callable[[Record], Any] | None = None,
    population: int = Settings.population,
    bias: float = Settings.bias,
    batch: int = Settings.batch,
    time_limit: float | None = None,
) -> Evolution:
    """Minimise `fitness`, a function from (candidates, genes) to one number a candidate.

    `start` is one vector or several, such as an earlier result's population. `evaluations`
    counts the starts too, though all are scored; with None, the search also ends when progress has.
    `toolbox` overrides any of `select`, `mate` and `mutate`. `callback` gets each logbook
    record, and returns true to stop.
    """
    settings = Settings(
        evaluations=evaluations,
        seed=seed,
        threads=threads,
        toolbox=toolbox,
        population=population,
        bias=bias,
        batch=batch,
        time_limit=time_limit,
    )
    check_callback(callback)
    if not callable(fitness):
        raise InputError("fitness must be an evoroc.Fitness, or a function of W.")
    starts = checked_numbers("start", start, dimensions=2, one_row=True).astype(np.float64)
    checked_count("The number of starting vectors", len(starts), 1)
    deadline = time.monotonic() + (settings.time_limit or math.inf)

    def watch(record: Record, _: np.ndarray) -> bool:
        return bool(callback and callback(record)) or time.monotonic() >= deadline

    return search(fitness, starts, settings, watch)


def check_callback(callback: object) -> None:
    if callback is not None and not callable(callback):
        raise InputError("callback must be a function, which gets each record.")


def search(
    fitness: Callable[[np.ndarray], Any],
    starts: np.ndarray,
    settings: Settings,
    watch: Callable[[Record, np.ndarray], bool],
) -> Evolution:
    """`watch` gets each record with the best weights so far, and returns true to stop."""
    budget = settings.evaluations or EVALUATIONS
    patience = math.inf if settings.evaluations else PATIENCE
    threads = thread_count(settings.threads)
    rng = np.random.default_rng(settings.seed)
    mutation = GaussianMutation(FIRST_STEP * (np.linalg.norm(starts, axis=1).mean() or 10), rng)
    toolbox = build_toolbox(settings.toolbox, settings.bias, mutation, rng)
    population = Population(settings.population)
    statistics, logbook = _statistics(), tools.Logbook()
    logbook.header = ["phase", "evaluations", *statistics.fields]
    fame = tools.HallOfFame(1, similar=np.array_equal)
    stock_random = (
        nullcontext() if settings.toolbox is None else seeded_global_random(settings.seed)
    )

    with stock_random, ThreadPoolExecutor(threads) as pool:
        toolbox.register("evaluate", Evaluator(fitness, population, pool, threads))
        children = _with_variations(starts, min(population.size, budget), mutation)
        spent = improved = 0
        while len(children):
            gaps = toolbox.evaluate(children).tolist()
            entered = population.offer(children, gaps)
            if not population.gaps:
                raise InputError("The fitness is NaN at the start and all around it.")
            if spent:
                mutation.adapt(entered, len(children))
            spent += len(children)
            if not fame or population.gaps[0] < logbook[-1]["best"]:
                first = int(np.nanargmin(gaps))  # of equals, so that a start keeps its place
                fame.update([Individual(children[first], (gaps[first],))])
            record = statistics.compile(population.gaps)
            if not logbook or any(record[key] < logbook[-1][key] for key in ("best", "median")):
                improved = spent
            logbook.record(phase="evolution", evaluations=spent, **record)
            if watch(dict(logbook[-1]), fame[0]) or spent - improved >= patience:
                break
            children = breed(population, toolbox, min(settings.batch, budget - spent))
    return Evolution(np.array(fame[0]), population.individuals(), logbook)


def breed(population: Population, toolbox: base.Toolbox, count: int) -> np.ndarray:
    if count <= 0:
        return np.empty(0)
    mothers, fathers = toolbox.select(population, count)
    children, _ = toolbox.mate(mothers, fathers)
    return toolbox.mutate(children)[0]


def _with_variations(starts: np.ndarray, size: int, mutation: GaussianMutation) -> np.ndarray:
    """The distinct starts, then each in turn with every gene jogged, up to `size` in all."""
    distinct = np.array(list({start.tobytes(): start for start in starts}.values()))
    genes = distinct.shape[1]
    copies = np.resize(distinct, (max(0, size - len(distinct)), genes))
    jogs = mutation.rng.normal(0, mutation.step / math.sqrt(genes), copies.shape)
    return np.vstack([distinct, copies + jogs])


def _statistics() -> tools.Statistics:
    """Over a population's gaps, which are in order already."""
    statistics = tools.Statistics()
    statistics.register("best", lambda gaps: gaps[0])
    statistics.register("median", lambda gaps: (gaps[len(gaps) // 2] + gaps[~(len(gaps) // 2)]) / 2)
    statistics.register("worst", lambda gaps: gaps[-1])
    return statistics
