"""Scorecards as sets of cuts. The points are never bred: they are fitted to each child's cuts."""

import numpy as np

from evoroc.genetic.genomes.genome import Genome
from evoroc.models.scorecard.rows import BinnedRows
from evoroc.models.scorecard.stepwise import gains

MATING = 0.3  # the share of children that take one column's cuts from their father
MOST_MOVES, ANOTHER_MOVE = 3, 0.4
# A move shifts a cut, adds one, drops one, or else swaps one for a new one.
SHIFT, ADD, DROP = 0.45, 0.2, 0.15
SHIFTS = np.array([-3, -2, -1, -1, 1, 1, 2, 3], np.int32)  # in fine bins
TILTING, TILT_STEP, MOST_TILT = 0.5, 0.15, 10_000  # a step is a share of the largest tilt


class Scorecards(Genome):
    """A candidate is a card of `BinnedRows` that keeps the limits, and then any tilts."""

    def __init__(self, rows: BinnedRows, starts: np.ndarray, pulls: np.ndarray) -> None:
        """The first population lies around the `starts`, and without any it is random.

        `pulls` is (tilts, cuts), as in floor.py. A new cut is drawn by what it would add to the
        stepwise card.
        """
        self._rows, self._starts, self._pulls = rows, starts, pulls
        self._width = width = rows.cuts.max_cuts
        card = np.pad(rows.unpacked(rows.stepwise), ((0, 0), (0, width + 1)))
        found = gains(rows.cuts._replace(max_cuts=2 * width + 1, cut_charge=0.0), card)
        promise = np.where(np.isfinite(found), np.sqrt(found.clip(0)) + 0.1, 0)
        promise[np.trim_zeros(card[0])] = max(promise.max(), 1)  # so that a lost cut can come back
        self._odds = promise.cumsum() / promise.sum()

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        if len(self._starts):
            return self.mutate(self._starts[np.arange(count) % len(self._starts)], rng)
        tilts = np.zeros((count, len(self._pulls)), np.int32)
        return self._fitted(self._drawn(rng.random((count, self._width))), tilts)

    def mate(
        self, mothers: np.ndarray, fathers: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        column, each = self._rows.cuts.column, np.arange(len(mothers))[:, None]
        own, given = mothers[:, : self._width], fathers[:, : self._width]
        taken = column[self._picked(given, rng.random(each.shape))]
        taken[rng.random(each.shape) >= MATING] = -1
        both = np.hstack([given * (column[given] == taken), own * (column[own] != taken)])
        own[:] = both[each, (both == 0).argsort(kind="stable")[:, : self._width]]
        return mothers

    def mutate(self, children: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        cuts = children[:, : self._width]
        move, which, far, fresh = rng.random((4, len(children), MOST_MOVES))
        made = rng.random((len(children), 1)) <= ANOTHER_MOVE ** np.arange(MOST_MOVES)
        old = self._picked(cuts, which)
        shifted = (old + SHIFTS[(far * len(SHIFTS)).astype(int)]).clip(0, len(self._odds) - 1)
        adds, drops = (move >= SHIFT) & (move < SHIFT + ADD), move >= 1 - DROP
        new = np.where(move < SHIFT, shifted, self._drawn(fresh)) * (made & ~drops)
        kept = cuts * (cuts != (old * (made & ~adds)).T[:, :, None]).all(axis=0)
        # Where the limits leave no room for all, the new cuts stay and random old ones go.
        wishes = np.hstack([new, rng.permuted(kept, axis=1)])
        return self._fitted(wishes, self._tilted(children[:, 2 * self._width :], rng))

    def _tilted(self, tilts: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        if not tilts.size:
            return tilts
        steps = TILT_STEP * (abs(tilts).max(axis=1, keepdims=True) + 30)
        steps = steps * (rng.random(steps.shape) < TILTING) * rng.exponential(size=steps.shape)
        moved = np.rint(tilts + steps * rng.normal(size=tilts.shape))
        return np.asarray(moved.clip(-MOST_TILT, MOST_TILT), np.int32)

    def _picked(self, cuts: np.ndarray, uniform: np.ndarray) -> np.ndarray:
        """Random ones of each card's."""
        places = (uniform * np.count_nonzero(cuts, axis=1, keepdims=True)).astype(int)
        return np.asarray(cuts[np.arange(len(cuts))[:, None], places])

    def _drawn(self, uniform: np.ndarray) -> np.ndarray:
        return self._odds.searchsorted(uniform, "right").clip(0, len(self._odds) - 1)

    def _fitted(self, wishes: np.ndarray, tilts: np.ndarray) -> np.ndarray:
        moments = self._rows.cuts.moments + tilts @ self._pulls if tilts.size else None
        return np.hstack([self._rows.with_fitted_points(wishes, moments), tilts])
