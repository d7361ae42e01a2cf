"""A card's fitness: the gap at the target, read from a histogram of its totals."""

import math

import numpy as np

from evoroc.models.card.kernel import count_totals
from evoroc.models.card.options import MOST_POINTS
from evoroc.models.questions.bitsets import ONE, VALUE_BANDS, words_of
from evoroc.models.questions.kernel import read_rates
from evoroc.roc.sample import Sample, mean_one
from evoroc.target import Target
from evoroc.targets.kind import SLACK

# A row's outcome is mixed with its fitted probability, which counts as much at this many positives.
SMOOTHING_POSITIVES = 400
# For a nearest cut-off that misses the target by its whole budget. A small miss is free.
MISS_CHARGE, FREE_MISS = 0.05, 0.03
# Charges, in units of 1 / sqrt(positives), the scale of a rate's sampling error.
QUESTION_CHARGE = 0.002
CATEGORY_CHARGE = 0.012  # for each category past two that a set could choose from
PRIOR_NEGATIVES = 3  # negatives added to each total, so that a few rows give it no high probability


class CardFitness:
    """Lower is better. Cards are rows of (column, set of bins as bits, points), flattened.

    It is the signed gap of `Fitness`, but read across ties, on smoothed labels, and with a
    charge for each question and for having no cut-off near the target. Without `probabilities`,
    labels count as they are.
    """

    def __init__(
        self,
        codes: np.ndarray,
        sizes: np.ndarray,
        unordered: np.ndarray,
        sample: Sample,
        probabilities: np.ndarray | None,
        target: Target,
        kind: str,
        cut_off: Target | None = None,
    ) -> None:
        """`cut_off` is the target in the population, where `target` stands in for it."""
        positive, positives, aim = sample.positive, sample.positives, target.kind
        trust = positives / (positives + SMOOTHING_POSITIVES)
        smoothed = (
            positive * 1.0
            if probabilities is None
            else trust * positive + (1 - trust) * probabilities
        )
        self._first = np.r_[0, sizes.cumsum()]
        self._bands = words_of(codes, self._first, sample, smoothed)
        self._rows, self._valued = len(positive), sample.value is not None
        self._prior_odds, self._target = sample.prior_odds, (cut_off or target).kind
        # Times many different values, a total is no longer one block.
        self._has_ties = sample.value is None or len(np.unique(sample.value)) <= VALUE_BANDS

        budget_a_catch = float(aim.budgeted == "rows") - aim.alarms_a_catch * (1 + SLACK)
        self._aim = (aim.promises.get("ca", 0.0), float(aim.budget_share), budget_a_catch)
        self._measured = np.array([name in aim.measures for name in ("ca_at_cr", "cr_at_ca")])
        self._goals = np.array([aim.promises.get("ca", 1), aim.promises.get("cr", 1)])
        classes = np.bincount(~positive, mean_one(sample.weight))
        self._classes = classes * self._measured
        self._scales = self._classes if kind == "count" else self._measured * 1.0
        choices = unordered * np.maximum(sizes - 3, 0)
        self._charges = (QUESTION_CHARGE + CATEGORY_CHARGE * choices) / math.sqrt(positives)
        self._charges *= self._scales.sum()

    def __call__(self, cards: np.ndarray) -> np.ndarray:
        cards = cards.reshape(len(cards), -1, 3)
        cells = self._cells(cards, smoothed=True)
        gaps = (self._goals - read_rates(cells, ONE, *self._aim)) * self._scales
        charges = (self._charges[cards[:, :, 0]] * (cards[:, :, 2] != 0)).sum(axis=1)
        far = np.clip(self._misses(cells) - FREE_MISS, 0, 1)
        return gaps.sum(axis=1) + charges + MISS_CHARGE * self._scales.sum() * far

    def describe(self, cards: np.ndarray) -> np.ndarray:
        """(cards, 3): both rates across ties on the true outcomes, and the gap in rows."""
        cells = self._cells(cards.reshape(len(cards), -1, 3), smoothed=False)
        rates = read_rates(cells, ONE, *self._aim)
        rows = np.rint(((self._goals - rates) * self._classes).sum(axis=1))
        return np.column_stack([np.where(self._measured, rates, np.nan), rows])

    def misses(self, cards: np.ndarray) -> np.ndarray:
        """How far each card's nearest cut-off lies from the target, as a share of its budget."""
        return self._misses(self._cells(cards.reshape(len(cards), -1, 3), smoothed=True))

    def _misses(self, cells: np.ndarray) -> np.ndarray:
        if not self._has_ties:
            return np.zeros(len(cells))
        return self._target.misses(*self._counts(cells)).min(axis=1)

    def cuts(self, cards: np.ndarray) -> tuple[tuple[np.ndarray, ...], np.ndarray | None]:
        """`Curve.counts` from the top cell down. With values, also the cells' rising order."""
        cells, order = self._ordered_cells(cards, smoothed=True)
        return self._counts(cells), order

    def _counts(self, cells: np.ndarray) -> tuple[np.ndarray, ...]:
        flagged = cells[:, :, ::-1].cumsum(axis=2, dtype=float)
        caught = flagged[:, 1] / ONE
        return self._prior_odds * caught, flagged[:, 0] - caught, flagged[:, -1]

    def _cells(self, cards: np.ndarray, *, smoothed: bool) -> np.ndarray:
        return self._ordered_cells(cards, smoothed=smoothed)[0]

    def _ordered_cells(
        self, cards: np.ndarray, *, smoothed: bool
    ) -> tuple[np.ndarray, np.ndarray | None]:
        cards, totals = np.array(cards), MOST_POINTS * cards.shape[1] + 1
        counts = [
            count_totals(
                own.bitsets,
                self._first,
                own.row_weights,
                own.smoothed if smoothed else own.outcomes,
                cards,
                totals,
            )
            for own in self._bands
        ]
        return self._by_expected_value(counts) if self._valued else (counts[0], None)

    def _by_expected_value(self, counts: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """A cell for each total and band of values, in order of probability times value."""
        cells, values = np.stack(counts, axis=2, dtype=float), [own.value for own in self._bands]
        rows, hits = cells.sum(axis=2).swapaxes(0, 1)
        prior = PRIOR_NEGATIVES * rows[0].sum() / self._rows
        probabilities = np.maximum.accumulate(hits / (rows + prior), axis=1)
        probabilities /= (
            1 + (self._prior_odds - 1) * probabilities
        )  # in proportion to the population's
        order = (
            (probabilities[:, None] * np.c_[values]).reshape(len(cells), -1).argsort(kind="stable")
        )
        cells = np.concatenate([cells, cells[:, 1:] * np.c_[values]], axis=1)
        return np.take_along_axis(cells.reshape(len(cells), 3, -1), order[:, None], axis=2), order
