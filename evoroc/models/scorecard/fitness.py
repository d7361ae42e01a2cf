"""A scorecard's fitness: the gap at the target, read from a histogram of its totals."""

import math

import numpy as np
from scipy.special import expit, log_expit

from evoroc.models.questions.gap import HistogramGap
from evoroc.models.scorecard.kernel import count_cells
from evoroc.models.scorecard.rows import BinnedRows
from evoroc.models.scorecard.stepwise import losses
from evoroc.target import Target

# For a nearest cut-off that misses the target by its whole budget. A small miss is free.
MISS_CHARGE, FREE_MISS = 0.05, 0.03
TRUST = 0.25  # in the outcomes, against the fit's: a rate at one point is easier to overfit
LOSS_CHARGE = 0.02  # for a unit of the stepwise fit's loss, in rows of the rarer class
MARGIN = 1.0  # in log odds, by which the histogram is wider than the smooth fit's range
MOST_CELLS = 2000
VALUE_CELLS, LEAST_VALUE = 30, 1e-6  # for each factor of e; and as a share of the largest value


class Histograms:
    """A cell is one total. With values, it is a small step of probability times value."""

    def __init__(self, rows: BinnedRows) -> None:
        self._rows, log_odds, factor = rows, rows.smooth.log_odds, rows.scale.factor
        low, high = log_odds.min() - MARGIN, log_odds.max() + MARGIN
        totals = np.arange(math.ceil((high - low) * factor))
        self._mean_total = (log_odds.mean() - low) * factor
        self._above = rows.ranked.sums(None) / len(log_odds)
        self._shifts, cells = None, totals // math.ceil(len(totals) / MOST_CELLS)
        if (value := rows.sample.value) is not None:
            cells = VALUE_CELLS * log_expit(low + totals / factor + np.log(rows.sample.prior_odds))
            logs = np.log((value / value.max()).clip(LEAST_VALUE))
            self._shifts = np.rint(VALUE_CELLS * (logs - logs.min())).astype(np.uint32)
        self._cell_of = np.rint(cells - cells[0]).astype(np.uint32)
        self.cells = 1 + int(
            self._cell_of[-1] + (0 if self._shifts is None else self._shifts.max())
        )

    def sums(self, cards: np.ndarray, amounts: np.ndarray) -> np.ndarray:
        """(cards, cells), from the lowest score up."""
        return self._counted(cards, amounts, self._shifts, self.cells)

    def by_group(self, cards: np.ndarray, amounts: np.ndarray, group_of: np.ndarray) -> np.ndarray:
        """(cards, groups, cells)."""
        groups = int(group_of.max()) + 1
        shifts = group_of * self.cells + (0 if self._shifts is None else self._shifts)
        sums = self._counted(cards, amounts, shifts.astype(np.uint32), groups * self.cells)
        return sums.reshape(len(cards), groups, self.cells)

    def _counted(
        self, cards: np.ndarray, amounts: np.ndarray, shifts: np.ndarray | None, cells: int
    ) -> np.ndarray:
        rows, (cuts, jumps) = self._rows, self._rows.unpacked(cards).swapaxes(0, 1)
        columns = rows.cuts.column[cuts]
        levels = (cuts - rows.cuts.first[columns]).astype(np.uint8)
        starts = np.rint(self._mean_total - (jumps * self._above[cuts]).sum(axis=1))
        arguments = jumps.copy(), starts.astype(np.int32), self._cell_of, shifts, amounts, cells
        return np.asarray(count_cells(rows.ranked.ranks, columns, levels, *arguments))


class ScorecardFitness:
    """Lower is better. It is the signed gap across ties, on smoothed labels, with charges for a
    worse logistic fit and for having no cut-off near the target.
    """

    def __init__(self, rows: BinnedRows, target: Target, kind: str, cut_off: Target) -> None:
        """`cut_off` is the target in the population, where `target` stands in for it."""
        self._rows, self._cut_off, self.histograms = rows, cut_off.kind, Histograms(rows)
        self._gap, self._prior_odds = (
            HistogramGap(target, rows.sample, kind, 1),
            rows.sample.prior_odds,
        )
        probabilities = expit(rows.smooth.log_odds)
        labels = probabilities + TRUST * (rows.smooth.labels - probabilities)
        self._smoothed = self._amounts(labels)
        self._least_loss = self._losses(rows.stepwise[None])[0]
        self._rarer = min(rows.weight @ own for own in rows.sample.classes.values())

    def __call__(self, cards: np.ndarray) -> np.ndarray:
        counts = self._counts(cards, self._smoothed)
        counts = counts.compress(counts[:, 0].any(axis=0), axis=2)
        worse = (self._losses(cards) - self._least_loss) / self._rarer
        far = np.clip(self._cut_off.misses(*self._flagged(counts)).min(axis=1) - FREE_MISS, 0, 1)
        return self._gap(counts, LOSS_CHARGE * worse + MISS_CHARGE * far)

    def describe(self, cards: np.ndarray) -> np.ndarray:
        """On the true outcomes."""
        return self._gap.describe(self._counts(cards, self._amounts(self._rows.sample.positive)))

    def flagged(self, cards: np.ndarray) -> tuple[np.ndarray, ...]:
        """As `Curve.counts`, each (cards, cells): what a cell and all higher ones hold."""
        return self._flagged(self._counts(cards, self._smoothed))

    def misses(self, cards: np.ndarray) -> np.ndarray:
        """How far each card's nearest cut-off lies from the target, as a share of its budget."""
        return np.asarray(self._cut_off.misses(*self.flagged(cards)).min(axis=1))

    def _losses(self, cards: np.ndarray) -> np.ndarray:
        return np.asarray(losses(self._rows.cuts, self._rows.unpacked(cards)))

    def _flagged(self, counts: np.ndarray) -> tuple[np.ndarray, ...]:
        flagged = counts[:, :, ::-1].cumsum(axis=2)
        return self._prior_odds * flagged[:, 1], flagged[:, 0] - flagged[:, 1], flagged[:, -1]

    def _amounts(self, labels: np.ndarray) -> list[np.ndarray]:
        """A row's weight and its label share one complex number, so that one pass adds up both."""
        weight, value = self._rows.weight, self._rows.sample.value
        return [weight * (1 + 1j * labels), *([] if value is None else [weight * labels * value])]

    def _counts(self, cards: np.ndarray, amounts: list[np.ndarray]) -> np.ndarray:
        """(cards, 2 or 3, cells): the rows, the positives and their value."""
        both, *values = (self.histograms.sums(cards, own) for own in amounts)
        return np.stack([both.real, both.imag, *values], axis=1)
