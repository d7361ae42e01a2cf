"""What every kind of target answers."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import lru_cache
from typing import Any, ClassVar

import numpy as np

from evoroc.errors import InputError
from evoroc.roc.curve import Curve, OperatingPoint
from evoroc.roc.sample import Sample
from evoroc.wording import percent

IN_CA, IN_CR = np.eye(2)
SLACK = 1e-12  # a share of a sum of floats, so that its rounding cannot undo an equality
TIED_ROWS, TIED_SHARE = 4, 0.02  # a large tie; the share is of the smaller side of the cut
NEAR = 0.25  # of the target's budget: a cut-off that misses by more is far from it


@lru_cache(maxsize=64, typed=True)
def ceiling(share: float, rows: float) -> float:
    """Of share * rows, from the decimal that was typed. In floats, floor((1 - 0.9) * 10) is 0.

    A float is a sum of weights, which has no whole numbers to be rounded to.
    """
    if isinstance(rows, float):
        return share * rows - SLACK * abs(share * rows)
    return math.ceil(Fraction(str(share)) * rows)


class TargetKind(ABC):
    """The measure `ca_at_cr` is CA while a share of the `budgeted` rows is flagged, and `cr_at_ca`
    is CR while a share of the positives is. The fitness and the gradient methods need no more.
    """

    measures: ClassVar[tuple[str, ...]]
    budgeted: ClassVar[str] = "negatives"  # or "rows"
    promises: dict[str, float]  # by rate; the threshold holds the first
    budget_share = 0.0
    alarms_a_catch = 0.0  # further negatives that may be flagged, for each positive that is

    def positives_needed(self, positives: float) -> float:
        """k = ceil(ca * P), or 0 where the target has no CA."""
        return ceiling(self.promises.get("ca", 0), positives)

    def flags_allowed(self, positives: float, negatives: float) -> float:
        """m, the budgeted rows that may be flagged, or 0 where the target has no such limit."""
        return 0

    def first_budgeted(self, positives: int) -> int:
        """Among rows whose positives come first."""
        return positives if self.budgeted == "negatives" else 0

    @abstractmethod
    def held_cut(self, curve: Curve) -> int:
        """The best cut that keeps the held rate."""

    @abstractmethod
    def held_rates(self, caught: np.ndarray, alarms: np.ndarray, won: np.ndarray) -> np.ndarray:
        """The held rate at each cut, from `Curve.counts`. Cuts lie along the last axis."""

    @abstractmethod
    def certified_rank(self, positives: int, negatives: int, confidence: float) -> int:
        """The order statistic that certifies the held rate. Refuses where rows are too few."""

    @abstractmethod
    def certified_cut(self, curve: Curve, confidence: float) -> int:
        """The best cut that keeps the held rate on new rows, with this confidence."""

    @abstractmethod
    def smooth_terms(
        self, ca: float, cr: float, positive_share: float
    ) -> tuple[float, float, np.ndarray, np.ndarray]:
        """The constrained method's objective and excess, then the slopes of each in (CA, CR)."""

    @abstractmethod
    def on_roc(self, positive_share: float) -> tuple[list[float], list[float]]:
        """CA and CR of the target's point, or of its line's two ends."""

    @abstractmethod
    def cuts(self, curve: Curve) -> dict[str, int]:
        """The cuts that the target sets, by the names that figures give them."""

    def certifying(self, sample: Sample) -> tuple[np.ndarray, Sample]:
        """The rows that a guarantee counts. `certified_cut` takes the curve of these."""
        return sample.plain_draw(by_class=True)

    def certifiable(self, sample: Sample, confidence: float) -> tuple[np.ndarray, Sample]:
        """`certifying`, or a refusal where those rows are too few."""
        rows, plain = self.certifying(sample)
        try:
            self.certified_rank(plain.positives, plain.negatives, confidence)
        except InputError as error:
            if sample.weighted_value is None or len(rows) == len(sample):
                raise
            raise InputError(
                f"{error} Of rows that count unequally, a guarantee can use only a random part: "
                f"here {len(rows):,} of {len(sample):,}. Capping the largest leaves it more."
            ) from None
        return rows, plain

    def deciding_curve(self, scores: np.ndarray, sample: Sample, confidence: float | None) -> Curve:
        """Of the rows that set the threshold."""
        if not confidence:
            return Curve.of(scores, sample)
        rows, plain = self.certifiable(sample, confidence)
        return Curve.of(scores[rows], plain)

    def cut_at_ca(self, curve: Curve) -> int:
        """theta_CA: the highest cut that catches enough positives."""
        return int(curve.won.searchsorted(self.positives_needed(curve.won.item(-1))))

    def rates(self, curve: Curve) -> tuple[float, float]:
        """`ca_at_cr` and `cr_at_ca`; NaN where the target has none."""
        return (
            curve.ca(self.held_cut(curve)) if "ca_at_cr" in self.measures else math.nan,
            curve.cr(self.cut_at_ca(curve)) if "cr_at_ca" in self.measures else math.nan,
        )

    def rates_across_ties(self, curve: Curve) -> tuple[float, float]:
        """As `rates`, but as if the tied block at each threshold were split at random."""
        ca, alarms = curve.cas, curve.alarms / curve.negatives
        budgeted = curve.shares() if self.budgeted == "rows" else alarms
        ca_at_cr = float(np.interp(self.budget_share + 1e-15, budgeted, ca))
        cr_at_ca = 1 - float(np.interp(-self.promises.get("ca", 0), -ca[::-1], alarms[::-1]))
        return (
            ca_at_cr if "ca_at_cr" in self.measures else math.nan,
            cr_at_ca if "cr_at_ca" in self.measures else math.nan,
        )

    def has_ties(self, scores: np.ndarray, curve: Curve) -> bool:
        """Whether a large block of equal scores lies within two steps of one of its cuts."""
        if len(curve.scores) > len(scores) - TIED_ROWS + 1:
            return False
        rows, shares = np.unique(scores, return_counts=True)[1][::-1], curve.shares()
        for cut in self.cuts(curve).values():
            large = np.diff(shares) > TIED_SHARE * min(shares[cut], 1 - shares[cut])
            if (large & (rows >= TIED_ROWS))[max(0, cut - 2) : cut + 2].any():
                return True
        return False

    def miss(self, rate: Any) -> Any:
        """How far a held rate lies from the target, as a share of its budget: for CR 90%, of the
        10% that may be flagged. Of numbers, or of arrays.
        """
        aim = next(iter(self.promises.values()))
        return abs(rate - aim) / max(min(aim, 1 - aim), SLACK)

    def misses(self, caught: np.ndarray, alarms: np.ndarray, won: np.ndarray) -> np.ndarray:
        return self.miss(self.held_rates(caught, alarms, won))

    def nearest_cut(self, curve: Curve) -> int:
        """The cut whose held rate lies nearest the target, on either side of it."""
        misses, held = self.misses(*curve.counts), self.held_cut(curve)
        return held if misses[held] <= misses.min() else int(misses.argmin())

    def chosen_cut(self, curve: Curve, confidence: float | None) -> int:
        return self.certified_cut(curve, confidence) if confidence else self.held_cut(curve)

    def threshold(self, curve: Curve, confidence: float | None = None) -> float:
        return curve.threshold(self.chosen_cut(curve, confidence))

    def point(self, curve: Curve, threshold: float) -> OperatingPoint:
        cut = curve.cut_at(threshold)
        within = "ca_at_cr" not in self.measures or cut <= self.held_cut(curve)
        met = within and cut >= self.cut_at_ca(curve)
        flagged = float(curve.shares(cut))
        return OperatingPoint(threshold, curve.ca(cut), curve.cr(cut), flagged, met)

    def for_search(
        self, sample: Sample, start: Callable[[], np.ndarray]
    ) -> dict[str, float] | None:
        """Another target that the search must take in this one's place, by its start's scores."""
        return None

    def for_gradients(self, start: Callable[[], Curve]) -> dict[str, float] | None:
        """Another that the gradient methods must take, by their start's curve."""
        return None

    def easier(
        self, block: Mapping[str, Any], curve: Curve, confidence: float | None
    ) -> list[dict[str, float]]:
        """The nearest targets that these rows meet, where they miss this one.

        `curve` is the one that set the threshold.
        """
        return []

    def measure_name(self, measure: str, short: bool = False) -> str:
        name, rate = ("CR at CA", "ca") if measure == "cr_at_ca" else ("CA at CR", "cr")
        return name if short else f"{name} {percent(self.promises.get(rate, 0))}"

    def why_nobody(self, curve: Curve, rows: str, tied: int) -> str:
        """Why none of these `rows` ('held-out') is flagged. So many are `tied` at the top."""
        return (
            f"the {tied:,} {rows} row(s) tied at the top score "
            "are already more than the target allows, and ties are never split. "
            f"The nearest {self.nearest_that_flags(curve)}."
        )

    def nearest_that_flags(self, curve: Curve) -> str:
        return f"CR that flags anybody is {percent(math.floor(curve.cr(1) * 1e4) / 1e4)}"
