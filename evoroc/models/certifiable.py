"""The rate that a model with ties must aim at, for its cut-off to be guaranteed."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtr, ndtri

from evoroc.errors import InputError
from evoroc.roc.curve import Curve
from evoroc.roc.sample import Sample
from evoroc.settings import Settings
from evoroc.target import Target

# In standard errors of the held-out rate. A cut-off right at the bound would fail it half the
# time, and lose a whole block of rows.
MARGIN = 1.3


def certifiable_target(
    settings: Settings, scores: np.ndarray, sample: Sample, margin: float = MARGIN
) -> Target:
    """From the training rows' smooth scores, as if those rows were as few as the held-out ones."""
    target, kind, share = settings.target, settings.target.kind, settings.holdout
    if not settings.confidence:
        return target
    rows, plain = kind.certifying(sample)
    curve, scale = Curve.of(scores[rows], plain), share / (1 - share)
    few = replace(curve, caught=scale * curve.caught, alarms=scale * curve.alarms)
    for confidence in (float(ndtr(ndtri(settings.confidence) + margin)), settings.confidence):
        try:
            cut = kind.certified_cut(few, confidence)
        except InputError:  # too few rows for so much confidence
            continue
        whole = Curve.of(scores, sample)
        rate = float(kind.held_rates(*whole.counts)[whole.cut_at(curve.threshold(cut))])
        if cut and 0 < rate < 1:
            held = target.held[0]
            return replace(target, **{"contact" if held == "flagged" else held: rate})
    return target
