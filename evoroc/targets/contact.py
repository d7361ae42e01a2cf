"""A contact share: flag this share of all rows, and catch as many positives as possible."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from evoroc.roc.curve import Curve, last_within
from evoroc.roc.guarantee import certified_rank, upper_bound
from evoroc.roc.sample import Sample
from evoroc.targets.kind import IN_CA, TargetKind, ceiling
from evoroc.wording import percent


class Contact(TargetKind):
    measures = ("ca_at_cr",)
    budgeted = "rows"

    def __init__(self, contact: float) -> None:
        self.budget_share, self.promises = contact, {"flagged": contact}

    def flags_allowed(self, positives: float, negatives: float) -> float:
        """floor(contact * (P + N)) rows."""
        return -ceiling(-self.budget_share, positives + negatives)

    def held_cut(self, curve: Curve) -> int:
        if curve.base_rate is not None:
            return last_within(curve.shares(), self.budget_share)
        allowed = self.flags_allowed(curve.positives, curve.negatives)
        return last_within(curve.caught + curve.alarms, allowed)

    def held_rates(self, caught: np.ndarray, alarms: np.ndarray, won: np.ndarray) -> np.ndarray:
        return (caught + alarms) / (caught + alarms)[..., -1:]

    def certifying(self, sample: Sample) -> tuple[np.ndarray, Sample]:
        return sample.by_heads.plain_draw(sample.base_rate is not None)

    def certified_rank(self, positives: int, negatives: int, confidence: float) -> int:
        promise = f"a contact share of {percent(self.budget_share)}"
        rows, unflagged = positives + negatives, 1 - self.budget_share
        return certified_rank(rows, "rows", unflagged, promise, confidence)

    def certified_cut(self, curve: Curve, confidence: float) -> int:
        positives, negatives = int(curve.positives), int(curve.negatives)
        rank = self.certified_rank(positives, negatives, confidence)
        if curve.base_rate is None:
            return last_within(curve.caught + curve.alarms, positives + negatives - rank)
        # The rows are no sample of the population, so bound each class at half the risk.
        risk = (1 - confidence) / 2
        bounds = curve.base_rate * upper_bound(curve.caught, positives, risk)
        bounds += (1 - curve.base_rate) * upper_bound(curve.alarms, negatives, risk)
        return max(0, last_within(bounds, self.budget_share))

    def for_search(
        self, sample: Sample, start: Callable[[], np.ndarray]
    ) -> dict[str, float] | None:
        """With a base rate, a share of the population is another share of these rows."""
        if sample.base_rate is None:
            return None
        curve = Curve.of(start(), sample)
        share = replace(curve, base_rate=None).shares(max(1, self.held_cut(curve)))
        return {"contact": min(float(share), 1 - 1 / len(sample))}

    def smooth_terms(
        self, ca: float, cr: float, positive_share: float
    ) -> tuple[float, float, np.ndarray, np.ndarray]:
        spare = self.budget_share - positive_share * ca - (1 - positive_share) * (1 - cr)
        return ca, spare, IN_CA, np.array([-positive_share, 1 - positive_share])

    def on_roc(self, positive_share: float) -> tuple[list[float], list[float]]:
        alarms = (self.budget_share - positive_share * np.arange(2)) / (1 - positive_share)
        return [0, 1], list(1 - alarms)

    def cuts(self, curve: Curve) -> dict[str, int]:
        return {"threshold": self.held_cut(curve)}

    def measure_name(self, measure: str, short: bool = False) -> str:
        if measure not in self.measures:
            return super().measure_name(measure, short)
        return "CA" if short else f"CA in top {percent(self.budget_share)}"

    def nearest_that_flags(self, curve: Curve) -> str:
        share = math.ceil(curve.shares(1) * 1e4) / 1e4
        return f"contact share that can be reached is {percent(share)}"
