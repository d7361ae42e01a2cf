"""Scorecards as sets of cuts. The points are never bred: they are fitted to each child's cuts."""

import numpy as np

from evoroc.genetic.genomes.genome import Genome
from evoroc.models.scorecard.stepwise import Cuts, fitted_cards, gains

MATING = 0.3  # the share of children that take one column's cuts from their father
MOST_MOVES, ANOTHER_MOVE = 3, 0.4
# A move shifts a cut, adds one, drops one, or else swaps one for a new one.
SHIFT, ADD, DROP = 0.45, 0.2, 0.15
SHIFTS = np.array([-3, -2, -1, -1, 1, 1, 2, 3], np.int32)  # in fine bins


class Scorecards(Genome):
    """A candidate is a card as in stepwise.py, flattened. Every one keeps the limits."""

    def __init__(self, cuts: Cuts, stepwise: np.ndarray, start: np.ndarray | None) -> None:
        """A new cut is drawn by what it would add to the stepwise card. The first population lies
        around `start`, and without one it is random.
        """
        self._cuts, self._start = cuts, start
        roomy = cuts._replace(max_cuts=2 * cuts.max_cuts + 1)
        card = np.pad(stepwise.reshape(2, -1), ((0, 0), (0, cuts.max_cuts + 1)))
        found = gains(roomy, card) + cuts.cut_charge
        promise = np.where(np.isfinite(found), np.sqrt(found.clip(0)) + 0.05, 0)
        promise[card[0][card[0] > 0]] = max(promise.max(), 1)  # so that a lost cut can come back
        self._odds = promise.cumsum() / promise.sum()

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        if self._start is not None:
            return self.mutate(np.tile(self._start, (count, 1)), rng)
        return self._fitted(self._drawn((count, self._cuts.max_cuts), rng))

    def mate(
        self, mothers: np.ndarray, fathers: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        width, column = self._cuts.max_cuts, self._cuts.column
        own, given = mothers[:, :width], fathers[:, :width]
        taken = column[given[np.arange(len(given)), self._places(given, rng)]]
        taken = np.where(rng.random(len(taken)) < MATING, taken, -1)[:, None]
        both = np.hstack([given * (column[given] == taken), own * (column[own] != taken)])
        mothers[:, :width] = np.take_along_axis(both, (both == 0).argsort(kind="stable"), 1)[
            :, :width
        ]
        return mothers

    def mutate(self, children: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        cuts, shape = children[:, : self._cuts.max_cuts], (len(children), MOST_MOVES)
        move = rng.random(shape)
        made = rng.random((len(children), 1)) <= ANOTHER_MOVE ** np.arange(MOST_MOVES)
        places = np.column_stack([self._places(cuts, rng) for _ in range(MOST_MOVES)])
        old = np.take_along_axis(cuts, places, 1)
        shifted = (old + rng.choice(SHIFTS, shape)).clip(0, len(self._odds) - 1)
        adds, drops = (move >= SHIFT) & (move < SHIFT + ADD), move >= 1 - DROP
        new = np.where(move < SHIFT, shifted, self._drawn(shape, rng)) * (made & ~drops)
        kept = ~(cuts[:, :, None] == (old * (made & ~adds))[:, None]).any(axis=2)
        # Where the limits leave no room for all, the new cuts stay and random old ones go.
        return self._fitted(np.hstack([new, rng.permuted(cuts * kept, axis=1)]))

    def _places(self, cuts: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Of one random cut in each card."""
        return rng.integers(np.count_nonzero(cuts, axis=1).clip(1))

    def _drawn(self, shape: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
        return self._odds.searchsorted(rng.random(shape), "right").clip(0, len(self._odds) - 1)

    def _fitted(self, wishes: np.ndarray) -> np.ndarray:
        cards = fitted_cards(self._cuts, np.ascontiguousarray(wishes, np.int32))
        return np.asarray(cards.reshape(len(wishes), 2 * self._cuts.max_cuts))
