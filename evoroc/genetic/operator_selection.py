"""Adaptive operator selection: each operator's share of a batch follows its recent gains."""

import math
from typing import Any

import numpy as np

from evoroc.genetic.genomes.multi_operator import DRAWS, MultiOperatorGenome
from evoroc.genetic.pareto import ParetoPopulation
from evoroc.genetic.population import Population
from evoroc.genetic.scores import Scores
from evoroc.runtime.compiled import kernel

FIXED = 0.3  # of a batch goes by the genome's own shares, so that a failing move can come back
SLIGHT = 0.03  # of the recent peak: a smaller gain is mere polish, and earns no credit
MEMORY = 300  # children, after which a gain counts for 1/e as much
# A move's draws advance by these irrational strides, so that it tries every gene and every size
# in turn, where chance would repeat some and long miss others. The first two cover a square well.
STRIDES = (0.7548776662466927, 0.5698402909980532, math.sqrt(2) - 1, math.e - 2)


class OperatorSelection:
    def __init__(self, genome: MultiOperatorGenome, bias: float, rng: np.random.Generator) -> None:
        self._genome, self._bias, self._rng = genome, bias, rng
        self._moves = np.array(genome.MOVES, np.float64)
        self.credit = self._moves[:, 0].copy()
        self.sweeps = rng.random((len(self._moves), DRAWS))
        self.greedy, self.peak = True, 0.0
        self._last: Any = None

    def restart(self) -> None:
        """Greed is quick, and patience is thorough, so populations take turns at them."""
        self.greedy = not self.greedy

    def breed(self, population: Population, count: int) -> np.ndarray:
        members, single = population.genomes, not isinstance(population, ParetoPopulation)
        draws, greedy = self._rng.random((count, self._genome.draws)), single and self.greedy
        moves, parents = plan(
            self._moves, self.credit, self.sweeps, greedy, len(members), self._bias, draws
        )
        children, fathers = members.take(parents[0], axis=0), members.take(parents[1], axis=0)
        self._genome.vary(children, fathers, moves, draws)
        to_beat = population.values[0] if single else population.objectives[parents[0]]
        self._last = moves, to_beat, population.violation
        return children

    def mutate(self, children: np.ndarray) -> np.ndarray:
        return self._genome.mutate(children, self._rng)

    def learn(self, scores: Scores, entered: int) -> int:
        (moves, to_beat, violation), values = self._last, scores.values
        if values.ndim > 1:  # a child gains what it has over its mother, if it loses in nothing
            with np.errstate(invalid="ignore", over="ignore"):
                change = values - to_beat
                values, to_beat = np.where((change <= 0).all(axis=1), change.sum(axis=1), 0), 0.0
        if violation:
            values, to_beat = scores.violations, violation
        elif scores.violations is not None:
            values = np.where(scores.violations > 0, np.inf, values)
        self.peak = reward(self._moves, self.credit, moves, values, to_beat, self.peak)
        self._genome.adapt(entered, len(moves))
        return len(moves)


@kernel
def plan(
    table: np.ndarray,
    credit: np.ndarray,
    sweeps: np.ndarray,
    greedy: bool,
    size: int,
    bias: float,
    draws: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Each child's move, in rising order, and its parents' ranks, (2, n).

    The first of each child's `draws` choose its parents, and are then replaced by its move's next
    `sweeps`.
    """
    count, offset = len(draws), draws[0, 2]
    moves, parents = np.empty(count, np.int64), np.empty((2, count), np.int64)
    move, reached = -1, 0.0
    for child in range(count):
        while move < len(credit) - 1 and (child + offset) / count >= reached:
            move += 1
            reached += FIXED * table[move, 0] + (1 - FIXED) * credit[move]
        moves[child] = move
        for parent in range(2):
            uniform = draws[child, parent] ** (table[move, 1 + parent] if greedy else 1.0)
            root = math.sqrt(bias**2 - 4 * (bias - 1) * uniform)
            parents[parent, child] = min(int(2 * size * uniform / (bias + root)), size - 1)
        if parents[0, child] == parents[1, child]:
            parents[1, child] = (parents[0, child] + 1) % size
        for draw in range(len(STRIDES)):
            sweeps[move, draw] += STRIDES[draw]
            sweeps[move, draw] -= sweeps[move, draw] >= 1
            draws[child, draw] = sweeps[move, draw]
    return moves, parents


@kernel
def reward(
    table: np.ndarray,
    credit: np.ndarray,
    moves: np.ndarray,
    values: np.ndarray,
    best: float,
    peak: float,
) -> float:
    """Draws `credit` toward each move's share of the mean gain on `best`.

    Where the gains are slight, it goes back toward the genome's own shares, a quarter as fast.
    Gives the new `peak` of a batch's gains, which fades.
    """
    gains, tries, total = np.zeros(len(credit)), np.zeros(len(credit)), 0.0
    for child in range(len(moves)):
        tries[moves[child]] += 1
        if values[child] < best:
            gains[moves[child]] += best - values[child]
    for move in range(len(credit)):
        gains[move] /= max(tries[move], 1)
        total += gains[move]
    rate = 1 - math.exp(-len(moves) / MEMORY)
    for move in range(len(credit)):
        if SLIGHT * peak < total < np.inf:
            credit[move] += rate * (gains[move] / total - credit[move])
        else:
            credit[move] += rate / 4 * (table[move, 0] - credit[move])
    return max(peak * (1 - rate / 2), total if total < np.inf else 0.0)
