"""Judging candidates as the finished model will be judged: by weight, and by expected value."""

import numpy as np
from scipy.special import expit

from evoroc.gradient.descent import Rows
from evoroc.gradient.logistic import Logistic, as_log_odds
from evoroc.roc.curve import Curve
from evoroc.roc.sample import Sample
from evoroc.settings import FITNESS_KINDS
from evoroc.target import Target
from evoroc.weights.gap import Gap
from evoroc.weights.sample_weights import LogOdds


def exact_fitness(
    rows: Rows,
    logistic: Logistic,
    target: Target,
    kind: str = FITNESS_KINDS[0],
    in_place: bool = False,
) -> Gap:
    log_odds = None
    if rows.value is not None:
        log_odds = LogOdds.of(rows.cells, rows.scores(logistic.parameters) + rows.prior_shift)
    return Gap(rows.cells, rows.sample, target, kind, log_odds, in_place=in_place)


def ranked(scores: np.ndarray, sample: Sample) -> np.ndarray:
    """Where rows have values, times a sigmoid's probability. The sample has its positives first."""
    if sample.value is None:
        return scores
    rows = Rows.of((scores - scores.mean())[:, None], sample)
    slope, bias = as_log_odds(rows, np.ones(1))
    return np.asarray(expit(slope * rows.matrix[:, 0] + bias + rows.prior_shift) * sample.value)


def curve_of(scores: np.ndarray, sample: Sample) -> Curve:
    return Curve.of(ranked(scores, sample), sample)
