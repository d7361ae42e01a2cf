"""Logistic regression with a cross-validated ridge: the baseline, and every method's start."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evoroc.gradient.descent import NO_EXTRAS, Loss, Rows, minimise, sigmoid, total, whiten

# Against the summed loss, so a ridge of r is scikit-learn's C = 1 / r. Strongest first.
RIDGES = (3000.0, 1000.0, 300.0, 100.0, 30.0, 10.0, 3.0, 1.0, 0.3, 0.1)
UNTUNED_RIDGE = 1.0


@dataclass(frozen=True)
class Logistic:
    parameters: np.ndarray  # the weights, then the bias
    ridge: float

    @property
    def weights(self) -> np.ndarray:
        return self.parameters[:-1]


def log_loss(rows: Rows) -> Loss:
    def loss(scores: np.ndarray, _: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        slopes = sigmoid(scores)
        slopes[: rows.positives] -= 1
        slopes /= len(rows)
        softplus = np.maximum(scores, 0) + np.log1p(np.exp(-np.minimum(np.abs(scores), 60)))
        return (total(softplus) - total(scores[: rows.positives])) / len(rows), slopes, NO_EXTRAS

    return loss


def fit_logistic(
    rows: Rows, ridge: float, start: np.ndarray | None = None, tolerance: float = 2e-5
) -> Logistic:
    if start is None:
        start = np.append(np.zeros(rows.features), math.log(rows.positives / rows.negatives))
    chances = sigmoid(rows.scores(start))
    mean_ridge = ridge / len(rows)
    whitening = whiten(rows, chances * (1 - chances) / len(rows), mean_ridge)
    parameters = minimise(
        rows, log_loss(rows), start, ridge=mean_ridge, whitening=whitening, tolerance=tolerance
    )
    return Logistic(parameters, ridge)


def as_log_odds(rows: Rows, weights: np.ndarray) -> np.ndarray:
    """Weights and a bias that rank as `weights` do, scaled to feed a sigmoid."""
    direction = rows.unit_spread(weights)
    line = fit_logistic(Rows(rows.scores(direction)[:, None], rows.positives), UNTUNED_RIDGE)
    slope, bias = line.parameters
    return np.append(direction * max(slope, 0.01), bias)


def ridge_path(seen: Rows, unseen: Rows) -> list[tuple[float, Logistic]]:
    """For each of RIDGES, the fit to `seen` after its summed log loss on `unseen`."""
    path: list[tuple[float, Logistic]] = []
    start = None
    for ridge in RIDGES:
        fit = fit_logistic(seen, ridge, start, tolerance=2e-4)
        loss = log_loss(unseen)(unseen.scores(fit.parameters), NO_EXTRAS)[0]
        path.append((loss * len(unseen), fit))
        start = fit.parameters
    return path


def best_on_paths(paths: Sequence[list[tuple[float, Logistic]]]) -> list[Logistic]:
    """Each fold's fit at the ridge whose loss over all folds is least."""
    best = int(np.argmin(np.sum([[loss for loss, _ in path] for path in paths], axis=0)))
    return [path[best][1] for path in paths]
