"""`evolve`: the search, for a fitness that the user brings."""

import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from evoroc.errors import InputError
from evoroc.genetic.evolution import Evolution, evolution
from evoroc.genetic.genomes.weights import Weights
from evoroc.genetic.stopping import Record
from evoroc.options import count, function
from evoroc.search.plan import plan_of
from evoroc.settings import EVALUATIONS, Settings
from evoroc.tables.arrays import checked_numbers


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
    if callback is not None:
        function("callback", callback)
    if not callable(fitness):
        raise InputError("fitness must be an evoroc.Fitness, or a function of W.")
    starts = checked_numbers("start", start, dimensions=2, one_row=True).astype(np.float64)
    count(1)("The number of starting vectors", len(starts))
    deadline = time.monotonic() + (settings.time_limit or math.inf)

    def watch(record: Record, _: np.ndarray) -> bool:
        return bool(callback and callback(record)) or time.monotonic() >= deadline

    return evolution(Weights(starts), fitness, starts, plan_of(settings), watch)
