"""What a campaign earns for each 1,000 customers, over no campaign at all."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from evoroc.evaluation.structure import CUSTOMERS
from evoroc.roc.curve import Curve
from evoroc.settings import Prices


@dataclass(frozen=True)
class Campaign:
    positive_share: float
    weighted_value: float  # of contacting an average positive
    cost: float

    @classmethod
    def of(cls, curve: Curve, prices: Prices | None) -> "Campaign | None":
        """None unless all prices are known."""
        if (
            not prices
            or prices.value is None
            or prices.save_rate is None
            or prices.contact_cost is None
        ):
            return None
        value = curve.won[-1] / curve.positives if isinstance(prices.value, str) else prices.value
        return cls(curve.positive_share, float(value * prices.save_rate), prices.contact_cost)

    def profit(self, ca: Any, flagged: Any) -> Any:
        """Of numbers, or of arrays."""
        return CUSTOMERS * (self.positive_share * ca * self.weighted_value - flagged * self.cost)

    def paying_cut(self, curve: Curve, probabilities: np.ndarray, prices: Prices) -> int:
        """It flags whoever is expected to earn their contact. No outcome here chooses it."""
        if isinstance(prices.value, str):
            return int(np.count_nonzero(curve.scores * (prices.save_rate or 0) > self.cost))
        return int(np.count_nonzero(probabilities * self.weighted_value > self.cost))
