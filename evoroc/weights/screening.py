"""Scoring a search's children on threads, and reading no further for one that cannot get in."""

import math
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Self

import numpy as np

from evoroc.genetic.population import Population
from evoroc.weights.gap_kernel import QUAD

# Below this many cells a thread, handing work over costs more than it saves.
CELLS_A_THREAD = 500_000


class Screening:
    def __init__(self, fitness: Any, population: Population, threads: int) -> None:
        """`fitness` is the `Gap` that makes this."""
        self._fitness, self._population = fitness, population
        self._pool, self._threads = ThreadPoolExecutor(threads), threads
        self._scored = self._next_reordering = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown()
        self._fitness.restore_order()

    def __call__(self, children: np.ndarray) -> np.ndarray:
        fitness, limit = self._fitness, self._population.entry_limit
        if limit < math.inf and self._scored >= self._next_reordering:
            fitness.put_hardest_first(self._population.genomes.mean(axis=0))
            self._next_reordering = 1000 + 4 * self._scored
        self._scored += len(children)
        cells = fitness.cells.numbers.size + fitness.cells.codes.size
        parts = min(self._threads, cells // CELLS_A_THREAD, len(children) // QUAD)
        if parts < 2:
            return fitness.count(children, limit)[:, 0]
        own, *others = np.array_split(children, parts)
        pending = [self._pool.submit(fitness.count, part, limit) for part in others]
        return np.vstack([fitness.count(own, limit), *(p.result() for p in pending)])[:, 0]
