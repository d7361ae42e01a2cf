"""Vectors of numbers between bounds: real, or whole."""

from functools import cached_property
from typing import Any

import numpy as np

from evoroc.errors import InputError
from evoroc.genetic.genomes.axes import LOG, NUDGE, REAL, REDRAW, WHOLE, Axes
from evoroc.genetic.genomes.multi_operator import (
    DRAWS,
    GREEDY,
    MUTATE,
    Move,
    MultiOperatorGenome,
    checked_length,
)
from evoroc.options import switch
from evoroc.runtime.compiled import kernel
from evoroc.wording import places

SHAPES = (
    "{0} takes low and high with one number a gene, as in {0}([0] * 10, [5] * 10). One of them may "
    "be a single number, and in a field of a Mixed both may."
)


class Numbers(MultiOperatorGenome):
    MUTATIONS = (MUTATE, NUDGE, NUDGE, REDRAW)
    RESERVED: float  # the share of each batch that the Gaussian leaves to these moves
    kind: int  # of its axes
    single = False  # whether both bounds were single numbers, as only a field's may be
    DTYPE: type[np.generic]
    LARGEST: float

    def __init__(self, low: Any, high: Any) -> None:
        self.low, self.high = self._checked_bounds(low, high)
        if np.ndim(low) == np.ndim(high) == 0:
            self.single = True
        self.draws = DRAWS + len(self.low)
        self.restart_after = 1000 + 200 * len(self.low)

    def __repr__(self) -> str:
        low, high = (own.item() if self.single else own for own in (self.low, self.high))
        return f"{type(self).__name__}({low!r}, {high!r}{', log=True' * (self.kind == LOG)})"

    @cached_property
    def axes(self) -> Axes:
        genes = len(self.low)
        return Axes.of(np.arange(genes), np.full(genes, self.kind), self.low, self.high)

    def vary(
        self, children: np.ndarray, fathers: np.ndarray, moves: np.ndarray, draws: np.ndarray
    ) -> None:
        self.axes.vary(children, fathers, moves, draws)

    def repair(self, candidates: np.ndarray) -> np.ndarray:
        return np.clip(candidates, self.low, self.high)

    def _checked_bounds(self, low: Any, high: Any) -> np.ndarray:
        name = type(self).__name__
        shapes = SHAPES.format(name)
        try:
            low, high = np.broadcast_arrays(np.array(low, float, ndmin=1), np.asarray(high, float))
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
            ((bounds[0] <= 0) & (self.kind == LOG), "be above 0 on a log scale"),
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
        single number, which then holds for every gene. There may be up to 1,000,000 genes. Two
        single numbers make one gene of a `Mixed`.
    log : bool, default False
        Whether to search on a log scale, so that each power of ten gets as many tries. The bounds
        and the genes are still the values themselves, and must be above 0.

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
    kind, RESERVED = REAL, 0.02
    MOVES = (Move(0.2), Move(0.45, GREEDY), Move(0.03, GREEDY), Move(0.12, GREEDY), Move(0.2))

    def __init__(self, low: Any, high: Any, *, log: bool = False) -> None:
        if switch("log=", log):
            self.kind = LOG
        super().__init__(low, high)

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        shape = count, len(self.low)
        if self.kind == LOG:
            return self.repair(np.exp(rng.uniform(np.log(self.low), np.log(self.high), shape)))
        return self.repair(rng.uniform(self.low, self.high, shape))

    def distance(self, some: np.ndarray, others: np.ndarray) -> float:
        return mean_difference(some, others)


class Integers(Numbers):
    """A genome of whole numbers: one int64 a gene, from `low` to `high`, both included.

    Parameters
    ----------
    low, high : int or array-like of shape (genes,)
        The least and the greatest value of each gene, within ±1e15. One of the two may be a
        single number, which then holds for every gene. There may be up to 1,000,000 genes. Two
        single numbers make one gene of a `Mixed`.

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
    kind, RESERVED = WHOLE, 0.6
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
