"""CA alone: catch this share of the positives, and leave as many negatives alone as possible."""

import numpy as np

from evoroc.roc.curve import Curve
from evoroc.roc.guarantee import certified_rank
from evoroc.targets.kind import IN_CA, IN_CR, TargetKind
from evoroc.wording import percent


class Acceptance(TargetKind):
    measures = ("cr_at_ca",)

    def __init__(self, ca: float) -> None:
        self.ca, self.promises = ca, {"ca": ca}

    def held_cut(self, curve: Curve) -> int:
        return self.cut_at_ca(curve)

    def held_rates(self, caught: np.ndarray, alarms: np.ndarray, won: np.ndarray) -> np.ndarray:
        return won / won[..., -1:]

    def certified_rank(self, positives: int, negatives: int, confidence: float) -> int:
        return certified_rank(positives, "positives", self.ca, f"CA {percent(self.ca)}", confidence)

    def certified_cut(self, curve: Curve, confidence: float) -> int:
        rank = self.certified_rank(int(curve.positives), int(curve.negatives), confidence)
        return int(curve.caught.searchsorted(rank))

    def smooth_terms(
        self, ca: float, cr: float, positive_share: float
    ) -> tuple[float, float, np.ndarray, np.ndarray]:
        return cr, ca - self.ca, IN_CR, IN_CA

    def on_roc(self, positive_share: float) -> tuple[list[float], list[float]]:
        return [self.ca, self.ca], [0, 1]

    def cuts(self, curve: Curve) -> dict[str, int]:
        return {"θ_CA": self.cut_at_ca(curve)}
