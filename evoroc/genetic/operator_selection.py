"""Adaptive operator selection: each operator's share of a batch follows its recent gains."""

import math
from typing import Any

import numpy as np

from evoroc.genetic.covariance import Covariance
from evoroc.genetic.genomes.multi_operator import DRAWS, MultiOperatorGenome
from evoroc.genetic.genomes.numbers import Numbers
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
    """For numbers and one objective, the last move's children are samples of a `Covariance`."""

    def __init__(
        self, genome: MultiOperatorGenome, bias: float, rng: np.random.Generator, started: bool
    ) -> None:
        self._genome, self._bias, self._rng = genome, bias, rng
        self._moves = np.array(genome.MOVES, np.float64)
        self.credit = self._moves[:, 0].copy()
        self.sweeps = rng.random((len(self._moves), DRAWS))
        self.shape = None
        if isinstance(genome, Numbers):
            self.shape = Covariance(genome.low, genome.high, genome.CLAIM, started)
        self.greedy, self.peak = True, 0.0
        self._last: Any = None

    def restart(self) -> None:
        """Greed is quick, and patience is thorough, so populations take turns at them."""
        self.greedy = not self.greedy

    def breed(self, population: Population, count: int) -> np.ndarray:
        members, rng = population.genomes, self._rng
        single = not isinstance(population, ParetoPopulation)
        shape = self.shape if single else None  # which needs one order of merit
        draws = rng.random((count, self._genome.draws))
        claim, greedy = shape.claim if shape else 0.0, single and self.greedy
        moves, parents, last = plan(
            self._moves, self.credit, self.sweeps, claim, greedy, len(members), self._bias, draws
        )
        shaped = last if shape else count
        children, fathers = members.take(parents[0], axis=0), members.take(parents[1], axis=0)
        self._genome.vary(children, fathers, moves[:shaped], draws)
        if shape and shaped < count:
            shape.sample(children[shaped:], members[0], population.values[0], rng)
        budgeted = population.values[0] if single else population.objectives[parents[0]]
        self._last = moves, budgeted, population.violation, shaped
        return children

    def learn(self, scores: Scores, entered: int) -> None:
        (moves, budgeted, violation, shaped), values = self._last, scores.values
        if values.ndim > 1:  # a child gains what it has over its mother, if it loses in nothing
            with np.errstate(invalid="ignore", over="ignore"):
                change = values - budgeted
                values, budgeted = np.where((change <= 0).all(axis=1), change.sum(axis=1), 0), 0.0
        if violation:
            values, budgeted = scores.violations, violation
        elif scores.violations is not None:
            values = np.where(scores.violations > 0, np.inf, values)
        self.peak = reward(self._moves, self.credit, moves, values, budgeted, self.peak)
        if self.shape and shaped < len(moves):
            self.shape.learn(values[shaped:], budgeted, scores.rows(slice(shaped, None)).violations)


@kernel
def plan(
    table: np.ndarray,
    credit: np.ndarray,
    sweeps: np.ndarray,
    claim: float,
    greedy: bool,
    size: int,
    bias: float,
    draws: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, int]:
    """Each child's move, in rising order; its parents' ranks, (2, n); where the last move begins.

    The last move gets the share `claim` before the rest is split. The first of each child's
    `draws` choose its parents, and are then replaced by its move's next `sweeps`.
    """
    count, offset = len(draws), draws[0, 2]
    moves, parents = np.empty(count, np.int64), np.empty((2, count), np.int64)
    move, reached, last = -1, 0.0, 0
    for child in range(count):
        while move < len(credit) - 1 and (child + offset) / count >= reached:
            move += 1
            reached += (1 - claim) * (FIXED * table[move, 0] + (1 - FIXED) * credit[move])
        moves[child] = move
        last += move < len(credit) - 1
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
    return moves, parents, last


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
