"""What the loop asks of a genome."""

import copy
import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from evoroc.errors import InputError


class Genome(ABC):
    """A kind of candidate for `evolve`. Subclass it to search over your own kind.

    Define `sample`, `mate` and `mutate`. The other methods are optional. A batch of candidates is a
    2-D array of numbers, one candidate a row, in the genome's own dtype. `mate` and `mutate` get
    copies, which they may change in place.

    The search works on a copy of the genome. A checkpoint saves the attributes that are numbers,
    texts, arrays of numbers, or lists of those.

    Attributes
    ----------
    restart_after : float, default math.inf
        After this many children without a better best, a fresh sample replaces the population.
        The best so far is kept for the result. A search for several objectives never restarts.

    Examples
    --------
    Find three digits whose product is 105:

    >>> import numpy as np
    >>> import evoroc
    >>> class Digits(evoroc.Genome):
    ...     def sample(self, count, rng):
    ...         return rng.integers(0, 10, (count, 3))
    ...
    ...     def mate(self, mothers, fathers, rng):
    ...         return np.where(rng.random(mothers.shape) < 0.5, mothers, fathers)
    ...
    ...     def mutate(self, children, rng):
    ...         redrawn = rng.random(children.shape) < 0.3
    ...         return np.where(redrawn, self.sample(len(children), rng), children)
    >>> result = evoroc.evolve(lambda W: abs(W.prod(axis=1) - 105), genome=Digits())
    >>> sorted(result.weights.tolist())
    [3, 5, 7]
    """

    # After this many children without a better best, a population has collapsed, and is replaced.
    restart_after: float = math.inf

    @abstractmethod
    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Draw random candidates, to fill the first population or a restarted one.

        Parameters
        ----------
        count : int
            How many to draw. It may be 0.
        rng : numpy.random.Generator
            The search's generator. Draw only from this, so that a seed repeats the search.

        Returns
        -------
        ndarray of shape (count, genes)
            One candidate a row. Its dtype is the genome's: bool, integer or float.

        Examples
        --------
        >>> import numpy as np
        >>> import evoroc
        >>> evoroc.Bits(5).sample(3, np.random.default_rng(0)).shape
        (3, 5)
        """

    @abstractmethod
    def mate(
        self, mothers: np.ndarray, fathers: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """Breed one child from each pair of parents.

        Parameters
        ----------
        mothers, fathers : ndarray of shape (pairs, genes)
            The parents, paired by row. They are copies, which may be changed in place.
        rng : numpy.random.Generator
            The search's generator. Draw only from this, so that a seed repeats the search.

        Returns
        -------
        ndarray of shape (pairs, genes)
            One child for each pair.

        Examples
        --------
        >>> import numpy as np
        >>> import evoroc
        >>> mothers, fathers = np.zeros((3, 5), bool), np.ones((3, 5), bool)
        >>> evoroc.Bits(5).mate(mothers, fathers, np.random.default_rng(0)).shape
        (3, 5)
        """

    @abstractmethod
    def mutate(self, children: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Change each child a little.

        Parameters
        ----------
        children : ndarray of shape (candidates, genes)
            The children from `mate`, after `repair`. They may be changed in place.
        rng : numpy.random.Generator
            The search's generator. Draw only from this, so that a seed repeats the search.

        Returns
        -------
        ndarray of shape (candidates, genes)
            The changed children.

        Examples
        --------
        >>> import numpy as np
        >>> import evoroc
        >>> children = evoroc.Bits(5).mutate(np.zeros((2, 5), bool), np.random.default_rng(0))
        >>> children.any(axis=1).tolist()
        [True, True]
        """

    def repair(self, candidates: np.ndarray) -> np.ndarray:
        """Make candidates valid before the fitness sees them.

        By default nothing changes. `Reals` and `Integers` clip each gene to its bounds.

        Parameters
        ----------
        candidates : ndarray of shape (candidates, genes)
            Whatever was sampled or bred.

        Returns
        -------
        ndarray of shape (candidates, genes)
            Valid candidates. One that was valid must stay as it is: `evolve` refuses a start that
            this method changes.

        Examples
        --------
        >>> import numpy as np
        >>> import evoroc
        >>> evoroc.Integers(0, [5, 5]).repair(np.array([[-1, 3], [2, 9]])).tolist()
        [[0, 3], [2, 5]]
        """
        return candidates

    def key(self, candidate: np.ndarray) -> bytes:
        """Identify a candidate, so that a population keeps only one of its copies.

        Parameters
        ----------
        candidate : ndarray of shape (genes,)
            One candidate.

        Returns
        -------
        bytes
            Equal for candidates that count as copies. By default, the candidate's own bytes.

        Examples
        --------
        Here a route and its reverse are copies:

        >>> import numpy as np
        >>> import evoroc
        >>> class Route(evoroc.Permutation):
        ...     def key(self, candidate):
        ...         return min(candidate.tobytes(), candidate[::-1].tobytes())
        >>> Route(3).key(np.array([0, 1, 2])) == Route(3).key(np.array([2, 1, 0]))
        True
        """
        return candidate.tobytes()

    def distance(self, some: np.ndarray, others: np.ndarray) -> float:
        """Measure how far apart candidates are, for the logbook's `diversity`.

        Parameters
        ----------
        some, others : ndarray of shape (pairs, genes)
            Candidates, paired by row.

        Returns
        -------
        float
            The mean distance of a pair. By default, that is the mean absolute difference in a gene
            for floats, and otherwise the share of genes that differ.

        Examples
        --------
        >>> import numpy as np
        >>> import evoroc
        >>> evoroc.Permutation(4).distance(np.array([[0, 1, 2, 3]]), np.array([[1, 0, 2, 3]]))
        0.5
        """
        if some.dtype.kind == "f":
            return float(np.abs(some - others).sum()) / some.size
        return int(np.count_nonzero(some != others)) / some.size

    def adapt(self, entered: int, children: int) -> None:  # noqa: B027  (optional)
        """Learn from how many of the last batch's children got into the population.

        It is called after each batch that was bred. By default it does nothing.

        Parameters
        ----------
        entered : int
            How many children got in.
        children : int
            How many children the batch had.

        Examples
        --------
        Keep a step size for `mutate` to use, and halve it when few children get in:

        >>> import evoroc
        >>> class Careful(evoroc.Reals):
        ...     step = 1.0
        ...
        ...     def adapt(self, entered, children):
        ...         self.step *= 0.5 if entered < children / 5 else 2
        >>> genome = Careful(0, [1, 1])
        >>> genome.adapt(entered=2, children=32)
        >>> genome.step
        0.5
        """


def checked_sample(genome: Genome) -> np.ndarray:
    """Two candidates, which show the shape and the dtype. The genome stays as it is."""
    like = copy.deepcopy(genome).sample(2, np.random.default_rng(0))
    shaped = isinstance(like, np.ndarray) and like.ndim == 2 and len(like) == 2 and like.size
    if not shaped or like.dtype.kind not in "biuf":
        raise InputError("A genome's sample must return numbers, in an array of (count, genes).")
    return like


def checked_children(genome: Genome, children: Any, parents: np.ndarray, method: str) -> np.ndarray:
    """What `mate` or `mutate` returned, repaired and in the parents' dtype."""
    if not isinstance(children, np.ndarray) or children.shape != parents.shape:
        raise InputError(
            f"A genome's {method} must return an array with one child for each row it got."
        )
    return genome.repair(children).astype(parents.dtype, copy=False)
