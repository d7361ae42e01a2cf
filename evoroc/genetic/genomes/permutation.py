"""Orders of n things."""

import numpy as np

from evoroc.genetic.genomes.multi_operator import (
    CROSS,
    GREEDY,
    MUTATE,
    Move,
    MultiOperatorGenome,
    checked_length,
)
from evoroc.runtime.compiled import kernel

SHIFT, SWAP = 2, 3


class Permutation(MultiOperatorGenome):
    """A genome of orders: the numbers from 0 to `n` - 1, each once, as int64.

    Parameters
    ----------
    n : int
        The number of things to put in order, from 1 to 1,000,000.

    Examples
    --------
    Order four jobs so that the sum of their finishing times is least:

    >>> import numpy as np
    >>> import evoroc
    >>> hours = np.array([3, 1, 4, 2])
    >>> def waiting(orders):
    ...     return hours[orders].cumsum(axis=1).sum(axis=1)
    >>> evoroc.evolve(waiting, genome=evoroc.Permutation(4)).weights.tolist()
    [1, 3, 0, 2]
    """

    MUTATIONS = (MUTATE, SHIFT, SWAP)
    MOVES = (Move(0.1), Move(0.3, GREEDY), Move(0.3, GREEDY), Move(0.3, GREEDY))

    def __init__(self, n: int) -> None:
        self.n = checked_length("The length of a permutation", n)
        self.restart_after = 500 + self.n**2

    def __repr__(self) -> str:
        return f"Permutation({self.n})"

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return rng.random((count, self.n)).argsort()

    def vary(
        self, children: np.ndarray, fathers: np.ndarray, moves: np.ndarray, draws: np.ndarray
    ) -> None:
        if self.n > 1:
            vary_orders(children, fathers, moves, draws)

    def repair(self, candidates: np.ndarray) -> np.ndarray:
        """Turn each row into a permutation.

        Parameters
        ----------
        candidates : ndarray of shape (candidates, genes)
            Whatever was sampled or bred.

        Returns
        -------
        ndarray of shape (candidates, genes)
            Each gene's rank in its row, from 0. Of equal genes, the earlier gets the lower rank.

        Examples
        --------
        >>> import numpy as np
        >>> import evoroc
        >>> evoroc.Permutation(3).repair(np.array([[7, 2, 7]])).tolist()
        [[1, 0, 2]]
        """
        return candidates.argsort(kind="stable").argsort()


@kernel
def _reverse(order: np.ndarray, start: int, stop: int) -> None:
    for step in range((stop - start) // 2):
        order[start + step], order[stop - 1 - step] = order[stop - 1 - step], order[start + step]


@kernel
def vary_orders(
    children: np.ndarray, fathers: np.ndarray, moves: np.ndarray, draws: np.ndarray
) -> None:
    """Each child starts as its mother, and changes in one stretch of two genes or more.

    CROSS puts the stretch in the father's order. MUTATE reverses it (2-opt), as does a CROSS that
    changes nothing. SHIFT moves up to three genes from one of its ends to the other, perhaps
    reversed (or-opt). SWAP exchanges its ends.
    """
    genes = children.shape[1]
    place_of = np.empty(genes, np.int64)
    for row in range(len(moves)):
        child, move = children[row], moves[row]
        one = int(draws[row, 0] * genes)
        other = (one + 1 + int(draws[row, 1] * (genes - 1))) % genes
        start, stop = min(one, other), max(one, other) + 1
        if move == CROSS:
            for place in range(genes):
                place_of[child[place]] = place
            filled, changed = start, False
            for gene in fathers[row]:
                if start <= place_of[gene] < stop:
                    changed |= child[filled] != gene
                    child[filled] = gene
                    filled += 1
            move = CROSS if changed else MUTATE
        if move == SWAP:
            child[one], child[other] = child[other], child[one]
        elif move != CROSS:
            _reverse(child, start, stop)
        if move == SHIFT:
            moved = min(1 + int(3 * draws[row, 2]), stop - start - 1)
            rest, piece = (start, stop - moved) if one < other else (start + moved, start)
            _reverse(child, rest, rest + stop - start - moved)
            if draws[row, 3] < 0.5:
                _reverse(child, piece, piece + moved)
