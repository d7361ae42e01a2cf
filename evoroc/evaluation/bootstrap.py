"""A paired, stratified bootstrap that finds the thresholds again in each resample."""

import math
from collections.abc import Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from evoroc.roc.curve import Curve
from evoroc.roc.sample import Sample
from evoroc.runtime.threads import on_threads
from evoroc.targets.kind import TargetKind

RESAMPLES = 500
LEVEL = 0.95
CELLS_AT_ONCE = 100_000  # rows times resamples: few enough to stay in the cache


class Delivery(NamedTuple):
    """The target's two measures, and the rates at the threshold that is stored."""

    ca_at_cr: np.ndarray
    cr_at_ca: np.ndarray
    ca: np.ndarray
    flagged: np.ndarray


def delivered(curve: Curve, cut: int, target: TargetKind) -> tuple[float, ...]:
    return (*target.rates(curve), curve.ca(cut), float(curve.shares(cut)))


def resample(
    curves: Sequence[Curve],
    cuts: Sequence[int],
    scores: Sequence[np.ndarray],
    sample: Sample,
    target: TargetKind,
    threads: int,
) -> list[Delivery]:
    """For each model, its figures in each resample. A group is drawn whole."""
    positive, units = sample.positive, sample.units
    sizes, hits = np.bincount(units), np.bincount(units, positive)
    # Groups of both classes form a stratum of their own, so that no resample lacks a class.
    kinds = np.sign(hits) + (hits == sizes)
    strata = [members for kind in range(3) if len(members := np.flatnonzero(kinds == kind))]
    counted = [(positive, sample.weight), (~positive, sample.weight)]
    counted += [] if sample.value is None else [(positive, sample.weighted_value)]
    corners = [_corners(curve, cut) for curve, cut in zip(curves, cuts, strict=True)]
    rankings = [
        [_Ranking.of(own, lowest, units, *count) for count in counted]
        for own, (lowest, _) in zip(scores, corners, strict=True)
    ]
    at_once = max(1, min(RESAMPLES // 20, CELLS_AT_ONCE // len(positive)))

    def batch(first: int) -> np.ndarray:
        rng, count = np.random.default_rng(first), min(at_once, RESAMPLES - first)
        draws = np.empty((count, len(sizes)), np.int32)
        for members in strata:
            picks = rng.integers(len(members), size=(count, len(members)))
            picks += len(members) * np.arange(count)[:, None]
            draws[:, members] = np.bincount(picks.ravel(), minlength=picks.size).reshape(count, -1)
        figures = []
        for (lowest, cut), ranking in zip(corners, rankings, strict=True):
            caught, alarms, *reached = (own.flagged(draws) for own in ranking)
            drawn = map(Curve, repeat(lowest), caught, alarms, repeat(sample.base_rate), *reached)
            figures.append([delivered(resampled, cut, target) for resampled in drawn])
        return np.array(figures)

    batches = list(on_threads(batch, range(0, RESAMPLES, at_once), threads))
    return [Delivery(*of_model.T) for of_model in np.concatenate(batches, axis=1)]


def _corners(curve: Curve, cut: int) -> tuple[np.ndarray, int]:
    """The lowest score that is flagged by each cut which matters, and where `cut` is among them.

    No figure changes if the scores between two positives' become one.
    """
    rising = np.flatnonzero(np.diff(curve.caught))
    kept = np.unique(np.r_[0, cut, rising, rising + 1, len(curve.scores)])
    return curve.scores[kept[1:] - 1], int(kept.searchsorted(cut))


def interval(resampled: np.ndarray, sample: Sample) -> list[float]:
    """Percentiles. Resamples of a few large groups or heavy rows vary too little, so they are
    stretched about the median, as Student's t for the effective units stretches a normal one.
    """
    limits = np.quantile(resampled, [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
    if sample.groups is not None or sample.weighted_value is not None:
        units = max(2.0, min(map(sample.effective_units, sample.classes.values())))
        stretch = stdtrit(units - 1, (1 + LEVEL) / 2) / ndtri((1 + LEVEL) / 2)
        middle = np.median(resampled)
        limits = middle + (limits - middle) * stretch * math.sqrt(units / (units - 1))
    return list(limits.tolist())


class _Ranking(NamedTuple):
    """One class's rows, best first."""

    units: np.ndarray
    weight: np.ndarray | None
    ends: np.ndarray  # how many of them each cut flags

    @classmethod
    def of(
        cls,
        scores: np.ndarray,
        lowest: np.ndarray,
        units: np.ndarray,
        members: np.ndarray,
        weight: np.ndarray | None,
    ) -> "_Ranking":
        best = np.flatnonzero(members)[np.argsort(-scores[members])]
        ends = np.r_[0, (-scores[best]).searchsorted(-lowest, "right")]
        return cls(units[best], None if weight is None else weight[best], ends)

    def flagged(self, draws: np.ndarray) -> np.ndarray:
        """(resamples, cuts), from how often each resample drew each unit."""
        counts = draws.take(self.units, 1)
        counts = counts if self.weight is None else counts * self.weight
        totals = np.zeros((len(counts), counts.shape[1] + 1), np.result_type(counts, np.intp))
        counts.cumsum(axis=1, out=totals[:, 1:])
        return totals.take(self.ends, 1)
