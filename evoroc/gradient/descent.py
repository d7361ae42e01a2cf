"""Minimising any loss of the scores, by L-BFGS in whitened coordinates."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import fmin_l_bfgs_b

from evoroc.gradient.kernels import mean_and_spread
from evoroc.gradient.whitening import whitening_of
from evoroc.roc.sample import Sample, mean_one
from evoroc.runtime.deadline import overdue
from evoroc.weights.matrix import Matrix

HURRIED_STEPS = 8  # that are taken however late it is

# (scores, extra parameters) -> (loss, its slope in each score, its slope in each extra)
Loss = Callable[[np.ndarray, np.ndarray], tuple[float, np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class Rows:
    """A matrix with its positives first, so that each class is a slice."""

    cells: Matrix
    positives: int
    weight: np.ndarray | None = None  # of each row, as in a Sample
    value: np.ndarray | None = None
    signs: np.ndarray | None = None  # that each feature's weight must keep; 0 where it is free
    base_rate: float | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "cells", Matrix.of(self.cells))  # an array will do

    @cached_property
    def matrix(self) -> np.ndarray:
        """Every feature written out, in column order, for a user's own method or fitness."""
        return np.asfortranarray(self.cells.columns().T)

    @classmethod
    def of(
        cls, matrix: Matrix | np.ndarray, sample: Sample, signs: np.ndarray | None = None
    ) -> "Rows":
        cells = Matrix.of(matrix)
        return cls(cells, sample.positives, sample.weight, sample.value, signs, sample.base_rate)

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def features(self) -> int:
        return self.cells.features

    @property
    def negatives(self) -> int:
        return len(self) - self.positives

    @cached_property
    def positive(self) -> np.ndarray:
        return np.arange(len(self)) < self.positives

    @property
    def sample(self) -> Sample:
        return Sample(self.positive, weight=self.weight, value=self.value)

    @property
    def prior_shift(self) -> float:
        """What turns log odds among these rows into the population's."""
        return math.log(replace(self.sample, base_rate=self.base_rate).prior_odds)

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
        sample = replace(self.sample.take(rows), base_rate=self.base_rate)
        return Rows.of(self.cells.take(rows), sample, self.signs)

    def within_signs(self, parameters: np.ndarray) -> np.ndarray:
        """With 0 in place of each weight whose sign is wrong."""
        if self.signs is None:
            return parameters
        signs = np.pad(self.signs, (0, len(parameters) - self.features))
        return np.where(signs * parameters < 0, 0, parameters)

    def scores(self, parameters: np.ndarray) -> np.ndarray:
        """Parameters are the weights, then the bias if there is one, then a method's extras."""
        scores = self.cells.scores(parameters[: self.features])
        if len(parameters) > self.features:
            scores += float(parameters[self.features])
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
    gradient = [rows.cells.sums(slopes) + ridge * pull, [slopes.sum(dtype=float)], extra_slopes]
    return value + ridge / 2 * float(pull @ pull), np.concatenate(gradient)


def minimise(
    rows: Rows,
    loss: Loss,
    start: np.ndarray,
    *,
    ridge: float,
    whitening: Any,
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

    def stop_if_late(_: np.ndarray) -> None:
        if next(taken) >= HURRIED_STEPS and overdue():
            raise StopIteration

    taken = itertools.count(1)
    options: dict[str, Any] = {"m": 5, "maxiter": steps, "maxls": 8, "pgtol": tolerance / unit}
    if rows.signs is not None:  # such weights are only scaled by the whitening, so take more steps
        signs = np.pad(rows.signs, (0, len(start) - rows.features))
        edges = -start / (unit * whitening.diagonal())
        bounds = np.where([signs > 0, signs < 0], edges, [[-np.inf], [np.inf]]).T
        options |= {"m": 20, "maxiter": 2 * steps, "bounds": bounds}
    move, *_ = fmin_l_bfgs_b(objective, np.zeros(len(start)), callback=stop_if_late, **options)
    return rows.within_signs(start + unit * (whitening @ move))


def whiten(rows: Rows, curvature: np.ndarray, ridge: float, extras: tuple[float, ...] = ()) -> Any:
    return whitening_of(rows.cells, rows.signs, curvature, ridge, extras)
