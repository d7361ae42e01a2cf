"""The paper's baseline, std: a sigmoid trained on squared error."""

import numpy as np

from evoroc.gradient.descent import NO_EXTRAS, Loss, Rows, minimise, sigmoid, total, whiten
from evoroc.gradient.logistic import Logistic


def squared_error(rows: Rows, emphasis: np.ndarray) -> Loss:
    """The mean of (sigmoid(score) - label)^2, weighted by `emphasis`."""
    shares = (emphasis / emphasis.sum()).astype(rows.matrix.dtype)

    def loss(scores: np.ndarray, _: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        chances = sigmoid(scores)
        errors = chances - rows.positive
        weighted = shares * errors
        return total(weighted * errors), 2 * weighted * chances * (1 - chances), NO_EXTRAS

    return loss


def std_ridge(rows: Rows, logistic: Logistic) -> float:
    """The logistic fit's ridge, scaled to this loss's gentler curvature."""
    return logistic.ridge / len(rows) * rows.positives * rows.negatives / len(rows) ** 2


def fit_weighted(
    rows: Rows, emphasis: np.ndarray, start: np.ndarray, ridge: float, tolerance: float = 1e-5
) -> np.ndarray:
    chances = sigmoid(rows.scores(start))
    curvature = 2 * (chances * (1 - chances)) ** 2 * (emphasis / emphasis.sum())
    loss, whitening = squared_error(rows, emphasis), whiten(rows, curvature, ridge)
    return minimise(rows, loss, start, ridge=ridge, whitening=whitening, tolerance=tolerance)


def fit_std(rows: Rows, logistic: Logistic) -> np.ndarray:
    """Weights and bias. From the logistic fit, since from far away this loss can saturate."""
    return fit_weighted(rows, np.ones(len(rows)), logistic.parameters, std_ridge(rows, logistic))
