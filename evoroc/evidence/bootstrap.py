"""A paired, stratified bootstrap that finds the thresholds again in each resample."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evoroc.roc import Curve
from evoroc.target import Target

RESAMPLES = 500
LEVEL = 0.95


class Delivery(NamedTuple):
    """The target's two measures, and both rates where its held rate is just met."""

    ca_at_cr: np.ndarray
    cr_at_ca: np.ndarray
    ca: np.ndarray
    cr: np.ndarray


def delivered(curve: Curve, target: Target) -> tuple[float, ...]:
    cut = curve.held_cut(target)
    return (*curve.rates(target), curve.ca(cut), curve.cr(cut))


def resample(
    curves: Sequence[Curve],
    scores: Sequence[np.ndarray],
    positive: np.ndarray,
    groups: np.ndarray | None,
    target: Target,
) -> list[Delivery]:
    """For each model, its figures in each resample. A group is drawn whole."""
    units = (
        np.arange(len(positive)) if groups is None else np.unique(groups, return_inverse=True)[1]
    )
    sizes, hits = np.bincount(units), np.bincount(units, positive)
    # Groups of both classes form a stratum of their own, so that no resample lacks a class.
    kinds = np.sign(hits) + (hits == sizes)
    strata = [members for kind in range(3) if len(members := np.flatnonzero(kinds == kind))]
    # For each model and class: its rows' units, best first, and how many each cut flags.
    rankings = [
        [
            (units[members][np.argsort(-own[members])], flagged)
            for members, flagged in ((positive, curve.caught), (~positive, curve.alarms))
        ]
        for own, curve in zip(scores, curves, strict=True)
    ]
    rng = np.random.default_rng(0)
    draws = np.zeros(len(sizes), np.intp)
    figures = np.empty((len(curves), len(Delivery._fields), RESAMPLES))
    for sample in range(RESAMPLES):
        for members in strata:
            picks = rng.integers(len(members), size=len(members))
            draws[members] = np.bincount(picks, minlength=len(members))
        for model, (curve, ranking) in enumerate(zip(curves, rankings, strict=True)):
            caught, alarms = (_running(draws.take(best)).take(cuts) for best, cuts in ranking)
            drawn = Curve(curve.scores, caught, alarms, curve.base_rate)
            figures[model, :, sample] = delivered(drawn, target)
    return [Delivery(*of_model) for of_model in figures]


def interval(resampled: np.ndarray) -> list[float]:
    return list(np.quantile(resampled, [(1 - LEVEL) / 2, (1 + LEVEL) / 2]).tolist())


def _running(counts: np.ndarray) -> np.ndarray:
    totals = np.zeros(len(counts) + 1, np.intp)
    counts.cumsum(out=totals[1:])
    return totals
