"""Strings of bits."""

import numpy as np

from evoroc.genetic.genomes.multi_operator import (
    CROSS,
    DRAWS,
    GREEDY,
    MUTATE,
    Move,
    MultiOperatorGenome,
    checked_length,
)
from evoroc.runtime.compiled import kernel

TRADE, GRAFT, SPLICE = 2, 3, 4
COINS = 32  # that one uniform number is split into


class Bits(MultiOperatorGenome):
    """A genome of `n` bits, as bools. Use it to choose a subset.

    Parameters
    ----------
    n : int
        The number of bits, from 1 to 1,000,000.

    Examples
    --------
    Choose the numbers that add up to 21:

    >>> import evoroc
    >>> numbers = [1, 2, 4, 8, 16]
    >>> result = evoroc.evolve(lambda W: abs(W @ numbers - 21), genome=evoroc.Bits(5))
    >>> result.weights.tolist()
    [True, False, True, False, True]
    """

    MUTATIONS = (MUTATE, MUTATE, TRADE)
    MOVES = (Move(0.2), Move(0.1, GREEDY), Move(0.45, 2), Move(0.1), Move(0.15))

    def __init__(self, n: int) -> None:
        self.n = checked_length("The number of bits", n)
        self.draws = DRAWS + 1 + self.n // COINS
        self.restart_after = 1000 + 80 * self.n

    def __repr__(self) -> str:
        return f"Bits({self.n})"

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return rng.random((count, self.n)) < 0.5

    def vary(
        self, children: np.ndarray, fathers: np.ndarray, moves: np.ndarray, draws: np.ndarray
    ) -> None:
        vary_bits(children, fathers, moves, draws)


@kernel
def vary_bits(
    children: np.ndarray, fathers: np.ndarray, moves: np.ndarray, draws: np.ndarray
) -> None:
    """Each child starts as its mother.

    CROSS takes each bit from either parent, SPLICE a stretch from the father, and GRAFT his bits
    where he differs from the row before. If that gives a parent again, one bit flips. MUTATE flips
    a bit, and each further one with a chance of a third. TRADE flips a bit, and the first unlike
    it from a second place on, which keeps the number of ones.
    """
    genes = children.shape[1]
    for row in range(len(moves)):
        child, father, move = children[row], fathers[row], moves[row]
        first, second = int(draws[row, 0] * genes), int(draws[row, 1] * genes)
        if move == MUTATE:
            more = int(np.log(1 - draws[row, 2]) / np.log(1 / 3))
            stride = 1 + int(draws[row, 1] * (genes - 1))
            for flip in range(1, min(1 + more, genes)):
                place = (first + flip * stride) % genes
                child[place] ^= place != first
        elif move == TRADE:
            for step in range(genes):
                place = (second + step) % genes
                if child[place] != child[first]:
                    child[place] = child[first]
                    break
        else:
            taken = differing = 0
            for start in range(0, genes, COINS):
                coins = int(draws[row, DRAWS + start // COINS] * 2.0**COINS)
                for gene in range(start, min(start + COINS, genes)):
                    if move == CROSS:
                        chosen = (coins >> (gene - start)) & 1 == 1
                    elif move == GRAFT:
                        chosen = father[gene] != fathers[row - 1, gene]
                    else:
                        chosen = (gene >= first) != (gene > second)
                    differs = child[gene] != father[gene]
                    child[gene] ^= differs & chosen
                    taken, differing = taken + (differs & chosen), differing + differs
            if 0 < taken < differing:
                continue
            first = int(draws[row, 2] * genes)
        child[first] = not child[first]
