"""Real vectors without bounds, however far from their starts the optimum lies."""

import numpy as np

from evoroc.genetic.genomes.axes import REAL, Axes
from evoroc.genetic.genomes.weights import FIRST_STEP, Weights

FARTHEST = 1e100
# A step that has grown or shrunk by these factors shows a long way, or a narrow valley.
GROWN, SHRUNK = 9.9, 1 / 30


class Unbounded(Weights):
    """Its longest step grows with the length of the members."""

    def __init__(self, starts: np.ndarray) -> None:
        super().__init__(starts)
        genes = starts.shape[1]
        ends, scale = np.full(genes, np.inf), np.full(genes, self.step / FIRST_STEP)
        self.axes = Axes(np.arange(genes), np.full(genes, REAL), -ends, ends, 0 * scale, scale)

    @property
    def outgrown(self) -> bool:
        """Whether the starts have turned out to say little about the size of a good step."""
        return not SHRUNK < self.step / (FIRST_STEP * self.axes.span[0]) < GROWN

    def mate(
        self, mothers: np.ndarray, fathers: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        if self.outgrown:
            self._longest = min(max(self._longest, float(abs(mothers[0]).max())), FARTHEST)
        return super().mate(mothers, fathers, rng)
