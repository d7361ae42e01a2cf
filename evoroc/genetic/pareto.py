"""A population for several objectives: ranked by non-dominated fronts, and spread within each."""

from collections.abc import Callable
from typing import Any

import numpy as np
from deap.tools.emo import assignCrowdingDist

from evoroc.genetic.population import Individual, Population
from evoroc.runtime.compiled import kernel

LARGEST = 1e300  # stands for infinity when distances are measured


class ParetoPopulation(Population):
    """`values` has a row of objectives for each member. The first `front` members are unbeaten."""

    def __init__(self, size: int, key: Callable[[np.ndarray], bytes], objectives: int) -> None:
        super().__init__(size, key)
        self.values, self.front = np.empty((0, objectives)), 0

    @property
    def objectives(self) -> np.ndarray:
        return self.values

    def offer(self, children: np.ndarray, values: Any, violations: Any = None) -> int:
        """Keep the best of the members and the children together, and count the children kept."""
        self._dtype, present = children.dtype, set(self._keys)
        valid = np.flatnonzero(~np.isnan(values).any(axis=1)).tolist()
        keyed = ((self._key(children[place]), place) for place in valid)
        new = {key: place for key, place in keyed if key not in present}
        # Children come first, and so push out their equals: the front drifts across plateaus.
        keys = [*new, *self._keys]
        genes = [children[place].tobytes() for place in new.values()] + self._ranked
        values = np.concatenate((values[list(new.values())], self.values))
        if violations is None:
            kept, self.front = survivors(values, self.size)
        else:
            held = [] if self.violations is None else self.violations
            violations = np.concatenate((violations[list(new.values())], held))
            kept, self.front = _feasible_first(values, violations, self.size)
            self.violations = violations[kept]
        order = kept.tolist()
        self._keys, self._ranked = [keys[n] for n in order], [genes[n] for n in order]
        self.values, self._joined = values[kept], None
        return int(np.count_nonzero(kept < len(new)))

    def restore(self, genomes: np.ndarray, values: np.ndarray, violations: Any) -> None:
        self._ranked, self._keys = [g.tobytes() for g in genomes], list(map(self._key, genomes))
        self._dtype, self.values, self.violations = genomes.dtype, values, violations

    def individuals(self) -> list[Individual]:
        """Each with its crowding distance in its front, which DEAP's selTournamentDCD reads."""
        members, order = super().individuals(), np.lexsort(self.values.T[::-1])
        fronts = front_numbers(self.values[order])
        for front in range(fronts.max() + 1):
            assignCrowdingDist([members[place] for place in order[fronts == front]])
        return members

    def figures(self) -> dict[str, Any]:
        """One number an objective, among those of the least violation, and the front's size."""
        leading = slice(None) if self.violations is None else self.violations == self.violation
        ranked = np.sort(self.values[leading], axis=0)
        half = len(ranked) // 2
        best, lower, upper, worst = ranked[[0, half, ~half, -1]].tolist()
        median = [(low + high) / 2 for low, high in zip(lower, upper, strict=True)]
        return {"best": best, "median": median, "worst": worst, "front": self.front}


def _feasible_first(
    objectives: np.ndarray, violations: np.ndarray, size: int
) -> tuple[np.ndarray, int]:
    """The `survivors` among those of the least violation, and then the others by theirs."""
    order = violations.argsort(kind="stable")
    leading = np.count_nonzero(violations == violations.min(initial=np.inf))
    kept, front = survivors(objectives[order[:leading]], size)
    return np.concatenate((order[kept], order[leading:]))[:size], front


def survivors(objectives: np.ndarray, size: int) -> tuple[np.ndarray, int]:
    """At most `size` rows, by front and the most isolated first, and how many are on the first."""
    order = np.lexsort(objectives.T[::-1])
    ordered = objectives[order]
    fronts = front_numbers(ordered)
    isolation = isolations(np.clip(ordered, -LARGEST, LARGEST), fronts, size)
    kept = np.lexsort((-isolation, fronts))[:size]
    return order[kept], int(np.count_nonzero(fronts[kept] == 0))


@kernel
def front_numbers(points: np.ndarray) -> np.ndarray:
    """From 0, for rows in lexicographic order. A row is behind an earlier one that equals it."""
    fronts = np.zeros(len(points), np.int64)
    for point in range(len(points)):
        front = 0
        for earlier in range(point - 1, -1, -1):
            if fronts[earlier] >= front:
                beaten = True
                for objective in range(1, points.shape[1]):
                    beaten &= points[earlier, objective] <= points[point, objective]
                front = fronts[earlier] + 1 if beaten else front
        fronts[point] = front
    return fronts


@kernel
def isolations(points: np.ndarray, fronts: np.ndarray, size: int) -> np.ndarray:
    """How far each point lies from the others of its front; -1 where `size` leaves it no room.

    That is the product of the squared distances to its two nearest neighbours, with each objective
    scaled to the front's range, and infinite for the best in an objective. The front that
    overflows loses its least isolated point, again and again, and is measured anew each time.
    """
    isolation, scaled = np.full(len(points), -1.0), points.copy()
    nearest, room, front = np.zeros((len(points), 2), np.int64), min(size, len(points)), 0
    while room > 0:
        rows, ends = np.flatnonzero(fronts == front), np.zeros(len(points), np.bool_)
        for objective in range(points.shape[1]):
            lowest = highest = rows[0]
            for row in rows:
                lowest = row if points[row, objective] < points[lowest, objective] else lowest
                highest = row if points[row, objective] > points[highest, objective] else highest
            ends[lowest], span = True, points[highest, objective] - points[lowest, objective]
            for row in rows:
                lead = points[row, objective] - points[lowest, objective]
                scaled[row, objective] = lead / span if span else 0.0
        left, gone = len(rows), -1
        while True:
            for row in rows[:left]:
                if gone < 0 or nearest[row, 0] == gone or nearest[row, 1] == gone:
                    apart = _measure(scaled, rows[:left], row, nearest)
                    isolation[row] = np.inf if ends[row] else apart
            if left <= room:
                break
            least = 0
            for place in range(left):
                least = place if isolation[rows[place]] < isolation[rows[least]] else least
            gone, left = rows[least], left - 1
            for place in range(least, left):
                rows[place] = rows[place + 1]
            isolation[gone] = -1.0
        room, front = room - left, front + 1
    return isolation


@kernel
def _measure(scaled: np.ndarray, rows: np.ndarray, row: int, nearest: np.ndarray) -> float:
    first = second = LARGEST**0.5
    closest = next_closest = -1
    for other in rows:
        squares = 0.0
        for objective in range(scaled.shape[1]):
            squares += (scaled[row, objective] - scaled[other, objective]) ** 2
        if squares < second and other != row:
            if squares < first:
                first, second, closest, next_closest = squares, first, other, closest
            else:
                second, next_closest = squares, other
    nearest[row, 0], nearest[row, 1] = closest, next_closest
    return first * second
