"""`auto`: trying each kind of model on the inner folds, and keeping the simplest of the best."""

import math
from dataclasses import dataclass

import numpy as np

from evoroc.errors import InputError
from evoroc.evaluation.structure import Tried
from evoroc.models.registry import kind_of
from evoroc.models.training_set import TrainingSet
from evoroc.roc.curve import Curve
from evoroc.runtime.deadline import now, seconds_left
from evoroc.search.expected import curve_of
from evoroc.search.guard import merit, shifted
from evoroc.search.monitor import Monitor
from evoroc.settings import INNER_FOLDS, Settings
from evoroc.target import Target
from evoroc.targets.kind import NEAR
from evoroc.training.options import AutoSettings

NEGLIGIBLE = 0.003  # of a rate
BAND = tuple(math.exp(0.2 * step) for step in range(-3, 4))  # factors on the odds of each rate
# With a time limit, a kind is tried only if this many times the longest trial so far is left.
ROOM = 6


@dataclass(frozen=True)
class Selection:
    chosen: str
    tried: list[Tried]
    notes: list[str]


def select_model(training: TrainingSet, settings: AutoSettings, monitor: Monitor) -> Selection:
    if (folds := training.inner_folds()) is None:
        plain = Settings.model if Settings.model in settings.kinds else next(iter(settings.kinds))
        return Selection(plain, [], [f"Too few rows for inner folds, so the model is {plain}."])
    samples = [training.sample.take(folds.unseen_rows(fold)) for fold in range(INNER_FOLDS)]
    curves: dict[str, list[Curve]] = {}
    left_out, longest = dict(settings.refusals), 0.0
    for place, name in enumerate(sorted(settings.kinds, key=lambda name: kind_of(name).cost)):
        if curves and (monitor.stop.is_set() or ROOM * longest > seconds_left()):
            left_out[name] = "the fit was interrupted." if monitor.stop.is_set() else "no time."
            continue
        began, unwatched = now(), Monitor(stop=monitor.stop)
        try:
            scores = kind_of(name).fold_scores(training, settings.kinds[name], unwatched)
            curves[name] = list(map(curve_of, scores, samples))
        except InputError as error:
            if not curves:
                raise
            left_out[name] = str(error)
        longest = max(longest, now() - began)
        monitor.report((place + 1) / len(settings.kinds))
    merits = {
        name: float(np.mean([band_merit(curve, settings) for curve in curves[name]]))
        for name in settings.kinds
        if name in curves
    }
    best = max(merits.values())
    tried = [_tried(name, curves[name], settings.target, best - merits[name]) for name in merits]
    chosen = next(name for name in merits if merits[name] >= best - NEGLIGIBLE)
    return Selection(chosen, tried, [f"Did not try {n}: {why}" for n, why in left_out.items()])


def band_merit(curve: Curve, settings: Settings) -> float:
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
