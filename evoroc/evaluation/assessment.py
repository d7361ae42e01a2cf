"""Rates, intervals and gains for scored rows, as summary.json holds them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from evoroc.evaluation.bootstrap import LEVEL, Delivery, delivered, interval, resample
from evoroc.evaluation.chance import beats_chance, chance_curve
from evoroc.evaluation.money import Campaign
from evoroc.evaluation.structure import Block, Gain, Money, rate_of
from evoroc.roc.curve import Curve
from evoroc.roc.guarantee import beta_interval, share_interval
from evoroc.roc.sample import Sample
from evoroc.scoring.calibration import Calibration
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
    thresholds: Mapping[str, float] = field(default_factory=dict)  # if not set on these rows alone

    @cached_property
    def curves(self) -> dict[str, Curve]:
        return {name: Curve.of(s, self.sample) for name, s in self.scores.items()}

    @cached_property
    def chance(self) -> Curve:
        return chance_curve(self.sample)

    @cached_property
    def _resampled(self) -> dict[str, Delivery]:
        curves, scores = list(self.curves.values()), list(self.scores.values())
        cuts = list(map(self._cut, self.scores))
        samples = resample(curves, cuts, scores, self.sample, self.target.kind, self.threads)
        return dict(zip(self.scores, samples, strict=True))

    @cached_property
    def deciding_curves(self) -> dict[str, Curve]:
        """Of the rows that a guarantee counts, where there is one."""
        if not self.confidence:
            return self.curves
        curve_of = self.target.kind.deciding_curve
        return {name: curve_of(s, self.sample, self.confidence) for name, s in self.scores.items()}

    def threshold(self, name: str) -> float:
        if name in self.thresholds:
            return self.thresholds[name]
        return self.target.kind.threshold(self.deciding_curves[name], self.confidence)

    def block(self, name: str, threshold: float) -> Block:
        curve, kind = self.curves[name], self.target.kind
        point = kind.point(curve, threshold)
        ca_at_cr, cr_at_ca = (None if math.isnan(r) else r for r in kind.rates(curve))
        return {
            "rows": len(self.sample),
            "positives": self.sample.positives,
            "ca_at_cr": ca_at_cr,
            "cr_at_ca": cr_at_ca,
            "ca": point.ca,
            "cr": point.cr,
            "flagged": point.flagged,
            "precision": curve.precision(curve.cut_at(threshold)),
            "chance": self.chance.caught_within(point.flagged),
            "met": point.met,
        }

    def block_with_intervals(self, name: str, threshold: float) -> Block:
        block = self.block(name, threshold)
        sample, flags = self.sample, self.scores[name] >= threshold
        positives, negatives = (
            sample.effective_units(own, flags) for own in sample.classes.values()
        )
        ca = beta_interval(block["ca"], positives, LEVEL)
        cr = beta_interval(block["cr"], negatives, LEVEL)
        flagged = beta_interval(
            block["flagged"], sample.by_heads.effective_units(hits=flags), LEVEL
        )
        if rate := sample.base_rate:
            heads = (
                share_interval(sample.by_heads, sample.positive, flags, LEVEL)
                if sample.value is not None
                else ca
            )
            flagged = (
                rate * heads[0] + (1 - rate) * (1 - cr[1]),
                rate * heads[1] + (1 - rate) * (1 - cr[0]),
            )
        intervals = {"ca": list(ca), "cr": list(cr), "flagged": list(flagged)}
        intervals["precision"] = _precision_interval(self.curves[name], sample.by_heads, flags)
        for measure in self.target.measures:
            low, high = interval(getattr(self._resampled[name], measure), self.sample)
            # At a rate near 0 or 1 resamples hardly vary, but few rows still prove little.
            least = beta_interval(
                rate_of(block, measure), positives if measure == "ca_at_cr" else negatives, LEVEL
            )
            intervals[measure] = [max(0.0, min(low, least[0])), min(1.0, max(high, least[1]))]
        block["intervals"] = intervals
        block["beats_chance"] = beats_chance(block, flags, sample)
        return block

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

    def money(self, prices: Prices, calibration: Calibration) -> Money | None:
        """Profit for each 1,000 customers, with each model at its own threshold."""
        campaign = Campaign.of(curve := self.curves["model"], prices)
        if campaign is None or "baseline" not in self.scores:
            return None

        def profit(rates: Delivery) -> np.ndarray:
            return campaign.profit(rates.ca, rates.flagged)

        model, baseline = (float(profit(self._delivered(name))) for name in ("model", "baseline"))
        gains = profit(self._resampled["model"]) - profit(self._resampled["baseline"])
        flagged = float(self._delivered("model").flagged)
        paying = campaign.paying_cut(curve, calibration(curve.scores), prices)
        return {
            "model": model,
            "baseline": baseline,
            "gain": model - baseline,
            "interval": interval(gains, self.sample),
            "random": campaign.profit(flagged, flagged),
            "chance": campaign.profit(self.chance.caught_within(flagged), flagged),
            "best_contact": float(curve.shares(paying)),
            "best": campaign.profit(curve.ca(paying), float(curve.shares(paying))),
        }

    @cached_property
    def _beats_chance(self) -> bool:
        """Or else a gain is only the other model's bad luck."""
        cuts = self.target.kind.cuts(curve := self.curves["model"]).values()
        thresholds = map(curve.threshold, cuts)
        return any(self.block_with_intervals("model", t)["beats_chance"] for t in thresholds)

    def _delivered(self, name: str) -> Delivery:
        return Delivery(*np.array(delivered(self.curves[name], self._cut(name), self.target.kind)))

    def _cut(self, name: str) -> int:
        return self.curves[name].cut_at(self.threshold(name))


def _precision_interval(curve: Curve, sample: Sample, flags: np.ndarray) -> list[float]:
    """That among these rows, with its odds moved to the base rate if there is one."""
    limits = np.array(share_interval(sample, flags, sample.positive, LEVEL))
    share = curve.positive_share
    found, alarms = limits * share / curve.positives, (1 - limits) * (1 - share) / curve.negatives
    return list((found / (found + alarms)).tolist())
