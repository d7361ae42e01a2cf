"""What the loop asks of a genome."""

import math
from abc import ABC, abstractmethod

import numpy as np


class Genome(ABC):
    """A kind of candidate. A batch of them is a 2-D array, one a row, in the genome's own dtype.

    `mate` and `mutate` get copies, which they may change in place. A checkpoint saves the
    attributes that are numbers, texts, arrays of numbers, or lists of those.
    """

    # After this many children without a better best, a population has collapsed, and is replaced.
    restart_after: float = math.inf

    @abstractmethod
    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Candidates to fill the first population with."""

    @abstractmethod
    def mate(
        self, mothers: np.ndarray, fathers: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """One child of each pair."""

    @abstractmethod
    def mutate(self, children: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Each child, a little changed."""

    def repair(self, candidates: np.ndarray) -> np.ndarray:
        """Whatever was sampled or bred, made valid. A valid candidate stays as it is."""
        return candidates

    def key(self, candidate: np.ndarray) -> bytes:
        """Equal for copies, of which a population keeps one."""
        return candidate.tobytes()

    def distance(self, some: np.ndarray, others: np.ndarray) -> float:
        """Between paired rows: the mean difference in a gene, or the share of genes that differ."""
        if some.dtype.kind == "f":
            return float(np.abs(some - others).sum()) / some.size
        return int(np.count_nonzero(some != others)) / some.size

    def adapt(self, entered: int, children: int) -> None:  # noqa: B027  (optional)
        """Learn from how many of the last batch's children got into the population."""
