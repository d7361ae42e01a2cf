"""Both rates, as in the paper. The threshold holds CR, and training raises both."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from evoroc.roc.curve import Curve, midway
from evoroc.roc.guarantee import upper_bound
from evoroc.targets.acceptance import Acceptance
from evoroc.targets.rejection import Rejection


class BothRates(Rejection):
    measures = ("ca_at_cr", "cr_at_ca")

    def __init__(self, ca: float, cr: float) -> None:
        super().__init__(cr)
        self.ca = self.promises["ca"] = ca

    def chosen_cut(self, curve: Curve, confidence: float | None) -> int:
        cut, at_ca = super().chosen_cut(curve, confidence), self.cut_at_ca(curve)
        if at_ca >= cut:
            return cut
        # Both rates hold with room. Sharing it keeps both on new rows far more often.
        return curve.cut_at(midway(curve.scores[cut], curve.scores[at_ca - 1]))

    def misses(self, caught: np.ndarray, alarms: np.ndarray, won: np.ndarray) -> np.ndarray:
        """A cut that holds both rates misses nothing, however much room it leaves."""
        cr = self.held_rates(caught, alarms, won)
        return np.where((cr >= self.cr) & (won >= self.ca * won[..., -1:]), 0, self.miss(cr))

    def nearest_cut(self, curve: Curve) -> int:
        both_hold = self.cut_at_ca(curve) <= self.held_cut(curve)
        return self.chosen_cut(curve, None) if both_hold else super().nearest_cut(curve)

    def smooth_terms(
        self, ca: float, cr: float, positive_share: float
    ) -> tuple[float, float, np.ndarray, np.ndarray]:
        return Acceptance(self.ca).smooth_terms(ca, cr, positive_share)

    def on_roc(self, positive_share: float) -> tuple[list[float], list[float]]:
        return [self.ca], [self.cr]

    def cuts(self, curve: Curve) -> dict[str, int]:
        return Acceptance(self.ca).cuts(curve) | super().cuts(curve)

    def easier(
        self, block: Mapping[str, Any], curve: Curve, confidence: float | None
    ) -> list[dict[str, float]]:
        """Keep either rate, and ask less of the other."""
        if block["met"]:
            return []
        cr, negatives = block["cr_at_ca"], curve.negatives
        if confidence:  # the CR that can be guaranteed there
            cr = 1 - float(upper_bound(round((1 - cr) * negatives), negatives, 1 - confidence))
        ca, cr = (math.floor(rate * 1000) / 1000 for rate in (block["ca"], cr))
        easier = [{"ca": ca, "cr": self.cr}, {"ca": self.ca, "cr": cr}]
        return [rates for rates in easier if all(rates.values()) and rates["cr"] <= self.cr]
