"""A card in terms of bins, and back."""

from collections.abc import Iterator

import numpy as np

from evoroc.models.base import Fitted, weighted_sum
from evoroc.models.card.model import Card
from evoroc.models.questions.bins import MOST_BINS, Bins
from evoroc.tables.table import Table


class CardBins(Bins):
    """A card is rows of (column, set of bins as bits, points) here; 0 points is an empty row.

    No set holds bin 0: the opposite question, with the opposite points, ranks the same.
    """

    def answers(self, card: np.ndarray) -> Iterator[np.ndarray]:
        """1 for yes, for each question of a card."""
        asked = (row for row in card.reshape(-1, 3) if row[2])
        return (bins >> self.codes[column] & 1 for column, bins, _ in asked)

    def totals(self, card: np.ndarray) -> np.ndarray:
        return weighted_sum(self.answers(card), card[2::3][card[2::3] != 0])

    def fitted(self, card: np.ndarray) -> Fitted:
        """With the weightiest questions first."""
        asked = [
            self.columns[column].question({b for b in range(MOST_BINS) if bins >> b & 1}, points)
            for column, bins, points in card.reshape(-1, 3).tolist()
            if points
        ]
        questions, points = zip(*sorted(asked, key=lambda pair: -pair[1]), strict=True)
        return Fitted(Card(questions), np.array(points, np.float64))

    def card_of(self, card: Card, weights: np.ndarray, table: Table) -> np.ndarray:
        """The reverse of `fitted`, for the table that was binned.

        A question that a person edited may part a bin, which then goes with most of its rows.
        """
        places = {binned.column.name: place for place, binned in enumerate(self.columns)}
        rows = []
        for question, points in zip(card.questions, weights.astype(int), strict=True):
            if question.column not in places:  # it tells no rows apart
                continue
            codes = self.codes[places[question.column]]
            votes = np.bincount(codes, np.where(question.answers(table), 1, -1))
            if votes[0] > 0:
                votes, points = -votes, -points
            bins = sum(1 << int(code) for code in np.flatnonzero(votes[1:] > 0) + 1)
            rows.append((places[question.column], bins, points))
        return np.array(rows, np.int64).reshape(-1, 3)
