"""Genomes with several moves, which compete for the budget."""

from abc import abstractmethod

import numpy as np

from evoroc.errors import InputError
from evoroc.genetic.genomes.genome import Genome
from evoroc.options import count

MOST_GENES = 1_000_000
# Every such genome numbers its moves from 0, and these are two of them.
CROSS, MUTATE = 0, 1


class Competing(Genome):
    # For each move, the power that a uniform number is raised to before it becomes the mother's
    # rank. With 1 she is drawn as any parent is, and with 30 she is nearly always the best.
    GREED: tuple[float, ...]
    SHARES: tuple[float, ...]  # of a batch, while no move gains

    @abstractmethod
    def vary(
        self, mothers: np.ndarray, fathers: np.ndarray, moves: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """One child of each pair, by the move of that number. The mothers may be changed."""

    def mate(
        self, mothers: np.ndarray, fathers: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        return self.vary(mothers, fathers, np.full(len(mothers), CROSS), rng)

    def mutate(self, children: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return self.vary(children, children.copy(), np.full(len(children), MUTATE), rng)


def checked_length(name: str, genes: int) -> int:
    if count(1)(name, genes) > MOST_GENES:
        raise InputError(f"{name} may be at most {MOST_GENES:,}, not {genes:,}.")
    return int(genes)
