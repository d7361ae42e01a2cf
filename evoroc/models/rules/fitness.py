"""A rule set's fitness: the gap at the target, when every rule is deployed."""

import math

import numpy as np

from evoroc.models.questions.bitsets import ONE, VALUE_BANDS, Words, words_of
from evoroc.models.questions.kernel import read_rates
from evoroc.models.rules.bins import RuleBins
from evoroc.models.rules.kernel import SPAN, count_flagged
from evoroc.models.rules.options import LONGEST_RULE
from evoroc.roc.sample import Sample, mean_one
from evoroc.target import Target
from evoroc.targets.kind import SLACK

# For flagging a whole budget too many or too few. A small miss is free.
MISS_CHARGE, FREE_MISS = 0.1, 0.02
# In units of 1 / sqrt(positives), the scale of a rate's sampling error.
CONDITION_CHARGE = 0.004
CATEGORY_CHARGE = 0.005  # for each that a condition picks out of more than three
LEFT_OUT_CHARGE = 10.0  # for a required column, which no gain in a rate can pay
# Of the flags, that must come from the rules with a required column alone. A token rule would be
# the first that a threshold drops.
REQUIRED_SHARE = 0.3


class Counter:
    """(sets, 2, 2): the rows and their labels' sum, where no rule fires and where any does."""

    def __init__(self, words: Words, first: np.ndarray, labels: np.ndarray | None = None) -> None:
        """By default the labels are the outcomes."""
        labels = words.outcomes if labels is None else labels
        weights = np.ones_like(labels) if words.row_weights is None else words.row_weights
        self._arrays = words.bitsets, first, np.array([weights, labels])
        self._totals = self._arrays[2] @ np.bitwise_count(words.bitsets[0]).astype(np.uint64)

    def __call__(self, sets: np.ndarray) -> np.ndarray:
        flagged = np.zeros((len(sets), 2), np.uint64)
        count_flagged(*self._arrays, _shaped(sets), np.zeros((5, SPAN), np.uint64), flagged)
        return np.stack([self._totals - flagged, flagged], axis=2, dtype=float)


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
        self._values = np.array([words.value for words in bands])
        self._smoothed = [Counter(words, bins.first, words.smoothed) for words in bands]
        self._exact = [Counter(words, bins.first) for words in bands]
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
        cells, _ = self._cells(sets, self._smoothed)
        gaps = (self._goals - read_rates(cells, ONE, *self._aim)) @ self._scales
        charges = self._noise * condition_charges(sets, self._bins).sum(axis=(1, 2))
        charges += MISS_CHARGE * np.clip(self._misses(cells) - FREE_MISS, 0, None)
        if self._bins.required:
            charges += LEFT_OUT_CHARGE * self.left_out(sets)
        return np.asarray(gaps + self._scales.sum() * charges)

    def describe(self, sets: np.ndarray, smoothed: bool = False) -> np.ndarray:
        """(sets, 3): both rates, by default on the true outcomes, and the gap in rows."""
        cells, _ = self._cells(sets, self._smoothed if smoothed else self._exact)
        rates = read_rates(cells, ONE, *self._aim)
        in_gap = np.rint((self._goals - rates) @ self._classes)
        return np.column_stack([np.where(self._measured, rates, np.nan), in_gap])

    def misses(self, sets: np.ndarray) -> np.ndarray:
        """How far each whole set lies from the target, as a share of its budget."""
        return self._misses(self._cells(sets, self._smoothed)[0])

    def cuts(self, sets: np.ndarray) -> tuple[tuple[np.ndarray, ...], np.ndarray | None]:
        """`Curve.counts` of each set's cut-offs, and with values the order of its cells."""
        cells, order = self._cells(sets, self._smoothed)
        return self._counts(cells), order

    def left_out(self, sets: np.ndarray) -> np.ndarray:
        """1 for each required column that a set lacks, and a little for each of too few flags."""
        sets, faults = _shaped(sets), np.zeros(len(sets))

        def flagged(own: np.ndarray) -> np.ndarray:
            return np.asarray(sum(counter(own)[:, 0, 1] for counter in self._exact))

        every = flagged(sets).clip(1)
        for column in self._bins.required:
            asks = ((sets[..., 0] == column) & (sets[..., 1] != 0)).any(axis=2)
            share = 1 - flagged(sets * ~asks[:, :, None, None]) / every
            faults += ~asks.any(axis=1) + (REQUIRED_SHARE - share).clip(0) / 2
        return faults

    def _misses(self, cells: np.ndarray) -> np.ndarray:
        if not self._has_ties:
            return np.zeros(len(cells))
        return np.asarray(self._cut_off.kind.misses(*self._counts(cells))[:, :-1].min(axis=1))

    def _counts(self, cells: np.ndarray) -> tuple[np.ndarray, ...]:
        flagged = cells[:, :, ::-1].cumsum(axis=2)
        caught = flagged[:, 1] / ONE
        return self._prior_odds * caught, flagged[:, 0] - caught, flagged[:, -1]

    def _cells(
        self, sets: np.ndarray, counters: list[Counter]
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """For `read_rates`: the unflagged and the flagged rows.

        With values, those of each band, in order of probability times value, and that order.
        """
        if not self._valued:
            return counters[0](sets), None
        cells = np.stack([counter(sets) for counter in counters], axis=3)
        rows, hits = cells.sum(axis=3).swapaxes(0, 1)
        shares = np.maximum.accumulate(hits / ONE / rows.clip(1), axis=1)
        odds = shares * self._prior_odds
        expected = (odds / (odds + 1 - shares))[:, :, None] * self._values
        order = expected.reshape(len(sets), 1, -1).argsort(kind="stable")
        cells = np.concatenate([cells, cells[:, 1:] * self._values], axis=1)
        return np.take_along_axis(cells.reshape(len(sets), 3, -1), order, axis=2), order


def condition_charges(conditions: np.ndarray, bins: RuleBins) -> np.ndarray:
    """Of an array of (column, set of bins). A list that is picked from many fits noise easily."""
    listed, is_long = np.bitwise_count(conditions[..., 1]), bins.unordered & (bins.sizes > 4)
    charges = CONDITION_CHARGE * (listed > 0)
    return np.asarray(charges + (CATEGORY_CHARGE * is_long).take(conditions[..., 0]) * listed)


def _shaped(sets: np.ndarray) -> np.ndarray:
    return np.require(sets, np.int64, ["C", "W"]).reshape(len(sets), -1, LONGEST_RULE, 2)
