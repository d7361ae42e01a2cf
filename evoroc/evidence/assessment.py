"""Rates, intervals and gains for scored rows, as summary.json holds them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from evoroc.evidence.bootstrap import LEVEL, Delivery, delivered, interval, resample
from evoroc.roc.curve import Curve
from evoroc.roc.guarantee import beta_interval
from evoroc.settings import Settings
from evoroc.target import Target

Block = dict[str, Any]

FEW_ROWS = 10


@dataclass(frozen=True)
class Scored:
    """One set of rows under one or more models: 'model', 'baseline' and 'unsearched'."""

    scores: Mapping[str, np.ndarray]
    positive: np.ndarray
    groups: np.ndarray | None
    target: Target
    base_rate: float | None = None
    confidence: float | None = None
    threads: int = 1

    @cached_property
    def curves(self) -> dict[str, Curve]:
        return {name: Curve.of(s, self.positive, self.base_rate) for name, s in self.scores.items()}

    @cached_property
    def _resampled(self) -> dict[str, Delivery]:
        curves, scores = list(self.curves.values()), list(self.scores.values())
        cuts = list(map(self._cut, self.scores))
        samples = resample(
            curves, cuts, scores, self.positive, self.groups, self.target, self.threads
        )
        return dict(zip(self.scores, samples, strict=True))

    def threshold(self, name: str) -> float:
        curve = self.curves[name]
        if self.confidence and self.groups is not None:
            rows = independent_rows(self.positive, self.groups, self.target, self.base_rate)
            curve = Curve.of(self.scores[name][rows], self.positive[rows], self.base_rate)
        return curve.choose_threshold(self.target, self.confidence)

    def block(self, name: str, threshold: float) -> Block:
        curve = self.curves[name]
        point = curve.point(self.target, threshold)
        ca_at_cr, cr_at_ca = (None if math.isnan(r) else r for r in curve.rates(self.target))
        return {
            "rows": len(self.positive),
            "positives": curve.positives,
            "ca_at_cr": ca_at_cr,
            "cr_at_ca": cr_at_ca,
            "ca": point.ca,
            "cr": point.cr,
            "flagged": point.flagged,
            "met": point.met,
        }

    def block_with_intervals(self, name: str, threshold: float) -> Block:
        block = self.block(name, threshold)
        positives, negatives = self._units(self.positive), self._units(~self.positive)
        ca, cr = (
            beta_interval(block[r], n, LEVEL) for r, n in (("ca", positives), ("cr", negatives))
        )
        flagged = beta_interval(block["flagged"], self._units(slice(None)), LEVEL)
        if rate := self.base_rate:
            flagged = (
                rate * ca[0] + (1 - rate) * (1 - cr[1]),
                rate * ca[1] + (1 - rate) * (1 - cr[0]),
            )
        intervals = {"ca": list(ca), "cr": list(cr), "flagged": list(flagged)}
        for measure in self.target.measures:
            low, high = interval(getattr(self._resampled[name], measure))
            # At a rate near 0 or 1 resamples hardly vary, but few rows still prove little.
            least = beta_interval(
                block[measure], positives if measure == "ca_at_cr" else negatives, LEVEL
            )
            intervals[measure] = [min(low, least[0]), max(high, least[1])]
        return block | {"intervals": intervals}

    def gain(self, over: str) -> Block:
        """The model's mean gain in the target's measures, with its paired interval."""

        def gain_in(model: Delivery, other: Delivery) -> np.ndarray:
            return np.mean([getattr(model, m) - getattr(other, m) for m in self.target.measures], 0)

        low, high = interval(gain_in(self._resampled["model"], self._resampled[over]))
        estimate = float(gain_in(self._delivered("model"), self._delivered(over)))
        enough = min(self._units(self.positive), self._units(~self.positive)) >= FEW_ROWS
        finding = "gain" if low > 0 and enough else "loss" if high < 0 and enough else "none shown"
        return {"estimate": estimate, "interval": [low, high], "finding": finding}

    def money(self, settings: Settings) -> Block | None:
        """Profit for each 1,000 customers, with each model at its own threshold."""
        if settings.value is None or settings.save_rate is None or settings.contact_cost is None:
            return None
        share = self.base_rate or float(self.positive.mean())
        worth, cost = settings.value * settings.save_rate, settings.contact_cost

        def profit(rates: Delivery) -> np.ndarray:
            return 1000 * (share * rates.ca * (worth - cost) - (1 - share) * (1 - rates.cr) * cost)

        model, baseline = (float(profit(self._delivered(name))) for name in ("model", "baseline"))
        gains = profit(self._resampled["model"]) - profit(self._resampled["baseline"])
        return {
            "model": model,
            "baseline": baseline,
            "gain": model - baseline,
            "interval": interval(gains),
        }

    def _delivered(self, name: str) -> Delivery:
        return Delivery(*np.array(delivered(self.curves[name], self._cut(name), self.target)))

    def _cut(self, name: str) -> int:
        return self.curves[name].cut_at(self.threshold(name))

    def _units(self, rows: np.ndarray | slice) -> int:
        """How many of these rows are independent."""
        return len(self.positive[rows] if self.groups is None else np.unique(self.groups[rows]))


def independent_rows(
    positive: np.ndarray, groups: np.ndarray, target: Target, base_rate: float | None
) -> np.ndarray:
    """One random row of each group (in each class): a guarantee counts only independent rows."""
    by_class = target.contact is None or base_rate is not None
    shuffled = np.random.default_rng(0).permutation(len(groups))
    units = 2 * groups.astype(np.int64) + (positive & by_class)
    return shuffled[np.unique(units[shuffled], return_index=True)[1]]
