"""Individuals as DEAP expects them, and a population that stays sorted."""

import math
from bisect import bisect_left
from collections.abc import Callable
from typing import Any

import numpy as np
from deap import base


class Minimised(base.Fitness):
    """One objective, minimised. A subclass, since `deap.creator` makes global classes."""

    weights = (-1.0,)


class Individual(np.ndarray):
    """A genome with a DEAP `fitness`."""

    fitness: Minimised

    def __new__(
        cls, genes: Any, values: tuple[float, ...] = (), dtype: Any = np.float64
    ) -> "Individual":
        individual = np.array(genes, dtype).view(cls)
        individual.fitness = Minimised(values)
        return individual

    def __getitem__(self, key: Any) -> Any:
        # A slice is a copy, as a list's is: stock crossovers swap slices, and would corrupt views.
        item = super().__getitem__(key)
        return np.array(item) if isinstance(key, slice) else item

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        """Arithmetic gives plain arrays and numbers, which have no fitness."""
        return array[()] if return_scalar else array

    def __deepcopy__(self, memo: Any) -> "Individual":
        return Individual(*self._parts())

    def __reduce_ex__(self, protocol: Any) -> Any:
        return Individual, self._parts()

    def _parts(self) -> tuple[np.ndarray, tuple[float, ...], np.dtype]:
        values = self.fitness.values if hasattr(self, "fitness") else ()
        return np.asarray(self), values, self.dtype


class Population:
    """At most `size` different genomes, best first. Their bytes join into a matrix in one step."""

    def __init__(self, size: int, key: Callable[[np.ndarray], bytes] = np.ndarray.tobytes) -> None:
        self.size, self._key = size, key
        self.values: list[float] = []  # of the fitness
        self.entry_limit = math.inf  # a child whose value is above this cannot get in
        self._ranked: list[bytes] = []
        self._keys: list[bytes] = []
        self._present: set[bytes] = set()

    @property
    def genomes(self) -> np.ndarray:
        """Read-only, one a row."""
        return np.frombuffer(b"".join(self._ranked), self._dtype).reshape(len(self._ranked), -1)

    def individuals(self) -> list[Individual]:
        members = zip(self.genomes, self.values, strict=True)
        return [Individual(genes, (value,), genes.dtype) for genes, value in members]

    def offer(self, children: np.ndarray, values: list[float]) -> int:
        """Admit each child in turn by rank, pushing out the worst, and count those that got in.

        Copies and NaN are dropped. A child goes ahead of its equals, so that the population
        drifts across plateaus.
        """
        entered, self._dtype = 0, children.dtype
        for place, value in enumerate(values):
            if not value <= self.entry_limit:
                continue
            if (key := self._key(child := children[place])) in self._present:
                continue
            rank = bisect_left(self.values, value)
            self._ranked.insert(rank, child.tobytes())
            self._keys.insert(rank, key)
            self.values.insert(rank, value)
            self._present.add(key)
            entered += 1
            if len(self.values) > self.size:
                self._present.remove(self._keys.pop())
                del self._ranked[-1], self.values[-1]
            if len(self.values) == self.size:
                self.entry_limit = self.values[-1]
        return entered
