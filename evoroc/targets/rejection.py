"""CR alone: leave this share of the negatives alone, and catch as many positives as possible."""

from typing import ClassVar

import numpy as np

from evoroc.roc.curve import Curve, last_within
from evoroc.roc.guarantee import certified_rank
from evoroc.targets.kind import IN_CA, IN_CR, TargetKind, ceiling
from evoroc.wording import percent


class Rejection(TargetKind):
    measures: ClassVar[tuple[str, ...]] = ("ca_at_cr",)

    def __init__(self, cr: float) -> None:
        self.cr, self.promises, self.budget_share = cr, {"cr": cr}, 1 - cr

    def flags_allowed(self, positives: float, negatives: float) -> float:
        """m = floor((1 - cr) * N) negatives."""
        return negatives - ceiling(self.cr, negatives)

    def held_cut(self, curve: Curve) -> int:
        return last_within(curve.alarms, self.flags_allowed(curve.positives, curve.negatives))

    def held_rates(self, caught: np.ndarray, alarms: np.ndarray, won: np.ndarray) -> np.ndarray:
        return 1 - alarms / alarms[..., -1:]

    def certified_rank(self, positives: int, negatives: int, confidence: float) -> int:
        return certified_rank(negatives, "negatives", self.cr, f"CR {percent(self.cr)}", confidence)

    def certified_cut(self, curve: Curve, confidence: float) -> int:
        rank = self.certified_rank(int(curve.positives), int(curve.negatives), confidence)
        return last_within(curve.alarms, curve.negatives - rank)

    def smooth_terms(
        self, ca: float, cr: float, positive_share: float
    ) -> tuple[float, float, np.ndarray, np.ndarray]:
        return ca, cr - self.cr, IN_CA, IN_CR

    def on_roc(self, positive_share: float) -> tuple[list[float], list[float]]:
        return [0, 1], [self.cr, self.cr]

    def cuts(self, curve: Curve) -> dict[str, int]:
        return {"θ_CR": self.held_cut(curve)}
