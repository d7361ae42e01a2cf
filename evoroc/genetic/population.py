"""Individuals as DEAP expects them, and a population that stays sorted."""

import copy
import math
from bisect import bisect_left
from collections.abc import Callable
from typing import Any

import numpy as np
from deap import base

PAIRS = 8  # of members, between which diversity is measured


class Minimised(base.Fitness):
    """Objectives that are minimised. A subclass, since `deap.creator` makes global classes.

    In every comparison, a lower `violation` of the constraints comes before the objectives.
    """

    weights: tuple[float, ...] = (-1.0,)
    crowding_dist: float  # for several objectives, as DEAP's selNSGA2 would leave it

    def __init__(self, values: tuple[float, ...] = (), violation: float = 0.0) -> None:
        self.violation = violation
        super().__init__(values)

    def _set_values(self, values: tuple[float, ...]) -> None:
        """Only the values say how many objectives there are: a child or a clone may have none."""
        self.weights = (-1.0,) * len(values)
        self.setValues(values)

    values = property(base.Fitness.getValues, _set_values, base.Fitness.delValues)

    def __lt__(self, other: Any) -> bool:
        return _merit(self) < _merit(other)

    def __le__(self, other: Any) -> bool:
        return _merit(self) <= _merit(other)

    def __eq__(self, other: Any) -> bool:
        return _merit(self) == _merit(other)

    def __hash__(self) -> int:
        return hash(self.wvalues)

    def dominates(self, other: Any, obj: slice = slice(None)) -> bool:
        same_violation = _merit(self)[0] == _merit(other)[0]
        return super().dominates(other, obj) if same_violation else self > other

    def __deepcopy__(self, memo: Any) -> "Minimised":
        return copy.copy(self)  # all that it holds is immutable


def _merit(fitness: base.Fitness) -> tuple[float, tuple[float, ...]]:
    return -getattr(fitness, "violation", 0.0), fitness.wvalues


class Individual(np.ndarray):
    """A genome with a DEAP `fitness`."""

    fitness: Minimised

    def __new__(
        cls,
        genes: Any,
        values: tuple[float, ...] = (),
        dtype: Any = np.float64,
        violation: float = 0.0,
    ) -> "Individual":
        individual = np.array(genes, dtype).view(cls)
        individual.fitness = Minimised(values, violation)
        return individual

    def __getitem__(self, key: Any) -> Any:
        # A slice is a copy, as a list's is: stock crossovers swap slices, and would corrupt views.
        item = super().__getitem__(key)
        if isinstance(key, str):  # a field of a record
            return np.asarray(item)[()]
        return np.array(item) if isinstance(key, slice) else item

    def __setitem__(self, key: Any, value: Any) -> None:
        # NumPy would cut toward zero, and so drag whole numbers there under real operators.
        whole = isinstance(value, float) and self.dtype.kind in "iu"
        super().__setitem__(key, round(value) if whole else value)

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        """Arithmetic gives plain arrays and numbers, which have no fitness."""
        return array[()] if return_scalar else array

    def __deepcopy__(self, memo: Any) -> "Individual":
        clone = Individual(self, (), self.dtype)
        clone.__setstate__(copy.deepcopy(vars(self), memo))
        return clone

    def __reduce_ex__(self, protocol: Any) -> Any:
        return Individual, (np.asarray(self), (), self.dtype), vars(self)

    def __setstate__(self, attributes: Any) -> None:
        vars(self).update(attributes)


class Population:
    """At most `size` different genomes, best first. Their bytes join into a matrix in one step."""

    def __init__(self, size: int, key: Callable[[np.ndarray], bytes] = np.ndarray.tobytes) -> None:
        self.size, self._key = size, key
        self.clear()

    def clear(self) -> None:
        self.values: Any = []  # of the fitness, one a member
        self.violations: Any = None  # likewise, where there are constraints
        self.entry_limit = math.inf  # a child whose value is above this cannot get in
        self._standings: list[Any] = []  # the values, or with constraints (violation, value)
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
        violations = [0.0] * len(self) if self.violations is None else self.violations.tolist()
        members = zip(self.genomes, self.objectives.tolist(), violations, strict=True)
        return [Individual(genes, tuple(values), genes.dtype, v) for genes, values, v in members]

    @property
    def violation(self) -> float:
        """The least of any member."""
        return 0.0 if self.violations is None else self.violations.item(0)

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

    def offer(self, children: np.ndarray, values: Any, violations: Any = None) -> int:
        """Admit each child in turn by rank, pushing out the worst, and count those that got in.

        The least violation ranks first, and then the least value. Copies and NaN are dropped. A
        child goes ahead of its equals, so that the population drifts across plateaus.
        """
        values = np.asarray(values).tolist()
        if violations is None:
            entered = self._admit(children, values, math.inf)
            self.values = self._standings
        else:
            standings = list(zip(violations.tolist(), values, strict=True))
            entered = self._admit(children, standings, (math.inf, math.inf))
            self.violations = np.array([violation for violation, _ in self._standings])
            self.values = [value for _, value in self._standings]
        if len(self.values) == self.size and (violations is None or not self.violations[-1]):
            self.entry_limit = self.values[-1]
        return entered

    def _admit(self, children: np.ndarray, standings: list[Any], worst: Any) -> int:
        ranked, keys, present, ranking = self._ranked, self._keys, self._present, self._standings
        entered, self._dtype = 0, children.dtype
        limit = ranking[-1] if len(ranking) == self.size else worst
        for place, value in enumerate(standings):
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
        self._joined = None if entered else self._joined
        return entered

    def restore(self, genomes: np.ndarray, values: np.ndarray, violations: Any) -> None:
        """Offer earlier members, best first, so that equals keep their order."""
        violations = None if violations is None else violations[::-1]
        self.offer(genomes[::-1].copy(), values[::-1].copy(), violations)
