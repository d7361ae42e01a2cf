"""A precision: catch as many positives as possible while this share of the flags is right."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import betainc

from evoroc.roc.curve import Curve, OperatingPoint
from evoroc.roc.guarantee import certified_rank
from evoroc.roc.sample import Sample
from evoroc.targets.kind import NEAR, SLACK, TargetKind
from evoroc.wording import percent

STARTS = 3  # of the guarantee's tests, which share its risk
WORTHWHILE_CA = 0.1  # what a precision must catch to be offered as within reach
FEW_CAUGHT = 10


class Precision(TargetKind):
    """Precision is not monotone in the threshold, so the threshold is the lowest that holds it."""

    measures = ("ca_at_cr",)

    def __init__(self, precision: float) -> None:
        self.precision, self.promises = precision, {"precision": precision}
        self.alarms_a_catch = (1 - precision) / precision

    def held_cut(self, curve: Curve) -> int:
        """It ends on a positive: a lower one would add only false alarms."""
        lowest = np.flatnonzero(self._room(curve) >= 0)[-1]
        return int(curve.caught.searchsorted(curve.caught[lowest]))

    def held_rates(self, caught: np.ndarray, alarms: np.ndarray, won: np.ndarray) -> np.ndarray:
        return caught / np.maximum(caught + alarms, np.finfo(float).tiny)

    def nearest_cut(self, curve: Curve) -> int:
        """Never above the lowest that holds it. Where none holds it or is near, cut 0."""
        misses, held = self.misses(*curve.counts), self.held_cut(curve)
        cut = held + int(misses[held:].argmin())
        return cut if held or misses[cut] <= NEAR else 0

    def rates_across_ties(self, curve: Curve) -> tuple[float, float]:
        room = self._room(curve)
        ends = np.flatnonzero(room >= 0)[-1] + np.arange(2)
        if ends[1] == len(room):
            return 1.0, math.nan
        return float(np.interp(0, -room[ends], curve.cas[ends])), math.nan

    def point(self, curve: Curve, threshold: float) -> OperatingPoint:
        cut = curve.cut_at(threshold)
        return replace(
            super().point(curve, threshold), met=bool(cut and self._room(curve)[cut] >= 0)
        )

    def certifying(self, sample: Sample) -> tuple[np.ndarray, Sample]:
        return sample.by_heads.plain_draw(sample.base_rate is not None)

    def deciding_curve(self, scores: np.ndarray, sample: Sample, confidence: float | None) -> Curve:
        """Where nothing is proven, the threshold lies above the uncounted rows as well."""
        curve = super().deciding_curve(scores, sample, confidence)
        if not confidence or self._proven_cut(curve, confidence):
            return curve
        return replace(curve, scores=np.r_[scores.max(), curve.scores[1:]])

    def certified_rank(self, positives: int, negatives: int, confidence: float) -> int:
        promise = f"a precision of {percent(self.precision)}"
        return certified_rank(positives, "positives", self.precision, promise, confidence, STARTS)

    def certified_cut(self, curve: Curve, confidence: float) -> int:
        self.certified_rank(int(curve.positives), int(curve.negatives), confidence)
        return self._proven_cut(curve, confidence)

    def _proven_cut(self, curve: Curve, confidence: float) -> int:
        """From each start, lower the threshold for as long as a binomial test proves the precision.

        Tests in a fixed order that stop at the first failure spend their risk only once.
        """
        rate, risk = 1 / (1 + self._alarms_here(curve)), (1 - confidence) / STARTS
        flags = curve.caught + curve.alarms
        proven = (curve.caught > 0) & (betainc(curve.caught, curve.alarms + 1, rate) <= risk)
        fewest = min(2 * math.log(risk) / math.log(rate) + 1, flags[-1])
        starts = flags.searchsorted(np.geomspace(fewest, flags[-1], STARTS + 1)[:-1] - 1e-9)
        failures = np.r_[np.flatnonzero(~proven), len(proven)]
        ends = failures[failures.searchsorted(starts)] - 1
        return int(ends[ends >= starts].max(initial=0))

    def for_search(
        self, sample: Sample, start: Callable[[], np.ndarray]
    ) -> dict[str, float] | None:
        """That of these rows, whatever the base rate; or a CR, if the start hardly reaches it."""
        curve = Curve.of(start(), sample)
        if curve.ca(self.held_cut(curve)) * sample.positives < FEW_CAUGHT:
            return self.for_gradients(lambda: curve)
        rate = 1 / (1 + self._alarms_here(curve))
        return None if sample.base_rate is None else {"precision": rate}

    def for_gradients(self, start: Callable[[], Curve]) -> dict[str, float]:
        """At the point where the precision holds, catching more at one CR raises it too."""
        curve = start()
        cut = max(self.held_cut(curve), int(curve.cas.searchsorted(WORTHWHILE_CA / 2)))
        return {"cr": min(max(curve.cr(cut), 0.01), 0.9999)}

    def smooth_terms(
        self, ca: float, cr: float, positive_share: float
    ) -> tuple[float, float, np.ndarray, np.ndarray]:
        raise NotImplementedError("Flagging nobody holds a smooth precision: see for_gradients.")

    def on_roc(self, positive_share: float) -> tuple[list[float], list[float]]:
        return [0, 1], [1, 1 - self.alarms_a_catch * positive_share / (1 - positive_share)]

    def cuts(self, curve: Curve) -> dict[str, int]:
        return {"threshold": self.held_cut(curve)}

    def easier(
        self, block: Mapping[str, Any], curve: Curve, confidence: float | None
    ) -> list[dict[str, float]]:
        if block["met"] and block["ca"] >= min(FEW_CAUGHT / block["positives"], WORTHWHILE_CA):
            return []
        rates = (percents / 100 for percents in range(int(100 * self._within_reach(curve)), 0, -1))
        for rate in (rate for rate in rates if rate < self.precision):
            if not confidence or Precision(rate)._proven_cut(curve, confidence):
                return [{"precision": rate}]
        return []

    def measure_name(self, measure: str, short: bool = False) -> str:
        if measure not in self.measures:
            return super().measure_name(measure, short)
        return "CA" if short else f"CA at precision {percent(self.precision)}"

    def why_nobody(self, curve: Curve, rows: str, tied: int = 0) -> str:
        how = "can be guaranteed to reach" if self.held_cut(curve) else "reaches"
        return (
            f"no threshold {how} a precision of {percent(self.precision)} on the {rows} rows. The "
            f"highest there that catches {WORTHWHILE_CA:.0%} of the positives is "
            f"{self._within_reach(curve):.1%}."
        )

    def _within_reach(self, curve: Curve) -> float:
        cuts = slice(int(curve.cas.searchsorted(WORTHWHILE_CA)), None)
        found = curve.positive_share * curve.caught[cuts] / curve.positives
        return float((found / curve.shares(cuts)).max())

    def _alarms_here(self, curve: Curve) -> float:
        """The false alarms that a catch allows among these rows, which a base rate changes."""
        if (rate := curve.base_rate) is None or not curve.positives or not curve.negatives:
            return self.alarms_a_catch
        return self.alarms_a_catch * rate / (1 - rate) * curve.negatives / curve.positives

    def _room(self, curve: Curve) -> np.ndarray:
        """The false alarms that each cut has to spare."""
        return np.asarray(self._alarms_here(curve) * (1 + SLACK) * curve.caught - curve.alarms)
