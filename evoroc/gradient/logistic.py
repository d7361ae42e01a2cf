"""Logistic regression with a cross-validated ridge: the baseline, and every method's start."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from evoroc.gradient import kernels
from evoroc.gradient.descent import Loss, Rows, minimise, whiten, without_extras
from evoroc.runtime.deadline import overdue
from evoroc.runtime.threads import on_threads

# Against the summed loss, so a ridge of r is scikit-learn's C = 1 / r. Strongest first.
RIDGES = (3000.0, 1000.0, 300.0, 100.0, 30.0, 10.0, 3.0, 1.0, 0.3, 0.1)
UNTUNED_RIDGE = 1.0
HURRIED_RIDGE = 30.0  # once time is up, the only one that is still tried


@dataclass(frozen=True)
class Logistic:
    parameters: np.ndarray  # the weights, then the bias
    ridge: float

    @property
    def weights(self) -> np.ndarray:
        return self.parameters[:-1]


def log_loss(rows: Rows) -> Loss:
    return without_extras(lambda scores: kernels.log_loss(scores, rows.positives, rows.counts))


def fit_logistic(
    rows: Rows, ridge: float, start: np.ndarray | None = None, tolerance: float = 2e-5
) -> Logistic:
    if start is None:
        start = np.append(np.zeros(rows.features), math.log(rows.classes[0] / rows.classes[1]))
    mean_ridge = ridge / len(rows)
    curvature = rows.counted(kernels.steepness(rows.scores(start))) / len(rows)
    whitening = whiten(rows, curvature, mean_ridge)
    parameters = minimise(
        rows, log_loss(rows), start, ridge=mean_ridge, whitening=whitening, tolerance=tolerance
    )
    return Logistic(parameters, ridge)


def as_log_odds(rows: Rows, weights: np.ndarray) -> np.ndarray:
    """Weights and a bias that rank as `weights` do, scaled to feed a sigmoid."""
    direction = rows.unit_spread(weights)
    line = fit_logistic(Rows.of(rows.scores(direction)[:, None], rows.sample), UNTUNED_RIDGE)
    slope, bias = line.parameters
    return np.append(direction * max(slope, 0.01), bias)


def cross_validated(folds: Sequence[tuple[Rows, Rows]], threads: int) -> list[Logistic]:
    """For each (seen, unseen) pair, the fit to `seen` at the ridge with the least unseen loss.

    The ridge weakens step by step, each fit starting from the last, until that stops helping.
    """

    def step(ridge: float, starts: list[Logistic], fold: int) -> tuple[Logistic, float]:
        seen, unseen = folds[fold]
        fit = fit_logistic(seen, ridge, starts[fold].parameters if starts else None, 2e-4)
        return fit, kernels.log_loss(
            unseen.scores(fit.parameters), unseen.positives, unseen.counts
        )[0]

    best: list[Logistic] = []
    least = math.inf
    for ridge in RIDGES:
        if best and ridge != HURRIED_RIDGE and overdue():
            continue
        fits, losses = zip(
            *on_threads(partial(step, ridge, best), range(len(folds)), threads), strict=True
        )
        if sum(losses) >= least:
            break
        best, least = list(fits), sum(losses)
    return best
