"""Rates, intervals and gains for scored rows, as summary.json holds them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evoroc.evidence.bootstrap import LEVEL, Delivery, delivered, interval, resample
from evoroc.evidence.headline import beats_chance
from evoroc.evidence.structure import Block, Gain, Money, rate_of
from evoroc.roc.curve import Curve
from evoroc.roc.guarantee import beta_interval
from evoroc.roc.sample import Sample
from evoroc.settings import Prices
from evoroc.target import Target

FEW_ROWS = 10


@dataclass(frozen=True)
class Scored:
    """One set of rows under one or more models: 'model', 'baseline' and 'unsearched'."""

    scores: Mapping[str, np.ndarray]
    sample: Sample
    target: Target
    confidence: float | None = None
    threads: int = 1

    @cached_property
    def curves(self) -> dict[str, Curve]:
        return {name: Curve.of(s, self.sample) for name, s in self.scores.items()}

    @cached_property
    def _resampled(self) -> dict[str, Delivery]:
        curves, scores = list(self.curves.values()), list(self.scores.values())
        cuts = list(map(self._cut, self.scores))
        samples = resample(curves, cuts, scores, self.sample, self.target.kind, self.threads)
        return dict(zip(self.scores, samples, strict=True))

    def threshold(self, name: str) -> float:
        curve, kind = self.curves[name], self.target.kind
        if self.confidence and self.sample.groups is not None:
            rows = kind.certifying_rows(self.sample)
            curve = Curve.of(self.scores[name][rows], self.sample.take(rows))
        return kind.threshold(curve, self.confidence)

    def block(self, name: str, threshold: float) -> Block:
        curve, kind = self.curves[name], self.target.kind
        point = kind.point(curve, threshold)
        ca_at_cr, cr_at_ca = (None if math.isnan(r) else r for r in kind.rates(curve))
        return {
            "rows": len(self.sample),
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
        positives, negatives = map(self.sample.effective_units, self.sample.classes.values())
        ca = beta_interval(block["ca"], positives, LEVEL)
        cr = beta_interval(block["cr"], negatives, LEVEL)
        flagged = beta_interval(block["flagged"], self.sample.effective_units(), LEVEL)
        if rate := self.sample.base_rate:
            flagged = (
                rate * ca[0] + (1 - rate) * (1 - cr[1]),
                rate * ca[1] + (1 - rate) * (1 - cr[0]),
            )
        intervals = {"ca": list(ca), "cr": list(cr), "flagged": list(flagged)}
        for measure in self.target.measures:
            low, high = interval(getattr(self._resampled[name], measure), self.sample)
            # At a rate near 0 or 1 resamples hardly vary, but few rows still prove little.
            least = beta_interval(
                rate_of(block, measure), positives if measure == "ca_at_cr" else negatives, LEVEL
            )
            intervals[measure] = [max(0.0, min(low, least[0])), min(1.0, max(high, least[1]))]
        return {**block, "intervals": intervals}

    def gain(self, over: str) -> Gain:
        """The model's mean gain in the target's measures, with its paired interval."""

        def gain_in(model: Delivery, other: Delivery) -> np.ndarray:
            return np.mean([getattr(model, m) - getattr(other, m) for m in self.target.measures], 0)

        low, high = interval(gain_in(self._resampled["model"], self._resampled[over]), self.sample)
        estimate = float(gain_in(self._delivered("model"), self._delivered(over)))
        enough = min(map(self.sample.count_units, self.sample.classes.values())) >= FEW_ROWS
        won = low > 0 and enough and self._beats_chance
        finding = "gain" if won else "loss" if high < 0 and enough else "none shown"
        return {
            "estimate": estimate,
            "interval": [max(low, -1.0), min(high, 1.0)],
            "finding": finding,
        }

    def money(self, prices: Prices) -> Money | None:
        """Profit for each 1,000 customers, with each model at its own threshold."""
        if prices.value is None or prices.save_rate is None or prices.contact_cost is None:
            return None
        share = self.curves["model"].positive_share
        worth, cost = prices.value * prices.save_rate, prices.contact_cost

        def profit(rates: Delivery) -> np.ndarray:
            return 1000 * (share * rates.ca * (worth - cost) - (1 - share) * (1 - rates.cr) * cost)

        model, baseline = (float(profit(self._delivered(name))) for name in ("model", "baseline"))
        gains = profit(self._resampled["model"]) - profit(self._resampled["baseline"])
        return {
            "model": model,
            "baseline": baseline,
            "gain": model - baseline,
            "interval": interval(gains, self.sample),
        }

    @cached_property
    def _beats_chance(self) -> bool:
        """Or else a gain is only the other model's bad luck."""
        cuts = self.target.kind.cuts(curve := self.curves["model"]).values()
        thresholds = map(curve.threshold, cuts)
        return any(beats_chance(self.block_with_intervals("model", t)) for t in thresholds)

    def _delivered(self, name: str) -> Delivery:
        return Delivery(*np.array(delivered(self.curves[name], self._cut(name), self.target.kind)))

    def _cut(self, name: str) -> int:
        return self.curves[name].cut_at(self.threshold(name))
