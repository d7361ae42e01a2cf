"""Score bands: how many rows have each stretch of credit scores, and how many are positive."""

import math
from typing import Any

import numpy as np
from scipy.special import expit

from evoroc.models.scorecard.model import Scale
from evoroc.roc.sample import Sample

FEWEST_BANDS, MOST_BANDS = 6, 14
TAIL = 0.005  # of the rows at each end, which share the outermost band however far they lie


def score_bands(credit_scores: np.ndarray, sample: Sample, scale: Scale) -> list[dict[str, Any]]:
    """From the riskiest up. Shares are the population's, by weight and by the base rate."""
    low, high = np.quantile(credit_scores, [TAIL, 1 - TAIL], method="nearest")
    width = math.ceil(scale.pdo)
    while (high - low) / width > MOST_BANDS - 1:
        width *= 2
    while (high - low) / width < FEWEST_BANDS - 1 and width % 2 == 0:
        width //= 2
    band_of = (credit_scores.clip(low, high) - round(scale.base_score)) // width
    weight = np.where(sample.positive, sample.prior_odds, 1.0)
    weight *= 1 if sample.weight is None else sample.weight
    hits, expected = weight * sample.positive, weight * expit(scale.log_odds(credit_scores))
    bands: list[dict[str, Any]] = []
    for band in np.unique(band_of):
        own, so_far = band_of == band, band_of <= band
        shares = {
            "share": weight[own].sum() / weight.sum(),
            "positive_share": hits[own].sum() / weight[own].sum(),
            "by_scale": expected[own].sum() / weight[own].sum(),
            "flagged": weight[so_far].sum() / weight.sum(),
            "ca": hits[so_far].sum() / hits.sum(),
        }
        start = int(round(scale.base_score) + band * width)
        limits = {
            "low": start if bands else int(credit_scores.min()),
            "high": int(credit_scores.max()) if so_far.all() else start + width - 1,
            "rows": int(own.sum()),
        }
        bands.append(limits | {name: float(share) for name, share in shares.items()})
    return bands
