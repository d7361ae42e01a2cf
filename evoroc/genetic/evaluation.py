"""Scoring a batch of children with our fitness or the user's."""

import math
from collections.abc import Callable
from concurrent.futures import Executor
from typing import Any

import numpy as np

from evoroc.errors import InputError
from evoroc.fitness.gap import Fitness
from evoroc.fitness.gap_kernel import QUAD
from evoroc.genetic.population import Population

# Below this many cells a thread, handing work over costs more than it saves.
CELLS_A_THREAD = 500_000


def gaps_of(fitness: Callable[..., Any], candidates: np.ndarray) -> np.ndarray:
    """One number a candidate. A genome that is not finite gets NaN, and is not passed on."""
    finite = np.isfinite(candidates).all(axis=1)
    gaps = np.full(len(candidates), np.nan)
    if finite.any():
        returned = fitness(candidates[finite])
        try:
            gaps[finite] = np.asarray(returned, dtype=np.float64).reshape(finite.sum())
        except (TypeError, ValueError):
            raise InputError(
                f"A fitness must return one number for each of the {finite.sum()} rows of W."
            ) from None
    return gaps


class Evaluator:
    """With our own fitness, stops reading rows for a child once it cannot enter the population."""

    def __init__(
        self, fitness: Callable[..., Any], population: Population, pool: Executor, threads: int
    ) -> None:
        self._fitness, self._population = fitness, population
        self._pool, self._threads = pool, threads
        self._scored = 0
        self._next_reordering = 0

    def __call__(self, children: np.ndarray) -> np.ndarray:
        fitness, limit = self._fitness, self._population.entry_limit
        if type(fitness) is not Fitness:  # a subclass may score in its own way
            return gaps_of(fitness, children)
        if limit < math.inf and self._scored >= self._next_reordering:
            fitness._put_rivals_first(self._population.genomes.mean(axis=0))
            self._next_reordering = 1000 + 4 * self._scored
        self._scored += len(children)
        parts = min(self._threads, fitness._tiles.size // CELLS_A_THREAD, len(children) // QUAD)
        if parts < 2:
            return fitness._count(children, limit)[:, 0]
        own, *others = np.array_split(children, parts)
        pending = [self._pool.submit(fitness._count, part, limit) for part in others]
        return np.vstack([fitness._count(own, limit), *(p.result() for p in pending)])[:, 0]
