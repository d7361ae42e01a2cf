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
    """At most `size` different individuals, best first."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.members: list[Individual] = []
        self.gaps: list[float] = []
        self._genomes: set[bytes] = set()

    @property
    def entry_limit(self) -> float:
        """A child whose gap is above this cannot get in."""
        return self.gaps[-1] if len(self.gaps) == self.size else math.inf

    def offer(self, genes: np.ndarray, gap: float) -> bool:
        """Admit a child by rank, pushing out the worst. Copies and NaN are dropped.

        A child goes ahead of its equals, so that the population drifts across plateaus.
        """
        if not gap <= self.entry_limit or (genome := genes.tobytes()) in self._genomes:
            return False
        if len(self.members) == self.size:
            self._genomes.discard(self.members.pop().tobytes())
            self.gaps.pop()
        rank = bisect_left(self.gaps, gap)
        self.members.insert(rank, Individual(genes, (gap,)))
        self.gaps.insert(rank, gap)
        self._genomes.add(genome)
        return True
