"""A scorecard's fitness: the gap at the target, read from a histogram of its totals."""

import math

import numpy as np
from scipy.special import log_expit

from evoroc.models.questions.kernel import read_rates
from evoroc.models.scorecard.kernel import count_cells
from evoroc.models.scorecard.rows import BinnedRows
from evoroc.models.scorecard.stepwise import losses
from evoroc.roc.sample import mean_one
from evoroc.target import Target
from evoroc.targets.kind import SLACK

# For a nearest cut-off that misses the target by its whole budget. A small miss is free.
MISS_CHARGE, FREE_MISS = 0.05, 0.03
LOSS_CHARGE = 0.05  # for a unit of the stepwise fit's loss, in rows of the rarer class
MARGIN = 2.0  # in log odds, by which the histogram is wider than the smooth fit's range
MOST_CELLS = 2000
VALUE_CELLS, LEAST_VALUE = 30, 1e-6  # for each factor of e; and as a share of the largest value


class ScorecardFitness:
    """Lower is better. It is the signed gap across ties, on smoothed labels, with charges for a
    worse logistic fit and for having no cut-off near the target.
    """

    def __init__(self, rows: BinnedRows, target: Target, kind: str, cut_off: Target) -> None:
        """`cut_off` is the target in the population, where `target` stands in for it."""
        self._rows, sample, aim, factor = rows, rows.sample, target.kind, rows.scale.factor
        self._cut_off, self._prior_odds = cut_off.kind, sample.prior_odds
        low, high = rows.log_odds.min() - MARGIN, rows.log_odds.max() + MARGIN
        totals = np.arange(math.ceil((high - low) * factor))
        self._mean_total = (rows.log_odds.mean() - low) * factor
        above = (
            np.bincount(own, minlength=len(c.shares))[::-1].cumsum()[::-1]
            for own, c in zip(rows.ranks, rows.columns, strict=True)
        )
        self._above = np.concatenate(list(above)) / len(sample)
        self._shifts, cells = None, totals // math.ceil(len(totals) / MOST_CELLS)
        if (value := sample.value) is not None:  # cells are steps of log(probability * value)
            cells = VALUE_CELLS * log_expit(low + totals / factor + math.log(self._prior_odds))
            logs = np.log((value / value.max()).clip(LEAST_VALUE))
            self._shifts = np.rint(VALUE_CELLS * (logs - logs.min())).astype(np.uint32)
        self._cell_of = np.rint(cells - cells[0]).astype(np.uint32)
        self._cells = 1 + int(
            self._cell_of[-1] + (0 if self._shifts is None else self._shifts.max())
        )
        self._smoothed, self._outcomes = map(self._amounts, (rows.labels, sample.positive))

        budget_a_catch = float(aim.budgeted == "rows") - aim.alarms_a_catch * (1 + SLACK)
        self._aim = (aim.promises.get("ca", 0.0), float(aim.budget_share), budget_a_catch)
        self._measured = np.array([name in aim.measures for name in ("ca_at_cr", "cr_at_ca")])
        self._goals = np.array([aim.promises.get("ca", 1), aim.promises.get("cr", 1)])
        self._classes = np.bincount(~sample.positive, mean_one(sample.weight)) * self._measured
        self._scales = self._classes if kind == "count" else self._measured * 1.0
        self._least_loss = losses(rows.cuts, rows.stepwise.reshape(1, 2, -1))[0]
        self._loss_charge = LOSS_CHARGE / min(rows.weight @ own for own in sample.classes.values())

    def __call__(self, cards: np.ndarray) -> np.ndarray:
        counts = self._counts(cards, self._smoothed)
        gaps = (self._goals - read_rates(counts, 1, *self._aim)) @ self._scales
        worse = losses(self._rows.cuts, cards.reshape(len(cards), 2, -1)) - self._least_loss
        far = np.clip(self._misses(counts) - FREE_MISS, 0, 1)
        return np.asarray(
            gaps + self._scales.sum() * (self._loss_charge * worse + MISS_CHARGE * far)
        )

    def describe(self, cards: np.ndarray) -> np.ndarray:
        """(cards, 3): both rates across ties on the true outcomes, and the gap in rows."""
        rates = read_rates(self._counts(cards, self._outcomes), 1, *self._aim)
        rows = np.rint((self._goals - rates) @ self._classes)
        return np.column_stack([np.where(self._measured, rates, np.nan), rows])

    def misses(self, cards: np.ndarray) -> np.ndarray:
        """How far each card's nearest cut-off lies from the target, as a share of its budget."""
        return self._misses(self._counts(cards, self._smoothed))

    def _misses(self, counts: np.ndarray) -> np.ndarray:
        flagged = counts[:, :, ::-1].cumsum(axis=2)
        caught, alarms = self._prior_odds * flagged[:, 1], flagged[:, 0] - flagged[:, 1]
        return self._cut_off.misses(caught, alarms, flagged[:, -1]).min(axis=1)

    def _amounts(self, labels: np.ndarray) -> list[np.ndarray]:
        """A row's weight and its label share one complex number, so that one pass adds up both."""
        weight, value = self._rows.weight, self._rows.sample.value
        return [weight * (1 + 1j * labels), *([] if value is None else [weight * labels * value])]

    def _counts(self, cards: np.ndarray, amounts: list[np.ndarray]) -> np.ndarray:
        """(cards, 2 or 3, cells): the rows, the positives and their value."""
        both, *values = (self._sums(cards, own, self._shifts, self._cells) for own in amounts)
        return np.stack([both.real, both.imag, *values], axis=1)

    def _sums(
        self, cards: np.ndarray, amounts: np.ndarray, shifts: np.ndarray | None, cells: int
    ) -> np.ndarray:
        rows, (cuts, jumps) = self._rows, cards.reshape(len(cards), 2, -1).swapaxes(0, 1)
        columns = rows.cuts.column[cuts]
        levels = (cuts - rows.cuts.first[columns]).astype(np.uint8)
        starts = np.rint(self._mean_total - (jumps * self._above[cuts]).sum(axis=1)).astype(
            np.int32
        )
        arguments = columns, levels, jumps.copy(), starts, self._cell_of, shifts, amounts, cells
        return np.asarray(count_cells(rows.ranks, *arguments))
