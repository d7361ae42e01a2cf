"""Individuals as DEAP expects them, and a population that stays sorted."""

import math
from bisect import bisect_left
from typing import Any

import numpy as np
from deap import base


class Gap(base.Fitness):
    """One objective, minimised. A subclass, since `deap.creator` makes global classes."""

    weights = (-1.0,)


class Individual(np.ndarray):
    """A weight vector with a DEAP `fitness`."""

    fitness: Gap

    def __new__(cls, genes: Any, values: tuple[float, ...] = ()) -> "Individual":
        individual = np.array(genes, dtype=np.float64).view(cls)
        individual.fitness = Gap(values)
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

    def _parts(self) -> tuple[np.ndarray, tuple[float, ...]]:
        return np.asarray(self), self.fitness.values if hasattr(self, "fitness") else ()


class Population:
    """At most `size` different genomes, best first.

    Each is kept as its bytes, which both tell copies apart and join into a matrix in one step.
    """

    def __init__(self, size: int) -> None:
        self.size = size
        self.gaps: list[float] = []
        self.entry_limit = math.inf  # a child whose gap is above this cannot get in
        self._ranked: list[bytes] = []
        self._present: set[bytes] = set()

    @property
    def genomes(self) -> np.ndarray:
        """Read-only, one a row."""
        return np.frombuffer(b"".join(self._ranked)).reshape(len(self._ranked), -1)

    def individuals(self) -> list[Individual]:
        return [Individual(g, (gap,)) for g, gap in zip(self.genomes, self.gaps, strict=True)]

    def offer(self, children: np.ndarray, gaps: list[float]) -> int:
        """Admit each child in turn by rank, pushing out the worst, and count those that got in.

        Copies and NaN are dropped. A child goes ahead of its equals, so that the population
        drifts across plateaus.
        """
        entered = 0
        for place, gap in enumerate(gaps):
            if (
                gap <= self.entry_limit
                and (child := children[place].tobytes()) not in self._present
            ):
                rank = bisect_left(self.gaps, gap)
                self._ranked.insert(rank, child)
                self.gaps.insert(rank, gap)
                self._present.add(child)
                entered += 1
                if len(self.gaps) > self.size:
                    self._present.remove(self._ranked.pop())
                    self.gaps.pop()
                if len(self.gaps) == self.size:
                    self.entry_limit = self.gaps[-1]
        return entered
