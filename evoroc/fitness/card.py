"""A card's fitness: the gap at the target, read from a histogram of its totals."""

import math

import numpy as np

from evoroc.fitness.card_kernel import WORD, count_totals, pack, read_rates
from evoroc.settings import MOST_POINTS
from evoroc.target import Target

ONE = 1 << 16  # a positive's worth, so that sums are whole and exact
# A row's outcome is mixed with its fitted chance, which counts as much at this many positives.
STEADYING_POSITIVES = 400
WHOLE_BLOCKS = 0.05  # the weight of the rates by whole blocks, beside those across ties
# Charges, in units of 1 / sqrt(positives), the scale of a rate's sampling error.
QUESTION_CHARGE = 0.002
CATEGORY_CHARGE = 0.012  # for each category past two that a set could choose from


class CardFitness:
    """Lower is better. Cards are rows of (column, set of bins as bits, points), flattened.

    It is the signed gap of `Fitness`, but read across ties, on steadied outcomes, and with a
    charge for each question. Without `chances`, outcomes count as they are.
    """

    def __init__(
        self,
        codes: np.ndarray,
        sizes: np.ndarray,
        unordered: np.ndarray,
        positive: np.ndarray,
        chances: np.ndarray | None,
        target: Target,
        kind: str,
    ) -> None:
        positives, aim = int(positive.sum()), target.kind
        negatives, trust = len(positive) - positives, positives / (positives + STEADYING_POSITIVES)
        steadied = positive * 1.0 if chances is None else trust * positive + (1 - trust) * chances
        # Sorted, so that the rows of a word are alike and can share one worth.
        members = (np.flatnonzero(own) for own in (positive, ~positive))
        in_order = (own[steadied[own].argsort(kind="stable")] for own in members)
        rows = np.concatenate([np.r_[own, np.full(-len(own) % WORD, -1)] for own in in_order])
        words = rows.reshape(-1, WORD)
        self._first = np.r_[0, sizes.cumsum()]
        self._bitsets = pack(codes, self._first, rows)
        self._outcomes = (ONE * positive[words[:, 0]]).astype(np.uint32)
        self._steadied = np.rint(ONE * steadied[words].mean(1, where=words >= 0)).astype(np.uint32)

        self._aim = (aim.promises.get("ca", 0.0), float(aim.rival_share), aim.rivals == "rows")
        self._measured = np.array([name in aim.measures for name in ("ca_at_cr", "cr_at_ca")])
        self._goals = np.array([aim.promises.get("ca", 1), aim.promises.get("cr", 1)])
        self._classes = np.array([positives, negatives]) * self._measured
        self._scales = self._classes if kind == "count" else self._measured * 1.0
        choices = unordered * np.maximum(sizes - 3, 0)
        self._charges = (QUESTION_CHARGE + CATEGORY_CHARGE * choices) / math.sqrt(positives)
        self._charges *= self._scales.sum()

    def __call__(self, cards: np.ndarray) -> np.ndarray:
        cards = cards.reshape(len(cards), -1, 3)
        rates = self._rates(cards, self._steadied)
        read = (1 - WHOLE_BLOCKS) * rates[:, :2] + WHOLE_BLOCKS * rates[:, 2:]
        charges = (self._charges[cards[:, :, 0]] * (cards[:, :, 2] != 0)).sum(axis=1)
        return ((self._goals - read) * self._scales).sum(axis=1) + charges

    def describe(self, cards: np.ndarray) -> np.ndarray:
        """(cards, 3): both rates across ties on the true outcomes, and the gap in rows."""
        rates = self._rates(cards.reshape(len(cards), -1, 3), self._outcomes)[:, :2]
        rows = np.rint(((self._goals - rates) * self._classes).sum(axis=1))
        return np.column_stack([np.where(self._measured, rates, np.nan), rows])

    def _rates(self, cards: np.ndarray, worth: np.ndarray) -> np.ndarray:
        totals = MOST_POINTS * cards.shape[1] + 1
        counts = count_totals(self._bitsets, self._first, worth, np.array(cards), totals)
        return read_rates(counts, ONE, *self._aim)
