"""What the loop asks of a genome."""

from abc import ABC, abstractmethod

import numpy as np


class Genome(ABC):
    """A kind of candidate. A batch of them is a 2-D array, one a row, in the genome's own dtype.

    `mate` and `mutate` get copies, which they may change in place.
    """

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

    def key(self, candidate: np.ndarray) -> bytes:
        """Equal for copies, of which a population keeps one."""
        return candidate.tobytes()

    def adapt(self, entered: int, children: int) -> None:  # noqa: B027  (optional)
        """Learn from how many of the last batch's children got into the population."""
