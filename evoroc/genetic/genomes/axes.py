"""The genes of a candidate that are numbers and are free to vary, and the moves along them."""

from typing import NamedTuple, Self

import numpy as np

from evoroc.genetic.genomes.multi_operator import CROSS, DRAWS
from evoroc.runtime.compiled import kernel

REAL, LOG, WHOLE, CHOICE = range(4)  # a choice is a whole number whose order means nothing
NUDGE, REDRAW, DIFFERENCE = 2, 3, 4
SHORTEST, SHORT, LONGEST = 1e-8, 0.02, 0.3  # steps in one gene, as shares of its range
# Within this share of the range from a wall, the fold is a parabola that just touches the wall.
MARGIN = 0.05


class Axes(NamedTuple):
    """One entry a gene. `start` and `span` are on its own scale, which may be logarithmic."""

    columns: np.ndarray
    kinds: np.ndarray
    low: np.ndarray
    high: np.ndarray
    start: np.ndarray
    span: np.ndarray

    @classmethod
    def of(cls, columns: np.ndarray, kinds: np.ndarray, low: np.ndarray, high: np.ndarray) -> Self:
        """Genes whose bounds are equal are left out."""
        low, high = low.astype(float), high.astype(float)
        start, end = _scaled(low, kinds), _scaled(high, kinds)
        return cls(*(own[start < end] for own in (columns, kinds, low, high, start, end - start)))

    @property
    def bounded(self) -> bool:
        """Without bounds, `span` is only a unit of length."""
        return bool(np.isfinite(self.low).all())

    def unit(self, candidates: np.ndarray) -> np.ndarray:
        """Where they lie between the bounds, from 0 to 1."""
        genes = candidates[..., self.columns].astype(float)
        return (_scaled(genes, self.kinds) - self.start) / self.span

    def vary(
        self, children: np.ndarray, fathers: np.ndarray, moves: np.ndarray, draws: np.ndarray
    ) -> None:
        if len(self.columns):
            vary_numbers(children, fathers, moves, draws, *self)


def _scaled(genes: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    return np.log(genes, out=genes.copy(), where=kinds == LOG)


def unfolded(unit: np.ndarray) -> np.ndarray:
    """A point that `folded` takes to this point of the unit box."""
    gap = np.minimum(unit, 1 - unit)
    gap = np.where(gap < MARGIN, 2 * np.sqrt(MARGIN * gap) - MARGIN, gap)
    return np.where(unit < 0.5, gap, 1 - gap)


@kernel
def folded(unit: np.ndarray) -> np.ndarray:
    """Folds points into the unit box at its walls, in place."""
    period = 2 * (1 + 2 * MARGIN)
    for row in range(len(unit)):
        for gene in range(unit.shape[1]):
            if not MARGIN <= unit[row, gene] <= 1 - MARGIN:
                along = (unit[row, gene] + MARGIN) % period
                along = min(along, period - along)
                gap = min(along, period / 2 - along)  # to the nearer fold
                gap = gap - MARGIN if gap > 2 * MARGIN else gap**2 / (4 * MARGIN)
                unit[row, gene] = gap if along < period / 4 else 1 - gap
    return unit


@kernel
def _valid(scaled: float, kind: int, low: float, high: float) -> float:
    value = np.exp(scaled) if kind == LOG else scaled if kind == REAL else np.rint(scaled)
    return min(max(value, low), high)


@kernel
def place(
    out: np.ndarray,
    unit: np.ndarray,
    columns: np.ndarray,
    kinds: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    start: np.ndarray,
    span: np.ndarray,
) -> None:
    """The inverse of `Axes.unit`, written into these columns of `out`."""
    for row in range(len(out)):
        for gene in range(len(columns)):
            scaled = start[gene] + unit[row, gene] * span[gene]
            out[row, columns[gene]] = _valid(scaled, kinds[gene], low[gene], high[gene])


@kernel
def vary_numbers(
    children: np.ndarray,
    fathers: np.ndarray,
    moves: np.ndarray,
    draws: np.ndarray,
    columns: np.ndarray,
    kinds: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    start: np.ndarray,
    span: np.ndarray,
) -> None:
    """Each child starts as its mother, and stays within the bounds.

    CROSS takes each gene from either parent. DIFFERENCE adds to some genes the difference between
    two fathers, or a part of it (differential evolution). The others change one gene: REDRAW to
    any value, MUTATE by a long step and NUDGE by a short one, each uniform in its logarithm. A
    choice has no steps, and becomes any other. A move that gave a parent again is followed by
    MUTATE.
    """
    genes = len(columns)
    for row in range(len(moves)):
        child, father, other, move = children[row], fathers[row], fathers[row - 1], moves[row]
        which, size, sign = draws[row, 0], draws[row, 1], draws[row, 2]
        if move in (CROSS, DIFFERENCE):
            unlike_mother = unlike_father = False
            for gene in range(genes):
                at, kind, value = columns[gene], kinds[gene], child[columns[gene]]
                if move == CROSS or kind == CHOICE:
                    value = father[at] if draws[row, DRAWS + gene] < 0.5 else value
                elif draws[row, DRAWS + gene] <= sign or gene == int(which * genes):
                    if kind == LOG:
                        value = np.log(value) + min(1, 2 * size) * np.log(father[at] / other[at])
                    else:
                        value += min(1, 2 * size) * (father[at] - other[at])
                    value = _valid(value, kind, low[gene], high[gene])
                unlike_mother |= value != child[at]
                unlike_father |= value != father[at]
                child[at] = value
            if unlike_mother and unlike_father:
                continue
        gene = int(which * genes)
        now, kind, reach = child[columns[gene]], kinds[gene], span[gene]
        if kind == CHOICE:
            value = (now + 1 + np.floor(size * reach)) % (reach + 1)
        elif move == REDRAW:
            value = start[gene] + (np.floor(size * (reach + 1)) if kind == WHOLE else size * reach)
        else:
            least, most = (SHORTEST, SHORT) if move == NUDGE else (SHORT, LONGEST)
            least = max(least, 0.5 / reach) if kind == WHOLE else least
            step = reach * least * (max(most, least) / least) ** size
            step = max(1.0, np.rint(step)) if kind == WHOLE else step
            upward = now == low[gene] or (sign < 0.5 and now < high[gene])
            value = (np.log(now) if kind == LOG else now) + (step if upward else -step)
        child[columns[gene]] = _valid(value, kind, low[gene], high[gene])
