"""Thresholds and rates in plain float64 NumPy. This is their definition.

A row is flagged when its score is at least the threshold. Tied rows stay together, and
nothing is interpolated.
"""

import math
from dataclasses import dataclass

import numpy as np

from evoroc.roc.guarantee import certified_rank, upper_bound
from evoroc.target import Target


@dataclass(frozen=True)
class OperatingPoint:
    """A threshold and what it does to the rows at hand. `flagged` is a share."""

    threshold: float
    ca: float
    cr: float
    flagged: float
    met: bool


@dataclass(frozen=True)
class Curve:
    """An ROC curve. Cut c flags the c highest distinct scores.

    With a `base_rate`, shares of rows are those of a population with that share of positives.
    """

    scores: np.ndarray  # distinct, highest first
    caught: np.ndarray  # positives flagged at each cut, from cut 0
    alarms: np.ndarray  # negatives flagged at each cut
    base_rate: float | None = None

    @classmethod
    def of(
        cls, scores: np.ndarray, positive: np.ndarray, base_rate: float | None = None
    ) -> "Curve":
        distinct, places = np.unique(-scores.astype(np.float64), return_inverse=True)
        caught, alarms = (
            np.bincount(places[members] + 1, minlength=len(distinct) + 1).cumsum()
            for members in (positive, ~positive)
        )
        return cls(-distinct, caught, alarms, base_rate)

    @property
    def positives(self) -> int:
        return int(self.caught[-1])

    @property
    def negatives(self) -> int:
        return int(self.alarms[-1])

    def ca(self, cut: int) -> float:
        return int(self.caught[cut]) / self.positives

    def cr(self, cut: int) -> float:
        return (self.negatives - int(self.alarms[cut])) / self.negatives

    def shares(self, cuts: int | slice = slice(None)) -> np.ndarray:
        """The share of rows that these cuts flag."""
        caught, alarms = self.caught[cuts], self.alarms[cuts]
        if self.base_rate is None:
            return (caught + alarms) / (self.positives + self.negatives)
        rate = self.base_rate
        return rate * caught / self.positives + (1 - rate) * alarms / self.negatives

    def cut_at(self, threshold: float) -> int:
        return int(np.count_nonzero(self.scores >= threshold))

    def cut_at_ca(self, target: Target) -> int:
        """theta_CA: the highest cut that catches enough positives."""
        return int(self.caught.searchsorted(target.positives_needed(self.positives)))

    def held_cut(self, target: Target) -> int:
        """The best cut that keeps the held rate: theta_CR, where the target has a CR."""
        allowed = target.flags_allowed(self.positives, self.negatives)
        if target.cr is not None:
            return _last_within(self.alarms, allowed)
        if target.contact is None:
            return self.cut_at_ca(target)
        if self.base_rate is None:
            return _last_within(self.caught + self.alarms, allowed)
        return _last_within(self.shares(), target.contact)

    def certified_cut(self, target: Target, confidence: float) -> int:
        """The best cut that keeps the held rate on new rows, with this confidence."""
        rank = certified_rank(target, self.positives, self.negatives, confidence)
        if target.cr is not None:
            return _last_within(self.alarms, self.negatives - rank)
        if target.contact is None:
            return int(self.caught.searchsorted(rank))
        if self.base_rate is None:
            return _last_within(self.caught + self.alarms, self.positives + self.negatives - rank)
        # The rows are no sample of the population, so bound each class at half the risk.
        risk = (1 - confidence) / 2
        bounds = self.base_rate * upper_bound(self.caught, self.positives, risk)
        bounds += (1 - self.base_rate) * upper_bound(self.alarms, self.negatives, risk)
        return max(0, _last_within(bounds, target.contact))

    def rates(self, target: Target) -> tuple[float, float]:
        """CA at CR (or at the contact share) and CR at CA; NaN where the target has none."""
        return (
            self.ca(self.held_cut(target)) if "ca_at_cr" in target.measures else math.nan,
            self.cr(self.cut_at_ca(target)) if "cr_at_ca" in target.measures else math.nan,
        )

    def threshold(self, cut: int) -> float:
        """Midway to the next score, so that a last-bit difference flips no block of ties."""
        if cut == 0:
            return math.nextafter(self.scores[0], math.inf)
        if cut == len(self.scores):
            return float(self.scores[-1])
        return _midway(self.scores[cut], self.scores[cut - 1])

    def choose_threshold(self, target: Target, confidence: float | None = None) -> float:
        cut = self.certified_cut(target, confidence) if confidence else self.held_cut(target)
        if target.two_sided and (at_ca := self.cut_at_ca(target)) < cut:
            # Both rates hold with room. Sharing it keeps both on new rows far more often.
            cut = self.cut_at(_midway(self.scores[cut], self.scores[at_ca - 1]))
        return self.threshold(cut)

    def point(self, target: Target, threshold: float) -> OperatingPoint:
        cut = self.cut_at(threshold)
        met = (target.ca is None or cut >= self.cut_at_ca(target)) and (
            "ca_at_cr" not in target.measures or cut <= self.held_cut(target)
        )
        return OperatingPoint(threshold, self.ca(cut), self.cr(cut), float(self.shares(cut)), met)


def _last_within(rising: np.ndarray, limit: float) -> int:
    return int(rising.searchsorted(limit, side="right")) - 1


def _midway(low: float, high: float) -> float:
    """In (low, high], also where the two are neighbouring floats."""
    middle = low / 2 + high / 2
    return float(middle if low < middle <= high else high)
