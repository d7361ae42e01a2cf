"""Scoring batches of children."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any

import numpy as np

from evoroc.errors import InputError
from evoroc.genetic.population import Population

Evaluate = Callable[[np.ndarray], np.ndarray]


def evaluator(
    fitness: Callable[..., Any], population: Population, threads: int
) -> AbstractContextManager[Evaluate]:
    """A fitness declares that it can reject early by a method `_screening(population, threads)`.

    The values that it gives are exact up to `population.entry_limit`, and lower bounds beyond.
    """
    if screening := getattr(type(fitness), "_screening", None):
        return screening(fitness, population, threads)
    return nullcontext(partial(values_of, fitness))


def values_of(fitness: Callable[..., Any], candidates: np.ndarray) -> np.ndarray:
    """One number a candidate. A genome that is not finite gets NaN, and is not passed on."""
    finite = np.isfinite(candidates).all(axis=1)
    values = np.full(len(candidates), np.nan)
    if finite.any():
        returned = fitness(candidates[finite])
        try:
            values[finite] = np.asarray(returned, dtype=np.float64).reshape(finite.sum())
        except (TypeError, ValueError):
            raise InputError(
                f"A fitness must return one number for each of the {finite.sum()} rows of W."
            ) from None
    return values
