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
    """Measures how far linear scores are from a target on one matrix. Lower is better.

    A weight vector `w` gives the rows the scores ``matrix @ w``. Call the fitness on a batch of
    such vectors, or pass it to `evolve` to search for the best.

    Parameters
    ----------
    matrix : array-like of shape (rows, features)
        Finite numbers. They are used as they are, in float32, so standardise them yourself.
    y : array-like of shape (rows,)
        The outcomes, with two values and none missing. The positive one is 1, true or yes, or
        else the rarer. To choose it yourself, pass ``y == value``.
    target : Target
        The CA (recall), CR (specificity), contact share or precision to aim for.
    kind : {"balanced", "count"}, default "balanced"
        "count" counts rows. "balanced" counts each row as a share of its class.
    weight : array-like of shape (rows,), optional
        How much each row counts, 0 or more. By default, all rows count alike.

    Notes
    -----
    For CA alone, the fitness is the negatives that are flagged. For CR alone, a contact share or a
    precision, it is the positives that are not flagged.

    For both rates it is the signed gap, which is at most 0 where the target is met::

        (negatives at or above theta_CA - m) + (k - positives at or above theta_CR)

    Here k is the number of positives that CA needs, and theta_CA is the highest threshold that
    catches them. m is the number of negatives that CR allows to be flagged, and theta_CR is the
    lowest threshold that flags no more.

    Examples
    --------
    >>> import numpy as np
    >>> import evoroc
    >>> matrix = np.random.default_rng(0).normal(size=(200, 3))
    >>> y = matrix[:, 0] - matrix[:, 1] > 1
    >>> fitness = evoroc.Fitness(matrix, y, evoroc.Target(ca=0.8, cr=0.9))
    >>> result = evoroc.evolve(fitness, genome=evoroc.Reals(-1, [1, 1, 1]), evaluations=500)
    >>> bool(fitness(result.weights)[0] <= 0)  # the target is met on these rows
    True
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
        """Give the fitness of each weight vector.

        Parameters
        ----------
        W : array-like of shape (candidates, features)
            One weight vector a row, with one weight for each column of the matrix and no bias. A
            single vector counts as one candidate.

        Returns
        -------
        ndarray of shape (candidates,)
            The gap of each row of W, as the class defines it. Lower is better.

        Examples
        --------
        With no negative flagged, the first column misses no positive, and the second misses both.

        >>> import evoroc
        >>> matrix, y = [[3, 0], [2, 2], [1, 3], [0, 1]], [1, 1, 0, 0]
        >>> fitness = evoroc.Fitness(matrix, y, evoroc.Target(cr=1), kind="count")
        >>> fitness([[1, 0], [0, 1]]).tolist()
        [0.0, 2.0]
        """
        return self._gap(W)

    def rates(self, W: Any) -> np.ndarray:
        """Give the CA (recall) and CR (specificity) that each weight vector reaches.

        Parameters
        ----------
        W : array-like of shape (candidates, features)
            One weight vector a row, with one weight for each column of the matrix and no bias. A
            single vector counts as one candidate.

        Returns
        -------
        ndarray of shape (candidates, 2)
            The first column is CA at the target's CR, contact share or precision. The second is CR
            at the target's CA. A rate that the target does not define is NaN.

        Examples
        --------
        >>> import evoroc
        >>> matrix, y = [[3, 0], [2, 2], [1, 3], [0, 1]], [1, 1, 0, 0]
        >>> fitness = evoroc.Fitness(matrix, y, evoroc.Target(ca=0.5, cr=1))
        >>> fitness.rates([[1, 0], [0, 1]]).tolist()
        [[1.0, 1.0], [0.0, 0.5]]
        """
        return self._gap.describe(W)[:, :2]

    def __screening__(self, population: Population, threads: int) -> Any:
        return self._gap.__screening__(population, threads)

    def __init_subclass__(cls) -> None:
        cls.__screening__ = None  # type: ignore[assignment]  # it may score in its own way
