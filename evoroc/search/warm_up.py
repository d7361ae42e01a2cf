"""Tiny fits, whose one purpose is to have the kernels compiled before they are needed."""

import numpy as np

from evoroc.target import DEFAULT_TARGET
from evoroc.weights.fitness import Fitness
from evoroc.weights.matrix import Matrix

ROWS, POSITIVES = 40, 10


def warm_up_gap() -> None:
    Fitness(_matrix(), np.arange(ROWS) < POSITIVES, DEFAULT_TARGET)(np.ones(2))


def warm_up_losses() -> None:
    # Imported here, so that compiling the gap need not wait for SciPy.
    from evoroc.gradient.constrained import Lagrangian
    from evoroc.gradient.descent import Rows
    from evoroc.gradient.logistic import fit_logistic
    from evoroc.gradient.smooth import smooth_rounds
    from evoroc.gradient.squared_error import fit_std

    rows = Rows(Matrix.of(_matrix()), POSITIVES)
    rows.take(np.arange(2))
    start = fit_std(rows, fit_logistic(rows, 1.0))
    Lagrangian(rows, DEFAULT_TARGET, 1.0, 1.0).excess(rows.scores(start), 0.5)
    next(smooth_rounds(rows, DEFAULT_TARGET, start, (0.1,), steps=1))


def _matrix() -> np.ndarray:
    return np.random.default_rng(0).standard_normal((2, ROWS), np.float32).T
