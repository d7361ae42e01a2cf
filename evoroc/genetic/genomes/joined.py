"""Several genomes side by side in one row of floats, each with its own moves."""

import math
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import cast

import numpy as np

from evoroc.errors import InputError
from evoroc.genetic.genomes.axes import CHOICE, WHOLE, Axes
from evoroc.genetic.genomes.bits import Bits
from evoroc.genetic.genomes.genome import Genome, checked_children, checked_sample
from evoroc.genetic.genomes.multi_operator import CROSS, DRAWS, GREEDY, Move, MultiOperatorGenome
from evoroc.genetic.genomes.numbers import Integers, Numbers, Reals
from evoroc.genetic.genomes.permutation import Permutation

# A subclass may breed, or tell copies apart, in its own way.
BUILT_IN = (Bits, Integers, Permutation, Reals)
OWN_MOVES = (Move(0.4), Move(0.6, GREEDY))  # of a user's genome: mate and mutate, or only mutate
EXACT = 2**53  # the largest whole number that a float holds


class Joined(MultiOperatorGenome):
    """A move changes one block: all the numbers and choices together, or one other part.

    With a block's crossover, each other block also comes whole from either parent.
    """

    def __init__(self, parts: list[Genome], description: str) -> None:
        self.parts, self.description = parts, description
        self._like = [checked_sample(part) for part in parts]
        ends = np.cumsum([0, *(like.shape[1] for like in self._like)]).tolist()
        self.places = [slice(*pair) for pair in pairwise(ends)]
        self.built_in = all(type(part) in BUILT_IN for part in parts)
        numbers = [n for n, part in enumerate(parts) if type(part) in (Integers, Reals)]
        self.axes = _joined_axes([(cast(Numbers, parts[n]), self.places[n]) for n in numbers])
        # Each has its columns, its moves and a function that makes them.
        self._blocks: list[tuple[np.ndarray, tuple[Move, ...], Callable[..., None]]] = [
            (np.r_[self.places[n]], _moves_of(parts[n]), partial(self._vary_part, n))
            for n in range(len(parts))
            if n not in numbers
        ]
        like = Integers if (self.axes.kinds >= WHOLE).all() else Reals
        if len(self.axes.columns) or not self._blocks:
            self._blocks.insert(0, (self.axes.columns, like.MOVES, self.axes.vary))
        weights = [math.sqrt(max(1, len(columns))) for columns, _, _ in self._blocks]
        ordered = np.count_nonzero(self.axes.kinds != CHOICE) / max(1, len(self.axes.kinds))
        self.RESERVED = 1 - (1 - like.RESERVED) * ordered * weights[0] / sum(weights)
        self.MOVES = tuple(
            move._replace(share=move.share * weight / sum(weights))
            for weight, (_, moves, _) in zip(weights, self._blocks, strict=True)
            for move in moves
        )
        self._firsts = np.cumsum([0, *(len(moves) for _, moves, _ in self._blocks)])
        self.MUTATIONS = tuple(n for n, move in enumerate(self.MOVES) if move.mothers_greed > 1)
        self.draws = DRAWS + 1 + max(len(columns) for columns, _, _ in self._blocks) + len(weights)
        self.restart_after = sum(part.restart_after - 1000 for part in parts) + 1000

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return np.hstack([_exact(part.sample(count, rng)) for part in self.parts])

    def repair(self, candidates: np.ndarray) -> np.ndarray:
        own = enumerate(self.parts)
        return np.hstack([_exact(part.repair(self._genes(n, candidates))) for n, part in own])

    def key(self, candidate: np.ndarray) -> bytes:
        if self.built_in:
            return candidate.tobytes()
        own = enumerate(self.parts)
        return b"|".join(part.key(self._genes(n, candidate)) for n, part in own)

    def distance(self, some: np.ndarray, others: np.ndarray) -> float:
        """A real gene's difference as a share of its range, and 1 for any other that differs."""
        apart, real = (some != others).astype(float), self.axes.kinds < WHOLE
        shares = abs(self.axes.unit(some) - self.axes.unit(others))
        apart[:, self.axes.columns[real]] = shares[:, real]
        return float(apart.mean())

    def adapt(self, entered: int, children: int) -> None:
        for part in self.parts:
            part.adapt(entered, children)

    def vary(
        self, children: np.ndarray, fathers: np.ndarray, moves: np.ndarray, draws: np.ndarray
    ) -> None:
        if len(self._blocks) == 1:
            self._blocks[0][2](children, fathers, moves, draws)
            return
        blocks = self._firsts.searchsorted(moves, "right") - 1
        moves = moves - self._firsts[blocks]
        for block, (columns, _, vary) in enumerate(self._blocks):
            if len(rows := np.flatnonzero(blocks == block)):
                vary(varied := children[rows], fathers[rows], moves[rows], draws[rows])
                children[rows] = varied
            inherited = (moves == CROSS) & (blocks != block) & (draws[:, -1 - block] < 0.5)
            cells = np.flatnonzero(inherited)[:, None], columns
            children[cells] = fathers[cells]

    def _vary_part(
        self,
        n: int,
        children: np.ndarray,
        fathers: np.ndarray,
        moves: np.ndarray,
        draws: np.ndarray,
    ) -> None:
        part, genes, others = self.parts[n], self._genes(n, children), self._genes(n, fathers)
        if isinstance(part, MultiOperatorGenome) and type(part) in BUILT_IN:
            part.vary(genes, others, moves, draws)
        else:
            rng, crossed = np.random.default_rng(int(draws[0, -1] * EXACT)), moves == CROSS
            if crossed.any():
                mated = part.mate(genes[crossed], others[crossed], rng)
                genes[crossed] = checked_children(part, mated, genes[crossed], "mate")
            genes = checked_children(part, part.mutate(genes, rng), others, "mutate")
        children[:, self.places[n]] = _exact(genes)

    def _genes(self, n: int, candidates: np.ndarray) -> np.ndarray:
        """A copy of one part's genes, in its own dtype."""
        return candidates[..., self.places[n]].astype(self._like[n].dtype, order="C")


def _moves_of(part: Genome) -> tuple[Move, ...]:
    return cast(MultiOperatorGenome, part).MOVES if type(part) in BUILT_IN else OWN_MOVES


def _joined_axes(parts: list[tuple[Numbers, slice]]) -> Axes:
    none = Axes.of(*np.empty((4, 0), np.int64))
    own = (part.axes._replace(columns=part.axes.columns + place.start) for part, place in parts)
    return Axes(*map(np.concatenate, zip(none, *own, strict=True)))


def _exact(genes: np.ndarray) -> np.ndarray:
    if genes.dtype.kind in "iu" and genes.size and abs(genes).max() > EXACT:
        raise InputError(f"In a Mixed, whole numbers must lie within ±{EXACT:,}.")
    return genes.astype(np.float64)
