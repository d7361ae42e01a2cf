"""Individuals as DEAP expects them, and a population that stays sorted."""

import math
from bisect import bisect_left
from collections.abc import Callable
from typing import Any

import numpy as np
from deap import base

PAIRS = 8  # of members, between which diversity is measured


class Minimised(base.Fitness):
    """Objectives that are minimised. A subclass, since `deap.creator` makes global classes."""

    weights: tuple[float, ...] = (-1.0,)
    crowding_dist: float  # for several objectives, as DEAP's selNSGA2 would leave it

    def __init__(self, values: tuple[float, ...] = ()) -> None:
        self.weights = (-1.0,) * max(1, len(values))
        super().__init__(values)

    def __deepcopy__(self, memo: Any) -> "Minimised":
        return Minimised(self.values)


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

    def __setitem__(self, key: Any, value: Any) -> None:
        # NumPy would cut toward zero, and so drag whole numbers there under real operators.
        whole = isinstance(value, float) and self.dtype.kind in "iu"
        super().__setitem__(key, round(value) if whole else value)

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
        self.clear()

    def clear(self) -> None:
        self.values: Any = []  # of the fitness, one a member
        self.entry_limit = math.inf  # a child whose value is above this cannot get in
        self._ranked: list[bytes] = []
        self._keys: list[bytes] = []
        self._present: set[bytes] = set()
        self._joined: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self._ranked)

    @property
    def genomes(self) -> np.ndarray:
        """Read-only, one a row."""
        if self._joined is None:
            self._joined = np.frombuffer(b"".join(self._ranked), self._dtype).reshape(len(self), -1)
        return self._joined

    @property
    def objectives(self) -> np.ndarray:
        """The values, shape (members, objectives)."""
        return np.array(self.values)[:, None]

    def individuals(self) -> list[Individual]:
        members = zip(self.genomes, self.objectives.tolist(), strict=True)
        return [Individual(genes, tuple(values), genes.dtype) for genes, values in members]

    def pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """About PAIRS members of the better half, and those that rank half a population lower."""
        genomes, half = self.genomes, max(1, len(self) // 2)
        stride = max(1, half // PAIRS)
        return genomes[:half:stride], genomes[-half::stride]

    def figures(self) -> dict[str, Any]:
        ranked, half = self.values, len(self.values) // 2
        return {
            "best": ranked[0],
            "median": (ranked[half] + ranked[~half]) / 2,
            "worst": ranked[-1],
        }

    def offer(self, children: np.ndarray, values: Any) -> int:
        """Admit each child in turn by rank, pushing out the worst, and count those that got in.

        Copies and NaN are dropped. A child goes ahead of its equals, so that the population
        drifts across plateaus.
        """
        ranked, keys, present, ranking = self._ranked, self._keys, self._present, self.values
        entered, limit, self._dtype = 0, self.entry_limit, children.dtype
        for place, value in enumerate(np.asarray(values).tolist()):
            if not value <= limit or (key := self._key(child := children[place])) in present:
                continue
            rank = bisect_left(ranking, value)
            ranked.insert(rank, child.tobytes())
            keys.insert(rank, key)
            ranking.insert(rank, value)
            present.add(key)
            entered += 1
            if len(ranking) > self.size:
                present.remove(keys.pop())
                del ranked[-1], ranking[-1]
            if len(ranking) == self.size:
                limit = ranking[-1]
        self.entry_limit, self._joined = limit, None if entered else self._joined
        return entered

    def restore(self, genomes: np.ndarray, values: np.ndarray) -> None:
        """Members as a checkpoint holds them, in their order."""
        self._ranked, self._keys = [g.tobytes() for g in genomes], list(map(self._key, genomes))
        self._present, self._dtype, self._joined = set(self._keys), genomes.dtype, None
        self.values = values.tolist() if values.ndim == 1 else values
        if values.shape == (self.size,):
            self.entry_limit = self.values[-1]
