"""`auto`: trying each kind of model on the inner folds, and keeping the simplest of the best."""

import math
import time
from dataclasses import dataclass, replace

import numpy as np

from evoroc.errors import InputError
from evoroc.evidence.structure import Tried
from evoroc.kinds import kind_of
from evoroc.roc.curve import Curve
from evoroc.search.expected import curve_of
from evoroc.search.folds import TrainingSet
from evoroc.search.guard import merit, shifted
from evoroc.search.trial import Oversight
from evoroc.settings import INNER_FOLDS, Settings
from evoroc.target import Target
from evoroc.targets.kind import NEAR
from evoroc.training.asking import SIMPLEST_FIRST, AutoSettings

NEGLIGIBLE = 0.003  # of a rate
BAND = tuple(math.exp(0.2 * step) for step in range(-3, 4))  # factors on the odds of each rate
CHEAPEST_FIRST = ("linear", "points", "additive", "blend")
# With a time limit, a kind is tried only if this many times the longest trial so far is left.
ROOM = 6


@dataclass(frozen=True)
class Audition:
    chosen: str
    tried: list[Tried]
    notes: list[str]


def audition(
    training: TrainingSet, settings: AutoSettings, seconds: float | None, oversight: Oversight
) -> Audition:
    if (folds := training.inner_folds()) is None:
        return Audition("linear", [], ["Too few rows for inner folds, so the model is linear."])
    samples = [training.sample.take(folds.unseen_rows(fold)) for fold in range(INNER_FOLDS)]
    curves: dict[str, list[Curve]] = {}
    left_out, ends, longest = dict(settings.refusals), time.monotonic() + (seconds or math.inf), 0.0
    for place, name in enumerate(n for n in CHEAPEST_FIRST if n in settings.kinds):
        left = ends - (began := time.monotonic())
        if curves and (oversight.stop.is_set() or ROOM * longest > left):
            left_out[name] = "the fit was interrupted." if oversight.stop.is_set() else "no time."
            continue
        own = replace(settings.kinds[name], time_limit=seconds and max(0.001, left / 4 / ROOM))
        try:
            scores = kind_of(name).fold_scores(training, own, Oversight(stop=oversight.stop))
            curves[name] = list(map(curve_of, scores, samples))
        except InputError as error:
            if not curves:
                raise
            left_out[name] = str(error)
        longest = max(longest, time.monotonic() - began)
        oversight.report((place + 1) / len(settings.kinds))
    worth = {
        name: float(np.mean([steadied(curve, settings) for curve in curves[name]]))
        for name in SIMPLEST_FIRST
        if name in curves
    }
    best = max(worth.values())
    tried = [_tried(name, curves[name], settings.target, best - worth[name]) for name in worth]
    chosen = next(name for name in worth if worth[name] >= best - NEGLIGIBLE)
    return Audition(chosen, tried, [f"Did not try {n}: {why}" for n, why in left_out.items()])


def steadied(curve: Curve, settings: Settings) -> float:
    """The target's rates, averaged over its neighbours, less what ties cost at the target.

    They cost nothing where a near cut-off can be stored, which a guarantee may forbid.
    """
    target, kind = settings.target, settings.target.kind
    is_near = not settings.confidence and kind.misses(*curve.counts).min() <= NEAR
    ties = 0 if is_near else merit(curve, target) - np.nanmean(kind.rates(curve))
    return float(np.mean([merit(curve, shifted(target, factor)) for factor in BAND]) - ties)


def _tried(name: str, curves: list[Curve], target: Target, behind: float) -> Tried:
    rates = np.mean([target.kind.rates_across_ties(curve) for curve in curves], axis=0).tolist()
    ca_at_cr, cr_at_ca = (None if math.isnan(rate) else rate for rate in rates)
    return {"model": name, "ca_at_cr": ca_at_cr, "cr_at_ca": cr_at_ca, "behind": behind}
