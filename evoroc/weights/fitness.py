"""The public form of the gap, which checks what a user hands it."""

from typing import Any

import numpy as np

from evoroc.genetic.population import Population
from evoroc.options import choice
from evoroc.roc.sample import Sample
from evoroc.settings import FITNESS_KINDS
from evoroc.tables.arrays import checked_numbers, checked_outcomes, checked_weight
from evoroc.target import Target, checked_target
from evoroc.weights.gap import Gap
from evoroc.weights.matrix import Matrix

LARGEST_CELL = 1e30  # so that no sum of products overflows float32


class Fitness:
    """Scores weight vectors on one matrix; lower is better.

    For both rates the signed gap is (negatives at or above theta_CA - m) + (k - positives at or
    above theta_CR), and at most 0 where the target is met. For CA alone it is the negatives
    flagged, and for CR alone, a contact share or a precision the positives not flagged.
    `kind="count"` counts rows; `kind="balanced"` counts each as a share of its class. With a
    `weight` for each row, they count in proportion. The matrix is used as it is, in float32.
    """

    def __init__(
        self,
        matrix: Any,
        y: Any,
        target: Target,
        *,
        kind: str = FITNESS_KINDS[0],
        weight: Any = None,
    ) -> None:
        matrix = checked_numbers("The matrix", matrix, dimensions=2, largest=LARGEST_CELL)
        positive, cells = checked_outcomes(y, len(matrix)), Matrix.of(matrix, np.float32)
        target, kind = checked_target(target), choice(FITNESS_KINDS)("kind", kind)
        order = np.argsort(~positive, kind="stable")
        if not positive[: positive.sum()].all():
            cells.reorder(order)
        sample = Sample(positive, weight=checked_weight("weight", weight, positive))
        self._gap = Gap(cells, sample.take(order), target, kind)

    def __call__(self, W: Any) -> np.ndarray:
        """The gap of each row of W, shape (candidates,)."""
        return self._gap(W)

    def rates(self, W: Any) -> np.ndarray:
        """(candidates, 2): CA at CR (or at the contact share) and CR at CA; NaN if undefined."""
        return self._gap.describe(W)[:, :2]

    def __screening__(self, population: Population, threads: int) -> Any:
        return self._gap.__screening__(population, threads)

    def __init_subclass__(cls) -> None:
        cls.__screening__ = None  # type: ignore[assignment]  # it may score in its own way
