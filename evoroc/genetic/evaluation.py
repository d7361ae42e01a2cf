"""Scoring batches of children."""

from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from evoroc.errors import InputError
from evoroc.genetic.population import Population
from evoroc.genetic.scores import Scores
from evoroc.wording import option

Evaluate = Callable[[np.ndarray], np.ndarray]


def evaluator(
    fitness: Callable[..., Any], population: Population, threads: int, several: bool
) -> AbstractContextManager[Evaluate]:
    """A fitness declares that it can reject early by a method `__screening__(population, threads)`.

    The values that it gives are exact up to `population.entry_limit`, and lower bounds beyond.
    """
    if screening := getattr(type(fitness), "__screening__", None):
        return screening(fitness, population, threads)
    return nullcontext(CheckedFitness(fitness, None if several else ()))


@dataclass
class Scorer:
    """The fitness and any constraints, whose `number` stays what it first is."""

    evaluate: Evaluate
    constraints: Callable[[np.ndarray], Any] | None
    number: int | None = None

    def __call__(self, candidates: np.ndarray) -> Scores:
        if self.constraints is None:
            return Scores(self.evaluate(candidates))
        return Scores.of(self.evaluate(candidates), self.constraints_of(candidates))

    def constraints_of(self, candidates: np.ndarray) -> np.ndarray:
        finite = np.isfinite(candidates).all(axis=1)
        if self.constraints is None or not finite.any():
            return np.full((len(candidates), self.number or 1), np.nan)
        found = checked_constraints(self.constraints(candidates[finite]), finite.sum())
        if found.shape[1] != (self.number or found.shape[1]):
            raise InputError(f"{option('constraints')} must return as many for every candidate.")
        self.number = found.shape[1]
        constraints = np.full((len(candidates), self.number), np.nan)
        constraints[finite] = found
        return constraints


def checked_constraints(returned: Any, count: int) -> np.ndarray:
    """Shape (candidates, constraints)."""
    with suppress(TypeError, ValueError):
        found = np.asarray(returned)
        # True would count as 1, and so as broken: the opposite of what `cost <= limit` means.
        shaped = found.size and (found.shape[:1] or (1,)) == (count,) and found.ndim < 3
        if shaped and found.dtype.kind in "iufO":
            return found.astype(np.float64).reshape(count, -1)
    raise InputError(
        f"{option('constraints')} must return numbers, not true or false, for each of the {count} "
        "rows of W: shape (candidates,), or (candidates, constraints) as np.column_stack gives. "
        "A candidate is feasible where all are 0 or less, so write cost <= limit as cost - limit."
    )


def values_of(fitness: Callable[..., Any], candidates: np.ndarray) -> np.ndarray:
    """One number a candidate. A genome that is not finite gets NaN, and is not passed on."""
    return CheckedFitness(fitness, ())(candidates)


@dataclass
class CheckedFitness:
    """Holds a fitness to the `shape` of a candidate's value: as given, or else as it first is."""

    fitness: Callable[..., Any]
    shape: tuple[int, ...] | None

    def __call__(self, candidates: np.ndarray) -> np.ndarray:
        if candidates.dtype.kind != "f" or not np.count_nonzero(~np.isfinite(candidates)):
            values = _checked(self.fitness(candidates.copy()), len(candidates), self.shape)
            self.shape = values.shape[1:]
            return values
        finite = np.isfinite(candidates).all(axis=1)
        scored = self(candidates[finite]) if finite.any() else np.nan
        values = np.full((len(candidates), *(self.shape or ())), np.nan)
        values[finite] = scored
        return values


def _checked(returned: Any, count: int, shape: tuple[int, ...] | None = None) -> np.ndarray:
    got = ""
    try:
        values = np.array(returned, np.float64, order="C")
        got = f", and this one returned shape {values.shape}"
        if values.size == count and not shape:
            return values.reshape(count)
        if (
            values.ndim == 2
            and len(values) == count < values.size
            and shape in (None, values.shape[1:])
        ):
            return values
    except (TypeError, ValueError):
        pass
    each = f"{shape[0]} objectives, as at first," if shape else "one number"
    raise InputError(
        f"A fitness must return {each} for each of the {count} rows of W{got}. Wrap a function "
        "of one candidate as lambda W: [f(w) for w in W]. For several objectives, which only "
        "evolve takes, it always returns shape (candidates, objectives), as np.column_stack gives."
    )


@dataclass(frozen=True)
class Spread:
    """A fitness or constraints on an executor, in `parts` tasks a batch, or one a candidate."""

    fitness: Callable[..., Any]
    executor: Executor
    parts: int | None
    check: Callable[[Any, int], np.ndarray] = _checked

    def __call__(self, candidates: np.ndarray) -> np.ndarray:
        parts = np.array_split(candidates, min(self.parts or len(candidates), len(candidates)))
        tasks = [self.executor.submit(self.fitness, part) for part in parts]
        try:
            pairs = zip(tasks, parts, strict=True)
            results = [self.check(task.result(), len(part)) for task, part in pairs]
        except BaseException:
            for task in tasks:
                task.cancel()
            raise
        if len({result.shape[1:] for result in results}) > 1:
            raise InputError("Every candidate must get as many objectives and constraints.")
        return np.concatenate(results)
