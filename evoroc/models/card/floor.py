"""The floor on the impact ratio for cards, from a histogram of each group's totals."""

import numpy as np

from evoroc.models.card.fitness import CardFitness
from evoroc.models.card.kernel import count_totals
from evoroc.models.card.options import MOST_POINTS
from evoroc.models.questions.bitsets import value_bands
from evoroc.models.questions.groups import group_words
from evoroc.search.floor import Floor


class CardFloor:
    """A card's shortfalls, at the cut-offs that its fitness finds near the target."""

    def __init__(
        self, floor: Floor, fitness: CardFitness, codes: np.ndarray, sizes: np.ndarray
    ) -> None:
        self._floor, self._fitness, self._first = floor, fitness, np.r_[0, sizes.cumsum()]
        self._shape = len(floor.members), len(value_bands(floor.sample))
        self._cells = list(group_words(floor, codes, self._first))

    def __call__(self, cards: np.ndarray) -> np.ndarray:
        cards = np.array(cards).reshape(len(cards), -1, 3)
        totals = MOST_POINTS * cards.shape[1] + 1
        shares: np.ndarray = np.zeros((len(cards), *self._shape, totals))
        for group, band, share, own in self._cells:
            arrays = own.bitsets, self._first, own.row_weights, own.outcomes
            rows = count_totals(*arrays, cards, totals)[:, 0]
            shares[:, group, band] = rows * (share / rows[0].sum())
        counts, order = self._fitness.cuts(cards)
        shares = shares.reshape(len(cards), self._shape[0], -1)
        if order is not None:
            shares = np.take_along_axis(shares, order[:, None], axis=2)
        return self._floor.of_cuts(counts, shares[:, :, ::-1].cumsum(axis=2).swapaxes(1, 2))
