"""Cuts and rates in plain float64 NumPy. This is their definition.

A row is flagged when its score is at least the threshold. Tied rows stay together, and
nothing is interpolated.
"""

import math
from dataclasses import dataclass

import numpy as np

from evoroc.roc.sample import Sample


@dataclass(frozen=True)
class OperatingPoint:
    """A threshold and what it does to the rows at hand. `evoroc.operating_point` returns one.

    Attributes
    ----------
    threshold : float
        A row is flagged when its score is at least this.
    ca : float
        Correct acceptance (recall): the share of positives that are flagged.
    cr : float
        Correct rejection (specificity): the share of negatives that are left alone.
    flagged : float
        The share of all rows that are flagged.
    met : bool
        Whether the threshold meets the whole target on these rows.

    Examples
    --------
    No threshold meets both of these rates, so this one keeps CR and misses CA.

    >>> import evoroc
    >>> point = evoroc.operating_point([1, 2, 3, 4], [0, 1, 0, 1], evoroc.Target(ca=1, cr=1))
    >>> point.threshold, point.ca, point.cr, point.met
    (3.5, 0.5, 1.0, False)
    """

    threshold: float
    ca: float
    cr: float
    flagged: float
    met: bool


@dataclass(frozen=True)
class Curve:
    """An ROC curve. Cut c flags the c highest distinct scores.

    Rows count by their weights. With a `base_rate`, shares of rows are those of a population with
    that share of positives.
    """

    scores: np.ndarray  # distinct, highest first
    caught: np.ndarray  # positives flagged at each cut, from cut 0
    alarms: np.ndarray  # negatives flagged at each cut
    base_rate: float | None = None
    reached: np.ndarray | None = None  # the value of the positives flagged, where rows have one

    @classmethod
    def of(cls, scores: np.ndarray, sample: Sample) -> "Curve":
        distinct, places = np.unique(-scores.astype(np.float64), return_inverse=True)

        def flagged(members: np.ndarray, weight: np.ndarray | None) -> np.ndarray:
            own = None if weight is None else weight[members]
            return np.bincount(places[members] + 1, own, len(distinct) + 1).cumsum()

        caught, alarms = (flagged(members, sample.weight) for members in sample.classes.values())
        reached = None if sample.value is None else flagged(sample.positive, sample.weighted_value)
        return cls(-distinct, caught, alarms, sample.base_rate, reached)

    @property
    def positives(self) -> float:
        """An int, where rows have no weights."""
        return self.caught.item(-1)

    @property
    def negatives(self) -> float:
        return self.alarms.item(-1)

    @property
    def won(self) -> np.ndarray:
        """What CA counts at each cut: the positives' value, or else the positives."""
        return self.caught if self.reached is None or not self.reached[-1] else self.reached

    @property
    def cas(self) -> np.ndarray:
        return self.won / self.won[-1]

    @property
    def positive_share(self) -> float:
        return self.base_rate or self.positives / (self.positives + self.negatives)

    @property
    def counts(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """`caught` and `alarms` in the population's proportions, and `won`."""
        if (rate := self.base_rate) is None:
            return self.caught, self.alarms, self.won
        caught, alarms = self.caught / self.positives, self.alarms / self.negatives
        return rate * caught, (1 - rate) * alarms, self.won

    @property
    def area(self) -> float:
        """Under the curve, with a tie counted as half."""
        return float(np.trapezoid(self.cas, self.alarms / self.negatives))

    def ca(self, cut: int) -> float:
        return self.won.item(cut) / self.won.item(-1)

    def cr(self, cut: int) -> float:
        return (self.negatives - self.alarms.item(cut)) / self.negatives

    def precision(self, cut: int) -> float:
        """The share of positives among the flagged; 0 where none is."""
        found = self.positive_share * (self.caught.item(cut) / self.positives)
        return min(1.0, found / float(self.shares(cut))) if cut else 0.0

    def shares(self, cuts: int | slice = slice(None)) -> np.ndarray:
        """The share of rows that these cuts flag."""
        caught, alarms = self.caught[cuts], self.alarms[cuts]
        if self.base_rate is None:
            return (caught + alarms) / (self.positives + self.negatives)
        rate = self.base_rate
        return rate * caught / self.positives + (1 - rate) * alarms / self.negatives

    def caught_within(self, share: float) -> float:
        """CA in this share of the rows. A list that ends inside a tie gets its part of it."""
        return float(np.interp(share, self.shares(), self.cas))

    def cut_at(self, threshold: float) -> int:
        return int(np.count_nonzero(self.scores >= threshold))

    def threshold(self, cut: int) -> float:
        """Midway to the next score, so that a last-bit difference flips no block of ties."""
        if cut == 0:
            return math.nextafter(self.scores[0], math.inf)
        if cut == len(self.scores):
            return float(self.scores[-1])
        return midway(self.scores[cut], self.scores[cut - 1])


def last_within(rising: np.ndarray, limit: float) -> int:
    return int(rising.searchsorted(limit, side="right")) - 1


def midway(low: float, high: float) -> float:
    """In (low, high], also where the two are neighbouring floats."""
    middle = low / 2 + high / 2
    return float(middle if low < middle <= high else high)
