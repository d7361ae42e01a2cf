"""Minimising any loss of the scores, by L-BFGS in whitened coordinates."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import cholesky
from scipy.linalg.lapack import dtrtri
from scipy.optimize import fmin_l_bfgs_b

from evoroc.gradient.kernels import curvature_sample, mean_and_spread
from evoroc.roc.sample import Sample, mean_one

CURVATURE_ROWS = 4096

# (scores, extra parameters) -> (loss, its slope in each score, its slope in each extra)
Loss = Callable[[np.ndarray, np.ndarray], tuple[float, np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class Rows:
    """A matrix in column order, with its positives first, so that each class is a slice."""

    matrix: np.ndarray
    positives: int
    weight: np.ndarray | None = None  # of each row, as in a Sample
    value: np.ndarray | None = None
    signs: np.ndarray | None = None  # that each feature's weight must keep; 0 where it is free

    @classmethod
    def of(cls, matrix: np.ndarray, sample: Sample, signs: np.ndarray | None = None) -> "Rows":
        return cls(matrix, sample.positives, sample.weight, sample.value, signs)

    def __len__(self) -> int:
        return len(self.matrix)

    @property
    def features(self) -> int:
        return int(self.matrix.shape[1])

    @property
    def negatives(self) -> int:
        return len(self) - self.positives

    @cached_property
    def positive(self) -> np.ndarray:
        return np.arange(len(self)) < self.positives

    @property
    def sample(self) -> Sample:
        return Sample(self.positive, weight=self.weight, value=self.value)

    @cached_property
    def counts(self) -> np.ndarray | None:
        return mean_one(self.weight)

    @cached_property
    def classes(self) -> tuple[float, float]:
        """The positives and the negatives, by their counts."""
        if self.counts is None:
            return self.positives, self.negatives
        positives, negatives = np.split(self.counts, [self.positives])
        return float(positives.sum(dtype=float)), float(negatives.sum(dtype=float))

    def counted(self, amounts: np.ndarray) -> np.ndarray:
        """One for each row, times its count."""
        return amounts if self.counts is None else amounts * self.counts

    def take(self, rows: np.ndarray) -> "Rows":
        """`rows` is ascending."""
        return Rows.of(self.matrix.T.take(rows, axis=1).T, self.sample.take(rows), self.signs)

    def within_signs(self, parameters: np.ndarray) -> np.ndarray:
        """With 0 in place of each weight whose sign is wrong."""
        if self.signs is None:
            return parameters
        signs = np.pad(self.signs, (0, len(parameters) - self.features))
        return np.where(signs * parameters < 0, 0, parameters)

    def scores(self, parameters: np.ndarray) -> np.ndarray:
        """Parameters are the weights, then the bias if there is one, then a method's extras.

        By BLAS, whose last bits vary by row: good for gradients, but not for counting ties.
        """
        cast = parameters.astype(self.matrix.dtype)
        scores = np.dot(self.matrix, cast[: self.features])
        if len(parameters) > self.features:
            scores += cast[self.features]
        return scores

    def unit_spread(self, weights: np.ndarray) -> np.ndarray:
        """The same ranking, with scores whose standard deviation is 1."""
        weights = weights[: self.features]
        return weights / (mean_and_spread(self.scores(weights))[1] or 1)


class Round(NamedTuple):
    """One step of a method, with anything that the user should be told of it."""

    weights: np.ndarray
    note: str = ""


def without_extras(loss: Callable[[np.ndarray], tuple[float, np.ndarray]]) -> Loss:
    return lambda scores, extras: (*loss(scores), extras)


def penalised(
    rows: Rows, loss: Loss, parameters: np.ndarray, ridge: float, anchor: np.ndarray | float = 0
) -> tuple[float, np.ndarray]:
    """loss + ridge / 2 * |weights - anchor|^2, and its gradient in all the parameters."""
    value, slopes, extra_slopes = loss(rows.scores(parameters), parameters[rows.features + 1 :])
    pull = parameters[: rows.features] - anchor
    gradient = [np.dot(slopes, rows.matrix) + ridge * pull, [slopes.sum(dtype=float)], extra_slopes]
    return value + ridge / 2 * float(pull @ pull), np.concatenate(gradient)


def minimise(
    rows: Rows,
    loss: Loss,
    start: np.ndarray,
    *,
    ridge: float,
    whitening: np.ndarray,
    anchor: np.ndarray | float = 0,
    tolerance: float = 1e-5,
    steps: int = 200,
) -> np.ndarray:
    """The parameters that minimise `penalised`, starting from `start`, and keep the signs."""
    start = rows.within_signs(start)
    first = penalised(rows, loss, start, ridge, anchor)
    # L-BFGS tries a first step of length 1. In these units, that is Newton's step.
    unit = float(np.linalg.norm(first[1] @ whitening))
    if unit <= tolerance:
        return start

    def objective(move: np.ndarray) -> tuple[float, np.ndarray]:
        moved = start + unit * (whitening @ move)
        value, gradient = penalised(rows, loss, moved, ridge, anchor) if move.any() else first
        return (value - first[0]) / unit**2, gradient @ whitening / unit

    pace: dict[str, Any] = {"m": 5, "maxiter": steps}
    if rows.signs is not None:  # such weights are only scaled, so they take more steps
        edges = -start / (unit * whitening.diagonal())
        bounds = [(None, None)] * len(start)
        for place in np.flatnonzero(rows.signs):
            bounds[place] = (edges[place], None) if rows.signs[place] > 0 else (None, edges[place])
        pace = {"m": 20, "maxiter": 2 * steps, "bounds": bounds}
    move, _, _ = fmin_l_bfgs_b(
        objective, np.zeros(len(start)), pgtol=tolerance / unit, maxls=8, **pace
    )
    return rows.within_signs(start + unit * (whitening @ move))


def whiten(
    rows: Rows, curvature: np.ndarray, ridge: float, extras: tuple[float, ...] = ()
) -> np.ndarray:
    """A matrix A with A'HA near the identity, so that L-BFGS needs only a few steps.

    H is the Hessian of a loss with this second derivative in each score, and `extras` in its
    further parameters. It only sets the pace, so a sample of the rows will do.
    """
    size = rows.features + 1
    scaled = curvature_sample(rows.matrix.T, curvature, max(CURVATURE_ROWS, 16 * size))
    hessian = np.diag(np.r_[np.full(rows.features, ridge), 0, extras])
    hessian[:size, :size] += scaled @ scaled.T
    # Lifted past float32's rounding, so that repeated columns leave it positive definite.
    hessian += (2e-6 * np.trace(hessian[:size, :size]) + 1e-12) * np.eye(len(hessian))
    if rows.signs is None:
        return _inverse_root(hessian)
    # A bound must stay on one coordinate, so a weight with a sign moves alone among its kind.
    # The free parameters follow it to their best places.
    bound = np.flatnonzero(rows.signs)
    free = np.setdiff1d(np.arange(len(hessian)), bound)
    root, coupling = _inverse_root(hessian[np.ix_(free, free)]), hessian[np.ix_(free, bound)]
    following = -root @ (root.T @ coupling)
    scales = (hessian[bound, bound] + (coupling * following).sum(axis=0)) ** -0.5
    whitening = np.zeros_like(hessian)
    whitening[np.ix_(free, free)], whitening[bound, bound] = root, scales
    whitening[np.ix_(free, bound)] = following * scales
    return whitening


def _inverse_root(hessian: np.ndarray) -> np.ndarray:
    return dtrtri(cholesky(hessian, check_finite=False))[0]
