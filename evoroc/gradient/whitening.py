"""Coordinates in which a loss is nearly round, so that L-BFGS needs only a few steps."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from evoroc.weights.matrix import Matrix

CURVATURE_ROWS = 4096
# Past these, a whole Hessian costs more than the steps that it saves, and blocks stand in for it.
MOST_FEATURES, MOST_SLOTS = 700, 300
BLOCK = 64  # features, about


def whitening_of(
    matrix: Matrix,
    signs: np.ndarray | None,
    curvature: np.ndarray,
    ridge: float,
    extras: tuple[float, ...],
) -> Any:
    """A matrix A, dense or sparse, with A'HA near the identity.

    H is the Hessian of a loss with this second derivative in each score, and `extras` in its
    further parameters. It only sets the pace, so a sample of the rows will do.
    """
    if matrix.features > MOST_FEATURES or len(matrix.layout.centres) > MOST_SLOTS:
        return _by_blocks(matrix, signs, curvature.astype(float) + 1e-30, ridge, extras)
    size = matrix.features + 1
    sample, roots = curvature_sample(matrix, curvature, max(CURVATURE_ROWS, 16 * size))
    scaled = sample.columns()
    scaled *= roots
    hessian = np.diag(np.r_[np.full(matrix.features, ridge), roots @ roots, extras])
    hessian[: size - 1, : size - 1] += scaled @ scaled.T
    hessian[: size - 1, size - 1] = hessian[size - 1, : size - 1] = scaled @ roots
    return _inverse_root(hessian, np.trace(hessian[:size, :size]), signs)


def curvature_sample(
    matrix: Matrix, curvature: np.ndarray, draws: int
) -> tuple[Matrix, np.ndarray]:
    """Rows, each with the root of the curvature that it stands for; all rows, if they are few.

    The sample is systematic, and a row's chance of being in it follows its curvature.
    """
    if len(matrix) <= draws:
        return matrix, np.sqrt(curvature).astype(matrix.dtype)
    running = curvature.cumsum(dtype=np.float64)
    stride = running[-1] / draws
    rows = running[:-1].searchsorted(stride * np.arange(0.5, draws))
    return matrix.take(rows), np.full(draws, np.sqrt(stride), matrix.dtype)


def _by_blocks(
    matrix: Matrix,
    signs: np.ndarray | None,
    curvature: np.ndarray,
    ridge: float,
    extras: tuple[float, ...],
) -> Any:
    """Each block is whitened about its means, by itself, and the bias follows those means."""
    from scipy.sparse import csr_array

    total, bias = curvature.sum(), matrix.features
    means, last = matrix.sums(curvature / total), np.arange(bias, bias + 1 + len(extras))
    entries = [(np.array([max(total, 1e-12), *extras]) ** -0.5, last, last)]
    for block, hessian in _blocks(matrix, curvature, means):
        hessian = hessian + ridge * np.eye(len(block))
        root = _inverse_root(hessian, np.trace(hessian), None if signs is None else signs[block])
        root = np.vstack([root, -means[block] @ root])
        down, across = root.nonzero()
        entries.append((root[down, across], np.append(block, bias)[down], block[across]))
    values, down, across = map(np.concatenate, zip(*entries, strict=True))
    return csr_array((values, (down, across)))


def _blocks(
    matrix: Matrix, curvature: np.ndarray, means: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Sets of features that keep each source together, with their Hessians about the means."""
    layout, total = matrix.layout, curvature.sum()
    plain, coded = (np.flatnonzero((layout.places < matrix.plain) == own) for own in (True, False))
    slots = layout.places[coded] - matrix.plain
    shares = (means[coded] + layout.centres[slots]).clip(0)
    for own in _runs(
        layout.column_of_slot[slots]
    ):  # a category's one-hot columns exclude each other
        yield coded[own], total * (np.diag(shares[own]) - np.outer(shares[own], shares[own]))
    if not len(plain):
        return
    plain = plain[layout.sources[plain].argsort(kind="stable")]
    size = len(plain) if len(plain) <= MOST_FEATURES else BLOCK
    sample, roots = curvature_sample(matrix, curvature, max(CURVATURE_ROWS, 16 * size))
    for own in _runs(layout.sources[plain].searchsorted(layout.sources[plain]) // size):
        scaled = sample.columns(plain[own])
        scaled -= means[plain[own], None].astype(matrix.dtype)
        scaled *= roots
        yield plain[own], scaled @ scaled.T


def _runs(labels: np.ndarray) -> list[np.ndarray]:
    """The places of each run of equal labels."""
    runs = np.split(np.arange(len(labels)), np.flatnonzero(np.diff(labels)) + 1)
    return runs if len(labels) else []


def _inverse_root(hessian: np.ndarray, size: float, signs: np.ndarray | None) -> np.ndarray:
    # Lifted past float32's rounding, so that repeated columns leave it positive definite.
    hessian += (2e-6 * size + 1e-12) * np.eye(len(hessian))
    if signs is None or not signs.any():
        return _of_free(hessian)
    # A bound must stay on one coordinate, so a weight with a sign moves alone among its kind.
    # The free parameters follow it to their best places.
    bound = np.flatnonzero(signs)
    free = np.setdiff1d(np.arange(len(hessian)), bound)
    root, coupling = _of_free(hessian[np.ix_(free, free)]), hessian[np.ix_(free, bound)]
    following = -root @ (root.T @ coupling)
    scales = (hessian[bound, bound] + (coupling * following).sum(axis=0)) ** -0.5
    whitening = np.zeros_like(hessian)
    whitening[np.ix_(free, free)], whitening[bound, bound] = root, scales
    whitening[np.ix_(free, bound)] = following * scales
    return whitening


def _of_free(hessian: np.ndarray) -> np.ndarray:
    return np.linalg.inv(np.linalg.cholesky(hessian, upper=True))
