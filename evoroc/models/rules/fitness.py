"""A rule set's fitness: the gap at the target, when every rule is deployed."""

import math

import numpy as np

from evoroc.models.questions.bitsets import ONE, VALUE_BANDS, words_of
from evoroc.models.questions.kernel import read_rates
from evoroc.models.rules.bins import RuleBins
from evoroc.models.rules.kernel import count_flagged
from evoroc.models.rules.options import LONGEST_RULE
from evoroc.roc.sample import Sample, mean_one
from evoroc.target import Target
from evoroc.targets.kind import SLACK

# For flagging a whole budget too many or too few. A small miss is free.
MISS_CHARGE, FREE_MISS = 0.1, 0.02
# In units of 1 / sqrt(positives), the scale of a rate's sampling error.
CONDITION_CHARGE = 0.01
CATEGORY_CHARGE = 0.015  # for each that a condition picks out of more than three
LEFT_OUT_CHARGE = 10.0  # for a required column, which no gain in a rate can pay


class RuleFitness:
    """Lower is better: the signed gap of `Fitness`, on smoothed labels, with charges.

    A set that flags too few is filled up with random rows, and one that flags too many is thinned
    at random. So the best sets spend just the budget.
    """

    def __init__(
        self,
        bins: RuleBins,
        sample: Sample,
        smoothed: np.ndarray,
        target: Target,
        kind: str = "balanced",
        cut_off: Target | None = None,
    ) -> None:
        """`cut_off` is the target in the population, where `target` stands in for it."""
        self._bins, self._prior_odds, self._cut_off = bins, sample.prior_odds, cut_off or target
        self._valued, aim = sample.value is not None, target.kind
        bands = words_of(bins.codes, bins.first, sample, smoothed)
        self._bitsets, self._values = [b.bitsets for b in bands], np.array([b.value for b in bands])
        # What each row of a word adds to the rows, the smoothed positives and the true ones.
        self._worth = [
            np.array(np.broadcast_arrays(_or_one(b.row_weights), b.smoothed, b.outcomes), np.uint32)
            for b in bands
        ]
        everyone = (np.bitwise_count(own[0]).astype(float) for own in self._bitsets)
        self._totals = np.array([w @ rows for w, rows in zip(self._worth, everyone, strict=True)]).T
        self._has_ties = sample.value is None or len(np.unique(sample.value)) <= VALUE_BANDS

        a_catch = (aim.budgeted == "rows") - aim.alarms_a_catch * (1 + SLACK)
        self._aim = aim.promises.get("ca", 0.0), float(aim.budget_share), float(a_catch)
        self._goals = np.array([aim.promises.get(rate, 1.0) for rate in ("ca", "cr")])
        self._measured = np.isin(["ca_at_cr", "cr_at_ca"], aim.measures)
        self._classes = self._measured * np.bincount(~sample.positive, mean_one(sample.weight))
        self._scales = self._classes if kind == "count" else self._measured * 1.0
        self._noise = 1 / math.sqrt(sample.positives)

    def __call__(self, sets: np.ndarray) -> np.ndarray:
        sets = _shaped(sets)
        cells = self._cells(sets, smoothed=True)
        gaps = (self._goals - read_rates(cells, ONE, *self._aim)) @ self._scales
        charges = self._noise * condition_charges(sets, self._bins).sum(axis=(1, 2))
        charges += MISS_CHARGE * np.clip(self._misses(cells) - FREE_MISS, 0, None)
        charges += LEFT_OUT_CHARGE * self.left_out(sets)
        return np.asarray(gaps + self._scales.sum() * charges)

    def describe(self, sets: np.ndarray) -> np.ndarray:
        """(sets, 3): both rates on the true outcomes, and the gap in rows."""
        rates = read_rates(self._cells(_shaped(sets), smoothed=False), ONE, *self._aim)
        in_gap = np.rint((self._goals - rates) @ self._classes)
        return np.column_stack([np.where(self._measured, rates, np.nan), in_gap])

    def misses(self, sets: np.ndarray) -> np.ndarray:
        """How far each whole set lies from the target, as a share of its budget."""
        return self._misses(self._cells(_shaped(sets), smoothed=True))

    def left_out(self, sets: np.ndarray) -> np.ndarray:
        """How many required columns each set lacks."""
        sets = _shaped(sets)
        asks = ((sets[..., 0] == own) & (sets[..., 1] != 0) for own in self._bins.required)
        return sum((~own.any(axis=(1, 2)) for own in asks), np.zeros(len(sets)))

    def _misses(self, cells: np.ndarray) -> np.ndarray:
        if not self._has_ties:
            return np.zeros(len(cells))
        rows, hits, won = cells[:, [0, 1, -1], ::-1].cumsum(axis=2).swapaxes(0, 1)
        counts = self._prior_odds * hits / ONE, rows - hits / ONE, won
        return np.asarray(self._cut_off.kind.misses(*counts)[:, :-1].min(axis=1))

    def _cells(self, sets: np.ndarray, *, smoothed: bool) -> np.ndarray:
        """For `read_rates`: the unflagged and the flagged rows, or with values, each band's."""
        sums, everyone = [0, 1 if smoothed else 2], np.zeros(2, np.int64)
        counts = [
            count_flagged(bitsets, self._bins.first, sets, everyone, worth[sums])
            for bitsets, worth in zip(self._bitsets, self._worth, strict=True)
        ]
        flagged = np.stack(counts, axis=2, dtype=float)
        cells = np.concatenate([self._totals[sums] - flagged, flagged], axis=2)
        return self._by_expected_value(cells) if self._valued else cells

    def _by_expected_value(self, cells: np.ndarray) -> np.ndarray:
        """In order of probability times value, with the positives' value as a third line."""
        rows, hits = cells.reshape(len(cells), 2, 2, -1).sum(axis=3).swapaxes(0, 1)
        shares = np.maximum.accumulate(hits / ONE / rows.clip(1), axis=1)
        odds = shares * self._prior_odds
        expected = (odds / (odds + 1 - shares))[:, :, None] * self._values
        order = expected.reshape(len(cells), 1, -1).argsort(kind="stable")
        won = cells[:, 1:] * np.tile(self._values, 2)
        return np.take_along_axis(np.concatenate([cells, won], axis=1), order, axis=2)


def condition_charges(conditions: np.ndarray, bins: RuleBins) -> np.ndarray:
    """Of an array of (column, set of bins). A list that is picked from many fits noise easily."""
    listed, sizes = np.bitwise_count(conditions[..., 1]), bins.sizes
    picked = (bins.unordered & (sizes > 4))[conditions[..., 0]] * listed
    return np.asarray(CONDITION_CHARGE * (listed > 0) + CATEGORY_CHARGE * picked)


def _shaped(sets: np.ndarray) -> np.ndarray:
    return np.require(sets, np.int64, ["C", "W"]).reshape(len(sets), -1, LONGEST_RULE, 2)


def _or_one(row_weights: np.ndarray | None) -> np.ndarray | int:
    return 1 if row_weights is None else row_weights
