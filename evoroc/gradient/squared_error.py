"""The paper's baseline, std: a sigmoid trained on squared error."""

import numpy as np

from evoroc.gradient import kernels
from evoroc.gradient.descent import Loss, Rows, minimise, whiten, without_extras
from evoroc.gradient.logistic import Logistic


def squared_error(rows: Rows, shares: np.ndarray) -> Loss:
    """The mean of (sigmoid(score) - label)^2, weighted by `shares`, which add up to 1."""
    return without_extras(lambda scores: kernels.squared_error(scores, rows.positives, shares))


def std_ridge(rows: Rows, logistic: Logistic) -> float:
    """The logistic fit's ridge, scaled to this loss's gentler curvature."""
    return logistic.ridge / len(rows) * rows.classes[0] * rows.classes[1] / len(rows) ** 2


def fit_weighted(
    rows: Rows, emphasis: np.ndarray, start: np.ndarray, ridge: float, tolerance: float = 1e-5
) -> np.ndarray:
    emphasis = rows.counted(emphasis)
    shares = (emphasis / emphasis.sum()).astype(rows.cells.dtype, copy=False)
    curvature = 2 * kernels.steepness(rows.scores(start)) ** 2 * shares
    loss, whitening = squared_error(rows, shares), whiten(rows, curvature, ridge)
    return minimise(rows, loss, start, ridge=ridge, whitening=whitening, tolerance=tolerance)


def fit_std(rows: Rows, logistic: Logistic, start: np.ndarray | None = None) -> np.ndarray:
    """Weights and bias. By default from the logistic fit: from far away this loss can saturate."""
    start = logistic.parameters if start is None else start
    return fit_weighted(rows, np.ones(len(rows)), start, std_ridge(rows, logistic))
