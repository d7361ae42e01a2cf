"""Vectors of numbers between bounds: real, or whole."""

from typing import Any

import numpy as np

from evoroc.errors import InputError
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
from evoroc.wording import places

NUDGE, REDRAW, SHAPE = 2, 3, 4
SHORTEST, SHORT, LONGEST = 1e-8, 0.02, 0.3  # steps in one gene, as shares of its range


class Numbers(MultiOperatorGenome):
    MUTATIONS = (MUTATE, NUDGE, NUDGE, REDRAW)
    CLAIM: float  # the share of each batch that SHAPE begins with, before the shares adapt
    DTYPE: type[np.generic]
    LARGEST: float

    def __init__(self, low: Any, high: Any) -> None:
        self.low, self.high = self._checked_bounds(low, high)
        self.draws = DRAWS + len(self.low)
        self.restart_after = 1000 + 200 * len(self.low)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.low!r}, {self.high!r})"

    def vary(
        self, children: np.ndarray, fathers: np.ndarray, moves: np.ndarray, draws: np.ndarray
    ) -> None:
        vary_numbers(children, fathers, moves, draws, self.low, self.high, self.DTYPE is np.int64)

    def repair(self, candidates: np.ndarray) -> np.ndarray:
        return np.clip(candidates, self.low, self.high)

    def _checked_bounds(self, low: Any, high: Any) -> np.ndarray:
        name = type(self).__name__
        shapes = (
            f"{name} takes low and high with one number a gene, as in "
            f"{name}([0] * 10, [5] * 10). One of them may be a single number."
        )
        try:
            low, high = np.broadcast_arrays(np.asarray(low, float), np.asarray(high, float))
        except (TypeError, ValueError, OverflowError):
            raise InputError(shapes) from None
        if low.ndim != 1:
            raise InputError(shapes)
        checked_length("The number of genes", len(low))
        bounds = np.array([low, high])
        fraction = (bounds != np.rint(bounds)).any(axis=0) & (self.DTYPE is np.int64)
        for wrong, fix in (
            (~(abs(bounds) <= self.LARGEST).all(axis=0), f"lie within ±{self.LARGEST:g}"),
            (fraction, "be whole numbers"),
            (bounds[0] > bounds[1], "be in that order, with low at most high"),
        ):
            if wrong.any():
                genes = places("gene", np.flatnonzero(wrong).tolist())
                raise InputError(f"{name}: low and high must {fix}. See {genes} (counted from 0).")
        return bounds.astype(self.DTYPE)


class Reals(Numbers):
    """A genome of real numbers: one float64 a gene, from `low` to `high`, both included.

    Parameters
    ----------
    low, high : float or array-like of shape (genes,)
        The least and the greatest value of each gene, within ±1e100. One of the two may be a
        single number, which then holds for every gene. There may be up to 1,000,000 genes.

    Examples
    --------
    The second gene would be best at 3, so it ends at its bound.

    >>> import evoroc
    >>> box = evoroc.Reals(0, [1, 2])
    >>> result = evoroc.evolve(lambda W: ((W - [0.5, 3]) ** 2).sum(axis=1), genome=box)
    >>> result.weights.round(2).tolist()
    [0.5, 2.0]
    """

    DTYPE, LARGEST = np.float64, 1e100
    CLAIM = 0.6
    MOVES = (Move(0.2), Move(0.45, GREEDY), Move(0.03, GREEDY), Move(0.12, GREEDY), Move(0.2))

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return self.repair(rng.uniform(self.low, self.high, (count, len(self.low))))

    def distance(self, some: np.ndarray, others: np.ndarray) -> float:
        return mean_difference(some, others)


class Integers(Numbers):
    """A genome of whole numbers: one int64 a gene, from `low` to `high`, both included.

    Parameters
    ----------
    low, high : int or array-like of shape (genes,)
        The least and the greatest value of each gene, within ±1e15. One of the two may be a
        single number, which then holds for every gene. There may be up to 1,000,000 genes.

    Examples
    --------
    Pay 38 with coins of 10 and 3, using up to 9 of each:

    >>> import evoroc
    >>> coins = evoroc.Integers(0, [9, 9])
    >>> result = evoroc.evolve(lambda W: abs(W @ [10, 3] - 38), genome=coins)
    >>> result.weights.tolist()
    [2, 6]
    """

    DTYPE, LARGEST = np.int64, 1e15  # exact as floats, in which the steps are taken
    CLAIM = 0.1
    MOVES = (Move(0.3), Move(0.15, GREEDY), Move(0.1, GREEDY), Move(0.35, GREEDY), Move(0.1))

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return rng.integers(self.low, self.high, (count, len(self.low)), endpoint=True)


@kernel
def mean_difference(some: np.ndarray, others: np.ndarray) -> float:
    total = 0.0
    for row in range(len(some)):
        for gene in range(some.shape[1]):
            total += abs(some[row, gene] - others[row, gene])
    return total / some.size


@kernel
def vary_numbers(
    children: np.ndarray,
    fathers: np.ndarray,
    moves: np.ndarray,
    draws: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    whole: bool,
) -> None:
    """Each child starts as its mother, and stays within the bounds.

    CROSS takes each gene from either parent. SHAPE adds to some genes the difference between two
    fathers, or a part of it (differential evolution). The others change one gene: REDRAW to any
    value, MUTATE by a long step and NUDGE by a short one, each uniform in its logarithm. A move
    that gave a parent again is followed by MUTATE.
    """
    genes = children.shape[1]
    for row in range(len(moves)):
        child, father, move = children[row], fathers[row], moves[row]
        which, size, sign = draws[row, 0], draws[row, 1], draws[row, 2]
        if move in (CROSS, SHAPE):
            unlike_mother = unlike_father = False
            for gene in range(genes):
                if move == CROSS:
                    value = father[gene] if draws[row, DRAWS + gene] < 0.5 else child[gene]
                elif draws[row, DRAWS + gene] > sign and gene != int(which * genes):
                    value = child[gene]
                else:
                    value = child[gene] + min(1, 2 * size) * (father[gene] - fathers[row - 1, gene])
                    value = min(max(np.rint(value) if whole else value, low[gene]), high[gene])
                unlike_mother |= value != child[gene]
                unlike_father |= value != father[gene]
                child[gene] = value
            if unlike_mother and unlike_father:
                continue
        gene = int(which * genes)
        span = high[gene] - low[gene]
        if move == REDRAW:
            value = low[gene] + (np.floor(size * (span + 1)) if whole else size * span)
        else:
            least, most = (SHORT, LONGEST) if move != NUDGE else (SHORTEST, SHORT)
            least = max(least, 0.5 / span) if whole and span else least
            step = span * least * (max(most, least) / least) ** size
            step = max(1.0, np.rint(step)) if whole else step
            upward = child[gene] == low[gene] or (sign < 0.5 and child[gene] < high[gene])
            value = child[gene] + (step if upward else -step)
        child[gene] = min(max(value, low[gene]), high[gene])
