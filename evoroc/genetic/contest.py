"""Moves that compete: each breeds a share of every batch, which follows its recent gains."""

import math
from typing import Any

import numpy as np

from evoroc.genetic.covariance import Covariance
from evoroc.genetic.genomes.competing import Competing
from evoroc.genetic.genomes.numbers import SHAPE, Numbers
from evoroc.genetic.population import Population
from evoroc.runtime.compiled import kernel

EVEN = 0.3  # of each batch is split evenly, so that a move that has failed can come back
MEMORY = 300  # children, after which a gain counts for 1/e as much
MODE = 0


class Contest:
    def __init__(self, genome: Competing, bias: float, rng: np.random.Generator) -> None:
        self._genome, self._bias, self._rng = genome, bias, rng
        self._greed = np.array(genome.GREED, np.float64)
        self._prior = np.array(genome.SHARES)
        self.credit = self._prior.copy()
        self.shape = Covariance(genome.low, genome.high) if isinstance(genome, Numbers) else None
        self._last: Any = None

    def breed(self, population: Population, count: int) -> np.ndarray:
        members, values = population.genomes, population.objectives
        single = values.shape[1] == 1
        greed = self._greed if single else np.ones_like(self._greed)  # a front has no best
        draws = self._rng.random((count, 3))
        claim = self.shape.claim if self.shape and single else 0.0
        moves, parents = draw(self.credit, self._prior, claim, greed, len(members), self._bias, draws)
        mothers, fathers = members.take(parents, axis=0)
        children = self._genome.vary(mothers, fathers, moves, self._rng)
        shaped = int(moves.searchsorted(SHAPE)) if self.shape and single else count
        if self.shape and shaped < count:
            self.shape.sample(children[shaped:], members[0], population.values[0], self._rng)
            parents[:, shaped:] = 0
        self._last = moves, parents, values, shaped
        return children

    def learn(self, values: np.ndarray, entered: int) -> None:
        moves, parents, before, shaped = self._last
        reward(self.credit, self._prior, moves, parents, before, values.reshape(len(moves), -1), MODE)
        if self.shape and shaped < len(moves):
            self.shape.learn(values[shaped:], before.item(0))


@kernel
def draw(
    credit: np.ndarray, prior: np.ndarray, claim: float, greed: np.ndarray, size: int, bias: float, draws: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each child's move, in rising order, and the ranks of its mother and father, shape (2, n)."""
    count = len(draws)
    moves, parents = np.empty(count, np.int64), np.empty((2, count), np.int64)
    move, reached = -1, 0.0
    for child in range(count):
        while move < len(credit) - 1 and (child + draws[0, 2]) / count >= reached:
            move += 1
            reached += (1 - claim) * (EVEN * prior[move] + (1 - EVEN) * credit[move])
        moves[child] = move
        for parent in range(2):
            uniform = draws[child, 1] if parent else draws[child, 0] ** greed[move]
            root = math.sqrt(bias**2 - 4 * (bias - 1) * uniform)
            parents[parent, child] = min(int(2 * size * uniform / (bias + root)), size - 1)
        if parents[0, child] == parents[1, child]:
            parents[1, child] = (parents[0, child] + 1) % size
    return moves, parents


@kernel
def reward(
    credit: np.ndarray,
    prior: np.ndarray,
    moves: np.ndarray,
    parents: np.ndarray,
    members: np.ndarray,
    children: np.ndarray,
    mode: int,
) -> None:
    """Draws `credit`, which sums to 1, toward each move's share of the mean gain a child."""
    gains, tries, total = np.zeros(len(credit)), np.zeros(len(credit)), 0.0
    for child in range(len(moves)):
        move = moves[child]
        rival = parents[0, child]
        if move == 0:
            rival = min(rival, parents[1, child])
        if mode == 1:
            rival = 0
        gain, beaten = 0.0, False
        for objective in range(children.shape[1]):
            lead = members[rival, objective] - children[child, objective]
            gain, beaten = gain + lead, beaten or not lead >= 0
        tries[move] += 1
        if not beaten and gain < np.inf:
            gains[move] += gain
    for move in range(len(credit)):
        gains[move] /= max(tries[move], 1)
        total += gains[move]
    rate = 1 - math.exp(-len(moves) / MEMORY)
    for move in range(len(credit)):
        if 0 < total < np.inf:
            credit[move] += rate * (gains[move] / total - credit[move])
        else:
            credit[move] += rate / 4 * (prior[move] - credit[move])
