"""Cards: a few questions, each a set of one column's bins, with whole points."""

import math

import numpy as np

from evoroc.genetic.genomes.genome import Genome
from evoroc.runtime.compiled import kernel

MATING = 0.3  # the share of children that take a question from their father
# A move swaps a question, shifts its cut or set, or else nudges its points.
SWAP, SHIFT = 0.35, 0.30
MOST_MOVES, ANOTHER_MOVE = 4, 0.4
LONGEST_SHIFT = 3  # bins


class Cards(Genome):
    """A card is `length` rows of (column, set of bins as bits, points), flattened.

    Its rows are in order, and the empty ones are zeros, so that equal cards are equal bytes.
    `order` is (columns, 64): each column's bins, bin 0 first. A set is a run of them from either
    end, or any set where the column is `unordered`, and never holds bin 0. `closed` columns have
    nothing in bin 0. New questions are `candidates`, drawn in proportion to their `promise`.
    A total never moves against a column's entry in `signs`. Every card asks about each `required`
    column.
    """

    def __init__(
        self,
        length: int,
        most_points: int,
        *,
        sizes: np.ndarray,
        unordered: np.ndarray,
        closed: np.ndarray,
        order: np.ndarray,
        candidates: np.ndarray,
        promise: np.ndarray,
        signs: np.ndarray | None = None,
        required: tuple[int, ...] = (),
    ) -> None:
        self.length, self._most_points, self._signs = length, most_points, signs
        self._sizes, self._unordered, self._closed, self._order = sizes, unordered, closed, order
        self._candidates, self._odds = candidates, promise.cumsum() / promise.sum()
        best = [np.where(candidates[:, 0] == column, promise, -1).argmax() for column in required]
        self._spares = candidates[best]

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        cards = self._drawn(rng.random((count, self.length)))
        cards[:, :, 2] *= rng.integers(1, self._most_points + 1, (count, self.length))
        return self.tidied(cards)

    def mate(
        self, mothers: np.ndarray, fathers: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        shape = len(mothers), self.length, 3
        _take_questions(mothers.reshape(shape), fathers.reshape(shape), rng.random((shape[0], 4)))
        return mothers

    def mutate(self, children: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        cards, dice = (
            children.reshape(-1, self.length, 3),
            rng.random((len(children), MOST_MOVES, 6)),
        )
        fresh = self._drawn(dice[:, :, 5])
        _move(cards, fresh, dice, self._sizes, self._unordered, self._order, self._most_points)
        self._tidy(cards)
        return children

    def tidied(self, cards: np.ndarray) -> np.ndarray:
        """(cards, at most `length`, 3) as genomes."""
        padded = np.zeros((len(cards), self.length, 3), np.int64)
        padded[:, : cards.shape[1]] = cards
        self._tidy(padded)
        return padded.reshape(len(cards), 3 * self.length)

    def _tidy(self, cards: np.ndarray) -> None:
        if self._signs is not None:
            cards[:, :, 2] *= lawful_signs(cards, self._sizes, self._signs) * cards[:, :, 2] >= 0
        _tidy(cards, self._sizes, self._closed, self._candidates[0])
        for spare in self._spares:
            self._restore(cards, spare)

    def _restore(self, cards: np.ndarray, spare: np.ndarray) -> None:
        """Where a required column is gone, its best question replaces the slightest other one."""
        lacking = ~((cards[:, :, 0] == spare[0]) & (cards[:, :, 2] != 0)).any(axis=1)
        if not len(own := cards[lacking]):
            return
        columns = own[:, :, 0]
        needed = np.isin(columns, self._spares[:, 0]) & (np.diff(columns, prepend=-1) != 0)
        slots = (np.abs(own[:, :, 2]) * np.where(needed, self._most_points + 1, 1)).argmin(axis=1)
        own[np.arange(len(own)), slots] = spare
        _tidy(own, self._sizes, self._closed, spare)
        cards[lacking] = own

    def _drawn(self, uniform: np.ndarray) -> np.ndarray:
        return self._candidates.take(self._odds.searchsorted(uniform), axis=0, mode="clip")


def lawful_signs(questions: np.ndarray, sizes: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """That each question's points must have; 0 where they are free, as for "is missing"."""
    columns, bins = questions[..., 0], questions[..., 1]
    sides = (bins >> sizes[columns] - 1 & 1) - (bins >> 1 & 1)
    return np.asarray(signs[columns] * sides)


@kernel
def _take_questions(mothers: np.ndarray, fathers: np.ndarray, dice: np.ndarray) -> None:
    """The father's question mostly takes the place of the mother's on the same column."""
    length = mothers.shape[1]
    for child in range(len(mothers)):
        if dice[child, 0] < MATING:
            given, place = int(dice[child, 1] * length), int(dice[child, 2] * length)
            for own in range(length):
                if mothers[child, own, 0] == fathers[child, given, 0] and dice[child, 3] < 0.7:
                    place = own
            for gene in range(3):
                mothers[child, place, gene] = fathers[child, given, gene]


@kernel
def _move(
    cards: np.ndarray,
    fresh: np.ndarray,
    dice: np.ndarray,
    sizes: np.ndarray,
    unordered: np.ndarray,
    order: np.ndarray,
    most_points: int,
) -> None:
    for child in range(len(cards)):
        for move in range(MOST_MOVES):
            die, question = (
                dice[child, move],
                cards[child, int(dice[child, move, 0] * cards.shape[1])],
            )
            column, bins, points = question[0], question[1], question[2]
            if die[1] < SWAP or points == 0:
                column, bins = fresh[child, move, 0], fresh[child, move, 1]
                keeps_its_weight = points != 0 and die[2] < 0.5
                points = abs(points) if keeps_its_weight else 1 + int(die[3] * most_points)
                points *= fresh[child, move, 2]
            elif die[1] >= SWAP + SHIFT:
                points = min(most_points, max(-most_points, points + (1 if die[2] < 0.5 else -1)))
                points *= die[3] > 0.05  # now and then, the question goes
            elif unordered[column]:
                bins ^= 1 << order[column, 1 + int(die[2] * (sizes[column] - 1))]
            else:
                ranges = ~(-1 << sizes[column]) - 1
                for _ in range(1 + int(die[3] * LONGEST_SHIFT)):
                    upper = ranges ^ bins if bins & 2 else bins
                    edge = upper & -upper if upper else 1 << sizes[column] - 1
                    bins ^= edge >> 1 & ranges if upper and die[2] < 0.5 else edge
            question[0], question[1], question[2] = column, bins, points
            if die[4] > ANOTHER_MOVE:
                break


@kernel
def _tidy(cards: np.ndarray, sizes: np.ndarray, closed: np.ndarray, spare: np.ndarray) -> None:
    """Drop questions that are repeated or have one answer, sort, and reduce the points."""
    for card in cards:
        kept = divisor = 0
        for place in range(len(card)):
            column, bins, points = card[place, 0], card[place, 1], card[place, 2]
            if closed[column] and bins & 2:
                bins, points = bins ^ ~(-1 << sizes[column]) - 1, -points
            slot = 0
            while slot < kept and (card[slot, 0], card[slot, 1]) < (column, bins):
                slot += 1
            repeated = slot < kept and card[slot, 0] == column and card[slot, 1] == bins
            if points == 0 or bins == 0 or repeated:
                continue
            for later in range(kept, slot, -1):
                for gene in range(3):
                    card[later, gene] = card[later - 1, gene]
            card[slot, 0], card[slot, 1], card[slot, 2] = column, bins, points
            kept, divisor = kept + 1, math.gcd(divisor, points)
        if kept == 0:
            card[0, 0], card[0, 1], card[0, 2] = spare[0], spare[1], spare[2]
            kept = divisor = 1
        for place in range(len(card)):
            card[place, 2] //= divisor
            if place >= kept:
                card[place, 0] = card[place, 1] = card[place, 2] = 0
