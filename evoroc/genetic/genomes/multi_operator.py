"""Genomes with several operators, among which the search shares its budget."""

from abc import abstractmethod
from typing import NamedTuple

import numpy as np

from evoroc.errors import InputError
from evoroc.genetic.genomes.genome import Genome
from evoroc.options import count

MOST_GENES = 1_000_000
# Every such genome numbers its moves from 0, and these are two of them.
CROSS, MUTATE = 0, 1
DRAWS = 4  # uniform numbers that say where a move acts, and how far
GREEDY = 30


class Move(NamedTuple):
    """A greed is the power that a uniform number is raised to before it becomes a parent's rank.

    With 1 the parent is drawn as in any search, and with GREEDY it is nearly always the best.
    """

    share: float  # of a batch, while no move gains
    mothers_greed: float = 1
    fathers_greed: float = 1


class MultiOperatorGenome(Genome):
    MOVES: tuple[Move, ...]
    MUTATIONS: tuple[int, ...]  # the moves that `mutate` chooses from, evenly
    draws = DRAWS  # uniform numbers that a child takes

    @abstractmethod
    def vary(
        self, children: np.ndarray, fathers: np.ndarray, moves: np.ndarray, draws: np.ndarray
    ) -> None:
        """Change each of the first children in place, by its move. Only the search calls this.

        Parameters
        ----------
        children : ndarray of shape (candidates, genes)
            Each starts as a copy of its mother.
        fathers : ndarray of shape (candidates, genes)
            Each child's other parent.
        moves : ndarray of int
            For each of the first children, the number of its move in `MOVES`.
        draws : ndarray of float
            For each of those, a row of uniform numbers that say where its move acts, and how far.
        """

    def mate(
        self, mothers: np.ndarray, fathers: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        return self._bred(np.full(len(mothers), CROSS), mothers, fathers, rng)

    def mutate(self, children: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        moves = np.take(self.MUTATIONS, rng.integers(len(self.MUTATIONS), size=len(children)))
        return self._bred(moves, children, children, rng)

    def _bred(
        self, moves: np.ndarray, children: np.ndarray, fathers: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        self.vary(children, fathers, moves, rng.random((len(children), self.draws)))
        return children


def checked_length(name: str, genes: int) -> int:
    if count(1)(name, genes) > MOST_GENES:
        raise InputError(f"{name} may be at most {MOST_GENES:,}, not {genes:,}.")
    return int(genes)
