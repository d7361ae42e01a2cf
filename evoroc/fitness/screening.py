"""Scoring a search's children on threads, and reading no further for one that cannot get in."""

import math
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Self

import numpy as np

from evoroc.fitness.gap_kernel import QUAD
from evoroc.genetic.population import Population

if TYPE_CHECKING:
    from evoroc.fitness.gap import Fitness

# Below this many cells a thread, handing work over costs more than it saves.
CELLS_A_THREAD = 500_000


class Screening:
    def __init__(self, fitness: "Fitness", population: Population, threads: int) -> None:
        self._fitness, self._population = fitness, population
        self._pool, self._threads = ThreadPoolExecutor(threads), threads
        self._scored = self._next_reordering = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown()
        self._fitness._hand_back()

    def __call__(self, children: np.ndarray) -> np.ndarray:
        fitness, limit = self._fitness, self._population.entry_limit
        if limit < math.inf and self._scored >= self._next_reordering:
            fitness._put_rivals_first(self._population.genomes.mean(axis=0))
            self._next_reordering = 1000 + 4 * self._scored
        self._scored += len(children)
        cells = fitness._cells.numbers.size + fitness._cells.codes.size
        parts = min(self._threads, cells // CELLS_A_THREAD, len(children) // QUAD)
        if parts < 2:
            return fitness._count(children, limit)[:, 0]
        own, *others = np.array_split(children, parts)
        pending = [self._pool.submit(fitness._count, part, limit) for part in others]
        return np.vstack([fitness._count(own, limit), *(p.result() for p in pending)])[:, 0]
